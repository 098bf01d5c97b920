#include "gate/calibrate/calibrate.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gate/calibrate/stage.h"
#include "gate/calibrate/versions.h"
#include "gate/scratch.h"
#include "lib/clock.h"
#include "lib/config.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"

/* In the scratch directory. */
#define TREE "tree"
#define STATE "state"
#define RESULT "result.json"

#define ORPHAN_PATIENCE_MS 5000
#define ORPHAN_POLL_US 2000

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

typedef struct {
    const sv_calibration *options;
    sv_stage stage;
    int scratch;
    sigset_t stoppers; /* blocked, with SIGCHLD, for as long as there are scratch files */
    sigset_t original;
    int stopped_by;
} run;

static void list_regular(const sv_map *files, sv_strings *paths)
{
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(files, &cursor));)
        if (S_ISREG(((const sv_blob *)entry->value)->mode))
            sv_strings_add(paths, entry->key);
    sv_strings_sort(paths);
}

static int examine(const run *self, const sv_revision *step, const char *label, cJSON *commit,
                   sv_error *err)
{
    SV_AUTO(sv_project) staged = {0};
    SV_AUTO(sv_draft) draft = {0};
    SV_AUTO(sv_strings) base_files = {0};
    SV_AUTO(sv_strings) files = {0};
    if (sv_revision_draft(self->stage.mainline, step, &draft, err) < 0 ||
        sv_stage_enter(&self->stage, step, &staged, err) < 0)
        return -1;
    draft.base = staged.fd;
    list_regular(&step->before, &base_files);
    list_regular(&step->after, &files);
    const sv_versions versions = {
        .project = &staged,
        .commit = &draft,
        .base_files = &base_files,
        .files = &files,
        .subject = sv_json_get_text(commit, "subject"),
        .seed = sv_table_hash_text(0, sv_json_get_text(commit, "commit")),
        .merged_only = self->options->merged_only,
        .listener = &self->options->listener,
        .label = label,
    };
    return sv_versions_score(&versions, commit, err);
}

static _Noreturn void work(const run *self, pid_t parent, const sv_revision *step,
                           const char *label, cJSON *commit)
{
    sv_error err = {0};
    if (!sv_process_bind(parent, SIGKILL))
        _exit(EXIT_FAILURE);
    sigprocmask(SIG_SETMASK, &self->original, NULL);
    if (examine(self, step, label, commit, &err) < 0) {
        sv_json_add_text(commit, "error", err.message);
        sv_json_add_text(commit, "remedy", *err.remedy ? err.remedy : NULL);
    }
    char *text = sv_json_print(commit);
    _exit(sv_file_replace(self->scratch, RESULT, text, strlen(text), 0600, SV_FILE_ATOMIC) < 0);
}

/* A killed worker's jails and servers end by themselves, but may write until they have. */
static void reap_orphans(void)
{
    int64_t deadline = sv_time_monotonic_ms() + ORPHAN_PATIENCE_MS;
    for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0 && sv_time_monotonic_ms() < deadline;)
        if (pid == 0)
            usleep(ORPHAN_POLL_US);
}

static int await(run *self, pid_t worker)
{
    int status = 0;
    while (waitpid(worker, &status, WNOHANG) == 0) {
        int received = sigwaitinfo(&self->stoppers, NULL);
        if (received > 0 && received != SIGCHLD) {
            self->stopped_by = received;
            kill(worker, SIGKILL);
        }
    }
    /* Ctrl-C reaches both of us, and may have ended the worker first. */
    if (WIFSIGNALED(status) && !self->stopped_by && sigismember(&self->stoppers, WTERMSIG(status)))
        self->stopped_by = WTERMSIG(status);
    if (WIFSIGNALED(status))
        reap_orphans();
    return status;
}

