/* What the reviewer command is sent. Credentials are masked in all of it. */
#pragma once

#include "gate/verdict.h"

/* The caller frees the JSON text. What cannot be shown becomes a finding in the verdict's report,
 * which is left to be finished again; if that is the whole diff, *request stays NULL. */
int sv_reviewer_request_review(const sv_config *config, sv_verdict *verdict, char **request,
                               sv_error *err);
char *sv_reviewer_request_intent(const char *message);
