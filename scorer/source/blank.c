#include "scorer/source/blank.h"

#include <string.h>

#include "scorer/source/lexer.h"
#include "scorer/source/scan.h"

void sv_blank_span(char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] != '\n')
            text[i] = ' ';
}

char *sv_blank_comments(const sv_language *language, const char *text)
{
    char *copy = sv_strdup(text);
    size_t size = strlen(text);
    SV_AUTO(sv_tokens) tokens = {0};
    sv_tokens_read(language, text, size, SV_TOKENS_ALL, &tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        const sv_token *token = &tokens.items[i];
        bool docstring = language->id == SV_LANG_PYTHON && token->kind == SV_TOKEN_STRING &&
                         token->starts_line && token->depth == 0 &&
                         sv_tokens_at(&tokens, i + 1)->starts_line;
        if (token->kind == SV_TOKEN_COMMENT || docstring)
            sv_blank_span(copy + (token->text - text), token->size);
    }
    if (language->lexing & SV_LEX_PREPROCESSOR) {
        SV_AUTO(sv_scan) off = sv_scan_start("^ *# *if +0\\b(?s:.*?)^ *# *e[ln]", text, size);
        while (sv_scan_next(&off))
            sv_blank_span(copy + off.start, off.end - off.start);
    }
    return copy;
}
