#include "scorer/evidence/mutate.h"

#include <string.h>

#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"
#include "scorer/source/scan.h"

/* Beyond this many, more would not alter the sample much, and a minified file would take long. */
#define MAX_FOUND 2000

static const struct {
    const char *token;
    const char *opposite;
    const char *boundary;
    bool binary; /* it means something else without an operand on its left */
} swaps[] = {
    {"==", "!=", NULL, false},      {"!=", "==", NULL, false},      {"===", "!==", NULL, false},
    {"!==", "===", NULL, false},    {"<", ">=", "<=", true},        {"<=", ">", "<", false},
    {">", "<=", ">=", true},        {">=", "<", ">", false},        {"+", "-", NULL, true},
    {"-", "+", NULL, true},         {"*", "+", NULL, true},         {"/", "*", NULL, true},
    {"//", "*", NULL, true},        {"%", "*", NULL, true},         {"+=", "-=", NULL, false},
    {"-=", "+=", NULL, false},      {"*=", "+=", NULL, false},      {"<<", ">>", NULL, true},
    {"True", "False", NULL, false}, {"False", "True", NULL, false}, {"true", "false", NULL, false},
    {"false", "true", NULL, false},
};

/* What differs between languages. NULL where the fault would not compile. */
typedef struct {
    const char *nothing;      /* a value to return instead */
    const char *no_statement; /* stands where a statement was */
    const char *throw;        /* the keyword that raises an error */
    const char *no_throw;     /* takes its place */
    const char *trap;         /* a statement that fails, for lines that allow no other fault */
} dialect;

static const dialect dialects[SV_LANG_COUNT] = {
    [SV_LANG_PYTHON] = {"None", "pass", "raise", "_ =", NULL},
    [SV_LANG_JAVASCRIPT] = {"undefined", "void 0", "throw", "void", NULL},
    [SV_LANG_TYPESCRIPT] = {"undefined as any", "void 0", "throw", "void", NULL},
    [SV_LANG_C] = {"0", "(void)0", NULL, NULL, NULL},
    [SV_LANG_CXX] = {"{}", "(void)0", "throw", "(void)", NULL},
    [SV_LANG_GO] = {NULL, "{}", NULL, NULL, "if true { panic(0) };"},
    [SV_LANG_RUST] = {"Default::default()", "()", NULL, NULL, "assert!(false);"},
    [SV_LANG_OTHER_SLASH] = {"null", "{}", NULL, NULL, NULL},
    [SV_LANG_OTHER_HASH] = {"0", "0", NULL, NULL, NULL},
    [SV_LANG_OTHER] = {"nil", NULL, NULL, NULL, NULL},
};

typedef struct {
    const sv_language *language;
    const dialect *dialect;
    const char *text;
    sv_tokens tokens;
    bool boundaries;
    sv_mutations *found;
    int block;
} finder;

static const sv_token *at(const finder *f, size_t index)
{
    return sv_tokens_at(&f->tokens, index);
}

static bool is_python(const finder *f)
{
    return f->language->id == SV_LANG_PYTHON;
}

static void plant(finder *f, const sv_token *first, size_t size, const char *replacement)
{
    *SV_APPEND(f->found->items, f->found->count) = (sv_mutation){
        .offset = (size_t)(first->text - f->text),
        .size = size,
        .replacement = sv_strdup(replacement),
        .line = first->line,
        .block = f->block,
    };
}

/* Replaces the tokens from first up to, but without, end. */
static void replace(finder *f, size_t first, size_t end, const char *replacement)
{
    if (end <= first || end > f->tokens.count || !replacement)
        return;
    /* Zero by another name would be no fault. */
    if (strcmp(replacement, "0") == 0 && end == first + 1 &&
        sv_token_in(at(f, first), "NULL EXIT_SUCCESS"))
        replacement = "1";
    const char *from = at(f, first)->text;
    size_t size = (size_t)(at(f, end - 1)->text + at(f, end - 1)->size - from);
    if (size == strlen(replacement) && memcmp(from, replacement, size) == 0)
        return;
    plant(f, at(f, first), size, replacement);
}

static bool ends_operand(const sv_token *token)
{
    if (token->kind == SV_TOKEN_OPERATOR)
        return sv_token_in(token, ") ] } ++ --");
    return token->kind != SV_TOKEN_KEYWORD ||
           sv_token_in(token, "True False None true false null nil this self undefined");
}

