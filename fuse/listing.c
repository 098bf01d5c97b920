/* Reading directories, without handles.
 *
 * An entry's cookie is a hash of its name, and entries are given in the order of their cookies. So
 * a cookie keeps its meaning whatever is added or removed, and a reader sees each entry once.
 */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "fuse/internal.h"
#include "lib/path.h"

enum {
    COOKIE_DOT = 1,
    COOKIE_DOT_DOT = 2,
};

static void clear(sv_listing *listing)
{
    free(listing->items);
    sv_buf_free(&listing->names);
    *listing = (sv_listing){0};
}

void sv_listing_forget(sv_view *view, const sv_vnode *dir)
{
    for (size_t i = 0; i < SV_COUNT(view->listings); i++)
        if (!dir || view->listings[i].dir == dir)
            clear(&view->listings[i]);
}

static void add_item(sv_listing *listing, const char *name, unsigned type, uint64_t cookie)
{
    *SV_APPEND(listing->items, listing->count) = (sv_listed){cookie, listing->names.size, type};
    sv_buf_add(&listing->names, name, strlen(name) + 1);
}

static void add_entry(void *listing, const char *name, unsigned type)
{
    add_item(listing, name, type, (sv_table_hash_text(0, name) >> 2) + COOKIE_DOT_DOT + 1);
}

static int by_cookie(const void *left, const void *right)
{
    uint64_t a = ((const sv_listed *)left)->cookie;
    uint64_t b = ((const sv_listed *)right)->cookie;
    return (a > b) - (a < b);
}

/* A listing lasts from a reader's first request to its last, unless others push it out. */
static int get_listing(sv_view *view, const sv_vnode *dir, const char *path, bool fresh,
                       sv_listing **out)
{
    if (fresh)
        sv_listing_forget(view, dir);
    sv_listing *listing = NULL;
    for (size_t i = 0; i < SV_COUNT(view->listings); i++) {
        *out = &view->listings[i];
        if ((*out)->dir == dir)
            return 0;
        listing = (*out)->dir ? listing : *out;
    }
    if (!listing)
        listing = &view->listings[view->next_listing++ % SV_COUNT(view->listings)];
    clear(listing);
    add_item(listing, ".", DT_DIR, COOKIE_DOT);
    add_item(listing, "..", DT_DIR, COOKIE_DOT_DOT);
    int result = sv_overlay_list(view->overlay, path, add_entry, listing);
    qsort(listing->items, listing->count, sizeof(sv_listed), by_cookie);
    listing->dir = result == 0 ? dir : NULL;
    *out = listing;
    return result;
}

static size_t first_after(const sv_listing *listing, uint64_t cookie)
{
    size_t low = 0;
    for (size_t high = listing->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (listing->items[middle].cookie <= cookie)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    fuse_req_t req;
    sv_view *view;
    sv_vnode *dir;
    const char *path;
    int real_dir;
    bool plus;
} reading;

/* Returns false for an entry that has gone since it was listed. */
static bool describe(const reading *read, const sv_listed *item, const char *name,
                     struct fuse_entry_param *entry)
{
    sv_view *view = read->view;
    int result = 0;
    if (item->cookie <= COOKIE_DOT_DOT) {
        bool up = item->cookie == COOKIE_DOT_DOT && read->dir->names;
        entry->attr.st_ino = up ? read->dir->names->parent->ino : read->dir->ino;
    } else if (read->plus) {
        result = sv_resolve_name(view, read->dir, read->real_dir, name, entry);
    } else {
        SV_AUTO_FREE char *path = sv_path_join(read->path, name);
        sv_found found = {0};
        result = sv_overlay_find_in(view->overlay, read->real_dir, path, &found);
        entry->attr = found.st;
        if (!found.node)
            entry->attr.st_ino = sv_overlay_shown_ino(view->overlay, &found.st);
    }
    /* Readers skip an entry without an inode number. */
    entry->attr.st_ino = SV_MAX(entry->attr.st_ino, 1);
    if (!entry->attr.st_mode)
        entry->attr.st_mode = DTTOIF(item->type);
    return result != -ENOENT;
}

static size_t add_to_reply(const reading *read, char *at, size_t room, const char *name,
                           const struct fuse_entry_param *entry, uint64_t cookie)
{
    return read->plus ? fuse_add_direntry_plus(read->req, at, room, name, entry, (off_t)cookie)
                      : fuse_add_direntry(read->req, at, room, name, &entry->attr, (off_t)cookie);
}

static size_t fill_reply(const reading *read, const sv_listing *listing, size_t next, char *reply,
                         size_t size)
{
    size_t used = 0;
    for (; next < listing->count; next++) {
        const sv_listed *item = &listing->items[next];
        const char *name = listing->names.data + item->name;
        struct fuse_entry_param entry = {0};
        /* Measured first: looking it up counts a reference that the kernel has to get. */
        if (add_to_reply(read, NULL, 0, name, &entry, 0) > size - used)
            break;
        if (describe(read, item, name, &entry))
            used += add_to_reply(read, reply + used, size - used, name, &entry, item->cookie);
    }
    return used;
}

static void read_directory(fuse_req_t req, fuse_ino_t ino, size_t size, off_t cookie, bool plus)
{
    sv_view *view = sv_request_view(req);
    sv_vnode *dir = sv_view_vnode(view, ino);
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, dir, NULL);
    sv_listing *listing = NULL;
    int result = path ? get_listing(view, dir, path, cookie == 0, &listing) : -ENOENT;
    if (result < 0) {
        fuse_reply_err(req, -result);
        return;
    }
    size_t next = first_after(listing, (uint64_t)cookie);
    SV_AUTO_CLOSE int real_dir =
        next < listing->count ? sv_overlay_open_real_dir(view->overlay, path, O_PATH) : -ENOENT;
    if (real_dir < 0 && real_dir != -ENOENT) {
        fuse_reply_err(req, -real_dir);
        return;
    }
    const reading read = {req, view, dir, path, SV_MAX(real_dir, -1), plus};
    char *reply = sv_view_block(view, size);
    size_t used = fill_reply(&read, listing, next, reply, size);
    if (!used)
        clear(listing);
    fuse_reply_buf(req, reply, used);
}

static void on_readdir(fuse_req_t req, fuse_ino_t ino, size_t size, off_t cookie,
                       SV_UNUSED struct fuse_file_info *file)
{
    read_directory(req, ino, size, cookie, false);
}

static void on_readdirplus(fuse_req_t req, fuse_ino_t ino, size_t size, off_t cookie,
                           SV_UNUSED struct fuse_file_info *file)
{
    read_directory(req, ino, size, cookie, true);
}

/* After this answer the kernel opens directories by itself, and caches their entries. */
static void on_opendir(fuse_req_t req, SV_UNUSED fuse_ino_t ino,
                       SV_UNUSED struct fuse_file_info *file)
{
    fuse_reply_err(req, ENOSYS);
}

void sv_listing_add_operations(struct fuse_lowlevel_ops *operations)
{
    operations->opendir = on_opendir;
    operations->readdir = on_readdir;
    operations->readdirplus = on_readdirplus;
}
