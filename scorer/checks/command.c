#include "scorer/checks/command.h"

#include <string.h>

#include "jail/job.h"
#include "lib/text.h"
#include "scorer/source/scan.h"

#define MAX_SCRIPT_DEPTH 8

/* Settings, and programs that only start another, with their options. */
#define WRAPPERS                                                                                   \
    "\\A\\s*(?:\\w+=(?:'[^']*'|\"[^\"]*\"|\\S)*+\\s+|(?:\\S*/)?(?:env|exec|npx|cross-env|yarn|"    \
    "(?:npm|pnpm) exec|(?:uv|poetry|pdm) run)\\s+(?:-\\S+\\s+)*|(?:\\S*/)?(?:nyc|c8|node)\\s+"     \
    "(?:-\\S+\\s+(?:[^-\\s]\\S*\\s+)?\?)*)*(?:\\S*/)?"
#define PYTHON_MODULE "(?:python[\\d.]*'?|coverage run)\\s+(?:-\\S+\\s+)*?-m\\s+"
#define TO_THE_END "(?:\\.js)?(?:\\s.*\\S)?(?=\\s*\\z)"

#define MOCHA WRAPPERS "_?mocha" TO_THE_END

/* The arguments go where the match ends, then the path of `file` if there is one. pytest gets its
 * own through PYTEST_ADDOPTS. */
static const struct {
    const char *pattern;
    const char *arguments;
    const char *file;
} runners[] = {
    {WRAPPERS "(?:" PYTHON_MODULE ")?py\\.?test\\b(?!.*--junit)", "", NULL},
    {WRAPPERS PYTHON_MODULE "unittest" TO_THE_END, " -v", NULL},
    {WRAPPERS "(?:node|tsx)\\s+(?:\\S+\\s+)*?--test(?!\\S)", " --test-reporter=tap", NULL},
    {WRAPPERS "(?:tape|bats|ctest)(?!\\S)", "", NULL},
    {WRAPPERS "(?:jest(?:\\.js)?|react-scripts test)(?!\\S)",
     " --ci --json --outputFile=", SV_RESULTS_JEST},
    {WRAPPERS "vitest" TO_THE_END,
     " --run --reporter=default --reporter=json --outputFile=", SV_RESULTS_JEST},
    {MOCHA, " --reporter xunit --reporter-options output=", SV_RESULTS_JUNIT},
    {WRAPPERS "ava(?!\\S)", " --tap", NULL},
    {WRAPPERS "go\\s+test(?!\\S)", " -json -count=1", NULL},
    {WRAPPERS "cargo\\s+test(?!\\S)(?!.*\\s(?:-q|--quiet))(?=.*--no-fail-fast)", "", NULL},
    {WRAPPERS "cargo\\s+test(?!\\S)(?!.*\\s(?:-q|--quiet))", " --no-fail-fast", NULL},
};

/* tsc without --noEmit is a build, which the tests need. */
static const char starts_linter[] = WRAPPERS
    "(eslint|standard|semistandard|ts-standard|xo|jshint|tslint|oxlint|biome|prettier|"
    "stylelint|eclint|tsd|tsc(?=\\s.*--noEmit)|flake8|ruff|mypy|pyright|golangci-lint)(?!\\S)";
/* node takes several reporters only with a destination for each, and some releases of mocha only
 * one. */
static const char node_reporter[] = "\\s--test-reporter(?:-destination)?[= ]\\S+";
static const char mocha_reporter[] = "\\s(?:--reporter(?:-options?)?|-[RO])[= ]\\S+";

static const char needs_network[] =
    "(?<![\\w./-])(?:aud|curl|wget|snyk|codecov|coveralls|npx\\s+(?:-y|--yes|\\S+@)|"
    "(?:npm|yarn|pnpm)\\s+(?:audit|ci|i|install|outdated|publish))(?![\\w./-])|npx npm@";
