#include "jail/snippet/runtime.h"

#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "jail/environment.h"
#include "jail/snippet/shim.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

/* Programs that stand in for a runtime, and need the user's home or a service to find it. */
static const char *const stand_ins[] = {"ccache", "sccache", "distcc",
                                        "mise",   "snap",    "volta-shim"};

/* A script is a wrapper too, and would look for what the jail hides. */
static bool is_real_program(const char *path)
{
    for (size_t i = 0; i < SV_COUNT(stand_ins); i++)
        if (strcmp(sv_path_name(path), stand_ins[i]) == 0)
            return false;
    char magic[SELFMAG];
    SV_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && sv_fd_read(fd, magic, SELFMAG) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static char *prefix_of(const char *program)
{
    SV_AUTO_FREE char *bin = sv_path_parent(program);
    return sv_path_parent(bin);
}

static void show(sv_runtime *runtime, const char *path)
{
    if (!sv_path_beneath(path, "/usr") && !sv_strings_contain(&runtime->show, path))
        sv_strings_add(&runtime->show, path);
}

/* A part that is a link to somewhere else could show anything. */
static void show_parts(sv_runtime *runtime, const char *prefix, sv_word_list parts)
{
    SV_AUTO_FREE char *real_prefix = realpath(prefix, NULL);
    for (; real_prefix && *parts; parts++) {
        SV_AUTO_FREE char *path = sv_path_join(prefix, *parts);
        SV_AUTO_FREE char *real = realpath(path, NULL);
        if (real && sv_path_beneath(real, real_prefix))
            show(runtime, path);
    }
}

static bool has_landmark(const char *prefix, const char *landmark)
{
    SV_AUTO(sv_buf) pattern = {0};
    for (const char *at = prefix; *at; at++)
        sv_buf_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    sv_buf_printf(&pattern, "/%s", landmark);
    glob_t found = {0};
    bool matched = glob(pattern.data, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return matched;
}

static void add_installation(sv_runtime *runtime, const sv_snippet_language *language,
                             const char *program)
{
    SV_AUTO_FREE char *prefix = prefix_of(program);
    bool system = strcmp(prefix, "/usr") == 0 || strlen(prefix) <= 1;
    if (runtime->prefix || system || !language->landmark ||
        !has_landmark(prefix, language->landmark))
        return;
    show_parts(runtime, prefix, language->parts);
    runtime->prefix = SV_STEAL(prefix);
}

/* Python knows its virtual environment by the path that it was started under. */
static bool add_environment(sv_runtime *runtime, const sv_snippet_language *language,
                            const char *program)
{
    static const char *const parts[] = {"pyvenv.cfg", "lib", "lib64", NULL};
    if (!sv_text_starts(sv_path_name(program), "python"))
        return false;
    SV_AUTO_FREE char *prefix = prefix_of(program);
    SV_AUTO_FREE char *home = sv_shim_read_setting(prefix, "pyvenv.cfg", "home");
    if (!home)
        return false;
    show_parts(runtime, prefix, parts);
    /* For one that holds a copy of the interpreter, not a link to it. */
    SV_AUTO_FREE char *original = sv_path_join(home, sv_path_name(program));
    if (*original == '/')
        add_installation(runtime, language, original);
    return true;
}

static bool try_program(const sv_snippet_language *language, const char *path, sv_runtime *runtime)
{
    if (access(path, X_OK) < 0)
        return false;
    SV_AUTO_FREE char *behind = sv_shim_resolve(path, &language->managers);
    const char *program = behind ?: path;
    SV_AUTO_FREE char *real = realpath(program, NULL);
    if (!real || !is_real_program(real))
        return false;
    add_installation(runtime, language, real);
    bool name_matters =
        add_environment(runtime, language, program) || strcmp(sv_path_name(real), "busybox") == 0 ||
        /* Under the name sh, bash follows POSIX. */
        (strcmp(sv_path_name(real), "bash") == 0 && strcmp(sv_path_name(program), "sh") == 0);
    runtime->program = sv_strdup(name_matters ? program : real);
    show(runtime, runtime->program);
    return true;
}

int sv_runtime_find(const sv_snippet_language *language, sv_runtime *runtime, sv_error *err)
{
    for (sv_word_list name = language->programs; *name; name++) {
        SV_AUTO_FREE char *directories = sv_strdup(getenv("PATH") ?: SV_DEFAULT_PATH);
        char *rest = directories;
        for (const char *directory; (directory = strsep(&rest, ":"));) {
            SV_AUTO_FREE char *path = sv_path_join(directory, *name);
            if (*directory == '/' && try_program(language, path, runtime))
                return 0;
        }
    }
    sv_error_set(err, SV_EXIT_USAGE, "cannot run %s: %s is not installed, or not on PATH",
                 language->name, language->programs[0]);
    return sv_error_remedy(err,
                           "install it, or put the directory of the real %s on PATH; a wrapper "
                           "script does not count",
                           language->programs[0]);
}

void sv_runtime_free(sv_runtime *runtime)
{
    free(SV_STEAL(runtime->program));
    free(SV_STEAL(runtime->prefix));
    sv_strings_free(&runtime->show);
}
