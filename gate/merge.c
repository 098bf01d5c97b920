#include "gate/merge.h"

#include <errno.h>
#include <string.h>

#include "gate/repository.h"
#include "journal/sizes.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define PERMISSIONS 0777
#define AGENT_LABEL "agent"
#define PERSON_LABEL "person"
#define FIRST_MARKER "<<<<<<< " AGENT_LABEL

static mode_t type_of(mode_t mode)
{
    return mode & S_IFMT;
}

static mode_t permissions_of(mode_t mode)
{
    return S_ISLNK(mode) ? PERMISSIONS : mode & PERMISSIONS;
}

static bool same_contents(const sv_side *a, const sv_side *b)
{
    return type_of(a->mode) == type_of(b->mode) && sv_hash_equal(&a->hash, &b->hash);
}

bool sv_side_equal(const sv_side *a, const sv_side *b)
{
    return same_contents(a, b) && permissions_of(a->mode) == permissions_of(b->mode);
}

static int hash_real(int root, const char *path, struct stat *st, sv_hash *hash)
{
    if (S_ISREG(st->st_mode)) {
        SV_AUTO_CLOSE int fd = sv_file_open(root, path, st);
        return fd < 0 ? fd : sv_hash_fd(fd, hash);
    }
    SV_AUTO_FREE char *target = NULL;
    int result = sv_path_read_link(root, path, &target);
    if (result == 0)
        *hash = sv_hash_bytes(target, strlen(target));
    return result;
}

/* Leaves *st zeroed, and succeeds, where there is nothing. */
static int read_real(int root, const char *path, struct stat *st, sv_side *side)
{
    int result = sv_path_stat(root, path, st);
    if (result == 0 && sv_mode_has_bytes(st->st_mode) &&
        (uint64_t)st->st_size <= SV_SIZE_MAX_HASHED)
        result = hash_real(root, path, st, &side->hash);
    if (result == -ENOENT)
        *st = (struct stat){0};
    side->mode = st->st_mode;
    side->size = sv_mode_has_bytes(st->st_mode) ? (uint64_t)st->st_size : 0;
    return result == -ENOENT ? 0 : result;
}

int sv_merge_read_real(const sv_candidate *candidate, const char *path, sv_side *side)
{
    struct stat st = {0};
    return read_real(candidate->sandbox->project->fd, path, &st, side);
}

/* Contents that the journal did not keep leave the hash zero, which equals no real one. So do those
 * that are too large to hash. */
static int read_version(const sv_candidate *candidate, const sv_version *version, sv_side *side)
{
    *side = (sv_side){.mode = version->mode};
    if (!sv_mode_has_bytes(version->mode))
        return 0;
    side->size = version->size;
    return side->size > SV_SIZE_MAX_HASHED
               ? 0
               : sv_version_hash(candidate->journal, version, &side->hash);
}

int sv_merge_blame_journal(const char *path, int errnum, sv_error *err)
{
    sv_error_errno(err, errnum, "cannot read %s from the journal", path);
    return sv_error_remedy(err, "`sentvibe verify` names any damage");
}

static git_merge_file_input merge_input(const sv_buf *text)
{
    return (git_merge_file_input){
        .version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = sv_buf_text(text), .size = text->size};
}

int sv_merge_texts(const char *path, const sv_buf *base, const sv_buf *ours, const sv_buf *theirs,
                   sv_buf *out, sv_error *err)
{
    git_merge_file_input inputs[] = {merge_input(base), merge_input(ours), merge_input(theirs)};
    git_merge_file_result result = {0};
    if (sv_git_start(err) < 0)
        return -1;
    if (git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], NULL) < 0)
        return sv_git_error(err, "merge", path);
    bool clean = result.automergeable;
    if (clean)
        sv_buf_add(out, result.ptr ?: "", result.len);
    git_merge_file_result_free(&result);
    return clean;
}

