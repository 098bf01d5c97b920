#include "gate/calibrate/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifndef MOUNT_ATTR_RDONLY /* before glibc 2.36 */
#include <linux/mount.h>
#endif

#include "gate/ignore.h"
#include "jail/inside.h"
#include "jail/obstacle.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/pattern.h"

#define MAX_COPIED (64U << 20)

/* Untracked paths to borrow. With a marker, it is a directory that holds that name. */
static const struct {
    const char *pattern;
    const char *marker;
} borrowed[] = {
    {"node_modules", NULL},
    {"bower_components", NULL},
    {".yarn", NULL},
    {".pnp.*", NULL},
    {".venv", NULL},
    {"venv", NULL},
    {"*", "pyvenv.cfg"},
    {"*", "conda-meta"},
    {"__pypackages__", NULL},
    {"*.egg-info", NULL},
    {"_version.py", NULL},
    {"vendor", NULL},
    {".bundle", NULL},
    {".cargo", NULL},
    /* For its compiled dependencies. Cargo builds the project's own crates again, since every file
     * of the scratch tree is newer. */
    {"target", ".rustc_info.json"},
    {"*.lock", NULL},
    {"package-lock.json", NULL},
    {"go.work", NULL},
    {".env", NULL},
    {".env.*", NULL},
    {".python-version", NULL},
    {".tool-versions", NULL},
};

/* Today's policy is the one being calibrated, tracked or not. */
static const char *const policy_files[] = {".sentvibe/config.json", ".sentvibe/memory.json"};

typedef struct {
    git_repository *repository;
    git_index *index; /* or NULL */
    const char *prefix;
    sv_strings *paths;
} search;

static bool is_borrowed(const sv_walk_entry *entry)
{
    struct stat st;
    for (size_t i = 0; i < SV_COUNT(borrowed); i++) {
        if (!sv_pattern_match(borrowed[i].pattern, entry->name, false))
            continue;
        if (!borrowed[i].marker)
            return true;
        SV_AUTO_FREE char *marker = sv_path_join(entry->name, borrowed[i].marker);
        if (!S_ISREG(entry->st.st_mode) && fstatat(entry->parent, marker, &st, 0) == 0)
            return true;
    }
    return false;
}

static int visit(void *context, const sv_walk_entry *entry)
{
    const search *self = context;
    bool is_dir = S_ISDIR(entry->st.st_mode);
    if (sv_ignore_is_git(entry->name))
        return SV_WALK_SKIP;
    size_t at;
    SV_AUTO_FREE char *path = sv_path_join(self->prefix, entry->path);
    SV_AUTO_FREE char *inside = sv_format("%s/", path);
    if (self->index && (git_index_find(&at, self->index, path) == 0 ||
                        (is_dir && git_index_find_prefix(&at, self->index, inside) == 0)))
        return 0;
    if (is_borrowed(entry)) {
        sv_strings_add(self->paths, entry->path);
        return SV_WALK_SKIP;
    }
    int ignored = 0;
    if (is_dir && git_ignore_path_is_ignored(&ignored, self->repository, inside) < 0)
        return SV_WALK_SKIP;
    return ignored ? SV_WALK_SKIP : 0;
}

int sv_stage_find_environment(const sv_project *project, const sv_mainline *mainline,
                              sv_strings *paths, sv_error *err)
{
    search self = {.repository = mainline->repository, .prefix = mainline->prefix, .paths = paths};
    if (git_repository_index(&self.index, mainline->repository) < 0)
        self.index = NULL;
    int result = sv_dir_walk(project->fd, "", visit, &self);
    git_index_free(self.index);
    return result < 0 ? sv_error_errno(err, result, "cannot walk %s", project->path) : 0;
}

static int enter_namespace(sv_error *err)
{
    const sv_inside ids = {.uid = geteuid(), .gid = getegid()};
    if (unshare(CLONE_NEWNS) < 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
            return sv_obstacle_explain(errno, "create a user namespace", err);
        if (sv_confine_map_ids(&ids, err) < 0)
            return -1;
    }
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return sv_obstacle_explain(errno, "make its mounts private", err);
    return 0;
}

/* The gate must meet the same permissions as it does outside. */
static int drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return geteuid() != 0 && syscall(SYS_capset, &header, none) < 0 ? -errno : 0;
}

static int bind_read_only(const char *source, int root, const char *path)
{
    int result = sv_path_make_dirs(root, path, 0755);
    SV_AUTO_CLOSE int target = result < 0 ? result : sv_path_open(root, path, O_PATH, 0);
    if (target < 0)
        return target;
    struct mount_attr change = {.attr_set = MOUNT_ATTR_RDONLY};
    SV_AUTO_CLOSE int tree = (int)syscall(SYS_open_tree, AT_FDCWD, source,
                                          OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    bool bound = tree >= 0 &&
                 syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change,
                         sizeof change) == 0 &&
                 syscall(SYS_move_mount, tree, "", target, "",
                         MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
    return bound ? 0 : -errno;
}

static int write_text(int root, const char *path, const sv_buf *text, mode_t mode)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    int result = sv_path_make_dirs(root, parent, 0755);
    return result < 0 ? result
                      : sv_file_replace(root, path, sv_buf_text(text), text->size, mode & 0777,
                                        SV_FILE_ATOMIC);
}

