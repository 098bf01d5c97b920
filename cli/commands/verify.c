#include <inttypes.h>

#include "cli/call.h"
#include "cli/output.h"
#include "journal/audit.h"

/* `damage` is NULL for a journal that is whole. */
static void print_json(const sv_call *call, const sv_audit_summary *summary, const sv_error *damage)
{
    cJSON *json = sv_call_json(call);
    cJSON_AddBoolToObject(json, "ok", !damage);
    if (damage) {
        cJSON_AddNumberToObject(json, "badSeq", (double)summary->bad_seq);
        sv_error_describe(damage, json);
    } else {
        cJSON_AddNumberToObject(json, "records", (double)summary->records);
        cJSON_AddNumberToObject(json, "sealed", (double)summary->sealed);
        cJSON_AddNumberToObject(json, "dataBytes", (double)summary->data_bytes);
        sv_json_add_text(json, "head", sv_hash_format(&summary->head).text);
    }
    sv_print_json(json);
}

static void print_summary(const sv_call *call, const sv_audit_summary *summary)
{
    SV_AUTO_FREE char *size = sv_format_size(summary->data_bytes);
    sv_print(stdout, SV_GOOD, "Verified: ");
    sv_print_line(stdout, SV_PLAIN, "sandbox %s, %" PRIu64 " record%s, %s of contents",
                  call->sandbox.name, summary->records, sv_plural(summary->records), size);
    if (summary->sealed)
        sv_print_line(stdout, SV_PLAIN, "  sealed at record %" PRIu64 " with %s", summary->sealed,
                      sv_hash_format(&summary->head).text);
    if (summary->sealed < summary->records)
        sv_print_line(stdout, SV_WARN,
                      "  the last %" PRIu64 " have checksums only, until the next verdict or "
                      "unmount",
                      summary->records - summary->sealed);
}

static int verify(sv_call *call, sv_error *err)
{
    sv_audit_summary summary = {0};
    sv_call_try_recovery(call);
    int result = sv_audit_verify(call->sandbox.fd, SV_SANDBOX_JOURNAL, &summary, err);
    if (call->json && (result == 0 || err->status == SV_EXIT_NO))
        print_json(call, &summary, result < 0 ? err : NULL);
    else if (result == 0)
        print_summary(call, &summary);
    return result;
}

const sv_command sv_command_verify = {
    .name = "verify",
    .summary = "check that the journal is whole",
    .description = "Check every record of the sandbox's journal, the contents that they name, the "
                   "hash chain and its seal. Damage exits with 1, and names the first bad record.",
    .needs = SV_NEEDS_EXISTING_SANDBOX,
    .run = verify,
};
