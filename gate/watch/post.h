/* A standing gate's post: the lock that makes it the only one, and what it tells others.
 *
 * Both are the file gate.lock in the sandbox's directory. The gate holds a record lock on it, and
 * keeps one JSON object in it: {"version": 1, "idleMs": N, "with": COMMAND, "trouble": TEXT}.
 * Unknown keys are ignored, and without the lock the text means nothing.
 */
#pragma once

#include <sys/types.h>

#include "lib/json.h"
#include "lib/sandbox.h"

typedef struct {
    pid_t pid;     /* 0 when no gate is standing, and -1 for one in another pid namespace */
    int idle_ms;   /* 0 if a full disk kept it from saying */
    char *with;    /* the command that it ends with, or NULL */
    char *trouble; /* why it cannot submit for now, or NULL */
} sv_post;

/* Not for the gate's own process, since asking would drop its lock. */
void sv_post_read(const sv_sandbox *sandbox, sv_post *post);
/* Adds "gate": null, or an object with pid, idleSeconds, with and trouble. */
void sv_post_describe(const sv_post *post, cJSON *object);
void sv_post_free(sv_post *post);
/* Fails as sv_post_take would, for a caller that is about to start a gate. */
int sv_post_check_vacant(const sv_sandbox *sandbox, sv_error *err);

/* Returns the descriptor that holds the lock. If another gate has it, that is SV_EXIT_NO. */
int sv_post_take(const sv_sandbox *sandbox, sv_error *err);
void sv_post_write(int post, int idle_ms, const char *with, const char *trouble);
/* False once the sandbox has been removed, even if another of its name has been made. */
bool sv_post_remains(const sv_sandbox *sandbox, int post);
