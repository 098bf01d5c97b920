#include "gate/server/control.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "gate/server/wire.h"
#include "journal/overlay.h"
#include "lib/clock.h"
#include "lib/text.h"

/* How long to wait for a lock that no server answers for: another command has it, or a server that
 * is sealing its journal. */
#define LOCK_PATIENCE_MS 60000
#define LOCK_POLL_US 2000

static int unreachable_server(int result, sv_error *err)
{
    if (result == -ENOENT || result == -ECONNREFUSED || result == -ECONNRESET)
        return 0;
    return sv_error_errno(err, result, "cannot reach the view's server");
}

/* Returns 1 with a server's reply, or 0 if there is no server. */
static int ask_on(int socket, sv_wire_kind kind, const sv_edit *edits, size_t count,
                  sv_wire_reply *reply, sv_error *err)
{
    int result = socket < 0 ? socket : sv_wire_send_request(socket, kind, edits, count);
    if (result == 0)
        result = sv_wire_receive(socket, reply, sizeof *reply);
    if (result < 0)
        return unreachable_server(result, err);
    if (reply->result < 0)
        *err = reply->error;
    return reply->result < 0 ? -1 : 1;
}

static int ask(int dir, sv_wire_kind kind, const sv_edit *edits, size_t count, sv_wire_reply *reply,
               sv_error *err)
{
    SV_AUTO_CLOSE int socket = sv_wire_connect(dir);
    return ask_on(socket, kind, edits, count, reply, err);
}

int sv_control_query(const sv_sandbox *sandbox, sv_control_status *status, sv_error *err)
{
    *status = (sv_control_status){0};
    sv_wire_reply reply = {0};
    int served = ask(sandbox->fd, SV_WIRE_QUERY, NULL, 0, &reply, err);
    if (served > 0)
        *status = (sv_control_status){reply.pid, sv_strdup(reply.mountpoint), reply.jailed};
    return SV_MIN(served, 0);
}

void sv_control_status_free(sv_control_status *status)
{
    free(status->mountpoint);
    *status = (sv_control_status){0};
}

int sv_control_flush(const sv_sandbox *sandbox, sv_error *err)
{
    sv_wire_reply reply = {0};
    return ask(sandbox->fd, SV_WIRE_FLUSH, NULL, 0, &reply, err) < 0 ? -1 : 0;
}

int sv_control_unfinished(const sv_sandbox *sandbox, sv_unfinished *files, int *bell, sv_error *err)
{
    sv_wire_reply reply = {0};
    sv_wire_kind kind = bell ? SV_WIRE_UNFINISHED_BELL : SV_WIRE_UNFINISHED;
    SV_AUTO_CLOSE int socket = sv_wire_connect(sandbox->fd);
    int served = ask_on(socket, kind, NULL, 0, &reply, err);
    if (served <= 0)
        return served;
    uint64_t count = 0;
    int result = sv_wire_receive(socket, &count, sizeof count);
    for (uint64_t i = 0; result == 0 && i < count; i++)
        result =
            sv_wire_receive(socket, SV_APPEND(files->items, files->count), sizeof *files->items);
    if (result < 0) {
        sv_unfinished_free(files);
        return unreachable_server(result, err);
    }
    if (bell && count)
        *bell = sv_fd_steal(&socket);
    return 0;
}

int sv_control_snapshot(const sv_sandbox *sandbox, sv_journal_observer observer, void *context,
                        sv_journal **journal, sv_error *err)
{
    if (sv_control_flush(sandbox, err) < 0)
        return -1;
    return sv_journal_read(sandbox->fd, SV_SANDBOX_JOURNAL, SV_JOURNAL_END, observer, context,
                           journal, err);
}

int sv_control_lock_journal(int parent, const char *name, sv_error *err)
{
    int64_t deadline = sv_time_monotonic_ms() + LOCK_PATIENCE_MS;
    for (;;) {
        int lock = sv_journal_lock(parent, name, err);
        if (lock >= 0 || err->errnum != EBUSY || sv_time_monotonic_ms() > deadline)
            return lock;
        /* The socket says nothing of a home's journal: it may be the new run's own. */
        bool served = strcmp(name, SV_SANDBOX_JOURNAL) == 0;
        SV_AUTO_CLOSE int socket = served ? sv_wire_connect(parent) : -1;
        if (socket >= 0)
            return -1;
        usleep(LOCK_POLL_US);
    }
}

int sv_control_lock(const sv_sandbox *sandbox, sv_error *err)
{
    return sv_control_lock_journal(sandbox->fd, SV_SANDBOX_JOURNAL, err);
}

static int edit_directly(const sv_sandbox *sandbox, int lock, const sv_edit *edits, size_t count,
                         sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (sv_journal_open_locked(sandbox->fd, SV_SANDBOX_JOURNAL, lock, &journal, err) < 0)
        return -1;
    SV_AUTO(sv_overlay) overlay = {0};
    sv_overlay_init(&overlay, journal, sandbox->project->fd,
                    (sv_overlay_options){.keeps_bases = true, .finds_links = true});
    sv_error later;
    int result = sv_edit_apply(&overlay, edits, count, err);
    return sv_journal_finish(journal, result < 0 ? &later : err) < 0 ? -1 : result;
}

int sv_control_edit(const sv_sandbox *sandbox, const sv_edit *edits, size_t count, sv_error *err)
{
    int64_t deadline = sv_time_monotonic_ms() + LOCK_PATIENCE_MS;
    for (;;) {
        sv_wire_reply reply = {0};
        int served = ask(sandbox->fd, SV_WIRE_EDIT, edits, count, &reply, err);
        if (served != 0)
            return SV_MIN(served, 0);
        int lock = sv_control_lock(sandbox, err);
        if (lock >= 0)
            return edit_directly(sandbox, lock, edits, count, err);
        /* Otherwise a server has started since. */
        if (err->errnum != EBUSY || sv_time_monotonic_ms() > deadline)
            return -1;
    }
}

static int write_note(const sv_sandbox *sandbox, sv_op op, const char *path, const cJSON *note,
                      sv_error *err)
{
    SV_AUTO_FREE char *text = sv_json_print(note);
    sv_edit edit = {
        .kind = SV_EDIT_NOTE, .op = op, .path = path, .data = text, .size = strlen(text)};
    return sv_control_edit(sandbox, &edit, 1, err);
}

int sv_control_note(const sv_sandbox *sandbox, sv_op op, const cJSON *note, sv_error *err)
{
    return write_note(sandbox, op, NULL, note, err);
}

void sv_control_note_denial(const sv_sandbox *sandbox, const char *rule, const char *operation,
                            const char *path)
{
    sv_error ignored;
    SV_AUTO_JSON cJSON *note = cJSON_CreateObject();
    sv_json_add_text(note, "rule", rule);
    sv_json_add_text(note, "operation", operation);
    (void)write_note(sandbox, SV_OP_DENIED, path, note, &ignored);
}
