#include "gate/session/party.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "journal/reader.h"
#include "lib/file.h"
#include "lib/lock.h"
#include "lib/path.h"
#include "lib/process.h"

/* The roster holds an invitation, then a mark for each guest that came and for each that
 * left in good order. Closing any descriptor of it would drop this process's locks. */
#define CAME '+'
#define LEFT '-'
#define MAX_TERMS (64U << 20)
#define POLL_MS 10
/* Runs that are only trying the door hold it for a moment, and real guests for longer. */
#define HOSTLESS_POLLS 30
#define QUIET_POLLS 100

enum {
    HOST_BYTE,
    DOOR_BYTE, /* shared by the guests; the host's alone while it starts and finishes */
    LOCK_BYTES,
    UNGATED_BYTE = LOCK_BYTES, /* held by a host that was given --no-gate */
};

/* The host's descriptors. */
typedef struct {
    int users;
    int mounts;
    int terms;
} invitation;

static bool lock(const sv_party *party, short type, off_t start, off_t length)
{
    struct flock range = {.l_type = type, .l_start = start, .l_len = length};
    return fcntl(party->roster, F_SETLK, &range) == 0;
}

static int borrow(pid_t host, int fd)
{
    SV_AUTO_FREE char *path = sv_format("/proc/%d/fd/%d", (int)host, fd);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int in_use(sv_error *err, const char *by, const char *remedy)
{
    sv_error_set(err, SV_EXIT_NO, "the sandbox is in use by %s", by);
    return sv_error_remedy(err, "%s, or choose another sandbox with -s NAME", remedy);
}

static int accept_invitation(sv_party *party, sv_yard *yard, sv_error *err)
{
    invitation fds = {-1, -1, -1};
    SV_AUTO(sv_buf) text = {0};
    (void)sv_fd_read_at(party->roster, &fds, sizeof fds, 0);
    SV_AUTO_CLOSE int users = borrow(party->host, fds.users);
    SV_AUTO_CLOSE int mounts = borrow(party->host, fds.mounts);
    SV_AUTO_CLOSE int terms = borrow(party->host, fds.terms);
    /* The pid could have passed to another process. */
    if (users < 0 || mounts < 0 || terms < 0 ||
        sv_lock_holder(party->roster, HOST_BYTE) != party->host ||
        sv_fd_read_all(terms, MAX_TERMS, &text) < 0)
        return in_use(err, "a run that cannot be reached from here",
                      "start as the same user and in the same container as that run");
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        sv_strings_add(&party->terms, text.data + at);
    *yard = (sv_yard){.made = true, .users = sv_fd_steal(&users), .mounts = sv_fd_steal(&mounts)};
    return 0;
}

int sv_party_enter(sv_party *party, const sv_sandbox *sandbox, const sv_listener *listener,
                   sv_yard *yard, sv_error *err)
{
    *party = (sv_party){.sandbox = sandbox, .listener = listener, .offer = -1};
    party->roster = sv_path_open(sandbox->fd, SV_PARTY_ROSTER, O_RDWR | O_CREAT | O_APPEND, 0600);
    if (party->roster < 0)
        return sv_error_errno(err, party->roster, "cannot open %s/" SV_PARTY_ROSTER, sandbox->path);
    for (int polls = 0, hostless = 0; hostless < HOSTLESS_POLLS; polls++) {
        if (lock(party, F_WRLCK, HOST_BYTE, LOCK_BYTES))
            return 0;
        if (errno != EAGAIN && errno != EACCES)
            return sv_error_errno(err, errno, "cannot lock %s/" SV_PARTY_ROSTER, sandbox->path);
        bool admitted = lock(party, F_RDLCK, DOOR_BYTE, 1);
        pid_t host = sv_lock_holder(party->roster, HOST_BYTE);
        if (admitted && host) {
            party->host = host;
            return accept_invitation(party, yard, err);
        }
        lock(party, F_UNLCK, DOOR_BYTE, 1);
        hostless += !host;
        if (polls == QUIET_POLLS && listener)
            sv_listener_notice(listener, "waiting for the run with pid %d to start or to finish",
                               (int)host);
        poll(NULL, 0, POLL_MS);
    }
    return in_use(err, "a run that joined one which has ended", "end that run");
}

/* On a full disk the door stays without an invitation, so that the run itself can go on. */
int sv_party_open(sv_party *party, const sv_yard *yard, const sv_strings *terms, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    for (size_t i = 0; i < terms->count; i++)
        sv_buf_add(&text, terms->items[i], strlen(terms->items[i]) + 1);
    party->offer = memfd_create("terms", MFD_CLOEXEC);
    int result = party->offer < 0 ? -errno : sv_fd_write(party->offer, text.data, text.size);
    if (result == 0 && ftruncate(party->roster, 0) < 0)
        result = -errno;
    if (result < 0)
        return sv_error_errno(err, result, "cannot open the sandbox to other runs");
    invitation fds = {yard->users, yard->mounts, party->offer};
    (void)sv_fd_write(party->roster, &fds, sizeof fds);
    lock(party, F_UNLCK, DOOR_BYTE, 1);
    return 0;
}

static bool shut_door(const sv_party *party)
{
    return lock(party, F_WRLCK, DOOR_BYTE, 1);
}

/* Returns the signal that ended the wait, or 0. */
static int await_guests(const sv_party *party)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    static const struct timespec pause = {.tv_nsec = POLL_MS * 5000000L};
    sigset_t before;
    sigset_t set = sv_process_heeded(endings, SV_COUNT(endings));
    sigprocmask(SIG_BLOCK, &set, &before);
    if (party->listener)
        sv_listener_notice(party->listener,
                           "waiting for the run that joined this one (pid %d); Ctrl-C leaves it "
                           "running and the change pending",
                           (int)sv_lock_holder(party->roster, DOOR_BYTE));
    int number = 0;
    while (number <= 0 && !shut_door(party))
        number = sigtimedwait(&set, NULL, &pause);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return SV_MAX(number, 0);
}

