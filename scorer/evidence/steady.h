/* Comparing runs when some tests give different answers on the same code. */
#pragma once

#include "scorer/checks/exam.h"

/* `unsteady` is a set of the names of tests that were seen both to pass and to fail on one tree.
 * What they do is evidence neither for a change nor against it. */

/* Whether a steady test fails more often than it did in `before`. */
bool sv_steady_newly_fails(const sv_map *unsteady, const sv_test *test, const sv_outcome *before);
/* As sv_outcome_worse, but not for a run that only unsteady tests have failed. */
bool sv_steady_worse(const sv_map *unsteady, const sv_outcome *now, const sv_outcome *before);
/* Adds the tests that fail in one of two runs of the same tree, and pass in the other. */
void sv_steady_compare(sv_map *unsteady, const sv_outcome *one, const sv_outcome *other);
/* Runs the base's tests once more, and adds those that answer differently. */
int sv_steady_rerun_base(sv_exam *exam, const sv_suite *suite, sv_map *unsteady, sv_error *err);

/* Whether a test of this name ran in the outcome and never failed. */
bool sv_steady_passes(const sv_outcome *outcome, const char *name);
