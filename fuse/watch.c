/* Following a person's edits to the real tree.
 *
 * Every real directory that the kernel knows is watched. An event is only a hint to look again: the
 * name is resolved afresh, and the kernel is told what really differs. A directory that is still a
 * directory keeps its entry, since dropping that breaks getcwd and detaches mounts over it.
 */
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "fuse/internal.h"
#include "lib/file.h"
#include "lib/path.h"

#define ENTRY_EVENTS (IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO)
#define EVENTS (ENTRY_EVENTS | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_EXCL_UNLINK | IN_ONLYDIR)
#define UNWATCHED_POLL_MS 20

/* inotify accepts watches on these, and then misses what other machines do. */
static const unsigned long remote_filesystems[] = {
    NFS_SUPER_MAGIC,
    V9FS_MAGIC,
    0x65735546 /* FUSE, virtiofs */,
    0xff534d42 /* CIFS */,
    0xfe534d42 /* SMB2 */,
    0x00c36400 /* Ceph */,
    0x786f4256 /* vboxsf */,
};

static bool is_remote(int dir)
{
    struct statfs fs;
    if (fstatfs(dir, &fs) < 0)
        return false;
    for (size_t i = 0; i < SV_COUNT(remote_filesystems); i++)
        if ((unsigned long)fs.f_type == remote_filesystems[i])
            return true;
    return false;
}

static int add_watch(const sv_view *view, const sv_vnode *dir, const char *path)
{
    SV_AUTO_CLOSE int fd = sv_overlay_open_real_dir(view->overlay, path, O_PATH);
    /* If a real directory appears here, the watch above reports that, if there is one. */
    if (fd == -ENOENT && dir->names && dir->names->parent->watch != SV_WATCH_FAILED)
        return SV_WATCH_NONE;
    if (fd < 0 || is_remote(fd))
        return SV_WATCH_FAILED;
    int watch = inotify_add_watch(view->vnodes.inotify, sv_fd_path(fd).text, EVENTS);
    return watch > 0 ? watch : SV_WATCH_FAILED;
}

bool sv_watch_directory(sv_view *view, sv_vnode *dir, const char *path)
{
    if (!view->options.watches)
        return false;
    int before = dir->watch;
    sv_vnode_set_watch(&view->vnodes, dir, add_watch(view, dir, path));
    return dir->watch != before;
}

static void recheck_directory(sv_view *view, sv_vnode *dir);

/* With `deep`, events may have been lost anywhere beneath. */
static void recheck_name(sv_view *view, sv_vname *vname, bool deep)
{
    sv_vnode *vnode = vname->vnode;
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, vname->parent, vname->name);
    sv_found found;
    int result = path ? sv_overlay_find(view->overlay, path, &found) : -ENOENT;
    if (result < 0 && result != -ENOENT) {
        /* It cannot be told now, so the kernel has to ask again. */
        sv_notify_entry(view, vname->parent, vname->name);
        return;
    }
    if (!sv_resolve_confirm(view, vname, result == 0 ? &found : NULL) || !S_ISDIR(vnode->mode))
        return;
    if (sv_watch_directory(view, vnode, path) || deep)
        recheck_directory(view, vnode);
    else
        sv_notify_attributes(view, vnode);
}

typedef struct {
    sv_view *view;
    const sv_vnode *dir;
} newcomers;

/* The kernel does not say which names it holds as missing, so any name unknown to it could be. */
static void announce_if_unknown(void *context, const char *name, SV_UNUSED unsigned type)
{
    const newcomers *in = context;
    if (!sv_vname_find(&in->view->vnodes, in->dir, name))
        sv_notify_entry(in->view, in->dir, name);
}

static void recheck_directory(sv_view *view, sv_vnode *dir)
{
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, dir, NULL);
    if (!path)
        return;
    sv_notify_contents(view, dir);
    sv_overlay_list(view->overlay, path, announce_if_unknown, &(newcomers){view, dir});
    /* Checking one name of a hard-linked file can remove its others. */
    SV_AUTO(sv_strings) names = {0};
    for (const sv_vname *child = dir->children; child; child = child->next)
        sv_strings_add(&names, child->name);
    for (size_t i = 0; i < names.count; i++) {
        sv_vname *child = sv_vname_find(&view->vnodes, dir, names.items[i]);
        if (child)
            recheck_name(view, child, true);
    }
}

void sv_watch_recheck_all(sv_view *view)
{
    recheck_directory(view, view->vnodes.root);
}

