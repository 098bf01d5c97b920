#include "gate/promotion/intent.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "lib/file.h"
#include "lib/path.h"

#define INTENT_MAGIC "SVINTENT"
#define NOTES_MAGIC "SVNOTES\n"
#define NOTES_FILE "notes"
#define MAGIC_SIZE 8
#define FORMAT_VERSION 1

/* One description of each structure serves both directions, so the two cannot drift apart. */
typedef struct {
    sv_buf bytes;
    bool reading;
    size_t at;
    bool damaged;
} codec;

static void codec_free(codec *c)
{
    sv_buf_free(&c->bytes);
}

static void code_raw(codec *c, void *data, size_t size)
{
    if (!c->reading) {
        sv_buf_add(&c->bytes, data, size);
    } else if (size > c->bytes.size - c->at) {
        c->damaged = true;
    } else {
        memcpy(data, c->bytes.data + c->at, size);
        c->at += size;
    }
}

static uint64_t code_number(codec *c, uint64_t number)
{
    uint64_t stored = htole64(number);
    code_raw(c, &stored, sizeof stored);
    return le64toh(stored);
}

static void code_bytes(codec *c, sv_buf *buf)
{
    uint64_t size = code_number(c, buf->size);
    if (c->reading && size > c->bytes.size - c->at) {
        c->damaged = true;
    } else if (c->reading && size) {
        code_raw(c, sv_buf_reserve(buf, size), size);
        sv_buf_resize(buf, size);
    } else if (size) {
        code_raw(c, buf->data, size);
    }
}

static void code_path(codec *c, char **path)
{
    sv_buf text = {.data = *path, .size = *path ? strlen(*path) : 0};
    code_bytes(c, &text);
    if (!c->reading)
        return;
    size_t size = text.size;
    *path = sv_buf_steal(&text);
    c->damaged |= !size || strlen(*path) != size || !sv_path_valid(*path);
}

static void code_time(codec *c, struct timespec *time)
{
    time->tv_sec = (time_t)code_number(c, (uint64_t)time->tv_sec);
    time->tv_nsec = (long)code_number(c, (uint64_t)time->tv_nsec);
}

static void code_state(codec *c, sv_path_state *state)
{
    state->mode = (mode_t)code_number(c, state->mode);
    if (!state->mode)
        return;
    state->ino = code_number(c, state->ino);
    state->size = code_number(c, state->size);
    code_time(c, &state->mtime);
    state->hashed = code_number(c, state->hashed);
    if (state->hashed)
        code_raw(c, state->hash.bytes, SV_HASH_SIZE);
}

static void code_step(codec *c, sv_step *step)
{
    code_path(c, &step->path);
    step->kind = code_number(c, step->kind);
    c->damaged |= step->kind < SV_STEP_SWAP || step->kind > SV_STEP_RMDIR;
    step->parent_ino = code_number(c, step->parent_ino);
    code_state(c, &step->old);
    code_state(c, &step->now);
    if (!step->old.mode)
        return;
    step->uid = code_number(c, step->uid);
    step->gid = code_number(c, step->gid);
    step->kept_at = code_number(c, step->kept_at);
    code_bytes(c, &step->attributes);
}

static void code_intent(codec *c, sv_intent *intent)
{
    code_raw(c, intent->id, SV_INTENT_ID_LENGTH);
    c->damaged |= strspn(intent->id, "0123456789abcdef") != SV_INTENT_ID_LENGTH;
    intent->time = code_number(c, intent->time);
    code_bytes(c, &intent->payload);
    uint64_t count = code_number(c, intent->count);
    for (size_t i = 0; i < count && !c->damaged; i++)
        code_step(c, c->reading ? SV_APPEND(intent->steps, intent->count) : &intent->steps[i]);
}

static void code_paths(codec *c, sv_strings *paths)
{
    uint64_t count = code_number(c, paths->count);
    for (size_t i = 0; i < count && !c->damaged; i++) {
        char *path = c->reading ? NULL : paths->items[i];
        code_path(c, &path);
        if (c->reading)
            sv_strings_take(paths, path);
    }
}

static void start_writing(codec *c, const char *magic)
{
    sv_buf_add(&c->bytes, magic, MAGIC_SIZE);
    code_number(c, FORMAT_VERSION);
}

