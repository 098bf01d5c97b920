#include "gate/verdict.h"

#include <poll.h>
#include <string.h>
#include <strings.h>

#include "gate/history/record.h"
#include "gate/install.h"
#include "gate/judge.h"
#include "gate/land.h"
#include "gate/notes.h"
#include "gate/watch/notify.h"
#include "gate/watch/writing.h"
#include "lib/clock.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/catalog.h"

#define MAX_NAMED_BYTES 1200
/* How long a submission waits for a file to be closed, and how often it looks. */
#define WRITE_PATIENCE_MS 1000
#define WRITE_POLL_MS 50

typedef enum {
    TO_SCORE,
    TO_SUBMIT,
    TO_REVIEW
} purpose;

static int check_expected(const sv_request *request, const sv_candidate *candidate, sv_error *err)
{
    if (!request->candidate)
        return 0;
    sv_hash_text actual = sv_hash_format(&candidate->hash);
    if (!sv_candidate_name_valid(request->candidate)) {
        sv_error_set(err, SV_EXIT_USAGE, "'%s' does not name a candidate", request->candidate);
        return sv_error_remedy(err, "give at least %d digits of the hash in its report",
                               SV_CANDIDATE_MIN_DIGITS);
    }
    if (sv_candidate_has_name(candidate, request->candidate))
        return 0;
    sv_error_set(err, SV_EXIT_NO, "the pending change is not candidate %s%s%.12s",
                 request->candidate, candidate->count ? ": it is now " : ": nothing is pending",
                 candidate->count ? actual.text : "");
    return sv_error_remedy(err, "review it again with `sentvibe score` and `sentvibe diff`");
}

static void hold(sv_verdict *verdict, char *reason)
{
    verdict->outcome = SV_OUTCOME_HELD;
    verdict->reason = reason;
}

/* The standing gate has its own, longer patience. */
static int cut(const sv_gate *gate, const sv_request *request, purpose aim, sv_verdict *verdict,
               sv_error *err)
{
    sv_candidate *candidate = &verdict->candidate;
    int64_t deadline = sv_time_monotonic_ms() + WRITE_PATIENCE_MS;
    for (;;) {
        if (sv_candidate_cut_at(gate->sandbox, request->paths, request->seq, candidate, err) < 0)
            return -1;
        if (aim != TO_SUBMIT || request->standing)
            return 0;
        if (sv_writing_find(candidate, &verdict->unfinished, err) < 0)
            return -1;
        if (!verdict->unfinished || sv_time_monotonic_ms() > deadline)
            return 0;
        sv_verdict_free(verdict);
        poll(NULL, 0, WRITE_POLL_MS);
    }
}

static int judge_once(const sv_gate *gate, const sv_request *request, purpose aim,
                      sv_verdict *verdict, sv_error *err)
{
    SV_AUTO(sv_config) config = {0};
    sv_candidate *candidate = &verdict->candidate;
    sv_verdict_free(verdict);
    if (sv_config_load(gate->sandbox->project->fd, &config, err) < 0 ||
        sv_catalog_check(&config, err) < 0 || cut(gate, request, aim, verdict, err) < 0)
        return -1;
    verdict->threshold = config.threshold;
    verdict->auto_promote = config.auto_promote;
    verdict->asked_review = request->ask_review;
    if (candidate->conflicts) {
        verdict->intent = sv_strdup(request->intent);
        verdict->outcome = SV_OUTCOME_CONFLICT;
        return 0;
    }
    if (check_expected(request, candidate, err) < 0)
        return -1;
    if (!candidate->count)
        return 0;
    sv_reuse reuse = aim == TO_REVIEW ? SV_REUSE_ANY : SV_REUSE_IF_CHECKS_PASSED;
    if (sv_judge_score(gate, request, &config, reuse, verdict, err) < 0)
        return -1;
    verdict->scored = true;
    verdict->outcome = SV_OUTCOME_PASSED;
    if (request->ask_review)
        hold(verdict, sv_strdup("review was asked for"));
    else if (verdict->report.score < config.threshold)
        hold(verdict, sv_format("its score of %d is under the threshold of %d",
                                verdict->report.score, config.threshold));
    else if (verdict->unfinished)
        hold(verdict, sv_format("%s is still being written; submit again once it is closed",
                                verdict->unfinished));
    return 0;
}

