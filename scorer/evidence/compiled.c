#include "scorer/evidence/compiled.h"

#include <string.h>

#include "scorer/rules/rules.h"

/* Each question costs an incremental build. */
#define MAX_PROBES 12

typedef struct {
    sv_exam *exam;
    int probes;
} prober;

#define POISON "sentvibe asks who reads this file"

/* A command that still works when the file holds only an error never reads it. Tests may fail for
 * other reasons, so theirs must be that error. */
static int chokes(sv_exam *exam, const sv_check *check, const sv_score_file *file, sv_error *err)
{
    static const char poison[] = "#error " POISON "\n";
    const sv_override override = {
        file,
        {file->after.mode, sizeof poison - 1, poison, sv_hash_bytes(poison, sizeof poison - 1)}};
    bool builds = check->kind == SV_CHECK_BUILD;
    const sv_variant variant = {SV_SIDE_CANDIDATE, &override, .override_count = 1, .bare = builds};
    SV_AUTO(sv_outcome) outcome = {0};
    if (sv_exam_run(exam, check, &variant, &outcome, err) < 0)
        return -1;
    return outcome.job.ending == SV_JOB_EXITED && !sv_outcome_succeeded(&outcome) &&
           (builds || strstr(outcome.text, POISON));
}

static int compiles(void *context, const sv_score_file *file, bool or_tests, sv_error *err)
{
    prober *p = context;
    if (p->probes++ >= MAX_PROBES)
        return 0;
    sv_exam_announce(p->exam, "seeing whether the project compiles %s", file->path);
    int found = 0;
    for (size_t i = 0; i < p->exam->plan.count && found == 0; i++) {
        const sv_check *check = &p->exam->plan.checks[i];
        if (check->kind == SV_CHECK_BUILD ? p->exam->build_works
                                          : or_tests && sv_check_runs_tests(check))
            found = chokes(p->exam, check, file, err);
    }
    return found;
}

int sv_compiled_check_c(sv_exam *exam, sv_error *err)
{
    if (sv_report_ceiling(exam->report) <= SV_CAP_BLOCKED)
        return 0;
    const sv_builder builder = {&(prober){exam, 0}, compiles};
    return sv_rules_check_compiled(exam->input, &builder, exam->report, err);
}

int sv_compiled_check_others(sv_exam *exam, SV_UNUSED sv_error *err)
{
    bool vouched = exam->build_works;
    for (size_t i = 0; i < exam->suite_count; i++)
        vouched |= exam->suites[i].measured;
    if (!vouched)
        sv_rules_note_unchecked(exam->input, exam->report);
    return 0;
}
