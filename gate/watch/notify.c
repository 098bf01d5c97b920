#include "gate/watch/notify.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "gate/judge.h"
#include "gate/watch/post.h"
#include "gate/watch/seen.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/user.h"

/* Set for the command, so that one which calls `sentvibe score` is not told of that, for ever. */
#define TELLING "SENTVIBE_ON_VERDICT"
/* In the sandbox's directory: how the command failed. Nobody waits for it, so the next tells. */
#define FAILURE "on-verdict-failure"

/* The key is taken first, so that it cannot be of a later policy than the verdict. */
static void tell_standing_gate(const sv_sandbox *sandbox, const sv_verdict *verdict)
{
    SV_AUTO(sv_post) post = {0};
    sv_error ignored;
    bool bound = verdict->outcome == SV_OUTCOME_CONFLICT;
    sv_post_read(sandbox, &post);
    if (!post.pid || !sv_seen_is_lasting(verdict))
        return;
    sv_hash policy = sv_seen_policy(sandbox->project);
    sv_hash key = sv_seen_key(&policy, &verdict->candidate);
    if (bound || (sv_judge_still_bound(verdict, &bound, &ignored) == 0 && bound))
        (void)sv_seen_mark(sandbox, &key);
}

static void pass_on_failure(const sv_gate *gate)
{
    SV_AUTO(sv_buf) text = {0};
    if (sv_file_read(gate->sandbox->fd, FAILURE, sizeof(sv_error), &text) == 0)
        sv_listener_notice(&gate->listener, "last time, the onVerdict command %s",
                           sv_buf_text(&text));
}

static _Noreturn void be_messenger(const sv_hook *hook, const sv_sandbox *sandbox,
                                   const sv_verdict *verdict, const char *how)
{
    sv_error err;
    int dir = sandbox->fd;
    cJSON *json = sv_verdict_json(verdict);
    sv_json_add_path(json, "project", sandbox->project->path);
    sv_json_add_text(json, "sandbox", sandbox->name);
    sv_json_add_text(json, "intent", verdict->intent);
    sv_json_add_text(json, "how", how);
    char *line = sv_format("%s\n", sv_json_print(json));
    /* The caller waits for this much, so that none of its locks or pipes outlasts it. */
    if (sv_process_detach(&dir, 1) < 0 || setenv(TELLING, "1", 1) < 0 || fork() != 0)
        _exit(0);
    if (sv_hook_run(hook, sandbox->project->path, line, NULL, &err) == 0)
        unlinkat(dir, FAILURE, 0);
    else
        (void)sv_file_replace(dir, FAILURE, err.message, strlen(err.message), 0600, SV_FILE_ATOMIC);
    _exit(0);
}

static void tell_user(const sv_gate *gate, const sv_verdict *verdict, const char *how)
{
    SV_AUTO(sv_user_config) user = {0};
    sv_error err;
    if (sv_user_config_load(&user, &err) < 0) {
        sv_listener_notice(&gate->listener, "onVerdict was not told: %s", err.message);
        return;
    }
    if (!user.on_verdict.command)
        return;
    pass_on_failure(gate);
    pid_t pid = fork();
    if (pid == 0)
        be_messenger(&user.on_verdict, gate->sandbox, verdict, how);
    if (pid < 0)
        sv_listener_notice(&gate->listener, "onVerdict was not told: %s", strerror(errno));
    else
        sv_process_wait(pid);
}

void sv_notify_verdict(const sv_gate *gate, const sv_request *request, const sv_verdict *verdict,
                       bool submitted)
{
    if (request->rehearsal || verdict->outcome == SV_OUTCOME_NOTHING)
        return;
    if (submitted && !request->standing)
        tell_standing_gate(gate->sandbox, verdict);
    if (!getenv(TELLING))
        tell_user(gate, verdict, request->standing ? "gate" : submitted ? "submit" : "score");
}
