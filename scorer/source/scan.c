#include "scorer/source/scan.h"

#include <string.h>
#include <xxhash.h>

#include "lib/buf.h"

/* Compiling costs more than most searches, so a scan that ends leaves its pattern for the next. */
typedef struct {
    char *pattern;
    sv_regex regex;
} spare;

static spare *spare_for(const char *pattern)
{
    static _Thread_local spare spares[251];
    return &spares[XXH3_64bits(pattern, strlen(pattern)) % SV_COUNT(spares)];
}

sv_scan sv_scan_start(const char *pattern, const char *text, size_t size)
{
    sv_scan scan = {.text = text ? text : "", .size = text ? size : 0, .start = SIZE_MAX};
    spare *kept = spare_for(pattern);
    if (kept->pattern && strcmp(kept->pattern, pattern) == 0) {
        scan.pattern = kept->pattern;
        scan.regex = kept->regex;
        *kept = (spare){0};
    } else {
        sv_error ignored;
        scan.pattern = sv_strdup(pattern);
        sv_regex_compile(pattern, &scan.regex, &ignored);
    }

    return scan;
}

bool sv_scan_next(sv_scan *scan)
{
    size_t from = scan->end + (scan->start == scan->end);
    if (!scan->regex.code || from > scan->size ||
        sv_regex_search_from(&scan->regex, scan->text, scan->size, from) != SV_REGEX_YES)
        return false;
    size_t size;
    sv_regex_group(&scan->regex, 0, &scan->start, &size);
    scan->end = scan->start + size;
    return true;
}

bool sv_scan_has(const sv_scan *scan, unsigned group)
{
    return sv_regex_has_group(&scan->regex, group);
}

char *sv_scan_group(const sv_scan *scan, unsigned group)
{
    size_t offset;
    size_t size;
    sv_regex_group(&scan->regex, group, &offset, &size);
    return sv_memdup(scan->text + offset, size);
}

void sv_scan_free(sv_scan *scan)
{
    if (scan->pattern) {
        spare *kept = spare_for(scan->pattern);
        free(kept->pattern);
        sv_regex_free(&kept->regex);
        *kept = (spare){scan->pattern, scan->regex};
    }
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
