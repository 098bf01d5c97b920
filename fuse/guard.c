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

/* A pinned file answers for the real file's names too, which a discard can part it from. */
static int list_names(sv_view *view, const sv_node *node, sv_strings *names)
{
    int result = 0;
    for (const sv_entry *entry = node->names; result == 0 && entry; entry = entry->next_name) {
        struct stat real;
        char *path = sv_entry_path(entry);
        sv_strings_take(names, path);
        if (sv_overlay_stat_real(view->overlay, path, &real) == 0 && real.st_ino == node->ino)
            result = sv_overlay_real_names(view->overlay, &real, names);
    }
    return result;
}

static int guard_file(sv_view *view, const char *path, const sv_found *found, unsigned access,
                      const char *what)
{
    SV_AUTO(sv_strings) names = {0};
    if (path)
        sv_strings_add(&names, path);
    int result = found->node ? list_names(view, found->node, &names)
                             : sv_overlay_real_names(view->overlay, &found->st, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++)
        result = sv_guard_path(view, names.items[i], S_ISDIR(found->st.st_mode), access, what);
    return result;
}

/* A file without a name that the kernel knows can still be reached through a descriptor. */
static int guard_unnamed(sv_view *view, const sv_vnode *vnode, unsigned access, const char *what)
{
    if (vnode->node && vnode->node->names)
        return guard_file(view, NULL, &(sv_found){.node = vnode->node}, access, what);
    if (vnode->stale)
        return sv_resolve_stale(view);
    bool first_read = !vnode->readable && guarded(view, access & SV_GUARD_READ);
    return first_read ? refuse(view, NULL, "denyRead", what) : 0;
}

int sv_guard_vnode(sv_view *view, const sv_vnode *vnode, unsigned access, const char *what)
{
    if (!guarded(view, access))
        return 0;
    SV_AUTO_FREE char *path = sv_vnode_path(&view->vnodes, vnode, NULL);
    if (!path)
        return guard_unnamed(view, vnode, access, what);
    sv_found found;
    int result = sv_overlay_find(view->overlay, path, &found);
    if (result < 0)
        return result == -ENOENT ? sv_guard_path(view, path, S_ISDIR(vnode->mode), access, what)
                                 : result;
    return guard_file(view, path, &found, access, what);
}

/* Without rules there is nothing to guard, which is -ENOENT too. */
static int find_guarded(sv_view *view, const char *path, sv_found *found)
{
    return guarded(view, SV_GUARD_READ | SV_GUARD_WRITE)
               ? sv_overlay_find(view->overlay, path, found)
               : -ENOENT;
}

int sv_guard_removal(sv_view *view, const char *path, const char *what)
{
    sv_found found;
    int result = find_guarded(view, path, &found);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    bool is_dir = S_ISDIR(found.st.st_mode);
    /* Without this name, the file's other names would be free to read. */
    unsigned access = SV_GUARD_WRITE | (!is_dir && found.st.st_nlink > 1 ? SV_GUARD_READ : 0U);
    return sv_guard_path(view, path, is_dir, access, what);
}

int sv_guard_move(sv_view *view, const char *from, const char *to)
{
    sv_found found;
    int result = find_guarded(view, from, &found);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    bool is_dir = S_ISDIR(found.st.st_mode);
    SV_AUTO(sv_strings) names = {0};
    result = guard_file(view, from, &found, SV_GUARD_READ | SV_GUARD_WRITE, "rename");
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
