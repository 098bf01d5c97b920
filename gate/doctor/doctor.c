#include "gate/doctor/doctor.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gate/doctor/attempt.h"
#include "gate/doctor/trials.h"
#include "gate/session/mountpoint.h"
#include "jail/interrupt.h"
#include "jail/probe.h"
#include "lib/path.h"
#include "lib/sandbox.h"

#define LIMIT_MS 20000
#define OPEN_DIRECTORIES 8
#define JAILS (SV_USE_RUN | SV_USE_EXEC)
#define VIEWS (SV_USE_RUN | SV_USE_MOUNT)
#define ALL (SV_USE_RUN | SV_USE_MOUNT | SV_USE_EXEC)

typedef struct {
    const char *name;
    sv_attempt attempt;
    const char *meaning;  /* of success, unless the trial says more */
    unsigned breaks;      /* with none, failing is a warning */
    const char *after[2]; /* earlier rows that must have passed */
    unsigned needs;       /* uses that must still work */
    bool in_state;        /* it works on the state directory's filesystem */
} trial;

static const trial trials[] = {
    {"fuse-device", sv_probe_fuse_device, "/dev/fuse opens", .breaks = VIEWS},
    {"fusermount3", sv_try_fusermount, .meaning = "it runs"},
    {"user-namespace", sv_probe_user_namespace, "can be made and used", .breaks = JAILS},
    {"nested-namespace", sv_probe_nested_namespace, "user namespaces nest", .breaks = SV_USE_RUN,
     .after = {"user-namespace"}},
    {"mount-namespace", sv_probe_mount_namespace, "a tmpfs mounts in one", .breaks = JAILS,
     .after = {"user-namespace"}},
    {"pid-namespace", sv_probe_pid_namespace, "its first process is pid 1", .breaks = JAILS,
     .after = {"user-namespace"}},
    {"ipc-namespace", sv_probe_ipc_namespace, "can be made", .breaks = JAILS,
     .after = {"user-namespace"}},
    {"net-namespace", sv_probe_network_namespace, "its loopback comes up", .breaks = JAILS,
     .after = {"user-namespace"}},
    {"uts-namespace", sv_probe_uts_namespace, "can be made", .breaks = SV_USE_EXEC,
     .after = {"user-namespace"}},
    {"fuse-in-namespace", sv_probe_jailed_fuse, "mounts without privilege", .breaks = SV_USE_RUN,
     .after = {"fuse-device", "mount-namespace"}},
    {"mount-setattr", sv_probe_mount_setattr, "the host becomes read-only", .breaks = JAILS,
     .after = {"mount-namespace"}},
    {"fresh-proc", sv_probe_proc, "a jail gets its own /proc", .breaks = JAILS,
     .after = {"mount-namespace", "pid-namespace"}},
    {"pty", sv_probe_pty, "a jail gets its own terminals", .breaks = SV_USE_RUN,
     .after = {"mount-namespace"}},
    {"openat2", sv_try_openat2, "refuses symlinks", .breaks = ALL},
    {"seccomp", sv_probe_seccomp, "the filter refuses a call", .breaks = ALL},
    {"ptrace", sv_probe_ptrace, "a child can be traced", .breaks = SV_USE_EXEC,
     .after = {"user-namespace"}},
    {"landlock", sv_try_landlock, "a view's server writes only its journal", .after = {"seccomp"}},
    {"abstract-sockets", sv_probe_socket_scope, "those outside a jail are closed to it",
     .after = {"user-namespace", "seccomp"}},
    {"inotify", sv_try_inotify, .meaning = "directories can be watched"},
    {"state", sv_try_state, "writable", .breaks = VIEWS, .in_state = true},
    {"state-disk", sv_try_state_disk, "neither in memory nor on NFS", .after = {"state"},
     .in_state = true},
    {"state-space", sv_try_state_space, "enough", .after = {"state"}, .in_state = true},
    {"rename-exchange", sv_try_exchange, "atomic on the state directory's filesystem",
     .after = {"state"}, .in_state = true},
    {"configuration", sv_try_configuration, "you have none", .breaks = SV_USE_RUN},
    {"libgit2", sv_try_libgit2, "loads", .breaks = SV_USE_RUN},
    {"libarchive", sv_try_libarchive, .meaning = "loads"},
    {"ctags", sv_try_ctags, .meaning = "lists a header's symbols"},
    {"mount", sv_try_mount, "FUSE mounts and unmounts outside a jail", .breaks = SV_USE_MOUNT,
     .after = {"fuse-device"}},
    {"strict-jail", sv_try_exec, "a shell snippet ran in it", .breaks = SV_USE_EXEC,
     .needs = SV_USE_EXEC},
    {"runtimes", sv_try_runtimes, "all are installed", .after = {"strict-jail"}},
    {"jail", sv_try_run, "works", .breaks = SV_USE_RUN, .needs = SV_USE_RUN, .in_state = true},
};

