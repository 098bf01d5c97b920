/* What a jail shows where. Everything that is not listed is the host's, read-only.
 *
 * Add places in any order, then settle the layout once. Paths are absolute and without symlinks.
 */
#pragma once

#include "lib/buf.h"

/* Of two places with one path, the kind listed later wins. */
typedef enum {
    SV_PLACE_LINK,    /* a symlink to `source`, if scratch space took the host's away */
    SV_PLACE_READ,    /* the host's own, read-only, if scratch space took it away */
    SV_PLACE_HIDDEN,  /* an empty directory or file, if the host's would show */
    SV_PLACE_SCRATCH, /* an empty tmpfs; `source` holds its options */
    SV_PLACE_PTYS,    /* a devpts of the jail's own */
    SV_PLACE_DEVICE,  /* the host's device node */
    SV_PLACE_SHOWN,   /* the host's `source`, read-only, even where it would be hidden */
    SV_PLACE_WRITE,   /* the host's `source`, writable */
    SV_PLACE_VIEW,    /* a FUSE mount that the caller serves. In a yard,
                       * the mount that it has at `source` */
} sv_layout_kind;

typedef struct {
    sv_layout_kind kind;
    char *path;
    char *source;
    void *view;        /* the caller's */
    sv_strings hidden; /* once settled: what a view's server must leave out, relative to `path` */
} sv_layout_place;

typedef struct {
    sv_layout_place *places; /* once settled: each before those beneath it */
    size_t count;
} sv_layout;

/* `source` may be NULL. The address is valid until the layout next changes. */
sv_layout_place *sv_layout_add(sv_layout *layout, sv_layout_kind kind, const char *path,
                               const char *source);
/* Keeps a path readable by the name given, which may run through symlinks or not exist. */
void sv_layout_show(sv_layout *layout, const char *name);
/* It leaves out the `hidden` lists. */
sv_layout sv_layout_copy(const sv_layout *layout);
/* Puts each place before those beneath it, and of those with one path the winner first. */
void sv_layout_sort(sv_layout *layout);
/* Sorts the places and drops those that would have no effect. */
void sv_layout_settle(sv_layout *layout);
/* Once settled: whether `path` lies in scratch space, which no other jail shares. */
bool sv_layout_is_private(const sv_layout *layout, const char *path);
void sv_layout_free(sv_layout *layout);
