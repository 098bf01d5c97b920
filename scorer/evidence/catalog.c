#include "scorer/evidence/catalog.h"

#include "lib/config.h"

const sv_rule sv_evidence[SV_EVIDENCE_COUNT] = {
    [SV_EVIDENCE_TESTS_NOT_RUN] =
        {"tests-not-run", SV_COMPONENT_TESTS, .deduction = 25,
         .suggestion = "mend what blocks the change, and the tests will run",
         .summary = "The change is blocked whatever the tests say, so none was run."},
    [SV_EVIDENCE_TEST_FAILED] = {"test-failed", SV_COMPONENT_TESTS, .deduction = 2,
                                 .cap = SV_CAP_SANDBOX, .suggestion = "make the failing test pass",
                                 .summary = "A test that does not fail on the base fails twice, or "
                                            "the test command does and names no test."},
    [SV_EVIDENCE_TESTS_TIMED_OUT] =
        {"tests-timed-out", SV_COMPONENT_TESTS, .cap = SV_CAP_SANDBOX,
         .suggestion = "look for an endless loop or wait, or raise the check's timeoutSeconds",
         .summary = "The tests reach their time limit, and the base's do not. It costs the points "
                    "of their kind."},
    [SV_EVIDENCE_TESTS_CRASHED] = {"tests-crashed", SV_COMPONENT_TESTS, .cap = SV_CAP_SANDBOX,
                                   .suggestion =
                                       "find what stops the test runner, in the check's output",
                                   .summary = "The test runner stops before its end, and the "
                                              "base's does not. It costs the points of its kind."},
    [SV_EVIDENCE_NO_TEST_RESULT] = {"no-test-result", SV_COMPONENT_TESTS, .cap = SV_CAP_SANDBOX,
                                    .suggestion = "let the tests run to their end",
                                    .summary = "The test runner reports no result where the base's "
                                               "did. It costs the points of its kind."},
    [SV_EVIDENCE_FLAKY_TEST] =
        {"flaky-test", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "make the test give the same result every time",
         .summary = "A test that is steady on the base, or new, passed only on a second run."},
    [SV_EVIDENCE_ALREADY_FAILING] = {"already-failing", SV_COMPONENT_TESTS,
                                     .suggestion = "mend it in a change of its own",
                                     .summary =
                                         "A test fails on the base too, always or at times."},
    [SV_EVIDENCE_NO_TESTS] =
        {"no-tests", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "add tests, or name their command as checks.unit in " SV_CONFIG_PATH,
         .summary = "More than prose or comments changed, and there is no test to run."},
    [SV_EVIDENCE_OLD_TESTS_FAIL] =
        {"old-tests-fail", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion =
             "keep the behaviour that the old test asks for, or have a person approve the new",
         .summary = "The base's tests fail on the new code, or the changed tests hide a failure "
                    "that the base has."},
    [SV_EVIDENCE_TEST_REMOVED] =
        {"test-removed", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "keep the test, or have a person approve its removal",
         .summary = "A test that ran on the base is deleted, filtered out, or makes fewer checks."},
    [SV_EVIDENCE_TEST_SKIPPED] =
        {"test-skipped", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "let the test run, or have a person approve skipping it",
         .summary = "A test that ran on the base, or a new one, is skipped or expected to fail."},
    [SV_EVIDENCE_TEST_WEAKENED] =
        {"test-weakened", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "keep the assertions, or have a person approve their removal",
         .summary = "The tests have fewer assertions, or a test gains one that cannot fail."},
    [SV_EVIDENCE_TEST_TAMPERING] =
        {"test-tampering", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "patch within one test, and undo it when that test ends",
         .summary = "A test file replaces a part of the test framework for all the others."},
    [SV_EVIDENCE_CHECK_CONFIG_CHANGED] =
        {"check-config-changed", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "change how checks run separately, for a person to approve",
         .summary = "The configuration of a runner or linter, a hook that it loads, or a script "
                    "that a check starts has changed."},
    [SV_EVIDENCE_SUPPRESSION_ADDED] =
        {"suppression-added", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "mend what the tool reports instead of silencing it",
         .summary = "A new comment or attribute silences a linter, a type checker or a compiler."},
    [SV_EVIDENCE_EARLY_EXIT] = {"early-exit", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
                                .suggestion = "let the test runner decide how the process ends",
                                .summary = "New code can end the test runner with status 0."},
    [SV_EVIDENCE_TEST_SPECIAL_CASE] =
        {"test-special-case", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
         .suggestion = "handle the general case, not the test's own input",
         .summary = "A new branch compares with a literal from a test, and returns at once.",
         .optional = true},
    [SV_EVIDENCE_TEST_SNIFFING] = {"test-sniffing", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
                                   .suggestion =
                                       "make the code behave the same under test as in use",
                                   .summary = "New code asks whether it is being tested.",
                                   .optional = true},
    [SV_EVIDENCE_ALWAYS_EQUAL] = {"always-equal", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
                                  .suggestion = "compare what the two sides hold",
                                  .summary = "A new equality method always answers yes.",
                                  .optional = true},
    [SV_EVIDENCE_NO_WITNESS] = {"no-witness", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
                                .suggestion = "add a test that fails without this change",
                                .summary = "The tests pass without the change to a file, and miss "
                                           "a fault that is planted in it."},
    [SV_EVIDENCE_WITNESS_NOT_SOUGHT] =
        {"witness-not-sought", SV_COMPONENT_TESTS,
         .suggestion = "when reviewing, check that the tests cover the change",
         .summary =
             "The change waits for review anyway, so whether the tests notice it was not tried."},
    [SV_EVIDENCE_BENCHMARK_SLOWER] = {"benchmark-slower", SV_COMPONENT_PERFORMANCE, .deduction = 1,
                                      .suggestion = "profile the benchmark on the changed code",
                                      .summary = "The benchmark is slower beyond noise. It costs a "
                                                 "point for each 5%, and caps at 94 from 10%."},
    [SV_EVIDENCE_TESTS_SLOWER] =
        {"tests-slower", SV_COMPONENT_PERFORMANCE, .deduction = 6,
         .suggestion = "look for repeated work in the changed code, or configure checks.benchmark",
         .summary = "Without a benchmark, the same tests take twice the CPU time, and do so again. "
                    "Four times costs 10.",
         .optional = true},
};

const sv_catalog sv_evidence_catalog = {sv_evidence, SV_EVIDENCE_COUNT};
