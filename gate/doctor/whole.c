/* The commands' own code, from end to end. */
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "gate/doctor/trials.h"
#include "gate/session/mountpoint.h"
#include "gate/session/run.h"
#include "jail/snippet/snippet.h"
#include "lib/path.h"

int sv_try_mount(const char *dir, sv_error *err)
{
    int fuse = sv_mountpoint_attach(dir, SV_MOUNT_SUBTYPE, NULL, err);
    if (fuse >= 0) {
        /* Nothing serves it, so whatever looks at it would wait. */
        close(fuse);
        return sv_mountpoint_detach(dir, SV_DETACH_NOW, err);
    }
    if (strstr(err->message, "mtab"))
        return -1;
    if (geteuid() != 0 && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0)
        return sv_error_remedy(err, "no_new_privs keeps fusermount3 from being setuid; start "
                                    "SentVibe outside the sandbox or service that set it");
    return sv_error_remedy(err, "install fuse3, with fusermount3 setuid root; a container needs "
                                "`--cap-add SYS_ADMIN` and `--security-opt apparmor=unconfined`");
}

static int make_project(const char *dir, sv_project *project, sv_error *err)
{
    SV_AUTO_FREE char *state = sv_path_join(dir, "state");
    if (chdir(dir) < 0 || mkdir("project", 0700) < 0 || mkdir("project/.sentvibe", 0700) < 0 ||
        chdir("project") < 0 || setenv("SENTVIBE_STATE_DIR", state, 1) < 0)
        return sv_error_errno(err, errno, "cannot make a project in %s", dir);
    return sv_project_open(NULL, project, err);
}

int sv_try_run(const char *dir, sv_error *err)
{
    static const char *const argv[] = {"/bin/sh", "-c", "echo ok >written && test -s written",
                                       NULL};
    SV_AUTO(sv_project) project = {0};
    SV_AUTO(sv_sandbox) sandbox = {0};
    SV_AUTO(sv_config) config = {0};
    sv_run_options options = {.argv = argv};
    sv_run_ending ending;
    struct stat st;
    if (make_project(dir, &project, err) < 0 || sv_config_load(project.fd, &config, err) < 0 ||
        sv_sandbox_open(&project, NULL, SV_SANDBOX_CREATE, &sandbox, err) < 0 ||
        sv_session_run(&sandbox, &config, &options, &ending, err) < 0)
        return -1;
    if (ending.exec_errno)
        return sv_error_errno(err, ending.exec_errno, "cannot run %s in the jail", argv[0]);
    if (ending.exit_code)
        return sv_error_set(err, SV_EXIT_FAILED, "a shell that writes one file exited with %d",
                            ending.exit_code);
    if (sv_path_stat(project.fd, "written", &st) != -ENOENT)
        return sv_error_set(err, SV_EXIT_FAILED, "a jailed write reached the real tree");
    return SV_TRY_SAW(err, "a jailed command's write went to its sandbox");
}

int sv_try_exec(SV_UNUSED const char *dir, sv_error *err)
{
    static const char code[] = "echo ok";
    sv_snippet_request request = {"sh", code, strlen(code), sv_snippet_default_limits};
    SV_AUTO(sv_snippet_outcome) outcome = {0};
    if (sv_snippet_exec(&request, NULL, 0, &outcome, err) < 0)
        return -1;
    if (outcome.verdict == SV_SNIPPET_OK && strcmp(sv_buf_text(&outcome.output), "ok\n") == 0)
        return 0;
    SV_AUTO_FREE char *reason = sv_snippet_outcome_error(&outcome);
    return sv_error_set(err, SV_EXIT_FAILED, "`%s` did not print that: %s", code, reason);
}

int sv_try_runtimes(SV_UNUSED const char *dir, sv_error *err)
{
    SV_AUTO_JSON cJSON *json = sv_snippet_languages_json();
    SV_AUTO(sv_buf) found = {0};
    SV_AUTO(sv_buf) missing = {0};
    const cJSON *language;
    cJSON_ArrayForEach(language, cJSON_GetObjectItem(json, "languages"))
    {
        sv_buf *list = sv_json_get_bool(language, "installed") ? &found : &missing;
        const char *version = sv_json_get_text(language, "version");
        sv_buf_printf(list, "%s%s%s%s", list->size ? ", " : "", sv_json_get_text(language, "name"),
                      version ? " " : "", version ?: "");
    }
    if (!missing.size)
        return SV_TRY_SAW(err, "%s", sv_buf_text(&found));
    sv_error_set(err, SV_EXIT_FAILED, "none for %s; found %s", missing.data, sv_buf_text(&found));
    return sv_error_remedy(err, "install those that your snippets need, on PATH");
}
