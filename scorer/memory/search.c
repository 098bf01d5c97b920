/* A word counts for more the rarer it is and the shorter the field that has it. Work that has
 * all the words goes before work that has some, and what people decided or refused goes first
 * among equals. */
#include "scorer/memory/search.h"

#include <math.h>
#include <string.h>

#include "scorer/memory/words.h"

#define USUAL_FIELD_BYTES 200.0
#define LINE_RELEVANCE 40.0
#define PHRASE_FACTOR 1.5

static const struct {
    size_t offset;
    float weight;
} fields[] = {
    {offsetof(sv_work, title), 3},
    {offsetof(sv_work, symbols), 2.5F},
    {offsetof(sv_work, paths), 2},
    {offsetof(sv_work, detail), 1.5F},
};

static const double kind_factors[SV_WORK_KINDS] = {
    [SV_WORK_DECISION] = 2,   [SV_WORK_REJECTED] = 1.8, [SV_WORK_UNDONE] = 1.8,
    [SV_WORK_PROMOTED] = 1.1, [SV_WORK_COMMIT] = 1,
};

typedef struct {
    const char *text;
    sv_strings stems;
    sv_marks line;   /* the text as a line of a file */
    float *strength; /* for each work, of each stem */
    size_t *holders; /* for each stem, how many works have it */
} question;

static void question_free(question *self)
{
    sv_strings_free(&self->stems);
    sv_marks_free(&self->line);
    free(self->strength);
    free(self->holders);
}

static const char *field_of(const sv_work *work, size_t field)
{
    return *(const char *const *)((const char *)work + fields[field].offset);
}

static float strength_in(const sv_work *work, const char *stem)
{
    double best = 0;
    for (size_t i = 0; i < SV_COUNT(fields); i++) {
        const char *text = field_of(work, i);
        sv_word_match match = sv_words_find(text, stem);
        if (match)
            best = fmax(best, fields[i].weight * (match == SV_WORD_WHOLE ? 1 : 0.5) /
                                  sqrt(1 + (double)strlen(text) / USUAL_FIELD_BYTES));
    }
    return (float)best;
}

static void measure(question *self, const sv_works *works)
{
    size_t stems = self->stems.count;
    self->strength = sv_alloc((works->count * stems + 1) * sizeof *self->strength);
    self->holders = sv_alloc((stems + 1) * sizeof *self->holders);
    for (size_t i = 0; i < works->count; i++) {
        for (size_t j = 0; j < stems; j++) {
            self->strength[i * stems + j] = strength_in(&works->items[i], self->stems.items[j]);
            self->holders[j] += self->strength[i * stems + j] > 0;
        }
    }
}

static bool has_phrase(const question *self, const sv_work *work)
{
    for (size_t i = 0; i < SV_COUNT(fields); i++)
        if (strcasestr(field_of(work, i), self->text))
            return true;
    return false;
}

/* 0 for work that has under half of the words, and not the line. */
static double relevance(const question *self, const sv_works *works, size_t index)
{
    const sv_work *work = &works->items[index];
    size_t stems = self->stems.count;
    size_t found = 0;
    double sum = 0;
    for (size_t j = 0; j < stems; j++) {
        float strength = self->strength[index * stems + j];
        if (strength > 0) {
            found++;
            sum += strength * log(1 + (double)works->count / (double)self->holders[j]);
        }
    }
    sum = found && 2 * found >= stems ? sum * pow((double)found / (double)stems, 2) : 0;
    if (found == stems && has_phrase(self, work))
        sum = stems ? sum * PHRASE_FACTOR : 1;
    if (sv_sample_share(work->lines, &self->line, false) ||
        sv_sample_share(work->lines, &self->line, true))
        sum += LINE_RELEVANCE;
    return sum * kind_factors[work->kind];
}

static int compare_hits(const void *a, const void *b)
{
    const sv_hit *x = a;
    const sv_hit *y = b;
    if (x->relevance != y->relevance)
        return x->relevance < y->relevance ? 1 : -1;
    if (x->work->seconds != y->work->seconds)
        return x->work->seconds < y->work->seconds ? 1 : -1;
    return (x->work > y->work) - (x->work < y->work);
}

