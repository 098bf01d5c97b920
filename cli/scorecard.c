#include "cli/scorecard.h"

#include <ctype.h>
#include <string.h>

#include "cli/flow.h"
#include "lib/table.h"
#include "scorer/catalog.h"
#include "scorer/memory/catalog.h"

#define LABEL "  %-9s "
#define GUTTER "    | "
#define OUTPUT_LINES 30
#define FINDINGS_OF_A_RULE 10
#define LONGEST_BAR 25

static const struct {
    sv_style style;
    const char *label;
    bool shows_output;
} results[SV_RESULTS] = {
    [SV_RESULT_PASSED] = {SV_GOOD, "passed", false},
    [SV_RESULT_FAILED] = {SV_BAD, "failed", true},
    [SV_RESULT_ALREADY_FAILING] = {SV_WARN, "no worse", false},
    [SV_RESULT_TIMED_OUT] = {SV_BAD, "timed-out", true},
    [SV_RESULT_CRASHED] = {SV_BAD, "crashed", true},
    [SV_RESULT_UNMEASURED] = {SV_WARN, "no answer", true},
};

static const struct {
    sv_style style;
    const char *label;
} severities[SV_SEVERITIES] = {
    [SV_SEVERITY_ERROR] = {SV_BAD, "error"},
    [SV_SEVERITY_REVIEW] = {SV_WARN, "review"},
    [SV_SEVERITY_MINOR] = {SV_PLAIN, "deducts"},
    [SV_SEVERITY_NOTE] = {SV_FAINT, "note"},
};

const char *sv_component_label(sv_component component)
{
    static const char *const labels[SV_COMPONENTS] = {
        [SV_COMPONENT_SYNTAX] = "syntax",     [SV_COMPONENT_TESTS] = "tests",
        [SV_COMPONENT_PATTERNS] = "patterns", [SV_COMPONENT_MEMORY] = "memory",
        [SV_COMPONENT_RISK] = "risk",         [SV_COMPONENT_PERFORMANCE] = "performance",
    };
    return labels[component];
}

sv_style sv_score_style(int score)
{
    return score >= SV_THRESHOLD_MIN ? SV_GOOD : score >= SV_SCORE_REVIEWABLE ? SV_WARN : SV_BAD;
}

static void print_heading(FILE *out, const char *heading)
{
    sv_print_newline(out);
    sv_print_line(out, SV_BOLD, "%s", heading);
}

/* Runners draw rulers 80 columns wide, which no longer fit beside the gutter. */
static const char *shorten_ruler(char *text, size_t columns)
{
    size_t size = strlen(text);
    if (!size || !strchr("=-_!", *text) || sv_output_columns(text, size) <= columns)
        return text;
    size_t cut = (sv_output_columns(text, size) - columns + 1) / 2;
    size_t left = strspn(text, (char[]){*text, '\0'});
    if (left <= cut || 2 * cut >= size || strncmp(text, text + size - cut - 1, cut + 1) != 0)
        return text;
    text[size - cut] = '\0';
    return text + cut;
}

/* Every row has the gutter, so that a check's output cannot pass for a part of the report. */
static void print_output_line(FILE *out, const char *line, size_t size)
{
    SV_AUTO(sv_buf) spaced = {0};
    for (size_t i = 0; i < size; i++)
        sv_buf_add(&spaced, line[i] == '\t' ? "    " : line + i, line[i] == '\t' ? 4 : 1);
    SV_AUTO_FREE char *text = sv_output_escape(out, sv_buf_text(&spaced), spaced.size);
    size_t columns = SV_MAX(sv_output_width(out), 2 * strlen(GUTTER)) - strlen(GUTTER);
    const char *at = shorten_ruler(text, columns);
    do {
        size_t part = sv_flow_fit(at, columns);
        sv_print(out, SV_FAINT, GUTTER);
        sv_print_quoted(out, SV_PLAIN, at, part);
        at += part + (at[part] == ' ');
    } while (*at);
}

static void print_output_tail(FILE *out, const char *output)
{
    const char *end = output + strlen(output);
    while (end > output && end[-1] == '\n')
        end--;
    const char *line = end;
    for (int lines = 0; line > output; line--)
        if (line[-1] == '\n' && ++lines == OUTPUT_LINES)
            break;
    if (line > output)
        sv_print_line(out, SV_FAINT, "    (the last %d lines; --json has more)", OUTPUT_LINES);
    while (line < end) {
        size_t size = strcspn(line, "\n");
        print_output_line(out, line, size - (size && line[size - 1] == '\r'));
        line += size + 1;
    }
}

