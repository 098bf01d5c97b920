#include "jail/agents/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "jail/agents/document.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"

#define MAX_FILE_SIZE (64U << 20)
#define LOCK_TRIES 200
#define LOCK_PAUSE_US 5000
#define FINISH_TRIES 5

/* A file as it was read. */
typedef struct {
    int result;
    struct stat st; /* zeroed if it is missing */
    sv_buf text;
    cJSON *json; /* an empty object if it is missing; NULL if it is not a whole object */
} version;

static void version_free(version *self)
{
    sv_buf_free(&self->text);
    sv_json_free(&self->json);
}

static int open_host(void)
{
    return open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static const char *copy_path(const sv_mirror *self)
{
    return self->path + self->inside;
}

static struct stat look(int root, const char *path)
{
    struct stat st;
    return sv_path_stat(root, path, &st) == 0 ? st : (struct stat){0};
}

static bool is_same(struct stat a, struct stat b)
{
    return a.st_ino == b.st_ino && a.st_size == b.st_size &&
           sv_time_compare(a.st_mtim, b.st_mtim) == 0 && sv_time_compare(a.st_ctim, b.st_ctim) == 0;
}

static version read_version(int root, const char *path)
{
    version self = {.st = look(root, path)};
    self.result = sv_file_read(root, path, MAX_FILE_SIZE, &self.text);
    self.json = self.result == -ENOENT ? cJSON_CreateObject()
                : self.result == 0     ? sv_document_parse(&self.text)
                                       : NULL;
    return self;
}

static int write_text(int root, const char *path, const sv_buf *text, sv_file_safety safety)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    int result = sv_path_make_dirs(root, parent, 0700);
    return result < 0 ? result : sv_file_replace(root, path, text->data, text->size, 0600, safety);
}

static int write_json(int root, const char *path, version *self, sv_file_safety safety)
{
    SV_AUTO_FREE char *text = sv_document_print(self->json);
    if (!text)
        return -ENOMEM;
    sv_buf_free(&self->text);
    sv_buf_printf(&self->text, "%s\n", text);
    self->result = write_text(root, path, &self->text, safety);
    return self->result;
}

static int put_in_place(int dir, const char *draft, const char *name, struct stat old)
{
    /* Root may be using someone else's home. */
    if (old.st_mode)
        (void)!fchownat(dir, draft, old.st_uid, old.st_gid, AT_SYMLINK_NOFOLLOW);
    if (!is_same(old, look(dir, name)))
        return -EAGAIN;
    return renameat(dir, draft, dir, name) < 0 ? -errno : sv_dir_sync(dir, "");
}

/* An agent outside does not take our lock, and reading, printing and syncing take long enough for
 * it to save something. So the file is looked at again just before it is replaced. */
static int write_real(int host, const char *path, version *real)
{
    SV_AUTO_FREE char *draft = sv_format("%s.%d.new", path, (int)getpid());
    int result = write_json(host, draft, real, SV_FILE_DURABLE);
    const char *name;
    SV_AUTO_CLOSE int dir = sv_path_open_parent(host, path, &name);
    if (result == 0)
        result = dir < 0 ? dir : put_in_place(dir, sv_path_name(draft), name, real->st);
    if (result < 0 && dir >= 0)
        unlinkat(dir, sv_path_name(draft), 0);
    return result;
}

static int remove_copy(const sv_mirror *self)
{
    bool exists = look(self->view, copy_path(self)).st_mode;
    return exists ? sv_dir_remove(self->view, copy_path(self)) : 0;
}

static sv_hash hash_version(const version *self)
{
    return sv_hash_bytes(self->text.data, self->text.size);
}

