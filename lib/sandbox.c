#include "lib/sandbox.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_NAME 64

static bool sandbox_name_valid(const char *name)
{
    size_t size = strspn(name, SV_STATE_NAME_CHARACTERS);
    return size && size <= MAX_NAME && !name[size] && !strchr(".-", *name) && !strstr(name, "..") &&
           !sv_text_ends(name, ".") && !sv_text_ends(name, ".lock");
}

int sv_project_list_sandboxes(const sv_project *project, sv_strings *names, sv_error *err)
{
    SV_AUTO(sv_strings) all = {0};
    int result = sv_dir_list(project->state_fd, "sandboxes", &all);
    if (result < 0 && result != -ENOENT)
        return sv_error_errno(err, result, "cannot list %s/sandboxes", project->state_path);
    for (size_t i = 0; i < all.count; i++)
        if (sandbox_name_valid(all.items[i]))
            sv_strings_add(names, all.items[i]);
    return 0;
}

int sv_sandbox_open(const sv_project *project, const char *name, sv_sandbox_use use,
                    sv_sandbox *sandbox, sv_error *err)
{
    *sandbox = (sv_sandbox){.project = project, .fd = -1};
    if (!name)
        name = project->view_sandbox ? project->view_sandbox : SV_SANDBOX_DEFAULT;
    if (!sandbox_name_valid(name)) {
        sv_error_set(err, SV_EXIT_USAGE, "'%s' cannot name a sandbox", name);
        return sv_error_remedy(err, "use up to %d letters, digits, '_', and inner '-' or '.'",
                               MAX_NAME);
    }
    sandbox->name = sv_strdup(name);
    sandbox->path = sv_format("%s/sandboxes/%s", project->state_path, name);
    if (use == SV_SANDBOX_EXISTING && access(sandbox->path, F_OK) < 0 && errno == ENOENT) {
        sv_error_set(err, SV_EXIT_USAGE, "%s has no sandbox named '%s'", project->path, name);
        return sv_error_remedy(err, "`sentvibe list` shows its sandboxes");
    }
    sandbox->fd = sv_state_open_directory(sandbox->path, err);
    return SV_MIN(sandbox->fd, 0);
}

char *sv_sandbox_mount_source(const sv_sandbox *sandbox)
{
    return sv_format(SV_MOUNT_SOURCE_PREFIX "%s/%s", sv_path_name(sandbox->project->state_path),
                     sandbox->name);
}

void sv_sandbox_free(sv_sandbox *sandbox)
{
    if (sandbox->project)
        sv_fd_close(&sandbox->fd);
    free(sandbox->name);
    free(sandbox->path);
    *sandbox = (sv_sandbox){0};
}
