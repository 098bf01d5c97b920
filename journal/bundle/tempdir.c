#include "journal/bundle/tempdir.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"

static _Noreturn void keep(int parent, const char *name, int leash)
{
    char byte;
    setsid();
    sv_fd_read(leash, &byte, 1);
    _exit(sv_dir_remove(parent, name) < 0);
}

static int make_kept(int parent, char *template, sv_tempdir *dir)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    SV_AUTO_CLOSE int watched = ends[0];
    SV_AUTO_CLOSE int leash = ends[1];
    SV_AUTO_CLOSE int fd = sv_dir_make_unique(template);
    if (fd < 0)
        return fd;
    pid_t keeper = fork();
    if (keeper < 0) {
        int result = -errno;
        rmdir(template);
        return result;
    }
    if (keeper == 0) {
        close(leash);
        keep(parent, sv_path_name(template), watched);
    }
    *dir = (sv_tempdir){sv_fd_steal(&fd), keeper, sv_fd_steal(&leash)};
    return 0;
}

int sv_tempdir_make(sv_tempdir *dir, sv_error *err)
{
    const char *chosen = getenv("TMPDIR");
    const char *base = chosen && *chosen ? chosen : "/tmp";
    SV_AUTO_FREE char *template = sv_path_join(base, "sentvibe-bundle.XXXXXX");
    /* The keeper inherits this mask, and so outlives a signal that is sent to both. */
    sigset_t before = sv_process_block_signals();
    SV_AUTO_CLOSE int parent = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = parent < 0 ? -errno : make_kept(parent, template, dir);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (result == 0)
        return 0;
    sv_error_errno(err, result, "cannot make a temporary directory in %s", base);
    return sv_error_remedy(err, "set TMPDIR to a directory that you can write");
}

void sv_tempdir_free(sv_tempdir *dir)
{
    if (!dir->keeper)
        return;
    close(dir->fd);
    close(dir->leash);
    sv_process_wait(dir->keeper);
    *dir = (sv_tempdir){0};
}
