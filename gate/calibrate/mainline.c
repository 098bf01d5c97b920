#include "gate/calibrate/mainline.h"

#include <string.h>
#include <sys/stat.h>

#include "gate/ignore.h"
#include "gate/repository.h"
#include "lib/path.h"

#define MAX_DEPTH 256

int sv_mainline_open(const sv_project *project, const char *revision, sv_mainline *mainline,
                     sv_error *err)
{
    *mainline = (sv_mainline){0};
    if (sv_git_start(err) < 0)
        return -1;
    mainline->repository = sv_git_open(project);
    if (!mainline->repository) {
        sv_error_set(err, SV_EXIT_USAGE, "%s is not in a git repository that libgit2 can read",
                     project->path);
        return sv_error_remedy(err, "calibration replays commits: run it in a clone of your own");
    }
    SV_AUTO_FREE char *inside = sv_format("%s/", project->path);
    const char *prefix = inside + strlen(git_repository_workdir(mainline->repository));
    mainline->prefix = sv_memdup(prefix, *prefix ? strlen(prefix) - 1 : 0);

    const char *name = revision ?: "HEAD";
    git_object *named = NULL;
    git_object *commit = NULL;
    if (git_revparse_single(&named, mainline->repository, name) == 0)
        git_object_peel(&commit, named, GIT_OBJECT_COMMIT);
    git_object_free(named);
    mainline->next = (git_commit *)commit;
    if (commit)
        return 0;
    sv_error_set(err, SV_EXIT_USAGE, "'%s' names no commit in %s", name, project->path);
    return sv_error_remedy(err, "`git log --first-parent` lists those that can be scored");
}

void sv_mainline_free(sv_mainline *mainline)
{
    size_t cursor = 0;
    git_commit_free(mainline->next);
    for (sv_map_entry *entry; (entry = sv_map_next(&mainline->submodules, &cursor));)
        git_repository_free(entry->value);
    sv_map_free(&mainline->submodules);
    git_repository_free(mainline->repository);
    free(mainline->prefix);
    *mainline = (sv_mainline){0};
}

static git_tree *submodule_tree(sv_mainline *mainline, const char *path, const git_oid *id)
{
    sv_map_entry *entry = sv_map_insert(&mainline->submodules, path);
    if (!entry->count++) {
        git_repository *opened = NULL;
        SV_AUTO_FREE char *inside = sv_path_join(mainline->prefix, path);
        SV_AUTO_FREE char *full =
            sv_format("%s%s", git_repository_workdir(mainline->repository), inside);
        if (git_repository_open_ext(&opened, full, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) == 0)
            entry->value = opened;
    }
    git_commit *commit = NULL;
    git_tree *tree = NULL;
    if (entry->value && git_commit_lookup(&commit, entry->value, id) == 0)
        git_commit_tree(&tree, commit);
    git_commit_free(commit);
    return tree;
}

static mode_t mode_of(git_filemode_t mode)
{
    if (mode == GIT_FILEMODE_COMMIT)
        return S_IFDIR | 0755;
    if (mode == GIT_FILEMODE_LINK)
        return S_IFLNK | 0777;
    return S_IFREG | (mode == GIT_FILEMODE_BLOB_EXECUTABLE ? 0755 : 0644);
}

/* Like git's checkout, it refuses names that would lead out of the tree or into a .git. */
static int list_tree(sv_mainline *mainline, const git_tree *tree, const char *dir, int depth,
                     sv_map *files, sv_error *err)
{
    for (size_t i = 0; depth < MAX_DEPTH && i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const char *name = git_tree_entry_name(entry);
        const git_oid *id = git_tree_entry_id(entry);
        git_filemode_t mode = git_tree_entry_filemode(entry);
        SV_AUTO_FREE char *path = sv_path_join(dir, name);
        if (!sv_path_name_valid(name) || sv_ignore_is_git(name) || sv_map_find(files, path))
            continue;
        git_tree *inner = mode == GIT_FILEMODE_COMMIT ? submodule_tree(mainline, path, id) : NULL;
        if (mode == GIT_FILEMODE_TREE && git_tree_lookup(&inner, git_tree_owner(tree), id) < 0)
            return sv_git_error(err, "read the directory", path);
        if (inner) {
            int result = list_tree(mainline, inner, path, depth + 1, files, err);
            git_tree_free(inner);
            if (result < 0)
                return -1;
            continue;
        }
        sv_blob *blob = sv_alloc(sizeof *blob);
        *blob = (sv_blob){git_tree_owner(tree), *id, mode_of(mode)};
        sv_map_insert(files, path)->value = blob;
    }
    return 0;
}

int sv_mainline_tree(const sv_mainline *mainline, const git_commit *commit, git_tree **tree,
                     sv_error *err)
{
    git_tree *root = NULL;
    if (git_commit_tree(&root, commit) < 0)
        return sv_git_error(err, "read the tree of", git_oid_tostr_s(git_commit_id(commit)));
    if (!*mainline->prefix) {
        *tree = root;
        return 0;
    }
    git_tree_entry *entry = NULL;
    if (git_tree_entry_bypath(&entry, root, mainline->prefix) == 0)
        git_tree_lookup(tree, mainline->repository, git_tree_entry_id(entry));
    git_tree_entry_free(entry);
    git_tree_free(root);
    return 0;
}

static int list_commit(sv_mainline *mainline, const git_commit *commit, sv_map *files,
                       sv_error *err)
{
    git_tree *tree = NULL;
    if (sv_mainline_tree(mainline, commit, &tree, err) < 0)
        return -1;
    int result = tree ? list_tree(mainline, tree, "", 0, files, err) : 0;
    git_tree_free(tree);
    return result;
}

static bool lies_in_absent_submodule(const sv_map *files, const char *path)
{
    const sv_blob *blob = sv_map_get(files, path);
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    return blob ? S_ISDIR(blob->mode) : *parent && lies_in_absent_submodule(files, parent);
}

static void list_changed(const sv_map *these, const sv_map *those, bool only_missing,
                         sv_strings *changed)
{
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(these, &cursor));) {
        const sv_blob *blob = entry->value;
        const sv_blob *other = sv_map_get(those, entry->key);
        bool same = other && (only_missing ||
                              (other->mode == blob->mode && git_oid_equal(&other->id, &blob->id)));
        if (!same && !S_ISDIR(blob->mode) && !lies_in_absent_submodule(those, entry->key))
            sv_strings_add(changed, entry->key);
    }
}

int sv_mainline_next(sv_mainline *mainline, sv_revision *step, sv_error *err)
{
    while (mainline->next && !step->changed.count) {
        sv_revision_free(step);
        step->commit = SV_STEAL(mainline->next);
        if (git_commit_parent(&step->parent, step->commit, 0) < 0)
            break;
        git_commit_dup(&mainline->next, step->parent);
        if (list_commit(mainline, step->parent, &step->before, err) < 0 ||
            list_commit(mainline, step->commit, &step->after, err) < 0)
            return -1;
        list_changed(&step->after, &step->before, false, &step->changed);
        list_changed(&step->before, &step->after, true, &step->changed);
    }
    if (!step->changed.count)
        sv_revision_free(step);
    sv_strings_sort(&step->changed);
    return 0;
}

static void free_files(sv_map *files)
{
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(files, &cursor));)
        free(entry->value);
    sv_map_free(files);
}

void sv_revision_free(sv_revision *step)
{
    git_commit_free(step->commit);
    git_commit_free(step->parent);
    free_files(&step->before);
    free_files(&step->after);
    sv_strings_free(&step->changed);
    *step = (sv_revision){0};
}
