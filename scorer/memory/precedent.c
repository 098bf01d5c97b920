/* memoryConsistency: the earlier work that a change repeats, takes back or resembles. */
#include <string.h>

#include "lib/clock.h"
#include "scorer/memory/catalog.h"
#include "scorer/memory/words.h"
#include "scorer/memory/work.h"

#define RECENT_SECONDS (14LL * 24 * 3600)
#define SAME 80 /* percent of an earlier change's lines */
#define ALIKE 60
#define RELATED 30
#define MIN_LINES 3       /* fewer could be in any change */
#define MIN_PART_BYTES 60 /* and so could a shorter share of one */
#define MIN_COPY_BYTES 10 /* but not as the whole of a new file */
#define MAX_QUOTED_BYTES 100

typedef struct {
    const sv_study *study;
    sv_imprint imprint;
    sv_marks *gains; /* for each specimen, the lines that it adds */
    sv_strings aim;  /* the stems of the intent */
} subject;

static void subject_free(subject *self)
{
    for (size_t i = 0; self->gains && i < self->study->count; i++)
        sv_marks_free(&self->gains[i]);
    free(self->gains);
    sv_imprint_free(&self->imprint);
    sv_strings_free(&self->aim);
}

static const sv_marks *gains_of(subject *self, size_t index)
{
    if (!self->gains) {
        self->gains = sv_alloc(self->study->count * sizeof *self->gains);
        for (size_t i = 0; i < self->study->count; i++) {
            sv_marks_add_lines(&self->gains[i], &self->study->specimens[i].diff.added, true);
            sv_marks_settle(&self->gains[i]);
        }
    }
    return &self->gains[index];
}

/* The first of the work's listed paths that the change has too, or NULL. */
static const char *shared_path(const subject *self, const sv_work *work)
{
    for (const char *at = work->paths, *end; (end = strchr(at, '\n')); at = end + 1) {
        SV_AUTO_FREE char *path = sv_memdup(at, (size_t)(end - at));
        const sv_specimen *specimen = sv_map_get(&self->study->by_path, path);
        if (specimen)
            return specimen->path;
    }
    return NULL;
}

static bool shares_path(const subject *self, const sv_work *work)
{
    const char *sample = sv_json_get_text(work->entry, "pathMarks");
    return sample ? sv_sample_share(sample, &self->imprint.path_marks, false) > 0
                  : shared_path(self, work) != NULL;
}

/* Whether two thirds of the words of both are the same, and at least `least`. */
static bool shares_aim(const subject *self, const sv_work *work, size_t least)
{
    SV_AUTO(sv_strings) theirs = {0};
    size_t shared = 0;
    if (self->aim.count >= least)
        sv_words_stem(work->title, &theirs);
    for (size_t i = 0; i < theirs.count; i++)
        shared += sv_strings_contain(&self->aim, theirs.items[i]);
    return shared >= least && 3 * shared >= self->aim.count + theirs.count;
}

static bool shares_symbols(const subject *self, const sv_work *work)
{
    size_t shared = sv_names_shared(work->symbols, sv_buf_text(&self->imprint.symbols));
    return shared && 2 * shared > sv_names_shared(work->symbols, work->symbols);
}

/* The path that brings back one file's share of a refused change, or NULL. */
static const char *repeated_part(subject *self, const cJSON *part)
{
    const char *sample = sv_json_get_string(part, "lines");
    double bytes = sv_json_get_number(part, "bytes", 0);
    bool telling = sv_sample_count(sample) >= MIN_LINES && bytes >= MIN_PART_BYTES;
    if (bytes < MIN_COPY_BYTES || sv_sample_share(sample, &self->imprint.lines, false) < SAME)
        return NULL;
    for (size_t i = 0; i < self->study->count; i++) {
        const sv_specimen *specimen = &self->study->specimens[i];
        const sv_marks *gains = gains_of(self, i);
        bool copy = sv_json_get_bool(part, "new") && !specimen->origin->mode &&
                    (bytes >= MIN_PART_BYTES || gains->count <= 2 * sv_sample_count(sample));
        if ((telling || copy) && sv_sample_share(sample, gains, false) >= SAME)
            return specimen->path;
    }
    return NULL;
}

/* A line or two count only in the same file. The same intent or the same symbols there make a
 * looser likeness enough. */
static bool repeats(subject *self, const sv_work *work, const char **path)
{
    for (const cJSON *part = sv_json_get_first(work->entry, "parts"); part; part = part->next)
        if ((*path = repeated_part(self, part)))
            return true;
    int lines = sv_sample_share(work->lines, &self->imprint.lines, false);
    if (lines < ALIKE)
        return false;
    *path = shared_path(self, work);
    if (!shares_path(self, work))
        return lines >= SAME && work->line_count >= MIN_LINES;
    return lines >= SAME || shares_aim(self, work, 1) || shares_symbols(self, work);
}

static bool reverts(const subject *self, const sv_work *work)
{
    return shares_path(self, work) &&
           sv_sample_share(work->lines, &self->imprint.lines, true) >= SAME;
}

static bool report_refusal(subject *self, const sv_work *work)
{
    const char *path = NULL;
    if (work->kind == SV_WORK_PROMOTED || !repeats(self, work, &path))
        return false;
    sv_report_add(self->study->report, &sv_memory_rules[SV_MEMORY_REPEATS_REFUSED], path, 0,
                  "repeats a change that a person %s%s%s",
                  work->kind == SV_WORK_UNDONE ? "undid" : "rejected", *work->detail ? ": " : "",
                  work->detail);
    return true;
}

