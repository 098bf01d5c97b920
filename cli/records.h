/* The journal's records, for people. */
#pragma once

#include "lib/json.h"

/* Prints a record of gate/past/query.h on standard output: one line, and for a note an indented
 * one for each of its longer members. */
void sv_record_print(const cJSON *record);
