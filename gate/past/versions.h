/* Files as they were at two positions of a journal, from the journal alone.
 *
 * Where the sandbox had taken a path over, the answer is exact. Elsewhere the view showed the real
 * tree, which the journal sees only when it takes a path over and when it lets one go.
 */
#pragma once

#include "journal/changes.h"
#include "journal/extents.h"
#include "lib/sandbox.h"
#include "lib/table.h"

/* A position beyond the journal's end is SV_EXIT_USAGE. */
int sv_past_check_position(const sv_journal *journal, uint64_t seq, sv_error *err);

typedef struct {
    sv_version version; /* of mode 0 if the path did not exist */
    uint64_t node;      /* the same for one file under two names; or 0 */
    char *from;         /* the real path that it began at, if that is another */
    /* 0 if the view had exactly this. Otherwise the record at which the journal saw the real file
     * like this; someone may have edited it between there and the position. */
    uint64_t seen_at;

    sv_extents extents; /* behind version.content */
    char *target;       /* behind version.target */
} sv_past_file;

typedef struct {
    const char *path;
    sv_past_file *at[2];
    bool in_range; /* the sandbox held it at either position, or between them */
} sv_past_path;

typedef struct {
    uint64_t positions[2];
    sv_journal *journal; /* that the versions are read from */
    sv_map paths;        /* each value starts with an sv_past_path */
} sv_past;

typedef bool (*sv_past_wanted)(const void *context, const char *path, bool is_dir);

/* Reads the journal once. The positions may be equal or in either order, and SV_JOURNAL_END becomes
 * the last record's number. *past can be freed after either outcome. */
int sv_past_read(const sv_sandbox *sandbox, uint64_t first, uint64_t second, sv_past_wanted wanted,
                 const void *context, sv_past *past, sv_error *err);
void sv_past_free(sv_past *past);

/* Why a file's contents cannot be read, "pruned" or "not kept"; NULL if they can. */
const char *sv_past_missing(const sv_past *past, const sv_past_file *file);

/* Reads one file or symlink at one position. If there is none, or the journal does not hold its
 * contents, that is SV_EXIT_NO. *file borrows from *past, which is freed as above. */
int sv_past_find(const sv_sandbox *sandbox, const char *path, uint64_t seq, sv_past *past,
                 const sv_past_file **file, sv_error *err);

/* Visits `path` and every touched path beneath it. change->path is set. */
typedef void (*sv_past_visit)(void *context, const sv_change *change);
void sv_past_walk(const sv_journal *journal, const char *path, sv_past_visit visit, void *context);
