#include <inttypes.h>

#include "cli/audit.h"
#include "cli/call.h"
#include "cli/output.h"
#include "lib/clock.h"
#include "lib/text.h"

/* `damage` is NULL for a journal that is whole. */
static void print_json(cJSON *json, const sv_audit_summary *summary, const sv_error *damage)
{
    cJSON_AddBoolToObject(json, "ok", !damage);
    if (damage) {
        if (summary->bad_seq)
            cJSON_AddNumberToObject(json, "badSeq", (double)summary->bad_seq);
        sv_error_describe(damage, json);
    } else {
        cJSON_AddNumberToObject(json, "records", (double)summary->records);
        cJSON_AddNumberToObject(json, "sealed", (double)summary->sealed);
        cJSON_AddNumberToObject(json, "pruned", (double)summary->pruned);
        cJSON_AddNumberToObject(json, "dataBytes", (double)summary->data_bytes);
        sv_json_add_text(json, "head", sv_hash_format(&summary->head).text);
    }
    sv_print_json(json);
}

static void print_summary(const char *sandbox, const sv_audit_summary *summary)
{
    SV_AUTO_FREE char *size = sv_format_size(summary->data_bytes);
    sv_print(stdout, SV_GOOD, "Verified: ");
    sv_print_line(stdout, SV_PLAIN, "sandbox %s, %" PRIu64 " record%s, %s of contents", sandbox,
                  summary->records, sv_plural(summary->records), size);
    if (summary->sealed)
        sv_print_line(stdout, SV_PLAIN, "  sealed at record %" PRIu64 " with %s", summary->sealed,
                      sv_hash_format(&summary->head).text);
    if (summary->pruned)
        sv_print_line(stdout, SV_PLAIN,
                      "  the contents of %" PRIu64 " record%s were pruned, and count by their hash",
                      summary->pruned, sv_plural(summary->pruned));
    if (summary->sealed < summary->records)
        sv_print_line(stdout, SV_WARN,
                      "  the last %" PRIu64 " have checksums only, until the next verdict or "
                      "unmount",
                      summary->records - summary->sealed);
}

static int verify_sandbox(sv_call *call, sv_error *err)
{
    sv_audit_summary summary = {0};
    if (sv_call_open_audited(call, err) < 0)
        return -1;
    int result = sv_audit_verify(call->sandbox.fd, SV_SANDBOX_JOURNAL, &summary, err);
    if (call->json && (result == 0 || err->status == SV_EXIT_NO))
        print_json(sv_call_json(call), &summary, result < 0 ? err : NULL);
    else if (result == 0)
        print_summary(call->sandbox.name, &summary);
    return result;
}

static int verify_bundle(const sv_call *call, const char *typed, sv_error *err)
{
    SV_AUTO(sv_bundle) bundle = {0};
    const sv_manifest *manifest = &bundle.manifest;
    int result = sv_call_open_bundle(call, typed, &bundle, err);
    if (call->json && (result == 0 || err->status == SV_EXIT_NO)) {
        print_json(sv_call_bundle_json(call, typed, result < 0 ? NULL : manifest), &bundle.summary,
                   result < 0 ? err : NULL);
    } else if (result == 0) {
        print_summary(manifest->sandbox, &bundle.summary);
        sv_print_line(stdout, SV_PLAIN, "  exported at %s from the project %s",
                      sv_time_format((int64_t)manifest->time).text, manifest->project);
        sv_call_print_signer(call, manifest);
    }
    return result;
}

static int verify(sv_call *call, sv_error *err)
{
    return call->operands.count ? verify_bundle(call, call->operands.items[0], err)
                                : verify_sandbox(call, err);
}

static const sv_option options[] = {
    SV_OPTION_KEY,
    SV_OPTION_MAX_SIZE,
    {0},
};

const sv_command sv_command_verify = {
    .name = "verify",
    .summary = "check that the journal, or a bundle, is whole",
    .usage = "[--key FILE] [--max-size MIB] [BUNDLE]",
    .description = "Check every record of the sandbox's journal, the contents that they name, the "
                   "hash chain and its seal. With BUNDLE, check that instead, and its signature; "
                   "this needs no project and no state. Damage exits with 1, and names the first "
                   "bad record.",
    .options = options,
    .max_operands = 1,
    .needs = SV_NEEDS_NOTHING,
    .run = verify,
};