static int carry_in(const sv_mirror *self, const version *real, version *copy)
{
    if (self->file->mixed && copy->result == 0 && copy->json) {
        const sv_login_shape *shapes = self->file->shapes;
        bool changed = real->json && sv_login_withdraw(shapes, real->json, self->seen, copy->json);
        changed |= sv_login_carry_in(shapes, real->json, copy->json);
        return changed ? write_json(self->view, copy_path(self), copy, SV_FILE_ATOMIC) : 0;
    }
    if (real->result < 0)
        return real->result == -ENOENT ? remove_copy(self) : 0;
    if (copy->result == 0 && strcmp(sv_buf_text(&real->text), sv_buf_text(&copy->text)) == 0)
        return 0;
    if (copy->result == -EISDIR)
        (void)remove_copy(self);
    return write_text(self->view, copy_path(self), &real->text, SV_FILE_ATOMIC);
}

/* Other sandboxes may be updating other logins in the same file. */
static int lock_directory(int host, const char *path)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    int fd = sv_path_open(host, parent, O_RDONLY | O_DIRECTORY, 0);
    for (int i = 0; fd >= 0 && i < LOCK_TRIES; i++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        usleep(LOCK_PAUSE_US);
    }
    return fd;
}

/* As opposed to a view that does not answer, which may still hold a login. */
static bool is_rubbish(int result)
{
    return result == 0 || result == -ELOOP || result == -EISDIR || result == -EINVAL ||
           result == -ENOTDIR || result == -EFBIG || result == -EACCES;
}

/* Returns a negative errno if the copy may hold a login that the real file still lacks. */
static int carry_out(sv_mirror *self, int host, const version *copy, version *real, bool *outdated)
{
    if (!copy->json)
        return is_rubbish(copy->result) ? 0 : copy->result;
    /* The agent outside may be halfway through saving it. */
    if (!real->json) {
        SV_AUTO_JSON cJSON *last = cJSON_Duplicate(self->seen, true) ?: cJSON_CreateObject();
        return sv_login_carry_in(self->file->shapes, copy->json, last) ? real->result ?: -EBADMSG
                                                                       : 0;
    }
    sv_login_outcome outcome =
        sv_login_carry_out(self->file->shapes, copy->json, self->seen, real->json);
    *outdated = outcome.outdated;
    self->news.declined |= outcome.declined && self->seen && !self->file->mixed;
    if (!outcome.carried)
        return 0;
    int result = write_real(host, self->path + 1, real);
    self->news.carried |= result == 0;
    return result;
}

static void remember(sv_mirror *self, version *real)
{
    sv_json_free(&self->seen);
    self->seen = SV_STEAL(real->json) ?: cJSON_CreateObject();
    self->seen_hash = hash_version(real);
}

static void update_logins(sv_mirror *self, int host)
{
    SV_AUTO(version) copy = read_version(self->view, copy_path(self));
    SV_AUTO_CLOSE int lock = lock_directory(host, self->path + 1);
    SV_AUTO(version) real = read_version(host, self->path + 1);
    sv_hash hash = hash_version(&real);
    bool being_saved = !copy.json && !is_same(copy.st, self->copy_stat);
    bool outdated = false;
    self->copy_stat = copy.st;
    self->real_stat = (struct stat){.st_size = -1}; /* so that an early return is tried again */
    self->news.errnum = -carry_out(self, host, &copy, &real, &outdated);
    sv_fd_close(&lock);
    if (self->news.errnum || being_saved)
        return;
    bool behind = real.json && (outdated || !sv_hash_equal(&hash, &self->seen_hash));
    if (behind &&
        (!is_same(copy.st, look(self->view, copy_path(self))) || carry_in(self, &real, &copy) < 0))
        return;
    self->real_stat = real.st;
    if (real.json)
        remember(self, &real);
}

/* Of a file that cannot be taken apart, the later version counts in the sandbox. */
static void update_whole(sv_mirror *self, int host)
{
    SV_AUTO(version) copy = read_version(self->view, copy_path(self));
    SV_AUTO(version) real = read_version(host, self->path + 1);
    self->copy_stat = copy.st;
    self->real_stat = real.st;
    if (real.result == 0 && sv_time_compare(real.st.st_mtim, copy.st.st_mtim) > 0)
        (void)carry_in(self, &real, &copy);
}

