#include "cli/http/crowd.h"

#include <sys/socket.h>

#include "lib/mem.h"

/* The rest is for those that are being closed. */
#define MAX_KEPT (SV_HTTP_MAX_CONNECTIONS - 32)
/* A newcomer is idle too, and must last until its request has been read. */
#define MIN_IDLE 64

typedef struct sv_seat {
    TAILQ_ENTRY(sv_seat) link;
    sv_http_crowd *crowd;
    sv_seat_kind kind;
    int socket;
} sv_seat;

static void sit(sv_seat *seat, sv_seat_kind kind)
{
    sv_http_crowd *crowd = seat->crowd;
    if (TAILQ_EMPTY(&crowd->seats))
        TAILQ_INIT(&crowd->seats);
    TAILQ_INSERT_TAIL(&crowd->seats, seat, link);
    seat->kind = kind;
    crowd->counts[kind]++;
}

static void rise(sv_seat *seat)
{
    TAILQ_REMOVE(&seat->crowd->seats, seat, link);
    seat->crowd->counts[seat->kind]--;
}

/* libmicrohttpd has no call to close a connection, but closes one that it finds shut down. */
static void make_room(sv_http_crowd *crowd)
{
    const unsigned *counts = crowd->counts;
    if (counts[SV_SEAT_IDLE] + counts[SV_SEAT_ANSWERED] + counts[SV_SEAT_PLACED] < MAX_KEPT)
        return;
    sv_seat_kind kind = counts[SV_SEAT_IDLE] >= MIN_IDLE ? SV_SEAT_IDLE : SV_SEAT_ANSWERED;
    sv_seat *seat = TAILQ_FIRST(&crowd->seats);
    while (seat && seat->kind != kind)
        seat = TAILQ_NEXT(seat, link);
    if (!seat)
        return;
    (void)shutdown(seat->socket, SHUT_RDWR);
    rise(seat);
    sit(seat, SV_SEAT_DROPPED);
}

void sv_http_crowd_notify(void *crowd, struct MHD_Connection *connection, void **seat,
                          enum MHD_ConnectionNotificationCode what)
{
    if (what != MHD_CONNECTION_NOTIFY_STARTED) {
        rise(*seat);
        free(SV_STEAL(*seat));
        return;
    }
    make_room(crowd);
    sv_seat *new = *seat = sv_alloc(sizeof *new);
    new->crowd = crowd;
    new->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    sit(new, SV_SEAT_IDLE);
}

void sv_http_crowd_mark(struct MHD_Connection *connection, sv_seat_kind kind)
{
    sv_seat *seat =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!seat || seat->kind == SV_SEAT_DROPPED)
        return;
    rise(seat);
    sit(seat, kind);
}
