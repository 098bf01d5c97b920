/* Child processes that go on running this program. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "lib/mem.h"

/* For a child after fork: starts a session of its own, leaves the working directory, points the
 * standard streams at /dev/null, and closes every other descriptor but those in `keep`, which it
 * may renumber. Negative ones are passed over. Returns a negative errno on failure. */
int sv_process_detach(int *keep, size_t count);

/* For a child after fork: has the kernel send it this signal when `parent` ends. Returns false if
 * that has happened already, and the child must then exit. */
bool sv_process_bind(pid_t parent, int number);

/* These two take in every signal. The first returns the mask from before. */
sigset_t sv_process_block_signals(void);
void sv_process_unblock_signals(void);
/* Those of the signals that this process was not told to ignore, as nohup does. */
sigset_t sv_process_heeded(const int *signals, size_t count);
/* Gives every signal its default action, also one that was ignored. */
void sv_process_forget_handlers(void);

/* A wait status as a shell reports it: 128 + N after signal N. */
int sv_process_exit_code(int status);
/* Reaps the child and returns its wait status, or a negative errno. */
int sv_process_wait(pid_t pid);
/* Kills the child and reaps it. Does nothing for a pid of 0. */
void sv_process_end(pid_t pid);
