/* The setup check, and dependencies that the change declares but nobody installed.
 *
 * Setup sees the base with only the changed manifests and lockfiles, so they and the command
 * decide what it makes. That is archived, cached under their hash, and unpacked into each
 * workspace of the candidate.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "scorer/checks/catalog.h"
#include "scorer/source/scan.h"
#include "scorer/steps.h"

#define CACHE "cache/setup"
#define INSTALLED "installed"
#define ARCHIVE INSTALLED "/" SV_SETUP_ARCHIVE
#define TIMEOUT_MS (900 * 1000)
#define MAX_MISSING 32

/* The pause lets a coarse clock move past the stamp. */
static const char archiving_script[] =
    "exchange=" SV_JOB_EXCHANGE "\n"
    ": >.sentvibe-setup && sleep 0.02 && sh -c \"$1\" &&\n"
    "find . -mindepth 1 -cnewer .sentvibe-setup -print0 >$exchange/made &&\n"
    "tar -c --null --no-recursion -T $exchange/made -f $exchange/" SV_SETUP_ARCHIVE;

static bool declares_dependencies(sv_role role)
{
    return role == SV_ROLE_MANIFEST || role == SV_ROLE_LOCKFILE;
}

static sv_hash_text cache_key(const sv_exam *exam, const sv_check *check)
{
    const sv_score_input *input = exam->input;
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add_text(&hasher, check->script);
    for (size_t i = 0; i < input->base_files->count; i++) {
        const char *path = input->base_files->items[i];
        SV_AUTO(sv_buf) text = {0};
        if (!declares_dependencies(sv_role_detect(path, NULL)) ||
            sv_file_read(input->base, path, SIZE_MAX / 2, &text) < 0)
            continue;
        sv_hasher_add_text(&hasher, path);
        sv_hasher_add_text(&hasher, sv_buf_text(&text));
    }
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (!declares_dependencies(subject->role))
            continue;
        sv_hasher_add_text(&hasher, subject->path);
        sv_hasher_add(&hasher, &subject->file->after.hash, sizeof(sv_hash));
    }
    sv_hash key = sv_hasher_finish(&hasher);
    return sv_hash_format(&key);
}

/* The copy appears whole or not at all. */
static bool copy_archive(int from_root, const char *from, int to_root, const char *to)
{
    struct stat st;
    SV_AUTO_FREE char *partial = sv_format("%s.%d", to, (int)getpid());
    SV_AUTO_CLOSE int source = sv_file_open(from_root, from, &st);
    if (source < 0)
        return false;
    SV_AUTO_CLOSE int target = sv_path_open(to_root, partial, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (target < 0)
        return false;
    ssize_t sent;
    do
        sent = sendfile(target, source, NULL, 1U << 30);
    while (sent > 0);
    if (sent == 0 && fsync(target) == 0 && renameat(to_root, partial, to_root, to) == 0)
        return true;
    unlinkat(to_root, partial, 0);
    return false;
}

/* Only the latest is kept. Failing to keep it only costs time. */
static void remember(int state, const char *cached, int scratch)
{
    if (sv_dir_remove(state, CACHE) == 0 && sv_path_make_dirs(state, CACHE, 0700) == 0)
        copy_archive(scratch, ARCHIVE, state, cached);
}

static int run_on_manifests(const sv_exam *exam, const sv_job *job, sv_job_result *result,
                            sv_error *err)
{
    const sv_score_input *input = exam->input;
    SV_AUTO_FREE size_t *indexes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < exam->subjects.count; i++)
        if (declares_dependencies(exam->subjects.items[i].role))
            *SV_APPEND(indexes, count) = (size_t)(exam->subjects.items[i].file - input->files);

    sv_workspace *workspace;
    if (input->trees.open(input->trees.context, &workspace, err) < 0)
        return -1;
    int status = input->trees.apply(workspace, indexes, count, err);
    if (status == 0)
        status = input->trees.run(input->trees.context, workspace, job, result, err);
    input->trees.close(workspace);
    return status;
}

static int install(sv_exam *exam, const sv_check *check, const char *directory, bool *worked,
                   sv_error *err)
{
    sv_job job = {
        .argv = (const char *const[]){"sh", "-c", archiving_script, "sh", check->script, NULL},
        .exchange = directory,
        .timeout_ms = check->timeout_ms ? check->timeout_ms : TIMEOUT_MS,
        .output_limit = 32U << 20,
        .merge_output = true,
        .network = exam->input->allow_network,
    };
    SV_AUTO(sv_outcome) outcome = {0};
    sv_exam_announce(exam, "setup: %s", check->command);
    if (run_on_manifests(exam, &job, &outcome.job, err) < 0)
        return -1;
    sv_outcome_read_text(&outcome, check->pass_pattern);

    *worked = sv_outcome_succeeded(&outcome);
    sv_exam_record(exam, check, &outcome, *worked ? SV_RESULT_PASSED : SV_RESULT_FAILED);
    if (!*worked)
        sv_exam_note_unmeasured(exam, check, &outcome);
    return 0;
}