static void add_decisions(sv_works *works, const sv_memory *memory)
{
    for (size_t i = 0; i < memory->count; i++) {
        const sv_decision *decision = &memory->items[i];
        sv_work *work = sv_works_append(works, SV_WORK_DECISION);
        work->id = sv_strings_take(&works->owned, sv_format("%d", decision->id));
        work->title = decision->text;
        work->detail = sv_strings_take(
            &works->owned, sv_format("%s\n%s", decision->forbid ?: "", decision->require ?: ""));
        work->paths = decision->in ?: "";
    }
}

int sv_search_run(int project, const char *project_path, int project_state, const char *query,
                  sv_search *search, sv_error *err)
{
    *search = (sv_search){0};
    sv_works *works = &search->works;
    if (sv_memory_load(project, &search->memory, err) < 0)
        return -1;
    add_decisions(works, &search->memory);
    if (sv_works_add_history(works, project_state, err) < 0)
        return -1;
    sv_works_add_commits(works, project_path, project_state, SV_COMMITS_THOROUGH);

    SV_AUTO(question) asked = {.text = query};
    SV_AUTO(sv_lines) lines = {0};
    sv_words_stem(query, &asked.stems);
    sv_lines_split(query, strlen(query), &lines);
    sv_marks_add_lines(&asked.line, &lines, true);
    sv_marks_settle(&asked.line);
    measure(&asked, works);
    for (size_t i = 0; i < works->count; i++) {
        double value = relevance(&asked, works, i);
        if (value > 0)
            *SV_APPEND(search->hits, search->total) =
                (sv_hit){&works->items[i],
                         i < search->memory.count ? &search->memory.items[i] : NULL, value};
    }
    if (search->total)
        qsort(search->hits, search->total, sizeof *search->hits, compare_hits);
    search->count = SV_MIN(search->total, SV_SEARCH_MAX_HITS);
    return 0;
}

static void add_names(cJSON *object, const char *key, const char *names)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    for (const char *end; (end = strchr(names, '\n')); names = end + 1) {
        SV_AUTO_FREE char *name = sv_memdup(names, (size_t)(end - names));
        cJSON_AddItemToArray(list, sv_json_text(name));
    }
}

static void add_optional(cJSON *object, const char *key, const char *text)
{
    sv_json_add_text(object, key, *text ? text : NULL);
}

static cJSON *work_to_json(const sv_work *work)
{
    bool commit = work->kind == SV_WORK_COMMIT;
    cJSON *json = cJSON_CreateObject();
    add_optional(json, "text", work->title);
    add_optional(json, commit ? "body" : "reason", work->detail);
    if (commit) {
        sv_json_add_text(json, "commit", work->id);
        add_optional(json, "revertedBy", work->reverted_by);
    }
    add_optional(json, "date", sv_work_date(work).text);
    add_names(json, "paths", work->paths);
    add_names(json, "symbols", work->symbols);
    return json;
}

void sv_search_to_json(const sv_search *search, cJSON *object)
{
    cJSON *results = cJSON_AddArrayToObject(object, "results");
    cJSON_AddNumberToObject(object, "total", (double)search->total);
    cJSON *decisions = cJSON_AddArrayToObject(object, "decisions");
    for (size_t i = 0; i < search->count; i++) {
        const sv_hit *hit = &search->hits[i];
        cJSON *json = hit->decision ? sv_decision_to_json(hit->decision) : work_to_json(hit->work);
        sv_json_add_text(json, "kind", sv_work_names[hit->work->kind]);
        cJSON_AddNumberToObject(json, "relevance", round(hit->relevance * 100) / 100);
        cJSON_AddItemToArray(results, json);
        if (hit->decision)
            cJSON_AddItemToArray(decisions, sv_decision_to_json(hit->decision));
    }
}

void sv_search_free(sv_search *search)
{
    free(search->hits);
    sv_works_free(&search->works);
    sv_memory_free(&search->memory);
}
