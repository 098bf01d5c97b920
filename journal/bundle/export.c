/* Putting a bundle in place: whole, checked and durable, or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "journal/bundle/bundle.h"
#include "lib/file.h"
#include "lib/path.h"

typedef struct {
    int dir;
    int fd;
    char *name;
    bool named; /* until then, not even a kill leaves anything behind */
} draft;

static void draft_free(draft *file)
{
    if (file->named)
        unlinkat(file->dir, file->name, 0);
    sv_fd_close(&file->fd);
    sv_fd_close(&file->dir);
    free(file->name);
}

static int draft_open(const char *path, draft *file)
{
    SV_AUTO_FREE char *copy = sv_strdup(path);
    file->name = sv_format(".sentvibe-export.%08x", randombytes_random());
    file->dir = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file->dir < 0)
        return -errno;
    file->fd = openat(file->dir, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file->fd >= 0)
        return 0;
    file->fd = sv_path_open(file->dir, file->name, O_RDWR | O_CREAT | O_EXCL, 0600);
    file->named = file->fd >= 0;
    return SV_MIN(file->fd, 0);
}

static int draft_commit(draft *file, const char *name)
{
    sv_fd_name self = sv_fd_path(file->fd);
    if (fsync(file->fd) < 0 ||
        (!file->named && linkat(AT_FDCWD, self.text, file->dir, file->name, AT_SYMLINK_FOLLOW) < 0))
        return -errno;
    file->named = true;
    if (renameat(file->dir, file->name, file->dir, name) < 0)
        return -errno;
    file->named = false;
    return fsync(file->dir) < 0 ? -errno : 0;
}

/* An empty file may go too, as from mktemp. */
static int check_replaceable(int dir, const char *path, sv_error *err)
{
    struct stat st;
    const char *name = sv_path_name(path);
    if (sv_path_name_valid(name)) {
        int result = sv_path_stat(dir, name, &st);
        SV_AUTO_CLOSE int fd =
            result == 0 && S_ISREG(st.st_mode) ? sv_file_open(dir, name, &st) : -1;
        if (result == -ENOENT || (fd >= 0 && (!st.st_size || sv_bundle_recognize(fd))))
            return 0;
    }
    sv_error_set(err, SV_EXIT_USAGE, "cannot export to %s: it is neither a new file nor a bundle",
                 path);
    return sv_error_remedy(err, "name a new file");
}

static int write_checked(int dir, const sv_signing_key *key, sv_manifest *manifest, int fd,
                         sv_error *err)
{
    SV_AUTO(sv_bundle) copy = {0};
    if (sv_bundle_write(dir, key, manifest, fd, err) == 0 &&
        sv_bundle_open(fd, (sv_bundle_terms){&key->public, UINT64_MAX}, &copy, err) == 0)
        return 0;
    if (err->errnum == EBADMSG)
        sv_error_remedy(err, "nothing was exported; see `sentvibe verify`");
    return -1;
}

int sv_bundle_export(int dir, const sv_signing_key *key, sv_manifest *manifest, const char *path,
                     uint64_t *file_size, sv_error *err)
{
    SV_AUTO(draft) file = {.dir = -1, .fd = -1};
    int result = draft_open(path, &file);
    if (result < 0) {
        sv_error_errno(err, result, "cannot export to %s", path);
        err->status = SV_EXIT_USAGE;
        return sv_error_remedy(err, "name a file in a directory that you can write");
    }
    /* Asked first to save the work, and again because that took time. */
    if (check_replaceable(file.dir, path, err) < 0 ||
        write_checked(dir, key, manifest, file.fd, err) < 0 ||
        check_replaceable(file.dir, path, err) < 0)
        return -1;
    struct stat st;
    if (fstat(file.fd, &st) < 0)
        return sv_error_errno(err, errno, "cannot export to %s", path);
    *file_size = (uint64_t)st.st_size;
    result = draft_commit(&file, sv_path_name(path));
    return result < 0 ? sv_error_errno(err, result, "cannot export to %s", path) : 0;
}
