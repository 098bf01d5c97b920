/* The control socket's messages. Both ends run on one machine, but may be different releases, so a
 * request starts with a version. Functions return 0 or a negative errno.
 */
#pragma once

#include <limits.h>

#include "journal/edit.h"

typedef enum {
    SV_WIRE_QUERY,
    SV_WIRE_FLUSH,
    SV_WIRE_EDIT,
    SV_WIRE_REFRESH, /* only from the parent of a throwaway view's server */
    /* The reply is followed by a 64-bit count, and so many sv_unfinished_file. */
    SV_WIRE_UNFINISHED,
    /* The same, and the connection stays open until a file loses its last writer. */
    SV_WIRE_UNFINISHED_BELL,
    SV_WIRE_KINDS,
} sv_wire_kind;

typedef struct {
    sv_wire_kind kind;
    sv_edit *edits; /* pointing into bytes */
    size_t count;
    char *bytes;
} sv_wire_request;

typedef struct {
    int32_t result;
    int32_t pid;
    bool jailed;
    sv_error error;
    char mountpoint[PATH_MAX];
} sv_wire_reply;

/* These return the socket. `dir` is the sandbox's directory. */
int sv_wire_listen(int dir);
int sv_wire_connect(int dir);

int sv_wire_send(int socket, const void *bytes, size_t size);
/* -ECONNRESET if the other end closes first. */
int sv_wire_receive(int socket, void *bytes, size_t size);

int sv_wire_send_request(int socket, sv_wire_kind kind, const sv_edit *edits, size_t count);
/* -EPROTO for another version's. */
int sv_wire_receive_request(int socket, sv_wire_request *request);
void sv_wire_request_free(sv_wire_request *request);
