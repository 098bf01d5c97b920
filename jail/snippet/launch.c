#include "jail/snippet/launch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "lib/path.h"
#include "lib/text.h"

/* What Node's own native frames need beyond the stack that V8 counts. */
#define V8_STACK_MARGIN_KIB 56

static const char *const common_env[] = {
    "PATH=/usr/local/bin:/usr/bin:/bin", "HOME={scratch}", "TMPDIR={scratch}", "LANG=C.UTF-8", NULL,
};

/* Appends the value of the {name} at `at`, if it is one, and returns the size of that. */
static size_t add_value(sv_buf *out, const char *at, const sv_runtime *runtime,
                        const sv_strict_job *job)
{
    uint64_t stack_kib = job->limits.stack >> 10;
    const struct {
        const char *name, *text;
        uint64_t number;
    } values[] = {
        {"{runtime}", runtime->program, 0},
        {"{prefix}", runtime->prefix ?: "", 0},
        {"{scratch}", SV_STRICT_SCRATCH, 0},
        {"{cache}", job->cache ?: SV_STRICT_SCRATCH "/.cache", 0},
        {"{memory_mib}", NULL, job->limits.memory >> 20},
        {"{heap_mib}", NULL, (job->limits.memory >> 20) * 3 / 4},
        {"{v8_stack_kib}", NULL, stack_kib - SV_MIN(stack_kib / 2, V8_STACK_MARGIN_KIB)},
        {"{nursery_mib}", NULL, SV_MIN(SV_MAX(job->limits.memory >> 24, 1), 16)},
    };
    for (size_t i = 0; i < SV_COUNT(values); i++) {
        if (!sv_text_starts(at, values[i].name))
            continue;
        if (values[i].text)
            sv_buf_add_text(out, values[i].text);
        else
            sv_buf_printf(out, "%" PRIu64, values[i].number);
        return strlen(values[i].name);
    }
    return 0;
}

static void expand(sv_word_list words, const sv_runtime *runtime, const sv_strict_job *job,
                   sv_strings *out)
{
    for (; words && *words; words++) {
        sv_buf word = {0};
        for (const char *at = *words; *at;) {
            size_t size = *at == '{' ? add_value(&word, at, runtime, job) : 0;
            if (!size)
                sv_buf_add_char(&word, *at);
            at += size ?: 1;
        }
        sv_strings_take(out, sv_buf_steal(&word));
    }
}

static size_t list_files(const sv_launcher *launcher, sv_strict_file files[2])
{
    const sv_snippet_language *language = launcher->language;
    const sv_buf *program = &launcher->program;
    if (program->size) {
        files[0] = (sv_strict_file){SV_SNIPPET_PROGRAM, program->data, program->size, 0755};
        return 1;
    }
    files[0] = (sv_strict_file){language->file, sv_buf_text(&launcher->source),
                                launcher->source.size, 0644};
    if (!language->guest)
        return 1;
    files[1] =
        (sv_strict_file){language->guest_name, language->guest, strlen(language->guest), 0644};
    return 2;
}

static int launch(const sv_launcher *launcher, sv_word_list command, sv_strict_job job,
                  sv_strict_result *result, sv_error *err)
{
    SV_AUTO(sv_strings) argv = {0};
    SV_AUTO(sv_strings) env = {0};
    sv_strict_file files[2];
    expand(command, &launcher->runtime, &job, &argv);
    expand(common_env, &launcher->runtime, &job, &env);
    expand(launcher->language->env, &launcher->runtime, &job, &env);
    job.argv = (sv_word_list)argv.items;
    job.env = (sv_word_list)env.items;
    job.show = (sv_word_list)launcher->runtime.show.items;
    job.files = files;
    job.file_count = list_files(launcher, files);
    return sv_strict_run(&job, result, err);
}

/* NULL where there can be none, and then every build starts cold. It is never the user's own
 * cache, which their real builds trust. */
static char *make_cache(const sv_snippet_language *language)
{
    const char *base = getenv("XDG_CACHE_HOME");
    bool given = base && *base == '/';
    if (!given)
        base = getenv("HOME");
    if (!base || *base != '/')
        return NULL;
    SV_AUTO_FREE char *path = sv_format("%s%s", base, given ? "" : "/.cache");
    mkdir(path, 0700);
    SV_AUTO_FREE char *name = sv_format("sentvibe/snippets/%s", language->name);
    SV_AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || sv_path_make_dirs(fd, name, 0700) < 0 || sv_path_stat(fd, name, &st) < 0 ||
        st.st_uid != geteuid() || faccessat(fd, name, W_OK, 0) < 0)
        return NULL;
    SV_AUTO_FREE char *cache = sv_path_join(path, name);
    return realpath(cache, NULL);
}

int sv_launch_check(sv_launcher *launcher, sv_strict_result *result, sv_error *err)
{
    const sv_snippet_language *language = launcher->language;
    SV_AUTO_FREE char *cache = language->cached ? make_cache(language) : NULL;
    sv_strict_job job = {
        .cache = cache,
        .collect = language->compiled ? SV_SNIPPET_PROGRAM : NULL,
        .limits = *language->tool_limits,
    };
    if (launch(launcher, language->check, job, result, err) < 0)
        return -1;
    launcher->program = result->collected;
    result->collected = (sv_buf){0};
    return 0;
}

static bool can_wrap(const sv_launcher *launcher)
{
    for (sv_word_list text = launcher->language->wrap.unless; text && *text; text++)
        if (strstr(sv_buf_text(&launcher->source), *text))
            return false;
    return launcher->language->wrap.opening;
}

int sv_launch_run(const sv_launcher *launcher, const sv_strict_limits *limits, const char *input,
                  size_t input_size, sv_strict_result *result, sv_error *err)
{
    sv_strict_job job = {.input = input, .input_size = input_size, .limits = *limits};
    const sv_snippet_language *language = launcher->language;
    if (!can_wrap(launcher))
        return launch(launcher, language->run, job, result, err);
    SV_AUTO(sv_buf) text = {0};
    sv_buf_printf(&text, "%s%s%s", language->wrap.opening, sv_buf_text(&launcher->source),
                  language->wrap.closing);
    sv_launcher wrapped = *launcher;
    wrapped.source = text;
    return launch(&wrapped, (const char *const[]){"{runtime}", language->file, NULL}, job, result,
                  err);
}

int sv_launch_tool(const sv_launcher *launcher, sv_word_list argv, sv_strict_result *result,
                   sv_error *err)
{
    sv_strict_job job = {.limits = *launcher->language->tool_limits};
    return launch(launcher, argv, job, result, err);
}

void sv_launcher_free(sv_launcher *launcher)
{
    sv_runtime_free(&launcher->runtime);
    sv_buf_free(&launcher->source);
    sv_buf_free(&launcher->program);
}
