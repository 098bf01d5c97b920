#include "jail/secrets.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"

#define MAX_SETTINGS_SIZE (1U << 20)

static const char *const in_home[] = {
    ".aws",
    ".azure",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".config/BraveSoftware",
    ".config/chromium",
    ".config/containers/auth.json",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/glab-cli",
    ".config/google-chrome",
    ".config/op",
    ".config/rclone",
    ".config/sops",
    ".docker",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".local/state/sentvibe",
    ".mozilla",
    ".netrc",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".thunderbird",
    ".vault-token",
    ".Xauthority",
};

/* Settings that a toolchain needs, which are secret only when they hold a login. */
static const struct {
    const char *path;
    const char *sign;
} mixed_in_home[] = {
    {".npmrc", "_auth"},
    {".npmrc", "_password"},
    {".yarnrc.yml", "npmAuth"},
    {".m2/settings.xml", "<password>"},
};

/* Root owns these, so it could read them without any capability. */
static const char *const in_system[] = {
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/ssh/ssh_host_ecdsa_key",
    "/etc/ssh/ssh_host_ed25519_key",
    "/etc/ssh/ssh_host_rsa_key",
    "/etc/ssl/private",
};

static void add_resolved(const char *name, sv_strings *paths)
{
    char *path = realpath(name, NULL);
    if (path)
        sv_strings_take(paths, path);
}

static bool file_holds(const char *name, const char *sign)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_CLOSE int fd = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 &&
           (sv_fd_read_all(fd, MAX_SETTINGS_SIZE, &text) < 0 || strstr(sv_buf_text(&text), sign));
}

void sv_secrets_list_home(const char *home, sv_strings *paths)
{
    for (size_t i = 0; i < SV_COUNT(in_home); i++) {
        /* A missing one counts too: the person may log in while the jail is running. */
        SV_AUTO_FREE char *name = sv_path_join(home, in_home[i]);
        char *path = realpath(name, NULL);
        sv_strings_take(paths, path ? path : SV_STEAL(name));
    }
    for (size_t i = 0; i < SV_COUNT(mixed_in_home); i++) {
        SV_AUTO_FREE char *name = sv_path_join(home, mixed_in_home[i].path);
        if (file_holds(name, mixed_in_home[i].sign))
            add_resolved(name, paths);
    }
}

static void list_sockets(sv_strings *paths)
{
    FILE *table = fopen("/proc/net/unix", "re");
    if (!table)
        return;
    SV_AUTO(sv_strings) seen = {0};
    SV_AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, table) > 0) {
        line[strcspn(line, "\n")] = '\0';
        const char *space = strstr(line, " /");
        if (!space || sv_strings_contain(&seen, space + 1))
            continue;
        sv_strings_add(&seen, space + 1);
        struct stat st;
        if (stat(space + 1, &st) == 0 && S_ISSOCK(st.st_mode))
            add_resolved(space + 1, paths);
    }
    (void)fclose(table);
}

void sv_secrets_list_system(sv_strings *paths)
{
    for (size_t i = 0; i < SV_COUNT(in_system); i++)
        if (access(in_system[i], R_OK) == 0)
            add_resolved(in_system[i], paths);
    list_sockets(paths);
}
