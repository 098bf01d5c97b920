/* What to know before changing a project, taken from the same sources that scoring reads. */
#include "gate/examine.h"
#include "gate/guide/guide.h"
#include "gate/session/party.h"
#include "scorer/checks/plan.h"
#include "scorer/memory/memory.h"
#include "scorer/rules/study.h"

static int add_checks(const sv_score_input *input, cJSON *json, bool *has_tests, sv_error *err)
{
    SV_AUTO(sv_proposals) detected = {0};
    if (sv_proposals_make(input, &detected, err) < 0)
        return -1;
    cJSON *checks = cJSON_AddArrayToObject(json, "checks");
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++) {
        const sv_check_config *stated = &input->config->checks[kind];
        const char *command = stated->named ? stated->command : detected.kinds[kind].command;
        if (!command)
            continue;
        cJSON *check = sv_json_append_object(checks);
        sv_json_add_text(check, "name", sv_check_names[kind]);
        sv_json_add_text(check, "command", command);
        cJSON_AddBoolToObject(check, "configured", stated->named);
        *has_tests |= kind == SV_CHECK_UNIT || kind == SV_CHECK_INTEGRATION;
    }
    return 0;
}

static void add_conventions(const sv_score_input *input, cJSON *json)
{
    SV_AUTO(sv_study) study = {0};
    SV_AUTO(sv_strings) conventions = {0};
    sv_study_open(&study, input, NULL);
    sv_study_list_conventions(&study, &conventions);
    sv_json_add_strings(json, "conventions", &conventions);
}

static int add_decisions(int project, cJSON *json, sv_error *err)
{
    SV_AUTO(sv_memory) memory = {0};
    if (sv_memory_load(project, &memory, err) < 0)
        return -1;
    cJSON *decisions = cJSON_AddArrayToObject(json, "decisions");
    for (size_t i = 0; i < memory.count; i++)
        cJSON_AddItemToArray(decisions, sv_decision_to_json(&memory.items[i]));
    return 0;
}

typedef struct {
    cJSON *json;
    const char *bar; /* why no submission lands for now, or NULL */
} draft;

static char *foretell(const sv_config *config, const char *bar)
{
    static const char carry_on[] = "Mend what the feedback names all the same, and submit again.";
    if (!config->auto_promote)
        return sv_format("Every change waits for a person here. %s", carry_on);
    if (bar)
        return sv_format("No submission lands for now: %s. %s", bar, carry_on);
    return sv_format("From a score of %d the change lands. Below that, mend what the feedback "
                     "names and submit again.",
                     config->threshold);
}

static void add_steps(const sv_config *config, bool has_tests, const draft *self)
{
    SV_AUTO(sv_strings) steps = {0};
    sv_strings_add(&steps, has_tests
                               ? "Make the change, with a test that fails without it. Do not "
                                 "weaken, skip or delete a test to get a pass."
                               : "Make the change. This project has no tests that SentVibe knows "
                                 "of, so a change to code will wait for a person.");
    sv_strings_add(&steps, "Run `sentvibe submit --intent TEXT`, saying what the change is for. "
                           "`sentvibe score` gives the same verdict and lands nothing.");
    sv_strings_take(&steps, foretell(config, self->bar));
    sv_strings_add(&steps, "If a finding is wrong or you cannot mend it, submit with --ask-review "
                           "--reason TEXT. Only a person can approve.");
    sv_json_add_strings(self->json, "howToSubmit", &steps);
}

static int describe(void *context, const sv_score_input *input, sv_error *err)
{
    const draft *self = context;
    cJSON *json = self->json;
    const sv_config *config = input->config;
    bool has_tests = false;
    sv_json_add_path(json, "project", input->project_path);
    cJSON_AddNumberToObject(json, "threshold", config->threshold);
    cJSON_AddBoolToObject(json, "autoPromote", config->auto_promote);
    if (add_checks(input, json, &has_tests, err) < 0 || add_decisions(input->base, json, err) < 0)
        return -1;
    add_conventions(input, json);
    sv_json_add_strings(json, "alwaysReview", &config->always_review.lines);
    sv_json_add_strings(json, "denyWrite", &config->deny_write.lines);
    sv_json_add_strings(json, "denyRead", &config->deny_read.lines);
    add_steps(config, has_tests, self);
    return 0;
}

int sv_guide_describe(const sv_gate *gate, cJSON **json, sv_error *err)
{
    const sv_project *project = gate->sandbox->project;
    SV_AUTO_JSON cJSON *document = cJSON_CreateObject();
    draft self = {document, sv_party_find_bar(gate->sandbox->fd)};
    *json = NULL;
    if (sv_gate_recover(project, &gate->listener, err) < 0 ||
        sv_base_examine(project, describe, &self, err) < 0)
        return -1;
    *json = SV_STEAL(document);
    return 0;
}