typedef struct {
    char *scratch;
    char *near_state; /* NULL if it could not be made, */
    sv_error state;   /* for this reason */
    unsigned broken;
    bool passed[SV_COUNT(trials)];
} examination;

static char *make_directory(const char *parent)
{
    SV_AUTO_FREE char *path = sv_path_join(parent, "sentvibe-doctor.XXXXXX");
    return mkdtemp(path) ? realpath(path, NULL) : NULL;
}

static int remove_entry(const char *path, SV_UNUSED const struct stat *st, SV_UNUSED int type,
                        SV_UNUSED struct FTW *walk)
{
    (void)remove(path);
    return 0;
}

/* Not sv_dir_remove, since openat2 may be what this machine lacks. */
static void remove_directory(const char *path)
{
    if (path)
        (void)nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* A state directory that does not exist yet is not made: its nearest ancestor stands in. */
static char *make_near_state(sv_error *err)
{
    SV_AUTO_FREE char *state = sv_state_find_root(err);
    if (!state)
        return NULL;
    SV_AUTO_FREE char *place = sv_strdup(state);
    while (access(place, F_OK) < 0 && errno == ENOENT) {
        SV_AUTO_FREE char *missing = place;
        place = sv_path_parent(missing);
    }
    char *made = make_directory(place);
    if (!made)
        sv_try_blame_state(state, errno, err);
    return made;
}

static int examination_open(examination *self, sv_error *err)
{
    const char *temporary = getenv("TMPDIR");
    self->near_state = make_near_state(&self->state);
    self->scratch = temporary && *temporary == '/' ? make_directory(temporary) : NULL;
    if (!self->scratch)
        self->scratch = make_directory("/tmp");
    if (!self->scratch && self->near_state)
        self->scratch = make_directory(self->near_state);
    if (self->scratch)
        return 0;
    sv_error_errno(err, errno, "cannot make a directory to try things in");
    return sv_error_remedy(err, "set TMPDIR to a writable directory");
}

static void examination_free(examination *self)
{
    remove_directory(self->scratch);
    remove_directory(self->near_state);
    free(self->scratch);
    free(self->near_state);
}

static bool can_try(const examination *self, const trial *row, sv_error *why)
{
    for (const trial *earlier = trials; earlier < row; earlier++) {
        for (size_t i = 0; i < SV_COUNT(row->after) && row->after[i]; i++) {
            if (!self->passed[earlier - trials] && strcmp(earlier->name, row->after[i]) == 0) {
                sv_error_set(why, SV_EXIT_NO, "needs %s", earlier->name);
                return false;
            }
        }
    }
    if (row->needs & self->broken)
        sv_error_set(why, SV_EXIT_NO, "needs what failed above");
    return !(row->needs & self->broken);
}

static int make_attempt(const examination *self, const trial *row, sv_error *err)
{
    const char *parent = row->in_state ? self->near_state : self->scratch;
    if (!parent) {
        *err = self->state;
        return -1;
    }
    SV_AUTO_FREE char *dir = sv_path_join(parent, row->name);
    if (mkdir(dir, 0700) < 0)
        return sv_error_errno(err, errno, "cannot make %s", dir);
    int result = sv_attempt_make(row->attempt, dir, LIMIT_MS, err);
    sv_error ignored;
    if (result < 0)
        (void)sv_mountpoint_clear_stale(dir, &ignored);
    return result;
}

static sv_doctor_finding examine(examination *self, const trial *row, sv_error *said)
{
    sv_doctor_finding finding = {.name = row->name, .detail = said->message};
    if (!can_try(self, row, said)) {
        finding.status = SV_DOCTOR_SKIPPED;
    } else if (make_attempt(self, row, said) == 0) {
        self->passed[row - trials] = true;
        finding.detail = *said->message ? said->message : row->meaning;
    } else {
        finding.status = row->breaks ? SV_DOCTOR_FAILED : SV_DOCTOR_WARNING;
        finding.breaks = row->breaks;
        finding.remedy = *said->remedy ? said->remedy : NULL;
        self->broken |= row->breaks;
    }
    return finding;
}

int sv_doctor_examine(sv_doctor_listener listen, void *context, sv_error *err)
{
    SV_UNUSED SV_AUTO(sv_deferral) deferral = sv_interrupt_defer();
    SV_AUTO(examination) self = {0};
    if (examination_open(&self, err) < 0)
        return -1;
    for (const trial *row = trials; row < trials + SV_COUNT(trials); row++) {
        sv_error said = {0};
        sv_doctor_finding finding = examine(&self, row, &said);
        if (sv_interrupt_pending())
            return sv_error_set(err, SV_EXIT_FAILED, "interrupted");
        listen(context, &finding);
    }
    return (int)self.broken;
}