static bool report_reversal(subject *self, const sv_work *work)
{
    if (work->kind != SV_WORK_PROMOTED ||
        sv_time_split(sv_time_now()).tv_sec - work->seconds > RECENT_SECONDS ||
        !reverts(self, work))
        return false;
    sv_report_add(self->study->report, &sv_memory_rules[SV_MEMORY_REVERTS_PROMOTION],
                  shared_path(self, work), 0, "reverts a recent promotion%s%.*s",
                  *work->title ? ": " : "", MAX_QUOTED_BYTES, work->title);
    return true;
}

static bool report_latest(subject *self, const sv_works *works, size_t count,
                          bool (*report)(subject *self, const sv_work *work))
{
    while (count-- > 0)
        if (report(self, &works->items[count]))
            return true;
    return false;
}

/* 0 unless the two are really alike; then the higher, the more worth citing. What went wrong
 * before is worth most, and counts even as a small part of the change. */
static int likeness(const subject *self, const sv_work *work)
{
    bool failed =
        *work->reverted_by || work->kind == SV_WORK_REJECTED || work->kind == SV_WORK_UNDONE;
    bool in_place = shares_path(self, work);
    int lines = sv_sample_share(work->lines, &self->imprint.lines, false);
    size_t common = work->line_count * (size_t)lines / 100;
    bool weighty = common >= MIN_LINES && 100 * common >= RELATED * self->imprint.lines.count;
    bool alike = (lines >= ALIKE && weighty) ||
                 (in_place && failed && lines >= (common >= MIN_LINES ? ALIKE : 100)) ||
                 (in_place && (failed || lines >= RELATED) && shares_symbols(self, work)) ||
                 (in_place && shares_aim(self, work, failed ? 2 : 3));
    return alike ? 1 + lines + 100 * failed : 0;
}

static void describe(const sv_work *work, sv_buf *out)
{
    if (work->kind == SV_WORK_COMMIT)
        sv_buf_printf(out, "commit %.*s of ", SV_WORK_SHORT_ID, work->id);
    else
        sv_buf_printf(out, "a change that was %s on ", sv_work_names[work->kind]);
    sv_buf_add_text(out, sv_work_date(work).text);
    if (*work->title)
        sv_buf_printf(out, ", \"%.*s\"", MAX_QUOTED_BYTES, work->title);
    if (*work->reverted_by)
        sv_buf_printf(out, ", which commit %.*s reverted", SV_WORK_SHORT_ID, work->reverted_by);
    if (work->kind != SV_WORK_COMMIT && *work->detail)
        sv_buf_printf(out, ": %s", work->detail);
}

static void cite(const subject *self, const sv_work *work)
{
    static const char *const kinds[] = {[SV_WORK_PROMOTED] = "promotion",
                                        [SV_WORK_REJECTED] = "rejection",
                                        [SV_WORK_UNDONE] = "undo",
                                        [SV_WORK_COMMIT] = "commit"};
    const char *path = shared_path(self, work);
    SV_AUTO(sv_buf) text = {0};
    describe(work, &text);
    sv_report_add(self->study->report, &sv_memory_rules[SV_MEMORY_SIMILAR_WORK], path, 0,
                  "resembles %s", sv_buf_text(&text));

    SV_AUTO(sv_buf) how = {0};
    int lines = sv_sample_share(work->lines, &self->imprint.lines, false);
    if (lines >= RELATED)
        sv_buf_printf(&how, "%d%% of its lines are in this change", lines);
    else
        sv_buf_add_text(&how, shares_symbols(self, work) ? "it has the same symbols"
                                                         : "it had a like aim");
    if (path)
        sv_buf_printf(&how, "; it changed %s too", path);
    if (*work->reverted_by)
        sv_buf_printf(&how, "; commit %.*s reverted it", SV_WORK_SHORT_ID, work->reverted_by);
    bool refused = work->kind == SV_WORK_REJECTED || work->kind == SV_WORK_UNDONE;
    sv_report_cite(self->study->report, kinds[work->kind], work->id, work->seconds,
                   refused && *work->detail ? work->detail : work->title, how.data);
}

static void cite_likest(const subject *self, const sv_works *works, size_t from, size_t until)
{
    const sv_work *best = NULL;
    int most = 0;
    for (size_t i = from; i < until; i++) {
        int value = likeness(self, &works->items[i]);
        if (value > most || (best && value == most && works->items[i].seconds > best->seconds)) {
            most = value;
            best = &works->items[i];
        }
    }
    if (best)
        cite(self, best);
}

int sv_study_check_history(const sv_study *study, sv_error *err)
{
    const sv_score_input *input = study->input;
    SV_AUTO(sv_works) works = {0};
    if (sv_works_add_history(&works, input->project_state, err) < 0)
        return -1;
    size_t remembered = works.count;
    bool cites = !sv_report_is_off(study->report, &sv_memory_rules[SV_MEMORY_SIMILAR_WORK]);
    if (cites)
        sv_works_add_commits(&works, input->project_path, input->project_state, SV_COMMITS_QUICK);
    if (!works.count)
        return 0;

    SV_AUTO(subject) self = {.study = study};
    sv_imprint_take(&self.imprint, study);
    sv_words_stem(input->intent ?: "", &self.aim);
    bool repeated = report_latest(&self, &works, remembered, report_refusal);
    bool reversed = report_latest(&self, &works, remembered, report_reversal);
    if (cites && !repeated && !reversed)
        cite_likest(&self, &works, 0, remembered);
    cite_likest(&self, &works, remembered, works.count);
    return 0;
}
