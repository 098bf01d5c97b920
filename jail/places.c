/* Mounting a layout, as the jail's init.
 *
 * What a place takes from the host is opened first, while the host still shows. Targets are then
 * resolved without symlinks, because some lie in views that an earlier command could write.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "jail/inside.h"
#include "jail/mount.h"
#include "jail/obstacle.h"
#include "lib/file.h"
#include "lib/path.h"

typedef struct {
    const sv_inside *inside;
    int root;
    int *sources; /* for each place: a detached mount, or -1 */
} building;

static bool is_directory(int fd)
{
    struct stat st;
    return fstat(fd, &st) == 0 && S_ISDIR(st.st_mode);
}

static int open_source(const sv_layout_place *place, bool in_yard, int *source, sv_error *err)
{
    switch (in_yard && place->kind == SV_PLACE_VIEW ? SV_PLACE_WRITE : place->kind) {
    case SV_PLACE_READ: /* A convenience: what is out of reach stays so. */
        *source = sv_mount_copy(place->source, SV_MOUNT_INERT | MOUNT_ATTR_RDONLY);
        return 0;
    case SV_PLACE_DEVICE: /* Read-only stops chmod, and not reading or writing the device. */
        *source = sv_mount_copy(place->source, MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY);
        if (*source == -ENOENT)
            return 0;
        break;
    case SV_PLACE_SHOWN:
        *source = sv_mount_copy(place->source, SV_MOUNT_INERT | MOUNT_ATTR_RDONLY);
        break;
    case SV_PLACE_WRITE:
        *source = sv_mount_copy(place->source, SV_MOUNT_INERT);
        break;
    default:
        *source = -1;
        return 0;
    }
    return *source < 0 ? sv_error_errno(err, *source, "cannot show %s", place->source) : 0;
}

static int open_path(const building *work, const char *path)
{
    return sv_path_open(work->root, path + 1, O_PATH, 0);
}

static int make_parents(const building *work, const char *path)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path + 1);
    return sv_path_make_dirs(work->root, parent, 0755);
}

/* Opens a mount point, making it if it is missing. */
static int open_target(const building *work, const char *path, bool directory)
{
    int target = open_path(work, path);
    if (target != -ENOENT)
        return target;
    int result =
        directory ? sv_path_make_dirs(work->root, path + 1, 0755) : make_parents(work, path);
    if (result < 0)
        return result;
    return directory ? open_path(work, path)
                     : sv_path_open(work->root, path + 1, O_RDONLY | O_CREAT | O_EXCL, 0600);
}

static int place_link(const building *work, const sv_layout_place *place)
{
    int result = make_parents(work, place->path);
    return result == 0 && symlink(place->source, place->path) < 0 ? -errno : result;
}

static int place_cover(const building *work, const char *path)
{
    SV_AUTO_CLOSE int target = open_path(work, path);
    if (target == -ENOENT || target == -ENOTDIR || target == -ELOOP || target == -EACCES)
        return 0; /* The command will find nothing there either. */
    if (target < 0)
        return target;
    if (is_directory(target))
        return sv_mount_fresh(target, "tmpfs", "hidden", "mode=755");
    SV_AUTO_CLOSE int null = sv_mount_copy("/dev/null", MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY);
    int result = null < 0 ? null : sv_mount_attach(null, target);
    /* Sockets come and go. */
    return result == -ENOENT && access(path, F_OK) < 0 ? 0 : result;
}

static int place_fresh(const building *work, const char *path, const char *type, const char *source,
                       const char *options)
{
    SV_AUTO_CLOSE int target = open_target(work, path, true);
    return target < 0 ? target : sv_mount_fresh(target, type, source, options);
}

static int place_tree(const building *work, const char *path, int tree)
{
    if (tree < 0)
        return 0;
    SV_AUTO_CLOSE int target = open_target(work, path, is_directory(tree));
    return target < 0 ? target : sv_mount_attach(tree, target);
}

static int place_view(const building *work, size_t index)
{
    const sv_inside *inside = work->inside;
    const sv_layout_place *place = &inside->spec->layout->places[index];
    if (inside->spec->yard)
        return place_tree(work, place->path, work->sources[index]);
    sv_error err;
    SV_AUTO(sv_message) message = {.kind = SV_MESSAGE_VIEW, .number = (int)index};
    if (sv_message_send(inside->channel, &message, &err) < 0 ||
        sv_message_receive(inside->channel, &message, &err) < 0 || !message.fd_count)
        return -EPIPE;
    return place_tree(work, place->path, message.fds[0]);
}

