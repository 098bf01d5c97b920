#include "scorer/rules/imports.h"

#include <string.h>

#include "lib/path.h"
#include "lib/text.h"

#define HEAD_SIZE (8U << 10) /* of an unchanged file, where its imports are */
#define MAX_STATEMENT 400    /* tokens */

typedef struct {
    const sv_study *study;
    const sv_tokens *tokens;
    const char *dir;
    bool after;
    sv_map *found;
} importer;

static bool try_path(const importer *im, const char *dir, const char *name,
                     const char *const *suffixes, int line)
{
    SV_AUTO_FREE char *stem = sv_study_resolve(dir, name);
    for (; stem && *suffixes; suffixes++) {
        SV_AUTO_FREE char *path =
            sv_format("%s%s", stem, *suffixes + (!*stem && **suffixes == '/'));
        if (sv_study_has_file(im->study, path, im->after)) {
            sv_map_insert(im->found, path)->count = (size_t)line;
            return true;
        }
    }
    return false;
}

static bool try_module(const importer *im, const char *module, int line)
{
    static const char *const suffixes[] = {".py", "/__init__.py", NULL};
    if (*module == '.')
        return try_path(im, im->dir, module, suffixes, line);
    return try_path(im, "", module, suffixes, line) || try_path(im, "src", module, suffixes, line);
}

/* Turns a dotted name into a path, and returns the index after it. */
static size_t read_module(const importer *im, size_t at, sv_buf *module)
{
    for (; sv_token_in(sv_tokens_at(im->tokens, at), ". .. ..."); at++)
        for (size_t i = 0; i < im->tokens->items[at].size; i++)
            sv_buf_add_text(module, module->size ? "../" : "./");
    while (sv_tokens_at(im->tokens, at)->kind == SV_TOKEN_NAME) {
        sv_buf_add(module, im->tokens->items[at].text, im->tokens->items[at].size);
        sv_buf_add_char(module, '/');
        if (!sv_token_is(sv_tokens_at(im->tokens, ++at), "."))
            break;
        at++;
    }
    return at;
}

static void read_python(const importer *im, size_t at)
{
    const sv_token *token = &im->tokens->items[at];
    if (!token->starts_line || !sv_token_in(token, "import from") ||
        (at && token->text[-1] != '\n'))
        return;
    SV_AUTO(sv_buf) module = {0};
    const sv_token *next = sv_tokens_at(im->tokens, at = read_module(im, at + 1, &module));
    if (sv_token_is(token, "from") && sv_token_is(next, "import")) {
        at += 1 + sv_token_is(sv_tokens_at(im->tokens, at + 1), "(");
        SV_AUTO_FREE char *name = sv_token_value(sv_tokens_at(im->tokens, at));
        SV_AUTO_FREE char *inner = sv_format("%s%s", sv_buf_text(&module), name);
        if (try_module(im, inner, token->line))
            return;
    }
    try_module(im, sv_buf_text(&module), token->line);
}

static bool is_type_import(const importer *im, size_t at)
{
    for (int steps = 0;
         steps < MAX_STATEMENT && at > 0 && !sv_token_in(&im->tokens->items[at], "import export ;");
         steps++)
        at--;
    return sv_token_is(sv_tokens_at(im->tokens, at + 1), "type");
}

static void read_quoted(const importer *im, size_t at)
{
    static const char *const script[] = {"",     ".js",       ".ts",       ".jsx", ".tsx",
                                         ".mjs", "/index.js", "/index.ts", NULL};
    static const char *const exact[] = {"", NULL};
    const sv_token *token = &im->tokens->items[at];
    const sv_token *last = sv_tokens_at(im->tokens, at - 1);
    if (token->kind != SV_TOKEN_STRING || token->depth > 1)
        return;
    SV_AUTO_FREE char *name = sv_token_value(token);
    bool required =
        sv_token_is(last, "(") && sv_token_is(sv_tokens_at(im->tokens, at - 2), "require");
    bool imported =
        token->depth == 0 && sv_token_in(last, "from import") && !is_type_import(im, at);
    /* TypeScript imports a.ts by the name that it will have. */
    if (*name == '.' && (required || imported) &&
        !try_path(im, im->dir, name, script, token->line) && sv_text_ends(name, ".js")) {
        name[strlen(name) - strlen(".js")] = '\0';
        try_path(im, im->dir, name, script, token->line);
    }
    if (sv_token_is(last, "include") && !try_path(im, im->dir, name, exact, token->line) &&
        !try_path(im, "", name, exact, token->line))
        try_path(im, "include", name, exact, token->line);
}

void sv_imports_list(const sv_study *study, const char *path, bool after, sv_map *found)
{
    const sv_language *language = sv_language_detect(path, NULL);
    const sv_specimen *specimen = sv_map_get(&study->by_path, path);
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO(sv_tokens) tokens = {0};
    SV_AUTO_FREE char *dir = sv_path_parent(path);
    importer im = {study, &tokens, dir, after, found};
    if (!language || language->id > SV_LANG_CXX)
        return;
    if (specimen)
        im.tokens = after ? &specimen->after.tokens : &specimen->before.tokens;
    else if (sv_study_read_base(study, path, &text))
        sv_tokens_read(language, text.data, SV_MIN(text.size, HEAD_SIZE), SV_TOKENS_CODE, &tokens);
    for (size_t i = 0; i < im.tokens->count; i++)
        (language->id == SV_LANG_PYTHON ? read_python : read_quoted)(&im, i);
}
