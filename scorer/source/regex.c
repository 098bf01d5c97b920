#include "scorer/source/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MATCH_LIMIT 1000000
#define JIT_SIZE (128U << 10)
#define HEAP_LIMIT_KB 32768

int sv_regex_compile(const char *pattern, sv_regex *regex, sv_error *err)
{
    int fault = 0;
    PCRE2_SIZE offset = 0;
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context)
        abort();
    pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
    regex->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE, &fault,
                                &offset, context);
    pcre2_compile_context_free(context);
    if (!regex->code) {
        PCRE2_UCHAR cause[160];
        pcre2_get_error_message(fault, cause, sizeof cause);
        sv_error_set(err, SV_EXIT_USAGE, "'%s' is not a regular expression: %s at offset %zu",
                     pattern, (const char *)cause, offset);
        return sv_error_remedy(err, "put a backslash before a literal ( [ . * + or ?");
    }
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits)
        abort();
    pcre2_set_match_limit(regex->limits, MATCH_LIMIT);
    pcre2_set_heap_limit(regex->limits, HEAP_LIMIT_KB);
    return 0;
}

void sv_regex_compile_builtin(const char *pattern, sv_regex *regex)
{
    sv_error err;
    if (sv_regex_compile(pattern, regex, &err) < 0)
        abort();
    regex->builtin = true;
}

sv_regex_answer sv_regex_search(sv_regex *regex, const char *text, size_t size)
{
    return sv_regex_search_from(regex, text, size, 0);
}

sv_regex_answer sv_regex_search_from(sv_regex *regex, const char *text, size_t size, size_t from)
{
    /* Compiling to machine code pays only over much text. Doing it again costs nothing. */
    if (regex->builtin && size > JIT_SIZE)
        pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    int result =
        pcre2_match(regex->code, (PCRE2_SPTR)text, size, from, 0, regex->match, regex->limits);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = pcre2_match(regex->code, (PCRE2_SPTR)text, size, from, PCRE2_NO_JIT, regex->match,
                             regex->limits);
    if (result >= 0)
        return SV_REGEX_YES;
    return result == PCRE2_ERROR_NOMATCH ? SV_REGEX_NO : SV_REGEX_GAVE_UP;
}

unsigned sv_regex_group_named(const sv_regex *regex, const char *name)
{
    return (unsigned)pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name);
}

bool sv_regex_has_group(const sv_regex *regex, unsigned group)
{
    return group < pcre2_get_ovector_count(regex->match) &&
           pcre2_get_ovector_pointer(regex->match)[2 * (size_t)group] != PCRE2_UNSET;
}

void sv_regex_group(const sv_regex *regex, unsigned group, size_t *offset, size_t *size)
{
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(regex->match) + 2 * (size_t)group;
    bool set = group < pcre2_get_ovector_count(regex->match) && span[0] != PCRE2_UNSET &&
               span[0] <= span[1];
    *offset = set ? span[0] : 0;
    *size = set ? span[1] - span[0] : 0;
}

void sv_regex_free(sv_regex *regex)
{
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    *regex = (sv_regex){0};
}
