/* The process that answers one request. */
#pragma once

#include "cli/http/call.h"

/* For a child after fork, with the stopping signals blocked. `file` holds the body, and gets the
 * answer in its place. */
_Noreturn void sv_http_work(const sv_project *project, const sv_http_request *request, int file);
/* Whether a worker with this wait status has left a whole answer, and of which kind. */
bool sv_http_work_answered(int status, sv_http_fault *fault);