static void print_check(FILE *out, const sv_check_result *check)
{
    SV_AUTO(sv_buf) counts = {0};
    if (check->passed)
        sv_buf_printf(&counts, "%d passed, ", check->passed);
    if (check->failed)
        sv_buf_printf(&counts, "%d failed, ", check->failed);
    if (check->skipped)
        sv_buf_printf(&counts, "%d skipped, ", check->skipped);
    sv_flow flow =
        sv_flow_start(out, results[check->result].style, LABEL, results[check->result].label);
    sv_flow_words(&flow, SV_PLAIN, "%s: %s", check->name, check->command ?: "");
    sv_flow_whole(&flow, SV_FAINT, "(%s%.1f s%s)", sv_buf_text(&counts),
                  (double)check->time_ms / 1000, check->reused ? ", reused" : "");
    sv_print_newline(out);
    if (results[check->result].shows_output && check->output)
        print_output_tail(out, check->output);
}

static void print_checks(FILE *out, const sv_report *report)
{
    SV_AUTO(sv_strings) others = {0};
    /* A sentence about one command only repeats that command's line. */
    for (size_t i = 0; i < report->strengths.count; i++)
        if (report->strengths.items[i][0] != '`')
            sv_strings_add(&others, report->strengths.items[i]);
    if (report->check_count || others.count)
        print_heading(out, "Checks");
    for (size_t i = 0; i < report->check_count; i++)
        print_check(out, &report->checks[i]);
    for (size_t i = 0; i < others.count; i++) {
        const char *sentence = others.items[i];
        int size = (int)strlen(sentence);
        if (size < 2)
            continue;
        sv_flow flow = sv_flow_start(out, SV_GOOD, LABEL, "passed");
        sv_flow_words(&flow, SV_PLAIN, "%c%.*s", tolower((unsigned char)*sentence),
                      size - 1 - (sentence[size - 1] == '.'), sentence + 1);
        sv_print_newline(out);
    }
}

void sv_finding_print_place(sv_flow *flow, const sv_finding *finding)
{
    if (finding->path && finding->line)
        sv_flow_whole(flow, SV_BOLD, "%s:%d:", finding->path, finding->line);
    else if (finding->path)
        sv_flow_whole(flow, SV_BOLD, "%s:", finding->path);
}

static void print_finding(FILE *out, const sv_finding *finding)
{
    sv_severity severity = sv_finding_severity(finding);
    sv_flow flow =
        sv_flow_start(out, severities[severity].style, LABEL, severities[severity].label);
    sv_finding_print_place(&flow, finding);
    sv_flow_words(&flow, SV_PLAIN, "%s", finding->message);

    SV_AUTO(sv_buf) cost = {0};
    if (finding->deduction)
        sv_buf_printf(&cost, ", -%d", finding->deduction);
    if (finding->cap)
        sv_buf_printf(&cost, ", cap %d", finding->cap);
    sv_flow_whole(&flow, finding->cap ? severities[severity].style : SV_FAINT, "[%s%s]",
                  finding->rule, sv_buf_text(&cost));
    sv_print_newline(out);
}

static void print_remedy(FILE *out, const sv_finding *finding)
{
    if (!*finding->suggestion)
        return;
    sv_flow flow = sv_flow_start(out, SV_ACCENT, LABEL "-> ", "");
    sv_flow_words(&flow, SV_ACCENT, "%s", finding->suggestion);
    sv_print_newline(out);
}

/* Whatever a person is asked to approve, or would have to force, is named however long the list.
 * Failing tests and slips of style come by the hundred, and the first few tell the story. */
static bool always_named(const sv_finding *finding)
{
    return finding->cap != SV_CAP_NONE && finding->cap != SV_CAP_SANDBOX;
}

static void print_omitted(FILE *out, const sv_report *report, sv_map *seen)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        sv_map_entry *tally = sv_map_insert(seen, report->findings[i].rule);
        if (tally->count > FINDINGS_OF_A_RULE)
            sv_print_line(out, SV_FAINT, "  and %zu more of %s, which --json lists",
                          tally->count - FINDINGS_OF_A_RULE, tally->key);
        tally->count = 0;
    }
}

/* The section on earlier work says the same, and more. */
static bool is_cited(const sv_report *report, const sv_finding *finding)
{
    return report->citation_count &&
           sv_finding_is(finding, &sv_memory_rules[SV_MEMORY_SIMILAR_WORK]);
}

/* Neighbours of one rule share their remedy. */
static void print_findings(FILE *out, const sv_report *report)
{
    SV_AUTO(sv_map) seen = {0};
    const sv_finding *last = NULL;
    for (size_t i = 0; i < report->finding_count; i++) {
        const sv_finding *finding = &report->findings[i];
        if (is_cited(report, finding))
            continue;
        if (!always_named(finding) &&
            ++sv_map_insert(&seen, finding->rule)->count > FINDINGS_OF_A_RULE)
            continue;
        if (!last)
            print_heading(out, "Findings");
        else if (strcmp(last->rule, finding->rule) != 0 ||
                 strcmp(last->suggestion, finding->suggestion) != 0)
            print_remedy(out, last);
        print_finding(out, finding);
        last = finding;
    }
    if (last)
        print_remedy(out, last);
    print_omitted(out, report, &seen);
}

