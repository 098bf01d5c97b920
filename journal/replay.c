/* Rebuilding files from a journal alone.
 *
 * The records are applied to a tree in memory. What the gate landed is written out as its record
 * passes, since the tree then forgets it; the net change that is left is written at the end.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "journal/apply.h"
#include "journal/audit.h"
#include "journal/changes.h"
#include "journal/internal.h"
#include "lib/file.h"
#include "lib/path.h"

typedef struct {
    int target;
    sv_map dir_modes; /* set last, so that read-only directories can be filled */
    sv_map links;     /* a hard-linked node's id, to the first path that it was written at */
    sv_audit_replayed *result;
} replayer;

static int set_mode(int root, const char *path, mode_t mode)
{
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_PATH | O_DIRECTORY, 0);
    if (fd < 0)
        return fd;
    sv_fd_name self = sv_fd_path(fd);
    return chmod(self.text, mode & 07777) < 0 ? -errno : 0;
}

static int open_dir(replayer *replay, const sv_journal *journal, const char *path, bool make);

static int make_dir(replayer *replay, const sv_journal *journal, const char *path)
{
    SV_AUTO_FREE char *above = sv_path_parent(path);
    SV_AUTO_CLOSE int parent = open_dir(replay, journal, above, true);
    if (parent < 0)
        return parent;
    const char *name = sv_path_name(path);
    if ((unlinkat(parent, name, 0) < 0 && errno != ENOENT) || mkdirat(parent, name, 0700) < 0)
        return -errno;
    sv_change known;
    sv_changes_find(journal, path, &known);
    sv_map_insert(&replay->dir_modes, path)->count =
        S_ISDIR(known.now.mode) ? known.now.mode : S_IFDIR | 0755;
    return sv_path_open(parent, name, O_PATH | O_DIRECTORY, 0);
}

/* Opens a directory and sees that it can be written. With `make`, it replaces what is in its way.
 */
static int open_dir(replayer *replay, const sv_journal *journal, const char *path, bool make)
{
    int fd = sv_path_open(replay->target, path, O_PATH | O_DIRECTORY, 0);
    if (fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP)
        return make && *path ? make_dir(replay, journal, path) : -ENOENT;
    struct stat st;
    if (fd >= 0 && fstat(fd, &st) == 0 && (st.st_mode & S_IRWXU) != S_IRWXU &&
        set_mode(fd, "", st.st_mode | S_IRWXU) == 0)
        sv_map_insert(&replay->dir_modes, path)->count = st.st_mode;
    return fd;
}

/* A directory goes only once it is empty, as in a promotion. */
static int remove_path(replayer *replay, const sv_journal *journal, const char *path)
{
    SV_AUTO_FREE char *above = sv_path_parent(path);
    SV_AUTO_CLOSE int parent = open_dir(replay, journal, above, false);
    if (parent < 0)
        return parent == -ENOENT ? 0 : parent;
    const char *name = sv_path_name(path);
    if (unlinkat(parent, name, 0) < 0 &&
        (errno != EISDIR || unlinkat(parent, name, AT_REMOVEDIR) < 0))
        return errno == ENOENT || errno == ENOTEMPTY ? 0 : -errno;
    sv_map_remove(&replay->dir_modes, path);
    replay->result->removed++;
    return 0;
}

