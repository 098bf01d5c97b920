/* Tests that live inside the source that they test: Rust's test modules, and doctests. */
#pragma once

#include "scorer/source/language.h"

/* The code of `code` with the tests of `tests`, two versions of one file. Tests that only `code`
 * has stay. NULL if that is no different from `code`. The language may be NULL. */
char *sv_embedded_graft(const sv_language *language, const char *code, const char *tests);
/* A copy in which Rust's test items are blank. Every other byte keeps its offset and line. */
char *sv_embedded_blank(const sv_language *language, const char *text);
/* Just those items; "" if there are none. */
char *sv_embedded_extract(const sv_language *language, const char *text);
