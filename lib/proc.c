#include "lib/proc.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "lib/mem.h"

uint64_t sv_proc_number(const char *text, const char *label)
{
    size_t size = strlen(label);
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, label, size) == 0 && line[size] == ':')
            return strtoull(line + size + 1, NULL, 10);
    }
    return 0;
}

/* The name, in brackets, may hold brackets too. The state and the parent follow it. */
pid_t sv_proc_parent(const char *stat)
{
    static const char skipped[] = ") S ";
    const char *rest = strrchr(stat, ')');
    long parent =
        rest && strlen(rest) > strlen(skipped) ? strtol(rest + strlen(skipped), NULL, 10) : 0;
    return parent > 0 && parent <= INT_MAX ? (pid_t)parent : 0;
}

uint64_t sv_proc_private_pages(const char *statm)
{
    char *rest = strchrnul(statm, ' ');
    uint64_t resident = strtoull(rest, &rest, 10);
    uint64_t shared = strtoull(rest, NULL, 10);
    return resident - SV_MIN(shared, resident);
}

/* The inode follows the device, which has the line's first colon. */
uint64_t sv_proc_shared_inode(const char *line)
{
    if (strcmp(strchrnul(line, '/'), "/dev/zero (deleted)\n") != 0)
        return 0;
    return strtoull(strchrnul(strchrnul(line, ':'), ' '), NULL, 10);
}

const char *sv_proc_socket_path(const char *line)
{
    const char *space = strstr(line, " /");
    return space ? space + 1 : NULL;
}
