/* The gate's binary formats: a promotion's intent record, and the control socket's requests. */
#include <sys/mman.h>
#include <sys/socket.h>

#include "gate/promotion/intent.h"
#include "gate/server/control.h"
#include "gate/server/wire.h"
#include "journal/audit.h"
#include "tests/fuzz/fuzz.h"

/* A record without its checksum, which is added. */
static bool run_intent(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO_CLOSE int dir = fresh_dir("promotion");
    SV_AUTO(sv_buf) record = {0};
    SV_AUTO(sv_intent) intent = {0};
    SV_AUTO(sv_intent) again = {0};
    sv_hash sum = sv_hash_bytes(in->data, in->size);
    sv_buf_add(&record, in->data, in->size);
    sv_buf_add(&record, sum.bytes, sizeof sum.bytes);
    put_part(dir, "intent", &record);
    if (sv_intent_read(dir, "intent", &intent, &err) < 0)
        return false;
    for (size_t i = 0; i < intent.count; i++) {
        const sv_step *step = &intent.steps[i];
        require(*step->path && sv_path_valid(step->path), "a step stays in the project");
        require(step->end > i && step->end <= intent.count, "its end is among the steps");
    }
    require(sv_intent_write(&intent, dir, "again", &err) == 0 &&
                sv_intent_read(dir, "again", &again, &err) == 0 && again.count == intent.count,
            "what was read can be written and read again");
    require_same(&intent.payload, &again.payload, "with the same receipt");
    return true;
}

static void seed_intent(sv_buf *out)
{
    sv_error err;
    char directory[] = "src";
    char file[] = "src/cart.py";
    char receipt[] = "{}";
    sv_step steps[] = {
        {.path = directory, .kind = SV_STEP_SWAP, .now.mode = S_IFDIR | 0755},
        {.path = file, .kind = SV_STEP_INSIDE, .old = {.mode = S_IFREG | 0644, .hashed = true}},
    };
    sv_intent intent = {.id = "0123456789abcdef",
                        .payload = {.data = receipt, .size = strlen(receipt)},
                        .steps = steps,
                        .count = SV_COUNT(steps)};
    SV_AUTO_CLOSE int dir = fresh_dir("promotion");
    require(sv_intent_write(&intent, dir, "intent", &err) == 0 &&
                sv_file_read(dir, "intent", SIZE_MAX, out) == 0,
            "the record is made");
    sv_buf_resize(out, out->size - SV_HASH_SIZE);
}

/* A request, whose edits are then applied. None may name a file of this machine. */
static bool run_control(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO_CLOSE int fd = memfd_create("request", MFD_CLOEXEC);
    SV_AUTO(sv_wire_request) request = {0};
    require(sv_fd_write_at(fd, in->data, in->size, 0) == 0, "the request is written");
    if (sv_wire_receive_request(fd, &request) < 0)
        return false;
    for (size_t i = 0; i < request.count; i++)
        request.edits[i].file = NULL;
    const sv_sandbox *sandbox = fresh_sandbox();
    put_file(sandbox->project->fd, "src/real", "real", strlen("real"));
    bool applied = sv_control_edit(sandbox, request.edits, request.count, &err) == 0;
    sv_audit_summary summary;
    require(sv_audit_verify(sandbox->fd, SV_SANDBOX_JOURNAL, &summary, &err) == 0, err.message);
    return applied && request.count;
}

static void seed_control(sv_buf *out)
{
    static const sv_edit edits[] = {
        {.kind = SV_EDIT_PUT, .path = "src/new", .mode = S_IFREG | 0644, .data = "new", .size = 3},
        {.kind = SV_EDIT_PIN, .path = "src/real"},
        {.kind = SV_EDIT_BASE, .path = "src/real", .mode = S_IFREG | 0644, .data = "b", .size = 1},
        {.kind = SV_EDIT_NOTE, .op = SV_OP_RUN, .data = "{}", .size = 2},
        {.kind = SV_EDIT_REWIND, .seq = 3},
        {.kind = SV_EDIT_SETTLE, .path = "src/new", .seq = 3},
        {.kind = SV_EDIT_DISCARD, .path = "src"},
    };
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
                sv_wire_send_request(ends[0], SV_WIRE_EDIT, edits, SV_COUNT(edits)) == 0 &&
                close(ends[0]) == 0 && sv_fd_read_all(ends[1], SIZE_MAX, out) == 0 &&
                close(ends[1]) == 0,
            "the request is made");
}

const fuzz_target fuzz_promotion[] = {
    {"intent", run_intent, seed_intent},
    {"control", run_control, seed_control},
    {0},
};
