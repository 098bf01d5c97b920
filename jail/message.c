#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "jail/inside.h"

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(SV_MESSAGE_FDS * sizeof(int))];
} rights;

int sv_message_send(int channel, const sv_message *message, sv_error *err)
{
    rights control = {.space = {0}};
    struct iovec body = {.iov_base = (void *)message, .iov_len = sizeof *message};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
    size_t size = message->fd_count * sizeof(int);
    if (size) {
        control.header.cmsg_len = CMSG_LEN(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.space + CMSG_LEN(0), message->fds, size);
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(size);
    }
    if (TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) < 0)
        return sv_error_errno(err, errno, "lost touch with the jail");
    return 0;
}

int sv_message_receive(int channel, sv_message *message, sv_error *err)
{
    rights control = {.space = {0}};
    struct iovec body = {.iov_base = message, .iov_len = sizeof *message};
    struct msghdr packet = {
        .msg_iov = &body,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_LEN(sizeof message->fds),
    };
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(channel, &packet, MSG_CMSG_CLOEXEC));
    size_t size = control.header.cmsg_len ? control.header.cmsg_len - CMSG_LEN(0) : 0;
    message->fd_count = size / sizeof(int);
    memcpy(message->fds, control.space + CMSG_LEN(0), size);
    if (got != (ssize_t)sizeof *message)
        return sv_error_set(err, SV_EXIT_FAILED, "the jail's first process was killed");
    if (packet.msg_flags & MSG_CTRUNC)
        return sv_error_errno(err, EMFILE, "cannot take descriptors from the jail");
    return 0;
}

int sv_message_expect(int channel, sv_message *message, sv_error *err)
{
    if (sv_message_receive(channel, message, err) < 0)
        return -1;
    if (message->kind != SV_MESSAGE_FAILED)
        return 0;
    *err = message->error;
    return -1;
}

void sv_message_free(sv_message *message)
{
    while (message->fd_count)
        sv_fd_close(&message->fds[--message->fd_count]);
}
