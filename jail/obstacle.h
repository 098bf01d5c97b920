/* Why this machine refuses what a jail needs, and what to do about it. The errors of a jail and the
 * findings of `doctor` both come from here.
 */
#pragma once

#include <stdbool.h>

#include "lib/error.h"

/* The one step that a masked /proc stops. */
#define SV_OBSTACLE_PROC_STEP "mount /proc"

/* What the refused process can tell about its surroundings. */
typedef struct {
    int errnum;
    bool root;
    bool old_kernel;
    bool filtered;           /* a seccomp filter is in force */
    bool container;          /* an engine has left its mark */
    bool jailed;             /* by SentVibe itself */
    bool proc_masked;        /* and the step was to mount a fresh one */
    bool root_only;          /* Debian's switch for user namespaces */
    bool apparmor_restricts; /* Ubuntu's */
    char label[128];         /* this process's AppArmor profile and mode, or "" */
    const char *zero_limit;  /* the kind of namespace whose limit is 0, or NULL */
} sv_obstacle_facts;

/* Sets the remedy for the likeliest cause, if the facts point to one. Returns -1. */
int sv_obstacle_advise(const sv_obstacle_facts *facts, sv_error *err);

/* These fill in err and return -1. Call them in the process that was refused. `step` follows
 * "cannot". */
int sv_obstacle_explain(int errnum, const char *step, sv_error *err);
int sv_obstacle_explain_fuse(int errnum, sv_error *err);
int sv_obstacle_explain_trace(int errnum, sv_error *err);

/* The number in a file of /proc/sys, or -1. */
long sv_obstacle_read_setting(const char *path);
