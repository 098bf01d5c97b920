#include "lib/lock.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/mem.h"
#include "lib/path.h"

int sv_lock_directory(int root, const char *path, int how)
{
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_RDONLY | O_DIRECTORY, 0);
    if (fd < 0)
        return fd;
    while (flock(fd, how) < 0)
        if (errno != EINTR)
            return -errno;
    return sv_fd_steal(&fd);
}

pid_t sv_lock_holder(int fd, off_t byte)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    if (fd < 0 || fcntl(fd, F_GETLK, &range) < 0 || range.l_type == F_UNLCK)
        return 0;
    return range.l_pid > 0 ? range.l_pid : -1;
}
