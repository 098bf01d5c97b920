/* Which files make up a project's interface. One that its language, or its package, keeps private
 * is public only in the names that a public module hands on.
 */
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/exports.h"

/* These build, test or package a project, and are not shipped as a part of it. */
static const char project_tools[] =
    "noxfile.py tasks.py conf.py dodo.py fabfile.py manage.py "
    "versioneer.py ez_setup.py hatch_build.py gulpfile.js Gruntfile.js";

typedef struct {
    sv_buf text;
    sv_tokens tokens;
} module;

static void module_free(module *m)
{
    sv_buf_free(&m->text);
    sv_tokens_free(&m->tokens);
}

static bool module_read(const sv_study *study, const char *dir, const char *name, module *m)
{
    SV_AUTO_FREE char *path = sv_path_join(dir, name);
    if (!sv_study_read_file(study, path, false, &m->text))
        return false;
    sv_tokens_read(sv_language_detect(path, NULL), m->text.data, m->text.size, SV_TOKENS_CODE,
                   &m->tokens);
    return true;
}

static char *stem_of(const char *path)
{
    const char *name = sv_path_name(path);
    return sv_memdup(name, strcspn(name, "."));
}

static void hand_on(sv_audience *audience, const sv_token *token)
{
    SV_AUTO_FREE char *name = sv_token_value(token);
    sv_map_insert(&audience->names, name);
}

static void find_python(const sv_study *study, const sv_specimen *specimen, sv_audience *audience)
{
    const char *hidden = NULL;
    for (const char *at = specimen->path; at && !hidden; at = strchr(at + 1, '/')) {
        const char *name = at + (*at == '/');
        hidden =
            name[0] == '_' && (name[1] != '_' || sv_text_starts(name, "__main__")) ? name : NULL;
    }
    if (!hidden)
        return;
    SV_AUTO_FREE char *dir =
        sv_memdup(specimen->path, (size_t)(hidden - specimen->path) - (hidden > specimen->path));
    SV_AUTO_FREE char *stem = stem_of(specimen->path);
    SV_AUTO(module) package = {0};
    audience->reach = SV_AUDIENCE_NAMED;
    module_read(study, dir, "__init__.py", &package);
    SV_AUTO(sv_map) deleted = {0};
    sv_exports_list_deleted(&package.tokens, package.text.data, &deleted);
    for (size_t i = 0; i < package.tokens.count; i++) {
        const sv_token *token = &package.tokens.items[i];
        SV_AUTO_FREE char *name = sv_token_value(token);
        if (!sv_map_find(&deleted, name))
            hand_on(audience, token);
        if (sv_token_is(token, "*") && sv_token_is(sv_tokens_at(&package.tokens, i - 2), stem))
            audience->reach = SV_AUDIENCE_ALL;
    }
}

/* Whether a string such as './core/name.js' can mean this file, or its directory's index. */
static bool names_module(const sv_token *token, const char *path)
{
    SV_AUTO_FREE char *value = sv_token_value(token);
    SV_AUTO_FREE char *named = stem_of(value);
    SV_AUTO_FREE char *stem = stem_of(path);
    return strcmp(named, stem) == 0 || strcmp(named, "index") == 0 || sv_role_lies_in(path, named);
}

static void read_index(const module *index, const char *path, sv_audience *audience)
{
    audience->reach = SV_AUDIENCE_NAMED;
    for (size_t i = 0; i < index->tokens.count; i++) {
        const sv_token *token = &index->tokens.items[i];
        hand_on(audience, token);
        if (token->kind != SV_TOKEN_STRING || !names_module(token, path))
            continue;
        sv_map_insert(&audience->names, "default");
        if (!sv_token_is(sv_tokens_at(&index->tokens, i - 2), "}") &&
            !sv_token_is(sv_tokens_at(&index->tokens, i - 4), "}"))
            audience->reach = SV_AUDIENCE_ALL;
    }
}

/* Without `exports` in package.json, or with a wildcard there, anyone can import any file. */
static void find_script(const sv_study *study, const sv_specimen *specimen, sv_audience *audience)
{
    static const char *const indexes[] = {"src/index.ts",    "source/index.ts", "src/index.js",
                                          "source/index.js", "index.js",        "index.ts",
                                          "lib/index.js"};
    SV_AUTO_FREE char *dir = sv_strdup(specimen->path);
    SV_AUTO(module) manifest = {0};
    do
        sv_path_go_up(dir);
    while (!module_read(study, dir, "package.json", &manifest) && *dir);
    SV_AUTO_FREE char *stem = stem_of(specimen->path);
    size_t open = 0;
    while (open < manifest.tokens.count &&
           !sv_token_is(&manifest.tokens.items[open], "\"exports\""))
        open++;
    size_t end = sv_tokens_close(&manifest.tokens, open + 2);
    if (open == manifest.tokens.count || strcmp(stem, "index") == 0)
        return;
    for (const sv_token *token = &manifest.tokens.items[open]; token < manifest.tokens.items + end;
         token++)
        if (memchr(token->text, '*', token->size) ||
            memmem(token->text, token->size, stem, strlen(stem)))
            return;
    for (size_t i = 0; i < SV_COUNT(indexes); i++) {
        SV_AUTO(module) index = {0};
        if (module_read(study, dir, indexes[i], &index)) {
            read_index(&index, specimen->path, audience);
            return;
        }
    }
}

