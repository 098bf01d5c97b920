/* Finding the project, and where its state lives.
 *
 *   STATE/projects/NAME-HASH/          one for each real tree, by its absolute path
 *       sandboxes/SANDBOX/journal/     the project view's journal
 *       sandboxes/SANDBOX/home/        the journal of the copy-on-write $HOME
 *
 * STATE is $SENTVIBE_STATE_DIR, else $XDG_STATE_HOME/sentvibe, else ~/.local/state/sentvibe. All
 * of it has mode 0700. Other modules keep files of their own in the project's and the sandbox's
 * directory.
 */
#pragma once

#include "lib/buf.h"

#define SV_STATE_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

/* A view is mounted with the type "fuse.sentvibe" and the source "sentvibe:NAME-HASH/SANDBOX",
 * which is how a command run inside it finds its project. */
#define SV_MOUNT_SUBTYPE "sentvibe"
#define SV_MOUNT_SOURCE_PREFIX SV_MOUNT_SUBTYPE ":"

typedef struct {
    char *path;         /* of the real tree: absolute, without symlinks */
    int fd;             /* the real tree */
    char *prefix;       /* where the command started, relative to the project; "" at its root */
    char *view_sandbox; /* when it started inside a view: that view's sandbox; else NULL */
    char *view_path;    /* and where that view is mounted */
    char *state_root;   /* STATE: absolute, without symlinks */
    char *state_path;   /* STATE/projects/NAME-HASH */
    int state_fd;
} sv_project;

/* The root of the project that `start` lies in, or NULL; the caller frees it. It makes nothing. */
char *sv_project_locate(const char *start);
/* STATE, which may not exist yet; the caller frees it. NULL after filling in err. */
char *sv_state_find_root(sv_error *err);
/* Opens a directory of the state, which it makes, private and durable, if need be. -1 on failure.
 */
int sv_state_open_directory(const char *path, sv_error *err);

/* Opens the project that `start` (NULL: the working directory) lies in: the nearest ancestor with
 * .sentvibe/ or .git, else `start` itself. Refuses a state directory inside the project.
 * *project can be freed after either outcome, and so can a zeroed one. */
int sv_project_open(const char *start, sv_project *project, sv_error *err);
/* The same for a project that has state already. It makes none: without any, it is SV_EXIT_NO. */
int sv_project_open_known(const char *start, sv_project *project, sv_error *err);
/* Turns a path that the user typed, relative to where the command started or absolute, into one
 * relative to the project. One that lies outside is SV_EXIT_USAGE. */
int sv_project_resolve(const sv_project *project, const char *typed, char **path, sv_error *err);
void sv_project_free(sv_project *project);
