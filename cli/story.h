/* A submission's past and its feedback, for people. Each takes JSON as gate/history/history.h
 * describes it, and prints nothing for NULL. */
#pragma once

#include "cli/output.h"

/* What should make a reviewer look twice, under a heading. */
void sv_story_print_signals(FILE *out, const cJSON *signals);
/* The progress, if there is any, and the question. */
void sv_story_print_feedback(FILE *out, const cJSON *feedback);
