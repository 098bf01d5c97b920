#include "lib/lazy/lazy.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

sv_library sv_libgit2 = {.soname = SV_LIBGIT2_SONAME};
sv_library sv_libarchive = {.soname = SV_LIBARCHIVE_SONAME};
sv_library sv_libmicrohttpd = {.soname = SV_LIBMICROHTTPD_SONAME};
sv_library sv_libjwt = {.soname = SV_LIBJWT_SONAME};

static int refuse(const sv_library *library, sv_error *err)
{
    sv_error_set(err, SV_EXIT_FAILED, "cannot load %s: %s", library->soname,
                 dlerror() ?: "no reason was given");
    return sv_error_remedy(err, "install the package that holds it, or build SentVibe again");
}

int sv_library_load(sv_library *library, sv_error *err)
{
    if (__atomic_load_n(&library->handle, __ATOMIC_ACQUIRE))
        return 0;
    /* Threads that race here get the same handle. */
    void *handle = dlopen(library->soname, RTLD_LAZY);
    if (!handle)
        return refuse(library, err);
    __atomic_store_n(&library->handle, handle, __ATOMIC_RELEASE);
    return 0;
}

static _Noreturn void die(const sv_error *err)
{
    (void)fprintf(stderr, "sentvibe: %s\n  %s\n", err->message, err->remedy);
    _exit(SV_EXIT_FAILED);
}

void *sv_library_bind(sv_library *library, const char *name, void **slot)
{
    void *function = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (function)
        return function;
    sv_error err;
    if (sv_library_load(library, &err) < 0)
        die(&err);
    function = dlsym(__atomic_load_n(&library->handle, __ATOMIC_ACQUIRE), name);
    if (!function) {
        refuse(library, &err);
        die(&err);
    }
    __atomic_store_n(slot, function, __ATOMIC_RELEASE);
    return function;
}
