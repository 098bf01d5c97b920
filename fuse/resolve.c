/* Keeping vnodes true to the overlay.
 *
 * The kernel can ask for a file by a name whose meaning has just changed, before the notice of that
 * has reached it. The answer is ESTALE, on which it looks the name up again and retries, once. So
 * that the retry cannot lose the same race, that lookup opens the file and keeps it open.
 */
#include <fcntl.h>
#include <string.h>

#include "fuse/internal.h"
#include "lib/clock.h"

#define WATCHED_SECONDS 86400.0
#define UNWATCHED_SECONDS 0.02
#define RETRY_MS 1000

/* The vnode that this thread's pin is for. */
static __thread const sv_vnode *pinning;

static double timeout_in(const sv_vnode *dir)
{
    return dir->watch == SV_WATCH_FAILED ? UNWATCHED_SECONDS : WATCHED_SECONDS;
}

double sv_resolve_timeout(const sv_vnode *vnode)
{
    if (S_ISDIR(vnode->mode))
        return timeout_in(vnode);
    return vnode->names && !vnode->node ? timeout_in(vnode->names->parent) : WATCHED_SECONDS;
}

/* Turns attributes into those that the kernel gets. */
static void present(const sv_view *view, sv_vnode *vnode, const sv_found *found, struct stat *st)
{
    *st = found->st;
    if (found->node)
        vnode->ino = st->st_ino;
    else if (!vnode->ino || S_ISDIR(st->st_mode))
        vnode->ino = sv_overlay_shown_ino(view->overlay, st);
    st->st_ino = vnode->ino;
    if (view->options.squashes_owner) {
        st->st_uid = view->uid;
        st->st_gid = view->gid;
    }
    vnode->mode = st->st_mode;
    vnode->gid = st->st_gid;
    vnode->small = st->st_size <= SV_VNODE_SMALL;
}

static void drop_name(sv_view *view, sv_vname *vname)
{
    sv_vnode *vnode = vname->vnode;
    sv_notify_entry(view, vname->parent, vname->name);
    sv_vname_remove(&view->vnodes, vname);
    vnode->stale = !vnode->names;
}

static void retire(sv_view *view, sv_vnode *vnode)
{
    while (vnode->names)
        drop_name(view, vnode->names);
    sv_notify_attributes(view, vnode);
}

/* While a real file is open its inode number cannot be reused, so a new stamp is an edit in place.
 * Otherwise it could as well be another file. */
static bool is_real_file(sv_view *view, sv_vnode *vnode, const struct stat *st)
{
    if (vnode->node || vnode->identity != sv_stat_identity(st))
        return false;
    uint64_t stamp = sv_stat_stamp(st);
    bool has_contents = S_ISREG(st->st_mode) || S_ISLNK(st->st_mode);
    if (vnode->stamp == stamp || (vnode->fd < 0 && has_contents))
        return vnode->stamp == stamp;
    vnode->stamp = stamp;
    sv_notify_contents(view, vnode);
    return true;
}

bool sv_resolve_confirm(sv_view *view, sv_vname *vname, const sv_found *found)
{
    sv_vnode *vnode = vname->vnode;
    if (found && (S_ISDIR(found->st.st_mode) ? S_ISDIR(vnode->mode)
                  : found->node              ? found->node == vnode->node
                                             : is_real_file(view, vnode, &found->st)))
        return true;
    if (vnode->node) {
        drop_name(view, vname);
        sv_notify_attributes(view, vnode);
    } else {
        retire(view, vnode);
    }
    return false;
}

static sv_vnode *vnode_for(sv_view *view, const sv_found *found)
{
    const struct stat *st = &found->st;
    if (S_ISDIR(st->st_mode))
        return sv_vnode_new(st->st_mode);
    if (found->node && found->node->user)
        return found->node->user;
    bool linked = !found->node && st->st_nlink > 1 && view->overlay->options.finds_links;
    sv_vnode *vnode = linked ? sv_vnode_find_linked(&view->vnodes, sv_stat_identity(st)) : NULL;
    if (vnode && is_real_file(view, vnode, st))
        return vnode;
    if (vnode)
        retire(view, vnode);

    vnode = sv_vnode_new(st->st_mode);
    if (found->node) {
        sv_vnode_bind(&view->vnodes, vnode, found->node);
        return vnode;
    }
    vnode->identity = sv_stat_identity(st);
    vnode->stamp = sv_stat_stamp(st);
    if (linked)
        sv_vnode_set_linked(&view->vnodes, vnode, true);
    return vnode;
}

static sv_vnode *name_vnode(sv_view *view, sv_vnode *parent, const char *name,
                            const sv_found *found, bool *is_new)
{
    sv_vname *vname = sv_vname_find(&view->vnodes, parent, name);
    *is_new = !vname || !sv_resolve_confirm(view, vname, found);
    if (!*is_new)
        return vname->vnode;
    if (!found)
        return NULL;
    sv_vnode *vnode = vnode_for(view, found);
    sv_vname_add(&view->vnodes, parent, name, vnode);
    return vnode;
}

