#include "scorer/checks/outcome.h"

#include <signal.h>
#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/checks/command.h"
#include "scorer/source/scan.h"

#define MAX_GIST 200
#define MAX_RESULT_FILES 64U
#define MAX_RESULT_SIZE (32U << 20)

#define CLOSING_LINE                                                                               \
    "^(?:Ran \\d+ tests? in |1\\.\\.\\d+|test result: |\\d+% tests "                               \
    "passed)|\"Action\":\"(?:pass|fail)\""
/* What make and the usual runners print for a failure. */
#define FAILURE_LINE                                                                               \
    "^(?:g?make(?:\\[\\d+\\])?: \\*\\*\\* |not ok\\b(?!.*# "                                       \
    "*(?i:todo|skip))|={70}\\n(?:FAIL|ERROR): |--- FAIL: |test .* \\.\\.\\. FAILED)"
/* What make and npm add after the words of the program that failed. */
#define TRAILER                                                                                    \
    "^(?:g?make(?:\\[\\d+\\])?: (?:\\*\\*\\* \\[|Target |(?:Leav|Enter)ing )|npm (?:ERR!|error) "  \
    "(?:Lifecycle|Test failed|code |path |command |workspace |location |A complete log)).*"

static char *plain_text(const sv_buf *output)
{
    SV_AUTO_FREE char *text = sv_text_to_utf8(sv_buf_text(output), output->size);
    return sv_scan_without("\\e\\[[\\d;]*[mK]|\\r(?=\\n)", text, strlen(text));
}

void sv_outcome_read_text(sv_outcome *outcome, const char *pass_pattern)
{
    outcome->text = plain_text(&outcome->job.output);
    sv_buf_free(&outcome->job.output);
    outcome->missed_pattern = pass_pattern && !sv_scan_finds(pass_pattern, outcome->text);
}

/* A runner that only writes a file would leave the report with no output to show. */
static void show_failures(sv_outcome *outcome)
{
    sv_buf text = {0};
    sv_buf_add_text(&text, outcome->text);
    for (size_t i = 0; i < outcome->tests.count; i++)
        if (outcome->tests.items[i]->detail)
            sv_buf_printf(&text, "FAIL: %s\n%s\n", outcome->tests.items[i]->name,
                          outcome->tests.items[i]->detail);
    free(outcome->text);
    outcome->text = sv_text_to_utf8(sv_buf_text(&text), text.size);
    sv_buf_free(&text);
}

void sv_outcome_read_results(sv_outcome *outcome, int root, const char *exchange,
                             const char *package)
{
    SV_AUTO(sv_strings) names = {0};
    sv_dir_list(root, exchange, &names);
    for (size_t i = 0; i < SV_MIN(names.count, MAX_RESULT_FILES); i++) {
        bool junit = sv_text_ends(names.items[i], SV_RESULTS_JUNIT);
        SV_AUTO_FREE char *path = sv_path_join(exchange, names.items[i]);
        SV_AUTO(sv_buf) data = {0};
        if ((!junit && !sv_text_ends(path, SV_RESULTS_JEST)) ||
            sv_file_read(root, path, MAX_RESULT_SIZE, &data) < 0)
            continue;
        outcome->reports++;
        (junit ? sv_tests_read_junit : sv_tests_read_jest)(&outcome->tests, sv_buf_text(&data),
                                                           data.size);
    }
    outcome->reports += sv_scan_count(CLOSING_LINE, outcome->text);
    if (outcome->tests.count == 0 && !outcome->tests.unfinished)
        sv_tests_read_output(&outcome->tests, outcome->text);
    else if (!sv_scan_finds("(?i)\\bfailed\\b", outcome->text))
        show_failures(outcome);

    for (size_t i = 0; i < outcome->tests.count; i++) {
        sv_test *test = outcome->tests.items[i];
        SV_AUTO_FREE char *named = SV_STEAL(test->path);
        if (named && *named != '/')
            test->path = sv_path_join(package, named);
    }
}

/* The shell reports a child that a signal ended as 128 + N. */
static bool crashed(const sv_job_result *job)
{
    static const int signals[] = {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV, SIGSYS};
    for (size_t i = 0; i < SV_COUNT(signals); i++)
        if (job->exit_code == 128 + signals[i])
            return true;
    return job->ending == SV_JOB_SIGNALLED;
}

bool sv_outcome_finished(const sv_outcome *outcome)
{
    return outcome->job.ending == SV_JOB_EXITED && !crashed(&outcome->job) && !outcome->unbuilt &&
           !outcome->tests.unfinished;
}

bool sv_outcome_succeeded(const sv_outcome *outcome)
{
    return sv_outcome_finished(outcome) && outcome->job.exit_code == 0 && !outcome->missed_pattern;
}

bool sv_outcome_passed(const sv_outcome *outcome)
{
    return sv_outcome_succeeded(outcome) && outcome->tests.totals[SV_TEST_FAILED] == 0;
}

bool sv_outcome_lacks_program(const sv_outcome *outcome)
{
    return outcome->job.ending == SV_JOB_NOT_FOUND ||
           (outcome->job.exit_code == 127 && outcome->tests.count == 0);
}

