/* A bundle's first member: what the signature covers, and through the hashes in it, all the rest.
 */
#pragma once

#include "journal/bundle/key.h"
#include "journal/chain.h"

#define SV_BUNDLE_VERSION 1
#define SV_MANIFEST_MAGIC "sentvibe-bundle "
#define SV_MANIFEST_MAX_SIZE 4096

#define SV_MEMBER_MANIFEST "manifest"
#define SV_MEMBER_SIGNATURE "signature"
#define SV_MEMBER_CONTENTS "contents"

typedef struct {
    sv_public_key key;
    uint64_t time;      /* of the export, in nanoseconds since the epoch */
    char project[1024]; /* these two are labels, without a newline */
    char sandbox[1024];
    sv_seal seal;
    uint64_t contents_size;
    sv_hash contents_hash;
} sv_manifest;

void sv_manifest_format(const sv_manifest *manifest, sv_buf *out);
/* Accepts only what sv_manifest_format writes, so that signed bytes have one reading. */
int sv_manifest_parse(const sv_buf *text, sv_manifest *manifest, sv_error *err);
/* The size of the records, the chain and the contents together, or UINT64_MAX. */
uint64_t sv_manifest_total(const sv_manifest *manifest);

/* Fills in an SV_EXIT_NO error for a bundle that is not as it was signed. */
int sv_bundle_damaged(sv_error *err, const char *format, ...) SV_PRINTF(2, 3);
/* The same for one that would take more than `limit` bytes to unpack or replay: the `verb`. */
int sv_bundle_too_large(const char *verb, uint64_t limit, sv_error *err);
