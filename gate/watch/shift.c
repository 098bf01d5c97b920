#include "gate/watch/shift.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "gate/server/control.h"
#include "lib/file.h"
#include "lib/path.h"

#define SHIFT "shift"
/* The columns of the line. */
enum {
    VIEW_AT = 2,
    RUN_AT = 4,
    START_AT = 6,
    EARLIER_AT = 23,
    FROM_AT = 25,
    UNTIL_AT = 42
};
#define LINE_SIZE 59

typedef struct {
    char view;
    char run;
    char earlier;
    uint64_t start;
    uint64_t from;
    uint64_t until;
} shift;

static shift read_shift(int fd)
{
    char line[LINE_SIZE + 1] = {0};
    if (fd < 0 || sv_fd_read_at(fd, line, LINE_SIZE, 0) < 0 || strlen(line) != LINE_SIZE ||
        strncmp(line, "1 ", 2) != 0)
        return (shift){.view = SV_DOUBT_NONE, .run = SV_DOUBT_NONE, .earlier = SV_DOUBT_NONE};
    return (shift){
        .view = line[VIEW_AT],
        .run = line[RUN_AT],
        .earlier = line[EARLIER_AT],
        .start = strtoull(line + START_AT, NULL, 16),
        .from = strtoull(line + FROM_AT, NULL, 16),
        .until = strtoull(line + UNTIL_AT, NULL, 16),
    };
}

static sv_doubt latest_doubt(const shift *self, bool served)
{
    if (self->run != SV_DOUBT_NONE && !(served && self->run == SV_DOUBT_RUNNING))
        return (sv_doubt)self->run;
    return served ? SV_DOUBT_NONE : (sv_doubt)self->view;
}

int sv_shift_begin(int sandbox, uint64_t seq)
{
    int fd = sv_path_open(sandbox, SHIFT, O_RDWR | O_CREAT, 0600);
    if (fd < 0)
        return -1;
    shift last = read_shift(fd);
    /* The journal was damaged, and has been begun anew. */
    if (last.start > seq)
        last = read_shift(-1);
    sv_doubt doubt = latest_doubt(&last, false);
    if (doubt != SV_DOUBT_NONE && last.start < seq) {
        last.from = last.earlier == SV_DOUBT_NONE ? last.start : last.from;
        last.until = seq;
        last.earlier = (char)doubt;
    }
    SV_AUTO_FREE char *line =
        sv_format("1 %c %c %016" PRIx64 " %c %016" PRIx64 " %016" PRIx64 "\n", SV_DOUBT_VIEW,
                  SV_DOUBT_NONE, seq, last.earlier, last.from, last.until);
    (void)sv_fd_write_at(fd, line, LINE_SIZE, 0);
    return fd;
}

static void mark(int fd, unsigned column, sv_doubt doubt)
{
    if (fd >= 0)
        (void)sv_fd_write_at(fd, &(char){(char)doubt}, 1, column);
}

void sv_shift_end(int fd)
{
    mark(fd, VIEW_AT, SV_DOUBT_NONE);
}

void sv_shift_mark_run(int sandbox, sv_doubt doubt)
{
    SV_AUTO_CLOSE int fd = sv_path_open(sandbox, SHIFT, O_WRONLY, 0);
    mark(fd, RUN_AT, doubt);
    if (doubt == SV_DOUBT_NONE)
        mark(fd, EARLIER_AT, doubt);
}

static const char *explain(sv_doubt doubt)
{
    if (doubt == SV_DOUBT_UNGATED)
        return "comes from a run with --no-gate";
    return doubt == SV_DOUBT_VIEW ? "may be half written, since its view ended abruptly"
                                  : "comes from a run that failed or was killed";
}

char *sv_shift_objection(const sv_candidate *candidate)
{
    sv_error ignored;
    SV_AUTO(sv_control_status) view = {0};
    /* In this order, since a good end is written down before the server goes. */
    bool served = sv_control_query(candidate->sandbox, &view, &ignored) == 0 && view.pid;
    SV_AUTO_CLOSE int fd = sv_path_open(candidate->sandbox->fd, SHIFT, O_RDONLY, 0);
    const shift now = read_shift(fd);
    for (size_t i = 0; i < candidate->count; i++) {
        uint64_t seq = candidate->entries[i].change->seq;
        sv_doubt doubt = SV_DOUBT_NONE;
        if (seq > now.start)
            doubt = latest_doubt(&now, served);
        else if (seq > now.from && seq <= now.until)
            doubt = (sv_doubt)now.earlier;
        if (doubt != SV_DOUBT_NONE)
            return sv_format("the change to %s %s, so it waits for `sentvibe submit`",
                             candidate->entries[i].path, explain(doubt));
    }
    return NULL;
}
