#include "journal/overlay.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/path.h"

#define INO_STEP (1ULL << 44)

void sv_overlay_init(sv_overlay *overlay, sv_journal *journal, int real, sv_overlay_options options)
{
    struct stat st;
    *overlay = (sv_overlay){
        .journal = journal,
        .tree = sv_journal_tree(journal),
        .real = real,
        .device = fstat(real, &st) == 0 ? st.st_dev : 0,
        .options = options,
    };
}

void sv_overlay_free(sv_overlay *overlay)
{
    sv_overlay_forget_links(overlay);
}

typedef enum {
    SHOWN,
    HIDDEN_ITSELF,
    HIDDEN_ABOVE,
} hiding;

/* By the first word of each kind, which encryption leaves alone. It is 0 while a log is unused. */
static bool starts_as_log(const sv_overlay *overlay, const char *path)
{
    enum {
        WAL = 0x377f0682,
        INDEX = 3007000
    };
    const uint32_t rollback = 0xd9d505f9;
    struct stat st;
    uint32_t word = 0;
    SV_AUTO_CLOSE int fd = sv_file_open(overlay->real, path, &st);
    if (fd < 0 || sv_fd_read(fd, &word, sizeof word) < 0)
        return fd != -EISDIR;
    return !word || word == INDEX || (be32toh(word) & ~1U) == WAL || be32toh(word) == rollback;
}

/* SQLite would replay such a log over the view's copy, and wipe out what was written there. */
static bool is_foreign_log(const sv_overlay *overlay, const char *path)
{
    const char *dash = strrchr(path, '-');
    if (!dash ||
        (strcmp(dash, "-wal") != 0 && strcmp(dash, "-shm") != 0 && strcmp(dash, "-journal") != 0))
        return false;
    SV_AUTO_FREE char *database = sv_memdup(path, (size_t)(dash - path));
    const sv_node *node = sv_tree_place(overlay->tree, database).node;
    return node && S_ISREG(node->mode) && node->seq && starts_as_log(overlay, path);
}

static hiding hiding_of(const sv_overlay *overlay, const char *path)
{
    const sv_strings *hidden = overlay->options.hidden;
    hiding found = SHOWN;
    for (size_t i = 0; hidden && i < hidden->count; i++) {
        const char *rest = sv_path_beneath(path, hidden->items[i]);
        if (rest && *rest)
            return HIDDEN_ABOVE;
        if (rest)
            found = HIDDEN_ITSELF;
    }
    return overlay->options.never_lands && is_foreign_log(overlay, path) ? HIDDEN_ITSELF : found;
}

static int stat_real(const sv_overlay *overlay, int dir, const char *rest, const char *path,
                     struct stat *st)
{
    hiding hidden = hiding_of(overlay, path);
    if (dir < 0 || hidden == HIDDEN_ABOVE)
        return -ENOENT;
    int result = sv_path_stat(dir, rest, st);
    return result == 0 && hidden == HIDDEN_ITSELF && !S_ISDIR(st->st_mode) ? -ENOENT : result;
}

int sv_overlay_stat_real(const sv_overlay *overlay, const char *path, struct stat *st)
{
    return stat_real(overlay, overlay->real, path, path, st);
}

int sv_overlay_open_real_dir(const sv_overlay *overlay, const char *path, int flags)
{
    if (hiding_of(overlay, path) != SHOWN)
        return -ENOENT;
    int fd = sv_path_open(overlay->real, path, flags | O_DIRECTORY, 0);
    return fd == -ENOTDIR || fd == -ELOOP ? -ENOENT : fd;
}

void sv_node_stat(const sv_node *node, struct stat *st)
{
    /* Holes count as holes only in a file without contents: `cp` takes few blocks for sparse. */
    uint64_t stored = node->content.count ? node->size : 0;
    *st = (struct stat){
        .st_ino = node->ino,
        .st_mode = node->mode,
        .st_nlink = node->links,
        .st_uid = node->uid,
        .st_gid = node->gid,
        .st_rdev = node->rdev,
        .st_size = (off_t)node->size,
        .st_blksize = 4096,
        .st_blocks = (blkcnt_t)((stored + 4095) / 4096 * 8),
        .st_atim = node->atime,
        .st_mtim = node->mtime,
        .st_ctim = node->ctime,
    };
}

/* A pinned directory is still the real one, so it follows that where the agent has not spoken. */
static void follow_real_dir(const sv_node *node, const struct stat *real, struct stat *st)
{
    if (node->id == SV_NODE_ROOT)
        st->st_ino = real->st_ino;
    if (!node->own_mode)
        st->st_mode = real->st_mode;
    if (!node->own_owner) {
        st->st_uid = real->st_uid;
        st->st_gid = real->st_gid;
    }
    st->st_size = real->st_size;
    st->st_blocks = real->st_blocks;
}

