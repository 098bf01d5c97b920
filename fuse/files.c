/* Requests on a file's contents. There is no handler for flush or for locks: libfuse's ENOSYS makes
 * the kernel stop asking, and keep the locks itself. */
#include <fcntl.h>
#include <sys/uio.h>

#include "fuse/internal.h"
#include "journal/objects.h"

/* What a file handle remembers. */
enum {
    HANDLE_WRITES = 1,
    HANDLE_DIRECT = 2,
};

static void choose_caching(const sv_view *view, const sv_vnode *vnode, struct fuse_file_info *file)
{
    int access = file->flags & O_ACCMODE;
    /* A lone writer gains nothing from a copy in the page cache. But the kernel clears setuid bits
     * only on the way through it. */
    file->direct_io = view->direct_writes && access == O_WRONLY && vnode->opens == 1 &&
                      !(vnode->mode & (S_ISUID | S_ISGID));
    file->keep_cache = true;
    file->fh = (access != O_RDONLY ? HANDLE_WRITES : 0U) | (file->direct_io ? HANDLE_DIRECT : 0U);
}

/* A file is pinned when it is opened for writing. At its first write would be too late: a mapped
 * page from before a person's edit would be laid over a base from after it, and a file that a
 * person had moved meanwhile would have no path to be pinned at. */
static int prepare_writing(sv_view *view, sv_vnode *vnode, bool truncates, uid_t caller)
{
    sv_node *node = NULL;
    sv_pin_use use = truncates ? SV_PIN_FOR_TRUNCATION : SV_PIN_WHOLE;
    int result = SV_RESTARTING(sv_resolve_pin(view, vnode, use, &node));
    if (result < 0 || !node || !truncates)
        return result;
    result = sv_overlay_truncate(view->overlay, node, 0);
    uint32_t privileges = node->mode & (S_ISUID | (node->mode & S_IXGRP ? S_ISGID : 0));
    if (result < 0 || !privileges || caller == 0)
        return result;
    sv_notify_attributes(view, vnode);
    return sv_overlay_append(
        view->overlay,
        &(sv_record){.op = SV_OP_CHMOD, .node = node->id, .mode = node->mode & ~privileges});
}

/* Reads from the page cache alone; -EAGAIN if the disk is needed. */
static ssize_t read_cached(int fd, char *bytes, size_t size, off_t at)
{
    size_t done = 0;
    for (ssize_t count = 1; count && done < size; done += (size_t)count) {
        count = preadv2(fd, &(struct iovec){bytes + done, size - done}, 1, at + (off_t)done,
                        RWF_NOWAIT);
        if (count < 0)
            return errno == EOPNOTSUPP ? sv_fd_read_at(fd, bytes, size, (uint64_t)at) : -errno;
    }
    return (ssize_t)done;
}

/* Hands a small file to the kernel at its first open. A read request would cost as much, and also
 * make the kernel doubt the atime, and ask again at the next stat. Storing waits for locked pages,
 * so it is safe only while no other open can have a read under way. */
static void prime_cache(sv_view *view, sv_vnode *vnode)
{
    bool wanted = !vnode->node && !vnode->readable && vnode->opens == 1 && vnode->small;
    char *bytes = wanted ? sv_view_block(view, SV_VNODE_SMALL + 1) : NULL;
    ssize_t size = wanted ? read_cached(vnode->fd, bytes, SV_VNODE_SMALL + 1, 0) : 0;
    if (size <= 0 || size > SV_VNODE_SMALL)
        return;
    struct fuse_bufvec contents = FUSE_BUFVEC_INIT((size_t)size);
    contents.buf[0].mem = bytes;
    fuse_lowlevel_notify_store(view->session, sv_view_ino(view, vnode), 0, &contents, 0);
}

static void on_open(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    sv_vnode *vnode = sv_view_vnode(view, ino);
    bool reads = (file->flags & O_ACCMODE) != O_WRONLY;
    bool writes = (file->flags & O_ACCMODE) != O_RDONLY;
    bool truncates = file->flags & O_TRUNC;
    unsigned access = (reads ? SV_GUARD_READ : 0U) | (writes || truncates ? SV_GUARD_WRITE : 0U);
    int result = sv_guard_vnode(view, vnode, access, "open");
    if (result == 0)
        result = sv_resolve_open(view, vnode, writes);
    if (result < 0) {
        fuse_reply_err(req, -result);
        return;
    }
    if (!writes && !truncates)
        prime_cache(view, vnode);
    vnode->readable |= reads;
    if (writes || truncates)
        result = prepare_writing(view, vnode, truncates, fuse_req_ctx(req)->uid);
    choose_caching(view, vnode, file);
    if (result < 0)
        fuse_reply_err(req, -result);
    if (result < 0 || fuse_reply_open(req, file) < 0)
        sv_resolve_close(view, vnode, writes);
}

static void on_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    struct fuse_entry_param entry;
    int result =
        sv_names_make(req, parent, name, (sv_new_file){.mode = S_IFREG | (mode & 07777)}, &entry);
    /* The name has appeared from outside: have the kernel look again, and open that. */
    if (result == -EEXIST && !(file->flags & O_EXCL))
        result = sv_resolve_stale(view);
    if (result < 0) {
        fuse_reply_err(req, -result);
        return;
    }
    sv_vnode *vnode = sv_view_vnode(view, entry.ino);
    bool writes = (file->flags & O_ACCMODE) != O_RDONLY;
    sv_resolve_open(view, vnode, writes);
    vnode->opened_seq = 0; /* making it was the first change */
    vnode->readable = true;
    choose_caching(view, vnode, file);
    if (fuse_reply_create(req, &entry, file) < 0)
        sv_resolve_close(view, vnode, writes);
}

