/* The hash chain over the records and their contents, and the seal that fixes its length and head.
 * Both trail the records, so that no request waits for BLAKE2b.
 */
#pragma once

#include "journal/objects.h"
#include "journal/reader.h"

#define SV_CHAIN_FILE "chain"

typedef struct {
    sv_position end;
    sv_hash head;
} sv_seal;

/* The chain file has one of these for each record. */
typedef struct {
    sv_hash digest;        /* of the record's data; zeros if it has none */
    unsigned char link[8]; /* the start of the chain's head after it, to place a fault */
} sv_chain_entry;

/* A journal without a seal gives one over no records. */
int sv_seal_read(int dir, sv_seal *seal, sv_error *err);
/* Replaces the seal, durably. Returns a negative errno on failure. */
int sv_seal_write(int dir, const sv_seal *seal);

/* Moves *head over the record that `reader` just gave, checking its data. With NULL for `objects`
 * it takes the data's hash from entry->digest. */
int sv_chain_step(sv_objects *objects, const sv_reader *reader, const sv_record *record,
                  sv_hash *head, sv_chain_entry *entry, sv_error *err);

/* Chains the records up to `last`, which must be durable, and seals them. It shares nothing with
 * the writer, so it may run beside it, but not twice at once. */
int sv_chain_extend(int dir, int records, uint64_t last, sv_error *err);
