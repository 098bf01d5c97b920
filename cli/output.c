#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/progress.h"
#include "lib/text.h"

#define USUAL_WIDTH 80

static const char *const colours[] = {
    [SV_BOLD] = "1",  [SV_FAINT] = "2", [SV_GOOD] = "32",
    [SV_WARN] = "33", [SV_BAD] = "31",  [SV_ACCENT] = "36",
};

static bool terminal[STDERR_FILENO + 1];
static bool capable_terminal[STDERR_FILENO + 1];
static bool colour_wanted;
static bool utf8_locale;
static bool json_printed;
static bool steps_wanted;

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

sv_output_taste sv_output_read_taste(void)
{
    const char *term = setting("TERM");
    const char *locale = setting("LC_ALL") ?: setting("LC_CTYPE") ?: setting("LANG");
    return (sv_output_taste){
        .capable = term && strcmp(term, "dumb") != 0,
        .utf8 = locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8")),
        .colour = !setting("NO_COLOR"),
    };
}

void sv_output_adopt(sv_output_taste taste)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        terminal[fd] = isatty(fd);
        capable_terminal[fd] = terminal[fd] && taste.capable;
    }
    utf8_locale = taste.utf8;
    colour_wanted = taste.colour;
}

void sv_output_start(void)
{
    /* Read-only, so that writing to it still fails. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            exit(SV_EXIT_FAILED);
    sv_output_adopt(sv_output_read_taste());
    setvbuf(stderr, NULL, _IOLBF, 0);
}

void sv_output_tell_steps(bool wanted)
{
    steps_wanted = wanted;
}

int sv_output_flush(sv_error *err)
{
    sv_progress_erase();
    fflush(stderr);
    if (fflush(stdout) != 0)
        return sv_error_errno(err, errno, "cannot write to standard output");
    if (ferror(stdout))
        return sv_error_set(err, SV_EXIT_FAILED, "cannot write to standard output");
    return 0;
}

bool sv_output_has_blocks(FILE *out)
{
    return capable_terminal[fileno(out)] && utf8_locale;
}

size_t sv_output_width(FILE *out)
{
    struct winsize window = {0};
    if (!terminal[fileno(out)])
        return SIZE_MAX;
    ioctl(fileno(out), TIOCGWINSZ, &window);
    return window.ws_col ?: USUAL_WIDTH;
}

/* By the first byte of a character. From U+3000 up most are wide; to guess so costs little. */
static size_t columns_of(char byte)
{
    unsigned char first = (unsigned char)byte;
    return (first & 0xc0) == 0x80 ? 0 : first >= 0xe3 ? 2 : 1;
}

size_t sv_output_columns(const char *text, size_t size)
{
    size_t columns = 0;
    for (size_t i = 0; i < size; i++)
        columns += columns_of(text[i]);
    return columns;
}

size_t sv_output_fit(const char *text, size_t columns)
{
    size_t size = 0;
    for (; text[size] && columns_of(text[size]) <= columns; size++)
        columns -= columns_of(text[size]);
    return size;
}

/* To a terminal that does not expect UTF-8, some of its bytes are control characters. */
static char *escape(FILE *out, const char *data, size_t size, sv_text_layout layout)
{
    SV_AUTO(sv_buf) safe = {0};
    sv_text_escape(&safe, data, size, layout);
    if (utf8_locale || !terminal[fileno(out)])
        return sv_buf_steal(&safe);
    sv_buf ascii = {0};
    for (size_t i = 0; i < safe.size; i++) {
        if (safe.data[i] & 0x80)
            sv_buf_printf(&ascii, "\\x%02x", (unsigned char)safe.data[i]);
        else
            sv_buf_add_char(&ascii, safe.data[i]);
    }
    return sv_buf_steal(&ascii);
}

char *sv_output_escape(FILE *out, const char *data, size_t size)
{
    return escape(out, data, size, SV_TEXT_ONE_LINE);
}

static void put(FILE *out, sv_style style, const char *data, size_t size, sv_text_layout layout)
{
    SV_AUTO_FREE char *safe = escape(out, data, size, layout);
    sv_progress_erase();
    if (*safe && style != SV_PLAIN && colour_wanted && capable_terminal[fileno(out)])
        fprintf(out, "\033[%sm%s\033[m", colours[style], safe);
    else
        fputs(safe, out);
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
    sv_progress_erase();
    fputc('\n', out);
}

void sv_print_quoted(FILE *out, sv_style style, const char *data, size_t size)
{
    put(out, style, data, size, SV_TEXT_LINES);
    sv_print_newline(out);
}

void sv_print_contents(FILE *out, const sv_buf *text)
{
    const char *at = sv_buf_text(text);
    const char *end = at + text->size;
    if (!isatty(fileno(out))) {
        fwrite(at, 1, text->size, out);
        return;
    }
    while (at < end) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        sv_print_quoted(out, SV_PLAIN, at, (size_t)((newline ?: end) - at));
        at = newline ? newline + 1 : end;
    }
}

void sv_print_omitted(FILE *out, size_t total, size_t shown)
{
    if (total > shown)
        sv_print_line(out, SV_FAINT, "  and %zu more", total - shown);
}

void sv_print_json(cJSON *json)
{
    SV_AUTO_FREE char *text = sv_json_print(json);
    cJSON_Delete(json);
    sv_progress_erase();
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

static void show_step(const char *step, bool timed)
{
    if (steps_wanted && !capable_terminal[STDERR_FILENO])
        sv_say("%s", step);
    if (!capable_terminal[STDERR_FILENO])
        return;
    SV_AUTO_FREE char *safe = sv_output_escape(stderr, step, strlen(step));
    sv_progress_show(safe, timed);
}

static void show_progress(void *context SV_UNUSED, const char *step)
{
    show_step(step, true);
}

static void show_measure(void *context SV_UNUSED, const char *step, int percent)
{
    bool blocks = sv_output_has_blocks(stderr);
    SV_AUTO(sv_buf) line = {0};
    sv_buf_printf(&line, "%s %3d%% ", step, percent);
    for (int at = 0; at < 100; at += 10)
        sv_buf_add_text(&line,
                        at < percent ? (blocks ? "\u2588" : "#") : (blocks ? "\u2591" : "-"));
    show_step(sv_buf_text(&line), false);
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
