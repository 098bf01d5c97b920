/* Walking over the matches of a PCRE2 pattern in bytes. ^ and $ match at every line. */
#pragma once

#include "scorer/source/regex.h"

typedef struct {
    char *pattern;
    sv_regex regex;
    const char *text;
    size_t size;
    size_t start; /* of the current match */
    size_t end;
} sv_scan;

/* The scan borrows text, which may be NULL for none. A pattern that does not compile, or that
 * meets the match limit, matches no further. */
sv_scan sv_scan_start(const char *pattern, const char *text, size_t size);
bool sv_scan_next(sv_scan *scan);
/* Whether a group took part in the current match. */
bool sv_scan_has(const sv_scan *scan, unsigned group);
/* A copy of that group; "" if it took no part. */
char *sv_scan_group(const sv_scan *scan, unsigned group);
void sv_scan_free(sv_scan *scan);

/* A copy of text with every match taken out. */
char *sv_scan_without(const char *pattern, const char *text, size_t size);

/* A copy of text up to the first match, and of at most 8 KiB. */
char *sv_scan_until(const char *pattern, const char *text);

/* These take text that ends in NUL, or NULL. */
bool sv_scan_finds(const char *pattern, const char *text);
size_t sv_scan_count(const char *pattern, const char *text);
/* A copy of group 1 of the first match, or NULL. */
char *sv_scan_first(const char *pattern, const char *text);
