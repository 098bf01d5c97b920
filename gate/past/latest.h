/* Where a sandbox stands with its judges, from the journal and without scoring anything. */
#pragma once

#include "lib/json.h"
#include "lib/sandbox.h"

/* `candidate` is the hash of what is pending, or NULL. Adds:
 *
 *   verdict   {candidate, score, level, decidedBy, intent, time, current}: the last one on that
 *             candidate, else the last of all, else null
 *   rejected  whether a person has rejected that very candidate
 *   waiting   whether it has a verdict or a conflict, and is not rejected
 *
 * It adds them also when it fails, from the records that it could read. */
int sv_latest_describe(const sv_sandbox *sandbox, const char *candidate, bool conflicts,
                       cJSON *object, sv_error *err);
