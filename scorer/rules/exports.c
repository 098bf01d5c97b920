#include "scorer/rules/exports.h"

#include <ctype.h>
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"

#define BATCH_SIZE 500

static const char *const ctags_extensions[SV_LANG_COUNT] = {
    [SV_LANG_PYTHON] = "py", [SV_LANG_C] = "hpp", [SV_LANG_CXX] = "hpp", [SV_LANG_GO] = "go"};

static size_t parameters_after(const sv_tokens *tokens, size_t name)
{
    return sv_token_is(sv_tokens_at(tokens, name + 1), "(") ? name + 1 : 0;
}

static void export_token(const sv_tokens *tokens, size_t at, const char *scope, sv_exports *out)
{
    const sv_token *token = sv_tokens_at(tokens, at);
    if (token->kind != SV_TOKEN_OPERATOR && *token->text != '_')
        *SV_APPEND(out->items, out->count) = (sv_export){sv_strdup(scope), sv_token_value(token),
                                                         token->line, parameters_after(tokens, at)};
}

/* The keys of an object literal, or the names in `export {a, b as c}`. */
static void export_list(const sv_tokens *tokens, size_t open, sv_exports *out)
{
    size_t close = sv_tokens_close(tokens, open);
    for (size_t i = open + 1; i < close; i++) {
        const sv_token *token = &tokens->items[i];
        if (token->depth != tokens->items[open].depth + 1 || !sv_token_in(token - 1, "{ ,"))
            continue;
        size_t at = i + (sv_token_in(token, "async get set type") &&
                         sv_tokens_at(tokens, i + 1)->kind == SV_TOKEN_NAME);
        export_token(tokens, sv_token_is(sv_tokens_at(tokens, at + 1), "as") ? at + 2 : at, "",
                     out);
    }
}

static void read_script(const sv_tokens *tokens, sv_exports *out)
{
    for (size_t i = 0; i < tokens->count; i++) {
        const sv_token *next = sv_tokens_at(tokens, i + 1);
        size_t at = i + 1;
        if (sv_token_is(&tokens->items[i], "exports")) {
            if (sv_token_is(next, ".") && sv_token_is(sv_tokens_at(tokens, i + 3), "="))
                export_token(tokens, i + 2, "", out);
            else if (sv_token_is(next, "=") && sv_token_is(sv_tokens_at(tokens, i + 2), "{"))
                export_list(tokens, i + 2, out);
            else if (sv_token_is(next, "="))
                *SV_APPEND(out->items, out->count) =
                    (sv_export){sv_strdup(""), sv_strdup("default"), next->line, 0};
        } else if (tokens->items[i].depth == 0 && sv_token_is(&tokens->items[i], "export")) {
            while (sv_token_in(sv_tokens_at(tokens, at),
                               "async function * class const let var type "
                               "interface enum abstract declare"))
                at++;
            if (sv_token_is(sv_tokens_at(tokens, at), "{"))
                export_list(tokens, at, out);
            else if (!sv_token_in(sv_tokens_at(tokens, at), "from as"))
                export_token(tokens, at, "", out);
        }
    }
}

static void read_rust(const sv_tokens *tokens, sv_exports *out)
{
    SV_AUTO_FREE char *owner = sv_strdup("");
    for (size_t i = 0; i < tokens->count; i++) {
        const sv_token *token = &tokens->items[i];
        if (token->depth == 0 && token->kind == SV_TOKEN_NAME &&
            isupper((unsigned char)*token->text) && token->size > 1) {
            free(owner);
            owner = sv_token_value(token);
        }
        size_t at = i + 1;
        while (sv_token_is(token, "pub") &&
               sv_token_in(sv_tokens_at(tokens, at),
                           "async unsafe const static mut fn struct enum trait type mod union"))
            at++;
        if (at > i + 1)
            export_token(tokens, at, token->depth ? owner : "", out);
    }
}

/* What a package's __init__.py takes from its own modules is the package's interface. */
static void read_package(const sv_tokens *tokens, sv_exports *out)
{
    bool relative = false;
    bool listing = false;
    for (size_t i = 0; i < tokens->count; i++) {
        const sv_token *token = &tokens->items[i];
        const sv_token *next = sv_tokens_at(tokens, i + 1);
        if (token->starts_line && token->depth == 0 && !sv_token_is(token, ")")) {
            relative = sv_token_is(token, "from") && *next->text == '.';
            listing = false;
        }
        if (listing && token->kind == SV_TOKEN_NAME && !sv_token_is(next, "as"))
            export_token(tokens, i, "", out);
        listing |= relative && sv_token_is(token, "import");
    }
}

typedef struct {
    const char *name;
    const char *kind;
    const char *scope_kind;
    const char *scope;
    const char *access;
    int line;
} tag;

static bool one_of(const char *words, const char *word)
{
    return sv_words_contain(words, word, strlen(word));
}

static bool is_public(const sv_language *language, const tag *t)
{
    if (language->id == SV_LANG_GO)
        return isupper((unsigned char)*t->name) && strcmp(t->kind, "package") != 0 &&
               (!*t->scope || isupper((unsigned char)*t->scope));
    if (language->id != SV_LANG_PYTHON)
        return *t->name != '_' && !sv_text_ends(t->name, "_H") && !one_of("private", t->access) &&
               strcmp(t->kind, "namespace") != 0;
    bool hidden = *t->name == '_' && !one_of("__init__ __call__", t->name);
    if (hidden || *t->scope == '_' || (*t->scope_kind && strcmp(t->scope_kind, "class") != 0))
        return false;
    if (strcmp(t->kind, "variable") == 0)
        return !strpbrk(t->name, "abcdefghijklmnopqrstuvwxyz") && strlen(t->name) > 1;
    return one_of("class function member", t->kind);
}

