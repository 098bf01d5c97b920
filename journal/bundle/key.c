#include "journal/bundle/key.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/file.h"
#include "lib/lock.h"
#include "lib/text.h"

#define SECRET_FILE "signing.key"
#define PUBLIC_PREFIX "sentvibe-ed25519 "
#define LARGEST_PUBLIC_FILE 256

static int publish(int dir, const sv_public_key *key)
{
    SV_AUTO_FREE char *hex = sv_text_to_hex(key->bytes, sizeof key->bytes);
    SV_AUTO_FREE char *line = sv_format(PUBLIC_PREFIX "%s\n", hex);
    SV_AUTO(sv_buf) present = {0};
    if (sv_file_read(dir, SV_KEY_PUBLIC_FILE, LARGEST_PUBLIC_FILE, &present) == 0 &&
        strcmp(sv_buf_text(&present), line) == 0)
        return 0;
    return sv_file_replace(dir, SV_KEY_PUBLIC_FILE, line, strlen(line), 0644, SV_FILE_DURABLE);
}

static int make_secret(int dir, sv_signing_key *key)
{
    crypto_sign_keypair(key->public.bytes, key->secret);
    return sv_file_replace(dir, SECRET_FILE, key->secret, sizeof key->secret, 0600,
                           SV_FILE_DURABLE);
}

/* The file is the seed and then the public key, so damage to either half shows: -EBADMSG. */
static int read_secret(int dir, sv_signing_key *key)
{
    struct stat st;
    SV_AUTO(sv_signing_key) stored = {0};
    SV_AUTO_CLOSE int fd = sv_file_open(dir, SECRET_FILE, &st);
    if (fd < 0)
        return fd;
    ssize_t count = sv_fd_read(fd, stored.secret, sizeof stored.secret);
    if (count < 0)
        return (int)count;
    crypto_sign_seed_keypair(key->public.bytes, key->secret, stored.secret);
    bool whole = st.st_size == sizeof stored.secret &&
                 sodium_memcmp(key->secret, stored.secret, sizeof key->secret) == 0;
    return whole ? 0 : -EBADMSG;
}

static int open_key(const char *state_root, sv_signing_key *key)
{
    SV_AUTO_CLOSE int root = open(state_root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0 || (mkdirat(root, SV_KEY_DIR, 0700) < 0 && errno != EEXIST))
        return -errno;
    /* Two first exports at once must end up with one key. */
    SV_AUTO_CLOSE int dir = sv_lock_directory(root, SV_KEY_DIR, LOCK_EX);
    if (dir < 0)
        return dir;
    int result = read_secret(dir, key);
    if (result == -ENOENT && (result = sv_dir_sync(root, "")) == 0)
        result = make_secret(dir, key);
    return result < 0 ? result : publish(dir, &key->public);
}

int sv_signing_key_open(const char *state_root, sv_signing_key *key, sv_error *err)
{
    int result = sodium_init() < 0 ? -EIO : open_key(state_root, key);
    if (result == 0)
        return 0;
    SV_AUTO_FREE char *path = sv_format("%s/" SV_KEY_DIR "/" SECRET_FILE, state_root);
    if (result != -EBADMSG)
        return sv_error_errno(err, result, "cannot use the signing key %s", path);
    sv_error_set(err, SV_EXIT_FAILED, "the signing key %s is damaged", path);
    return sv_error_remedy(err, "restore it from a backup, or delete it to get a new one");
}

void sv_signing_key_free(sv_signing_key *key)
{
    sodium_memzero(key, sizeof *key);
}

static bool parse_public(const sv_buf *file, sv_public_key *key)
{
    size_t skip = strlen(PUBLIC_PREFIX);
    size_t size = 0;
    return sv_text_starts(sv_buf_text(file), PUBLIC_PREFIX) &&
           sodium_hex2bin(key->bytes, sizeof key->bytes, file->data + skip, file->size - skip,
                          " \r\n", &size, NULL) == 0 &&
           size == sizeof key->bytes;
}

int sv_public_key_read(const char *path, sv_public_key *key, sv_error *err)
{
    SV_AUTO(sv_buf) file = {0};
    SV_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    int result = fd < 0 ? -errno : sv_fd_read_all(fd, LARGEST_PUBLIC_FILE, &file);
    if (result == 0 && parse_public(&file, key))
        return 0;
    if (result < 0 && result != -EFBIG)
        sv_error_errno(err, result, "cannot read the key %s", path);
    else
        sv_error_set(err, SV_EXIT_USAGE, "%s is not a SentVibe public key", path);
    err->status = SV_EXIT_USAGE;
    return sv_error_remedy(err, "ask the signer for the " SV_KEY_PUBLIC_FILE
                                " that `sentvibe export` names");
}

sv_hash_text sv_public_key_fingerprint(const sv_public_key *key)
{
    sv_hash hash = sv_hash_bytes(key->bytes, sizeof key->bytes);
    return sv_hash_format(&hash);
}
