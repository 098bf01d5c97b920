/* The promotion that an undo reverts. Hold the promotion lock while using one. */
#pragma once

#include "gate/promotion/archive.h"
#include "journal/journal.h"
#include "lib/json.h"

/* Starts as {0}, and can be freed after any call. */
typedef struct {
    sv_archive archive;
    cJSON *receipt;
    const cJSON *note;  /* the promotion's, in the receipt */
    uint64_t next_time; /* when the project's next promotion began, or 0 */
    sv_sandbox sandbox; /* made anew if it was removed */
    sv_journal *then;   /* its journal as it was promoted, once that has been needed */
    bool then_tried;
} sv_target;

/* The latest promotion that has not been undone, of one sandbox or of any. None is SV_EXIT_NO. */
int sv_target_find(const sv_project *project, const char *sandbox, sv_target *target,
                   sv_error *err);
/* The one whose archive has this name. */
int sv_target_open(const sv_project *project, const char *name, sv_target *target, sv_error *err);
void sv_target_free(sv_target *target);

/* Takes what the promotion did to a regular file out of `later`, a version that descends from the
 * one that landed, and appends the rest to out. Where it cannot, it sets *obstacle to the reason.
 */
int sv_target_merge_out(sv_target *target, const sv_step *step, const sv_buf *later, sv_buf *out,
                        const char **obstacle, sv_error *err);