static int borrow(const sv_project *project, int root, const char *path)
{
    struct stat st;
    int result = sv_path_stat(project->fd, path, &st);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    if (S_ISDIR(st.st_mode)) {
        SV_AUTO_FREE char *source = sv_path_join(project->path, path);
        return bind_read_only(source, root, path);
    }
    if (S_ISLNK(st.st_mode)) {
        const char *name;
        SV_AUTO_FREE char *target = NULL;
        SV_AUTO_CLOSE int parent = sv_path_open_parent(root, path, &name);
        result = parent < 0 ? parent : sv_path_read_link(project->fd, path, &target);
        return result < 0 ? result : symlinkat(target, parent, name) < 0 ? -errno : 0;
    }
    if (!S_ISREG(st.st_mode))
        return 0;
    SV_AUTO(sv_buf) data = {0};
    result = sv_file_read(project->fd, path, MAX_COPIED, &data);
    return result < 0 ? result : write_text(root, path, &data, st.st_mode);
}

/* Where either commit has the path, or lacks its directory, the commit is right. */
static bool has_room(const sv_revision *step, int root, const char *path)
{
    struct stat st;
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    for (size_t i = 0; i < step->changed.count; i++)
        if (sv_path_beneath(step->changed.items[i], path))
            return false;
    return sv_path_stat(root, path, &st) < 0 && sv_path_stat(root, parent, &st) == 0 &&
           S_ISDIR(st.st_mode);
}

/* An old .gitignore may not know today's environment. */
static void exclude(sv_buf *rules, const char *path)
{
    sv_buf_add_text(rules, "\n/");
    for (; *path; path++) {
        if (strchr("\\*?[ ", *path))
            sv_buf_add_char(rules, '\\');
        sv_buf_add_char(rules, *path == '\n' ? '?' : *path);
    }
    sv_buf_add_char(rules, '\n');
}

static int furnish(const sv_stage *stage, const sv_revision *step, int root, sv_buf *rules,
                   sv_error *err)
{
    for (size_t i = 0; i < stage->environment->count; i++) {
        const char *path = stage->environment->items[i];
        if (!has_room(step, root, path))
            continue;
        int result = borrow(stage->project, root, path);
        if (result < 0)
            return sv_error_errno(err, result, "cannot lend %s to an old commit", path);
        exclude(rules, path);
    }
    for (size_t i = 0; i < SV_COUNT(policy_files); i++) {
        SV_AUTO(sv_buf) data = {0};
        if (sv_strings_contain(&step->changed, policy_files[i]) ||
            sv_file_read(stage->project->fd, policy_files[i], MAX_COPIED, &data) < 0)
            continue;
        int result = write_text(root, policy_files[i], &data, 0644);
        if (result < 0)
            return sv_error_errno(err, result, "cannot copy %s", policy_files[i]);
    }
    return 0;
}

/* A repository whose HEAD is the parent, so that neither the gate nor a test sees later commits. */
static int make_repository(const sv_stage *stage, const sv_revision *step, int root,
                           const sv_buf *rules, sv_error *err)
{
    const char *real = git_repository_commondir(stage->mainline->repository);
    SV_AUTO_FREE char *objects = sv_format("%sobjects", real);
    SV_AUTO_FREE char *index = sv_path_join(stage->tree, ".git/index");
    SV_AUTO_CLOSE int common = open(real, O_PATH | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO(sv_buf) head = {0};
    SV_AUTO(sv_buf) excluded = {0};
    SV_AUTO(sv_buf) shallow = {0};
    sv_buf_printf(&head, "%s\n", git_oid_tostr_s(git_commit_id(step->parent)));
    (void)sv_file_read(common, "info/exclude", MAX_COPIED, &excluded);
    (void)sv_file_read(common, "shallow", MAX_COPIED, &shallow);
    sv_buf_add_text(&excluded, sv_buf_text(rules));

    int result = sv_path_make_dirs(root, ".git/refs/heads", 0755);
    if (result < 0 || (result = write_text(root, ".git/HEAD", &head, 0644)) < 0 ||
        (result = write_text(root, ".git/info/exclude", &excluded, 0644)) < 0 ||
        (shallow.size && (result = write_text(root, ".git/shallow", &shallow, 0644)) < 0) ||
        (result = bind_read_only(objects, root, ".git/objects")) < 0)
        return sv_error_errno(err, result, "cannot make a scratch repository in %s", stage->tree);
    return sv_revision_write_index(step, index, err);
}

static int open_staged(const sv_stage *stage, sv_project *staged, sv_error *err)
{
    *staged = (sv_project){
        .path = sv_strdup(stage->project->path),
        .fd = open(stage->project->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .prefix = sv_strdup(""),
        /* The real one, which jails must go on hiding. The private state lies in it. */
        .state_root = sv_strdup(stage->project->state_root),
        .state_path = sv_strdup(stage->state),
        .state_fd = open(stage->state, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
    };
    if (staged->fd < 0 || staged->state_fd < 0)
        return sv_error_errno(err, errno, "cannot open the scratch tree %s", stage->tree);
    return 0;
}

int sv_stage_enter(const sv_stage *stage, const sv_revision *step, sv_project *staged,
                   sv_error *err)
{
    if (enter_namespace(err) < 0)
        return -1;
    SV_AUTO(sv_buf) rules = {0};
    SV_AUTO_CLOSE int root =
        mkdir(stage->tree, 0755) < 0 ? -1 : open(stage->tree, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return sv_error_errno(err, errno, "cannot make the scratch tree %s", stage->tree);
    if (sv_revision_write_parent(step, root, err) < 0 ||
        furnish(stage, step, root, &rules, err) < 0 ||
        make_repository(stage, step, root, &rules, err) < 0)
        return -1;
    if (mount(stage->tree, stage->project->path, NULL, MS_BIND | MS_REC, NULL) < 0 ||
        chdir("/") < 0 || drop_capabilities() < 0)
        return sv_error_errno(err, errno, "cannot put a scratch tree in the place of %s",
                              stage->project->path);
    return open_staged(stage, staged, err);
}