static int merge_lines(sv_candidate_entry *entry, const sv_buf *base, const sv_buf *real,
                       const sv_buf *now, sv_error *err)
{
    sv_buf *text = &entry->merged_text;
    int clean = sv_merge_texts(entry->path, base, real, now, text, err);
    if (clean > 0) {
        entry->merged = true;
        entry->after.size = text->size;
        entry->after.hash = sv_hash_bytes(sv_buf_text(text), text->size);
    } else if (clean == 0) {
        entry->conflict = "both sides changed the same lines";
    }
    return SV_MIN(clean, 0);
}

static int merge_files(const sv_candidate *candidate, sv_candidate_entry *entry, sv_error *err)
{
    const sv_change *change = entry->change;
    if (SV_MAX(SV_MAX(change->base.size, change->now.size), entry->before.size) >
        SV_MERGE_MAX_FILE) {
        entry->conflict = "both sides changed it, and at over 64 MiB it is too large to merge";
        return 0;
    }
    SV_AUTO(sv_buf) base = {0};
    SV_AUTO(sv_buf) real = {0};
    SV_AUTO(sv_buf) now = {0};
    int result = sv_version_read(candidate->journal, &change->base, &base);
    if (result == -ENODATA) {
        entry->conflict = "both sides changed it, and what it began as was not kept";
        return 0;
    }
    if (result < 0)
        return sv_merge_blame_journal(entry->path, result, err);
    if (sv_candidate_read_before(candidate, entry, &real, err) < 0 ||
        sv_candidate_read_after(candidate, entry, &now, err) < 0)
        return -1;
    if (!sv_buf_is_binary(&base) && !sv_buf_is_binary(&real) && !sv_buf_is_binary(&now))
        return merge_lines(entry, &base, &real, &now, err);
    entry->conflict = "both sides changed it, and it is not text";
    return 0;
}

/* The sandbox changed only the permissions, which goes with any contents, text or not. */
static int take_real_contents(const sv_candidate *candidate, sv_candidate_entry *entry,
                              sv_error *err)
{
    entry->merged = true;
    entry->after.size = entry->before.size;
    entry->after.hash = entry->before.hash;
    return sv_candidate_read_before(candidate, entry, &entry->merged_text, err);
}

static const char *overlap(const sv_side *base, const sv_side *real, const sv_side *now)
{
    if (!base->mode)
        return "both sides made it, differently";
    if (!real->mode)
        return "it was changed in the sandbox and deleted in the real tree";
    if (!now->mode)
        return "it was deleted in the sandbox and changed in the real tree";
    return "both sides changed it";
}

/* Both sides changed the path, and kept its type. */
static int merge_parts(const sv_candidate *candidate, sv_candidate_entry *entry,
                       const sv_side *base, sv_error *err)
{
    const sv_side *real = &entry->before;
    sv_side *after = &entry->after;
    if (permissions_of(after->mode) == permissions_of(base->mode))
        after->mode = real->mode;
    else if (permissions_of(real->mode) != permissions_of(base->mode) &&
             permissions_of(real->mode) != permissions_of(after->mode))
        entry->conflict = "both sides changed its permissions";

    if (entry->conflict || same_contents(real, base) || same_contents(real, after))
        return 0;
    if (same_contents(after, base) && real->size <= SV_MERGE_MAX_FILE)
        return take_real_contents(candidate, entry, err);
    if (S_ISREG(after->mode))
        return merge_files(candidate, entry, err);
    entry->conflict = "both sides changed where it points";
    return 0;
}

static int merge_sides(const sv_candidate *candidate, sv_candidate_entry *entry,
                       const sv_side *base, sv_error *err)
{
    const sv_side *real = &entry->before;
    sv_side *now = &entry->after;
    bool directories = S_ISDIR(real->mode) && S_ISDIR(now->mode);
    if (sv_side_equal(now, base) || sv_side_equal(now, real) ||
        (directories && !S_ISDIR(base->mode))) {
        *now = *real;
        return 0;
    }
    if (sv_side_equal(real, base))
        return 0;
    if (type_of(real->mode) == type_of(base->mode) && type_of(now->mode) == type_of(base->mode))
        return merge_parts(candidate, entry, base, err);
    entry->conflict = overlap(base, real, now);
    return 0;
}