static int finish_writing(codec *c, int dir, const char *name, sv_error *err)
{
    sv_hash sum = sv_hash_bytes(c->bytes.data, c->bytes.size);
    code_raw(c, sum.bytes, SV_HASH_SIZE);
    int result = sv_file_replace(dir, name, c->bytes.data, c->bytes.size, 0600, SV_FILE_DURABLE);
    return result < 0 ? sv_error_errno(err, result, "cannot write the promotion's record") : 0;
}

static int damaged(const char *name, sv_error *err)
{
    return sv_error_set(err, SV_EXIT_FAILED, "its record '%s' is damaged", name);
}

static int start_reading(codec *c, int dir, const char *name, const char *magic, sv_error *err)
{
    int result = sv_file_read(dir, name, SIZE_MAX, &c->bytes);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read its record '%s'", name);
    if (c->bytes.size < MAGIC_SIZE + sizeof(uint64_t) + SV_HASH_SIZE ||
        memcmp(c->bytes.data, magic, MAGIC_SIZE) != 0)
        return damaged(name, err);

    c->reading = true;
    c->at = MAGIC_SIZE;
    uint64_t version = code_number(c, 0);
    if (version > FORMAT_VERSION) {
        sv_error_set(err, SV_EXIT_FAILED, "its record has format version %" PRIu64 ", not %d",
                     version, FORMAT_VERSION);
        return sv_error_remedy(err, "run the newer SentVibe that began it");
    }
    size_t size = c->bytes.size - SV_HASH_SIZE;
    sv_hash sum = sv_hash_bytes(c->bytes.data, size);
    if (memcmp(sum.bytes, c->bytes.data + size, SV_HASH_SIZE) != 0)
        return damaged(name, err);
    sv_buf_resize(&c->bytes, size);
    return 0;
}

static int finish_reading(const codec *c, const char *name, sv_error *err)
{
    return c->damaged || c->at != c->bytes.size ? damaged(name, err) : 0;
}

sv_path_state *sv_step_state(sv_step *step, sv_step_side side)
{
    return side == SV_SIDE_OLD ? &step->old : &step->now;
}

void sv_intent_index(sv_intent *intent)
{
    sv_step *steps = intent->steps;
    for (size_t i = intent->count; i-- > 0;) {
        size_t end = i + 1;
        while (end < intent->count && sv_path_beneath(steps[end].path, steps[i].path))
            end = steps[end].end;
        steps[i].end = end;
    }
}

int sv_intent_write(const sv_intent *intent, int dir, const char *name, sv_error *err)
{
    SV_AUTO(codec) c = {0};
    sv_intent borrowed = *intent;
    start_writing(&c, INTENT_MAGIC);
    code_intent(&c, &borrowed);
    return finish_writing(&c, dir, name, err);
}

int sv_intent_read(int dir, const char *name, sv_intent *intent, sv_error *err)
{
    SV_AUTO(codec) c = {0};
    if (start_reading(&c, dir, name, INTENT_MAGIC, err) < 0)
        return -1;
    code_intent(&c, intent);
    sv_intent_index(intent);
    return finish_reading(&c, name, err);
}

void sv_intent_free(sv_intent *intent)
{
    for (size_t i = 0; i < intent->count; i++) {
        free(intent->steps[i].path);
        free(intent->steps[i].moved_parent);
        sv_buf_free(&intent->steps[i].attributes);
    }
    free(intent->steps);
    sv_buf_free(&intent->payload);
    *intent = (sv_intent){0};
}

int sv_intent_write_notes(int dir, const sv_strings *spared, const sv_strings *rescued,
                          sv_error *err)
{
    SV_AUTO(codec) c = {0};
    sv_strings borrowed[] = {*spared, *rescued};
    start_writing(&c, NOTES_MAGIC);
    code_paths(&c, &borrowed[0]);
    code_paths(&c, &borrowed[1]);
    return finish_writing(&c, dir, NOTES_FILE, err);
}

int sv_intent_read_notes(int dir, sv_strings *spared, sv_strings *rescued, sv_error *err)
{
    SV_AUTO(codec) c = {0};
    if (start_reading(&c, dir, NOTES_FILE, NOTES_MAGIC, err) < 0)
        return err->errnum == ENOENT ? 0 : -1;
    code_paths(&c, spared);
    code_paths(&c, rescued);
    return finish_reading(&c, NOTES_FILE, err);
}

static int compare_to_step(const void *path, const void *step)
{
    return sv_path_compare(path, ((const sv_step *)step)->path);
}

sv_step *sv_intent_find(const sv_intent *intent, const char *path)
{
    return intent->count
               ? bsearch(path, intent->steps, intent->count, sizeof(sv_step), compare_to_step)
               : NULL;
}
