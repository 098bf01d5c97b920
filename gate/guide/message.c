/* The answer to a message: guidance, a review, or a question. */
#include <string.h>

#include "gate/guide/guide.h"
#include "gate/guide/intent.h"
#include "gate/reviewer/reviewer.h"

static sv_intent detect(const sv_gate *gate, const char *text, const char **by)
{
    sv_reviewer_intent told = {0};
    sv_error err = {0};
    if (sv_reviewer_classify(gate->sandbox->project, text, &told, &err) < 0)
        sv_listener_notice(&gate->listener, "%s; the rules read the message instead", err.message);
    *by = told.name ? "reviewer" : "rules";
    return told.name ? (sv_intent){told.name, told.confidence} : sv_intent_detect(text);
}

static void add_action(cJSON *answer, const char *action, const char *message)
{
    sv_json_add_text(answer, "action", action);
    sv_json_add_text(answer, "message", message);
}

static int guide(const sv_gate *gate, const char *message, cJSON *answer, sv_error *err)
{
    cJSON *guidance = NULL;
    if (sv_guide_describe(gate, &guidance, err) < 0)
        return -1;
    add_action(answer, "guidance", message);
    cJSON_AddItemToObject(answer, "guidance", guidance);
    return 0;
}

/* The message is not passed on as the intent: it says nothing of what the change is for. */
static int review(const sv_gate *gate, cJSON *answer, sv_error *err)
{
    SV_AUTO(sv_verdict) verdict = {0};
    if (sv_gate_score(gate, &(sv_request){0}, &verdict, err) < 0)
        return -1;
    if (verdict.outcome == SV_OUTCOME_NOTHING)
        return guide(gate, "Nothing is pending to review. This is how to make a change.", answer,
                     err);
    cJSON *json = sv_verdict_json(&verdict);
    const char *summary = sv_json_get_text(cJSON_GetObjectItem(json, "feedback"), "message");
    add_action(answer, "review",
               verdict.scored ? summary
                              : "The change conflicts with the real tree, so it was not scored.");
    cJSON_AddItemToObject(answer, "review", json);
    return 0;
}

static int act(const sv_gate *gate, sv_intent intent, cJSON *answer, sv_error *err)
{
    bool sure = intent.confidence > SV_INTENT_SURE;
    if (sure && strcmp(intent.name, SV_INTENT_WRITE) == 0)
        return guide(gate, "This is what the project asks of a change.", answer, err);
    if (sure && strcmp(intent.name, SV_INTENT_REVIEW) == 0)
        return review(gate, answer, err);
    add_action(answer, "clarify",
               "Do you want guidance for writing code, or a review of the pending change?");
    return 0;
}

int sv_guide_answer_message(const sv_gate *gate, const char *text, cJSON **json, sv_error *err)
{
    *json = NULL;
    if (!text || !text[strspn(text, " \t\r\n")]) {
        sv_error_set(err, SV_EXIT_USAGE, "the message is empty");
        return sv_error_remedy(err, "say what you want to write, or ask for a review");
    }
    if (strlen(text) > SV_GUIDE_MAX_MESSAGE)
        return sv_error_set(err, SV_EXIT_USAGE, "the message is too long: the limit is %zu KiB",
                            SV_GUIDE_MAX_MESSAGE >> 10);
    const char *by;
    sv_intent intent = detect(gate, text, &by);
    SV_AUTO_JSON cJSON *answer = cJSON_CreateObject();
    sv_json_add_text(answer, "intent", intent.name);
    cJSON_AddNumberToObject(answer, "confidence", intent.confidence);
    sv_json_add_text(answer, "detectedBy", by);
    if (act(gate, intent, answer, err) < 0)
        return -1;
    *json = SV_STEAL(answer);
    return 0;
}
