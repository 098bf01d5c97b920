/* What a jailed `sentvibe` and its run say to each other, as packets on SV_RUN_SOCKET.
 *
 *   outside   SV_PACKET_WELCOME
 *   inside    one request; then a packet of any kind each second, to show that it is alive
 *   outside   output, and last SV_PACKET_EXIT
 *
 * SV_PACKET_FAILURE can take the place of any from outside. No descriptor crosses.
 */
#pragma once

#include "lib/buf.h"

#define SV_INSIDE_VERSION "1"
#define SV_INSIDE_MAX_PACKET (128U << 10)
#define SV_INSIDE_PULSE_MS 1000

/* The first byte of a packet from outside. */
enum {
    SV_PACKET_WELCOME = 'w', /* words: the project's path, and the sandbox's name */
    SV_PACKET_OUTPUT = '1',
    SV_PACKET_ERRORS = '2',
    SV_PACKET_SARIF = 's',
    SV_PACKET_EXIT = 'x',    /* one byte */
    SV_PACKET_FAILURE = 'f', /* a message */
};

/* A request is words, each with its NUL: these, and then a command line without the program. */
enum {
    SV_WORD_VERSION,
    SV_WORD_TRAITS,
    SV_WORD_COLUMNS,
    SV_WORD_COMMAND,
};

/* The letters of SV_WORD_TRAITS. */
enum {
    SV_TRAIT_OUTPUT_TERMINAL = 'o',
    SV_TRAIT_ERRORS_TERMINAL = 'e',
    SV_TRAIT_MERGED = 'm', /* the two are one file, so all comes as SV_PACKET_OUTPUT, in order */
    SV_TRAIT_CAPABLE = 't',
    SV_TRAIT_UTF8 = 'u',
    SV_TRAIT_COLOUR = 'c',
    SV_TRAIT_SARIF = 's',
};

void sv_packet_add_word(sv_buf *packet, const char *word);
/* Returns false if the last word has no end. */
bool sv_packet_split(const char *data, size_t size, sv_strings *words);

/* Failures are negative errnos. `flags` are as for send(2). */
int sv_packet_send(int socket, const void *data, size_t size, int flags);
/* Replaces the contents of *packet. The end is -ECONNRESET, and one too long -EMSGSIZE. */
int sv_packet_receive(int socket, sv_buf *packet);
/* Sends SV_PACKET_FAILURE, if that needs no wait. */
void sv_packet_fail(int socket, const char *message);
