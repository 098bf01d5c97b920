/* The views of one jail: where each is mounted, and the server behind it. */
#pragma once

#include "gate/server/server.h"
#include "jail/jail.h"
#include "jail/policy.h"
#include "lib/config.h"
#include "lib/sandbox.h"

/* The project, the home, a repository that lies outside the project, and an agent's directories
 * outside the home. */
#define SV_VIEWS_MAX 8

typedef struct {
    sv_server_options options;
    sv_server server;
    bool walks_ahead;
    pid_t warm;
    bool holds_root; /* set before the start: `root` then keeps the view in reach until the stop */
    int root;        /* with O_PATH, or -1 */
    const char *source; /* the mount's name */
    char *point;        /* where it is mounted in the yard */
    sv_yard *yard;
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

/* Settles the layout and starts the servers, the project's first. The views will be mounted in the
 * yard, beneath the sandbox's directory. */
int sv_views_start(sv_views *views, const sv_sandbox *sandbox, sv_yard *yard, sv_error *err);
/* Instead of that, for views that another run has started in this yard. */
void sv_views_share(sv_views *views, const sv_sandbox *sandbox, sv_yard *yard);
int sv_views_serve(void *context, sv_error *err);
/* Lets the servers go on without this process, until their last mount is gone. */
void sv_views_abandon(sv_views *views);
/* Ends the servers and frees the yard. Fails if one was killed or could not seal its journal. */
int sv_views_stop(sv_views *views, sv_error *err);
/* Stops them too, if need be. */
void sv_views_free(sv_views *views);
