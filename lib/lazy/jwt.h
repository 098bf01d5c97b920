/* The functions of libjwt that we use, bound on first use: see lazy.h. */
#pragma once

#include_next <jwt.h>

#include "lib/lazy/lazy.h"

#define jwt_add_grant(...) SV_LAZY(sv_libjwt, jwt_add_grant)(__VA_ARGS__)
#define jwt_add_grant_int(...) SV_LAZY(sv_libjwt, jwt_add_grant_int)(__VA_ARGS__)
#define jwt_decode(...) SV_LAZY(sv_libjwt, jwt_decode)(__VA_ARGS__)
#define jwt_encode_str(...) SV_LAZY(sv_libjwt, jwt_encode_str)(__VA_ARGS__)
#define jwt_free(...) SV_LAZY(sv_libjwt, jwt_free)(__VA_ARGS__)
#define jwt_get_alg(...) SV_LAZY(sv_libjwt, jwt_get_alg)(__VA_ARGS__)
#define jwt_get_grant(...) SV_LAZY(sv_libjwt, jwt_get_grant)(__VA_ARGS__)
#define jwt_get_grant_int(...) SV_LAZY(sv_libjwt, jwt_get_grant_int)(__VA_ARGS__)
#define jwt_new(...) SV_LAZY(sv_libjwt, jwt_new)(__VA_ARGS__)
#define jwt_set_alg(...) SV_LAZY(sv_libjwt, jwt_set_alg)(__VA_ARGS__)