int sv_setup_run(sv_exam *exam, sv_error *err)
{
    const sv_score_input *input = exam->input;
    bool needed = false;
    for (size_t i = 0; i < exam->subjects.count; i++)
        needed = needed || declares_dependencies(exam->subjects.items[i].role);
    if (!needed || !sv_plan_has(&exam->plan, SV_CHECK_SETUP))
        return 0;

    SV_AUTO_CLOSE int scratch = open(input->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int made = scratch < 0 ? -errno : sv_path_make_dirs(scratch, INSTALLED, 0700);
    if (made < 0)
        return sv_error_errno(err, made, "cannot make a directory in %s", input->scratch);

    const sv_check *check = &exam->plan.checks[0];
    SV_AUTO_FREE char *directory = sv_path_join(input->scratch, INSTALLED);
    SV_AUTO_FREE char *cached = sv_format(CACHE "/%s.tar", cache_key(exam, check).text);
    bool worked = copy_archive(input->project_state, cached, scratch, ARCHIVE);
    if (!worked) {
        if (install(exam, check, directory, &worked, err) < 0)
            return -1;
        if (worked)
            remember(input->project_state, cached, scratch);
    }
    if (worked)
        exam->installed = SV_STEAL(directory);
    return 0;
}

/* Group 1 is the name that could not be found. */
static const char not_installed[] =
    "(?|No module named '(\\w+)'|Cannot find (?:module|package) '((?:@[\\w.-]+/)?\\w[\\w.-]*)|"
    "Failed to resolve import \"((?:@[\\w.-]+/)?\\w[\\w.-]*)|"
    "(?:no required module provides|missing go.sum entry for module providing) package "
    "([\\w.-]+/[\\w./-]+)|([\\w./-]+)@v\\S+: (?:Get|module lookup disabled|missing go.sum)|"
    "no matching package named `([\\w-]+)|failed to download `([\\w-]+))";

/* Python packages whose name does not hold the name of their module. */
static const char *const aliases[][2] = {
    {"PIL", "pillow"}, {"bs4", "beautifulsoup4"},   {"sklearn", "scikit.learn"},
    {"cv2", "opencv"}, {"skimage", "scikit.image"}, {"MySQLdb", "mysqlclient"},
};

static const struct {
    const char *manifests;
    const char *command;
} setup_lines[] = {
    {"package.json package-lock.json", "npm install"},
    {"requirements*.txt",
     "python3 -m venv --system-site-packages .venv && .venv/bin/pip install -r requirements.txt"},
    {"pyproject.toml setup.py setup.cfg",
     "python3 -m venv --system-site-packages .venv && .venv/bin/pip install -e ."},
    {"go.mod go.sum", "go mod download"},
    {"Cargo.toml Cargo.lock", "mkdir -p .cargo && cargo vendor >>.cargo/config.toml"},
};

static char *declaration_pattern(const char *name)
{
    for (size_t i = 0; i < SV_COUNT(aliases); i++)
        if (strcmp(name, aliases[i][0]) == 0)
            return sv_format("(?i)%s", aliases[i][1]);

    /* A Go package lies beneath the module that is declared: host/owner/name. */
    SV_AUTO_FREE char *module = sv_scan_first("\\A((?:[^/]+/){0,2}[^/]+)", name);
    sv_buf pattern = {0};
    sv_buf_add_text(&pattern, "(?i)");
    for (const char *c = module ? module : name; *c; c++)
        sv_buf_add_char(&pattern, *c == '_' ? '.' : *c);
    return sv_buf_steal(&pattern);
}

static const sv_subject *find_declaration(const sv_exam *exam, const char *name, int *line)
{
    SV_AUTO_FREE char *pattern = declaration_pattern(name);
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (declares_dependencies(subject->role) && (*line = sv_subject_line(subject, pattern)))
            return subject;
    }
    return NULL;
}

static void suggest_setup(sv_finding *finding, const char *manifest)
{
    for (size_t i = 0; i < SV_COUNT(setup_lines); i++)
        if (sv_globs_match(setup_lines[i].manifests, manifest))
            sv_finding_suggest(finding, "add {\"checks\": {\"setup\": \"%s\"}} to %s",
                               setup_lines[i].command, SV_CONFIG_PATH);
}

bool sv_setup_excuses(sv_exam *exam, const sv_outcome *now, const sv_outcome *before)
{
    if (exam->installed || !sv_outcome_worse_only_by(now, before, not_installed))
        return false;

    SV_AUTO(sv_buf) said = {0};
    sv_buf_add_text(&said, now->text);
    for (size_t i = 0; i < now->tests.count; i++)
        if (now->tests.items[i]->detail)
            sv_buf_add_text(&said, now->tests.items[i]->detail);

    SV_AUTO(sv_strings) names = {0};
    SV_AUTO(sv_scan) scan = sv_scan_start(not_installed, said.data, said.size);
    const sv_subject *manifest = NULL;
    int line = 0;
    while (sv_scan_next(&scan) && names.count < MAX_MISSING) {
        SV_AUTO_FREE char *name = sv_scan_group(&scan, 1);
        SV_AUTO_FREE char *complaint = sv_scan_group(&scan, 0);
        if (sv_strings_contain(&names, name) || strstr(before->text, complaint))
            continue;
        if (!(manifest = find_declaration(exam, name, &line)))
            return false;
        sv_strings_add(&names, name);
    }
    if (!manifest)
        return false;

    sv_finding *finding = sv_report_add(
        exam->report, &sv_checks_rules[SV_CHECKS_DEPENDENCY_NOT_INSTALLED], manifest->path, line,
        "the change is untested, because %s is not installed", names.items[names.count - 1]);
    if (!sv_plan_has(&exam->plan, SV_CHECK_SETUP))
        suggest_setup(finding, manifest->path);
    return true;
}
