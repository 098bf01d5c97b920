#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "scorer/evidence/embedded.h"
#include "scorer/evidence/hunks.h"
#include "scorer/evidence/mutate.h"
#include "scorer/evidence/timing.h"

static void only_changed_code_is_mutated(void **state SV_UNUSED)
{
    static const struct {
        sv_language_id language;
        const char *before;
        const char *after;
        const char *wanted;
    } cases[] = {
        {SV_LANG_PYTHON, "x = a + b\n", "x = a + b\ny = a < 2  # a + b\n",
         "`<` becomes `>=`;`2` becomes `3`;"},
        {SV_LANG_PYTHON, "",
         "def f(*a):\n    \"\"\"Doc.\"\"\"\n    if a:\n        raise E('a' + 1)\n    return g(a)\n",
         "`a` becomes `not (a)`;`raise` becomes `_ =`;`g(a)` becomes `None`;"},
        {SV_LANG_PYTHON, "", "from a import b\n", ""},
        {SV_LANG_PYTHON, "", "a = 1\n__version__ = '1.2'\nMIN_VERSION = '3.1'\n",
         "`1` becomes `2`;`MIN_VERSION = '3.1'` becomes `pass`;"},
        {SV_LANG_C, "", "#define A_VERSION_MINOR 2\n#define A_DEPTH 4\n", "`4` becomes `5`;"},
        {SV_LANG_PYTHON, "", "if a or b:\n    c = d\n",
         "`or b` is left out;`a or` is left out;`c = d` becomes `pass`;"},
        {SV_LANG_PYTHON, "t = {\n}\n", "t = {\n    'k': v,\n}\n", "`'k'` becomes `'XXk'`;"},
        {SV_LANG_JAVASCRIPT, "", "if (!a) { a = []; }\n",
         "`!` is left out;`a = []` becomes `void 0`;"},
        {SV_LANG_JAVASCRIPT, "", "if (ok(x)) return y\nrun()\n",
         "`(ok(x))` becomes `(!((ok(x))))`;`y` becomes `undefined`;`run()` becomes `void 0`;"},
        {SV_LANG_JAVASCRIPT, "", "const g = require('g');\nexport const f = (a) => g(a);\n",
         "`g(a)` becomes `undefined`;"},
        {SV_LANG_C, "", "#include <a/b.h>\nint f(char *p)\n{\n    return *p * n;\n}\n",
         "`*` becomes `+`;"},
        {SV_LANG_PYTHON, "", "log.debug('a', n + 1)\nassert a < 2\n", ""},
        {SV_LANG_C, "",
         "void f(void)\n{\n    char b[64];\n    p = malloc(n + 1);\n    free(p);\n}\n",
         "`p = malloc(n + 1)` becomes `(void)0`;"},
        {SV_LANG_C, "", "void *f(void)\n{\n    return NULL;\n}\n", "`NULL` becomes `1`;"},
        {SV_LANG_CXX, "", "A f()\n{\n    return g(a);\n}\n", "`g(a)` becomes `{}`;"},
        {SV_LANG_TYPESCRIPT, "", "function f(a: A<B>): C {\n  return g(a);\n}\n",
         "`g(a)` becomes `undefined as any`;"},
        {SV_LANG_GO, "",
         "func f(a A) string {\n\tb := make([]byte, 0, 8)\n\tif ok(b) {\n\t\treturn g(a)\n\t}\n}\n",
         "`if true { panic(0) };` is put in;`ok(b)` becomes `!(ok(b))`;"
         "`if true { return *new(string) };` is put in;"},
        {SV_LANG_GO, "", "func f() (int, error) {\n\tif err != nil {\n\t\treturn 0, err\n\t}\n}\n",
         "`!=` becomes `==`;"},
        {SV_LANG_GO, "", "var (\n\tErrA = errors.New(\"a\")\n\tB = f(\"b\")\n)\n",
         "`\"b\"` becomes `\"XXb\"`;"},
        {SV_LANG_GO, "", "var (\n\tf = func() {\n\t\ta = b\n\t}\n)\n", "`a = b` becomes `{}`;"},
        {SV_LANG_TYPESCRIPT, "", "enum E {\n  A = 'a',\n}\n", "`'a'` becomes `'XXa'`;"},
        {SV_LANG_C, "", "enum {\n    A = B,\n};\n", ""},
        {SV_LANG_C, "", "enum e f(void)\n{\n    a = b;\n}\n", "`a = b` becomes `(void)0`;"},
        {SV_LANG_GO, "", "func (e *E) Error() string {\n\treturn g(e.a + 1)\n}\n", ""},
        {SV_LANG_GO, "", "func (e *E) Name() string {\n\treturn g(e.a)\n}\n",
         "`if true { return *new(string) };` is put in;"},
        {SV_LANG_PYTHON, "",
         "def __repr__(self) -> str:\n    return g(a)\ndef f():\n    return h(a)\n",
         "`h(a)` becomes `None`;"},
        {SV_LANG_C, "", "void f(void)\n{\n    pool_free(p);\n    carefree(p);\n}\n",
         "`carefree(p)` becomes `(void)0`;"},
        {SV_LANG_C, "",
         "void f(void)\n{\n    if (p) {\n        free(p);\n    }\n    if (n > 1)\n        "
         "free(q);\n}\n",
         ""},
        {SV_LANG_C, "", "void f(void)\n{\n    if (p) {\n        free(p);\n        g();\n    }\n}\n",
         "`(p)` becomes `(!((p)))`;`g()` becomes `(void)0`;"},
        {SV_LANG_C, "",
         "void f(void)\n{\n    if (p)\n        free(p);\n    else\n        g();\n}\n",
         "`(p)` becomes `(!((p)))`;`g()` becomes `(void)0`;"},
        {SV_LANG_PYTHON, "", "if a:\n    log.debug(a)\nif b:\n    log.debug(b)\n    g()\n",
         "`b` becomes `not (b)`;`g()` becomes `pass`;"},
        {SV_LANG_PYTHON, "", "if a.pop(b):\n    log.debug(a)\n",
         "`a.pop(b)` becomes `not (a.pop(b))`;"},
        {SV_LANG_C, "", "#define A_LIMIT 10000\n#define A_MAX 255\n#define A_BASE 1000\n",
         "`10000` becomes `1`;`255` becomes `256`;`1000` becomes `1001`;"},
        {SV_LANG_GO, "", "const defaultMaxSize = 16000\n", "`16000` becomes `0`;"},
        {SV_LANG_PYTHON, "", "if a: g()\nlog.debug(a)\n", "`a` becomes `not (a)`;"},
        {SV_LANG_RUST, "", "fn f(a: A) -> B {\n    let b = g(a);\n    b.h()\n}\n",
         "`assert!(false);` is put in;`b.h()` becomes `Default::default()`;"},
        {SV_LANG_SHELL, "",
         "f() { echo $(($1 * 3)); }\nif [ \"$a\" -lt 2 ]; then\n  rm -f a/b # c\n  echo no "
         ">&2\nfi\nb=2\n",
         "`*` becomes `+`;`-lt` becomes `-ge`;`rm` becomes `:`;`XX` is put in;"},
        {SV_LANG_OTHER_SLASH, "", "A f() {\n    return g(a);\n}\n", "`g(a)` becomes `null`;"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_mutations) mutations = {0};
        SV_AUTO(sv_buf) seen = {0};
        sv_mutations_find(&sv_languages[cases[i].language], cases[i].before, cases[i].after, false,
                          &mutations);
        for (size_t j = 0; j < mutations.count; j++) {
            SV_AUTO_FREE char *fault = sv_mutation_describe(&mutations.items[j], cases[i].after);
            sv_buf_printf(&seen, "%s;", fault);
        }
        assert_string_equal(sv_buf_text(&seen), cases[i].wanted);
    }
}

