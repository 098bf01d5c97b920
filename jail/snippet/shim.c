#include "jail/snippet/shim.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_SETTINGS_SIZE 65536

char *sv_shim_read_setting(const char *directory, const char *name, const char *key)
{
    SV_AUTO_FREE char *path = sv_path_join(directory, name);
    SV_AUTO(sv_buf) text = {0};
    if (sv_file_read_any(AT_FDCWD, path, MAX_SETTINGS_SIZE, &text) < 0)
        return NULL;
    char *rest = text.data;
    for (const char *line; (line = strsep(&rest, "\r\n"));) {
        if (!*line || *line == '#' || !sv_text_starts(line, key))
            continue;
        const char *after = line + strlen(key);
        size_t gap = strspn(after, " \t=");
        if (gap || !*key)
            return sv_strdup(after + gap);
    }
    return NULL;
}

/* From the working directory upwards. */
static char *nearest_setting(const char *name, const char *key)
{
    SV_AUTO_FREE char *directory = getcwd(NULL, 0);
    for (char *end; directory && (end = strrchr(directory, '/')); *end = '\0') {
        char *value = sv_shim_read_setting(directory, name, key);
        if (value)
            return value;
    }
    return NULL;
}

static char *from_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? sv_strdup(value) : NULL;
}

/* "3.12" means the latest 3.12.x, unless an installation has just that name. */
static const char *best_match(const sv_strings *installed, const char *wanted)
{
    const char *best = NULL;
    size_t size = strlen(wanted);
    for (size_t i = 0; i < installed->count; i++) {
        const char *name = installed->items[i];
        if (strcmp(name, wanted) == 0)
            return name;
        if (sv_text_starts(name, wanted) && name[size] == '.' &&
            (!best || strverscmp(name, best) > 0))
            best = name;
    }
    return best;
}

/* The program in the first of the wanted versions that has it. */
static char *choose(const char *installs, char *wanted, const char *program)
{
    static const char *const bins[] = {"bin", "go/bin"};
    SV_AUTO(sv_strings) installed = {0};
    SV_AUTO_CLOSE int fd = open(installs, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || sv_dir_list(fd, "", &installed) < 0)
        return NULL;
    for (const char *word; (word = strsep(&wanted, ": \t")) && strcmp(word, "system") != 0;) {
        const char *version = *word ? best_match(&installed, word) : NULL;
        for (size_t i = 0; version && i < SV_COUNT(bins); i++) {
            SV_AUTO_FREE char *path = sv_format("%s/%s/%s/%s", installs, version, bins[i], program);
            if (access(path, X_OK) == 0)
                return SV_STEAL(path);
        }
    }
    return NULL;
}

static char *behind_pyenv(const char *root, const char *program, const sv_shim_names *managers)
{
    SV_AUTO_FREE char *installs = sv_path_join(root, "versions");
    SV_AUTO_FREE char *wanted = from_variable(managers->variable);
    if (!wanted)
        wanted = nearest_setting(managers->file, "") ?: sv_shim_read_setting(root, "version", "");
    return choose(installs, wanted, program);
}

static char *behind_asdf(const char *root, const char *program, const sv_shim_names *managers)
{
    const char *plugin = managers->asdf_plugin;
    SV_AUTO_FREE char *installs = sv_format("%s/installs/%s", root, plugin);
    SV_AUTO_FREE char *wanted = from_variable(managers->asdf_variable);
    if (!wanted)
        wanted = nearest_setting(".tool-versions", plugin);
    if (!wanted)
        wanted = sv_shim_read_setting(getenv("HOME") ?: "/", ".tool-versions", plugin);
    return choose(installs, wanted, program);
}

char *sv_shim_resolve(const char *path, const sv_shim_names *managers)
{
    SV_AUTO_FREE char *directory = sv_path_parent(path);
    if (!managers->variable || strcmp(sv_path_name(directory), "shims") != 0)
        return NULL;
    SV_AUTO_FREE char *root = sv_path_parent(directory);
    const char *program = sv_path_name(path);
    return behind_pyenv(root, program, managers) ?: behind_asdf(root, program, managers);
}
