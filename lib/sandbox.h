/* A project's sandboxes, by name. lib/project.h shows where they live. */
#pragma once

#include "lib/project.h"

#define SV_SANDBOX_DEFAULT "default"
#define SV_SANDBOX_JOURNAL "journal"
#define SV_SANDBOX_HOME "home"

typedef struct {
    const sv_project *project;
    char *name;
    char *path; /* its directory in the state */
    int fd;
} sv_sandbox;

/* Appends the names of the project's sandboxes, sorted. */
int sv_project_list_sandboxes(const sv_project *project, sv_strings *names, sv_error *err);

typedef enum {
    SV_SANDBOX_CREATE,   /* made on first use */
    SV_SANDBOX_EXISTING, /* a missing one is SV_EXIT_USAGE */
} sv_sandbox_use;

/* A NULL name means the view's sandbox when inside one, else the default. The project must
 * outlive the sandbox. *sandbox can be freed after either outcome, and so can a zeroed one. */
int sv_sandbox_open(const sv_project *project, const char *name, sv_sandbox_use use,
                    sv_sandbox *sandbox, sv_error *err);
/* The source to mount this sandbox's view with. It holds no comma, space or backslash. */
char *sv_sandbox_mount_source(const sv_sandbox *sandbox);
void sv_sandbox_free(sv_sandbox *sandbox);
