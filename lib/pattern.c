/* libgit2 matches ignore rules only through a repository, which a confined server does not have.
 * So a pattern is split at its slashes, and fnmatch does each name. */
#include "lib/pattern.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

static bool name_matches(const char *glob, size_t glob_size, const char *name, size_t name_size)
{
    char glob_text[PATH_MAX];
    char name_text[NAME_MAX + 1];
    if (glob_size >= sizeof glob_text || name_size >= sizeof name_text)
        return false;
    *(char *)mempcpy(glob_text, glob, glob_size) = '\0';
    *(char *)mempcpy(name_text, name, name_size) = '\0';
    return fnmatch(glob_text, name_text, 0) == 0;
}

typedef struct {
    const char *at;
    const char *end;
} span;

static size_t first_size(span text)
{
    const char *slash = memchr(text.at, '/', (size_t)(text.end - text.at));
    return (size_t)((slash ? slash : text.end) - text.at);
}

static span rest_of(span text)
{
    const char *next = text.at + first_size(text);
    return (span){next < text.end ? next + 1 : next, text.end};
}

/* Backtracks only to the latest "**", which is enough and keeps the time polynomial. */
static bool names_match(span glob, span path, bool anchored)
{
    span retry_glob = glob;
    span retry_path = path;
    bool can_retry = !anchored;
    while (path.at < path.end) {
        size_t size = first_size(glob);
        if (size == 2 && memcmp(glob.at, "**", 2) == 0) {
            retry_glob = glob = rest_of(glob);
            retry_path = path;
            can_retry = true;
            if (glob.at == glob.end)
                return true;
        } else if (size && name_matches(glob.at, size, path.at, first_size(path))) {
            glob = rest_of(glob);
            path = rest_of(path);
        } else if (can_retry) {
            glob = retry_glob;
            retry_path = path = rest_of(retry_path);
        } else {
            return false;
        }
    }
    return glob.at == glob.end;
}

/* 1 if the line selects this very path, -1 if it takes it out again, 0 if it says nothing. */
static int line_verdict(const char *line, span path, bool is_dir)
{
    int verdict = *line == '!' ? -1 : 1;
    span glob = {line + (verdict < 0), line + strlen(line)};
    while (glob.end > glob.at && glob.end[-1] == ' ' &&
           (glob.end - glob.at < 2 || glob.end[-2] != '\\'))
        glob.end--;
    if (glob.end > glob.at && glob.end[-1] == '/') {
        if (!is_dir)
            return 0;
        glob.end--;
    }
    if (*line == '#' || glob.at == glob.end)
        return 0;
    bool anchored = glob.at + first_size(glob) < glob.end;
    /* "./x" means nothing to git. A guard that silently matched nothing would be worse. */
    glob.at += *glob.at == '/' ? 1 : anchored && strncmp(glob.at, "./", 2) == 0 ? 2 : 0;
    return names_match(glob, path, anchored) ? verdict : 0;
}

static bool lines_match(const char *const *lines, size_t count, const char *path, bool is_dir)
{
    for (const char *end = path; count && *end;) {
        end = strchrnul(end + 1, '/');
        int verdict = 0;
        for (size_t i = count; i > 0 && !verdict; i--)
            verdict = line_verdict(lines[i - 1], (span){path, end}, is_dir || *end);
        if (verdict > 0)
            return true;
    }
    return false;
}

void sv_patterns_add(sv_patterns *patterns, const char *line)
{
    sv_strings_add(&patterns->lines, line);
}

bool sv_patterns_match(const sv_patterns *patterns, const char *path, bool is_dir)
{
    return lines_match((const char *const *)patterns->lines.items, patterns->lines.count, path,
                       is_dir);
}

bool sv_pattern_match(const char *line, const char *path, bool is_dir)
{
    return lines_match(&line, 1, path, is_dir);
}

void sv_patterns_free(sv_patterns *patterns)
{
    sv_strings_free(&patterns->lines);
}
