#include "lib/project.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/hash.h"
#include "lib/mounts.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/user.h"

/* In a project's state directory: the path of its real tree. */
#define PATH_FILE "path"

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

char *sv_state_find_root(sv_error *err)
{
    const char *xdg = setting("XDG_STATE_HOME");
    const char *home = sv_user_home();
    SV_AUTO_FREE char *path = sv_strdup(setting("SENTVIBE_STATE_DIR"));
    if (!path && xdg && *xdg == '/')
        path = sv_path_join(xdg, "sentvibe");
    if (!path && home)
        path = sv_path_join(home, ".local/state/sentvibe");
    char *root = path ? sv_user_resolve_loosely(path) : NULL;
    if (!root) {
        sv_error_set(err, SV_EXIT_USAGE, "there is no place to keep sandboxes");
        sv_error_remedy(err, "set HOME or SENTVIBE_STATE_DIR");
    }
    return root;
}

static bool marks_project(const char *dir)
{
    struct stat st;
    SV_AUTO_FREE char *own = sv_path_join(dir, ".sentvibe");
    SV_AUTO_FREE char *git = sv_path_join(dir, ".git");
    return (stat(own, &st) == 0 && S_ISDIR(st.st_mode)) || lstat(git, &st) == 0;
}

static void find_by_marker(sv_project *project, const char *start)
{
    SV_AUTO_FREE char *dir = sv_strdup(start);
    while (strcmp(dir, "/") != 0 && !marks_project(dir)) {
        char *parent = sv_path_parent(dir);
        free(dir);
        dir = parent;
    }
    project->path = sv_strdup(strcmp(dir, "/") == 0 ? start : dir);
    project->prefix = sv_strdup(sv_path_beneath(start, project->path));
}

char *sv_project_locate(const char *start)
{
    SV_AUTO_FREE char *from = realpath(start ? start : ".", NULL);
    sv_project project = {0};
    if (from)
        find_by_marker(&project, from);
    free(project.prefix);
    return project.path;
}