/* These are tests, and to leave one out would be to pass it. */
static const char tests_anyway[] =
    "\\A(?!.*\\s(?:i|install)(?!\\S)).*(?:localhost|127\\.0\\.0\\.1|\\s--test(?!\\S)|"
    "(?<![\\w./-])(?:jest|vitest|mocha|ava|tape?|bats|pytest|playwright|cypress)(?![\\w./-]))";
static const char runs_script[] =
    "\\A\\s*(?|(?:npm|yarn|pnpm)\\s+(?:-s\\s+|--silent\\s+)?(?|(test)|run(?:-script)?\\s+"
    "(?:-s\\s+|--silent\\s+)?([\\w:.-]+))|(?:yarn|pnpm|node --run)\\s+(\\w[\\w:.-]*))"
    "(?:\\s+-s|\\s+--silent)?\\s*\\z";

static void rewrite_list(sv_buf *out, const char *command, sv_rewrite *rewrite, int depth);

static const char *script_named(const sv_rewrite *rewrite, const char *prefix, const char *name)
{
    SV_AUTO_FREE char *key = sv_format("%s%s", prefix, name);
    return sv_json_get_text(rewrite->scripts, key);
}

/* A script that reads npm's variables must be run by npm. */
static bool can_inline(const sv_rewrite *rewrite, const char *name)
{
    const char *body = script_named(rewrite, "", name);
    return body && sv_scan_finds("\\S", body) && !strstr(body, "npm_");
}

static void inline_script(sv_buf *out, const char *name, sv_rewrite *rewrite, int depth)
{
    static const char *const steps[] = {"pre", "", "post"};
    const char *joiner = "( ";
    for (size_t i = 0; i < SV_COUNT(steps); i++) {
        const char *body = script_named(rewrite, steps[i], name);
        if (!body || !sv_scan_finds("\\S", body))
            continue;
        sv_buf_printf(out, "%s( ", joiner);
        rewrite_list(out, body, rewrite, depth + 1);
        sv_buf_add_text(out, strchr(body, '#') ? "\n)" : " )");
        joiner = " && ";
    }
    sv_buf_add_text(out, " )");
}

/* The scripts that `pnpm run /PATTERN/`, npm-run-all or run-s would start, as a pattern each. */
static void list_wanted(const char *simple, sv_strings *patterns)
{
    char *pattern = sv_scan_first("\\A\\s*pnpm run [\"']?/(.+)/[\"']?\\s*\\z", simple);
    if (pattern)
        sv_strings_take(patterns, pattern);
    SV_AUTO_FREE char *names = sv_scan_first(
        "\\A\\s*(?:npm-run-all|run-s)((?:\\s+(?:-s|--serial|[\"']?\\w[\\w:*-]*[\"']?))+)\\s*\\z",
        simple);
    SV_AUTO(sv_scan) words =
        sv_scan_start("(?<![\\w-])\\w[\\w:*-]*", names, names ? strlen(names) : 0);
    while (sv_scan_next(&words)) {
        sv_buf glob = {0};
        sv_buf_add_char(&glob, '^');
        for (const char *c = names + words.start; c < names + words.end; c++)
            sv_buf_printf(&glob, "%s%c", *c != '*' ? "" : c[-1] == '*' ? "." : "[^:]", *c);
        sv_buf_add_char(&glob, '$');
        sv_strings_take(patterns, sv_buf_steal(&glob));
    }
}

/* The same as a list of `npm run`, or NULL if it is no such command. */
static char *spell_out(const char *simple, const sv_rewrite *rewrite)
{
    SV_AUTO(sv_strings) patterns = {0};
    SV_AUTO(sv_buf) list = {0};
    list_wanted(simple, &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        const cJSON *script;
        cJSON_ArrayForEach(script, rewrite->scripts)
        {
            if (!script->string || !sv_scan_finds(patterns.items[i], script->string))
                continue;
            SV_AUTO_FREE char *name = sv_command_quote(script->string);
            sv_buf_printf(&list, "%s npm run %s", list.size ? " &&" : "(", name);
        }
    }
    return list.size ? sv_format("%s )", list.data) : NULL;
}

