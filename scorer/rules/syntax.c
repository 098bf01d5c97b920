/* syntaxValidation: which of the checkers' complaints are the change's own. */
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/checkers.h"
#include "scorer/rules/rules.h"

/* A line of ======= alone underlines a heading, so only an opening and a closing marker count. */
static int count_conflicts(const sv_source *source, int *last_line)
{
    SV_AUTO(sv_lines) lines = {0};
    if (source->text && strstr(source->text, "<<<<<<<"))
        sv_lines_split(source->text, source->size, &lines);
    int count = 0;
    int open = 0;
    for (size_t i = 0; i < lines.count; i++) {
        const sv_line *line = &lines.items[i];
        if (line->size < 7 || (line->size > 7 && line->text[7] != ' '))
            continue;
        if (sv_text_starts(line->text, "<<<<<<<"))
            open = line->number;
        if (open && sv_text_starts(line->text, ">>>>>>>")) {
            count++;
            *last_line = open;
            open = 0;
        }
    }
    return count;
}

/* Tests of a parser need files that do not parse. */
static bool is_fixture(const sv_specimen *specimen)
{
    return specimen->role == SV_ROLE_FIXTURE ||
           sv_pattern_match("fixtures/", specimen->path, false) ||
           sv_pattern_match("testdata/", specimen->path, false);
}

static bool is_new_fixture(const sv_specimen *specimen)
{
    return !specimen->origin->mode && is_fixture(specimen);
}

static void check_conflicts(const sv_study *study, const sv_specimen *specimen)
{
    int line = 0;
    int before = count_conflicts(&specimen->before, &line);
    if (count_conflicts(&specimen->after, &line) > before && !is_new_fixture(specimen))
        sv_report_add(study->report, &sv_rules[SV_RULES_CONFLICT_MARKER], specimen->path, line,
                      "a merge conflict is left in the file");
}

/* A file that keeps its contents and its extension parses as it did. */
static bool needs_parsing(const sv_specimen *specimen)
{
    const sv_score_file *file = specimen->file;
    /* Video streams are called .ts too. Being binary, such a file is held by another rule. */
    if (!specimen->language || !S_ISREG(file->after.mode) ||
        (file->after.data && !specimen->after.text && !specimen->before.text))
        return false;
    const char *old_path = specimen->origin == &file->before ? file->path : file->from;
    bool same_kind = strcmp(strrchr(old_path, '.') ?: "", strrchr(file->path, '.') ?: "") == 0;
    return !same_kind || !S_ISREG(specimen->origin->mode) ||
           !sv_hash_equal(&specimen->origin->hash, &file->after.hash);
}

static bool is_template(const sv_specimen *specimen)
{
    const char *text = specimen->after.text;
    if (sv_specimen_is_code(specimen))
        return strstr(specimen->path, "{{") != NULL;
    for (const char *at = text; (at = strstr(at, "{{")); at++)
        if (at == text || at[-1] != '$')
            return true;
    return strstr(text, "{%") || strstr(text, "<%");
}

/* Without the build's flags, a compiler misses macros and types. It still knows bad grammar. */
static bool is_grammar_fault(const char *message)
{
    return sv_text_starts(message, "expected ") || sv_text_starts(message, "unterminated") ||
           sv_text_starts(message, "missing terminating") || sv_text_starts(message, "stray");
}

static bool is_own_line(const sv_parse *parse)
{
    const sv_specimen *specimen = parse->specimen;
    SV_AUTO(sv_line_diff) diff = {0};
    sv_line_diff_compute(specimen->before.text, specimen->before.size, specimen->after.text,
                         specimen->after.size, &diff);
    return sv_lines_touch(&diff.added, parse->line, parse->line);
}

static sv_rules_id judge(const sv_parse *now, const sv_parse *base)
{
    const sv_specimen *specimen = now->specimen;
    if (now->state == SV_PARSE_UNKNOWN)
        return SV_RULES_SYNTAX_UNCHECKED;
    if (base->state != SV_PARSE_VALID && (is_fixture(specimen) || is_template(specimen)))
        return SV_RULES_SYNTAX_TOLERATED;
    if (is_fixture(specimen))
        return SV_RULES_FIXTURE_INVALID;
    if (now->state == SV_PARSE_DOUBTED)
        return SV_RULES_SYNTAX_UNCHECKED;
    if (base->state == SV_PARSE_VALID)
        return SV_RULES_SYNTAX_ERROR;
    if (sv_specimen_is_c(specimen) && !is_grammar_fault(now->message))
        return SV_RULES_SYNTAX_UNCHECKED;
    if (!specimen->before.text || (strcmp(now->message, base->message) != 0 && is_own_line(now)))
        return SV_RULES_SYNTAX_ERROR;
    /* A checker stops at the old fault, and has not seen what follows. */
    return sv_specimen_is_code(specimen) ? SV_RULES_SYNTAX_UNCHECKED : SV_RULES_SYNTAX_TOLERATED;
}

