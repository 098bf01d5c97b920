/* What a scored submission hands on to the next, in its own note: all that feedback and signals
 * need of the work since it last landed. Its size does not depend on the change's or the history's.
 */
#pragma once

#include "gate/history/tally.h"
#include "gate/verdict.h"
#include "scorer/faults.h"

#define SV_MEMO_TRAIL 12

/* A candidate, as it was first submitted and last scored. */
typedef struct {
    size_t number;
    int score;
    char candidate[17];
} sv_memo_step;

/* Starts as {0}. */
typedef struct {
    sv_memo_step trail[SV_MEMO_TRAIL]; /* the latest candidates; this one is the last */
    size_t trail_count;
    size_t candidates;        /* how often the candidate changed, and one */
    sv_faults faults;         /* of this candidate */
    sv_faults earlier_faults; /* of the one before */
    bool failed;              /* a test failed, crashed or hung on this candidate */
    sv_strings tests;         /* "HASH STATE PATH" of the first test files that it changes */
    char *more_tests;         /* a hash of the rest */

    char *just_edited; /* a test that was edited between those two, after a failure */
    sv_strings edited; /* the first few of all such tests */
    size_t edits;      /* candidates that had such edits */
    size_t repeats;    /* of a candidate that was held */
    size_t returns;    /* to an earlier candidate */
    size_t flukes;     /* candidates whose tests failed, and later passed */
    size_t rewordings; /* of the intent of one candidate */

    /* These are not stored. */
    size_t same_as;
    bool repeated;
} sv_memo;

/* Fills a zeroed memo from the latest note that has one. */
void sv_memo_read(const cJSON *note, sv_memo *memo);
/* Moves it on to a scored verdict, which is submission `number`. `note` is as above, or NULL. */
void sv_memo_advance(sv_memo *memo, const cJSON *note, const sv_verdict *verdict, const char *how,
                     size_t number);
/* The intent as a submission keeps it, or NULL. The caller frees it. */
char *sv_memo_intent(const sv_verdict *verdict);
cJSON *sv_memo_to_json(const sv_memo *memo);
void sv_memo_free(sv_memo *memo);
