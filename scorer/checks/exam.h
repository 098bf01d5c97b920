/* One scoring's runs of the project's commands: on the base, the candidate and variants of it.
 *
 * Each run gets a fresh workspace, so none sees what another left behind. Where that would mean
 * building or installing all over again, one workspace for each side is kept instead.
 */
#pragma once

#include "scorer/cache/runs.h"
#include "scorer/checks/outcome.h"
#include "scorer/checks/plan.h"
#include "scorer/report.h"

typedef enum {
    SV_SIDE_BASE,
    SV_SIDE_CANDIDATE,
    SV_SIDES,
} sv_tree_side;

/* A changed path, given other contents than its side's. */
typedef struct {
    const sv_score_file *file;
    sv_score_side contents;
} sv_override;

typedef struct {
    sv_tree_side side;
    const sv_override *overrides;
    size_t override_count;
    int timeout_ms; /* 0: the check's own */
    bool hasty;     /* the runner may stop at the first failure */
    bool warm;      /* use the kept workspace, for timing */
    bool bare;      /* do not build first */
    bool fresh;     /* really run it, for a retry or for timing: see scorer/cache/runs.h */
} sv_variant;

/* A run on the base that was answered from the cache. */
typedef struct {
    const sv_check *check;
    bool bare;
} sv_spared;

/* A test command and its first runs. */
typedef struct {
    const sv_check *check;
    sv_outcome base;
    sv_outcome candidate;
    sv_outcome old_tests; /* the base's tests on the new source, if `has_old_tests` */
    bool has_old_tests;
    bool measured; /* on the candidate, tests passed and none newly failed */
} sv_suite;

typedef struct {
    const sv_score_input *input;
    sv_report *report;
    sv_subjects subjects;
    sv_plan plan;
    sv_suite *suites;
    size_t suite_count;
    char *installed;       /* a directory with the archive of what setup made, or NULL */
    bool build_works;      /* so variants are built before they are run */
    bool lacks_dependency; /* so the candidate cannot even be built */
    sv_workspace *kept[SV_SIDES];
    bool built[SV_SIDES]; /* the kept workspace, as it is now */
    sv_runs runs;
    sv_spared *spared; /* what the base's kept workspace has yet to catch up on */
    size_t spared_count;
} sv_exam;

#define SV_SETUP_ARCHIVE "setup.tar"

/* Runs a check on a variant, or recalls such a run. *outcome starts as {0}, and can be freed after
 * either result. */
int sv_exam_run(sv_exam *exam, const sv_check *check, const sv_variant *variant,
                sv_outcome *outcome, sv_error *err);
/* The same on one side as it stands. */
int sv_exam_run_side(sv_exam *exam, const sv_check *check, sv_tree_side side, sv_outcome *outcome,
                     sv_error *err);

/* How long a variant of the candidate may take over a suite before it counts as stuck. */
int sv_suite_patience(const sv_suite *suite);

/* Tells the progress line. */
void sv_exam_announce(const sv_exam *exam, const char *format, ...) SV_PRINTF(2, 3);
/* Adds a run on the candidate to the report's checks. */
void sv_exam_record(sv_exam *exam, const sv_check *check, const sv_outcome *outcome,
                    sv_result result);
/* Adds the finding that a check says nothing about this change, and why. */
void sv_exam_note_unmeasured(sv_exam *exam, const sv_check *check, const sv_outcome *outcome);
/* The points of testExecution that this kind of check holds in this project. */
int sv_exam_share(const sv_exam *exam, sv_check_kind kind);
/* The first file of the project that text names with a line number, or NULL. */
char *sv_exam_locate(const sv_exam *exam, const char *text, int *line);

void sv_exam_free(sv_exam *exam);
