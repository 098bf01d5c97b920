/* The follow-up: what a colleague who had read the report and the history would ask first. */
#include <string.h>

#include "lib/text.h"
#include "scorer/progress.h"
#include "scorer/wording.h"

#define MAX_PLACE 100
#define MAX_QUOTE 200

/* {fault} is the finding's name, {place} its path and line, and {said} its message. */
static const struct {
    const char *rules;
    const char *question;
} by_rule[] = {
    {" test-failed ", "What does {fault} expect that the change does not give it?"},
    {" syntax-error build-broken ",
     "The error is \"{said}\": what is missing or misplaced in {place}?"},
    {" conflict-marker ", "Which side of the conflict in {place} is to stay?"},
    {" secret ", "Where can {place} read that secret from, so that it stays out of the tree?"},
    {" tests-timed-out ", "The tests never end ({said}): which loop or wait in {place} is why?"},
    {" tests-crashed no-test-result ", "The tests stop early ({said}): what in {place} ends them?"},
    {" flaky-test ", "{said}: what differs between its runs?"},
    {" no-witness no-tests ", "Which test would fail if the change to {place} were taken out?"},
    {" old-tests-fail test-removed test-skipped test-weakened ",
     "The tests ask less than they did ({said}): who decided that they may?"},
    {" test-special-case test-sniffing always-equal ",
     "What does {place} do with an input that no test has?"},
    {" symbol-removed signature-changed ", "{said}: which callers still expect what {place} had?"},
    {" security-issue ", "Can input from outside reach {place} ({said})?"},
    {" stale-write ", "Did you read {place} again before writing it ({said})?"},
    {" decision-contradicted repeats-refused reverts-promotion ",
     "What has changed since this was settled for {place} ({said})?"},
    {" reviewer-objection reviewer-concern ",
     "What is your answer to the reviewer on {place} ({said})?"},
    {" reviewer-score ", "{said}: what would you change first?"},
    {" reviewer-failed reviewer-unseen ",
     "No reviewer has read all of this ({said}): what should a person check in its stead?"},
    {" always-review steering-path check-config-changed ",
     "Does the task need the edit to {place}, or can the rest land without it?"},
};

static const char *const by_component[SV_COMPONENTS] = {
    [SV_COMPONENT_SYNTAX] = "How can you tell that {place} is well formed ({said})?",
    [SV_COMPONENT_TESTS] = "What would it take for the checks to vouch for {place} ({said})?",
    [SV_COMPONENT_PATTERNS] =
        "Is there a reason for {place} to depart from the project's way ({said})?",
    [SV_COMPONENT_MEMORY] = "How does {place} square with what was decided earlier ({said})?",
    [SV_COMPONENT_RISK] = "Can the task be done without this risk in {place} ({said})?",
    [SV_COMPONENT_PERFORMANCE] = "Which work does {place} do that it need not ({said})?",
};

static const char *pattern_for(const sv_finding *finding)
{
    SV_AUTO_FREE char *word = sv_format(" %s ", finding->rule);
    for (size_t i = 0; i < SV_COUNT(by_rule); i++)
        if (strstr(by_rule[i].rules, word))
            return by_rule[i].question;
    return by_component[finding->component];
}

static char *fill(const char *pattern, const sv_finding *finding, const char *subject)
{
    SV_AUTO_FREE char *fault = sv_fault_name(finding);
    SV_AUTO_FREE char *said = sv_wording_clip(finding->message, MAX_QUOTE);
    SV_AUTO_FREE char *path = sv_wording_clip(finding->path ?: subject, MAX_PLACE);
    SV_AUTO_FREE char *place = !finding->line  ? sv_strdup(path)
                               : finding->path ? sv_format("%s:%d", path, finding->line)
                                               : sv_format("line %d", finding->line);
    const char *const slots[][2] = {{"{fault}", fault}, {"{place}", place}, {"{said}", said}};
    sv_buf out = {0};
    while (*pattern) {
        size_t i = 0;
        while (i < SV_COUNT(slots) && !sv_text_starts(pattern, slots[i][0]))
            i++;
        if (i == SV_COUNT(slots)) {
            sv_buf_add_char(&out, *pattern++);
            continue;
        }
        sv_buf_add_text(&out, slots[i][1]);
        pattern += strlen(slots[i][0]);
    }
    return sv_buf_steal(&out);
}