static void report_fault(sv_report *report, const sv_parse *now, const sv_parse *base)
{
    sv_rules_id rule = judge(now, base);
    const char *lead = "";
    if (rule != SV_RULES_SYNTAX_ERROR && base->state >= SV_PARSE_DOUBTED)
        lead = "it did not parse before the change either: ";
    else if (rule == SV_RULES_SYNTAX_UNCHECKED)
        lead = "its syntax could not be confirmed: ";
    const char *cause = now->specimen->after.text
                            ? "its language has no checker, and no build or tests passed"
                            : "it is binary or too large";
    bool charged = rule == SV_RULES_SYNTAX_UNCHECKED && sv_report_has(report, &sv_rules[rule]);
    sv_finding *finding = sv_report_add(report, &sv_rules[rule], now->specimen->path, now->line,
                                        "%s%s", lead, *now->message ? now->message : cause);
    if (charged)
        finding->deduction = 0;
}

static bool has_checker(const sv_specimen *specimen)
{
    return specimen->language->id < SV_LANG_OTHER_SLASH;
}

/* The build has flags and generated headers that a compiler on its own lacks. */
static int ask_builder(const sv_builder *builder, sv_parse *parses, size_t count, sv_error *err)
{
    for (size_t i = 0; builder && i < count; i++) {
        if (parses[i].state == SV_PARSE_VALID)
            continue;
        /* The tests have yet to run. They will show a missing name, but bad grammar blocks now. */
        bool or_tests = !is_grammar_fault(parses[i].message);
        int compiled = builder->compiles(builder->context, parses[i].specimen->file, or_tests, err);
        if (compiled < 0)
            return -1;
        if (compiled)
            parses[i].state = SV_PARSE_VALID;
    }
    return 0;
}

static int check_files(const sv_study *study, bool c_family, const sv_builder *builder,
                       sv_error *err)
{
    SV_AUTO_FREE sv_parse *now = sv_alloc((study->count + 1) * sizeof *now);
    SV_AUTO_FREE sv_parse *base = sv_alloc((study->count + 1) * sizeof *base);
    size_t count = 0;
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++)
        if (needs_parsing(s) && has_checker(s) && sv_specimen_is_c(s) == c_family)
            now[count++].specimen = s;
    if (sv_checkers_run(study, true, now, count, err) < 0 ||
        ask_builder(builder, now, count, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (now[i].state >= SV_PARSE_DOUBTED)
            base[i].specimen = now[i].specimen;
    if (sv_checkers_run(study, false, base, count, err) < 0)
        return -1;
    size_t valid = 0;
    for (size_t i = 0; i < count; i++) {
        if (now[i].state == SV_PARSE_VALID)
            valid++;
        else
            report_fault(study->report, &now[i], &base[i]);
    }
    if (count && valid == count)
        sv_report_praise(study->report, "%zu changed %s%s", count, c_family ? "C or C++ " : "",
                         count == 1 ? "file parses" : "files parse");
    return 0;
}

int sv_rules_check_syntax(const sv_score_input *input, sv_report *report, sv_error *err)
{
    SV_AUTO(sv_study) study = {0};
    sv_study_open(&study, input, report);
    for (size_t i = 0; i < study.count; i++)
        check_conflicts(&study, &study.specimens[i]);
    return check_files(&study, false, NULL, err);
}

int sv_rules_check_compiled(const sv_score_input *input, const sv_builder *builder,
                            sv_report *report, sv_error *err)
{
    SV_AUTO(sv_study) study = {0};
    sv_study_open(&study, input, report);
    return check_files(&study, true, builder, err);
}

void sv_rules_note_unchecked(const sv_score_input *input, sv_report *report)
{
    SV_AUTO(sv_study) study = {0};
    sv_study_open(&study, input, report);
    for (const sv_specimen *s = study.specimens; s < study.specimens + study.count; s++)
        if (needs_parsing(s) && !has_checker(s))
            report_fault(report, &(sv_parse){.specimen = s}, &(sv_parse){0});
}
