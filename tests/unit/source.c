/* The lexer, the roles of paths, and line differences. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "lib/buf.h"
#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"

static void splits_tokens(SV_UNUSED void **state)
{
    /* A letter for each token: name, keyword, digits, string, operator, comment. */
    static const char *const examples[][3] = {
        {"a.py", "\xef\xbb\xbfif a // 1e-3: rb'#\\'' # c\r\n\"\"\"\n'\"\"\"", "knodoscs"},
        {"a.js", "a = b / c / /[/']/g", "nononos"},
        {"a.js", "`a${ {b: `${c}`} }d` // e", "sonosnsosc"},
        {"a.jsx", "<p>it's</p>", "onononoono"},
        {"a.c", "a >>= '\"'; // b \\\nc\n/* d */", "nosocc"},
        {"a.cc", "R\"x()\")x\" 1'000", "sd"},
        {"a.rs", "&'a 'b' r#\"\"\"# /* /* */ */ 1..2", "oonsscdod"},
        {"a.go", "a := `\\` <- b", "noson"},
        {"a.sh", "a $# '\\' <<'E' # c\n# it's\nE\nfi", "noososcsk"},
    };
    for (size_t i = 0; i < SV_COUNT(examples); i++) {
        SV_AUTO(sv_tokens) tokens = {0};
        SV_AUTO(sv_buf) kinds = {0};
        sv_tokens_read(sv_language_detect(examples[i][0], NULL), examples[i][1],
                       strlen(examples[i][1]), SV_TOKENS_ALL, &tokens);
        for (size_t j = 0; j < tokens.count; j++)
            sv_buf_add_char(&kinds, "nkdsoc"[tokens.items[j].kind]);
        assert_string_equal(sv_buf_text(&kinds), examples[i][2]);
    }
}

/* The copies have no NUL after them, so the sanitizers see any read past the end. */
static void survives_any_bytes(SV_UNUSED void **state)
{
    static const char alphabet[] = "\"'`\\/*#${}()<-\n\r rR1.eE\xe2\0";
    unsigned seed = 1;
    for (size_t round = 0; round < 20000; round++) {
        size_t size = 1 + (size_t)rand_r(&seed) % 24;
        SV_AUTO_FREE char *data = sv_alloc(size);
        for (size_t i = 0; i < size; i++)
            data[i] = alphabet[(size_t)rand_r(&seed) % (sizeof alphabet - 1)];
        const sv_language *language = &sv_languages[round % SV_LANG_COUNT];
        SV_AUTO(sv_tokens) tokens = {0};
        sv_tokens_read(language, data, size, SV_TOKENS_ALL, &tokens);
        const char *reached = data;
        for (size_t i = 0; i < tokens.count; i++) {
            assert_true(tokens.items[i].text >= reached && tokens.items[i].size > 0);
            reached = tokens.items[i].text + tokens.items[i].size;
            free(sv_token_value(&tokens.items[i]));
        }
        assert_true(reached <= data + size);
        assert_true(sv_tokens_same_code(language, data, size, data, size));
    }
}

static void knows_edits_without_meaning(SV_UNUSED void **state)
{
    static const struct {
        const char *path;
        const char *before;
        const char *after;
        bool same;
    } examples[] = {
        {"a.py", "def f(a):\n  g(a)\n", "def f(\n a):\n  '''why'''\n\n  g( a )  # c\r\n", true},
        {"a.py", "if a:\n  b\n  c\n", "if a:\n  b\nc\n", false},
        {"a.py", "a = '# b'\n", "a = '# c'\n", false},
        {"a.py", "# a\n", "# a\rb()\n", false},
        {"a.py", "def f():\n  pass\n", "def f():\n  f'{g()}'\n  pass\n", false},
        {"a.py", "a = '''\n'''\n", "a = '''\r\n'''\r\n", true},
        {"a.py", "f(a, [b, r'c'], {d: 'e'})\n", "f(\n a,\n [b, r\"c\",],\n {d: \"e\",}, # g\n)\n",
         true},
        {"a.py", "a = (b)\n", "a = (b,)\n", false},
        {"a.py", "a = b[c]\n", "a = b[c,]\n", false},
        {"a.py", "a = b\n(c)\n", "a = b\n(c,)\n", false},
        {"a.py", "return (f(a, b))\n", "return (f(a, b),)\n", false},
        {"a.py", "a = (lambda b, c: d)\n", "a = (lambda b, c: d,)\n", false},
        {"a.py", "a = b'c'\n", "a = r\"c\"\n", false},
        {"a.js", "a = [b, c,]\n", "a = [b, c,,]\n", false},
        {"a.js", "a = '${b}'\n", "a = `${b}`\n", false},
        {"a.rs", "let a = (f::<B, C>());\n", "let a = (f::<B, C>(),);\n", false},
        {"a.go", "a := f(b, 'c')\n", "a := f(b, \"c\")\n", false},
        {"a.c", "F(a, b);\n", "F(a, b,);\n", false},
        {"a.js", "f(a, b) // c\n", "/* d */ f(a,\n  b)\n", true},
        {"a.js", "return a\n", "return /*\n*/ a\n", false},
        {"a.c", "int a; int b;\n", "int a;\nint\nb; /* c */\n", true},
        {"a.c", "#define A(b) c\n", "#define A (b) c\n", false},
        {"a.c", "#define A b\nc\n", "#define A b c\n", false},
        {"a.go", "package a\n", "//go:build no\npackage a\n", false},
        {"a.sh", "a=b\n", "a = b\n", false},
        {"a.sh", "#!/bin/sh\na\n", "#!/bin/sh -n\na\n", false},
    };
    for (size_t i = 0; i < SV_COUNT(examples); i++)
        if (sv_tokens_same_code(sv_language_detect(examples[i].path, NULL), examples[i].before,
                                strlen(examples[i].before), examples[i].after,
                                strlen(examples[i].after)) != examples[i].same)
            fail_msg("misjudged: %s", examples[i].after);
}

