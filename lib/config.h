/* A project's policy: .sentvibe/config.json, always read from the real tree. */
#pragma once

#include "lib/hash.h"
#include "lib/pattern.h"

#define SV_CONFIG_PATH ".sentvibe/config.json"
#define SV_THRESHOLD_MIN 95

typedef enum {
    SV_CHECK_SETUP,
    SV_CHECK_BUILD,
    SV_CHECK_UNIT,
    SV_CHECK_INTEGRATION,
    SV_CHECK_LINT,
    SV_CHECK_TYPES,
    SV_CHECK_BENCHMARK,
    SV_CHECK_KINDS,
} sv_check_kind;

/* The key of each kind under "checks". */
extern const char *const sv_check_names[SV_CHECK_KINDS];

typedef struct {
    bool named;          /* false: the file is silent, so the check is detected */
    char *command;       /* a shell command; NULL for none */
    char *pass_pattern;  /* a PCRE2 pattern that compiles, or NULL */
    int timeout_seconds; /* 0: the default */
} sv_check_config;

/* A member of "rules". Only the scorer knows which names exist, so it checks them. */
typedef struct {
    char *name;
    int line; /* in the file */
    bool enabled;
} sv_rule_switch;

typedef struct {
    sv_rule_switch *items; /* in the file's order; no name twice */
    size_t count;
} sv_rule_switches;

typedef struct {
    int threshold;
    bool auto_promote;
    sv_check_config checks[SV_CHECK_KINDS];
    sv_patterns always_review;
    sv_patterns deny_write;
    sv_patterns deny_read;
    sv_rule_switches rules;
    int history_budget_mib; /* for old contents of files that stay behind, in each sandbox */
    sv_hash hash;           /* of the file's bytes */
} sv_config;

/* A missing file gives the defaults. A faulty one is SV_EXIT_USAGE, naming file, line and cause,
 * and never falls back to them. *config can be freed after either outcome. */
int sv_config_load(int project, sv_config *config, sv_error *err);
void sv_config_free(sv_config *config);
