#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "jail/job.h"
#include "scorer/checks/command.h"
#include "scorer/checks/outcome.h"
#include "scorer/checks/results.h"

#define FILES SV_JOB_EXCHANGE "/"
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
        {"TAP version 13\n# Subtest: a\n    ok 1 - b # SKIP\n    1..1\nok 1 - a\n1..1\n",
         "~a > b;+a;"},
        {"t/a.t ..\n1..1\nok 1 - a\nok\nAll tests successful.\n", "+a;"},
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
        {"{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"A\"}\n{\"Action\":\"pass\",\"Package\":"
         "\"p\"}\nFAIL\tq [build failed]\n",
         "-q;-p.A;"},
        {"running 1 test\ntest a ... ok\ntest result: ok\nrunning 1 test\n", "+a;..."},
        {"TAP version 13\nnot ok 1 - a\n  ---\n  error: |-\n    ok 2 - b\n  ...\n1..1\n", "-a;"},
        {"1..1\r\nok 1 a\r\n", "+a;"},
        {"PASS: a\nFAIL: b\nXFAIL: c\n# FAIL: 1\n", "+a;-b;~c;"},
        {"PASSED: 2\nFAILED: 0\n", "++an unnamed test;"},
        {"Tests failed: 2\nTests passed: 1\n", "+--an unnamed test;"},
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
         "{\"testResults\":[{\"name\":\"f\",\"status\":\"failed\"},{\"name\":\"/"
         "g.js\",\"assertionResults\":["
         "{\"fullName\":\"a\",\"status\":\"passed\"},{\"fullName\":\"b\",\"status\":\"todo\"}]}]}",
         "-f;+g.js > a;~g.js > b;"},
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
        {"npx mocha 'a;b'",
         "npx mocha 'a;b' --reporter xunit --reporter-options output=" FILES "junit.xml", true},
        {"mocha --reporter spec -R dot test/",
         "mocha test/ --reporter xunit --reporter-options output=" FILES "junit.xml", true},
        {"A='b c' jest && jest x",
         "A='b c' jest --ci --json --outputFile=" FILES
         "jest.json && jest --ci --json --outputFile=" FILES "1jest.json x",
         true},
        {"node --import tsx --test --test-reporter spec t",
         "node --import tsx --test --test-reporter=tap t", true},
        {"run-s lint 'o*'", "( : &&( ( nyc tape t ) ))", true},
        {"pnpm run \"/^onl/\"", "(( ( nyc tape t ) ))", true},
        {"cargo test -q", "cargo test -q", false},
        {"yarn mixed", "( (  : && tsc && : && tape t ) )", true},
        {".venv/bin/python -m pytest -q", ".venv/bin/python -m pytest -q", true},
        {"echo 'x; go test'", "echo 'x; go test'", false},
        {"npm test", "( (  :  ) && ( ( ( nyc tape t ) ) ) && (  :  ) )", true},
        {"npm run web", "( (  : && curl -f localhost/a && npx -y tape t ) )", true},
        {"cd sub && npm test", "cd sub && npm test", false},
        {"npm run version", "npm run version", false},
    };
    SV_AUTO_JSON cJSON *scripts = cJSON_Parse(
        "{\"pretest\":\"npm run lint\",\"test\":\"npm run only\",\"only\":\"nyc tape t\","
        "\"posttest\":\"npm audit\",\"lint\":\"eslint\",\"mixed\":\"xo && tsc && tsc --noEmit && "
        "tape t\",\"version\":\"echo "
        "$npm_package_version\","
        "\"web\":\"npm i tape && curl -f localhost/a && npx -y tape t\"}");
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        sv_rewrite rewrite = {.scripts = scripts, .without_lint = true};
        SV_AUTO_FREE char *script = sv_command_rewrite(cases[i].command, &rewrite);
        assert_string_equal(script, cases[i].wanted);
        assert_int_equal(rewrite.names_tests, cases[i].known);
    }
}

/* Quadratic time would take hours. */
static void a_gist_passes_over_a_long_line(void **state SV_UNUSED)
{
    SV_AUTO(sv_buf) output = {0};
    while (output.size < 1 << 19)
        sv_buf_add_text(&output, "word ");
    sv_buf_add_text(&output, "\n  2 != 3\n\n");
    SV_AUTO_FREE char *gist = sv_outcome_gist(output.data);
    assert_string_equal(gist, "2 != 3");
}

static void gists_pass_over_trailers(void **state SV_UNUSED)
{
    static const char *const cases[][2] = {
        {"2 != 3\nmake: *** [Makefile:2: test] Error 1\n"
         "make: Target 'test' not remade because of errors.\n",
         "2 != 3"},
        {"2 != 3\nnpm error Lifecycle script `test` failed with error:\nnpm error code 1\n",
         "2 != 3"},
        {"make: *** [Makefile:2: test] Error 1\n", "make: *** [Makefile:2: test] Error 1"},
        {"cc a.c\nmake: *** No rule to make target 'b'.\n",
         "make: *** No rule to make target 'b'."},
        {NULL, ""},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO_FREE char *gist = sv_outcome_gist(cases[i][0]);
        assert_string_equal(gist, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_results_are_read),
        cmocka_unit_test(written_results_are_read),
        cmocka_unit_test(runners_are_made_to_report),
        cmocka_unit_test(gists_pass_over_trailers),
        cmocka_unit_test(a_gist_passes_over_a_long_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
