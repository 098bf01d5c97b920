/* A report retold for whoever wrote the change. It says nothing that the report does not hold. */
#pragma once

#include "scorer/report.h"

/* The `feedback` object of a finished report. The caller frees it. */
cJSON *sv_feedback_make(const sv_report *report);
