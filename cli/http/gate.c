/* The routes that score a change, and those that decide on it. */
#include <string.h>

#include "cli/http/call.h"
#include "gate/guide/guide.h"
#include "gate/session/party.h"
#include "gate/undo/undo.h"
#include "gate/verdict.h"

/* A jailed agent shares the loopback, and must get no further here than on its run's socket. */
static char *object(void *context)
{
    const sv_http_call *call = context;
    if (call->request->claims.role == SV_BEARER_REVIEWER)
        return NULL;
    return sv_strdup(call->request->bar ?: sv_party_find_bar(call->sandbox.fd));
}

int sv_http_code(sv_http_call *call, sv_error *err)
{
    const char *text = sv_json_get_text(call->body, "code");
    const sv_guide_code code = {
        .code = text,
        .code_size = strlen(text),
        .language = sv_json_get_text(call->body, "language"),
        .path = sv_json_get_text(call->body, "path"),
        .intent = sv_json_get_text(call->body, "intent"),
        .objection = object,
        .context = call,
    };
    if ((code.path ? sv_http_check_path(code.path, err) : sv_http_enter(call, err)) < 0 ||
        sv_http_open(call, code.path ? SV_HTTP_ABSENT_IS_MADE : SV_HTTP_ABSENT_IS_EMPTY, err) < 0)
        return -1;
    return sv_guide_answer_code(&call->gate, &code, &call->answer, err);
}

int sv_http_message(sv_http_call *call, sv_error *err)
{
    if (sv_http_open(call, SV_HTTP_ABSENT_IS_EMPTY, err) < 0)
        return -1;
    return sv_guide_answer_message(&call->gate, sv_json_get_text(call->body, "text"), &call->answer,
                                   err);
}

int sv_http_submit(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_verdict) verdict = {0};
    const sv_request request = {.intent = sv_json_get_text(call->body, "intent"),
                                .ask_review = sv_json_get_bool(call->body, "askReview"),
                                .ask_reason = sv_json_get_text(call->body, "reason"),
                                .objection = object,
                                .context = call};
    if (sv_http_open(call, SV_HTTP_ABSENT_FAILS, err) < 0 ||
        sv_gate_submit(&call->gate, &request, &verdict, err) < 0)
        return -1;
    call->answer = sv_verdict_json(&verdict);
    return 0;
}

/* Which part of the pending change a request means. */
typedef struct {
    sv_strings paths;
    sv_hash_text hash; /* that this part must have; empty if the request named none */
    uint64_t seq;      /* at which it had that */
} choice;

static void choice_free(choice *chosen)
{
    sv_strings_free(&chosen->paths);
}

static int read_path(const cJSON *item, sv_strings *paths, sv_error *err)
{
    SV_AUTO_FREE char *decoded = NULL;
    const char *hex = sv_json_get_text(item, "pathHex");
    if (hex && sv_http_decode_path(hex, &decoded, err) < 0)
        return -1;
    const char *path = decoded ?: cJSON_GetStringValue(item) ?: sv_json_get_text(item, "path");
    if (!path)
        return sv_http_fail(err, SV_HTTP_INVALID, NULL,
                            "each of \"paths\" must be a string, or have \"path\" or \"pathHex\"");
    sv_strings_add(paths, path);
    return sv_http_check_path(path, err);
}

static int read_paths(const cJSON *body, sv_strings *paths, sv_error *err)
{
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(body, "paths");
    if (!cJSON_IsArray(list))
        return 0;
    if (!list->child)
        return sv_http_fail(err, SV_HTTP_INVALID, "leave it out to mean the whole change",
                            "\"paths\" is empty");
    for (const cJSON *item = list->child; item; item = item->next)
        if (read_path(item, paths, err) < 0)
            return -1;
    return 0;
}

/* A person who picks files has seen the whole change, and knows only its hash. The agent can write
 * between the two cuts, so the part is held against that whole, entry by entry. */
static int check_part(const sv_http_call *call, const char *wanted, const sv_candidate *part,
                      sv_error *err)
{
    SV_AUTO(sv_candidate) whole = {0};
    if (sv_candidate_cut(&call->sandbox, NULL, &whole, err) < 0 ||
        sv_http_check_candidate(wanted, &whole, err) < 0)
        return -1;
    if (!part->count)
        return sv_http_fail(err, SV_HTTP_INVALID, NULL, "nothing is pending at those paths");
    if (!sv_candidate_is_part_of(part, &whole))
        return sv_http_fail(err, SV_HTTP_STALE, "review those paths, and name that candidate",
                            "those paths hold something that candidate %.12s does not", wanted);
    return 0;
}

