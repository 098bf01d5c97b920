#include "gate/watch/post.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/lock.h"
#include "lib/path.h"

#define POST "gate.lock"
#define POST_VERSION 1
/* The text is padded to one block, so it is replaced in one write, and on a full disk too. */
#define POST_SIZE 4096
#define MAX_TROUBLE 600

void sv_post_read(const sv_sandbox *sandbox, sv_post *post)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_CLOSE int fd = sv_path_open(sandbox->fd, POST, O_RDONLY, 0);
    *post = (sv_post){.pid = sv_lock_holder(fd, 0)};
    if (!post->pid || sv_fd_read_all(fd, POST_SIZE, &text) < 0)
        return;
    SV_AUTO_JSON cJSON *json = cJSON_Parse(sv_buf_text(&text));
    double idle_ms = sv_json_get_number(json, "idleMs", 0);
    post->idle_ms = idle_ms > 0 && idle_ms <= INT_MAX ? (int)idle_ms : 0;
    post->with = sv_strdup(sv_json_get_text(json, "with"));
    post->trouble = sv_strdup(sv_json_get_text(json, "trouble"));
}

void sv_post_describe(const sv_post *post, cJSON *object)
{
    if (!post->pid) {
        cJSON_AddNullToObject(object, "gate");
        return;
    }
    cJSON *gate = cJSON_AddObjectToObject(object, "gate");
    sv_json_add_optional(gate, "pid", post->pid > 0, post->pid);
    cJSON_AddNumberToObject(gate, "idleSeconds", post->idle_ms / 1000.0);
    sv_json_add_text(gate, "with", post->with);
    sv_json_add_text(gate, "trouble", post->trouble);
}

void sv_post_free(sv_post *post)
{
    free(post->with);
    free(post->trouble);
    *post = (sv_post){0};
}

static int taken(const sv_sandbox *sandbox, sv_error *err)
{
    sv_error_set(err, SV_EXIT_NO, "a gate is already standing at sandbox '%s'", sandbox->name);
    return sv_error_remedy(err, "one is enough; `sentvibe status` gives its pid");
}

int sv_post_check_vacant(const sv_sandbox *sandbox, sv_error *err)
{
    SV_AUTO(sv_post) post = {0};
    sv_post_read(sandbox, &post);
    return post.pid ? taken(sandbox, err) : 0;
}

int sv_post_take(const sv_sandbox *sandbox, sv_error *err)
{
    SV_AUTO_CLOSE int fd = sv_path_open(sandbox->fd, POST, O_RDWR | O_CREAT, 0600);
    if (fd < 0)
        return sv_error_errno(err, fd, "cannot open %s/" POST, sandbox->path);
    if (fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return sv_fd_steal(&fd);
    if (errno == EAGAIN || errno == EACCES)
        return taken(sandbox, err);
    return sv_error_errno(err, errno, "cannot lock %s/" POST, sandbox->path);
}

void sv_post_write(int post, int idle_ms, const char *with, const char *trouble)
{
    char block[POST_SIZE];
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "version", POST_VERSION);
    cJSON_AddNumberToObject(json, "idleMs", idle_ms);
    sv_json_add_text(json, "with", with);
    if (trouble)
        sv_json_add_bytes(json, "trouble", trouble, strnlen(trouble, MAX_TROUBLE));
    SV_AUTO_FREE char *text = sv_json_print(json);
    memset(block, ' ', sizeof block);
    memcpy(block, text, strnlen(text, sizeof block));
    (void)sv_fd_write_at(post, block, sizeof block, 0);
}

bool sv_post_remains(const sv_sandbox *sandbox, int post)
{
    struct stat held;
    struct stat named;
    SV_AUTO_FREE char *path = sv_path_join(sandbox->path, POST);
    if (fstat(post, &held) < 0 || stat(path, &named) < 0)
        return errno != ENOENT;
    return held.st_ino == named.st_ino && held.st_dev == named.st_dev;
}
