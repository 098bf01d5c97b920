/* All the rules, gathered from each folder's catalog, and a project's say over them.
 * man/rules.py writes the manual's list of them from here.
 */
#pragma once

#include "lib/config.h"
#include "scorer/report.h"

/* Iterates from 0; NULL past the last. */
const sv_rule *sv_catalog_at(size_t index);
const sv_rule *sv_catalog_find(const char *name); /* or NULL */
/* As sv_catalog_find, but an unknown name is SV_EXIT_USAGE, with the nearest known one. */
int sv_catalog_look_up(const char *name, const sv_rule **rule, sv_error *err);

/* SV_EXIT_USAGE, with file and line, if "rules" has an unknown name or switches off a rule that is
 * not optional. */
int sv_catalog_check(const sv_config *config, sv_error *err);
/* Checks the same, and tells a report that has no findings yet which rules to leave out. */
int sv_catalog_switch_off(const sv_config *config, sv_report *report, sv_error *err);

typedef enum {
    SV_SEVERITY_ERROR,  /* it caps below what a person may approve */
    SV_SEVERITY_REVIEW, /* it asks for a person */
    SV_SEVERITY_MINOR,  /* it costs points, or would if its component had any left */
    SV_SEVERITY_NOTE,
    SV_SEVERITIES,
} sv_severity;

sv_severity sv_rule_severity(const sv_rule *rule);
sv_severity sv_finding_severity(const sv_finding *finding);