/* Notes what a module re-exports, and whether it keeps its child out of sight. */
static bool hides_child(const module *parent, const char *child, sv_audience *audience)
{
    bool hides = false;
    bool using = false;
    for (size_t i = 0; i < parent->tokens.count; i++) {
        const sv_token *token = &parent->tokens.items[i];
        const sv_token *last = sv_tokens_at(&parent->tokens, i - 1);
        using = (using && !sv_token_is(token, ";")) ||
                (sv_token_is(token, "use") && sv_token_is(last, "pub"));
        if (using)
            hand_on(audience, token);
        if (using && sv_token_is(token, "*") &&
            sv_token_is(sv_tokens_at(&parent->tokens, i - 2), child))
            return false;
        if (sv_token_is(token, child) && sv_token_is(last, "mod"))
            hides = !sv_token_is(sv_tokens_at(&parent->tokens, i - 2), "pub");
    }
    return hides;
}

static void find_rust(const sv_study *study, const sv_specimen *specimen, sv_audience *audience)
{
    SV_AUTO_FREE char *dir = sv_strdup(specimen->path);
    const char *name = sv_path_name(dir);
    if (strcmp(name, "lib.rs") == 0)
        return;
    if (sv_words_have("main.rs build.rs", name) || sv_role_lies_in(dir, "bin") || *name == '_') {
        audience->reach = SV_AUDIENCE_NONE;
        return;
    }
    if (strcmp(name, "mod.rs") == 0)
        sv_path_go_up(dir);
    for (bool root = false; *dir && !root;) {
        SV_AUTO_FREE char *child = stem_of(dir);
        sv_path_go_up(dir);
        SV_AUTO_FREE char *beside = sv_format("%s.rs", dir);
        SV_AUTO(module) parent = {0};
        root = module_read(study, dir, "lib.rs", &parent);
        if (!root && module_read(study, dir, "main.rs", &parent)) {
            audience->reach = SV_AUDIENCE_NONE;
            return;
        }
        if ((root || module_read(study, dir, "mod.rs", &parent) ||
             module_read(study, "", beside, &parent)) &&
            hides_child(&parent, child, audience))
            audience->reach = SV_AUDIENCE_NAMED;
    }
}

/* A project that has include/ installs those headers and no others. */
static bool is_private_header(const sv_study *study, const char *path)
{
    const char *name = sv_path_name(path);
    struct stat st;
    return strstr(name, "private") || strstr(name, "internal") || strstr(name, "_priv.") ||
           sv_role_lies_in(path, "internal private detail") ||
           (!sv_role_lies_in(path, "include") &&
            sv_path_stat(study->input->base, "include", &st) >= 0);
}

static bool is_private(const sv_study *study, const sv_specimen *specimen)
{
    const char *name = sv_path_name(specimen->path);
    if (sv_role_is_aside(specimen->path) || *specimen->path == '.' || strstr(name, ".config.") ||
        sv_words_have(project_tools, name))
        return true;
    if (specimen->language->id == SV_LANG_GO)
        return sv_role_lies_in(specimen->path, "internal") ||
               sv_token_is(sv_tokens_at(&specimen->before.tokens, 1), "main");
    return (specimen->language->lexing & SV_LEX_PREPROCESSOR) &&
           is_private_header(study, specimen->path);
}

void sv_audience_find(const sv_study *study, const sv_specimen *specimen, sv_audience *audience)
{
    audience->reach = is_private(study, specimen) ? SV_AUDIENCE_NONE : SV_AUDIENCE_ALL;
    if (audience->reach == SV_AUDIENCE_NONE)
        return;
    if (specimen->language->id == SV_LANG_PYTHON)
        find_python(study, specimen, audience);
    else if (specimen->language->id == SV_LANG_RUST)
        find_rust(study, specimen, audience);
    else if (specimen->language->lexing & SV_LEX_TEMPLATES)
        find_script(study, specimen, audience);
}

void sv_audience_free(sv_audience *audience)
{
    sv_map_free(&audience->names);
}
