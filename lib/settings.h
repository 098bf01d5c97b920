/* Reading a settings file by a table of its keys. Every fault is SV_EXIT_USAGE, as
 * "NAME:LINE: cause". */
#pragma once

#include "lib/json.h"

#define SV_SETTINGS_MAX_SIZE (1U << 20)

/* A key that belongs elsewhere, and so deserves more than "unknown". */
typedef struct {
    const char *name;
    const char *cause; /* follows the quoted name */
    const char *remedy;
} sv_settings_stray;

typedef struct {
    const char *name;                /* of the file */
    const sv_settings_stray *strays; /* ends in a zeroed one */
    sv_error *err;
    sv_buf text; /* the caller reads the file into this */
    cJSON *root;
} sv_settings;

/* One key of an object, and the member of the target structure that it fills. */
typedef struct {
    const char *name;
    int (*read)(sv_settings *in, const cJSON *value, void *field);
    size_t offset;
} sv_settings_key;

/* Takes the outcome of reading the file, 0 or a negative errno. A missing file sets nothing. */
int sv_settings_read(sv_settings *in, int outcome, const sv_settings_key *keys, size_t count,
                     void *target);
int sv_settings_read_object(sv_settings *in, const cJSON *object, const sv_settings_key *keys,
                            size_t count, void *target);
/* The same where the first key is required, and its value may stand in place of the object. */
int sv_settings_read_program(sv_settings *in, const cJSON *value, const sv_settings_key *keys,
                             size_t count, void *target);

/* Whether it is a string that is not blank. */
bool sv_settings_is_text(const cJSON *value);
int sv_settings_read_number(sv_settings *in, const cJSON *value, int least, int most, int *field);
/* For tables of keys: seconds into an int, and a shell command or null into a char *. */
int sv_settings_read_timeout(sv_settings *in, const cJSON *value, void *field);
int sv_settings_read_command(sv_settings *in, const cJSON *value, void *field);

int sv_settings_line(const sv_settings *in, const cJSON *member);
/* Returns -1. */
int sv_settings_fault(sv_settings *in, const cJSON *member, const char *format, ...)
    SV_PRINTF(3, 4);
void sv_settings_free(sv_settings *in);
