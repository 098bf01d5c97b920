/* Private to jail/: what runs inside, and how it talks to the caller. */
#pragma once

#include "jail/jail.h"

/* Asks init to kill everything else. */
#define SV_INIT_KILL_SIGNAL SIGALRM
#define SV_MESSAGE_FDS 3

typedef enum {
    SV_MESSAGE_FAILED,      /* `error` */
    SV_MESSAGE_VIEW,        /* asks for that of the place `number`; the answer has its mount */
    SV_MESSAGE_DOOR,        /* with the listening socket */
    SV_MESSAGE_BUILT,       /* with the pty's master, if there is one */
    SV_MESSAGE_RELEASE,     /* goes inwards. With a file: `number` arguments, then
                             * the environment, each with its NUL */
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
/* The same, and a message of failure is an error too. */
int sv_message_expect(int channel, sv_message *message, sv_error *err);
void sv_message_free(sv_message *message);

typedef struct {
    const sv_jail_spec *spec;
    int streams[SV_STREAMS];
    int channel;
    sv_strings argv; /* these two replace the spec's, if they came with the release */
    sv_strings env;
    uid_t uid; /* the caller's, which are kept inside */
    gid_t gid;
} sv_inside;

/* The life of pid 1. */
_Noreturn void sv_init_run(sv_inside *inside);

/* Maps the caller's ids into the user namespace that this process has just entered. */
int sv_confine_map_ids(const sv_inside *inside, sv_error *err);
/* Gives up, for good, everything that the command may not have. */
int sv_confine_command(const sv_inside *inside, sv_error *err);
/* As fork, into new namespaces. Unlike unshare, this makes the child itself their pid 1. */
pid_t sv_confine_fork(unsigned long flags);
/* Keeps only the capabilities in this mask, and sets no_new_privs. */
int sv_confine_keep_capabilities(uint32_t kept, sv_error *err);
/* For a network namespace that this process has just entered. */
int sv_confine_raise_loopback(sv_error *err);

/* Makes the host read-only and mounts the layout over it. */
int sv_places_mount(const sv_inside *inside, sv_error *err);

/* Runs in a short-lived process inside the yard. That shares the caller's memory and not its
 * descriptors, so any that it opens go into the answer, as does its error. */
typedef int (*sv_errand)(void *context, sv_message *answer);
int sv_yard_visit(const sv_yard *yard, sv_errand errand, void *context, sv_message *answer,
                  sv_error *err);
/* Takes over the reaping of an empty jail's init. */
void sv_yard_see_off(sv_yard *yard, pid_t init);

/* Compiles the filter, once, so that the processes forked afterwards need only load it. */
int sv_seccomp_prepare(sv_error *err);
int sv_seccomp_load(sv_error *err);
/* Loads another filter. The process must have no_new_privs. */
struct sock_fprog;
int sv_seccomp_install(const struct sock_fprog *filter, sv_error *err);
