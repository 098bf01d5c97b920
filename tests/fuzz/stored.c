/* JSON that the gate reads back, or takes from a reviewer. */
#include "cli/command.h"
#include "cli/scorecard.h"
#include "gate/history/memo.h"
#include "gate/notes.h"
#include "gate/receipt.h"
#include "gate/reviewer/answer.h"
#include "gate/server/control.h"
#include "scorer/sarif.h"
#include "tests/fuzz/fuzz.h"

#define MOST_NOTES 16

static void require_presentable(const sv_report *report)
{
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    sv_report_to_json(report, json);
    require_json(json);
    SV_AUTO_JSON cJSON *sarif =
        sv_sarif_make(&(sv_sarif_input){.root = "/shop", .report = report, .anchor = "cart.py"});
    require_json(sarif);
    SV_AUTO(sv_buf) printed = {0};
    capture_start();
    sv_scorecard_print(stdout, &(sv_verdict){.report = *report});
    capture_end(&printed);
    require_harmless(sv_buf_text(&printed), printed.size, SV_TEXT_LINES);
}

static bool run_report(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO_JSON cJSON *json = cJSON_Parse(in->parts[0].data);
    SV_AUTO(sv_report) report = {0};
    SV_AUTO(sv_memo) memo = {0};
    sv_memo_read(json, &memo);
    cJSON_Delete(sv_memo_to_json(&memo));
    if (sv_report_from_json(json, &report, &err) < 0)
        return false;
    require(report.score >= 0 && report.score <= 100, "a score is from 0 to 100");
    require_presentable(&report);
    return true;
}

static bool run_answer(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO_JSON cJSON *answer = NULL;
    if (sv_answer_parse(&in->parts[0], &answer, &err) < 0)
        return false;
    sv_reviewer_intent intent = {0};
    if (sv_answer_read_intent(answer, &intent, &err) == 0)
        require(intent.confidence >= 0 && intent.confidence <= 1, "a confidence is from 0 to 1");
    SV_AUTO(sv_report) opinion = {0};
    SV_AUTO(sv_report) report = {0};
    if (sv_answer_read_review(answer, &opinion, &err) < 0)
        return false;
    sv_report_finish(&report);
    sv_answer_apply(&opinion, &report);
    require(report.score >= SV_SCORE_REVIEWABLE && report.score <= 100,
            "a reviewer can only make a change wait");
    require_presentable(&report);
    return true;
}

/* Runs a command that only reads, and holds all that it prints to the rules for a terminal. */
static bool is_shown(const sv_sandbox *sandbox, const char *line)
{
    SV_AUTO(sv_strings) argv = {0};
    SV_AUTO_FREE char *words = sv_format("sentvibe\n-C\n%s\n%s", sandbox->project->path, line);
    char *rest = words;
    for (const char *word; (word = strsep(&rest, "\n"));)
        sv_strings_add(&argv, word);
    SV_AUTO(sv_buf) printed = {0};
    capture_start();
    int status = sv_command_main(NULL, argv.items);
    capture_end(&printed);
    require_harmless(sv_buf_text(&printed), printed.size, SV_TEXT_LINES);
    return status == SV_EXIT_YES;
}

static bool is_all_shown(const sv_sandbox *sandbox)
{
    static const char *const lines[] = {"log", "log\n--json", "history", "history\n1", "status"};
    bool shown = true;
    for (size_t i = 0; i < SV_COUNT(lines); i++)
        shown &= is_shown(sandbox, lines[i]);
    return shown;
}

/* Parts: a journal's notes, as lines of "OPERATION JSON"; and the sandbox's marks. */
static bool run_notes(const fuzz_input *in)
{
    const sv_sandbox *sandbox = fresh_sandbox();
    sv_edit edits[MOST_NOTES] = {
        {.kind = SV_EDIT_PUT, .path = "a.py", .mode = S_IFREG | 0644, .data = "x", .size = 1}};
    size_t count = 1;
    char *rest = in->parts[0].data;
    for (char *line; count < MOST_NOTES && (line = strsep(&rest, "\n"));) {
        sv_op op = sv_op_parse(strsep(&line, " "));
        if (line && sv_op_is_note(op))
            edits[count++] = (sv_edit){.kind = SV_EDIT_NOTE, .op = op, .data = line};
    }
    sv_error err;
    put_part(sandbox->fd, "marks.json", &in->parts[1]);
    if (sv_control_edit(sandbox, edits, count, &err) < 0)
        return false;
    SV_AUTO(sv_notes) notes = {0};
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    require(sv_notes_read(sandbox, &notes, &journal, &err) == 0, err.message);
    return is_all_shown(sandbox);
}

/* The receipt of a promotion that a crash interrupted. */
static bool run_receipt(const fuzz_input *in)
{
    const sv_sandbox *sandbox = fresh_sandbox();
    sv_promotion_outcome outcome = {
        .result = SV_PROMOTION_COMPLETED, .id = "0123456789abcdef", .payload = in->parts[0]};
    sv_error err;
    bool filed = sv_receipt_file(sandbox->project, &outcome, NULL, &(sv_listener){0}, &err) == 0;
    require(is_shown(sandbox, "verify"), "the journal stays whole");
    return filed;
}

const fuzz_target fuzz_stored[] = {
    {"report", run_report, NULL},
    {"answer", run_answer, NULL},
    {"notes", run_notes, NULL},
    {"receipt", run_receipt, NULL},
    {0},
};
