#include "lib/settings.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/text.h"

#define MAX_TIMEOUT_SECONDS 86400

int sv_settings_line(const sv_settings *in, const cJSON *member)
{
    return sv_json_line(in->text.data, in->text.size, in->root, member);
}

int sv_settings_fault(sv_settings *in, const cJSON *member, const char *format, ...)
{
    char cause[512];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    sv_error_set(in->err, SV_EXIT_USAGE, "%s:%d: %s", in->name, sv_settings_line(in, member),
                 cause);
    return sv_error_remedy(in->err, "correct the file; sentvibe(1) lists the keys");
}

int sv_settings_read_number(sv_settings *in, const cJSON *value, int least, int most, int *field)
{
    if (!cJSON_IsNumber(value) || value->valuedouble != value->valueint ||
        value->valueint < least || value->valueint > most)
        return sv_settings_fault(in, value, "\"%s\" must be a whole number from %d to %d",
                                 value->string, least, most);
    *field = value->valueint;
    return 0;
}

int sv_settings_read_timeout(sv_settings *in, const cJSON *value, void *field)
{
    return sv_settings_read_number(in, value, 1, MAX_TIMEOUT_SECONDS, field);
}

bool sv_settings_is_text(const cJSON *value)
{
    return cJSON_IsString(value) && value->valuestring[strspn(value->valuestring, " \t\r\n")];
}

int sv_settings_read_command(sv_settings *in, const cJSON *value, void *field)
{
    if (!sv_settings_is_text(value) && !cJSON_IsNull(value))
        return sv_settings_fault(in, value, "\"%s\" must be a shell command, or null for none",
                                 value->string);
    *(char **)field = sv_strdup(value->valuestring);
    return 0;
}

static int unknown_key(sv_settings *in, const cJSON *member, const sv_settings_key *keys,
                       size_t count)
{
    for (const sv_settings_stray *stray = in->strays; stray->name; stray++) {
        if (strcmp(member->string, stray->name) != 0)
            continue;
        sv_settings_fault(in, member, "\"%s\" %s", stray->name, stray->cause);
        return sv_error_remedy(in->err, "%s", stray->remedy);
    }
    SV_AUTO_FREE const char **names = sv_realloc(NULL, count, sizeof(char *));
    SV_AUTO(sv_buf) all = {0};
    for (size_t i = 0; i < count; i++) {
        names[i] = keys[i].name;
        sv_buf_printf(&all, "%s%s", i ? ", " : "", names[i]);
    }
    const char *nearest = sv_text_nearest(member->string, names, count);
    if (nearest)
        return sv_settings_fault(in, member, "unknown key \"%s\"; did you mean \"%s\"?",
                                 member->string, nearest);
    return sv_settings_fault(in, member, "unknown key \"%s\"; known here are %s", member->string,
                             all.data);
}

int sv_settings_read_object(sv_settings *in, const cJSON *object, const sv_settings_key *keys,
                            size_t count, void *target)
{
    if (!cJSON_IsObject(object))
        return sv_settings_fault(in, object, "%s must be an object, in braces",
                                 object->string ? object->string : "the configuration");
    for (const cJSON *member = object->child; member; member = member->next) {
        size_t i = 0;
        while (i < count && strcmp(keys[i].name, member->string) != 0)
            i++;
        if (i == count)
            return unknown_key(in, member, keys, count);
        if (cJSON_GetObjectItemCaseSensitive(object, member->string) != member)
            return sv_settings_fault(in, member, "\"%s\" is given twice", member->string);
        if (keys[i].read(in, member, (char *)target + keys[i].offset) < 0)
            return -1;
    }
    return 0;
}

int sv_settings_read_program(sv_settings *in, const cJSON *value, const sv_settings_key *keys,
                             size_t count, void *target)
{
    if (!cJSON_IsObject(value))
        return keys->read(in, value, (char *)target + keys->offset);
    if (sv_settings_read_object(in, value, keys, count, target) < 0)
        return -1;
    if (!cJSON_GetObjectItemCaseSensitive(value, keys->name))
        return sv_settings_fault(in, value, "\"%s\" needs a \"%s\"", value->string, keys->name);
    return 0;
}

static int unreadable(const char *name, int errnum, sv_error *err)
{
    if (errnum == -ELOOP)
        sv_error_set(err, SV_EXIT_USAGE, "%s is reached through a symlink", name);
    else
        sv_error_errno(err, errnum, "cannot read %s", name);
    err->status = SV_EXIT_USAGE;
    return sv_error_remedy(err, "make it a readable regular file of under 1 MiB, or remove it");
}

int sv_settings_read(sv_settings *in, int outcome, const sv_settings_key *keys, size_t count,
                     void *target)
{
    if (outcome < 0)
        return outcome == -ENOENT ? 0 : unreadable(in->name, outcome, in->err);
    if (sv_json_parse_settings(in->name, in->text.data, in->text.size, &in->root, in->err) < 0)
        return -1;
    return sv_settings_read_object(in, in->root, keys, count, target);
}

void sv_settings_free(sv_settings *in)
{
    sv_json_free(&in->root);
    sv_buf_free(&in->text);
}
