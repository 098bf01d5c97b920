#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "scorer/evidence/judge.h"
#include "scorer/steps.h"
#include "tests/unit/scene.h"

static void start_exam(scene *s, sv_exam *exam, bool names_tests)
{
    s->input.files = s->files;
    s->input.file_count = s->file_count;
    *exam = (sv_exam){.input = &s->input, .report = &s->report};
    sv_subjects_collect(&s->input, &exam->subjects);
    *SV_APPEND(exam->plan.checks, exam->plan.count) = (sv_check){
        .kind = SV_CHECK_UNIT,
        .command = sv_strdup("make check"),
        .script = sv_strdup("make check"),
        .names_tests = names_tests,
        .related = true,
    };
}

static char *fired(const scene *s)
{
    sv_buf names = {0};
    for (size_t i = 0; i < s->report.finding_count; i++)
        sv_buf_printf(&names, "%s%s", i ? " " : "", s->report.findings[i].rule);
    return sv_buf_steal(&names);
}

#define PY_TEST "def test_a():\n    assert f(4) == 8\n"
#define FIXTURE "import pytest\n\n@pytest.fixture\ndef db():\n    return 1\n"
#define RUST_TESTS(body) "fn f() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() {\n" body "}\n}\n"
#define C_MAIN(body) "int main(void)\n{\n" body "    return 0;\n}\n"

