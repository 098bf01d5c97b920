/* JSON through cJSON: valid output whatever bytes go in, and files as people save them. */
#pragma once

#include <cJSON.h>

#include "lib/buf.h"

void sv_json_free(cJSON **json);
#define SV_AUTO_JSON __attribute__((cleanup(sv_json_free)))

/* A string value, repaired to UTF-8; null for NULL. */
cJSON *sv_json_text(const char *text);
void sv_json_add_text(cJSON *object, const char *key, const char *text);
void sv_json_add_bytes(cJSON *object, const char *key, const char *data, size_t size);
/* These add KEY, and KEYHex with the exact bytes when a string cannot hold them. */
void sv_json_add_exact(cJSON *object, const char *key, const char *data, size_t size);
void sv_json_add_path(cJSON *object, const char *key, const char *path);
/* Adds the number, or null unless it is `present`. */
void sv_json_add_optional(cJSON *object, const char *key, bool present, double number);
void sv_json_add_strings(cJSON *object, const char *key, const sv_strings *list);
/* Adds a list of objects, each with a "path". */
void sv_json_add_paths(cJSON *object, const char *key, const sv_strings *paths);
/* Adds a new object to an array and returns it. */
cJSON *sv_json_append_object(cJSON *array);

/* The exact bytes that sv_json_add_path stored, or NULL. The caller frees them. */
char *sv_json_get_path(const cJSON *object, const char *key);
const char *sv_json_get_text(const cJSON *object, const char *key);   /* or NULL */
const char *sv_json_get_string(const cJSON *object, const char *key); /* or "" */
double sv_json_get_number(const cJSON *object, const char *key, double fallback);
bool sv_json_get_bool(const cJSON *object, const char *key);
size_t sv_json_get_count(const cJSON *object, const char *key); /* 0 for what is not one */
/* The first item of a list, or NULL. */
const cJSON *sv_json_get_first(const cJSON *object, const char *key);
/* Appends the strings of a list. */
void sv_json_get_strings(const cJSON *object, const char *key, sv_strings *list);
/* Whether a JSON text has \u0000, where cJSON would silently end the string. */
bool sv_json_escapes_nul(const char *text);

/* One line without a newline. Every control character is escaped, so it is safe on a terminal. */
char *sv_json_print(const cJSON *json);

/* Files that people write: lib/json_relaxed.c. */

/* Parses a file that a person wrote. A byte-order mark, CRLF, comments and trailing commas are
 * accepted. Any other fault is SV_EXIT_USAGE, as "NAME:LINE: cause". */
int sv_json_parse_relaxed(const char *name, const char *data, size_t size, cJSON **out,
                          sv_error *err);
/* The same for SentVibe's own files, where a string must also be UTF-8, and must not have the \b
 * that a person means as a word boundary and JSON reads as a backspace. */
int sv_json_parse_settings(const char *name, const char *data, size_t size, cJSON **out,
                           sv_error *err);
/* These step through a text that has parsed: over white space and comments, and over one value. */
const char *sv_json_skip_blank(const char *at);
const char *sv_json_skip_value(const char *at);
/* The line of an object's member in the text that `root` was parsed from. */
int sv_json_line(const char *data, size_t size, const cJSON *root, const cJSON *member);
