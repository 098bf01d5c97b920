/* Promotion: the only code that writes a real tree. It applies a plan whole or not at all, crash
 * or no crash, and never loses a person's work. docs/promotion.md has the protocol and formats.
 *
 *     every command                          to promote
 *     if (sv_promotion_pending(project))     sv_promotion_open
 *         sv_promotion_open                  sv_promotion_recover, as on the left
 *         sv_promotion_recover               sv_promotion_prepare
 *         journal the outcome, if any        sv_promotion_commit, or sv_promotion_abort
 *         sv_promotion_acknowledge           journal the outcome
 *                                            sv_promotion_acknowledge
 *
 * A crash between journaling and acknowledging brings the same outcome, with the same id, a second
 * time, so journaling it must be repeatable.
 */
#pragma once

#include <sys/stat.h>

#include "lib/hash.h"
#include "lib/sandbox.h"

/* What a path holds. A directory is known by its mode alone. A file or symlink is known by its
 * mode and, if `hashed`, its contents; otherwise by ino, size, mtime and ctime together. */
typedef struct {
    mode_t mode; /* type and permissions; 0 when the path does not exist */
    bool hashed;
    sv_hash hash; /* of a file's contents or a symlink's target */
    uint64_t ino;
    uint64_t size;
    struct timespec mtime;
    struct timespec ctime;
} sv_path_state;

sv_path_state sv_path_state_from_stat(const struct stat *st);

typedef struct {
    const char *path;
    sv_path_state old;  /* what must be there now; anything else is a conflict */
    mode_t mode;        /* the new type and permissions, or 0 to delete. Set-id bits are dropped */
    const char *target; /* a new symlink's */
    bool same_contents; /* a file of which only the mode changes: `fill` is not called */
    uint64_t link;      /* files with the same number, unless it is 0, become one inode */
    const void *source; /* the caller's, for `fill` */
    /* Or NULL: an earlier promotion's step whose old side this brings back. Unless it replaces its
     * like, it gets that owner, group and attributes, as far as the user may give them. */
    const struct sv_intent_step *restores;
} sv_plan_entry;

/* Writes an entry's contents into the empty file fd. Returns 0 or a negative errno. */
typedef int (*sv_plan_fill)(void *context, const sv_plan_entry *entry, int fd);
/* `done` rises to `total` over prepare and commit together. */
typedef void (*sv_plan_progress)(void *context, size_t done, size_t total);

/* Entries are in tree order (sv_path_compare), without the root. Every new directory has an entry.
 * So has everything inside a directory that is deleted or retyped: whatever else is found in there
 * is a conflict. Directories that stay as they are may be listed or left out. A rename is a
 * deletion and an addition. */
typedef struct {
    const sv_plan_entry *entries;
    size_t count;
    sv_plan_fill fill;
    sv_plan_progress progress; /* may be NULL */
    void *context;
    const void *payload; /* opaque; comes back in the outcome */
    size_t payload_size;
} sv_plan;

typedef enum {
    SV_PROMOTION_NONE,
    SV_PROMOTION_COMPLETED,
    SV_PROMOTION_ROLLED_BACK,
} sv_promotion_result;

typedef struct {
    char *path;
    sv_path_state state; /* as it was written. Trust its hash: its times may have moved on */
} sv_landed;

/* Starts as {0}, and can be freed after any call. */
typedef struct {
    sv_promotion_result result;
    char id[17]; /* unique to this promotion */
    sv_buf payload;
    sv_landed *landed; /* when completed: each path that changed, in tree order */
    size_t landed_count;
    sv_strings spared;  /* paths left as a person had edited them meanwhile */
    sv_strings rescued; /* new names of a person's files whose own names were taken: tell them */
} sv_promotion_outcome;

void sv_promotion_outcome_free(sv_promotion_outcome *outcome);

typedef struct sv_promotion sv_promotion;

/* Whether a promotion is under way, unfinished or unacknowledged. One lookup, and no lock. */
bool sv_promotion_pending(const sv_project *project);

typedef enum {
    SV_PROMOTION_WAIT,
    SV_PROMOTION_TRY, /* if another holds the lock, err->errnum is EBUSY */
} sv_promotion_wait;

/* Takes the project's promotion lock, until the handle is freed. The project must outlive it. A
 * handle serves any number of promotions, one after another. */
int sv_promotion_open(const sv_project *project, sv_promotion_wait wait, sv_promotion **promotion,
                      sv_error *err);

/* Completes or rolls back what an earlier process left, and says which; SV_PROMOTION_NONE if it
 * left nothing. After a failure it can be tried again. */
int sv_promotion_recover(sv_promotion *promotion, sv_promotion_outcome *outcome, sv_error *err);

/* Checks the plan against the real tree, keeps the old contents, and stages the new ones beside
 * their places under temporary names. The plan's `progress` and `context` are used until commit or
 * abort; the rest is not needed again. Refuses while an outcome is unacknowledged.
 *
 * If this or commit fails, the tree is the old one and there is nothing to acknowledge. A path that
 * is not as expected gives SV_EXIT_CONFLICT. Only when the disk also fails the clearing up does
 * sv_promotion_pending stay true, and then sv_promotion_recover has the last word. */
int sv_promotion_prepare(sv_promotion *promotion, const sv_plan *plan, sv_error *err);
/* Swaps the prepared change into place. On success it is durable, and awaits acknowledgement. On
 * failure the outcome still lists what was spared or rescued. */
int sv_promotion_commit(sv_promotion *promotion, sv_promotion_outcome *outcome, sv_error *err);
/* Drops a prepared change. There is nothing to acknowledge. */
int sv_promotion_abort(sv_promotion *promotion, sv_error *err);
/* The paths behind the last SV_EXIT_CONFLICT. */
const sv_strings *sv_promotion_conflicts(const sv_promotion *promotion);

/* Says that the outcome is durable in the caller's journal. The old contents move to the project's
 * history. Does nothing if there is no outcome. */
int sv_promotion_acknowledge(sv_promotion *promotion, sv_error *err);

/* Whether a name is one of a promotion's temporary ones. A walk of the real tree that may run
 * between prepare and commit should pass over these. */
bool sv_promotion_is_temporary(const char *name);

/* Aborts a change that is still prepared, and releases the lock. */
void sv_promotion_free(sv_promotion **promotion);
#define SV_AUTO_PROMOTION __attribute__((cleanup(sv_promotion_free)))
