/* Bytes kept under a hash in the project's state, for a while and within a size.
 *
 * An entry appears whole, by a rename, and carries a checksum that covers its key. So any number of
 * processes can share the store without a lock, nothing needs flushing, and whatever a crash or a
 * bad disk leaves reads as absent. No call fails: being without an entry only costs time.
 */
#pragma once

#include "lib/buf.h"
#include "lib/hash.h"

#define SV_STORE_DIRECTORY "cache/runs"
#define SV_STORE_LIFETIME_SECONDS (12 * 60 * 60)
#define SV_STORE_MAX_ENTRY (8U << 20)
#define SV_STORE_BUDGET (64U << 20)

/* `state` is the project's state directory. *data starts as {0}, and stays empty without one. */
bool sv_store_get(int state, const sv_hash *key, sv_buf *data);
void sv_store_put(int state, const sv_hash *key, const sv_buf *data);
void sv_store_drop(int state, const sv_hash *key);
/* Deletes what has expired, then the oldest until the rest fits. Returns the bytes freed. */
uint64_t sv_store_trim(int state, uint64_t budget);
