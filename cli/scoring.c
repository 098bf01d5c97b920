#include "cli/scoring.h"

#include "cli/arguments.h"
#include "cli/report.h"
#include "cli/sarif.h"
#include "cli/story.h"

static void show(FILE *out, const sv_call *call, const sv_verdict *verdict)
{
    if (call->json) {
        sv_print_json(sv_verdict_json(verdict));
    } else {
        sv_verdict_print_report(out, verdict);
        sv_story_print_feedback(out, verdict->feedback);
        if (verdict->feedback)
            sv_print_newline(out);
        sv_verdict_print_outcome(out, call, verdict);
    }
}

const sv_option sv_submit_options[] = {
    {"ask-review", 0, NULL, "leave the change to a person, whatever it scores"},
    {"reason", 0, "TEXT", "tell that person why"},
    {"intent", 0, "TEXT", "say what the change is for"},
    {"sarif", 0, "FILE", "also write the findings as SARIF; - is standard output"},
    {0},
};

const sv_option sv_verdict_options[] = {
    {"intent", 0, "TEXT", "say what the change is for"},
    {"sarif", 0, "FILE", "also write the findings as SARIF; - is standard output"},
    {0},
};

int sv_verdict_command(const sv_call *call, sv_verdict_source source, sv_error *err)
{
    sv_request request = {.intent = sv_option_value(call, "intent"),
                          .ask_review = sv_option_given(call, "ask-review"),
                          .ask_reason = sv_option_value(call, "reason")};
    if (request.ask_reason && !request.ask_review)
        return sv_usage_error(call, err, "--reason goes with --ask-review");
    SV_AUTO(sv_sarif_target) sarif = {0};
    SV_AUTO(sv_verdict) verdict = {0};
    if (sv_sarif_target_open(call, &sarif, err) < 0 ||
        source(&call->gate, &request, &verdict, err) < 0)
        return -1;
    /* First, because a reader that closes the pipe early ends this process. */
    int written = sv_sarif_target_write(&sarif, call, &verdict, err);
    show(sarif.to_stdout ? stderr : stdout, call, &verdict);
    return written < 0 ? -1 : (int)sv_verdict_status(&verdict);
}
