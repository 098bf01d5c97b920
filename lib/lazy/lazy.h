/* Libraries that are loaded when one of their functions is first called.
 *
 * libgit2, libarchive, libmicrohttpd and libjwt bring some thirty others with them. Loading those
 * is most of the time that the program takes to start, and their mappings slow every fork.
 *
 * This folder comes first on the include path. Its <git2.h> and the like include the real ones,
 * then route each function that we use through SV_LAZY, so callers need know nothing. A function
 * that is missing from those lists still works, as it makes the linker bind the library at start;
 * tests/startup.bats then names it.
 */
#pragma once

#include "lib/error.h"

typedef struct {
    const char *soname; /* of the library that configure found */
    void *handle;
} sv_library;

extern sv_library sv_libgit2;
extern sv_library sv_libarchive;
extern sv_library sv_libmicrohttpd;
extern sv_library sv_libjwt;

/* For a caller that can return an error. Any thread may call it, any number of times. */
int sv_library_load(sv_library *library, sv_error *err);
/* Fills *slot and returns it. Without the library or the function, the process ends with a message,
 * as it would have at start. */
void *sv_library_bind(sv_library *library, const char *name, void **slot);

#define SV_LAZY(library, function)                                                                 \
    ({                                                                                             \
        static void *slot_;                                                                        \
        (__typeof__(&(function)))sv_library_bind(&(library), #function, &slot_);                   \
    })

/* Clean-up also runs where the library was never needed, and must not load it. */
#define SV_LAZY_FREE(library, function, object)                                                    \
    ({                                                                                             \
        if (__atomic_load_n(&(library).handle, __ATOMIC_ACQUIRE))                                  \
            SV_LAZY(library, function)(object);                                                    \
    })
