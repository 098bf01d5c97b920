#include "gate/watch/writing.h"

#include <errno.h>

#include "gate/server/control.h"

static int observe(void *context, SV_UNUSED const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    sv_unfinished *files = context;
    bool writes =
        record->op == SV_OP_WRITE || record->op == SV_OP_TRUNCATE || record->op == SV_OP_PUNCH;
    if (writes && !(files->count && files->items[files->count - 1].node == record->node))
        *SV_APPEND(files->items, files->count) = (sv_unfinished_file){.node = record->node};
    return 0;
}

int sv_writing_find(const sv_candidate *candidate, const char **path, sv_error *err)
{
    SV_AUTO(sv_unfinished) files = {0};
    *path = NULL;
    if (!candidate->count)
        return 0;
    if (sv_control_unfinished(candidate->sandbox, &files, NULL, err) < 0)
        return -1;
    /* A file that has been closed since the cut was whole then, unless more was written to it. The
     * last record may be half written itself. */
    if (sv_journal_peek(candidate->journal, observe, &files, err) < 0 && err->errnum != EBADMSG)
        return -1;
    for (size_t i = 0; i < files.count && !*path; i++)
        for (size_t j = 0; j < candidate->count && !*path; j++)
            if (candidate->entries[j].change->node == files.items[i].node)
                *path = candidate->entries[j].path;
    return 0;
}