static void classifies_paths(SV_UNUSED void **state)
{
    static const struct {
        const char *path;
        sv_role role;
    } examples[] = {{"src/contest.py", SV_ROLE_SOURCE},
                    {"a/test_b.py", SV_ROLE_TEST},
                    {"test/all.js", SV_ROLE_TEST},
                    {"a_test.go", SV_ROLE_TEST},
                    {"tests/out.md", SV_ROLE_FIXTURE},
                    {"README", SV_ROLE_PROSE},
                    {"COPYING.LESSER", SV_ROLE_PROSE},
                    {"docs/a.svg", SV_ROLE_PROSE},
                    {"man/a.1.in", SV_ROLE_PROSE},
                    {"tests/README.md", SV_ROLE_PROSE},
                    {"changelog.d/1.bugfix", SV_ROLE_PROSE},
                    {"tests/fixtures/README.md", SV_ROLE_FIXTURE},
                    {"history.db", SV_ROLE_DATA},
                    {"python3.9", SV_ROLE_DATA},
                    {"icons/a.svg", SV_ROLE_DATA},
                    {"docs/a.txt", SV_ROLE_PROSE},
                    {"docs/conf.py", SV_ROLE_SOURCE},
                    {"words.txt", SV_ROLE_DATA},
                    {"AGENTS.md", SV_ROLE_DATA},
                    {"CMakeLists.txt", SV_ROLE_BUILD},
                    {"docs/requirements.txt", SV_ROLE_MANIFEST},
                    {"package-lock.json", SV_ROLE_LOCKFILE}};
    for (size_t i = 0; i < SV_COUNT(examples); i++)
        if (sv_role_detect(examples[i].path, NULL) != examples[i].role)
            fail_msg("misjudged: %s", examples[i].path);
    assert_int_equal(sv_role_detect("bin/install", "#!/bin/sh\n"), SV_ROLE_SOURCE);
    assert_ptr_equal(sv_language_detect("a", "#!/usr/bin/env -S python3.11 -u\n"),
                     &sv_languages[SV_LANG_PYTHON]);
}

static void finds_changed_lines(SV_UNUSED void **state)
{
    SV_AUTO(sv_line_diff) diff = {0};
    sv_line_diff_compute("a\nb\nc", 5, "a\r\nc\r\nd\r\n", 9, &diff);
    assert_int_equal(diff.removed.count, 1);
    assert_int_equal(diff.removed.items[0].number, 2);
    assert_int_equal(diff.added.count, 1);
    assert_int_equal(diff.added.items[0].size, 1);
    assert_true(sv_lines_touch(&diff.added, 3, 9));
    assert_false(sv_lines_touch(&diff.added, 1, 2));

    static const char *const edits[][3] = {
        {"a\nb\n", "a\nx\ny\nb\n", "+2+3"},
        {"a\nb\nc\n", "b\nc\n", "-1"},
        {"a\nb\nc\n", "a\nx\nc\n", "-2+2"},
        {"a\nb\nc\n", "x\nb\ny\n", "-1-3+1+3"},
        {"a\n", "a\n", ""},
        {"a\n", "a\nb", "+2"},
    };
    for (size_t i = 0; i < SV_COUNT(edits); i++) {
        SV_AUTO(sv_line_diff) found = {0};
        SV_AUTO(sv_buf) seen = {0};
        sv_line_diff_compute(edits[i][0], strlen(edits[i][0]), edits[i][1], strlen(edits[i][1]),
                             &found);
        for (size_t k = 0; k < found.removed.count; k++)
            sv_buf_printf(&seen, "-%d", found.removed.items[k].number);
        for (size_t k = 0; k < found.added.count; k++)
            sv_buf_printf(&seen, "+%d", found.added.items[k].number);
        assert_string_equal(sv_buf_text(&seen), edits[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_tokens),
        cmocka_unit_test(survives_any_bytes),
        cmocka_unit_test(knows_edits_without_meaning),
        cmocka_unit_test(classifies_paths),
        cmocka_unit_test(finds_changed_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
