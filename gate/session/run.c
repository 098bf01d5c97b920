#include "gate/session/run.h"

#include <fcntl.h>
#include <string.h>

#include "gate/git/follow.h"
#include "gate/git/pins.h"
#include "gate/server/control.h"
#include "gate/session/mount.h"
#include "gate/session/views.h"
#include "jail/environment.h"
#include "jail/relay.h"
#include "lib/json.h"
#include "lib/path.h"

typedef struct {
    const sv_sandbox *sandbox;
    const sv_run_options *options;
    int repository; /* SV_SANDBOX_REPOSITORY, or -1 */
    pid_t follower;
} session;

static void session_free(session *run)
{
    sv_git_follow_stop(&run->follower);
    sv_fd_close(&run->repository);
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
    sv_json_add_text(note, "net", options->network ? "host" : "none");
    cJSON *allowed = cJSON_AddArrayToObject(note, "allowWrite");
    for (size_t i = 0; options->allow_write && i < options->allow_write->count; i++)
        cJSON_AddItemToArray(allowed, sv_json_text(options->allow_write->items[i]));
    return note;
}

static int note_start(const session *run, sv_error *err)
{
    SV_AUTO_JSON cJSON *note = describe(run);
    SV_AUTO_FREE char *text = sv_json_print(note);
    sv_edit edit = {.kind = SV_EDIT_NOTE, .op = SV_OP_RUN, .data = text, .size = strlen(text)};
    return sv_control_edit(run->sandbox, &edit, 1, err);
}

static int begin(void *context, sv_error *err)
{
    session *run = context;
    if (note_start(run, err) < 0)
        return -1;
    run->follower = sv_git_follow_start(run->sandbox);
    return 0;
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
    if (sv_git_pin(sandbox, NULL, err) < 0)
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

int sv_session_run(const sv_sandbox *sandbox, const sv_config *config,
                   const sv_run_options *options, sv_run_ending *ending, sv_error *err)
{
    SV_AUTO(sv_views) views = {0};
    SV_AUTO(session) run = {.sandbox = sandbox, .options = options, .repository = -1};
    if (sv_session_clear_stale(sandbox, err) < 0 || lay_out(&views, &run, config, err) < 0 ||
        sv_views_start(&views, err) < 0)
        return -1;

    SV_AUTO_FREE char *directory = sv_path_join(sandbox->project->path, sandbox->project->prefix);
    SV_AUTO(sv_strings) env = {0};
    sv_environment_inherit(&env, views.policy.home_name, directory);
    sv_jail_spec spec = {
        .layout = &views.policy.layout,
        .argv = options->argv,
        .env = (const char *const *)env.items,
        .directory = directory,
        .network = options->network,
        .serve = sv_views_serve,
        .ready = begin,
        .context = &run,
    };
    sv_jail_ending end;
    if (sv_relay_run(&spec, &end, err) < 0)
        return -1;
    *ending = (sv_run_ending){end.exit_code, end.signal, end.exec_errno};
    sv_git_follow_stop(&run.follower);
    return sv_views_stop(&views, err);
}
