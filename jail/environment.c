#include "jail/environment.h"

#include <string.h>
#include <unistd.h>

static const char *const passed_on[] = {
    "USER",       "LOGNAME",     "ASDF_DIR",         "ASDF_DATA_DIR", "CARGO_HOME", "GOMODCACHE",
    "GOPATH",     "GOROOT",      "JAVA_HOME",        "NVM_DIR",       "PYENV_ROOT", "PYENV_VERSION",
    "RBENV_ROOT", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "VOLTA_HOME",
};

void sv_environment_put(sv_strings *env, const char *setting)
{
    size_t size = strcspn(setting, "=") + 1;
    for (size_t i = 0; i < env->count; i++) {
        if (strncmp(env->items[i], setting, size) == 0) {
            free(env->items[i]);
            env->items[i] = sv_strdup(setting);
            return;
        }
    }
    sv_strings_add(env, setting);
}

const char *sv_environment_get(char *const *env, const char *name)
{
    size_t size = strlen(name);
    for (; env && *env; env++)
        if (strncmp(*env, name, size) == 0 && (*env)[size] == '=')
            return *env + size + 1;
    return NULL;
}

static void set(sv_strings *env, const char *name, const char *value)
{
    SV_AUTO_FREE char *setting = sv_format("%s=%s", name, value);
    sv_environment_put(env, setting);
}

void sv_environment_inherit(sv_strings *env, const char *home, const char *directory)
{
    for (char **setting = environ; setting && *setting; setting++)
        sv_strings_add(env, *setting);
    set(env, "HOME", home);
    set(env, "PWD", directory);
    if (getenv("TMPDIR"))
        set(env, "TMPDIR", "/tmp");
}

void sv_environment_prefer(sv_strings *env, const char *directory)
{
    SV_AUTO_FREE char *path =
        sv_format("%s:%s", directory, sv_environment_get(env->items, "PATH") ?: SV_DEFAULT_PATH);
    set(env, "PATH", path);
}

/* A relative entry would let the code under test supply the program that judges it. */
static void set_path(sv_strings *env)
{
    SV_AUTO(sv_buf) path = {0};
    SV_AUTO_FREE char *list = sv_strdup(getenv("PATH"));
    for (char *rest = list; rest;) {
        const char *directory = strsep(&rest, ":");
        if (*directory == '/')
            sv_buf_printf(&path, "%s%s", path.size ? ":" : "", directory);
    }
    set(env, "PATH", path.size ? path.data : SV_DEFAULT_PATH);
}

void sv_environment_minimal(sv_strings *env, const char *home, const char *directory)
{
    set_path(env);
    set(env, "HOME", home);
    set(env, "PWD", directory);
    set(env, "LANG", "C.UTF-8");
    set(env, "TERM", "dumb");
    for (size_t i = 0; i < SV_COUNT(passed_on); i++) {
        const char *value = getenv(passed_on[i]);
        if (value)
            set(env, passed_on[i], value);
    }
}