void sv_files_finish_release(sv_view *view)
{
    fuse_req_t req = SV_STEAL(view->release);
    if (!req)
        return;
    sv_resolve_close(view, view->released, false);
    fuse_reply_err(req, 0);
}

/* No one waits for a release, and a reader's next open is right behind it. So it is put off until
 * that has been answered, and is then done while the reader wakes up. */
static void on_release(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    sv_vnode *vnode = sv_view_vnode(view, ino);
    if (vnode->node) {
        sv_resolve_close(view, vnode, file->fh & HANDLE_WRITES);
        fuse_reply_err(req, 0);
        return;
    }
    sv_files_finish_release(view);
    view->release = req;
    view->released = vnode;
}

static void reply_bytes(fuse_req_t req, const char *bytes, ssize_t size)
{
    if (size < 0)
        fuse_reply_err(req, (int)-size);
    else
        fuse_reply_buf(req, bytes, (size_t)size);
}

static ssize_t read_node(sv_view *view, const sv_node *node, char *bytes, size_t size, uint64_t at)
{
    size = at < node->size ? SV_MIN(size, node->size - at) : 0;
    int result = sv_objects_read(sv_journal_objects(view->overlay->journal), &node->content, at,
                                 bytes, size);
    return result < 0 ? result : (ssize_t)size;
}

static void read_from_disk(fuse_req_t req, sv_view *view, sv_vnode *vnode, size_t size, off_t at)
{
    SV_AUTO_FREE char *bytes = sv_realloc(NULL, size, 1);
    int fd = vnode->fd;
    vnode->opens++;
    sv_loop_step_aside(view);
    ssize_t count = sv_fd_read_at(fd, bytes, size, (uint64_t)at);
    sv_loop_step_back(view);
    if (vnode->node)
        count = read_node(view, vnode->node, bytes, size, (uint64_t)at);
    reply_bytes(req, bytes, count);
    sv_resolve_close(view, vnode, false);
}

static void on_read(fuse_req_t req, fuse_ino_t ino, size_t size, off_t at,
                    SV_UNUSED struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    sv_vnode *vnode = sv_view_vnode(view, ino);
    char *bytes = sv_view_block(view, size);
    ssize_t count = vnode->node ? read_node(view, vnode->node, bytes, size, (uint64_t)at)
                                : read_cached(vnode->fd, bytes, size, at);
    if (count == -EAGAIN)
        read_from_disk(req, view, vnode, size, at);
    else
        reply_bytes(req, bytes, count);
}

static void on_write(fuse_req_t req, fuse_ino_t ino, const char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    sv_vnode *vnode = sv_view_vnode(view, ino);
    sv_node *node = vnode->node;
    /* The kernel's idea of the end can be from before a person's edit. */
    uint64_t at = (file->flags & O_APPEND) && !file->writepage ? node->size : (uint64_t)offset;
    int result = sv_overlay_write(view->overlay, node, bytes, size, at);
    if (at != (uint64_t)offset || ((file->fh & HANDLE_DIRECT) && vnode->opens > 1))
        sv_notify_contents(view, vnode);
    if (result < 0)
        fuse_reply_err(req, -result);
    else
        fuse_reply_write(req, size);
}

static void on_fsync(fuse_req_t req, SV_UNUSED fuse_ino_t ino, SV_UNUSED int data_only,
                     SV_UNUSED struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    fuse_reply_err(req, view->options.syncs ? -sv_journal_sync(view->overlay->journal) : 0);
}

/* No space is set aside, since every write is appended anyway. */
static int allocate(sv_view *view, sv_node *node, int mode, uint64_t at, uint64_t size)
{
    int clears = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE;
    if (mode & ~(clears | FALLOC_FL_KEEP_SIZE))
        return -EOPNOTSUPP;
    int result = 0;
    if (mode & clears)
        result = sv_overlay_append(
            view->overlay,
            &(sv_record){.op = SV_OP_PUNCH, .node = node->id, .offset = at, .size = size});
    if (result == 0 && !(mode & FALLOC_FL_KEEP_SIZE) && at + size > node->size)
        result = sv_overlay_truncate(view->overlay, node, at + size);
    return result;
}

static void on_fallocate(fuse_req_t req, fuse_ino_t ino, int mode, off_t at, off_t size,
                         SV_UNUSED struct fuse_file_info *file)
{
    sv_view *view = sv_request_view(req);
    fuse_reply_err(
        req, -allocate(view, sv_view_vnode(view, ino)->node, mode, (uint64_t)at, (uint64_t)size));
}

static void on_ioctl(fuse_req_t req, SV_UNUSED fuse_ino_t ino, SV_UNUSED unsigned command,
                     SV_UNUSED void *argument, SV_UNUSED struct fuse_file_info *file,
                     SV_UNUSED unsigned flags, SV_UNUSED const void *input,
                     SV_UNUSED size_t input_size, SV_UNUSED size_t output_size)
{
    fuse_reply_err(req, ENOTTY);
}

void sv_files_add_operations(struct fuse_lowlevel_ops *operations)
{
    operations->open = on_open;
    operations->create = on_create;
    operations->release = on_release;
    operations->read = on_read;
    operations->write = on_write;
    operations->fsync = on_fsync;
    operations->fsyncdir = on_fsync;
    operations->fallocate = on_fallocate;
    operations->ioctl = on_ioctl;
}