/* Whether a line break before this token ends a statement that has no semicolon. */
static bool follows_line_end(const finder *f, size_t index)
{
    const sv_token *token = at(f, index);
    if (!token->starts_line || sv_token_is(at(f, index - 1), "\\"))
        return false;
    if (is_python(f))
        return token->depth == 0;
    if ((f->language->lexing & SV_LEX_PREPROCESSOR) && token->text[0] == '#')
        return true;
    return ends_operand(at(f, index - 1)) && token->kind != SV_TOKEN_OPERATOR;
}

/* The token after the expression that starts at `first`: one of `stops`, or the statement's end. */
static size_t expression_end(const finder *f, size_t first, const char *stops)
{
    int depth = at(f, first)->depth;
    size_t i = first;
    for (; i < f->tokens.count && at(f, i)->depth >= depth; i++)
        if (at(f, i)->depth == depth &&
            (sv_token_in(at(f, i), stops) || (i > first && follows_line_end(f, i))))
            break;
    return i;
}

/* Without spaces, * and < in a typed language are pointers and type arguments. */
static bool is_binary(const finder *f, size_t index)
{
    const sv_token *token = at(f, index);
    if (index == 0 || !ends_operand(at(f, index - 1)))
        return false;
    bool spaced = token->text[-1] == ' ' && strchr(" \n", token->text[token->size]);
    return spaced || is_python(f) || f->language->id == SV_LANG_JAVASCRIPT ||
           sv_token_in(token, "+ -");
}

static void swap_operator(finder *f, size_t index)
{
    for (size_t i = 0; i < SV_COUNT(swaps); i++) {
        if (!sv_token_is(at(f, index), swaps[i].token) || (swaps[i].binary && !is_binary(f, index)))
            continue;
        replace(f, index, index + 1, swaps[i].opposite);
        if (f->boundaries)
            replace(f, index, index + 1, swaps[i].boundary);
    }
}

/* Swapping "and" for "or" is caught by tests of either operand. Dropping one needs its own. */
static void drop_operands(finder *f, size_t index)
{
    static const char stops[] = "&& || ?? and or ? : ; , { if else for";
    size_t end = expression_end(f, index + 1, stops);
    if (end > index + 1)
        replace(f, index, end, "");

    for (size_t first = index; first-- > 0 && at(f, first)->line == at(f, index)->line;) {
        if (sv_token_in(at(f, first - 1), "if elif while return ( =") &&
            at(f, first)->depth == at(f, index)->depth &&
            expression_end(f, first, stops) == index) {
            replace(f, first, index + 1, "");
            return;
        }
    }
}

/* MAX_DEPTH = 10000. Tests go by its name or stay far from it, so one more would show nothing. */
static bool is_generous_limit(const finder *f, size_t index)
{
    const sv_token *name = at(f, index - 1 - sv_token_is(at(f, index - 1), "="));
    const sv_token *next = at(f, index + 1);
    SV_AUTO_FREE char *text = sv_token_value(name);
    return name->kind == SV_TOKEN_NAME && strspn(at(f, index)->text, "0123456789") >= 4 &&
           (index + 1 == f->tokens.count || next->starts_line || sv_token_is(next, ";")) &&
           sv_scan_finds("(?<![a-z])(?:max|limit)|Max|Limit|MAX|LIMIT", text);
}

/* A size that is compared with zero draws a warning, which many C projects make an error. */
static const char *tight_limit(const finder *f)
{
    return f->language->lexing & SV_LEX_PREPROCESSOR ? "1" : "0";
}

static void raise_number(finder *f, size_t index)
{
    const sv_token *token = at(f, index);
    size_t digits = strspn(token->text, "0123456789");
    bool decimal =
        digits > 0 && digits < 15 && (digits == token->size || token->text[digits] == '.');
    if (!decimal || (digits > 1 && token->text[0] == '0'))
        return;
    SV_AUTO_FREE char *next = sv_format("%lld%.*s", strtoll(token->text, NULL, 10) + 1,
                                        (int)(token->size - digits), token->text + digits);
    replace(f, index, index + 1, next);
}

/* One more than enough is enough too. */
static bool is_loose_number(const finder *f, size_t index)
{
    bool array = sv_token_is(at(f, index - 1), "[") && sv_token_is(at(f, index + 1), "]");
    if (array && f->language->id == SV_LANG_GO)
        return !ends_operand(at(f, index - 2)) ||
               (at(f, index + 2)->kind == SV_TOKEN_NAME && !at(f, index + 2)->starts_line);
    if (array && (f->language->lexing & SV_LEX_PREPROCESSOR))
        return sv_token_in(at(f, index - 3), "char int long short float double uint8_t");
    return sv_token_is(at(f, index - 1), "=") &&
           sv_token_in(at(f, index - 2), "stacklevel maxsize timeout chunksize");
}