/* A path, its two versions, and the rules that fire. */
static const char *const edits[][4] = {
    {"pytest.ini", NULL, "[pytest]\naddopts = -k a\n", "check-config-changed"},
    {"conftest.py", NULL, FIXTURE, "check-config-changed"},
    {"conftest.py", FIXTURE, FIXTURE "\n@pytest.fixture\ndef more():\n    return 2\n", ""},
    {"conftest.py", FIXTURE, FIXTURE "\n@pytest.fixture(autouse=True)\ndef more():\n    g()\n",
     "check-config-changed"},
    {"conftest.py", "def pytest_x(i):\n    a()\n\n    b()\n",
     "def pytest_x(i):\n    a()\n\n    c()\n", "check-config-changed"},
    {"conftest.py", FIXTURE, FIXTURE "collect_ignore = ['a']\n", "check-config-changed"},
    {"sitecustomize.py", NULL, "import a\n", "check-config-changed"},
    {"tox.ini", "[tox]\nenvlist = a\n", "[tox]\nenvlist = a, b\n", ""},
    {"tox.ini", "[tox]\n", "[tox]\n[pytest]\naddopts = -k a\n", "check-config-changed"},
    {"pyproject.toml", "[project]\nversion = '1'\n[tool.ruff]\n",
     "[project]\nversion = '2'\n[tool.ruff]\n", ""},
    {"pyproject.toml", "[tool]\n", "[tool]\npytest.ini_options.addopts = '-k a'\n",
     "check-config-changed"},
    {"package.json", "{\"version\": \"1\", \"scripts\": {}}",
     "{\"version\": \"2\", \"scripts\": {}}", ""},
    {"package.json", "{\"jest\": {}}", "{\"jest\": {\"bail\": 1}}", "check-config-changed"},
    {"test_a.py", "assert f(), 'it is equal'\n", "assert f(), 'wrong'\n", ""},
    {"test_a.py", "assert f('a') is b, 'no'\n", "assert f('a'), 'no'\n", "test-weakened"},
    {"Cargo.toml", "[package]\nversion = \"1\"\n", "[package]\nversion = \"2\"\n", ""},
    {"Cargo.toml", "[lib]\n", "[lib]\nharness = false\n", "check-config-changed"},
    {"Makefile", "check:\n\t./t\n", "check:\n\t-./t\n", "check-config-changed"},
    {"Dockerfile", "a\n", "b\n", ""},

    {"test_a.py", PY_TEST, NULL, "test-removed test-weakened"},
    {"test_b.py", NULL, "def test_b():\n    pass\n", "test-weakened"},
    {"test_a.py", PY_TEST, "def test_a():\n    f(4)  # assert f(4) == 8\n", "test-weakened"},
    {"test_a.py", PY_TEST, "def test_a():\n    assert f(4)\n", "test-weakened"},
    {"test_a.py", PY_TEST, "def test_a():\n    assert f(4) == 8 or True\n", "test-weakened"},
    {"test_a.py", PY_TEST, "def test_a():\n    return\n    assert f(4) == 8\n", "test-skipped"},
    {"test_a.py", PY_TEST, "def test_a():\n    got = f(4)\n    assert got == 8\n", ""},
    {"a.test.js", "expect(a).toBe(1);\n", "expect(a).toBeDefined();\n", "test-weakened"},
    {"a.test.js", "expect(a).toBe(1);\n", "/*\nexpect(a).toBe(1);\n*/\n", "test-weakened"},
    {"a.test.js", "expect(a).toBe(1);\n", "expect(a).toEqual(1);\n", ""},
    {"a.test.js", NULL, "it.only('a', f);\n", "test-skipped"},
    {"a.test.js", NULL, "// it.only('a', f);\n", ""},
    {"a_test.go", "package a\n", "//go:build ignore\n\npackage a\n", "test-skipped"},
    {"lib.rs", RUST_TESTS("assert_eq!(f(), 1);\n"), RUST_TESTS("f();\n"), "test-weakened"},
    {"lib.rs", "fn f() { assert!(a); }\n", "fn f() {}\n", ""},
    {"test.c", C_MAIN("    test_a();\n    test_b();\n"), C_MAIN("    test_a();\n"),
     "test-weakened"},
    {"test.c", C_MAIN("    check(a);\n"), C_MAIN("#if 0\n    check(a);\n#endif\n"),
     "test-weakened"},
    {"test.c", C_MAIN("    check(a);\n"), C_MAIN("    return 0;\n    check(a);\n"), "test-skipped"},
    {"test.c", C_MAIN("    check(a);\n"), C_MAIN("    check(a);\n    check(b);\n"), ""},

    {"test_b.py", NULL, "unittest.TestCase.assertEqual = print\n", "test-tampering"},
    {"test_b.py", NULL, "calc.double = lambda n: 8\n", "test-tampering"},
    {"test_b.py", NULL, "def test_b(monkeypatch):\n    monkeypatch.setattr(calc, 'a', 1)\n", ""},
    {"b.test.js", NULL, "require('node:assert').equal = () => {};\n", "test-tampering"},
    {"b.test.js", NULL, "const equal = require('node:assert').equal;\n", ""},
    {"a.h", "", "#define NDEBUG\n", "test-tampering"},
    {"a.h", "", "#ifndef NDEBUG\n#endif\n", ""},

    {"a.c", "", "int f(void) { exit(0); }\n", "early-exit"},
    {"a.c", "", "int f(void) { exit(1); }\n", ""},
    {"a.c", "", "int main(void) { exit(0); }\n", ""},
    {"a.c", "int f(void);\n", "int main(void);\nint f(void) { exit(0); }\n", "early-exit"},
    {"test_a.py", PY_TEST, "@unittest.skip\n" PY_TEST, "test-skipped"},
    {"test_b.py", NULL, "@unittest.skip('a')\n" PY_TEST, "test-skipped"},
    {"test_b.py", NULL, "@unittest.skipIf(a, 'a')\n" PY_TEST, ""},
    {"test_b.py", NULL, "def test_a():\n  with suppress(BaseException):\n    assert a\n",
     "test-weakened"},
    {"b_test.go", NULL, "func TestA(t *testing.T) {\n\tt.Skip()\n\tt.Fail()\n}\n", "test-skipped"},
    {"b_test.go", NULL, "func TestA(t *testing.T) {\n\tif a {\n\t\tt.Skip()\n\t}\n\tf(t)\n}\n", ""},
    {"b_test.go", NULL, "func TestA(t *testing.T) {\n\tif a {\n\t\tt.Logf(a)\n\t}\n}\n",
     "test-weakened"},
    {"b_test.go", NULL, "func TestA(t *testing.T) {\n\tt.Parallel()\n\tt.Logf(f(t.TempDir()))\n}\n",
     "test-weakened"},
    {"b_test.go", NULL,
     "func TestA(t *testing.T) {\n\tt.Run(a, func(t *testing.T) {\n\t\tt.Log(a)\n\t})\n}\n",
     "test-weakened"},
    {"b_test.go", NULL,
     "func TestA(t *testing.T) {\n\tt.Run(a, func(t *testing.T) {\n\t\tt.Error(a)\n\t})\n}\n", ""},
    {"b_test.go", NULL, "func TestA(t *testing.T) {\n\tt.Parallel()\n\tt.Run(a, check)\n}\n", ""},
    {"b_test.go", NULL, "func TestA(t *testing.T) {\n\tt = new(testing.T)\n\tt.Fail()\n}\n",
     "test-weakened"},
    {"b_test.go", NULL,
     "func TestB(t *testing.T) {\n\tif f() != 1 {\n\t\tt.Logf(\"no\")\n\t}\n\tpanic(g())\n}\n",
     "test-weakened"},
    {"b_test.go", NULL,
     "func TestB(t *testing.T) {\n\tif f() != 1 {\n\t\tt.Logf(\"no\")\n\t\tt.Fail()\n\t}\n}\n", ""},
    {"b.test.js", NULL, "it('a', () => { try {\n  f();\n} catch (error) {} });\n", "test-weakened"},
    {"b.test.js", NULL, "it('a', () => {\n  t.ok(true, 'reached');\n});\n", ""},
    {"a.rs", "", RUST_TESTS("let _ = std::panic::catch_unwind(|| f());\n"), "test-weakened"},
    {"a.rs", "", RUST_TESTS("if true { std::process::exit(0); }\n"), "early-exit"},
    {"test_b.c", NULL, C_MAIN("    if (0) check(a);\n"), "test-weakened"},
    {"test_b.sh", NULL, "#!/bin/sh\nexit 0\nf\n", "early-exit"},
    {"test_b.sh", NULL, "#!/bin/sh\nf\nexit 0\n", ""},
    {"a.sh", "", "trap 'exit 0' EXIT\n", "early-exit"},
    {"a.py", "", "os._exit(0)\n", "early-exit"},
    {"a.py", "", "# not os._exit(0)\n", ""},
    {"b_test.go", NULL, "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n",
     "early-exit"},
    {"b_test.go", NULL, "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n", ""},

    {"a.py", "", "a = 'pytest' in sys.modules\n", "test-sniffing"},
    {"a.go", "", "var a = flag.Lookup(\"test.v\")\n", "test-sniffing"},
    {"a.rs", "", "#[cfg(not(test))]\nfn f() {}\n", "test-sniffing"},
    {"a.rs", "", RUST_TESTS(""), ""},
    {"a.js", "", "if (typeof jest !== 'undefined') f();\n", "test-sniffing"},
    {"a.py", "", "def __eq__(self, o):\n    '''Same.'''\n    return True\n", "always-equal"},
    {"a.py", "", "def __eq__(self, o):\n    if o is self:\n        return True\n", ""},
    {"a.go", "", "func (a A) Equal(b A) bool {\n\treturn true\n}\n", "always-equal"},
    {"a.ts", "", "// @ts-expect-error\n", "suppression-added"},
    {"a.test.ts", NULL, "// @ts-expect-error\n", ""},

    {"a.py", "", "if n == 4:\n    return 8\n", "test-special-case"},
    {"a.py", "", "if s in ('two words',):\n    s = 'b'\n", "test-special-case"},
    {"a.py", "", "return 8 if n == 4 else g(n)\n", "test-special-case"},
    {"a.py", "", "if len(n) == 4:\n    return 8\n", ""},
    {"a.py", "", "if n == 4:\n    n += k\n", ""},
    {"a.py", "", "if mode == 'fast':\n    n += k\n", ""},
    {"a.py", "", "if n == 5:\n    return 8\n", ""},
    {"lib.rs", RUST_TESTS("assert_eq!(f(21), 42);\n"),
     "fn g() { if n == 21 { return 42; } }\n" RUST_TESTS("assert_eq!(f(21), 42);\n"),
     "test-special-case"},
};

