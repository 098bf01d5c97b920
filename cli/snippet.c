#include "cli/snippet.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/output.h"
#include "lib/file.h"

static int read_limits(const sv_call *call, sv_strict_limits *limits, sv_error *err)
{
    enum {
        TIME,
        MEMORY,
        OUTPUT,
        STACK
    };
    *limits = sv_snippet_default_limits;
    struct {
        const char *option;
        uint64_t least, most, value;
    } rows[] = {
        [TIME] = {"timeout-ms", 1, 86400000, (uint64_t)limits->time_ms},
        [MEMORY] = {"memory-mb", 1, 1 << 20, limits->memory >> 20},
        [OUTPUT] = {"output-kb", 1, 1 << 18, limits->output >> 10},
        [STACK] = {"stack-kb", 128, 1 << 20, limits->stack >> 10},
    };
    for (size_t i = 0; i < SV_COUNT(rows); i++) {
        if (sv_option_number(call, rows[i].option, &rows[i].value, err) < 0)
            return -1;
        if (rows[i].value < rows[i].least || rows[i].value > rows[i].most)
            return sv_usage_error(call, err, "--%s must be from %" PRIu64 " to %" PRIu64,
                                  rows[i].option, rows[i].least, rows[i].most);
    }
    limits->time_ms = (int)rows[TIME].value;
    limits->memory = rows[MEMORY].value << 20;
    limits->output = rows[OUTPUT].value << 10;
    limits->stack = rows[STACK].value << 10;
    return 0;
}

static bool is_stdin(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

/* Not sv_file_read: a pipe or a symlink is as good as a file here. */
static int read_file(const char *path, size_t limit, sv_buf *out, sv_error *err)
{
    const char *name = is_stdin(path) ? "standard input" : path;
    SV_AUTO_CLOSE int fd = is_stdin(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    int result = fd < 0 ? -errno : sv_fd_read_all(fd, limit, out);
    if (result == -EFBIG)
        return sv_error_set(err, SV_EXIT_USAGE, "%s is too long: the limit is %zu MiB", name,
                            limit >> 20);
    if (result < 0)
        return sv_error_set(err, SV_EXIT_USAGE, "cannot read %s: %s", name, strerror(-result));
    return 0;
}

int sv_snippet_call_enter(const sv_call *call, sv_error *err)
{
    const char *directory = sv_option_value(call, "directory");
    if (directory && chdir(directory) < 0)
        return sv_error_set(err, SV_EXIT_USAGE, "cannot enter %s: %s", directory, strerror(errno));
    return 0;
}

int sv_snippet_call_read(const sv_call *call, const char *option, size_t limit,
                         sv_snippet_call *snippet, sv_error *err)
{
    sv_snippet_request *request = &snippet->request;
    const char *data = sv_option_value(call, option);
    request->language = sv_option_value(call, "lang");
    if (!request->language)
        return sv_usage_error(call, err, "--lang is missing: say which language the snippet is in");
    if (!call->operands.count)
        return sv_usage_error(call, err, "name the snippet's file, or - for standard input");
    const char *code = call->operands.items[0];
    if (is_stdin(code) && is_stdin(data))
        return sv_usage_error(call, err, "the snippet and --%s cannot both be standard input",
                              option);
    if (read_limits(call, &request->limits, err) < 0 || sv_snippet_call_enter(call, err) < 0 ||
        read_file(code, SV_SNIPPET_MAX_CODE, &snippet->code, err) < 0 ||
        (data && read_file(data, limit, &snippet->data, err) < 0))
        return -1;
    request->code = sv_buf_text(&snippet->code);
    request->code_size = snippet->code.size;
    return 0;
}

void sv_snippet_call_free(sv_snippet_call *snippet)
{
    sv_buf_free(&snippet->code);
    sv_buf_free(&snippet->data);
}
