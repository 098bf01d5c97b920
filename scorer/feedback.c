#include "scorer/feedback.h"

#include <math.h>
#include <string.h>

#include "lib/table.h"
#include "scorer/progress.h"
#include "scorer/reviewer/catalog.h"
#include "scorer/rules/catalog.h"
#include "scorer/wording.h"

/* With these, the texts cannot pass SV_FEEDBACK_MAX_TEXT. */
#define MAX_STRENGTHS 8
#define MAX_WEAKNESSES 8
#define MAX_SUGGESTIONS 5
#define MAX_STRENGTH 120
#define MAX_WEAKNESS 280
#define MAX_SUGGESTION 200
#define MAX_PROGRESS 450
#define MAX_MESSAGE 800
#define MAX_QUESTION 450

/* So that one rule cannot crowd out the others. */
#define MAX_OF_A_RULE 4

static const struct {
    const char *key;
    unsigned components;
} aspects[] = {
    {"correctness", 1U << SV_COMPONENT_SYNTAX | 1U << SV_COMPONENT_TESTS},
    {"efficiency", 1U << SV_COMPONENT_PERFORMANCE},
    {"readability", 1U << SV_COMPONENT_PATTERNS},
    {"bestPractices", 1U << SV_COMPONENT_MEMORY | 1U << SV_COMPONENT_RISK},
};

/* A cap costs no points, but must show in its aspect all the same. */
static double limit_of_cap(int cap)
{
    if (cap == SV_CAP_NONE)
        return 1;
    if (cap > SV_CAP_SANDBOX)
        return 0.8;
    return cap > SV_CAP_BLOCKED ? 0.4 : 0.1;
}

static double rate(const sv_report *report, unsigned components)
{
    int earned = 0;
    int possible = 0;
    for (size_t i = 0; i < SV_COMPONENTS; i++) {
        if (components & 1U << i) {
            earned += report->components[i];
            possible += sv_components[i].points;
        }
    }
    double rating = round(100.0 * earned / SV_MAX(possible, 1)) / 100;
    for (size_t i = 0; i < report->finding_count; i++)
        if (components & 1U << report->findings[i].component)
            rating = fmin(rating, limit_of_cap(report->findings[i].cap));
    return rating;
}

static char *describe(const sv_finding *finding)
{
    if (!finding->path)
        return sv_strdup(finding->message);
    if (finding->line == 0)
        return sv_format("%s: %s", finding->path, finding->message);
    return sv_format("%s:%d: %s", finding->path, finding->line, finding->message);
}

typedef struct {
    sv_strings strengths;
    sv_strings weaknesses;
    sv_strings suggestions;
    sv_buf message;
} draft;

static void draft_free(draft *self)
{
    sv_strings_free(&self->strengths);
    sv_strings_free(&self->weaknesses);
    sv_strings_free(&self->suggestions);
    sv_buf_free(&self->message);
}

static void add_line(sv_strings *list, size_t most, const char *text, size_t limit)
{
    SV_AUTO_FREE char *line = list->count < most && *text ? sv_wording_clip(text, limit) : NULL;
    if (line)
        sv_strings_add_once(list, line);
}

/* The count of failures is in the check's own result, however few of them the findings name. */
static void sum_up_omitted(const sv_report *report, size_t omitted, draft *self)
{
    SV_AUTO(sv_buf) line = {0};
    sv_buf_printf(&line, "and %zu more in `findings`", omitted);
    for (size_t i = 0; i < report->check_count; i++) {
        const sv_check_result *check = &report->checks[i];
        if (check->result == SV_RESULT_FAILED && check->failed)
            sv_buf_printf(&line, "; %s: %d of %lld tests fail", check->name, check->failed,
                          (long long)check->failed + check->passed);
    }
    add_line(&self->weaknesses, MAX_WEAKNESSES, sv_buf_text(&line), MAX_WEAKNESS);
}

static void list_findings(const sv_report *report, draft *self)
{
    SV_AUTO(sv_map) rules = {0};
    size_t omitted = 0;
    for (size_t i = 0; i < report->finding_count; i++) {
        const sv_finding *finding = &report->findings[i];
        if (!sv_finding_counts(finding))
            continue;
        /* A hold says the same of every path. */
        bool hold = sv_finding_is(finding, &sv_rules[SV_RULES_HELD_BY_PERSON]);
        if (sv_map_insert(&rules, finding->rule)->count++ >= (hold ? 1 : MAX_OF_A_RULE) ||
            self->weaknesses.count == MAX_WEAKNESSES - 1) {
            omitted++;
            continue;
        }
        SV_AUTO_FREE char *weakness = describe(finding);
        add_line(&self->weaknesses, MAX_WEAKNESSES, weakness, MAX_WEAKNESS);
        add_line(&self->suggestions, MAX_SUGGESTIONS, finding->suggestion, MAX_SUGGESTION);
    }
    /* These cost nothing, and are advice all the same. */
    for (size_t i = 0; i < report->finding_count; i++)
        if (sv_finding_is(&report->findings[i], &sv_reviewer_rules[SV_REVIEWER_NOTE]))
            add_line(&self->suggestions, MAX_SUGGESTIONS, report->findings[i].suggestion,
                     MAX_SUGGESTION);
    if (omitted)
        sum_up_omitted(report, omitted, self);
}

