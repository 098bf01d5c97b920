#include "jail/secrets.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "jail/agents/profile.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/proc.h"

#define MAX_SETTINGS_SIZE (16U << 20)

static const char *const in_home[] = {
    ".aws",
    ".azure",
    ".bash_history",
    ".cache/huggingface/stored_tokens",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude/backups",
    ".config/1Password",
    ".config/BraveSoftware",
    ".config/chromium",
    ".config/composer/auth.json",
    ".config/containers/auth.json",
    ".config/doctl",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/github-copilot",
    ".config/glab-cli",
    ".config/google-chrome",
    ".config/helm/registry",
    ".config/hub",
    ".config/microsoft-edge",
    ".config/mozilla",
    ".config/op",
    ".config/pypoetry/auth.toml",
    ".config/rclone",
    ".config/sops",
    ".config/vivaldi",
    ".docker",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg",
    ".ICEauthority",
    ".kube",
    ".librewolf",
    ".local/share/fish/fish_history",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".local/share/uv/credentials",
    ".mozilla",
    ".my.cnf",
    ".mylogin.cnf",
    ".mysql_history",
    ".netrc",
    ".oci",
    ".password-store",
    ".pgpass",
    ".pki",
    ".psql_history",
    ".pulumi/credentials.json",
    ".pypirc",
    ".python_history",
    ".s3cfg",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".thunderbird",
    ".var/app/com.brave.Browser",
    ".var/app/com.google.Chrome",
    ".var/app/org.chromium.Chromium",
    ".var/app/org.mozilla.firefox",
    ".var/app/org.mozilla.Thunderbird",
    ".vault-token",
    ".Xauthority",
    ".zsh_history",
    "snap/chromium",
    "snap/firefox",
    SV_SECRETS_USUAL_STATE,
};

/* Each variable stands for the start of some paths above. */
static const struct {
    const char *variable;
    const char *usual;
} moved[] = {
    {"AWS_SHARED_CREDENTIALS_FILE", ".aws"},
    {"AZURE_CONFIG_DIR", ".azure"},
    {"CARGO_HOME", ".cargo"},
    {"CLAUDE_CONFIG_DIR", ".claude"},
    {"CLOUDSDK_CONFIG", ".config/gcloud"},
    {"DOCKER_CONFIG", ".docker"},
    {"GH_CONFIG_DIR", ".config/gh"},
    {"GNUPGHOME", ".gnupg"},
    {"KUBECONFIG", ".kube"},
    {"NETRC", ".netrc"},
    {"PASSWORD_STORE_DIR", ".password-store"},
    {"PGPASSFILE", ".pgpass"},
    {"XAUTHORITY", ".Xauthority"},
    {"XDG_CACHE_HOME", ".cache"},
    {"XDG_CONFIG_HOME", ".config"},
    {"XDG_DATA_HOME", ".local/share"},
    {"XDG_STATE_HOME", ".local/state"},
};

/* Settings that a toolchain needs, which are secret only when they hold a login. */
static const struct {
    const char *path; /* with a "*" it is a pattern for names, which takes in the backups */
    const char *sign;
    const char *variable; /* that names another directory to hold it; or NULL */
} mixed_in_home[] = {
    {".npmrc", "_auth", NULL},
    {".npmrc", "_password", NULL},
    {".yarnrc.yml", "npmAuth", NULL},
    {".m2/settings.xml", "<password>", NULL},
    {".gradle/gradle.properties", "assword", NULL},
    {".claude.json*", "\"primaryApiKey\"", "CLAUDE_CONFIG_DIR"},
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

static void add_if_secret(const char *directory, const char *rest, const char *sign,
                          sv_strings *paths)
{
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_CLOSE int fd =
        strchr(rest, '*') ? open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd >= 0)
        (void)sv_dir_list(fd, "", &names);
    else
        sv_strings_add(&names, rest);
    for (size_t i = 0; i < names.count; i++) {
        SV_AUTO_FREE char *name = sv_path_join(directory, names.items[i]);
        if (fnmatch(rest, names.items[i], 0) == 0 && file_holds(name, sign))
            add_resolved(name, paths);
    }
}

/* A missing one counts too: the person may log in while the jail is running. */
static void add_even_if_missing(const char *directory, const char *rest, sv_strings *paths)
{
    SV_AUTO_FREE char *name = sv_path_join(directory, rest);
    char *path = realpath(name, NULL);
    sv_strings_take(paths, path ? path : SV_STEAL(name));
}

/* A variable that names the home, or /dev/null to mean "none", must not take that away. */
static void list_moved(const char *home, const char *value, const char *usual, sv_strings *paths)
{
    SV_AUTO_FREE char *base = *value == '/' ? realpath(value, NULL) : NULL;
    for (size_t i = 0; base && i < SV_COUNT(in_home); i++) {
        const char *rest = sv_path_beneath(in_home[i], usual);
        if (rest && (*rest || (!sv_path_beneath(home, base) && !sv_path_beneath(base, "/dev"))))
            add_even_if_missing(base, rest, paths);
    }
}

void sv_secrets_list_home(const char *home, sv_strings *paths)
{
    for (size_t i = 0; i < SV_COUNT(in_home); i++)
        add_even_if_missing(home, in_home[i], paths);
    for (size_t i = 0; i < SV_COUNT(moved); i++) {
        SV_AUTO_FREE char *list = sv_strdup(getenv(moved[i].variable));
        for (char *rest = list; rest;)
            list_moved(home, strsep(&rest, ":"), moved[i].usual, paths);
    }
    sv_profile_list_logins(home, paths);
    for (size_t i = 0; i < SV_COUNT(mixed_in_home); i++) {
        const char *other = mixed_in_home[i].variable ? getenv(mixed_in_home[i].variable) : NULL;
        add_if_secret(home, mixed_in_home[i].path, mixed_in_home[i].sign, paths);
        if (other && *other == '/')
            add_if_secret(other, mixed_in_home[i].path, mixed_in_home[i].sign, paths);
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
        const char *path = sv_proc_socket_path(line);
        if (!path || sv_strings_contain(&seen, path))
            continue;
        sv_strings_add(&seen, path);
        struct stat st;
        if (stat(path, &st) == 0 && S_ISSOCK(st.st_mode))
            add_resolved(path, paths);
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
