#include "fuse/vnode.h"

#include <limits.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>
#include <xxhash.h>

#include "lib/path.h"

#define MOST_IDLE_DESCRIPTORS 65536

typedef struct {
    const sv_vnode *parent;
    const char *name;
} name_key;

static uint64_t name_hash(const sv_vnode *parent, const char *name)
{
    return sv_table_hash_text((uintptr_t)parent, name);
}

static uint64_t address_hash(const sv_vnode *vnode)
{
    return sv_table_hash_number((uintptr_t)vnode);
}

static bool is_name(const void *item, const void *key)
{
    const sv_vname *vname = item;
    const name_key *wanted = key;
    return vname->parent == wanted->parent && strcmp(vname->name, wanted->name) == 0;
}

static bool has_identity(const void *item, const void *key)
{
    return ((const sv_vnode *)item)->identity == *(const uint64_t *)key;
}

static bool has_watch(const void *item, const void *key)
{
    return ((const sv_vnode *)item)->watch == *(const int *)key;
}

uint64_t sv_stat_identity(const struct stat *st)
{
    const uint64_t parts[] = {st->st_dev, st->st_ino, st->st_mode & S_IFMT};
    return XXH3_64bits(parts, sizeof parts);
}

uint64_t sv_stat_stamp(const struct stat *st)
{
    const int64_t parts[] = {st->st_size,         st->st_mode,        st->st_mtim.tv_sec,
                             st->st_mtim.tv_nsec, st->st_ctim.tv_sec, st->st_ctim.tv_nsec};
    return XXH3_64bits(parts, sizeof parts);
}

sv_vnode *sv_vnode_new(mode_t mode)
{
    sv_vnode *vnode = sv_alloc(sizeof *vnode);
    vnode->mode = mode;
    vnode->fd = vnode->idle_fd = -1;
    return vnode;
}

void sv_vnodes_init(sv_vnodes *vnodes, sv_tree *tree)
{
    *vnodes = (sv_vnodes){.tree = tree, .inotify = -1, .descriptors = getdtablesize()};
    vnodes->root = sv_vnode_new(S_IFDIR);
    vnodes->root->lookups = 1;
}

static void free_vnode(sv_vnodes *vnodes, sv_vnode *vnode)
{
    if (vnode->node)
        sv_tree_let_go(vnodes->tree, vnode->node);
    sv_fd_close(&vnode->fd);
    sv_fd_close(&vnode->idle_fd);
    free(vnode);
}

void sv_vnodes_free(sv_vnodes *vnodes)
{
    sv_vname *vname;
    sv_vnode *vnode;
    for (size_t at = 0; (vname = sv_table_next(&vnodes->names, &at));) {
        sv_vname **link = &vname->vnode->names;
        while (*link != vname)
            link = &(*link)->next_name;
        *link = vname->next_name;
        if (!vname->vnode->names)
            free_vnode(vnodes, vname->vnode);
        free(vname);
    }
    for (size_t at = 0; (vnode = sv_table_next(&vnodes->unnamed, &at));)
        free_vnode(vnodes, vnode);
    free_vnode(vnodes, vnodes->root);
    sv_table_free(&vnodes->names);
    sv_table_free(&vnodes->unnamed);
    sv_table_free(&vnodes->linked);
    sv_table_free(&vnodes->watched);
}

/* The kernel gives out the lowest free number, so a descriptor tells how many are in use. */
void sv_vnode_rest(sv_vnodes *vnodes, sv_vnode *vnode)
{
    bool watched = vnode->names && vnode->names->parent->watch > 0;
    if (watched && !vnode->node && vnode->fd >= 0 && vnode->idle_fd < 0 &&
        vnode->fd < SV_MIN(vnodes->descriptors / 4 * 3, MOST_IDLE_DESCRIPTORS)) {
        vnode->idle_fd = sv_fd_steal(&vnode->fd);
        vnodes->has_idle = true;
    }
    sv_fd_close(&vnode->fd);
}

/* Replacing, moving or removing the file changes its ctime, and so its stamp. */
bool sv_vnode_resume(sv_vnode *vnode)
{
    struct stat st;
    SV_AUTO_CLOSE int fd = sv_fd_steal(&vnode->idle_fd);
    if (fd < 0 || vnode->fd >= 0 || fstat(fd, &st) < 0 || !st.st_nlink ||
        sv_stat_stamp(&st) != vnode->stamp)
        return false;
    vnode->fd = sv_fd_steal(&fd);
    return true;
}

void sv_vnodes_make_room(sv_vnodes *vnodes, int fd)
{
    if (!vnodes->has_idle || fd < vnodes->descriptors / 8 * 7)
        return;
    const sv_vname *vname;
    for (size_t at = 0; (vname = sv_table_next(&vnodes->names, &at));)
        sv_fd_close(&vname->vnode->idle_fd);
    vnodes->has_idle = false;
}

sv_vnode *sv_vnode_find_linked(const sv_vnodes *vnodes, uint64_t identity)
{
    return sv_table_find(&vnodes->linked, identity, has_identity, &identity);
}

void sv_vnode_set_linked(sv_vnodes *vnodes, sv_vnode *vnode, bool linked)
{
    sv_table_remove(&vnodes->linked, vnode->identity, vnode);
    if (linked)
        sv_table_insert(&vnodes->linked, vnode->identity, vnode);
}

