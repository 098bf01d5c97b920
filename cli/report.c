#include "cli/report.h"

#include <string.h>

#include "cli/call.h"
#include "cli/changes.h"
#include "cli/output.h"
#include "gate/install.h"
#include "lib/path.h"

#define OUTPUT_LINES 30
#define UNCAPPED_FINDINGS 25

static const char *const component_labels[SV_COMPONENTS] = {
    [SV_COMPONENT_SYNTAX] = "syntax",     [SV_COMPONENT_TESTS] = "tests",
    [SV_COMPONENT_PATTERNS] = "patterns", [SV_COMPONENT_MEMORY] = "memory",
    [SV_COMPONENT_RISK] = "risk",         [SV_COMPONENT_PERFORMANCE] = "performance",
};

static const struct {
    sv_style style;
    bool shows_output;
} results[SV_RESULTS] = {
    [SV_RESULT_PASSED] = {SV_GOOD, false},          [SV_RESULT_FAILED] = {SV_BAD, true},
    [SV_RESULT_ALREADY_FAILING] = {SV_WARN, false}, [SV_RESULT_TIMED_OUT] = {SV_BAD, true},
    [SV_RESULT_CRASHED] = {SV_BAD, true},           [SV_RESULT_UNMEASURED] = {SV_WARN, true},
};

static sv_style score_style(int score)
{
    return score >= SV_THRESHOLD_MIN ? SV_GOOD : score >= SV_SCORE_REVIEWABLE ? SV_WARN : SV_BAD;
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
        sv_print(out, SV_FAINT, "    | ");
        sv_print_quoted(out, SV_PLAIN, line, size - (size && line[size - 1] == '\r'));
        line += size + 1;
    }
}

static void print_check(FILE *out, const sv_check_result *check)
{
    sv_print(out, results[check->result].style, "  %-9s ", sv_result_names[check->result]);
    sv_print(out, SV_PLAIN, "%s: %s", check->name, check->command ?: "");
    sv_print(out, SV_FAINT, " (");
    if (check->passed)
        sv_print(out, SV_FAINT, "%d passed, ", check->passed);
    if (check->failed)
        sv_print(out, SV_FAINT, "%d failed, ", check->failed);
    if (check->skipped)
        sv_print(out, SV_FAINT, "%d skipped, ", check->skipped);
    sv_print_line(out, SV_FAINT, "%.1f s)", (double)check->time_ms / 1000);
    if (results[check->result].shows_output && check->output)
        print_output_tail(out, check->output);
}

static void print_checks(FILE *out, const sv_report *report)
{
    if (!report->check_count)
        return;
    sv_print_newline(out);
    sv_print_line(out, SV_BOLD, "Checks");
    for (size_t i = 0; i < report->check_count; i++)
        print_check(out, &report->checks[i]);
}

static void print_finding(FILE *out, const sv_finding *finding)
{
    sv_print(out, SV_PLAIN, "  ");
    if (finding->path && finding->line)
        sv_print(out, SV_BOLD, "%s:%d: ", finding->path, finding->line);
    else if (finding->path)
        sv_print(out, SV_BOLD, "%s: ", finding->path);
    sv_print(out, SV_PLAIN, "%s ", finding->message);

    SV_AUTO(sv_buf) cost = {0};
    if (finding->deduction)
        sv_buf_printf(&cost, ", -%d", finding->deduction);
    if (finding->cap)
        sv_buf_printf(&cost, ", cap %d", finding->cap);
    sv_print_line(out, finding->cap ? score_style(finding->cap) : SV_FAINT, "[%s%s]", finding->rule,
                  sv_buf_text(&cost));
}

/* Findings with a cap come first, and all of them are shown. */
static size_t count_shown(const sv_report *report)
{
    size_t capped = 0;
    while (capped < report->finding_count && report->findings[capped].cap)
        capped++;
    return SV_MIN(report->finding_count, capped + UNCAPPED_FINDINGS);
}

static void print_findings(FILE *out, const sv_report *report)
{
    size_t shown = count_shown(report);
    if (!shown)
        return;
    sv_print_newline(out);
    sv_print_line(out, SV_BOLD, "Findings");
    for (size_t i = 0; i < shown; i++) {
        const char *suggestion = report->findings[i].suggestion ?: "";
        const char *next = i + 1 < shown ? report->findings[i + 1].suggestion : NULL;
        print_finding(out, &report->findings[i]);
        if (*suggestion && strcmp(suggestion, next ?: "") != 0)
            sv_print_line(out, SV_ACCENT, "    -> %s", suggestion);
    }
    if (shown < report->finding_count)
        sv_print_line(out, SV_FAINT, "  and %zu lesser ones, which --json lists",
                      report->finding_count - shown);
}

static void print_bar(FILE *out, sv_component component, int points)
{
    int most = sv_components[component].points;
    bool blocks = sv_output_has_blocks(out);
    SV_AUTO(sv_buf) won = {0};
    SV_AUTO(sv_buf) lost = {0};
    for (int i = 0; i < most; i++) {
        if (i < points)
            sv_buf_add_text(&won, blocks ? "\u2588" : "#");
        else
            sv_buf_add_text(&lost, blocks ? "\u2591" : ".");
    }
    sv_print(out, SV_PLAIN, "  %-12s %2d/%d ", component_labels[component], points, most);
    sv_print(out, points == most ? SV_GOOD : SV_WARN, "%s", sv_buf_text(&won));
    sv_print_line(out, SV_FAINT, "%s", sv_buf_text(&lost));
}

