#include "jail/agents/profile.h"

#include <string.h>
#include <unistd.h>

#include "jail/environment.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/user.h"

/* Programs that start another. Words are listed between spaces. */
typedef struct {
    const char *name;
    const char *verbs;  /* that may stand before the program */
    const char *valued; /* options whose value is the next word */
} launcher;

static const launcher launchers[] = {
    {"env", "", " -u --unset -C --chdir "},
    {"nice", "", " -n "},
    {"nohup", "", ""},
    {"timeout", "", " -k -s --kill-after --signal "},
    {"node", "", " -r --require "},
    {"npx", "", " -p --package --prefix "},
    {"npm", " exec x ", " -p --package --prefix "},
    {"pnpm", " dlx exec ", " --package "},
    {"pnpx", "", " --package "},
    {"yarn", " dlx exec ", " -p --package "},
    {"bun", " x ", " -p --package "},
    {"bunx", "", " -p --package "},
    {"uv", " run tool ", " -p --python --from --with "},
    {"uvx", "", " -p --python --from --with "},
    {"pipx", " run ", " --python --spec "},
    {"python", "", ""},
    {"python3", "", ""},
};

const sv_profile *sv_profile_find(const char *name)
{
    for (const sv_profile *profile = sv_profiles; profile->name; profile++)
        if (strcmp(profile->name, name) == 0)
            return profile;
    return NULL;
}

/* A command's name or path, a package with or without its version, or a script in that package. */
static const sv_profile *find_named(const char *word)
{
    for (const sv_profile *profile = sv_profiles; profile->name; profile++) {
        SV_AUTO_FREE char *installed = sv_format("node_modules/%s/", profile->package);
        if (strstr(word, installed) || (sv_text_starts(word, profile->package) &&
                                        strchr("@=", word[strlen(profile->package)])))
            return profile;
    }
    return sv_profile_find(sv_path_name(word));
}

static const launcher *find_launcher(const char *word)
{
    for (size_t i = 0; i < SV_COUNT(launchers); i++)
        if (strcmp(launchers[i].name, sv_path_name(word)) == 0)
            return &launchers[i];
    return NULL;
}

static bool is_listed(const char *list, const char *word)
{
    SV_AUTO_FREE char *spaced = sv_format(" %s ", word);
    return strstr(list, spaced) != NULL;
}

static void follow_env(const char *const *word, sv_strings *env)
{
    if (is_listed(" - -i --ignore-environment ", *word)) {
        sv_strings_free(env);
    } else if (is_listed(" -u --unset ", *word) && word[1]) {
        SV_AUTO_FREE char *emptied = sv_format("%s=", word[1]);
        sv_environment_put(env, emptied);
    } else if (**word != '-' && strchr(*word, '=')) {
        sv_environment_put(env, *word);
    }
}

/* Returns the first word that is not the launcher's own. A number is a time limit. */
static const char *const *skip_launcher(const launcher *row, const char *const *word,
                                        sv_strings *env)
{
    bool is_env = strcmp(row->name, "env") == 0;
    for (word++; *word; word++) {
        if (is_env)
            follow_env(word, env);
        if (is_listed(row->valued, *word) && word[1])
            word++;
        else if (!strchr("-0123456789", **word) && !is_listed(row->verbs, *word) &&
                 !(is_env && strchr(*word, '=')))
            break;
    }
    return word;
}

const sv_profile *sv_profile_detect(const char *const *argv, sv_strings *env)
{
    for (const launcher *row; *argv && (row = find_launcher(*argv));)
        argv = skip_launcher(row, argv, env);
    return *argv ? find_named(*argv) : NULL;
}

static char *spell(const sv_profile_place *place, const char *home, char *const *env)
{
    const char *moved = place->variable ? sv_environment_get(env, place->variable) : NULL;
    if (moved && *moved)
        return *moved == '/' ? sv_path_join(moved, place->path) : NULL;
    SV_AUTO_FREE char *usual = home ? sv_path_join(home, place->usual) : NULL;
    return usual ? sv_path_join(usual, place->path) : NULL;
}

char *sv_profile_locate_directory(const sv_profile_place *place, const char *home, char *const *env)
{
    SV_AUTO_FREE char *name = spell(place, home, env);
    return name ? sv_user_resolve(name) : NULL;
}

char *sv_profile_locate_file(const sv_profile_place *place, const char *home, char *const *env)
{
    SV_AUTO_FREE char *name = spell(place, home, env);
    SV_AUTO_FREE char *parent = name ? sv_path_parent(name) : NULL;
    SV_AUTO_FREE char *directory = parent ? sv_user_resolve(parent) : NULL;
    return directory ? sv_path_join(directory, sv_path_name(name)) : NULL;
}

static void list_login(const sv_profile_place *place, const char *home, char *const *env,
                       sv_strings *paths)
{
    SV_AUTO_FREE char *name = spell(place, home, env);
    char *path = name ? sv_user_resolve(name) : NULL;
    if (path)
        sv_strings_take(paths, path);
}

void sv_profile_list_logins(const char *home, sv_strings *paths)
{
    for (const sv_profile *profile = sv_profiles; profile->name; profile++) {
        for (const sv_profile_file *file = profile->files; file->place.path; file++) {
            if (file->mixed)
                continue;
            list_login(&file->place, home, NULL, paths);
            if (file->place.variable && getenv(file->place.variable))
                list_login(&file->place, home, environ, paths);
        }
    }
}
