/* A process for each request, and the queues before them.
 *
 * Calls into the gate fork, need a single thread and may take minutes, so the server makes none
 * itself. A worker has a session of its own and no socket: neither the terminal, nor a client that
 * leaves, nor the server's death reaches it. The body and then the answer lie in a memory file, so
 * the server holds neither, and a slow client keeps no worker waiting.
 */
#pragma once

#include <sys/types.h>

#include "cli/http/call.h"

typedef struct sv_http_job sv_http_job;

/* Starts zeroed, with its request. */
struct sv_http_job {
    sv_http_request request;
    bool placed; /* it counts against its lane */
    bool has_file;
    int file;
    pid_t pid;
    sv_http_job *next;
};

typedef struct {
    const sv_project *project;
    /* The job has left the pool. Its file holds the answer unless there is an error to send. */
    void (*finished)(sv_http_job *job, sv_http_fault fault, const sv_error *unanswered);

    /* The rest starts as zeros. */
    bool stopping;
    sv_http_job *jobs; /* queued and running, in the order of their arrival */
    unsigned placed[SV_BEARERS][SV_LANES];
    unsigned running;
    unsigned queued;
} sv_http_pool;

/* Gives the job a place in its lane, and a file for its body. A full lane is SV_HTTP_BUSY. */
int sv_http_pool_place(sv_http_pool *pool, sv_http_job *job, sv_error *err);
/* Queues a job that has its place and its whole body. */
void sv_http_pool_add(sv_http_pool *pool, sv_http_job *job);
/* Collects the workers that have ended and starts what may start, without waiting. */
void sv_http_pool_step(sv_http_pool *pool);
/* Refuses what is queued and interrupts snippets and checks. A promotion runs to its end. */
void sv_http_pool_stop(sv_http_pool *pool);
/* For a job that is neither queued nor running. */
void sv_http_pool_release(sv_http_pool *pool, sv_http_job *job);
