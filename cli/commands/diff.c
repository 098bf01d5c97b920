#include <unistd.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/changes.h"
#include "cli/output.h"
#include "gate/diff.h"
#include "gate/session/veil.h"

typedef struct {
    size_t files;
    size_t added;
    size_t removed;
} totals;

static int print_file_stat(void *context, const sv_diff_file *file, sv_error *err SV_UNUSED)
{
    totals *sum = context;
    SV_AUTO_FREE char *added = sv_format("+%zu", file->added);
    sum->files++;
    sum->added += file->added;
    sum->removed += file->removed;
    if (file->binary) {
        sv_print(stdout, SV_FAINT, "%9s     ", "binary");
    } else {
        sv_print(stdout, SV_GOOD, "%6s ", added);
        sv_print(stdout, SV_BAD, "-%-5zu ", file->removed);
    }
    if (file->entry->from)
        sv_print(stdout, SV_PLAIN, "%s -> ", file->entry->from);
    sv_print_line(stdout, SV_PLAIN, "%s", file->entry->path);
    return 0;
}

static int print_stat(const sv_candidate *candidate, sv_error *err)
{
    totals sum = {0};
    if (sv_diff_each(candidate, SV_DIFF_READABLE, print_file_stat, &sum, err) < 0)
        return -1;
    if (sum.files)
        sv_print_line(stdout, SV_PLAIN, "%zu file%s changed, %zu line%s added, %zu removed",
                      sum.files, sv_plural(sum.files), sum.added, sv_plural(sum.added),
                      sum.removed);
    return 0;
}

static int print_json(const sv_candidate *candidate, bool stat_only, sv_error *err)
{
    SV_AUTO_JSON cJSON *json = NULL;
    if (sv_diff_json(candidate, stat_only, &json, err) < 0)
        return -1;
    sv_print_json(SV_STEAL(json));
    return 0;
}

static int leave_out_hidden(sv_veil *veil, sv_candidate *candidate, sv_error *err)
{
    if (sv_veil_load(veil, err) < 0)
        return -1;
    for (size_t i = 0; i < candidate->count; i++) {
        sv_candidate_entry *entry = &candidate->entries[i];
        if (entry->implied || !sv_veil_hides_entry(veil, entry))
            continue;
        entry->implied = true;
        sv_say("the patch leaves out %s, which denyRead hides", entry->path);
    }
    return 0;
}

static int diff(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_pending) pending = {0};
    const sv_candidate *candidate = &pending.candidate;
    bool stat_only = sv_option_given(call, "stat");
    if (sv_call_read_pending(call, &pending, err) < 0 ||
        (call->veil && leave_out_hidden(call->veil, &pending.candidate, err) < 0))
        return -1;
    if (candidate->conflicts)
        sv_say("%zu path%s also changed in the real tree; applying this would undo that",
               candidate->conflicts, sv_plural(candidate->conflicts));
    if (call->json)
        return print_json(candidate, stat_only, err);
    if (stat_only)
        return print_stat(candidate, err);
    if (isatty(STDOUT_FILENO))
        return sv_patch_print(stdout, candidate, err);
    return sv_diff_each(candidate, SV_DIFF_APPLICABLE, sv_patch_write_file, stdout, err);
}

static const sv_option options[] = {
    {"stat", 0, NULL, "only count the lines added and removed"},
    {0},
};

const sv_command sv_command_diff = {
    .name = "diff",
    .summary = "show the pending changes as a patch",
    .usage = "[--stat] [PATH...]",
    .description = "Print the pending change as a patch. Into a pipe or a file it is exact, and "
                   "`git apply` accepts it. On a terminal, control characters are escaped.",
    .options = options,
    .max_operands = SV_ANY_NUMBER,
    .run = diff,
};
