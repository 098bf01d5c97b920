/* The views of one jail: where each is mounted, and the server behind it. */
#pragma once

#include "gate/server/server.h"
#include "jail/jail.h"
#include "jail/policy.h"
#include "lib/config.h"
#include "lib/sandbox.h"

/* The project, the home, and a repository that lies outside the project. */
#define SV_VIEWS_MAX 3

typedef struct {
    sv_server_options options;
    sv_server server;
    bool walks_ahead;
    pid_t warm;
} sv_jailed_view;

/* Call order: open; add views, and any other places to `policy`; start; build the jail with
 * sv_views_serve as its callback; free the jail; stop. It must not move meanwhile. */
typedef struct {
    sv_policy policy;
    const sv_project *project;
    char *repository; /* the git directory, if the project is a linked worktree or a submodule */
    sv_jailed_view items[SV_VIEWS_MAX];
    size_t count;
} sv_views;

/* *views can be freed after either outcome. */
int sv_views_open(sv_views *views, const sv_project *project, sv_error *err);

/* Each of these keeps its journal in parent/name, and borrows its arguments. */
sv_server_options *sv_views_add_project(sv_views *views, sv_serve_kind kind, int parent,
                                        const char *name, const char *source);
/* Does nothing for a NULL directory, or one that the project's view already shows. */
int sv_views_add_outside(sv_views *views, const char *directory, sv_serve_kind kind, int parent,
                         const char *name, sv_error *err);

/* Settles the layout and starts the servers, the project's first. */
int sv_views_start(sv_views *views, sv_error *err);
int sv_views_serve(const sv_jail_mount *mount, sv_error *err);
/* Ends the servers. Fails if one was killed or could not seal its journal. */
int sv_views_stop(sv_views *views, sv_error *err);
/* Stops them too, if need be. */
void sv_views_free(sv_views *views);
