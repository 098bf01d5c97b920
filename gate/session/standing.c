#include "gate/session/standing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"

#define JOURNAL "journal"
#define MOUNTPOINT "mount"
/* A journal only grows, so one that has taken this much is not used again. */
#define MAX_WEIGHT (64U << 20)

sv_standing *sv_standing_open(const char *scratch, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_path_join(scratch, "view-XXXXXX");
    int fd = sv_dir_make_unique(path);
    if (fd < 0) {
        sv_error_errno(err, fd, "cannot make a throwaway view in %s", scratch);
        return NULL;
    }
    sv_standing *self = sv_alloc(sizeof *self);
    *self = (sv_standing){.fd = fd, .mountpoint = sv_path_join(path, MOUNTPOINT)};
    self->path = SV_STEAL(path);
    return self;
}

int sv_standing_edit(sv_standing *self, int real, const sv_edit *edits, size_t count, sv_error *err)
{
    for (size_t i = 0; i < count; i++)
        self->weight += edits[i].file ? MAX_WEIGHT : edits[i].size + 1;
    int result = self->server.pid ? sv_server_edit(&self->server, edits, count, err)
                                  : sv_edit_throwaway(real, self->fd, JOURNAL, edits, count, err);
    self->spent |= result < 0;
    return result;
}

static bool same_paths(const sv_strings *a, const sv_strings *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

static int stop(sv_standing *self, sv_error *err)
{
    int result = sv_server_stop(&self->server, err);
    unlinkat(self->fd, MOUNTPOINT, AT_REMOVEDIR);
    sv_strings_free(&self->hidden);
    return result;
}

static int start(sv_standing *self, sv_yard *yard, sv_server_options options, sv_error *err)
{
    if (stop(self, err) < 0)
        return -1;
    options.parent = self->fd;
    options.name = JOURNAL;
    for (size_t i = 0; i < options.hidden->count; i++)
        sv_strings_add(&self->hidden, options.hidden->items[i]);
    if (mkdirat(self->fd, MOUNTPOINT, 0700) < 0)
        return sv_error_errno(err, errno, "cannot make a directory in %s", self->path);
    if (sv_server_start(&options, &self->server, err) < 0)
        return -1;
    SV_AUTO_CLOSE int fuse = sv_yard_mount(yard, self->mountpoint, SV_MOUNT_SUBTYPE, err);
    if (fuse >= 0)
        return sv_server_serve(&self->server, fuse, -1, err);
    sv_error ignored;
    stop(self, &ignored);
    return sv_error_context(err, "cannot build the jail");
}

int sv_standing_begin(sv_standing *self, sv_yard *yard, const sv_server_options *options,
                      sv_error *err)
{
    bool ready = self->server.pid && same_paths(&self->hidden, options->hidden);
    if ((ready || start(self, yard, *options, err) == 0) &&
        sv_server_locate(&self->server, ready, &self->seq, err) == 0)
        return 0;
    self->spent = true;
    return -1;
}

int sv_standing_end(sv_standing *self, sv_error *err)
{
    uint64_t seq = 0;
    int result = sv_server_locate(&self->server, false, &seq, err);
    self->spent |= result < 0 || seq != self->seq;
    return result;
}

bool sv_standing_reset(sv_standing *self)
{
    static const sv_edit everything = {.kind = SV_EDIT_DISCARD, .path = ""};
    sv_error ignored;
    return self->server.pid && !self->spent && self->weight < MAX_WEIGHT &&
           (!self->weight || sv_server_edit(&self->server, &everything, 1, &ignored) == 0);
}

void sv_standing_close(sv_standing *self)
{
    if (!self)
        return;
    sv_error ignored;
    stop(self, &ignored);
    close(self->fd);
    /* What cannot be removed now goes with the scratch directory. */
    SV_AUTO_FREE char *above = sv_path_parent(self->path);
    SV_AUTO_CLOSE int scratch = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (scratch >= 0)
        sv_dir_remove(scratch, sv_path_name(self->path));
    free(self->mountpoint);
    free(self->path);
    free(self);
}