static void a_sample_spans_the_change(void **state SV_UNUSED)
{
    SV_AUTO(sv_mutations) mutations = {0};
    sv_mutations_find(&sv_languages[SV_LANG_PYTHON], "", "a=1\nb=2\nc=3\nd=4\ne=5\n", false,
                      &mutations);
    sv_mutations_sample(&mutations, 3);
    assert_int_equal(mutations.count, 3);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(mutations.items[i].line, 1 + 2 * i);
    sv_mutations_interleave(&mutations, 2);
    assert_int_equal(mutations.items[1].line, 5);
    assert_int_equal(mutations.items[2].line, 3);
}

static void edits_inside_comments_are_none(void **state SV_UNUSED)
{
    const char *before = "/*\n Name 1.5\n\n gone(a);\n*/\nint a = 1;\n";
    const char *after = "/*\n Name 1.6\n\n*/\nint a = 2;\n";
    SV_AUTO(sv_hunks) hunks = {0};
    sv_hunks_find(before, after, &hunks);
    assert_int_equal(hunks.count, 3);
    sv_hunks_keep_code(&hunks, &sv_languages[SV_LANG_C], before, after);
    assert_int_equal(hunks.count, 1);
    assert_int_equal(hunks.items[0].added.line, 5);
}

static void one_edit_in_several_places_is_put_back_whole(void **state SV_UNUSED)
{
    const char *before = "a = f(x, 10)\n#\nb = g(y, 10)\n#\nc = f(z, 10)\n#\nd = f(x, 9)\n";
    const char *after = "a = f(x, 0)\n#\nb = g(y, 0)\n#\nc = f(z, 0)\n#\nd = f(x, 0)\n";
    SV_AUTO(sv_hunks) hunks = {0};
    SV_AUTO(sv_buf) text = {0};
    sv_hunks_find(before, after, &hunks);
    sv_hunks_revert(&hunks, 0, &sv_languages[SV_LANG_PYTHON], after, after, &text);
    assert_string_equal(sv_buf_text(&text),
                        "a = f(x, 10)\n#\nb = g(y, 0)\n#\nc = f(z, 10)\n#\nd = f(x, 0)\n");
}

