#include "jail/snippet/trace.h"

#include <signal.h>
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"

#define CRASH_MARK "\036crash "
#define ADDR2LINE "/usr/bin/addr2line"
#define MAX_ADDRESSES 16

bool sv_trace_mentions(const sv_buf *errors, sv_word_list signs)
{
    for (; signs && *signs; signs++)
        if (memmem(sv_buf_text(errors), errors->size, *signs, strlen(*signs)))
            return true;
    return false;
}

/* A report in the making, in which a frame that repeats is given once. */
typedef struct {
    sv_buf text;
    char *frame;
    size_t repeats;
} report;

static void end_frames(report *out)
{
    if (out->repeats)
        sv_buf_printf(&out->text, "    (and %zu more of the same)\n", out->repeats);
    out->repeats = 0;
    free(SV_STEAL(out->frame));
}

/* Takes the frame. */
static void add_frame(report *out, char *frame)
{
    if (out->frame && strcmp(out->frame, frame) == 0) {
        out->repeats++;
        free(frame);
        return;
    }
    end_frames(out);
    sv_buf_printf(&out->text, "%s\n", frame);
    out->frame = frame;
}

static void finish(report *out, sv_buf *errors)
{
    end_frames(out);
    sv_buf_free(errors);
    *errors = out->text;
}

static void drop_directory(char *line, const char *file)
{
    static const char *const directories[] = {SV_STRICT_SCRATCH, "."};
    for (size_t i = 0; i < SV_COUNT(directories); i++) {
        SV_AUTO_FREE char *path = sv_path_join(directories[i], file);
        char *at = strstr(line, path);
        size_t size = strlen(path) - strlen(file);
        if (at)
            memmove(at, at + size, strlen(at + size) + 1);
    }
}

/* Go gives a frame two lines: "main.f(0x1)", then "\t/tmp/snippet.go:7 +0x1d". */
static bool take_go_frame(report *out, const char *line, char **rest)
{
    if (sv_text_starts(line, "goroutine ") && sv_text_ends(line, "]:"))
        return true;
    if (!*rest || !sv_text_starts(*rest, "\t") || !(strchr(line, '(') || strstr(line, " by ")))
        return false;
    const char *place = sv_path_name(strsep(rest, "\n") + 1);
    const char *lead = sv_text_starts(line, "created by ") ? "" : "at ";
    const char *arguments = sv_text_ends(line, ")") ? strrchr(line, '(') : NULL;
    int name_size = (int)(arguments ? (size_t)(arguments - line) : strlen(line));
    if (sv_text_starts(place, "snippet.go:"))
        add_frame(out, sv_format("    %s%.*s (%.*s)", lead, name_size, line,
                                 (int)strcspn(place, " "), place));
    return true;
}

static const char *reworded(const char *line, sv_word_list pairs)
{
    for (; pairs && *pairs; pairs += 2)
        if (strstr(line, pairs[0]))
            return pairs[1];
    return line;
}

static bool is_frame(const char *line)
{
    return sv_text_starts(line, "    at ") || sv_text_starts(line, "  File \"");
}

void sv_trace_tidy(const sv_snippet_language *language, sv_buf *errors)
{
    if (!errors->size || strlen(errors->data) != errors->size)
        return;
    bool goroutines =
        language->trace == SV_TRACE_GOROUTINES && strstr(errors->data, "\ngoroutine ");
    bool dropped = false;
    report out = {0};
    char *rest = errors->data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        sv_buf view = {.data = line, .size = strlen(line)};
        if (sv_trace_mentions(&view, language->noise) ||
            (goroutines && take_go_frame(&out, line, &rest)) || (dropped && !*line)) {
            dropped = true;
            continue;
        }
        dropped = false;
        drop_directory(line, language->file);
        if (rest && is_frame(line)) {
            add_frame(&out, sv_strdup(line));
        } else {
            end_frames(&out);
            sv_buf_printf(&out.text, "%s%s", reworded(line, language->rewordings),
                          rest ? "\n" : "");
        }
    }
    finish(&out, errors);
}

/* Without binutils the crash is still reported, only not its line. */
static void add_source_lines(const sv_launcher *launcher, char *addresses, sv_buf *errors)
{
    const char *argv[MAX_ADDRESSES + 4] = {ADDR2LINE, "-fise", SV_SNIPPET_PROGRAM};
    size_t count = 3;
    for (const char *word; count < SV_COUNT(argv) - 1 && (word = strsep(&addresses, " "));)
        if (*word && !word[strspn(word, "0123456789abcdef")])
            argv[count++] = word;
    SV_AUTO(sv_strict_result) result = {0};
    sv_error ignored;
    if (count == 3 || sv_launch_tool(launcher, argv, &result, &ignored) < 0)
        return;
    char *rest = result.output.data;
    for (const char *function, *place;
         (function = strsep(&rest, "\n")) && (place = strsep(&rest, "\n"));) {
        if (!sv_text_starts(place, "snippet.c:"))
            continue;
        if (errors->size && errors->data[errors->size - 1] != '\n')
            sv_buf_add_char(errors, '\n');
        sv_buf_printf(errors, "    at %s (%.*s)\n", function, (int)strcspn(place, " "), place);
    }
}

/* Replaces the line from guests/crash.c.in. Returns whether it says that the stack ran out. */
static bool read_crash(const sv_launcher *launcher, sv_buf *errors)
{
    const char *mark = errors->size ? memrchr(errors->data, *CRASH_MARK, errors->size) : NULL;
    if (!mark || !sv_text_starts(mark, CRASH_MARK))
        return false;
    SV_AUTO_FREE char *crash = sv_strdup(mark + strlen(CRASH_MARK));
    bool overflowed = *crash == 'S';
    sv_buf_resize(errors, (size_t)(mark - errors->data));
    add_source_lines(launcher, crash, errors);
    return overflowed;
}

bool sv_trace_explain(const sv_launcher *launcher, sv_strict_result *result)
{
    const sv_snippet_language *language = launcher->language;
    bool crashed = result->ending == SV_STRICT_SIGNALLED;
    bool overflowed =
        language->trace == SV_TRACE_ADDRESSES && read_crash(launcher, &result->errors);
    if (!crashed && (result->ending != SV_STRICT_EXITED || result->exit_code == 0))
        return false;
    /* An interpreter has hardly any other way to fault. */
    overflowed |= !language->compiled && result->signal == SIGSEGV;
    overflowed |= sv_trace_mentions(&result->errors, language->stack_signs);
    sv_trace_tidy(language, &result->errors);
    return overflowed;
}
