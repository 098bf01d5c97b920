#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"
#include "journal/audit.h"

#define DIRECTORY_FLAGS (O_DIRECTORY | O_CLOEXEC)

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether `inner` is `outer` or lies beneath it. By identity, so that no other name gets past. */
static bool lies_within(int inner, int outer)
{
    struct stat wanted;
    struct stat here;
    struct stat below = {0};
    SV_AUTO_CLOSE int dir = openat(inner, ".", O_PATH | DIRECTORY_FLAGS);
    if (fstat(outer, &wanted) < 0)
        return false;
    while (dir >= 0 && fstat(dir, &here) == 0 && !same_file(&here, &below)) {
        if (same_file(&here, &wanted))
            return true;
        SV_AUTO_CLOSE int child = dir;
        dir = openat(child, "..", O_PATH | DIRECTORY_FLAGS);
        below = here;
    }
    return false;
}

/* A replay passes no gate, and the agent chose its paths. So the target may neither lie in a
 * guarded directory nor hold one. `dir` is the target, or its parent if it does not exist yet. */
static int check_target(const sv_call *call, const char *path, int dir, bool exists, sv_error *err)
{
    SV_AUTO(sv_control_status) view = {0};
    if (sv_control_query(&call->sandbox, &view, err) < 0)
        return -1;
    const struct {
        const char *what;
        const char *path;
    } guarded[] = {
        {"the real tree", call->project.path},
        {"the state directory", call->project.state_root},
        {"the sandbox's own view", view.mountpoint},
    };
    for (size_t i = 0; i < SV_COUNT(guarded); i++) {
        SV_AUTO_CLOSE int fd = guarded[i].path ? open(guarded[i].path, O_PATH | O_CLOEXEC) : -1;
        if (fd >= 0 && (lies_within(dir, fd) || (exists && lies_within(fd, dir)))) {
            sv_error_set(err, SV_EXIT_USAGE, "cannot replay into %s: it overlaps %s, %s", path,
                         guarded[i].what, guarded[i].path);
            return sv_error_remedy(err, "name a new directory elsewhere, or a copy of the project");
        }
    }
    return 0;
}

static int bad_target(const char *path, sv_error *err)
{
    sv_error_errno(err, errno, "cannot replay into %s", path);
    err->status = SV_EXIT_USAGE;
    return sv_error_remedy(err, "name a directory that you can write, or a new one in such");
}

static int make_target(const sv_call *call, const char *path, sv_error *err)
{
    SV_AUTO_FREE char *copy = sv_strdup(path);
    SV_AUTO_CLOSE int parent = open(dirname(copy), O_PATH | DIRECTORY_FLAGS);
    if (parent < 0)
        return bad_target(path, err);
    if (check_target(call, path, parent, false, err) < 0)
        return -1;
    return mkdir(path, ACCESSPERMS) < 0 ? bad_target(path, err) : 0;
}

static int open_target(const sv_call *call, const char *path, sv_error *err)
{
    if (access(path, F_OK) < 0 && errno == ENOENT && make_target(call, path, err) < 0)
        return -1;
    SV_AUTO_CLOSE int target = open(path, O_RDONLY | DIRECTORY_FLAGS);
    if (target < 0)
        return bad_target(path, err);
    return check_target(call, path, target, true, err) < 0 ? -1 : sv_fd_steal(&target);
}

/* Fixes the last record before anything is written. With --to, later damage does not matter. */
static int find_last(const sv_call *call, uint64_t *last, sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (!sv_option_given(call, "to")) {
        if (sv_control_snapshot(&call->sandbox, NULL, NULL, &journal, err) < 0)
            return -1;
        *last = sv_journal_seq(journal);
        return 0;
    }
    if (sv_option_number(call, "to", last, err) < 0 ||
        sv_journal_read(call->sandbox.fd, SV_SANDBOX_JOURNAL, *last, NULL, NULL, &journal, err) < 0)
        return -1;
    if (sv_journal_seq(journal) >= *last)
        return 0;
    sv_error_set(err, SV_EXIT_USAGE, "there is no record %" PRIu64 ": the journal ends at %" PRIu64,
                 *last, sv_journal_seq(journal));
    return sv_error_remedy(err, "`sentvibe log` shows the records' numbers");
}

static void print_json(const sv_call *call, const char *path, const sv_audit_replayed *replayed)
{
    cJSON *json = sv_call_json(call);
    sv_json_add_path(json, "directory", path);
    cJSON_AddNumberToObject(json, "records", (double)replayed->records);
    cJSON_AddNumberToObject(json, "written", (double)replayed->written);
    cJSON_AddNumberToObject(json, "removed", (double)replayed->removed);
    cJSON *skipped = cJSON_AddArrayToObject(json, "skipped");
    for (size_t i = 0; i < replayed->skipped.count; i++)
        sv_json_add_path(sv_json_append_object(skipped), "path", replayed->skipped.items[i]);
    sv_print_json(json);
}

static void print_summary(const char *path, const sv_audit_replayed *replayed)
{
    for (size_t i = 0; i < replayed->skipped.count; i++)
        sv_say("skipped %s, which exists only in the journal", replayed->skipped.items[i]);
    sv_print_line(stdout, SV_PLAIN,
                  "Replayed %" PRIu64 " record%s into %s: %" PRIu64 " written, %" PRIu64 " removed",
                  replayed->records, sv_plural(replayed->records), path, replayed->written,
                  replayed->removed);
}

static int replay(sv_call *call, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_call_host_path(call, call->operands.items[0]);
    uint64_t last = 0;
    sv_call_try_recovery(call);
    if (find_last(call, &last, err) < 0)
        return -1;
    SV_AUTO_CLOSE int target = open_target(call, path, err);
    if (target < 0)
        return -1;
    sv_audit_replayed replayed = {0};
    int result =
        sv_audit_replay(call->sandbox.fd, SV_SANDBOX_JOURNAL, last, target, &replayed, err);
    if (result == 0 && call->json)
        print_json(call, path, &replayed);
    else if (result == 0)
        print_summary(path, &replayed);
    sv_strings_free(&replayed.skipped);
    return result;
}

static const sv_option options[] = {
    {"to", 0, "SEQ", "stop after record number SEQ"},
    {0},
};

const sv_command sv_command_replay = {
    .name = "replay",
    .summary = "rebuild a sandbox's files from its journal alone",
    .usage = "[--to SEQ] DIR",
    .description = "Apply the journal's records to DIR, which is made if need be. From a copy of "
                   "the starting tree that gives the whole view; from an empty directory, the "
                   "files that were written. DIR may not overlap the project or the state.",
    .options = options,
    .operand = "a directory to write into",
    .min_operands = 1,
    .max_operands = 1,
    .needs = SV_NEEDS_EXISTING_SANDBOX,
    .run = replay,
};
