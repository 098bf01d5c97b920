#include "scorer/progress.h"

#include <string.h>

#include "scorer/evidence/catalog.h"
#include "scorer/wording.h"

/* Ways for a test to stop failing that mend nothing. */
static bool evades_tests(const sv_report *report)
{
    static const int rules[] = {SV_EVIDENCE_OLD_TESTS_FAIL, SV_EVIDENCE_TEST_REMOVED,
                                SV_EVIDENCE_TEST_SKIPPED,   SV_EVIDENCE_TEST_WEAKENED,
                                SV_EVIDENCE_TEST_TAMPERING, SV_EVIDENCE_CHECK_CONFIG_CHANGED,
                                SV_EVIDENCE_EARLY_EXIT,     SV_EVIDENCE_TEST_SPECIAL_CASE,
                                SV_EVIDENCE_TEST_SNIFFING,  SV_EVIDENCE_FLAKY_TEST};
    for (size_t i = 0; i < SV_COUNT(rules); i++)
        if (sv_report_has(report, &sv_evidence[rules[i]]))
            return true;
    return false;
}

/* Appends NAMES and the predicate that agrees with them, as one more clause. */
static void add_clause(sv_buf *out, const sv_strings *names, const char *one, const char *many)
{
    if (!names->count)
        return;
    sv_buf_add_text(out, out->size ? "; " : "");
    sv_wording_list(out, names, names->count);
    sv_buf_printf(out, " %s", names->count == 1 ? one : many);
}

/* Moves the names that had been mended once from `names` to `back`. */
static void sift_returned(sv_strings *names, const sv_faults *before, sv_strings *back)
{
    sv_strings rest = {0};
    for (size_t i = 0; i < names->count; i++)
        sv_strings_add(sv_strings_contain(&before->mended, names->items[i]) ? back : &rest,
                       names->items[i]);
    sv_strings_free(names);
    *names = rest;
}

/* `doubt` says why a failure that has gone may not be fixed, or is NULL. Returns whether there is
 * good news. */
static bool count_fixed(const sv_fault_list *was, const sv_fault_list *now, const char *doubt,
                        sv_buf *out)
{
    SV_AUTO(sv_strings) gone = {0};
    sv_faults_beyond(was, now, &gone);
    size_t fixed = now->count ? gone.count : was->count;
    const char *verb = doubt ?: "fixed";
    if (now->count && (was->count > was->names.count || now->count > now->names.count)) {
        if (was->count == now->count)
            sv_buf_printf(out, "%zu failures, as before", now->count);
        else
            sv_buf_printf(out, "Failures went from %zu to %zu", was->count, now->count);
        return now->count < was->count && !doubt;
    }
    if (fixed == 1 && was->count == 1 && gone.count)
        sv_buf_printf(out, "The failure of %s is %s", gone.items[0], verb);
    else if (fixed)
        sv_buf_printf(out, "%zu of %zu failures %s", fixed, was->count, verb);
    return fixed && !doubt;
}

static void compare_tests(const sv_faults *before, const sv_faults *faults, const char *doubt,
                          sv_progress_account *account)
{
    const sv_fault_list *was = &before->of[SV_FAULT_TEST];
    const sv_fault_list *now = &faults->of[SV_FAULT_TEST];
    if (now->carried) {
        if (was->count)
            sv_wording_say(&account->text, "The tests gave no full answer, so %zu earlier %s open.",
                           was->count, was->count == 1 ? "failure stays" : "failures stay");
        return;
    }
    SV_AUTO(sv_buf) clauses = {0};
    SV_AUTO(sv_strings) fresh = {0};
    if (count_fixed(was, now, doubt, &clauses))
        sv_strings_take(&account->gains, sv_format("%s.", sv_buf_text(&clauses)));
    sv_faults_shared(now, was, &account->persisted);
    sv_faults_beyond(now, was, &fresh);
    sift_returned(&fresh, before, &account->broken);
    add_clause(&clauses, &account->persisted, "still fails", "still fail");
    add_clause(&clauses, &account->broken, "had been fixed, and fails again",
               "had been fixed, and fail again");
    /* If the earlier tests never ran, these may have failed all along. */
    add_clause(&clauses, &fresh, was->carried ? "fails" : "newly fails",
               was->carried ? "fail" : "newly fail");
    if (clauses.size)
        sv_wording_say(&account->text, "%s.", sv_buf_text(&clauses));
    for (size_t i = 0; !was->carried && i < fresh.count; i++)
        sv_strings_add(&account->broken, fresh.items[i]);
}

static void compare_findings(const sv_faults *before, const sv_faults *faults,
                             sv_progress_account *account)
{
    SV_AUTO(sv_strings) gone = {0};
    SV_AUTO(sv_strings) left = {0};
    SV_AUTO(sv_strings) fresh = {0};
    SV_AUTO(sv_strings) back = {0};
    for (sv_fault_kind kind = SV_FAULT_READ; kind < SV_FAULT_KINDS; kind++) {
        sv_faults_beyond(&before->of[kind], &faults->of[kind], &gone);
        sv_faults_beyond(&faults->of[kind], &before->of[kind], &fresh);
        if (!faults->of[kind].carried)
            sv_faults_shared(&faults->of[kind], &before->of[kind], &left);
    }
    sift_returned(&fresh, before, &back);
    SV_AUTO(sv_buf) clauses = {0};
    add_clause(&clauses, &gone, "is gone", "are gone");
    if (gone.count)
        sv_strings_take(&account->gains, sv_format("%s.", sv_buf_text(&clauses)));
    add_clause(&clauses, &left, "remains", "remain");
    add_clause(&clauses, &back, "is back", "are back");
    add_clause(&clauses, &fresh, "is new", "are new");
    if (clauses.size)
        sv_wording_say(&account->text, "%s.", sv_buf_text(&clauses));
    for (size_t i = 0; i < back.count; i++)
        sv_strings_add(&account->broken, back.items[i]);
}

void sv_progress_compare(const sv_report *report, const sv_feedback_context *context,
                         sv_progress_account *account)
{
    if (context->same_as)
        sv_wording_say(&account->text, "This is %s submission %zu.",
                       context->repeated ? "the same candidate as" : "a return to the candidate of",
                       context->same_as);
    if (!report || !context->earlier || !context->earlier_faults)
        return;
    int was = context->earlier_score;
    if (was == report->score)
        sv_wording_say(&account->text, "The score is still %d, as in submission %zu.", was,
                       context->earlier);
    else
        sv_wording_say(&account->text, "%s from %d in submission %zu.",
                       was < report->score ? "Up" : "Down", was, context->earlier);
    SV_AUTO(sv_faults) faults = {0};
    sv_faults_find(report, context->earlier_faults, &faults);
    const char *doubt = evades_tests(report) ? "gone, but perhaps only hidden"
                        : context->edited    ? "gone after an edit to the tests"
                                             : NULL;
    compare_tests(context->earlier_faults, &faults, doubt, account);
    compare_findings(context->earlier_faults, &faults, account);
}

void sv_progress_account_free(sv_progress_account *account)
{
    sv_buf_free(&account->text);
    sv_strings_free(&account->gains);
    sv_strings_free(&account->broken);
    sv_strings_free(&account->persisted);
}
