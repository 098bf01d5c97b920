#include "scorer/evidence/compiled.h"

#include "scorer/rules/rules.h"

/* Each question costs an incremental build. */
#define MAX_PROBES 12

typedef struct {
    sv_exam *exam;
    int probes;
} prober;

/* A build that still works when the file holds only an error never reads it. */
static int compiles(void *context, const sv_score_file *file, sv_error *err)
{
    static const char poison[] = "#error the build reads this file\n";
    prober *p = context;
    if (p->probes++ >= MAX_PROBES)
        return 0;
    const sv_override override = {
        file,
        {file->after.mode, sizeof poison - 1, poison, sv_hash_bytes(poison, sizeof poison - 1)}};
    const sv_variant variant = {SV_SIDE_CANDIDATE, &override, .override_count = 1, .bare = true};
    sv_exam_announce(p->exam, "seeing whether the build compiles %s", file->path);
    for (size_t i = 0; i < p->exam->plan.count; i++) {
        const sv_check *check = &p->exam->plan.checks[i];
        if (check->kind != SV_CHECK_BUILD)
            continue;
        SV_AUTO(sv_outcome) outcome = {0};
        if (sv_exam_run(p->exam, check, &variant, &outcome, err) < 0)
            return -1;
        if (outcome.job.ending == SV_JOB_EXITED && !sv_outcome_succeeded(&outcome))
            return 1;
    }
    return 0;
}

int sv_compiled_check_c(sv_exam *exam, sv_error *err)
{
    if (sv_report_ceiling(exam->report) <= SV_CAP_BLOCKED)
        return 0;
    const sv_builder builder = {&(prober){exam, 0}, compiles};
    return sv_rules_check_compiled(exam->input, exam->build_works ? &builder : NULL, exam->report,
                                   err);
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
