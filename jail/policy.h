/* What every jail replaces, hides and keeps of the host, and which holes it may be given. */
#pragma once

#include "jail/aliases.h"
#include "jail/layout.h"

/* Stands in for a home directory that is missing or is "/". */
#define SV_POLICY_SPARE_HOME "/tmp/.sentvibe-home"

typedef struct {
    sv_layout layout; /* not yet settled */
    char *home;       /* the caller's, without symlinks; NULL if there is none to show */
    char *home_name;  /* what HOME should say in the jail */
    sv_aliases aliases;
    sv_strings guarded; /* what may never be written through, under all its names */
} sv_policy;

/* Starts a layout with fresh scratch space and devices, and with the project, the state,
 * credentials and service sockets hidden. *policy can be freed after either outcome. */
int sv_policy_start(sv_policy *policy, const char *project, const char *state, sv_error *err);
/* Adds a view over the host's directory `path`. */
void sv_policy_add_view(sv_policy *policy, const char *path, const char *source, void *view);
/* Makes sv_policy_allow_write refuse what overlaps `path`. */
void sv_policy_guard(sv_policy *policy, const char *path);
/* Lets the jail write to a path that the user typed. One that is missing, or would expose
 * something guarded, is SV_EXIT_USAGE. */
int sv_policy_allow_write(sv_policy *policy, const char *typed, sv_error *err);
void sv_policy_free(sv_policy *policy);
