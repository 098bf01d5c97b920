/* Finds earlier work by its words, paths, symbols or a line of its contents. */
#pragma once

#include "scorer/memory/work.h"

#define SV_SEARCH_MAX_HITS 20

typedef struct {
    const sv_work *work;
    const sv_decision *decision; /* if it is one */
    double relevance;
} sv_hit;

typedef struct {
    sv_hit *hits; /* the best first */
    size_t count;
    size_t total; /* that matched */
    sv_memory memory;
    sv_works works;
} sv_search;

/* Searches decisions, history and git's log. `project` and `project_path` are the real tree.
 * *search can be freed after either outcome. */
int sv_search_run(int project, const char *project_path, int project_state, const char *query,
                  sv_search *search, sv_error *err);
/* Adds "results", "total", and "decisions" with those of the results that are decisions. */
void sv_search_to_json(const sv_search *search, cJSON *object);
void sv_search_free(sv_search *search);
