/* From a journal to a bundle. The manifest comes first, so that a reader can refuse early; the
 * contents are therefore read twice, once for their hash.
 */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "journal/bundle/bundle.h"
#include "journal/bundle/pieces.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/lazy/lazy.h"
#include "lib/path.h"

#define BLOCK_SIZE (256U << 10)

typedef struct {
    sv_hasher contents;
    sv_manifest *manifest;
    struct archive *archive; /* NULL while the contents are only measured */
    int dir;
    char *block;
} packer;

static void packer_free(packer *pack)
{
    archive_write_free(pack->archive);
    free(pack->block);
}

static int cannot_write(const packer *pack, sv_error *err)
{
    int errnum = archive_errno(pack->archive);
    return sv_error_errno(err, errnum > 0 ? errnum : EIO, "cannot write the bundle");
}

static int put(packer *pack, const void *bytes, size_t size, sv_error *err)
{
    if (pack->archive)
        return archive_write_data(pack->archive, bytes, size) < 0 ? cannot_write(pack, err) : 0;
    sv_hasher_add(&pack->contents, bytes, size);
    pack->manifest->contents_size += size;
    return 0;
}

static int put_range(packer *pack, const char *path, uint64_t offset, uint64_t length,
                     sv_error *err)
{
    struct stat st;
    SV_AUTO_CLOSE int fd = sv_file_open(pack->dir, path, &st);
    for (uint64_t at = 0; at < length; at += BLOCK_SIZE) {
        size_t size = SV_MIN(length - at, BLOCK_SIZE);
        ssize_t count = fd < 0 ? fd : sv_fd_read_at(fd, pack->block, size, offset + at);
        if (count < 0 && count != -ENOENT)
            return sv_error_errno(err, (int)count, "cannot read the journal's %s", path);
        if (count != (ssize_t)size) {
            sv_error_set(err, SV_EXIT_NO, "the journal's %s is missing or cut off", path);
            err->errnum = EBADMSG;
            return -1;
        }
        if (put(pack, pack->block, size, err) < 0)
            return -1;
    }
    return 0;
}

static int put_piece(void *pack, const sv_extent *piece, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_format(SV_OBJECTS_DIR "/%" PRIu64, piece->object);
    return put_range(pack, path, piece->offset, piece->length, err);
}

static int put_contents(packer *pack, sv_error *err)
{
    uint64_t bad_seq;
    SV_AUTO_CLOSE int records = sv_path_open(pack->dir, SV_RECORDS_FILE, O_RDONLY, 0);
    if (records < 0)
        return sv_error_errno(err, records, "cannot open the journal");
    return sv_pieces_walk(records, pack->manifest->seal.end.seq, put_piece, pack, &bad_seq, err);
}

static int start_member(packer *pack, const char *name, uint64_t size, sv_error *err)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return sv_error_errno(err, ENOMEM, "cannot write the bundle");
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, S_IFREG | 0600);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, sv_time_split((int64_t)pack->manifest->time).tv_sec, 0);
    int status = archive_write_header(pack->archive, entry);
    archive_entry_free(entry);
    return status == ARCHIVE_OK ? 0 : cannot_write(pack, err);
}

static int add_bytes(packer *pack, const char *name, const void *bytes, size_t size, sv_error *err)
{
    return start_member(pack, name, size, err) < 0 ? -1 : put(pack, bytes, size, err);
}

static int add_prefix(packer *pack, const char *name, uint64_t size, sv_error *err)
{
    return start_member(pack, name, size, err) < 0 ? -1 : put_range(pack, name, 0, size, err);
}

static int start_archive(packer *pack, int fd, sv_error *err)
{
    if (sv_library_load(&sv_libarchive, err) < 0)
        return -1;
    pack->archive = archive_write_new();
    if (!pack->archive)
        return sv_error_errno(err, ENOMEM, "cannot write the bundle");
    if (archive_write_add_filter_zstd(pack->archive) != ARCHIVE_OK)
        return sv_error_set(err, SV_EXIT_FAILED, "this system's libarchive cannot write zstd");
    if (archive_write_set_format_pax_restricted(pack->archive) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(pack->archive, 0) != ARCHIVE_OK ||
        archive_write_open_fd(pack->archive, fd) != ARCHIVE_OK)
        return cannot_write(pack, err);
    return 0;
}

static int add_members(packer *pack, const sv_signing_key *key, sv_error *err)
{
    const sv_manifest *manifest = pack->manifest;
    SV_AUTO(sv_buf) text = {0};
    unsigned char signature[crypto_sign_BYTES];
    sv_manifest_format(manifest, &text);
    crypto_sign_detached(signature, NULL, (unsigned char *)text.data, text.size, key->secret);
    if (add_bytes(pack, SV_MEMBER_MANIFEST, text.data, text.size, err) < 0 ||
        add_bytes(pack, SV_MEMBER_SIGNATURE, signature, sizeof signature, err) < 0 ||
        add_prefix(pack, SV_RECORDS_FILE, manifest->seal.end.offset, err) < 0 ||
        add_prefix(pack, SV_CHAIN_FILE, manifest->seal.end.seq * sizeof(sv_chain_entry), err) < 0 ||
        start_member(pack, SV_MEMBER_CONTENTS, manifest->contents_size, err) < 0 ||
        put_contents(pack, err) < 0)
        return -1;
    return archive_write_close(pack->archive) == ARCHIVE_OK ? 0 : cannot_write(pack, err);
}

int sv_bundle_write(int dir, const sv_signing_key *key, sv_manifest *manifest, int fd,
                    sv_error *err)
{
    SV_AUTO(packer) pack = {.manifest = manifest, .dir = dir};
    pack.block = sv_realloc(NULL, BLOCK_SIZE, 1);
    manifest->key = key->public;
    manifest->time = (uint64_t)sv_time_now();
    manifest->contents_size = 0;
    sv_hasher_start(&pack.contents);
    if (sv_seal_read(dir, &manifest->seal, err) < 0 || put_contents(&pack, err) < 0)
        return -1;
    manifest->contents_hash = sv_hasher_finish(&pack.contents);
    return start_archive(&pack, fd, err) < 0 ? -1 : add_members(&pack, key, err);
}
