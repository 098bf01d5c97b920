#include "jail/job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "jail/appetite.h"
#include "jail/environment.h"
#include "jail/interrupt.h"
#include "lib/clock.h"
#include "lib/file.h"

#define OUTPUTS 2
#define READ_SIZE 65536
/* How long init gets to report on a job that was cut short, before it is killed too. */
#define GRACE_MS 5000

struct sv_cell {
    const sv_job *job;
    sv_job_result *result;
    sv_jail jail;
    int streams[SV_STREAMS]; /* the job's ends */
    int outputs[OUTPUTS];    /* ours; -1 once closed */
    int64_t start;
    int64_t deadline;
    int64_t next_look;
    bool built;
    bool cut_short;
};

static void close_streams(sv_cell *run)
{
    for (size_t i = 0; i < SV_STREAMS; i++)
        sv_fd_close(&run->streams[i]);
}

void sv_cell_free(sv_cell **cell)
{
    SV_AUTO_FREE sv_cell *run = SV_STEAL(*cell);
    if (!run)
        return;
    sv_jail_free(&run->jail);
    close_streams(run);
    for (size_t i = 0; i < OUTPUTS; i++)
        sv_fd_close(&run->outputs[i]);
}

static int open_input(sv_cell *run, sv_error *err)
{
    if (!run->job->input)
        return 0;
    int fd = sv_fd_from_bytes("input", run->job->input, run->job->input_size);
    if (fd < 0)
        return sv_error_errno(err, fd, "cannot hold a job's input");
    run->streams[STDIN_FILENO] = fd;
    return 0;
}

