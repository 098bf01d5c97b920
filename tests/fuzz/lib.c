/* What lib/ reads. */
#include "lib/config.h"
#include "lib/pattern.h"
#include "lib/proc.h"
#include "lib/user.h"
#include "scorer/wording.h"
#include "tests/fuzz/fuzz.h"

/* Lenient JSON. Whatever the strict kind accepts, the relaxed kind reads alike. */
static bool run_json(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO_JSON cJSON *relaxed = NULL;
    SV_AUTO_JSON cJSON *strict = NULL;
    int refused = sv_json_parse_settings("f", in->data, in->size, &strict, &err);
    if (sv_json_parse_relaxed("f", in->data, in->size, &relaxed, &err) < 0) {
        require_refusal(&err, SV_EXIT_USAGE);
        require(refused, "the strict kind accepts no more");
        return false;
    }
    SV_AUTO_FREE char *text = sv_memdup(in->data, in->size);
    const cJSON *last = cJSON_IsObject(relaxed) && relaxed->child ? relaxed->child->prev : NULL;
    require(!last || sv_json_line(text, in->size, relaxed, last) >= 1, "a member has a line");
    if (refused)
        return true;
    SV_AUTO_FREE char *one = sv_json_print(relaxed);
    SV_AUTO_FREE char *other = sv_json_print(strict);
    require(strcmp(one, other) == 0, "both kinds read the same");
    require_json(strict);
    return true;
}

static bool run_config(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO_CLOSE int project = fresh_dir("project");
    put_file(project, SV_CONFIG_PATH, in->data, in->size);
    SV_AUTO(sv_config) config = {0};
    if (sv_config_load(project, &config, &err) < 0) {
        require_refusal(&err, SV_EXIT_USAGE);
        return false;
    }
    require(config.threshold >= SV_THRESHOLD_MIN && config.threshold <= 100,
            "no file lowers the threshold");
    return true;
}

static void require_absolute(const sv_user_paths *list)
{
    for (size_t i = 0; i < list->paths.count; i++)
        require(*list->paths.items[i] == '/', "a granted path is absolute");
}

static bool run_user_config(const fuzz_input *in)
{
    sv_error err;
    static char *path;
    SV_AUTO_CLOSE int home = fresh_dir("config");
    if (!path)
        setenv("XDG_CONFIG_HOME", path = scratch_path("config"), true);
    put_file(home, "sentvibe/config.json", in->data, in->size);
    SV_AUTO(sv_user_config) config = {0};
    if (sv_user_config_load(&config, &err) < 0) {
        require_refusal(&err, SV_EXIT_USAGE);
        return false;
    }
    require_absolute(&config.allow_read);
    require_absolute(&config.allow_write);
    return true;
}

/* Parts: a path, and patterns. */
static bool run_patterns(const fuzz_input *in)
{
    const char *path = in->parts[0].data;
    SV_AUTO(sv_patterns) patterns = {0};
    if (!sv_path_valid(path))
        return false;
    bool negated = false;
    bool any = false;
    char *rest = in->parts[1].data;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        sv_patterns_add(&patterns, line);
        negated |= strchr(line, '!') != NULL;
        any |= sv_pattern_match(line, path, true);
    }
    bool matches = sv_patterns_match(&patterns, path, true);
    SV_AUTO_FREE char *inner = sv_path_join(path, "x");
    require(negated || matches == any, "a list matches if one of its lines does");
    require(negated || !matches || sv_patterns_match(&patterns, inner, false),
            "a match covers all that is beneath it");
    return matches;
}

/* Any bytes, on their way to a terminal or into JSON. */
static bool run_text(const fuzz_input *in)
{
    for (sv_text_layout layout = SV_TEXT_ONE_LINE; layout <= SV_TEXT_LINES; layout++) {
        SV_AUTO(sv_buf) escaped = {0};
        sv_text_escape(&escaped, in->data, in->size, layout);
        require_harmless(sv_buf_text(&escaped), escaped.size, layout);
    }
    const char *text = in->parts[0].data;
    size_t limit = 8 + in->size % 64;
    SV_AUTO_FREE char *clipped = sv_wording_clip(text, limit);
    require(strlen(clipped) <= limit, "a clipped text fits");
    require_harmless(clipped, strlen(clipped), SV_TEXT_ONE_LINE);

    SV_AUTO_JSON cJSON *object = cJSON_CreateObject();
    sv_json_add_bytes(object, "bytes", in->data, in->size);
    sv_json_add_path(object, "path", text);
    require_json(object);
    SV_AUTO_FREE char *printed = sv_json_print(object);
    SV_AUTO_JSON cJSON *again = cJSON_Parse(printed);
    SV_AUTO_FREE char *path = sv_json_get_path(again, "path");
    require(path && strcmp(path, text) == 0, "a path survives JSON");
    return true;
}

/* A path as a person typed it. */
static bool run_typed_path(const fuzz_input *in)
{
    static const sv_sandbox *sandbox;
    sandbox = sandbox ?: fresh_sandbox();
    sv_error err;
    SV_AUTO_FREE char *path = NULL;
    if (sv_project_resolve(sandbox->project, in->parts[0].data, &path, &err) < 0) {
        require_refusal(&err, SV_EXIT_USAGE);
        return false;
    }
    require(sv_path_valid(path), "it stays in the project");
    return true;
}

/* Parts: status, a process's name, statm, and a line each of maps and net/unix. */
static bool run_proc(const fuzz_input *in)
{
    SV_AUTO_FREE char *stat = sv_format("12 (%s) S 34 12 12\n", in->parts[1].data);
    require(sv_proc_parent(stat) == 34, "no name gives a process another parent");
    require(sv_proc_parent(in->parts[1].data) >= 0, "a parent is no group of processes");
    (void)sv_proc_private_pages(in->parts[2].data);
    (void)sv_proc_shared_inode(in->parts[3].data);
    const char *socket = sv_proc_socket_path(in->parts[4].data);
    require(!socket || *socket == '/', "a socket's path is absolute");
    return sv_proc_number(in->parts[0].data, "Tgid") != 0;
}

const fuzz_target fuzz_lib[] = {
    {"proc", run_proc, NULL},
    {"json", run_json, NULL},
    {"config", run_config, NULL},
    {"user-config", run_user_config, NULL},
    {"patterns", run_patterns, NULL},
    {"text", run_text, NULL},
    {"typed-path", run_typed_path, NULL},
    {0},
};
