#include "gate/calibrate/oracle.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/checks/command.h"
#include "scorer/checks/results.h"
#include "scorer/source/scan.h"

#define FIRST_PATIENCE_MS (600 * 1000)
#define GRACE_MS 5000
#define MAX_OUTPUT (32U << 20)
#define EXCHANGE "exchange"
/* Some suites exit with 0 whatever happens. */
#define FAILURE_LINE "^(?:\\s*not ok\\b(?!.*(?i:# *TODO))|(?:--- )?FAIL(?:ED)?: (?!\\s*0\\b))"

const char *const sv_answer_names[SV_ANSWERS] = {"accepted", "rejected", "unbuilt", "stuck",
                                                 "none"};

void sv_ruling_free(sv_ruling *ruling)
{
    free(ruling->output);
    sv_strings_free(&ruling->failed);
    *ruling = (sv_ruling){0};
}

/* Detection may run a probe in the base. */
static int open_probe(void *site, sv_workspace **workspace, sv_error *err)
{
    sv_throwaway *view = NULL;
    int result = sv_throwaway_open(site, &view, err);
    *workspace = (sv_workspace *)view;
    return result;
}

static int run_probe(void *site, sv_workspace *workspace, const sv_job *job, sv_job_result *result,
                     sv_error *err)
{
    return sv_throwaway_run(site, (sv_throwaway *)workspace, job, result, err);
}

static void close_probe(sv_workspace *workspace)
{
    sv_throwaway_close((sv_throwaway *)workspace);
}

static sv_score_side side_of(mode_t mode, const char *text)
{
    return (sv_score_side){.mode = mode, .data = text, .size = text ? strlen(text) : 0};
}

static int make_plan(sv_oracle *oracle, const sv_strings *base_files, sv_error *err)
{
    const sv_project *project = oracle->site.project;
    const sv_draft *commit = oracle->commit;
    SV_AUTO(sv_strings) texts = {0};
    SV_AUTO_FREE sv_score_file *files = sv_alloc((commit->count + 1) * sizeof *files);
    for (size_t i = 0; i < commit->count; i++) {
        const sv_draft_file *file = &commit->items[i];
        char *before = sv_draft_read_base(commit, file->path);
        files[i] = (sv_score_file){
            .path = file->path,
            .before = side_of(before ? S_IFREG | 0644 : 0, before),
            .after = side_of(file->mode, file->mode ? sv_buf_text(&file->data) : NULL),
        };
        if (before)
            sv_strings_take(&texts, before);
    }
    const sv_score_input input = {
        .base = project->fd,
        .project_path = project->path,
        .base_files = base_files,
        .files = files,
        .file_count = commit->count,
        .config = &oracle->config,
        .trees = {.context = &oracle->site,
                  .open = open_probe,
                  .run = run_probe,
                  .close = close_probe},
        .project_state = oracle->scratch.fd,
        .scratch = oracle->scratch.path,
    };
    SV_AUTO(sv_subjects) subjects = {0};
    sv_subjects_collect(&input, &subjects);
    /* The scorer looks for no command to run on prose. */
    bool only_prose = true;
    for (size_t i = 0; i < subjects.count; i++)
        only_prose = only_prose && subjects.items[i].role == SV_ROLE_PROSE;
    if (only_prose && subjects.count)
        subjects.items[0].role = SV_ROLE_DATA;
    return sv_plan_make(&input, &subjects, &oracle->plan, err);
}

int sv_oracle_open(const sv_project *project, const sv_strings *files, const sv_draft *commit,
                   sv_oracle *oracle, sv_error *err)
{
    oracle->commit = commit;
    oracle->shown.base = commit->base;
    if (sv_config_load(project->fd, &oracle->config, err) < 0 ||
        sv_scratch_open(project, &oracle->scratch, err) < 0)
        return -1;
    oracle->site = (sv_throwaway_site){
        .project = project, .config = &oracle->config, .scratch = oracle->scratch.path};
    return make_plan(oracle, files, err);
}

static bool same_file(const sv_draft_file *a, const sv_draft_file *b)
{
    return b && a->mode == b->mode && a->data.size == b->data.size &&
           memcmp(sv_buf_text(&a->data), sv_buf_text(&b->data), a->data.size) == 0;
}

static void put_base_file(sv_draft *draft, const char *path)
{
    struct stat st;
    SV_AUTO(sv_buf) data = {0};
    SV_AUTO_FREE char *target = NULL;
    bool exists = sv_path_stat(draft->base, path, &st) == 0 && !S_ISDIR(st.st_mode);
    if (exists && sv_path_read_link(draft->base, path, &target) >= 0)
        sv_buf_add_text(&data, target);
    else if (exists)
        (void)sv_file_read(draft->base, path, SIZE_MAX / 2, &data);
    sv_draft_put(draft, path, exists ? st.st_mode : 0, data.data, data.size);
}

/* Writes only what differs, so that a build in a kept view has little to do. */
static int show(sv_oracle *oracle, const sv_draft *version, sv_error *err)
{
    SV_AUTO(sv_draft) wanted = sv_draft_copy(version);
    for (size_t i = 0; i < oracle->shown.count; i++)
        if (!sv_draft_find(version, oracle->shown.items[i].path))
            put_base_file(&wanted, oracle->shown.items[i].path);
    SV_AUTO_FREE sv_edit *edits = sv_alloc((wanted.count + 1) * sizeof *edits);
    size_t count = 0;
    for (int removing = 1; removing >= 0; removing--) {
        for (size_t i = 0; i < wanted.count; i++) {
            const sv_draft_file *file = &wanted.items[i];
            if ((file->mode == 0) == removing &&
                !same_file(file, sv_draft_find(&oracle->shown, file->path)))
                edits[count++] = (sv_edit){.kind = SV_EDIT_PUT,
                                           .path = file->path,
                                           .mode = file->mode,
                                           .data = sv_buf_text(&file->data),
                                           .size = file->data.size};
        }
    }
    sv_draft_free(&oracle->shown);
    oracle->shown = sv_draft_copy(version);
    return sv_throwaway_edit(oracle->kept, edits, count, err);
}

