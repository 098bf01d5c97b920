/* From a bundle to a checked journal. The signature and the sizes are judged before anything is
 * written. A member of the wrong size is still unpacked, within the limit, so that the journal's
 * own checks can name the record at fault.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "journal/bundle/bundle.h"
#include "journal/bundle/members.h"
#include "journal/bundle/pieces.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define BLOCK_SIZE (256U << 10)
#define LEAST_LIMIT (1024 * SV_BUNDLE_MIB)
#define MOST_EXPANSION 200

typedef struct {
    sv_hasher contents;
    sv_members members;
    sv_bundle *bundle;
    int dir;
    uint64_t room; /* what is left of the limit */
    uint64_t records_size;
    uint64_t chain_size;
    uint64_t contents_size;
    uint64_t contents_named; /* by the records */
    char *block;
} unpacker;

static void unpacker_free(unpacker *unpack)
{
    sv_members_free(&unpack->members);
    free(unpack->block);
}

uint64_t sv_bundle_default_limit(uint64_t file_size)
{
    return SV_MAX(LEAST_LIMIT, SV_MIN(file_size, INT64_MAX / MOST_EXPANSION) * MOST_EXPANSION);
}

/* Reads up to `most` bytes, and one more if there are any. */
static int read_small(sv_members *members, const char *name, size_t most, sv_buf *out,
                      sv_error *err)
{
    uint64_t size;
    if (sv_members_next(members, name, &size, err) < 0)
        return -1;
    ssize_t count = sv_members_read(members, sv_buf_reserve(out, most + 1), most + 1, err);
    sv_buf_resize(out, (size_t)SV_MAX(count, 0));
    return count < 0 ? -1 : 0;
}

static int check_signer(const sv_public_key *found, const sv_public_key *wanted, sv_error *err)
{
    if (!wanted || memcmp(found, wanted, sizeof *found) == 0)
        return 0;
    sv_error_set(err, SV_EXIT_NO, "the bundle is signed by the key %s, not by %s",
                 sv_public_key_fingerprint(found).text, sv_public_key_fingerprint(wanted).text);
    return sv_error_remedy(err, "do not rely on it, unless its signer confirms that key");
}

static int read_manifest(unpacker *unpack, const sv_public_key *signer, sv_error *err)
{
    sv_manifest *manifest = &unpack->bundle->manifest;
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO(sv_buf) signature = {0};
    if (read_small(&unpack->members, SV_MEMBER_MANIFEST, SV_MANIFEST_MAX_SIZE, &text, err) < 0 ||
        sv_manifest_parse(&text, manifest, err) < 0 ||
        read_small(&unpack->members, SV_MEMBER_SIGNATURE, crypto_sign_BYTES, &signature, err) < 0)
        return -1;
    if (signature.size != crypto_sign_BYTES ||
        crypto_sign_verify_detached((unsigned char *)signature.data, (unsigned char *)text.data,
                                    text.size, manifest->key.bytes) != 0)
        return sv_bundle_damaged(err, "the signature does not match its manifest");
    if (check_signer(&manifest->key, signer, err) < 0)
        return -1;
    return sv_manifest_total(manifest) > unpack->room
               ? sv_bundle_too_large("unpack", unpack->bundle->max_size, err)
               : 0;
}

static int start_member(unpacker *unpack, const char *name, uint64_t *size, sv_error *err)
{
    if (sv_members_next(&unpack->members, name, size, err) < 0)
        return -1;
    if (*size > unpack->room)
        return sv_bundle_too_large("unpack", unpack->bundle->max_size, err);
    unpack->room -= *size;
    return 0;
}

static int cannot_write(int result, sv_error *err)
{
    sv_error_errno(err, result, "cannot unpack the bundle");
    return sv_error_remedy(err, "set TMPDIR to a directory with room for it");
}

