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
    sv_mounts mounts;
    /* What no hole may overlap, under all its names: */
    sv_strings guarded;  /* this project's */
    sv_strings reserved; /* SentVibe's own, whatever the project */
} sv_policy;

/* Starts a layout with fresh scratch space and devices, and with the project, the state,
 * credentials and service sockets hidden. *policy can be freed after either outcome. */
int sv_policy_start(sv_policy *policy, const char *project, const char *state, sv_error *err);
/* Appends the credentials that jails hide although they lie in `project`, relative to it. There are
 * none unless it holds the home. */
void sv_policy_list_secrets_in(const char *project, sv_strings *paths);
/* Adds a view over the host's directory `path`. */
void sv_policy_add_view(sv_policy *policy, const char *path, const char *source, void *view);
/* Makes the next two refuse what overlaps `path`, a part of this project. */
void sv_policy_guard(sv_policy *policy, const char *path);
/* Lets the jail write to a path that the user typed. One that is missing, or would expose
 * something guarded, is SV_EXIT_USAGE. */
int sv_policy_allow_write(sv_policy *policy, const char *typed, sv_error *err);
/* The same, read-only. A socket can be connected to. */
int sv_policy_allow_read(sv_policy *policy, const char *typed, sv_error *err);
/* Whether those two refuse `typed` only because it overlaps this project. */
bool sv_policy_is_guarded(const sv_policy *policy, const char *typed);
/* Stops hiding an agent's login. */
void sv_policy_reveal(sv_policy *policy, const char *path);
/* Whether `path` is hidden or lies in a hole, so that no view of the host would show it. */
bool sv_policy_covers(const sv_policy *policy, const char *path);
/* Whether it does so through sv_policy_allow_read. */
bool sv_policy_shows_read_only(const sv_policy *policy, const char *path);
void sv_policy_free(sv_policy *policy);