static void stat_directory(const sv_place *place, const struct stat *real, struct stat *st)
{
    const sv_node *node = place->node;
    sv_node_stat(node, st);
    st->st_nlink = 2 + node->links;
    st->st_size = 4096;
    st->st_blocks = 8;
    if (!real)
        return;
    nlink_t covered = 2 + (place->origin ? place->origin->subdirs : 0);
    st->st_nlink =
        real->st_nlink < 2 ? 1 : st->st_nlink + SV_MAX(real->st_nlink, covered) - covered;
    if (place->origin && node->origin == place->origin)
        follow_real_dir(node, real, st);
    if (sv_time_compare(real->st_ctim, node->ctime) > 0) {
        st->st_atim = real->st_atim;
        st->st_mtim = real->st_mtim;
        st->st_ctim = real->st_ctim;
    }
}

/* Whether a directory is in the tree only because something beneath it once was. */
static bool is_hollow(const sv_tree *tree, const sv_node *node, const sv_origin *origin)
{
    if (!origin || !S_ISDIR(node->mode) || node->origin != origin || node->own_mode)
        return false;
    for (const sv_entry *entry = node->children; entry; entry = entry->next)
        if (!is_hollow(tree, entry->node, sv_tree_origin(tree, origin, entry->name)))
            return false;
    for (const sv_origin *old = origin->children; old; old = old->next)
        if (!sv_tree_entry(tree, node, old->name))
            return false;
    return true;
}

static int find(sv_overlay *overlay, int dir, const char *rest, const char *path, sv_found *found)
{
    sv_place place = sv_tree_place(overlay->tree, path);
    found->node = place.node;
    if (!place.node)
        return place.covered ? -ENOENT : stat_real(overlay, dir, rest, path, &found->st);
    if (!S_ISDIR(place.node->mode)) {
        sv_node_stat(place.node, &found->st);
        return 0;
    }
    struct stat real = {0};
    int result = stat_real(overlay, dir, rest, path, &real);
    bool real_dir = result == 0 && S_ISDIR(real.st_mode);
    /* A person removed it, and the agent has nothing in it: it goes from the view too. */
    if (!real_dir && (result == 0 || result == -ENOENT) && place.entry &&
        is_hollow(overlay->tree, place.node, place.origin) &&
        sv_journal_append(overlay->journal, &(sv_record){.op = SV_OP_RELEASE, .path = path}) == 0)
        return find(overlay, dir, rest, path, found);
    stat_directory(&place, real_dir ? &real : NULL, &found->st);
    return 0;
}

int sv_overlay_find(sv_overlay *overlay, const char *path, sv_found *found)
{
    return find(overlay, overlay->real, path, path, found);
}

int sv_overlay_find_in(sv_overlay *overlay, int real_dir, const char *path, sv_found *found)
{
    return find(overlay, real_dir, sv_path_name(path), path, found);
}

uint64_t sv_overlay_shown_ino(const sv_overlay *overlay, const struct stat *st)
{
    uint64_t ino = st->st_ino;
    /* The view is one device, so files of another mount inside the project need other numbers. */
    if (st->st_dev != overlay->device)
        ino += (sv_table_hash_number(st->st_dev) % 1023 + 1) << 34;
    while (sv_tree_shows_ino(overlay->tree, ino))
        ino += INO_STEP;
    return ino;
}

typedef struct {
    const sv_overlay *overlay;
    const char *path;
    sv_place place;
    sv_dir_visit visit;
    void *context;
} listing;

static void visit_real(void *context, const char *name, unsigned type)
{
    const listing *list = context;
    const sv_overlay *overlay = list->overlay;
    const sv_origin *origin = sv_tree_origin(overlay->tree, list->place.origin, name);
    if ((origin && origin->mode) || sv_tree_entry(overlay->tree, list->place.node, name))
        return;
    if ((overlay->options.hidden || overlay->options.never_lands) && type != DT_DIR) {
        struct stat st;
        SV_AUTO_FREE char *path = sv_path_join(list->path, name);
        if (hiding_of(overlay, path) != SHOWN && sv_overlay_stat_real(overlay, path, &st) < 0)
            return;
    }
    list->visit(list->context, name, type);
}

int sv_overlay_list(sv_overlay *overlay, const char *path, sv_dir_visit visit, void *context)
{
    listing list = {overlay, path, sv_tree_place(overlay->tree, path), visit, context};
    const sv_node *dir = list.place.node;
    if (!dir && list.place.covered)
        return -ENOENT;
    for (const sv_entry *entry = dir ? dir->children : NULL; entry; entry = entry->next)
        visit(context, entry->name, IFTODT(entry->node->mode));
    SV_AUTO_CLOSE int real = sv_overlay_open_real_dir(overlay, path, O_RDONLY);
    int result = real < 0 ? real : sv_dir_read(real, visit_real, &list);
    return result == -ENOENT ? 0 : result;
}

static void collect_name(void *names, const char *name, SV_UNUSED unsigned type)
{
    sv_strings_add(names, name);
}

int sv_overlay_names(sv_overlay *overlay, const char *path, sv_strings *names)
{
    int result = sv_overlay_list(overlay, path, collect_name, names);
    sv_strings_sort(names);
    return result;
}
