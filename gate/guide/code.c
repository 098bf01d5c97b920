/* The answer to a piece of code: a verdict if it has a path, and otherwise feedback on a run. */
#include <inttypes.h>
#include <string.h>

#include "gate/examine.h"
#include "gate/guide/guide.h"
#include "gate/guide/put.h"
#include "gate/verdict.h"
#include "jail/snippet/language.h"
#include "jail/snippet/snippet.h"
#include "scorer/catalog.h"
#include "scorer/rules/rules.h"
#include "scorer/rules/study.h"

#define MAX_QUOTED 200

/* No change to a project can fire these, so they are in no catalog. */
static const sv_rule run_failed = {"snippet-failed", SV_COMPONENT_TESTS,
                                   SV_PART_WHOLE,    25,
                                   SV_CAP_SANDBOX,   .suggestion = "mend what stops it"};
static const sv_rule limit_met = {
    "snippet-limit", SV_COMPONENT_PERFORMANCE,
    SV_PART_WHOLE,   10,
    SV_CAP_SANDBOX,  .suggestion = "look for a loop or a recursion without an end"};

typedef struct {
    sv_score_file file;
    sv_snippet_outcome outcome;
    sv_report report;
} appraisal;

static void appraisal_free(appraisal *self)
{
    sv_snippet_outcome_free(&self->outcome);
    sv_report_free(&self->report);
}

/* The line of the errors that names one; failing that, the last. */
static char *find_cause(const sv_snippet_outcome *outcome)
{
    SV_AUTO_FREE char *errors = sv_strdup(sv_buf_text(&outcome->errors));
    const char *last = NULL;
    const char *named = NULL;
    char *rest = errors;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (!*line || *line == ' ' || *line == '\t')
            continue;
        last = line;
        named = strcasestr(line, "error") || strstr(line, "panic") ? line : named;
    }
    if (!last || outcome->limit)
        return sv_strdup(outcome->message);
    return sv_format("%.*s", MAX_QUOTED, named ?: last);
}

static void judge_run(appraisal *self)
{
    const sv_snippet_outcome *outcome = &self->outcome;
    sv_report *report = &self->report;
    const char *path = self->file.path;
    SV_AUTO_FREE char *cause = find_cause(outcome);
    if (outcome->verdict == SV_SNIPPET_OK) {
        sv_report_praise(report, "it ran to its end in %" PRId64 " ms; its output was not checked",
                         outcome->time_ms);
    } else if (outcome->verdict == SV_SNIPPET_SYNTAX) {
        if (sv_report_ceiling(report) > SV_CAP_BLOCKED)
            sv_report_add(report, &sv_rules[SV_RULES_SYNTAX_ERROR], path, 0, "%s", cause);
    } else if (outcome->limit) {
        sv_report_add(report, &limit_met, path, 0, "%s", cause);
        sv_report_add(report, &run_failed, path, 0, "it did not run to its end");
    } else {
        sv_report_add(report, &run_failed, path, 0, "%s", cause);
    }
}

/* Only the rules that need no place in the project apply. */
static int appraise(void *context, const sv_score_input *base, sv_error *err)
{
    appraisal *self = context;
    sv_score_input input = *base;
    input.files = &self->file;
    input.file_count = 1;
    if (sv_catalog_switch_off(input.config, &self->report, err) < 0)
        return -1;
    /* The runner has checked the syntax already. The rules add the line. */
    if (self->outcome.verdict == SV_SNIPPET_SYNTAX &&
        sv_rules_check_syntax(&input, &self->report, err) < 0)
        return -1;
    judge_run(self);
    SV_AUTO(sv_study) study = {0};
    sv_study_open(&study, &input, &self->report);
    sv_study_read(&study);
    sv_study_check_secrets(&study);
    sv_study_check_hazards(&study);
    sv_study_check_conventions(&study);
    sv_report_finish(&self->report);
    return 0;
}

static int run_snippet(const sv_gate *gate, const sv_guide_code *code, cJSON **json, sv_error *err)
{
    const sv_snippet_language *language;
    if (!code->language)
        return sv_error_set(err, SV_EXIT_USAGE, "code without a path needs a language");
    if (sv_snippet_language_find(code->language, &language, err) < 0)
        return -1;
    SV_AUTO_FREE char *text = sv_memdup(code->code, code->code_size);
    const sv_snippet_request request = {code->language, text, code->code_size,
                                        sv_snippet_default_limits};
    const sv_score_side side = {.mode = S_IFREG | 0644, .size = code->code_size, .data = text};
    SV_AUTO(appraisal) self = {.file = {.path = language->file, .after = side}};
    if (sv_snippet_exec(&request, NULL, 0, &self.outcome, err) < 0 ||
        sv_base_examine(gate->sandbox->project, appraise, &self, err) < 0)
        return -1;
    SV_AUTO_JSON cJSON *report = cJSON_CreateObject();
    sv_report_to_json(&self.report, report);
    *json = sv_snippet_outcome_json(&self.outcome);
    cJSON_AddItemToObject(*json, "findings", cJSON_DetachItemFromObject(report, "findings"));
    cJSON_AddItemToObject(*json, "feedback", cJSON_DetachItemFromObject(report, "feedback"));
    return 0;
}

static int submit_file(const sv_gate *gate, const sv_guide_code *code, cJSON **json, sv_error *err)
{
    SV_AUTO(sv_verdict) verdict = {0};
    const sv_request request = {
        .intent = code->intent, .objection = code->objection, .context = code->context};
    if (sv_gate_recover(gate->sandbox->project, &gate->listener, err) < 0 ||
        sv_guide_put(gate->sandbox, code->path, code->code, code->code_size, err) < 0 ||
        sv_gate_submit(gate, &request, &verdict, err) < 0)
        return -1;
    *json = sv_verdict_json(&verdict);
    return 0;
}

int sv_guide_answer_code(const sv_gate *gate, const sv_guide_code *code, cJSON **json,
                         sv_error *err)
{
    *json = NULL;
    if (!code->code)
        return sv_error_set(err, SV_EXIT_USAGE, "the code is missing");
    return code->path ? submit_file(gate, code, json, err) : run_snippet(gate, code, json, err);
}
