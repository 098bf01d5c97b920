/* Requests that look up, make, move and remove names. */
#include <stdio.h>

#include "fuse/internal.h"
#include "lib/path.h"

static void reply_entry(fuse_req_t req, int result, const struct fuse_entry_param *entry)
{
    if (result < 0)
        fuse_reply_err(req, -result);
    else
        fuse_reply_entry(req, entry);
}

static void on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    sv_view *view = sv_request_view(req);
    struct fuse_entry_param entry;
    int result = sv_resolve_name(view, sv_view_vnode(view, parent), SV_ANY_DIR, name, &entry);
    /* An entry without a node lets the kernel remember that the name is missing. */
    reply_entry(req, result == -ENOENT ? 0 : result, &entry);
}

static void on_forget_multi(fuse_req_t req, size_t count, struct fuse_forget_data *forgets)
{
    sv_view *view = sv_request_view(req);
    for (size_t i = 0; i < count; i++) {
        sv_vnode *vnode = sv_view_vnode(view, forgets[i].ino);
        vnode->lookups -= SV_MIN(vnode->lookups, forgets[i].nlookup);
        if (!vnode->lookups)
            sv_listing_forget(view, vnode);
        sv_vnode_drop_if_unused(&view->vnodes, vnode);
    }
    fuse_reply_none(req);
}

static void on_forget(fuse_req_t req, fuse_ino_t ino, uint64_t count)
{
    on_forget_multi(req, 1, &(struct fuse_forget_data){ino, count});
}

static int child_path(sv_view *view, const sv_vnode *parent, const char *name, char **path)
{
    *path = sv_vnode_path(&view->vnodes, parent, name);
    if (!*path)
        return parent->stale ? sv_resolve_stale(view) : -ENOENT;
    return sv_path_name_valid(name) ? 0 : -ENAMETOOLONG;
}

static int make(sv_view *view, sv_vnode *parent, const char *name, const sv_new_file *file,
                sv_node **node)
{
    SV_AUTO_FREE char *path = NULL;
    int result = child_path(view, parent, name, &path);
    if (result == 0)
        result = sv_guard_path(view, path, S_ISDIR(file->mode), SV_GUARD_WRITE, "create");
    if (result == 0)
        result = sv_overlay_make(view->overlay, path, file, node);
    /* The kernel took the name for free, so a person has only just made it. */
    if (result == -EEXIST)
        sv_notify_entry(view, parent, name);
    return result;
}

int sv_names_make(fuse_req_t req, fuse_ino_t parent, const char *name, sv_new_file file,
                  struct fuse_entry_param *entry)
{
    sv_view *view = sv_request_view(req);
    sv_vnode *dir = sv_view_vnode(view, parent);
    file.uid = fuse_req_ctx(req)->uid;
    file.gid = dir->mode & S_ISGID ? dir->gid : fuse_req_ctx(req)->gid;
    if (S_ISDIR(file.mode))
        file.mode |= dir->mode & S_ISGID;
    sv_node *node = NULL;
    int result = SV_RESTARTING(make(view, dir, name, &file, &node));
    if (result == 0)
        sv_resolve_made(view, dir, name, node, entry);
    return result;
}

static void reply_made(fuse_req_t req, fuse_ino_t parent, const char *name, sv_new_file file)
{
    struct fuse_entry_param entry;
    reply_entry(req, sv_names_make(req, parent, name, file, &entry), &entry);
}

static void on_mknod(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode, dev_t rdev)
{
    reply_made(req, parent, name, (sv_new_file){.mode = mode, .rdev = rdev});
}

static void on_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode)
{
    reply_made(req, parent, name, (sv_new_file){.mode = S_IFDIR | (mode & 07777)});
}

static void on_symlink(fuse_req_t req, const char *target, fuse_ino_t parent, const char *name)
{
    reply_made(req, parent, name, (sv_new_file){.mode = S_IFLNK | 0777, .target = target});
}

static int link_vnode(sv_view *view, sv_vnode *vnode, sv_vnode *parent, const char *name)
{
    SV_AUTO_FREE char *path = NULL;
    sv_node *node = NULL;
    int result = vnode->stale ? sv_resolve_stale(view) : child_path(view, parent, name, &path);
    if (result == 0)
        result = sv_guard_vnode(view, vnode, SV_GUARD_READ | SV_GUARD_WRITE, "link");
    if (result == 0)
        result = sv_guard_path(view, path, false, SV_GUARD_WRITE, "link");
    if (result == 0)
        result = sv_resolve_pin(view, vnode, SV_PIN_WHOLE, &node);
    return result < 0 ? result : sv_overlay_link(view->overlay, node, path);
}

