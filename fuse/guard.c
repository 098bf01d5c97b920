/* The path guard: denyRead and denyWrite. A rule protects a file, not a name, so it also covers the
 * file's other hard links, and a file that must not be read cannot be given a name that may. */
#include "fuse/internal.h"
#include "lib/json.h"
#include "lib/path.h"

static bool has_rules(const sv_patterns *rules)
{
    return rules && rules->lines.count;
}

/* The part of `access` that any rule could refuse. */
static unsigned guarded(const sv_view *view, unsigned access)
{
    return access & ((has_rules(view->options.deny_read) ? SV_GUARD_READ : 0U) |
                     (has_rules(view->options.deny_write) ? SV_GUARD_WRITE : 0U));
}

static int refuse(sv_view *view, const char *path, const char *rule, const char *what)
{
    SV_AUTO_JSON cJSON *note = cJSON_CreateObject();
    sv_json_add_text(note, "rule", rule);
    sv_json_add_text(note, "operation", what);
    SV_AUTO_FREE char *text = sv_json_print(note);
    /* On a full disk the refusal stands without its record. */
    sv_overlay_append(view->overlay, &(sv_record){.op = SV_OP_DENIED, .path = path, .text = text});
    return -EACCES;
}

int sv_guard_path(sv_view *view, const char *path, bool is_dir, unsigned access, const char *what)
{
    access = guarded(view, access);
    if ((access & SV_GUARD_WRITE) && sv_patterns_match(view->options.deny_write, path, is_dir))
        return refuse(view, path, "denyWrite", what);
    if ((access & SV_GUARD_READ) && sv_patterns_match(view->options.deny_read, path, is_dir))
        return refuse(view, path, "denyRead", what);
    return 0;
}

static int guard_file(sv_view *view, const char *path, const sv_found *found, unsigned access,
                      const char *what)
{
    SV_AUTO(sv_strings) names = {0};
    sv_strings_add(&names, path);
    for (const sv_entry *entry = found->node ? found->node->names : NULL; entry;
         entry = entry->next_name)
        sv_strings_take(&names, sv_entry_path(entry));
    int result = found->node ? 0 : sv_overlay_real_names(view->overlay, &found->st, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++)
        result = sv_guard_path(view, names.items[i], S_ISDIR(found->st.st_mode), access, what);
    return result;
}

int sv_guard_vnode(sv_view *view, const sv_vnode *vnode, unsigned access, const char *what)
{
    if (!guarded(view, access))
        return 0;
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, vnode, NULL);
    /* A removed file can still be opened through /proc, and no rule can be asked about it. */
    if (!path)
        return vnode->stale ? sv_resolve_stale(view)
               : vnode->readable || !guarded(view, access & SV_GUARD_READ)
                   ? 0
                   : refuse(view, NULL, "denyRead", what);
    sv_found found;
    if (sv_overlay_find(view->overlay, path, &found) < 0)
        return sv_guard_path(view, path, S_ISDIR(vnode->mode), access, what);
    return guard_file(view, path, &found, access, what);
}

int sv_guard_removal(sv_view *view, const char *path, const char *what)
{
    sv_found found;
    if (!guarded(view, SV_GUARD_READ | SV_GUARD_WRITE) ||
        sv_overlay_find(view->overlay, path, &found) < 0)
        return 0;
    bool is_dir = S_ISDIR(found.st.st_mode);
    /* Without this name, the file's other names would be free to read. */
    unsigned access = SV_GUARD_WRITE | (!is_dir && found.st.st_nlink > 1 ? SV_GUARD_READ : 0U);
    return sv_guard_path(view, path, is_dir, access, what);
}

int sv_guard_move(sv_view *view, const char *from, const char *to)
{
    sv_found found;
    if (!guarded(view, SV_GUARD_READ | SV_GUARD_WRITE) ||
        sv_overlay_find(view->overlay, from, &found) < 0)
        return 0;
    bool is_dir = S_ISDIR(found.st.st_mode);
    SV_AUTO(sv_strings) names = {0};
    int result = sv_guard_path(view, from, is_dir, SV_GUARD_READ | SV_GUARD_WRITE, "rename");
    if (result == 0)
        result = sv_guard_path(view, to, is_dir, SV_GUARD_WRITE, "rename");
    if (result == 0 && is_dir)
        result = sv_overlay_names(view->overlay, from, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        SV_AUTO_FREE char *old = sv_path_join(from, names.items[i]);
        SV_AUTO_FREE char *new = sv_path_join(to, names.items[i]);
        result = sv_guard_move(view, old, new);
    }
    return result;
}
