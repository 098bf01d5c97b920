#include "gate/history/history.h"

#include <string.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/flow.h"
#include "cli/scorecard.h"
#include "cli/story.h"
#include "lib/clock.h"

#define DEFAULT_ROWS 20
#define MOST_PATHS 20
#define LABEL "  %-11s "

static char *local_time(const cJSON *object)
{
    char text[32];
    struct tm parts;
    time_t time = sv_time_parse(sv_json_get_string(object, "time"));
    bool valid = time && localtime_r(&time, &parts) && strftime(text, sizeof text, "%F %R", &parts);
    return sv_strdup(valid ? text : "");
}

static void print_decisions(const cJSON *submission, int indent)
{
    for (const cJSON *item = sv_json_get_first(submission, "decisions"); item; item = item->next) {
        const char *reason = sv_json_get_text(item, "reason");
        sv_flow flow = sv_flow_start(stdout, SV_PLAIN, "%*s", indent, "");
        sv_flow_words(&flow, SV_ACCENT, "%s by %s%s%s", sv_json_get_string(item, "kind"),
                      sv_json_get_string(item, "who"), reason ? ": " : "", reason ?: "");
        sv_print_newline(stdout);
    }
}

/* What a row has room to say: why it was held, what stands out, and what it was for. */
static char *summarize(const cJSON *submission)
{
    sv_buf line = {0};
    sv_buf_add_text(&line, sv_json_get_string(submission, "decidedBy"));
    for (const cJSON *item = sv_json_get_first(submission, "signals"); item; item = item->next)
        if (strcmp(sv_json_get_string(item, "kind"), "attempts") != 0)
            sv_buf_printf(&line, "%s[%s]", line.size ? " " : "", sv_json_get_string(item, "kind"));
    if (*sv_json_get_string(submission, "intent"))
        sv_buf_printf(&line, "%s\"%s\"", line.size ? " " : "",
                      sv_json_get_string(submission, "intent"));
    return sv_buf_steal(&line);
}

static void print_row(const cJSON *submission)
{
    const size_t used = strlen("   #  0000-00-00 00:00  submit  score  promoted  candidate  ");
    double stated = sv_json_get_number(submission, "score", -1);
    int score = stated >= 0 && stated <= 100 ? (int)stated : -1;
    SV_AUTO_FREE char *time = local_time(submission);
    SV_AUTO_FREE char *summary = summarize(submission);
    SV_AUTO_FREE char *shown = sv_output_escape(stdout, summary, strlen(summary));
    sv_print(stdout, SV_BOLD, "%4.0f", sv_json_get_number(submission, "number", 0));
    sv_print(stdout, SV_PLAIN, "  %-16s  %-6s  ", time, sv_json_get_string(submission, "how"));
    if (score < 0)
        sv_print(stdout, SV_FAINT, "%5s", "-");
    else
        sv_print(stdout, sv_score_style(score), "%5d", score);
    sv_print(stdout, SV_PLAIN, "  %-8s  ", sv_json_get_string(submission, "outcome"));
    sv_print(stdout, SV_FAINT, "%.8s", sv_json_get_string(submission, "candidate"));
    size_t room = SV_MAX(sv_output_width(stdout), used + 12) - used;
    sv_print_line(stdout, SV_PLAIN, "%s%.*s", *shown ? "   " : "", (int)sv_output_fit(shown, room),
                  shown);
    print_decisions(submission, 6);
}

static void print_table(const sv_call *call, const cJSON *page)
{
    int total = (int)sv_json_get_number(page, "total", 0);
    int shown = cJSON_GetArraySize(cJSON_GetObjectItem(page, "submissions"));
    if (shown)
        sv_print_line(stdout, SV_BOLD, "%4s  %-16s  %-6s  %s  %-8s  %s  %s", "#", "TIME", "HOW",
                      "SCORE", "OUTCOME", "CANDIDATE", "NOTES");
    for (const cJSON *item = sv_json_get_first(page, "submissions"); item; item = item->next)
        print_row(item);
    SV_AUTO_FREE char *command = sv_call_suggest(call, "sentvibe history");
    if (!total)
        sv_print_line(stdout, SV_PLAIN, "No submissions yet.");
    else if (shown < total)
        sv_print_line(stdout, SV_FAINT, "%d of %d; `%s -n 0` lists all.", shown, total, command);
}

static void print_field(const char *label, const char *text)
{
    if (!*text)
        return;
    sv_flow flow = sv_flow_start(stdout, SV_FAINT, LABEL, label);
    sv_flow_words(&flow, SV_PLAIN, "%s", text);
    sv_print_newline(stdout);
}

static void print_changes(const cJSON *submission)
{
    size_t count = sv_json_get_count(submission, "changeCount");
    size_t shown = 0;
    const cJSON *item = sv_json_get_first(submission, "changes");
    for (; item && shown < MOST_PATHS; item = item->next, shown++) {
        bool conflict = sv_json_get_bool(item, "conflict");
        sv_print(stdout, conflict ? SV_BAD : SV_FAINT, LABEL,
                 conflict ? "conflict" : sv_json_get_string(item, "kind"));
        sv_print_line(stdout, SV_PLAIN, "%s", sv_json_get_string(item, "path"));
    }
    sv_print_omitted(stdout, count, shown);
}

