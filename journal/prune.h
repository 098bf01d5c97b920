/* Erasing contents that only history needs. Their records and hashes stay, so the chain holds.
 *
 * A `prune` record lists the erased ranges as "OBJECT:OFFSET:LENGTH", with a space between.
 */
#pragma once

#include "journal/extents.h"
#include "journal/journal.h"

/* Ranges of objects; an extent's `at` is not used. A list starts as {0}. */
typedef struct {
    sv_extent *items;
    size_t count;
} sv_ranges;

void sv_ranges_add(sv_ranges *ranges, uint64_t object, uint64_t offset, uint64_t length);
void sv_ranges_add_extents(sv_ranges *ranges, const sv_extents *map);
/* Sorts them, and joins those that touch. Nothing can be added afterwards. */
void sv_ranges_tidy(sv_ranges *ranges);
/* The list must be tidy. */
bool sv_ranges_overlap(const sv_ranges *ranges, uint64_t object, uint64_t offset, uint64_t length);
void sv_ranges_format(const sv_extent *items, size_t count, sv_buf *out);
void sv_ranges_free(sv_ranges *ranges);

/* The tidy list of all that the tree's files and bases hold. */
void sv_ranges_in_use(const sv_tree *tree, sv_ranges *ranges);

/* Whether any record, even one beyond the journal's position, erased some of these bytes. The first
 * call reads all the records. */
bool sv_journal_has_pruned(const sv_journal *journal, uint64_t object, uint64_t offset,
                           uint64_t length);

/* Erases the listed ranges, but for any that is in use. While a reader has the journal it does
 * nothing, and err->errnum is EAGAIN. Yields. */
int sv_journal_prune(sv_journal *journal, const char *list, sv_error *err);
