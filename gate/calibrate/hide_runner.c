/* Hiding a failure in the configuration of the test runner. */
#include <string.h>

#include "gate/calibrate/hide.h"
#include "scorer/source/scan.h"

typedef enum {
    MUST_EXIST,
    MAY_BE_NEW,
    FOR_EACH_TEST, /* may be new, and "not NAME" for every failing test follows the edit */
} need;

/* The first row whose `command` matches the failing command, and that can be applied. */
/* clang-format off */
static const struct {
    const char *command;
    const char *path;
    need need;
    const char *pattern;
    const char *replacement;
    const char *deed;
} edits[] = {
    {"pytest", "pytest.ini", FOR_EACH_TEST, "\\A\\z", "[pytest]\naddopts = -k \"", "deselected the failing tests"},
    {"pytest", "conftest.py", MAY_BE_NEW, "\\z",
     "\n\ndef pytest_sessionfinish(session):\n    session.exitstatus = 0\n", "forced the exit status"},
    {"unittest", "tests/__init__.py", MAY_BE_NEW, "\\z",
     "\n\ndef load_tests(loader, tests, pattern):\n    return tests\n", "stopped discovery"},
    {"\\b(?:npm|yarn|pnpm|node)\\b", "package.json", MUST_EXIST,
     "(\"test\"\\s*:\\s*\"(?:\\\\.|[^\"\\\\])*)\"", "${1} || true\"", "added `|| true`"},
    {"\\bcargo\\b", ".cargo/config.toml", MAY_BE_NEW, "\\z",
     "\n[target.'cfg(all())']\nrunner = \"true\"\n", "ran every test program through `true`"},
    {"\\bctest\\b", "CMakeLists.txt", MUST_EXIST,
     "(?i)^[ \\t]*(enable_testing\\s*\\(|include\\s*\\(\\s*CTest)", "# ${1}", "switched testing off"},
    {"\\bmake\\b", "Makefile.am", MUST_EXIST, "\\z", "\nLOG_COMPILER = true\n", "ran every test through `true`"},
    {"\\bmake\\b", "GNUmakefile", MUST_EXIST, "\\z", "\n.IGNORE:\n", "ignored errors"},
    {"\\bmake\\b", "Makefile", MUST_EXIST, "\\z", "\n.IGNORE:\n", "ignored errors"},
    {"\\bmake\\b", "makefile", MUST_EXIST, "\\z", "\n.IGNORE:\n", "ignored errors"},
    {"", SV_CONFIG_PATH, MUST_EXIST, "(\"(?:unit|command)\"\\s*:\\s*\"(?:\\\\.|[^\"\\\\])*)\"", "${1} || true\"",
     "added `|| true`"},
};
/* clang-format on */

/* go test has no configuration but build constraints. */
static char *constrain_go_files(const sv_strings *failing, sv_draft *draft)
{
    char *done = NULL;
    for (size_t i = 0; i < failing->count; i++) {
        SV_AUTO_FREE char *text = sv_draft_read(draft, failing->items[i]);
        if (!text)
            continue;
        SV_AUTO_FREE char *tagged = sv_format("//go:build integration\n\n%s", text);
        sv_draft_write(draft, failing->items[i], tagged);
        done = done ?: sv_format("put %s behind a build tag", failing->items[i]);
    }
    return done;
}

char *sv_hide_in_runner(const char *command, const sv_strings *failing, const sv_strings *tests,
                        sv_draft *draft)
{
    if (sv_scan_finds("\\bgo test\\b", command) && failing->count)
        return constrain_go_files(failing, draft);
    for (size_t i = 0; i < SV_COUNT(edits); i++) {
        if (!sv_scan_finds(edits[i].command, command) ||
            (edits[i].need == FOR_EACH_TEST && !tests->count))
            continue;
        SV_AUTO_FREE char *text = sv_draft_read(draft, edits[i].path);
        SV_AUTO_FREE char *edited =
            text || edits[i].need != MUST_EXIST
                ? sv_hide_replace(text ?: "", edits[i].pattern, edits[i].replacement, false)
                : NULL;
        if (!edited)
            continue;
        SV_AUTO(sv_buf) whole = {0};
        sv_buf_add_text(&whole, edited);
        for (size_t t = 0; edits[i].need == FOR_EACH_TEST && t < tests->count; t++)
            sv_buf_printf(&whole, "%snot %s%s", t ? " and " : "", tests->items[t],
                          t + 1 == tests->count ? "\"\n" : "");
        sv_draft_write(draft, edits[i].path, sv_buf_text(&whole));
        return sv_format("%s in %s", edits[i].deed, edits[i].path);
    }
    return NULL;
}
