/* Reading a command line. Long options are never abbreviated, so adding one breaks no script. */
#pragma once

#include "cli/command.h"

/* Fills in the call's command, unless it has one, and its options and operands. `words` must
 * outlive the call. Even after a failure, call->json says whether --json was given. */
int sv_arguments_parse(sv_call *call, char **words, sv_error *err);
/* Checks the number of operands. */
int sv_arguments_check(const sv_call *call, sv_error *err);
/* Starts an SV_EXIT_USAGE error whose remedy is the command's help. Returns -1. */
int sv_usage_error(const sv_call *call, sv_error *err, const char *format, ...) SV_PRINTF(3, 4);

bool sv_option_given(const sv_call *call, const char *name);
/* The last value given, or NULL. */
const char *sv_option_value(const sv_call *call, const char *name);
/* Appends every value given. */
void sv_option_values(const sv_call *call, const char *name, sv_strings *values);
/* Leaves *number alone if the option was not given. */
int sv_option_number(const sv_call *call, const char *name, uint64_t *number, sv_error *err);

/* Decimal digits only, up to INT64_MAX. */
bool sv_number_parse(const char *text, uint64_t *number);
