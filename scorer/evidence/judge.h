/* What the parts of the judge and the witness share. */
#pragma once

#include "scorer/checks/exam.h"

/* Overrides together with the texts that were made for them. It starts as {0}. */
typedef struct {
    sv_override *items;
    size_t count;
    sv_strings texts;
} sv_overrides;

/* Gives a file that is present in the candidate another text, which the list now owns. */
void sv_overrides_take(sv_overrides *overrides, const sv_subject *subject, char *text);
void sv_overrides_free(sv_overrides *overrides);

/* Adds the overrides that put the base's tests back, those within source files too. */
void sv_judge_old_tests(const sv_exam *exam, sv_overrides *overrides);
/* Whether the change adds, edits or removes any test. */
bool sv_judge_tests_changed(const sv_exam *exam);
/* Whether a build file changed only by listing files that the change adds. */
bool sv_judge_only_lists(const sv_exam *exam, const sv_subject *subject);

/* Reports tests that assert less than they did. `more_tests` is how many more pass than before:
 * a table of cases takes the place of as many assertions. */
void sv_judge_count_assertions(sv_exam *exam, long more_tests);
/* Fills *renamed with the names of the base's tests that pass under another name, or elsewhere. */
void sv_judge_find_renamed(const sv_exam *exam, const sv_suite *suite, sv_map *renamed);
/* Whether a failing test has the own name of one that was red and is gone. The loss of that one
 * makes the change wait. */
bool sv_judge_moved_red(const sv_suite *suite, const sv_test *test);

/* Reports a test that the change switches off or makes unable to fail, new tests too. */
void sv_hollow_read(sv_exam *exam, const sv_subject *subject);
/* Reports a new test that did not run, unless a witness has to vouch for the change anyway. */
void sv_judge_find_unrun(sv_exam *exam);

/* Reports a new branch that answers a test's own input. */
void sv_special_case_find(sv_exam *exam, const sv_subject *subject);
/* Whether a build file changed only in the number of the project's own release. */
bool sv_judge_only_renumbers(const sv_subject *subject);
/* Whether what changed in a file could alter what the project does. */
bool sv_witness_needed(const sv_exam *exam, const sv_subject *subject);
/* Whether only types, imports of types and hints to the compiler changed. */
bool sv_witness_only_declares(const sv_subject *subject);
