#include "gate/git/dirs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_FILE (1U << 30)
#define MAX_GITMODULES (1U << 20)

/* Follows one of git's files that hold a prefix and a path. Returns NULL if it leads nowhere. */
static char *follow_pointer(const char *directory, const char *name, const char *prefix)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_CLOSE int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || sv_file_read(fd, name, PATH_MAX, &text) < 0 || !text.size ||
        !sv_text_starts(text.data, prefix))
        return NULL;
    sv_buf_resize(&text, strcspn(text.data, "\r\n"));
    const char *target = text.data + strlen(prefix);
    SV_AUTO_FREE char *path = sv_path_join(*target == '/' ? "" : directory, target);
    return realpath(path, NULL);
}

static bool holds(int root, const char *directory, const char *name)
{
    SV_AUTO_FREE char *path = sv_path_join(directory, name);
    return faccessat(root, path, F_OK, 0) == 0;
}

static bool is_repository(int root, const char *path)
{
    return holds(root, path, "HEAD") && holds(root, path, "objects");
}

static bool is_directory(int root, const char *path)
{
    struct stat st;
    return sv_path_stat(root, path, &st) == 0 && S_ISDIR(st.st_mode);
}

/* A downloaded project can point anywhere, so the place must look like a repository. */
char *sv_git_find_outside(const sv_project *project)
{
    SV_AUTO_FREE char *own = follow_pointer(project->path, ".git", "gitdir: ");
    SV_AUTO_FREE char *common = own ? follow_pointer(own, "commondir", "") : NULL;
    const char *found = common ? common : own;
    if (!found || !is_repository(AT_FDCWD, found) || sv_path_beneath(found, project->path) ||
        sv_path_beneath(found, project->state_root))
        return NULL;
    return sv_strdup(found);
}

static void add_modules(sv_git_view *view, const char *path);

static void add_dir(sv_git_view *view, const char *own, const char *common, bool embedded)
{
    *SV_APPEND(view->dirs, view->dir_count) =
        (sv_git_dir){sv_strdup(own), sv_strdup(common), embedded};
    SV_AUTO_FREE char *modules = sv_path_join(own, "modules");
    size_t first = view->dir_count;
    add_modules(view, modules);
    for (size_t i = first; i < view->dir_count; i++)
        view->dirs[i].embedded = embedded;
}

/* A submodule's name may have slashes. */
static void add_modules(sv_git_view *view, const char *path)
{
    int root = view->sandbox->project->fd;
    SV_AUTO(sv_strings) names = {0};
    (void)sv_dir_list(root, path, &names);
    for (size_t i = 0; i < names.count; i++) {
        SV_AUTO_FREE char *inner = sv_path_join(path, names.items[i]);
        if (is_directory(root, inner) && is_repository(root, inner))
            add_dir(view, inner, inner, false);
        else
            add_modules(view, inner);
    }
}

