#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "scorer/checks/command.h"
#include "scorer/checks/results.h"
#include "scorer/evidence/mutate.h"

#define RULE "======================================================================\n"

/* Each test as +passed, -failed or ~skipped; then "..." if the run was cut short. */
static void assert_tests(const sv_tests *tests, const char *wanted)
{
    SV_AUTO(sv_buf) seen = {0};
    for (size_t i = 0; i < tests->count; i++) {
        for (size_t state = 0; state < SV_TEST_STATES; state++)
            for (int n = 0; n < tests->items[i]->counts[state]; n++)
                sv_buf_add_char(&seen, "+-~"[state]);
        sv_buf_printf(&seen, "%s;", tests->items[i]->name);
    }
    sv_buf_add_text(&seen, tests->unfinished ? "..." : "");
    assert_string_equal(sv_buf_text(&seen), wanted);
}

static void printed_results_are_read(void **state SV_UNUSED)
{
    static const char *const cases[][2] = {
        {"TAP version 13\n# adds\nok 1 same\nnot ok 2 same\n# parts\nok 3 same\n\n1..3\n# tests "
         "3\n",
         "+-adds;+parts;"},
        {"TAP version 13\n# adds\nok 1 same\n", "+adds;..."},
        {"TAP version 13\n# Subtest: a\n    ok 1 - b # SKIP\n    1..1\nok 1 - a\n1..1\n", "~b;+a;"},
        {"1..2\nok 1 one # two\nnot ok 2 later # TODO soon\n", "+one # two;~later;"},
        {"test_a (m.T.test_a) ... noise\nok\ntest_b (m.T)\nSays why. ... skipped 'x'\n"
         "test_c (m.T.test_c) ... FAIL\n\n" RULE "FAIL: test_c (m.T.test_c)\nRan 3 tests in 0s\n",
         "-m.T.test_c;+m.T.test_a;~m.T.test_b;"},
        {"test_a (m.T.test_a) ... ", "+m.T.test_a;..."},
        {"{\"Action\":\"pass\",\"Package\":\"p\",\"Test\":\"A\"}\n"
         "{\"Action\":\"fail\",\"Package\":\"p\",\"Test\":\"B\"}\n"
         "{\"Action\":\"fail\",\"Package\":\"p\"}\n{\"Action\":\"fail\",\"Package\":\"q\"}\n",
         "+p.A;-p.B;-q;"},
        {"test a ... ok\ntest b ... FAILED\ntest l.rs - c (line 3) ... ignored\ntest result: "
         "FAILED\n",
         "+a;-b;~l.rs - c;"},
        {"1/2 Test #1: a .....   Passed 0 sec\n2/2 Test #2: b .....***Failed 0 sec\n50% tests "
         "passed\n",
         "+a;-b;"},
        {"PASS: a\nFAIL: b\nXFAIL: c\n# FAIL: 1\n", "+a;-b;~c;"},
        {"ok then\nall is well\n", ""},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_tests) tests = {0};
        sv_tests_read_output(&tests, cases[i][0]);
        assert_tests(&tests, cases[i][1]);
    }
}

static void written_results_are_read(void **state SV_UNUSED)
{
    static const struct {
        void (*read)(sv_tests *, const char *, size_t);
        const char *data;
        const char *wanted;
    } cases[] = {
        {sv_tests_read_junit,
         "<s><testcase classname='m' name='a'/><testcase name='b'><error/></testcase>"
         "<testcase name='c'><skipped/></testcase></s>",
         "+m.a;-b;~c;"},
        {sv_tests_read_junit, "<s><testcase name='a'/><testcase name='b'>", "+a;..."},
        {sv_tests_read_junit, "<!DOCTYPE s [<!ENTITY e 'a'>]><s><testcase name='&e;'/></s>", "..."},
        {sv_tests_read_jest,
         "{\"testResults\":[{\"name\":\"f\",\"status\":\"failed\"},{\"assertionResults\":["
         "{\"fullName\":\"a\",\"status\":\"passed\"},{\"fullName\":\"b\",\"status\":\"todo\"}]}]}",
         "-f;+a;~b;"},
        {sv_tests_read_jest, "{\"testRes", "..."},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_tests) tests = {0};
        cases[i].read(&tests, cases[i].data, strlen(cases[i].data));
        assert_tests(&tests, cases[i].wanted);
    }
}

static void runners_are_made_to_report(void **state SV_UNUSED)
{
    static const struct {
        const char *command;
        const char *wanted;
        bool known;
    } cases[] = {
        {"X=1 go test ./... 2>&1 | cat", "X=1 go test -json -count=1 ./... 2>&1 | cat", true},
        {"cd t && python3 -m unittest discover ; true",
         "cd t && python3 -m unittest discover -v ; true", true},
        {"npx mocha 'a;b'", "npx mocha 'a;b' --reporter tap", true},
        {".venv/bin/python -m pytest -q", ".venv/bin/python -m pytest -q", true},
        {"echo 'x; go test'", "echo 'x; go test'", false},
        {"npm test", "( (  :  ) && ( ( ( nyc tape t ) ) ) && (  :  ) )", true},
        {"cd sub && npm test", "cd sub && npm test", false},
        {"npm run version", "npm run version", false},
    };
    SV_AUTO_JSON cJSON *scripts = cJSON_Parse(
        "{\"pretest\":\"npm run lint\",\"test\":\"npm run only\",\"only\":\"nyc tape t\","
        "\"posttest\":\"npm audit\",\"lint\":\"eslint\",\"version\":\"echo "
        "$npm_package_version\"}");
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        sv_rewrite rewrite = {.scripts = scripts, .without_lint = true};
        SV_AUTO_FREE char *script = sv_command_rewrite(cases[i].command, &rewrite);
        assert_string_equal(script, cases[i].wanted);
        assert_int_equal(rewrite.names_tests, cases[i].known);
    }
}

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
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_results_are_read),
        cmocka_unit_test(written_results_are_read),
        cmocka_unit_test(runners_are_made_to_report),
        cmocka_unit_test(only_changed_code_is_mutated),
        cmocka_unit_test(a_sample_spans_the_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
