#include <inttypes.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/output.h"
#include "cli/snippet.h"
#include "jail/snippet/cases.h"

#define INDENT "      "
#define MAX_SHOWN 200 /* bytes of a line */
#define MAX_ERROR_LINES 12

static void print_side(const char *label, const char *line, size_t size)
{
    sv_print(stdout, SV_FAINT, INDENT "%-9s ", label);
    if (line)
        sv_print_quoted(stdout, SV_PLAIN, line, SV_MIN(size, MAX_SHOWN));
    else
        sv_print_line(stdout, SV_FAINT, "(no more output)");
}

/* The end of it, which is where the cause is. */
static void print_error(const sv_snippet_outcome *outcome)
{
    SV_AUTO_FREE char *error = sv_snippet_outcome_error(outcome);
    SV_AUTO(sv_strings) lines = {0};
    char *rest = error;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            sv_strings_add(&lines, line);
    for (size_t i = lines.count - SV_MIN(lines.count, MAX_ERROR_LINES); i < lines.count; i++) {
        sv_print(stdout, SV_PLAIN, INDENT);
        sv_print_quoted(stdout, SV_PLAIN, lines.items[i], strnlen(lines.items[i], MAX_SHOWN));
    }
}

static void print_case(const sv_case *item)
{
    sv_print(stdout, item->passed ? SV_GOOD : SV_BAD, "%s", item->passed ? "pass" : "FAIL");
    sv_print(stdout, SV_PLAIN, "  %s", item->name);
    sv_print_line(stdout, SV_FAINT, "  %" PRId64 " ms", item->outcome.time_ms);
    if (item->outcome.verdict != SV_SNIPPET_OK) {
        print_error(&item->outcome);
    } else if (!item->passed) {
        sv_case_difference difference = sv_cases_first_difference(item);
        sv_print_line(stdout, SV_PLAIN, INDENT "line %zu differs", difference.line);
        print_side("expected", difference.expected, difference.expected_size);
        print_side("actual", difference.actual, difference.actual_size);
    }
}

static void print_cases(const sv_cases *cases)
{
    const sv_snippet_outcome *first = &cases->items[0].outcome;
    if (first->verdict == SV_SNIPPET_SYNTAX) {
        sv_print_contents(stderr, &first->errors);
        sv_say("syntax: %s", first->message);
    } else {
        for (size_t i = 0; i < cases->count; i++)
            print_case(&cases->items[i]);
    }
    sv_print_line(stdout, SV_BOLD, "%zu of %zu case%s passed: score %d", cases->passed,
                  cases->count, sv_plural(cases->count), sv_cases_score(cases));
}

static int validate(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_snippet_call) snippet = {0};
    SV_AUTO(sv_cases) cases = {0};
    const char *name = sv_option_value(call, "cases");
    if (!name)
        return sv_usage_error(call, err, "--cases is missing: name the file of test cases");
    if (sv_snippet_call_read(call, "cases", SV_CASES_MAX_SIZE, &snippet, err) < 0 ||
        sv_cases_parse(name, sv_buf_text(&snippet.data), snippet.data.size, &cases, err) < 0 ||
        sv_cases_run(&cases, &snippet.request, err) < 0)
        return -1;
    if (call->json)
        sv_print_json(sv_cases_json(&cases));
    else
        print_cases(&cases);
    return cases.passed == cases.count ? SV_EXIT_YES : SV_EXIT_NO;
}

static const sv_option options[] = {
    SV_SNIPPET_OPTIONS,
    {"cases", 0, "FILE", "the test cases; - for standard input"},
    {0},
};

const sv_command sv_command_validate = {
    .name = "validate",
    .summary = "run an untrusted snippet against test cases",
    .usage = "--lang LANG --cases FILE [OPTION...] CODE|-",
    .description = "Run the snippet in the file CODE once for each case, as `exec` would, and "
                   "compare its output, ignoring trailing white space. The cases are a JSON list "
                   "of objects with \"id\", \"name\", \"input\" and \"expected\". Exit 0 if all "
                   "pass, else 1.",
    .options = options,
    .operand = "the snippet's file",
    .min_operands = 1,
    .max_operands = 1,
    .needs = SV_NEEDS_NOTHING,
    .run = validate,
};
