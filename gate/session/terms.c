#include "gate/session/terms.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/path.h"

/* A term is one of these letters, and then its text. */
enum {
    NETWORK = 'N',
    SETTING = 'E',
    VIEW = 'V',
    WRITE = 'W',
    HIDDEN = 'H',
};

/* They differ from one terminal to the next, and hold no secret. */
static const char *const personal[] = {
    "TERM",   "TERM_PROGRAM*", "TERMINFO*", "COLORTERM", "NO_COLOR", "COLUMNS", "LINES",
    "LANG*",  "LC_*",          "TZ",        "PATH",      "HOME",     "PWD",     "OLDPWD",
    "TMPDIR", "SHELL",         "EDITOR",    "VISUAL",    "PAGER",    "SHLVL",   "_",
};

static char letter_of(sv_layout_kind kind)
{
    return kind == SV_PLACE_VIEW     ? VIEW
           : kind == SV_PLACE_WRITE  ? WRITE
           : kind == SV_PLACE_HIDDEN ? HIDDEN
                                     : '\0';
}

void sv_terms_describe(const sv_layout *layout, bool network, const sv_strings *env,
                       sv_strings *terms)
{
    if (network)
        sv_strings_take(terms, sv_format("%c", NETWORK));
    for (size_t i = 0; i < env->count; i++)
        sv_strings_take(terms, sv_format("%c%s", SETTING, env->items[i]));
    for (size_t i = 0; i < layout->count; i++) {
        char letter = letter_of(layout->places[i].kind);
        if (letter)
            sv_strings_take(terms, sv_format("%c%s", letter, layout->places[i].path));
    }
}

static bool has(const sv_strings *terms, char letter, const char *text)
{
    SV_AUTO_FREE char *term = sv_format("%c%s", letter, text);
    return sv_strings_contain(terms, term);
}

bool sv_terms_give_network(const sv_strings *terms)
{
    return has(terms, NETWORK, "");
}

/* A path inside a writable directory may still be hidden there. */
static bool may_write(const sv_strings *terms, const char *path)
{
    size_t allowed = 0;
    size_t hidden = 0;
    for (size_t i = 0; i < terms->count; i++) {
        const char *term = terms->items[i];
        size_t *deepest = *term == WRITE ? &allowed : *term == HIDDEN ? &hidden : NULL;
        if (deepest && sv_path_beneath(path, term + 1))
            *deepest = SV_MAX(*deepest, strlen(term));
    }
    return allowed && allowed >= hidden;
}

static int check_place(const sv_strings *terms, const sv_layout_place *place, sv_error *err)
{
    if (place->kind == SV_PLACE_VIEW && !has(terms, VIEW, place->path)) {
        sv_error_set(err, SV_EXIT_USAGE, "it has no view of %s", place->path);
        return sv_error_remedy(err, "start with the same HOME, or choose another sandbox with -s");
    }
    if (place->kind == SV_PLACE_WRITE && !may_write(terms, place->path)) {
        sv_error_set(err, SV_EXIT_USAGE, "it may not write %s, and could through this one",
                     place->path);
        return sv_error_remedy(err, "leave that path out, or choose another sandbox with -s");
    }
    return 0;
}

int sv_terms_impose(const sv_strings *terms, sv_layout *layout, bool network, sv_error *err)
{
    if (network && !sv_terms_give_network(terms)) {
        sv_error_set(err, SV_EXIT_USAGE, "it has no network, and would get one through this one");
        return sv_error_remedy(err, "give --net none, or choose another sandbox with -s");
    }
    for (size_t i = 0; i < layout->count; i++)
        if (check_place(terms, &layout->places[i], err) < 0)
            return -1;
    for (size_t i = 0; i < terms->count; i++)
        if (*terms->items[i] == HIDDEN)
            sv_layout_add(layout, SV_PLACE_HIDDEN, terms->items[i] + 1, NULL);
    return 0;
}

static bool is_personal(const char *name)
{
    for (size_t i = 0; i < SV_COUNT(personal); i++)
        if (fnmatch(personal[i], name, 0) == 0)
            return true;
    return false;
}

void sv_terms_filter(const sv_strings *terms, sv_strings *env, sv_strings *dropped)
{
    sv_strings kept = {0};
    for (size_t i = 0; i < env->count; i++) {
        const char *setting = env->items[i];
        SV_AUTO_FREE char *name = sv_memdup(setting, strcspn(setting, "="));
        if (is_personal(name) || has(terms, SETTING, setting))
            sv_strings_add(&kept, setting);
        else
            sv_strings_add(dropped, name);
    }
    sv_strings_free(env);
    *env = kept;
}
