/* The programs and libraries that tell whether a file parses. */
#pragma once

#include "scorer/rules/study.h"

typedef enum {
    SV_PARSE_UNKNOWN, /* nothing could check it */
    SV_PARSE_VALID,
    SV_PARSE_DOUBTED, /* rejected by a checker that also rejects valid files */
    SV_PARSE_INVALID,
} sv_parse_state;

/* One version of one file, and the first fault in it. */
typedef struct {
    const sv_specimen *specimen;
    sv_parse_state state;
    int line;
    char message[240];
} sv_parse;

/* Checks the `after` or the `before` side of each entry that has a specimen. Files that share a
 * checker share a job. */
int sv_checkers_run(const sv_study *study, bool after, sv_parse *parses, size_t count,
                    sv_error *err);

/* These two run in this process. */
void sv_checkers_parse_json(const sv_source *source, sv_parse *parse);
void sv_checkers_parse_yaml(const sv_source *source, sv_parse *parse);
