#include "gate/ignore.h"

#include <fcntl.h>
#include <git2/sys/repository.h>
#include <string.h>
#include <strings.h>

#include "gate/git/index.h"
#include "gate/ignore_files.h"
#include "gate/litter.h"
#include "gate/repository.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/table.h"
#include "lib/text.h"

#define MAX_RULES_FILE (1U << 20)
#define MAX_INDEX (1U << 30)
/* For one path, libgit2 takes time by the square of its depth. */
#define MAX_RULED_DEPTH 128

/* Files by which a directory of any name says that it is a cache or a Python environment. */
static const char *const litter_markers[] = {"CACHEDIR.TAG", "pyvenv.cfg"};

typedef struct {
    sv_stays why; /* what its untracked entries inherit */
    bool rules_read;
    sv_strings exceptions; /* the "!" lines of its .gitignore that have no wildcard */
} directory;

struct sv_ignore {
    const sv_project *project;
    const sv_journal *journal;
    git_repository *repository;
    bool listed; /* `paths` has been tried */
    sv_git_paths
        paths; /* of a plain index at the top of the project, which then needs no `index` */
    git_index *index;
    bool has_submodules;
    bool blind;
    bool answered_blind; /* the last answer came from a tree that is */
    char *prefix;        /* the project within the repository's working tree: "" or "DIR/" */
    sv_map directories;
    sv_map submodules; /* by path, each a `submodule` */
    const char *root;  /* this tree's path in the journal: "" unless it is a submodule */
};

/* It has its own index and rules, and the project's say nothing about its files. */
typedef struct {
    sv_project tree;
    char *root;
    sv_ignore *ignore; /* NULL if it is not checked out */
} submodule;

sv_ignore *sv_ignore_new(const sv_project *project, const sv_journal *journal)
{
    sv_ignore *ignore = sv_alloc(sizeof *ignore);
    ignore->project = project;
    ignore->journal = journal;
    ignore->root = "";
    return ignore;
}

void sv_ignore_free(sv_ignore *ignore)
{
    if (!ignore)
        return;
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(&ignore->directories, &cursor));) {
        directory *dir = entry->value;
        sv_strings_free(&dir->exceptions);
        free(dir);
    }
    sv_map_free(&ignore->directories);
    cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(&ignore->submodules, &cursor));) {
        submodule *module = entry->value;
        sv_ignore_free(module->ignore);
        sv_fd_close(&module->tree.fd);
        free(module->tree.path);
        free(module->root);
        free(module);
    }
    sv_map_free(&ignore->submodules);
    sv_git_paths_free(&ignore->paths);
    if (ignore->repository) {
        git_index_free(ignore->index);
        git_repository_free(ignore->repository);
    }
    free(ignore->prefix);
    free(ignore);
}

/* A repository around the project that ignores all of it, as one for dotfiles does, is not the
 * project's. */
static int adopt_repository(sv_ignore *ignore, sv_error *err)
{
    git_repository *repository = sv_git_open(ignore->project);
    if (!repository)
        return 0;
    SV_AUTO_FREE char *inside = sv_format("%s/", ignore->project->path);
    const char *prefix = inside + strlen(git_repository_workdir(repository));
    int ignored = 0;
    int result = sv_ignore_files_check_outer(ignore->project, repository, err);
    if (result < 0 ||
        (*prefix && (git_ignore_path_is_ignored(&ignored, repository, prefix) < 0 || ignored))) {
        git_repository_free(repository);
        return result;
    }
    ignore->repository = repository;
    ignore->prefix = sv_strdup(prefix);
    if (*prefix || !ignore->paths.count)
        ignore->blind = git_repository_index(&ignore->index, repository) < 0;
    return 0;
}

/* libgit2 reads ignore files only for a repository, so this makes one in memory. */
static int pretend_repository(sv_ignore *ignore, sv_error *err)
{
    const sv_project *project = ignore->project;
    git_repository *repository = NULL;
    if (git_repository_new(&repository) < 0 ||
        git_repository_set_workdir(repository, project->path, 0) < 0) {
        git_repository_free(repository);
        return sv_git_error(err, "read the ignore rules of", project->path);
    }
    if (sv_ignore_files_check_outer(project, repository, err) < 0) {
        git_repository_free(repository);
        return -1;
    }
    ignore->repository = repository;
    ignore->prefix = sv_strdup("");

    /* There may be a repository all the same, with an extension that libgit2 does not know. */
    struct stat st;
    SV_AUTO_FREE char *index = sv_path_join(project->path, ".git/index");
    if (sv_path_stat(project->fd, ".git", &st) == 0)
        ignore->blind = !S_ISDIR(st.st_mode) || git_index_open(&ignore->index, index) < 0;
    return 0;
}

