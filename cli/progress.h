/* The line that says what a slow command is doing, and for how long. It is drawn on standard error,
 * which must be a terminal. cli/output.c decides when.
 */
#pragma once

#include <stdbool.h>

/* Replaces the line. `step` is already escaped. A timed line goes on counting by itself. */
void sv_progress_show(const char *step, bool timed);
/* Takes the line away, if there is one. */
void sv_progress_erase(void);
