/* Where --sarif sends its log. The place is settled before the change is scored: a bad one should
 * cost no wait, and a promotion must not be able to turn it into a link to another file.
 */
#pragma once

#include "cli/command.h"
#include "gate/verdict.h"

typedef struct {
    bool to_stdout;
    char *path;    /* NULL unless the log goes to a file */
    int fd;        /* with a path: its directory, or if in_place the file itself */
    bool in_place; /* for a pipe, a device or a link, none of which should be replaced */
} sv_sarif_target;

/* Writes nothing yet. *target starts as {0}, and can be freed after either outcome. */
int sv_sarif_target_open(const sv_call *call, sv_sarif_target *target, sv_error *err);
/* Does nothing if --sarif was not given. */
int sv_sarif_target_write(const sv_sarif_target *target, const sv_call *call,
                          const sv_verdict *verdict, sv_error *err);
/* Puts a log that was made elsewhere in the target's file. */
int sv_sarif_target_put(const sv_sarif_target *target, const char *text, sv_error *err);
void sv_sarif_target_free(sv_sarif_target *target);
