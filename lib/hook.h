/* Running a command from the user's own configuration, outside any jail.
 *
 * It runs under /bin/sh -c in /, with no terminal, and with the user's environment less every entry
 * that points into the project or a view, such as an activated .venv/bin in PATH. So nothing that
 * an agent wrote is run or imported by accident. Whatever it starts ends with it: when the shell
 * exits, at the time limit, when it writes too much, and when the caller dies.
 */
#pragma once

#include "lib/buf.h"

#define SV_HOOK_MAX_OUTPUT (1U << 20)

typedef struct {
    char *command; /* NULL for none */
    int timeout_seconds;
} sv_hook;

/* Gives it `input` on standard input, which it need not read, and waits. Its standard output is
 * appended to `output`, or dropped if that is NULL. `project` is the real tree's absolute path.
 *
 * Anything but exit status 0 is an error. The message lacks its subject, as in "exited with status
 * 1: LAST LINE OF STANDARD ERROR" or "gave no answer within 60 s". Forks, so the caller must have
 * one thread. */
int sv_hook_run(const sv_hook *hook, const char *project, const char *input, sv_buf *output,
                sv_error *err);