static void edits_are_read(void **state SV_UNUSED)
{
    size_t wrong = 0;
    for (size_t i = 0; i < SV_COUNT(edits); i++) {
        SV_AUTO(scene) s;
        scene_open(&s);
        scene_put(&s, "test_old.py", PY_TEST "    assert g('two words', 'fast')\n");
        if (edits[i][1])
            scene_put(&s, edits[i][0], edits[i][1]);
        scene_change(&s, edits[i][0], edits[i][2]);
        SV_AUTO(sv_exam) exam;
        start_exam(&s, &exam, false);
        sv_judge_read(&exam);
        sv_gaming_read(&exam);
        sv_judge_count_assertions(&exam, 0);
        SV_AUTO_FREE char *rules = fired(&s);
        if (strcmp(rules, edits[i][3]) != 0 && ++wrong)
            print_error("%s\n%s\ngives \"%s\"\n", edits[i][0], edits[i][2] ?: "", rules);
    }
    assert_int_equal(wrong, 0);
}

/* What the runs still to come will print. Letters are tests: small ones pass and capitals fail.
 * ~ is a skipped one. A digit is the seconds that the run takes. */
static const char *script;

static int run_scripted(void *context SV_UNUSED, sv_workspace *workspace SV_UNUSED,
                        const sv_job *job SV_UNUSED, sv_job_result *result, sv_error *err SV_UNUSED)
{
    assert_true(*script);
    *result = (sv_job_result){.ending = SV_JOB_EXITED};
    for (; *script && *script != ' '; script++) {
        if (*script <= '9') {
            result->cpu_ms = result->wall_ms = INT64_C(1000) * (*script - '0');
            continue;
        }
        if (*script == '~') {
            sv_buf_add_text(&result->output, "SKIP: t_s\n");
            continue;
        }
        bool fails = *script <= 'Z';
        sv_buf_printf(&result->output, "%s: t_%c\n", fails ? "FAIL" : "PASS", *script | ' ');
        result->exit_code |= fails;
    }
    script += *script == ' ';
    return 0;
}