static int load(sv_ignore *ignore, sv_error *err)
{
    if (ignore->repository)
        return 0;
    if (sv_git_start(err) < 0)
        return -1;
    if (adopt_repository(ignore, err) < 0 ||
        (!ignore->repository && pretend_repository(ignore, err) < 0))
        return -1;
    size_t count = ignore->index && !ignore->blind ? git_index_entrycount(ignore->index) : 0;
    for (size_t i = 0; i < count && !ignore->has_submodules; i++)
        ignore->has_submodules =
            git_index_get_byindex(ignore->index, i)->mode == GIT_FILEMODE_COMMIT;
    return 0;
}

/* libgit2 takes longer to start and to read a large index than the whole tree takes to walk. Where
 * the filesystem folds case, so must the index, and that is left to it. */
static bool is_listed(sv_ignore *ignore, const char *path, bool is_dir)
{
    if (!ignore->listed) {
        struct stat st;
        SV_AUTO(sv_buf) index = {0};
        if (sv_path_stat(ignore->project->fd, ".GIT", &st) < 0 &&
            sv_file_read(ignore->project->fd, ".git/index", MAX_INDEX, &index) == 0)
            (void)sv_git_paths_read(&index, &ignore->paths);
        ignore->listed = true;
    }
    return sv_git_paths_hold(&ignore->paths, path, is_dir);
}

static bool is_submodule(const sv_ignore *ignore, const char *path)
{
    if (!ignore->has_submodules)
        return false;
    SV_AUTO_FREE char *full = sv_format("%s%s", ignore->prefix, path);
    const git_index_entry *entry = git_index_get_bypath(ignore->index, full, 0);
    return entry && entry->mode == GIT_FILEMODE_COMMIT;
}

static bool tracked(const sv_ignore *ignore, const char *path, bool is_dir)
{
    if (!ignore->index || ignore->blind)
        return sv_git_paths_hold(&ignore->paths, path, is_dir);
    size_t at;
    SV_AUTO_FREE char *full = sv_format("%s%s%s", ignore->prefix, path, is_dir ? "/" : "");
    if (!is_dir)
        return git_index_find(&at, ignore->index, full) == 0;
    return git_index_find_prefix(&at, ignore->index, full) == 0 || is_submodule(ignore, path);
}

bool sv_ignore_is_blind(const sv_ignore *ignore)
{
    return ignore->answered_blind;
}

/* The view's marker counts only in a new directory: it must not hide edits to a real one. */
static bool marked_as_litter(const sv_ignore *ignore, const char *path)
{
    for (size_t i = 0; i < SV_COUNT(litter_markers); i++) {
        struct stat st;
        sv_change change;
        SV_AUTO_FREE char *marker = sv_path_join(path, litter_markers[i]);
        if (sv_path_stat(ignore->project->fd, marker, &st) == 0)
            return true;
        SV_AUTO_FREE char *journaled = sv_path_join(ignore->root, marker);
        if (ignore->journal && sv_changes_find(ignore->journal, journaled, &change) &&
            change.now.mode && sv_path_stat(ignore->project->fd, path, &st) < 0)
            return true;
    }
    return false;
}

static const sv_strings *exceptions_of(const sv_ignore *ignore, const char *path)
{
    directory *dir = sv_map_get(&ignore->directories, path);
    if (dir->rules_read)
        return &dir->exceptions;
    dir->rules_read = true;
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_FREE char *file = sv_path_join(path, ".gitignore");
    if (sv_file_read(ignore->project->fd, file, MAX_RULES_FILE, &text) < 0 || !text.size)
        return &dir->exceptions;
    char *rest = NULL;
    for (char *line = strtok_r(text.data, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest))
        if (*line == '!' && !strpbrk(line, "*?["))
            sv_strings_add(&dir->exceptions, line + 1);
    return &dir->exceptions;
}

static bool exception_names(const char *line, const char *relative, bool is_dir)
{
    bool for_dirs = sv_text_ends(line, "/");
    SV_AUTO_FREE char *text = sv_memdup(line, strlen(line) - for_dirs);
    const char *subject = strchr(text, '/') ? relative : sv_path_name(relative);
    return (is_dir || !for_dirs) && strcmp(text + (*text == '/'), subject) == 0;
}

/* libgit2 drops a "!name" that undoes a rule from another file. git obeys it, and so must the
 * gate, or it would leave a wanted file behind. */
static bool excepted(const sv_ignore *ignore, const char *path, bool is_dir)
{
    SV_AUTO_FREE char *above = sv_strdup(path);
    while (sv_path_go_up(above)) {
        const sv_strings *lines = exceptions_of(ignore, above);
        for (size_t i = 0; i < lines->count; i++)
            if (exception_names(lines->items[i], sv_path_beneath(path, above), is_dir))
                return true;
    }
    return false;
}

