#include "lib/user.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/settings.h"

#define REVIEWER_SECONDS 120
#define ON_VERDICT_SECONDS 30

/* Accepting these in silence would let a person believe that they are in force. */
#define PER_PROJECT "is set for each project", "move it to the project's .sentvibe/config.json"

static const sv_settings_stray strays[] = {
    {"threshold", PER_PROJECT},    {"autoPromote", PER_PROJECT},      {"checks", PER_PROJECT},
    {"alwaysReview", PER_PROJECT}, {"denyWrite", PER_PROJECT},        {"denyRead", PER_PROJECT},
    {"rules", PER_PROJECT},        {"historyBudgetMiB", PER_PROJECT}, {0},
};

const char *sv_user_home(void)
{
    const char *home = getenv("HOME");
    if (home && *home)
        return home;
    const struct passwd *account = getpwuid(geteuid());
    return account ? account->pw_dir : NULL;
}

char *sv_user_expand(const char *typed)
{
    const char *rest = *typed == '~' ? sv_path_beneath(typed, "~") : NULL;
    if (!rest)
        return *typed == '/' ? sv_strdup(typed) : NULL;
    const char *home = sv_user_home();
    return home && *home == '/' ? sv_path_join(home, rest) : NULL;
}

static char *resolve(const char *path, bool loosely)
{
    char *resolved = realpath(*path || !loosely ? path : ".", NULL);
    const char *name = sv_path_name(path);
    bool up = strcmp(name, "..") == 0;
    if (resolved || !*path || strcmp(path, "/") == 0 || (up && !loosely))
        return resolved;
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    SV_AUTO_FREE char *above = resolve(parent, loosely);
    if (!above)
        return NULL;
    return up ? sv_path_parent(above) : sv_path_join(above, strcmp(name, ".") == 0 ? "" : name);
}

char *sv_user_resolve(const char *path)
{
    return resolve(path, false);
}

char *sv_user_resolve_loosely(const char *path)
{
    return resolve(path, true);
}

char *sv_user_config_file(const char *name)
{
    const char *base = getenv("XDG_CONFIG_HOME");
    SV_AUTO_FREE char *dir = base && *base == '/' ? sv_strdup(base) : sv_user_expand("~/.config");
    return dir ? sv_path_join(dir, name) : NULL;
}

char *sv_user_config_path(void)
{
    return sv_user_config_file("sentvibe/config.json");
}

static int read_paths(sv_settings *in, const cJSON *value, void *field)
{
    sv_user_paths *list = field;
    bool valid = cJSON_IsArray(value);
    for (const cJSON *item = value->child; valid && item; item = item->next) {
        valid = cJSON_IsString(item);
        char *path = valid ? sv_user_expand(item->valuestring) : NULL;
        if (path)
            sv_strings_take(&list->paths, path);
        else if (valid)
            return sv_settings_fault(in, value, "\"%s\" in \"%s\" must start with / or ~/",
                                     item->valuestring, value->string);
    }
    if (!valid)
        return sv_settings_fault(
            in, value, "\"%s\" must be a list of paths, such as [\"~/.cache/pip\"]", value->string);
    list->origin = sv_format("%s:%d: \"%s\"", in->name, sv_settings_line(in, value), value->string);
    return 0;
}

static int read_hook(sv_settings *in, const cJSON *value, void *field)
{
    static const sv_settings_key rows[] = {
        {"command", sv_settings_read_command, offsetof(sv_hook, command)},
        {"timeoutSeconds", sv_settings_read_timeout, offsetof(sv_hook, timeout_seconds)},
    };
    return sv_settings_read_program(in, value, rows, SV_COUNT(rows), field);
}

static const sv_settings_key keys[] = {
    {"allowWrite", read_paths, offsetof(sv_user_config, allow_write)},
    {"allowRead", read_paths, offsetof(sv_user_config, allow_read)},
    {"reviewer", read_hook, offsetof(sv_user_config, reviewer)},
    {"onVerdict", read_hook, offsetof(sv_user_config, on_verdict)},
};

/* A HOME left over from another user has a file that is out of reach, which only grants less. */
static int read_file(const char *path, sv_buf *text)
{
    return access(path, F_OK) < 0 ? -ENOENT
                                  : sv_file_read_any(AT_FDCWD, path, SV_SETTINGS_MAX_SIZE, text);
}

int sv_user_config_load(sv_user_config *config, sv_error *err)
{
    *config = (sv_user_config){
        .reviewer.timeout_seconds = REVIEWER_SECONDS,
        .on_verdict.timeout_seconds = ON_VERDICT_SECONDS,
    };
    SV_AUTO_FREE char *path = sv_user_config_path();
    SV_AUTO(sv_settings) in = {.name = path, .strays = strays, .err = err};
    int outcome = path ? read_file(path, &in.text) : -ENOENT;
    return sv_settings_read(&in, outcome, keys, SV_COUNT(keys), config);
}

void sv_user_config_free(sv_user_config *config)
{
    sv_strings_free(&config->allow_write.paths);
    sv_strings_free(&config->allow_read.paths);
    free(config->allow_write.origin);
    free(config->allow_read.origin);
    free(config->reviewer.command);
    free(config->on_verdict.command);
    *config = (sv_user_config){0};
}

char *sv_user_name(void)
{
    char strings[4096];
    struct passwd entry;
    struct passwd *found = NULL;
    (void)getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
    return found ? sv_strdup(found->pw_name) : sv_format("uid %u", (unsigned)getuid());
}
