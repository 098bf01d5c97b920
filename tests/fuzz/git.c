/* The files of git that are read without libgit2. */
#include "gate/git/index.h"
#include "gate/git/tips.h"
#include "gate/ignore.h"
#include "gate/server/control.h"
#include "tests/fuzz/fuzz.h"

/* Parts: two indexes. */
static bool run_index(const fuzz_input *in)
{
    const sv_buf *parts = in->parts;
    require(sv_git_index_same(&parts[0], &parts[1]) == sv_git_index_same(&parts[1], &parts[0]),
            "sameness goes both ways");
    (void)sv_git_index_same(&parts[0], &parts[0]);
    SV_AUTO(sv_git_paths) paths = {0};
    if (!sv_git_paths_read(&parts[0], &paths))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        require(paths.starts[i] < paths.names.size, "a name lies in the list");
        require(sv_git_paths_hold(&paths, paths.names.data + paths.starts[i], false),
                "a listed file is found");
    }
    return paths.count;
}

/* Parts: the view's HEAD, packed-refs, a branch, and the logs of stash and HEAD; .gitmodules. */
static bool run_refs(const fuzz_input *in)
{
    static const char *const files[] = {".git/HEAD", ".git/packed-refs", ".git/refs/heads/work",
                                        ".git/logs/refs/stash", ".git/logs/HEAD"};
    const sv_sandbox *sandbox = fresh_sandbox();
    int root = sandbox->project->fd;
    sv_error err;
    sv_edit edits[SV_COUNT(files)];
    put_file(root, ".git/HEAD", "ref: refs/heads/main\n", strlen("ref: refs/heads/main\n"));
    put_file(root, ".git/objects/info/packs", "", 0);
    put_part(root, ".gitmodules", &in->parts[SV_COUNT(files)]);
    for (size_t i = 0; i < SV_COUNT(files); i++)
        edits[i] = (sv_edit){.kind = SV_EDIT_PUT,
                             .path = files[i],
                             .mode = S_IFREG | 0644,
                             .data = in->parts[i].data,
                             .size = in->parts[i].size};
    require(sv_control_edit(sandbox, edits, SV_COUNT(edits), &err) == 0, err.message);
    SV_AUTO(sv_git_views) views = {0};
    SV_AUTO(sv_git_tips) tips = {0};
    sv_git_views_open(&views, sandbox, NULL);
    require(sv_git_views_read(&views, &err) == 0, err.message);
    require(views.count && views.items[0].dir_count, "the repository is found");
    require(sv_git_tips_list(&views.items[0], &views.items[0].dirs[0], &tips, &err) == 0,
            err.message);
    for (size_t i = 0; i < tips.count; i++)
        require(sv_path_valid(tips.items[i].name), "an import stays beneath the sandbox's name");
    return tips.count;
}

/* Parts: a path, the root's .gitignore, and that of src/. */
static bool run_ignore(const fuzz_input *in)
{
    static const sv_sandbox *sandbox;
    sandbox = sandbox ?: fresh_sandbox();
    const char *path = in->parts[0].data;
    if (!*path || !sv_path_valid(path))
        return false;
    put_part(sandbox->project->fd, ".gitignore", &in->parts[1]);
    put_part(sandbox->project->fd, "src/.gitignore", &in->parts[2]);
    SV_AUTO_FREE char *inner = sv_path_join(path, "x");
    sv_error err;
    sv_stays why = SV_STAYS_NOT;
    sv_stays beneath = SV_STAYS_NOT;
    sv_ignore *ignore = sv_ignore_new(sandbox->project, NULL);
    bool known = sv_ignore_check(ignore, path, S_IFDIR, &why, &err) == 0 &&
                 sv_ignore_check(ignore, inner, S_IFREG, &beneath, &err) == 0;
    sv_ignore_free(ignore);
    require(!known || !why || beneath, "what lies in an ignored directory stays behind too");
    return why == SV_STAYS_IGNORED;
}

const fuzz_target fuzz_git[] = {
    {"git-index", run_index, NULL},
    {"git-refs", run_refs, NULL},
    {"ignore", run_ignore, NULL},
    {0},
};
