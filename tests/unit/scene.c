#include "tests/unit/scene.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"

struct sv_workspace {
    scene *scene;
    char *path;
    int fd;
};

static int must(int result)
{
    if (result < 0) {
        fprintf(stderr, "cannot set the scene: %s\n", strerror(-result));
        abort();
    }
    return result;
}

static void put(int root, const char *path, const char *data, size_t size)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    must(sv_path_make_dirs(root, parent, 0755));
    must(sv_file_replace(root, path, data, size, 0644, SV_FILE_ATOMIC));
}

static int make_dir(const char *path)
{
    must(mkdir(path, 0700));
    return must(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

static int workspace_open(void *context, sv_workspace **out, SV_UNUSED sv_error *err)
{
    scene *s = context;
    sv_workspace *w = *out = sv_alloc(sizeof *w);
    w->scene = s;
    w->path = sv_format("%s/workspace-%d", s->root, s->jobs);
    w->fd = make_dir(w->path);
    for (size_t i = 0; i < s->base_files.count; i++) {
        SV_AUTO(sv_buf) text = {0};
        if (sv_file_read(s->input.base, s->base_files.items[i], SV_SCORE_MAX_FILE, &text) >= 0)
            put(w->fd, s->base_files.items[i], sv_buf_text(&text), text.size);
    }
    return 0;
}

static int workspace_apply(sv_workspace *w, const size_t *indexes, size_t count,
                           SV_UNUSED sv_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const sv_score_file *file = &w->scene->files[indexes[i]];
        must(sv_dir_remove(w->fd, file->path));
        if (file->after.data)
            put(w->fd, file->path, file->after.data, file->after.size);
    }
    return 0;
}

static void workspace_close(sv_workspace *w)
{
    sv_fd_close(&w->fd);
    free(w->path);
    free(w);
}

static void add_replaced(sv_buf *out, const char *text, const char *from, const char *to)
{
    for (const char *at; (at = strstr(text, from)); text = at + strlen(from))
        sv_buf_printf(out, "%.*s%s", (int)(at - text), text, to);
    sv_buf_add_text(out, text);
}

static int run(void *context, sv_workspace *w, const sv_job *job, sv_job_result *result,
               SV_UNUSED sv_error *err)
{
    scene *s = context;
    s->jobs++;
    SV_AUTO(sv_strings) argv = {0};
    for (const char *const *word = job->argv; *word; word++) {
        sv_buf text = {0};
        add_replaced(&text, *word, SV_JOB_EXCHANGE, job->exchange);
        sv_strings_take(&argv, sv_buf_steal(&text));
    }
    int ends[2];
    must(pipe2(ends, O_CLOEXEC));
    pid_t child = must(fork());
    if (child == 0) {
        for (const char *const *setting = job->env; *setting; setting++)
            putenv(sv_strdup(*setting));
        if (dup2(ends[1], 1) == 1 && dup2(ends[1], 2) == 2 && chdir(w ? w->path : s->root) == 0 &&
            argv.items && strcmp(argv.items[0], s->missing ?: "") != 0)
            execvp(argv.items[0], argv.items);
        _exit(127);
    }
    close(ends[1]);
    SV_AUTO(sv_buf) output = {0};
    must(sv_fd_read_all(ends[0], job->output_limit, &output));
    close(ends[0]);
    int status = 0;
    must(waitpid(child, &status, 0));
    add_replaced(&result->output, sv_buf_text(&output), job->exchange, SV_JOB_EXCHANGE);
    /* esbuild names files relative to its working directory. */
    if (argv.items && strcmp(argv.items[0], "esbuild") == 0) {
        sv_buf_free(&result->output);
        add_replaced(&result->output, sv_buf_text(&output), job->exchange + strlen(s->root) + 1,
                     sv_path_name(SV_JOB_EXCHANGE));
    }
    result->exit_code = WEXITSTATUS(status);
    result->ending = result->exit_code == 127 ? SV_JOB_NOT_FOUND : SV_JOB_EXITED;
    return 0;
}

static char *own(scene *s, char *text)
{
    sv_strings_take(&s->owned, text);
    return text;
}

void scene_open(scene *s)
{
    *s = (scene){.root = sv_format("%s/sentvibe-rules-XXXXXX", getenv("TMPDIR") ?: "/tmp")};
    must(mkdtemp(s->root) ? 0 : -1);
    s->base = own(s, sv_path_join(s->root, "base"));
    s->input = (sv_score_input){
        .base = make_dir(s->base),
        .project_path = s->base,
        .base_files = &s->base_files,
        .config = &s->config,
        .trees = {s, workspace_open, workspace_apply, NULL, run, workspace_close},
        .project_state = make_dir(own(s, sv_path_join(s->root, "state"))),
        .scratch = own(s, sv_path_join(s->root, "scratch")),
    };
    close(make_dir(s->input.scratch));
}

void scene_reset(scene *s)
{
    free(SV_STEAL(s->files));
    s->file_count = 0;
    sv_report_free(&s->report);
    s->report = (sv_report){0};
}

void scene_free(scene *s)
{
    scene_reset(s);
    sv_fd_close(&s->input.base);
    sv_fd_close(&s->input.project_state);
    SV_AUTO_FREE char *parent = sv_path_parent(s->root);
    SV_AUTO_CLOSE int dir = must(open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    must(sv_dir_remove(dir, sv_path_name(s->root)));
    sv_config_free(&s->config);
    sv_strings_free(&s->base_files);
    sv_strings_free(&s->owned);
    free(s->root);
}

void scene_put(scene *s, const char *path, const char *text)
{
    put(s->input.base, path, text, strlen(text));
    if (!sv_strings_contain(&s->base_files, path))
        sv_strings_add(&s->base_files, path);
}

static sv_score_side side(scene *s, mode_t mode, const char *data, size_t size)
{
    if (!mode)
        return (sv_score_side){0};
    return (sv_score_side){mode, size, own(s, sv_memdup(data, size)), sv_hash_bytes(data, size)};
}

sv_score_file *scene_change_bytes(scene *s, const char *path, mode_t mode, const char *data,
                                  size_t size)
{
    SV_AUTO(sv_buf) old = {0};
    bool exists = sv_file_read(s->input.base, path, SV_SCORE_MAX_FILE, &old) >= 0;
    sv_score_file *file = SV_APPEND(s->files, s->file_count);
    file->path = own(s, sv_strdup(path));
    file->before = side(s, exists ? S_IFREG | 0644 : 0, sv_buf_text(&old), old.size);
    file->after = side(s, mode, data, size);
    return file;
}

sv_score_file *scene_change(scene *s, const char *path, const char *text)
{
    return scene_change_bytes(s, path, text ? S_IFREG | 0644 : 0, text, text ? strlen(text) : 0);
}

static int check_syntax(scene *s, sv_error *err)
{
    sv_rules_note_unchecked(&s->input, &s->report);
    if (sv_rules_check_syntax(&s->input, &s->report, err) < 0)
        return -1;
    return sv_rules_check_compiled(&s->input, s->builder, &s->report, err);
}

const char *scene_score(scene *s)
{
    sv_error err;
    s->input.files = s->files;
    s->input.file_count = s->file_count;
    if ((!s->skips_syntax && check_syntax(s, &err) < 0) ||
        sv_rules_check_source(&s->input, &s->report, &err) < 0)
        return own(s, sv_format("error: %s", err.message));
    sv_buf names = {0};
    for (size_t i = 0; i < s->report.finding_count; i++)
        sv_buf_printf(&names, "%s%s", i ? " " : "", s->report.findings[i].rule);
    return own(s, sv_buf_steal(&names));
}

void scene_play(scene *s, scene_expect *expect, const scene_example *examples, size_t count)
{
    for (const scene_example *e = examples; e < examples + count; e++) {
        if (e->before)
            scene_put(s, e->path, e->before);
        scene_change(s, e->path, e->after);
        expect(s, e->fires, e->line);
        scene_reset(s);
        must(sv_dir_remove(s->input.base, e->path));
    }
}

int scene_tear_down(void **state)
{
    scene_free(*state);
    free(*state);
    return 0;
}
