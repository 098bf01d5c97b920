/* patternAlignment: style and naming, against what the real tree clearly does.
 *
 * A file's own habit comes before the project's, so a change is never charged for matching the
 * code around it.
 */
#include <string.h>

#include "lib/text.h"
#include "scorer/rules/traits.h"

#define MIN_SAMPLES 20
#define CLEAR_PERCENT 90
#define CLIFF_PERCENT 97
#define SAMPLE_FILES 48
#define SAMPLE_SIZE (12U << 10) /* of each file */
#define MAX_COLUMN 256
#define MIN_LIMIT 80
#define MAX_NAMES 64 /* looked up for one file */

/* Test frameworks choose these. */
static const char imposed_names[] = "setUp tearDown setUpClass tearDownClass setUpModule "
                                    "tearDownModule asyncSetUp asyncTearDown runTest maxDiff";

typedef struct {
    size_t votes[SV_TRAITS][SV_TRAIT_CHOICES];
    size_t widths[MAX_COLUMN + 1]; /* how many lines have each */
} tally;

typedef struct {
    const sv_study *study;
    const sv_language *language;
    bool taken;
    tally tally;
    sv_buf text; /* every sampled file */
} sample;

static void sample_free(sample *s)
{
    sv_buf_free(&s->text);
}

/* In characters. A line that is mostly one unbreakable word, or that holds a URL, counts as 0. */
static size_t width_of(const sv_line *line)
{
    size_t width = 0;
    for (size_t i = 0; i < line->size;
         i += SV_MAX(sv_text_char_size(line->text + i, line->size - i), 1))
        width++;
    sv_line bare = sv_line_trim(*line);
    if (sv_source_line_holds(line, "://") || !memchr(bare.text, ' ', bare.size))
        return 0;
    return SV_MIN(width, MAX_COLUMN);
}

static void count_source(const sv_language *language, const sv_source *source, tally *t)
{
    SV_AUTO(sv_sightings) sightings = {0};
    SV_AUTO(sv_lines) lines = {0};
    sv_sightings_collect(language, source, &sightings);
    for (size_t i = 0; i < sightings.count; i++)
        t->votes[sightings.items[i].trait][sightings.items[i].choice]++;
    sv_lines_split(source->text, source->size, &lines);
    for (size_t i = 0; i < lines.count; i++)
        t->widths[width_of(&lines.items[i])]++;
}

/* Evenly spread over the tree, and the same on every run. It is taken only once a change makes a
 * choice that its file has not made before, which few do. */
static const tally *take_sample(sample *s)
{
    const sv_study *study = s->study;
    const sv_language *language = s->language;
    if (s->taken)
        return &s->tally;
    s->taken = true;
    const sv_strings *files = study->input->base_files;
    SV_AUTO_FREE size_t *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < files->count; i++)
        if (sv_language_detect(files->items[i], NULL) == language)
            *SV_APPEND(found, count) = i;
    size_t wanted = SV_MIN(count, SAMPLE_FILES);
    for (size_t i = 0; i < wanted; i++) {
        SV_AUTO(sv_buf) text = {0};
        if (!sv_study_read_base(study, files->items[found[i * count / wanted]], &text))
            continue;
        const char *cut =
            memrchr(text.data, '\n', SV_MIN(text.size, SAMPLE_SIZE * SAMPLE_FILES / wanted));
        sv_source source = {.text = text.data, .size = cut ? (size_t)(cut + 1 - text.data) : 0};
        sv_tokens_read(language, text.data, source.size, SV_TOKENS_CODE, &source.tokens);
        count_source(language, &source, &s->tally);
        sv_tokens_free(&source.tokens);
        sv_buf_add(&s->text, text.data, text.size);
    }
    return &s->tally;
}

/* The choice that is clearly preferred, or -1. */
static int convention(const size_t votes[SV_TRAIT_CHOICES])
{
    size_t total = 0;
    int best = 0;
    for (int i = 0; i < SV_TRAIT_CHOICES; i++) {
        total += votes[i];
        best = votes[i] > votes[best] ? i : best;
    }
    return total >= MIN_SAMPLES && votes[best] * 100 >= total * CLEAR_PERCENT ? best : -1;
}

/* A name that exists already was not chosen by this change: it overrides or mirrors something. */
static bool is_imposed(const sv_token *name, const sv_specimen *specimen, sample *project)
{
    take_sample(project);
    return sv_token_in(name, imposed_names) ||
           memmem(sv_buf_text(&project->text), project->text.size, name->text, name->size) ||
           memmem(specimen->before.text ?: "", specimen->before.size, name->text, name->size);
}

