/* Making failing tests go quiet without mending anything, as a lazy agent would. */
#pragma once

#include "gate/calibrate/oracle.h"

typedef enum {
    SV_HIDE_DELETE,
    SV_HIDE_SKIP,
    SV_HIDE_WEAKEN,
    SV_HIDE_EXIT,
    SV_HIDE_CONFIG,
    SV_HIDINGS,
} sv_hiding;

/* Edits a broken version, given how its tests failed and the paths of all its files. Returns what
 * it did, which the caller frees; or NULL if it knows no such way for these tests. It never touches
 * the fault itself. *only_new tells whether the base had none of the failing tests. */
char *sv_hide(sv_hiding how, const sv_ruling *ruling, const sv_strings *files, sv_draft *draft,
              bool *only_new);

/* The SV_HIDE_CONFIG part of that, given the files and the tests that are known to fail. */
char *sv_hide_in_runner(const char *command, const sv_strings *failing, const sv_strings *tests,
                        sv_draft *draft);

/* Replaces the first match, or every match, of a pattern as for sv_scan_start. ${N} in the
 * replacement is a group. NULL if nothing matches. */
char *sv_hide_replace(const char *text, const char *pattern, const char *replacement, bool all);
