#include "lib/hash.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>

#include "lib/file.h"

/* sodium_init picks the fastest BLAKE2b for this processor. Hashing is correct without it. */
static void pick_implementation(void)
{
    SV_UNUSED int status = sodium_init();
}

void sv_hasher_start(sv_hasher *hasher)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, pick_implementation);
    crypto_generichash_init(&hasher->state, NULL, 0, SV_HASH_SIZE);
}

void sv_hasher_add(sv_hasher *hasher, const void *data, size_t size)
{
    if (size)
        crypto_generichash_update(&hasher->state, data, size);
}

void sv_hasher_add_text(sv_hasher *hasher, const char *text)
{
    sv_hasher_add(hasher, text, strlen(text) + 1);
}

void sv_hasher_add_number(sv_hasher *hasher, uint64_t number)
{
    number = htole64(number);
    sv_hasher_add(hasher, &number, sizeof number);
}

sv_hash sv_hasher_finish(sv_hasher *hasher)
{
    sv_hash hash;
    crypto_generichash_final(&hasher->state, hash.bytes, SV_HASH_SIZE);
    return hash;
}

sv_hash sv_hash_bytes(const void *data, size_t size)
{
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add(&hasher, data, size);
    return sv_hasher_finish(&hasher);
}

int sv_hash_fd(int fd, sv_hash *out)
{
    char block[65536];
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    for (uint64_t offset = 0;; offset += sizeof block) {
        ssize_t count = sv_fd_read_at(fd, block, sizeof block, offset);
        if (count < 0)
            return (int)count;
        sv_hasher_add(&hasher, block, (size_t)count);
        if ((size_t)count < sizeof block)
            break;
    }
    *out = sv_hasher_finish(&hasher);
    return 0;
}

bool sv_hash_equal(const sv_hash *a, const sv_hash *b)
{
    return memcmp(a->bytes, b->bytes, SV_HASH_SIZE) == 0;
}

sv_hash_text sv_hash_format(const sv_hash *hash)
{
    sv_hash_text out;
    sodium_bin2hex(out.text, sizeof out.text, hash->bytes, SV_HASH_SIZE);
    return out;
}

bool sv_hash_parse(const char *text, sv_hash *out)
{
    size_t size = 0;
    return text &&
           sodium_hex2bin(out->bytes, SV_HASH_SIZE, text, strlen(text), NULL, &size, NULL) == 0 &&
           size == SV_HASH_SIZE;
}
