#include "cli/inside/client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/inside/offer.h"
#include "cli/inside/wire.h"
#include "cli/output.h"
#include "cli/sarif.h"
#include "gate/session/run.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

typedef struct {
    const sv_call *call;
    const sv_offer *offer; /* or NULL */
    int socket;
    sv_project project; /* only its path and prefix */
    char *sandbox;
    bool elsewhere; /* -C leads out of the project */
    sv_sarif_target sarif;
    sv_buf log; /* for that target */
    sv_buf packet;
} client;

static void client_free(client *self)
{
    sv_fd_close(&self->socket);
    sv_project_free(&self->project);
    free(self->sandbox);
    sv_sarif_target_free(&self->sarif);
    sv_buf_free(&self->log);
    sv_buf_free(&self->packet);
}

bool sv_client_is_needed(const sv_call *call)
{
    const sv_offer *offer = sv_offer_find(call->command);
    return !(offer && offer->kind == SV_OFFER_IN_JAIL) && access(SV_RUN_SOCKET, F_OK) == 0;
}

static int unreachable(int errnum, sv_error *err)
{
    sv_error_errno(err, errnum, "cannot reach the `sentvibe run` that this command is in");
    if (err->errnum == EPERM || err->errnum == EACCES)
        return sv_error_remedy(err, "the agent's own sandbox forbids sockets; use the tools of "
                                    "`sentvibe mcp`, or ask the user to allow `sentvibe` there");
    return sv_error_remedy(err, "nothing is lost: the change stays in the sandbox");
}

static int receive(client *self, sv_error *err)
{
    int result = sv_packet_receive(self->socket, &self->packet);
    if (result < 0)
        return unreachable(result, err);
    if (*self->packet.data == SV_PACKET_FAILURE)
        return sv_error_set(err, SV_EXIT_FAILED, "%s", self->packet.data + 1);
    return 0;
}

static int be_welcomed(client *self, sv_error *err)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SV_RUN_SOCKET};
    SV_AUTO(sv_strings) words = {0};
    self->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (self->socket < 0 ||
        connect(self->socket, (const struct sockaddr *)&address, sizeof address) < 0)
        return unreachable(errno, err);
    if (receive(self, err) < 0)
        return -1;
    if (*self->packet.data != SV_PACKET_WELCOME ||
        !sv_packet_split(self->packet.data + 1, self->packet.size - 1, &words) || words.count < 2)
        return unreachable(EPROTO, err);
    self->project.path = sv_strdup(words.items[0]);
    self->sandbox = sv_strdup(words.items[1]);
    return 0;
}

/* There is one project here, so a working directory outside it stands for its root. */
static int find_start(client *self, sv_error *err)
{
    const char *typed = sv_option_value(self->call, "directory");
    SV_AUTO_FREE char *directory = sv_path_join(typed && *typed ? typed : ".", ".");
    SV_AUTO_FREE char *start = realpath(directory, NULL);
    if (!start && typed)
        return sv_error_set(err, SV_EXIT_USAGE, "cannot start from %s: %s", typed, strerror(errno));
    const char *prefix = start ? sv_path_beneath(start, self->project.path) : NULL;
    self->elsewhere = typed && !prefix;
    self->project.prefix = sv_strdup(prefix ?: "");
    return 0;
}

