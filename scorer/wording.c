#include "scorer/wording.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/text.h"

#define LISTED 2
#define GAP "..."

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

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
    size_t head = room - room / 3;
    size_t tail = size - room / 3;
    while (head && continues_character(line[head]))
        head--;
    while (continues_character(line[tail]))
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
    SV_AUTO_FREE char *sentence = NULL;
    va_list args;
    va_start(args, format);
    if (vasprintf(&sentence, format, args) < 0)
        abort();
    va_end(args);
    sv_buf_printf(out, "%s%s", out->size ? " " : "", sentence);
}

void sv_wording_add_list(cJSON *object, const char *key, const sv_strings *list)
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < list->count; i++)
        cJSON_AddItemToArray(array, sv_json_text(list->items[i]));
}

void sv_wording_get_list(const cJSON *object, const char *key, sv_strings *list)
{
    const cJSON *array = cJSON_GetObjectItem(object, key);
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next)
        if (cJSON_IsString(item))
            sv_strings_add(list, item->valuestring);
}

size_t sv_wording_get_count(const cJSON *object, const char *key)
{
    double number = sv_json_get_number(object, key, 0);
    return number >= 0 && number < 0x1p53 ? (size_t)number : 0;
}