static int score_commit(run *self, const sv_revision *step, cJSON *commits, sv_error *err)
{
    SV_AUTO_JSON cJSON *commit = cJSON_CreateObject();
    sv_json_add_text(commit, "commit", git_oid_tostr_s(git_commit_id(step->commit)));
    sv_json_add_text(commit, "subject", git_commit_summary(step->commit) ?: "");
    SV_AUTO_FREE char *label = sv_format("%d/%" PRIu64 " %.8s", cJSON_GetArraySize(commits) + 1,
                                         self->options->count, sv_json_get_text(commit, "commit"));
    int result = sv_dir_remove(self->scratch, TREE);
    if (result < 0 || (result = sv_dir_remove(self->scratch, RESULT)) < 0)
        return sv_error_errno(err, result, "cannot remove %s", self->stage.tree);
    sv_listener_progress(&self->options->listener, "%s: writing its parent", label);

    pid_t parent = getpid();
    fflush(NULL);
    pid_t worker = fork();
    if (worker < 0)
        return sv_error_errno(err, errno, "cannot start a process");
    if (worker == 0)
        work(self, parent, step, label, commit);
    int status = await(self, worker);
    if (self->stopped_by)
        return sv_error_set(err, SV_EXIT_FAILED, "calibration was interrupted");

    SV_AUTO(sv_buf) text = {0};
    (void)sv_file_read(self->scratch, RESULT, SIZE_MAX / 2, &text);
    cJSON *scored = cJSON_Parse(sv_buf_text(&text));
    if (!scored) {
        scored = SV_STEAL(commit);
        sv_json_add_text(scored, "error",
                         WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                             : "its result could not be written");
    }
    cJSON_AddItemToArray(commits, scored);
    if (self->options->scored)
        self->options->scored(scored);
    return 0;
}

static int score_commits(run *self, sv_mainline *mainline, cJSON *commits, sv_error *err)
{
    for (uint64_t done = 0; done < self->options->count; done++) {
        SV_AUTO(sv_revision) step = {0};
        if (sv_mainline_next(mainline, &step, err) < 0)
            return -1;
        if (!step.commit)
            break;
        if (score_commit(self, &step, commits, err) < 0)
            return -1;
    }
    if (commits->child)
        return 0;
    sv_error_set(err, SV_EXIT_USAGE, "no commit there both has a parent and changes a file");
    return sv_error_remedy(err, "if this is a shallow clone, run `git fetch --deepen 50`");
}

/* The scratch directory lies beside the projects' state, where a later run sweeps it away should
 * this one be killed. */
static int score_in_scratch(run *self, sv_mainline *mainline, cJSON *commits, sv_error *err)
{
    char *root = self->stage.project->state_root;
    SV_AUTO_CLOSE int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const sv_project nobody = {.state_path = root, .state_fd = fd};
    SV_AUTO(sv_scratch) scratch = {0};
    sv_scratch_sweep(&nobody);
    if (sv_scratch_open(&nobody, &scratch, err) < 0)
        return -1;
    SV_AUTO_FREE char *tree = sv_path_join(scratch.path, TREE);
    SV_AUTO_FREE char *state = sv_path_join(scratch.path, STATE);
    if (mkdir(state, 0700) < 0)
        return sv_error_errno(err, errno, "cannot make %s", state);
    self->scratch = scratch.fd;
    self->stage.tree = tree;
    self->stage.state = state;
    return score_commits(self, mainline, commits, err);
}

static void hold_signals(run *self)
{
    self->stoppers = sv_process_heeded(stopping_signals, SV_COUNT(stopping_signals));
    sigaddset(&self->stoppers, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &self->stoppers, &self->original);
}

int sv_calibrate(const sv_project *project, const sv_calibration *options, cJSON *document,
                 sv_error *err)
{
    SV_AUTO(sv_config) config = {0};
    SV_AUTO(sv_mainline) mainline = {0};
    SV_AUTO(sv_strings) environment = {0};
    if (sv_config_load(project->fd, &config, err) < 0 ||
        sv_mainline_open(project, options->revision, &mainline, err) < 0 ||
        sv_stage_find_environment(project, &mainline, &environment, err) < 0)
        return -1;
    cJSON *borrowed = cJSON_AddArrayToObject(document, "environment");
    for (size_t i = 0; i < environment.count; i++)
        cJSON_AddItemToArray(borrowed, sv_json_text(environment.items[i]));
    cJSON *commits = cJSON_AddArrayToObject(document, "commits");

    run self = {.options = options,
                .stage = {.project = project, .mainline = &mainline, .environment = &environment}};
    hold_signals(&self);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int result = score_in_scratch(&self, &mainline, commits, err);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    if (self.stopped_by)
        raise(self.stopped_by);
    sigprocmask(SIG_SETMASK, &self.original, NULL);
    if (result == 0)
        cJSON_AddItemToObject(document, "summary", sv_calibration_summarize(commits));
    return result;
}
