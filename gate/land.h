/* Carrying a candidate into the real tree, through gate/promotion/. */
#pragma once

#include "gate/promotion/promotion.h"
#include "gate/trial.h"
#include "gate/verdict.h"

/* Finishes a promotion that a crash left, if there is one. Once the real tree is whole, a journal
 * that cannot take the news is only a notice: its sandbox must stay open to review and removal. */
int sv_land_recover(const sv_project *project, const sv_listener *listener, sv_error *err);

/* Takes the project's promotion lock, with no earlier promotion left open. */
int sv_land_lock(const sv_gate *gate, sv_promotion **promotion, sv_error *err);
int sv_land_lock_project(const sv_project *project, const sv_listener *listener,
                         sv_promotion **promotion, sv_error *err);

/* Commits a prepared promotion or undo, and files its receipt. `files` are for project history. */
int sv_land_commit(const sv_project *project, sv_promotion *promotion, const sv_trial_files *files,
                   const sv_listener *listener, sv_error *err);

/* Promotes the verdict's candidate. `approval` is NULL when its score alone lets it through.
 * A real path that is no longer as the candidate found it is SV_EXIT_CONFLICT. */
int sv_land_verdict(const sv_gate *gate, sv_promotion *promotion, const sv_verdict *verdict,
                    const sv_approval *approval, sv_error *err);
