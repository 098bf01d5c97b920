#include "gate/trial.h"

#include <fcntl.h>

#include "gate/scratch.h"
#include "gate/session/veil.h"
#include "gate/session/workspace.h"
#include "jail/interrupt.h"
#include "journal/sizes.h"
#include "lib/path.h"

#define MAX_CHANGES 50000
/* Both sides of every file that is scored are in memory at once. */
#define MAX_LOADED (2 * SV_GIB)

static uint64_t size_loaded(const sv_side *side)
{
    return S_ISREG(side->mode) && side->size <= SV_SCORE_MAX_FILE ? side->size : 0;
}

int sv_trial_check_size(const sv_candidate *candidate, sv_error *err)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < candidate->count; i++)
        bytes +=
            size_loaded(&candidate->entries[i].before) + size_loaded(&candidate->entries[i].after);
    if (candidate->listed > MAX_CHANGES)
        sv_error_set(err, SV_EXIT_NO, "the change has %zu paths, over the limit of %d",
                     candidate->listed, MAX_CHANGES);
    else if (bytes > MAX_LOADED)
        sv_error_set(err, SV_EXIT_NO, "the change has more text to score than the limit of %d GiB",
                     (int)(MAX_LOADED / SV_GIB));
    else
        return 0;
    return sv_error_remedy(err, "name what is generated in the real tree's .gitignore, or approve "
                                "it in parts with `sentvibe promote PATH...`");
}

typedef int (*side_reader)(const sv_candidate *, const sv_candidate_entry *, sv_buf *, sv_error *);

static int load_side(const sv_candidate *candidate, const sv_candidate_entry *entry, bool after,
                     bool hidden, sv_trial_files *files, sv_score_side *out, sv_error *err)
{
    const sv_side *side = after ? &entry->after : &entry->before;
    side_reader read = after ? sv_candidate_read_after : sv_candidate_read_before;
    *out = (sv_score_side){.mode = side->mode, .size = side->size, .hash = side->hash};
    if (!side->mode || S_ISDIR(side->mode) || side->size > SV_SCORE_MAX_FILE ||
        (hidden && S_ISREG(side->mode)))
        return 0;
    SV_AUTO(sv_buf) data = {0};
    if (read(candidate, entry, &data, err) < 0)
        return -1;
    out->size = data.size;
    sv_strings_take(&files->contents, sv_buf_steal(&data));
    out->data = files->contents.items[files->contents.count - 1];
    return 0;
}

int sv_trial_files_load(const sv_candidate *candidate, sv_trial_files *files, sv_error *err)
{
    SV_AUTO(sv_veil) veil = {.sandbox = candidate->sandbox};
    *files = (sv_trial_files){0};
    if (sv_veil_load(&veil, err) < 0)
        return -1;
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        sv_score_file *file = SV_APPEND(files->items, files->count);
        *file = (sv_score_file){.path = entry->path, .from = entry->from};
        /* What the scorer reads it may quote to the agent. A new file has only the agent's words.
         */
        bool inherits = entry->before.mode || (entry->change && entry->change->from);
        file->hidden = inherits && sv_veil_hides_entry(&veil, entry);
        if (load_side(candidate, entry, false, file->hidden, files, &file->before, err) < 0 ||
            load_side(candidate, entry, true, file->hidden, files, &file->after, err) < 0)
            return -1;
    }
    return 0;
}

void sv_trial_files_free(sv_trial_files *files)
{
    free(files->items);
    sv_strings_free(&files->contents);
    *files = (sv_trial_files){0};
}

typedef struct {
    const sv_candidate *candidate;
    const sv_score_file *files;
    const sv_scratch *scratch;
    sv_throwaway_site site;
} trial;

struct sv_workspace {
    const trial *trial;
    sv_throwaway *view;
};

static int open_workspace(void *context, sv_workspace **workspace, sv_error *err)
{
    trial *self = context;
    sv_throwaway *view = NULL;
    if (sv_throwaway_open(&self->site, &view, err) < 0)
        return -1;
    *workspace = sv_alloc(sizeof **workspace);
    **workspace = (sv_workspace){self, view};
    return 0;
}

