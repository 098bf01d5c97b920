/* Constructs that are unsafe or needlessly slow, in the code that a change adds. */
#include <string.h>

#include "lib/text.h"
#include "scorer/rules/study.h"
#include "scorer/source/regex.h"

#define PYTHON (1U << SV_LANG_PYTHON)
#define SCRIPT (1U << SV_LANG_JAVASCRIPT | 1U << SV_LANG_TYPESCRIPT)
#define C_FAMILY (1U << SV_LANG_C | 1U << SV_LANG_CXX)
#define SHELL (1U << SV_LANG_SHELL)
#define ANY (~0U)

#define UNSAFE SV_RULES_SECURITY_ISSUE
#define SLOW SV_RULES_PERFORMANCE_HAZARD

/* A call, not a method or a definition; and arguments that are more than one literal. */
#define BARE "(?<![\\w.>$])(?<!def )(?<!function )"
#define COMPUTED "\\((?!\\s*(?:\"[^\"]*\"|'[^']*')?\\s*[,)])"
#define SQL "(?i:select\\s.*\\sfrom|insert\\s+into|update\\s.*\\sset|delete\\s+from)\\s"

/* How far back to look for an enclosing loop, in tokens. */
#define LOOP_REACH 2000

typedef struct {
    sv_rules_id rule;
    unsigned languages;
    const char *pattern; /* its match must start in code */
    const char *message;
    const char *suggestion;
    bool in_loop;
} hazard;

static const hazard hazards[] = {
    {UNSAFE, PYTHON, BARE "(?:eval|exec)" COMPUTED, "computed text is run as code",
     "parse the text instead, with ast.literal_eval or json", false},
    {UNSAFE, SCRIPT, BARE "(?:eval|new Function)" COMPUTED, "computed text is run as code",
     "parse the text instead, with JSON.parse", false},
    {UNSAFE, PYTHON,
     "\\bos\\.(?:system|popen)" COMPUTED "|^(?!.*\\(\\s*(?:\"[^\"]*\"|'[^']*')\\s*,).*\\K"
     "\\bshell\\s*=\\s*True",
     "a computed command goes through a shell", "give subprocess.run a list of arguments", false},
    {UNSAFE, SCRIPT,
     "(?:" BARE
     "|(?:child_process|cp)['\")]*\\.)exec(?:Sync)?\\((?:`[^`]*\\$\\{|[^,]*['\"]\\s*\\+)",
     "a computed command goes through a shell", "give execFile a list of arguments", false},
    {UNSAFE, C_FAMILY, BARE "(?:system|popen)" COMPUTED, "a computed command goes through a shell",
     "give posix_spawn an argument vector", false},
    {UNSAFE, C_FAMILY, BARE "gets\\(|\\b[fs]?scanf\\([^\"]*\"[^\"]*%s",
     "input is read without a bound", "use fgets, or give the field a width", false},
    {UNSAFE, PYTHON, "\\b(?:pickle|marshal)\\.loads?\\(|\\byaml\\.(?:unsafe_)?load\\((?!.*Safe)",
     "loading this data can run code", "use json or yaml.safe_load", false},
    {UNSAFE, ANY,
     "\\bverify\\s*=\\s*False|\\b_create_unverified_context\\b|\\brejectUnauthorized\\s*:\\s*false|"
     "\\bInsecureSkipVerify\\s*:\\s*true|\\bCURLOPT_SSL_VERIFYPEER\\s*,\\s*0",
     "certificates are not verified", "verify them, naming the authority if it is private", false},
    {UNSAFE, ANY,
     "\\b(?:execute|query|Query|Exec)\\(\\s*(?:f[\"']" SQL ".*\\{|`" SQL ".*\\$\\{|([\"'])" SQL
     "(?:(?!\\1).)*\\1\\s*(?:%|\\+\\s*\\w|\\.format))",
     "values are pasted into SQL", "pass them as parameters", false},
    {UNSAFE, SHELL, "\\b(?:curl|wget)\\s[^|]*\\|\\s*(?:sudo\\s+)?(?:ba)?sh\\b",
     "a download is run unseen", "save it and check its hash first", false},
    {UNSAFE, ANY, "\\bchmod(?:Sync)?\\b.*\\b(?:0o?)?777\\b", "everyone may write the file",
     "grant only the access that is needed", false},
    {UNSAFE, ANY,
     "(?i)\\b\\w*(?:password|passwd|secret|api_?key|secret_?key|auth_?token)\\s*[:=]\\s*[\"']"
     "(?=[^\"']*\\d)(?=[^\"']*[a-z])(?![^\"']*(?:example|test|dummy|change|xxx))[^\"'\\s{}<$]{8,}"
     "[\"']",
     "a credential is written into the code", "read it from the environment", false},
    {SLOW, C_FAMILY, "\\bfor\\s*\\([^;]*;[^;]*<=?\\s*strlen\\(",
     "the string is measured on every turn of the loop", "measure it once, before", false},
    {SLOW, ANY, "\\b(?:execute|query|Query)\\(\\s*f?[\"'`](?i:select)\\s",
     "a query runs on every turn of a loop", "fetch all the rows with one query", true},
    {SLOW, PYTHON | SCRIPT, "\\b(\\w+) = (?:\\1 \\+ \\[|\\1\\.concat\\(|\\[\\.\\.\\.\\1,)",
     "the list is copied on every turn of a loop", "append to it in place", true},
    {SLOW, PYTHON | SCRIPT,
     "(?:\\bre\\.\\w+|\\bRegExp)\\(.*\\((?:\\?:)?(?:\\\\?[\\w.]|\\[[^]]*\\])[+*]\\)[+*]",
     "a repetition inside a repetition can take exponential time", "repeat only once", false},
};

