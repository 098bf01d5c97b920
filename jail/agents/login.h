/* Moving logins between two JSON documents: the real file's, and a copy that the jail can write.
 * Only the fields that a shape lists ever move, and the real file never loses one. */
#pragma once

#include "jail/agents/profile.h"
#include "lib/json.h"

typedef struct {
    bool carried;  /* `real` has changed */
    bool declined; /* the copy has a login that may not go out */
    bool outdated; /* and the real file has a better one in its place */
} sv_login_outcome;

/* Updates `real` with what was refreshed in `copy`. `seen` is the real document when the two last
 * agreed. If that is unknown (NULL), only a login with a later stamp than the real one counts. */
sv_login_outcome sv_login_carry_out(const sv_login_shape *shapes, const cJSON *copy,
                                    const cJSON *seen, cJSON *real);
/* Updates `copy` with the logins in `real`. Returns whether it changed. */
bool sv_login_carry_in(const sv_login_shape *shapes, const cJSON *real, cJSON *copy);

/* For a copy that outlives the run, once all that may go out has gone. Both return whether it
 * changed. The first takes out what `real` has lost since `seen` (which may be NULL), and what
 * would pass for a first login. The second takes out the keys that `real` has too. */
bool sv_login_withdraw(const sv_login_shape *shapes, const cJSON *real, const cJSON *seen,
                       cJSON *copy);
bool sv_login_conceal(const sv_login_shape *shapes, const cJSON *real, cJSON *copy);
