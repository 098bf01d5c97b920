/* The edit itself replaces names in the journal and follows nothing, so an agent that changes the
 * view between the look and the edit can redirect no write. */
#include "gate/guide/put.h"

#include <errno.h>
#include <string.h>

#include "gate/server/control.h"
#include "gate/session/veil.h"
#include "journal/overlay.h"
#include "lib/json.h"
#include "lib/path.h"

static int check_names(const char *path, sv_error *err)
{
    if (!*path || !sv_path_valid(path)) {
        sv_error_set(err, SV_EXIT_USAGE, "'%.200s' is not a path in the project", path);
        return sv_error_remedy(err, "give it from the project's root, without '.' or '..'");
    }
    char name[NAME_MAX + 2];
    for (const char *rest = path; *rest;) {
        rest = sv_path_take_name(rest, name);
        if (strcasecmp(name, ".git") == 0)
            return sv_error_set(err, SV_EXIT_USAGE, "cannot write %s: .git is git's own", path);
    }
    return 0;
}

static int refuse(const sv_sandbox *sandbox, const char *path, const char *rule, sv_error *err)
{
    sv_control_note_denial(sandbox, rule, "write", path);
    sv_error_set(err, SV_EXIT_NO, "cannot write %s: the project guards it with %s", path, rule);
    err->errnum = EACCES;
    return -1;
}

/* As in the view, a rule covers every name of a file. denyRead counts too, since the diff of the
 * write would show what the file held. */
static int check_guard(const sv_sandbox *sandbox, sv_overlay *overlay, const char *path,
                       sv_error *err)
{
    SV_AUTO(sv_veil) veil = {.sandbox = sandbox};
    SV_AUTO(sv_strings) names = {0};
    struct stat real;
    if (sv_veil_load(&veil, err) < 0)
        return -1;
    sv_strings_add(&names, path);
    int result = sv_overlay_stat_real(overlay, path, &real) == 0
                     ? sv_overlay_real_names(overlay, &real, &names)
                     : 0;
    if (result < 0)
        return sv_error_errno(err, result, "cannot find the other names of %s", path);
    for (size_t i = 0; i < names.count; i++) {
        if (sv_patterns_match(&veil.config.deny_write, names.items[i], false))
            return refuse(sandbox, path, "denyWrite", err);
        if (sv_veil_hides_name(&veil, names.items[i]))
            return refuse(sandbox, path, "denyRead", err);
    }
    return 0;
}

/* Sets *mode if the file exists. */
static int check_way(sv_overlay *overlay, const char *path, mode_t *mode, sv_error *err)
{
    for (const char *end = strchrnul(path, '/');; end = strchrnul(end + 1, '/')) {
        SV_AUTO_FREE char *part = sv_memdup(path, (size_t)(end - path));
        sv_found found;
        int result = sv_overlay_find(overlay, part, &found);
        if (result < 0)
            return result == -ENOENT ? 0 : sv_error_errno(err, result, "cannot look at %s", part);
        if (S_ISLNK(found.st.st_mode)) {
            sv_error_set(err, SV_EXIT_USAGE, "cannot write %s: %s is a symlink", path, part);
            return sv_error_remedy(err, "name the file by its own path");
        }
        if (*end ? !S_ISDIR(found.st.st_mode) : !S_ISREG(found.st.st_mode))
            return sv_error_set(err, SV_EXIT_USAGE, "cannot write %s: %s is not a %s", path, part,
                                *end ? "directory" : "regular file");
        if (!*end) {
            *mode = found.st.st_mode;
            return 0;
        }
    }
}

int sv_guide_put(const sv_sandbox *sandbox, const char *path, const char *data, size_t size,
                 sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (check_names(path, err) < 0 || sv_control_snapshot(sandbox, NULL, NULL, &journal, err) < 0)
        return -1;
    SV_AUTO(sv_overlay) overlay = {0};
    sv_overlay_init(&overlay, journal, sandbox->project->fd,
                    (sv_overlay_options){.finds_links = true});
    sv_edit edit = {
        .kind = SV_EDIT_PUT, .path = path, .mode = S_IFREG | 0644, .data = data, .size = size};
    if (check_guard(sandbox, &overlay, path, err) < 0 ||
        check_way(&overlay, path, &edit.mode, err) < 0)
        return -1;
    return sv_control_edit(sandbox, &edit, 1, err);
}
