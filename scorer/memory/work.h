/* Earlier work, from the project's history, git's log or its decisions, in one form. */
#pragma once

#include "lib/clock.h"
#include "lib/text.h"
#include "scorer/memory/imprint.h"
#include "scorer/memory/memory.h"
#include "scorer/rules/study.h"

typedef enum {
    SV_WORK_PROMOTED = SV_HISTORY_PROMOTED,
    SV_WORK_REJECTED = SV_HISTORY_REJECTED,
    SV_WORK_UNDONE = SV_HISTORY_UNDONE,
    SV_WORK_COMMIT,
    SV_WORK_DECISION,
    SV_WORK_KINDS,
} sv_work_kind;

/* "promoted", "rejected", "undone", "commit", "decision" */
extern const char *const sv_work_names[SV_WORK_KINDS];

/* Commits are shown by this many digits. */
#define SV_WORK_SHORT_ID 10

/* Its strings belong to the list that holds it. One that does not apply is "", never NULL. */
typedef struct {
    sv_work_kind kind;
    int64_t seconds;
    const char *id;     /* of a commit or a decision */
    const char *title;  /* the intent, the subject, or the decision's text */
    const char *detail; /* the person's reason, the start of the body, or the patterns */
    const char *paths;  /* lists as in an sv_imprint */
    const char *symbols;
    const char *lines; /* a sample of its marks */
    size_t line_count; /* how many it had in all */
    const char *reverted_by;
    const cJSON *entry; /* in the history, or NULL */
} sv_work;

/* Starts as {0}. */
typedef struct {
    sv_work *items;
    size_t count;
    sv_strings owned;
    cJSON *history;
} sv_works;

sv_work *sv_works_append(sv_works *works, sv_work_kind kind);
void sv_works_free(sv_works *works);
/* Its day, in UTC. */
sv_time_text sv_work_date(const sv_work *work);

/* Appends the project's history, oldest first. Call it once for a list. */
int sv_works_add_history(sv_works *works, int project_state, sv_error *err);
/* The imprint of a study that has been read. */
void sv_imprint_take(sv_imprint *imprint, const sv_study *study);

typedef enum {
    SV_COMMITS_QUICK,    /* the latest, and only a few milliseconds for those not yet indexed */
    SV_COMMITS_THOROUGH, /* a few seconds for those, and the messages of older ones too */
} sv_commits_effort;

/* Appends the commits that lead to HEAD, through an index under the project's state. They only
 * inform, so a repository that is missing or cannot be read gives none, and no error. */
void sv_works_add_commits(sv_works *works, const char *project_path, int project_state,
                          sv_commits_effort effort);