/* `git submodule add` leaves the .git of an existing clone where it is. */
static void add_embedded(sv_git_view *view, const char *worktree)
{
    int root = view->sandbox->project->fd;
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_FREE char *file = sv_path_join(worktree, ".gitmodules");
    if (sv_file_read(root, file, MAX_GITMODULES, &text) < 0 || !text.size)
        return;
    SV_AUTO(sv_strings) seen = {0};
    char *rest = NULL;
    for (char *line = strtok_r(text.data, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        line += strspn(line, " \t");
        if (!sv_text_starts(line, "path"))
            continue;
        line += strlen("path");
        line += strspn(line, " \t=");
        if (!*line || !sv_path_valid(line) || sv_strings_contain(&seen, line))
            continue;
        sv_strings_add(&seen, line);
        SV_AUTO_FREE char *inner = sv_path_join(worktree, line);
        SV_AUTO_FREE char *dir = sv_path_join(inner, ".git");
        if (is_directory(root, dir) && is_repository(root, dir))
            add_dir(view, dir, dir, true);
        add_embedded(view, inner);
    }
}

static void open_outside(sv_git_views *views, const sv_sandbox *sandbox)
{
    SV_AUTO_FREE char *common = sv_git_find_outside(sandbox->project);
    if (!common)
        return;
    SV_AUTO_FREE char *own = follow_pointer(sandbox->project->path, ".git", "gitdir: ");
    const char *inside = own ? sv_path_beneath(own, common) : NULL;
    SV_AUTO_CLOSE int root = open(common, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO_CLOSE int state =
        sv_path_open(sandbox->fd, SV_SANDBOX_REPOSITORY, O_RDONLY | O_DIRECTORY, 0);
    if (root < 0 || state < 0)
        return;
    sv_git_view *view = &views->items[views->count++];
    views->outside_root = (sv_project){.path = sv_strdup(common), .fd = sv_fd_steal(&root)};
    views->outside = (sv_sandbox){
        .project = &views->outside_root,
        .name = sandbox->name,
        .path = sv_path_join(sandbox->path, SV_SANDBOX_REPOSITORY),
        .fd = sv_fd_steal(&state),
    };
    view->sandbox = &views->outside;
    add_dir(view, inside ? inside : "", "", false);
}

void sv_git_views_open(sv_git_views *views, const sv_sandbox *sandbox, sv_journal *journal)
{
    int root = sandbox->project->fd;
    *views = (sv_git_views){.count = 1};
    sv_git_view *view = &views->items[0];
    *view = (sv_git_view){.sandbox = sandbox, .journal = journal, .borrowed = journal != NULL};
    if (!is_directory(root, ".git"))
        open_outside(views, sandbox);
    else if (is_repository(root, ".git"))
        add_dir(view, ".git", ".git", false);
    add_embedded(view, "");
}

static int read_journal(sv_git_view *view, sv_error *err)
{
    if (view->borrowed)
        return 0;
    if (view->journal && sv_journal_read_more(view->journal, SV_JOURNAL_END, NULL, NULL, err) == 0)
        return 0;
    sv_journal_free(&view->journal);
    return sv_journal_read(view->sandbox->fd, SV_SANDBOX_JOURNAL, SV_JOURNAL_END, NULL, NULL,
                           &view->journal, err);
}

int sv_git_views_read(sv_git_views *views, sv_error *err)
{
    for (sv_git_view *view = views->items; view < views->items + views->count; view++) {
        sv_changes_free(&view->changes);
        if (read_journal(view, err) < 0)
            return -1;
        sv_changes_list(view->journal, &view->changes);
    }
    return 0;
}

void sv_git_views_free(sv_git_views *views)
{
    for (sv_git_view *view = views->items; view < views->items + views->count; view++) {
        for (size_t i = 0; i < view->dir_count; i++) {
            free(view->dirs[i].own);
            free(view->dirs[i].common);
        }
        free(view->dirs);
        sv_changes_free(&view->changes);
        if (!view->borrowed)
            sv_journal_free(&view->journal);
    }
    if (views->outside.project) {
        sv_fd_close(&views->outside_root.fd);
        sv_fd_close(&views->outside.fd);
        free(views->outside_root.path);
        free(views->outside.path);
    }
    *views = (sv_git_views){0};
}

bool sv_git_is_written(const sv_change *change)
{
    if (change->now.mode && !S_ISDIR(change->now.mode))
        return change->seq != 0;
    return change->base.mode && !S_ISDIR(change->base.mode);
}

bool sv_git_view_has_written(const sv_git_view *view, const char *path)
{
    for (size_t i = 0; i < view->changes.count; i++)
        if (sv_path_beneath(view->changes.items[i].path, path) &&
            sv_git_is_written(&view->changes.items[i]))
            return true;
    return false;
}

int sv_git_read_version(const sv_git_view *view, const sv_version *version, sv_buf *out)
{
    if (!S_ISREG(version->mode))
        return -ENOENT;
    return version->size > MAX_FILE ? -EFBIG : sv_version_read(view->journal, version, out);
}

int sv_git_read_real(const sv_git_view *view, const char *path, sv_buf *out)
{
    return sv_file_read(view->sandbox->project->fd, path, MAX_FILE, out);
}
