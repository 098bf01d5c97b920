#include "cli/inside/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void sv_packet_add_word(sv_buf *packet, const char *word)
{
    sv_buf_add(packet, word, strlen(word) + 1);
}

bool sv_packet_split(const char *data, size_t size, sv_strings *words)
{
    if (size && data[size - 1])
        return false;
    for (size_t at = 0; at < size; at += strlen(data + at) + 1)
        sv_strings_add(words, data + at);
    return true;
}

int sv_packet_send(int socket, const void *data, size_t size, int flags)
{
    return TEMP_FAILURE_RETRY(send(socket, data, size, flags | MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

/* With no room given for descriptors, the kernel closes any that were sent. */
int sv_packet_receive(int socket, sv_buf *packet)
{
    sv_buf_resize(packet, 0);
    char *room = sv_buf_reserve(packet, SV_INSIDE_MAX_PACKET);
    ssize_t size = TEMP_FAILURE_RETRY(recv(socket, room, SV_INSIDE_MAX_PACKET, MSG_TRUNC));
    /* A peer that left packets unread is reported first, ahead of what it had sent. */
    if (size < 0 && errno == ECONNRESET)
        size = recv(socket, room, SV_INSIDE_MAX_PACKET, MSG_TRUNC | MSG_DONTWAIT);
    if (size <= 0)
        return size < 0 ? -errno : -ECONNRESET;
    if ((size_t)size > SV_INSIDE_MAX_PACKET)
        return -EMSGSIZE;
    sv_buf_resize(packet, (size_t)size);
    return 0;
}

void sv_packet_fail(int socket, const char *message)
{
    SV_AUTO_FREE char *packet = sv_format("%c%s", SV_PACKET_FAILURE, message);
    (void)sv_packet_send(socket, packet, strlen(packet), MSG_DONTWAIT);
}
