/* Before a rewind: whether it is allowed, and what it would change. Nothing here writes. */
#include "journal/rewind.h"

#include <inttypes.h>
#include <stdlib.h>

#include "journal/changes.h"
#include "lib/path.h"

typedef struct {
    uint64_t last;
    int64_t standing; /* promotions less undos */
    bool noted;
    bool crossed;
    uint64_t floor; /* the last record of the last promotion or undo */
} landings;

static int count_landing(void *context, SV_UNUSED const sv_journal *journal,
                         const sv_record *record, SV_UNUSED sv_error *err)
{
    landings *seen = context;
    int step = (record->op == SV_OP_PROMOTE) - (record->op == SV_OP_UNDO);
    if (step || (record->flags & SV_RECORD_LANDED)) {
        seen->standing += step;
        seen->noted |= step != 0;
        seen->crossed |= seen->standing < 0 || !seen->noted;
        seen->floor = record->seq;
    }
    return record->seq >= seen->last;
}

int sv_rewind_check(const sv_journal *then, uint64_t last, sv_error *err)
{
    landings seen = {.last = last};
    uint64_t seq = sv_journal_seq(then);
    if (seq < last && sv_journal_peek(then, count_landing, &seen, err) < 0)
        return -1;
    if (!seen.crossed && !seen.standing)
        return 0;
    sv_error_set(err, SV_EXIT_NO,
                 "cannot rewind to %" PRIu64 ": a promotion%s has changed the real tree since", seq,
                 seen.crossed ? " or its undoing" : "");
    return sv_error_remedy(err,
                           "%srewind to %" PRIu64 " or later; `sentvibe log --show PATH --at "
                           "%" PRIu64 "` prints a file as it was",
                           seen.crossed ? "" : "take it back with `sentvibe undo` first, or ",
                           seen.floor, seq);
}

static int by_path(const void *a, const void *b)
{
    return sv_path_compare(*(char *const *)a, *(char *const *)b);
}

void sv_rewind_survey_make(const sv_journal *then, const sv_journal *now, sv_rewind_survey *survey)
{
    SV_AUTO(sv_changes) old = {0};
    SV_AUTO(sv_changes) new = {0};
    sv_change other;
    *survey = (sv_rewind_survey){0};
    sv_changes_list(then, &old);
    sv_changes_list(now, &new);
    for (size_t i = 0; i < old.count; i++) {
        const sv_change *it = &old.items[i];
        bool touched = sv_changes_find(now, it->path, &other);
        if (!sv_version_looks_same(then, &it->now, touched ? &other.now : &it->base))
            sv_strings_add(sv_version_is_pruned(then, &it->now) ? &survey->pruned
                                                                : &survey->changed,
                           it->path);
    }
    for (size_t i = 0; i < new.count; i++) {
        const sv_change *it = &new.items[i];
        if (!sv_changes_find(then, it->path, &other) &&
            !sv_version_looks_same(then, &it->base, &it->now))
            sv_strings_add(&survey->changed, it->path);
    }
    if (survey->changed.count)
        qsort(survey->changed.items, survey->changed.count, sizeof(char *), by_path);
}

void sv_rewind_survey_free(sv_rewind_survey *survey)
{
    sv_strings_free(&survey->changed);
    sv_strings_free(&survey->pruned);
}