static void retell(const sv_report *report, const sv_progress_account *account,
                   const char *progress, draft *self)
{
    for (size_t i = 0; i < account->gains.count; i++)
        add_line(&self->strengths, MAX_STRENGTHS, account->gains.items[i], MAX_STRENGTH);
    for (size_t i = 0; i < report->strengths.count; i++)
        add_line(&self->strengths, MAX_STRENGTHS, report->strengths.items[i], MAX_STRENGTH);
    list_findings(report, self);

    sv_wording_say(&self->message, "Scored %d (%s)%s.", report->score,
                   sv_level_of(report->score)->name,
                   self->weaknesses.count ? "" : ", with nothing to mend");
    if (*progress)
        sv_wording_say(&self->message, "%s", progress);
    if (self->weaknesses.count)
        sv_wording_say(&self->message, "%s: %s",
                       sv_report_deciding(report) ? "Held there by" : "Most was lost to",
                       self->weaknesses.items[0]);
}

static void retell_unscored(const sv_feedback_context *context, const char *progress, draft *self)
{
    size_t count = context->conflict_count;
    for (size_t i = 0; context->conflicts && i < context->conflicts->count; i++) {
        SV_AUTO_FREE char *line =
            sv_format("%s: in conflict with the real tree", context->conflicts->items[i]);
        add_line(&self->weaknesses, MAX_WEAKNESSES, line, MAX_WEAKNESS);
    }
    if (count) {
        sv_strings_add(&self->suggestions,
                       "take your edits there out again, or have a person run `sentvibe resolve`");
        sv_wording_say(&self->message, "Not scored: %zu path%s also changed in the real tree.",
                       count, count == 1 ? "" : "s");
    } else {
        sv_wording_say(&self->message, "Not scored.");
    }
    if (*progress)
        sv_wording_say(&self->message, "%s", progress);
}

static void add_text(cJSON *feedback, const char *key, const char *text, size_t limit)
{
    SV_AUTO_FREE char *line = *text ? sv_wording_clip(text, limit) : NULL;
    sv_json_add_text(feedback, key, line);
}

cJSON *sv_feedback_make_in(const sv_report *report, const sv_feedback_context *context)
{
    SV_AUTO(sv_progress_account) account = {0};
    SV_AUTO(draft) self = {0};
    sv_progress_compare(report, context, &account);
    SV_AUTO_FREE char *progress = sv_wording_clip(sv_buf_text(&account.text), MAX_PROGRESS);
    SV_AUTO_FREE char *question = sv_progress_question(report, context, &account);
    /* It may rank below many findings, and is what the agent most needs to read. */
    SV_AUTO(sv_strings) refusal = {0};
    add_line(&refusal, 1, context->refusal ?: "", MAX_WEAKNESS);
    if (report)
        retell(report, &account, progress, &self);
    else
        retell_unscored(context, progress, &self);
    if (refusal.count && !strstr(sv_buf_text(&self.message), refusal.items[0])) {
        SV_AUTO_FREE char *rest = sv_buf_steal(&self.message);
        sv_buf_printf(&self.message, "%s. %s", refusal.items[0], rest);
    }

    cJSON *feedback = cJSON_CreateObject();
    cJSON_AddNumberToObject(feedback, "overall", report ? report->score / 100.0 : 0);
    for (size_t i = 0; i < SV_COUNT(aspects); i++)
        cJSON_AddNumberToObject(feedback, aspects[i].key,
                                report ? rate(report, aspects[i].components) : 0);
    sv_json_add_strings(feedback, "strengths", &self.strengths);
    sv_json_add_strings(feedback, "weaknesses", &self.weaknesses);
    sv_json_add_strings(feedback, "suggestions", &self.suggestions);
    add_text(feedback, "progress", progress, MAX_PROGRESS);
    add_text(feedback, "message", sv_buf_text(&self.message), MAX_MESSAGE);
    add_text(feedback, "followUp", question, MAX_QUESTION);
    return feedback;
}

cJSON *sv_feedback_make(const sv_report *report)
{
    return sv_feedback_make_in(report, &(sv_feedback_context){0});
}
