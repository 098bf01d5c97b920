/* What the project's own build and tests say about syntax. */
#pragma once

#include "scorer/checks/exam.h"

/* C and C++, after the build. A file counts as built only if the build is shown to read it. */
int sv_compiled_check_c(sv_exam *exam, sv_error *err);
/* Languages with no checker, after the tests. The witness ties those tests to each file. */
int sv_compiled_check_others(sv_exam *exam, sv_error *err);
