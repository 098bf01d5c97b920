/* A commit made ready for scoring: its parent as a scratch tree, and its change as a draft. */
#pragma once

#include "gate/calibrate/draft.h"
#include "gate/calibrate/mainline.h"

/* Writes the parent's files into an empty directory, byte for byte: no filter or hook runs. */
int sv_revision_write_parent(const sv_revision *step, int root, sv_error *err);
/* Writes a git index that lists them. */
int sv_revision_write_index(const sv_revision *step, const char *path, sv_error *err);
/* Adds the commit's change to an empty draft. */
int sv_revision_draft(const sv_mainline *mainline, const sv_revision *step, sv_draft *draft,
                      sv_error *err);
