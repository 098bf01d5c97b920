#include "gate/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "gate/git/import.h"
#include "gate/git/restart.h"
#include "gate/scratch.h"
#include "gate/server/control.h"
#include "lib/file.h"
#include "lib/lazy/lazy.h"
#include "lib/libgit2.h"
#include "lib/path.h"
#include "lib/text.h"

int sv_git_start(sv_error *err)
{
    if (sv_library_load(&sv_libgit2, err) < 0)
        return -1;
    return sv_libgit2_start() < 0 ? sv_git_error(err, "start", "libgit2") : 0;
}

int sv_git_error(sv_error *err, const char *doing, const char *path)
{
    const git_error *cause = git_error_last();
    return sv_error_set(err, SV_EXIT_FAILED, "cannot %s %s: %s", doing, path,
                        cause && cause->message ? cause->message : "libgit2 gave no reason");
}

git_repository *sv_git_open(const sv_project *project)
{
    git_repository *repository = NULL;
    if (git_repository_open_ext(&repository, project->path, 0, NULL) < 0)
        return NULL;
    const char *top = git_repository_workdir(repository);
    SV_AUTO_FREE char *inside = sv_format("%s/", project->path);
    if (top && sv_text_starts(inside, top))
        return repository;
    git_repository_free(repository);
    return NULL;
}

static char *rest_of_line(const char *text, const char *prefix)
{
    if (!sv_text_starts(text, prefix))
        return NULL;
    text += strlen(prefix);
    return sv_memdup(text, strcspn(text, "\r\n"));
}

static char *branch_of(const sv_buf *head)
{
    char *branch = rest_of_line(sv_buf_text(head), "ref: refs/heads/");
    return branch ? branch : sv_strdup("a detached HEAD");
}

/* In a linked worktree or a submodule, .git is a file that names the directory. */
static char *find_git_directory(const sv_project *project)
{
    SV_AUTO(sv_buf) link = {0};
    (void)sv_file_read(project->fd, ".git", PATH_MAX, &link);
    char *named = rest_of_line(sv_buf_text(&link), "gitdir: ");
    return named ? named : sv_strdup(".git");
}

char *sv_git_real_branch(const sv_project *project, int64_t *since)
{
    struct stat st;
    SV_AUTO(sv_buf) head = {0};
    SV_AUTO_FREE char *path = find_git_directory(project);
    SV_AUTO_CLOSE int dir = openat(project->fd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO_CLOSE int fd = dir < 0 ? -1 : sv_file_open(dir, "HEAD", &st);
    *since = 0;
    if (fd < 0 || sv_fd_read_all(fd, PATH_MAX, &head) < 0)
        return NULL;
    *since = st.st_ctim.tv_sec * 1000000000LL + st.st_ctim.tv_nsec;
    return branch_of(&head);
}

static char *journaled_branch(const sv_journal *journal, const char *head_path)
{
    sv_change change;
    SV_AUTO(sv_buf) head = {0};
    if (!sv_changes_find(journal, head_path, &change) || !change.seq || !S_ISREG(change.now.mode) ||
        change.now.size > PATH_MAX || sv_version_read(journal, &change.now, &head) < 0)
        return NULL;
    return branch_of(&head);
}

static bool has_outside_view(const sv_sandbox *sandbox)
{
    struct stat st;
    return sv_path_stat(sandbox->fd, SV_SANDBOX_REPOSITORY, &st) == 0;
}

static int read_outside_view(const sv_sandbox *sandbox, sv_journal **journal)
{
    sv_error ignored;
    return sv_journal_read(sandbox->fd, SV_SANDBOX_REPOSITORY "/" SV_SANDBOX_JOURNAL,
                           SV_JOURNAL_END, NULL, NULL, journal, &ignored);
}

int sv_git_drop_outside_view(const sv_sandbox *sandbox, sv_error *err)
{
    if (!has_outside_view(sandbox))
        return 0;
    SV_AUTO_CLOSE int lock = sv_control_lock(sandbox, err);
    if (lock < 0)
        return err->errnum == EBUSY ? 0 : -1;
    int result = sv_scratch_delete(sandbox->project, sandbox->fd, SV_SANDBOX_REPOSITORY);
    if (result < 0)
        return sv_error_errno(err, result, "cannot delete %s/" SV_SANDBOX_REPOSITORY,
                              sandbox->path);
    return 0;
}

char *sv_git_view_branch(const sv_sandbox *sandbox, const sv_journal *journal)
{
    SV_AUTO_JOURNAL sv_journal *outside = NULL;
    if (!has_outside_view(sandbox) || read_outside_view(sandbox, &outside) < 0)
        return journaled_branch(journal, ".git/HEAD");
    SV_AUTO_FREE char *path = find_git_directory(sandbox->project);
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    SV_AUTO_FREE char *head = sv_format("worktrees/%s/HEAD", sv_path_name(path));
    return journaled_branch(outside,
                            strcmp(sv_path_name(parent), "worktrees") == 0 ? head : "HEAD");
}

static bool holds_own_commits(const sv_git_view *view, const char *top)
{
    SV_AUTO_FREE char *own = sv_git_find_new_repository(view, top);
    bool found = own != NULL;
    for (size_t i = 0; i < view->dir_count && !found; i++)
        found = sv_git_has_unsaved(view, &view->dirs[i]);
    return found;
}

bool sv_git_has_own_commits(const sv_sandbox *sandbox, sv_journal *journal,
                            const sv_changes *changes)
{
    sv_error ignored;
    SV_AUTO(sv_git_views) views = {0};
    if (!changes->count && !has_outside_view(sandbox))
        return false;
    sv_git_views_open(&views, sandbox, journal);
    return sv_git_views_read(&views, &ignored) < 0 ||
           (changes->count && holds_own_commits(&views.items[0], ".git")) ||
           (views.count > 1 && holds_own_commits(&views.items[1], ""));
}
