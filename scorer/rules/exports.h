/* The public symbols of a source file. */
#pragma once

#include "scorer/rules/study.h"

typedef struct {
    char *scope; /* the class or type that holds it; "" for none */
    char *name;
    int line;
    size_t token;      /* the index of its name */
    size_t parameters; /* the index of the token that opens them; 0 if it has none */
    bool overrides;    /* a base class has it too */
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

/* Fills in interfaces whose specimens are set. C and C++ take one run of ctags between them; the
 * other languages are read from their tokens. */
int sv_interfaces_read(const sv_study *study, sv_interface *interfaces, size_t count,
                       sv_error *err);
void sv_interface_free(sv_interface *interface);

/* The names that a Python module deletes again at its top level. */
void sv_exports_list_deleted(const sv_tokens *tokens, const char *text, sv_map *names);

/* Who outside its own package can name what a file exports. */
typedef struct {
    enum {
        SV_AUDIENCE_NONE,
        SV_AUDIENCE_NAMED,
        SV_AUDIENCE_ALL
    } reach;
    sv_map names; /* for NAMED: what the package's public modules hand on */
} sv_audience;

void sv_audience_find(const sv_study *study, const sv_specimen *specimen, sv_audience *audience);
void sv_audience_free(sv_audience *audience);

/* Adds the source's type aliases to the map, as the first token of what each stands for with the
 * number of tokens as the count. */
void sv_aliases_collect(const sv_tokens *tokens, sv_map *aliases);
/* Whether every use that suited the old function suits the new. Both must have parameters. */
bool sv_signatures_compatible(const sv_specimen *specimen, const sv_export *old,
                              const sv_export *new, const sv_map *aliases);

/* For the readers of each language. */

/* Adds the name at index, with the parameters that follow it or its type parameters. The address
 * holds until the next is added. */
sv_export *sv_exports_add(sv_exports *exports, const sv_tokens *tokens, size_t index,
                          const char *scope);
/* The index after the <...> that starts at index; index itself if none does. */
size_t sv_exports_skip_generics(const sv_tokens *tokens, size_t index);
/* Whether the comment before a token declares what follows to be private. */
bool sv_exports_disowned(const sv_source *source, size_t index);

void sv_exports_read_python(const sv_source *source, bool package, sv_exports *out);
void sv_exports_read_script(const sv_source *source, sv_exports *out);
void sv_exports_read_go(const sv_source *source, sv_exports *out);
void sv_exports_read_rust(const sv_source *source, sv_exports *out);
