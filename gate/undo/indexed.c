#include "gate/undo/indexed.h"

#include <string.h>

#include "lib/path.h"

void sv_real_index_free(sv_real_index *self)
{
    git_index_free(self->index);
    git_repository_free(self->repository);
}

int sv_real_index_open(sv_real_index *self, sv_error *err)
{
    if (self->opened)
        return 0;
    if (sv_git_start(err) < 0)
        return -1;
    self->opened = true;
    self->repository = sv_git_open(self->project);
    if (self->repository && git_repository_index(&self->index, self->repository) < 0)
        self->index = NULL;
    return 0;
}

/* The name that the index has for a path of the project. */
static char *indexed_name(const sv_real_index *self, const char *path)
{
    SV_AUTO_FREE char *full = sv_format("%s/%s", self->project->path, path);
    return sv_strdup(full + strlen(git_repository_workdir(self->repository)));
}

static const git_index_entry *find_indexed(const sv_real_index *self, const char *path)
{
    SV_AUTO_FREE char *name = self->index ? indexed_name(self, path) : NULL;
    return name ? git_index_get_bypath(self->index, name, 0) : NULL;
}

static bool read_blob(const sv_real_index *self, const git_oid *id, sv_buf *out)
{
    git_blob *blob = NULL;
    if (git_blob_lookup(&blob, self->repository, id) < 0)
        return false;
    sv_buf_add(out, git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob));
    git_blob_free(blob);
    return true;
}

bool sv_real_index_read(const sv_real_index *self, const char *path, sv_buf *out)
{
    const git_index_entry *entry = find_indexed(self, path);
    return entry && read_blob(self, &entry->id, out);
}

/* The reflog, unlike the parents, also covers an amended commit, a pull and a reset. Returns
 * whether it reaches back that far without a gap. */
static bool follow_reflog(const sv_real_index *self, int64_t time, git_oid *head)
{
    git_reflog *log = NULL;
    /* Reading a log that is missing would make it. */
    if (git_reference_has_log(self->repository, "HEAD") != 1 ||
        git_reflog_read(&log, self->repository, "HEAD") < 0)
        return false;
    bool reached = false;
    for (size_t i = 0; i < git_reflog_entrycount(log) && !reached; i++) {
        const git_reflog_entry *move = git_reflog_entry_byindex(log, i);
        const git_oid *old = git_reflog_entry_id_old(move);
        if (!git_oid_equal(git_reflog_entry_id_new(move), head))
            break;
        int64_t when = git_reflog_entry_committer(move)->when.time;
        /* Within the same second a move may have come later, but a repository's first did not. */
        reached = when < time || (when == time && git_oid_is_zero(old));
        if (!reached && !git_oid_is_zero(old))
            *head = *old;
    }
    git_reflog_free(log);
    return reached;
}

/* The newest of its first parents that is dated before `time`, or the root. Takes the commit. */
static git_commit *follow_parents(git_commit *commit, int64_t time)
{
    for (git_commit *parent;
         git_commit_time(commit) >= time && git_commit_parent(&parent, commit, 0) == 0;
         commit = parent)
        git_commit_free(commit);
    return commit;
}

bool sv_real_index_read_earlier(const sv_real_index *self, const char *path, int64_t time,
                                sv_buf *text)
{
    git_oid head;
    const git_index_entry *indexed = find_indexed(self, path);
    if (!indexed || git_reference_name_to_id(&head, self->repository, "HEAD") < 0)
        return false;
    bool logged = follow_reflog(self, time, &head);
    git_commit *commit = NULL;
    git_tree *tree = NULL;
    git_tree_entry *entry = NULL;
    if (git_commit_lookup(&commit, self->repository, &head) < 0)
        return false;
    if (!logged)
        commit = follow_parents(commit, time);
    bool found = git_commit_tree(&tree, commit) == 0;
    if (found) {
        sv_buf_free(text);
        if (git_tree_entry_bypath(&entry, tree, indexed->path) == 0)
            read_blob(self, git_tree_entry_id(entry), text);
    }
    git_tree_entry_free(entry);
    git_tree_free(tree);
    git_commit_free(commit);
    return logged && found;
}

bool sv_real_index_keeps_project(const sv_real_index *self)
{
    SV_AUTO_FREE char *prefix = self->index ? indexed_name(self, "") : NULL;
    return prefix && (!*prefix || git_index_find_prefix(NULL, self->index, prefix) == 0);
}

bool sv_real_index_is_current(const sv_real_index *self, const char *path)
{
    struct stat st;
    const git_index_entry *entry = find_indexed(self, path);
    return entry && sv_path_stat(self->project->fd, path, &st) == 0 &&
           entry->file_size == (uint32_t)st.st_size &&
           entry->mtime.seconds == (int32_t)st.st_mtim.tv_sec &&
           entry->mtime.nanoseconds == st.st_mtim.tv_nsec;
}