static void fill_entry(sv_view *view, const sv_vnode *parent, sv_vnode *vnode,
                       const sv_found *found, struct fuse_entry_param *entry)
{
    vnode->lookups++;
    entry->ino = sv_view_ino(view, vnode);
    present(view, vnode, found, &entry->attr);
    entry->entry_timeout = timeout_in(parent);
    entry->attr_timeout = sv_resolve_timeout(vnode);
}

static sv_retry *retry_of(sv_view *view, pid_t thread)
{
    for (size_t i = 0; view->next_retry && i < SV_COUNT(view->retries); i++) {
        sv_retry *retry = &view->retries[i];
        if (retry->thread == thread && retry->until_ms && retry->until_ms > sv_time_monotonic_ms())
            return retry;
    }
    return NULL;
}

static void end_retry(sv_view *view, sv_retry *retry)
{
    sv_vnode *held = retry->held;
    *retry = (sv_retry){0};
    if (held)
        sv_resolve_close(view, held, false);
}

int sv_resolve_stale(sv_view *view)
{
    sv_retry *retry = retry_of(view, sv_request_thread());
    if (!retry)
        retry = &view->retries[view->next_retry++ % SV_COUNT(view->retries)];
    end_retry(view, retry);
    *retry = (sv_retry){sv_request_thread(), sv_time_monotonic_ms() + RETRY_MS, NULL};
    return -ESTALE;
}

int sv_resolve_name(sv_view *view, sv_vnode *parent, int real_dir, const char *name,
                    struct fuse_entry_param *entry)
{
    *entry = (struct fuse_entry_param){.entry_timeout = timeout_in(parent)};
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, parent, name);
    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;
    if (!path)
        return parent->stale ? sv_resolve_stale(view) : -ENOENT;
    sv_found found;
    int result = real_dir == SV_ANY_DIR ? sv_overlay_find(view->overlay, path, &found)
                                        : sv_overlay_find_in(view->overlay, real_dir, path, &found);
    if (result < 0 && result != -ENOENT)
        return result;

    bool plain_real = result == 0 && !found.node && S_ISREG(found.st.st_mode);
    sv_retry *retry =
        plain_real && real_dir == SV_ANY_DIR ? retry_of(view, sv_request_thread()) : NULL;
    SV_AUTO_CLOSE int fd = retry ? sv_file_open(view->overlay->real, path, &found.st) : -1;
    bool is_new;
    sv_vnode *vnode = name_vnode(view, parent, name, result == 0 ? &found : NULL, &is_new);
    if (!vnode)
        return -ENOENT;
    if (retry && fd >= 0) {
        if (vnode->fd < 0)
            vnode->fd = sv_fd_steal(&fd);
        /* The kernel looks twice: to check its entry, and to replace it. */
        sv_vnode *earlier = retry->held;
        vnode->opens++;
        retry->held = vnode;
        if (earlier)
            sv_resolve_close(view, earlier, false);
    }
    /* What was read before the watch began could have changed unseen. */
    if (S_ISDIR(vnode->mode) && (is_new || vnode->watch == SV_WATCH_FAILED) &&
        sv_watch_directory(view, vnode, path)) {
        sv_found again;
        if (sv_overlay_find(view->overlay, path, &again) == 0 && S_ISDIR(again.st.st_mode))
            found = again;
    }
    fill_entry(view, parent, vnode, &found, entry);
    return 0;
}

void sv_resolve_made(sv_view *view, sv_vnode *parent, const char *name, sv_node *node,
                     struct fuse_entry_param *entry)
{
    sv_found found = {.node = node};
    sv_node_stat(node, &found.st);
    SV_AUTO_FREE char *path =
        S_ISDIR(node->mode) ? sv_vnode_path(&view->vnodes, parent, name) : NULL;
    if (path)
        sv_overlay_find(view->overlay, path, &found);
    bool is_new;
    /* A name that is still known here was removed from outside a moment ago. */
    name_vnode(view, parent, name, NULL, &is_new);
    sv_vnode *vnode = name_vnode(view, parent, name, &found, &is_new);
    if (path)
        sv_watch_directory(view, vnode, path);
    *entry = (struct fuse_entry_param){0};
    fill_entry(view, parent, vnode, &found, entry);
}

/* Resolves the vnode's own path. Returns -ENOENT if that no longer means the vnode. */
static int find_self(sv_view *view, sv_vnode *vnode, const char *path, sv_found *found)
{
    int result = path ? sv_overlay_find(view->overlay, path, found) : -ENOENT;
    if (!path || !vnode->names || (result < 0 && result != -ENOENT))
        return result;
    return sv_resolve_confirm(view, vnode->names, result == 0 ? found : NULL) ? 0 : -ENOENT;
}

