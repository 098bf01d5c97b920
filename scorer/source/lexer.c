#include "scorer/source/lexer.h"

#include <string.h>

#define MAX_NESTING 32
#define MAX_PREFIX 3 /* of a string: u8R */

typedef struct {
    const sv_language *language;
    const char *start;
    const char *end;
    int depth;
    sv_token last;              /* the latest that is not a comment */
    int templates[MAX_NESTING]; /* the depth at each open ${ */
    int template_count;
    const char *here_word; /* ends the here-document that starts on the next line */
    size_t here_size;
    const char *plain_until[3]; /* a search for a closing /, ' or " has failed up to here */
} lexer;

/* Each scanner returns the end of the token that starts at `at`, or NULL if it is not its kind. */
typedef const char *(*scanner)(lexer *lex, const char *at);

static bool has(const lexer *lex, unsigned feature)
{
    return lex->language->lexing & feature;
}

static char peek(const lexer *lex, const char *at, size_t ahead)
{
    if ((size_t)(lex->end - at) > ahead)
        return at[ahead];
    return '\0';
}

static bool sees(const lexer *lex, const char *at, const char *text)
{
    size_t size = strlen(text);
    return (size_t)(lex->end - at) >= size && memcmp(at, text, size) == 0;
}

static bool among(char c, const char *set)
{
    while (*set && *set != c)
        set++;
    return *set != '\0';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_name_byte(const lexer *lex, char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           (unsigned char)c >= 0x80 || (c == '$' && has(lex, SV_LEX_TEMPLATES));
}

static const char *name_end(const lexer *lex, const char *at)
{
    while (at < lex->end && is_name_byte(lex, *at))
        at++;
    return at;
}

static const char *after(const lexer *lex, const char *at, const char *mark)
{
    const char *found = memmem(at, (size_t)(lex->end - at), mark, strlen(mark));
    return found ? found + strlen(mark) : lex->end;
}

/* The size of the backslash and line end at `at`, or 0. */
static size_t splice_size(const lexer *lex, const char *at)
{
    if (*at != '\\')
        return 0;
    if (peek(lex, at, 1) == '\n')
        return 2;
    return sees(lex, at, "\\\r\n") ? 3 : 0;
}

static const char *after_escape(const lexer *lex, const char *at)
{
    size_t size = SV_MAX(splice_size(lex, at), 2);
    return (size_t)(lex->end - at) > size ? at + size : lex->end;
}

/* Compilers also end a line at a lone CR or a Unicode separator, so code can follow either. */
static const char *line_comment_end(const lexer *lex, const char *at)
{
    while (at < lex->end && *at != '\n' && *at != '\r') {
        if (*at == '\xe2' && (sees(lex, at, "\xe2\x80\xa8") || sees(lex, at, "\xe2\x80\xa9")))
            break;
        at += has(lex, SV_LEX_PREPROCESSOR) ? SV_MAX(splice_size(lex, at), 1) : 1;
    }
    return at;
}

static const char *nested_comment_end(const lexer *lex, const char *at)
{
    for (int open = 0; at < lex->end;) {
        int step = sees(lex, at, "/*") - sees(lex, at, "*/");
        open += step;
        at += step ? 2 : 1;
        if (open == 0)
            break;
    }
    return at;
}

static const char *scan_comment(lexer *lex, const char *at)
{
    if (*at == '#') {
        bool shebang = at == lex->start && peek(lex, at, 1) == '!' && peek(lex, at, 2) != '[';
        bool in_word = has(lex, SV_LEX_SHELL_WORDS) && at > lex->start && !among(at[-1], " \t\n;");
        bool comment = shebang || (has(lex, SV_LEX_HASH_COMMENTS) && !in_word);
        return comment ? line_comment_end(lex, at) : NULL;
    }
    if (*at != '/' || !has(lex, SV_LEX_SLASH_COMMENTS))
        return NULL;
    if (peek(lex, at, 1) == '/')
        return line_comment_end(lex, at);
    if (peek(lex, at, 1) != '*')
        return NULL;
    return has(lex, SV_LEX_NESTED_COMMENTS) ? nested_comment_end(lex, at)
                                            : after(lex, at + 2, "*/");
}

/* Remembering a failed search keeps a long line of unclosed marks from taking quadratic time. */
static size_t mark_index(char mark)
{
    return (size_t)(mark == '\'') + 2 * (size_t)(mark == '"');
}

static bool known_unclosed(const lexer *lex, const char *at)
{
    const char *until = lex->plain_until[mark_index(*at)];
    return until && at < until;
}

static const char *give_up(lexer *lex, char mark, const char *reached)
{
    lex->plain_until[mark_index(mark)] = reached;
    return NULL;
}

static const char *quoted_end(lexer *lex, const char *quote)
{
    const char triple[] = {*quote, *quote, *quote, '\0'};
    bool is_triple = has(lex, SV_LEX_TRIPLE_QUOTES) && sees(lex, quote, triple);
    const char *mark = is_triple ? triple : triple + 2;
    bool escapes =
        *quote == '"' || !has(lex, SV_LEX_SHELL_WORDS) || (quote > lex->start && quote[-1] == '$');
    if (known_unclosed(lex, quote))
        return NULL;
    const char *at = quote + strlen(mark);
    while (at < lex->end && (*at != '\n' || is_triple || has(lex, SV_LEX_LONG_STRINGS))) {
        if (*at == *quote && sees(lex, at, mark))
            return at + strlen(mark);
        at = *at == '\\' && escapes ? after_escape(lex, at) : at + 1;
    }
    return give_up(lex, *quote, at);
}

/* Rust's r#"text"# and C++'s R"tag(text)tag". `at` is just past the prefix. */
static const char *raw_end(const lexer *lex, const char *at)
{
    char mark[MAX_NESTING + 3] = "";
    size_t size = 0;
    if (has(lex, SV_LEX_LIFETIMES)) {
        while (size < MAX_NESTING && peek(lex, at, size) == '#')
            mark[++size] = '#';
        mark[0] = '"';
        return peek(lex, at, size) == '"' ? after(lex, at + size + 1, mark) : NULL;
    }
    if (peek(lex, at, 0) != '"')
        return NULL;
    for (size = 1; size < MAX_NESTING && peek(lex, at, size) != '('; size++)
        mark[size] = peek(lex, at, size);
    mark[0] = ')';
    mark[size] = '"';
    return size < MAX_NESTING ? after(lex, at + size, mark) : NULL;
}

static const char *string_prefixes(const lexer *lex)
{
    if (has(lex, SV_LEX_PREPROCESSOR))
        return "L u U u8 R LR uR UR u8R";
    if (has(lex, SV_LEX_LIFETIMES))
        return "b c r br cr";
    if (lex->language->id == SV_LANG_PYTHON)
        return "r b f u t R B F U T rb br rf fr Rb bR Rf fR rB Br rF Fr RB BR RF FR";
    return "";
}

static const char *scan_string(lexer *lex, const char *at)
{
    const char *quote = at;
    while (quote < lex->end && quote - at < MAX_PREFIX && is_name_byte(lex, *quote))
        quote++;
    if (!among(peek(lex, quote, 0), "\"'#"))
        return NULL;
    if (quote > at) {
        if (!sv_words_contain(string_prefixes(lex), at, (size_t)(quote - at)))
            return NULL;
        if (among(quote[-1], "rR") && has(lex, SV_LEX_LIFETIMES | SV_LEX_PREPROCESSOR))
            return raw_end(lex, quote);
    }
    bool lifetime = *quote == '\'' && has(lex, SV_LEX_LIFETIMES) &&
                    is_name_byte(lex, peek(lex, quote, 1)) &&
                    peek(lex, name_end(lex, quote + 1), 0) != '\'';
    return *quote == '#' || lifetime ? NULL : quoted_end(lex, quote);
}

static const char *scan_template(lexer *lex, const char *at)
{
    if (*at == '`' && has(lex, SV_LEX_RAW_BACKTICKS))
        return after(lex, at + 1, "`");
    bool resumes =
        *at == '}' && lex->template_count && lex->templates[lex->template_count - 1] == lex->depth;
    if (!has(lex, SV_LEX_TEMPLATES) || (*at != '`' && !resumes))
        return NULL;
    lex->template_count -= resumes;
    for (at++; at < lex->end; at = *at == '\\' ? after_escape(lex, at) : at + 1) {
        if (*at == '`')
            return at + 1;
        if (*at == '$' && peek(lex, at, 1) == '{' && lex->template_count < MAX_NESTING) {
            lex->templates[lex->template_count++] = lex->depth;
            return at + 2;
        }
    }
    return lex->end;
}

/* After a value a slash divides, and after < it closes a JSX element. */
static bool expects_value(const sv_token *last)
{
    if (last->kind == SV_TOKEN_KEYWORD)
        return !sv_token_in(last, "this super true false null");
    if (last->kind == SV_TOKEN_STRING)
        return last->text[last->size - 1] == '{';
    return !last->size || (last->kind == SV_TOKEN_OPERATOR && !sv_token_in(last, ") ] } < ++ --"));
}

static const char *scan_regex(lexer *lex, const char *at)
{
    if (*at != '/' || !has(lex, SV_LEX_REGEX) || !expects_value(&lex->last) ||
        known_unclosed(lex, at))
        return NULL;
    bool in_class = false;
    for (at++; at < lex->end && *at != '\n'; at = *at == '\\' ? after_escape(lex, at) : at + 1) {
        if (*at == '/' && !in_class)
            return name_end(lex, at + 1);
        in_class = *at == '[' || (in_class && *at != ']');
    }
    return give_up(lex, '/', at);
}

static void note_here_document(lexer *lex, const char *at)
{
    while (at < lex->end && among(*at, "-~ \t'\"\\"))
        at++;
    if (is_digit(peek(lex, at, 0)) || name_end(lex, at) == at)
        return;
    lex->here_word = at;
    lex->here_size = (size_t)(name_end(lex, at) - at);
}

static const char *scan_here_document(lexer *lex, const char *at)
{
    if (!lex->here_word || at[-1] != '\n')
        return NULL;
    const char *word = SV_STEAL(lex->here_word);
    for (; at < lex->end; at = after(lex, at, "\n")) {
        while (at < lex->end && among(*at, " \t"))
            at++;
        const char *end = name_end(lex, at);
        if ((size_t)(end - at) == lex->here_size && memcmp(at, word, lex->here_size) == 0 &&
            (end == lex->end || among(*end, "\r\n")))
            return end;
    }
    return lex->end;
}

static const char *scan_number(lexer *lex, const char *at)
{
    if (!is_digit(*at))
        return NULL;
    bool hex = among(peek(lex, at, 1), "xX");
    for (at = name_end(lex, at); is_digit(peek(lex, at, 1)); at = name_end(lex, at + 1)) {
        bool exponent = among(*at, "+-") && among(at[-1], hex ? "pP" : "eE");
        bool separator = *at == '\'' && has(lex, SV_LEX_PREPROCESSOR);
        if (*at != '.' && !exponent && !separator)
            break;
    }
    return at;
}

static const char *scan_name(lexer *lex, const char *at)
{
    return is_name_byte(lex, *at) ? name_end(lex, at) : NULL;
}

static const char *scan_operator(lexer *lex, const char *at)
{
    static const char long_operators[] =
        ">>>= === !== >>> <<< <<= >>= **= //= ... ..= &&= ||= ?\?= <=> == != <= >= && || ++ -- += "
        "-= *= /= %= &= |= ^= << >> -> => :: := ** // ?? ?. .. <-";
    if (*at == '\\' && has(lex, SV_LEX_SHELL_WORDS))
        return after_escape(lex, at);
    size_t size = among(peek(lex, at, 1), "=<>*/.&|?+-:") ? SV_MIN(4, (size_t)(lex->end - at)) : 1;
    while (size > 1 && !sv_words_contain(long_operators, at, size))
        size--;
    if (size == 2 && sees(lex, at, "<-") && lex->language->id != SV_LANG_GO)
        size = 1;
    if (size == 2 && sees(lex, at, "<<") && has(lex, SV_LEX_SHELL_WORDS))
        note_here_document(lex, at + 2);
    return at + size;
}

static const struct {
    scanner scan;
    sv_token_kind kind;
} scanners[] = {
    {scan_here_document, SV_TOKEN_STRING},
    {scan_comment, SV_TOKEN_COMMENT},
    {scan_string, SV_TOKEN_STRING},
    {scan_template, SV_TOKEN_STRING},
    {scan_regex, SV_TOKEN_STRING},
    {scan_number, SV_TOKEN_NUMBER},
    {scan_name, SV_TOKEN_NAME},
    {scan_operator, SV_TOKEN_OPERATOR},
};

static sv_token scan(lexer *lex, const char *at)
{
    sv_token token = {.text = at, .kind = SV_TOKEN_OPERATOR};
    /* Half of all tokens are these, and they start nothing longer. */
    token.size = !lex->here_word && among(*at, "(),;[]{");
    for (size_t i = 0; !token.size && i < SV_COUNT(scanners); i++) {
        const char *end = scanners[i].scan(lex, at);
        token.size = end ? (size_t)(end - at) : 0;
        token.kind = scanners[i].kind;
    }
    if (token.kind == SV_TOKEN_NAME && !sv_token_is(&lex->last, ".") &&
        sv_token_in(&token, lex->language->keywords))
        token.kind = SV_TOKEN_KEYWORD;
    bool punctuation = token.kind == SV_TOKEN_OPERATOR;
    if (punctuation && among(*at, ")]}") && lex->depth > 0)
        lex->depth--;
    token.depth = lex->depth;
    if (punctuation && among(*at, "([{"))
        lex->depth++;
    if (token.kind != SV_TOKEN_COMMENT)
        lex->last = token;
    return token;
}

static int count_newlines(const char *text, size_t size)
{
    int count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

/* Lets a rule cross any pair of brackets in one step, so that nesting costs it nothing. */
static void link_brackets(sv_tokens *tokens)
{
    sv_token *open = NULL;
    for (size_t i = 0; i < tokens->count; i++) {
        sv_token *token = &tokens->items[i];
        if (open && token->depth <= open->depth) {
            open->reach = (unsigned)(token - open);
            open = open->up ? open - open->up : NULL;
        }
        token->up = open ? (unsigned)(token - open) : 0;
        if (token->kind == SV_TOKEN_OPERATOR && among(*token->text, "([{")) {
            token->reach = (unsigned)(tokens->count - i);
            open = token;
        }
    }
}

void sv_tokens_read(const sv_language *language, const char *data, size_t size,
                    sv_tokens_scope scope, sv_tokens *tokens)
{
    if (!data)
        return;
    lexer lex = {.language = language, .start = data, .end = data + size, .last = {.text = ""}};
    if (sees(&lex, data, SV_BYTE_ORDER_MARK))
        lex.start += 3;
    int line = 1;
    bool fresh_line = true;
    for (const char *at = lex.start; at < lex.end;) {
        size_t splice = splice_size(&lex, at);
        bool here_document = lex.here_word && at[-1] == '\n';
        if (!here_document && (splice || among(*at, " \t\r\n\f\v"))) {
            line += splice || *at == '\n';
            fresh_line |= *at == '\n';
            at += SV_MAX(splice, 1);
            continue;
        }
        sv_token token = scan(&lex, at);
        token.line = line;
        token.starts_line = fresh_line;
        line += count_newlines(at, token.size);
        at += token.size;
        if (token.kind == SV_TOKEN_COMMENT && scope == SV_TOKENS_CODE) {
            fresh_line |= line != token.line;
            continue;
        }
        *SV_APPEND(tokens->items, tokens->count) = token;
        fresh_line = false;
    }
    link_brackets(tokens);
}
