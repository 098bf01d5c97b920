/* Results cut to suit a model's context. The latest that were cut are kept whole, so that the rest
 * can be read without running anything again. */
#pragma once

#include "lib/json.h"

#define SV_MCP_MAX_RESULT 16000 /* bytes of JSON */
#define SV_MCP_SHELF_SIZE 4

/* It starts as {0}. */
typedef struct {
    cJSON *kept[SV_MCP_SHELF_SIZE];
    int latest; /* the number of the last one kept, from 1 */
} sv_mcp_shelf;

/* Takes an object over, and returns it if it fits. Otherwise returns a copy with shorter texts and
 * lists, in which `truncated` says how to read on. */
cJSON *sv_mcp_shelf_fit(sv_mcp_shelf *shelf, cJSON *document);
/* Sets *page to {value, total, next}: as much as fits, from `offset`, of the text or list that the
 * JSON pointer `at` names. `next` is null at the end. */
int sv_mcp_shelf_read(const sv_mcp_shelf *shelf, int result, const char *at, size_t offset,
                      cJSON **page, sv_error *err);
void sv_mcp_shelf_free(sv_mcp_shelf *shelf);
