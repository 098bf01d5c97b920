/* Edits to a list in a JSON file that leave every other byte as the person saved it.
 *
 * `root` was parsed from `text`, and `list` is one of its members. Neither follows the edit.
 */
#pragma once

#include "lib/json.h"

/* Puts an item before the one at `index`, and before that one's comments. For an empty list the
 * index is 0. */
void sv_splice_insert(sv_buf *text, const cJSON *root, const cJSON *list, size_t index,
                      const char *item);
void sv_splice_remove(sv_buf *text, const cJSON *root, const cJSON *list, size_t index);
