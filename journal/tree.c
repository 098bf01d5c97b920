#include "journal/tree.h"

#include <limits.h>
#include <string.h>

#include "lib/path.h"

/* New files are numbered from here: above real inode numbers, and exact as a JavaScript number. */
#define FIRST_NEW_INO (1ULL << 48)

typedef struct {
    const void *parent;
    const char *name;
} child_key;

static uint64_t child_hash(const void *parent, const char *name)
{
    return sv_table_hash_text((uintptr_t)parent, name);
}

static bool is_entry(const void *item, const void *key)
{
    const sv_entry *entry = item;
    const child_key *wanted = key;
    return entry->parent == wanted->parent && strcmp(entry->name, wanted->name) == 0;
}

static bool is_origin(const void *item, const void *key)
{
    const sv_origin *origin = item;
    const child_key *wanted = key;
    return origin->parent == wanted->parent && strcmp(origin->name, wanted->name) == 0;
}

static bool has_id(const void *item, const void *key)
{
    return ((const sv_node *)item)->id == *(const uint64_t *)key;
}

static bool has_ino(const void *item, const void *key)
{
    return ((const sv_node *)item)->ino == *(const uint64_t *)key;
}

sv_node *sv_tree_node(const sv_tree *tree, uint64_t id)
{
    return sv_table_find(&tree->nodes, sv_table_hash_number(id), has_id, &id);
}

bool sv_tree_shows_ino(const sv_tree *tree, uint64_t ino)
{
    return sv_table_find(&tree->pinned, sv_table_hash_number(ino), has_ino, &ino);
}

sv_entry *sv_tree_entry(const sv_tree *tree, const sv_node *dir, const char *name)
{
    if (!dir || !dir->children)
        return NULL;
    return sv_table_find(&tree->entries, child_hash(dir, name), is_entry, &(child_key){dir, name});
}

sv_origin *sv_tree_origin(const sv_tree *tree, const sv_origin *dir, const char *name)
{
    if (!dir || !dir->children)
        return NULL;
    return sv_table_find(&tree->origins, child_hash(dir, name), is_origin, &(child_key){dir, name});
}

sv_place sv_tree_place(const sv_tree *tree, const char *path)
{
    sv_place place = {.node = tree->root, .origin = tree->origin_root};
    while (*path) {
        char name[NAME_MAX + 2];
        path = sv_path_take_name(path, name);
        /* A directory that is in the view lets the real one through again. */
        place.covered = place.node ? !S_ISDIR(place.node->mode) : place.covered;
        place.parent = place.node;
        place.entry = sv_tree_entry(tree, place.node, name);
        place.node = place.entry ? place.entry->node : NULL;
        place.origin = sv_tree_origin(tree, place.origin, name);
        place.covered |= place.node || (place.origin && place.origin->mode);
    }
    return place;
}

static void add_entry_path(sv_buf *path, const sv_entry *entry)
{
    if (entry->parent->names) {
        add_entry_path(path, entry->parent->names);
        sv_buf_add_char(path, '/');
    }
    sv_buf_add_text(path, entry->name);
}

char *sv_entry_path(const sv_entry *entry)
{
    sv_buf path = {0};
    add_entry_path(&path, entry);
    return sv_buf_steal(&path);
}

char *sv_node_path(const sv_node *node)
{
    if (node->id == SV_NODE_ROOT)
        return sv_strdup("");
    return node->names ? sv_entry_path(node->names) : NULL;
}

char *sv_tree_name_path(const sv_tree *tree, uint64_t parent, const char *name)
{
    const sv_node *dir = name ? sv_tree_node(tree, parent) : NULL;
    SV_AUTO_FREE char *above = dir ? sv_node_path(dir) : NULL;
    return above ? sv_path_join(above, name) : NULL;
}

static void add_origin_path(sv_buf *path, const sv_origin *origin)
{
    if (origin->parent && origin->parent->parent) {
        add_origin_path(path, origin->parent);
        sv_buf_add_char(path, '/');
    }
    sv_buf_add_text(path, origin->name);
}

char *sv_origin_path(const sv_origin *origin)
{
    sv_buf path = {0};
    add_origin_path(&path, origin);
    return sv_buf_steal(&path);
}

sv_node *sv_tree_add_node(sv_tree *tree, uint64_t id, uint64_t real_ino)
{
    sv_node *node = sv_alloc(sizeof *node);
    node->id = id;
    node->ino = real_ino ? real_ino : FIRST_NEW_INO + id;
    sv_table_insert(&tree->nodes, sv_table_hash_number(id), node);
    if (real_ino)
        sv_table_insert(&tree->pinned, sv_table_hash_number(real_ino), node);
    return node;
}

static void free_node(sv_node *node)
{
    sv_extents_free(&node->content);
    free(node->target);
    free(node);
}

static void free_if_unused(sv_tree *tree, sv_node *node)
{
    if (node->names || node->user || node == tree->root)
        return;
    if (node->origin)
        node->origin->node = NULL;
    sv_table_remove(&tree->nodes, sv_table_hash_number(node->id), node);
    sv_table_remove(&tree->pinned, sv_table_hash_number(node->ino), node);
    free_node(node);
}