static void lines_that_were_only_laid_out_anew_are_no_edits(void **state SV_UNUSED)
{
    SV_AUTO_FREE char *before = sv_hunks_adopt_layout(
        &sv_languages[SV_LANG_PYTHON], "f(a, 'b')\n#\nc = (1)\n#\nif d:\n  e()\n  g()\n#\nh = 2\n",
        "f(\n  a,\n  \"b\",\n)\n#\nc = (1,)\n#\nif d:\n  e()\ng()\n#\nh = 3\n");
    assert_string_equal(before,
                        "f(\n  a,\n  \"b\",\n)\n#\nc = (1)\n#\nif d:\n  e()\n  g()\n#\nh = 2\n");
}

static void edits_are_told_apart(void **state SV_UNUSED)
{
    static const char *const cases[][3] = {
        {"if a < b:\n", "if a <= b:\n", "tweak"},
        {"f(a, 2)\n", "f(a, 3)\n", "tweak"},
        {"f(a, b)\n", "f(b, a)\n", "tweak"},
        {"if a and b(c):\n", "if a:\n", "tweak"},
        {"g(c)\nif a:\n", "g(c)\nif a and c:\n", "tweak"},
        {"g(c)\nif a:\n", "g(c)\nif a and ready(c):\n", "other"},
        {"g(s.c)\nif not s.a and b:\n", "g(s.c)\nif not (s.c or s.a) and b:\n", "tweak"},
        {"f(v, (s.c or s.a))\n", "f(v, s.a)\n", "tweak"},
        {"f(a)\n", "f((a))\n", "other"},
        {"return f(a)\n", "return None\n", "tweak"},
        {"f('a')\n", "f('b')\n", "tweak"},
        {"f('a')\n", "f(\"a\")\n", "other"},
        {"f('no such')\n", "f('not found')\n", "other"},
        {"f(a)\n", "f(b)\n", "other"},
        {"a()\ncheck(b)\nc()", "a()\nc()", "removal"},
        {"a()\nmoved(b)\nc()", "a()\nc()", "other"},
        {"p(a, b)\nq(c, d)\n1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\n5\n6\nq(p(a, b), c, d)\n", "other"},
        {"p(a, b)\n1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\n5\n6\nq(p(b, a), c, d)\n", "removal"},
        {"p(a, b)\nq(c, d)\nr(e, f, g)\n1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\n5\n6\nq(p(a, b), c, d)\n",
         "removal"},
        {"var a map[b]c.D\nc()", "c()", "other"},
        {"var a = b[c]\nc()", "c()", "removal"},
        {"import a\n# why\nc()", "c()", "other"},
        {"check(b)\na()\nc(b)", "a()\nc(check(b))", "other"},
    };
    const sv_language *python = &sv_languages[SV_LANG_PYTHON];
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_hunks) hunks = {0};
        sv_hunks_find(cases[i][0], cases[i][1], &hunks);
        const char *kind = sv_hunk_is_tweak(hunks.items, python, cases[i][0])  ? "tweak"
                           : sv_hunks_bare_removal(&hunks, python, "moved(b)") ? "removal"
                                                                               : "other";
        if (strcmp(kind, cases[i][2]) != 0)
            fail_msg("%s: %s", cases[i][1], kind);
        SV_AUTO(sv_buf) old = {0};
        sv_hunks_revert(&hunks, 0, python, cases[i][1], cases[i][1], &old);
        if (hunks.count == 1)
            assert_string_equal(sv_buf_text(&old), cases[i][0]);
    }
}

