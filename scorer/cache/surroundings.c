#include "scorer/cache/surroundings.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "jail/environment.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_ENTRIES 500000
#define MAX_DEPTH 64

/* Each of these moves when something is installed or another version is chosen. */
static const char *const on_machine[] = {
    "/etc/ld.so.cache",      "/etc/alternatives", "/var/lib/dpkg/status",  "/var/lib/rpm/*",
    "/var/lib/pacman/local", "/lib/apk/db/*",     "/usr/lib/sysimage/*/*", "/usr/local/include",
};
static const char *const beside_programs[] = {
    "../lib/python*/*-packages",
    "../lib/node_modules",
    "../conda-meta",
};
static const char *const in_home[] = {
    ".local/lib/python*/site-packages",
    ".pyenv/version",
    ".pyenv/versions/*/lib/python*/site-packages",
    ".rustup/settings.toml",
    ".rustup/toolchains/*/bin",
    ".cargo/config*",
    ".config/go/env",
    ".config/mise/config.toml",
    ".volta/tools/user/platform.json",
    ".tool-versions",
    ".npmrc",
    ".gitconfig",
};
/* A version can come from the history. The rest of a repository moves at every `git status`. */
static const char *const in_repository[] = {"HEAD", "packed-refs", "refs/heads", "refs/tags"};
static const char *const in_environment[] = {"pyvenv.cfg", "bin", "lib"};
static const char *const package_folders[] = {"node_modules", "vendor", "__pypackages__"};

typedef struct {
    sv_hasher hasher;
    size_t seen;
} survey;

static void add_identity(survey *self, const char *path, const struct stat *st)
{
    const int64_t identity[] = {
        st->st_mode,         (int64_t)st->st_ino, st->st_size,         st->st_mtim.tv_sec,
        st->st_mtim.tv_nsec, st->st_ctim.tv_sec,  st->st_ctim.tv_nsec,
    };
    sv_hasher_add_text(&self->hasher, path);
    sv_hasher_add(&self->hasher, identity, sizeof identity);
    self->seen++;
}

/* Returns whether it is a directory. Absence counts like any other state. */
static bool add_file(survey *self, int dir, const char *path, int flags)
{
    struct stat st;
    if (fstatat(dir, path, &st, flags) < 0)
        st = (struct stat){0};
    add_identity(self, path, &st);
    return S_ISDIR(st.st_mode);
}

/* Python checks its bytecode against the source, and writes some whenever it runs. */
static bool is_bytecode(const char *path)
{
    return strcmp(sv_path_name(path), "__pycache__") == 0;
}

/* Symlinks below `path` count by their targets, but are not entered. */
static void add_tree(survey *self, int parent, const char *path, int depth, int open_flags)
{
    if (is_bytecode(path) || !add_file(self, parent, path, 0) || depth == 0)
        return;
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_CLOSE int dir = openat(parent, path, O_PATH | O_DIRECTORY | O_CLOEXEC | open_flags);
    if (dir < 0 || sv_dir_list(dir, "", &names) < 0)
        return;
    for (size_t i = 0; i < names.count && self->seen < MAX_ENTRIES; i++)
        add_tree(self, dir, names.items[i], depth - 1, O_NOFOLLOW);
}

static void add_matches(survey *self, const char *dir, const char *const *patterns, size_t count)
{
    SV_AUTO(sv_buf) literal = {0};
    for (const char *c = dir; *c; c++)
        sv_buf_printf(&literal, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    for (size_t i = 0; i < count; i++) {
        glob_t found = {0};
        SV_AUTO_FREE char *pattern = sv_path_join(sv_buf_text(&literal), patterns[i]);
        if (glob(pattern, 0, NULL, &found) == 0)
            for (size_t k = 0; k < found.gl_pathc; k++)
                add_file(self, AT_FDCWD, found.gl_pathv[k], 0);
        globfree(&found);
    }
}

/* A folder that lies among programs is none, and may be as busy as a build's logs. */
static void add_each_program(survey *self, const char *path)
{
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0 || sv_dir_list(dir, "", &names) < 0)
        return;
    for (size_t i = 0; i < names.count; i++) {
        struct stat st;
        if (fstatat(dir, names.items[i], &st, 0) == 0 && !S_ISDIR(st.st_mode))
            add_identity(self, names.items[i], &st);
    }
}