/* Within the arguments of a call that only sets memory aside, or words an error. */
static bool is_hint(const finder *f, size_t first, size_t index)
{
    for (int depth = at(f, index)->depth; index-- > first;) {
        if (at(f, index)->depth >= depth)
            continue;
        depth = at(f, index)->depth;
        const sv_token *name = at(f, index - 1 - sv_token_is(at(f, index - 1), "!"));
        if (sv_token_in(name, "make with_capacity reserve Grow malloc calloc realloc Errorf expect "
                              "panic unreachable Error TypeError RangeError") ||
            (sv_token_is(name, "New") && sv_token_is(at(f, index - 3), "errors")))
            return true;
    }
    return false;
}

static void mutate_token(finder *f, size_t index)
{
    const sv_token *token = at(f, index);
    if (token->kind == SV_TOKEN_NUMBER && is_generous_limit(f, index))
        replace(f, index, index + 1, tight_limit(f));
    else if (token->kind == SV_TOKEN_NUMBER && !is_loose_number(f, index))
        raise_number(f, index);
    else if (token->kind == SV_TOKEN_STRING)
        return;
    else if (sv_token_in(token, is_python(f) ? "and or" : "&& || ??"))
        drop_operands(f, index);
    else if (is_python(f) ? sv_token_is(token, "not")
                          : sv_token_is(token, "!") && (!ends_operand(at(f, index - 1))))
        replace(f, index, index + 1, "");
    else
        swap_operator(f, index);
}

static void alter_string(finder *f, size_t index)
{
    const sv_token *token = at(f, index);
    size_t opening = strcspn(token->text, "\"'");
    if (opening + 2 > token->size || token->text[token->size - 1] != token->text[opening])
        return;
    bool triple = token->size >= opening + 6 && token->text[opening + 1] == token->text[opening];
    size_t cut = opening + (triple ? 3 : 1);
    SV_AUTO_FREE char *other =
        sv_format("%.*sXX%.*s", (int)cut, token->text, (int)(token->size - cut), token->text + cut);
    replace(f, index, index + 1, other);
}

static void negate_condition(finder *f, size_t keyword)
{
    size_t first = keyword + 1;
    bool bare = f->language->id == SV_LANG_GO || f->language->id == SV_LANG_RUST;
    bool bracketed = !is_python(f) && !bare && sv_token_is(at(f, first), "(");
    if (sv_token_is(at(f, first), "let"))
        return;
    size_t end = bracketed ? sv_tokens_close(&f->tokens, first) + 1
                           : expression_end(f, first, is_python(f) ? ":" : "{");
    if (end <= first || end > f->tokens.count)
        return;
    const char *from = at(f, first)->text;
    int size = (int)(at(f, end - 1)->text + at(f, end - 1)->size - from);
    SV_AUTO_FREE char *negated = sv_format(is_python(f) ? "not (%.*s)"
                                           : bare       ? "!(%.*s)"
                                                        : "(!(%.*s))",
                                           size, from);
    replace(f, first, end, negated);
}

static bool starts_statement(const finder *f, size_t index)
{
    const sv_token *before = at(f, index - 1);
    if (is_python(f))
        return index == 0 || follows_line_end(f, index) || sv_token_is(before, ";");
    return index == 0 || sv_token_in(before, "; { } else") || follows_line_end(f, index) ||
           (sv_token_is(before, ")") && at(f, index)->kind != SV_TOKEN_OPERATOR);
}

/* An assignment or a call, as against a declaration, a label or a method's definition. */
static bool is_plain_statement(const finder *f, size_t first, size_t end)
{
    if (at(f, first)->kind != SV_TOKEN_NAME && !sv_token_in(at(f, first), "this self"))
        return false;
    if (!sv_token_in(at(f, first + 1), "= += -= |= . -> ( [ ++ --"))
        return false;
    for (size_t i = first; i < end && !sv_token_is(at(f, i), "="); i++)
        if (at(f, i)->depth == at(f, first)->depth && sv_token_in(at(f, i), "{ :"))
            return false;
    return true;
}

/* The value of `const a = b(c)` or of `(a) => b(a)`. A body has statements of its own. */
static void drop_value(finder *f, size_t first, size_t end)
{
    for (size_t i = end; i-- > first;) {
        if (sv_token_in(at(f, i), "{ require :"))
            return;
        if (at(f, i)->depth == at(f, first)->depth && sv_token_in(at(f, i), "= =>")) {
            replace(f, i + 1, end, f->dialect->nothing);
            return;
        }
    }
}

