#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/text.h"

#define ERASE_LINE "\r\033[K"

static const char *const colours[] = {
    [SV_BOLD] = "1",  [SV_FAINT] = "2", [SV_GOOD] = "32",
    [SV_WARN] = "33", [SV_BAD] = "31",  [SV_ACCENT] = "36",
};

static bool capable_terminal[STDERR_FILENO + 1];
static bool colour_wanted;
static bool progress_shown;
static bool json_printed;

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void sv_output_start(void)
{
    const char *term = setting("TERM");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        /* Read-only, so that writing to it still fails. */
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            exit(SV_EXIT_FAILED);
        capable_terminal[fd] = isatty(fd) && term && strcmp(term, "dumb") != 0;
    }
    colour_wanted = !setting("NO_COLOR");
    setvbuf(stderr, NULL, _IOLBF, 0);
}

static void erase_progress(void)
{
    if (!progress_shown)
        return;
    progress_shown = false;
    fputs(ERASE_LINE, stderr);
    fflush(stderr);
}

int sv_output_flush(sv_error *err)
{
    erase_progress();
    fflush(stderr);
    if (fflush(stdout) != 0)
        return sv_error_errno(err, errno, "cannot write to standard output");
    if (ferror(stdout))
        return sv_error_set(err, SV_EXIT_FAILED, "cannot write to standard output");
    return 0;
}

bool sv_output_has_blocks(FILE *out)
{
    const char *locale = setting("LC_ALL") ?: setting("LC_CTYPE") ?: setting("LANG");
    return capable_terminal[fileno(out)] && locale &&
           (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
}

static void put(FILE *out, sv_style style, const char *data, size_t size, sv_text_layout layout)
{
    SV_AUTO(sv_buf) safe = {0};
    sv_text_escape(&safe, data, size, layout);
    erase_progress();
    if (style != SV_PLAIN && colour_wanted && capable_terminal[fileno(out)])
        fprintf(out, "\033[%sm%s\033[m", colours[style], sv_buf_text(&safe));
    else
        fputs(sv_buf_text(&safe), out);
}

static void put_formatted(FILE *out, sv_style style, const char *format, va_list args)
{
    SV_AUTO_FREE char *text = NULL;
    int size = vasprintf(&text, format, args);
    if (size < 0)
        abort();
    put(out, style, text, (size_t)size, SV_TEXT_ONE_LINE);
}

void sv_print(FILE *out, sv_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_formatted(out, style, format, args);
    va_end(args);
}

void sv_print_line(FILE *out, sv_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_formatted(out, style, format, args);
    va_end(args);
    sv_print_newline(out);
}

void sv_print_newline(FILE *out)
{
    erase_progress();
    fputc('\n', out);
}

void sv_print_quoted(FILE *out, sv_style style, const char *data, size_t size)
{
    put(out, style, data, size, SV_TEXT_LINES);
    sv_print_newline(out);
}

void sv_print_json(cJSON *json)
{
    SV_AUTO_FREE char *text = sv_json_print(json);
    cJSON_Delete(json);
    erase_progress();
    puts(text);
    json_printed = true;
}

/* Standard output goes first, so that the two streams stay in order in one file. */
static void start_message(sv_style style)
{
    fflush(stdout);
    sv_print(stderr, style, "sentvibe: ");
}

void sv_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    start_message(SV_FAINT);
    put_formatted(stderr, SV_PLAIN, format, args);
    va_end(args);
    sv_print_newline(stderr);
}

void sv_say_error(const sv_error *err)
{
    start_message(SV_BAD);
    sv_print_line(stderr, SV_PLAIN, "%s", err->message);
    if (*err->remedy)
        sv_print_line(stderr, SV_PLAIN, "  %s", err->remedy);
}

void sv_error_describe(const sv_error *err, cJSON *object)
{
    cJSON *error = cJSON_AddObjectToObject(object, "error");
    sv_json_add_text(error, "message", err->message);
    sv_json_add_text(error, "remedy", *err->remedy ? err->remedy : NULL);
    cJSON_AddNumberToObject(error, "exitStatus", err->status);
}

void sv_print_error_json(const sv_error *err)
{
    if (json_printed)
        return;
    cJSON *json = cJSON_CreateObject();
    sv_error_describe(err, json);
    sv_print_json(json);
}

static void show_progress(void *context SV_UNUSED, const char *step)
{
    if (!capable_terminal[STDERR_FILENO])
        return;
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    SV_AUTO_FREE char *safe = sv_text_escaped(step);
    /* A line that wrapped could not be erased. */
    size_t size = SV_MIN(strlen(safe), (size_t)SV_MAX((window.ws_col ?: 80) - 16, 0));
    while (!sv_text_is_utf8(safe, size))
        size--;
    fprintf(stderr, ERASE_LINE "sentvibe: %.*s...", (int)size, safe);
    fflush(stderr);
    progress_shown = true;
}

static void show_measure(void *context, const char *step, int percent)
{
    bool blocks = sv_output_has_blocks(stderr);
    SV_AUTO(sv_buf) line = {0};
    sv_buf_printf(&line, "%s %3d%% ", step, percent);
    for (int at = 0; at < 100; at += 10)
        sv_buf_add_text(&line,
                        at < percent ? (blocks ? "\u2588" : "#") : (blocks ? "\u2591" : "-"));
    show_progress(context, sv_buf_text(&line));
}

static void show_notice(void *context SV_UNUSED, const char *message)
{
    sv_say("%s", message);
}

const sv_listener sv_output_listener = {
    .progress = show_progress, .notice = show_notice, .measure = show_measure};

const char *sv_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

char *sv_format_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024)
        return sv_format("%" PRIu64 " B", bytes);
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < SV_COUNT(units); unit++)
        size /= 1024;
    return sv_format("%.1f %s", size, units[unit]);
}
