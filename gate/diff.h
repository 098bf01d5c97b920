/* A candidate as a patch that `git apply` accepts in the real tree.
 *
 * As in git, a patch cannot tell of an empty directory or of permissions other than the
 * executable bit. A path in conflict is shown as the view's version against the real one.
 */
#pragma once

#include "gate/candidate.h"

typedef struct {
    const sv_candidate_entry *entry;
    const char *patch; /* raw bytes: escape them for a terminal */
    size_t patch_size;
    size_t added; /* lines */
    size_t removed;
    bool binary; /* then the entry's sides have the sizes */
} sv_diff_file;

typedef enum {
    SV_DIFF_APPLICABLE, /* binary contents are included */
    SV_DIFF_READABLE,   /* they are only said to differ: for a person, and for --stat */
} sv_diff_style;

typedef int (*sv_diff_visit)(void *context, const sv_diff_file *file, sv_error *err);

/* Visits each changed file in tree order. `file` is valid during the visit only. */
int sv_diff_each(const sv_candidate *candidate, sv_diff_style style, sv_diff_visit visit,
                 void *context, sv_error *err);

/* The document of `diff --json`: "files", each with path, kind, added, removed, binary and, unless
 * `stat_only`, patch; and the totals "added" and "removed". */
int sv_diff_json(const sv_candidate *candidate, bool stat_only, cJSON **json, sv_error *err);
