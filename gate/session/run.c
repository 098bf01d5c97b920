#include "gate/session/run.h"

#include <fcntl.h>
#include <string.h>

#include "gate/git/follow.h"
#include "gate/git/pins.h"
#include "gate/server/control.h"
#include "gate/session/mount.h"
#include "gate/session/party.h"
#include "gate/session/terms.h"
#include "gate/session/views.h"
#include "gate/watch/shift.h"
#include "jail/environment.h"
#include "jail/relay.h"
#include "lib/json.h"
#include "lib/path.h"

typedef struct {
    const sv_sandbox *sandbox;
    const sv_run_options *options;
    int repository; /* SV_SANDBOX_REPOSITORY, or -1 */
    pid_t follower;
    sv_watch watch;
    bool network;
    sv_yard yard;
    sv_party party;
    sv_strings terms; /* a host's own */
    sv_strings env;
    const sv_strings *left_out; /* of the project's view */
} session;

static void session_free(session *run)
{
    sv_watch_stop(&run->watch);
    sv_git_follow_stop(&run->follower);
    sv_fd_close(&run->repository);
    sv_yard_free(&run->yard);
    sv_party_free(&run->party);
    sv_strings_free(&run->terms);
    sv_strings_free(&run->env);
}

static cJSON *describe(const session *run)
{
    const sv_run_options *options = run->options;
    cJSON *note = cJSON_CreateObject();
    cJSON *argv = cJSON_AddArrayToObject(note, "argv");
    for (const char *const *word = options->argv; *word; word++)
        cJSON_AddItemToArray(argv, sv_json_text(*word));
    sv_json_add_text(note, "intent", options->intent);
    sv_json_add_path(note, "directory", run->sandbox->project->prefix);
    sv_json_add_text(note, "net", run->network ? "host" : "none");
    if (run->party.host)
        cJSON_AddTrueToObject(note, "joined");
    cJSON *allowed = cJSON_AddArrayToObject(note, "allowWrite");
    for (size_t i = 0; options->allow_write && i < options->allow_write->count; i++)
        cJSON_AddItemToArray(allowed, sv_json_text(options->allow_write->items[i]));
    return note;
}

static int note_start(const session *run, sv_error *err)
{
    SV_AUTO_JSON cJSON *note = describe(run);
    return sv_control_note(run->sandbox, SV_OP_RUN, note, err);
}

static int begin(void *context, sv_error *err)
{
    session *run = context;
    if (note_start(run, err) < 0)
        return -1;
    if (run->party.host)
        return sv_party_arrive(&run->party, err);
    if (run->options->ungated)
        sv_party_bar(&run->party);
    sv_shift_mark_run(run->sandbox->fd,
                      run->options->ungated ? SV_DOUBT_UNGATED : SV_DOUBT_RUNNING);
    const sv_run_hooks *hooks = run->options->hooks;
    if (hooks && hooks->begin(hooks->context, err) < 0)
        return -1;
    run->follower = sv_git_follow_start(run->sandbox);
    if (sv_party_open(&run->party, &run->yard, &run->terms, err) < 0)
        return -1;
    const sv_watch_options gate = {.idle_ms = run->options->gate_idle_ms, .with = "run"};
    return gate.idle_ms ? sv_watch_start(run->sandbox, &gate, &run->watch, err) : 0;
}

static void open_service(void *context, int socket)
{
    const session *run = context;
    const sv_run_service *service = run->options->service;
    sv_run_door door = {socket, run->network, run->party.host != 0, run->left_out};
    service->open(service->context, &door);
}

static void offer_program(sv_layout *layout)
{
    SV_AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (self)
        sv_layout_add(layout, SV_PLACE_READ, SV_RUN_PROGRAM, self);
}

/* Where the host's /run shows, a socket there would be open to other jails, so there is none. */
static const char *find_door(const sv_views *views, session *run)
{
    if (!run->options->service || !sv_layout_is_private(&views->policy.layout, SV_RUN_SOCKET))
        return NULL;
    sv_environment_prefer(&run->env, SV_RUN_PROGRAMS);
    run->left_out = views->items[0].options.hidden;
    return SV_RUN_SOCKET;
}

