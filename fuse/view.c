#include <unistd.h>

#include "fuse/internal.h"
#include "lib/clock.h"

/* From this protocol on, a direct write drops the pages that it overwrites from the cache. */
#define COHERENT_DIRECT_WRITES 39
#define MOST_BACKGROUND_REQUESTS 64

static __thread pid_t request_thread;

sv_view *sv_request_view(fuse_req_t req)
{
    request_thread = fuse_req_ctx(req)->pid;
    return fuse_req_userdata(req);
}

pid_t sv_request_thread(void)
{
    return request_thread;
}

sv_vnode *sv_view_vnode(const sv_view *view, fuse_ino_t ino)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a node id is the vnode's address. */
    return ino == FUSE_ROOT_ID ? view->vnodes.root : (sv_vnode *)(uintptr_t)ino;
}

fuse_ino_t sv_view_ino(const sv_view *view, const sv_vnode *vnode)
{
    return vnode == view->vnodes.root ? FUSE_ROOT_ID : (uintptr_t)vnode;
}

char *sv_view_block(sv_view *view, size_t size)
{
    if (size > view->block_size) {
        view->block = sv_realloc(view->block, size, 1);
        view->block_size = size;
    }
    return view->block;
}

static void on_init(void *context, struct fuse_conn_info *connection)
{
    sv_view *view = context;
    /* Left out on purpose. The writeback cache would lose acknowledged bytes in a crash and merge
     * writers. Checking mtime on every read is what the watches are for. And the kernel, not this
     * server, decides when a write clears the setuid bit. */
    unsigned wanted = FUSE_CAP_ASYNC_READ | FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_PARALLEL_DIROPS |
                      FUSE_CAP_CACHE_SYMLINKS | FUSE_CAP_NO_OPENDIR_SUPPORT;
    if (view->options.reads_ahead)
        wanted |= FUSE_CAP_READDIRPLUS;
    connection->want = connection->capable & wanted;
    connection->max_background = MOST_BACKGROUND_REQUESTS;
    connection->time_gran = 1;
    view->direct_writes = connection->proto_minor >= COHERENT_DIRECT_WRITES;
}

static void name_actor(void *context, sv_record *record)
{
    sv_view *view = context;
    sv_actors_name(&view->actors, view->options.proc, request_thread, record);
}

static bool open_for_writing(SV_UNUSED void *context, const sv_node *node)
{
    const sv_vnode *vnode = node->user;
    return vnode && vnode->writers;
}

static int open_session(sv_view *view, int fuse, sv_error *err)
{
    struct fuse_lowlevel_ops operations = {.init = on_init};
    sv_names_add_operations(&operations);
    sv_files_add_operations(&operations);
    sv_attributes_add_operations(&operations);
    sv_listing_add_operations(&operations);

    char program[] = "sentvibe";
    char *argv[] = {program, NULL};
    struct fuse_args args = FUSE_ARGS_INIT(1, argv);
    view->session = fuse_session_new(&args, &operations, sizeof operations, view);
    fuse_opt_free_args(&args);
    SV_AUTO_FREE char *device = sv_format("/dev/fd/%d", fuse);
    if (view->session && fuse_session_mount(view->session, device) == 0)
        return 0;
    close(fuse);
    return sv_error_set(err, SV_EXIT_FAILED, "libfuse did not accept the view's mount");
}

static void *close_fd(void *fd)
{
    close((int)(intptr_t)fd);
    return NULL;
}

/* The kernel takes some milliseconds over it, which can pass while the journal is sealed. */
static void close_inotify(int *fd)
{
    pthread_t closer;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the thread's argument is the number. */
    if (*fd >= 0 && pthread_create(&closer, NULL, close_fd, (void *)(intptr_t)*fd) == 0) {
        pthread_detach(closer);
        *fd = -1;
    }
    sv_fd_close(fd);
}