int sv_resolve_attributes(sv_view *view, sv_vnode *vnode, struct stat *st)
{
    sv_found found = {.node = vnode->node};
    if (vnode->node) {
        sv_node_stat(vnode->node, &found.st);
    } else if (vnode->fd >= 0) {
        if (fstat(vnode->fd, &found.st) < 0)
            return -errno;
        is_real_file(view, vnode, &found.st);
        if (!vnode->names && !vnode->stale)
            found.st.st_nlink = 0;
    } else {
        SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, vnode, NULL);
        int result = find_self(view, vnode, path, &found);
        if (result < 0 && result != -ENOENT)
            return result;
        if (result < 0) {
            if (S_ISREG(vnode->mode) || S_ISLNK(vnode->mode))
                return sv_resolve_stale(view);
            /* It is gone, but can still be a working directory or an open FIFO. */
            *st = (struct stat){.st_ino = vnode->ino,
                                .st_mode = vnode->mode,
                                .st_uid = view->uid,
                                .st_gid = vnode->gid};
            return 0;
        }
    }
    present(view, vnode, &found, st);
    return 0;
}

static int open_real(sv_view *view, sv_vnode *vnode)
{
    if (sv_vnode_resume(vnode))
        return 0;
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, vnode, NULL);
    struct stat st = {0};
    SV_AUTO_CLOSE int fd = path ? sv_file_open(view->overlay->real, path, &st) : -ENOENT;
    sv_vnodes_make_room(&view->vnodes, fd);
    if (fd == -EMFILE || fd == -ENFILE || fd == -EACCES || fd == -ENOMEM || fd == -EIO)
        return fd == -EMFILE ? -ENFILE : fd;
    if (fd < 0 || !is_real_file(view, vnode, &st)) {
        retire(view, vnode);
        return sv_resolve_stale(view);
    }
    if (vnode->fd < 0)
        vnode->fd = sv_fd_steal(&fd);
    return 0;
}

static void set_member(sv_table *table, sv_vnode *vnode, bool member)
{
    uint64_t hash = sv_table_hash_number((uintptr_t)vnode);
    sv_table_remove(table, hash, vnode);
    if (member)
        sv_table_insert(table, hash, vnode);
}

int sv_resolve_open(sv_view *view, sv_vnode *vnode, bool writes)
{
    sv_retry *retry = retry_of(view, sv_request_thread());
    bool insists = retry && (retry->held ? retry->held == vnode : !writes || vnode->opens);
    if (vnode->stale && !insists)
        return sv_resolve_stale(view);
    /* Without a name, an open file is being opened again through /proc. */
    bool settled = vnode->node || (vnode->fd >= 0 && (insists || !vnode->names));
    int result = settled ? 0 : open_real(view, vnode);
    if (result < 0)
        return result;
    vnode->opens++;
    if (writes && vnode->writers++ == 0) {
        set_member(&view->mappable, vnode, true);
        vnode->opened_seq = sv_journal_seq(view->overlay->journal);
        vnode->opened_ms = sv_time_monotonic_ms();
    }
    if (!vnode->node && vnode->names && vnode->names->parent->watch == SV_WATCH_FAILED) {
        if (!view->unwatched.count)
            sv_watch_wake(view);
        set_member(&view->unwatched, vnode, true);
    }
    if (retry)
        end_retry(view, retry);
    return 0;
}

void sv_resolve_close(sv_view *view, sv_vnode *vnode, bool writes)
{
    if (writes && --vnode->writers == 0) {
        set_member(&view->mappable, vnode, false);
        sv_fd_close(&view->bell);
    }
    if (--vnode->opens)
        return;
    if (view->unwatched.count)
        set_member(&view->unwatched, vnode, false);
    sv_vnode_rest(&view->vnodes, vnode);
    sv_vnode_drop_if_unused(&view->vnodes, vnode);
}

void sv_resolve_pinned(void *context, const char *path, sv_node *node, const struct stat *st)
{
    sv_view *view = context;
    sv_vnode *vnode = S_ISDIR(node->mode) ? NULL : sv_vnode_at(&view->vnodes, path);
    if (!vnode || vnode->node == node)
        return;
    const sv_vnode *wanted = pinning;
    bool rival = wanted && wanted != vnode && wanted->identity == vnode->identity;
    if (node->user || rival || !is_real_file(view, vnode, st))
        retire(view, vnode);
    else
        sv_vnode_bind(&view->vnodes, vnode, node);
}

int sv_resolve_pin(sv_view *view, sv_vnode *vnode, sv_pin_use use, sv_node **node)
{
    *node = vnode->node;
    if (vnode->node)
        return 0;
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, vnode, NULL);
    sv_found found;
    int result = find_self(view, vnode, path, &found);
    if (result == 0) {
        pinning = vnode;
        result = sv_overlay_pin(view->overlay, path, use, node);
        pinning = NULL;
        if (result < 0 || S_ISDIR(vnode->mode) || vnode->node)
            return result;
    } else if (result != -ENOENT) {
        return result;
    }
    /* A file that a person moved still has a name, where the change would have to show. */
    if (vnode->stale && (vnode->fd < 0 || fstat(vnode->fd, &found.st) < 0 || found.st.st_nlink))
        return sv_resolve_stale(view);
    if (vnode->fd < 0)
        return -ENOENT;
    /* The file is open and its name is gone, so, as on a disk, changes reach only its readers. */
    result = sv_overlay_pin_unnamed(view->overlay, vnode->fd, node);
    if (result == 0)
        sv_vnode_bind(&view->vnodes, vnode, *node);
    return result;
}
