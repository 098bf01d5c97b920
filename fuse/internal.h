/* What the files of fuse/ share. Unless one says otherwise, a function here is called with the
 * view's lock held, and returns 0 or a negative errno.
 */
#pragma once

#define FUSE_USE_VERSION 35
#include <errno.h>
#include <fuse_lowlevel.h>
#include <pthread.h>

#include "fuse/actor.h"
#include "fuse/view.h"
#include "fuse/vnode.h"

/* Starts an operation again for as long as pinning asks for that. */
#define SV_RESTARTING(operation)                                                                   \
    ({                                                                                             \
        int result_;                                                                               \
        do                                                                                         \
            result_ = (operation);                                                                 \
        while (result_ == -ERESTART);                                                              \
        result_;                                                                                   \
    })

typedef struct {
    fuse_ino_t ino;
    char *name; /* an entry of that directory; NULL for the inode itself */
    bool attributes_only;
} sv_notice;

typedef struct {
    uint64_t cookie;
    size_t name; /* an offset in the listing's names */
    unsigned type;
} sv_listed;

typedef struct {
    const sv_vnode *dir; /* NULL: free */
    sv_listed *items;    /* by cookie */
    size_t count;
    sv_buf names;
} sv_listing;

/* A thread that was told ESTALE, and that the kernel is about to send round again. */
typedef struct {
    pid_t thread;
    int64_t until_ms;
    sv_vnode *held; /* the file that its second lookup found, kept open for it */
} sv_retry;

typedef struct sv_loop sv_loop;

struct sv_view {
    pthread_mutex_t lock;
    sv_overlay *overlay;
    sv_view_options options;
    struct fuse_session *session;
    sv_loop *loop;
    uid_t uid;
    gid_t gid;
    bool direct_writes;

    sv_vnodes vnodes;
    sv_table mappable; /* vnodes that are open for writing */
    int bell;          /* to close when one leaves that table; or -1 */
    sv_retry retries[16];
    size_t next_retry;
    sv_listing listings[8];
    size_t next_listing;
    fuse_req_t release; /* of a real file, and not answered yet; or NULL */
    sv_vnode *released;
    sv_actors actors;
    char *block; /* for replies */
    size_t block_size;

    pthread_t watcher;
    int wake_watcher;
    bool watcher_stops;
    sv_table unwatched; /* real files that are open where no watch reports on them */
    pthread_mutex_t notifying;
    sv_notice *notices;
    size_t notice_count;
};

/* view.c */

/* Begins a request: notes who sent it. */
sv_view *sv_request_view(fuse_req_t req);
sv_vnode *sv_view_vnode(const sv_view *view, fuse_ino_t ino);
fuse_ino_t sv_view_ino(const sv_view *view, const sv_vnode *vnode);
/* The thread that the calling thread is serving, or 0. */
pid_t sv_request_thread(void);
char *sv_view_block(sv_view *view, size_t size);

/* loop.c */

int sv_loop_start(sv_view *view, sv_error *err);
int sv_loop_ended_fd(const sv_loop *loop);
/* Called without the lock. */
void sv_loop_stop(sv_view *view);
/* Release and retake the lock around a wait. Meanwhile another thread serves requests. */
void sv_loop_step_aside(void *context);
void sv_loop_step_back(void *context);

/* resolve.c */

#define SV_ANY_DIR (-2)

/* Looks a name up, counting one reference for the kernel. `real_dir` is as for
 * sv_overlay_find_in, or SV_ANY_DIR. */
int sv_resolve_name(sv_view *view, sv_vnode *parent, int real_dir, const char *name,
                    struct fuse_entry_param *entry);
/* The same for a name that was just made. */
void sv_resolve_made(sv_view *view, sv_vnode *parent, const char *name, sv_node *node,
                     struct fuse_entry_param *entry);
int sv_resolve_attributes(sv_view *view, sv_vnode *vnode, struct stat *st);
/* How long the kernel may keep the vnode's attributes. */
double sv_resolve_timeout(const sv_vnode *vnode);
/* Whether the name still means its vnode. If not, it is removed and the kernel is told. */
bool sv_resolve_confirm(sv_view *view, sv_vname *vname, const sv_found *found);
/* Counts one more open, and sees that a real file has its descriptor. */
int sv_resolve_open(sv_view *view, sv_vnode *vnode, bool writes);
void sv_resolve_close(sv_view *view, sv_vnode *vnode, bool writes);
/* Gives the journal node to change. May return -ERESTART. */
int sv_resolve_pin(sv_view *view, sv_vnode *vnode, sv_pin_use use, sv_node **node);
void sv_resolve_pinned(void *context, const char *path, sv_node *node, const struct stat *st);
/* Answers a request that came by a name which no longer means this vnode. */
int sv_resolve_stale(sv_view *view);

/* notify.c: notices are queued, since one sent from a request's thread would deadlock. */

void sv_notify_entry(sv_view *view, const sv_vnode *parent, const char *name);
void sv_notify_contents(sv_view *view, const sv_vnode *vnode);
void sv_notify_attributes(sv_view *view, const sv_vnode *vnode);
/* Sends all that is queued. Called without the lock, and never while serving a request. */
void sv_notify_send(sv_view *view);

/* watch.c */

int sv_watcher_start(sv_view *view, sv_error *err);
/* Called without the lock. */
void sv_watcher_stop(sv_view *view);
/* Watches the real directory at path. Returns whether that is another than before. */
bool sv_watch_directory(sv_view *view, sv_vnode *dir, const char *path);
/* Watches anew a directory that the agent moved, and all beneath it. */
void sv_watch_moved(sv_view *view, sv_vnode *dir);
void sv_watch_recheck_all(sv_view *view);
void sv_watch_edited(void *context, const char *path);
void sv_watch_wake(const sv_view *view);

/* guard.c: each journals a refusal, and returns -EACCES. */

enum {
    SV_GUARD_READ = 1,
    SV_GUARD_WRITE = 2,
};

int sv_guard_path(sv_view *view, const char *path, bool is_dir, unsigned access, const char *what);
/* The file under every name that it has. */
int sv_guard_vnode(sv_view *view, const sv_vnode *vnode, unsigned access, const char *what);
int sv_guard_removal(sv_view *view, const char *path, const char *what);
int sv_guard_move(sv_view *view, const char *from, const char *to);

/* The requests, by file. Each adds its handlers to the table. */

void sv_names_add_operations(struct fuse_lowlevel_ops *operations);
void sv_files_add_operations(struct fuse_lowlevel_ops *operations);
void sv_attributes_add_operations(struct fuse_lowlevel_ops *operations);
void sv_listing_add_operations(struct fuse_lowlevel_ops *operations);

/* names.c: makes a file for a request. */
int sv_names_make(fuse_req_t req, fuse_ino_t parent, const char *name, sv_new_file file,
                  struct fuse_entry_param *entry);
/* files.c: answers the release that was put off, if there is one. */
void sv_files_finish_release(sv_view *view);
/* listing.c: forgets the directory's listing, or all of them for NULL. */
void sv_listing_forget(sv_view *view, const sv_vnode *dir);
