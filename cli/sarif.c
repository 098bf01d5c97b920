#include "cli/sarif.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"
#include "lib/file.h"
#include "lib/path.h"
#include "scorer/sarif.h"

static int open_place(sv_sarif_target *target)
{
    struct stat st;
    bool exists = lstat(target->path, &st) == 0;
    if (!exists && errno != ENOENT)
        return -errno;
    target->in_place = exists && !S_ISREG(st.st_mode);
    if (target->in_place) {
        target->fd = open(target->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return target->fd < 0 ? -errno : 0;
    }
    const char *name = sv_path_name(target->path);
    SV_AUTO_FREE char *directory = sv_format("%.*s.", (int)(name - target->path), target->path);
    target->fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (target->fd < 0 || access(directory, W_OK | X_OK) < 0 ||
        (exists && access(target->path, W_OK) < 0))
        return -errno;
    return 0;
}

int sv_sarif_target_open(const sv_call *call, sv_sarif_target *target, sv_error *err)
{
    const char *typed = sv_option_value(call, "sarif");
    *target = (sv_sarif_target){.to_stdout = typed && strcmp(typed, "-") == 0, .fd = -1};
    if (target->to_stdout && call->json)
        return sv_usage_error(call, err, "--json and --sarif - cannot share standard output");
    if (!typed || target->to_stdout)
        return 0;
    if (!*typed)
        return sv_usage_error(call, err, "--sarif needs a file's name, or - for standard output");
    target->path = sv_call_host_path(call, typed);
    int result = open_place(target);
    if (result == 0)
        return 0;
    sv_error_errno(err, result, "cannot write SARIF to %s", target->path);
    err->status = SV_EXIT_USAGE;
    return sv_error_remedy(err, "name a file that you may write, or - for standard output");
}

/* A file that is still there after the change, if there is one. */
static const char *find_anchor(const sv_candidate *candidate)
{
    const char *anchor = NULL;
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (entry->implied && anchor)
            continue;
        if (S_ISREG(entry->after.mode))
            return entry->path;
        if (!anchor || S_ISREG(entry->before.mode))
            anchor = entry->path;
    }
    return anchor;
}

static int write_file(const sv_sarif_target *target, const char *text)
{
    struct stat st;
    if (!target->in_place)
        return sv_file_replace(target->fd, sv_path_name(target->path), text, strlen(text), 0666,
                               SV_FILE_ATOMIC);
    if (fstat(target->fd, &st) < 0 || (S_ISREG(st.st_mode) && ftruncate(target->fd, 0) < 0))
        return -errno;
    return sv_fd_write(target->fd, text, strlen(text));
}

int sv_sarif_target_put(const sv_sarif_target *target, const char *text, sv_error *err)
{
    int result = write_file(target, text);
    return result < 0 ? sv_error_errno(err, result, "cannot write SARIF to %s", target->path) : 0;
}

int sv_sarif_target_write(const sv_sarif_target *target, const sv_call *call,
                          const sv_verdict *verdict, sv_error *err)
{
    if (!target->to_stdout && !target->path)
        return 0;
    sv_hash_text hash = sv_hash_format(&verdict->candidate.hash);
    SV_AUTO_JSON cJSON *log = sv_sarif_make(&(sv_sarif_input){
        .root = call->project.path,
        .report = &verdict->report,
        .anchor = find_anchor(&verdict->candidate),
        .candidate = verdict->scored ? hash.text : NULL,
        .failure = verdict->outcome == SV_OUTCOME_CONFLICT
                       ? "The change conflicts with the real tree, so it was not scored."
                       : NULL,
    });
    if (target->to_stdout) {
        sv_print_json(SV_STEAL(log));
        return 0;
    }
    SV_AUTO_FREE char *line = sv_json_print(log);
    SV_AUTO_FREE char *text = sv_format("%s\n", line);
    if (sv_sarif_target_put(target, text, err) == 0)
        return 0;
    return verdict->outcome == SV_OUTCOME_PROMOTED
               ? sv_error_remedy(err, "the change was promoted all the same")
               : -1;
}

void sv_sarif_target_free(sv_sarif_target *target)
{
    if (target->path)
        sv_fd_close(&target->fd);
    free(target->path);
    *target = (sv_sarif_target){0};
}