static bool streams_are_one(void)
{
    struct stat output;
    struct stat errors;
    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

static void add_heading(const client *self, sv_buf *request)
{
    sv_output_taste taste = sv_output_read_taste();
    const struct {
        char letter;
        bool applies;
    } traits[] = {
        {SV_TRAIT_OUTPUT_TERMINAL, isatty(STDOUT_FILENO)},
        {SV_TRAIT_ERRORS_TERMINAL, isatty(STDERR_FILENO)},
        {SV_TRAIT_MERGED, streams_are_one()},
        {SV_TRAIT_CAPABLE, taste.capable},
        {SV_TRAIT_UTF8, taste.utf8},
        {SV_TRAIT_COLOUR, taste.colour},
        {SV_TRAIT_SARIF, self->sarif.path != NULL},
    };
    sv_packet_add_word(request, SV_INSIDE_VERSION);
    for (size_t i = 0; i < SV_COUNT(traits); i++)
        if (traits[i].applies)
            sv_buf_add_char(request, traits[i].letter);
    sv_packet_add_word(request, "");
    size_t width = SV_MIN(sv_output_width(stdout), sv_output_width(stderr));
    sv_buf_printf(request, "%zu", width == SIZE_MAX ? 0 : width);
    sv_packet_add_word(request, "");
}

static int add_value(const client *self, const char *typed, bool is_path, sv_buf *request,
                     sv_error *err)
{
    SV_AUTO_FREE char *path = NULL;
    if (is_path && sv_project_resolve(&self->project, typed, &path, err) < 0)
        return -1;
    sv_packet_add_word(request, !path ? typed : *path ? path : ".");
    return 0;
}

/* A -C or -s that means something else is passed on, for the run to refuse and to journal. */
static bool is_settled_here(const client *self, const sv_given_option *given)
{
    const char *name = given->option->name;
    return (strcmp(name, "directory") == 0 && !self->elsewhere) ||
           (strcmp(name, "sandbox") == 0 && strcmp(given->value, self->sandbox) == 0) ||
           (strcmp(name, "sarif") == 0 && (self->sarif.path || strcmp(given->value, "-") != 0));
}

static int add_command(const client *self, sv_buf *request, sv_error *err)
{
    const sv_call *call = self->call;
    const char *path_option = self->offer ? self->offer->path_option : NULL;
    sv_packet_add_word(request, call->command->name);
    for (size_t i = 0; i < call->option_count; i++) {
        const sv_option *option = call->options[i].option;
        if (is_settled_here(self, &call->options[i]))
            continue;
        sv_buf_printf(request, "--%s%s", option->name, option->value ? "=" : "");
        if (add_value(self, call->options[i].value,
                      path_option && strcmp(option->name, path_option) == 0, request, err) < 0)
            return -1;
    }
    sv_packet_add_word(request, "--");
    for (size_t i = 0; i < call->operands.count; i++)
        if (add_value(self, call->operands.items[i], self->offer && self->offer->path_operands,
                      request, err) < 0)
            return -1;
    return 0;
}

static int ask(const client *self, sv_error *err)
{
    SV_AUTO(sv_buf) request = {0};
    add_heading(self, &request);
    if (add_command(self, &request, err) < 0)
        return -1;
    if (request.size > SV_INSIDE_MAX_PACKET)
        return sv_error_set(err, SV_EXIT_USAGE, "inside a run, the arguments may take %u KiB",
                            SV_INSIDE_MAX_PACKET >> 10);
    int result = sv_packet_send(self->socket, request.data, request.size, 0);
    return result < 0 ? unreachable(result, err) : 0;
}

static int pass_on(client *self, sv_error *err)
{
    char kind = *self->packet.data;
    const char *data = self->packet.data + 1;
    size_t size = self->packet.size - 1;
    if (kind == SV_PACKET_SARIF)
        sv_buf_add(&self->log, data, size);
    if (kind == SV_PACKET_ERRORS)
        (void)sv_fd_write(STDERR_FILENO, data, size);
    int result = kind == SV_PACKET_OUTPUT ? sv_fd_write(STDOUT_FILENO, data, size) : 0;
    return result < 0 ? sv_error_errno(err, result, "cannot write to standard output") : 0;
}

/* Returns once a packet has come, or false if `log -f` has lost its reader. */
static bool await_packet(const client *self, int64_t *pulse_due)
{
    bool follows = sv_option_given(self->call, "follow");
    struct pollfd waits[] = {{.fd = self->socket, .events = POLLIN},
                             {.fd = follows ? STDOUT_FILENO : -1}};
    do {
        if (sv_time_monotonic_ms() >= *pulse_due) {
            (void)sv_packet_send(self->socket, "", 1, MSG_DONTWAIT);
            *pulse_due = sv_time_monotonic_ms() + SV_INSIDE_PULSE_MS;
        }
    } while (poll(waits, SV_COUNT(waits), SV_INSIDE_PULSE_MS) <= 0);
    return waits[0].revents != 0;
}

int sv_client_call(sv_call *call, sv_error *err)
{
    SV_AUTO(client) self = {.call = call, .offer = sv_offer_find(call->command), .socket = -1};
    if ((self.offer && sv_sarif_target_open(call, &self.sarif, err) < 0) ||
        be_welcomed(&self, err) < 0 || find_start(&self, err) < 0 || ask(&self, err) < 0)
        return -1;
    int64_t pulse_due = sv_time_monotonic_ms() + SV_INSIDE_PULSE_MS;
    while (await_packet(&self, &pulse_due)) {
        if (receive(&self, err) < 0 || pass_on(&self, err) < 0)
            return -1;
        if (*self.packet.data != SV_PACKET_EXIT)
            continue;
        /* The document has been printed, so a failure now must not add another. */
        call->json = false;
        if (self.sarif.path && self.log.size &&
            sv_sarif_target_put(&self.sarif, self.log.data, err) < 0)
            return -1;
        return (unsigned char)self.packet.data[1];
    }
    return SV_EXIT_YES;
}
