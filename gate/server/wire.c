#include "gate/server/wire.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/file.h"

#define SOCKET_NAME "control"
#define WIRE_VERSION 1
#define LARGEST_REQUEST (4ULL << 30)
#define FIRST_STEP (1U << 20)
#define ABSENT UINT64_MAX

typedef struct {
    uint32_t version;
    uint32_t kind;
    uint64_t size;
} request_head;

/* Followed by its three strings, each with a NUL. */
typedef struct {
    uint32_t kind;
    uint32_t mode;
    uint32_t op;
    uint32_t landed;
    uint64_t seq;
    uint64_t sizes[3];
} edit_head;

/* The state directory's own path can be too long for a socket address. */
static struct sockaddr_un address_in(int dir)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, dir);
    return address;
}

int sv_wire_listen(int dir)
{
    struct sockaddr_un address = address_in(dir);
    unlinkat(dir, SOCKET_NAME, 0);
    SV_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(fd, SOMAXCONN) < 0)
        return -errno;
    return sv_fd_steal(&fd);
}

int sv_wire_connect(int dir)
{
    struct sockaddr_un address = address_in(dir);
    SV_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return -errno;
    return sv_fd_steal(&fd);
}

int sv_wire_send(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return errno == EPIPE ? -ECONNRESET : -errno;
        done += (size_t)SV_MAX(count, 0);
    }
    return 0;
}

int sv_wire_receive(int socket, void *bytes, size_t size)
{
    ssize_t count = sv_fd_read(socket, bytes, size);
    return count < 0 ? (int)count : (size_t)count < size ? -ECONNRESET : 0;
}

static void add_edit(sv_buf *out, const sv_edit *edit)
{
    const char *strings[] = {edit->path, edit->file, edit->data};
    edit_head head = {edit->kind, edit->mode, edit->op, edit->landed, edit->seq, {0}};
    for (size_t i = 0; i < SV_COUNT(strings); i++) {
        bool sized = i == 2 && (edit->size || edit->kind != SV_EDIT_NOTE);
        head.sizes[i] = !strings[i] ? ABSENT : sized ? edit->size : strlen(strings[i]);
    }
    sv_buf_add(out, &head, sizeof head);
    for (size_t i = 0; i < SV_COUNT(strings); i++) {
        if (!strings[i])
            continue;
        sv_buf_add(out, strings[i], head.sizes[i]);
        sv_buf_add_char(out, '\0');
    }
}

int sv_wire_send_request(int socket, sv_wire_kind kind, const sv_edit *edits, size_t count)
{
    SV_AUTO(sv_buf) body = {0};
    for (size_t i = 0; i < count; i++)
        add_edit(&body, &edits[i]);
    request_head head = {WIRE_VERSION, kind, body.size};
    int result = sv_wire_send(socket, &head, sizeof head);
    return result < 0 ? result : sv_wire_send(socket, body.data, body.size);
}

/* Returns what follows the edit, or NULL if it is malformed. */
static const char *take_edit(const char *at, const char *end, sv_edit *edit)
{
    edit_head head;
    if ((size_t)(end - at) < sizeof head)
        return NULL;
    memcpy(&head, at, sizeof head);
    at += sizeof head;
    *edit = (sv_edit){.kind = head.kind,
                      .mode = head.mode,
                      .op = head.op,
                      .landed = head.landed,
                      .seq = head.seq};
    const char **strings[] = {&edit->path, &edit->file, &edit->data};
    for (size_t i = 0; i < SV_COUNT(strings); i++) {
        if (head.sizes[i] == ABSENT)
            continue;
        if (head.sizes[i] >= (size_t)(end - at) || at[head.sizes[i]])
            return NULL;
        *strings[i] = at;
        at += head.sizes[i] + 1;
    }
    edit->size = edit->data ? head.sizes[2] : 0;
    return at;
}

/* Room is made as the bytes come, so that a head alone cannot take the server's memory. */
static int receive_body(int socket, uint64_t size, sv_buf *body)
{
    while (body->size < size) {
        size_t step = SV_MIN(size - body->size, SV_MAX(body->size, FIRST_STEP));
        int result = sv_wire_receive(socket, sv_buf_reserve(body, step), step);
        if (result < 0)
            return result;
        sv_buf_resize(body, body->size + step);
    }
    return 0;
}

int sv_wire_receive_request(int socket, sv_wire_request *request)
{
    request_head head;
    *request = (sv_wire_request){0};
    int result = sv_wire_receive(socket, &head, sizeof head);
    if (result < 0)
        return result;
    if (head.version != WIRE_VERSION || head.kind >= SV_WIRE_KINDS || head.size > LARGEST_REQUEST)
        return -EPROTO;
    request->kind = head.kind;
    SV_AUTO(sv_buf) body = {0};
    result = receive_body(socket, head.size, &body);
    request->bytes = sv_buf_steal(&body);
    if (result < 0)
        return result;
    const char *end = request->bytes + head.size;
    for (const char *at = request->bytes; result == 0 && at < end;) {
        at = take_edit(at, end, SV_APPEND(request->edits, request->count));
        result = at ? 0 : -EPROTO;
    }
    return result;
}

void sv_wire_request_free(sv_wire_request *request)
{
    free(request->edits);
    free(request->bytes);
}
