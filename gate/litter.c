#include "gate/litter.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "gate/promotion/promotion.h"
#include "lib/path.h"

typedef struct {
    const char *name;   /* a glob */
    mode_t type;        /* or 0 for any */
    const char *parent; /* the name of the directory that it must be in, or NULL */
} litter_row;

/* Only what a tool makes again by itself. "build", "dist" and "vendor" can be source. */
static const litter_row litter[] = {
    /* Caches and compiler output. */
    {"__pycache__", S_IFDIR, NULL},
    {"*.py[co]", S_IFREG, NULL},
    {".pytest_cache", S_IFDIR, NULL},
    {".mypy_cache", S_IFDIR, NULL},
    {".ruff_cache", S_IFDIR, NULL},
    {".hypothesis", S_IFDIR, NULL},
    {".ipynb_checkpoints", S_IFDIR, NULL},
    {"*.egg-info", S_IFDIR, NULL},
    {".coverage", S_IFREG, NULL},
    {".nyc_output", S_IFDIR, NULL},
    {".eslintcache", S_IFREG, NULL},
    {".parcel-cache", S_IFDIR, NULL},
    {".turbo", S_IFDIR, NULL},
    {"*.tsbuildinfo", S_IFREG, NULL},
    {".gradle", S_IFDIR, NULL},
    {"autom4te.cache", S_IFDIR, NULL},
    {"*.o", S_IFREG, NULL},
    {"*.gcda", S_IFREG, NULL},
    {"*.gcno", S_IFREG, NULL},
    /* Dependency folders. */
    {"node_modules", 0, NULL},
    {"bower_components", S_IFDIR, NULL},
    {"__pypackages__", S_IFDIR, NULL},
    {".venv", S_IFDIR, NULL},
    {".eggs", S_IFDIR, NULL},
    {".tox", S_IFDIR, NULL},
    {".nox", S_IFDIR, NULL},
    /* Editors and desktops. */
    {".*.sw[a-p]", S_IFREG, NULL},
    {"*~", S_IFREG, NULL},
    {".#*", 0, NULL},
    {"#*#", S_IFREG, NULL},
    {".DS_Store", S_IFREG, NULL},
    /* Agents' local state. */
    {".aider.*.history*", S_IFREG, NULL},
    {".aider.tags.cache.*", S_IFDIR, NULL},
    {"settings.local.json", S_IFREG, ".claude"},
};

/* Most names differ from a glob at one end, and fnmatch is slow to find that out. */
static bool glob_matches(const char *glob, const char *name)
{
    char last = glob[strlen(glob) - 1];
    return *name && (*glob == '*' || *glob == *name) &&
           (last == '*' || last == ']' || last == name[strlen(name) - 1]) &&
           fnmatch(glob, name, 0) == 0;
}

bool sv_litter_matches(const char *path, bool is_dir)
{
    if (sv_promotion_is_temporary(sv_path_name(path)))
        return true;
    const char *name = sv_path_name(path);
    for (const litter_row *row = litter; row < litter + SV_COUNT(litter); row++) {
        if ((row->type && S_ISDIR(row->type) != is_dir) || !glob_matches(row->name, name))
            continue;
        SV_AUTO_FREE char *parent = sv_path_parent(path);
        if (!row->parent || strcmp(sv_path_name(parent), row->parent) == 0)
            return true;
    }
    return false;
}