static int copy_member(unpacker *unpack, const char *name, uint64_t *size, sv_error *err)
{
    if (start_member(unpack, name, size, err) < 0)
        return -1;
    SV_AUTO_CLOSE int fd = sv_path_open(unpack->dir, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    int result = SV_MIN(fd, 0);
    for (ssize_t count = BLOCK_SIZE; result == 0 && count == BLOCK_SIZE;) {
        count = sv_members_read(&unpack->members, unpack->block, BLOCK_SIZE, err);
        if (count < 0)
            return -1;
        result = sv_fd_write(fd, unpack->block, (size_t)count);
    }
    return result < 0 ? cannot_write(result, err) : 0;
}

static int place_piece(void *context, const sv_extent *piece, sv_error *err)
{
    unpacker *unpack = context;
    SV_AUTO_FREE char *path = sv_format(SV_OBJECTS_DIR "/%" PRIu64, piece->object);
    SV_AUTO_CLOSE int fd = sv_path_open(unpack->dir, path, O_WRONLY | O_CREAT, 0600);
    int result = SV_MIN(fd, 0);
    unpack->contents_named += piece->length;
    for (uint64_t at = 0; result == 0 && at < piece->length; at += BLOCK_SIZE) {
        size_t size = SV_MIN(piece->length - at, BLOCK_SIZE);
        ssize_t count = sv_members_read(&unpack->members, unpack->block, size, err);
        if (count < 0)
            return -1;
        sv_hasher_add(&unpack->contents, unpack->block, (size_t)count);
        /* The last block is always written, to give the object its length. */
        if ((size_t)count < size || at + size == piece->length ||
            !sv_bytes_are_zero(unpack->block, size))
            result = sv_fd_write_at(fd, unpack->block, (size_t)count, piece->offset + at);
        if (result == 0 && (size_t)count < size)
            return 1;
    }
    if (result == -EFBIG)
        return sv_bundle_damaged(err, "it puts contents beyond the end of any file, in %s", path);
    return result < 0 ? cannot_write(result, err) : 0;
}

static int place_contents(unpacker *unpack, sv_error *err)
{
    sv_bundle *bundle = unpack->bundle;
    SV_AUTO_CLOSE int records = sv_path_open(unpack->dir, SV_RECORDS_FILE, O_RDONLY, 0);
    if (records < 0 || mkdirat(unpack->dir, SV_OBJECTS_DIR, 0700) < 0)
        return cannot_write(records < 0 ? records : -errno, err);
    if (sv_records_check_header(records, err) < 0 ||
        start_member(unpack, SV_MEMBER_CONTENTS, &unpack->contents_size, err) < 0)
        return -1;
    sv_hasher_start(&unpack->contents);
    return sv_pieces_walk(records, bundle->manifest.seal.end.seq, place_piece, unpack,
                          &bundle->summary.bad_seq, err);
}

/* What the chain does not cover: the members' lengths, and the rest of partly pruned data. */
static int check_members(unpacker *unpack, sv_error *err)
{
    const sv_manifest *manifest = &unpack->bundle->manifest;
    sv_hash contents = sv_hasher_finish(&unpack->contents);
    const char *wrong = NULL;
    if (unpack->records_size != manifest->seal.end.offset ||
        unpack->bundle->summary.records != manifest->seal.end.seq)
        wrong = SV_RECORDS_FILE;
    else if (unpack->chain_size != manifest->seal.end.seq * sizeof(sv_chain_entry))
        wrong = SV_CHAIN_FILE;
    else if (unpack->contents_size != manifest->contents_size ||
             unpack->contents_named != manifest->contents_size ||
             !sv_hash_equal(&contents, &manifest->contents_hash))
        wrong = SV_MEMBER_CONTENTS;
    return wrong ? sv_bundle_damaged(err, "the member '%s' is not the one that was signed", wrong)
                 : sv_members_end(&unpack->members, err);
}

static int unpack_all(unpacker *unpack, int fd, const sv_public_key *signer, sv_error *err)
{
    sv_bundle *bundle = unpack->bundle;
    if (sv_members_open(fd, &unpack->members, err) < 0 || read_manifest(unpack, signer, err) < 0 ||
        copy_member(unpack, SV_RECORDS_FILE, &unpack->records_size, err) < 0 ||
        copy_member(unpack, SV_CHAIN_FILE, &unpack->chain_size, err) < 0 ||
        place_contents(unpack, err) < 0)
        return -1;
    int result = sv_seal_write(unpack->dir, &bundle->manifest.seal);
    if (result < 0)
        return cannot_write(result, err);
    if (sv_bundle_weigh_tree(unpack->dir, bundle->manifest.seal.end.seq, bundle->max_size, err) <
            0 ||
        sv_audit_verify(unpack->dir, ".", &bundle->summary, err) < 0)
        return -1;
    return check_members(unpack, err);
}

int sv_bundle_unpack(int fd, sv_bundle_terms terms, int dir, sv_bundle *bundle, sv_error *err)
{
    struct stat st;
    if (sodium_init() < 0 || fstat(fd, &st) < 0)
        return sv_error_errno(err, errno, "cannot read the bundle");
    bundle->max_size =
        terms.max_size ? terms.max_size : sv_bundle_default_limit((uint64_t)st.st_size);
    SV_AUTO(unpacker) unpack = {.bundle = bundle, .dir = dir, .room = bundle->max_size};
    unpack.block = sv_realloc(NULL, BLOCK_SIZE, 1);
    int result = unpack_all(&unpack, fd, terms.signer, err);
    /* The journal's own remedies are for a sandbox. */
    if (result < 0 && err->errnum == EBADMSG)
        sv_error_remedy(err, "do not rely on this copy; get another from whoever exported it");
    return result;
}

int sv_bundle_open(int fd, sv_bundle_terms terms, sv_bundle *bundle, sv_error *err)
{
    *bundle = (sv_bundle){0};
    if (sv_tempdir_make(&bundle->journal, err) < 0)
        return -1;
    return sv_bundle_unpack(fd, terms, bundle->journal.fd, bundle, err);
}

void sv_bundle_free(sv_bundle *bundle)
{
    sv_tempdir_free(&bundle->journal);
}

bool sv_bundle_recognize(int fd)
{
    SV_AUTO(sv_members) members = {0};
    SV_AUTO(sv_buf) text = {0};
    sv_error ignored;
    return sv_members_open(fd, &members, &ignored) == 0 &&
           read_small(&members, SV_MEMBER_MANIFEST, SV_MANIFEST_MAX_SIZE, &text, &ignored) == 0 &&
           sv_text_starts(sv_buf_text(&text), SV_MANIFEST_MAGIC);
}