static void insert_before(finder *f, size_t index, const char *statement)
{
    plant(f, at(f, index), 0, statement);
}

/* Go has no value for every type and no unused variables, so the zero value is returned first. */
static void return_zero(finder *f, size_t index)
{
    size_t open = index;
    for (int depth = at(f, index)->depth; open-- > 0;) {
        if (at(f, open)->depth >= depth)
            continue;
        depth = at(f, open)->depth;
        size_t head = open;
        while (!at(f, head)->starts_line && !sv_token_is(at(f, head), "func"))
            head--;
        if (!sv_token_is(at(f, head), "func"))
            continue;
        const char *from = at(f, head)->text;
        SV_AUTO_FREE char *signature = sv_memdup(from, (size_t)(at(f, open)->text - from));
        SV_AUTO_FREE char *type = sv_scan_first("\\) ((?!error )[][*\\w.]+) \\z", signature);
        SV_AUTO_FREE char *early = type ? sv_format("if true { return *new(%s) };", type) : NULL;
        insert_before(f, index, early ? early : f->dialect->trap);
        return;
    }
}

/* The value of a Rust block. */
static bool is_tail(const finder *f, size_t first, size_t end)
{
    return f->language->id == SV_LANG_RUST && sv_token_is(at(f, end), "}") &&
           !sv_token_in(at(f, end - 1), ", }") && !sv_token_in(at(f, first), "pub fn") &&
           !sv_token_is(at(f, first + 1), ":");
}

/* A line of `var (...)` or of an enumeration looks like an assignment, and cannot be dropped. */
static bool is_listed_name(const finder *f, size_t first)
{
    size_t open = first - at(f, first)->up;
    if (sv_token_is(at(f, open), "("))
        return f->language->id == SV_LANG_GO && sv_token_in(at(f, open - 1), "var const");
    return sv_token_is(at(f, open), "{") &&
           ((f->language->lexing & SV_LEX_PREPROCESSOR) || f->language->id == SV_LANG_TYPESCRIPT) &&
           (sv_token_is(at(f, open - 1), "enum") || sv_token_is(at(f, open - 2), "enum"));
}

/* For a statement without an operator or a number to alter. */
static void mutate_statement(finder *f, size_t first, size_t end)
{
    const sv_token *token = at(f, first);
    if (is_listed_name(f, first))
        return;
    if (sv_token_in(token, "if elif while"))
        negate_condition(f, first);
    else if (f->language->id == SV_LANG_GO && sv_token_is(token, "return") && end > first + 1)
        return_zero(f, first);
    else if (f->dialect->trap && token->depth > 0 &&
             (sv_token_in(token, "let for match switch defer") ||
              sv_token_is(at(f, first + 1), ":=") || sv_token_is(at(f, first + 3), ":=")))
        insert_before(f, first, f->dialect->trap);
    else if (is_tail(f, first, end) && !sv_token_in(token, "return break continue"))
        replace(f, first, end, f->dialect->nothing);
    else if (sv_token_in(token, "return yield") && end > first + 1)
        replace(f, first + 1, end,
                is_python(f) && sv_token_is(at(f, first + 1), "None") ? "0" : f->dialect->nothing);
    else if (sv_token_in(token, "return break continue await del delete") ||
             is_plain_statement(f, first, end))
        replace(f, first, end, f->dialect->no_statement);
    else if (!sv_token_is(token, "type") && !f->dialect->trap)
        drop_value(f, first, end);
}

/* The end of a statement, or of the head of one that has a body. */
static size_t statement_end(const finder *f, size_t first)
{
    size_t end = expression_end(f, first, ";");
    for (size_t i = first + 1; i < end; i++)
        if (!is_python(f) && starts_statement(f, i))
            return i;
    return SV_MAX(end, first + 1);
}

static bool changed(const finder *f, const sv_lines *added, size_t first, size_t last)
{
    return sv_lines_touch(added, at(f, first)->line, at(f, last)->line);
}

/* The first statement of a method that words an error, or an object for a debugger. */
static bool only_words(const finder *f, size_t first)
{
    size_t head = first;
    while (head > 0 && !at(f, --head)->starts_line)
        continue;
    const char *from = at(f, head)->text;
    SV_AUTO_FREE char *line = sv_memdup(from, SV_MIN((size_t)(at(f, first)->text - from), 200U));
    return sv_scan_finds("\\A(?:func \\([^)]*\\) Error\\(\\) string \\{|"
                         "def __repr__\\(self\\)[^:]*:)\\s*\\z",
                         line);
}

