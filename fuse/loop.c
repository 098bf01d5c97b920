/* Reading requests. One thread leads: it reads and serves, which is faster than a pool that fights
 * over the device and the lock. When the leader is about to wait for the disk it gives up the lead,
 * and a spare thread takes over. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "fuse/internal.h"
#include "lib/clock.h"
#include "lib/file.h"

#define MOST_THREADS 16
/* A busy program sends its next request within microseconds. Waiting that long awake saves being
 * put to sleep and woken. An idle mount sleeps. */
#define POLL_NANOSECONDS 60000
/* FUSE_STATX, which the headers of Linux before 6.6 lack. */
#define OPCODE_STATX 52

struct sv_loop {
    pthread_mutex_t lock;
    pthread_cond_t lead_free;
    bool led;
    bool stopping;
    size_t spare;
    size_t count;
    pthread_t threads[MOST_THREADS];
    int device;
    int ended;
    bool polls;
};

static __thread bool leading;

static void end_loop(sv_loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    __atomic_store_n(&loop->stopping, true, __ATOMIC_RELAXED);
    pthread_cond_broadcast(&loop->lead_free);
    pthread_mutex_unlock(&loop->lock);
    eventfd_write(loop->ended, 1);
}

static bool take_lead(sv_loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    loop->spare++;
    while (loop->led && !loop->stopping)
        pthread_cond_wait(&loop->lead_free, &loop->lock);
    loop->spare--;
    leading = loop->led = !loop->stopping;
    pthread_mutex_unlock(&loop->lock);
    return leading;
}

static void finish_release(sv_view *view)
{
    pthread_mutex_lock(&view->lock);
    sv_files_finish_release(view);
    pthread_mutex_unlock(&view->lock);
}

/* Returns false when the mount is gone or the loop is stopping. */
static bool receive(sv_view *view, struct fuse_buf *request)
{
    sv_loop *loop = view->loop;
    int64_t since = 0;
    while (!__atomic_load_n(&loop->stopping, __ATOMIC_RELAXED)) {
        int result = fuse_session_receive_buf(view->session, request);
        if (result != -EAGAIN && result != -EINTR)
            return result > 0;
        int64_t now = sv_time_now();
        since = since ? since : now;
        if (loop->polls && now >= since && now - since < POLL_NANOSECONDS) {
            sched_yield();
            continue;
        }
        finish_release(view);
        struct pollfd waits[] = {{loop->device, POLLIN, 0}, {loop->ended, POLLIN, 0}};
        poll(waits, SV_COUNT(waits), -1);
    }
    return false;
}

/* A libfuse 3.18 that was built without statx drops the request, and its caller can never be woken
 * or killed. The others say ENOSYS, after which the kernel asks with getattr for good. */
static void process(sv_view *view, const struct fuse_buf *request)
{
    const struct fuse_in_header *in = request->mem;
    if ((request->flags & FUSE_BUF_IS_FD) || in->opcode != OPCODE_STATX) {
        fuse_session_process_buf(view->session, request);
        return;
    }
    struct fuse_out_header out = {.len = sizeof out, .error = -ENOSYS, .unique = in->unique};
    (void)sv_fd_write(view->loop->device, &out, sizeof out);
}

static void *serve(void *context)
{
    sv_view *view = context;
    struct fuse_buf request = {0};
    while (leading || take_lead(view->loop)) {
        if (!receive(view, &request)) {
            end_loop(view->loop);
            break;
        }
        pthread_mutex_lock(&view->lock);
        fuse_req_t earlier = view->release;
        process(view, &request);
        if (view->release == earlier)
            sv_files_finish_release(view);
        pthread_mutex_unlock(&view->lock);
    }
    finish_release(view);
    free(request.mem);
    return NULL;
}

static int add_thread(sv_view *view)
{
    sv_loop *loop = view->loop;
    int result = pthread_create(&loop->threads[loop->count], NULL, serve, view);
    loop->count += result == 0;
    return -result;
}

void sv_loop_step_aside(void *context)
{
    sv_view *view = context;
    sv_loop *loop = view->loop;
    pthread_mutex_unlock(&view->lock);
    if (!leading)
        return;
    pthread_mutex_lock(&loop->lock);
    leading = loop->led = false;
    if (loop->spare)
        pthread_cond_signal(&loop->lead_free);
    else if (!loop->stopping && loop->count < MOST_THREADS)
        add_thread(view);
    pthread_mutex_unlock(&loop->lock);
}

void sv_loop_step_back(void *context)
{
    pthread_mutex_lock(&((sv_view *)context)->lock);
}

static bool has_spare_processor(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1;
}

int sv_loop_start(sv_view *view, sv_error *err)
{
    sv_loop *loop = view->loop = sv_alloc(sizeof *loop);
    *loop = (sv_loop){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .lead_free = PTHREAD_COND_INITIALIZER,
        .device = fuse_session_fd(view->session),
        .ended = eventfd(0, EFD_CLOEXEC),
        .polls = has_spare_processor(),
    };
    pthread_mutex_lock(&loop->lock);
    int result =
        loop->ended < 0 || fcntl(loop->device, F_SETFL, O_NONBLOCK) < 0 ? -errno : add_thread(view);
    pthread_mutex_unlock(&loop->lock);
    if (result == 0)
        return 0;
    sv_loop_stop(view);
    return sv_error_errno(err, result, "cannot start serving the view");
}

int sv_loop_ended_fd(const sv_loop *loop)
{
    return loop->ended;
}

void sv_loop_stop(sv_view *view)
{
    sv_loop *loop = view->loop;
    end_loop(loop);
    for (size_t i = 0; i < loop->count; i++)
        pthread_join(loop->threads[i], NULL);
    sv_fd_close(&loop->ended);
    free(SV_STEAL(view->loop));
}
