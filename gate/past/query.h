/* Choosing the records that answer an auditor's question. */
#pragma once

#include "journal/journal.h"
#include "lib/json.h"
#include "lib/pattern.h"
#include "lib/sandbox.h"
#include "lib/table.h"

typedef struct {
    /* A record has to pass all three. */
    uint64_t since;
    bool hidden[SV_OP_LIMIT];
    sv_patterns paths;

    /* Gets each record as sv_audit_describe has it. One that a process made under `run` also has
     * "run", the number of that run's note, and "argv" if the filters could hide the note. */
    void (*show)(void *context, const cJSON *record);
    void *context;

    /* The rest is the query's own, and starts as zeros. */
    sv_journal *journal;
    sv_map arrivals; /* a node's id, to the last record that gave it a matching name */
    uint64_t run;
    cJSON *argv;
} sv_query;

/* Hides every operation but those named, if any are. An unknown name is SV_EXIT_USAGE. */
int sv_query_choose_ops(sv_query *query, const sv_strings *names, sv_error *err);

/* Shows the records so far, and on later calls those that were added since.
 *
 * With paths, a file's records under its earlier names count too, as do the notes that concern a
 * path. A later call cannot go back for what a file did before it got a matching name. */
int sv_query_run(sv_query *query, const sv_sandbox *sandbox, sv_error *err);
void sv_query_free(sv_query *query);
