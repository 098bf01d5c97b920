/* Fitting a run's jail to its user and its command: the holes that they ask for, and the profiles
 * of agents. Checks get none of this. */
#pragma once

#include "gate/session/run.h"
#include "jail/agents/keeper.h"
#include "lib/user.h"

/* Set `sandbox`, fill `allow_read`, open it, and give sv_fitting_hooks to the run. */
typedef struct {
    const sv_sandbox *sandbox;
    sv_strings allow_read; /* as typed */
    sv_strings notices;    /* for the user, once the run is over, however it ended */

    sv_user_config config;
    sv_strings profiles; /* by name */
    sv_strings env;      /* as the agent will see it */
    sv_strings owned;    /* what the views borrow */
    sv_views *views;
    sv_keeper keeper;
} sv_fitting;

/* Reads the user's configuration. `profiles` are names or "none"; with no name, the command
 * decides. *fitting can be freed after either outcome. */
int sv_fitting_open(sv_fitting *fitting, const char *const *argv, const sv_strings *profiles,
                    sv_error *err);
sv_run_hooks sv_fitting_hooks(sv_fitting *fitting);
void sv_fitting_free(sv_fitting *fitting);
