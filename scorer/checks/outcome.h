/* How one run of one check ended, and how two runs compare. */
#pragma once

#include "jail/job.h"
#include "scorer/checks/results.h"
#include "scorer/report.h"

typedef struct {
    sv_job_result job;
    char *text;          /* the output, as UTF-8 without colour codes */
    sv_tests tests;      /* empty when it named none */
    size_t reports;      /* how many runners wrote a file of results, or printed a closing line */
    bool missed_pattern; /* the output lacks the check's passPattern */
    bool unbuilt;        /* the build failed first; `job` and `text` are the build's */
    bool reused;         /* it was recalled from an earlier run, times and all */
} sv_outcome;

/* Moves the job's output to `text`, and looks there for the pattern, which may be NULL. */
void sv_outcome_read_text(sv_outcome *outcome, const char *pass_pattern);

/* Then fills `tests`: from the files that runners left in the directory `exchange` beneath root, or
 * else from the text. `package` is the directory that they ran in. */
void sv_outcome_read_results(sv_outcome *outcome, int root, const char *exchange,
                             const char *package);

/* It ran to its end, whatever it found. */
bool sv_outcome_finished(const sv_outcome *outcome);
/* Its exit status and its pass pattern say yes. */
bool sv_outcome_succeeded(const sv_outcome *outcome);
/* And no test failed: some runners exit 0 regardless. */
bool sv_outcome_passed(const sv_outcome *outcome);
/* The shell could not find a program. */
bool sv_outcome_lacks_program(const sv_outcome *outcome);

size_t sv_outcome_count_new_failures(const sv_outcome *now, const sv_outcome *before);
/* Whether something fails now that did not before: a test, or the run as a whole. */
bool sv_outcome_worse(const sv_outcome *now, const sv_outcome *before);
/* Whether it is worse, and every new failure matches the pattern. */
bool sv_outcome_worse_only_by(const sv_outcome *now, const sv_outcome *before, const char *pattern);

/* The way in which a run that did not pass went wrong. */
sv_result sv_outcome_failure(const sv_outcome *outcome);
/* What the runner said of a failure; the whole output if it said nothing of that test alone. */
const char *sv_outcome_detail(const sv_outcome *outcome, const sv_test *test);
/* How it ended, to follow a command's name: "timed out", "exited with status 2: ...". */
char *sv_outcome_describe(const sv_outcome *outcome);
/* The line of a failure's text that says most, shortened; "" for no text. */
char *sv_outcome_gist(const char *text);

void sv_outcome_free(sv_outcome *outcome);