static bool is_too_deep(const char *path)
{
    int names = 1;
    for (; (path = strchr(path, '/')) && names <= MAX_RULED_DEPTH; path++)
        names++;
    return names > MAX_RULED_DEPTH;
}

/* Every directory above path is known by now. */
static int judge(sv_ignore *ignore, const char *path, bool is_dir, sv_stays *why, sv_error *err)
{
    int ignored = 0;
    SV_AUTO_FREE char *full = sv_format("%s%s%s", ignore->prefix, path, is_dir ? "/" : "");
    if (git_ignore_path_is_ignored(&ignored, ignore->repository, full) < 0)
        return sv_git_error(err, "read the ignore rules for", path);
    bool littered = sv_litter_matches(path, is_dir) || (is_dir && marked_as_litter(ignore, path));
    if ((!ignored && !littered) || excepted(ignore, path, is_dir))
        *why = SV_STAYS_NOT;
    else if (ignored)
        *why = SV_STAYS_IGNORED;
    else
        *why = tracked(ignore, path, is_dir) ? SV_STAYS_NOT : SV_STAYS_LITTER;
    return 0;
}

/* What the rules say, whether or not the path is tracked. */
static int apply_rules(sv_ignore *ignore, const char *path, bool is_dir, sv_stays *why,
                       sv_error *err)
{
    directory *dir = is_dir ? sv_map_get(&ignore->directories, path) : NULL;
    *why = dir ? dir->why : SV_STAYS_NOT;
    if (dir)
        return 0;
    bool ruled = !is_too_deep(path);
    if (is_dir && ruled && sv_ignore_files_check(ignore->project, path, err) < 0)
        return -1;
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    if (*path && (apply_rules(ignore, parent, true, why, err) < 0 ||
                  (!*why && ruled && judge(ignore, path, is_dir, why, err) < 0)))
        return -1;
    if (is_dir) {
        dir = sv_alloc(sizeof *dir);
        dir->why = *why;
        sv_map_insert(&ignore->directories, path)->value = dir;
    }
    return 0;
}

bool sv_ignore_is_git(const char *path)
{
    for (const char *name = path; *name; name = strchrnul(name, '/')) {
        name += *name == '/';
        if (strncasecmp(name, ".git", 4) == 0 && (!name[4] || name[4] == '/'))
            return true;
    }
    return false;
}

static sv_ignore *open_submodule(sv_ignore *ignore, const char *path)
{
    sv_map_entry *entry = sv_map_insert(&ignore->submodules, path);
    submodule *module = entry->value;
    if (module)
        return module->ignore;
    struct stat st;
    entry->value = module = sv_alloc(sizeof *module);
    module->root = sv_path_join(ignore->root, path);
    module->tree.path = sv_path_join(ignore->project->path, path);
    module->tree.fd = sv_path_open(ignore->project->fd, path, O_RDONLY | O_DIRECTORY, 0);
    if (module->tree.fd >= 0 && sv_path_stat(module->tree.fd, ".git", &st) == 0) {
        module->ignore = sv_ignore_new(&module->tree, ignore->journal);
        module->ignore->root = module->root;
    }
    return module->ignore;
}

/* The submodule that holds *path, which then becomes relative to it; or NULL. */
static sv_ignore *enter_submodule(sv_ignore *ignore, const char **path)
{
    for (const char *slash = strchr(*path, '/'); slash; slash = strchr(slash + 1, '/')) {
        SV_AUTO_FREE char *above = sv_memdup(*path, (size_t)(slash - *path));
        sv_ignore *inner = is_submodule(ignore, above) ? open_submodule(ignore, above) : NULL;
        if (inner) {
            *path = slash + 1;
            return inner;
        }
    }
    return NULL;
}

int sv_ignore_check(sv_ignore *ignore, const char *path, mode_t mode, sv_stays *why, sv_error *err)
{
    *why = sv_ignore_is_git(path) ? SV_STAYS_GIT : SV_STAYS_NOT;
    if (*why)
        return 0;
    bool special = !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode);
    if (is_listed(ignore, path, S_ISDIR(mode)) && !special) {
        ignore->answered_blind = false;
        return 0;
    }
    if (load(ignore, err) < 0)
        return -1;
    sv_ignore *inner = ignore->has_submodules ? enter_submodule(ignore, &path) : NULL;
    if (inner) {
        int result = sv_ignore_check(inner, path, mode, why, err);
        ignore->answered_blind = inner->answered_blind;
        return result;
    }
    ignore->answered_blind = ignore->blind;
    if (!tracked(ignore, path, S_ISDIR(mode)) &&
        apply_rules(ignore, path, S_ISDIR(mode), why, err) < 0)
        return -1;
    if (!*why && special)
        *why = SV_STAYS_SPECIAL;
    return 0;
}
