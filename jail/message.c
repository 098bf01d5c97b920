#include <errno.h>

#include "jail/inside.h"
#include "lib/rights.h"

int sv_message_send(int channel, const sv_message *message, sv_error *err)
{
    int result = sv_rights_send(channel, message, sizeof *message, message->fds, message->fd_count);
    return result < 0 ? sv_error_errno(err, result, "lost touch with the jail") : 0;
}

int sv_message_receive(int channel, sv_message *message, sv_error *err)
{
    size_t count = SV_MESSAGE_FDS;
    int result = sv_rights_receive(channel, message, sizeof *message, message->fds, &count);
    message->fd_count = count;
    if (result == -EMFILE)
        return sv_error_errno(err, result, "cannot take descriptors from the jail");
    if (result < 0)
        return sv_error_set(err, SV_EXIT_FAILED, "the jail's first process was killed");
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