static int mount_place(const building *work, size_t index)
{
    const sv_layout_place *place = &work->inside->spec->layout->places[index];
    switch (place->kind) {
    case SV_PLACE_LINK:
        return place_link(work, place);
    case SV_PLACE_HIDDEN:
        return place_cover(work, place->path);
    case SV_PLACE_SCRATCH:
        return place_fresh(work, place->path, "tmpfs", "tmpfs", place->source);
    case SV_PLACE_PTYS:
        return place_fresh(work, place->path, "devpts", "devpts", "ptmxmode=666,mode=620");
    case SV_PLACE_VIEW:
        return place_view(work, index);
    default:
        return place_tree(work, place->path, work->sources[index]);
    }
}

/* Root owns the kernel's controls in /proc, and needs no capability to write or chmod them. So all
 * but the processes becomes read-only, which also makes the kernel refuse a fresh, writable copy.
 */
static int protect_kernel_controls(const building *work, sv_error *err)
{
    SV_AUTO(sv_strings) names = {0};
    int result = sv_dir_list(work->root, "proc", &names);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        SV_AUTO_FREE char *path = sv_path_join("/proc", names.items[i]);
        SV_AUTO_CLOSE int target = open_path(work, path);
        if (strcmp(names.items[i], "1") == 0 || target == -ELOOP)
            continue;
        SV_AUTO_CLOSE int tree =
            target < 0 ? target : sv_mount_copy(path, SV_MOUNT_INERT | MOUNT_ATTR_RDONLY);
        result = tree < 0 ? tree : sv_mount_attach(tree, target);
    }
    return result < 0 ? sv_error_errno(err, result, "cannot make /proc read-only") : 0;
}

static int mount_proc(const building *work, sv_error *err)
{
    if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
        return sv_obstacle_explain(errno, SV_OBSTACLE_PROC_STEP, err);
    return work->inside->uid == 0 ? protect_kernel_controls(work, err) : 0;
}

/* The kernel lets a nested jail mount a /proc only while one is mounted whole, and only read-only
 * if that one is. A snippet's needs no more. */
static int keep_whole_proc(const building *work, sv_error *err)
{
    if (work->inside->uid == 0 && !work->inside->spec->yard &&
        (mkdir("/dev/.proc", 0555) < 0 ||
         mount("proc", "/dev/.proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) <
             0))
        return sv_obstacle_explain(errno, SV_OBSTACLE_PROC_STEP, err);
    return 0;
}

static int not_placed(const sv_layout_place *place, int errnum, sv_error *err)
{
    sv_error_errno(err, errnum, "cannot mount over %s", place->path);
    if (errnum == -ELOOP || errnum == -ENOTDIR)
        return sv_error_remedy(err, "an earlier command changed that path in the sandbox's home; "
                                    "use another sandbox with -s, or `sentvibe remove` this one");
    return -1;
}

/* A cover becomes read-only last, because other places may need mount points inside it. A view is
 * asked once for its root's owner, which until then is nobody that may write. */
static int finish_place(const building *work, const sv_layout_place *place)
{
    if (place->kind != SV_PLACE_HIDDEN && place->kind != SV_PLACE_VIEW)
        return 0;
    struct stat st;
    SV_AUTO_CLOSE int top = open_path(work, place->path);
    if (place->kind == SV_PLACE_HIDDEN)
        return is_directory(top) ? sv_mount_restrict(top, "", 0, MOUNT_ATTR_RDONLY) : 0;
    if (top < 0)
        return top;
    return fstat(top, &st) < 0 ? -errno : 0;
}

static int mount_layout(const building *work, sv_error *err)
{
    const sv_layout *layout = work->inside->spec->layout;
    for (size_t i = 0; i < layout->count; i++) {
        int result = mount_place(work, i);
        sv_fd_close(&work->sources[i]);
        if (result < 0)
            return not_placed(&layout->places[i], result, err);
    }
    for (size_t i = 0; i < layout->count; i++) {
        int result = finish_place(work, &layout->places[i]);
        if (result < 0)
            return not_placed(&layout->places[i], result, err);
    }
    return 0;
}

int sv_places_mount(const sv_inside *inside, sv_error *err)
{
    const sv_layout *layout = inside->spec->layout;
    SV_AUTO_FREE int *sources = sv_alloc(layout->count * sizeof *sources);
    SV_AUTO_CLOSE int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    building work = {.inside = inside, .root = root, .sources = sources};

    /* Private, or what the host mounts later would arrive writable. */
    int result = sv_mount_restrict(root, "", AT_RECURSIVE, 0);
    for (size_t i = 0; result == 0 && i < layout->count; i++)
        if (open_source(&layout->places[i], inside->spec->yard != NULL, &sources[i], err) < 0)
            return -1;
    if (result == 0)
        result = sv_mount_restrict(root, "", AT_RECURSIVE, SV_MOUNT_INERT | MOUNT_ATTR_RDONLY);
    if (result < 0)
        return sv_obstacle_explain(-result, "make the host read-only", err);
    if (mount_proc(&work, err) < 0 || mount_layout(&work, err) < 0)
        return -1;
    return keep_whole_proc(&work, err);
}