static void print_score(FILE *out, const sv_verdict *verdict)
{
    const sv_report *report = &verdict->report;
    const sv_finding *deciding = sv_report_deciding(report);
    sv_print_newline(out);
    sv_print(out, SV_BOLD, "Score ");
    sv_print(out, score_style(report->score), "%d/100, %s", report->score,
             sv_level_of(report->score)->name);
    sv_print_line(out, SV_FAINT, " (candidate %.12s)",
                  sv_hash_format(&verdict->candidate.hash).text);
    for (sv_component component = 0; component < SV_COMPONENTS; component++)
        print_bar(out, component, report->components[component]);
    if (deciding)
        sv_print_line(out, score_style(report->score), "  the sum, %d, is capped at %d by %s",
                      report->sum, deciding->cap, deciding->rule);
}

void sv_verdict_print_report(FILE *out, const sv_verdict *verdict)
{
    sv_changes_print(out, &verdict->candidate, SV_LIST_BRIEF);
    sv_left_behind_print(out, &verdict->candidate, SV_LIST_BRIEF);
    if (verdict->scored) {
        print_checks(out, &verdict->report);
        print_findings(out, &verdict->report);
        print_score(out, verdict);
    }
    if (verdict->candidate.count || verdict->candidate.left_behind_count)
        sv_print_newline(out);
}

static void print_step(FILE *out, const sv_call *call, const char *purpose, const char *program,
                       const char *operands)
{
    SV_AUTO_FREE char *line = sv_call_suggest(call, program);
    sv_print(out, SV_PLAIN, "  %-26s ", purpose);
    sv_print_line(out, SV_ACCENT, "%s%s", line, operands);
}

static void print_held(FILE *out, const sv_call *call, const sv_verdict *verdict)
{
    sv_print(out, score_style(SV_MIN(verdict->report.score, SV_CAP_REVIEW)), "Held: ");
    sv_print_line(out, SV_PLAIN, "%s. The real tree is unchanged.", verdict->reason);
    print_step(out, call, "to see the change:", "sentvibe diff", "");
    if (verdict->report.score >= SV_SCORE_REVIEWABLE)
        print_step(out, call, "to approve it:", "sentvibe-promote", "");
    print_step(out, call, "to carry on with it:", "sentvibe run", " -- COMMAND");
    print_step(out, call, "to drop it:", "sentvibe discard", "");
}

void sv_conflicts_print_ways(FILE *out, const sv_call *call)
{
    print_step(out, call, "to compare the two:", "sentvibe diff", " [PATH...]");
    print_step(out, call, "to take the agent's:", "sentvibe resolve", " --agent [PATH...]");
    print_step(out, call, "to keep the person's:", "sentvibe resolve", " --person [PATH...]");
    print_step(out, call, "to let the agent merge:", "sentvibe resolve", " --markers [PATH...]");
}

static void print_conflict(FILE *out, const sv_call *call, size_t conflicts)
{
    sv_print(out, SV_BAD, "Conflict: ");
    sv_print_line(out, SV_PLAIN, "%zu path%s also changed in the real tree. Nothing was written.",
                  conflicts, sv_plural(conflicts));
    sv_conflicts_print_ways(out, call);
}

static void print_installs(FILE *out, const sv_call *call, const sv_candidate *candidate)
{
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        const char *command = sv_install_command(entry);
        if (!command)
            continue;
        SV_AUTO_FREE char *file = sv_path_join(call->project.path, entry->path);
        SV_AUTO_FREE char *directory = sv_path_parent(file);
        sv_print(out, SV_PLAIN, "  %s changed, so dependencies need installing: run ", entry->path);
        sv_print(out, SV_ACCENT, "`%s`", command);
        sv_print_line(out, SV_PLAIN, " in %s", directory);
    }
}

void sv_verdict_print_outcome(FILE *out, const sv_call *call, const sv_verdict *verdict)
{
    const sv_candidate *candidate = &verdict->candidate;
    switch (verdict->outcome) {
    case SV_OUTCOME_NOTHING:
        sv_print_line(out, SV_PLAIN, "Nothing to promote.");
        break;
    case SV_OUTCOME_CONFLICT:
        print_conflict(out, call, candidate->conflicts);
        break;
    case SV_OUTCOME_HELD:
        print_held(out, call, verdict);
        break;
    case SV_OUTCOME_PASSED:
        sv_print(out, SV_GOOD, "Passed: ");
        sv_print_line(out, SV_PLAIN, "scored only, so the real tree is unchanged.");
        print_step(out, call, "to submit it:", "sentvibe submit", "");
        break;
    case SV_OUTCOME_PROMOTED:
        sv_print(out, SV_GOOD, "Promoted: ");
        sv_print_line(out, SV_PLAIN, "%zu change%s landed in %s", candidate->listed,
                      sv_plural(candidate->listed), call->project.path);
        print_installs(out, call, candidate);
        break;
    }
}

int sv_verdict_show(const sv_call *call, const sv_verdict *verdict)
{
    if (call->json) {
        sv_print_json(sv_verdict_json(verdict));
    } else {
        sv_verdict_print_report(stdout, verdict);
        sv_verdict_print_outcome(stdout, call, verdict);
    }
    return (int)sv_verdict_status(verdict);
}
