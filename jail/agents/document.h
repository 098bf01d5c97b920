/* JSON that is someone else's, and must be written back with every value as it was. cJSON alone
 * rounds numbers, ends a string at \u0000, and rejects the half of a surrogate pair that JavaScript
 * writes for a text cut short. */
#pragma once

#include "lib/buf.h"
#include "lib/json.h"

/* Stands in a parsed string for the backslash of such an escape. UTF-8 never has this byte. */
#define SV_DOCUMENT_ESCAPE '\xff'

/* NULL unless the text is one whole object. */
cJSON *sv_document_parse(const sv_buf *text);
/* The caller frees it. NULL if memory is short. */
char *sv_document_print(const cJSON *document);
