#include "gate/ignore_files.h"

#include <fcntl.h>
#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/user.h"

#define MAX_RULES (1U << 30)

/* libgit2 never gets past a rule that starts with a form feed or a vertical tab. */
static int check_text(const sv_project *project, const char *file, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_CLOSE int fd = openat(project->fd, file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        (void)sv_fd_read_all(fd, MAX_RULES, &text);
    char *rest = text.data;
    int number = 1;
    for (const char *line; (line = strsep(&rest, "\n")); number++) {
        line += strspn(line, " \t\r!/\xef\xbb\xbf");
        if (*line != '\f' && *line != '\v')
            continue;
        sv_error_set(err, SV_EXIT_USAGE,
                     "%s:%d: libgit2 cannot read a rule that starts with a form feed or a "
                     "vertical tab",
                     file, number);
        return sv_error_remedy(err, "delete it or put # before it, outside any sandbox");
    }
    return 0;
}

/* libgit2 opens whatever has the name, and would wait for ever on a FIFO or a terminal. */
static int check_file(const sv_project *project, const char *dir, const char *name, sv_error *err)
{
    struct stat st;
    struct stat null;
    SV_AUTO_FREE char *file = sv_path_join(dir, name);
    if (fstatat(project->fd, file, &st, 0) < 0 || S_ISDIR(st.st_mode) ||
        (S_ISCHR(st.st_mode) && stat("/dev/null", &null) == 0 && st.st_rdev == null.st_rdev))
        return 0;
    if (S_ISREG(st.st_mode))
        return check_text(project, file, err);
    sv_error_set(err, SV_EXIT_USAGE, "%s%s is not a regular file", file,
                 *file == '/' ? "" : " in the real tree");
    return sv_error_remedy(err, "delete it, or put a file of ignore rules in its place");
}

int sv_ignore_files_check(const sv_project *project, const char *dir, sv_error *err)
{
    return check_file(project, dir, ".gitignore", err);
}

static char *users_rules(git_repository *repository)
{
    git_config *config = NULL;
    git_buf named = {0};
    bool set = git_repository_config(&config, repository) == 0 &&
               git_config_get_path(&named, config, "core.excludesfile") == 0;
    char *path = set ? sv_strdup(named.ptr) : sv_user_config_file("git/ignore");
    git_buf_dispose(&named);
    git_config_free(config);
    return path;
}

int sv_ignore_files_check_outer(const sv_project *project, git_repository *repository,
                                sv_error *err)
{
    SV_AUTO_FREE char *users = users_rules(repository);
    const char *common = git_repository_commondir(repository);
    SV_AUTO_FREE char *exclude = sv_format("%sinfo/exclude", common ?: ".git/");
    if ((users && check_file(project, "", users, err) < 0) ||
        check_file(project, "", sv_path_beneath(exclude, project->path) ?: exclude, err) < 0)
        return -1;
    size_t top = strlen(git_repository_workdir(repository));
    for (size_t end = top - 1; end < strlen(project->path); end++) {
        SV_AUTO_FREE char *above = sv_format("%.*s/.gitignore", (int)end, project->path);
        if (project->path[end] == '/' && check_file(project, "", above, err) < 0)
            return -1;
    }
    return 0;
}