static void on_link(fuse_req_t req, fuse_ino_t ino, fuse_ino_t parent, const char *name)
{
    sv_view *view = sv_request_view(req);
    sv_vnode *vnode = sv_view_vnode(view, ino);
    sv_vnode *dir = sv_view_vnode(view, parent);
    struct fuse_entry_param entry;
    int result = SV_RESTARTING(link_vnode(view, vnode, dir, name));
    if (result == 0)
        sv_resolve_made(view, dir, name, vnode->node, &entry);
    reply_entry(req, result, &entry);
}

/* Takes a name from its vnode, as the kernel is about to. */
static sv_vnode *take_name(sv_view *view, sv_vnode *parent, const char *name)
{
    sv_vname *vname = sv_vname_find(&view->vnodes, parent, name);
    sv_vnode *vnode = vname ? vname->vnode : NULL;
    if (vname)
        sv_vname_remove(&view->vnodes, vname);
    return vnode;
}

/* The agent's own file can have covered one that a person made since, which now shows. */
static void announce_uncovered(sv_view *view, sv_vnode *parent, const char *name, const char *path)
{
    sv_found found;
    if (parent->watch != SV_WATCH_NONE && sv_overlay_find(view->overlay, path, &found) == 0) {
        sv_notify_entry(view, parent, name);
        sv_notify_contents(view, parent);
    }
}

static int remove_name(sv_view *view, sv_vnode *parent, const char *name, bool is_dir)
{
    SV_AUTO_FREE char *path = NULL;
    int result = child_path(view, parent, name, &path);
    if (result == 0)
        result = sv_guard_removal(view, path, is_dir ? "rmdir" : "unlink");
    if (result == 0)
        result = sv_overlay_remove(view->overlay, path, is_dir);
    if (result < 0)
        return result;
    take_name(view, parent, name);
    announce_uncovered(view, parent, name, path);
    return 0;
}

static void on_unlink(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    sv_view *view = sv_request_view(req);
    fuse_reply_err(req,
                   -SV_RESTARTING(remove_name(view, sv_view_vnode(view, parent), name, false)));
}

static void on_rmdir(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    sv_view *view = sv_request_view(req);
    fuse_reply_err(req, -SV_RESTARTING(remove_name(view, sv_view_vnode(view, parent), name, true)));
}

/* Without a vnode, the kernel is moving an entry that was already wrong. */
static void give_name(sv_view *view, sv_vnode *parent, const char *name, sv_vnode *vnode)
{
    if (!vnode) {
        sv_notify_entry(view, parent, name);
        return;
    }
    sv_vname_add(&view->vnodes, parent, name, vnode);
    if (!S_ISDIR(vnode->mode))
        return;
    sv_watch_moved(view, vnode);
    /* The kernel would keep the listing, and with it the old "..". */
    sv_notify_contents(view, vnode);
}

static int move(sv_view *view, sv_vnode *parent, const char *name, sv_vnode *to_parent,
                const char *to_name, unsigned flags)
{
    SV_AUTO_FREE char *from = NULL;
    SV_AUTO_FREE char *to = NULL;
    bool exchange = flags & RENAME_EXCHANGE;
    int result = child_path(view, parent, name, &from);
    if (result == 0)
        result = child_path(view, to_parent, to_name, &to);
    if (result == 0)
        result = sv_guard_move(view, from, to);
    if (result == 0)
        result = exchange ? sv_guard_move(view, to, from) : sv_guard_removal(view, to, "rename");
    if (result == 0)
        result = sv_overlay_rename(view->overlay, from, to, flags);
    if (result < 0)
        return result;

    sv_vnode *moved = take_name(view, parent, name);
    sv_vnode *other = take_name(view, to_parent, to_name);
    give_name(view, to_parent, to_name, moved);
    if (exchange)
        give_name(view, parent, name, other);
    else
        announce_uncovered(view, parent, name, from);
    return 0;
}

static void on_rename(fuse_req_t req, fuse_ino_t parent, const char *name, fuse_ino_t to_parent,
                      const char *to_name, unsigned flags)
{
    sv_view *view = sv_request_view(req);
    fuse_reply_err(req, -SV_RESTARTING(move(view, sv_view_vnode(view, parent), name,
                                            sv_view_vnode(view, to_parent), to_name, flags)));
}

void sv_names_add_operations(struct fuse_lowlevel_ops *operations)
{
    operations->lookup = on_lookup;
    operations->forget = on_forget;
    operations->forget_multi = on_forget_multi;
    operations->mknod = on_mknod;
    operations->mkdir = on_mkdir;
    operations->symlink = on_symlink;
    operations->link = on_link;
    operations->unlink = on_unlink;
    operations->rmdir = on_rmdir;
    operations->rename = on_rename;
}
