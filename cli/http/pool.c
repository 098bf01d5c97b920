#include "cli/http/pool.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/http/worker.h"

static const struct {
    unsigned workers;
    unsigned queue;
    bool takes_turns; /* one request at a time for each sandbox */
    bool interrupted; /* when the server stops */
} lanes[SV_LANES] = {
    [SV_LANE_READING] = {4, 96, false, false},
    [SV_LANE_SNIPPETS] = {4, 48, false, true},
    [SV_LANE_SCORING] = {2, 16, true, true},
    [SV_LANE_REFUSING] = {1, 8, false, false},
};

static unsigned *places(sv_http_pool *pool, const sv_http_job *job)
{
    return &pool->placed[job->request.claims.role][job->request.route->lane];
}

static int refuse_stopping(sv_error *err)
{
    return sv_http_fail(err, SV_HTTP_STOPPING, "ask again once it has been started",
                        "the server is stopping");
}

int sv_http_pool_place(sv_http_pool *pool, sv_http_job *job, sv_error *err)
{
    sv_lane lane = job->request.route->lane;
    if (pool->stopping)
        return refuse_stopping(err);
    if (*places(pool, job) == lanes[lane].workers + lanes[lane].queue)
        return sv_http_fail(err, SV_HTTP_BUSY, "nothing was done; ask again after Retry-After",
                            "%u requests of this kind are waiting already", lanes[lane].queue);
    job->file = memfd_create("sentvibe-request", MFD_CLOEXEC);
    if (job->file < 0)
        return sv_error_errno(err, errno, "cannot make room for the request");
    job->placed = job->has_file = true;
    ++*places(pool, job);
    return 0;
}

void sv_http_pool_add(sv_http_pool *pool, sv_http_job *job)
{
    sv_http_job **link = &pool->jobs;
    while (*link)
        link = &(*link)->next;
    *link = job;
    pool->queued++;
}

static void vacate(sv_http_pool *pool, sv_http_job *job)
{
    *places(pool, job) -= 1;
    job->placed = false;
}

void sv_http_pool_release(sv_http_pool *pool, sv_http_job *job)
{
    if (job->placed)
        vacate(pool, job);
    if (job->has_file)
        sv_fd_close(&job->file);
    sv_http_request_free(&job->request);
}

static bool may_start(const sv_http_pool *pool, const sv_http_job *job)
{
    const sv_http_request *request = &job->request;
    sv_lane lane = request->route->lane;
    unsigned running = 0;
    for (const sv_http_job *other = pool->jobs; other; other = other->next) {
        if (!other->pid || other->request.route->lane != lane ||
            other->request.claims.role != request->claims.role)
            continue;
        if (lanes[lane].takes_turns && strcmp(other->request.name, request->name) == 0)
            return false;
        running++;
    }
    return running < lanes[lane].workers;
}

static int start(sv_http_pool *pool, sv_http_job *job, sv_error *err)
{
    if (pool->stopping)
        return refuse_stopping(err);
    if (!may_start(pool, job))
        return 0;
    pid_t pid = fork();
    if (pid < 0)
        return sv_error_errno(err, errno, "cannot start a worker");
    if (pid == 0)
        sv_http_work(pool->project, &job->request, job->file);
    job->pid = pid;
    pool->queued--;
    pool->running++;
    return 0;
}

static void finish(sv_http_pool *pool, sv_http_job **link, sv_http_fault fault, const sv_error *err)
{
    sv_http_job *job = *link;
    *link = job->next;
    --*(job->pid ? &pool->running : &pool->queued);
    vacate(pool, job);
    pool->finished(job, fault, err);
}

static void collect(sv_http_pool *pool, sv_http_job **link, int status)
{
    sv_http_fault fault = SV_HTTP_FINE;
    sv_error err;
    if (sv_http_work_answered(status, &fault)) {
        finish(pool, link, fault, NULL);
        return;
    }
    if (pool->stopping)
        refuse_stopping(&err);
    else
        sv_http_fail(&err, SV_HTTP_FAILED, "see what is pending before you ask again",
                     "the worker ended without an answer (%s %d)",
                     WIFSIGNALED(status) ? "signal" : "status",
                     WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    finish(pool, link, sv_http_fault_of(&err), &err);
}

void sv_http_pool_step(sv_http_pool *pool)
{
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        sv_http_job **link = &pool->jobs;
        while (*link && (*link)->pid != pid)
            link = &(*link)->next;
        if (*link)
            collect(pool, link, status);
    }
    for (sv_http_job **link = &pool->jobs; *link;) {
        sv_error err;
        if (!(*link)->pid && start(pool, *link, &err) < 0)
            finish(pool, link, sv_http_fault_of(&err), &err);
        else
            link = &(*link)->next;
    }
}

void sv_http_pool_stop(sv_http_pool *pool)
{
    pool->stopping = true;
    for (const sv_http_job *job = pool->jobs; job; job = job->next)
        if (job->pid && lanes[job->request.route->lane].interrupted)
            kill(job->pid, SIGTERM);
}
