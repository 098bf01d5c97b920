/* The net effect of a journal: for each touched path, what the real tree held when the sandbox
 * first touched it, and what the view holds now. The real tree is not consulted.
 */
#pragma once

#include "journal/journal.h"
#include "lib/hash.h"

typedef struct sv_extents sv_extents;

/* One state of a path. It borrows from the journal, and is valid until that changes. */
typedef struct {
    mode_t mode; /* type and permissions; 0 when the path does not exist */
    uint64_t size;
    const char *target;        /* a symlink's */
    const sv_extents *content; /* a regular file's; NULL for a base whose contents were not kept */
    /* For a base, the real file's identity at the time; ino is 0 if that is not known. */
    uint64_t ino;
    struct timespec mtime;
    struct timespec ctime;
} sv_version;

typedef struct {
    char *path;
    sv_version base;
    sv_version now;
    char *from;    /* the real path that this file or directory began at, if it is another */
    uint64_t node; /* the same for hard links to one file; 0 when deleted */
    uint64_t seq;  /* the last record that changed what is at this path; 0 if none has */
} sv_change;

typedef struct {
    sv_change *items; /* in tree order */
    size_t count;
} sv_changes;

/* Lists every touched path but the root. That includes each directory above one, each entry of a
 * deleted or moved directory, and paths whose two sides turn out to be equal. */
void sv_changes_list(const sv_journal *journal, sv_changes *changes);
void sv_changes_free(sv_changes *changes);

/* The same for one path. Returns false if it is untouched. change->path and ->from stay NULL. */
bool sv_changes_find(const sv_journal *journal, const char *path, sv_change *change);

/* Whether a real file, by its stat alone, is still the one that this base describes. */
bool sv_version_same_file(const sv_version *base, const struct stat *st);

/* Whether its contents have been erased since, as history of an ignored file. */
bool sv_version_is_pruned(const sv_journal *journal, const sv_version *version);

/* These take a regular file's contents or a symlink's target. They return a negative errno on
 * failure: -ENODATA if the contents were not kept, or are pruned; -EFBIG past journal/sizes.h. */
int sv_version_read(const sv_journal *journal, const sv_version *version, sv_buf *out);
int sv_version_hash(const sv_journal *journal, const sv_version *version, sv_hash *out);
/* Fills the empty file fd, keeping holes. */
int sv_version_copy(const sv_journal *journal, const sv_version *version, int fd);

/* Both versions are of one journal's objects. Contents that cannot be read equal nothing else. */
bool sv_version_same_contents(const sv_journal *journal, const sv_version *a, const sv_version *b);
/* The same, and the permissions too. */
bool sv_version_looks_same(const sv_journal *journal, const sv_version *a, const sv_version *b);
