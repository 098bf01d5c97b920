/* The files that the kernel knows, and the names that it knows them by.
 *
 * A vnode's address is its FUSE node id. A directory's vnode stands for a path. Any other stands
 * for one file: a journal node, or one version of a real file. When a real file is replaced, its
 * name gets a new vnode, so the kernel never mixes the pages of two versions.
 */
#pragma once

#include "journal/tree.h"

typedef struct sv_vnode sv_vnode;
typedef struct sv_vname sv_vname;

struct sv_vname {
    sv_vnode *parent;
    sv_vnode *vnode;
    sv_vname *next_name; /* of the same vnode */
    sv_vname *next;      /* in the same directory */
    sv_vname **link;     /* what points at it there */
    char name[];
};

/* A directory's watch, where it is not an inotify watch descriptor. */
enum {
    SV_WATCH_NONE = 0,    /* there is nothing real to watch */
    SV_WATCH_FAILED = -1, /* so the kernel may keep nothing in it for long */
};

#define SV_VNODE_SMALL 65536

struct sv_vnode {
    sv_vname *names;
    sv_vname *children;
    sv_node *node;       /* NULL for a real file, and for every directory */
    uint64_t lookups;    /* the kernel's references */
    uint64_t identity;   /* of a real file: its device and inode */
    uint64_t stamp;      /* and the version of it that the kernel has */
    uint64_t ino;        /* as shown */
    uint64_t opened_seq; /* while it has writers: the journal's position as the first came */
    int64_t opened_ms;   /* and the monotonic time */
    uint32_t mode;       /* as last shown */
    uint32_t gid;
    uint32_t opens;
    uint32_t writers;
    int fd;      /* a real file's, while it is open */
    int idle_fd; /* and afterwards, to spare the next open a path walk */
    int watch;
    bool small;    /* as last shown, of at most SV_VNODE_SMALL bytes */
    bool stale;    /* it lost its names, and not by an operation of the kernel's */
    bool readable; /* the guard has let it be opened for reading */
};

typedef struct {
    sv_tree *tree;
    sv_vnode *root;
    sv_table names;
    sv_table unnamed;
    sv_table linked;  /* hard-linked real files, by identity */
    sv_table watched; /* directories, by watch descriptor */
    int descriptors;  /* the process's limit */
    bool has_idle;
    int inotify; /* or -1 */
} sv_vnodes;

void sv_vnodes_init(sv_vnodes *vnodes, sv_tree *tree);
void sv_vnodes_free(sv_vnodes *vnodes);

/* The caller must name the new vnode. */
sv_vnode *sv_vnode_new(mode_t mode);
/* Frees it, and the directories that only it kept, if nothing refers to it. */
void sv_vnode_drop_if_unused(sv_vnodes *vnodes, sv_vnode *vnode);
void sv_vnode_bind(sv_vnodes *vnodes, sv_vnode *vnode, sv_node *node);

/* Puts a real file's descriptor by after its last close, if there are plenty to spare. */
void sv_vnode_rest(sv_vnodes *vnodes, sv_vnode *vnode);
/* Takes it up again. Returns false if there is none, or the file has changed in any way. */
bool sv_vnode_resume(sv_vnode *vnode);
/* Closes all idle descriptors if `fd`, which was just opened, shows that few are left. */
void sv_vnodes_make_room(sv_vnodes *vnodes, int fd);

uint64_t sv_stat_identity(const struct stat *st);
uint64_t sv_stat_stamp(const struct stat *st);
sv_vnode *sv_vnode_find_linked(const sv_vnodes *vnodes, uint64_t identity);
void sv_vnode_set_linked(sv_vnodes *vnodes, sv_vnode *vnode, bool linked);
sv_vnode *sv_vnode_find_watched(const sv_vnodes *vnodes, int watch);
/* Ends the directory's earlier watch, if it had another. */
void sv_vnode_set_watch(sv_vnodes *vnodes, sv_vnode *vnode, int watch);

sv_vname *sv_vname_find(const sv_vnodes *vnodes, const sv_vnode *parent, const char *name);
void sv_vname_add(sv_vnodes *vnodes, sv_vnode *parent, const char *name, sv_vnode *vnode);
/* Frees the name, and no vnode. */
void sv_vname_remove(sv_vnodes *vnodes, sv_vname *vname);

/* The vnode at path, or NULL if the kernel does not know it. */
sv_vnode *sv_vnode_at(const sv_vnodes *vnodes, const char *path);
/* A path of the vnode, with `name` added unless that is NULL. NULL if it has none. */
char *sv_vnode_path(const sv_vnodes *vnodes, const sv_vnode *vnode, const char *name);