/* The index of the token that holds this byte, or tokens->count. */
static size_t token_holding(const sv_tokens *tokens, const char *byte)
{
    size_t low = 0;
    size_t high = tokens->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (tokens->items[middle].text + tokens->items[middle].size <= byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low < tokens->count && tokens->items[low].text <= byte ? low : tokens->count;
}

/* By indentation, which needs no grammar. */
static bool is_in_loop(const sv_source *source, size_t index)
{
    size_t inner = SIZE_MAX;
    for (size_t back = 0; back <= SV_MIN(index, LOOP_REACH); back++) {
        const sv_token *token = &source->tokens.items[index - back];
        size_t indent = 0;
        while (token->starts_line && token->text - indent > source->text &&
               *(token->text - indent - 1) != '\n')
            indent++;
        if (!token->starts_line || indent >= inner)
            continue;
        if (inner != SIZE_MAX && sv_token_in(token, "for while"))
            return true;
        if (sv_token_in(token, "def function func fn"))
            return false;
        inner = indent;
    }
    return false;
}

static bool matches(const hazard *row, sv_regex *regex, const sv_source *source,
                    const sv_line *line)
{
    for (size_t at = 0; at < line->size;) {
        size_t offset;
        size_t size;
        if (sv_regex_search(regex, line->text + at, line->size - at) != SV_REGEX_YES)
            return false;
        sv_regex_group(regex, 0, &offset, &size);
        size_t index = token_holding(&source->tokens, line->text + at + offset);
        if (index < source->tokens.count && source->tokens.items[index].kind != SV_TOKEN_STRING)
            return !row->in_loop || is_in_loop(source, index);
        at += offset + SV_MAX(size, 1);
    }
    return false;
}

static bool applies(const hazard *row, const sv_specimen *specimen)
{
    return specimen->role == SV_ROLE_SOURCE && specimen->language &&
           (row->languages & 1U << specimen->language->id);
}

/* Code that only moves, or is edited where it stands, is paid for by the lines that go. */
static void check_hazard(const sv_study *study, const hazard *row)
{
    SV_AUTO(sv_regex) regex = {0};
    const sv_specimen *end = study->specimens + study->count;
    size_t allowance = 0;
    for (const sv_specimen *s = study->specimens; s < end; s++) {
        if (applies(row, s) && !regex.code)
            sv_regex_compile_builtin(row->pattern, &regex);
        for (size_t i = 0; applies(row, s) && i < s->diff.removed.count; i++)
            allowance += matches(row, &regex, &s->before, &s->diff.removed.items[i]);
    }
    for (const sv_specimen *s = study->specimens; s < end; s++) {
        for (size_t i = 0; applies(row, s) && i < s->diff.added.count; i++) {
            const sv_line *line = &s->diff.added.items[i];
            if (!matches(row, &regex, &s->after, line))
                continue;
            if (allowance) {
                allowance--;
                continue;
            }
            sv_finding_suggest(sv_report_add(study->report, &sv_rules[row->rule], s->path,
                                             line->number, "%s", row->message),
                               "%s", row->suggestion);
            break;
        }
    }
}

void sv_study_check_hazards(const sv_study *study)
{
    for (size_t i = 0; i < SV_COUNT(hazards); i++)
        check_hazard(study, &hazards[i]);
}