void sv_vnode_bind(sv_vnodes *vnodes, sv_vnode *vnode, sv_node *node)
{
    sv_vnode_set_linked(vnodes, vnode, false);
    sv_fd_close(&vnode->idle_fd);
    vnode->node = node;
    node->user = vnode;
}

sv_vnode *sv_vnode_find_watched(const sv_vnodes *vnodes, int watch)
{
    return sv_table_find(&vnodes->watched, sv_table_hash_number((uint64_t)watch), has_watch,
                         &watch);
}

void sv_vnode_set_watch(sv_vnodes *vnodes, sv_vnode *vnode, int watch)
{
    if (vnode->watch == watch)
        return;
    if (vnode->watch > 0) {
        sv_table_remove(&vnodes->watched, sv_table_hash_number((uint64_t)vnode->watch), vnode);
        inotify_rm_watch(vnodes->inotify, vnode->watch);
    }
    vnode->watch = watch;
    if (watch <= 0)
        return;
    /* A real directory that was moved takes its watch along to its new path. */
    sv_vnode *earlier = sv_vnode_find_watched(vnodes, watch);
    if (earlier) {
        sv_table_remove(&vnodes->watched, sv_table_hash_number((uint64_t)watch), earlier);
        earlier->watch = SV_WATCH_FAILED;
    }
    sv_table_insert(&vnodes->watched, sv_table_hash_number((uint64_t)watch), vnode);
}

sv_vname *sv_vname_find(const sv_vnodes *vnodes, const sv_vnode *parent, const char *name)
{
    if (!parent->children)
        return NULL;
    return sv_table_find(&vnodes->names, name_hash(parent, name), is_name,
                         &(name_key){parent, name});
}

void sv_vname_add(sv_vnodes *vnodes, sv_vnode *parent, const char *name, sv_vnode *vnode)
{
    if (!vnode->names && vnodes->unnamed.count)
        sv_table_remove(&vnodes->unnamed, address_hash(vnode), vnode);
    size_t size = strlen(name) + 1;
    sv_vname *vname = sv_alloc(sizeof *vname + size);
    memcpy(vname->name, name, size);
    vname->parent = parent;
    vname->vnode = vnode;
    vname->next_name = vnode->names;
    vnode->names = vname;
    vnode->stale = false;
    vname->next = parent->children;
    vname->link = &parent->children;
    if (vname->next)
        vname->next->link = &vname->next;
    parent->children = vname;
    sv_table_insert(&vnodes->names, name_hash(parent, name), vname);
}

void sv_vname_remove(sv_vnodes *vnodes, sv_vname *vname)
{
    sv_vnode *vnode = vname->vnode;
    sv_vname **link = &vnode->names;
    while (*link != vname)
        link = &(*link)->next_name;
    *link = vname->next_name;
    *vname->link = vname->next;
    if (vname->next)
        vname->next->link = vname->link;
    sv_table_remove(&vnodes->names, name_hash(vname->parent, vname->name), vname);
    free(vname);
    if (vnode->names)
        return;
    sv_vnode_set_linked(vnodes, vnode, false);
    sv_fd_close(&vnode->idle_fd);
    sv_table_insert(&vnodes->unnamed, address_hash(vnode), vnode);
}

void sv_vnode_drop_if_unused(sv_vnodes *vnodes, sv_vnode *vnode)
{
    if (vnode->lookups || vnode->opens || vnode->children || vnode == vnodes->root)
        return;
    while (vnode->names) {
        sv_vnode *parent = vnode->names->parent;
        sv_vname_remove(vnodes, vnode->names);
        sv_vnode_drop_if_unused(vnodes, parent);
    }
    sv_table_remove(&vnodes->unnamed, address_hash(vnode), vnode);
    sv_vnode_set_watch(vnodes, vnode, SV_WATCH_NONE);
    free_vnode(vnodes, vnode);
}

sv_vnode *sv_vnode_at(const sv_vnodes *vnodes, const char *path)
{
    sv_vnode *vnode = vnodes->root;
    while (vnode && *path) {
        char name[NAME_MAX + 2];
        path = sv_path_take_name(path, name);
        const sv_vname *vname = sv_vname_find(vnodes, vnode, name);
        vnode = vname ? vname->vnode : NULL;
    }
    return vnode;
}

static bool add_path(const sv_vnodes *vnodes, const sv_vnode *vnode, sv_buf *path)
{
    for (const sv_vname *vname = vnode->names; vname; vname = vname->next_name) {
        if (!add_path(vnodes, vname->parent, path))
            continue;
        if (path->size)
            sv_buf_add_char(path, '/');
        sv_buf_add_text(path, vname->name);
        return true;
    }
    return vnode == vnodes->root;
}

char *sv_vnode_path(const sv_vnodes *vnodes, const sv_vnode *vnode, const char *name)
{
    SV_AUTO(sv_buf) path = {0};
    if (!add_path(vnodes, vnode, &path))
        return NULL;
    if (name && path.size)
        sv_buf_add_char(&path, '/');
    if (name)
        sv_buf_add_text(&path, name);
    return sv_buf_steal(&path);
}
