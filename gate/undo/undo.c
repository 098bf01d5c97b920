#include "gate/undo/undo.h"

#include <string.h>

#include "gate/land.h"
#include "gate/receipt.h"
#include "gate/server/control.h"
#include "gate/undo/reopen.h"
#include "gate/undo/reversal.h"
#include "lib/clock.h"
#include "lib/text.h"

static cJSON *make_note(const sv_target *target, const sv_refusal *refusal)
{
    static const char *const copied[] = {"candidate", "intent", "changeCount", "changes"};
    const sv_intent *promotion = &target->archive.intent;
    cJSON *note = cJSON_CreateObject();
    sv_receipt_describe_person(refusal->who, refusal->reason, note);
    sv_json_add_text(note, "promotion", promotion->id);
    sv_json_add_text(note, "promotedAt", sv_time_format((int64_t)promotion->time).text);
    for (size_t i = 0; i < SV_COUNT(copied); i++)
        cJSON_AddItemToObject(note, copied[i],
                              cJSON_Duplicate(cJSON_GetObjectItem(target->note, copied[i]), true));
    return note;
}

static int carry_out(sv_promotion *promotion, const sv_reversal *reversal, const cJSON *note,
                     sv_error *err)
{
    const sv_sandbox *sandbox = &reversal->target->sandbox;
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (sv_control_snapshot(sandbox, NULL, NULL, &journal, err) < 0)
        return -1;
    SV_AUTO_FREE char *receipt =
        sv_reopen_write_receipt(reversal->target, sv_journal_seq(journal), note);
    sv_plan plan = reversal->plan;
    plan.payload = receipt;
    plan.payload_size = strlen(receipt);
    /* Once it is prepared, other commands wait for it, and so none releases the pins. */
    if (sv_promotion_prepare(promotion, &plan, err) < 0)
        return -1;
    /* Preparing takes time, in which the agent may have removed a directory. */
    if (sv_journal_read_more(journal, SV_JOURNAL_END, NULL, NULL, err) < 0 ||
        sv_reopen_pin(sandbox, journal, &plan, err) < 0)
        return -1;
    const sv_trial_files no_files = {0};
    return sv_land_commit(sandbox->project, promotion, &no_files, reversal->listener, err);
}

static int check_expected(const sv_target *target, const sv_refusal *refusal, sv_error *err)
{
    if (!refusal->promotion || strcmp(refusal->promotion, target->archive.intent.id) == 0)
        return 0;
    sv_error_set(err, SV_EXIT_NO, "promotion %s is not the latest that stands", refusal->promotion);
    return sv_error_remedy(err, "nothing was undone; look again at what has landed");
}

int sv_gate_undo(const sv_project *project, const char *sandbox, const sv_refusal *refusal,
                 const sv_listener *listener, cJSON **undone, sv_error *err)
{
    SV_AUTO(sv_target) target = {0};
    SV_AUTO(sv_reversal) reversal = {0};
    SV_AUTO_PROMOTION sv_promotion *promotion = NULL;
    if (sv_land_lock_project(project, listener, &promotion, err) < 0 ||
        sv_target_find(project, sandbox, &target, err) < 0 ||
        check_expected(&target, refusal, err) < 0 ||
        sv_reversal_plan(&target, listener, &reversal, err) < 0)
        return -1;
    SV_AUTO_JSON cJSON *note = make_note(&target, refusal);
    if (carry_out(promotion, &reversal, note, err) < 0) {
        if (err->status == SV_EXIT_CONFLICT)
            sv_error_remedy(err, "nothing was undone; try again");
        return sv_error_context(err, "cannot undo");
    }
    cJSON_AddBoolToObject(note, "pending", reversal.plan.count > 0);
    sv_json_add_path(note, "project", project->path);
    sv_json_add_text(note, "sandbox", target.sandbox.name);
    sv_json_add_paths(note, "merged", &reversal.merged);
    sv_json_add_paths(note, "spared", &reversal.spared);
    *undone = SV_STEAL(note);
    return 0;
}
