#include "scorer/rules/exports.h"

#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/stage.h"

#define BATCH_SIZE 500

#define MAX_GENERICS 200 /* tokens */
#define MAX_NAME 200     /* bytes that are kept of one, as every member repeats its scope's */

size_t sv_exports_skip_generics(const sv_tokens *tokens, size_t index)
{
    int open = 0;
    for (size_t at = index; at < index + MAX_GENERICS; at++) {
        const sv_token *token = sv_tokens_at(tokens, at);
        open += sv_token_is(token, "<") - (sv_token_in(token, "> >> >>>") ? (int)token->size : 0);
        if (open <= 0)
            return at + (at > index);
    }
    return index;
}

sv_export *sv_exports_add(sv_exports *exports, const sv_tokens *tokens, size_t index,
                          const char *scope)
{
    const sv_token *token = sv_tokens_at(tokens, index);
    size_t open = sv_token_is(sv_tokens_at(tokens, index + 1), "[")
                      ? sv_tokens_close(tokens, index + 1) + 1
                      : sv_exports_skip_generics(tokens, index + 1);
    sv_export *added = SV_APPEND(exports->items, exports->count);
    *added = (sv_export){sv_memdup(scope, strnlen(scope, MAX_NAME)), sv_token_value(token),
                         token->line, .token = index,
                         .parameters = sv_token_is(sv_tokens_at(tokens, open), "(") ? open : 0};
    return added;
}

bool sv_exports_disowned(const sv_source *source, size_t index)
{
    static const char *const marks[] = {"@private", "@internal", "@api private", "@package"};
    const sv_token *token = &source->tokens.items[index];
    const char *start = index ? token[-1].text + token[-1].size : source->text;
    const sv_line gap = {start, (size_t)(token->text - start), 0};
    for (size_t i = 0; i < SV_COUNT(marks); i++)
        if (sv_source_line_holds(&gap, marks[i]))
            return true;
    return false;
}

typedef struct {
    const char *name;
    const char *kind;
    const char *scope;
    const char *access;
    int line;
} tag;

static bool is_public(const tag *t)
{
    SV_AUTO_FREE char *scopes = sv_strdup(t->scope);
    for (char *rest = scopes, *scope; (scope = strsep(&rest, ":"));)
        if (sv_words_have("detail details internal impl", scope))
            return false;
    bool guard = sv_text_ends(t->name, "_H") || sv_text_ends(t->name, "_H_") ||
                 sv_text_ends(t->name, "_HPP") || sv_text_ends(t->name, "_INCLUDED") ||
                 strstr(t->name, "_H_");
    return *t->name != '_' && !guard && !sv_words_have("private", t->access) &&
           strcmp(t->kind, "namespace") != 0;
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
    for (size_t i = low; i < low + MAX_GENERICS && sv_tokens_at(tokens, i)->line == t->line; i++) {
        if (!sv_token_is(&tokens->items[i], t->name))
            continue;
        sv_export *added =
            sv_exports_add(out, tokens, i, strstr(t->scope, "__anon") ? "" : t->scope);
        if (!sv_words_have("function prototype", t->kind))
            added->parameters = 0;
        size_t after = sv_tokens_close(tokens, added->parameters) + 1;
        after += sv_token_is(sv_tokens_at(tokens, after), "const");
        added->overrides =
            added->parameters && sv_token_is(sv_tokens_at(tokens, after), "override");
        return;
    }
}

/* NAME, FILE, LINE, KIND and then KEY:VALUE fields, with tabs between. */
static void read_tag(char *line, sv_interface *interfaces, size_t count)
{
    tag t = {.name = strsep(&line, "\t"), .scope = "", .access = ""};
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
            strsep(&field, ":");
            t.scope = field ?: "";
        }
    }
    size_t index = strtoul(file + sizeof SV_JOB_EXCHANGE, NULL, 10);
    if (index / 2 >= count)
        return;
    sv_interface *in = &interfaces[index / 2];
    if (is_public(&t))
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
        if (sv_specimen_is_c(specimen) && source->text &&
            ((!stage.path && sv_stage_open(study, &stage, err) < 0) ||
             sv_stage_add(&stage, i, "hpp", source->text, source->size, &argv, err) < 0))
            return -1;
    }
    if (stage.path && sv_stage_run(study, &stage, NULL, &argv, &result, err) < 0)
        return sv_error_context(err, "listing symbols");
    bool answered = result.ending == SV_JOB_EXITED && result.exit_code == 0;
    for (size_t i = 0; i < count; i++)
        interfaces[i].known = answered || !sv_specimen_is_c(interfaces[i].specimen);
    char *rest = result.output.data;
    for (char *line; answered && (line = strsep(&rest, "\n"));)
        read_tag(line, interfaces, count);
    return 0;
}

static void read_tokens(const sv_specimen *specimen, const sv_source *source, sv_exports *out)
{
    sv_language_id id = specimen->language->id;
    if (id == SV_LANG_PYTHON)
        sv_exports_read_python(source, sv_text_starts(sv_path_name(specimen->path), "__init__."),
                               out);
    else if (id == SV_LANG_GO)
        sv_exports_read_go(source, out);
    else if (id == SV_LANG_RUST)
        sv_exports_read_rust(source, out);
    else if (!sv_specimen_is_c(specimen))
        sv_exports_read_script(source, out);
}

int sv_interfaces_read(const sv_study *study, sv_interface *interfaces, size_t count, sv_error *err)
{
    for (sv_interface *in = interfaces; in < interfaces + count; in++) {
        read_tokens(in->specimen, &in->specimen->before, &in->before);
        read_tokens(in->specimen, &in->specimen->after, &in->after);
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
