/* Linters and type checkers. Only a diagnostic that the base does not have costs points. */
#include <string.h>

#include "scorer/checks/catalog.h"
#include "scorer/source/scan.h"
#include "scorer/steps.h"

/* file:12:, file(12,3), or eslint's "  12:3  error" under the file's name. Warnings fail no run. */
static const char diagnostic[] =
    "^(?!.*(?:\\d\\)?:? +(?:- )?(?:warning|information)\\b|: "
    "note:))(?:\\S+(?::\\d+[:\\s]|\\(\\d+,\\d+\\))|\\s+\\d+:\\d+\\s|"
    "\\s*--> |\\s+\\S+:\\d+:\\d+ - |In \\S+ line \\d|\\[warn\\] \\S+$|\\s+\\S+:\\d+:\\d+: ).*";

/* Line numbers and column padding move with every edit. */
static char *without_position(const char *line)
{
    sv_buf key = {0};
    for (; *line; line++)
        if (!strchr("0123456789 \t", *line))
            sv_buf_add_char(&key, *line);
    return sv_buf_steal(&key);
}

/* Returns the first diagnostic that `before` lacks, or NULL. */
static char *find_new(const char *now, const char *before, size_t *count)
{
    SV_AUTO(sv_map) known = {0};
    SV_AUTO(sv_scan) old = sv_scan_start(diagnostic, before, strlen(before));
    while (sv_scan_next(&old)) {
        SV_AUTO_FREE char *line = sv_scan_group(&old, 0);
        SV_AUTO_FREE char *key = without_position(line);
        sv_map_insert(&known, key)->count++;
    }

    char *first = NULL;
    SV_AUTO(sv_scan) scan = sv_scan_start(diagnostic, now, strlen(now));
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *line = sv_scan_group(&scan, 0);
        SV_AUTO_FREE char *key = without_position(line);
        sv_map_entry *entry = sv_map_find(&known, key);
        if (entry && entry->count > 0)
            entry->count--;
        else if ((*count)++ == 0)
            first = SV_STEAL(line);
    }
    return first;
}

/* Puts the heading that a diagnostic stands under before it, as "path:12:3 ...". */
static char *with_file(const char *text, const char *line)
{
    const char *found = strstr(text, line);
    if (!found || !sv_scan_finds("\\A\\s+\\d+:\\d+\\s", line))
        return sv_strdup(line);
    SV_AUTO_FREE char *above = sv_memdup(text, (size_t)(found - text));
    SV_AUTO_FREE char *heading = sv_scan_first("^(\\S.*)\\n(?: .*\\n)*+\\z", above);
    return sv_format("%s:%s", heading ? heading : "", line + strspn(line, " \t"));
}

static void charge(sv_exam *exam, const sv_check *check, const sv_outcome *candidate,
                   const char *first, size_t count)
{
    const sv_rule *rule = check->kind == SV_CHECK_LINT ? &sv_checks_rules[SV_CHECKS_LINT_FAILED]
                                                       : &sv_checks_rules[SV_CHECKS_TYPES_FAILED];
    SV_AUTO_FREE char *placed = first ? with_file(candidate->text, first) : NULL;
    SV_AUTO_FREE char *said = first ? sv_outcome_gist(first) : sv_outcome_describe(candidate);
    int line;
    SV_AUTO_FREE char *path = sv_exam_locate(exam, placed ? placed : candidate->text, &line);
    sv_finding *finding =
        first ? sv_report_add(exam->report, rule, path, line, "`%s` reports %zu new problem%s: %s",
                              check->command, count, count == 1 ? "" : "s", said)
              : sv_report_add(exam->report, rule, path, line, "`%s` %s", check->command, said);
    finding->deduction = sv_exam_share(exam, check->kind);
}

static void note_absent(sv_exam *exam, const char *command)
{
    sv_report_add(exam->report, &sv_checks_rules[SV_CHECKS_CHECKER_NOT_INSTALLED], NULL, 0,
                  "`%s` was passed over, as its program is not installed", command);
}

static int judge_failure(sv_exam *exam, const sv_check *check, const sv_outcome *candidate,
                         sv_result *result, sv_error *err)
{
    *result = SV_RESULT_UNMEASURED;
    if (!sv_outcome_finished(candidate)) {
        sv_exam_note_unmeasured(exam, check, candidate);
        return 0;
    }
    SV_AUTO(sv_outcome) base = {0};
    if (sv_exam_run_side(exam, check, SV_SIDE_BASE, &base, err) < 0)
        return -1;
    /* Detection cannot see that a version manager's shim, or a script's tool, has nothing behind
     * it. */
    if (sv_outcome_lacks_program(candidate)) {
        if (!check->configured && sv_outcome_lacks_program(&base))
            note_absent(exam, check->command);
        else
            sv_exam_note_unmeasured(exam, check, candidate);
        return 0;
    }
    if (sv_setup_excuses(exam, candidate, &base))
        return 0;

    size_t count = 0;
    SV_AUTO_FREE char *first = find_new(candidate->text, base.text, &count);
    if (first || sv_outcome_succeeded(&base)) {
        charge(exam, check, candidate, first, count);
        *result = SV_RESULT_FAILED;
    } else if (sv_scan_finds(diagnostic, candidate->text)) {
        *result = SV_RESULT_ALREADY_FAILING;
    } else {
        sv_exam_note_unmeasured(exam, check, candidate);
    }
    return 0;
}

int sv_lint_run(sv_exam *exam, sv_error *err)
{
    for (size_t i = 0; i < exam->plan.absent.count; i++)
        note_absent(exam, exam->plan.absent.items[i]);
    for (size_t i = 0; i < exam->plan.count; i++) {
        const sv_check *check = &exam->plan.checks[i];
        if ((check->kind != SV_CHECK_LINT && check->kind != SV_CHECK_TYPES) || !check->related)
            continue;
        SV_AUTO(sv_outcome) candidate = {0};
        if (sv_exam_run_side(exam, check, SV_SIDE_CANDIDATE, &candidate, err) < 0)
            return -1;
        sv_result result = SV_RESULT_PASSED;
        if (sv_outcome_succeeded(&candidate))
            sv_report_praise(exam->report, "`%s` finds nothing.", check->command);
        else if (judge_failure(exam, check, &candidate, &result, err) < 0)
            return -1;
        sv_exam_record(exam, check, &candidate, result);
    }
    return 0;
}
