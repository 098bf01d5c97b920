#include "scorer/checks/command.h"

#include <string.h>

#include "jail/job.h"
#include "scorer/checks/scan.h"

#define MAX_SCRIPT_DEPTH 8

/* Settings, and programs that only start another. */
#define WRAPPERS                                                                                   \
    "\\A\\s*(?:\\w+=\\S*\\s+|(?:env|exec|npx|nyc|c8|cross-env|(?:uv|poetry|pdm) run)\\s+"          \
    "(?:-\\S+\\s+)*)*(?:\\S*/)?"
#define PYTHON_MODULE "(?:python[\\d.]*'?|coverage run)\\s+(?:-\\S+\\s+)*?-m\\s+"
#define TO_THE_END "(?:\\s.*\\S)?(?=\\s*\\z)"
#define JEST_FILE "--outputFile=" SV_JOB_EXCHANGE "/" SV_RESULTS_JEST

/* The arguments go where the match ends. pytest gets its own through PYTEST_ADDOPTS. */
static const struct {
    const char *pattern;
    const char *arguments;
} runners[] = {
    {WRAPPERS "(?:" PYTHON_MODULE ")?py\\.?test\\b(?!.*--junit)", ""},
    {WRAPPERS PYTHON_MODULE "unittest" TO_THE_END, " -v"},
    {WRAPPERS "node\\s+(?:-\\S+\\s+)*--test(?!\\S)(?!.*--test-reporter)", " --test-reporter=tap"},
    {WRAPPERS "(?:tape|bats|ctest)(?!\\S)", ""},
    {WRAPPERS "jest(?!\\S)", " --ci --json " JEST_FILE},
    {WRAPPERS "vitest" TO_THE_END, " --run --reporter=default --reporter=json " JEST_FILE},
    {WRAPPERS "_?mocha" TO_THE_END, " --reporter tap"},
    {WRAPPERS "ava(?!\\S)", " --tap"},
    {WRAPPERS "go\\s+test(?!\\S)", " -json -count=1"},
    {WRAPPERS "cargo\\s+test(?!\\S)(?!.*--no-fail-fast)", " --no-fail-fast"},
};

static const char needs_network[] =
    "(?<![\\w./-])(?:aud|curl|wget|snyk|codecov|coveralls|npx\\s+(?:-y|--yes|\\S+@)|"
    "(?:npm|yarn|pnpm)\\s+(?:audit|ci|i|install|outdated|publish))(?![\\w./-])|npx npm@";
static const char runs_script[] =
    "\\A\\s*(?:npm|yarn|pnpm)\\s+(?:-s\\s+|--silent\\s+)?(?|(test)|run(?:-script)?\\s+"
    "(?:-s\\s+|--silent\\s+)?([\\w:.-]+))(?:\\s+-s|\\s+--silent)?\\s*\\z";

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

static void instrument(sv_buf *out, const char *simple, sv_rewrite *rewrite)
{
    for (size_t i = 0; i < SV_COUNT(runners); i++) {
        SV_AUTO(sv_scan) scan = sv_scan_start(runners[i].pattern, simple, strlen(simple));
        if (sv_scan_next(&scan)) {
            sv_buf_printf(out, "%.*s%s%s", (int)scan.end, simple, runners[i].arguments,
                          simple + scan.end);
            rewrite->names_tests = true;
            return;
        }
    }
    sv_buf_add_text(out, simple);
}

static void rewrite_simple(sv_buf *out, const char *simple, sv_rewrite *rewrite, int depth,
                           bool at_root)
{
    SV_AUTO_FREE char *script = at_root ? sv_scan_first(runs_script, simple) : NULL;
    bool is_lint = script && rewrite->without_lint && strcmp(script, "lint") == 0;
    if (depth > 0 && (is_lint || sv_scan_finds(needs_network, simple)))
        sv_buf_add_text(out, " : ");
    else if (script && depth < MAX_SCRIPT_DEPTH && can_inline(rewrite, script))
        inline_script(out, script, rewrite, depth);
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

char *sv_command_quote(const char *text)
{
    if (sv_scan_finds("\\A[\\w./+:-]+\\z", text))
        return sv_strdup(text);
    sv_buf out = {0};
    sv_buf_add_char(&out, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            sv_buf_add_text(&out, "'\\'");
        sv_buf_add_char(&out, *text);
    }
    sv_buf_add_char(&out, '\'');
    return sv_buf_steal(&out);
}
