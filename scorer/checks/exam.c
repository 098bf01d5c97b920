/* What every check needs in order to report. */
#include "scorer/checks/exam.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/checks/catalog.h"
#include "scorer/source/scan.h"

#define MAX_KEPT_OUTPUT 8192

int sv_suite_patience(const sv_suite *suite)
{
    int64_t usual_ms = SV_MAX(suite->base.job.wall_ms, suite->candidate.job.wall_ms);
    return (int)SV_MIN(10000 + 5 * usual_ms, (int64_t)INT32_MAX);
}

void sv_exam_announce(const sv_exam *exam, const char *format, ...)
{
    if (!exam->input->progress)
        return;
    char step[256];
    va_list args;
    va_start(args, format);
    vsnprintf(step, sizeof(step), format, args);
    va_end(args);
    exam->input->progress(exam->input->progress_context, step);
}

static char *end_of(const char *text)
{
    size_t size = strlen(text);
    if (size <= MAX_KEPT_OUTPUT)
        return sv_strdup(text);
    const char *cut = text + size - MAX_KEPT_OUTPUT;
    const char *newline = strchr(cut, '\n');
    if (newline && newline[1])
        cut = newline + 1;
    return sv_text_to_utf8(cut, strlen(cut));
}

void sv_exam_record(sv_exam *exam, const sv_check *check, const sv_outcome *outcome,
                    sv_result result)
{
    *SV_APPEND(exam->report->checks, exam->report->check_count) = (sv_check_result){
        .name = sv_strdup(sv_check_names[check->kind]),
        .command = sv_strdup(check->command),
        .result = result,
        .exit_code = outcome->job.exit_code,
        .time_ms = outcome->job.wall_ms,
        .reused = outcome->reused,
        .passed = outcome->tests.totals[SV_TEST_PASSED],
        .failed = outcome->tests.totals[SV_TEST_FAILED],
        .skipped = outcome->tests.totals[SV_TEST_SKIPPED],
        .output = end_of(outcome->text ? outcome->text : ""),
    };
}

void sv_exam_note_unmeasured(sv_exam *exam, const sv_check *check, const sv_outcome *outcome)
{
    SV_AUTO_FREE char *ending = sv_outcome_describe(outcome);
    const char *kind = sv_check_names[check->kind];
    sv_finding *finding = sv_report_add(exam->report, &sv_checks_rules[SV_CHECKS_UNMEASURED], NULL,
                                        0, "the %s check says nothing about this change: `%s` %s",
                                        kind, check->command, ending);
    sv_finding_suggest(finding, "make it work on the real tree, or set checks.%s in %s", kind,
                       SV_CONFIG_PATH);
    if (check->kind == SV_CHECK_BENCHMARK)
        finding->component = SV_COMPONENT_PERFORMANCE;
}

int sv_exam_share(const sv_exam *exam, sv_check_kind kind)
{
    static const int weights[SV_CHECK_KINDS] = {
        [SV_CHECK_UNIT] = 10,
        [SV_CHECK_INTEGRATION] = 8,
        [SV_CHECK_LINT] = 4,
        [SV_CHECK_TYPES] = 3,
    };
    int total = 0;
    for (size_t other = 0; other < SV_CHECK_KINDS; other++)
        if (sv_plan_has(&exam->plan, (sv_check_kind)other))
            total += weights[other];
    int points = sv_components[SV_COMPONENT_TESTS].points;
    return total ? (points * weights[kind] + total / 2) / total : 0;
}

static bool in_project(const sv_exam *exam, const char *path)
{
    for (size_t i = 0; i < exam->subjects.count; i++)
        if (strcmp(exam->subjects.items[i].path, path) == 0)
            return true;
    return sv_strings_contain(exam->input->base_files, path);
}

char *sv_exam_locate(const sv_exam *exam, const char *text, int *line)
{
    SV_AUTO(sv_scan) scan = sv_scan_start(
        "(?<![^\\s\"'(:])(?:\\./|//(?=/))?([^\\s\"'():]++)(?::|\\(|\", line )(\\d{1,8})", text,
        strnlen(text, 1U << 16));
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *named = sv_scan_group(&scan, 1);
        SV_AUTO_FREE char *number = sv_scan_group(&scan, 2);
        const char *path =
            *named == '/' ? sv_path_beneath(named, exam->input->project_path) : named;
        if (path && in_project(exam, path)) {
            *line = (int)strtol(number, NULL, 10);
            return sv_strdup(path);
        }
    }
    *line = 0;
    return NULL;
}

void sv_exam_free(sv_exam *exam)
{
    for (size_t side = 0; side < SV_SIDES; side++)
        if (exam->kept[side])
            exam->input->trees.close(exam->kept[side]);
    for (size_t i = 0; i < exam->suite_count; i++) {
        sv_outcome_free(&exam->suites[i].base);
        sv_outcome_free(&exam->suites[i].candidate);
        sv_outcome_free(&exam->suites[i].old_tests);
    }
    sv_runs_finish(&exam->runs, exam->input);
    free(exam->spared);
    free(exam->suites);
    free(exam->installed);
    sv_plan_free(&exam->plan);
    sv_subjects_free(&exam->subjects);
    *exam = (sv_exam){0};
}
