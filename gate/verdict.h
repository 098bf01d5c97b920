/* Judging a candidate, and letting it through: by its score, or on a person's word.
 *
 * Being held is an outcome and not an error. The calls fail only when there is no verdict to give,
 * or when a promotion that was due could not be made; then nothing was written.
 */
#pragma once

#include "gate/candidate.h"
#include "gate/gate.h"
#include "lib/config.h"
#include "scorer/report.h"

/* How often one command scores again because the real tree has moved on. */
#define SV_MAX_RESCORES 2

typedef enum {
    SV_OUTCOME_NOTHING,  /* nothing is pending */
    SV_OUTCOME_CONFLICT, /* see the entries' `conflict` */
    SV_OUTCOME_HELD,     /* see `reason` */
    SV_OUTCOME_PASSED,   /* it reaches the threshold, but nobody asked to promote it */
    SV_OUTCOME_PROMOTED,
} sv_verdict_outcome;

typedef struct sv_verdict sv_verdict;

typedef struct {
    const char *intent;      /* as the agent stated it, or NULL */
    const sv_strings *paths; /* as for sv_candidate_cut */
    uint64_t seq;            /* as for sv_candidate_cut_at */
    const char *candidate;   /* NULL, or the hash that it must have: 8 or more of its digits */
    bool no_network;         /* not even for the setup check */
    bool rehearsal;          /* nothing will land by the score: see sv_score_input */
    bool standing;           /* the standing gate asks, as history will say */
    /* The change waits for a person, and its paths cap at 94 until one approves or discards them.
     */
    bool ask_review;
    const char *ask_reason; /* why, for that person; NULL stands for the intent */

    /* Two hooks of sv_gate_submit; either may be NULL. The first sees each verdict before anything
     * is made of it, and again last thing before a promotion. If it fails, so does the submission,
     * which then is none: nothing is promoted, and nobody is told. */
    int (*admit)(void *context, const sv_verdict *verdict, sv_error *err);
    /* Asked just before each promotion by the score. It returns NULL, or a reason to hold the
     * change instead, which the verdict takes over. */
    char *(*objection)(void *context);
    void *context;
} sv_request;

struct sv_verdict {
    sv_verdict_outcome outcome;
    sv_candidate candidate;
    bool scored; /* false when there was nothing, or a conflict; then the report is empty */
    bool reused; /* nothing changed since this verdict was first given */
    sv_report report;
    int threshold;
    bool auto_promote;
    char *reason; /* why it is held, as a sentence without its full stop; else NULL */
    bool asked_review;
    /* As gate/history/history.h has them; 0 and NULL when nothing was pending. */
    size_t submission;
    cJSON *feedback;
    cJSON *signals;

    /* The rest is the gate's own. */
    uint64_t note_seq;
    const char *unfinished; /* a path of the candidate that was cut in mid-write, or NULL */
    char *intent;
    sv_hash walk;
    sv_hash base;
    sv_hash policy;
    sv_hash surroundings;
};

/* Each fills a verdict that can be freed after either outcome, as a zeroed one can. A candidate
 * other than request->candidate is SV_EXIT_NO. */

/* Each answer about a pending change goes into the sandbox's history, but for a rehearsal. */

/* Scores and never promotes. */
int sv_gate_score(const sv_gate *gate, const sv_request *request, sv_verdict *verdict,
                  sv_error *err);
/* Scores, and promotes from the threshold up unless the policy says otherwise, or one of the
 * change's files stays in mid-write. */
int sv_gate_submit(const sv_gate *gate, const sv_request *request, sv_verdict *verdict,
                   sv_error *err);

/* A person promotes in two calls. The front shows the verdict from the first, with the diff of its
 * candidate, and asks. The second promotes that very candidate, whatever the agent wrote since. */

typedef struct {
    const char *who; /* NULL for the user that runs this process */
    bool force;
    const char *reason; /* needed with force */
} sv_approval;

int sv_gate_review(const sv_gate *gate, const sv_request *request, sv_verdict *verdict,
                   sv_error *err);
/* Fails as sv_gate_approve would refuse, so that a front need not ask in vain: SV_EXIT_USAGE for
 * force without a reason, SV_EXIT_CONFLICT naming the paths, SV_EXIT_NO for a score under 70. */
int sv_approval_check(const sv_approval *approval, const sv_verdict *verdict, sv_error *err);
/* On success the outcome is SV_OUTCOME_PROMOTED, or still SV_OUTCOME_NOTHING. If one of the
 * candidate's own paths changed in the real tree since the review, it is SV_EXIT_CONFLICT. */
int sv_gate_approve(const sv_gate *gate, const sv_approval *approval, sv_verdict *verdict,
                    sv_error *err);

/* The name that JSON uses. */
const char *sv_verdict_outcome_name(sv_verdict_outcome outcome);
/* The exit status of `score` or `submit`. */
sv_exit sv_verdict_status(const sv_verdict *verdict);
/* The document of `score --json`, `submit --json` and `promote --json`. Without a report, score,
 * level and action are null. */
cJSON *sv_verdict_json(const sv_verdict *verdict);
void sv_verdict_free(sv_verdict *verdict);