static void add_programs(survey *self, char *path_list, sv_surroundings_depth depth)
{
    while (path_list) {
        const char *dir = strsep(&path_list, ":");
        /* Another system's drives, as WSL puts them on PATH, take milliseconds for each file. */
        if (add_file(self, AT_FDCWD, dir, 0) && depth == SV_SURROUNDINGS_FULL &&
            !sv_text_starts(dir, "/mnt/"))
            add_each_program(self, dir);
        add_matches(self, dir, beside_programs, SV_COUNT(beside_programs));
    }
}

static void add_machine(survey *self, sv_surroundings_depth depth)
{
    const char *home = getenv("HOME") ?: "/";
    SV_AUTO(sv_strings) env = {0};
    sv_environment_minimal(&env, home, "/");
    for (size_t i = 0; i < env.count; i++) {
        sv_hasher_add_text(&self->hasher, env.items[i]);
        if (sv_text_starts(env.items[i], "PATH="))
            add_programs(self, env.items[i] + strlen("PATH="), depth);
    }
    add_matches(self, "", on_machine, SV_COUNT(on_machine));
    add_matches(self, home, in_home, SV_COUNT(in_home));
    add_file(self, AT_FDCWD, "/proc/self/exe", 0);

    struct utsname system = {0};
    uname(&system);
    sv_hasher_add_text(&self->hasher, system.nodename);
    sv_hasher_add_text(&self->hasher, system.release);
    sv_hasher_add_number(&self->hasher, geteuid());
}

static bool holds(int base, const char *path, const char *name)
{
    SV_AUTO_FREE char *inner = sv_path_join(path, name);
    return faccessat(base, inner, F_OK, 0) == 0;
}

static void add_parts(survey *self, int base, const char *path, const char *const *parts,
                      size_t count, int depth)
{
    for (size_t i = 0; i < count; i++) {
        SV_AUTO_FREE char *inner = sv_path_join(path, parts[i]);
        add_tree(self, base, inner, depth, 0);
    }
}

static bool holds_packages(const char *path)
{
    for (size_t i = 0; i < SV_COUNT(package_folders); i++)
        if (strcmp(sv_path_name(path), package_folders[i]) == 0)
            return true;
    return false;
}

static void add_beside(survey *self, int base, const char *path, sv_surroundings_depth depth)
{
    bool full = depth == SV_SURROUNDINGS_FULL;
    if (strcmp(sv_path_name(path), ".git") == 0) {
        if (full)
            add_parts(self, base, path, in_repository, SV_COUNT(in_repository), 2);
    } else if (holds(base, path, "pyvenv.cfg")) {
        /* Two levels down from lib is site-packages. */
        add_parts(self, base, path, in_environment, SV_COUNT(in_environment), full ? MAX_DEPTH : 2);
    } else if (full ? !holds(base, path, "CACHEDIR.TAG") : holds_packages(path)) {
        add_tree(self, base, path, full ? MAX_DEPTH : 1, 0);
    }
}

sv_hash sv_surroundings_hash(int base, const sv_strings *beside, sv_surroundings_depth depth)
{
    survey self = {0};
    sv_hasher_start(&self.hasher);
    add_machine(&self, depth);
    for (size_t i = 0; i < beside->count && self.seen < MAX_ENTRIES; i++)
        add_beside(&self, base, beside->items[i], depth);
    if (self.seen >= MAX_ENTRIES)
        sv_hasher_add_number(&self.hasher, (uint64_t)sv_time_now());
    return sv_hasher_finish(&self.hasher);
}
