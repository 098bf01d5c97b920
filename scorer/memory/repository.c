#include "scorer/memory/repository.h"

#include <string.h>

#include "lib/libgit2.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_FILES 40
#define MAX_TREES 400
#define MAX_BLOB_BYTES (256U << 10)
#define MAX_COMMIT_BYTES (1U << 20)

typedef struct {
    char *path;
    git_oid sides[2]; /* before and after; zero where there is no file */
} changed_file;

typedef struct {
    const sv_log_source *source;
    changed_file *files;
    size_t count;
    size_t trees;
} comparison;

git_commit *sv_log_source_find(const sv_log_source *source, const char *id)
{
    git_oid oid;
    git_commit *commit = NULL;
    if (strlen(id) != GIT_OID_HEXSZ || git_oid_fromstr(&oid, id) < 0 ||
        git_commit_lookup(&commit, source->repository, &oid) < 0)
        return NULL;
    return commit;
}

/* The id of the project's directory in a commit; zero if it has none. */
static git_oid project_tree(const sv_log_source *source, const git_commit *commit)
{
    git_oid id = {0};
    git_tree *top = NULL;
    git_tree_entry *entry = NULL;
    if (commit && !*source->prefix)
        id = *git_commit_tree_id(commit);
    else if (commit && git_commit_tree(&top, commit) == 0 &&
             git_tree_entry_bypath(&entry, top, source->prefix) == 0)
        id = *git_tree_entry_id(entry);
    git_tree_entry_free(entry);
    git_tree_free(top);
    return id;
}

bool sv_log_source_open(sv_log_source *source, const char *project_path)
{
    (void)sv_libgit2_start();
    git_oid head;
    if (git_repository_open_ext(&source->repository, project_path, 0, NULL) < 0 ||
        git_repository_odb(&source->objects, source->repository) < 0 ||
        git_reference_name_to_id(&head, source->repository, "HEAD") < 0)
        return false;
    const char *top = git_repository_workdir(source->repository);
    SV_AUTO_FREE char *inside = sv_format("%s/", project_path);
    if (!top || !sv_text_starts(inside, top))
        return false;
    source->prefix = sv_strdup(inside + strlen(top));
    git_oid_tostr(source->head, sizeof source->head, &head);
    if (!*source->prefix)
        return true;
    git_commit *commit = sv_log_source_find(source, source->head);
    git_oid tree = project_tree(source, commit);
    git_commit_free(commit);
    return !git_oid_is_zero(&tree);
}

void sv_log_source_free(sv_log_source *source)
{
    git_odb_free(source->objects);
    git_repository_free(source->repository);
    free(source->prefix);
}

static bool is_sweeping(const comparison *c)
{
    return c->count > MAX_FILES || c->trees > MAX_TREES;
}

static void compare_trees(comparison *c, const char *dir, const git_oid ids[2]);

/* Entries that git orders alike are both directories, or neither is. */
static void compare_entries(comparison *c, const char *dir, const git_tree_entry *const pair[2])
{
    const git_tree_entry *either = pair[0] ?: pair[1];
    git_oid ids[2] = {0};
    for (int side = 0; side < 2; side++)
        if (pair[side])
            ids[side] = *git_tree_entry_id(pair[side]);
    if (git_oid_equal(&ids[0], &ids[1]))
        return;
    SV_AUTO_FREE char *path = sv_path_join(dir, git_tree_entry_name(either));
    if (git_tree_entry_type(either) == GIT_OBJECT_TREE)
        compare_trees(c, path, ids);
    else if (git_tree_entry_type(either) == GIT_OBJECT_BLOB)
        *SV_APPEND(c->files, c->count) = (changed_file){SV_STEAL(path), {ids[0], ids[1]}};
}

/* libgit2's own comparison cannot be stopped early, and descends into directories that are equal.
 */
static void compare_trees(comparison *c, const char *dir, const git_oid ids[2])
{
    git_tree *trees[2] = {0};
    size_t at[2] = {0};
    bool readable = true;
    c->trees++;
    for (int side = 0; side < 2 && readable; side++)
        readable = git_oid_is_zero(&ids[side]) ||
                   git_tree_lookup(&trees[side], c->source->repository, &ids[side]) == 0;
    while (readable && !is_sweeping(c)) {
        const git_tree_entry *pair[2];
        for (int side = 0; side < 2; side++)
            pair[side] = trees[side] ? git_tree_entry_byindex(trees[side], at[side]) : NULL;
        if (!pair[0] && !pair[1])
            break;
        int order = pair[0] && pair[1] ? git_tree_entry_cmp(pair[0], pair[1]) : 0;
        if (order)
            pair[order < 0] = NULL;
        compare_entries(c, dir, pair);
        for (int side = 0; side < 2; side++)
            at[side] += pair[side] != NULL;
    }
    git_tree_free(trees[0]);
    git_tree_free(trees[1]);
}

/* Appends a text that fits in what is left of the allowance. */
static bool read_text(const sv_log_source *source, const git_oid *id, size_t *allowance,
                      sv_buf *out)
{
    size_t size = 0;
    git_object_t type;
    git_odb_object *blob = NULL;
    if (git_oid_is_zero(id))
        return true;
    if (git_odb_read_header(&size, &type, source->objects, id) < 0 ||
        size > SV_MIN(*allowance, MAX_BLOB_BYTES) || git_odb_read(&blob, source->objects, id) < 0)
        return false;
    *allowance -= size;
    sv_buf_add(out, git_odb_object_data(blob), git_odb_object_size(blob));
    git_odb_object_free(blob);
    return !sv_text_is_binary(sv_buf_text(out), out->size);
}

static void imprint_file(const sv_log_source *source, const changed_file *file, size_t *allowance,
                         sv_imprint *imprint)
{
    SV_AUTO(sv_buf) before = {0};
    SV_AUTO(sv_buf) after = {0};
    SV_AUTO(sv_line_diff) diff = {0};
    if (*allowance && read_text(source, &file->sides[0], allowance, &before) &&
        read_text(source, &file->sides[1], allowance, &after))
        sv_line_diff_compute(before.data, before.size, after.data, after.size, &diff);
    sv_imprint_add(imprint, file->path, &diff);
}

void sv_log_source_imprint(const sv_log_source *source, const char *id, sv_imprint *imprint)
{
    comparison c = {.source = source};
    git_commit *commit = sv_log_source_find(source, id);
    git_commit *parent = NULL;
    unsigned parents = commit ? git_commit_parentcount(commit) : 0;
    if (commit && (!parents || (parents == 1 && git_commit_parent(&parent, commit, 0) == 0)))
        compare_trees(&c, "",
                      (git_oid[]){project_tree(source, parent), project_tree(source, commit)});
    size_t allowance = is_sweeping(&c) ? 0 : MAX_COMMIT_BYTES;
    for (size_t i = 0; i < c.count; i++) {
        imprint_file(source, &c.files[i], &allowance, imprint);
        free(c.files[i].path);
    }
    sv_imprint_settle(imprint);
    free(c.files);
    git_commit_free(parent);
    git_commit_free(commit);
}
