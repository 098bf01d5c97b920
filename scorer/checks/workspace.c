/* Running a check on a variant of the project. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/cache/key.h"
#include "scorer/checks/command.h"
#include "scorer/checks/exam.h"

#define DEFAULT_TIMEOUT_MS (600 * 1000)
#define MAX_OUTPUT (32U << 20)
#define EXCHANGE "check-results"

/* Through the environment they reach a pytest that a Makefile or a script starts. */
#define PYTEST_OPTIONS                                                                             \
    "PYTEST_ADDOPTS=--junitxml=" SV_JOB_EXCHANGE "/" SV_RESULTS_JUNIT                              \
    " -o junit_family=xunit1 -o cache_dir=/tmp/pytest-cache --continue-on-collection-errors"

/* Empties the exchange directory, and returns a descriptor of the one that holds it. */
static int clear_exchange(const sv_score_input *input, sv_error *err)
{
    SV_AUTO_CLOSE int scratch = open(input->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int made = scratch < 0 ? -errno : sv_dir_remove(scratch, EXCHANGE);
    if (made < 0 || (made = sv_path_make_dirs(scratch, EXCHANGE, 0700)) < 0)
        return sv_error_errno(err, made, "cannot make a directory in %s", input->scratch);
    return sv_fd_steal(&scratch);
}

static int open_exchange(const sv_score_input *input)
{
    SV_AUTO_FREE char *exchange = sv_path_join(input->scratch, EXCHANGE);
    return open(exchange, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int time_limit(const sv_check *check, const sv_variant *variant)
{
    int limit = check->timeout_ms ? check->timeout_ms : DEFAULT_TIMEOUT_MS;
    return variant->timeout_ms ? SV_MIN(variant->timeout_ms, limit) : limit;
}

static void interpret(const sv_check *check, int scratch, sv_outcome *outcome)
{
    sv_outcome_read_text(outcome, check->pass_pattern);
    if (sv_check_runs_tests(check))
        sv_outcome_read_results(outcome, scratch, EXCHANGE, check->directory);
}

static int execute(const sv_exam *exam, sv_workspace *workspace, const sv_check *check,
                   const sv_variant *variant, sv_outcome *outcome, sv_error *err)
{
    const sv_score_input *input = exam->input;
    SV_AUTO_CLOSE int scratch = clear_exchange(input, err);
    if (scratch < 0)
        return -1;

    SV_AUTO(sv_strings) env = {0};
    for (size_t i = 0; i < exam->plan.env.count; i++)
        sv_strings_add(&env, exam->plan.env.items[i]);
    sv_strings_add(&env, variant->hasty ? PYTEST_OPTIONS " -x" : PYTEST_OPTIONS);

    SV_AUTO_FREE char *exchange = sv_path_join(input->scratch, EXCHANGE);
    sv_job job = {
        .argv = (const char *const[]){"sh", "-c", check->script, NULL},
        .env = (const char *const *)env.items,
        .exchange = exchange,
        .recurs = !variant->warm,
        .timeout_ms = time_limit(check, variant),
        .output_limit = MAX_OUTPUT,
        .merge_output = true,
    };
    if (input->trees.run(input->trees.context, workspace, &job, &outcome->job, err) < 0)
        return sv_error_context(err, "running the %s check", sv_check_names[check->kind]);
    exam->report->run_count++;
    exam->report->run_ms += outcome->job.wall_ms;
    interpret(check, scratch, outcome);
    return 0;
}

/* The real tree's bytecode for a changed module can pass for current: Python compares only the
 * source's size and the second of its mtime, or for some caches nothing at all. */
static int drop_bytecode(const sv_score_input *input, sv_workspace *workspace, const char *path,
                         sv_error *err)
{
    if (!sv_text_ends(path, ".py"))
        return 0;
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    SV_AUTO_FREE char *cache = sv_path_join(parent, "__pycache__");
    SV_AUTO(sv_strings) names = {0};
    if (sv_dir_list(input->base, cache, &names) < 0)
        return 0;

    const char *module = sv_path_name(path);
    for (size_t i = 0; i < names.count; i++) {
        SV_AUTO_FREE char *stale = sv_path_join(cache, names.items[i]);
        if (strncmp(names.items[i], module, strlen(module) - strlen("py")) == 0 &&
            input->trees.write(workspace, stale, 0, NULL, 0, err) < 0)
            return -1;
    }
    return 0;
}

static int install(const sv_exam *exam, sv_workspace *workspace, sv_error *err)
{
    const sv_trees *trees = &exam->input->trees;
    static const char archive[] = SV_JOB_EXCHANGE "/" SV_SETUP_ARCHIVE;
    sv_job job = {
        .argv = (const char *const[]){"tar", "-x", "--no-same-owner", "-f", archive, NULL},
        .exchange = exam->installed,
        .timeout_ms = DEFAULT_TIMEOUT_MS,
        .output_limit = MAX_OUTPUT,
        .merge_output = true,
    };
    SV_AUTO(sv_job_result) result = {0};
    if (trees->run(trees->context, workspace, &job, &result, err) < 0)
        return -1;
    if (result.ending != SV_JOB_EXITED || result.exit_code != 0)
        return sv_error_set(err, SV_EXIT_FAILED, "cannot unpack what the setup check made: %.300s",
                            sv_buf_text(&result.output));
    return 0;
}

static int become_candidate(const sv_exam *exam, sv_workspace *workspace, sv_error *err)
{
    const sv_score_input *input = exam->input;
    /* First, so that nothing which setup wrote can stand in for the candidate's own files. */
    if (exam->installed && install(exam, workspace, err) < 0)
        return -1;

    SV_AUTO_FREE size_t *all = sv_alloc((input->file_count + 1) * sizeof(*all));
    for (size_t i = 0; i < input->file_count; i++) {
        all[i] = i;
        if (drop_bytecode(input, workspace, input->files[i].path, err) < 0)
            return -1;
    }
    return input->trees.apply(workspace, all, input->file_count, err);
}

static int open_side(const sv_exam *exam, sv_tree_side side, sv_workspace **opened, sv_error *err)
{
    const sv_trees *trees = &exam->input->trees;
    sv_workspace *workspace;
    if (trees->open(trees->context, &workspace, err) < 0)
        return -1;
    if (side == SV_SIDE_CANDIDATE && become_candidate(exam, workspace, err) < 0) {
        trees->close(workspace);
        return -1;
    }
    *opened = workspace;
    return 0;
}

/* Removals go first, as a file may be in the way of another's directory. */
static int write_overrides(const sv_exam *exam, sv_workspace *workspace, const sv_variant *variant,
                           bool undo, sv_error *err)
{
    for (int removing = 1; removing >= 0; removing--) {
        for (size_t i = 0; i < variant->override_count; i++) {
            const sv_override *override = &variant->overrides[i];
            const sv_score_side *own =
                variant->side == SV_SIDE_BASE ? &override->file->before : &override->file->after;
            const sv_score_side *side = undo ? own : &override->contents;
            if ((side->mode == 0) == removing &&
                exam->input->trees.write(workspace, override->file->path, side->mode, side->data,
                                         side->data ? side->size : 0, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int build_and_execute(const sv_exam *exam, sv_workspace *workspace, const sv_check *check,
                             const sv_variant *variant, bool build, sv_outcome *outcome,
                             sv_error *err)
{
    for (size_t i = 0; build && i < exam->plan.count; i++) {
        const sv_check *builder = &exam->plan.checks[i];
        if (builder->kind != SV_CHECK_BUILD)
            continue;
        if (execute(exam, workspace, builder, &(sv_variant){0}, outcome, err) < 0)
            return -1;
        if (!sv_outcome_succeeded(outcome) && builder->related) {
            outcome->unbuilt = true;
            return 0;
        }
        sv_outcome_free(outcome);
    }
    return execute(exam, workspace, check, variant, outcome, err);
}

/* Whether runs share a workspace. */
static bool reuses(const sv_exam *exam)
{
    return exam->plan.compiles || exam->installed || sv_plan_has(&exam->plan, SV_CHECK_BUILD);
}

static int run_in_kept(sv_exam *exam, const sv_check *check, const sv_variant *variant,
                       sv_outcome *outcome, sv_error *err)
{
    sv_workspace **workspace = &exam->kept[variant->side];
    bool *built = &exam->built[variant->side];
    if (!*workspace && open_side(exam, variant->side, workspace, err) < 0)
        return -1;

    bool altered = variant->override_count > 0;
    bool build = exam->build_works && !variant->bare && (altered || !*built);
    if (write_overrides(exam, *workspace, variant, false, err) < 0 ||
        build_and_execute(exam, *workspace, check, variant, build, outcome, err) < 0)
        return -1;
    *built = !altered && !outcome->unbuilt && (build || *built);
    return write_overrides(exam, *workspace, variant, true, err);
}

/* A check may need what an earlier one left in the workspace, and would fail on the base for the
 * lack of it. That would excuse the candidate. */
static int catch_up(sv_exam *exam, sv_error *err)
{
    SV_AUTO_FREE sv_spared *spared = SV_STEAL(exam->spared);
    size_t count = exam->spared_count;
    exam->spared_count = 0;
    for (size_t i = 0; i < count; i++) {
        SV_AUTO(sv_outcome) outcome = {0};
        sv_variant variant = {.side = SV_SIDE_BASE, .bare = spared[i].bare};
        if (run_in_kept(exam, spared[i].check, &variant, &outcome, err) < 0)
            return -1;
    }
    return 0;
}

static int really_run(sv_exam *exam, const sv_check *check, const sv_variant *variant,
                      sv_outcome *outcome, sv_error *err)
{
    if (variant->side == SV_SIDE_BASE && catch_up(exam, err) < 0)
        return -1;
    if (variant->warm || reuses(exam))
        return run_in_kept(exam, check, variant, outcome, err);

    sv_workspace *workspace;
    if (open_side(exam, variant->side, &workspace, err) < 0)
        return -1;
    int status = write_overrides(exam, workspace, variant, false, err);
    if (status == 0)
        status = execute(exam, workspace, check, variant, outcome, err);
    exam->input->trees.close(workspace);
    return status;
}

/* A kept workspace has a history that no key describes. The plain base's is always the same. */
static bool has_key(const sv_exam *exam, const sv_variant *variant)
{
    bool plain_base = variant->side == SV_SIDE_BASE && variant->override_count == 0;
    return exam->input->base_stamp && !variant->warm && (plain_base || !reuses(exam));
}

static int recall(sv_exam *exam, const sv_check *check, const sv_variant *variant,
                  const sv_hash *key, sv_outcome *outcome, sv_error *err)
{
    SV_AUTO_CLOSE int scratch = clear_exchange(exam->input, err);
    if (scratch < 0)
        return -1;
    SV_AUTO_CLOSE int exchange = open_exchange(exam->input);
    if (!sv_runs_recall(exam->input, key, time_limit(check, variant), exchange, &outcome->job))
        return 0;
    interpret(check, scratch, outcome);
    outcome->reused = true;
    if (reuses(exam))
        *SV_APPEND(exam->spared, exam->spared_count) = (sv_spared){check, variant->bare};
    return 0;
}

int sv_exam_run(sv_exam *exam, const sv_check *check, const sv_variant *variant,
                sv_outcome *outcome, sv_error *err)
{
    if (!has_key(exam, variant))
        return really_run(exam, check, variant, outcome, err);

    sv_hash key = sv_run_key(exam, check, variant);
    bool first = sv_runs_ask(&exam->runs, &key, variant->side) && !variant->fresh;
    if (first && recall(exam, check, variant, &key, outcome, err) < 0)
        return -1;
    if (outcome->reused)
        return 0;
    if (really_run(exam, check, variant, outcome, err) < 0)
        return -1;
    SV_AUTO_CLOSE int exchange = open_exchange(exam->input);
    if (first || !sv_outcome_passed(outcome))
        sv_runs_note(&exam->runs, exam->input, &key, first && !variant->hasty, exchange, outcome);
    return 0;
}

int sv_exam_run_side(sv_exam *exam, const sv_check *check, sv_tree_side side, sv_outcome *outcome,
                     sv_error *err)
{
    sv_exam_announce(exam, "%s on the %s: %s", sv_check_names[check->kind],
                     side == SV_SIDE_BASE ? "base" : "candidate", check->command);
    sv_variant variant = {.side = side, .bare = check->kind == SV_CHECK_BUILD};
    return sv_exam_run(exam, check, &variant, outcome, err);
}
