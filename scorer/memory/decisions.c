/* memoryConsistency: the project's recorded decisions. */
#include "scorer/memory/catalog.h"
#include "scorer/memory/memory.h"
#include "scorer/rules/study.h"
#include "scorer/source/regex.h"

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

/* Editing a line that already matched is nothing new, so the matches must grow in number. */
static breach check_forbid(sv_regex *regex, const sv_specimen *specimen, bool had_cover)
{
    SV_AUTO(sv_lines) all = {0};
    if (!had_cover)
        sv_lines_split(specimen->after.text, specimen->after.size, &all);
    const sv_lines *added = had_cover ? &specimen->diff.added : &all;
    const sv_lines *removed = &specimen->diff.removed;
    size_t allowance = 0;
    for (size_t i = 0; had_cover && i < removed->count; i++) {
        const sv_line *line = &removed->items[i];
        sv_regex_answer answer = sv_regex_search(regex, line->text, line->size);
        if (answer == SV_REGEX_GAVE_UP)
            return (breach){answer, 0};
        allowance += answer == SV_REGEX_YES;
    }
    for (size_t i = 0; i < added->count; i++) {
        const sv_line *line = &added->items[i];
        sv_regex_answer answer = sv_regex_search(regex, line->text, line->size);
        if (answer == SV_REGEX_GAVE_UP || (answer == SV_REGEX_YES && allowance-- == 0))
            return (breach){answer, line->number};
    }
    return (breach){SV_REGEX_NO, 0};
}

static breach check_require(sv_regex *regex, const sv_specimen *specimen, bool had_cover)
{
    sv_regex_answer now = sv_regex_search(regex, specimen->after.text, specimen->after.size);
    if (now != SV_REGEX_NO)
        return (breach){now == SV_REGEX_YES ? SV_REGEX_NO : now, 0};
    if (!had_cover)
        return (breach){SV_REGEX_YES, 0};
    return (breach){sv_regex_search(regex, specimen->before.text, specimen->before.size), 0};
}

static int check_decision(const sv_study *study, const sv_decision *decision, sv_error *err)
{
    SV_AUTO(sv_regex) forbid = {0};
    SV_AUTO(sv_regex) require = {0};
    if ((decision->forbid && sv_regex_compile(decision->forbid, &forbid, err) < 0) ||
        (decision->require && sv_regex_compile(decision->require, &require, err) < 0))
        return -1;
    bool charged = false;
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        if (!s->after.text || !covers(decision, s->path) ||
            (!decision->in && s->role == SV_ROLE_PROSE))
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
