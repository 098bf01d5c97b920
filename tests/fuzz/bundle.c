/* The input is a bundle. In one that is not compressed, the tar checksums are repaired and the
 * manifest is signed, as anyone could, so that mutations get past both.
 */
#include "journal/bundle/bundle.h"
#include "tests/fuzz/fuzz.h"

#define TAR_BLOCK 512
#define TAR_CHECKSUM_AT 148
#define TAR_CHECKSUM_SIZE 8
#define TAR_MAGIC_AT 257

static void repair_header(char *block)
{
    unsigned sum = 0;
    memset(block + TAR_CHECKSUM_AT, ' ', TAR_CHECKSUM_SIZE);
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += (unsigned char)block[i];
    snprintf(block + TAR_CHECKSUM_AT, TAR_CHECKSUM_SIZE, "%06o", sum);
}

static void sign(char *manifest, char *signature)
{
    static sv_signing_key key;
    static const unsigned char seed[crypto_sign_SEEDBYTES];
    if (sodium_is_zero(key.public.bytes, sizeof key.public))
        crypto_sign_seed_keypair(key.public.bytes, key.secret, seed);
    SV_AUTO_FREE char *hex = sv_text_to_hex(&key.public, sizeof key.public);
    memcpy(manifest + strlen(SV_MANIFEST_MAGIC "1\nkey "), hex, 2 * sizeof key.public);
    crypto_sign_detached((unsigned char *)signature, NULL, (unsigned char *)manifest,
                         strnlen(manifest, TAR_BLOCK), key.secret);
}

static void repair(sv_buf *tar)
{
    for (size_t at = 0; at + TAR_BLOCK <= tar->size; at += TAR_BLOCK)
        if (sv_text_starts(tar->data + at + TAR_MAGIC_AT, "ustar"))
            repair_header(tar->data + at);
    if (tar->size >= 4 * TAR_BLOCK && sv_text_starts(tar->data, SV_MEMBER_MANIFEST))
        sign(tar->data + TAR_BLOCK, tar->data + 3 * TAR_BLOCK);
}

static bool run_bundle(const fuzz_input *in)
{
    SV_AUTO(sv_buf) bytes = {0};
    sv_buf_add(&bytes, in->data, in->size);
    repair(&bytes);
    SV_AUTO_CLOSE int input = fresh_dir("input");
    put_file(input, "bundle", bytes.data, bytes.size);
    SV_AUTO_CLOSE int fd = sv_path_open(input, "bundle", O_RDONLY, 0);
    SV_AUTO_CLOSE int dir = fresh_dir("journal");

    sv_error err;
    sv_bundle bundle = {0};
    if (sv_bundle_unpack(fd, (sv_bundle_terms){NULL, FUZZ_MAX_REPLAY}, dir, &bundle, &err) < 0) {
        require(err.status == SV_EXIT_NO, "a bad bundle is refused, and is no failure of ours");
        return false;
    }
    require(sv_hash_equal(&bundle.summary.head, &bundle.manifest.seal.head) &&
                bundle.summary.sealed == bundle.summary.records,
            "what is accepted is what was signed");
    replay_confined(dir);
    return true;
}

const fuzz_target fuzz_bundle[] = {{"bundle", run_bundle, NULL}, {0}};
