#include "lib/json.h"

#include <sodium.h>
#include <string.h>

#include "lib/text.h"

void sv_json_free(cJSON **json)
{
    cJSON_Delete(*json);
    *json = NULL;
}

static cJSON *repaired(const char *data, size_t size)
{
    SV_AUTO_FREE char *text = sv_text_to_utf8(data, size);
    return cJSON_CreateString(text);
}

cJSON *sv_json_text(const char *text)
{
    return text ? repaired(text, strlen(text)) : cJSON_CreateNull();
}

void sv_json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObject(object, key, sv_json_text(text));
}

void sv_json_add_bytes(cJSON *object, const char *key, const char *data, size_t size)
{
    cJSON_AddItemToObject(object, key, repaired(data, size));
}

void sv_json_add_exact(cJSON *object, const char *key, const char *data, size_t size)
{
    sv_json_add_bytes(object, key, data, size);
    if (sv_text_is_utf8(data, size) && !memchr(data, '\0', size))
        return;

    SV_AUTO_FREE char *hex_key = sv_format("%sHex", key);
    SV_AUTO_FREE char *hex = sv_text_to_hex(data, size);
    cJSON_AddStringToObject(object, hex_key, hex);
}

void sv_json_add_path(cJSON *object, const char *key, const char *path)
{
    if (path)
        sv_json_add_exact(object, key, path, strlen(path));
    else
        cJSON_AddNullToObject(object, key);
}

void sv_json_add_optional(cJSON *object, const char *key, bool present, double number)
{
    cJSON_AddItemToObject(object, key, present ? cJSON_CreateNumber(number) : cJSON_CreateNull());
}

void sv_json_add_strings(cJSON *object, const char *key, const sv_strings *list)
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < list->count; i++)
        cJSON_AddItemToArray(array, sv_json_text(list->items[i]));
}

void sv_json_add_paths(cJSON *object, const char *key, const sv_strings *paths)
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < paths->count; i++)
        sv_json_add_path(sv_json_append_object(array), "path", paths->items[i]);
}

cJSON *sv_json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

char *sv_json_get_path(const cJSON *object, const char *key)
{
    SV_AUTO_FREE char *hex_key = sv_format("%sHex", key);
    const char *hex = sv_json_get_text(object, hex_key);
    if (!hex)
        return sv_strdup(sv_json_get_text(object, key));
    size_t size = strlen(hex);
    SV_AUTO_FREE char *path = sv_alloc(size / 2 + 1);
    if (sodium_hex2bin((unsigned char *)path, size / 2, hex, size, NULL, NULL, NULL) < 0)
        return NULL;
    return SV_STEAL(path);
}

const char *sv_json_get_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

const char *sv_json_get_string(const cJSON *object, const char *key)
{
    return sv_json_get_text(object, key) ?: "";
}

double sv_json_get_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    return item && cJSON_IsNumber(item) ? item->valuedouble : fallback;
}

bool sv_json_get_bool(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(object, key));
}

size_t sv_json_get_count(const cJSON *object, const char *key)
{
    double number = sv_json_get_number(object, key, 0);
    return number >= 0 && number < 0x1p53 ? (size_t)number : 0;
}

const cJSON *sv_json_get_first(const cJSON *object, const char *key)
{
    return cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(object, key), 0);
}

void sv_json_get_strings(const cJSON *object, const char *key, sv_strings *list)
{
    for (const cJSON *item = sv_json_get_first(object, key); item; item = item->next)
        if (cJSON_IsString(item))
            sv_strings_add(list, item->valuestring);
}

bool sv_json_escapes_nul(const char *text)
{
    for (const char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (sv_text_starts(at, "\\u0000"))
            return true;
    return false;
}

char *sv_json_print(const cJSON *json)
{
    SV_AUTO_FREE char *raw = cJSON_PrintUnformatted(json);
    if (!raw)
        return sv_strdup("null");
    sv_buf out = {0};
    size_t size = strlen(raw);
    size_t copied = 0;
    for (size_t at = 0; at < size; at++) {
        uint32_t code;
        size_t length = sv_text_control_size(raw + at, size - at, &code);
        size_t whole = length || !(raw[at] & 0x80) ? 1 : sv_text_char_size(raw + at, size - at);
        /* What was parsed, rather than added here, may have stray bytes. */
        if (!whole) {
            code = 0xfffd;
            length = 1;
        }
        if (!length) {
            at += whole - 1;
            continue;
        }
        sv_buf_add(&out, raw + copied, at - copied);
        sv_buf_printf(&out, "\\u%04x", code);
        copied = at + length;
        at = copied - 1;
    }
    sv_buf_add(&out, raw + copied, size - copied);
    return sv_buf_steal(&out);
}
