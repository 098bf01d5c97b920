/* Erasing contents that only history needs. Their records and hashes stay, so the chain holds.
 *
 * A `prune` record lists the erased ranges in its text.
 */
#pragma once

#include "journal/journal.h"
#include "journal/ranges.h"

/* The tidy list of all that the tree's files and bases hold. */
void sv_ranges_in_use(const sv_tree *tree, sv_ranges *ranges);

/* Whether any record, even one beyond the journal's position, erased some of these bytes. The first
 * call reads all the records. */
bool sv_journal_has_pruned(const sv_journal *journal, uint64_t object, uint64_t offset,
                           uint64_t length);

/* Erases the listed ranges, but for any that is in use. While a reader has the journal it does
 * nothing, and err->errnum is EAGAIN. Yields. */
int sv_journal_prune(sv_journal *journal, const char *list, sv_error *err);
