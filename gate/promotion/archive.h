/* Reading the records of completed promotions. Hold the promotion lock meanwhile. */
#pragma once

#include "gate/promotion/intent.h"

/* The record that awaits acknowledgement. */
#define SV_ARCHIVE_CURRENT "current"

typedef struct {
    char *name; /* NULL unless it is open */
    sv_intent intent;
    int kept; /* the old contents, or a negative errno */
} sv_archive;

/* Appends the names of the acknowledged records, oldest first. */
int sv_archive_list(const sv_project *project, sv_strings *names, sv_error *err);
/* Returns 1, or 0 if there is no completed promotion of that name. *archive can be freed after any
 * outcome, and so can a zeroed one. */
int sv_archive_open(const sv_project *project, const char *name, sv_archive *archive,
                    sv_error *err);
void sv_archive_free(sv_archive *archive);

/* These give the old contents or link target of a step that is not SV_STEP_CHMOD: appended to a
 * buffer, or in the empty file fd. They return a negative errno on failure, -EBADMSG for damage. */
int sv_archive_read(const sv_archive *archive, const sv_step *step, sv_buf *out);
int sv_archive_copy(const sv_archive *archive, const sv_step *step, int fd);
