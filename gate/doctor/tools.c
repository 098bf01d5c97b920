/* The programs and libraries that are looked for only when they are needed. */
#include <errno.h>
#include <fcntl.h>
#include <git2.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gate/doctor/trials.h"
#include "lib/file.h"
#include "lib/lazy/lazy.h"
#include "lib/path.h"
#include "lib/process.h"

#define MAX_OUTPUT 65536

static int capture(const char *const *argv, sv_buf *output, sv_error *err)
{
    SV_AUTO_CLOSE int fd = memfd_create("output", MFD_CLOEXEC);
    if (fd < 0 || dup2(fd, STDOUT_FILENO) < 0)
        return sv_error_errno(err, errno, "cannot keep the output of %s", argv[0]);
    pid_t pid;
    int result = posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ);
    if (result != 0)
        return sv_error_errno(err, result, "cannot run %s", argv[0]);
    if (sv_process_wait(pid) != 0)
        return sv_error_set(err, SV_EXIT_FAILED, "%s failed", argv[0]);
    result = lseek(fd, 0, SEEK_SET) < 0 ? -errno : sv_fd_read_all(fd, MAX_OUTPUT, output);
    return result < 0 ? sv_error_errno(err, result, "cannot read the output of %s", argv[0]) : 0;
}

int sv_try_fusermount(SV_UNUSED const char *dir, sv_error *err)
{
    SV_AUTO(sv_buf) output = {0};
    if (capture((const char *const[]){"fusermount3", "--version", NULL}, &output, err) < 0)
        return sv_error_remedy(err, "install fuse3; without it only root can use `mount`");
    const char *text = sv_buf_text(&output);
    return SV_TRY_SAW(err, "%.*s", (int)strcspn(text, "\n"), text);
}

int sv_try_libgit2(SV_UNUSED const char *dir, sv_error *err)
{
    if (sv_library_load(&sv_libgit2, err) < 0)
        return -1;
    if (git_libgit2_init() < 0) {
        sv_error_set(err, SV_EXIT_FAILED, "%s loads, but does not start", sv_libgit2.soname);
        return sv_error_remedy(err, "install its package again");
    }
    return SV_TRY_SAW(err, "%s", sv_libgit2.soname);
}

int sv_try_libarchive(SV_UNUSED const char *dir, sv_error *err)
{
    if (sv_library_load(&sv_libarchive, err) < 0)
        return sv_error_context(err, "bundles cannot be written or read");
    return SV_TRY_SAW(err, "%s", sv_libarchive.soname);
}

/* Other programs of that name lack these options. */
static int list_symbols(const char *dir, sv_error *err)
{
    static const char source[] = "int sought(void);\n";
    SV_AUTO(sv_buf) output = {0};
    SV_AUTO_FREE char *path = sv_path_join(dir, "sample.hpp");
    SV_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int result = fd < 0 ? -errno : sv_fd_write(fd, source, strlen(source));
    if (result < 0)
        return sv_error_errno(err, result, "cannot write %s", path);
    const char *const argv[] = {"ctags", "--options=NONE", "--kinds-C++=+p", "-f", "-", path, NULL};
    if (capture(argv, &output, err) < 0)
        return -1;
    if (!strstr(sv_buf_text(&output), "sought\t"))
        return sv_error_set(err, SV_EXIT_FAILED, "ctags missed a declaration");
    return 0;
}

int sv_try_ctags(const char *dir, sv_error *err)
{
    if (list_symbols(dir, err) == 0)
        return 0;
    sv_error_context(err, "removed C and C++ symbols cannot be checked");
    const char *temporary = getenv("TMPDIR");
    if (temporary && *temporary && access(temporary, W_OK) < 0)
        return sv_error_remedy(err, "set TMPDIR to a directory that you can write to");
    return sv_error_remedy(err, "install Universal Ctags (the package universal-ctags)");
}
