/* Everything that the programs print. Formatted text is escaped as a whole, newlines included, so
 * no caller can forget to; only the functions here end a line or set a colour.
 */
#pragma once

#include <stdio.h>

#include "gate/gate.h"
#include "lib/json.h"

typedef enum {
    SV_PLAIN,
    SV_BOLD,
    SV_FAINT,
    SV_GOOD,
    SV_WARN,
    SV_BAD,
    SV_ACCENT,
} sv_style;

/* Call it first. Closed standard streams are filled, so that no journal is opened as one. */
void sv_output_start(void);
/* What the environment says of the terminal. */
typedef struct {
    bool capable;
    bool utf8;
    bool colour;
} sv_output_taste;

sv_output_taste sv_output_read_taste(void);
/* For a process that prints for another, once its standard streams have been replaced. */
void sv_output_adopt(sv_output_taste taste);
/* Has each step told as a message where no progress line can be drawn. */
void sv_output_tell_steps(bool wanted);

/* Fails if anything for standard output was lost. */
int sv_output_flush(sv_error *err);
/* Whether `out` is a terminal that can be expected to draw block characters. */
bool sv_output_has_blocks(FILE *out);
/* The columns of the terminal that `out` is; SIZE_MAX for anything else. */
size_t sv_output_width(FILE *out);

/* One line as it would be printed on `out`, to measure. Printing that alters it no further. */
char *sv_output_escape(FILE *out, const char *data, size_t size);
/* The columns that escaped text takes, and the bytes of it that fit in so many. */
size_t sv_output_columns(const char *text, size_t size);
size_t sv_output_fit(const char *text, size_t columns);

void sv_print(FILE *out, sv_style style, const char *format, ...) SV_PRINTF(3, 4);
void sv_print_line(FILE *out, sv_style style, const char *format, ...) SV_PRINTF(3, 4);
void sv_print_newline(FILE *out);
/* One line of a file or of a program's output, without its newline. Tabs stay tabs. */
void sv_print_quoted(FILE *out, sv_style style, const char *data, size_t size);
/* A whole file or output: escaped on a terminal, and exact anywhere else. */
void sv_print_contents(FILE *out, const sv_buf *text);
/* Ends a list that was cut short with how many are left out, if any are. */
void sv_print_omitted(FILE *out, size_t total, size_t shown);

/* Prints one line of JSON on standard output, and frees it. */
void sv_print_json(cJSON *json);

/* These go to standard error, after the program's name. */
void sv_say(const char *format, ...) SV_PRINTF(1, 2);
void sv_say_error(const sv_error *err);

/* Adds "error" to a document. */
void sv_error_describe(const sv_error *err, cJSON *object);
/* Gives a script the error as its document, unless it has had one. */
void sv_print_error_json(const sv_error *err);

/* Shows notices, and on a terminal a progress line, which the next output replaces. */
extern const sv_listener sv_output_listener;

/* For "%zu file%s". */
const char *sv_plural(uint64_t count);
/* "812 B", "1.4 MiB". The caller frees it. */
char *sv_format_size(uint64_t bytes);