/* Contents too large to load reach a workspace through a file. */
static int spill(const trial *self, size_t index, sv_strings *spilled, sv_error *err)
{
    const sv_candidate_entry *entry = &self->candidate->entries[index];
    sv_strings_take(spilled, sv_format("%s/large-%zu", self->scratch->path, index));
    const char *name = sv_path_name(spilled->items[spilled->count - 1]);
    SV_AUTO_CLOSE int fd = sv_path_open(self->scratch->fd, name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    int result = fd < 0 ? fd : sv_version_copy(self->candidate->journal, &entry->change->now, fd);
    return result < 0 ? sv_error_errno(err, result, "cannot copy %s for its checks", entry->path)
                      : 0;
}

static int plan_put(const trial *self, size_t index, sv_edit *edit, sv_strings *spilled,
                    sv_error *err)
{
    const sv_candidate_entry *entry = &self->candidate->entries[index];
    const sv_score_side *after = &self->files[index].after;
    *edit = (sv_edit){.kind = SV_EDIT_PUT, .path = entry->path, .mode = after->mode};
    if (S_ISDIR(after->mode))
        return 0;
    /* A copy has lost the link by which a workspace's guard would know it. */
    if (self->files[index].hidden && S_ISREG(after->mode)) {
        edit->data = "";
        return 0;
    }
    edit->data = entry->merged ? sv_buf_text(&entry->merged_text) : after->data;
    edit->size = edit->data ? after->size : 0;
    if (edit->data)
        return 0;
    if (spill(self, index, spilled, err) < 0)
        return -1;
    edit->file = spilled->items[spilled->count - 1];
    return 0;
}

static int apply_files(sv_workspace *workspace, const size_t *indexes, size_t count, sv_error *err)
{
    const trial *self = workspace->trial;
    SV_AUTO(sv_strings) spilled = {0};
    SV_AUTO_FREE sv_edit *edits = sv_realloc(NULL, count + 1, sizeof *edits);
    size_t used = 0;
    /* Deletions go first and deepest first, while their directories are still directories. */
    for (size_t i = count; i-- > 0;)
        if (!self->files[indexes[i]].after.mode)
            edits[used++] = (sv_edit){.kind = SV_EDIT_PUT, .path = self->files[indexes[i]].path};
    for (size_t i = 0; i < count; i++)
        if (self->files[indexes[i]].after.mode &&
            plan_put(self, indexes[i], &edits[used++], &spilled, err) < 0)
            return -1;
    return sv_throwaway_edit(workspace->view, edits, used, err);
}

static int write_path(sv_workspace *workspace, const char *path, mode_t mode, const char *data,
                      size_t size, sv_error *err)
{
    sv_edit edit = {.kind = SV_EDIT_PUT, .path = path, .mode = mode, .data = data, .size = size};
    return sv_throwaway_edit(workspace->view, &edit, 1, err);
}

static int run_job(void *context, sv_workspace *workspace, const sv_job *job, sv_job_result *result,
                   sv_error *err)
{
    const trial *self = context;
    return sv_throwaway_run(&self->site, workspace ? workspace->view : NULL, job, result, err);
}

static void close_workspace(sv_workspace *workspace)
{
    if (workspace)
        sv_throwaway_close(workspace->view);
    free(workspace);
}

int sv_trial_run(const sv_candidate *candidate, const sv_score_input *input, sv_report *report,
                 sv_error *err)
{
    const sv_project *project = candidate->sandbox->project;
    /* First, so that it ends after the scratch directories are gone. */
    SV_AUTO(sv_deferral) deferral = sv_interrupt_defer();
    SV_AUTO(sv_scratch) for_views = {0};
    SV_AUTO(sv_scratch) for_scorer = {0};
    if (sv_scratch_open(project, &for_views, err) < 0 ||
        sv_scratch_open(project, &for_scorer, err) < 0)
        return -1;
    trial self = {
        .candidate = candidate,
        .files = input->files,
        .scratch = &for_views,
        .site = {.project = project, .config = input->config, .scratch = for_views.path},
    };
    sv_score_input complete = *input;
    complete.scratch = for_scorer.path;
    complete.trees = (sv_trees){
        .context = &self,
        .open = open_workspace,
        .apply = apply_files,
        .write = write_path,
        .run = run_job,
        .close = close_workspace,
    };
    int result = sv_score_change(&complete, report, err);
    sv_throwaway_site_free(&self.site);
    return result;
}
