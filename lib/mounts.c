#include "lib/mounts.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/path.h"
#include "lib/sandbox.h"

/* A line has these, then any number of others, then "- TYPE SOURCE OPTIONS". */
enum {
    FIELD_DEVICE = 2,
    FIELD_ROOT,
    FIELD_POINT,
    FIELDS,
};

/* The kernel writes white space and backslashes as three octal digits. */
static char *unescape(const char *field)
{
    char *text = sv_strdup(field);
    char *end = text;
    for (const char *at = field; *at; at++) {
        char c = *at;
        if (c == '\\' && strspn(at + 1, "01234567") >= 3) {
            c = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
            at += 3;
        }
        *end++ = c;
    }
    *end = '\0';
    return text;
}

void sv_mounts_add_line(sv_mounts *mounts, char *line)
{
    const char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = strsep(&line, " ");
    char *rest = line ? strstr(line, " - ") : NULL;
    if (!rest)
        return;
    rest += strlen(" - ");
    const char *type = strsep(&rest, " ");
    *SV_APPEND(mounts->items, mounts->count) = (sv_mount){
        .point = unescape(fields[FIELD_POINT]),
        .type = unescape(type),
        .source = unescape(strsep(&rest, " ") ?: ""),
        .device = sv_strdup(fields[FIELD_DEVICE]),
        .root = unescape(fields[FIELD_ROOT]),
    };
}

int sv_mounts_read(sv_mounts *mounts, sv_error *err)
{
    *mounts = (sv_mounts){0};
    FILE *table = fopen("/proc/self/mountinfo", "re");
    if (!table) {
        sv_error_errno(err, errno, "cannot read /proc/self/mountinfo");
        return sv_error_remedy(err, "mount /proc");
    }
    SV_AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, table) > 0)
        sv_mounts_add_line(mounts, line);
    (void)fclose(table);
    return 0;
}

bool sv_mount_is_view(const sv_mount *mount)
{
    return mount && strcmp(mount->type, "fuse." SV_MOUNT_SUBTYPE) == 0;
}

bool sv_mount_lost_server(int errnum)
{
    return errnum == ENOTCONN || errnum == ECONNABORTED;
}

const sv_mount *sv_mounts_find(const sv_mounts *mounts, const char *path)
{
    const sv_mount *found = NULL;
    for (size_t i = 0; i < mounts->count; i++) {
        const sv_mount *mount = &mounts->items[i];
        if (sv_path_beneath(path, mount->point) &&
            (!found || sv_path_beneath(mount->point, found->point)))
            found = mount;
    }
    return found;
}

void sv_mounts_free(sv_mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++) {
        free(mounts->items[i].point);
        free(mounts->items[i].type);
        free(mounts->items[i].source);
        free(mounts->items[i].device);
        free(mounts->items[i].root);
    }
    free(mounts->items);
    *mounts = (sv_mounts){0};
}