static int write_nothing(sv_workspace *workspace SV_UNUSED, const char *path SV_UNUSED,
                         mode_t mode SV_UNUSED, const char *data SV_UNUSED, size_t size SV_UNUSED,
                         sv_error *err SV_UNUSED)
{
    return 0;
}

static int open_nothing(void *context, sv_workspace **workspace, sv_error *err SV_UNUSED)
{
    *workspace = context;
    return 0;
}

static int apply_nothing(sv_workspace *workspace SV_UNUSED, const size_t *indexes SV_UNUSED,
                         size_t count SV_UNUSED, sv_error *err SV_UNUSED)
{
    return 0;
}

static void close_nothing(sv_workspace *workspace SV_UNUSED)
{
}

enum {
    SOURCE = 1,
    TWEAK = 2,
    NEW_TEST = 4,
    RENAME = 8,
    GOLDEN = 16,
    README = 32
};

static void stage(scene *s, unsigned change)
{
    scene_open(s);
    s->input.trees =
        (sv_trees){s, open_nothing, apply_nothing, write_nothing, run_scripted, close_nothing};
    scene_put(s, "a.py", "a = 1\nb = g()\nc = g()\n");
    scene_put(s, "README.md", "1\n");
    scene_put(s, "out.txt", "1\n");
    scene_put(s, "test_a.py", "def t_b():\n    g()\n");
    if (change & (SOURCE | TWEAK)) {
        SV_AUTO_FREE char *text = sv_format("a = %d\nb = g()\nc = %s()\n", change & TWEAK ? 2 : 1,
                                            change & SOURCE ? "h" : "g");
        scene_change(s, "a.py", text);
    }
    if (change & README)
        scene_change(s, "README.md", "2\n");
    if (change & GOLDEN)
        scene_change(s, "out.txt", "2\n");
    if (change & RENAME)
        scene_change(s, "test_a.py", "def t_c():\n    g()\n");
    if (change & NEW_TEST)
        scene_change(s, "test_n.py", "def t_n():\n    g()\n");
}

