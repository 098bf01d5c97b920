#include "gate/history/tally.h"

#include <string.h>

#include "lib/json.h"
#include "scorer/wording.h"

/* A note is printed without spaces, and a quote within a string has a backslash before it, so
 * none of these can be a part of what an agent wrote. */
#define CANDIDATE "\"candidate\":\""
#define HAS_MEMO ",\"memo\":{"
#define BY_PERSON ",\"how\":\"review\""
#define WHOLE ",\"whole\":true"

sv_hash_text sv_note_candidate(const char *text)
{
    sv_hash_text hash = {0};
    const char *at = text ? strstr(text, CANDIDATE) : NULL;
    if (at) {
        at += strlen(CANDIDATE);
        memcpy(hash.text, at, SV_MIN(strcspn(at, "\""), sizeof hash.text - 1));
    }
    return hash;
}

static void stint_free(sv_stint *stint)
{
    free(stint->latest);
    sv_strings_free(&stint->denied_paths);
    sv_strings_free(&stint->denied_commands);
    *stint = (sv_stint){0};
}

static void observe_submission(sv_tally *tally, const char *text)
{
    sv_stint *stint = &tally->stint;
    tally->count++;
    tally->last = sv_note_candidate(text);
    tally->last_by_person = strstr(text, BY_PERSON);
    stint->attempts += !tally->last_by_person;
    if (!strstr(text, HAS_MEMO))
        return;
    free(stint->latest);
    stint->latest = sv_strdup(text);
}

static void add_example(sv_strings *examples, const char *text)
{
    SV_AUTO_FREE char *line =
        text && examples->count < SV_TALLY_PATHS ? sv_wording_clip(text, SV_TALLY_PATH_SIZE) : NULL;
    if (line)
        sv_strings_add_once(examples, line);
}

static void observe_denial(sv_stint *stint, const sv_record *record)
{
    stint->denied++;
    if (record->path) {
        add_example(&stint->denied_paths, record->path);
    } else if (stint->denied_commands.count < SV_TALLY_PATHS) {
        SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text);
        add_example(&stint->denied_commands, sv_json_get_text(note, "operation"));
    }
}

/* What a person left pending keeps its past. */
static void observe_promotion(sv_tally *tally, const char *text)
{
    stint_free(&tally->landed);
    if (strstr(text, WHOLE)) {
        tally->landed = tally->stint;
        tally->stint = (sv_stint){0};
    }
    tally->stint.attempts = 0;
}

static void observe_undo(sv_tally *tally)
{
    sv_stint *stint = &tally->stint;
    stint->attempts += tally->landed.attempts;
    stint->denied += tally->landed.denied;
    for (size_t i = 0; i < tally->landed.denied_paths.count; i++)
        add_example(&stint->denied_paths, tally->landed.denied_paths.items[i]);
    for (size_t i = 0; i < tally->landed.denied_commands.count; i++)
        add_example(&stint->denied_commands, tally->landed.denied_commands.items[i]);
    if (!stint->latest)
        stint->latest = SV_STEAL(tally->landed.latest);
    stint_free(&tally->landed);
}

void sv_tally_observe(sv_tally *tally, const sv_record *record)
{
    if (record->seq <= tally->seq)
        return;
    tally->seq = record->seq;
    const char *text = record->text ?: "";
    if (record->op == SV_OP_REJECT || record->op == SV_OP_UNDO)
        tally->refused = sv_note_candidate(text);
    if (record->op == SV_OP_REJECT || record->op == SV_OP_PROMOTE)
        tally->last_by_person = false;
    if (record->op == SV_OP_SUBMIT)
        observe_submission(tally, text);
    else if (record->op == SV_OP_DENIED)
        observe_denial(&tally->stint, record);
    else if (record->op == SV_OP_PROMOTE)
        observe_promotion(tally, text);
    else if (record->op == SV_OP_UNDO)
        observe_undo(tally);
    /* A failure that was thrown away with its change was not fixed. */
    else if (record->op == SV_OP_DISCARD && !*(record->path ?: ""))
        free(SV_STEAL(tally->stint.latest));
}

void sv_tally_free(sv_tally *tally)
{
    stint_free(&tally->stint);
    stint_free(&tally->landed);
    *tally = (sv_tally){0};
}