/* A person's save between the cut and the reading of a file only means cutting again. */
static int judge(const sv_gate *gate, const sv_request *request, purpose aim, sv_verdict *verdict,
                 sv_error *err)
{
    for (int tries = 0; judge_once(gate, request, aim, verdict, err) < 0; tries++)
        if (err->status != SV_EXIT_CONFLICT || tries == SV_MAX_RESCORES)
            return -1;
    return 0;
}

static int begin(const sv_gate *gate, const sv_request *request, purpose aim, sv_verdict *verdict,
                 sv_error *err)
{
    *verdict = (sv_verdict){0};
    if (sv_gate_recover(gate->sandbox->project, &gate->listener, err) < 0 ||
        (request->ask_review && sv_submission_ask_review(gate, request, err) < 0))
        return -1;
    return judge(gate, request, aim, verdict, err);
}

int sv_gate_score(const sv_gate *gate, const sv_request *request, sv_verdict *verdict,
                  sv_error *err)
{
    if (begin(gate, request, TO_SCORE, verdict, err) < 0)
        return -1;
    if (!request->rehearsal)
        sv_submission_record(gate, request->standing ? SV_HOW_GATE : SV_HOW_SCORE, verdict);
    sv_notify_verdict(gate, request, verdict, false);
    return 0;
}

int sv_gate_review(const sv_gate *gate, const sv_request *request, sv_verdict *verdict,
                   sv_error *err)
{
    if (begin(gate, request, TO_REVIEW, verdict, err) < 0)
        return -1;
    sv_submission_record(gate, SV_HOW_REVIEW, verdict);
    return 0;
}

static void record_submission(const sv_gate *gate, const sv_request *request, sv_verdict *verdict)
{
    sv_submission_record(gate, request->standing ? SV_HOW_GATE : SV_HOW_SUBMIT, verdict);
}

static int admit(const sv_request *request, const sv_verdict *verdict, sv_error *err)
{
    return request->admit ? request->admit(request->context, verdict, err) : 0;
}

/* The agent's later writes stay pending, but what a person has thrown away must not land. */
static int check_withdrawn(const sv_candidate *candidate, bool *withdrawn, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    if (sv_notes_read_later_discards(candidate->journal, &paths, err) < 0)
        return -1;
    for (size_t i = 0; i < paths.count && !*withdrawn; i++)
        for (size_t j = 0; j < candidate->count && !*withdrawn; j++)
            *withdrawn = sv_path_beneath(candidate->entries[j].path, paths.items[i]);
    return 0;
}

/* Leaves the outcome as it is if the real tree has moved on since the verdict, or a part of the
 * change has been withdrawn. */
static int promote_if_bound(const sv_gate *gate, const sv_request *request, sv_verdict *verdict,
                            bool *withdrawn, sv_error *err)
{
    SV_AUTO_PROMOTION sv_promotion *promotion = NULL;
    bool bound = false;
    if (sv_land_lock(gate, &promotion, err) < 0)
        return -1;
    int result = sv_judge_still_bound(verdict, &bound, err);
    if (result == 0 && bound)
        result = check_withdrawn(&verdict->candidate, withdrawn, err);
    bound &= !*withdrawn;
    if (result == 0 && bound) {
        if (admit(request, verdict, err) < 0)
            return -1;
        record_submission(gate, request, verdict);
        result = sv_land_verdict(gate, promotion, verdict, NULL, err);
    }
    if (result < 0)
        return err->status == SV_EXIT_CONFLICT ? 0 : -1;
    if (bound)
        verdict->outcome = SV_OUTCOME_PROMOTED;
    return 0;
}

