#define FUSE_USE_VERSION 35

#include "gate/session/mountpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jail/device.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/sandbox.h"

#define MTAB_REMEDY                                                                                \
    "fusermount3 needs /etc/mtab: as root, run `ln -s ../proc/self/mounts /etc/mtab`"
#define COMPLAINT_SIZE 512

/* The kernel enforces these by itself. The rest would change what the server relies on. */
static const char *const known_options[] = {
    "allow_other", "default_permissions",
    "dev",         "exec",
    "noatime",     "nodev",
    "noexec",      "nosuid",
    "ro",          "rw",
    "suid",
};

const char *sv_mountpoint_option_at(size_t index)
{
    return index < SV_COUNT(known_options) ? known_options[index] : NULL;
}

static bool is_known_option(const char *option)
{
    for (size_t i = 0; i < SV_COUNT(known_options); i++)
        if (strcmp(option, known_options[i]) == 0)
            return true;
    return false;
}

static int add_options(sv_buf *all, const char *options, sv_error *err)
{
    SV_AUTO_FREE char *list = sv_strdup(options);
    for (char *rest = list; rest;) {
        const char *option = strsep(&rest, ",");
        if (is_known_option(option)) {
            sv_buf_printf(all, ",%s", option);
        } else if (*option) {
            SV_AUTO(sv_buf) known = {0};
            for (size_t i = 0; i < SV_COUNT(known_options); i++)
                sv_buf_printf(&known, "%s%s", i ? ", " : "", known_options[i]);
            sv_error_set(err, SV_EXIT_USAGE, "unknown mount option '%s'", option);
            return sv_error_remedy(err, "-o takes %s", known.data);
        }
    }
    return 0;
}

static void read_complaint(int fd, char text[COMPLAINT_SIZE])
{
    ssize_t size = pread(fd, text, COMPLAINT_SIZE - 1, 0);
    text[SV_MAX(size, 0)] = '\0';
    text[strcspn(text, "\n")] = '\0';
}

/* The session is only a way to mount: the server adopts its descriptor. libfuse can free a mounted
 * session only by unmounting it, so it stays for the life of the process, which mounts once. */
static int mount_with_libfuse(const char *point, const char *options)
{
    static const struct fuse_lowlevel_ops no_operations;
    const char *words[] = {SV_MOUNT_SUBTYPE, "-o", options, NULL};
    struct fuse_args args = FUSE_ARGS_INIT(3, (char **)words);
    static struct fuse_session *volatile session;
    session = fuse_session_new(&args, &no_operations, sizeof no_operations, NULL);
    fuse_opt_free_args(&args);
    if (!session)
        return -1;
    if (fuse_session_mount(session, point) != 0) {
        fuse_session_destroy(session);
        return -1;
    }
    int fuse = fuse_session_fd(session);
    fcntl(fuse, F_SETFD, FD_CLOEXEC);
    return fuse;
}

int sv_mountpoint_attach(const char *point, const char *source, const char *options, sv_error *err)
{
    SV_AUTO(sv_buf) all = {0};
    sv_buf_printf(&all, "fsname=%s,subtype=" SV_MOUNT_SUBTYPE ",default_permissions", source);
    if (add_options(&all, options, err) < 0)
        return -1;
    SV_AUTO_CLOSE int device = sv_device_open_fuse(err);
    if (device < 0)
        return -1;

    /* libfuse and fusermount3 give their reasons only on standard error. */
    SV_AUTO_CLOSE int complaints = memfd_create("complaints", MFD_CLOEXEC);
    SV_AUTO_CLOSE int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (complaints < 0 || saved < 0 || dup2(complaints, STDERR_FILENO) < 0)
        return sv_error_errno(err, errno, "cannot mount at %s", point);
    int fuse = mount_with_libfuse(point, all.data);
    dup2(saved, STDERR_FILENO);
    if (fuse >= 0)
        return fuse;
    char complaint[COMPLAINT_SIZE];
    read_complaint(complaints, complaint);
    sv_error_set(err, SV_EXIT_FAILED, "cannot mount at %s: %s", point, complaint);
    if (strstr(complaint, "mtab"))
        return sv_error_remedy(err, MTAB_REMEDY);
    if (strstr(complaint, "allow_other"))
        return sv_error_remedy(err,
                               "add user_allow_other to /etc/fuse.conf, or leave the option out");
    return sv_error_remedy(err, "install fuse3, and mount on a directory that you can write to");
}

static int run_fusermount(const char *point, sv_detach_mode mode, char complaint[COMPLAINT_SIZE])
{
    const char *argv[] = {"fusermount3", mode == SV_DETACH_NOW ? "-uz" : "-u", "--", point, NULL};
    SV_AUTO_CLOSE int complaints = memfd_create("complaints", MFD_CLOEXEC);
    if (complaints < 0)
        return -errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    pid_t pid;
    int result = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (result != 0)
        return -result;
    int status = sv_process_wait(pid);
    if (status < 0)
        return status;
    read_complaint(complaints, complaint);
    if (status == 0)
        return 0;
    return strstr(complaint, strerror(EBUSY)) ? -EBUSY : -EPERM;
}

int sv_mountpoint_detach(const char *point, sv_detach_mode mode, sv_error *err)
{
    char complaint[COMPLAINT_SIZE] = "";
    int flags = UMOUNT_NOFOLLOW | (mode == SV_DETACH_NOW ? MNT_DETACH : 0);
    int result = umount2(point, flags) < 0 ? -errno : 0;
    if (result == -EPERM)
        result = run_fusermount(point, mode, complaint);
    if (result == 0)
        return 0;
    if (result == -EBUSY) {
        sv_error_set(err, SV_EXIT_NO, "cannot unmount %s: it is in use", point);
        return sv_error_remedy(err, "leave the directory and close what is open in it; "
                                    "`fuser -vm` on it lists the programs");
    }
    if (*complaint)
        sv_error_set(err, SV_EXIT_FAILED, "cannot unmount %s: %s", point, complaint);
    else
        sv_error_errno(err, result, "cannot unmount %s", point);
    if (strstr(complaint, "mtab"))
        return sv_error_remedy(err, MTAB_REMEDY);
    return sv_error_remedy(err, "unmount as the user who mounted it, with fuse3 installed");
}

char *sv_mountpoint_resolve(const char *typed)
{
    SV_AUTO_FREE char *name = sv_strdup(typed);
    /* A last slash would make realpath look inside. */
    for (size_t size = strlen(name); size > 1 && name[size - 1] == '/'; size--)
        name[size - 1] = '\0';
    char *path = realpath(name, NULL);
    if (path || !sv_mount_lost_server(errno))
        return path;
    SV_AUTO_FREE char *parent = sv_path_parent(name);
    SV_AUTO_FREE char *above = realpath(*parent ? parent : ".", NULL);
    return above ? sv_path_join(above, sv_path_name(name)) : NULL;
}

const sv_mount *sv_mountpoint_find(const sv_mounts *mounts, const char *point)
{
    const sv_mount *mount = sv_mounts_find(mounts, point);
    return sv_mount_is_view(mount) && strcmp(mount->point, point) == 0 ? mount : NULL;
}

int sv_mountpoint_clear_stale(const char *point, sv_error *err)
{
    /* Unlike stat, this is never answered from the kernel's cache. */
    struct statfs fs;
    if (statfs(point, &fs) == 0 || !sv_mount_lost_server(errno))
        return 0;
    if (sv_mountpoint_detach(point, SV_DETACH_NOW, err) == 0)
        return 1;
    /* Another command may have been clearing it too. */
    return statfs(point, &fs) == 0 ? 1 : -1;
}