/* ctags is believed only where the tokens have that name on that line. */
static void export_tag(const sv_tokens *tokens, const tag *t, sv_exports *out)
{
    size_t low = 0;
    for (size_t high = tokens->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (tokens->items[middle].line < t->line)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < tokens->count && tokens->items[i].line == t->line; i++) {
        if (!sv_token_is(&tokens->items[i], t->name))
            continue;
        const char *scope = strstr(t->scope, "__anon") ? "" : t->scope;
        *SV_APPEND(out->items, out->count) =
            (sv_export){sv_strdup(scope), sv_strdup(t->name), t->line, parameters_after(tokens, i)};
        return;
    }
}

/* NAME, FILE, LINE, KIND and then KEY:VALUE fields, with tabs between. */
static void read_tag(char *line, sv_interface *interfaces, size_t count)
{
    tag t = {.name = strsep(&line, "\t"), .scope_kind = "", .scope = "", .access = ""};
    const char *file = strsep(&line, "\t");
    const char *number = strsep(&line, "\t");
    t.kind = strsep(&line, "\t");
    if (!t.kind || !sv_text_starts(file, SV_JOB_EXCHANGE "/"))
        return;
    t.line = (int)strtol(number, NULL, 10);
    for (char *field; (field = strsep(&line, "\t"));) {
        const char *key = strsep(&field, ":");
        if (field && strcmp(key, "access") == 0)
            t.access = field;
        if (field && strcmp(key, "scope") == 0) {
            t.scope_kind = strsep(&field, ":");
            t.scope = field ?: "";
        }
    }
    size_t index = strtoul(file + sizeof SV_JOB_EXCHANGE, NULL, 10);
    if (index / 2 >= count)
        return;
    sv_interface *in = &interfaces[index / 2];
    /* Go's scopes start with the package. */
    if (in->specimen->language->id == SV_LANG_GO)
        t.scope = strchr(t.scope, '.') ? strchr(t.scope, '.') + 1 : "";
    if (is_public(in->specimen->language, &t))
        export_tag(index % 2 ? &in->specimen->after.tokens : &in->specimen->before.tokens, &t,
                   index % 2 ? &in->after : &in->before);
}

static int run_ctags(const sv_study *study, sv_interface *interfaces, size_t count, sv_error *err)
{
    static const char *const command[] = {
        "ctags",         "--options=NONE", "-f", "-", "--sort=no", "--excmd=number",
        "--fields=KsZa", "--kinds-C++=+px"};
    SV_AUTO(sv_stage) stage = {0};
    SV_AUTO(sv_strings) argv = {0};
    SV_AUTO(sv_job_result) result = {0};
    for (size_t i = 0; i < SV_COUNT(command); i++)
        sv_strings_add(&argv, command[i]);
    for (size_t i = 0; i < 2 * count; i++) {
        const sv_specimen *specimen = interfaces[i / 2].specimen;
        const sv_source *source = i % 2 ? &specimen->after : &specimen->before;
        const char *extension = ctags_extensions[specimen->language->id];
        if (extension && source->text &&
            ((!stage.path && sv_stage_open(study, &stage, err) < 0) ||
             sv_stage_add(&stage, i, extension, source->text, source->size, &argv, err) < 0))
            return -1;
    }
    if (stage.path && sv_stage_run(study, &stage, NULL, &argv, &result, err) < 0)
        return sv_error_context(err, "listing symbols");
    bool answered = result.ending == SV_JOB_EXITED && result.exit_code == 0;
    for (size_t i = 0; i < count; i++)
        interfaces[i].known = answered || !ctags_extensions[interfaces[i].specimen->language->id];
    char *rest = result.output.data;
    for (char *line; answered && (line = strsep(&rest, "\n"));)
        read_tag(line, interfaces, count);
    return 0;
}

int sv_interfaces_read(const sv_study *study, sv_interface *interfaces, size_t count, sv_error *err)
{
    for (sv_interface *in = interfaces; in < interfaces + count; in++) {
        sv_language_id id = in->specimen->language->id;
        if (strcmp(sv_path_name(in->specimen->path), "__init__.py") == 0) {
            read_package(&in->specimen->before.tokens, &in->before);
            read_package(&in->specimen->after.tokens, &in->after);
        }
        if (ctags_extensions[id])
            continue;
        (id == SV_LANG_RUST ? read_rust : read_script)(&in->specimen->before.tokens, &in->before);
        (id == SV_LANG_RUST ? read_rust : read_script)(&in->specimen->after.tokens, &in->after);
    }
    for (size_t i = 0; i < count; i += BATCH_SIZE)
        if (run_ctags(study, interfaces + i, SV_MIN(count - i, BATCH_SIZE), err) < 0)
            return -1;
    return 0;
}

static void exports_free(sv_exports *exports)
{
    for (size_t i = 0; i < exports->count; i++) {
        free(exports->items[i].scope);
        free(exports->items[i].name);
    }
    free(exports->items);
}

void sv_interface_free(sv_interface *interface)
{
    exports_free(&interface->before);
    exports_free(&interface->after);
}