static void free_view(sv_view *view)
{
    if (view->session)
        fuse_session_destroy(view->session);
    view->overlay->hooks = (sv_overlay_hooks){0};
    sv_journal_set_yield(view->overlay->journal, (sv_journal_yield){0});
    for (size_t i = 0; i < view->notice_count; i++)
        free(view->notices[i].name);
    free(view->notices);
    sv_listing_forget(view, NULL);
    sv_fd_close(&view->bell);
    sv_fd_close(&view->wake_watcher);
    close_inotify(&view->vnodes.inotify);
    sv_vnodes_free(&view->vnodes);
    sv_table_free(&view->mappable);
    sv_table_free(&view->unwatched);
    sv_actors_free(&view->actors);
    free(view->block);
    free(view);
}

int sv_view_start(sv_overlay *overlay, const sv_view_options *options, int fuse, sv_view **out,
                  sv_error *err)
{
    sv_view *view = sv_alloc(sizeof *view);
    *view = (sv_view){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .notifying = PTHREAD_MUTEX_INITIALIZER,
        .overlay = overlay,
        .options = *options,
        .uid = geteuid(),
        .gid = getegid(),
        .bell = -1,
        .wake_watcher = -1,
    };
    sv_vnodes_init(&view->vnodes, overlay->tree);
    overlay->hooks =
        (sv_overlay_hooks){sv_resolve_pinned, sv_watch_edited, open_for_writing, name_actor, view};
    sv_journal_set_yield(overlay->journal,
                         (sv_journal_yield){sv_loop_step_aside, sv_loop_step_back, view});
    if (open_session(view, fuse, err) < 0 || sv_watcher_start(view, err) < 0) {
        free_view(view);
        return -1;
    }
    if (sv_loop_start(view, err) < 0) {
        sv_watcher_stop(view);
        free_view(view);
        return -1;
    }
    *out = view;
    return 0;
}

int sv_view_ended_fd(const sv_view *view)
{
    return sv_loop_ended_fd(view->loop);
}

/* Invalidating a file's pages makes the kernel write the dirty ones first, and wait for them. That
 * needs no path, and no descriptor that would keep the mount busy. */
void sv_view_flush(sv_view *view)
{
    pthread_mutex_lock(&view->lock);
    const sv_vnode *vnode;
    for (size_t at = 0; (vnode = sv_table_next(&view->mappable, &at));)
        sv_notify_contents(view, vnode);
    pthread_mutex_unlock(&view->lock);
    sv_notify_send(view);
}

void sv_view_list_unfinished(sv_view *view, int bell, sv_unfinished *files)
{
    int64_t now = sv_time_monotonic_ms();
    pthread_mutex_lock(&view->lock);
    const sv_vnode *vnode;
    for (size_t at = 0; (vnode = sv_table_next(&view->mappable, &at));)
        if (vnode->node && vnode->node->seq > vnode->opened_seq)
            *SV_APPEND(files->items, files->count) =
                (sv_unfinished_file){vnode->node->id, now - vnode->opened_ms};
    if (bell >= 0) {
        sv_fd_close(&view->bell);
        view->bell = bell;
    }
    pthread_mutex_unlock(&view->lock);
}

int sv_view_edit(sv_view *view, const sv_edit *edits, size_t count, sv_error *err)
{
    pthread_mutex_lock(&view->lock);
    int result = sv_edit_apply(view->overlay, edits, count, err);
    /* Saying who is about to write is no more urgent than the writes, and sealing takes syncs. */
    bool only_start = count == 1 && edits->kind == SV_EDIT_NOTE && edits->op == SV_OP_RUN;
    if (result == 0 && !only_start && view->options.syncs)
        result = sv_journal_seal(view->overlay->journal, err);
    pthread_mutex_unlock(&view->lock);
    sv_notify_send(view);
    return result;
}

void sv_view_refresh(sv_view *view)
{
    pthread_mutex_lock(&view->lock);
    sv_overlay_forget_links(view->overlay);
    sv_watch_recheck_all(view);
    pthread_mutex_unlock(&view->lock);
    sv_notify_send(view);
}

uint64_t sv_view_seq(sv_view *view)
{
    pthread_mutex_lock(&view->lock);
    uint64_t seq = sv_journal_seq(view->overlay->journal);
    pthread_mutex_unlock(&view->lock);
    return seq;
}

void sv_view_stop(sv_view *view)
{
    sv_view_flush(view);
    /* The watcher can be waiting for a request to finish, so it has to stop first. */
    sv_watcher_stop(view);
    sv_loop_stop(view);
    free_view(view);
}
