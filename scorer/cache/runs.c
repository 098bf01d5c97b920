#include "scorer/cache/runs.h"

#include <errno.h>
#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "scorer/cache/store.h"
#include "scorer/cache/surroundings.h"

/* An entry is this, then pieces: the output, named "", and the files of the exchange directory.
 * The program's own file is in the key, so no other version of it reads the entry. */
typedef struct {
    int64_t exit_code;
    int64_t wall_ms;
    int64_t cpu_ms;
} heading;

typedef struct {
    const char *name;
    const char *data;
    uint64_t size;
} piece;

void sv_runs_start_key(sv_runs *runs, const sv_score_input *input, sv_hasher *key)
{
    if (!runs->surveyed)
        runs->ground = sv_surroundings_hash(input->base, input->beside, SV_SURROUNDINGS_FULL);
    runs->surveyed = true;
    sv_hasher_start(key);
    sv_hasher_add(key, runs->ground.bytes, SV_HASH_SIZE);
    sv_hasher_add(key, input->base_stamp->bytes, SV_HASH_SIZE);
    sv_hasher_add(key, input->config->hash.bytes, SV_HASH_SIZE);
    sv_hasher_add_text(key, input->project_path);
    sv_hasher_add_number(key, input->rehearsal);
}

bool sv_runs_ask(sv_runs *runs, const sv_hash *key, unsigned role)
{
    SV_AUTO_FREE char *name = sv_format("%u %s", role, sv_hash_format(key).text);
    return sv_map_insert(&runs->asked, name)->count++ == 0;
}

static void add_piece(sv_buf *entry, const char *name, const char *data, uint64_t size)
{
    sv_buf_add(entry, name, strlen(name) + 1);
    sv_buf_add(entry, &size, sizeof size);
    sv_buf_add(entry, data, size);
}

static bool take_piece(const sv_buf *entry, size_t *at, piece *out)
{
    out->name = entry->data + *at;
    size_t start = *at + strlen(out->name) + 1 + sizeof out->size;
    if (start > entry->size)
        return false;
    memcpy(&out->size, entry->data + start - sizeof out->size, sizeof out->size);
    out->data = entry->data + start;
    *at = start + out->size;
    return out->size <= entry->size - start;
}

static bool restore_file(int exchange, const piece *file)
{
    SV_AUTO_FREE char *parent = sv_path_parent(file->name);
    return sv_path_valid(file->name) && sv_path_make_dirs(exchange, parent, 0700) == 0 &&
           sv_file_replace(exchange, file->name, file->data, file->size, 0600, SV_FILE_ATOMIC) == 0;
}

bool sv_runs_recall(const sv_score_input *input, const sv_hash *key, int timeout_ms, int exchange,
                    sv_job_result *job)
{
    SV_AUTO(sv_buf) entry = {0};
    heading head;
    piece output;
    size_t at = sizeof head;
    if (!sv_store_get(input->project_state, key, &entry) || entry.size < at ||
        !take_piece(&entry, &at, &output))
        return false;
    memcpy(&head, entry.data, sizeof head);
    if (head.wall_ms > timeout_ms)
        return false;
    for (piece file; at < entry.size;)
        if (!take_piece(&entry, &at, &file) || !restore_file(exchange, &file))
            return false;
    *job = (sv_job_result){
        .ending = SV_JOB_EXITED,
        .exit_code = (int)head.exit_code,
        .wall_ms = head.wall_ms,
        .cpu_ms = head.cpu_ms,
    };
    sv_buf_add(&job->output, output.data, output.size);
    return true;
}

static int pack_file(void *context, const sv_walk_entry *file)
{
    sv_buf *entry = context;
    SV_AUTO(sv_buf) data = {0};
    if (!S_ISREG(file->st.st_mode))
        return 0;
    int result = sv_file_read(file->parent, file->name, SV_STORE_MAX_ENTRY, &data);
    if (result < 0)
        return result;
    add_piece(entry, file->path, sv_buf_text(&data), data.size);
    return entry->size > SV_STORE_MAX_ENTRY ? -EFBIG : 0;
}

void sv_runs_note(sv_runs *runs, const sv_score_input *input, const sv_hash *key, bool whole,
                  int exchange, const sv_outcome *outcome)
{
    if (!sv_outcome_passed(outcome) &&
        !(input->rehearsal && whole && sv_outcome_finished(outcome))) {
        sv_store_drop(input->project_state, key);
        return;
    }
    SV_AUTO(sv_buf) entry = {0};
    heading head = {outcome->job.exit_code, outcome->job.wall_ms, outcome->job.cpu_ms};
    sv_buf_add(&entry, &head, sizeof head);
    add_piece(&entry, "", outcome->text, strlen(outcome->text));
    if (sv_dir_walk(exchange, "", pack_file, &entry) < 0)
        return;
    sv_store_put(input->project_state, key, &entry);
    runs->grew = true;
}

void sv_runs_finish(sv_runs *runs, const sv_score_input *input)
{
    if (runs->grew)
        sv_store_trim(input->project_state, SV_STORE_BUDGET);
    sv_map_free(&runs->asked);
    *runs = (sv_runs){0};
}