bool sv_party_close(sv_party *party, int *signal)
{
    if (shut_door(party))
        return true;
    if (!*signal)
        *signal = await_guests(party);
    return shut_door(party);
}

static bool lacks_leavings(int roster)
{
    SV_AUTO(sv_buf) marks = {0};
    if (lseek(roster, sizeof(invitation), SEEK_SET) < 0 ||
        sv_fd_read_all(roster, MAX_TERMS, &marks) < 0)
        return true;
    long unaccounted = 0;
    for (size_t i = 0; i < marks.size; i++)
        unaccounted += marks.data[i] == CAME ? 1 : -1;
    return unaccounted != 0;
}

bool sv_party_was_disturbed(const sv_party *party)
{
    return lacks_leavings(party->roster);
}

bool sv_party_is_unsettled(int sandbox)
{
    SV_AUTO_CLOSE int roster = sv_path_open(sandbox, SV_PARTY_ROSTER, O_RDONLY, 0);
    return roster < 0 || lacks_leavings(roster);
}

void sv_party_bar(const sv_party *party)
{
    lock(party, F_WRLCK, UNGATED_BYTE, 1);
}

const char *sv_party_find_bar(int sandbox)
{
    SV_AUTO_CLOSE int roster = sv_path_open(sandbox, SV_PARTY_ROSTER, O_RDONLY, 0);
    if (!sv_lock_holder(roster, HOST_BYTE))
        return NULL;
    if (sv_lock_holder(roster, UNGATED_BYTE))
        return "the sandbox's run was started with --no-gate, so its change waits for a person";
    return lacks_leavings(roster)
               ? "a run that joined the first is still going, failed or gave --no-gate"
               : NULL;
}

bool sv_party_has_guests(int sandbox)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = DOOR_BYTE, .l_len = 1};
    SV_AUTO_CLOSE int roster = sv_path_open(sandbox, SV_PARTY_ROSTER, O_RDONLY, 0);
    return roster >= 0 && fcntl(roster, F_GETLK, &range) == 0 && range.l_type == F_RDLCK;
}

static off_t journal_size(const sv_party *party)
{
    struct stat st;
    int result = sv_path_stat(party->sandbox->fd, SV_SANDBOX_JOURNAL "/" SV_RECORDS_FILE, &st);
    return result < 0 ? -1 : st.st_size;
}

int sv_party_arrive(sv_party *party, sv_error *err)
{
    party->written = journal_size(party);
    int result = sv_fd_write(party->roster, &(char){CAME}, 1);
    return result < 0 ? sv_error_errno(err, result, "cannot join the run") : 0;
}

/* A failure while nothing was written has spoilt nothing. */
void sv_party_leave(sv_party *party, bool succeeded)
{
    if (succeeded || (party->written >= 0 && party->written == journal_size(party)))
        (void)sv_fd_write(party->roster, &(char){LEFT}, 1);
}

void sv_party_keep(sv_party *party)
{
    party->roster = -1;
}

void sv_party_free(sv_party *party)
{
    if (!party->sandbox)
        return;
    sv_fd_close(&party->roster);
    sv_fd_close(&party->offer);
    sv_strings_free(&party->terms);
}
