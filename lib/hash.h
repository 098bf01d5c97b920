/* BLAKE2b-256, the hash that names contents, candidates and journal positions. */
#pragma once

#include <sodium.h>

#include "lib/mem.h"

#define SV_HASH_SIZE 32

typedef struct {
    unsigned char bytes[SV_HASH_SIZE];
} sv_hash;

typedef struct {
    char text[2 * SV_HASH_SIZE + 1];
} sv_hash_text;

typedef struct {
    crypto_generichash_state state;
} sv_hasher;

void sv_hasher_start(sv_hasher *hasher);
void sv_hasher_add(sv_hasher *hasher, const void *data, size_t size);
/* Adds text with its NUL, so that a sequence of fields has one reading. */
void sv_hasher_add_text(sv_hasher *hasher, const char *text);
void sv_hasher_add_number(sv_hasher *hasher, uint64_t number);
sv_hash sv_hasher_finish(sv_hasher *hasher);

sv_hash sv_hash_bytes(const void *data, size_t size);
/* Hashes the whole file, whatever its offset. Returns a negative errno on failure. */
int sv_hash_fd(int fd, sv_hash *out);
bool sv_hash_equal(const sv_hash *a, const sv_hash *b);
sv_hash_text sv_hash_format(const sv_hash *hash);
bool sv_hash_parse(const char *text, sv_hash *out);