static int open_outputs(sv_cell *run, sv_error *err)
{
    for (size_t i = 0; i < OUTPUTS; i++) {
        int ends[2] = {-1, -1};
        if (i > 0 && run->job->merge_output)
            ends[1] = fcntl(run->streams[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
        else if (pipe2(ends, O_CLOEXEC) == 0)
            fcntl(ends[0], F_SETFL, O_NONBLOCK);
        if (ends[1] < 0)
            return sv_error_errno(err, errno, "cannot make a pipe");
        run->outputs[i] = ends[0];
        run->streams[STDOUT_FILENO + i] = ends[1];
    }
    return 0;
}

static void cut_short(sv_cell *run, sv_job_ending ending)
{
    if (run->cut_short)
        return;
    run->cut_short = true;
    run->deadline = sv_time_monotonic_ms() + GRACE_MS;
    run->result->ending = ending;
    sv_jail_kill(&run->jail);
}

static void stop_for(sv_cell *run, const char *excess)
{
    if (!run->cut_short)
        run->result->excess = excess;
    cut_short(run, SV_JOB_FLOODED);
}

static void look(sv_cell *run)
{
    if (sv_time_monotonic_ms() < run->next_look)
        return;
    const char *const stores[] = {run->job->stores[0], run->job->stores[1], run->job->exchange};
    const char *excess = sv_appetite_excess(run->jail.init, stores, SV_COUNT(stores));
    if (excess)
        stop_for(run, excess);
    run->next_look = sv_time_monotonic_ms() + SV_APPETITE_INTERVAL_MS;
}

static int check_interrupt(sv_error *err)
{
    return sv_interrupt_pending() ? sv_error_set(err, SV_EXIT_FAILED, "interrupted") : 0;
}

/* Returns whether there may be more to read at once. */
static bool collect(sv_cell *run, size_t index)
{
    if (run->outputs[index] < 0)
        return false;
    sv_buf *text = index ? &run->result->errors : &run->result->output;
    char data[READ_SIZE];
    ssize_t got = TEMP_FAILURE_RETRY(read(run->outputs[index], data, sizeof data));
    if (got < 0 && errno == EAGAIN)
        return false;
    size_t room = run->job->output_limit - text->size;
    if (got > 0)
        sv_buf_add(text, data, SV_MIN((size_t)got, room));
    if (got > 0 && (size_t)got <= room)
        return true;
    if (got > 0)
        stop_for(run, "printing too much");
    sv_fd_close(&run->outputs[index]);
    return false;
}

static int follow(sv_cell *run, sv_error *err)
{
    int state = SV_JAIL_RUNNING;
    while (state >= 0 && state != SV_JAIL_ENDED) {
        struct pollfd waits[] = {
            {.fd = run->outputs[0], .events = POLLIN},
            {.fd = run->outputs[1], .events = POLLIN},
            {.fd = run->jail.channel, .events = POLLIN},
        };
        int64_t left = run->deadline - sv_time_monotonic_ms();
        if (left <= 0 && run->cut_short) {
            run->jail.ending.exit_code = 128 + SIGKILL;
            break;
        }
        if (left <= 0)
            cut_short(run, SV_JOB_TIMED_OUT);
        if (check_interrupt(err) < 0)
            return -1;
        look(run);
        int wait_ms = (int)SV_MIN(SV_MAX(left, 0), SV_APPETITE_INTERVAL_MS);
        if (poll(waits, SV_COUNT(waits), wait_ms) < 0 && errno != EINTR)
            return sv_error_errno(err, errno, "cannot wait for a job");
        for (size_t i = 0; i < OUTPUTS; i++)
            if (waits[i].revents)
                collect(run, i);
        if (waits[OUTPUTS].revents)
            state = sv_jail_hear(&run->jail, err);
    }
    for (size_t i = 0; state >= 0 && i < OUTPUTS; i++)
        while (collect(run, i))
            continue;
    return SV_MIN(state, 0);
}

static void conclude(const sv_cell *run, sv_job_result *result)
{
    const sv_jail_ending *ending = &run->jail.ending;
    result->exit_code = ending->exit_code;
    result->cpu_ms = ending->cpu_ms;
    if (run->cut_short)
        return;
    if (ending->exec_errno)
        result->ending = SV_JOB_NOT_FOUND;
    else
        result->ending = ending->signal ? SV_JOB_SIGNALLED : SV_JOB_EXITED;
}

int sv_cell_open(const sv_jail_spec *site, const sv_job *job, sv_cell **cell, sv_error *err)
{
    sv_jail_spec spec = *site;
    spec.network = job->network;
    sv_cell *run = *cell = sv_alloc(sizeof **cell);
    *run = (sv_cell){
        .job = job,
        .streams = {SV_STREAM_NULL, SV_STREAM_NULL, SV_STREAM_NULL},
        .outputs = {-1, -1},
    };
    if (check_interrupt(err) < 0 || open_input(run, err) < 0 || open_outputs(run, err) < 0 ||
        sv_jail_begin(&spec, run->streams, &run->jail, err) < 0)
        return -1;
    close_streams(run);
    return 0;
}

int sv_cell_await(sv_cell *run, sv_error *err)
{
    run->built = sv_jail_await(&(sv_jail_spec){0}, &run->jail, err) == 0;
    return run->built ? 0 : -1;
}

int sv_cell_start(sv_cell *run, const sv_jail_spec *site, const char *home, const sv_job *job,
                  sv_error *err)
{
    SV_AUTO(sv_strings) env = {0};
    sv_environment_minimal(&env, home, site->directory);
    for (const char *const *setting = job->env; setting && *setting; setting++)
        sv_environment_put(&env, *setting);
    if (check_interrupt(err) < 0 || (!run->built && sv_jail_await(site, &run->jail, err) < 0))
        return -1;
    sv_appetite_curb(run->jail.init);
    run->job = job;
    run->start = sv_time_monotonic_ms();
    run->next_look = run->start + SV_APPETITE_INTERVAL_MS;
    run->deadline = run->start + job->timeout_ms;
    return sv_jail_release_as(&run->jail, job->argv, (const char *const *)env.items, err);
}

int sv_cell_finish(sv_cell *run, sv_job_result *result, sv_error *err)
{
    run->result = result;
    if (follow(run, err) < 0)
        return -1;
    result->wall_ms = sv_time_monotonic_ms() - run->start;
    conclude(run, result);
    return 0;
}

int sv_job_run(const sv_jail_spec *site, const char *home, const sv_job *job, sv_job_result *result,
               sv_error *err)
{
    *result = (sv_job_result){0};
    SV_AUTO_CELL sv_cell *cell = NULL;
    if (sv_cell_open(site, job, &cell, err) < 0 || sv_cell_start(cell, site, home, job, err) < 0)
        return -1;
    return sv_cell_finish(cell, result, err);
}
