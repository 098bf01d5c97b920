/* The Ed25519 key that signs a user's bundles. It lies in the state root, which no jail shows. */
#pragma once

#include "lib/hash.h"

#define SV_KEY_DIR "keys"
#define SV_KEY_PUBLIC_FILE "signing.pub"

typedef struct {
    unsigned char bytes[crypto_sign_PUBLICKEYBYTES];
} sv_public_key;

typedef struct {
    sv_public_key public;
    unsigned char secret[crypto_sign_SECRETKEYBYTES];
} sv_signing_key;

/* Reads the key, making it on first use, and sees that the public file beside it matches. */
int sv_signing_key_open(const char *state_root, sv_signing_key *key, sv_error *err);
/* Wipes it. */
void sv_signing_key_free(sv_signing_key *key);

/* Anything but a public key file is SV_EXIT_USAGE. */
int sv_public_key_read(const char *path, sv_public_key *key, sv_error *err);
sv_hash_text sv_public_key_fingerprint(const sv_public_key *key);
