#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

#include "journal/bundle/tempdir.h"

static const fuzz_target *const groups[] = {
    fuzz_lib, fuzz_records, fuzz_bundle,    fuzz_jail,   fuzz_source, fuzz_scoring, fuzz_memory,
    fuzz_git, fuzz_stored,  fuzz_promotion, fuzz_fronts, fuzz_http,   fuzz_state,   fuzz_calibrate};

const fuzz_target *fuzz_target_at(size_t index)
{
    for (size_t i = 0; i < SV_COUNT(groups); i++)
        for (const fuzz_target *target = groups[i]; target->name; target++)
            if (index-- == 0)
                return target;
    return NULL;
}

const fuzz_target *fuzz_target_find(const char *name)
{
    const fuzz_target *target = fuzz_target_at(0);
    for (size_t i = 1; target && strcmp(target->name, name) != 0; i++)
        target = fuzz_target_at(i);
    return target;
}

bool fuzz_target_run(const fuzz_target *target, const void *data, size_t size)
{
    fuzz_input in = {.data = size ? data : "", .size = size};
    const char *at = in.data;
    const char *end = at + size;
    for (size_t i = 0; i < FUZZ_PARTS; i++) {
        const char *cut = memmem(at, (size_t)(end - at), FUZZ_SEPARATOR, strlen(FUZZ_SEPARATOR));
        size_t length = (size_t)((cut ?: end) - at);
        in.parts[i] = (sv_buf){sv_memdup(at, length), length, length + 1};
        at = cut ? cut + strlen(FUZZ_SEPARATOR) : end;
    }
    bool through = target->run(&in);
    for (size_t i = 0; i < FUZZ_PARTS; i++)
        sv_buf_free(&in.parts[i]);
    return through;
}

void fuzz_fail(const char *what)
{
    fprintf(stderr, "not true: %s\n", what);
    abort();
}

void require_harmless(const char *data, size_t size, sv_text_layout layout)
{
    require(sv_text_is_utf8(data, size), "it is UTF-8");
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)data[i];
        bool allowed = layout == SV_TEXT_LINES && (c == '\n' || c == '\t');
        bool c1 = c == 0xc2 && (unsigned char)data[i + 1] < 0xa0;
        bool override = c == 0xe2 && memcmp(data + i, "\xe2\x80\xae", 3) == 0; /* NOLINT */
        require(allowed || (c >= ' ' && c != 0x7f && !c1 && !override), "no control character");
    }
}

void require_json(const cJSON *json)
{
    SV_AUTO_FREE char *text = sv_json_print(json);
    require_harmless(text, strlen(text), SV_TEXT_ONE_LINE);
    SV_AUTO_JSON cJSON *again = cJSON_ParseWithOpts(text, NULL, true);
    require(again, "what is printed is JSON");
}

void require_refusal(const sv_error *err, sv_exit status)
{
    require(err->status == status, err->message);
    require(*err->message, "a refusal says why");
}

void require_same(const sv_buf *a, const sv_buf *b, const char *what)
{
    require(a->size == b->size && memcmp(sv_buf_text(a), sv_buf_text(b), a->size) == 0, what);
}

static const sv_tempdir *scratch(void)
{
    static sv_tempdir directory;
    sv_error err;
    require(directory.keeper || sv_tempdir_make(&directory, &err) == 0, "there is scratch space");
    return &directory;
}

int fresh_dir(const char *name)
{
    int root = scratch()->fd;
    require(sv_dir_remove(root, name) == 0 && mkdirat(root, name, 0700) == 0,
            "the directory is new");
    return sv_path_open(root, name, O_RDONLY | O_DIRECTORY, 0);
}

char *scratch_path(const char *name)
{
    SV_AUTO_FREE char *link = sv_format("/proc/self/fd/%d", scratch()->fd);
    SV_AUTO_FREE char *root = realpath(link, NULL);
    require(root, "the scratch directory has a path");
    return sv_path_join(root, name);
}

void put_file(int dir, const char *path, const void *bytes, size_t size)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    require(sv_path_make_dirs(dir, parent, 0700) == 0 &&
                sv_file_replace(dir, path, bytes, size, 0600, SV_FILE_ATOMIC) == 0,
            "it is written");
}

void put_part(int dir, const char *path, const sv_buf *part)
{
    put_file(dir, path, part->data, part->size);
}

const sv_sandbox *fresh_sandbox(void)
{
    static sv_project project;
    static sv_sandbox sandbox;
    sv_error err;
    sv_sandbox_free(&sandbox);
    sv_project_free(&project);
    SV_AUTO_CLOSE int root = fresh_dir("project");
    close(fresh_dir("state"));
    SV_AUTO_FREE char *path = scratch_path("project");
    SV_AUTO_FREE char *state = scratch_path("state");
    if (strcmp(getenv("SENTVIBE_STATE_DIR") ?: "", state) != 0)
        setenv("SENTVIBE_STATE_DIR", state, true);
    require(mkdirat(root, ".sentvibe", 0700) == 0, "the project is marked");
    require(sv_project_open(path, &project, &err) == 0 &&
                sv_sandbox_open(&project, NULL, SV_SANDBOX_CREATE, &sandbox, &err) == 0,
            err.message);
    return &sandbox;
}

static int captured = -1;
static int real_output = -1;
static int real_errors = -1;

static void redirect(int output, int errors)
{
    require(fflush(NULL) == 0 && dup2(output, STDOUT_FILENO) >= 0 &&
                dup2(errors, STDERR_FILENO) >= 0,
            "output can be redirected");
}

void capture_start(void)
{
    captured = memfd_create("printed", MFD_CLOEXEC);
    real_output = dup(STDOUT_FILENO);
    real_errors = dup(STDERR_FILENO);
    redirect(captured, captured);
}

void capture_end(sv_buf *printed)
{
    redirect(real_output, real_errors);
    require(lseek(captured, 0, SEEK_SET) == 0 && sv_fd_read_all(captured, SIZE_MAX, printed) == 0,
            "what was printed can be read");
    sv_fd_close(&captured);
    sv_fd_close(&real_output);
    sv_fd_close(&real_errors);
}