void sv_tree_let_go(sv_tree *tree, sv_node *node)
{
    node->user = NULL;
    free_if_unused(tree, node);
}

static void attach(sv_entry *entry, sv_node *node)
{
    entry->node = node;
    entry->next_name = node->names;
    node->names = entry;
    (S_ISDIR(node->mode) ? entry->parent : node)->links++;
}

static void detach(sv_entry *entry)
{
    sv_node *node = entry->node;
    sv_entry **link = &node->names;
    while (*link != entry)
        link = &(*link)->next_name;
    *link = entry->next_name;
    (S_ISDIR(node->mode) ? entry->parent : node)->links--;
}

void sv_tree_repoint(sv_entry *entry, sv_node *node)
{
    detach(entry);
    attach(entry, node);
}

void sv_tree_add_entry(sv_tree *tree, sv_node *dir, const char *name, sv_node *node, uint64_t seq)
{
    size_t size = strlen(name) + 1;
    sv_entry *entry = sv_alloc(sizeof *entry + size);
    memcpy(entry->name, name, size);
    entry->parent = dir;
    entry->seq = seq;
    entry->next = dir->children;
    entry->link = &dir->children;
    if (entry->next)
        entry->next->link = &entry->next;
    dir->children = entry;
    attach(entry, node);
    sv_table_insert(&tree->entries, child_hash(dir, name), entry);
}

void sv_tree_remove_entry(sv_tree *tree, sv_entry *entry)
{
    sv_node *node = entry->node;
    detach(entry);
    *entry->link = entry->next;
    if (entry->next)
        entry->next->link = entry->link;
    sv_table_remove(&tree->entries, child_hash(entry->parent, entry->name), entry);
    free(entry);
    for (sv_entry *child = node->names ? NULL : node->children, *next; child; child = next) {
        next = child->next;
        sv_tree_remove_entry(tree, child);
    }
    free_if_unused(tree, node);
}

sv_origin *sv_tree_add_origin(sv_tree *tree, const char *path)
{
    sv_origin *dir = tree->origin_root;
    while (*path) {
        char name[NAME_MAX + 2];
        path = sv_path_take_name(path, name);
        sv_origin *origin = sv_tree_origin(tree, dir, name);
        if (!origin) {
            size_t size = strlen(name) + 1;
            origin = sv_alloc(sizeof *origin + size);
            memcpy(origin->name, name, size);
            origin->parent = dir;
            origin->next = dir->children;
            origin->link = &dir->children;
            if (origin->next)
                origin->next->link = &origin->next;
            dir->children = origin;
            sv_table_insert(&tree->origins, child_hash(dir, name), origin);
        }
        dir = origin;
    }
    return dir;
}

void sv_origin_reset(sv_origin *origin, uint32_t mode)
{
    if (origin->parent)
        origin->parent->subdirs += (uint32_t)(S_ISDIR(mode) - S_ISDIR(origin->mode));
    if (origin->node)
        origin->node->origin = NULL;
    sv_extents_free(&origin->content);
    free(origin->target);
    origin->node = NULL;
    origin->target = NULL;
    origin->has_content = false;
    origin->size = origin->ino = 0;
    origin->mode = mode;
}

static void remove_origin_tree(sv_tree *tree, sv_origin *origin)
{
    for (sv_origin *child = origin->children, *next; child; child = next) {
        next = child->next;
        remove_origin_tree(tree, child);
    }
    sv_origin_reset(origin, 0);
    *origin->link = origin->next;
    if (origin->next)
        origin->next->link = origin->link;
    sv_table_remove(&tree->origins, child_hash(origin->parent, origin->name), origin);
    free(origin);
}

void sv_tree_remove_origin(sv_tree *tree, sv_origin *origin)
{
    while (origin->parent->parent && !origin->parent->mode && origin->parent->children == origin &&
           !origin->next)
        origin = origin->parent;
    remove_origin_tree(tree, origin);
}

sv_tree *sv_tree_new(void)
{
    sv_tree *tree = sv_alloc(sizeof *tree);
    tree->root = sv_tree_add_node(tree, SV_NODE_ROOT, 0);
    tree->origin_root = sv_alloc(sizeof(sv_origin) + 1);
    tree->root->mode = tree->origin_root->mode = S_IFDIR | 0755;
    tree->root->origin = tree->origin_root;
    tree->origin_root->node = tree->root;
    return tree;
}

void sv_tree_free(sv_tree *tree)
{
    if (!tree)
        return;
    void *item;
    for (size_t at = 0; (item = sv_table_next(&tree->origins, &at));) {
        sv_extents_free(&((sv_origin *)item)->content);
        free(((sv_origin *)item)->target);
        free(item);
    }
    for (size_t at = 0; (item = sv_table_next(&tree->entries, &at));)
        free(item);
    for (size_t at = 0; (item = sv_table_next(&tree->nodes, &at));)
        free_node(item);
    sv_table_free(&tree->origins);
    sv_table_free(&tree->entries);
    sv_table_free(&tree->pinned);
    sv_table_free(&tree->nodes);
    free(tree->origin_root);
    free(tree);
}

bool sv_tree_has_children(const sv_tree *tree, const char *path)
{
    sv_place place = sv_tree_place(tree, path);
    return (place.node && place.node->children) || (place.origin && place.origin->children);
}
