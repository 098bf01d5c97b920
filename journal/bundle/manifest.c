#include "journal/bundle/manifest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/text.h"

typedef enum {
    NUMBER,
    HEX,
    LABEL
} line_kind;

#define LINE(name, kind, member)                                                                   \
    {                                                                                              \
        name " ", kind, offsetof(sv_manifest, member), sizeof((sv_manifest *)0)->member            \
    }
static const struct {
    const char *prefix;
    line_kind kind;
    size_t offset;
    size_t size;
} lines[] = {
    LINE("key", HEX, key),
    LINE("time", NUMBER, time),
    LINE("project", LABEL, project),
    LINE("sandbox", LABEL, sandbox),
    LINE("records", NUMBER, seal.end.seq),
    LINE("length", NUMBER, seal.end.offset),
    LINE("head", HEX, seal.head),
    LINE("contents-length", NUMBER, contents_size),
    LINE("contents-hash", HEX, contents_hash),
};

void sv_manifest_format(const sv_manifest *manifest, sv_buf *out)
{
    sv_buf_printf(out, SV_MANIFEST_MAGIC "%d\n", SV_BUNDLE_VERSION);
    for (size_t i = 0; i < SV_COUNT(lines); i++) {
        const void *field = (const char *)manifest + lines[i].offset;
        SV_AUTO_FREE char *value = lines[i].kind == LABEL ? sv_strdup(field)
                                   : lines[i].kind == HEX
                                       ? sv_text_to_hex(field, lines[i].size)
                                       : sv_format("%" PRIu64, *(const uint64_t *)field);
        sv_buf_printf(out, "%s%s\n", lines[i].prefix, value);
    }
}

/* Lenient: the caller compares the text with what the result formats as. */
static void parse_lines(const char *at, sv_manifest *manifest)
{
    for (size_t i = 0; i < SV_COUNT(lines); i++) {
        at = strchr(at, '\n');
        if (!at || !sv_text_starts(++at, lines[i].prefix))
            return;
        at += strlen(lines[i].prefix);
        size_t size = strcspn(at, "\n");
        void *field = (char *)manifest + lines[i].offset;
        if (lines[i].kind == LABEL)
            memcpy(field, at, SV_MIN(size, lines[i].size - 1));
        else if (lines[i].kind == HEX)
            sodium_hex2bin(field, lines[i].size, at, size, NULL, NULL, NULL);
        else
            *(uint64_t *)field = (uint64_t)strtoll(at, NULL, 10) & INT64_MAX;
    }
}

int sv_manifest_parse(const sv_buf *text, sv_manifest *manifest, sv_error *err)
{
    *manifest = (sv_manifest){0};
    const char *start = sv_buf_text(text);
    long version = sv_text_starts(start, SV_MANIFEST_MAGIC)
                       ? strtol(start + strlen(SV_MANIFEST_MAGIC), NULL, 10)
                       : 0;
    if (version > SV_BUNDLE_VERSION) {
        sv_error_set(err, SV_EXIT_NO,
                     "the bundle has format version %ld, and this SentVibe reads version %d",
                     version, SV_BUNDLE_VERSION);
        return sv_error_remedy(err, "open it with a newer SentVibe");
    }
    parse_lines(start, manifest);
    SV_AUTO(sv_buf) again = {0};
    sv_manifest_format(manifest, &again);
    if (again.size != text->size || memcmp(again.data, start, again.size) != 0 ||
        !manifest->seal.end.seq)
        return sv_bundle_damaged(err, "its manifest is malformed");
    return 0;
}

uint64_t sv_manifest_total(const sv_manifest *manifest)
{
    uint64_t total;
    bool overflow =
        __builtin_mul_overflow(manifest->seal.end.seq, sizeof(sv_chain_entry), &total) ||
        __builtin_add_overflow(total, manifest->seal.end.offset, &total) ||
        __builtin_add_overflow(total, manifest->contents_size, &total);
    return overflow ? UINT64_MAX : total;
}

int sv_bundle_damaged(sv_error *err, const char *format, ...)
{
    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    sv_error_set(err, SV_EXIT_NO, "the bundle is damaged: %s", cause);
    err->errnum = EBADMSG;
    return -1;
}

int sv_bundle_too_large(const char *verb, uint64_t limit, sv_error *err)
{
    sv_error_set(err, SV_EXIT_NO, "the bundle would %s to more than its limit of %" PRIu64 " MiB",
                 verb, limit >> 20);
    return sv_error_remedy(err, "if you trust its sender, raise the limit with --max-size MIB");
}
