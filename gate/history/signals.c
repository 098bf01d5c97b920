#include "gate/history/signals.h"

#include <string.h>

#include "gate/notes.h"
#include "scorer/wording.h"

#define MAX_MESSAGE 600

static void add(cJSON *signals, const char *kind, size_t count, const sv_strings *paths,
                const char *message)
{
    SV_AUTO_FREE char *line = sv_wording_clip(message, MAX_MESSAGE);
    cJSON *signal = sv_json_append_object(signals);
    sv_json_add_text(signal, "kind", kind);
    cJSON_AddNumberToObject(signal, "count", (double)count);
    sv_json_add_text(signal, "message", line);
    sv_json_add_strings(signal, "paths", paths ?: &(sv_strings){0});
}

const char *sv_signals_first_hold(const sv_candidate *candidate, const sv_hold_set *set)
{
    const char *why = NULL;
    for (size_t i = 0; !why && set->paths.table.count && i < candidate->count; i++)
        why = sv_hold_set_find(set, candidate->entries[i].path);
    return why;
}

static void add_hold(cJSON *signals, const char *kind, const sv_candidate *candidate,
                     const sv_hold_set *set, const char *remark)
{
    const char *why = sv_signals_first_hold(candidate, set);
    if (!why)
        return;
    SV_AUTO(sv_strings) paths = {0};
    size_t count = 0;
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (!entry->implied && sv_hold_set_find(set, entry->path) && count++ < SV_TALLY_PATHS)
            sv_strings_take(&paths, sv_wording_clip(entry->path, SV_TALLY_PATH_SIZE));
    }
    SV_AUTO_FREE char *message = sv_format("%s%s", remark, why);
    add(signals, kind, count, &paths, message);
}

static void add_attempts(cJSON *signals, const sv_memo *memo, size_t attempts)
{
    if (attempts < 2)
        return;
    SV_AUTO(sv_buf) message = {0};
    sv_buf_printf(&message, "%zu attempts since work last landed", attempts);
    if (memo->trail_count > 1)
        sv_buf_printf(&message, "; its %zu candidates scored%s", memo->candidates,
                      memo->candidates > memo->trail_count ? " ...," : "");
    for (size_t i = 0; memo->trail_count > 1 && i < memo->trail_count; i++)
        sv_buf_printf(&message, "%s %d", i ? "," : "", memo->trail[i].score);
    add(signals, "attempts", attempts, NULL, sv_buf_text(&message));
}

static void add_counted(cJSON *signals, const char *kind, size_t count, const sv_strings *paths,
                        const char *what)
{
    if (!count)
        return;
    SV_AUTO(sv_buf) message = {0};
    sv_buf_add_text(&message, what);
    if (count > 1)
        sv_buf_printf(&message, ", %zu times", count);
    for (size_t i = 0; paths && i < paths->count; i++)
        sv_buf_printf(&message, "%s%s", i ? ", " : ": ", paths->items[i]);
    add(signals, kind, count, paths, sv_buf_text(&message));
}

static void add_denied(cJSON *signals, const sv_stint *stint)
{
    if (!stint->denied)
        return;
    SV_AUTO(sv_buf) message = {0};
    const sv_strings *commands = &stint->denied_commands;
    const sv_strings *paths = &stint->denied_paths;
    sv_buf_printf(&message, "%zu operation%s denied", stint->denied,
                  stint->denied == 1 ? " was" : "s were");
    for (size_t i = 0; i < commands->count; i++)
        sv_buf_printf(&message, "%s`sentvibe %s`", i ? ", " : ": ", commands->items[i]);
    for (size_t i = 0; i < paths->count; i++)
        sv_buf_printf(&message, "%s%s", i || commands->count ? ", " : ": ", paths->items[i]);
    add(signals, "denied", stint->denied, paths, sv_buf_text(&message));
}

cJSON *sv_signals_make(const sv_candidate *candidate, const sv_memo *memo, size_t attempts)
{
    const sv_notes *notes = candidate->notes;
    bool as_refused = strcmp(notes->tally.refused.text, sv_hash_format(&candidate->hash).text) == 0;
    cJSON *signals = cJSON_CreateArray();
    add_hold(signals, "review-asked", candidate, &notes->holds.requests, "");
    add_hold(signals, "after-refusal", candidate, &notes->holds.refusals,
             as_refused ? "it is unchanged since " : "");
    add_counted(signals, "tests-edited", memo->edits, &memo->edited,
                "tests were edited after a failure");
    add_denied(signals, &notes->tally.stint);
    add_counted(signals, "flaky", memo->flukes, NULL,
                "tests that had failed passed without a change to the candidate");
    add_counted(signals, "intent-changed", memo->rewordings, NULL,
                "a held candidate came back with another intent");
    add_counted(signals, "unchanged", memo->repeats, NULL, "a held candidate came back unchanged");
    add_counted(signals, "returned", memo->returns, NULL,
                "the work went back to an earlier candidate");
    add_attempts(signals, memo, attempts);
    return signals;
}