static void print_citation(FILE *out, const sv_citation *citation)
{
    char date[32];
    struct tm local;
    time_t time = (time_t)citation->time;
    sv_flow flow = sv_flow_start(out, SV_ACCENT, LABEL, citation->kind);
    if (*citation->reference)
        sv_flow_whole(&flow, SV_BOLD, "%.12s", citation->reference);
    if (time > 0 && localtime_r(&time, &local) && strftime(date, sizeof date, "%F", &local))
        sv_flow_whole(&flow, SV_FAINT, "%s", date);
    sv_flow_words(&flow, SV_PLAIN, "%s", citation->summary);
    if (*citation->likeness)
        sv_flow_words(&flow, SV_FAINT, "(%s)", citation->likeness);
    sv_print_newline(out);
}

static void print_list(sv_flow *flow, sv_style style, const sv_strings *names)
{
    for (size_t i = 0; i < names->count; i++)
        sv_flow_whole(flow, style, "%s%s", names->items[i], i + 1 < names->count ? "," : "");
    sv_print_newline(flow->out);
}

/* Beside the bar stand the rules that shortened it, or that cap the score. A full bar beside a cap
 * must not look like good news. */
static void print_bar(FILE *out, const sv_report *report, sv_component component)
{
    int points = report->components[component];
    int most = sv_components[component].points;
    int ceiling = points == most ? 100 : SV_CAP_REVIEW;
    SV_AUTO(sv_strings) rules = {0};
    for (size_t i = 0; i < report->finding_count; i++) {
        const sv_finding *finding = &report->findings[i];
        if (finding->component != component || !(finding->deduction || finding->cap))
            continue;
        ceiling = SV_MIN(ceiling, finding->cap ?: 100);
        sv_strings_add_once(&rules, finding->rule);
    }

    bool blocks = sv_output_has_blocks(out);
    sv_print(out, SV_PLAIN, "  %-12s %2d/%d ", sv_component_label(component), points, most);
    SV_AUTO(sv_buf) won = {0};
    SV_AUTO(sv_buf) lost = {0};
    for (int i = 0; i < most; i++) {
        if (i < points)
            sv_buf_add_text(&won, blocks ? "\u2588" : "#");
        else
            sv_buf_add_text(&lost, blocks ? "\u2591" : ".");
    }
    sv_print(out, sv_score_style(ceiling), "%s", sv_buf_text(&won));
    sv_print(out, SV_FAINT, "%s%*s", sv_buf_text(&lost), rules.count ? LONGEST_BAR + 2 - most : 0,
             "");
    size_t column = strlen("  performance  10/10 ") + LONGEST_BAR + 2;
    print_list(&(sv_flow){out, sv_output_width(out), column, column}, SV_FAINT, &rules);
}

static void print_cap(FILE *out, const sv_report *report)
{
    if (report->cap == SV_CAP_NONE)
        return;
    const sv_finding *gravest = &report->findings[0];
    sv_style style = sv_score_style(report->cap);
    sv_flow flow = sv_flow_start(out, SV_PLAIN, "  ");
    if (sv_report_deciding(report))
        sv_flow_words(&flow, style, "the sum, %d, is capped at %d by %s", report->sum, report->cap,
                      gravest->rule);
    else
        sv_flow_words(&flow, style, "the sum decides; a higher one would be capped at %d by %s",
                      report->cap, gravest->rule);
    sv_print_newline(out);
}

static void print_score(FILE *out, const sv_verdict *verdict)
{
    const sv_report *report = &verdict->report;
    sv_print_newline(out);
    sv_print(out, SV_BOLD, "Score ");
    sv_print(out, sv_score_style(report->score), "%d/100, %s", report->score,
             sv_level_of(report->score)->name);
    sv_print_line(out, SV_FAINT, " (candidate %.12s%s)",
                  sv_hash_format(&verdict->candidate.hash).text,
                  verdict->reused ? ", scored earlier" : "");
    for (sv_component component = 0; component < SV_COMPONENTS; component++)
        print_bar(out, report, component);
    print_cap(out, report);
    if (report->off.count) {
        sv_flow flow = sv_flow_start(out, SV_FAINT, "  switched off: ");
        print_list(&flow, SV_FAINT, &report->off);
    }
}

void sv_scorecard_print(FILE *out, const sv_verdict *verdict)
{
    const sv_report *report = &verdict->report;
    print_checks(out, report);
    print_findings(out, report);
    if (report->citation_count)
        print_heading(out, "Earlier work");
    for (size_t i = 0; i < report->citation_count; i++)
        print_citation(out, &report->citations[i]);
    print_score(out, verdict);
}
