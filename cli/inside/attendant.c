#include "cli/inside/attendant.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/inside/wire.h"
#include "cli/inside/worker.h"
#include "lib/clock.h"
#include "lib/process.h"

#define SILENCE_MS 30000
#define MAX_BACKLOG (64U << 20)
#define CHUNK (32U << 10)

enum {
    OUTPUT,
    ERRORS,
    SARIF,
    STREAMS,
};

static const char packet_kinds[STREAMS] = {SV_PACKET_OUTPUT, SV_PACKET_ERRORS, SV_PACKET_SARIF};

typedef struct {
    const sv_desk *desk;
    int client; /* -1 once it is gone or given up */
    sv_strings words;
    pid_t worker;
    bool scores;
    int streams[STREAMS]; /* the ends to read, or -1 */
    sv_buf backlog;       /* packets, each after its size */
    size_t sent;          /* of the backlog */
    int64_t heard_ms;
} attendant;

static void attendant_free(attendant *self)
{
    sv_fd_close(&self->client);
    sv_strings_free(&self->words);
    sv_buf_free(&self->backlog);
}

/* Returns what is wrong, or NULL. */
static const char *take_request(attendant *self)
{
    SV_AUTO(sv_buf) packet = {0};
    sv_buf_add_char(&packet, SV_PACKET_WELCOME);
    sv_packet_add_word(&packet, self->desk->sandbox->project->path);
    sv_packet_add_word(&packet, self->desk->sandbox->name);
    struct pollfd waits[] = {{.fd = self->client, .events = POLLIN}, {.fd = self->desk->lifeline}};
    if (sv_packet_send(self->client, packet.data, packet.size, MSG_DONTWAIT) < 0 ||
        poll(waits, SV_COUNT(waits), SILENCE_MS) <= 0 || waits[1].revents)
        return "no request came";
    int result = sv_packet_receive(self->client, &packet);
    if (result == -EMSGSIZE)
        return "the request is too long";
    if (result < 0 || !sv_packet_split(packet.data, packet.size, &self->words) ||
        self->words.count <= SV_WORD_COMMAND)
        return "the request is malformed";
    if (strcmp(self->words.items[SV_WORD_VERSION], SV_INSIDE_VERSION) != 0)
        return "this program and its run are different versions; use " SV_RUN_PROGRAM;
    return NULL;
}

static bool has_trait(const attendant *self, char trait)
{
    return strchr(self->words.items[SV_WORD_TRAITS], trait) != NULL;
}

