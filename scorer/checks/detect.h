/* Holding the table of runners against each package of a project. */
#pragma once

#include "scorer/checks/survey.h"

typedef struct {
    const sv_runner *runner;
    const sv_survey *survey;
    char *command; /* from the project's root */
    bool related;  /* it reads a file that changed */
    bool needed;   /* the change could alter its result */
    bool absent;   /* a linter or type checker that this machine lacks */
} sv_detection;

typedef struct {
    sv_detection *items;
    size_t count;
} sv_detections;

/* Finds the checks of one kind. With no change at all, every one is needed. `stated` is the
 * configured command or NULL; given one, no job is run. *found starts as {0}, and can be freed
 * after either outcome. */
int sv_detections_find(const sv_surveys *surveys, sv_check_kind kind, const char *stated,
                       sv_detections *found, sv_error *err);
/* One command for all that are not absent, "(a) && (b)" for several; NULL for none. */
char *sv_detections_join(const sv_detections *found);
/* If `stated` is such a command, made of some of these, drops the others and returns true. */
bool sv_detections_narrow(sv_detections *found, const char *stated);
void sv_detections_free(sv_detections *found);