int sv_gate_submit(const sv_gate *gate, const sv_request *request, sv_verdict *verdict,
                   sv_error *err)
{
    if (begin(gate, request, TO_SUBMIT, verdict, err) < 0 || admit(request, verdict, err) < 0)
        return -1;
    for (int rescores = 0; verdict->outcome == SV_OUTCOME_PASSED; rescores++) {
        char *objection = request->objection ? request->objection(request->context) : NULL;
        bool withdrawn = false;
        if (objection)
            hold(verdict, objection);
        else if (!verdict->auto_promote)
            hold(verdict, sv_strdup("autoPromote is off, so every change waits for a person"));
        else if (promote_if_bound(gate, request, verdict, &withdrawn, err) < 0)
            return -1;
        if (verdict->outcome != SV_OUTCOME_PASSED)
            break;
        if (rescores == SV_MAX_RESCORES) {
            hold(verdict, sv_strdup("the real tree changed each time that it was being scored"));
            break;
        }
        sv_listener_notice(&gate->listener, "%s meanwhile; scoring again",
                           withdrawn ? "work was discarded" : "the real tree changed");
        if (judge(gate, request, TO_SUBMIT, verdict, err) < 0 || admit(request, verdict, err) < 0)
            return -1;
    }
    if (verdict->outcome != SV_OUTCOME_PROMOTED)
        record_submission(gate, request, verdict);
    sv_notify_verdict(gate, request, verdict, true);
    return 0;
}

static int refuse_conflicts(const sv_candidate *candidate, sv_error *err)
{
    SV_AUTO(sv_buf) names = {0};
    size_t named = 0;
    for (size_t i = 0; i < candidate->count && names.size < MAX_NAMED_BYTES; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (entry->conflict)
            sv_buf_printf(&names, "%s%s (%s)", named++ ? ", " : "", entry->path, entry->conflict);
    }
    if (named < candidate->conflicts)
        sv_buf_printf(&names, " and %zu more", candidate->conflicts - named);
    sv_error_set(err, SV_EXIT_CONFLICT, "nothing was promoted, because of a conflict in %s",
                 sv_buf_text(&names));
    return sv_error_remedy(err, "settle it with `sentvibe resolve` and --agent, --person or "
                                "--markers, or promote other paths by name");
}

int sv_approval_check(const sv_approval *approval, const sv_verdict *verdict, sv_error *err)
{
    const char *reason = approval->reason ? approval->reason : "";
    if (approval->force && !reason[strspn(reason, " \t\n")]) {
        sv_error_set(err, SV_EXIT_USAGE, "a forced promotion needs a reason");
        return sv_error_remedy(err, "add --reason TEXT; the journal keeps it");
    }
    if (verdict->outcome == SV_OUTCOME_CONFLICT)
        return refuse_conflicts(&verdict->candidate, err);
    if (!verdict->scored || approval->force || verdict->report.score >= SV_SCORE_REVIEWABLE)
        return 0;
    sv_error_set(err, SV_EXIT_NO, "the change scores %d, and approval starts at %d",
                 verdict->report.score, SV_SCORE_REVIEWABLE);
    return sv_error_remedy(err, "mend what the report names, or promote it anyway with --force "
                                "--reason TEXT");
}

int sv_gate_approve(const sv_gate *gate, const sv_approval *approval, sv_verdict *verdict,
                    sv_error *err)
{
    SV_AUTO_PROMOTION sv_promotion *promotion = NULL;
    if (sv_approval_check(approval, verdict, err) < 0)
        return -1;
    if (verdict->outcome == SV_OUTCOME_NOTHING || verdict->outcome == SV_OUTCOME_PROMOTED)
        return 0;
    if (sv_land_lock(gate, &promotion, err) < 0)
        return -1;
    if (sv_land_verdict(gate, promotion, verdict, approval, err) < 0)
        return err->status == SV_EXIT_CONFLICT
                   ? sv_error_remedy(err, "the approval is void; promote again to review the "
                                          "change against the real tree as it is now")
                   : -1;
    verdict->outcome = SV_OUTCOME_PROMOTED;
    free(SV_STEAL(verdict->reason));
    return 0;
}

