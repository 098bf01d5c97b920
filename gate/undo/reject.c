#include <string.h>

#include "gate/history/record.h"
#include "gate/land.h"
#include "gate/notes.h"
#include "gate/receipt.h"
#include "gate/server/control.h"
#include "gate/undo/undo.h"
#include "scorer/memory/memory.h"

static int write_note(const sv_candidate *candidate, const sv_refusal *refusal, sv_error *err)
{
    SV_AUTO_JSON cJSON *note = cJSON_CreateObject();
    sv_receipt_describe_person(refusal->who, refusal->reason, note);
    sv_receipt_describe_change(candidate, note);
    if (sv_control_note(candidate->sandbox, SV_OP_REJECT, note, err) < 0)
        return sv_error_context(err, "cannot journal the rejection");
    return 0;
}

static int remember(const sv_candidate *candidate, const sv_refusal *refusal, sv_error *err)
{
    SV_AUTO(sv_trial_files) files = {0};
    SV_AUTO_JSON cJSON *verdict = cJSON_Parse(candidate->notes->verdicts[0] ?: "");
    if (sv_trial_files_load(candidate, &files, err) < 0)
        return -1;
    return sv_history_record(candidate->sandbox->project->state_fd, SV_HISTORY_REJECTED,
                             files.items, files.count, sv_json_get_text(verdict, "intent"),
                             refusal->reason, err);
}

int sv_gate_reject(const sv_gate *gate, const sv_strings *paths, const sv_refusal *refusal,
                   sv_candidate *candidate, sv_error *err)
{
    SV_AUTO_PROMOTION sv_promotion *lock = NULL;
    *candidate = (sv_candidate){0};
    if (!refusal->reason || !refusal->reason[strspn(refusal->reason, " \t\n")]) {
        sv_error_set(err, SV_EXIT_USAGE, "a rejection needs a reason");
        return sv_error_remedy(err, "add --reason TEXT; the agent reads it in its next report");
    }
    /* Under the lock, a change that is being submitted has either landed or will be held. */
    if (sv_land_lock(gate, &lock, err) < 0 ||
        sv_candidate_cut_at(gate->sandbox, paths, refusal->seq, candidate, err) < 0)
        return -1;
    if (!candidate->count) {
        sv_error_set(err, SV_EXIT_NO, "nothing is pending, so there is nothing to reject");
        return sv_error_remedy(err, "`sentvibe undo` takes back a change that has landed");
    }
    sv_submission_record_unscored(gate, candidate);
    if (write_note(candidate, refusal, err) < 0)
        return -1;
    sv_error fault;
    if (remember(candidate, refusal, &fault) < 0)
        sv_listener_notice(&gate->listener,
                           "the rejection is missing from the project's history: %s",
                           fault.message);
    return 0;
}

void sv_rejection_describe(const sv_candidate *candidate, const sv_refusal *refusal, cJSON *object)
{
    sv_json_add_text(object, "candidate", sv_hash_format(&candidate->hash).text);
    sv_json_add_text(object, "reason", refusal->reason);
    sv_candidate_describe(candidate, object);
}
