#include "gate/history/memo.h"

#include <string.h>
#include <sys/stat.h>

#include "lib/text.h"
#include "scorer/source/language.h"
#include "scorer/wording.h"

#define MAX_TESTS 32
#define MAX_INTENT 2000
#define HASH_DIGITS 16
/* Where the state and the path stand in a line of `tests`. */
#define STATE_AT (HASH_DIGITS + 1)
#define PATH_AT (STATE_AT + 2)

static const struct {
    const char *key;
    size_t offset;
} counters[] = {
    {"candidates", offsetof(sv_memo, candidates)}, {"edits", offsetof(sv_memo, edits)},
    {"repeats", offsetof(sv_memo, repeats)},       {"returns", offsetof(sv_memo, returns)},
    {"flukes", offsetof(sv_memo, flukes)},         {"rewordings", offsetof(sv_memo, rewordings)},
};

char *sv_memo_intent(const sv_verdict *verdict)
{
    const char *intent = verdict->intent;
    if (intent && strlen(intent) > MAX_INTENT)
        return sv_wording_clip(intent, MAX_INTENT);
    return intent ? sv_text_to_utf8(intent, strlen(intent)) : NULL;
}

static sv_memo_step *add_step(sv_memo *memo, size_t number, const char *candidate)
{
    if (memo->trail_count == SV_MEMO_TRAIL)
        memmove(memo->trail, memo->trail + 1, --memo->trail_count * sizeof *memo->trail);
    sv_memo_step *step = &memo->trail[memo->trail_count++];
    *step = (sv_memo_step){.number = number};
    memcpy(step->candidate, candidate, strnlen(candidate, sizeof step->candidate - 1));
    return step;
}

void sv_memo_read(const cJSON *note, sv_memo *memo)
{
    const cJSON *json = cJSON_GetObjectItem(note, "memo");
    for (const cJSON *item = sv_json_get_first(json, "trail"); item; item = item->next)
        add_step(memo, sv_json_get_count(item, "number"), sv_json_get_string(item, "hash"))->score =
            (int)SV_MIN(sv_json_get_count(item, "score"), 100U);
    for (size_t i = 0; i < SV_COUNT(counters); i++)
        *(size_t *)((char *)memo + counters[i].offset) = sv_json_get_count(json, counters[i].key);
    sv_faults_from_json(cJSON_GetObjectItem(json, "faults"), &memo->faults);
    sv_faults_from_json(cJSON_GetObjectItem(json, "earlierFaults"), &memo->earlier_faults);
    memo->failed = sv_json_get_bool(json, "failed");
    sv_json_get_strings(json, "tests", &memo->tests);
    sv_json_get_strings(json, "edited", &memo->edited);
    memo->more_tests = sv_strdup(sv_json_get_text(json, "moreTests"));
    memo->just_edited = sv_strdup(sv_json_get_text(json, "justEdited"));
}

cJSON *sv_memo_to_json(const sv_memo *memo)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *trail = cJSON_AddArrayToObject(json, "trail");
    for (size_t i = 0; i < memo->trail_count; i++) {
        cJSON *item = sv_json_append_object(trail);
        cJSON_AddNumberToObject(item, "number", (double)memo->trail[i].number);
        cJSON_AddNumberToObject(item, "score", memo->trail[i].score);
        sv_json_add_text(item, "hash", memo->trail[i].candidate);
    }
    for (size_t i = 0; i < SV_COUNT(counters); i++) {
        size_t count = *(const size_t *)((const char *)memo + counters[i].offset);
        cJSON_AddNumberToObject(json, counters[i].key, (double)count);
    }
    cJSON_AddItemToObject(json, "faults", sv_faults_to_json(&memo->faults));
    cJSON_AddItemToObject(json, "earlierFaults", sv_faults_to_json(&memo->earlier_faults));
    cJSON_AddBoolToObject(json, "failed", memo->failed);
    sv_json_add_strings(json, "tests", &memo->tests);
    sv_json_add_strings(json, "edited", &memo->edited);
    sv_json_add_text(json, "moreTests", memo->more_tests);
    sv_json_add_text(json, "justEdited", memo->just_edited);
    return json;
}

/* Returns the hash of those that did not fit, or NULL. */
static char *list_tests(const sv_candidate *candidate, sv_strings *tests)
{
    size_t count = 0;
    sv_hasher rest;
    sv_hasher_start(&rest);
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        sv_role role = sv_role_detect(entry->path, NULL);
        if ((role != SV_ROLE_TEST && role != SV_ROLE_FIXTURE) ||
            S_ISDIR(entry->after.mode ?: entry->before.mode))
            continue;
        SV_AUTO_FREE char *path = sv_wording_clip(entry->path, SV_TALLY_PATH_SIZE);
        SV_AUTO_FREE char *line =
            sv_format("%.*s %c %s", HASH_DIGITS, sv_hash_format(&entry->after.hash).text,
                      entry->before.mode ? 'M' : 'A', path);
        if (count++ < MAX_TESTS)
            sv_strings_add(tests, line);
        else
            sv_hasher_add_text(&rest, line);
    }
    sv_hash hash = sv_hasher_finish(&rest);
    return count > MAX_TESTS ? sv_memdup(sv_hash_format(&hash).text, HASH_DIGITS) : NULL;
}

