#include "cli/inside/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/inside/offer.h"
#include "cli/scoring.h"
#include "gate/session/party.h"
#include "gate/session/veil.h"

/* This process's only one. A verdict's source is given no context to carry it. */
static const sv_worker_order *current;

static bool scores(const sv_command *command)
{
    const sv_offer *offer = command ? sv_offer_find(command) : NULL;
    return offer && (offer->kind == SV_OFFER_SCORES || offer->kind == SV_OFFER_SUBMITS);
}

bool sv_worker_would_score(char **words)
{
    SV_AUTO(sv_call) call = {0};
    sv_error ignored;
    return sv_arguments_parse(&call, words, &ignored) == 0 && scores(call.command);
}

static int refuse(const char *what, sv_error *err)
{
    sv_control_note_denial(current->desk->sandbox, "personOnly", what, NULL);
    sv_error_set(err, SV_EXIT_NO, "`sentvibe %s` is refused inside a run", what);
    return sv_error_remedy(err, "a person must do that, outside `sentvibe run`; to ask for one, "
                                "use `sentvibe submit --ask-review`");
}

static void carry_on(SV_UNUSED int number)
{
}

/* A promotion follows unless there is an objection, so from here on the client's leaving ends
 * nothing. The signal is caught and not ignored, so that it still stops a further scoring. */
static char *object(SV_UNUSED void *context)
{
    const sv_desk *desk = current->desk;
    if (desk->ungated)
        return sv_strdup("this run was started with --no-gate, so its change waits for a person");
    if (desk->door.joined)
        return sv_strdup("this run joined another, and only that one submits");
    if (sv_party_is_unsettled(desk->sandbox->fd))
        return sv_strdup("a run that joined this one is still going, failed or gave --no-gate");
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = carry_on, .sa_flags = SA_RESTART}, NULL);
    return NULL;
}

static int await_turn(const sv_gate *gate, sv_error *err)
{
    struct flock all = {.l_type = F_WRLCK};
    if (fcntl(current->desk->turn, F_SETLK, &all) == 0)
        return 0;
    sv_listener_progress(&gate->listener, "waiting for another scoring");
    if (fcntl(current->desk->turn, F_SETLKW, &all) < 0)
        return sv_error_errno(err, errno, "cannot wait for another scoring");
    return 0;
}

static sv_request on_terms(const sv_request *asked)
{
    sv_request request = *asked;
    request.intent = asked->intent ?: current->desk->intent;
    request.no_network = !current->desk->door.network;
    request.objection = object;
    return request;
}

static int score(const sv_gate *gate, const sv_request *asked, sv_verdict *verdict, sv_error *err)
{
    sv_request request = on_terms(asked);
    return await_turn(gate, err) < 0 ? -1 : sv_gate_score(gate, &request, verdict, err);
}

static int submit(const sv_gate *gate, const sv_request *asked, sv_verdict *verdict, sv_error *err)
{
    sv_request request = on_terms(asked);
    return await_turn(gate, err) < 0 ? -1 : sv_gate_submit(gate, &request, verdict, err);
}

static int judge(sv_call *call, sv_error *err)
{
    SV_AUTO_FREE char *pipe = sv_format("--sarif=/proc/self/fd/%d", current->sarif);
    if (current->sarif >= 0 && sv_arguments_parse(call, (char *[]){pipe, NULL}, err) < 0)
        return -1;
    bool submits = sv_offer_find(call->command)->kind == SV_OFFER_SUBMITS;
    return sv_verdict_command(call, submits ? submit : score, err);
}

/* Nothing is looked up by name: the call borrows what the run has open. */
static void lend_sandbox(sv_call *call, const sv_sandbox *sandbox)
{
    static char root[] = "";
    call->project = *sandbox->project;
    call->project.prefix = root;
    call->sandbox = *sandbox;
    call->sandbox.project = &call->project;
    call->gate = (sv_gate){.sandbox = &call->sandbox, .listener = sv_output_listener};
}

static int answer(sv_call *call, sv_error *err)
{
    if (sv_arguments_parse(call, current->words, err) < 0)
        return -1;
    if (!call->command)
        return sv_usage_error(call, err, "no command was named");
    SV_AUTO_FREE char *refused = sv_offer_check(call);
    if (refused)
        return refuse(refused, err);
    if (sv_arguments_check(call, err) < 0)
        return -1;
    sv_output_tell_steps(sv_option_given(call, "progress"));
    lend_sandbox(call, current->desk->sandbox);
    return scores(call->command) ? judge(call, err) : call->command->run(call, err);
}

int sv_worker_run(const sv_worker_order *order)
{
    const sv_desk *desk = order->desk;
    SV_AUTO(sv_veil) veil = {.sandbox = desk->sandbox,
                             .run_rules = &desk->config->deny_read,
                             .left_out = desk->door.left_out};
    sv_call call = {.veil = &veil};
    sv_error err = {0};
    current = order;
    sv_output_adopt(order->taste);
    return sv_call_conclude(&call, answer(&call, &err), &err);
}
