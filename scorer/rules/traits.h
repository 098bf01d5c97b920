/* The choices of style that a source file shows, each time that it shows one. */
#pragma once

#include "scorer/rules/study.h"

typedef enum {
    SV_TRAIT_INDENT_KIND,
    SV_TRAIT_INDENT_WIDTH,
    SV_TRAIT_QUOTES,
    SV_TRAIT_LINE_ENDS,
    SV_TRAIT_FUNCTION_NAMES,
    SV_TRAIT_VARIABLE_NAMES,
    SV_TRAIT_CLASS_NAMES,
    SV_TRAITS,
} sv_trait;

#define SV_TRAIT_CHOICES 9

typedef struct {
    sv_rules_id rule;
    const char *noun;
    const char *choices[SV_TRAIT_CHOICES];
} sv_trait_info;

extern const sv_trait_info sv_traits[SV_TRAITS];

typedef struct {
    sv_trait trait;
    int choice;
    int line;
    const sv_token *name; /* for a naming trait */
} sv_sighting;

typedef struct {
    sv_sighting *items;
    size_t count;
} sv_sightings;

/* Appends only what was a free choice: no continuation line, no string that holds a quote, no
 * name of one word. */
void sv_sightings_collect(const sv_language *language, const sv_source *source,
                          sv_sightings *sightings);
void sv_sightings_free(sv_sightings *sightings);
