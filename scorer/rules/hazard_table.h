/* The constructs that are unsafe or needlessly slow. */
#pragma once

#include "scorer/rules/catalog.h"
#include "scorer/source/language.h"

typedef struct {
    sv_rules_id rule;
    const char *message;
    const char *suggestion;
} sv_harm;

/* Besides names, a hazard may start at one of these. */
#define SV_AT_LITERAL "<literal>" /* a name or key that is given a long string */
#define SV_AT_REBOUND "<rebound>" /* a name that is assigned something made of itself */
#define SV_AT_REGEX "<regex>"     /* a regular expression literal */

typedef struct {
    const sv_harm *harm;
    unsigned languages;  /* a bit for each sv_language_id */
    bool in_loop;        /* it counts only there */
    const char *owners;  /* the words that may qualify the name, with - for none; NULL for any */
    const char *names;   /* the words at which it may start */
    const char *pattern; /* for the phrase (phrase.h) that starts there */
} sv_hazard;

#define SV_MAX_HAZARDS 64

extern const sv_hazard sv_hazards[];
extern const size_t sv_hazard_count;
