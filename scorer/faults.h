/* What is wrong with a candidate, by names that stay the same from one candidate to the next, so
 * that two of them can be compared. However many faults there are, a set stays small: beyond
 * SV_FAULTS_NAMED it only counts, and then nothing is claimed of a name that it lacks.
 */
#pragma once

#include "scorer/report.h"

#define SV_FAULTS_NAMED 16

typedef enum {
    SV_FAULT_TEST,     /* a test that fails */
    SV_FAULT_READ,     /* found by reading the change, which is always done */
    SV_FAULT_MEASURED, /* found by running it, which a graver fault can make pointless */
    SV_FAULT_KINDS,
} sv_fault_kind;

typedef struct {
    sv_strings names; /* "`test_tax`", "no-witness in src/cart.py" */
    size_t count;     /* with those that have no name here */
    bool carried;     /* this report did not look, so they are the earlier candidate's */
} sv_fault_list;

/* Starts as {0}. */
typedef struct {
    sv_fault_list of[SV_FAULT_KINDS];
    sv_strings mended; /* what earlier candidates had and a later one did not; the latest last */
} sv_faults;

/* Whether the finding lowers or caps the score. */
bool sv_finding_counts(const sv_finding *finding);
/* The finding's name in a set, or NULL if it is not one fault of the change. The caller frees it.
 */
char *sv_fault_name(const sv_finding *finding);

/* Fills a zeroed set from a finished report, given the set of the candidate before it. */
void sv_faults_find(const sv_report *report, const sv_faults *before, sv_faults *faults);
/* Appends the names of `list` that `other` has too, or that it is known to lack. */
void sv_faults_shared(const sv_fault_list *list, const sv_fault_list *other, sv_strings *out);
void sv_faults_beyond(const sv_fault_list *list, const sv_fault_list *other, sv_strings *out);

cJSON *sv_faults_to_json(const sv_faults *faults);
/* Fills a zeroed set. What is missing or malformed reads as empty. */
void sv_faults_from_json(const cJSON *json, sv_faults *faults);
void sv_faults_free(sv_faults *faults);
