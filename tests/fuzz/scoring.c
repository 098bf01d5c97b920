/* A change to one file, through the scorer. No job runs: the input says what each one printed.
 *
 * Parts: a path; its text before and after; every job's output; a digit for each job's exit status,
 * used in rotation; and the project's configuration.
 */
#include "scorer/memory/memory.h"
#include "scorer/rules/rules.h"
#include "scorer/score.h"
#include "tests/fuzz/fuzz.h"

enum {
    PATH,
    BEFORE,
    AFTER,
    OUTPUT,
    STATUSES,
    CONFIG
};

static const char *const neighbours[][2] = {
    {"shop/tax.py", "from shop import cart\n\n\ndef add_tax(price):\n    return price * 2\n"},
    {"tests/test_tax.py", "from shop.cart import total\n\n\ndef test_total():\n"
                          "    assert total([17, 25]) == 42\n"},
};

typedef struct {
    const fuzz_input *in;
    size_t jobs;
    sv_strings base_files;
    sv_config config;
    sv_score_file file;
    char *project_path;
    char *scratch;
    sv_score_input input;
} scene;

static void scene_free(scene *self)
{
    sv_strings_free(&self->base_files);
    sv_config_free(&self->config);
    free(self->project_path);
    free(self->scratch);
    sv_fd_close(&self->input.base);
    sv_fd_close(&self->input.project_state);
}

static int open_nothing(void *context, sv_workspace **workspace, SV_UNUSED sv_error *err)
{
    *workspace = context;
    return 0;
}

static int apply_nothing(SV_UNUSED sv_workspace *workspace, SV_UNUSED const size_t *indexes,
                         SV_UNUSED size_t count, SV_UNUSED sv_error *err)
{
    return 0;
}

static int check_write(SV_UNUSED sv_workspace *workspace, const char *path, SV_UNUSED mode_t mode,
                       SV_UNUSED const char *data, SV_UNUSED size_t size, SV_UNUSED sv_error *err)
{
    require(sv_path_valid(path), "only paths of the project are written");
    return 0;
}

static int answer(void *context, SV_UNUSED sv_workspace *workspace, SV_UNUSED const sv_job *job,
                  sv_job_result *result, SV_UNUSED sv_error *err)
{
    scene *self = context;
    const sv_buf *statuses = &self->in->parts[STATUSES];
    *result = (sv_job_result){0};
    if (statuses->size)
        result->exit_code = statuses->data[self->jobs++ % statuses->size] & 3;
    sv_buf_add(&result->output, self->in->parts[OUTPUT].data, self->in->parts[OUTPUT].size);
    return 0;
}

static void close_nothing(SV_UNUSED sv_workspace *workspace)
{
}

static sv_score_side side_of(const sv_buf *text)
{
    return text->size ? (sv_score_side){S_IFREG | 0644, text->size, text->data,
                                        sv_hash_bytes(text->data, text->size)}
                      : (sv_score_side){0};
}

static bool fill_base(scene *self)
{
    const sv_buf *parts = self->in->parts;
    int base = self->input.base;
    sv_error err;
    for (size_t i = 0; i < SV_COUNT(neighbours); i++) {
        put_file(base, neighbours[i][0], neighbours[i][1], strlen(neighbours[i][1]));
        if (strcmp(neighbours[i][0], self->file.path) != 0)
            sv_strings_add(&self->base_files, neighbours[i][0]);
    }
    if (parts[CONFIG].size)
        put_part(base, SV_CONFIG_PATH, &parts[CONFIG]);
    if (sv_config_load(base, &self->config, &err) < 0)
        return false;
    if (!parts[BEFORE].size)
        return parts[AFTER].size;
    SV_AUTO_FREE char *parent = sv_path_parent(self->file.path);
    sv_strings_add(&self->base_files, self->file.path);
    return sv_path_make_dirs(base, parent, 0700) == 0 &&
           sv_file_replace(base, self->file.path, parts[BEFORE].data, parts[BEFORE].size, 0644,
                           SV_FILE_ATOMIC) == 0;
}

static bool set_scene(scene *self, const fuzz_input *in)
{
    close(fresh_dir("scratch"));
    *self = (scene){
        .in = in,
        .file = {.path = in->parts[PATH].data,
                 .before = side_of(&in->parts[BEFORE]),
                 .after = side_of(&in->parts[AFTER])},
        .project_path = scratch_path("project"),
        .scratch = scratch_path("scratch"),
    };
    self->input = (sv_score_input){
        .base = fresh_dir("project"),
        .project_path = self->project_path,
        .base_files = &self->base_files,
        .files = &self->file,
        .file_count = 1,
        .config = &self->config,
        .trees = {self, open_nothing, apply_nothing, check_write, answer, close_nothing},
        .project_state = fresh_dir("state"),
        .scratch = self->scratch,
    };
    return *self->file.path && sv_path_valid(self->file.path) && fill_base(self);
}

static void require_storable(sv_report *report)
{
    sv_error err;
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    SV_AUTO(sv_report) again = {0};
    sv_report_finish(report);
    require(report->score >= 0 && report->score <= 100, "a score is from 0 to 100");
    sv_report_to_json(report, json);
    require_json(json);
    require(sv_report_from_json(json, &again, &err) == 0, err.message);
    require(again.score == report->score, "a stored report has the same score");
}

typedef int step(const sv_score_input *input, sv_report *report, sv_error *err);

static bool run_step(step *take, const fuzz_input *in)
{
    sv_error err;
    SV_AUTO(scene) self = {0};
    SV_AUTO(sv_report) report = {0};
    if (!set_scene(&self, in))
        return false;
    if (take(&self.input, &report, &err) < 0) {
        require_refusal(&err, SV_EXIT_USAGE);
        return false;
    }
    require_storable(&report);
    return true;
}

/* Then all rules that read source, with the change's own rejection in the history. */
static int read_source(const sv_score_input *input, sv_report *report, sv_error *err)
{
    if (sv_history_record(input->project_state, SV_HISTORY_REJECTED, input->files,
                          input->file_count, NULL, NULL, err) < 0)
        return -1;
    return sv_rules_check_source(input, report, err);
}

static bool run_rules(const fuzz_input *in)
{
    return run_step(read_source, in);
}

static bool run_scoring(const fuzz_input *in)
{
    return run_step(sv_score_change, in);
}

const fuzz_target fuzz_scoring[] = {
    {"rules", run_rules, NULL},
    {"scoring", run_scoring, NULL},
    {0},
};