static int find_by_view(sv_project *project, const char *start, const sv_mount *view, sv_error *err)
{
    const char *source = view->source + strlen(SV_MOUNT_SOURCE_PREFIX);
    SV_AUTO_FREE char *key = sv_path_parent(source);
    SV_AUTO_FREE char *file = sv_format("projects/%s/" PATH_FILE, key);
    SV_AUTO_CLOSE int root = open(project->state_root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO(sv_buf) path = {0};
    if (root < 0 || sv_file_read(root, file, PATH_MAX, &path) < 0 ||
        strcmp(sv_buf_text(&path), view->point) == 0) {
        sv_error_set(err, SV_EXIT_USAGE, "%s is a view whose sandbox is out of reach from here",
                     view->point);
        return sv_error_remedy(err, "use this command outside `sentvibe run`, with the state "
                                    "directory that the view was mounted with");
    }
    project->path = sv_buf_steal(&path);
    project->prefix = sv_strdup(sv_path_beneath(start, view->point));
    project->view_sandbox = sv_strdup(sv_path_name(source));
    project->view_path = sv_strdup(view->point);
    return 0;
}

static int no_such_start(const char *start, sv_error *err)
{
    int errnum = errno;
    sv_error_errno(err, errnum, "cannot start from %s", start ? start : "the working directory");
    err->status = SV_EXIT_USAGE;
    if (sv_mount_lost_server(errnum))
        return sv_error_remedy(err, "its server is gone; run `sentvibe unmount` in the project");
    return sv_error_remedy(err, "change to the project's directory, or name it with -C");
}

static int find_project(sv_project *project, const char *start, sv_error *err)
{
    SV_AUTO_FREE char *from = realpath(start ? start : ".", NULL);
    SV_AUTO_CLOSE int fd = from ? open(from, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (!from || fd < 0)
        return no_such_start(start, err);
    SV_AUTO(sv_mounts) mounts = {0};
    if (sv_mounts_read(&mounts, err) < 0)
        return -1;
    const sv_mount *mount = sv_mounts_find(&mounts, from);
    if (sv_mount_is_view(mount) && sv_text_starts(mount->source, SV_MOUNT_SOURCE_PREFIX))
        return find_by_view(project, from, mount, err);
    find_by_marker(project, from);
    return 0;
}

static char *project_key(const char *path)
{
    sv_hash hash = sv_hash_bytes(path, strlen(path));
    char *key = sv_format("%.32s-%.16s", sv_path_name(path), sv_hash_format(&hash).text);
    for (char *at = key; *at; at++)
        if (!strchr(SV_STATE_NAME_CHARACTERS, *at))
            *at = '_';
    return key;
}

/* Opens a private directory, making it and its parents if need be. Each new name is synced: a
 * journal's own fsync is worth nothing if the way to it is lost. */
static int open_private(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 || errno != ENOENT)
        return fd < 0 ? -errno : fd;
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    SV_AUTO_CLOSE int above = open_private(parent);
    if (above < 0)
        return above;
    if ((mkdirat(above, sv_path_name(path), S_IRWXU) < 0 && errno != EEXIST) || fsync(above) < 0)
        return -errno;
    return sv_path_open(above, sv_path_name(path), O_RDONLY | O_DIRECTORY, 0);
}

static int state_unusable(const char *path, int errnum, sv_error *err)
{
    sv_error_errno(err, errnum, "cannot keep sandboxes in %s", path);
    return sv_error_remedy(err, "set SENTVIBE_STATE_DIR to a writable directory with free space");
}

int sv_state_open_directory(const char *path, sv_error *err)
{
    int fd = open_private(path);
    return fd < 0 ? state_unusable(path, fd, err) : fd;
}

static int open_state(sv_project *project, bool make, sv_error *err)
{
    if (sv_path_beneath(project->state_root, project->path) ||
        sv_path_beneath(project->path, project->state_root)) {
        sv_error_set(err, SV_EXIT_USAGE, "the state directory %s and the project %s overlap",
                     project->state_root, project->path);
        return sv_error_remedy(err, "set SENTVIBE_STATE_DIR to a directory outside the project, "
                                    "or mark a smaller project with `mkdir .sentvibe`");
    }
    SV_AUTO_FREE char *key = project_key(project->path);
    project->state_path = sv_format("%s/projects/%s", project->state_root, key);
    if (!make && access(project->state_path, F_OK) < 0)
        return sv_error_set(err, SV_EXIT_NO, "%s has no sandboxes yet", project->path);
    project->state_fd = open_private(project->state_path);
    int result = SV_MIN(project->state_fd, 0);
    if (result == 0 && faccessat(project->state_fd, PATH_FILE, F_OK, 0) < 0)
        result = sv_file_replace(project->state_fd, PATH_FILE, project->path, strlen(project->path),
                                 0600, SV_FILE_DURABLE);
    return result < 0 ? state_unusable(project->state_root, result, err) : 0;
}

static int open_project(const char *start, bool make, sv_project *project, sv_error *err)
{
    *project = (sv_project){.fd = -1, .state_fd = -1};
    project->state_root = sv_state_find_root(err);
    if (!project->state_root || find_project(project, start, err) < 0)
        return -1;
    project->fd = open(project->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return project->fd < 0 ? no_such_start(project->path, err) : open_state(project, make, err);
}

int sv_project_open(const char *start, sv_project *project, sv_error *err)
{
    return open_project(start, true, project, err);
}

int sv_project_open_known(const char *start, sv_project *project, sv_error *err)
{
    return open_project(start, false, project, err);
}

/* Takes out "." and ".." by the text alone: the path may exist only in the view. */
static char *tidy(const char *absolute)
{
    SV_AUTO_FREE char *names = sv_strdup(absolute);
    char *path = sv_strdup("/");
    char *rest = NULL;
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        SV_AUTO_FREE char *before = path;
        path = strcmp(name, "..") == 0 ? sv_path_parent(before)
                                       : sv_path_join(before, strcmp(name, ".") == 0 ? "" : name);
    }
    return path;
}

int sv_project_resolve(const sv_project *project, const char *typed, char **path, sv_error *err)
{
    SV_AUTO_FREE char *absolute =
        *typed == '/' ? sv_strdup(typed)
                      : sv_format("%s/%s/%s", project->path, project->prefix, typed);
    SV_AUTO_FREE char *plain = tidy(absolute);
    SV_AUTO_FREE char *resolved = sv_user_resolve_loosely(plain);
    const char *inside = sv_path_beneath(plain, project->path);
    if (!inside && project->view_path)
        inside = sv_path_beneath(plain, project->view_path);
    if (!inside && resolved)
        inside = sv_path_beneath(resolved, project->path);
    if (!*typed || !inside || !sv_path_valid(inside)) {
        sv_error_set(err, SV_EXIT_USAGE, "'%s' is not a path in the project %s", typed,
                     project->path);
        return sv_error_remedy(err, "`sentvibe status` lists the pending paths");
    }
    *path = sv_strdup(inside);
    return 0;
}

void sv_project_free(sv_project *project)
{
    if (project->state_root) {
        sv_fd_close(&project->fd);
        sv_fd_close(&project->state_fd);
    }
    free(project->path);
    free(project->prefix);
    free(project->view_sandbox);
    free(project->view_path);
    free(project->state_root);
    free(project->state_path);
    *project = (sv_project){0};
}
