/* Private to jail/: what runs inside, and how it talks to the caller. */
#pragma once

#include "jail/jail.h"

/* Asks init to kill everything else. */
#define SV_INIT_KILL_SIGNAL SIGALRM
#define SV_MESSAGE_FDS 3

typedef enum {
    SV_MESSAGE_FAILED,      /* `error` */
    SV_MESSAGE_MOUNTED,     /* the place `number`, with the descriptors of an sv_jail_mount */
    SV_MESSAGE_BUILT,       /* with the pty's master, if there is one */
    SV_MESSAGE_RELEASE,     /* the only one that goes inwards */
    SV_MESSAGE_EXEC_FAILED, /* the errno `number` */
    SV_MESSAGE_STOPPED,
    SV_MESSAGE_ENDED, /* the wait status `number`, and `cpu_ms` */
} sv_message_kind;

typedef struct {
    sv_message_kind kind;
    int number;
    int64_t cpu_ms;
    sv_error error;
    size_t fd_count;
    int fds[SV_MESSAGE_FDS];
} sv_message;

int sv_message_send(int channel, const sv_message *message, sv_error *err);
/* The message owns the descriptors that came with it. The end of the channel is an error. */
int sv_message_receive(int channel, sv_message *message, sv_error *err);
void sv_message_free(sv_message *message);

typedef struct {
    const sv_jail_spec *spec;
    int streams[SV_STREAMS];
    int channel;
    uid_t uid; /* the caller's, which are kept inside */
    gid_t gid;
} sv_inside;

/* The life of pid 1. */
_Noreturn void sv_init_run(sv_inside *inside);

/* Maps the caller's ids into the user namespace that this process has just entered. */
int sv_confine_map_ids(const sv_inside *inside, sv_error *err);
/* Gives up, for good, everything that the command may not have. */
int sv_confine_command(const sv_inside *inside, sv_error *err);
/* Reports that a step which needs a user namespace was refused, with this machine's remedy. */
int sv_confine_refused(int errnum, const char *step, sv_error *err);

/* Makes the host read-only and mounts the layout over it. */
int sv_places_mount(const sv_inside *inside, sv_error *err);

int sv_seccomp_load(bool root, sv_error *err);