static const struct {
    const char *name;
    sv_exit status;
} outcomes[] = {
    [SV_OUTCOME_NOTHING] = {"nothing", SV_EXIT_YES},
    [SV_OUTCOME_CONFLICT] = {"conflict", SV_EXIT_CONFLICT},
    [SV_OUTCOME_HELD] = {"held", SV_EXIT_NO},
    [SV_OUTCOME_PASSED] = {"passed", SV_EXIT_YES},
    [SV_OUTCOME_PROMOTED] = {"promoted", SV_EXIT_YES},
};

const char *sv_verdict_outcome_name(sv_verdict_outcome outcome)
{
    return outcomes[outcome].name;
}

sv_exit sv_verdict_status(const sv_verdict *verdict)
{
    return outcomes[verdict->outcome].status;
}

static void describe_report(const sv_verdict *verdict, cJSON *json)
{
    static const char *const absent[] = {"score", "level", "action", "components", "feedback"};
    if (!verdict->scored) {
        for (size_t i = 0; i < SV_COUNT(absent); i++)
            cJSON_AddNullToObject(json, absent[i]);
        cJSON_AddArrayToObject(json, "findings");
        cJSON_AddArrayToObject(json, "checks");
        return;
    }
    sv_report_to_json(&verdict->report, json);
    /* The policy can ask for a person where the score alone would not. */
    bool waits = verdict->outcome == SV_OUTCOME_HELD || !verdict->auto_promote;
    if (waits && verdict->report.score > SV_CAP_REVIEW)
        cJSON_ReplaceItemInObject(json, "action", sv_json_text(sv_level_of(SV_CAP_REVIEW)->action));
}

static void describe_submission(const sv_verdict *verdict, cJSON *json)
{
    sv_json_add_optional(json, "submission", verdict->submission != 0, (double)verdict->submission);
    cJSON_AddItemToObject(json, "signals",
                          cJSON_Duplicate(verdict->signals, true) ?: cJSON_CreateArray());
    if (verdict->feedback)
        cJSON_ReplaceItemInObject(json, "feedback", cJSON_Duplicate(verdict->feedback, true));
}

cJSON *sv_verdict_json(const sv_verdict *verdict)
{
    const sv_candidate *candidate = &verdict->candidate;
    sv_hash_text hash = sv_hash_format(&candidate->hash);
    cJSON *json = cJSON_CreateObject();
    sv_json_add_text(json, "candidate", candidate->count ? hash.text : NULL);
    cJSON_AddNumberToObject(json, "journalSeq", (double)candidate->seq);
    sv_json_add_text(json, "outcome", outcomes[verdict->outcome].name);
    sv_json_add_text(json, "reason", verdict->reason);
    cJSON_AddBoolToObject(json, "promoted", verdict->outcome == SV_OUTCOME_PROMOTED);
    cJSON_AddBoolToObject(json, "reused", verdict->reused);
    cJSON_AddNumberToObject(json, "runs", (double)verdict->report.run_count);
    cJSON_AddNumberToObject(json, "runsMs", (double)verdict->report.run_ms);
    cJSON_AddNumberToObject(json, "threshold", verdict->threshold);
    describe_report(verdict, json);
    describe_submission(verdict, json);
    sv_candidate_describe(candidate, json);
    if (verdict->outcome == SV_OUTCOME_PROMOTED)
        sv_install_describe(candidate, json);
    return json;
}

void sv_verdict_free(sv_verdict *verdict)
{
    sv_candidate_free(&verdict->candidate);
    sv_report_free(&verdict->report);
    free(verdict->reason);
    free(verdict->intent);
    cJSON_Delete(verdict->feedback);
    cJSON_Delete(verdict->signals);
    *verdict = (sv_verdict){0};
}
