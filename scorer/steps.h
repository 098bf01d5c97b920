/* The steps of an exam, in the order they are taken. Each adds findings to the exam's report; an
 * error is a failure of the jail or the workspaces. `unsteady` is the set of tests found to be
 * flaky so far: see evidence/steady.h.
 */
#pragma once

#include "scorer/checks/exam.h"

/* Fills in the subjects' `readers`. */
void sv_readers_find(sv_exam *exam);
/* What the change does to tests, runner configuration and suppressions, by reading alone. */
void sv_judge_read(sv_exam *exam);
/* Source that is written to please the tests rather than to work. */
void sv_gaming_read(sv_exam *exam);

/* Installs dependencies, if a manifest changed and setup is configured. */
int sv_setup_run(sv_exam *exam, sv_error *err);
/* Sets exam->build_works. */
int sv_build_run(sv_exam *exam, sv_error *err);
/* Unit and integration tests on both sides. Fills exam->suites. */
int sv_suites_run(sv_exam *exam, sv_map *unsteady, sv_error *err);
/* Linters and type checkers. */
int sv_lint_run(sv_exam *exam, sv_error *err);
/* Tests that no longer run, and the base's tests on the new source. */
int sv_judge_run(sv_exam *exam, sv_map *unsteady, sv_error *err);
/* The benchmark, or else the tests' CPU time. */
int sv_performance_run(sv_exam *exam, sv_error *err);
/* Evidence that the tests notice each changed file. */
int sv_witness_run(sv_exam *exam, sv_map *unsteady, sv_error *err);

/* Shared between steps. */

/* If all that newly fails is the lack of a dependency that the change declares, adds that finding
 * and returns true. */
bool sv_setup_excuses(sv_exam *exam, const sv_outcome *now, const sv_outcome *before);
