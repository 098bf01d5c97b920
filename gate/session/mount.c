#include "gate/session/mount.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gate/server/control.h"
#include "gate/session/mountpoint.h"
#include "gate/session/supervisor.h"
#include "gate/watch/post.h"
#include "jail/aliases.h"
#include "lib/path.h"

/* Clears the sandbox's stale mounts and lists its live ones. Returns whether any was stale. */
static int sort_out_mounts(const sv_sandbox *sandbox, sv_strings *live, sv_error *err)
{
    SV_AUTO(sv_mounts) mounts = {0};
    if (sv_mounts_read(&mounts, err) < 0)
        return -1;
    SV_AUTO_FREE char *source = sv_sandbox_mount_source(sandbox);
    bool cleared = false;
    for (size_t i = 0; i < mounts.count; i++) {
        const sv_mount *mount = &mounts.items[i];
        if (strcmp(mount->source, source) != 0 ||
            sv_mountpoint_find(&mounts, mount->point) != mount)
            continue;
        int result = sv_mountpoint_clear_stale(mount->point, err);
        if (result < 0)
            return -1;
        if (result == 0)
            sv_strings_add(live, mount->point);
        cleared |= result > 0;
    }
    return cleared;
}

int sv_session_clear_stale(const sv_sandbox *sandbox, sv_error *err)
{
    SV_AUTO(sv_strings) live = {0};
    return sort_out_mounts(sandbox, &live, err) < 0 ? -1 : 0;
}

static int bad_point(const char *verb, const char *typed, int errnum, sv_error *err)
{
    sv_error_errno(err, errnum, "cannot %s %s", verb, typed);
    err->status = SV_EXIT_USAGE;
    return sv_error_remedy(err, "name a directory that exists");
}

static int check_vacant(const char *point, sv_error *err)
{
    SV_AUTO(sv_mounts) mounts = {0};
    if (sv_mounts_read(&mounts, err) < 0)
        return -1;
    int cleared = sv_mountpoint_find(&mounts, point) ? sv_mountpoint_clear_stale(point, err) : 1;
    if (cleared != 0)
        return SV_MIN(cleared, 0);
    sv_error_set(err, SV_EXIT_NO, "%s is in use: a view is already mounted there", point);
    return sv_error_remedy(err, "choose another directory, or `sentvibe unmount` this one");
}

/* Inside, the server would meet its own mount. Above, the mount would hide what the gate needs. */
static int check_apart(const sv_mounts *mounts, const char *point, const char *what,
                       const char *path, sv_error *err)
{
    SV_AUTO(sv_strings) names = {0};
    sv_aliases_list(mounts, path, &names);
    for (size_t i = 0; i < names.count; i++) {
        bool inside = sv_path_beneath(point, names.items[i]) != NULL;
        if (!inside && !sv_path_beneath(names.items[i], point))
            continue;
        sv_error_set(err, SV_EXIT_USAGE, "the mount point %s %s the %s %s", point,
                     inside ? "is inside" : "contains", what, path);
        return sv_error_remedy(err, "mount on an empty directory elsewhere; `sentvibe run` shows "
                                    "the view at the project's own path");
    }
    return 0;
}

int sv_session_mount(const sv_sandbox *sandbox, const sv_config *config,
                     const sv_mount_options *options, sv_error *err)
{
    const sv_project *project = sandbox->project;
    if (sv_session_clear_stale(sandbox, err) < 0)
        return -1;
    SV_AUTO_FREE char *point = sv_mountpoint_resolve(options->directory);
    if (!point)
        return bad_point("mount at", options->directory, errno, err);
    SV_AUTO(sv_mounts) mounts = {0};
    if (sv_mounts_read(&mounts, err) < 0 ||
        check_apart(&mounts, point, "project", project->path, err) < 0 ||
        check_apart(&mounts, point, "state directory", project->state_root, err) < 0 ||
        check_vacant(point, err) < 0)
        return -1;
    struct stat st;
    if (stat(point, &st) < 0)
        return bad_point("mount at", options->directory, errno, err);
    if (!S_ISDIR(st.st_mode))
        return bad_point("mount at", options->directory, ENOTDIR, err);
    return sv_supervisor_run(sandbox, config, point, options, err);
}

/* A pidfd of the gate that ends with the sandbox's mount, or -1. */
static int open_own_gate(const sv_sandbox *sandbox)
{
    SV_AUTO(sv_post) post = {0};
    sv_post_read(sandbox, &post);
    bool own = post.pid > 0 && post.with && strcmp(post.with, "mount") == 0;
    return own ? (int)syscall(SYS_pidfd_open, post.pid, 0) : -1;
}