void sv_mirror_update(sv_mirror *mirror)
{
    SV_AUTO_CLOSE int host = open_host();
    if (is_same(mirror->real_stat, look(host, mirror->path + 1)) &&
        is_same(mirror->copy_stat, look(mirror->view, copy_path(mirror))))
        return;
    (mirror->file->shapes[0].object ? update_logins : update_whole)(mirror, host);
}

static char *name_mark(const sv_mirror *self)
{
    sv_hash hash = sv_hash_bytes(self->path, strlen(self->path));
    return sv_format("login-%.16s", sv_hash_format(&hash).text);
}

static int begin_logins(sv_mirror *self, int host, const char *mark)
{
    SV_AUTO(version) copy = read_version(self->view, copy_path(self));
    SV_AUTO_CLOSE int lock = lock_directory(host, self->path + 1);
    SV_AUTO(version) real = read_version(host, self->path + 1);
    bool outdated;
    SV_AUTO(sv_buf) marked = {0};
    if (sv_file_read(self->marks, mark, sizeof(sv_hash_text), &marked) == 0) {
        sv_hash hash = hash_version(&real);
        if (strcmp(sv_buf_text(&marked), sv_hash_format(&hash).text) == 0)
            self->seen = cJSON_Duplicate(real.json, true);
        self->news.errnum = -carry_out(self, host, &copy, &real, &outdated);
    }
    sv_fd_close(&lock);
    self->real_stat.st_size = -1;
    /* The copy then has the only good login: the agent uses it, and it is offered again. */
    if (self->news.errnum)
        return 0;
    int result = carry_in(self, &real, &copy);
    remember(self, &real);
    sv_hash_text hash = sv_hash_format(&self->seen_hash);
    return result < 0 ? result
                      : sv_file_replace(self->marks, mark, hash.text, strlen(hash.text), 0600,
                                        SV_FILE_ATOMIC);
}

int sv_mirror_begin(sv_mirror *mirror, sv_error *err)
{
    SV_AUTO_CLOSE int host = open_host();
    SV_AUTO_FREE char *mark = name_mark(mirror);
    if (!mirror->file->shapes[0].object) {
        update_whole(mirror, host);
        return 0;
    }
    int result = begin_logins(mirror, host, mark);
    if (result == 0)
        return 0;
    sv_error_errno(err, result, "cannot give the sandbox the login in %s", mirror->path);
    return sv_error_remedy(err, "if an earlier command changed that path in the sandbox's home, "
                                "mend it under --profile none, or use another sandbox with -s");
}

/* Other commands in the sandbox must not find the secret. The next run gets it from the real file.
 */
static void clear_copy(const sv_mirror *self)
{
    if (!self->file->mixed) {
        (void)remove_copy(self);
        return;
    }
    SV_AUTO(version) copy = read_version(self->view, copy_path(self));
    if (sv_login_conceal(self->file->shapes, self->seen, copy.json))
        (void)write_json(self->view, copy_path(self), &copy, SV_FILE_ATOMIC);
}

void sv_mirror_finish(sv_mirror *mirror)
{
    SV_AUTO_CLOSE int host = open_host();
    SV_AUTO_FREE char *mark = name_mark(mirror);
    if (!mirror->file->shapes[0].object)
        return;
    update_logins(mirror, host);
    for (int i = 1; i < FINISH_TRIES && mirror->news.errnum == EAGAIN; i++)
        update_logins(mirror, host);
    if (mirror->news.errnum)
        return;
    clear_copy(mirror);
    unlinkat(mirror->marks, mark, 0);
}

void sv_mirror_free(sv_mirror *mirror)
{
    free(mirror->path);
    sv_json_free(&mirror->seen);
}
