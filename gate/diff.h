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

/* Visits one entry of the candidate, readably. One that is no file or symlink has an empty patch.
 */
int sv_diff_entry(const sv_candidate *candidate, const sv_candidate_entry *entry,
                  sv_diff_visit visit, void *context, sv_error *err);

/* The document of `diff --json`: "files", each with path, kind, added, removed, binary and, unless
 * `stat_only`, patch; and the totals "added" and "removed". */
int sv_diff_json(const sv_candidate *candidate, bool stat_only, cJSON **json, sv_error *err);

/* Entries whose contents come from somewhere other than a candidate. */
typedef struct {
    const sv_candidate_entry *entries; /* in tree order, with the old name of each rename */
    size_t count;
    /* Appends the bytes of one side of an entry; nothing if it has none. */
    int (*read)(const void *context, const sv_candidate_entry *entry, bool after, sv_buf *out,
                sv_error *err);
    const void *context;
} sv_diff_source;

/* As the two above. The second adds its members to `document`. */
int sv_diff_source_each(const sv_diff_source *source, sv_diff_style style, sv_diff_visit visit,
                        void *context, sv_error *err);
int sv_diff_source_describe(const sv_diff_source *source, bool stat_only, cJSON *document,
                            sv_error *err);
