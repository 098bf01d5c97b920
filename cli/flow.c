#include "cli/flow.h"

#include <stdarg.h>
#include <string.h>

#define WIDEST_CHARACTER 2

static char *format_safely(FILE *out, const char *format, va_list args) SV_PRINTF(2, 0);

static char *format_safely(FILE *out, const char *format, va_list args)
{
    SV_AUTO_FREE char *text = sv_format_list(format, args);
    return sv_output_escape(out, text, strlen(text));
}

sv_flow sv_flow_start(FILE *out, sv_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    SV_AUTO_FREE char *label = format_safely(out, format, args);
    va_end(args);
    sv_print(out, style, "%s", label);
    size_t indent = sv_output_columns(label, strlen(label));
    return (sv_flow){out, sv_output_width(out), indent, indent};
}

/* Starts the next piece: after a space if it fits, else on a new line. */
static void make_way(sv_flow *flow, size_t columns)
{
    if (flow->column > flow->indent && flow->column + 1 + columns > flow->width) {
        sv_print_newline(flow->out);
        sv_print(flow->out, SV_PLAIN, "%*s", (int)flow->indent, "");
        flow->column = flow->indent;
    } else if (flow->column > flow->indent) {
        sv_print(flow->out, SV_PLAIN, " ");
        flow->column++;
    }
}

static void put(sv_flow *flow, sv_style style, const char *text, size_t size)
{
    sv_print(flow->out, style, "%.*s", (int)size, text);
    flow->column += sv_output_columns(text, size);
}

size_t sv_flow_fit(const char *text, size_t columns)
{
    size_t most = sv_output_fit(text, SV_MAX(columns, WIDEST_CHARACTER));
    size_t size = most;
    while (size && text[size] && text[size] != ' ')
        size--;
    return size ?: most;
}

void sv_flow_words(sv_flow *flow, sv_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    SV_AUTO_FREE char *text = format_safely(flow->out, format, args);
    va_end(args);
    for (const char *at = text + strspn(text, " "); *at; at += strspn(at, " ")) {
        /* The rest of a word that was cut starts a line, however little of it is left. */
        bool cut = at > text && at[-1] != ' ';
        make_way(flow, cut ? flow->width : sv_output_columns(at, strcspn(at, " ")));
        size_t size = sv_flow_fit(at, flow->width - SV_MIN(flow->column, flow->width));
        put(flow, style, at, size);
        at += size;
    }
}

void sv_flow_whole(sv_flow *flow, sv_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    SV_AUTO_FREE char *text = format_safely(flow->out, format, args);
    va_end(args);
    make_way(flow, sv_output_columns(text, strlen(text)));
    put(flow, style, text, strlen(text));
}
