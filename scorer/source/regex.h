/* PCRE2 over bytes, with a limit on the work that one search may take. */
#pragma once

#include "lib/mem.h"

/* A regex starts as {0}. */
typedef struct {
    void *code;
    void *match;
    void *limits;
    bool builtin;
} sv_regex;

typedef enum {
    SV_REGEX_NO,
    SV_REGEX_YES,
    SV_REGEX_GAVE_UP,
} sv_regex_answer;

/* ^ and $ match at every line, whether it ends in LF or CRLF. A faulty pattern is SV_EXIT_USAGE. */
int sv_regex_compile(const char *pattern, sv_regex *regex, sv_error *err);
/* For the program's own patterns: a faulty one ends the process. */
void sv_regex_compile_builtin(const char *pattern, sv_regex *regex);
sv_regex_answer sv_regex_search(sv_regex *regex, const char *text, size_t size);
/* The same from an offset; lookbehinds and ^ still see what lies before it. */
sv_regex_answer sv_regex_search_from(sv_regex *regex, const char *text, size_t size, size_t from);
/* The number of the group that has this name, or one that no group has. */
unsigned sv_regex_group_named(const sv_regex *regex, const char *name);
/* Whether a group took part in the latest match, if only with no text. */
bool sv_regex_has_group(const sv_regex *regex, unsigned group);
/* Where a group of the latest match lies in its text. Group 0 is the whole. */
void sv_regex_group(const sv_regex *regex, unsigned group, size_t *offset, size_t *size);
void sv_regex_free(sv_regex *regex);
