/* What every call into the gate starts from. The command line, MCP and HTTP are fronts over:
 *
 *   gate/pending.h    status, discard
 *   gate/diff.h       the pending change as a patch, and its figures
 *   gate/verdict.h    score, submit, and a person's review and approval
 *   gate/sandboxes.h  list, remove
 *   gate/undo/undo.h  undo, reject
 *
 * Each of those calls first completes or rolls back a promotion that a crash left unfinished.
 * None prints. All run outside any jail, and work whether or not the view is mounted.
 */
#pragma once

#include "lib/sandbox.h"

/* Any function may be NULL. Texts are not yet escaped. */
typedef struct {
    void *context;
    /* What is starting, for a progress line. */
    void (*progress)(void *context, const char *step);
    /* Something to tell the person once, such as that a promotion was recovered. */
    void (*notice)(void *context, const char *message);
    /* How far a long step has got, for a bar. Told once for each percent. */
    void (*measure)(void *context, const char *step, int percent);
} sv_listener;

typedef struct {
    const sv_sandbox *sandbox;
    sv_listener listener;
} sv_gate;

void sv_listener_progress(const sv_listener *listener, const char *format, ...) SV_PRINTF(2, 3);
void sv_listener_notice(const sv_listener *listener, const char *format, ...) SV_PRINTF(2, 3);
/* Call it for each `done` in turn. A step that is over at once is not told. */
void sv_listener_measure(const sv_listener *listener, const char *step, size_t done, size_t total);

/* Finishes what killed commands left in the project: a promotion, scratch directories. A front
 * calls it itself before it mounts a view, or reads a journal without going through the gate. */
int sv_gate_recover(const sv_project *project, const sv_listener *listener, sv_error *err);