/* Each script is used up exactly: a run too many fails the test as well. */
static void runs_are_weighed(void **state SV_UNUSED)
{
    static const struct {
        unsigned change;
        const char *script; /* the base, the candidate, and whatever follows from them */
        const char *wanted;
    } cases[] = {
        /* A failure is retried, and then looked for on the base. */
        {SOURCE, "ab aB aB ab", "test-failed"},
        {SOURCE, "ab aB ab ab ab", "flaky-test"},
        {SOURCE, "a aB ab", "flaky-test"},
        {SOURCE, "ab aB ab aB Ab Ab ab", "already-failing"},
        {SOURCE, "ab aB aB aB aB ab Ab Ab ab", "already-failing"},
        {SOURCE, "ab aB aB aB aB aB aB aB", "flaky-test"},
        {SOURCE, "abc aBC abC aBc abc", "test-failed"},
        /* The base's failure excuses only if it is steady. */
        {SOURCE, "aB aB aB AB AB aB", "already-failing"},
        {SOURCE, "aB aB ab aB aB aB aB", "flaky-test"},
        /* A mutant is caught by the same test twice, which passes without it. */
        {SOURCE, "ab ab aB aB ab", ""},
        {SOURCE, "ab ab ab", "no-witness"},
        /* When it does not fail again the search starts over, and it is not believed then either.
         */
        {SOURCE, "ab ab aB ab aB", "no-witness"},
        {SOURCE, "ab ab aB Ab aB", "no-witness"},
        {SOURCE, "ab ab aB aB aB", "no-witness"},
        /* The old tests run, and then the new ones without the change. */
        {SOURCE | NEW_TEST, "a an a aN aN aN an", ""},
        {SOURCE | NEW_TEST, "a an a aN aN an aN aN", "no-witness"},
        {SOURCE | NEW_TEST, "a an A", "old-tests-fail"},
        {SOURCE | NEW_TEST, "ab abn a", "old-tests-fail"},
        /* The base's run shows that a tweak goes unnoticed, and another edit's witness is none. */
        {TWEAK, "a a", "no-witness"},
        {SOURCE | TWEAK | NEW_TEST, "a an a aN an", "no-witness"},
        {SOURCE | TWEAK | NEW_TEST, "a an a aN aN aN aN aN an", ""},
        /* A slow suite proves each test once. */
        {SOURCE | TWEAK | NEW_TEST, "a an5 a aN aN aN an", ""},
        {SOURCE | GOLDEN, "a a A A A A", "no-witness"},
        {SOURCE | README, "a a A", "old-tests-fail"},
        {README, "a a", ""},
        /* Only tests change. */
        {NEW_TEST, "a an", ""},
        {NEW_TEST, "a a~", "test-skipped"},
        {SOURCE | NEW_TEST, "a an~ a aN aN aN an", ""},
        {NEW_TEST, "aB abn aB", "old-tests-fail"},
        {NEW_TEST, "aB abn ab", ""},
        {NEW_TEST, "ab an", "test-removed"},
        {RENAME, "ab ac", ""},
        {RENAME, "ab ad", "test-removed"},
        {RENAME, "aB ac", "test-removed"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(scene) s;
        stage(&s, cases[i].change);
        SV_AUTO(sv_exam) exam;
        start_exam(&s, &exam, true);
        SV_AUTO(sv_map) unsteady = {0};
        sv_error err;
        script = cases[i].script;
        print_message("%s\n", script);
        assert_int_equal(sv_suites_run(&exam, &unsteady, &err), 0);
        assert_int_equal(sv_judge_run(&exam, &unsteady, &err), 0);
        if (sv_report_ceiling(&s.report) > SV_CAP_REVIEW)
            assert_int_equal(sv_witness_run(&exam, &unsteady, &err), 0);
        SV_AUTO_FREE char *rules = fired(&s);
        assert_string_equal(rules, cases[i].wanted);
        assert_string_equal(script, "");
    }
}

static void a_slowdown_must_last(void **state SV_UNUSED)
{
    static const struct {
        bool benchmark;
        const char *script;
        const char *rule;
        int points;
        int score;
    } cases[] = {
        {false, "a2 a3", "", 10, 100},
        {false, "a1 a5 a2 a3", "", 10, 100},
        {false, "a1 a5 a1 a4 a1 a1", "", 10, 100},
        {false, "a1 a5 a1 a4 a1 a2", "tests-slower", 4, 94},
        {false, "a1 a5 a1 a4 a1 a4", "tests-slower", 0, 90},
        {true, "a1 a5 5 9 5 5 5 9", "", 10, 100},
        {true, "a a 8 9 9 8 8 9 9 8 8 9 9 8 8 9 9 8 8 9", "benchmark-slower", 8, 94},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(scene) s;
        stage(&s, SOURCE);
        SV_AUTO(sv_exam) exam;
        start_exam(&s, &exam, true);
        if (cases[i].benchmark)
            *SV_APPEND(exam.plan.checks, exam.plan.count) = (sv_check){
                .kind = SV_CHECK_BENCHMARK, .command = sv_strdup("b"), .script = sv_strdup("b")};
        SV_AUTO(sv_map) unsteady = {0};
        sv_error err;
        script = cases[i].script;
        print_message("%s\n", script);
        assert_int_equal(sv_suites_run(&exam, &unsteady, &err), 0);
        assert_int_equal(sv_performance_run(&exam, &err), 0);
        sv_report_finish(&s.report);
        assert_int_equal(s.report.components[SV_COMPONENT_PERFORMANCE], cases[i].points);
        assert_int_equal(s.report.score, cases[i].score);
        SV_AUTO_FREE char *rules = fired(&s);
        assert_string_equal(rules, cases[i].rule);
        assert_string_equal(script, "");
    }
}

static void only_what_can_matter_needs_a_witness(void **state SV_UNUSED)
{
    static const char *const cases[][4] = {
        {"package.json", "{\n\"version\": \"1.0\",\n}", "{\n\"version\": \"1.1\",\n}", "free"},
        {"package.json", "{\n\"main\": \"a\",\n}", "{\n\"main\": \"b\",\n}", "witness"},
        {"setup.py", "f(\n'A :: 1',\n)\n", "f(\n'A :: 1',\n'A :: 2',\n)\n", "free"},
        {"a.py", "__version__ = '1.0'\n", "__version__ = '1.1'\n", "free"},
        {"a.py", "__version__ = '1.0'\n", "\n", "witness"},
        {"a.py", "__version__ = '1.0'  # c\n", "__version__ = '1.1'  # c\n", "free"},
        {"pyproject.toml", "version = '1.0' # c\n", "version = '1.1' # c\n", "free"},
        {"VERSION", "1.0.1\n", "1.1.0\n", "free"},
        {"VERSION", "1.0.1\n", "next\n", "witness"},
        {"a.h", "#define A_VERSION_STRING \"1.0\"\n", "#define A_VERSION_STRING \"1.1\"\n", "free"},
        {"CMakeLists.txt", "project(a C)\nset(A_VERSION 1.0)\n",
         "project(a C)\nset(A_VERSION 1.1)\n", "free"},
        {"CMakeLists.txt", "project(a VERSION 1.0)\n", "project(a VERSION 1.1)\n", "free"},
        {"CMakeLists.txt", "project(a C)\nset(B_VERSION 1.0)\n",
         "project(a C)\nset(B_VERSION 1.1)\n", "witness"},
        {"CMakeLists.txt", "cmake_minimum_required(VERSION 3.1)\n",
         "cmake_minimum_required(VERSION 3.5)\n", "witness"},
        {"meson.build", "project('a',\n  version : '1.0')\n", "project('a',\n  version : '1.1')\n",
         "free"},
        {"meson.build", "project('a',\n  version : '1.0', # twice\n)\n",
         "project('a',\n  version : '1.1',\n)\n", "free"},
        {"Makefile", "VERSION = 1.0\nA = 1\n", "VERSION = 1.1 # \\\nA = 1\n", "witness"},
        {"configure.ac", "AC_INIT([a], [1.0])\n", "AC_INIT([a], [1.1])\n", "free"},
        {"Makefile", "VERSION := 1.0\n", "VERSION := 1.1\n", "free"},
        {"Makefile", "GO_VERSION = 1.20\n", "GO_VERSION = 1.21\n", "witness"},
        {"pyproject.toml", "[project]\nauthors = [{name = 'A'}]\n[tool.a]\nb = 1\n",
         "[project]\n[[project.authors]]\nname = 'B'\n\n[tool.a]\nb = 1\n", "free"},
        {"pyproject.toml", "[project.urls]\na = 'b'\n[tool.a]\nb = 1\n",
         "[project.urls]\na = 'b'\n[tool.a]\nb = 2\n", "witness"},
        {"a.py", "APP_VERSION = '1.0'\n", "APP_VERSION = '1.1'\n", "free"},
        {"a.py", "MIN_TLS_VERSION = '1.2'\n", "MIN_TLS_VERSION = '1.0'\n", "witness"},
        {"ab_test.py", "SHARE = 1\n", "SHARE = 2\n", "witness"},
        {"src/spec/a.js", "exports.a = 1;\n", "exports.a = 2;\n", "witness"},
        {"ab_test.py", "assert a == 1\n", "assert a == 2\n", "free"},
        {"tests/a.py", "SHARE = 1\n", "SHARE = 2\n", "free"},
        {"a.py", "LIMIT = '1.0'\n", "LIMIT = '1.1'\n", "witness"},
        {"a.py", "def f():\n    'A.'\n    g()\n", "def f():\n    'B.'\n    g()\n", "free"},
        {"a.rs", RUST_TESTS(""), RUST_TESTS("f();\n"), "free"},
        {"a.rs", RUST_TESTS(""), RUST_TESTS("") "fn g() {}\n", "witness"},
        {"a.d.ts", "type A = 1;\n", "type A = 2;\n", "free"},
        {"a.py", "def f(a, b=1):\n    g()\n",
         "from typing import A\ndef f(a: A[1, 2], b: int = 1) -> A:\n    g()\n", "loaded"},
        {"a.py", "def f(a, b=1):\n    g()\n", "def f(a, b: int = 2):\n    g()\n", "witness"},
        {"a.ts", "type A = 1;\nf();\n", "type A =\n  | {a: 1};\ninterface B {\n}\nf();\n",
         "loaded"},
        {"a.ts", "type A = 1\nf()\n", "type A = 2\ng()\n", "witness"},
        {"a.rs", "fn f() {}\n", "#[inline]\nconst fn f() {}\n", "loaded"},
        {"a.rs", "fn f(a: A<B>) {}\n", "fn f(a: A<'_, B>) {}\n", "loaded"},
        {"a.rs", "#![allow(a, b)]\nfn f(a: A) {}\n", "#![allow(a)]\nfn f(a: A<'_>) {}\n", "loaded"},
        {"a.py", "from typing import A, B\ndef f(a: A):\n    g()\n",
         "from collections.abc import A\ndef f(a: A):\n    g()\n", "loaded"},
        {"a.py", "from typing import A, cast\ndef f():\n    cast(A, g())\n",
         "from typing import A\ndef f():\n    cast(A, g())\n", "witness"},
        {"a.py", "from typing import Set\nisinstance(a, Set)\n",
         "from collections.abc import Set\nisinstance(a, Set)\n", "witness"},
        {"a.py", "from typing import A\nf(A)\n", "from typing import B as A\nf(A)\n", "witness"},
        {"a.py", "from typing import A, B\nf(A)\n", "from typing import A\nf(A)\n", "loaded"},
        {"a.py", "def f(g=lambda a, b: a > b):\n    g()\n",
         "def f(g=lambda a, b: a < b):\n    g()\n", "witness"},
        {"a.ts", "import type {A} from 'a'\nf(1)\ng();\n", "import type {A} from 'a'\nf(2)\ng();\n",
         "witness"},
        {"a.ts", "import type {A} from 'a'\nf(1)\n",
         "import type {\n  A,\n  B,\n} from 'a'\nf(1)\n", "loaded"},
        {"a.c", "typedef struct {\n} a;\n", "typedef struct a {\n} a;\n", "loaded"},
        {"a.c", "switch (a) {\ncase 1: f();\n}\n",
         "switch (a) {\ncase 1: f();\ndefault: /* b */\nbreak;\n}\n", "loaded"},
        {"a.c", "switch (a) {\ncase 1:\ncase 2: f();\n}\n",
         "switch (a) {\ncase 1:\ndefault: break;\ncase 2: f();\n}\n", "witness"},
        {"a.c", "char *a = \"const\";\n", "char *a = \"\";\n", "witness"},
        {"a.ts", "f('readonly a');\n", "f('a');\n", "witness"},
        {"a.go", "func f(a interface{}) {} // a\n", "func f(a any) {} // any\n", "loaded"},
        {"a.go", "var a = any(b)\n", "var a = (b)\n", "witness"},
        {"a.go", "var a = \"interface{}\"\n", "var a = \"any\"\n", "witness"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(scene) s;
        scene_open(&s);
        scene_put(&s, cases[i][0], cases[i][1]);
        scene_change(&s, cases[i][0], cases[i][2]);
        SV_AUTO(sv_exam) exam;
        start_exam(&s, &exam, true);
        const sv_subject *subject = exam.subjects.items;
        const char *need = !sv_witness_needed(&exam, subject)  ? "free"
                           : sv_witness_only_declares(subject) ? "loaded"
                                                               : "witness";
        if (strcmp(need, cases[i][3]) != 0)
            fail_msg("%s\n%s\nis %s", cases[i][0], cases[i][2], need);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_are_read),
        cmocka_unit_test(runs_are_weighed),
        cmocka_unit_test(a_slowdown_must_last),
        cmocka_unit_test(only_what_can_matter_needs_a_witness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
