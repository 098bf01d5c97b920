#include "cli/standing.h"
#include "gate/session/mount.h"

static int gate(sv_call *call, sv_error *err)
{
    sv_watch_voice voice = sv_standing_gate_voice(call);
    sv_watch_options options = {.voice = &voice};
    if (sv_standing_gate_read_idle(call, &options.idle_ms, err) < 0 ||
        sv_session_end_leftover_gate(&call->sandbox, err) < 0 ||
        sv_watch_run(&call->sandbox, &options, err) < 0)
        return -1;
    return SV_EXIT_YES;
}

static const sv_option options[] = {
    {"idle", 0, "SECONDS", "how long the view must be quiet; 5 unless given"},
    {0},
};

const sv_command sv_command_gate = {
    .name = "gate",
    .summary = "submit whenever the view has changed and gone quiet",
    .usage = "[--idle SECONDS]",
    .description = "Keep running, and submit the pending change whenever the view has changed and "
                   "gone quiet. A file that is in mid-write is never submitted, and newer writes "
                   "end a scoring. With --json, each line is one verdict. Ctrl-C ends it, and so "
                   "does removing the sandbox.",
    .options = options,
    .run = gate,
};
