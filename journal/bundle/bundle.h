/* A sealed journal as one signed file. sentvibe-journal(5) specifies the format.
 *
 * A bundle may be a stranger's. It is unpacked, under names that it does not choose, into a private
 * journal, which journal/audit.h then reads like any other. Whatever is wrong with a bundle is
 * SV_EXIT_NO.
 */
#pragma once

#include "journal/audit.h"
#include "journal/bundle/manifest.h"
#include "journal/bundle/tempdir.h"

#define SV_BUNDLE_MIB (1ULL << 20)

typedef struct {
    const sv_public_key *signer; /* the only one to accept; NULL for any */
    uint64_t max_size;           /* the most bytes to unpack or replay; 0 for the default */
} sv_bundle_terms;

typedef struct {
    sv_manifest manifest;
    sv_audit_summary summary; /* after a failure, bad_seq is 0 unless a record is at fault */
    uint64_t max_size;
    sv_tempdir journal;
} sv_bundle;

/* The default limit for a bundle of that many bytes. */
uint64_t sv_bundle_default_limit(uint64_t file_size);

/* Unpacks the regular file `fd` and checks all of it. *bundle can be freed after either outcome,
 * and so can a zeroed one. */
int sv_bundle_open(int fd, sv_bundle_terms terms, sv_bundle *bundle, sv_error *err);
/* The same into an empty directory of the caller's, leaving bundle->journal alone. */
int sv_bundle_unpack(int fd, sv_bundle_terms terms, int dir, sv_bundle *bundle, sv_error *err);
void sv_bundle_free(sv_bundle *bundle);
/* Whether the file starts as a bundle of any version does. */
bool sv_bundle_recognize(int fd);

/* Refuses if the tree of the journal in `dir` would take more than max_size bytes of memory: one
 * record can add a thousand paths. Damage is left for sv_audit_verify to name. */
int sv_bundle_weigh_tree(int dir, uint64_t last, uint64_t max_size, sv_error *err);
/* Refuses if replaying the journal in `dir` up to `last` would write more than max_size bytes. A
 * few records can describe a huge sparse file, or one file under many names. */
int sv_bundle_weigh_replay(int dir, uint64_t last, uint64_t max_size, sv_error *err);

/* Writes the sealed part of the journal in `dir`, which may be growing, to the empty file `fd`.
 * Pruning must be kept out, by a reader that was opened before the journal was sealed.
 * The caller sets manifest->project and manifest->sandbox, and this fills in the rest. It does not
 * check what it copies: read the bundle back before giving it to anyone. */
int sv_bundle_write(int dir, const sv_signing_key *key, sv_manifest *manifest, int fd,
                    sv_error *err);

/* Writes a bundle, reads it back, and only then puts it at `path`, durably. Nothing but another
 * bundle is ever replaced. Sets *file_size. */
int sv_bundle_export(int dir, const sv_signing_key *key, sv_manifest *manifest, const char *path,
                     uint64_t *file_size, sv_error *err);
