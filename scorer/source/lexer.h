/* One small lexer for every language in the table. It tells code from comments and strings, and
 * never fails: what it does not understand becomes one-byte operators.
 */
#pragma once

#include "lib/table.h"
#include "scorer/source/language.h"

typedef enum {
    SV_TOKEN_NAME,
    SV_TOKEN_KEYWORD,
    SV_TOKEN_NUMBER,
    SV_TOKEN_STRING,   /* with prefix and quotes; also a character, a regular expression, a
                        * here-document, or one stretch of a template's text */
    SV_TOKEN_OPERATOR, /* the longest that fits; brackets and other punctuation too */
    SV_TOKEN_COMMENT,
} sv_token_kind;

typedef struct {
    const char *text; /* into the bytes that were read; not NUL-terminated */
    size_t size;
    sv_token_kind kind;
    int line;         /* of its first byte, from 1 */
    int depth;        /* brackets open around it; a bracket does not count itself */
    unsigned up;      /* how many tokens back the bracket around it opens; 0 outside all */
    unsigned reach;   /* for an opening bracket, how many tokens on it closes, or the list ends */
    bool starts_line; /* first of the list on its line; a backslash joins two lines */
} sv_token;

typedef struct {
    sv_token *items;
    size_t count;
} sv_tokens;

typedef enum {
    SV_TOKENS_ALL,
    SV_TOKENS_CODE, /* without comments */
} sv_tokens_scope;

/* Fills *tokens, which starts as {0} and borrows from data. */
void sv_tokens_read(const sv_language *language, const char *data, size_t size,
                    sv_tokens_scope scope, sv_tokens *tokens);
void sv_tokens_free(sv_tokens *tokens);
/* Adds each name in the code to a set. */
void sv_tokens_add_names(const sv_language *language, const char *data, size_t size, sv_map *names);

/* The token at index, or an empty operator beyond either end, so `index - 1` is always safe. */
const sv_token *sv_tokens_at(const sv_tokens *tokens, size_t index);
/* The index of the bracket that closes the one at `open`, or tokens->count. */
size_t sv_tokens_close(const sv_tokens *tokens, size_t open);

/* The white space before the token on its line, in bytes. `data` is what the tokens were read from.
 */
size_t sv_token_indent(const sv_token *token, const char *data);
bool sv_token_is(const sv_token *token, const char *text);
/* Whether it is one of the space-separated words. */
bool sv_token_in(const sv_token *token, const char *words);
bool sv_token_equal(const sv_token *a, const sv_token *b);
/* A copy of its text; for a string, without prefix and quotes. */
char *sv_token_value(const sv_token *token);

/* Whether two versions differ only in comments, Python docstrings and layout without meaning,
 * which takes in a last item's comma and the kind of quotes. Comments that tools obey (#!, an
 * encoding, //go:build) count as code. */
bool sv_tokens_same_code(const sv_language *language, const char *before, size_t before_size,
                         const char *after, size_t after_size);
