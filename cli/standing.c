#include "cli/standing.h"

#include <string.h>

#include "cli/arguments.h"
#include "cli/output.h"
#include "cli/report.h"
#include "gate/session/mount.h"
#include "gate/watch/post.h"

#define LEAST_IDLE 0.05
#define MOST_IDLE 86400

int sv_standing_gate_read_idle(const sv_call *call, int *idle_ms, sv_error *err)
{
    const char *text = sv_option_value(call, "idle");
    *idle_ms = SV_WATCH_IDLE_MS;
    if (!text)
        return 0;
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end || text[strspn(text, "0123456789.")] || seconds < LEAST_IDLE || seconds > MOST_IDLE)
        return sv_usage_error(call, err, "--idle takes seconds from %g to %d, not '%s'", LEAST_IDLE,
                              MOST_IDLE, text);
    *idle_ms = (int)(seconds * 1000 + 0.5);
    return 0;
}

int sv_standing_gate_idle(const sv_call *call, int *idle_ms, sv_error *err)
{
    *idle_ms = 0;
    if (!sv_option_given(call, "gate"))
        return sv_option_given(call, "idle") ? sv_usage_error(call, err, "--idle needs --gate") : 0;
    if (sv_standing_gate_read_idle(call, idle_ms, err) < 0 ||
        sv_session_end_leftover_gate(&call->sandbox, err) < 0)
        return -1;
    return sv_post_check_vacant(&call->sandbox, err);
}

static void show_verdict(void *context, const sv_verdict *verdict)
{
    const sv_call *call = context;
    sv_error err;
    if (call->json) {
        sv_print_json(sv_verdict_json(verdict));
    } else {
        sv_verdict_print_report(stdout, verdict);
        sv_verdict_print_outcome(stdout, call, verdict);
        sv_print_newline(stdout);
    }
    if (sv_output_flush(&err) < 0)
        sv_say_error(&err);
}

static void show_trouble(SV_UNUSED void *context, const sv_error *err)
{
    sv_say_error(err);
    sv_say("the gate submits nothing until that has passed");
}

sv_watch_voice sv_standing_gate_voice(sv_call *call)
{
    sv_watch_voice voice = {call->gate.listener, show_verdict, show_trouble, call};
    /* A progress line would stay behind when its scoring is dropped. */
    voice.listener.progress = NULL;
    voice.listener.measure = NULL;
    return voice;
}