static int add_repository(sv_views *views, session *run, sv_error *err)
{
    const sv_sandbox *sandbox = run->sandbox;
    if (!views->repository)
        return 0;
    int result = sv_path_make_dirs(sandbox->fd, SV_SANDBOX_REPOSITORY, 0700);
    if (result == 0)
        result = run->repository =
            sv_path_open(sandbox->fd, SV_SANDBOX_REPOSITORY, O_RDONLY | O_DIRECTORY, 0);
    if (result < 0)
        return sv_error_errno(err, result, "cannot make %s/" SV_SANDBOX_REPOSITORY, sandbox->path);
    if (!run->party.host && sv_git_pin(sandbox, NULL, err) < 0)
        return -1;
    return sv_views_add_outside(views, views->repository, SV_SERVE_SANDBOX, run->repository,
                                SV_SANDBOX_JOURNAL, err);
}

static int lay_out(sv_views *views, session *run, const sv_config *config, sv_error *err)
{
    const sv_sandbox *sandbox = run->sandbox;
    const sv_strings *allowed = run->options->allow_write;
    if (sv_views_open(views, sandbox->project, err) < 0)
        return -1;
    for (size_t i = 0; allowed && i < allowed->count; i++)
        if (sv_policy_allow_write(&views->policy, allowed->items[i], err) < 0)
            return -1;
    sv_layout_show(&views->policy.layout, run->options->argv[0]);
    if (run->options->service)
        offer_program(&views->policy.layout);

    SV_AUTO_FREE char *source = sv_sandbox_mount_source(sandbox);
    sv_server_options *project =
        sv_views_add_project(views, SV_SERVE_SANDBOX, sandbox->fd, SV_SANDBOX_JOURNAL, source);
    project->sandbox = sandbox;
    project->deny_write = &config->deny_write;
    project->deny_read = &config->deny_read;
    if (sv_views_add_outside(views, views->policy.home, SV_SERVE_HOME, sandbox->fd, SV_SANDBOX_HOME,
                             err) < 0)
        return -1;
    return add_repository(views, run, err);
}

static int start_as_host(sv_views *views, session *run, sv_error *err)
{
    SV_AUTO(sv_control_status) view = {0};
    if (sv_control_query(run->sandbox, &view, err) < 0)
        return -1;
    if (view.pid && !view.jailed) {
        sv_error_set(err, SV_EXIT_NO, "the sandbox is in use: it is mounted at %s",
                     view.mountpoint);
        return sv_error_remedy(err, "a run can only join another run; `sentvibe unmount` it, or "
                                    "choose another sandbox with -s NAME");
    }
    const sv_run_hooks *hooks = run->options->hooks;
    if (hooks && hooks->lay_out(hooks->context, views, err) < 0)
        return -1;
    sv_terms_describe(&views->policy.layout, run->network, &run->env, &run->terms);
    return sv_views_start(views, run->sandbox, &run->yard, err);
}

static void announce_joining(const session *run, const sv_strings *dropped)
{
    const sv_listener *listener = run->options->listener;
    if (!listener)
        return;
    sv_listener_notice(listener, "joining the run with pid %d%s; only that one submits",
                       (int)run->party.host, run->network ? "" : ", without network");
    SV_AUTO(sv_buf) names = {0};
    for (size_t i = 0; i < dropped->count; i++)
        sv_buf_printf(&names, " %s", dropped->items[i]);
    if (names.size)
        sv_listener_notice(listener, "left out of the environment, since that run lacks them:%s",
                           names.data);
}

static int check_guest(sv_views *views, const session *run, sv_error *err)
{
    if (run->options->gate_idle_ms)
        sv_error_set(err, SV_EXIT_USAGE, "only it submits, so --gate cannot stand beside this one");
    else if (run->options->must_gate)
        sv_error_set(err, SV_EXIT_USAGE, "only it submits, so there is no --gate-status to give");
    else if (run->options->widened)
        sv_error_set(err, SV_EXIT_USAGE, "it has settled what --allow-read and --profile would");
    else
        return sv_terms_impose(&run->party.terms, &views->policy.layout, run->network, err);
    return sv_error_remedy(err, "leave that option out, or choose another sandbox with -s");
}