static void instrument(sv_buf *out, const char *given, sv_rewrite *rewrite)
{
    const char *reporter = sv_scan_finds(MOCHA, given) ? mocha_reporter : node_reporter;
    SV_AUTO_FREE char *simple = sv_scan_without(reporter, given, strlen(given));
    for (size_t i = 0; i < SV_COUNT(runners); i++) {
        SV_AUTO(sv_scan) scan = sv_scan_start(runners[i].pattern, simple, strlen(simple));
        if (!sv_scan_next(&scan))
            continue;
        sv_buf_printf(out, "%.*s%s", (int)scan.end, simple, runners[i].arguments);
        if (runners[i].file)
            sv_buf_printf(out, SV_JOB_EXCHANGE "/%.0d%s", rewrite->reports++, runners[i].file);
        sv_buf_add_text(out, simple + scan.end);
        rewrite->names_tests = true;
        rewrite->runners++;
        return;
    }
    sv_buf_add_text(out, given);
}

char *sv_command_linter(const char *simple)
{
    return sv_scan_first(starts_linter, simple);
}

static void rewrite_simple(sv_buf *out, const char *simple, sv_rewrite *rewrite, int depth,
                           bool at_root)
{
    SV_AUTO_FREE char *script = at_root ? sv_scan_first(runs_script, simple) : NULL;
    SV_AUTO_FREE char *several =
        at_root && depth < MAX_SCRIPT_DEPTH ? spell_out(simple, rewrite) : NULL;
    bool linter = at_root && sv_scan_finds(starts_linter, simple);
    bool lints = linter || (script && strcmp(script, "lint") == 0);
    if (linter && rewrite->linters)
        sv_strings_take(rewrite->linters, sv_scan_first("(\\S(?:.*\\S)?)", simple));
    bool online = sv_scan_finds(needs_network, simple) && !sv_scan_finds(tests_anyway, simple);
    if (depth > 0 && ((lints && rewrite->without_lint) || online))
        sv_buf_add_text(out, " : ");
    else if (script && depth < MAX_SCRIPT_DEPTH && can_inline(rewrite, script))
        inline_script(out, script, rewrite, depth);
    else if (several)
        rewrite_list(out, several, rewrite, depth + 1);
    else
        instrument(out, simple, rewrite);
}

static void rewrite_list(sv_buf *out, const char *command, sv_rewrite *rewrite, int depth)
{
    if (sv_scan_finds("<<|`|\\$\\(|(?:^|\\s)#", command)) {
        sv_buf_add_text(out, command);
        return;
    }
    /* Simple commands: all that lies between ; & | ( ) and newlines outside quotes. */
    SV_AUTO(sv_scan) scan =
        sv_scan_start("(?s)(?:'[^']*+'|\"(?:\\\\.|[^\"\\\\])*+\"|\\\\.|[<>]&|[^;&|()\\n])++",
                      command, strlen(command));
    size_t copied = 0;
    bool at_root = true;
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *simple = sv_scan_group(&scan, 0);
        sv_buf_add(out, command + copied, scan.start - copied);
        rewrite_simple(out, simple, rewrite, depth, at_root);
        at_root = at_root && !sv_scan_finds("\\A\\s*cd\\s", simple);
        copied = scan.end;
    }
    sv_buf_add_text(out, command + copied);
}

char *sv_command_rewrite(const char *command, sv_rewrite *rewrite)
{
    sv_buf out = {0};
    rewrite_list(&out, command, rewrite, 0);
    return sv_buf_steal(&out);
}

char *sv_command_in(const char *directory, const char *command)
{
    if (!*directory)
        return sv_strdup(command);
    SV_AUTO_FREE char *quoted = sv_command_quote(directory);
    return sv_format("cd %s%s && %s", *directory == '-' ? "./" : "", quoted, command);
}

char *sv_command_quote(const char *text)
{
    return sv_text_to_shell(text, ":");
}
