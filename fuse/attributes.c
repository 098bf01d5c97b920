/* Requests on a file's attributes. There are no extended ones: libfuse's ENOSYS spares every write
 * a request for security.capability. */
#include <sys/statvfs.h>

#include "fuse/internal.h"
#include "lib/clock.h"
#include "lib/path.h"

#define SETS_OWNER (FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID)
#define SETS_TIMES (FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME)

static void reply_attributes(fuse_req_t req, sv_view *view, sv_vnode *vnode, int result)
{
    struct stat st;
    if (result == 0)
        result = sv_resolve_attributes(view, vnode, &st);
    if (result < 0)
        fuse_reply_err(req, -result);
    else
        fuse_reply_attr(req, &st, sv_resolve_timeout(vnode));
}

static void on_getattr(fuse_req_t req, fuse_ino_t ino, SV_UNUSED struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    reply_attributes(req, view, sv_view_vnode(view, ino), 0);
}

static struct timespec time_to_set(int sets, int given, int now, struct timespec wanted,
                                   struct timespec old)
{
    return sets & now ? sv_time_split(sv_time_now()) : sets & given ? wanted : old;
}

/* Lists the records that a setattr comes to, given the attributes that the file has. */
static size_t plan_changes(const struct stat *old, const struct stat *wanted, int sets,
                           sv_record records[4])
{
    size_t count = 0;
    /* A chown to -1 and -1 asks for nothing, and still changes the ctime. */
    if ((sets & SETS_OWNER) || !(sets & (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_SIZE | SETS_TIMES)))
        records[count++] = (sv_record){
            .op = SV_OP_CHOWN,
            .uid = sets & FUSE_SET_ATTR_UID ? wanted->st_uid : old->st_uid,
            .gid = sets & FUSE_SET_ATTR_GID ? wanted->st_gid : old->st_gid,
        };
    if (sets & FUSE_SET_ATTR_MODE)
        records[count++] = (sv_record){.op = SV_OP_CHMOD, .mode = wanted->st_mode & 07777};
    if (sets & FUSE_SET_ATTR_SIZE)
        records[count++] = (sv_record){.op = SV_OP_TRUNCATE, .size = (uint64_t)wanted->st_size};
    else if (sets & SETS_TIMES)
        records[count++] = (sv_record){
            .op = SV_OP_UTIMES,
            .atime = time_to_set(sets, FUSE_SET_ATTR_ATIME, FUSE_SET_ATTR_ATIME_NOW,
                                 wanted->st_atim, old->st_atim),
            .mtime = time_to_set(sets, FUSE_SET_ATTR_MTIME, FUSE_SET_ATTR_MTIME_NOW,
                                 wanted->st_mtim, old->st_mtim),
        };
    return count;
}

static int set_attributes(sv_view *view, sv_vnode *vnode, const struct stat *wanted, int sets)
{
    bool empties = (sets & FUSE_SET_ATTR_SIZE) && wanted->st_size == 0;
    sv_node *node = NULL;
    struct stat old;
    int result = SV_RESTARTING(
        sv_resolve_pin(view, vnode, empties ? SV_PIN_FOR_TRUNCATION : SV_PIN_WHOLE, &node));
    if (result < 0 || !node)
        return result;
    uint64_t id = node->id;
    result = sv_resolve_attributes(view, vnode, &old);
    sv_record records[4];
    size_t count = result == 0 ? plan_changes(&old, wanted, sets, records) : 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        records[i].node = id;
        result = records[i].op == SV_OP_TRUNCATE
                     ? sv_overlay_truncate(view->overlay, node, records[i].size)
                     : sv_overlay_append(view->overlay, &records[i]);
    }
    return result;
}

static void on_setattr(fuse_req_t req, fuse_ino_t ino, struct stat *wanted, int sets,
                       struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    sv_vnode *vnode = sv_view_vnode(view, ino);
    /* With a handle, the guard was asked when the file was opened. */
    int result = file ? 0
                 : vnode->stale && !vnode->writers
                     ? sv_resolve_stale(view)
                     : sv_guard_vnode(view, vnode, SV_GUARD_WRITE, "setattr");
    reply_attributes(req, view, vnode,
                     result < 0 ? result : set_attributes(view, vnode, wanted, sets));
}

static int read_target(sv_view *view, sv_vnode *vnode, char **target)
{
    if (vnode->node) {
        *target = sv_strdup(vnode->node->target);
        return *target ? 0 : -EINVAL;
    }
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, vnode, NULL);
    int result = path ? sv_path_read_link(view->overlay->real, path, target) : -ENOENT;
    /* The kernel keeps the answer, so it has to be this very link's. */
    struct stat st;
    int current = sv_resolve_attributes(view, vnode, &st);
    return current < 0 ? current : result;
}

static void on_readlink(fuse_req_t req, fuse_ino_t ino)
{
    sv_view *view = sv_request_view(req);
    SV_AUTO_FREE char *target = NULL;
    int result = read_target(view, sv_view_vnode(view, ino), &target);
    if (result < 0)
        fuse_reply_err(req, -result);
    else
        fuse_reply_readlink(req, target);
}

static void on_statfs(fuse_req_t req, SV_UNUSED fuse_ino_t ino)
{
    struct statvfs space;
    if (fstatvfs(sv_request_view(req)->options.state, &space) < 0) {
        fuse_reply_err(req, errno);
        return;
    }
    space.f_namemax = NAME_MAX;
    fuse_reply_statfs(req, &space);
}

void sv_attributes_add_operations(struct fuse_lowlevel_ops *operations)
{
    operations->getattr = on_getattr;
    operations->setattr = on_setattr;
    operations->readlink = on_readlink;
    operations->statfs = on_statfs;
}
