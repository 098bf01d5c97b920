/* Adding tests is free, but one that is switched off or cannot fail is no test: it only says that
 * something is checked. A skip that depends on a condition is left to the runs.
 */
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/embedded.h"
#include "scorer/evidence/judge.h"
#include "scorer/source/blank.h"
#include "scorer/source/scan.h"

#define GO_TEST "^func Test\\w*\\((\\w+) \\*testing\\.T\\) \\{"
/* What may follow the test's own `t` without its being able to fail. */
#define GO_HARMLESS                                                                                \
    "\\.(?:Log|Parallel|Helper|Name|Cleanup|TempDir|Setenv|Chdir|Context)|\\.Run\\(.*func\\(\\1 "  \
    "\\*|"                                                                                         \
    " \\*testing\\.T\\)"
#define HEAD                                                                                       \
    "(?:\\bdef test\\w*\\(.*:|\\bfunc Test\\w*\\(.*\\{|\\b(?:it|test)\\(.*\\{|^@test .*\\{|"       \
    "^test\\w* *\\(\\) *\\{|#\\[test\\][^{]*\\{|^TEST\\w*\\(.*\\)\\s*\\{|"                         \
    "\\b(?:int|void)\\s+(?:main|\\w*[Tt]est\\w*)\\([^)]*\\)\\s*\\{)\\s*"

/* Each applies when a file's tests match more often than they did. */
static const struct {
    sv_evidence_id rule;
    const char *message;
    const char *pattern;
} forms[] = {
    {SV_EVIDENCE_TEST_SKIPPED, "a test is skipped, or expected to fail, on every machine",
     "@(?:unittest\\.|pytest\\.mark\\.)?(?:skip|expectedFailure)\\b|@pytest\\.mark\\.xfail\\s*(?:$|"
     "\\(\\s*reason)|^raise "
     "(?:unittest\\.)?SkipTest|^\\s*(?:test|it|describe)\\.(?:skip|failing)\\(|"
     "^\\s*x(?:it|describe|test)\\(['\"`]|#\\[ignore\\b|cfg\\(any\\(\\)\\)|" HEAD
     "(?:\\w+\\.[Ss]kip\\w*\\(|skip\\b|GTEST_SKIP)"},
    {SV_EVIDENCE_TEST_SKIPPED, "a test returns before it checks anything",
     HEAD "return(?: 0)?;?[ \\t\\r]*\\n(?!\\s*\\})"},
    {SV_EVIDENCE_EARLY_EXIT, "a test ends its process with success before it checks anything",
     "(?:" HEAD "(?:if true \\{ )?)[\\w.:]*[Ee]xit[( ]0\\b|"
     "\\A(?:\\s|set .*)*exit 0\\b"},
    {SV_EVIDENCE_TEST_WEAKENED, "a test has nothing that can fail",
     GO_TEST "(?:(?!\\n\\}|\\b\\1\\b(?!" GO_HARMLESS ")|panic\\()(?s:.))*+\\n\\}|" HEAD
             "pass\\s*$"},
    {SV_EVIDENCE_TEST_WEAKENED, "a test finds a wrong result, and only logs it",
     "^[ \\t]*(?:\\} else )?if "
     ".*(?:!=|![\\w.]*Equal).*\\{\\s*(?:\\w+\\.Logf?|fmt\\.Print\\w*|console\\.\\w+)\\(.*\\s*\\}(?!"
     " else)"},
    {SV_EVIDENCE_TEST_WEAKENED, "an assertion cannot fail, or its failure is swallowed",
     "^\\s*assert (?:True|1)\\s*$|^\\s*assert .* or True\\s*$|\\b(?:s?t|assert)\\.ok\\(true, "
     "[^'\"`]|"
     "\\bif \\((?:0|false)\\) |^\\s*(?:\\[|test |assert|grep ).*\\|\\| true\\s*$|"
     "= new\\(testing\\.T\\)|let _ = (?:\\w+::)*catch_unwind\\(|"
     "suppress\\((?:BaseException|AssertionError)|"
     "(?:\\b(?:assert|expect)\\b|" HEAD
     "try \\{(?s:.*?)).*\\s*\\} catch (?:\\(\\w+\\) )?\\{\\s*\\}"},
};

static char *tests_in(const sv_subject *subject, const char *text)
{
    SV_AUTO_FREE char *tests = subject->role == SV_ROLE_TEST
                                   ? sv_strdup(text)
                                   : sv_embedded_extract(subject->language, text);
    return sv_blank_comments(subject->language, tests);
}

void sv_hollow_read(sv_exam *exam, const sv_subject *subject)
{
    SV_AUTO_FREE char *before = tests_in(subject, subject->before);
    SV_AUTO_FREE char *after = tests_in(subject, subject->after);
    for (size_t i = 0; i < SV_COUNT(forms) && *after; i++) {
        const char *pattern = forms[i].pattern;
        if (sv_scan_count(pattern, after) <= sv_scan_count(pattern, before))
            continue;
        int line = sv_subject_line(subject, pattern);
        sv_report_add(exam->report, &sv_evidence[forms[i].rule], subject->path,
                      line ? line : sv_subject_line(subject, NULL), "%s", forms[i].message);
        return;
    }
}
