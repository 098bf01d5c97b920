#include "gate/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

#include "gate/scratch.h"
#include "gate/server/control.h"
#include "gate/session/run.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

static int started;

static void start(void)
{
    started = git_libgit2_init();
#if LIBGIT2_VER_MAJOR > 1 || LIBGIT2_VER_MINOR >= 5
    /* The check guards programs that run what a repository configures. The gate only reads. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    /* Nor do these alter what it reads. */
    const char *extensions[] = {"partialclone", "preciousobjects", "worktreeconfig"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, SV_COUNT(extensions));
#endif
}

int sv_git_start(sv_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return started < 0 ? sv_git_error(err, "start", "libgit2") : 0;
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
    if (!sv_changes_find(journal, head_path, &change) || !S_ISREG(change.now.mode) ||
        change.now.size > PATH_MAX || sv_version_read(journal, &change.now, &head) < 0)
        return NULL;
    return branch_of(&head);
}

bool sv_git_has_outside_view(const sv_sandbox *sandbox)
{
    struct stat st;
    return sv_path_stat(sandbox->fd, SV_SANDBOX_REPOSITORY, &st) == 0;
}

static int read_outside_view(const sv_sandbox *sandbox, sv_journal **journal)
{
    sv_error ignored;
    return sv_journal_read(sandbox->fd, SV_SANDBOX_REPOSITORY, SV_JOURNAL_END, NULL, NULL, journal,
                           &ignored);
}

int sv_git_drop_outside_view(const sv_sandbox *sandbox, sv_error *err)
{
    if (!sv_git_has_outside_view(sandbox))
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
    if (!sv_git_has_outside_view(sandbox) || read_outside_view(sandbox, &outside) < 0)
        return journaled_branch(journal, ".git/HEAD");
    SV_AUTO_FREE char *path = find_git_directory(sandbox->project);
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    SV_AUTO_FREE char *head = sv_format("worktrees/%s/HEAD", sv_path_name(path));
    return journaled_branch(outside,
                            strcmp(sv_path_name(parent), "worktrees") == 0 ? head : "HEAD");
}

static bool holds_refs(const sv_change *change, const char *git_directory)
{
    const char *inside = sv_path_beneath(change->path, git_directory);
    if (!inside || !S_ISREG(change->now.mode))
        return false;
    const char *name = sv_path_name(inside);
    bool is_log = sv_text_starts(inside, "logs/") || strstr(inside, "/logs/");
    return !is_log && (sv_text_starts(inside, "refs/") || strstr(inside, "/refs/") ||
                       strcmp(name, "HEAD") == 0 || strcmp(name, "packed-refs") == 0);
}

/* HEAD, a loose ref and packed-refs all have an object's id at the start of a line. */
static bool names_missing_object(git_odb *objects, const char *text)
{
    while (*text) {
        git_oid id;
        if (strspn(text, "0123456789abcdef") >= GIT_OID_HEXSZ &&
            (!objects || git_oid_fromstrn(&id, text, GIT_OID_HEXSZ) < 0 ||
             !git_odb_exists(objects, &id)))
            return true;
        text = strchrnul(text, '\n');
        text += *text != '\0';
    }
    return false;
}

static git_odb *open_objects(const sv_project *project)
{
    sv_error ignored;
    git_odb *objects = NULL;
    git_repository *repository = sv_git_start(&ignored) == 0 ? sv_git_open(project) : NULL;
    if (repository && git_repository_odb(&objects, repository) < 0)
        objects = NULL;
    git_repository_free(repository);
    return objects;
}

static bool has_own_refs(const sv_project *project, const sv_journal *journal,
                         const sv_changes *changes, const char *git_directory)
{
    git_odb *objects = NULL;
    bool own = false;
    for (size_t i = 0; i < changes->count && !own; i++) {
        const sv_change *change = &changes->items[i];
        if (!holds_refs(change, git_directory))
            continue;
        SV_AUTO(sv_buf) text = {0};
        if (!objects)
            objects = open_objects(project);
        own = sv_version_read(journal, &change->now, &text) < 0 ||
              names_missing_object(objects, sv_buf_text(&text));
    }
    git_odb_free(objects);
    return own;
}

bool sv_git_has_own_commits(const sv_sandbox *sandbox, const sv_journal *journal,
                            const sv_changes *changes)
{
    if (has_own_refs(sandbox->project, journal, changes, ".git"))
        return true;
    if (!sv_git_has_outside_view(sandbox))
        return false;
    SV_AUTO_JOURNAL sv_journal *outside = NULL;
    SV_AUTO(sv_changes) outside_changes = {0};
    if (read_outside_view(sandbox, &outside) < 0)
        return true;
    sv_changes_list(outside, &outside_changes);
    return has_own_refs(sandbox->project, outside, &outside_changes, "");
}