static int write_file(const sv_journal *journal, int parent, const char *name,
                      const sv_version *version)
{
    int fd = sv_path_open(parent, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return fd;
    int result = sv_version_copy(journal, version, fd);
    /* A journal may be a stranger's, so it never makes a setuid file. */
    if (result == 0 && fchmod(fd, version->mode & 01777) < 0)
        result = -errno;
    return close(fd) < 0 && result == 0 ? -errno : result;
}

static int link_to(const replayer *replay, const char *first, int parent, const char *name)
{
    const char *first_name;
    SV_AUTO_CLOSE int dir = sv_path_open_parent(replay->target, first, &first_name);
    return dir < 0 ? dir : linkat(dir, first_name, parent, name, 0) < 0 ? -errno : 0;
}

static int write_entry(const sv_journal *journal, int parent, const char *name,
                       const sv_version *version)
{
    int result;
    if (S_ISREG(version->mode))
        result = write_file(journal, parent, name, version);
    else if (S_ISLNK(version->mode))
        result = symlinkat(version->target, parent, name) < 0 ? -errno : 0;
    else if (mkfifoat(parent, name, 0600) < 0 ||
             fchmodat(parent, name, version->mode & 0777, 0) < 0)
        result = -errno;
    else
        result = 0;
    const struct timespec times[] = {{0, UTIME_OMIT}, version->mtime};
    if (result == 0 && (version->ctime.tv_sec || version->mtime.tv_sec) &&
        utimensat(parent, name, times, AT_SYMLINK_NOFOLLOW) < 0)
        result = -errno;
    return result;
}

static int write_path(replayer *replay, const sv_journal *journal, const char *path,
                      const sv_version *version, const char *linked_to)
{
    mode_t mode = version->mode;
    if (!mode)
        return remove_path(replay, journal, path);
    bool pruned = sv_version_is_pruned(journal, version);
    if (pruned || S_ISSOCK(mode) || S_ISCHR(mode) || S_ISBLK(mode)) {
        sv_strings_add(pruned ? &replay->result->pruned : &replay->result->skipped, path);
        return remove_path(replay, journal, path);
    }
    SV_AUTO_FREE char *dir = S_ISDIR(mode) ? sv_strdup(path) : sv_path_parent(path);
    SV_AUTO_CLOSE int parent = open_dir(replay, journal, dir, true);
    if (parent < 0)
        return parent;
    if (S_ISDIR(mode)) {
        sv_map_insert(&replay->dir_modes, path)->count = mode;
        return 0;
    }
    const char *name = sv_path_name(path);
    if (unlinkat(parent, name, 0) < 0 && errno == EISDIR &&
        unlinkat(parent, name, AT_REMOVEDIR) < 0)
        return -errno;
    sv_map_remove(&replay->dir_modes, path);
    replay->result->written++;
    return linked_to ? link_to(replay, linked_to, parent, name)
                     : write_entry(journal, parent, name, version);
}

static int failed(int result, const char *path, sv_error *err)
{
    sv_error_errno(err, result, "cannot replay %s", path);
    if (result == -ENOTEMPTY)
        sv_error_remedy(err, "replay into an empty directory, or a copy of the starting tree");
    return -1;
}

static int write_landed(replayer *replay, const sv_journal *journal, const sv_record *record)
{
    sv_change change;
    if (record->op == SV_OP_RELEASE)
        return sv_changes_find(journal, record->path, &change)
                   ? write_path(replay, journal, record->path, &change.now, NULL)
                   : 0;
    sv_extent whole = {0, record->data.length, record->data.object, record->data.offset};
    sv_extents content = {&whole, whole.length > 0, 1};
    sv_version version = {.mode = (mode_t)record->mode,
                          .size = whole.length,
                          .target = record->text,
                          .content = &content,
                          .mtime = record->mtime};
    return write_path(replay, journal, record->path, &version, NULL);
}

static int observe(void *context, const sv_journal *journal, const sv_record *record, sv_error *err)
{
    const sv_data *data = &record->data;
    bool checks = sv_record_has_data(record) &&
                  !sv_journal_has_pruned(journal, data->object, data->offset, data->length);
    int result = checks ? sv_objects_check(journal->objects, data, NULL) : 0;
    if (result == -EBADMSG)
        return sv_records_damaged(journal->end, "its contents are changed or missing", err);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read the journal's contents");
    sv_step step;
    if (!(record->flags & SV_RECORD_LANDED) ||
        (record->op != SV_OP_RELEASE && record->op != SV_OP_BASE) ||
        sv_step_prepare(journal->tree, record, &step) < 0)
        return 0;
    result = write_landed(context, journal, record);
    return result < 0 ? failed(result, record->path, err) : 0;
}

/* The path that this file was already written at under another name, or NULL. */
static const char *first_name(replayer *replay, const sv_journal *journal, const sv_change *change)
{
    const sv_node *node = sv_tree_node(journal->tree, change->node);
    if (!node || !node->names->next_name)
        return NULL;
    SV_AUTO_FREE char *key = sv_format("%" PRIu64, change->node);
    sv_map_entry *entry = sv_map_insert(&replay->links, key);
    const char *first = entry->value;
    if (!first)
        entry->value = change->path;
    return first;
}

/* A base without times was set by the gate, and may differ from the pinned file. A file with
 * several names is written under all, or they would come apart. */
static bool is_only_pinned(const sv_journal *journal, const sv_change *change)
{
    return !change->seq && change->base.ctime.tv_sec &&
           !sv_tree_node(journal->tree, change->node)->names->next_name;
}

static int write_changes(replayer *replay, const sv_journal *journal, sv_error *err)
{
    SV_AUTO(sv_changes) changes = {0};
    sv_changes_list(journal, &changes);
    for (size_t i = changes.count; i > 0; i--) {
        const sv_change *change = &changes.items[i - 1];
        int result = change->now.mode ? 0 : remove_path(replay, journal, change->path);
        if (result < 0)
            return failed(result, change->path, err);
    }
    for (size_t i = 0; i < changes.count; i++) {
        const sv_change *change = &changes.items[i];
        if (!change->now.mode || is_only_pinned(journal, change))
            continue;
        int result = write_path(replay, journal, change->path, &change->now,
                                first_name(replay, journal, change));
        if (result < 0)
            return failed(result, change->path, err);
    }
    return 0;
}

static int set_dir_modes(replayer *replay, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    const sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&replay->dir_modes, &at));)
        sv_strings_add(&paths, entry->key);
    sv_strings_sort(&paths);
    for (size_t i = paths.count; i > 0; i--) {
        const char *path = paths.items[i - 1];
        int result =
            set_mode(replay->target, path, (mode_t)sv_map_find(&replay->dir_modes, path)->count);
        if (result < 0)
            return failed(result, path, err);
    }
    return 0;
}

int sv_audit_replay(int parent, const char *name, uint64_t last, int target,
                    sv_audit_replayed *result, sv_error *err)
{
    *result = (sv_audit_replayed){0};
    replayer replay = {.target = target, .result = result};
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    int status = sv_journal_read(parent, name, last, observe, &replay, &journal, err);
    if (status == 0) {
        result->records = sv_journal_seq(journal);
        /* A stranger's journal may call anything pruned. */
        journal->at_end = false;
        status = write_changes(&replay, journal, err);
    }
    if (status == 0)
        status = set_dir_modes(&replay, err);
    sv_map_free(&replay.dir_modes);
    sv_map_free(&replay.links);
    return status;
}
