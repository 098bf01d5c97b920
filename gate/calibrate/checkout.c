#include "gate/calibrate/checkout.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gate/repository.h"
#include "lib/file.h"
#include "lib/path.h"

static int read_blob(const sv_blob *blob, const char *path, sv_buf *out, sv_error *err)
{
    git_blob *object = NULL;
    if (git_blob_lookup(&object, blob->repository, &blob->id) < 0)
        return sv_git_error(err, "read the contents of", path);
    if (git_blob_rawsize(object))
        sv_buf_add(out, git_blob_rawcontent(object), git_blob_rawsize(object));
    git_blob_free(object);
    return 0;
}

static int write_file(int root, const char *path, mode_t mode, const sv_buf *data)
{
    const char *name;
    SV_AUTO_FREE char *dir = S_ISDIR(mode) ? sv_strdup(path) : sv_path_parent(path);
    int result = sv_path_make_dirs(root, dir, 0755);
    if (result < 0 || S_ISDIR(mode))
        return result;
    SV_AUTO_CLOSE int fd = S_ISLNK(mode)
                               ? sv_path_open_parent(root, path, &name)
                               : sv_path_open(root, path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return fd;
    if (S_ISLNK(mode))
        return symlinkat(sv_buf_text(data), fd, name) < 0 ? -errno : 0;
    return fchmod(fd, mode & 0777) < 0 ? -errno : sv_fd_write(fd, sv_buf_text(data), data->size);
}

int sv_revision_write_parent(const sv_revision *step, int root, sv_error *err)
{
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(&step->before, &cursor));) {
        const sv_blob *blob = entry->value;
        SV_AUTO(sv_buf) data = {0};
        if (!S_ISDIR(blob->mode) && read_blob(blob, entry->key, &data, err) < 0)
            return -1;
        int result = write_file(root, entry->key, blob->mode, &data);
        if (result < 0)
            return sv_error_errno(err, result, "cannot write a scratch copy of %s", entry->key);
    }
    return 0;
}

int sv_revision_write_index(const sv_revision *step, const char *path, sv_error *err)
{
    git_index *index = NULL;
    size_t cursor = 0;
    if (git_index_open(&index, path) < 0)
        return sv_git_error(err, "make the index", path);
    for (sv_map_entry *entry; (entry = sv_map_next(&step->before, &cursor));) {
        const sv_blob *blob = entry->value;
        git_index_entry row = {.path = entry->key, .id = blob->id, .mode = blob->mode};
        /* A name that libgit2 will not list is still a file, only an untracked one. */
        if (!S_ISDIR(blob->mode))
            (void)git_index_add(index, &row);
    }
    int result = git_index_write(index) < 0 ? sv_git_error(err, "write the index", path) : 0;
    git_index_free(index);
    return result;
}

static void note_renames(git_diff *diff, sv_draft *draft)
{
    git_diff_find_options options = {.version = GIT_DIFF_FIND_OPTIONS_VERSION,
                                     .flags = GIT_DIFF_FIND_RENAMES};
    if (git_diff_find_similar(diff, &options) < 0)
        return;
    for (size_t i = 0; i < git_diff_num_deltas(diff); i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        sv_draft_file *file = sv_draft_find(draft, delta->new_file.path);
        if (delta->status == GIT_DELTA_RENAMED && file && S_ISREG(file->mode) && !file->from &&
            delta->old_file.mode == delta->new_file.mode)
            file->from = sv_strdup(delta->old_file.path);
    }
}

int sv_revision_draft(const sv_mainline *mainline, const sv_revision *step, sv_draft *draft,
                      sv_error *err)
{
    for (size_t i = 0; i < step->changed.count; i++) {
        const char *path = step->changed.items[i];
        const sv_blob *blob = sv_map_get(&step->after, path);
        sv_draft_file *file = sv_draft_put(draft, path, blob ? blob->mode : 0, NULL, 0);
        if (blob && read_blob(blob, path, &file->data, err) < 0)
            return -1;
    }
    git_tree *before = NULL;
    git_tree *after = NULL;
    git_diff *diff = NULL;
    int result = sv_mainline_tree(mainline, step->parent, &before, err);
    if (result == 0)
        result = sv_mainline_tree(mainline, step->commit, &after, err);
    if (result == 0 && git_diff_tree_to_tree(&diff, mainline->repository, before, after, NULL) == 0)
        note_renames(diff, draft);
    git_diff_free(diff);
    git_tree_free(before);
    git_tree_free(after);
    return result;
}
