/* What the scorer is handed: a change, the trees on both sides of it, and the project's policy.
 * The scorer mounts nothing and never writes the real tree.
 */
#pragma once

#include <sys/types.h>

#include "jail/job.h"
#include "lib/config.h"

/* Contents larger than this are not loaded for scoring. */
#define SV_SCORE_MAX_FILE (8U << 20)

/* One side of a changed path. */
typedef struct {
    mode_t mode; /* type and permissions; 0 when the path does not exist on this side */
    uint64_t size;
    const char *data; /* a file's bytes or a symlink's target, then a NUL. NULL for a directory,
                       * an absent path, or a file over SV_SCORE_MAX_FILE or under denyRead */
    sv_hash hash;     /* of those bytes, loaded or not */
} sv_score_side;

/* A rename is two of these: the old path, absent after, and the new one, with `from` set. */
typedef struct {
    const char *path;
    const char *from;
    sv_score_side before; /* the real tree as it is now */
    sv_score_side after;
    bool hidden; /* it may hold what denyRead hides, so neither rules nor checks get its bytes */
} sv_score_file;

/* A throwaway view of the real tree. What a job writes there stays for the next job in it. */
typedef struct sv_workspace sv_workspace;

/* Everything that apply and write put in a workspace gets a fresh mtime. */
typedef struct {
    void *context;
    /* A new workspace that equals the base. */
    int (*open)(void *context, sv_workspace **workspace, sv_error *err);
    /* Gives the paths of files[indexes[0..count)] their `after` side. Indexes ascend. */
    int (*apply)(sv_workspace *workspace, const size_t *indexes, size_t count, sv_error *err);
    /* Sets one path to a file, symlink or directory, making its parents. Mode 0 removes it. */
    int (*write)(sv_workspace *workspace, const char *path, mode_t mode, const char *data,
                 size_t size, sv_error *err);
    /* Runs a job, jailed, in the workspace's root, which it sees at the project's own path. With
     * a NULL workspace the job starts in an empty /tmp and sees no project, which is cheaper. */
    int (*run)(void *context, sv_workspace *workspace, const sv_job *job, sv_job_result *result,
               sv_error *err);
    void (*close)(sv_workspace *workspace);
} sv_trees;

/* What only the gate can know. Each holds the change for review. */
typedef enum {
    SV_CONCERN_STALE_WRITE,    /* the candidate takes out an edit that a person made meanwhile */
    SV_CONCERN_BRANCH,         /* the view and the real tree are on different branches */
    SV_CONCERN_HELD_BY_PERSON, /* a rejection, an undo or a request for review still stands */
} sv_concern_kind;

typedef struct {
    sv_concern_kind kind;
    const char *path; /* or NULL */
    int line;         /* or 0 */
    const char *message;
    bool before; /* `line` is one of the real file */
} sv_concern;

typedef struct {
    int base;                     /* the real tree, for reading */
    const char *project_path;     /* where jobs see it */
    const sv_strings *base_files; /* its regular files that are neither ignored nor litter */
    const sv_hash *base_stamp;  /* moves with any file or directory of it. NULL: no run is cached */
    const sv_strings *beside;   /* its symlinks, and the directories that stay behind */
    const sv_score_file *files; /* in tree order; directories included */
    size_t file_count;
    const sv_concern *concerns;
    size_t concern_count;
    const sv_config *config;
    const char *intent; /* as the agent stated it, or NULL */
    sv_trees trees;
    int project_state;   /* the project's state directory: history, and caches under "cache/" */
    const char *scratch; /* an empty private directory, removed afterwards */
    bool allow_network;  /* for the setup check */
    bool rehearsal;      /* nothing lands by this score, so a failed run may be reused too */
    /* Told what is starting, for a progress line. May be NULL. */
    void (*progress)(void *context, const char *step);
    void *progress_context;
} sv_score_input;
