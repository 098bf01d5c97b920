#include "jail/agents/document.h"

#include <string.h>

#include "lib/text.h"

static bool is_awkward(const char *escape)
{
    return sv_text_starts(escape, "\\u0000") ||
           (escape[1] == 'u' && (escape[2] == 'd' || escape[2] == 'D') && escape[3] >= '8');
}

static void mask_escapes(char *text)
{
    for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (is_awkward(at))
            *at = SV_DOCUMENT_ESCAPE;
}

/* Gives each number its spelling, as its valuestring. They come in the same order in both. */
static void note_spellings(cJSON *json, const char **at)
{
    for (cJSON *child = json->child; child; child = child->next)
        note_spellings(child, at);
    if (!cJSON_IsNumber(json))
        return;
    while (*(*at += strcspn(*at, "\"-0123456789")) == '"')
        *at = sv_json_skip_value(*at);
    size_t size = strspn(*at, "+-.0123456789eE");
    json->valuestring = sv_memdup(*at, size);
    *at += size;
}

cJSON *sv_document_parse(const sv_buf *text)
{
    SV_AUTO_FREE char *masked = sv_strdup(sv_buf_text(text));
    if (strlen(masked) != text->size || strchr(masked, SV_DOCUMENT_ESCAPE))
        return NULL;
    mask_escapes(masked);
    SV_AUTO_JSON cJSON *json = cJSON_ParseWithOpts(masked, NULL, true);
    if (!cJSON_IsObject(json))
        return NULL;
    note_spellings(json, &(const char *){masked});
    return SV_STEAL(json);
}

static void use_spellings(cJSON *json)
{
    for (cJSON *child = json->child; child; child = child->next)
        use_spellings(child);
    if (cJSON_IsNumber(json) && json->valuestring)
        json->type = cJSON_Raw;
}

char *sv_document_print(const cJSON *document)
{
    SV_AUTO_JSON cJSON *spelt = cJSON_Duplicate(document, true);
    if (!spelt)
        return NULL;
    use_spellings(spelt);
    char *text = cJSON_Print(spelt);
    for (char *at = text; at && (at = strchr(at, SV_DOCUMENT_ESCAPE));)
        *at = '\\';
    return text;
}
