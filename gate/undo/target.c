#include "gate/undo/target.h"

#include <string.h>

#include "gate/merge.h"
#include "lib/table.h"
#include "lib/text.h"

static int read_receipt(const sv_project *project, const char *name, sv_target *target,
                        sv_error *err)
{
    sv_target_free(target);
    int found = sv_archive_open(project, name, &target->archive, err);
    if (found <= 0)
        return found;
    target->receipt = cJSON_Parse(sv_buf_text(&target->archive.intent.payload));
    target->note = cJSON_GetObjectItem(target->receipt, "note");
    if (cJSON_IsObject(target->note) && sv_json_get_text(target->receipt, "sandbox"))
        return 1;
    return sv_error_set(err, SV_EXIT_FAILED, "the record of promotion %s is not readable",
                        target->archive.intent.id);
}

static int open_sandbox(const sv_project *project, sv_target *target, sv_error *err)
{
    return sv_sandbox_open(project, sv_json_get_text(target->receipt, "sandbox"), SV_SANDBOX_CREATE,
                           &target->sandbox, err);
}

int sv_target_open(const sv_project *project, const char *name, sv_target *target, sv_error *err)
{
    int found = read_receipt(project, name, target, err);
    if (found != 0)
        return found < 0 ? -1 : open_sandbox(project, target, err);
    sv_error_set(err, SV_EXIT_FAILED, "%s/" SV_RECORDS_HOME "/%s is gone", project->state_path,
                 name);
    return sv_error_remedy(err, "put it back, or move " SV_ARCHIVE_CURRENT " elsewhere from there");
}

int sv_target_find(const sv_project *project, const char *sandbox, sv_target *target, sv_error *err)
{
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO(sv_map) undone = {0};
    uint64_t next_time = 0;
    if (sv_archive_list(project, &names, err) < 0)
        return -1;
    for (size_t i = names.count; i-- > 0;) {
        int found = read_receipt(project, names.items[i], target, err);
        if (found < 0)
            return -1;
        if (!found)
            continue;
        const char *undoes = sv_json_get_text(target->receipt, "undoes");
        const char *source = sv_json_get_text(target->receipt, "sandbox");
        if (undoes) {
            sv_map_insert(&undone, undoes);
        } else if (!sv_map_find(&undone, target->archive.intent.id) &&
                   (!sandbox || strcmp(sandbox, source) == 0)) {
            target->next_time = next_time;
            return open_sandbox(project, target, err);
        }
        next_time = target->archive.intent.time;
    }
    if (sandbox)
        return sv_error_set(err, SV_EXIT_NO, "the sandbox '%s' has no promotion to undo", sandbox);
    return sv_error_set(err, SV_EXIT_NO, "there is no promotion to undo");
}

void sv_target_free(sv_target *target)
{
    sv_journal_free(&target->then);
    sv_sandbox_free(&target->sandbox);
    cJSON_Delete(target->receipt);
    sv_archive_free(&target->archive);
    *target = (sv_target){0};
}

static bool has_hash(const sv_buf *text, const sv_hash *wanted)
{
    sv_hash hash = sv_hash_bytes(sv_buf_text(text), text->size);
    return sv_hash_equal(&hash, wanted);
}

static bool read_version(const sv_journal *journal, const sv_version *version, sv_buf *out)
{
    return S_ISREG(version->mode) && version->size <= SV_MERGE_MAX_FILE &&
           sv_version_read(journal, version, out) == 0;
}

/* A record keeps only the hash of what landed. The journal has the sandbox's version, and if the
 * promotion merged that with a person's, merging again gives the same. */
static bool read_landed(sv_target *target, const sv_step *step, const sv_buf *old, sv_buf *landed)
{
    sv_error ignored;
    sv_change change;
    uint64_t seq = sv_json_get_count(target->note, "journalSeq");
    if (!target->then_tried && sv_journal_read(target->sandbox.fd, SV_SANDBOX_JOURNAL, seq, NULL,
                                               NULL, &target->then, &ignored) < 0)
        sv_journal_free(&target->then);
    target->then_tried = true;
    if (!target->then || !sv_changes_find(target->then, step->path, &change) ||
        !read_version(target->then, &change.now, landed))
        return false;
    if (has_hash(landed, &step->now.hash))
        return true;
    SV_AUTO(sv_buf) base = {0};
    SV_AUTO(sv_buf) view = *landed;
    *landed = (sv_buf){0};
    return read_version(target->then, &change.base, &base) &&
           sv_merge_texts(step->path, &base, old, &view, landed, &ignored) > 0 &&
           has_hash(landed, &step->now.hash);
}

int sv_target_merge_out(sv_target *target, const sv_step *step, const sv_buf *later, sv_buf *out,
                        const char **obstacle, sv_error *err)
{
    SV_AUTO(sv_buf) old = {0};
    SV_AUTO(sv_buf) landed = {0};
    *obstacle = "it was edited since, and at over 64 MiB is too large to merge";
    if (SV_MAX(step->old.size, step->now.size) > SV_MERGE_MAX_FILE)
        return 0;
    int result = sv_archive_read(&target->archive, step, &old);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read the old contents of %s", step->path);
    *obstacle = "it was edited since, and the sandbox no longer has what landed";
    if (!read_landed(target, step, &old, &landed))
        return 0;
    *obstacle = "it was edited since, and is not text";
    if (sv_buf_is_binary(&old) || sv_buf_is_binary(&landed) || sv_buf_is_binary(later))
        return 0;
    result = sv_merge_texts(step->path, &landed, later, &old, out, err);
    *obstacle = result > 0 ? NULL : "the same lines were edited since";
    return SV_MIN(result, 0);
}
