/* The public symbols of a source file. */
#pragma once

#include "scorer/rules/study.h"

typedef struct {
    char *scope; /* the class or type that holds it; "" for none */
    char *name;
    int line;
    size_t parameters; /* the index of the token that opens them; 0 if it has none */
} sv_export;

typedef struct {
    sv_export *items;
    size_t count;
} sv_exports;

/* A file's exports on both sides of the change. */
typedef struct {
    const sv_specimen *specimen;
    sv_exports before;
    sv_exports after;
    bool known; /* false when ctags was needed and gave no answer */
} sv_interface;

/* Fills in interfaces whose specimens are set. C, C++, Python and Go take one run of ctags between
 * them; JavaScript, TypeScript and Rust, for which it is weak, are read from their tokens. */
int sv_interfaces_read(const sv_study *study, sv_interface *interfaces, size_t count,
                       sv_error *err);
void sv_interface_free(sv_interface *interface);

/* Whether every call that suited the old parameters suits the new. */
bool sv_parameters_compatible(const sv_language *language, const sv_tokens *old_tokens,
                              size_t old_open, const sv_tokens *new_tokens, size_t new_open);
