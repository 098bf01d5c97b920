/* What snippets need that takes no jail: decoding, the cases file and comparing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "jail/snippet/cases.h"
#include "jail/snippet/source.h"

#define BYTES(text) text, sizeof(text) - 1

static void assert_says(const sv_error *err, const char *part)
{
    assert_int_equal(err->status, SV_EXIT_USAGE);
    if (!strstr(err->message, part))
        fail_msg("'%s' is missing from: %s", part, err->message);
}

static void text_is_read_as_it_was_saved(void **state SV_UNUSED)
{
    static const struct {
        const char *data;
        size_t size;
        const char *text, *fault;
    } rows[] = {
        {BYTES(""), "", NULL},
        {BYTES("\xef\xbb\xbf"), "", NULL},
        {BYTES("\xef\xbb\xbfx\r\n\xc3\xa9\r\n"), "x\n\xc3\xa9\n", NULL},
        {BYTES("x\ry\r"), "x\ny\n", NULL},
        {BYTES("x\ry\n"), "x\ry\n", NULL},
        {BYTES("\xff\xfex\0\r\0\n\0\xac\x20"), "x\n\xe2\x82\xac", NULL},
        {BYTES("\xfe\xff\0x\xd8\x3d\xde\x00"), "x\xf0\x9f\x98\x80", NULL},
        {BYTES("\xff\xfe\0\0x\0\0\0"), "x", NULL},
        {BYTES("x\r\ny\r\n\xe9"), NULL, "f:3: this line is not valid UTF-8"},
        {BYTES("\xef\xbb\xbfx\n\xe9"), NULL, "f:2: this line is not valid UTF-8"},
        {BYTES("\xff\xfex\0\n\0y"), NULL, "f:2: "},
        {BYTES("x\0y\0"), NULL, "f:1: this line has a NUL byte"},
    };
    for (size_t i = 0; i < SV_COUNT(rows); i++) {
        SV_AUTO(sv_buf) text = {0};
        sv_error err = {0};
        int result = sv_source_decode("f", rows[i].data, rows[i].size, &text, &err);
        assert_int_equal(result, rows[i].fault ? -1 : 0);
        if (rows[i].fault)
            assert_says(&err, rows[i].fault);
        else
            assert_string_equal(sv_buf_text(&text), rows[i].text);
    }
}

static void a_bad_cases_file_names_its_fault(void **state SV_UNUSED)
{
    static const char *const rows[][2] = {
        {"", "f: the list has no cases"},
        {"[]", "f: the list has no cases"},
        {"{\"expected\": \"\"}", "f: the cases must be a list"},
        {"[{\"expected\": \"\"}, 1]", "f: case 2: it must be an object"},
        {"[{}]", "f: case 1: \"expected\" is missing"},
        {"[{\"expected\": \"\"},\n{\"input\": \"\"}]", "f:2: case 2: \"expected\" is missing"},
        {"[{\"id\": 1,\n\"expected\": 55}]", "f:2: case 1: \"expected\" must be a string"},
        {"[{\"expected\": \"\", \"input\": [1]}]", "\"input\" must be a string"},
        {"[{\"input\": \"\", \"expect\": \"\"}]", "did you mean \"expected\"?"},
        {"[{\"stdin\": \"1\", \"expected\": \"\"}]", "did you mean \"input\"?"},
        {"[{\"expected\": \"1\", \"expected\": \"2\"}]", "\"expected\" is given twice"},
        {"[\n{\"expected\": \"a\\u0000b\"}]", "f:2: a case cannot hold"},
        {"[\n{'expected': ''}]", "f:2: keys and strings need straight double quotes"},
    };
    for (size_t i = 0; i < SV_COUNT(rows); i++) {
        SV_AUTO(sv_cases) cases = {0};
        sv_error err = {0};
        assert_int_equal(sv_cases_parse("f", rows[i][0], strlen(rows[i][0]), &cases, &err), -1);
        assert_says(&err, rows[i][1]);
    }
}

static void a_case_needs_only_what_it_expects(void **state SV_UNUSED)
{
    static const char text[] = "[{\"expected\": \"\\\\u0000\"}, // a comment\n"
                               " {\"id\": 7, \"input\": \"a\", \"expected\": \"\", \"note\": 1},]";
    SV_AUTO(sv_cases) cases = {0};
    sv_error err = {0};
    assert_int_equal(sv_cases_parse("f", BYTES(text), &cases, &err), 0);
    assert_int_equal(cases.count, 2);
    assert_string_equal(cases.items[0].id, "1");
    assert_string_equal(cases.items[0].expected, "\\u0000");
    assert_string_equal(cases.items[1].name, "7");
    assert_string_equal(cases.items[1].input, "a");
}

static void only_trailing_white_space_is_ignored(void **state SV_UNUSED)
{
    static const struct {
        const char *expected, *actual;
        size_t size, line;
    } rows[] = {
        {"", BYTES(" \n\n"), 0},      {"a\r\nb\r\n", BYTES("a \t\nb"), 0},
        {"a", BYTES(" a"), 1},        {"a b", BYTES("a  b"), 1},
        {"a\nb", BYTES("a\n\nb"), 2}, {"a\nb", BYTES("a\n"), 2},
        {"a\n", BYTES("a\nb\n"), 2},  {"a", BYTES("a\0b"), 1},
        {"\na", BYTES("a"), 1},       {"a", BYTES(""), 1},
    };
    for (size_t i = 0; i < SV_COUNT(rows); i++) {
        sv_case item = {.expected = (char *)rows[i].expected};
        item.outcome.output = (sv_buf){(char *)rows[i].actual, rows[i].size, 0};
        assert_int_equal(sv_cases_first_difference(&item).line, rows[i].line);
    }
}

static void rounding_never_makes_all_or_none(void **state SV_UNUSED)
{
    static const size_t rows[][3] = {{0, 3, 0},   {1, 3, 33},   {2, 3, 67},
                                     {3, 3, 100}, {1, 1000, 1}, {999, 1000, 99}};
    for (size_t i = 0; i < SV_COUNT(rows); i++)
        assert_int_equal(sv_cases_score(&(sv_cases){.passed = rows[i][0], .count = rows[i][1]}),
                         rows[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_read_as_it_was_saved),
        cmocka_unit_test(a_bad_cases_file_names_its_fault),
        cmocka_unit_test(a_case_needs_only_what_it_expects),
        cmocka_unit_test(only_trailing_white_space_is_ignored),
        cmocka_unit_test(rounding_never_makes_all_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
