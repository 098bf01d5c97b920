/* What a standing gate has been answered already, so that it does not ask again.
 *
 * A key names a candidate under one policy. The sandbox's file gate-seen holds the key of the last
 * submission that did not land, as 64 hexadecimal digits; anything else there counts as none.
 */
#pragma once

#include "gate/verdict.h"

/* Covers both configurations, the recorded decisions and the branch, as they are now. */
sv_hash sv_seen_policy(const sv_project *project);
sv_hash sv_seen_key(const sv_hash *policy, const sv_candidate *candidate);

/* Whether asking again would get the same answer. Not so for a change that was held by the moment,
 * with a score and a policy that would let it land. */
bool sv_seen_is_lasting(const sv_verdict *verdict);

bool sv_seen_has(const sv_sandbox *sandbox, const sv_hash *key);
/* Returns false if it could not be stored. */
bool sv_seen_mark(const sv_sandbox *sandbox, const sv_hash *key);
void sv_seen_clear(const sv_sandbox *sandbox);
