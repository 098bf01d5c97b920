#include "lib/rights.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/mem.h"

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(SV_RIGHTS_MAX * sizeof(int))];
} rights;

int sv_rights_send(int socket, const void *body, size_t size, const int *fds, size_t count)
{
    rights control = {.space = {0}};
    struct msghdr packet = {.msg_iov = &(struct iovec){(void *)body, size}, .msg_iovlen = 1};
    if (count > SV_RIGHTS_MAX)
        return -EINVAL;
    if (count) {
        control.header.cmsg_len = CMSG_LEN(count * sizeof *fds);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.space + CMSG_LEN(0), fds, count * sizeof *fds);
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(count * sizeof *fds);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int sv_rights_receive(int socket, void *body, size_t size, int *fds, size_t *count)
{
    rights control = {.space = {0}};
    struct msghdr packet = {
        .msg_iov = &(struct iovec){body, size},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_LEN(SV_MIN(*count, SV_RIGHTS_MAX) * sizeof *fds),
    };
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));
    *count = control.header.cmsg_len ? (control.header.cmsg_len - CMSG_LEN(0)) / sizeof *fds : 0;
    memcpy(fds, control.space + CMSG_LEN(0), *count * sizeof *fds);
    if (got != (ssize_t)size)
        return got < 0 ? -errno : -ECONNRESET;
    return packet.msg_flags & MSG_CTRUNC ? -EMFILE : 0;
}
