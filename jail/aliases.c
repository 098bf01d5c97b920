#include "jail/aliases.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/path.h"

enum {
    FIELD_DEVICE = 2,
    FIELD_ROOT,
    FIELD_POINT,
    FIELDS,
};

/* The kernel writes white space and backslashes as three octal digits. */
static char *unescape(const char *field)
{
    SV_AUTO(sv_buf) text = {0};
    for (const char *at = field; *at; at++) {
        char c = *at;
        if (c == '\\' && strspn(at + 1, "01234567") >= 3) {
            c = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
            at += 3;
        }
        sv_buf_add_char(&text, c);
    }
    return sv_buf_steal(&text);
}

static void add_line(sv_aliases *aliases, char *line)
{
    const char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++) {
        fields[i] = strsep(&line, " ");
        if (!fields[i])
            return;
    }
    *SV_APPEND(aliases->items, aliases->count) = (sv_binding){
        .device = sv_strdup(fields[FIELD_DEVICE]),
        .root = unescape(fields[FIELD_ROOT]),
        .point = unescape(fields[FIELD_POINT]),
    };
}

int sv_aliases_read(sv_aliases *aliases, sv_error *err)
{
    *aliases = (sv_aliases){0};
    FILE *table = fopen("/proc/self/mountinfo", "re");
    if (!table) {
        sv_error_errno(err, errno, "cannot read /proc/self/mountinfo");
        return sv_error_remedy(err, "mount /proc");
    }
    SV_AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, table) > 0)
        add_line(aliases, line);
    (void)fclose(table);
    return 0;
}

static const sv_binding *find_binding(const sv_aliases *aliases, const char *path)
{
    const sv_binding *found = NULL;
    for (size_t i = 0; i < aliases->count; i++) {
        const sv_binding *binding = &aliases->items[i];
        if (sv_path_beneath(path, binding->point) &&
            (!found || sv_path_beneath(binding->point, found->point)))
            found = binding;
    }
    return found;
}

/* Where a mount shows all or part of `inner`, a path from the root of its device; or NULL. */
static char *name_through(const sv_binding *binding, const char *inner)
{
    const char *rest = sv_path_beneath(inner, binding->root);
    if (rest)
        return sv_path_join(binding->point, rest);
    return sv_path_beneath(binding->root, inner) ? sv_strdup(binding->point) : NULL;
}

void sv_aliases_list(const sv_aliases *aliases, const char *path, sv_strings *names)
{
    sv_strings_add(names, path);
    const sv_binding *own = find_binding(aliases, path);
    if (!own)
        return;
    SV_AUTO_FREE char *inner = sv_path_join(own->root, sv_path_beneath(path, own->point));
    for (size_t i = 0; i < aliases->count; i++) {
        const sv_binding *other = &aliases->items[i];
        if (strcmp(other->device, own->device) != 0)
            continue;
        SV_AUTO_FREE char *name = name_through(other, inner);
        if (name && !sv_path_beneath(name, path) && find_binding(aliases, name) == other)
            sv_strings_add(names, name);
    }
}

void sv_aliases_list_deep(const sv_aliases *aliases, const char *path, sv_strings *names)
{
    sv_aliases_list(aliases, path, names);
    for (size_t i = 0; i < aliases->count; i++) {
        const char *rest = sv_path_beneath(aliases->items[i].point, path);
        if (rest && *rest)
            sv_aliases_list(aliases, aliases->items[i].point, names);
    }
}

void sv_aliases_free(sv_aliases *aliases)
{
    for (size_t i = 0; i < aliases->count; i++) {
        free(aliases->items[i].device);
        free(aliases->items[i].root);
        free(aliases->items[i].point);
    }
    free(aliases->items);
    *aliases = (sv_aliases){0};
}