void sv_watch_moved(sv_view *view, sv_vnode *dir)
{
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, dir, NULL);
    if (!path || !view->options.watches)
        return;
    sv_watch_directory(view, dir, path);
    /* Something real lies at the new path, and what the agent did not remove of it shows. */
    if (dir->watch > 0) {
        sv_notify_contents(view, dir);
        sv_overlay_list(view->overlay, path, announce_if_unknown, &(newcomers){view, dir});
    }
    for (const sv_vname *child = dir->children; child; child = child->next)
        if (S_ISDIR(child->vnode->mode))
            sv_watch_moved(view, child->vnode);
}

static void recheck_entry(sv_view *view, sv_vnode *dir, const char *name)
{
    sv_vname *vname = sv_vname_find(&view->vnodes, dir, name);
    if (vname)
        recheck_name(view, vname, false);
    else
        sv_notify_entry(view, dir, name);
    sv_notify_contents(view, dir);
}

void sv_watch_edited(void *context, const char *path)
{
    sv_view *view = context;
    SV_AUTO_FREE char *above = sv_path_parent(path);
    sv_vnode *dir = sv_vnode_at(&view->vnodes, above);
    if (dir && *path)
        recheck_entry(view, dir, sv_path_name(path));
    else if (dir)
        sv_notify_contents(view, dir);
}

static void take_event(sv_view *view, const struct inotify_event *event)
{
    if (event->mask & IN_Q_OVERFLOW) {
        sv_watch_recheck_all(view);
        return;
    }
    sv_vnode *dir = sv_vnode_find_watched(&view->vnodes, event->wd);
    if (!dir)
        return;
    if (event->mask & IN_IGNORED) {
        sv_vnode_set_watch(&view->vnodes, dir, SV_WATCH_FAILED);
        if (dir->names)
            recheck_name(view, dir->names, true);
    } else if (!event->len) {
        sv_notify_attributes(view, dir);
    } else if (event->mask & ENTRY_EVENTS) {
        recheck_entry(view, dir, event->name);
    } else {
        sv_vname *vname = sv_vname_find(&view->vnodes, dir, event->name);
        /* Two writes within one tick of the clock leave the same timestamps. */
        if (vname && !vname->vnode->node && !(event->mask & IN_ATTRIB))
            sv_notify_contents(view, vname->vnode);
        if (vname)
            recheck_name(view, vname, false);
    }
}

static void take_events(sv_view *view)
{
    _Alignas(struct inotify_event) char block[16384];
    ssize_t size = read(view->vnodes.inotify, block, sizeof block);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(block + at);
        take_event(view, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
}

/* Reads of an open file never come back to ask, so without a watch only looking can tell. */
static void poll_unwatched(sv_view *view)
{
    sv_vnode *vnode;
    struct stat st;
    for (size_t at = 0; (vnode = sv_table_next(&view->unwatched, &at));)
        sv_resolve_attributes(view, vnode, &st);
}

static void *watch(void *context)
{
    sv_view *view = context;
    bool polling = false;
    for (bool stops = false; !stops;) {
        struct pollfd waits[] = {{view->wake_watcher, POLLIN, 0},
                                 {view->vnodes.inotify, POLLIN, 0}};
        eventfd_t count;
        poll(waits, SV_COUNT(waits), polling ? UNWATCHED_POLL_MS : -1);
        if (waits[0].revents)
            eventfd_read(view->wake_watcher, &count);
        pthread_mutex_lock(&view->lock);
        if (waits[1].revents)
            take_events(view);
        poll_unwatched(view);
        polling = view->unwatched.count > 0;
        stops = view->watcher_stops;
        pthread_mutex_unlock(&view->lock);
        sv_notify_send(view);
    }
    return NULL;
}

void sv_watch_wake(const sv_view *view)
{
    eventfd_write(view->wake_watcher, 1);
}

int sv_watcher_start(sv_view *view, sv_error *err)
{
    /* Without inotify every watch fails, and the view falls back on short timeouts. */
    if (view->options.watches)
        view->vnodes.inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    sv_watch_directory(view, view->vnodes.root, "");
    view->wake_watcher = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int result = view->wake_watcher < 0 ? errno : pthread_create(&view->watcher, NULL, watch, view);
    return result ? sv_error_errno(err, result, "cannot start watching the real tree") : 0;
}

void sv_watcher_stop(sv_view *view)
{
    pthread_mutex_lock(&view->lock);
    view->watcher_stops = true;
    pthread_mutex_unlock(&view->lock);
    sv_watch_wake(view);
    pthread_join(view->watcher, NULL);
}
