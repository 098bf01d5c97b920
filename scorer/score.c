/* The order of scoring: cheap steps first, and none that could no longer alter the verdict. */
#include "scorer/score.h"

#include "scorer/catalog.h"
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/compiled.h"
#include "scorer/rules/rules.h"
#include "scorer/steps.h"

static bool blocked(const sv_exam *exam)
{
    return sv_report_ceiling(exam->report) <= SV_CAP_BLOCKED;
}

static int read_and_build(sv_exam *exam, sv_error *err)
{
    const sv_score_input *input = exam->input;
    sv_exam_announce(exam, "reading the change");
    if (sv_rules_check_syntax(input, exam->report, err) < 0 ||
        sv_rules_check_source(input, exam->report, err) < 0)
        return -1;
    if (blocked(exam))
        return 0;

    sv_readers_find(exam);
    if (sv_plan_make(input, &exam->subjects, &exam->plan, err) < 0)
        return -1;
    sv_judge_read(exam);
    sv_gaming_read(exam);
    if (sv_setup_run(exam, err) < 0 || sv_build_run(exam, err) < 0)
        return -1;
    return sv_compiled_check_c(exam, err);
}

static bool has_measured(const sv_exam *exam)
{
    for (size_t i = 0; i < exam->suite_count; i++)
        if (exam->suites[i].measured)
            return true;
    return false;
}

static int seek_witness(sv_exam *exam, sv_map *unsteady, sv_error *err)
{
    sv_report_finish(exam->report);
    if (exam->report->score > SV_CAP_REVIEW)
        return sv_witness_run(exam, unsteady, err);
    if (has_measured(exam) && sv_subjects_alter_code(&exam->subjects))
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_WITNESS_NOT_SOUGHT], NULL, 0,
                      "whether the tests notice the change was not tried, as it waits anyway");
    return 0;
}

static int run_checks(sv_exam *exam, sv_error *err)
{
    if (blocked(exam)) {
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TESTS_NOT_RUN], NULL, 0,
                      "no test was run, because the change is blocked whatever they say");
        return 0;
    }
    if (exam->lacks_dependency)
        return 0;
    SV_AUTO(sv_map) unsteady = {0};
    if (sv_suites_run(exam, &unsteady, err) < 0 || sv_compiled_check_others(exam, err) < 0)
        return -1;
    if (sv_report_ceiling(exam->report) <= SV_CAP_SANDBOX)
        return 0;
    /* These run for a change that waits anyway, too: its reviewer wants their answers. */
    if (sv_lint_run(exam, err) < 0 || sv_judge_run(exam, &unsteady, err) < 0 ||
        sv_performance_run(exam, err) < 0)
        return -1;
    return seek_witness(exam, &unsteady, err);
}

int sv_score_change(const sv_score_input *input, sv_report *report, sv_error *err)
{
    if (sv_catalog_switch_off(input->config, report, err) < 0)
        return -1;
    SV_AUTO(sv_exam) exam = {.input = input, .report = report};
    sv_subjects_collect(input, &exam.subjects);
    if (read_and_build(&exam, err) < 0 || run_checks(&exam, err) < 0)
        return -1;
    sv_report_finish(report);
    return 0;
}
