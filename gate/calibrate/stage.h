/* An old commit's tree, standing where the project stands.
 *
 * Environments name the project by its absolute path: an editable install, a script's #! line, a
 * workspace's symlink. So the scratch tree is mounted over the project, in a mount namespace of the
 * caller's own, with the environment bound into it read-only. Those paths then lead to the tree
 * that is being scored, nothing large is copied, and no path leads to the real files any more.
 */
#pragma once

#include "gate/calibrate/checkout.h"

/* Appends the paths in the working tree that old commits borrow: what was installed or configured
 * there, and never what was built from the project's own source. */
int sv_stage_find_environment(const sv_project *project, const sv_mainline *mainline,
                              sv_strings *paths, sv_error *err);

typedef struct {
    const sv_project *project;
    const sv_mainline *mainline;
    const sv_strings *environment;
    const char *tree;  /* absolute; it must not exist yet */
    const char *state; /* absolute: the private state directory */
} sv_stage;

/* Writes the step's parent and puts it in the project's place, for the rest of the process, which
 * must be a child with one thread. Then opens it as *staged, which can be freed either way. */
int sv_stage_enter(const sv_stage *stage, const sv_revision *step, sv_project *staged,
                   sv_error *err);
