/* The server's connections, and which must go when they come to be too many.
 *
 * Anybody can connect, and keep a connection for ever by sending a byte now and then. So a new one
 * never waits for room: it takes the place of the one that has gone longest without being served.
 */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>

/* With a file for each, these fit the usual limit of 1,024 descriptors. */
#define SV_HTTP_MAX_CONNECTIONS 480

/* In the order in which they give way. */
typedef enum {
    SV_SEAT_IDLE,     /* between requests, or in one that has no place in a queue */
    SV_SEAT_ANSWERED, /* a worker's answer is being sent */
    SV_SEAT_PLACED,   /* it never gives way; the queues bound these */
    SV_SEAT_DROPPED,  /* libmicrohttpd is about to close it */
    SV_SEAT_KINDS,
} sv_seat_kind;

/* Starts zeroed. */
typedef struct {
    TAILQ_HEAD(, sv_seat) seats; /* by when each got its kind */
    unsigned counts[SV_SEAT_KINDS];
} sv_http_crowd;

/* libmicrohttpd's callback, whose context is the crowd. */
void sv_http_crowd_notify(void *crowd, struct MHD_Connection *connection, void **seat,
                          enum MHD_ConnectionNotificationCode what);
void sv_http_crowd_mark(struct MHD_Connection *connection, sv_seat_kind kind);
