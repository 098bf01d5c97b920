#include "jail/strict/root.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jail/inside.h"
#include "jail/mount.h"
#include "jail/obstacle.h"
#include "lib/file.h"
#include "lib/path.h"

/* Where the root is put together: a directory that is sure to exist and to hold nothing to show. */
#define STAGE "/proc"
/* An empty file takes none of the scratch space, but about a kilobyte of the kernel's. */
#define SCRATCH_FILES 4096

static int mount_tmpfs(const char *path, const char *options)
{
    return mount("tmpfs", path, "tmpfs", MS_NOSUID | MS_NODEV, options) < 0 ? -errno : 0;
}

/* It has one page and one file too many, so that being full means being over the limit. */
static int mount_scratch(const sv_strict_job *job, const char *path)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t size = job->limits.scratch + page;
    for (size_t i = 0; i < job->file_count; i++)
        size += (job->files[i].size + page - 1) / page * page;
    SV_AUTO_FREE char *options = sv_format("mode=700,size=%" PRIu64 ",nr_inodes=%zu", size,
                                           1 + job->file_count + SCRATCH_FILES + 1);
    return mount_tmpfs(path, options);
}

static int bind_host(const char *source, const char *path, uint64_t attributes)
{
    if (mount(source, path, NULL, MS_BIND | MS_REC, NULL) < 0)
        return -errno;
    return sv_mount_restrict(AT_FDCWD, path, AT_RECURSIVE, attributes);
}

/* Makes the link, or something to mount on. */
static int make_node(int root, const sv_layout_place *place)
{
    struct stat st;
    const char *path = place->path + 1;
    bool link = place->kind == SV_PLACE_LINK;
    if (!link && (!place->source || (stat(place->source, &st) == 0 && S_ISDIR(st.st_mode))))
        return sv_path_make_dirs(root, path, 0755);
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    int result = sv_path_make_dirs(root, parent, 0755);
    if (result < 0)
        return result;
    return (link ? symlink(place->source, path) : mknod(path, S_IFREG | 0600, 0)) < 0 ? -errno : 0;
}

static int mount_place(const sv_strict_job *job, int root, const sv_layout_place *place)
{
    const char *path = place->path + 1;
    int result = place->kind == SV_PLACE_HIDDEN ? 0 : make_node(root, place);
    if (result < 0)
        return result;
    switch (place->kind) {
    case SV_PLACE_SCRATCH:
        return mount_scratch(job, path);
    case SV_PLACE_HIDDEN:
        return mount_tmpfs(path, "mode=755");
    case SV_PLACE_READ:
        return bind_host(place->source, path, SV_MOUNT_INERT | MOUNT_ATTR_RDONLY);
    case SV_PLACE_DEVICE: /* Read-only stops chmod, and not reading or writing the device. */
        return bind_host(place->source, path, MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY);
    case SV_PLACE_WRITE:
        return bind_host(place->source, path, SV_MOUNT_INERT);
    default:
        return 0;
    }
}

/* Covers become read-only last, because other places may need mount points inside them. */
static int mount_layout(const sv_strict_job *job, const sv_layout *layout, sv_error *err)
{
    SV_AUTO_CLOSE int root = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < layout->count; i++) {
        int result = mount_place(job, root, &layout->places[i]);
        if (result < 0)
            return sv_error_errno(err, result, "cannot mount %s", layout->places[i].path);
    }
    for (size_t i = 0; i < layout->count; i++) {
        const sv_layout_place *place = &layout->places[i];
        int result = place->kind == SV_PLACE_HIDDEN
                         ? sv_mount_restrict(AT_FDCWD, place->path + 1, 0, MOUNT_ATTR_RDONLY)
                         : 0;
        if (result < 0)
            return sv_error_errno(err, result, "cannot hide %s", place->path);
    }
    return 0;
}

/* Only the program's processes show: none of the kernel's controls, which root could write without
 * any capability, and not the warden, whose memory is a copy of the caller's. */
static int mount_proc(sv_error *err)
{
    if (mkdir("proc", 0755) < 0 ||
        mount("proc", "proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC,
              "subset=pid,hidepid=ptraceable") < 0)
        return sv_obstacle_explain(errno, SV_OBSTACLE_PROC_STEP, err);
    return 0;
}

static int put_file(const sv_strict_file *file)
{
    if (!sv_path_name_valid(file->name))
        return -EINVAL;
    SV_AUTO_CLOSE int fd = open(file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode);
    return fd < 0 ? -errno : sv_fd_write(fd, file->data, file->size);
}

int sv_root_enter(const sv_strict_job *job, const sv_layout *layout, sv_error *err)
{
    /* Private, or what the host mounts later would arrive writable. */
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount_tmpfs(STAGE, "mode=755") < 0 || chdir(STAGE) < 0)
        return sv_obstacle_explain(errno, "mount a new root", err);
    if (mount_layout(job, layout, err) < 0 || mount_proc(err) < 0)
        return -1;
    if (sv_mount_restrict(AT_FDCWD, ".", 0, MOUNT_ATTR_RDONLY) < 0 ||
        syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 ||
        chdir(SV_STRICT_SCRATCH) < 0)
        return sv_obstacle_explain(errno, "enter the new root", err);
    for (size_t i = 0; i < job->file_count; i++) {
        int result = put_file(&job->files[i]);
        if (result < 0)
            return sv_error_errno(err, result, "cannot put %s in the jail", job->files[i].name);
    }
    return 0;
}

bool sv_root_scratch_full(void)
{
    struct statfs fs;
    return statfs(SV_STRICT_SCRATCH, &fs) == 0 && (fs.f_bfree == 0 || fs.f_ffree == 0);
}
