/* A verdict's diff for the person who decides: numbered lines, and findings where they point. */
#pragma once

#include "cli/output.h"
#include "gate/verdict.h"

/* The score, and the finding that decides it. */
void sv_headline_print(FILE *out, const sv_verdict *verdict);

/* Shows one entry, or all for NULL, through the pager if that is more than a screenful. */
int sv_annotated_show(FILE *out, const sv_verdict *verdict, const sv_candidate_entry *only,
                      sv_error *err);
