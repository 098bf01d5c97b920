#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/audit.h"
#include "cli/call.h"
#include "cli/output.h"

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
    if (sv_option_given(call, "from"))
        return 0;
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

static int check_last(uint64_t last, uint64_t end, sv_error *err)
{
    if (last <= end)
        return 0;
    sv_error_set(err, SV_EXIT_USAGE, "there is no record %" PRIu64 ": the journal ends at %" PRIu64,
                 last, end);
    return sv_error_remedy(err, "`sentvibe log` shows the records' numbers");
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
    return check_last(*last, sv_journal_seq(journal), err);
}

static void print_json(cJSON *json, const char *path, const sv_audit_replayed *replayed)
{
    sv_json_add_path(json, "directory", path);
    cJSON_AddNumberToObject(json, "records", (double)replayed->records);
    cJSON_AddNumberToObject(json, "written", (double)replayed->written);
    cJSON_AddNumberToObject(json, "removed", (double)replayed->removed);
    sv_json_add_paths(json, "skipped", &replayed->skipped);
    sv_json_add_paths(json, "pruned", &replayed->pruned);
    sv_print_json(json);
}

static void print_summary(const char *path, const sv_audit_replayed *replayed)
{
    for (size_t i = 0; i < replayed->skipped.count; i++)
        sv_say("skipped %s, which exists only in the journal", replayed->skipped.items[i]);
    for (size_t i = 0; i < replayed->pruned.count; i++)
        sv_say("left out %s, whose contents were pruned", replayed->pruned.items[i]);
    sv_print_line(stdout, SV_PLAIN,
                  "Replayed %" PRIu64 " record%s into %s: %" PRIu64 " written, %" PRIu64 " removed",
                  replayed->records, sv_plural(replayed->records), path, replayed->written,
                  replayed->removed);
}

/* `bundle` is NULL for the sandbox's own journal. */
static int write_out(const sv_call *call, const sv_bundle *bundle, uint64_t last, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_call_host_path(call, call->operands.items[0]);
    SV_AUTO_CLOSE int target = open_target(call, path, err);
    if (target < 0)
        return -1;
    sv_audit_replayed replayed = {0};
    int result = sv_audit_replay(bundle ? bundle->journal.fd : call->sandbox.fd,
                                 bundle ? "." : SV_SANDBOX_JOURNAL, last, target, &replayed, err);
    if (result == 0 && call->json) {
        print_json(bundle
                       ? sv_call_bundle_json(call, sv_option_value(call, "from"), &bundle->manifest)
                       : sv_call_json(call),
                   path, &replayed);
    } else if (result == 0) {
        print_summary(path, &replayed);
        if (bundle)
            sv_call_print_signer(call, &bundle->manifest);
    }
    sv_strings_free(&replayed.skipped);
    sv_strings_free(&replayed.pruned);
    return result;
}

static int replay_bundle(const sv_call *call, const char *typed, sv_error *err)
{
    SV_AUTO(sv_bundle) bundle = {0};
    if (sv_call_open_bundle(call, typed, &bundle, err) < 0)
        return -1;
    uint64_t last = bundle.summary.records;
    if (sv_option_number(call, "to", &last, err) < 0 ||
        check_last(last, bundle.summary.records, err) < 0 ||
        sv_bundle_weigh_replay(bundle.journal.fd, last, bundle.max_size, err) < 0)
        return -1;
    return write_out(call, &bundle, last, err);
}

static int replay(sv_call *call, sv_error *err)
{
    uint64_t last = 0;
    if (sv_option_given(call, "from"))
        return replay_bundle(call, sv_option_value(call, "from"), err);
    if (sv_call_open_audited(call, err) < 0 || find_last(call, &last, err) < 0)
        return -1;
    return write_out(call, NULL, last, err);
}

static const sv_option options[] = {
    {"to", 0, "SEQ", "stop after record number SEQ"},
    {"from", 0, "BUNDLE", "verify this bundle and replay it, not the sandbox"},
    SV_OPTION_KEY,
    SV_OPTION_MAX_SIZE,
    {0},
};

const sv_command sv_command_replay = {
    .name = "replay",
    .summary = "rebuild a sandbox's files from its journal alone",
    .usage = "[--to SEQ] DIR\n"
             "--from BUNDLE [--key FILE] [OPTION...] DIR",
    .description = "Apply the journal's records to DIR, which is made if need be. From a copy of "
                   "the starting tree that gives the whole view; from an empty directory, the "
                   "files that were written. DIR may not overlap the project or the state. With "
                   "--from there is neither, and any file in DIR may be replaced.",
    .options = options,
    .operand = "a directory to write into",
    .min_operands = 1,
    .max_operands = 1,
    .needs = SV_NEEDS_NOTHING,
    .run = replay,
};