/* It is raw, since the client's own terminal will treat the output. */
static bool open_terminal(const attendant *self, int ends[2])
{
    uint64_t columns = 0;
    struct termios mode;
    (void)sv_number_parse(self->words.items[SV_WORD_COLUMNS], &columns);
    struct winsize size = {.ws_col = (unsigned short)SV_MIN(columns, 1000)};
    SV_AUTO_CLOSE int master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (master < 0 || unlockpt(master) < 0 || tcgetattr(master, &mode) < 0)
        return false;
    cfmakeraw(&mode);
    if (tcsetattr(master, TCSANOW, &mode) < 0 || ioctl(master, TIOCSWINSZ, &size) < 0 ||
        (ends[1] = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
        return false;
    ends[0] = sv_fd_steal(&master);
    return true;
}

static bool open_stream(attendant *self, size_t stream, bool terminal, int *writers)
{
    int ends[2];
    if (terminal ? !open_terminal(self, ends) : pipe2(ends, O_CLOEXEC) < 0)
        return false;
    self->streams[stream] = ends[0];
    writers[stream] = ends[1];
    return true;
}

static _Noreturn void be_worker(attendant *self, const int *writers, pid_t parent)
{
    sv_worker_order order = {
        .desk = self->desk,
        .words = self->words.items + SV_WORD_COMMAND,
        .taste = {.capable = has_trait(self, SV_TRAIT_CAPABLE),
                  .utf8 = has_trait(self, SV_TRAIT_UTF8),
                  .colour = has_trait(self, SV_TRAIT_COLOUR)},
        .sarif = writers[SARIF],
    };
    if (!sv_process_bind(parent, SIGTERM) || dup2(writers[OUTPUT], STDOUT_FILENO) < 0 ||
        dup2(writers[writers[ERRORS] < 0 ? OUTPUT : ERRORS], STDERR_FILENO) < 0)
        _exit(SV_EXIT_FAILED);
    sv_fd_close(&self->client);
    for (size_t i = 0; i < STREAMS; i++)
        sv_fd_close(&self->streams[i]);
    _exit(sv_worker_run(&order));
}

static const char *start_worker(attendant *self)
{
    int writers[STREAMS] = {-1, -1, -1};
    pid_t parent = getpid();
    self->scores = sv_worker_would_score(self->words.items + SV_WORD_COMMAND);
    bool opened = open_stream(self, OUTPUT, has_trait(self, SV_TRAIT_OUTPUT_TERMINAL), writers) &&
                  (has_trait(self, SV_TRAIT_MERGED) ||
                   open_stream(self, ERRORS, has_trait(self, SV_TRAIT_ERRORS_TERMINAL), writers)) &&
                  (!has_trait(self, SV_TRAIT_SARIF) || open_stream(self, SARIF, false, writers));
    self->worker = opened ? fork() : -1;
    if (self->worker == 0)
        be_worker(self, writers, parent);
    for (size_t i = 0; i < STREAMS; i++)
        sv_fd_close(&writers[i]);
    return self->worker < 0 ? "the run is out of processes, descriptors or terminals" : NULL;
}

/* One signal only: a second would not wait for the scoring to clear up. */
static void give_up(attendant *self, const char *reason)
{
    if (self->client < 0)
        return;
    if (reason)
        sv_packet_fail(self->client, reason);
    if (self->worker)
        kill(self->worker, SIGTERM);
    sv_fd_close(&self->client);
}

static void queue(attendant *self, const char *packet, size_t size)
{
    if (self->backlog.size > MAX_BACKLOG)
        give_up(self, NULL);
    if (self->client < 0)
        return;
    sv_buf_add(&self->backlog, &size, sizeof size);
    sv_buf_add(&self->backlog, packet, size);
}

static void send_backlog(attendant *self)
{
    while (self->client >= 0 && self->sent < self->backlog.size) {
        size_t size;
        const char *next = self->backlog.data + self->sent;
        memcpy(&size, next, sizeof size);
        int result = sv_packet_send(self->client, next + sizeof size, size, MSG_DONTWAIT);
        if (result == -EAGAIN)
            return;
        if (result < 0)
            give_up(self, NULL);
        self->sent += sizeof size + size;
    }
    sv_buf_free(&self->backlog);
    self->sent = 0;
}

static void read_stream(attendant *self, size_t stream)
{
    char packet[1 + CHUNK];
    packet[0] = packet_kinds[stream];
    ssize_t size = read(self->streams[stream], packet + 1, CHUNK);
    if (size > 0)
        queue(self, packet, 1 + (size_t)size);
    else
        sv_fd_close(&self->streams[stream]);
}

static void hear_client(attendant *self)
{
    char pulse;
    if (recv(self->client, &pulse, 1, MSG_DONTWAIT) <= 0)
        give_up(self, NULL);
    self->heard_ms = sv_time_monotonic_ms();
}

static void reap_if_done(attendant *self)
{
    for (size_t i = 0; i < STREAMS; i++)
        if (self->streams[i] >= 0)
            return;
    int status = sv_process_wait(self->worker);
    self->worker = 0;
    if (status >= 0 && WIFEXITED(status)) {
        queue(self, (char[]){SV_PACKET_EXIT, (char)WEXITSTATUS(status)}, 2);
        return;
    }
    SV_AUTO_FREE char *packet =
        sv_format("%cthe process outside that answered this command was killed", SV_PACKET_FAILURE);
    queue(self, packet, strlen(packet));
}

/* A slow reader slows a command that only prints. One that may promote is never kept waiting, since
 * it would keep the project's lock meanwhile. */
static void attend_once(attendant *self)
{
    bool behind = self->backlog.size > 0;
    bool timed = self->scores && self->worker && self->client >= 0;
    struct pollfd waits[2 + STREAMS] = {
        {.fd = self->client, .events = behind ? POLLIN | POLLOUT : POLLIN},
        {.fd = self->client < 0 ? -1 : self->desk->lifeline},
    };
    for (size_t i = 0; i < STREAMS; i++)
        waits[2 + i] = (struct pollfd){behind && !self->scores ? -1 : self->streams[i], POLLIN, 0};
    (void)poll(waits, SV_COUNT(waits), timed ? SV_INSIDE_PULSE_MS : -1);
    if (waits[0].revents & ~POLLOUT)
        hear_client(self);
    if (waits[1].revents)
        give_up(self, "the run has ended");
    if (timed && sv_time_monotonic_ms() - self->heard_ms > SILENCE_MS)
        give_up(self, "this command was suspended for too long, so its scoring was stopped; "
                      "`sentvibe status` shows what is still pending");
    for (size_t i = 0; i < STREAMS; i++)
        if (waits[2 + i].revents)
            read_stream(self, i);
    if (self->worker)
        reap_if_done(self);
    send_backlog(self);
}

void sv_attendant_run(const sv_desk *desk, int client)
{
    SV_AUTO(attendant) self = {.desk = desk, .client = client, .streams = {-1, -1, -1}};
    const char *fault = take_request(&self) ?: start_worker(&self);
    if (fault) {
        sv_packet_fail(client, fault);
        return;
    }
    self.heard_ms = sv_time_monotonic_ms();
    while (self.worker || self.backlog.size)
        attend_once(&self);
}