size_t sv_outcome_count_new_failures(const sv_outcome *now, const sv_outcome *before)
{
    size_t count = 0;
    for (size_t i = 0; i < now->tests.count; i++)
        count += sv_test_newly_fails(now->tests.items[i], &before->tests);
    return count;
}

bool sv_outcome_worse(const sv_outcome *now, const sv_outcome *before)
{
    if (sv_outcome_count_new_failures(now, before) > 0)
        return true;
    if (sv_outcome_succeeded(before) && !sv_outcome_succeeded(now))
        return true;
    if (before->tests.totals[SV_TEST_PASSED] > 0 && now->tests.count == 0)
        return true;
    /* Of several programs only one may be read, and its old failure already sets the status. */
    if (!sv_outcome_succeeded(now) && sv_outcome_finished(before) && before->tests.count > 0 &&
        sv_scan_count(FAILURE_LINE, now->text) > sv_scan_count(FAILURE_LINE, before->text))
        return true;
    return sv_outcome_finished(before) && !sv_outcome_finished(now);
}

sv_result sv_outcome_failure(const sv_outcome *outcome)
{
    if (outcome->job.ending == SV_JOB_TIMED_OUT)
        return SV_RESULT_TIMED_OUT;
    return sv_outcome_finished(outcome) ? SV_RESULT_FAILED : SV_RESULT_CRASHED;
}

const char *sv_outcome_detail(const sv_outcome *outcome, const sv_test *test)
{
    bool says_why = test->detail && !sv_scan_finds("^ +exitCode: ", test->detail);
    return says_why ? test->detail : outcome->text;
}

bool sv_outcome_worse_only_by(const sv_outcome *now, const sv_outcome *before, const char *pattern)
{
    if (sv_outcome_count_new_failures(now, before) == 0)
        return sv_outcome_worse(now, before) && sv_scan_finds(pattern, now->text);
    for (size_t i = 0; i < now->tests.count; i++) {
        const sv_test *test = now->tests.items[i];
        if (sv_test_newly_fails(test, &before->tests) &&
            !sv_scan_finds(pattern, sv_outcome_detail(now, test)))
            return false;
    }
    return true;
}

char *sv_outcome_gist(const char *text)
{
    static const char *const telling[] = {
        "^(?:E +|# )?([\\w.]*(?:Error|Exception)\\b(?: \\[\\w+\\])?: .*)",
        "\\A(assert .*)",
        "^ *(expected: (?:\\|-\\n)?.*\\n *actual: (?:\\|-\\n)?.*)",
        "^ *error: \\|-?\\n *(.*)",
        "^ *+(?!at )(.*(?:\\berror\\b|not found|No module named|[Aa]ssert|panicked).*)",
        "^\\h*+(\\S.*+)\\s*+\\z",
    };
    SV_AUTO_FREE char *own = text ? sv_scan_without(TRAILER, text, strlen(text)) : NULL;
    for (size_t i = 0; i < SV_COUNT(telling); i++) {
        SV_AUTO_FREE char *line = sv_scan_first(telling[i], sv_scan_finds("\\S", own) ? own : text);
        if (!line)
            continue;
        sv_buf gist = {0};
        SV_AUTO(sv_scan) words = sv_scan_start("(?<!\\S)(?!\\|-)\\S+", line, strlen(line));
        while (sv_scan_next(&words) && gist.size + words.end - words.start < MAX_GIST)
            sv_buf_printf(&gist, "%s%.*s", gist.size ? " " : "", (int)(words.end - words.start),
                          line + words.start);
        return sv_buf_steal(&gist);
    }
    return sv_strdup("");
}

char *sv_outcome_describe(const sv_outcome *outcome)
{
    const sv_job_result *job = &outcome->job;
    if (job->ending == SV_JOB_TIMED_OUT)
        return sv_format("timed out after %.0f s", (double)job->wall_ms / 1000);
    if (job->ending == SV_JOB_FLOODED)
        return sv_format("was stopped for %s", job->excess ?: "printing too much");
    if (crashed(job))
        return sv_format("crashed (%s)", strsignal(job->exit_code - 128));
    if (job->exit_code == 0 && outcome->missed_pattern)
        return sv_strdup("printed nothing that matches passPattern");
    if (job->exit_code == 0 && outcome->tests.unfinished)
        return sv_strdup("exited with status 0 before its tests were over");
    if (job->exit_code == 0)
        return sv_strdup("exited with status 0 and reported no passing test");

    SV_AUTO_FREE char *gist = sv_outcome_gist(outcome->text);
    return sv_format("%s with status %d%s%s",
                     outcome->unbuilt ? "could not run, as the build ended" : "exited",
                     job->exit_code, *gist ? ": " : "", gist);
}

void sv_outcome_free(sv_outcome *outcome)
{
    sv_job_result_free(&outcome->job);
    sv_tests_free(&outcome->tests);
    free(outcome->text);
    *outcome = (sv_outcome){0};
}
