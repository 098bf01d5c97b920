#include "scorer/checks/scan.h"

#include <string.h>

#include "lib/buf.h"

#define MAX_GROUPS 16

sv_scan sv_scan_start(const char *pattern, const char *text, size_t size)
{
    int error;
    PCRE2_SIZE offset;
    return (sv_scan){
        .code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE, &error,
                              &offset, NULL),
        .match = pcre2_match_data_create(MAX_GROUPS, NULL),
        .text = text ? text : "",
        .size = text ? size : 0,
        .start = SIZE_MAX,
    };
}

bool sv_scan_next(sv_scan *scan)
{
    size_t from = scan->end + (scan->start == scan->end);
    if (!scan->code || !scan->match || from > scan->size)
        return false;

    /* A match sets only the groups that its pattern has. */
    PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(scan->match);
    for (size_t i = 0; i < 2 * MAX_GROUPS; i++)
        offsets[i] = PCRE2_UNSET;
    if (pcre2_match(scan->code, (PCRE2_SPTR)scan->text, scan->size, from, 0, scan->match, NULL) < 0)
        return false;
    scan->start = offsets[0];
    scan->end = offsets[1];
    return true;
}

bool sv_scan_has(const sv_scan *scan, unsigned group)
{
    return pcre2_get_ovector_pointer(scan->match)[2 * group] != PCRE2_UNSET;
}

char *sv_scan_group(const sv_scan *scan, unsigned group)
{
    if (!sv_scan_has(scan, group))
        return sv_strdup("");
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(scan->match) + 2 * group;
    return sv_memdup(scan->text + span[0], span[1] - span[0]);
}

void sv_scan_free(sv_scan *scan)
{
    pcre2_match_data_free(scan->match);
    pcre2_code_free(scan->code);
    *scan = (sv_scan){0};
}

char *sv_scan_without(const char *pattern, const char *text, size_t size)
{
    sv_buf rest = {0};
    SV_AUTO(sv_scan) scan = sv_scan_start(pattern, text, size);
    size_t copied = 0;
    for (; sv_scan_next(&scan); copied = scan.end)
        sv_buf_add(&rest, scan.text + copied, scan.start - copied);
    sv_buf_add(&rest, scan.text + copied, scan.size - copied);
    return sv_buf_steal(&rest);
}

char *sv_scan_until(const char *pattern, const char *text)
{
    SV_AUTO(sv_scan) scan = sv_scan_start(pattern, text, strnlen(text, 8192));
    return sv_memdup(text, sv_scan_next(&scan) ? scan.start : scan.size);
}

static sv_scan start_on_text(const char *pattern, const char *text)
{
    return sv_scan_start(pattern, text, text ? strlen(text) : 0);
}

bool sv_scan_finds(const char *pattern, const char *text)
{
    SV_AUTO(sv_scan) scan = start_on_text(pattern, text);
    return sv_scan_next(&scan);
}

size_t sv_scan_count(const char *pattern, const char *text)
{
    SV_AUTO(sv_scan) scan = start_on_text(pattern, text);
    size_t count = 0;
    while (sv_scan_next(&scan))
        count++;
    return count;
}

char *sv_scan_first(const char *pattern, const char *text)
{
    SV_AUTO(sv_scan) scan = start_on_text(pattern, text);
    return sv_scan_next(&scan) ? sv_scan_group(&scan, 1) : NULL;
}
