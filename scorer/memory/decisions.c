/* memoryConsistency: the project's recorded decisions. */
#include <string.h>

#include "scorer/memory/catalog.h"
#include "scorer/memory/memory.h"
#include "scorer/rules/study.h"
#include "scorer/source/regex.h"

/* A longer match in joined lines is about their length or layout, which joining altered. */
#define MAX_JOINED_MATCH 60
#define MAX_MATCHES_IN_LINE 32

typedef struct {
    sv_regex regex;
    bool anchored;
    bool gave_up;
} ban;

static void ban_free(ban *self)
{
    sv_regex_free(&self->regex);
}

typedef struct {
    sv_regex_answer broken;
    int line;
} breach;

static bool covers(const sv_decision *decision, const char *path)
{
    return !decision->in || sv_pattern_match(decision->in, path, false);
}

/* Whether the decision already applied to what the file held before. */
static bool covered_before(const sv_decision *decision, const sv_specimen *specimen)
{
    bool moved = specimen->origin != &specimen->file->before;
    return specimen->before.text && (!moved || covers(decision, specimen->file->from));
}

/* Moving a file does not take it out of a decision's reach. */
static bool covers_specimen(const sv_decision *decision, const sv_specimen *specimen)
{
    bool moved = specimen->origin != &specimen->file->before;
    if (decision->in)
        return covers(decision, specimen->path) ||
               (moved && covers(decision, specimen->file->from));
    return specimen->role != SV_ROLE_PROSE;
}