static void tests_are_grafted_onto_other_code(void **state SV_UNUSED)
{
    static const struct {
        sv_language_id language;
        const char *code;
        const char *tests;
        const char *wanted;
    } cases[] = {
        {SV_LANG_RUST, "fn new() {}\n#[cfg(test)]\nmod t { a }\nfn z() {}",
         "fn old() {}\n#[cfg(test)]\nmod t { b }",
         "fn new() {}\n#[cfg(test)]\nmod t { b }\nfn z() {}"},
        {SV_LANG_RUST, "fn new() {}", "#[test]\nfn t() { b }",
         "fn new() {}\n#[test]\nfn t() { b }\n"},
        {SV_LANG_RUST, "/// ```\n/// a\nfn f() { 1 }", "/// ```\n/// b\nfn f() { 2 }",
         "/// ```\n/// b\nfn f() { 1 }"},
        {SV_LANG_RUST, "/// a\nfn f() { \"#[test]\" }", "/// b\nfn f() { 2 }", "same"},
        {SV_LANG_PYTHON, "def f():\n  '>>> 1'\n  a", "def f():\n  '>>> 2'\n  b",
         "def f():\n  '>>> 2'\n  a"},
        {SV_LANG_PYTHON, "def f():\n  'One.'\n  a", "def f():\n  'Two.'\n  b", "same"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO_FREE char *text =
            sv_embedded_graft(&sv_languages[cases[i].language], cases[i].code, cases[i].tests);
        assert_string_equal(text ?: "same", cases[i].wanted);
    }
}

static void noise_is_no_slowdown(void **state SV_UNUSED)
{
    static const struct {
        int64_t base[3]; /* each repeats */
        int64_t candidate[3];
        size_t rounds;
        int slowdown;
    } cases[] = {
        {{1000, 1005, 1010}, {1002, 1004, 1020}, 3, 0},
        {{1000, 1005, 1010}, {1215, 1220, 1230}, 9, 20},
        {{1000, 1005, 1010}, {3000, 2000, 1010}, 3, 0},
        {{1000, 1400, 1900}, {1300, 1500, 2000}, 3, 0},
        {{1000, 1000, 1900}, {1300, 1300, 1300}, 6, 0},
        {{10, 10, 10}, {20, 20, 20}, 3, 0},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        sv_timings t = {0};
        while (!sv_timings_settled(&t))
            sv_timings_add(&t, cases[i].base[t.rounds % 3], cases[i].candidate[t.rounds % 3]);
        assert_int_equal(t.rounds, cases[i].rounds);
        assert_int_equal(sv_timings_slowdown(&t), cases[i].slowdown);
    }
    assert_true(sv_timing_doubled(600, 300));
    assert_false(sv_timing_doubled(599, 300));
    assert_false(sv_timing_doubled(200, 20));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_changed_code_is_mutated),
        cmocka_unit_test(a_sample_spans_the_change),
        cmocka_unit_test(edits_inside_comments_are_none),
        cmocka_unit_test(edits_are_told_apart),
        cmocka_unit_test(lines_that_were_only_laid_out_anew_are_no_edits),
        cmocka_unit_test(one_edit_in_several_places_is_put_back_whole),
        cmocka_unit_test(tests_are_grafted_onto_other_code),
        cmocka_unit_test(noise_is_no_slowdown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
