/* The verdict on a change: findings, what the checks did, and the score that follows from them.
 *
 * A report starts as {0}. Modules add findings; sv_report_finish then derives everything else, so
 * no point is lost and no cap applies without a finding that says why.
 */
#pragma once

#include "lib/json.h"

/* The caps, each the top of a level. */
#define SV_CAP_NONE 0
#define SV_CAP_BLOCKED 49
#define SV_CAP_SANDBOX 69
#define SV_CAP_REVIEW 94

/* The lowest score that a person may approve without forcing it. */
#define SV_SCORE_REVIEWABLE 70

typedef enum {
    SV_COMPONENT_SYNTAX,
    SV_COMPONENT_TESTS,
    SV_COMPONENT_PATTERNS,
    SV_COMPONENT_MEMORY,
    SV_COMPONENT_RISK,
    SV_COMPONENT_PERFORMANCE,
    SV_COMPONENTS,
} sv_component;

typedef struct {
    const char *name; /* its key in JSON: "syntaxValidation" */
    int points;
} sv_component_info;

extern const sv_component_info sv_components[SV_COMPONENTS];

/* A share of a component's points. Its findings together cost no more than the share. */
typedef enum {
    SV_PART_WHOLE,        /* only the component's points bound it */
    SV_PART_ARCHITECTURE, /* 8 of patternAlignment */
    SV_PART_NAMING,       /* 6 */
    SV_PART_STYLE,        /* 6 */
    SV_PART_DECISIONS,    /* 8 of memoryConsistency */
    SV_PART_HISTORY,      /* 7 */
    SV_PARTS,
} sv_part;

/* Each folder of the scorer keeps its own in a catalog. One with no deduction and no cap only
 * informs. */
typedef struct {
    const char *name; /* "no-witness" */
    sv_component component;
    sv_part part;
    int deduction; /* for each finding */
    int cap;
    const char *suggestion;
    const char *summary; /* when it fires, as a sentence */
    bool optional;       /* a heuristic that a project's configuration may switch off */
} sv_rule;

typedef struct {
    const sv_rule *rules;
    size_t count;
} sv_catalog;

/* Every string is the report's own, and may hold any bytes that the agent chose. */
typedef struct {
    char *rule;
    sv_component component;
    sv_part part;
    int deduction; /* once the report is finished: what it really cost */
    int cap;
    char *path; /* or NULL */
    int line;   /* or 0 */
    char *message;
    char *suggestion;

    /* Only some findings have these. */
    bool before; /* `line` is one of the real file, which the candidate may no longer have */
    char *test;  /* the test that it is about, or the command of a suite that names none */
    int more;    /* it stands for so many further findings of its rule, which are not listed */
} sv_finding;

typedef enum {
    SV_RESULT_PASSED,
    SV_RESULT_FAILED,
    SV_RESULT_ALREADY_FAILING, /* nothing fails that did not fail on the base */
    SV_RESULT_TIMED_OUT,
    SV_RESULT_CRASHED,
    SV_RESULT_UNMEASURED,
    SV_RESULTS,
} sv_result;

/* "passed", "failed", "already-failing", "timed-out", "crashed", "unmeasured" */
extern const char *const sv_result_names[SV_RESULTS];

/* One of the project's commands, as it ran on the candidate. */
typedef struct {
    char *name; /* its kind: "unit" */
    char *command;
    sv_result result;
    int exit_code;
    int64_t time_ms;
    int passed; /* counts of tests; all 0 when the command names none */
    int failed;
    int skipped;
    char *output; /* the end of it, as UTF-8 */
    bool reused;  /* it is an earlier run's answer, from the cache */
} sv_check_result;

/* Earlier work that resembles the change. It informs, and costs nothing. */
typedef struct {
    char *kind;      /* "promotion", "rejection", "undo", "commit" */
    char *reference; /* the hash of its candidate or commit; may be empty */
    int64_t time;    /* seconds since the epoch, or 0 */
    char *summary;   /* its intent, reason or subject; may be empty */
    char *likeness;  /* what it shares with the change; may be empty */
} sv_citation;

typedef struct {
    sv_finding *findings; /* once finished: lowest cap first, then the costliest */
    size_t finding_count;
    sv_check_result *checks;
    size_t check_count;
    sv_strings strengths;   /* what was measured and found good, a sentence each */
    sv_citation *citations; /* closest first */
    size_t citation_count;
    sv_strings off;     /* the rules that the project has switched off */
    sv_finding dropped; /* the last finding of such a rule, which counts for nothing */
    size_t run_count;   /* of the project's commands that this scoring really ran */
    int64_t run_ms;     /* and their wall time, from the moment that each jail stood */

    /* Set by sv_report_finish. */
    int components[SV_COMPONENTS];
    int sum;
    int cap; /* the lowest that applies, or SV_CAP_NONE */
    int score;
} sv_report;

typedef struct {
    int from; /* its lowest score */
    const char *name;
    const char *action;
} sv_level;

const sv_level *sv_level_of(int score);

/* Adds a finding with the rule's deduction, cap and suggestion, which the caller may then alter.
 * The address holds until the next finding is added. If the rule is switched off, the finding is
 * as good to alter but is no part of the report. */
sv_finding *sv_report_add(sv_report *report, const sv_rule *rule, const char *path, int line,
                          const char *format, ...) SV_PRINTF(5, 6);
/* Replaces the rule's suggestion with a more exact one. */
void sv_finding_suggest(sv_finding *finding, const char *format, ...) SV_PRINTF(2, 3);
void sv_report_praise(sv_report *report, const char *format, ...) SV_PRINTF(2, 3);
/* Copies the texts; NULL stands for an empty one. */
void sv_report_cite(sv_report *report, const char *kind, const char *reference, int64_t time,
                    const char *summary, const char *likeness);
bool sv_finding_is(const sv_finding *finding, const sv_rule *rule);
bool sv_report_has(const sv_report *report, const sv_rule *rule);
/* For a step that would run something only for this rule's sake. */
bool sv_report_is_off(const sv_report *report, const sv_rule *rule);

/* The lowest cap among the findings so far; 100 when there is none. */
int sv_report_ceiling(const sv_report *report);
/* Orders the findings and derives the score. It may be called again after more were added. */
void sv_report_finish(sv_report *report);
/* The finding whose cap is the score, or NULL when the sum decides. */
const sv_finding *sv_report_deciding(const sv_report *report);

/* Adds score, level, action, sum, cap, decidedBy, components, findings, checks, earlierWork,
 * rulesOff and feedback to a JSON object. The report must be finished. */
void sv_report_to_json(const sv_report *report, cJSON *object);
/* Reads those keys back into a zeroed report, ignoring any others, and finishes it. It is an
 * error if the stated score does not follow from the findings. *report can be freed either way. */
int sv_report_from_json(const cJSON *object, sv_report *report, sv_error *err);

void sv_report_free(sv_report *report);