static void list_failures(const sv_oracle *oracle, const char *output, sv_strings *failed)
{
    SV_AUTO(sv_tests) tests = {0};
    SV_AUTO(sv_buf) data = {0};
    if (sv_file_read(oracle->scratch.fd, EXCHANGE "/" SV_RESULTS_JUNIT, MAX_OUTPUT, &data) >= 0)
        sv_tests_read_junit(&tests, sv_buf_text(&data), data.size);
    else if (sv_file_read(oracle->scratch.fd, EXCHANGE "/" SV_RESULTS_JEST, MAX_OUTPUT, &data) >= 0)
        sv_tests_read_jest(&tests, sv_buf_text(&data), data.size);
    else
        sv_tests_read_output(&tests, output);
    for (size_t i = 0; i < tests.count; i++)
        if (tests.items[i]->counts[SV_TEST_FAILED])
            sv_strings_add(failed, tests.items[i]->name);
}

static int run_check(sv_oracle *oracle, const sv_check *check, sv_ruling *ruling, sv_error *err)
{
    int made = sv_dir_remove(oracle->scratch.fd, EXCHANGE);
    if (made < 0 || (made = sv_path_make_dirs(oracle->scratch.fd, EXCHANGE, 0700)) < 0)
        return sv_error_errno(err, made, "cannot make a directory in %s", oracle->scratch.path);
    SV_AUTO(sv_strings) env = {0};
    for (size_t i = 0; i < oracle->plan.env.count; i++)
        sv_strings_add(&env, oracle->plan.env.items[i]);
    sv_strings_add(&env, "PYTEST_ADDOPTS=--junitxml=" SV_JOB_EXCHANGE "/" SV_RESULTS_JUNIT);
    SV_AUTO_FREE char *exchange = sv_path_join(oracle->scratch.path, EXCHANGE);
    const sv_job job = {
        .argv = (const char *const[]){"sh", "-c", check->script, NULL},
        .env = (const char *const *)env.items,
        .exchange = exchange,
        .timeout_ms = oracle->patience_ms ?: check->timeout_ms ?: FIRST_PATIENCE_MS,
        .output_limit = MAX_OUTPUT,
        .merge_output = true,
        .network = check->kind == SV_CHECK_SETUP,
    };
    SV_AUTO(sv_job_result) result = {0};
    if (sv_throwaway_run(&oracle->site, oracle->kept, &job, &result, err) < 0)
        return sv_error_context(err, "running `%s`", check->command);

    SV_AUTO_FREE char *output = sv_text_to_utf8(sv_buf_text(&result.output), result.output.size);
    if (result.ending == SV_JOB_TIMED_OUT || result.ending == SV_JOB_FLOODED)
        ruling->answer = SV_ANSWER_STUCK;
    else if (result.ending != SV_JOB_EXITED || result.exit_code ||
             (sv_check_runs_tests(check) && sv_scan_finds(FAILURE_LINE, output)) ||
             (check->pass_pattern && !sv_scan_finds(check->pass_pattern, output)))
        ruling->answer = sv_check_runs_tests(check) ? SV_ANSWER_REJECTED : SV_ANSWER_UNBUILT;
    else
        return 0;
    if (sv_check_runs_tests(check))
        list_failures(oracle, output, &ruling->failed);
    ruling->command = check->command;
    ruling->output = SV_STEAL(output);
    return 0;
}

static bool has_tests(const sv_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (plan->checks[i].related && sv_check_runs_tests(&plan->checks[i]))
            return true;
    return false;
}

int sv_oracle_ask(sv_oracle *oracle, const sv_draft *version, sv_ruling *ruling, sv_error *err)
{
    const sv_plan *plan = &oracle->plan;
    sv_ruling_free(ruling);
    if (!has_tests(plan)) {
        ruling->answer = SV_ANSWER_NO_TESTS;
        return 0;
    }
    bool fresh = !oracle->kept;
    int64_t start = sv_time_monotonic_ms();
    if ((fresh && sv_throwaway_open(&oracle->site, &oracle->kept, err) < 0) ||
        show(oracle, version, err) < 0)
        return -1;
    for (size_t i = 0; i < plan->count && !ruling->command; i++) {
        const sv_check *check = &plan->checks[i];
        bool wanted = check->kind == SV_CHECK_SETUP
                          ? fresh
                          : check->kind == SV_CHECK_BUILD || sv_check_runs_tests(check);
        if (wanted && check->related && run_check(oracle, check, ruling, err) < 0)
            return -1;
    }
    if (!oracle->patience_ms)
        oracle->patience_ms =
            (int)SV_MIN(GRACE_MS + 4 * (sv_time_monotonic_ms() - start), (int64_t)INT32_MAX);
    if (!plan->compiles && !sv_plan_has(plan, SV_CHECK_SETUP))
        sv_oracle_forget(oracle);
    return 0;
}

void sv_oracle_forget(sv_oracle *oracle)
{
    sv_throwaway_close(SV_STEAL(oracle->kept));
    sv_draft_free(&oracle->shown);
}

void sv_oracle_free(sv_oracle *oracle)
{
    sv_oracle_forget(oracle);
    sv_plan_free(&oracle->plan);
    sv_throwaway_site_free(&oracle->site);
    sv_scratch_free(&oracle->scratch);
    sv_config_free(&oracle->config);
}