static int choose(sv_http_call *call, choice *chosen, sv_error *err)
{
    SV_AUTO(sv_candidate) part = {0};
    const char *wanted = sv_json_get_text(call->body, "candidate");
    if (read_paths(call->body, &chosen->paths, err) < 0 ||
        sv_http_open(call, SV_HTTP_ABSENT_FAILS, err) < 0)
        return -1;
    if (!wanted)
        return 0;
    if (sv_gate_recover(&call->project, &call->gate.listener, err) < 0)
        return -1;
    /* A path that is gone from both sides is better explained by the change having moved on. */
    if (sv_candidate_cut(&call->sandbox, &chosen->paths, &part, err) < 0) {
        SV_AUTO(sv_candidate) whole = {0};
        sv_error ignored;
        if (sv_candidate_cut(&call->sandbox, NULL, &whole, &ignored) == 0)
            (void)sv_http_check_candidate(wanted, &whole, err);
        return -1;
    }
    if (sv_http_check_candidate(wanted, &part, err) < 0 &&
        (!chosen->paths.count || check_part(call, wanted, &part, err) < 0))
        return -1;
    chosen->hash = sv_hash_format(&part.hash);
    chosen->seq = part.seq;
    return 0;
}

/* An agent's request is not a person's review, and the history must not say that it was. */
static int review(sv_http_call *call, sv_verdict *verdict, sv_error *err)
{
    SV_AUTO(choice) chosen = {0};
    if (choose(call, &chosen, err) < 0)
        return -1;
    const sv_request request = {.paths = &chosen.paths,
                                .candidate = *chosen.hash.text ? chosen.hash.text : NULL};
    bool by_person = call->request->claims.role == SV_BEARER_REVIEWER;
    if ((by_person ? sv_gate_review : sv_gate_score)(&call->gate, &request, verdict, err) == 0)
        return 0;
    return request.candidate && err->status == SV_EXIT_NO ? sv_http_recast(err, SV_HTTP_STALE) : -1;
}

int sv_http_review(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_verdict) verdict = {0};
    if (review(call, &verdict, err) < 0)
        return -1;
    call->answer = sv_verdict_json(&verdict);
    if (!cJSON_HasObjectItem(call->answer, "intent"))
        sv_json_add_text(call->answer, "intent", verdict.intent);
    return 0;
}

/* The gate's own remedies for these speak of options. */
static int check_approval(const sv_approval *approval, const sv_verdict *verdict, sv_error *err)
{
    if (sv_approval_check(approval, verdict, err) == 0)
        return 0;
    if (err->status == SV_EXIT_USAGE)
        return sv_error_remedy(err, "give a \"reason\"; the journal keeps it");
    if (err->status == SV_EXIT_NO)
        return sv_error_remedy(err, "mend what the report names, or give \"force\" and a reason");
    return -1;
}

int sv_http_promote(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_verdict) verdict = {0};
    const sv_approval approval = {.force = sv_json_get_bool(call->body, "force"),
                                  .reason = sv_json_get_text(call->body, "reason")};
    if (check_approval(&approval, &verdict, err) < 0 || review(call, &verdict, err) < 0 ||
        check_approval(&approval, &verdict, err) < 0 ||
        sv_gate_approve(&call->gate, &approval, &verdict, err) < 0)
        return -1;
    call->answer = sv_verdict_json(&verdict);
    return 0;
}

int sv_http_reject(sv_http_call *call, sv_error *err)
{
    SV_AUTO(choice) chosen = {0};
    SV_AUTO(sv_candidate) candidate = {0};
    sv_refusal refusal = {.reason = sv_json_get_text(call->body, "reason")};
    if (!refusal.reason[strspn(refusal.reason, " \t\n")])
        return sv_http_fail(err, SV_HTTP_INVALID, "the agent reads it in its next report",
                            "a rejection needs a reason");
    if (choose(call, &chosen, err) < 0)
        return -1;
    refusal.seq = chosen.seq;
    if (sv_gate_reject(&call->gate, &chosen.paths, &refusal, &candidate, err) < 0)
        return -1;
    call->answer = cJSON_CreateObject();
    sv_json_add_path(call->answer, "project", call->project.path);
    sv_json_add_text(call->answer, "sandbox", call->sandbox.name);
    sv_rejection_describe(&candidate, &refusal, call->answer);
    return 0;
}

int sv_http_undo(sv_http_call *call, sv_error *err)
{
    const sv_refusal refusal = {.reason = sv_json_get_text(call->body, "reason"),
                                .promotion = sv_json_get_text(call->body, "promotion")};
    if (sv_http_open(call, SV_HTTP_ABSENT_FAILS, err) < 0)
        return -1;
    if (sv_gate_undo(&call->project, call->sandbox.name, &refusal, &call->gate.listener,
                     &call->answer, err) == 0)
        return 0;
    return refusal.promotion && err->status == SV_EXIT_NO ? sv_http_recast(err, SV_HTTP_STALE) : -1;
}