/* No file lands setuid or setgid. A real directory keeps its own setgid and sticky bits. */
static mode_t landing_mode(mode_t real, mode_t wanted)
{
    mode_t kept = S_ISDIR(real) && S_ISDIR(wanted) ? real & (S_ISGID | S_ISVTX) : 0;
    return type_of(wanted) | permissions_of(wanted) | kept;
}

/* It cannot be compared, so it counts as changed. sv_merge_check_sizes keeps it from landing. */
static bool is_oversized(const sv_candidate_entry *entry)
{
    return SV_MAX(entry->before.size, entry->after.size) > SV_SIZE_MAX_HASHED;
}

int sv_merge_check_sizes(const sv_candidate *candidate, sv_error *err)
{
    for (size_t i = 0; i < candidate->count; i++) {
        if (!is_oversized(&candidate->entries[i]))
            continue;
        sv_error_set(err, SV_EXIT_NO, "the change has a file over the limit of %d GiB: %s",
                     (int)(SV_SIZE_MAX_HASHED / SV_GIB), candidate->entries[i].path);
        return sv_error_remedy(err, "name it in the real tree's .gitignore, so that it stays "
                                    "behind, or drop it with `sentvibe discard PATH`");
    }
    return 0;
}

int sv_merge_entry(const sv_candidate *candidate, sv_candidate_entry *entry, sv_error *err)
{
    const sv_change *change = entry->change;
    int result = read_version(candidate, &change->now, &entry->after);
    if (result < 0)
        return sv_merge_blame_journal(entry->path, result, err);
    struct stat st = {0};
    result = read_real(candidate->sandbox->project->fd, entry->path, &st, &entry->before);
    if (result == -EACCES) {
        entry->conflict = "you may not read it in the real tree";
        entry->unreadable = true;
        return 0;
    }
    if (result < 0)
        return sv_error_errno(err, result, "cannot read %s in the real tree", entry->path);

    if (is_oversized(entry)) {
        entry->unreadable = true;
        entry->after.hash = sv_hash_bytes(&change->seq, sizeof change->seq);
        return 0;
    }

    /* Kept contents outrank the identity, which misses a save within one tick of the clock. */
    sv_side base;
    result = read_version(candidate, &change->base, &base);
    if (result < 0 && result != -ENODATA)
        return sv_merge_blame_journal(entry->path, result, err);
    if (result == -ENODATA && entry->before.mode && sv_version_same_file(&change->base, &st))
        base = entry->before;

    if (merge_sides(candidate, entry, &base, err) < 0)
        return -1;
    entry->after.mode = landing_mode(entry->before.mode, entry->after.mode);
    return 0;
}

static int read_real_bytes(int root, const sv_candidate_entry *entry, sv_buf *out)
{
    if (S_ISREG(entry->before.mode))
        return sv_file_read(root, entry->path, entry->before.size, out);
    SV_AUTO_FREE char *target = NULL;
    int result = sv_path_read_link(root, entry->path, &target);
    if (result == 0)
        sv_buf_add_text(out, target);
    return result;
}

int sv_candidate_read_before(const sv_candidate *candidate, const sv_candidate_entry *entry,
                             sv_buf *out, sv_error *err)
{
    if (!sv_mode_has_bytes(entry->before.mode))
        return 0;
    size_t start = out->size;
    int result = read_real_bytes(candidate->sandbox->project->fd, entry, out);
    if (result == -EIO || result == -EACCES || result == -EMFILE)
        return sv_error_errno(err, result, "cannot read %s in the real tree", entry->path);
    sv_hash hash = sv_hash_bytes(sv_buf_text(out) + start, out->size - start);
    if (result == 0 && sv_hash_equal(&hash, &entry->before.hash))
        return 0;
    sv_error_set(err, SV_EXIT_CONFLICT, "%s changed in the real tree while it was being read",
                 entry->path);
    return sv_error_remedy(err, "try again");
}

