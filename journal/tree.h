/* The tree that the records describe. Only records change it; everyone else reads it.
 *
 * It has two halves. Nodes and entries are what the view shows at touched paths. Origins are what
 * the real tree had at a path when the sandbox first took it over. A path resolves to its entry if
 * it has one; otherwise to nothing if it has an origin; otherwise to the real tree. Every directory
 * falls through to the real directory of the same path, so there are no whiteouts, no opaque
 * directories and no redirects, and the view is always the real tree plus the net change. The
 * price is that moving a directory pins all that it holds.
 */
#pragma once

#include "journal/extents.h"
#include "lib/table.h"

#define SV_NODE_ROOT 1

typedef struct sv_node sv_node;
typedef struct sv_entry sv_entry;
typedef struct sv_origin sv_origin;

struct sv_node {
    uint64_t id;
    uint64_t ino; /* as shown */
    uint64_t seq; /* of the last record that changed it; 0 if it is only pinned */
    uint64_t size;
    uint64_t rdev;
    uint32_t mode;
    uint32_t uid;
    uint32_t gid;
    uint32_t
        links; /* a file's names, those outside the project too; a directory's subdirectories */
    struct timespec atime;
    struct timespec mtime;
    struct timespec ctime;
    bool own_mode; /* a pinned directory follows the real one until these are set */
    bool own_owner;
    sv_extents content;
    char *target;
    sv_entry *names;
    sv_entry *children;
    sv_origin *origin; /* where it was pinned, or NULL */

    /* The writer's own, and not in any record. */
    uint64_t object; /* that its writes go to */
    void *user;      /* while set, the node outlives its last name */
};

struct sv_entry {
    sv_node *parent;
    sv_node *node;
    sv_entry *next_name; /* of the same node */
    sv_entry *next;      /* in the same directory */
    sv_entry **link;     /* what points at it there */
    uint64_t seq;        /* of the record that made it; 0 for a pin */
    char name[];
};

struct sv_origin {
    sv_origin *parent;
    sv_origin *children;
    sv_origin *next;
    sv_origin **link;
    sv_node *node; /* whose origin it is, or NULL */
    uint32_t mode; /* 0: it only leads to other origins, and hides nothing */
    uint32_t subdirs;
    uint64_t size;
    uint64_t ino; /* 0 if a stat cannot tell that the real file is unchanged */
    struct timespec mtime;
    struct timespec ctime;
    bool has_content;
    sv_extents content;
    char *target;
    char name[];
};

typedef struct sv_tree {
    sv_node *root;
    sv_origin *origin_root;
    uint64_t changed; /* the last record that changed anything in it */
    sv_table nodes;
    sv_table pinned; /* nodes that show a real inode's number, by that number */
    sv_table entries;
    sv_table origins;
} sv_tree;

sv_tree *sv_tree_new(void);
void sv_tree_free(sv_tree *tree);

sv_node *sv_tree_node(const sv_tree *tree, uint64_t id);
bool sv_tree_shows_ino(const sv_tree *tree, uint64_t ino);
/* `dir` may be NULL in these two. */
sv_entry *sv_tree_entry(const sv_tree *tree, const sv_node *dir, const char *name);
sv_origin *sv_tree_origin(const sv_tree *tree, const sv_origin *dir, const char *name);

/* What the tree knows of one path. Any member may be NULL. */
typedef struct {
    sv_node *parent;
    sv_entry *entry;
    sv_node *node;
    sv_origin *origin;
    bool covered; /* the real tree does not show through here */
} sv_place;

sv_place sv_tree_place(const sv_tree *tree, const char *path);
/* Whether anything beneath the path is touched. */
bool sv_tree_has_children(const sv_tree *tree, const char *path);
/* One of a node's paths, or NULL if it has no name. */
char *sv_node_path(const sv_node *node);
/* The path of a name in the directory `parent`, as a record gives them. NULL if there is none. */
char *sv_tree_name_path(const sv_tree *tree, uint64_t parent, const char *name);
char *sv_entry_path(const sv_entry *entry);
char *sv_origin_path(const sv_origin *origin);

/* Clears node->user, and frees the node if it has no name. */
void sv_tree_let_go(sv_tree *tree, sv_node *node);

/* The rest is for journal/apply.c. */

sv_node *sv_tree_add_node(sv_tree *tree, uint64_t id, uint64_t real_ino);
void sv_tree_add_entry(sv_tree *tree, sv_node *dir, const char *name, sv_node *node, uint64_t seq);
/* Removes the entry and all beneath it, and frees the nodes that this leaves unnamed. */
void sv_tree_remove_entry(sv_tree *tree, sv_entry *entry);
/* Points the entry at another node, and frees neither. */
void sv_tree_repoint(sv_entry *entry, sv_node *node);
/* Finds or makes the origin, with a mode of 0 if it is new. */
sv_origin *sv_tree_add_origin(sv_tree *tree, const char *path);
/* Forgets all that the origin says but its children, and gives it a new mode. */
void sv_origin_reset(sv_origin *origin, uint32_t mode);
/* Removes the origin, all beneath it, and those above that only led to it. */
void sv_tree_remove_origin(sv_tree *tree, sv_origin *origin);
