#include "scorer/report.h"

#include <stdarg.h>
#include <string.h>

const sv_component_info sv_components[SV_COMPONENTS] = {
    [SV_COMPONENT_SYNTAX] = {"syntaxValidation", 20},
    [SV_COMPONENT_TESTS] = {"testExecution", 25},
    [SV_COMPONENT_PATTERNS] = {"patternAlignment", 20},
    [SV_COMPONENT_MEMORY] = {"memoryConsistency", 15},
    [SV_COMPONENT_RISK] = {"riskAssessment", 10},
    [SV_COMPONENT_PERFORMANCE] = {"performanceImpact", 10},
};

const char *const sv_result_names[SV_RESULTS] = {
    [SV_RESULT_PASSED] = "passed",
    [SV_RESULT_FAILED] = "failed",
    [SV_RESULT_ALREADY_FAILING] = "already-failing",
    [SV_RESULT_TIMED_OUT] = "timed-out",
    [SV_RESULT_CRASHED] = "crashed",
    [SV_RESULT_UNMEASURED] = "unmeasured",
};

static const int part_points[SV_PARTS] = {
    [SV_PART_ARCHITECTURE] = 8, [SV_PART_NAMING] = 6,  [SV_PART_STYLE] = 6,
    [SV_PART_DECISIONS] = 8,    [SV_PART_HISTORY] = 7,
};

static const sv_level levels[] = {
    {100, "perfect", "auto-deploy"},
    {SV_CAP_REVIEW + 1, "auto-approved", "auto-deploy"},
    {SV_CAP_SANDBOX + 1, "review-required", "request-review"},
    {SV_CAP_BLOCKED + 1, "sandbox-only", "continue-sandbox-testing"},
    {0, "blocked", "continue-sandbox-testing"},
};

const sv_level *sv_level_of(int score)
{
    size_t i = 0;
    while (i + 1 < SV_COUNT(levels) && score < levels[i].from)
        i++;
    return &levels[i];
}

static void free_finding(sv_finding *finding)
{
    free(finding->rule);
    free(finding->path);
    free(finding->message);
    free(finding->suggestion);
    free(finding->test);
}

bool sv_finding_is(const sv_finding *finding, const sv_rule *rule)
{
    return strcmp(finding->rule, rule->name) == 0;
}

bool sv_report_has(const sv_report *report, const sv_rule *rule)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (sv_finding_is(&report->findings[i], rule))
            return true;
    return false;
}

bool sv_report_is_off(const sv_report *report, const sv_rule *rule)
{
    return rule->optional && sv_strings_contain(&report->off, rule->name);
}

sv_finding *sv_report_add(sv_report *report, const sv_rule *rule, const char *path, int line,
                          const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sv_finding made = {
        .rule = sv_strdup(rule->name),
        .component = rule->component,
        .part = rule->part,
        .deduction = rule->deduction,
        .cap = rule->cap,
        .path = sv_strdup(path),
        .line = line,
        .message = sv_format_list(format, args),
        .suggestion = sv_strdup(rule->suggestion ? rule->suggestion : ""),
    };
    va_end(args);

    sv_finding *finding = &report->dropped;
    if (sv_report_is_off(report, rule))
        free_finding(finding);
    else
        finding = SV_APPEND(report->findings, report->finding_count);
    *finding = made;
    return finding;
}

void sv_finding_suggest(sv_finding *finding, const char *format, ...)
{
    char *old = finding->suggestion;
    va_list args;
    va_start(args, format);
    finding->suggestion = sv_format_list(format, args);
    va_end(args);
    free(old);
}

void sv_report_praise(sv_report *report, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sv_strings_take(&report->strengths, sv_format_list(format, args));
    va_end(args);
}

void sv_report_cite(sv_report *report, const char *kind, const char *reference, int64_t time,
                    const char *summary, const char *likeness)
{
    *SV_APPEND(report->citations, report->citation_count) = (sv_citation){
        .kind = sv_strdup(kind),
        .reference = sv_strdup(reference ?: ""),
        .time = time,
        .summary = sv_strdup(summary ?: ""),
        .likeness = sv_strdup(likeness ?: ""),
    };
}

static int ceiling_of(const sv_finding *finding)
{
    return finding->cap == SV_CAP_NONE ? 100 : finding->cap;
}

int sv_report_ceiling(const sv_report *report)
{
    int ceiling = 100;
    for (size_t i = 0; i < report->finding_count; i++)
        ceiling = SV_MIN(ceiling, ceiling_of(&report->findings[i]));
    return ceiling;
}

static int compare_findings(const void *left, const void *right)
{
    const sv_finding *a = *(const sv_finding *const *)left;
    const sv_finding *b = *(const sv_finding *const *)right;
    if (ceiling_of(a) != ceiling_of(b))
        return ceiling_of(a) - ceiling_of(b);
    if (a->deduction != b->deduction)
        return b->deduction - a->deduction;
    return (a > b) - (a < b);
}

/* Through pointers, because qsort is not stable and equal findings should keep their order. */
static void sort_findings(sv_report *report)
{
    size_t count = report->finding_count;
    if (count < 2)
        return;
    SV_AUTO_FREE sv_finding *copy = (void *)sv_memdup(report->findings, count * sizeof(*copy));
    SV_AUTO_FREE const sv_finding **order = sv_alloc(count * sizeof(*order));
    for (size_t i = 0; i < count; i++)
        order[i] = &copy[i];
    qsort(order, count, sizeof(*order), compare_findings);
    for (size_t i = 0; i < count; i++)
        report->findings[i] = *order[i];
}

static void charge_findings(sv_report *report)
{
    int part_left[SV_PARTS];
    memcpy(part_left, part_points, sizeof(part_left));
    for (size_t i = 0; i < SV_COMPONENTS; i++)
        report->components[i] = sv_components[i].points;

    for (size_t i = 0; i < report->finding_count; i++) {
        sv_finding *finding = &report->findings[i];
        int *left = &report->components[finding->component];
        finding->deduction = SV_MIN(finding->deduction, *left);
        if (finding->part != SV_PART_WHOLE) {
            finding->deduction = SV_MIN(finding->deduction, part_left[finding->part]);
            part_left[finding->part] -= finding->deduction;
        }
        *left -= finding->deduction;
    }
}

void sv_report_finish(sv_report *report)
{
    /* The gravest findings are charged first, and charging can lower a deduction. */
    sort_findings(report);
    charge_findings(report);
    sort_findings(report);

    report->sum = 0;
    for (size_t i = 0; i < SV_COMPONENTS; i++)
        report->sum += report->components[i];
    int ceiling = sv_report_ceiling(report);
    report->cap = ceiling < 100 ? ceiling : SV_CAP_NONE;
    report->score = SV_MIN(report->sum, ceiling);
}

const sv_finding *sv_report_deciding(const sv_report *report)
{
    if (report->cap == SV_CAP_NONE || report->cap > report->sum)
        return NULL;
    return &report->findings[0];
}

void sv_report_free(sv_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++)
        free_finding(&report->findings[i]);
    free_finding(&report->dropped);
    for (size_t i = 0; i < report->citation_count; i++) {
        free(report->citations[i].kind);
        free(report->citations[i].reference);
        free(report->citations[i].summary);
        free(report->citations[i].likeness);
    }
    for (size_t i = 0; i < report->check_count; i++) {
        free(report->checks[i].name);
        free(report->checks[i].command);
        free(report->checks[i].output);
    }
    free(report->findings);
    free(report->checks);
    free(report->citations);
    sv_strings_free(&report->strengths);
    sv_strings_free(&report->off);
    *report = (sv_report){0};
}