int sv_candidate_read_after(const sv_candidate *candidate, const sv_candidate_entry *entry,
                            sv_buf *out, sv_error *err)
{
    int result = 0;
    if (entry->merged)
        sv_buf_add(out, sv_buf_text(&entry->merged_text), entry->merged_text.size);
    else if (sv_mode_has_bytes(entry->after.mode))
        result = sv_version_read(candidate->journal, &entry->change->now, out);
    return result < 0 ? sv_merge_blame_journal(entry->path, result, err) : 0;
}

static bool may_be_text(mode_t mode, uint64_t size)
{
    return !mode || (S_ISREG(mode) && size <= SV_MERGE_MAX_FILE);
}

static void add_lines(sv_buf *out, const sv_buf *text)
{
    sv_buf_add(out, sv_buf_text(text), text->size);
    if (text->size && text->data[text->size - 1] != '\n')
        sv_buf_add_char(out, '\n');
}

/* Where one side made or deleted the file, all of it is in question. */
static void mark_whole(const sv_buf *now, const sv_buf *real, sv_buf *out)
{
    sv_buf_add_text(out, FIRST_MARKER "\n");
    add_lines(out, now);
    sv_buf_add_text(out, "=======\n");
    add_lines(out, real);
    sv_buf_add_text(out, ">>>>>>> " PERSON_LABEL "\n");
}

static int mark_lines(const char *path, const sv_buf *base, const sv_buf *now, const sv_buf *real,
                      sv_buf *out, sv_error *err)
{
    git_merge_file_input inputs[] = {merge_input(base), merge_input(now), merge_input(real)};
    const git_merge_file_options options = {.version = GIT_MERGE_FILE_OPTIONS_VERSION,
                                            .ancestor_label = "base",
                                            .our_label = AGENT_LABEL,
                                            .their_label = PERSON_LABEL,
                                            .flags = GIT_MERGE_FILE_STYLE_DIFF3};
    git_merge_file_result result = {0};
    if (sv_git_start(err) < 0)
        return -1;
    if (git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], &options) < 0)
        return sv_git_error(err, "merge", path);
    if (!result.automergeable && result.ptr)
        sv_buf_add(out, result.ptr, result.len);
    git_merge_file_result_free(&result);
    return 0;
}

int sv_merge_mark(const sv_candidate *candidate, const sv_candidate_entry *entry, sv_buf *out,
                  sv_error *err)
{
    const sv_change *change = entry->change;
    SV_AUTO(sv_buf) base = {0};
    SV_AUTO(sv_buf) real = {0};
    SV_AUTO(sv_buf) now = {0};
    if (entry->unreadable || !may_be_text(entry->before.mode, entry->before.size) ||
        !may_be_text(change->now.mode, change->now.size))
        return 0;
    if (sv_candidate_read_before(candidate, entry, &real, err) < 0 ||
        sv_candidate_read_after(candidate, entry, &now, err) < 0)
        return -1;
    bool both = entry->before.mode && change->now.mode;
    if (sv_buf_is_binary(&real) || sv_buf_is_binary(&now) ||
        same_contents(&entry->before, &entry->after))
        return 0;
    if (both && change->base.content && may_be_text(change->base.mode, change->base.size)) {
        int result = sv_version_read(candidate->journal, &change->base, &base);
        if (result < 0)
            return sv_merge_blame_journal(entry->path, result, err);
        if (!sv_buf_is_binary(&base))
            return mark_lines(entry->path, &base, &now, &real, out, err);
    }
    mark_whole(&now, &real, out);
    return 0;
}

int sv_merge_find_marker(const sv_candidate *candidate, const sv_candidate_entry *entry, int *line,
                         sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    *line = 0;
    if (may_be_text(entry->after.mode, entry->after.size) &&
        sv_candidate_read_after(candidate, entry, &text, err) < 0)
        return -1;
    const char *at = sv_buf_text(&text);
    for (int number = 1; at && !*line; number++) {
        if (strncmp(at, FIRST_MARKER, strlen(FIRST_MARKER)) == 0)
            *line = number;
        at = strchr(at, '\n');
        at = at ? at + 1 : NULL;
    }
    return 0;
}
