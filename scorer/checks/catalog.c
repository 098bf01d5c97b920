#include "scorer/checks/catalog.h"

/* clang-format off */
const sv_rule sv_checks_rules[SV_CHECKS_COUNT] = {
    [SV_CHECKS_BUILD_BROKEN] = {
        "build-broken", SV_COMPONENT_SYNTAX, .deduction = 5, .cap = SV_CAP_BLOCKED,
        .suggestion = "mend the build",
        .summary = "The build fails, and the base's does not."},
    [SV_CHECKS_LINT_FAILED] = {
        "lint-failed", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
        .suggestion = "mend what the linter reports",
        .summary = "The linter reports a problem that the base lacks, line numbers aside. "
                   "It costs the points of lint."},
    [SV_CHECKS_TYPES_FAILED] = {
        "types-failed", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
        .suggestion = "mend what the type checker reports",
        .summary = "The type checker reports a problem that the base lacks, line numbers aside. "
                   "It costs the points of types."},
    [SV_CHECKS_CHECKER_NOT_INSTALLED] = {
        "checker-not-installed", SV_COMPONENT_TESTS,
        .suggestion = "install it to have it run; name it under checks to insist on it",
        .summary = "The project has settings for a linter or type checker that is not installed, "
                   "and its configuration does not ask for that check."},
    [SV_CHECKS_DEPENDENCY_NOT_INSTALLED] = {
        "dependency-not-installed", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
        .suggestion = "configure checks.setup, or install the dependency in the real tree",
        .summary = "All that newly fails is the lack of a dependency that the change declares."},
    [SV_CHECKS_UNMEASURED] = {
        "unmeasured", SV_COMPONENT_TESTS, .cap = SV_CAP_REVIEW,
        .suggestion = "make the check work on the real tree",
        .summary = "A check applies but gives no answer: its program is missing, it runs no "
                   "test, or it fails on both sides without naming what."},
};
/* clang-format on */

const sv_catalog sv_checks_catalog = {sv_checks_rules, SV_CHECKS_COUNT};