static void note_edit(sv_memo *memo, const char *path)
{
    if (!memo->just_edited)
        memo->just_edited = sv_strdup(path);
    if (memo->edited.count < SV_TALLY_PATHS)
        sv_strings_add_once(&memo->edited, path);
}

/* A file that is new to both the project and the earlier candidate is no edit: adding is free. */
static void find_edits(sv_memo *memo, const sv_strings *tests, const char *more)
{
    for (size_t i = 0; i < memo->tests.count; i++)
        if (strlen(memo->tests.items[i]) > PATH_AT &&
            !sv_strings_contain(tests, memo->tests.items[i]))
            note_edit(memo, memo->tests.items[i] + PATH_AT);
    for (size_t i = 0; i < tests->count; i++)
        if (tests->items[i][STATE_AT] == 'M' && !sv_strings_contain(&memo->tests, tests->items[i]))
            note_edit(memo, tests->items[i] + PATH_AT);
    if (!memo->just_edited && strcmp(memo->more_tests ?: "", more ?: "") != 0)
        note_edit(memo, "one of many test files");
    memo->edits += memo->just_edited != NULL;
}

static void compare_tests(sv_memo *memo, const sv_candidate *candidate)
{
    sv_strings tests = {0};
    char *more = list_tests(candidate, &tests);
    free(SV_STEAL(memo->just_edited));
    if (memo->failed)
        find_edits(memo, &tests, more);
    sv_strings_free(&memo->tests);
    free(memo->more_tests);
    memo->tests = tests;
    memo->more_tests = more;
}

static bool tests_fail(const sv_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (report->findings[i].component == SV_COMPONENT_TESTS &&
            report->findings[i].cap == SV_CAP_SANDBOX)
            return true;
    return false;
}

static void begin_candidate(sv_memo *memo, const sv_verdict *verdict, const char *hash,
                            size_t number)
{
    memo->returns += memo->same_as != 0;
    memo->candidates++;
    add_step(memo, number, hash);
    compare_tests(memo, &verdict->candidate);
    sv_faults_free(&memo->earlier_faults);
    memo->earlier_faults = memo->faults;
    memo->faults = (sv_faults){0};
}

/* Submitting what was only scored, or handing it to a person, is the usual way and no insisting. */
static void repeat_candidate(sv_memo *memo, const cJSON *note, const sv_verdict *verdict,
                             const char *how)
{
    const char *intent = sv_json_get_text(note, "intent");
    bool was_held = strcmp(sv_json_get_string(note, "outcome"), "held") == 0;
    memo->repeats += was_held && strcmp(sv_json_get_string(note, "how"), how) == 0 &&
                     (!verdict->asked_review || sv_json_get_bool(note, "askedReview"));
    SV_AUTO_FREE char *now = sv_memo_intent(verdict);
    memo->rewordings +=
        was_held && !verdict->asked_review && intent && now && strcmp(intent, now) != 0;
    memo->flukes += memo->failed && verdict->report.score >= SV_SCORE_REVIEWABLE;
    sv_faults_free(&memo->faults);
}

void sv_memo_advance(sv_memo *memo, const cJSON *note, const sv_verdict *verdict, const char *how,
                     size_t number)
{
    sv_hash_text hash = sv_hash_format(&verdict->candidate.hash);
    for (size_t i = 0; i < memo->trail_count; i++) {
        if (strncmp(memo->trail[i].candidate, hash.text, HASH_DIGITS) == 0) {
            memo->same_as = memo->trail[i].number;
            memo->repeated = i + 1 == memo->trail_count;
        }
    }
    if (memo->repeated)
        repeat_candidate(memo, note, verdict, how);
    else
        begin_candidate(memo, verdict, hash.text, number);
    memo->trail[memo->trail_count - 1].score = verdict->report.score;
    sv_faults_find(&verdict->report, &memo->earlier_faults, &memo->faults);
    /* A candidate that is too broken to test has not made up for the failure before it. */
    memo->failed =
        tests_fail(&verdict->report) || (memo->failed && memo->faults.of[SV_FAULT_TEST].carried);
}

void sv_memo_free(sv_memo *memo)
{
    sv_faults_free(&memo->faults);
    sv_faults_free(&memo->earlier_faults);
    sv_strings_free(&memo->tests);
    sv_strings_free(&memo->edited);
    free(memo->more_tests);
    free(memo->just_edited);
    *memo = (sv_memo){0};
}
