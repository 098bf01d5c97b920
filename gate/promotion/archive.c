#include "gate/promotion/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "gate/promotion/contents.h"
#include "gate/promotion/spot.h"
#include "lib/file.h"
#include "lib/path.h"

int sv_archive_list(const sv_project *project, sv_strings *names, sv_error *err)
{
    SV_AUTO(sv_strings) numbers = {0};
    int result = sv_dir_list(project->state_fd, SV_RECORDS_HOME "/" SV_RECORDS_HISTORY, &numbers);
    if (result < 0 && result != -ENOENT)
        return sv_error_errno(err, result, "cannot list the promotions in %s", project->state_path);
    for (size_t i = 0; i < numbers.count; i++)
        sv_strings_take(names, sv_path_join(SV_RECORDS_HISTORY, numbers.items[i]));
    return 0;
}

int sv_archive_open(const sv_project *project, const char *name, sv_archive *archive, sv_error *err)
{
    *archive = (sv_archive){0};
    SV_AUTO_FREE char *path = sv_path_join(SV_RECORDS_HOME, name);
    SV_AUTO_CLOSE int dir = sv_path_open(project->state_fd, path, O_PATH | O_DIRECTORY, 0);
    int result = dir < 0 ? dir : sv_spot_exists(dir, SV_RECORDS_COMPLETED);
    if (result == 0 || result == -ENOENT || result == -ENOTDIR)
        return 0;
    if (result < 0)
        return sv_error_errno(err, result, "cannot read %s/%s", project->state_path, path);
    if (sv_intent_read(dir, SV_RECORDS_COMPLETED, &archive->intent, err) < 0)
        return sv_error_context(err, "%s/%s", project->state_path, path);
    archive->name = sv_strdup(name);
    archive->kept = sv_path_open(dir, SV_RECORDS_KEPT, O_RDONLY, 0);
    return 1;
}

void sv_archive_free(sv_archive *archive)
{
    if (archive->name)
        sv_fd_close(&archive->kept);
    free(archive->name);
    sv_intent_free(&archive->intent);
    *archive = (sv_archive){0};
}

int sv_archive_read(const sv_archive *archive, const sv_step *step, sv_buf *out)
{
    if (archive->kept < 0)
        return archive->kept;
    char *bytes = sv_buf_reserve(out, step->old.size);
    ssize_t size = sv_fd_read_at(archive->kept, bytes, step->old.size, step->kept_at);
    if (size < 0)
        return (int)size;
    sv_buf_resize(out, out->size + (size_t)size);
    sv_hash hash = sv_hash_bytes(bytes, (size_t)size);
    return sv_hash_equal(&hash, &step->old.hash) ? 0 : -EBADMSG;
}

int sv_archive_copy(const sv_archive *archive, const sv_step *step, int fd)
{
    return archive->kept < 0 ? archive->kept : sv_contents_restore(archive->kept, step, fd);
}
