#include "scorer/wording.h"

#include <stdarg.h>
#include <string.h>

#include "lib/text.h"

#define LISTED 2
#define GAP "..."

char *sv_wording_clip(const char *text, size_t limit)
{
    SV_AUTO_FREE char *line = sv_text_to_utf8(text, strlen(text));
    size_t size = strlen(line);
    for (size_t i = 0; i < size; i++) {
        uint32_t code;
        memset(line + i, ' ', sv_text_control_size(line + i, size - i, &code));
        if ((unsigned char)line[i] < ' ')
            line[i] = ' ';
    }
    if (size <= limit)
        return SV_STEAL(line);
    size_t room = limit - strlen(GAP);
    size_t head = sv_text_char_start(line, room - room / 3);
    size_t tail = size - room / 3;
    while (sv_text_char_start(line, tail) < tail)
        tail++;
    return sv_format("%.*s" GAP "%s", (int)head, line, line + tail);
}

void sv_wording_list(sv_buf *out, const sv_strings *names, size_t total)
{
    size_t shown = SV_MIN(names->count, total == LISTED + 1 ? total : LISTED);
    for (size_t i = 0; i < shown; i++) {
        const char *joint = i + 1 == total ? " and " : ", ";
        sv_buf_printf(out, "%s%s", i ? joint : "", names->items[i]);
    }
    if (total > shown)
        sv_buf_printf(out, "%s%zu more", shown ? " and " : "", total - shown);
}

void sv_wording_say(sv_buf *out, const char *format, ...)
{

    va_list args;
    va_start(args, format);
    SV_AUTO_FREE char *sentence = sv_format_list(format, args);
    va_end(args);
    sv_buf_printf(out, "%s%s", out->size ? " " : "", sentence);
}
