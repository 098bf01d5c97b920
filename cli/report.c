#include "cli/report.h"

#include "cli/call.h"
#include "cli/changes.h"
#include "cli/flow.h"
#include "cli/scorecard.h"
#include "cli/story.h"
#include "gate/install.h"
#include "lib/path.h"

void sv_verdict_print_report(FILE *out, const sv_verdict *verdict)
{
    sv_changes_print(out, &verdict->candidate, SV_LIST_BRIEF);
    sv_left_behind_print(out, &verdict->candidate, SV_LIST_BRIEF);
    if (verdict->scored)
        sv_scorecard_print(out, verdict);
    if (verdict->outcome != SV_OUTCOME_PROMOTED)
        sv_story_print_signals(out, verdict->signals);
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

/* Only what the run's socket offers: anything else would be refused, and count against the agent.
 */
static void print_ways_inside(FILE *out, const sv_call *call)
{
    print_step(out, call, "to see the change:", "sentvibe diff", "");
    print_step(out, call, "to ask for a person:", "sentvibe submit", " --ask-review --reason TEXT");
}

static void print_held(FILE *out, const sv_call *call, const sv_verdict *verdict)
{
    sv_style style = sv_score_style(SV_MIN(verdict->report.score, SV_CAP_REVIEW));
    sv_flow flow = sv_flow_start(out, style, "Held: ");
    sv_flow_words(&flow, SV_PLAIN, "%s. The real tree is unchanged.", verdict->reason);
    sv_print_newline(out);
    if (call->veil) {
        print_ways_inside(out, call);
        return;
    }
    print_step(out, call, "to see the change:", "sentvibe diff", "");
    if (verdict->report.score >= SV_SCORE_REVIEWABLE)
        print_step(out, call, "to approve it:", "sentvibe-promote", "");
    print_step(out, call, "to carry on with it:", "sentvibe run", " -- COMMAND");
    print_step(out, call, "to drop it:", "sentvibe discard", "");
}

void sv_conflicts_print_ways(FILE *out, const sv_call *call)
{
    if (call->veil) {
        print_ways_inside(out, call);
        return;
    }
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
        sv_flow flow = sv_flow_start(out, SV_PLAIN, "  ");
        sv_flow_whole(&flow, SV_PLAIN, "%s", entry->path);
        sv_flow_words(&flow, SV_PLAIN, "changed, so dependencies need installing: run");
        sv_flow_whole(&flow, SV_ACCENT, "`%s`", command);
        sv_flow_whole(&flow, SV_PLAIN, "in %s", directory);
        sv_print_newline(out);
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
