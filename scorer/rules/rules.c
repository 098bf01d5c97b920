#include "scorer/rules/rules.h"

#include "scorer/rules/study.h"

int sv_rules_check_source(const sv_score_input *input, sv_report *report, sv_error *err)
{
    SV_AUTO(sv_study) study = {0};
    sv_study_open(&study, input, report);
    sv_study_read(&study);

    sv_study_check_paths(&study);
    sv_study_check_secrets(&study);
    sv_study_check_hazards(&study);
    sv_study_check_dependencies(&study);
    sv_study_check_conventions(&study);
    sv_study_check_layout(&study);
    if (sv_study_check_decisions(&study, err) < 0 || sv_study_check_history(&study, err) < 0)
        return -1;
    return sv_study_check_symbols(&study, err);
}