/* Does nothing for -1, or for a process that has gone. */
static int end_and_wait(int pidfd, const char *what, sv_error *err)
{
    struct pollfd ended = {.fd = pidfd, .events = POLLIN};
    if (pidfd >= 0 && syscall(SYS_pidfd_send_signal, pidfd, SIGTERM, NULL, 0) == 0 &&
        TEMP_FAILURE_RETRY(poll(&ended, 1, -1)) < 0)
        return sv_error_errno(err, errno, "cannot wait for the view's %s", what);
    return 0;
}

/* The gate is found first. It started after its server, so if none answers then, its own is gone.
 */
int sv_session_end_leftover_gate(const sv_sandbox *sandbox, sv_error *err)
{
    SV_AUTO_CLOSE int gate = open_own_gate(sandbox);
    SV_AUTO(sv_control_status) status = {0};
    if (gate >= 0 && sv_control_query(sandbox, &status, err) < 0)
        return -1;
    return status.pid ? 0 : end_and_wait(gate, "gate", err);
}

/* The server would not notice by itself while another mount namespace has a copy of the mount. It
 * seals the journal before it exits, and its lock goes with it. */
static int unmount_and_wait(const sv_sandbox *sandbox, const char *point, sv_error *err)
{
    SV_AUTO(sv_control_status) status = {0};
    if (sv_control_query(sandbox, &status, err) < 0)
        return -1;
    SV_AUTO_CLOSE int server = (int)syscall(SYS_pidfd_open, status.pid, 0);
    SV_AUTO_CLOSE int gate = open_own_gate(sandbox);
    sv_supervisor_quiet(sandbox);
    if (sv_mountpoint_detach(point, SV_DETACH_IF_IDLE, err) < 0 ||
        end_and_wait(gate, "gate", err) < 0 || end_and_wait(server, "server", err) < 0)
        return -1;
    /* A server in the background has no one to tell that it could not seal. */
    if (sv_journal_is_finished(sandbox->fd, SV_SANDBOX_JOURNAL) ||
        sv_control_edit(sandbox, NULL, 0, err) == 0)
        return 0;
    return sv_error_context(err, "the view is unmounted, but its journal is not sealed");
}

static int unmount_directory(const char *typed, sv_error *err)
{
    SV_AUTO_FREE char *point = sv_mountpoint_resolve(typed);
    if (!point)
        return bad_point("unmount", typed, errno, err);
    SV_AUTO(sv_mounts) mounts = {0};
    if (sv_mounts_read(&mounts, err) < 0)
        return -1;
    if (!sv_mountpoint_find(&mounts, point)) {
        sv_error_set(err, SV_EXIT_NO, "no view is mounted at %s", point);
        return sv_error_remedy(err, "`sentvibe list` shows where sandboxes are mounted");
    }
    int cleared = sv_mountpoint_clear_stale(point, err);
    if (cleared != 0)
        return SV_MIN(cleared, 0);
    SV_AUTO(sv_project) project = {0};
    SV_AUTO(sv_sandbox) sandbox = {0};
    /* A view whose project has moved must still be able to go. */
    if (sv_project_open(point, &project, err) < 0 ||
        sv_sandbox_open(&project, NULL, SV_SANDBOX_EXISTING, &sandbox, err) < 0)
        return sv_mountpoint_detach(point, SV_DETACH_IF_IDLE, err);
    return unmount_and_wait(&sandbox, point, err);
}

static int not_mounted(const sv_sandbox *sandbox, sv_error *err)
{
    SV_AUTO(sv_control_status) status = {0};
    if (sv_control_query(sandbox, &status, err) < 0)
        return -1;
    if (status.pid && status.jailed) {
        sv_error_set(err, SV_EXIT_NO, "sandbox '%s' is in use by `sentvibe run`", sandbox->name);
        return sv_error_remedy(err, "end that command");
    }
    sv_error_set(err, SV_EXIT_NO, "sandbox '%s' is not mounted", sandbox->name);
    if (status.pid)
        return sv_error_remedy(
            err, "its server still has users elsewhere; `kill %d` ends it safely", (int)status.pid);
    return sv_error_remedy(err, "`sentvibe list` shows where sandboxes are mounted");
}

int sv_session_unmount(const sv_sandbox *sandbox, const char *directory, sv_error *err)
{
    if (directory)
        return unmount_directory(directory, err);
    SV_AUTO(sv_strings) live = {0};
    int cleared = sort_out_mounts(sandbox, &live, err);
    if (cleared < 0)
        return -1;
    if (live.count)
        return unmount_and_wait(sandbox, live.items[0], err);
    return cleared ? 0 : not_mounted(sandbox, err);
}
