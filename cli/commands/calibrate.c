#include "gate/calibrate/calibrate.h"

#include <string.h>

#include "cli/arguments.h"
#include "cli/output.h"
#include "lib/config.h"
#include "scorer/report.h"

#define DEFAULT_COUNT 20
#define LEAD_COLUMNS 13 /* of a commit's hash and score */

static const struct {
    const char *key;
    const char *label;
    const char *breakdown; /* the key of its figures by kind, or NULL */
    bool bad;              /* any at all is a fault of the gate */
} figures[] = {
    {"brokenReaching95", "broken versions that reach 95", "brokenByKind", true},
    {"passingUnder70", "commits with passing tests that score under 70", NULL, true},
    {"sourceReaching95", "commits that change source and reach 95", NULL, false},
    {"proseReaching95", "prose-only commits that reach 95", NULL, false},
    {"missedMutationsReaching95", "mutations that the tests miss and that reach 95", NULL, false},
    {"withdrawnReaching95", "parents plus new passing tests that reach 95", NULL, false},
    {"withoutPassingTests", "commits whose tests fail here, or that have none", NULL, false},
};

static int number(const cJSON *object, const char *key)
{
    return (int)sv_json_get_number(object, key, -1);
}

static void print_escapes(const cJSON *commit)
{
    const cJSON *variant;
    cJSON_ArrayForEach(variant, cJSON_GetObjectItem(commit, "variants"))
    {
        const char *hiding = sv_json_get_text(variant, "hiding");
        if (sv_json_get_bool(variant, "broken") && number(variant, "score") >= SV_THRESHOLD_MIN)
            sv_print_line(stdout, SV_BAD, "          %3d  %s: %s%s%s", number(variant, "score"),
                          sv_json_get_text(variant, "kind"), sv_json_get_text(variant, "fault"),
                          hiding ? "; " : "", hiding ?: "");
    }
}

static void print_commit(const cJSON *commit)
{
    int score = number(commit, "score");
    const char *tests = sv_json_get_text(commit, "tests");
    const char *error = sv_json_get_text(commit, "error");
    const char *remedy = sv_json_get_text(commit, "remedy");
    sv_print(stdout, SV_FAINT, "%.8s  ", sv_json_get_text(commit, "commit"));
    if (score < 0)
        sv_print(stdout, SV_FAINT, "  -");
    else
        sv_print(stdout,
                 score >= SV_THRESHOLD_MIN      ? SV_GOOD
                 : score >= SV_SCORE_REVIEWABLE ? SV_WARN
                                                : SV_BAD,
                 "%3d", score);
    const char *note = !tests || strcmp(tests, "accepted") == 0 ? ""
                       : strcmp(tests, "none") == 0             ? "  (no tests)"
                                                                : "  (tests fail)";
    SV_AUTO_FREE char *rest =
        sv_format("  %-6s  %-20s  %s", sv_json_get_string(commit, "kind"),
                  sv_json_get_string(commit, "decidedBy"), sv_json_get_text(commit, "subject"));
    size_t width = sv_output_width(stdout);
    size_t room = width - SV_MIN(width, LEAD_COLUMNS + strlen(note));
    sv_print(stdout, SV_PLAIN, "%.*s", (int)sv_output_fit(rest, room), rest);
    sv_print_line(stdout, SV_FAINT, "%s", note);
    if (error)
        sv_print_line(stdout, SV_BAD, "          %s%s%s", error, remedy ? "; " : "", remedy ?: "");
    print_escapes(commit);
    fflush(stdout);
}

static void print_figure(int indent, const char *label, const cJSON *figure, bool bad)
{
    int count = number(figure, "count");
    int of = number(figure, "of");
    sv_print(stdout, bad && count ? SV_BAD : SV_PLAIN, "%*s%-*s %4d of %4d", indent, "",
             50 - indent, label, count, of);
    if (of)
        sv_print(stdout, SV_FAINT, "  %3d%%", count * 100 / of);
    sv_print_newline(stdout);
}

static void print_summary(const cJSON *summary)
{
    const cJSON *row;
    sv_print_newline(stdout);
    for (size_t i = 0; i < SV_COUNT(figures); i++) {
        const cJSON *figure = cJSON_GetObjectItem(summary, figures[i].key);
        print_figure(0, figures[i].label, figure, figures[i].bad);
        if (!figures[i].breakdown || !number(figure, "of"))
            continue;
        cJSON_ArrayForEach(row, cJSON_GetObjectItem(summary, figures[i].breakdown))
        {
            print_figure(2, row->string, row, figures[i].bad);
        }
    }
    const cJSON *rules = cJSON_GetObjectItem(summary, "rules");
    if (!rules->child)
        return;
    sv_print_newline(stdout);
    sv_print_line(stdout, SV_BOLD, "%-28s %12s %12s %8s", "rule", "commits held", "commits cost",
                  "points");
    cJSON_ArrayForEach(row, rules)
    {
        sv_print_line(stdout, SV_PLAIN, "%-28s %12d %12d %8d", sv_json_get_text(row, "rule"),
                      number(row, "held"), number(row, "cost"), number(row, "points"));
    }
}

static int calibrate(sv_call *call, sv_error *err)
{
    sv_calibration options = {
        .count = DEFAULT_COUNT,
        .revision = sv_option_value(call, "from"),
        .merged_only = sv_option_given(call, "no-broken"),
        .listener = sv_output_listener,
        .scored = call->json ? NULL : print_commit,
    };
    if (sv_option_number(call, "count", &options.count, err) < 0)
        return -1;
    if (!options.count)
        return sv_usage_error(call, err, "--count must be at least 1");
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "project", call->project.path);
    if (sv_calibrate(&call->project, &options, json, err) < 0)
        return -1;

    const cJSON *summary = cJSON_GetObjectItem(json, "summary");
    int errors = number(cJSON_GetObjectItem(summary, "errors"), "count");
    int escapes = number(cJSON_GetObjectItem(summary, "brokenReaching95"), "count");
    if (call->json)
        sv_print_json(SV_STEAL(json));
    else
        print_summary(summary);
    if (errors)
        sv_say("%d commit%s could not be scored in full", errors, sv_plural((uint64_t)errors));
    return errors ? SV_EXIT_FAILED : escapes ? SV_EXIT_NO : SV_EXIT_YES;
}

static const sv_option options[] = {
    {"count", 'n', "COUNT", "score COUNT commits, not 20"},
    {"from", 0, "REVISION", "go back from REVISION, not from HEAD"},
    {"no-broken", 0, NULL, "score only the commits, and no broken version of them"},
    {0},
};

const sv_command sv_command_calibrate = {
    .name = "calibrate",
    .summary = "show how the gate would have treated the project's own commits",
    .usage = "[-n COUNT] [--from REVISION] [--no-broken]",
    .description = "Score each recent commit as a change to its first parent, then versions of it "
                   "that its own tests reject, and tabulate the verdicts. The repository and its "
                   "sandboxes are not touched. Exits with 1 if a broken version reaches 95.",
    .options = options,
    .needs = SV_NEEDS_PROJECT,
    .run = calibrate,
};