/* Sets *name to the gravest fault's, if there is one. */
static const sv_finding *gravest(const sv_report *report, char **name)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if ((*name = sv_fault_name(&report->findings[i])))
            return &report->findings[i];
    return NULL;
}

/* With nothing found, what remains open is how far the checks reach. */
static char *question_reach(const sv_report *report, const char *subject)
{
    const sv_check_result *best = NULL;
    for (size_t i = 0; i < report->check_count; i++)
        if (!best || report->checks[i].passed > best->passed)
            best = &report->checks[i];
    if (!best)
        return sv_format("No test ran on %s: what shows that it is right?", subject);
    SV_AUTO_FREE char *command = sv_wording_clip(best->command ?: best->name, MAX_PLACE);
    if (!best->passed)
        return sv_format("Which case of %s does `%s` not try yet?", subject, command);
    return sv_format("%d test%s: which case of %s does `%s` not try yet?", best->passed,
                     best->passed == 1 ? " passes" : "s pass", subject, command);
}

static char *question_people(const sv_feedback_context *context, const char *subject)
{
    if (context->conflicts && context->conflicts->count) {
        SV_AUTO_FREE char *path = sv_wording_clip(context->conflicts->items[0], MAX_PLACE);
        return sv_format("What did the person change in %s, and can your edit go on top of it?",
                         path);
    }
    if (!context->refusal)
        return context->review_asked
                   ? sv_format("What should the person look at first in %s?", subject)
                   : NULL;
    SV_AUTO_FREE char *refusal = sv_wording_clip(context->refusal, MAX_QUOTE);
    return sv_format(context->refused_as_it_is
                         ? "%s. The change is still the same: what in %s will you do differently?"
                         : "%s. How does %s answer that now?",
                     refusal, subject);
}

/* `fault` is the gravest, if it keeps the change from landing. */
static char *question_history(const sv_feedback_context *context,
                              const sv_progress_account *account, const char *fault)
{
    if (context->same_as && fault)
        return sv_format("Submission %zu had this candidate too: what keeps you from mending %s, "
                         "and is it time for `submit --ask-review`?",
                         context->same_as, fault);
    if (account->broken.count)
        return sv_format("%s was no fault in submission %zu: which edit since then brought it on?",
                         account->broken.items[0], context->earlier);
    if (context->edited) {
        SV_AUTO_FREE char *path = sv_wording_clip(context->edited, MAX_PLACE);
        return sv_format("%s changed after the failure in submission %zu: does it still ask all "
                         "that it did?",
                         path, context->earlier);
    }
    if (account->persisted.count)
        return sv_format("What does %s expect that neither submission %zu nor this one gives it?",
                         account->persisted.items[0], context->earlier);
    return NULL;
}

char *sv_progress_question(const sv_report *report, const sv_feedback_context *context,
                           const sv_progress_account *account)
{
    SV_AUTO_FREE char *subject = sv_wording_clip(context->path ?: "this code", MAX_PLACE);
    SV_AUTO_FREE char *fault = NULL;
    const sv_finding *finding = report ? gravest(report, &fault) : NULL;
    /* What no person could approve comes before what one has said. */
    bool grave = finding && report->score < SV_SCORE_REVIEWABLE && !context->refused_as_it_is &&
                 !context->review_asked;
    bool held = report && report->score <= SV_CAP_REVIEW;
    char *question = grave ? NULL : question_people(context, subject);
    question = question ?: question_history(context, account, held ? fault : NULL);
    if (question)
        return question;
    if (finding)
        return fill(pattern_for(finding), finding, subject);
    return report ? question_reach(report, subject)
                  : sv_format("Is the change to %s ready to be scored?", subject);
}
