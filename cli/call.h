/* The steps that several commands share. */
#pragma once

#include "cli/command.h"
#include "gate/pending.h"

/* Does nothing if it is open already. */
int sv_call_open_project(sv_call *call, sv_error *err);
/* Also readies call->gate. */
int sv_call_open_sandbox(sv_call *call, const char *name, sv_sandbox_use use, sv_error *err);
/* Opens what SV_NEEDS_EXISTING_SANDBOX stands for. */
int sv_call_open_existing(sv_call *call, sv_error *err);
void sv_call_free(sv_call *call);
/* Turns what a command returned into the exit status, and reports any error. */
int sv_call_conclude(const sv_call *call, int status, sv_error *err);

/* Appends the operands as paths relative to the project. */
int sv_call_project_paths(const sv_call *call, sv_strings *paths, sv_error *err);
/* Reads what is pending at the operands, or everywhere if there are none. */
int sv_call_read_pending(const sv_call *call, sv_pending *pending, sv_error *err);
/* A path outside the project as the user meant it: a relative one starts from -C. */
char *sv_call_host_path(const sv_call *call, const char *typed);
/* `program` with the -C and -s that reach this call's sandbox, fit to paste into a shell. */
char *sv_call_suggest(const sv_call *call, const char *program);
/* A new document with "project" and "sandbox". */
cJSON *sv_call_json(const sv_call *call);

/* Readies the sandbox for a view, and announces work that is still pending. */
int sv_call_prepare_view(const sv_call *call, sv_error *err);
/* For commands that only read the journal: they go on even if a promotion cannot be recovered. */
void sv_call_try_recovery(const sv_call *call);

/* Fails unless there is --yes, or a terminal to ask on. */
int sv_call_check_askable(const sv_call *call, sv_error *err);
/* Asks, unless --yes has answered. Anything but a yes is SV_EXIT_NO. */
int sv_call_confirm(const sv_call *call, const char *question, sv_error *err);