/* A byte-order mark would keep ^ from matching the first line. */
static size_t mark_size(const sv_source *source)
{
    return source->size >= 3 && memcmp(source->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static size_t count_matches(ban *self, const char *text, size_t size, size_t longest)
{
    size_t count = 0;
    for (size_t at = 0, tries = 0; tries < MAX_MATCHES_IN_LINE && !self->gave_up; tries++) {
        sv_regex_answer answer = sv_regex_search(&self->regex, text + at, size - at);
        self->gave_up = answer == SV_REGEX_GAVE_UP;
        if (answer != SV_REGEX_YES)
            break;
        size_t offset;
        size_t length;
        sv_regex_group(&self->regex, 0, &offset, &length);
        count += length <= longest;
        if (self->anchored || !length || offset + length >= size - at)
            break;
        at += offset + length;
    }
    return count;
}

/* Whether the second line goes on with what the first began: after a backslash, or at a dot or an
 * opening bracket. */
static bool continues(const sv_line *line)
{
    sv_line first = sv_line_trim(line[0]);
    sv_line second = sv_line_trim(line[1]);
    return first.size && second.size &&
           (strchr("\\.(", first.text[first.size - 1]) || strchr(".(", second.text[0]));
}

/* As one line, without the blanks around a dot or an opening bracket. */
static void join_lines(const sv_line *lines, size_t count, sv_buf *out)
{
    SV_AUTO(sv_buf) whole = {0};
    for (size_t i = 0; i < count; i++) {
        bool escaped = i + 1 < count && lines[i].size && lines[i].text[lines[i].size - 1] == '\\';
        sv_buf_add(&whole, lines[i].text, lines[i].size - escaped);
    }
    const char *text = sv_buf_text(&whole);
    for (size_t at = 0; at < whole.size;) {
        size_t blank = strspn(text + at, " \t");
        size_t size = blank ?: strcspn(text + at, " \t") ?: 1;
        if (!blank || !at)
            sv_buf_add(out, text + at, size);
        else if (!strchr(".(", text[at - 1]) && !strchr(".(", text[at + blank]))
            sv_buf_add_char(out, ' ');
        at += size;
    }
}

static size_t count_in_statement(ban *self, const sv_line *lines, size_t count, bool code)
{
    size_t apart = 0;
    for (size_t i = 0; i < count; i++)
        apart += count_matches(self, lines[i].text, lines[i].size, SIZE_MAX);
    if (!code || apart)
        return apart;
    SV_AUTO(sv_buf) joined = {0};
    join_lines(lines, count, &joined);
    return count_matches(self, sv_buf_text(&joined), joined.size, MAX_JOINED_MATCH);
}

/* Counts the matches in the statements that have one of the `chosen` lines, or in all for NULL.
 * Sets *line, if it is 0, to where there is one or where matching was given up. */
static size_t count_in_source(ban *self, const sv_source *source, bool code, const sv_lines *chosen,
                              int *line)
{
    SV_AUTO(sv_lines) lines = {0};
    size_t total = 0;
    sv_lines_split(source->text + mark_size(source), source->size - mark_size(source), &lines);
    for (size_t first = 0, end; first < lines.count && !self->gave_up; first = end) {
        for (end = first + 1; code && end < lines.count && continues(&lines.items[end - 1]);)
            end++;
        if (chosen && !sv_lines_touch(chosen, (int)first + 1, (int)end))
            continue;
        total += count_in_statement(self, &lines.items[first], end - first, code);
        for (size_t i = first; !*line && (total || self->gave_up) && i < end; i++)
            if (count_matches(self, lines.items[i].text, lines.items[i].size, SIZE_MAX))
                *line = (int)i + 1;
        if (!*line && (total || self->gave_up))
            *line = (int)first + 1;
    }
    return total;
}

/* Editing a line that already matched is nothing new, so the matches must grow in number. */
static breach check_forbid(ban *self, const sv_specimen *specimen, bool had_cover)
{
    bool code = sv_specimen_is_code(specimen);
    int line = 0;
    self->gave_up = false;
    bool broken = count_in_source(self, &specimen->after, code,
                                  had_cover ? &specimen->diff.added : NULL, &line) > 0;
    if (broken && had_cover)
        broken = count_in_source(self, &specimen->after, code, NULL, &line) >
                 count_in_source(self, &specimen->before, code, NULL, &line);
    if (self->gave_up)
        return (breach){SV_REGEX_GAVE_UP, line};
    return (breach){broken ? SV_REGEX_YES : SV_REGEX_NO, line};
}

static sv_regex_answer search_source(sv_regex *regex, const sv_source *source)
{
    return sv_regex_search(regex, source->text + mark_size(source),
                           source->size - mark_size(source));
}

static breach check_require(sv_regex *regex, const sv_specimen *specimen, bool had_cover)
{
    sv_regex_answer now = search_source(regex, &specimen->after);
    if (now != SV_REGEX_NO)
        return (breach){now == SV_REGEX_YES ? SV_REGEX_NO : now, 0};
    if (!had_cover)
        return (breach){SV_REGEX_YES, 0};
    return (breach){search_source(regex, &specimen->before), 0};
}

static int check_decision(const sv_study *study, const sv_decision *decision, sv_error *err)
{
    SV_AUTO(ban) forbid = {.anchored = decision->forbid && *decision->forbid == '^'};
    SV_AUTO(sv_regex) require = {0};
    if ((decision->forbid && sv_regex_compile(decision->forbid, &forbid.regex, err) < 0) ||
        (decision->require && sv_regex_compile(decision->require, &require, err) < 0))
        return -1;
    bool charged = false;
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        if (!s->after.text || !covers_specimen(decision, s))
            continue;
        bool had_cover = covered_before(decision, s);
        breach found = {SV_REGEX_NO, 0};
        if (decision->forbid)
            found = check_forbid(&forbid, s, had_cover);
        if (!found.broken && decision->require && (decision->in || sv_specimen_is_code(s)))
            found = check_require(&require, s, had_cover);
        if (found.broken == SV_REGEX_GAVE_UP)
            sv_report_add(study->report, &sv_memory_rules[SV_MEMORY_DECISION_UNCHECKED], s->path,
                          found.line, "the pattern of decision %d takes too long to match",
                          decision->id);
        if (found.broken != SV_REGEX_YES)
            continue;
        sv_finding *finding =
            sv_report_add(study->report, &sv_memory_rules[SV_MEMORY_DECISION_CONTRADICTED], s->path,
                          found.line, "contradicts decision %d: %s", decision->id, decision->text);
        sv_finding_suggest(finding, "the project %s /%s/ here", found.line ? "forbids" : "requires",
                           found.line ? decision->forbid : decision->require);
        if (charged)
            finding->deduction = 0;
        charged = true;
    }
    return 0;
}

int sv_study_check_decisions(const sv_study *study, sv_error *err)
{
    SV_AUTO(sv_memory) memory = {0};
    if (sv_memory_load(study->input->base, &memory, err) < 0)
        return -1;
    for (size_t i = 0; i < memory.count; i++)
        if (check_decision(study, &memory.items[i], err) < 0)
            return -1;
    return 0;
}