/* The scorecard needs only the findings and checks, from which the score follows. */
static void print_scorecard(const cJSON *submission)
{
    sv_error ignored;
    SV_AUTO(sv_verdict) verdict = {.reused = sv_json_get_bool(submission, "reused")};
    SV_AUTO_JSON cJSON *json = cJSON_Duplicate(submission, true);
    cJSON_AddArrayToObject(json, "earlierWork");
    cJSON_AddArrayToObject(json, "rulesOff");
    cJSON_DeleteItemFromObject(json, "feedback");
    cJSON_AddArrayToObject(cJSON_AddObjectToObject(json, "feedback"), "strengths");
    (void)sv_hash_parse(sv_json_get_string(json, "candidate"), &verdict.candidate.hash);
    if (sv_report_from_json(json, &verdict.report, &ignored) == 0)
        sv_scorecard_print(stdout, &verdict);
}

static void print_submission(const cJSON *submission)
{
    SV_AUTO_FREE char *time = local_time(submission);
    const cJSON *feedback = cJSON_GetObjectItem(submission, "feedback");
    sv_print(stdout, SV_BOLD, "Submission %.0f", sv_json_get_number(submission, "number", 0));
    sv_print_line(stdout, SV_PLAIN, ", %s, by %s: %s", time, sv_json_get_string(submission, "how"),
                  sv_json_get_string(submission, "outcome"));
    print_decisions(submission, 2);
    print_field("intent", sv_json_get_string(submission, "intent"));
    print_field("held", sv_json_get_string(submission, "reason"));
    print_changes(submission);
    print_scorecard(submission);
    sv_story_print_signals(stdout, cJSON_GetObjectItem(submission, "signals"));
    sv_print_newline(stdout);
    sv_story_print_feedback(stdout, feedback);
}

static int read_query(const sv_call *call, sv_submissions_query *query, sv_error *err)
{
    uint64_t limit = call->json ? 0 : DEFAULT_ROWS;
    uint64_t after = 0;
    if (sv_option_number(call, "count", &limit, err) < 0 ||
        sv_option_number(call, "after", &after, err) < 0)
        return -1;
    *query = (sv_submissions_query){after, limit, .latest = !sv_option_given(call, "after"),
                                    .full = sv_option_given(call, "full")};
    if (!call->operands.count)
        return 0;
    const char *word = call->operands.items[0];
    uint64_t number = 0;
    bool last = strcmp(word, "last") == 0;
    if (!last && (!sv_number_parse(word, &number) || !number))
        return sv_usage_error(call, err, "'%s' is neither a submission's number nor `last`", word);
    if (sv_option_given(call, "count") || sv_option_given(call, "after"))
        return sv_usage_error(call, err, "one submission needs neither --count nor --after");
    *query = (sv_submissions_query){last ? 0 : number - 1, 1, .latest = last, .full = true};
    return 0;
}

static int history(sv_call *call, sv_error *err)
{
    sv_submissions_query query = {0};
    SV_AUTO_JSON cJSON *page = NULL;
    if (read_query(call, &query, err) < 0)
        return -1;
    sv_call_try_recovery(call);
    if (sv_submissions_read(&call->sandbox, &query, &page, err) < 0)
        return -1;
    if (call->operands.count && !sv_json_get_first(page, "submissions")) {
        sv_error_set(err, SV_EXIT_NO, "there is no such submission: this sandbox has %.0f",
                     sv_json_get_number(page, "total", 0));
        return sv_error_remedy(err, "`sentvibe history` lists them");
    }
    if (call->json) {
        sv_print_json(SV_STEAL(page));
    } else if (!query.full || !sv_json_get_first(page, "submissions")) {
        print_table(call, page);
    } else {
        for (const cJSON *item = sv_json_get_first(page, "submissions"); item; item = item->next) {
            print_submission(item);
            if (item->next)
                sv_print_newline(stdout);
        }
    }
    return SV_EXIT_YES;
}

static const sv_option options[] = {
    {"count", 'n', "COUNT", "show so many; 0 is all (20, or all with --json)"},
    {"after", 0, "NUMBER", "start after this one, and not from the end"},
    {"full", 0, NULL, "show each with its findings and checks"},
    {0},
};

const sv_command sv_command_history = {
    .name = "history",
    .summary = "list the submissions and what became of them",
    .usage = "[-n COUNT] [--after NUMBER] [--full]\nNUMBER|last",
    .description = "List the sandbox's submissions, with their scores, signals for the reviewer "
                   "and what a person decided. With a number, show that one in full.",
    .options = options,
    .max_operands = 1,
    .needs = SV_NEEDS_EXISTING_SANDBOX,
    .run = history,
};
