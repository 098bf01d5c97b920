#include "gate/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "lib/file.h"
#include "lib/lock.h"
#include "lib/path.h"

#define DIRECTORY "scratch"

static int make_locked(const sv_project *project, char *template)
{
    int result = sv_path_make_dirs(project->state_fd, DIRECTORY, 0700);
    if (result < 0)
        return result;
    /* Keeps a sweep out between making the directory and locking it. */
    SV_AUTO_CLOSE int parent = sv_lock_directory(project->state_fd, DIRECTORY, LOCK_SH);
    if (parent < 0)
        return parent;
    return mkdtemp(template) ? sv_lock_directory(parent, sv_path_name(template), LOCK_EX) : -errno;
}

int sv_scratch_open(const sv_project *project, sv_scratch *scratch, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_format("%s/" DIRECTORY "/XXXXXX", project->state_path);
    int fd = make_locked(project, path);
    if (fd < 0)
        return sv_error_errno(err, fd, "cannot make a scratch directory in %s",
                              project->state_path);
    *scratch = (sv_scratch){.project = project, .path = SV_STEAL(path), .fd = fd};
    return 0;
}

void sv_scratch_free(sv_scratch *scratch)
{
    if (!scratch->path)
        return;
    SV_AUTO_FREE char *path = sv_path_join(DIRECTORY, sv_path_name(scratch->path));
    (void)sv_dir_remove(scratch->project->state_fd, path);
    sv_fd_close(&scratch->fd);
    free(scratch->path);
    *scratch = (sv_scratch){0};
}

int sv_scratch_delete(const sv_project *project, int parent, const char *path)
{
    SV_AUTO(sv_scratch) scratch = {0};
    sv_error ignored;
    const char *name = sv_path_name(path);
    if (sv_scratch_open(project, &scratch, &ignored) == 0 &&
        renameat(parent, path, scratch.fd, name) == 0)
        return sv_dir_remove(scratch.fd, name);
    /* A disk too full for that is the very reason to delete something. */
    return sv_dir_remove(parent, path);
}

void sv_scratch_sweep(const sv_project *project)
{
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_CLOSE int parent = sv_lock_directory(project->state_fd, DIRECTORY, LOCK_EX | LOCK_NB);
    if (parent < 0 || sv_dir_list(parent, "", &names) < 0)
        return;
    for (size_t i = 0; i < names.count; i++) {
        SV_AUTO_CLOSE int abandoned = sv_lock_directory(parent, names.items[i], LOCK_EX | LOCK_NB);
        if (abandoned >= 0)
            (void)sv_dir_remove(parent, names.items[i]);
    }
}