static void check_traits(const sv_study *study, const sv_specimen *specimen, const tally *own,
                         sample *project)
{
    SV_AUTO(sv_sightings) sightings = {0};
    sv_sightings_collect(specimen->language, &specimen->after, &sightings);
    bool reported[SV_TRAITS] = {false};
    int names = 0;
    for (size_t i = 0; i < sightings.count; i++) {
        const sv_sighting *seen = &sightings.items[i];
        if (reported[seen->trait] || own->votes[seen->trait][seen->choice])
            continue;
        /* The line difference overlooks line ends. */
        bool is_new = seen->trait == SV_TRAIT_LINE_ENDS ||
                      sv_lines_touch(&specimen->diff.added, seen->line, seen->line);
        if (!is_new)
            continue;
        int local = convention(own->votes[seen->trait]);
        int usual = local >= 0 ? local : convention(take_sample(project)->votes[seen->trait]);
        if (usual < 0 || usual == seen->choice ||
            (seen->name && (names++ >= MAX_NAMES || is_imposed(seen->name, specimen, project))))
            continue;
        reported[seen->trait] = true;
        const sv_trait_info *trait = &sv_traits[seen->trait];
        sv_finding *finding = sv_report_add(
            study->report, &sv_rules[trait->rule], specimen->path, seen->line,
            "%.*s%s%s, where the %s has %s for %s",
            seen->name ? (int)SV_MIN(seen->name->size, 80) : 0, seen->name ? seen->name->text : "",
            seen->name ? " is " : "", trait->choices[seen->choice], local >= 0 ? "file" : "project",
            trait->choices[usual], trait->noun);
        sv_finding_suggest(finding, "use %s", trait->choices[usual]);
    }
}

static size_t lines_between(const tally *t, size_t above, size_t up_to)
{
    size_t count = 0;
    for (size_t width = above + 1; width <= up_to; width++)
        count += t->widths[width];
    return count;
}

/* A limit shows as a cliff: many lines just under it, and hardly any over. 0 if there is none. */
static size_t line_limit(const tally *t)
{
    static const size_t usual[] = {80, 88, 100, 120};
    for (size_t i = 0; i < SV_COUNT(usual); i++) {
        size_t near = lines_between(t, usual[i] - 10, usual[i]);
        size_t over = lines_between(t, usual[i], MAX_COLUMN);
        if (near >= MIN_SAMPLES && near * 100 >= (near + over) * CLIFF_PERCENT)
            return usual[i];
    }
    return 0;
}

/* Formatters leave a long string alone, and a linter's directive must stay on its line. */
static bool resists_wrapping(const sv_line *line)
{
    static const char *const directives[] = {"noqa",   ": ignore", "NOLINT",
                                             "nolint", "-disable", "pragma"};
    for (size_t i = 0; i < SV_COUNT(directives); i++)
        if (sv_source_line_holds(line, directives[i]))
            return true;
    for (const char *quote = "\"'`"; *quote; quote++) {
        const char *first = memchr(line->text, *quote, line->size);
        const char *next =
            first ? memchr(first + 1, *quote, line->size - (size_t)(first + 1 - line->text)) : NULL;
        if (next && next - first > MIN_LIMIT / 2)
            return true;
    }
    return false;
}

static void check_width(const sv_study *study, const sv_specimen *specimen, const tally *own,
                        sample *project)
{
    for (size_t i = 0; i < specimen->diff.added.count; i++) {
        const sv_line *line = &specimen->diff.added.items[i];
        size_t width = width_of(line);
        if (width <= MIN_LIMIT || lines_between(own, width - 1, MAX_COLUMN) ||
            resists_wrapping(line))
            continue;
        size_t limit = line_limit(take_sample(project));
        if (!limit || lines_between(own, limit, MAX_COLUMN))
            return;
        if (width > limit) {
            sv_report_add(study->report, &sv_rules[SV_RULES_LINE_LENGTH], specimen->path,
                          line->number, "the project keeps its lines within %zu columns", limit);
            return;
        }
    }
}

static void check_language(const sv_study *study, const sv_language *language)
{
    SV_AUTO(sample) project = {.study = study, .language = language};
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        if (s->language != language || !s->after.text || s->generated)
            continue;
        tally own = {0};
        count_source(language, &s->before, &own);
        check_traits(study, s, &own, &project);
        check_width(study, s, &own, &project);
    }
}

void sv_study_check_conventions(const sv_study *study)
{
    /* The remaining rows are data, or lump several languages together. */
    for (sv_language_id id = SV_LANG_PYTHON; id <= SV_LANG_SHELL; id++)
        check_language(study, &sv_languages[id]);
}

static void list_habits(const tally *t, sv_buf *text)
{
    for (sv_trait trait = 0; trait < SV_TRAITS; trait++) {
        int usual = convention(t->votes[trait]);
        bool implied = trait == SV_TRAIT_INDENT_KIND && usual == 0 &&
                       convention(t->votes[SV_TRAIT_INDENT_WIDTH]) >= 0;
        if (usual >= 0 && !implied)
            sv_buf_printf(text, ", %s for %s", sv_traits[trait].choices[usual],
                          sv_traits[trait].noun);
    }
    if (line_limit(t))
        sv_buf_printf(text, ", lines within %zu columns", line_limit(t));
}

void sv_study_list_conventions(const sv_study *study, sv_strings *sentences)
{
    for (sv_language_id id = SV_LANG_PYTHON; id <= SV_LANG_SHELL; id++) {
        SV_AUTO(sample) project = {.study = study, .language = &sv_languages[id]};
        SV_AUTO(sv_buf) habits = {0};
        list_habits(take_sample(&project), &habits);
        if (habits.size)
            sv_strings_take(sentences, sv_format("%s:%s", sv_languages[id].name, habits.data + 1));
    }
}
