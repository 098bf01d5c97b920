/* The layout of a bundle's contents: each record's data in turn, less what was pruned.
 *
 * The records alone fix it. So a bundle holds no byte that a record does not name, and bytes that
 * many records name are carried, and counted against the limit, each time.
 */
#pragma once

#include "journal/extents.h"
#include "journal/reader.h"

/* A piece's `at` is not used. Returns 0 to go on, a positive number to stop, or -1 after filling in
 * err. */
typedef int (*sv_piece_visit)(void *context, const sv_extent *piece, sv_error *err);

/* Visits the pieces of the records up to `last`, with neighbours joined. If a record cannot be
 * read, nothing is visited and *bad_seq is its number. */
int sv_pieces_walk(int records, uint64_t last, sv_piece_visit visit, void *context,
                   uint64_t *bad_seq, sv_error *err);
