/* What a host's command may reach, which is the most that a guest's may.
 *
 * The two have separate jails but one home and one project, so the first can have the second run
 * whatever it likes: through a shell's start-up file, say. A guest with more would hand that over.
 */
#pragma once

#include "jail/layout.h"

/* The layout is not yet settled, here and below. */
void sv_terms_describe(const sv_layout *layout, bool network, const sv_strings *env,
                       sv_strings *terms);

bool sv_terms_give_network(const sv_strings *terms);
/* Hides all that is hidden from the host. A guest that asks for more than the host has, or for
 * other views, is SV_EXIT_USAGE. */
int sv_terms_impose(const sv_strings *terms, sv_layout *layout, bool network, sv_error *err);
/* Removes the settings that the host does not share, but for those that describe the terminal and
 * the like, and appends their names to `dropped`. */
void sv_terms_filter(const sv_strings *terms, sv_strings *env, sv_strings *dropped);
