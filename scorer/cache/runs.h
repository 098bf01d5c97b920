/* Runs of the project's commands, remembered from one scoring to the next.
 *
 * A run is known by the real tree, its surroundings, the policy, the command, and the files in
 * which its variant differs from the real tree. What is kept is what the command itself left, so a
 * remembered run is read by the same code as a new one.
 *
 * No key can cover everything, so the rules are those under which a wrong answer lands nothing:
 *
 *   - Only a run that passed is kept. A failure is what excuses the candidate when it is the
 *     base's, and what counts as a witness when it is a variant's, so it has to be seen anew.
 *   - To ask twice in one scoring is to retry or to time. The second run is real, and is not kept.
 *   - A run that fails takes its entry with it.
 */
#pragma once

#include "scorer/checks/outcome.h"
#include "scorer/input.h"

/* One scoring's use of the cache. It starts as {0}. */
typedef struct {
    bool surveyed;
    sv_hash ground; /* of all that its runs have in common */
    sv_map asked;
    bool grew;
} sv_runs;

/* Starts the key of a run with what all have in common. The caller adds the rest. */
void sv_runs_start_key(sv_runs *runs, const sv_score_input *input, sv_hasher *key);
/* Whether this is the first time that the scoring asks for the run in this role. */
bool sv_runs_ask(sv_runs *runs, const sv_hash *key, unsigned role);

/* Fills *job, which starts as {0}, and puts back the files that the run left in `exchange`, an
 * empty directory. Without an entry, or with one that took longer than `timeout_ms`, it returns
 * false and *job stays empty. */
bool sv_runs_recall(const sv_score_input *input, const sv_hash *key, int timeout_ms, int exchange,
                    sv_job_result *job);
/* Keeps a run or drops its entry, by the rules above. `whole`: a first run, not told to stop early.
 */
void sv_runs_note(sv_runs *runs, const sv_score_input *input, const sv_hash *key, bool whole,
                  int exchange, const sv_outcome *outcome);
/* Brings the store back within its size, and frees *runs. */
void sv_runs_finish(sv_runs *runs, const sv_score_input *input);