static int start_as_guest(sv_views *views, session *run, sv_error *err)
{
    SV_AUTO(sv_strings) dropped = {0};
    if (run->options->network_unsaid)
        run->network &= sv_terms_give_network(&run->party.terms);
    if (check_guest(views, run, err) < 0)
        return sv_error_context(err, "cannot join the run with pid %d", (int)run->party.host);
    sv_terms_filter(&run->party.terms, &run->env, &dropped);
    announce_joining(run, &dropped);
    sv_views_share(views, run->sandbox, &run->yard);
    return 0;
}

/* Returns whether no guest is left. Abandoned servers end by themselves, with the last one. */
static bool close_house(sv_views *views, session *run, int *signal)
{
    const sv_run_hooks *hooks = run->options->hooks;
    bool alone = sv_party_close(&run->party, signal);
    if (hooks)
        hooks->end(hooks->context);
    sv_git_follow_stop(&run->follower);
    if (!alone)
        sv_views_abandon(views);
    return alone;
}

static int finish_as_host(sv_views *views, session *run, sv_run_ending *ending, sv_error *err)
{
    bool alone = close_house(views, run, &ending->signal);
    ending->guest_failed = !alone || sv_party_was_disturbed(&run->party);
    if (!ending->exit_code && !ending->signal && !ending->guest_failed && !run->options->ungated)
        sv_shift_mark_run(run->sandbox->fd, SV_DOUBT_NONE);
    if (alone)
        sv_party_keep(&run->party);
    return sv_views_stop(views, err);
}

static int finish_as_guest(session *run, sv_run_ending *ending, sv_error *err)
{
    SV_AUTO(sv_control_status) view = {0};
    ending->joined = true;
    if (sv_control_query(run->sandbox, &view, err) < 0)
        return -1;
    if (!view.pid) {
        sv_error_set(err, SV_EXIT_FAILED, "the view's server ended unexpectedly");
        return sv_error_remedy(err, "every write that it acknowledged is in the sandbox");
    }
    if (sv_control_edit(run->sandbox, NULL, 0, err) < 0)
        return -1;
    sv_party_leave(&run->party, !ending->exit_code && !ending->signal && !run->options->ungated);
    return 0;
}

/* A host that has failed must not take the views from under its guests. */
static int give_up(sv_views *views, session *run)
{
    if (!run->party.host)
        close_house(views, run, &(int){SIGTERM});
    return -1;
}

int sv_session_run(const sv_sandbox *sandbox, const sv_config *config,
                   const sv_run_options *options, sv_run_ending *ending, sv_error *err)
{
    SV_AUTO(session) run = {
        .sandbox = sandbox, .options = options, .repository = -1, .network = options->network};
    SV_AUTO(sv_views) views = {0};
    if (sv_party_enter(&run.party, sandbox, options->listener, &run.yard, err) < 0 ||
        sv_session_clear_stale(sandbox, err) < 0 || lay_out(&views, &run, config, err) < 0)
        return -1;
    SV_AUTO_FREE char *directory = sv_path_join(sandbox->project->path, sandbox->project->prefix);
    sv_environment_inherit(&run.env, views.policy.home_name, directory);
    if ((run.party.host ? start_as_guest : start_as_host)(&views, &run, err) < 0)
        return -1;

    const char *door = find_door(&views, &run);
    sv_jail_spec spec = {
        .layout = &views.policy.layout,
        .argv = options->argv,
        .env = (const char *const *)run.env.items,
        .directory = directory,
        .network = run.network,
        .serve = sv_views_serve,
        .ready = begin,
        .context = &run,
        .door = door,
        .knocked = open_service,
    };
    sv_jail_ending end;
    int result = sv_relay_run(&spec, &end, err);
    /* At once: what a failed command wrote last may only be scored. */
    if (!run.party.host && !options->ungated && (result < 0 || end.exit_code || end.signal))
        sv_shift_mark_run(sandbox->fd, SV_DOUBT_FAILED);
    sv_watch_tally gate = sv_watch_stop(&run.watch);
    if (options->service)
        options->service->close(options->service->context);
    if (result < 0)
        return give_up(&views, &run);
    *ending = (sv_run_ending){.exit_code = end.exit_code,
                              .signal = end.signal,
                              .exec_errno = end.exec_errno,
                              .gate = gate};
    return run.party.host ? finish_as_guest(&run, ending, err)
                          : finish_as_host(&views, &run, ending, err);
}
