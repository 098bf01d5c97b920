/* The build. The base is built only if the candidate's fails, or when its tests need it. */
#include "scorer/checks/catalog.h"
#include "scorer/steps.h"

static int judge_failure(sv_exam *exam, const sv_check *check, const sv_outcome *candidate,
                         sv_error *err)
{
    SV_AUTO(sv_outcome) base = {0};
    if (sv_exam_run_side(exam, check, SV_SIDE_BASE, &base, err) < 0)
        return -1;
    if (!sv_outcome_succeeded(&base)) {
        sv_exam_record(exam, check, candidate, SV_RESULT_UNMEASURED);
        if (check->related)
            sv_exam_note_unmeasured(exam, check, candidate);
        return 0;
    }
    if (sv_setup_excuses(exam, candidate, &base)) {
        sv_exam_record(exam, check, candidate, SV_RESULT_UNMEASURED);
        exam->lacks_dependency = true;
        return 0;
    }

    int line;
    SV_AUTO_FREE char *gist = sv_outcome_gist(candidate->text);
    SV_AUTO_FREE char *path = sv_exam_locate(exam, gist, &line);
    SV_AUTO_FREE char *ending = sv_outcome_describe(candidate);
    sv_report_add(exam->report, &sv_checks_rules[SV_CHECKS_BUILD_BROKEN], path, line,
                  "the build is broken: `%s` %s", check->command, ending);
    sv_exam_record(exam, check, candidate, sv_outcome_failure(candidate));
    return 0;
}

int sv_build_run(sv_exam *exam, sv_error *err)
{
    bool works = sv_plan_has(&exam->plan, SV_CHECK_BUILD);
    for (size_t i = 0; i < exam->plan.count; i++) {
        const sv_check *check = &exam->plan.checks[i];
        if (check->kind != SV_CHECK_BUILD)
            continue;
        SV_AUTO(sv_outcome) candidate = {0};
        if (sv_exam_run_side(exam, check, SV_SIDE_CANDIDATE, &candidate, err) < 0)
            return -1;
        if (sv_outcome_succeeded(&candidate)) {
            sv_exam_record(exam, check, &candidate, SV_RESULT_PASSED);
            continue;
        }
        works = works && !check->related;
        if (judge_failure(exam, check, &candidate, err) < 0)
            return -1;
    }
    exam->build_works = exam->built[SV_SIDE_CANDIDATE] = works;
    return 0;
}
