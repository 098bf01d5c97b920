/* Finding a step's place in the real tree, and recognising what is there. Failures are negative
 * errnos. */
#pragma once

#include "gate/promotion/flush.h"
#include "gate/promotion/intent.h"

/* Keeps the last directory open, since steps in tree order mostly share it. Set only `root`. */
typedef struct {
    int root;
    char *parent;
    int fd;
} sv_cursor;

/* The directory that holds path, borrowed until the next call. One that is gone, or is no longer
 * a directory, is -ENOENT. */
int sv_cursor_seek(sv_cursor *cursor, const char *path);
void sv_cursor_free(sv_cursor *cursor);

typedef struct {
    char text[48];
} sv_temporary;

sv_temporary sv_spot_temporary(const sv_intent *intent, const sv_step *step);
/* Where an old side is rebuilt, until it is whole. */
sv_temporary sv_spot_draft(const sv_intent *intent, const sv_step *step);
/* The path of `inner`, which is `top` or lies beneath it, while `top` goes by `name`. */
char *sv_spot_renamed(const sv_step *top, const char *name, const sv_step *inner);

bool sv_spot_same_identity(const sv_path_state *state, const struct stat *st);
/* Hashes the file or symlink that `st` describes; -ESTALE if it changes meanwhile. */
int sv_spot_hash(int dir, const char *name, const struct stat *st, sv_hash *hash);

/* The next four return 1 for yes and 0 for no. */

int sv_spot_exists(int dir, const char *name);
/* Whether dir/name is what one side of the step describes, a directory's contents aside. It is
 * read unless its stat, ctime included, is the one at which it was last found to match. */
int sv_spot_holds(sv_step *step, sv_step_side side, int dir, const char *name);
/* Whether dir/name is the very file or directory that was staged, and not a lookalike. */
int sv_spot_is_staged(sv_step *step, int dir, const char *name);
/* Whether the directory has only entries that one side of the intent lists. Adds the others. */
int sv_spot_has_no_strangers(const sv_intent *intent, const sv_step *step, sv_step_side side,
                             int dir, const char *name, sv_strings *strangers);

/* A directory whose mode changes stays open to its owner until the promotion ends. */
mode_t sv_spot_working_mode(const sv_step *step);
/* Changes the mode of dir/name if its type and mode are `from`, and returns 1; else 0. `flush`
 * may be NULL. */
int sv_spot_chmod(int dir, const char *name, mode_t from, mode_t to, sv_flush *flush);
