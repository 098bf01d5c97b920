#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "cli/audit.h"
#include "cli/call.h"
#include "cli/output.h"
#include "lib/path.h"
#include "lib/text.h"

static void print_result(const sv_call *call, const sv_manifest *manifest, uint64_t file_size)
{
    const char *typed = call->operands.items[0];
    uint64_t records = manifest->seal.end.seq;
    SV_AUTO_FREE char *size = sv_format_size(file_size);
    SV_AUTO_FREE char *key =
        sv_format("%s/" SV_KEY_DIR "/" SV_KEY_PUBLIC_FILE, call->project.state_root);
    if (sv_manifest_total(manifest) > sv_bundle_default_limit(file_size))
        sv_say("this bundle is so compressed that its readers need --max-size %" PRIu64,
               (uint64_t)(sv_manifest_total(manifest) / SV_BUNDLE_MIB + 1));
    if (call->json) {
        cJSON *json = sv_call_bundle_json(call, typed, manifest);
        sv_json_add_path(json, "project", call->project.path);
        cJSON_AddNumberToObject(json, "records", (double)records);
        cJSON_AddNumberToObject(json, "bytes", (double)file_size);
        sv_json_add_text(json, "head", sv_hash_format(&manifest->seal.head).text);
        sv_json_add_path(json, "publicKey", key);
        sv_print_json(json);
        return;
    }
    sv_print_line(stdout, SV_PLAIN, "Exported %" PRIu64 " record%s of sandbox %s to %s (%s)",
                  records, sv_plural(records), call->sandbox.name, typed, size);
    sv_print_line(stdout, SV_PLAIN, "  signed by %s",
                  sv_public_key_fingerprint(&manifest->key).text);
    sv_print_line(stdout, SV_PLAIN, "  the public key, for `verify --key`, is %s", key);
}

/* Records after the seal of a finished journal are damage, which sealing again would hide. */
static int check_tail(int dir, const sv_journal *reader, sv_error *err)
{
    sv_seal seal;
    sv_audit_summary summary;
    if (sv_seal_read(dir, &seal, err) < 0)
        return -1;
    bool suspect = seal.end.seq < sv_journal_seq(reader) && sv_journal_is_finished(dir, ".");
    return suspect ? sv_audit_verify(dir, ".", &summary, err) : 0;
}

/* While *reader is held, nothing is pruned that the seal does not cover. */
static int seal_journal(const sv_sandbox *sandbox, sv_journal **reader, sv_error *err)
{
    SV_AUTO_CLOSE int dir =
        sv_path_open(sandbox->fd, SV_SANDBOX_JOURNAL, O_RDONLY | O_DIRECTORY, 0);
    if (sv_control_snapshot(sandbox, NULL, NULL, reader, err) < 0 ||
        (dir >= 0 && check_tail(dir, *reader, err) < 0))
        return -1;
    return sv_control_edit(sandbox, NULL, 0, err);
}

static int export(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_signing_key) key = {0};
    SV_AUTO_JOURNAL sv_journal *reader = NULL;
    sv_call_try_recovery(call);
    if (sv_signing_key_open(call->project.state_root, &key, err) < 0 ||
        seal_journal(&call->sandbox, &reader, err) < 0)
        return -1;
    SV_AUTO_CLOSE int dir =
        sv_path_open(call->sandbox.fd, SV_SANDBOX_JOURNAL, O_RDONLY | O_DIRECTORY, 0);
    if (dir < 0)
        return sv_error_errno(err, dir, "cannot open the journal");

    sv_manifest manifest = {0};
    SV_AUTO_FREE char *project = sv_text_escaped(sv_path_name(call->project.path));
    snprintf(manifest.project, sizeof manifest.project, "%s", project);
    snprintf(manifest.sandbox, sizeof manifest.sandbox, "%s", call->sandbox.name);
    SV_AUTO_FREE char *path = sv_call_host_path(call, call->operands.items[0]);
    uint64_t file_size = 0;
    if (sv_bundle_export(dir, &key, &manifest, path, &file_size, err) < 0)
        return -1;
    print_result(call, &manifest, file_size);
    return 0;
}

const sv_command sv_command_export = {
    .name = "export",
    .summary = "write the journal as one signed bundle",
    .usage = "FILE",
    .description = "Seal the sandbox's journal and write it to FILE with its contents, signed with "
                   "your key. `verify` and `replay --from` read it on any machine. It holds all "
                   "that was written in the project, secrets too, and nothing of $HOME.",
    .operand = "a file to write",
    .min_operands = 1,
    .max_operands = 1,
    .needs = SV_NEEDS_EXISTING_SANDBOX,
    .run = export,
};
