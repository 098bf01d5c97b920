#include "gate/install.h"

#include <string.h>

#include "lib/path.h"

static const struct {
    const char *name;
    const char *command;
} lockfiles[] = {
    {"package-lock.json", "npm ci"},
    {"npm-shrinkwrap.json", "npm ci"},
    {"yarn.lock", "yarn install"},
    {"pnpm-lock.yaml", "pnpm install"},
    {"bun.lock", "bun install"},
    {"bun.lockb", "bun install"},
    {"Cargo.lock", "cargo fetch"},
    {"go.sum", "go mod download"},
    {"poetry.lock", "poetry install"},
    {"uv.lock", "uv sync"},
    {"pdm.lock", "pdm sync"},
    {"Pipfile.lock", "pipenv sync"},
    {"requirements.txt", "pip install -r requirements.txt"},
    {"Gemfile.lock", "bundle install"},
    {"composer.lock", "composer install"},
    {"flake.lock", "nix develop"},
};

const char *sv_install_command(const sv_candidate_entry *entry)
{
    if (!S_ISREG(entry->after.mode) || entry->kind == SV_KIND_MODE)
        return NULL;
    const char *name = sv_path_name(entry->path);
    for (size_t i = 0; i < SV_COUNT(lockfiles); i++)
        if (strcmp(name, lockfiles[i].name) == 0)
            return lockfiles[i].command;
    return NULL;
}

void sv_install_describe(const sv_candidate *candidate, cJSON *object)
{
    cJSON *list = cJSON_AddArrayToObject(object, "install");
    for (size_t i = 0; i < candidate->count; i++) {
        const char *command = sv_install_command(&candidate->entries[i]);
        if (!command)
            continue;
        cJSON *item = sv_json_append_object(list);
        sv_json_add_path(item, "path", candidate->entries[i].path);
        sv_json_add_text(item, "command", command);
    }
}