static bool is_spared(const sv_token *first)
{
    SV_AUTO_FREE char *start = sv_memdup(first->text, strnlen(first->text, 80));
    return sv_mutations_spare(start);
}

/* Whether they hold a call or an assignment. */
static bool may_act(const finder *f, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (sv_token_in(at(f, i), "= := += -= |= ++ -- await yield") ||
            (sv_token_is(at(f, i), "(") && ends_operand(at(f, i - 1))))
            return true;
    return false;
}

/* An `if` with nothing but a log line or a `free` under it: no test sees which way it goes. */
static bool guards_spared(const finder *f, size_t first, size_t body)
{
    if (!sv_token_is(at(f, first), "if") || body >= f->tokens.count ||
        sv_token_is(at(f, body), "return") || !is_spared(at(f, body)) || may_act(f, first, body))
        return false;
    size_t next = expression_end(f, body, ";");
    next += sv_token_is(at(f, next), ";");
    if (is_python(f)) {
        size_t indent = sv_token_indent(at(f, first), f->text);
        if (sv_token_indent(at(f, body), f->text) <= indent ||
            (next < f->tokens.count && sv_token_indent(at(f, next), f->text) > indent))
            return false;
    } else if (sv_token_is(at(f, body - 1), "{") && !sv_token_is(at(f, next++), "}")) {
        return false;
    }
    return !sv_token_in(at(f, next), "else elif");
}

static void mutate_range(finder *f, const sv_lines *added, size_t first, size_t end)
{
    const sv_token *token = at(f, first);
    /* The wording of an error is seldom tested, and seldom matters. That it is raised does. */
    if (f->dialect->throw &&sv_token_is(token, f->dialect->throw)) {
        bool bare = end == first + 1;
        replace(f, first, first + 1, bare ? f->dialect->no_statement : f->dialect->no_throw);
        return;
    }
    bool docstring = token->kind == SV_TOKEN_STRING && end == first + 1 && is_python(f);
    if (docstring || sv_token_in(token, "import from use package") ||
        (sv_token_is(token, "return") && only_words(f, first)) || guards_spared(f, first, end) ||
        (token->text[0] == '#' && !sv_token_is(at(f, first + 1), "define")))
        return;

    if (is_spared(token)) {
        /* That a new error is returned matters. One that is passed on can seldom be provoked. */
        if (sv_token_is(token, "return") && f->dialect->trap && !sv_token_is(at(f, end - 1), "err"))
            insert_before(f, first, f->dialect->trap);
        return;
    }

    size_t before = f->found->count;
    for (size_t i = first; i < end && f->found->count < MAX_FOUND; i++)
        if (changed(f, added, i, i) && (end - first > MAX_FOUND || !is_hint(f, first, i)))
            mutate_token(f, i);
    bool one_line = at(f, end - 1)->line == token->line;
    if (f->found->count == before && one_line)
        mutate_statement(f, first, expression_end(f, first, ";"));
    for (size_t i = first; i < end && f->found->count == before; i++)
        if (at(f, i)->kind == SV_TOKEN_STRING && changed(f, added, i, i) && !is_hint(f, first, i) &&
            !sv_token_is(at(f, i - 2), "require") && !sv_token_is(at(f, i), "'use strict'") &&
            !sv_token_is(at(f, i), "\"use strict\""))
            alter_string(f, i);
    if (f->found->count == before && !one_line)
        mutate_statement(f, first, expression_end(f, first, ";"));
}

void sv_mutations_find(const sv_language *language, const char *before, const char *after,
                       bool boundaries, sv_mutations *mutations)
{
    size_t size = strlen(after);
    SV_AUTO(sv_line_diff) diff = {0};
    SV_AUTO(sv_tokens) tokens = {0};
    sv_line_diff_compute(before, strlen(before), after, size, &diff);
    if (language->id == SV_LANG_SHELL) {
        sv_mutations_find_shell(after, &diff.added, mutations);
        return;
    }
    sv_tokens_read(language, after, size, SV_TOKENS_CODE, &tokens);

    finder f = {language, &dialects[language->id], after, tokens, boundaries, mutations, 0};
    size_t indent = 0;
    for (size_t first = 0, end; first < tokens.count && mutations->count < MAX_FOUND; first = end) {
        if (at(&f, first)->starts_line) {
            size_t last = indent;
            indent = sv_token_indent(at(&f, first), after);
            f.block += indent != last;
        }
        end = statement_end(&f, first);
        if (changed(&f, &diff.added, first, end - 1))
            mutate_range(&f, &diff.added, first, end);
    }
}
