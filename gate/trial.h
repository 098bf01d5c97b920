/* A candidate as the scorer sees it: loaded files, and throwaway views to try them in. */
#pragma once

#include "gate/candidate.h"
#include "scorer/score.h"

typedef struct {
    sv_score_file *items; /* one for each of the candidate's entries, whose paths they borrow */
    size_t count;
    sv_strings contents;
} sv_trial_files;

/* SV_EXIT_NO if it has too many changes, or too much to load. */
int sv_trial_check_size(const sv_candidate *candidate, sv_error *err);

/* *files can be freed after either outcome. */
int sv_trial_files_load(const sv_candidate *candidate, sv_trial_files *files, sv_error *err);
void sv_trial_files_free(sv_trial_files *files);

/* Gives `input`, whose files are this candidate's, its trees and a scratch directory, and scores
 * it. */
int sv_trial_run(const sv_candidate *candidate, const sv_score_input *input, sv_report *report,
                 sv_error *err);
