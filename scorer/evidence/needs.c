/* Which changes need a witness. Small ones do; those that cannot alter behaviour do not. */
#include <string.h>
#include <sys/stat.h>

#include "scorer/evidence/embedded.h"
#include "scorer/evidence/judge.h"
#include "scorer/evidence/mutate.h"
#include "scorer/source/lexer.h"
#include "scorer/source/scan.h"

#define QUOTED "(?:\"[^\"\\\\\\n]*\"|'[^'\\\\\\n]*')"
#define LINE(pattern) "^[ \\t]*(?:" pattern ")[,;]?[ \\t\\r]*(?:#.*)?$"

#define FLAT_TABLE "\\{[^{}]*\\}"

/* What a manifest tells people about the package. */
static const char description[] =
    "^\\[+project\\.(?:authors|maintainers|urls)\\]+[ \\t\\r]*\\n(?:(?![ \\t]*\\[).*\\n?)*+|" LINE(
        "\"?(?:version|description|authors?|author_email|maintainers?|contributors|homepage|"
        "repository|url|documentation|readme|keywords|categories|funding|bugs)\"?\\s*[:=]\\s*"
        "(?:" QUOTED "|" FLAT_TABLE "|\\[(?:\\s*(?:" QUOTED "|" FLAT_TABLE "),?)*\\s*\\])|"
        "[\"'][\\w ]+ :: [^\"'\\n]*[\"']");

static bool same_code(const sv_language *language, const char *before, const char *after)
{
    if (!language)
        return strcmp(before, after) == 0;
    return sv_tokens_same_code(language, before, strlen(before), after, strlen(after));
}

static bool same_without(const sv_subject *subject, const char *pattern)
{
    SV_AUTO_FREE char *before = sv_scan_without(pattern, subject->before, strlen(subject->before));
    SV_AUTO_FREE char *after = sv_scan_without(pattern, subject->after, strlen(subject->after));
    return same_code(subject->language, before, after);
}

static bool is_text(const sv_score_side *side)
{
    return S_ISREG(side->mode) && side->data && strlen(side->data) == side->size;
}

/* It has no code but tests, or its code is as it was. */
static bool keeps_code(const sv_subject *subject)
{
    if (!subject->language)
        return !subject->existed && !*subject->after;
    SV_AUTO_FREE char *before = sv_embedded_blank(subject->language, subject->before);
    SV_AUTO_FREE char *after = sv_embedded_blank(subject->language, subject->after);
    return same_code(subject->language, before, after);
}

/* Only a variable that is named for the project itself: another may choose a tool or a library. */
bool sv_judge_only_renumbers(const sv_subject *subject)
{
    SV_AUTO_FREE char *project =
        sv_scan_first("(?i)^\\s*project\\s*\\(\\s*(\\w+)", subject->before);
    SV_AUTO_FREE char *pattern = sv_format(
        "(?i)^[ \\t]*(?:(?:set\\s*\\(\\s*)?(?:(?:project|package|%s)_)?version(?:\\s*[:?]?[:=])?|"
        "project\\s*\\([^()]*\\bversion(?:\\s*:)?|AC_INIT\\([^,]*,)\\s*[\"'[]?\\K\\d+(?:\\.\\d+)+"
        "(?:[\"',)]*[ \\t]*(?:#[^\\\\\\n]*)?$)?",
        project ?: "project");
    return subject->role == SV_ROLE_BUILD && subject->existed && subject->exists &&
           sv_scan_count(pattern, subject->before) == sv_scan_count(pattern, subject->after) &&
           same_without(subject, pattern);
}

/* Taking a version out is no new release. */
static bool only_restates(const sv_subject *subject)
{
    if (sv_globs_match("VERSION version.txt .bumpversion.* .release-please-manifest.json",
                       subject->path))
        return *subject->after && same_without(subject, "\\d+(?:\\.\\d+)+");
    if (subject->role == SV_ROLE_BUILD)
        return sv_judge_only_renumbers(subject);
    if (subject->role == SV_ROLE_MANIFEST)
        return same_without(subject, description);
    return subject->role == SV_ROLE_SOURCE &&
           sv_scan_count(sv_release_number, subject->before) ==
               sv_scan_count(sv_release_number, subject->after) &&
           same_without(subject, sv_release_number);
}

bool sv_witness_needed(const sv_exam *exam, const sv_subject *subject)
{
    const sv_score_file *file = subject->file;
    if (subject->inert || subject->moved_away || sv_subject_tests(subject))
        return false;
    if (S_ISREG(file->before.mode) && S_ISREG(file->after.mode) &&
        sv_hash_equal(&file->before.hash, &file->after.hash))
        return (file->before.mode & ~file->after.mode) != 0;
    if (!is_text(&file->after) || file->from)
        return true;
    /* Nothing in these is ever run. */
    if (sv_globs_match("*.d.ts *.d.mts *.d.cts *.test-d.ts *.pyi", subject->path))
        return false;
    if (!file->before.mode)
        return !keeps_code(subject);
    if (!is_text(&file->before) || file->before.mode != file->after.mode)
        return true;
    return !keeps_code(subject) && !only_restates(subject) &&
           !(subject->role == SV_ROLE_BUILD && sv_judge_only_lists(exam, subject));
}
