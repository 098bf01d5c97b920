/* Edits that only the compiler or the type checker reads. No test can notice them, so it is enough
 * that the file still compiles or loads. */
#include <string.h>

#include "lib/table.h"
#include "scorer/evidence/judge.h"
#include "scorer/source/lexer.h"
#include "scorer/source/scan.h"

/* A keyword in a string is a word like any other. */
#define NOT_IN(quote) quote "(?:\\\\.|[^" quote "\\\\\\n])*+" quote "(*SKIP)(*FAIL)|"
#define NOT_IN_STRING NOT_IN("\"")
#define NOT_IN_TS_STRING NOT_IN_STRING NOT_IN("'") NOT_IN("`")
#define TS_BLOCK "(\\{(?:[^{}]++|(?1))*+\\})"
#define C_SPACE "(?:\\s|/\\*(?s:.*?)\\*/|//.*)*+"
#define C_IDLE                                                                                     \
    "^ *# *include *<[\\w/.]+>|(?<=typedef struct )\\w+(?=\\s*\\{)|"                               \
    "\\bdefault:" C_SPACE "break;(?=" C_SPACE "\\})"

/* clang-format off */
static const struct {
    bool synonyms; /* one match may stand for another, but none may come or go */
    const char *pattern;
} declarations[SV_LANG_COUNT] = {
    [SV_LANG_PYTHON] = {false, "^from (?:typing|collections\\.abc|__future__) import (?:\\([^)]*\\)|.*)|"
                        "^import typing\\b.*"},
    [SV_LANG_TYPESCRIPT] = {false, NOT_IN_TS_STRING "^(?:export )?(?:interface [^{]*" TS_BLOCK
                            "|type \\w(?:[^;{}\\n]++|\\n(?=[ \\t])|(?1))*+;?)|"
                            "^(?:im|ex)port type (?:\\{[^}]*\\})?[^;\\n]*;?|\\breadonly "},
    [SV_LANG_C] = {false, NOT_IN_STRING C_IDLE "|\\bconst\\b"},
    [SV_LANG_CXX] = {false, NOT_IN_STRING C_IDLE "|\\[\\[nodiscard\\]\\]|\\boverride\\b"},
    [SV_LANG_GO] = {true, NOT_IN_STRING "(?:`[^`]*`|//.*)(*SKIP)(*FAIL)|\\binterface\\{\\}|\\bany\\b"},
    [SV_LANG_RUST] = {false, NOT_IN_STRING "\\bconst (?=fn\\b)|<'_>|(?<=<)'_, ?|#!?\\[(?:inline|must_use|cold|doc|"
                      "deprecated|track_caller|allow|warn|deny|forbid)\\b[^]]*\\]"},
};
/* clang-format on */

/* Blanks the annotation that starts at `first` and ends before one of `stops`, and gives its end.
 */
static size_t blank_annotation(const sv_tokens *tokens, size_t first, const char *stops, char *text,
                               const char *origin)
{
    int depth = tokens->items[first].depth;
    size_t i = first;
    for (; i < tokens->count && tokens->items[i].depth >= depth; i++) {
        const sv_token *token = &tokens->items[i];
        if (i > first && token->depth == depth && sv_token_in(token, stops))
            break;
        memset(text + (token->text - origin), ' ', token->size);
    }
    return i;
}

/* The colon of a lambda starts its body. */
static size_t skip_to_colon(const sv_tokens *tokens, size_t from)
{
    size_t i = from;
    while (i < tokens->count && !(tokens->items[i].depth == tokens->items[from].depth &&
                                  sv_token_is(&tokens->items[i], ":")))
        i++;
    return i;
}

static char *without_annotations(const sv_language *python, const char *text)
{
    SV_AUTO_FREE char *copy = sv_strdup(text);
    SV_AUTO(sv_tokens) tokens = {0};
    sv_tokens_read(python, text, strlen(text), SV_TOKENS_CODE, &tokens);
    size_t close = 0; /* of the latest list of parameters */
    for (size_t i = 0; i < tokens.count; i++) {
        const sv_token *token = &tokens.items[i];
        if (sv_token_is(token, "(") && sv_token_is(sv_tokens_at(&tokens, i - 2), "def"))
            close = sv_tokens_close(&tokens, i);
        else if (sv_token_is(token, "lambda"))
            i = skip_to_colon(&tokens, i);
        else if (sv_token_is(token, "->"))
            i = blank_annotation(&tokens, i, ":", copy, text);
        else if (i < close && token->depth == 1 && sv_token_is(token, ":") &&
                 sv_token_in(sv_tokens_at(&tokens, i - 2), "( , * **"))
            i = blank_annotation(&tokens, i, ", =", copy, text);
    }
    return SV_STEAL(copy);
}

/* Where such imports take a name from: the module, or with an alias the whole statement. */
static char *origin_of(const sv_language *python, const char *text, const char *name)
{
    sv_buf origin = {0};
    SV_AUTO(sv_scan) scan = sv_scan_start(declarations[python->id].pattern, text, strlen(text));
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *line = sv_scan_group(&scan, 0);
        SV_AUTO(sv_map) names = {0};
        const char *list = strstr(line, "import ");
        sv_tokens_add_names(python, list, strlen(list), &names);
        if (sv_map_find(&names, name) || strchr(list, '*'))
            sv_buf_add(&origin, line,
                       strstr(list, " as ") ? strlen(line) : (size_t)(list - line) + 1);
    }
    return sv_buf_steal(&origin);
}

/* Python meets a name that is gone, or is now another thing, only when it reaches the line, which
 * loading the file does not show. */
static bool rebinds_name(const sv_subject *subject, const char *code)
{
    const sv_language *python = subject->language;
    SV_AUTO_FREE char *both = sv_format("%s\n%s", subject->before, subject->after);
    SV_AUTO(sv_scan) scan = sv_scan_start(declarations[python->id].pattern, both, strlen(both));
    SV_AUTO(sv_map) imported = {0};
    SV_AUTO(sv_map) used = {0};
    while (sv_scan_next(&scan))
        sv_tokens_add_names(python, both + scan.start, scan.end - scan.start, &imported);
    sv_tokens_add_names(python, code, strlen(code), &used);
    size_t cursor = 0;
    for (const sv_map_entry *name; (name = sv_map_next(&imported, &cursor));) {
        if (!sv_map_find(&used, name->key))
            continue;
        SV_AUTO_FREE char *before = origin_of(python, subject->before, name->key);
        SV_AUTO_FREE char *after = origin_of(python, subject->after, name->key);
        if (strcmp(before, after) != 0)
            return true;
    }
    return false;
}

static char *without_declarations(const sv_language *language, const char *text)
{
    SV_AUTO_FREE char *plain =
        language->id == SV_LANG_PYTHON ? without_annotations(language, text) : sv_strdup(text);
    return sv_scan_without(declarations[language->id].pattern, plain, strlen(plain));
}

bool sv_witness_only_declares(const sv_subject *subject)
{
    const sv_language *language = subject->language;
    const char *pattern = language ? declarations[language->id].pattern : NULL;
    if (!pattern || !*subject->after ||
        (declarations[language->id].synonyms &&
         sv_scan_count(pattern, subject->before) != sv_scan_count(pattern, subject->after)))
        return false;
    SV_AUTO_FREE char *before = without_declarations(language, subject->before);
    SV_AUTO_FREE char *after = without_declarations(language, subject->after);
    return sv_tokens_same_code(language, before, strlen(before), after, strlen(after)) &&
           !(language->id == SV_LANG_PYTHON && rebinds_name(subject, after));
}
