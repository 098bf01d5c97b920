/* Faults for shell scripts, line by line. */
#include <string.h>

#include "scorer/evidence/mutate.h"
#include "scorer/source/blank.h"
#include "scorer/source/scan.h"

#define IN_TEST(word) "(?:\\[|\\btest) (?:[^]]* )?\\K" word "(?= )"
#define IN_SUM(sign) "\\(\\([^()]*[\\w}] ?\\K" sign "(?![-+*=])"

/* What the first pattern to match a line matches is replaced. */
static const char *const faults[][2] = {
    {IN_TEST("-eq"), "-ne"},
    {IN_TEST("-ne"), "-eq"},
    {IN_TEST("-lt"), "-ge"},
    {IN_TEST("-ge"), "-lt"},
    {IN_TEST("-gt"), "-le"},
    {IN_TEST("-le"), "-gt"},
    {IN_TEST("-z"), "-n"},
    {IN_TEST("-n"), "-z"},
    {IN_TEST("!="), "="},
    {IN_TEST("==?"), "!="},
    {IN_SUM("\\+"), "-"},
    {IN_SUM("[-*/%]"), "+"},
    {"\\b(?:if|elif|while) \\K! ", ""},
    {"\\b(?:if|elif|while)\\K ", " ! "},
    {"\\b(?:return|exit) \\K0\\b", "1"},
    {"\\b(?:return|exit) \\K[1-9]\\d*", "0"},
    {" \\K&&(?= )", "||"},
    {" \\K\\|\\|(?= (?!true|:))", "&&"},
    {"\\A\\s*(?:(?:local|export|readonly) )?\\w+\\+?=\\K(?=[^(\\s])", "XX"},
    /* A command, also at the start of a function or a case that takes one line. */
    {"\\A\\s*(?:\\w+ *\\(\\) *\\{ +|[^\\s()]+\\) "
     "+)?+\\K(?!(?:then|else|fi|for|do|done|case|esac|until|"
     "function|local|set|trap)\\b|.*>&2)[\\w./\"$][^\\s=()]*(?=[\\s;]|\\z)(?! *\\()",
     ":"},
};

static void mutate_line(const char *text, size_t offset, const sv_line *line,
                        sv_mutations *mutations)
{
    for (size_t i = 0; i < SV_COUNT(faults); i++) {
        SV_AUTO(sv_scan) scan = sv_scan_start(faults[i][0], text + offset, line->size);
        if (!sv_scan_next(&scan))
            continue;
        *SV_APPEND(mutations->items, mutations->count) = (sv_mutation){
            .offset = offset + scan.start,
            .size = scan.end - scan.start,
            .replacement = sv_strdup(faults[i][1]),
            .line = line->number,
        };
        return;
    }
}

void sv_mutations_find_shell(const char *text, const sv_lines *changed, sv_mutations *mutations)
{
    SV_AUTO_FREE char *code = sv_blank_comments(&sv_languages[SV_LANG_SHELL], text);
    for (size_t i = 0; i < changed->count; i++)
        mutate_line(code, (size_t)(changed->items[i].text - text), &changed->items[i], mutations);
}
