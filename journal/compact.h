/* Shortening a journal that keeps no history, so that its length follows what it shows and not how
 * long it has been in use. */
#pragma once

#include "journal/journal.h"

/* After sv_journal_finish_scrubbed: if most of the records are obsolete, replaces them with the few
 * that give the same view, but for inode numbers, atimes and ctimes. The objects stay as they are.
 * Afterwards the journal can only be freed. A crash or a failure, which is a negative errno, leaves
 * the old records or the new. */
int sv_journal_compact(sv_journal *journal);
