/* The view: an overlay served to the kernel through libfuse's low-level interface.
 *
 * The kernel may keep what it learns for a day, and is told when a person's edit makes that wrong.
 * One lock covers the view, its overlay and its journal. Requests are served by one thread, which
 * hands over to another whenever it has to wait for the disk.
 */
#pragma once

#include "fuse/unfinished.h"
#include "journal/edit.h"
#include "journal/overlay.h"
#include "lib/pattern.h"

typedef struct sv_view sv_view;

typedef struct {
    bool watches;                  /* follow outside edits; a short-lived view need not */
    bool reads_ahead;              /* give attributes with every directory listing */
    bool syncs;                    /* honour fsync */
    bool squashes_owner;           /* show every file as the server's own */
    const sv_patterns *deny_write; /* or NULL */
    const sv_patterns *deny_read;  /* or NULL */
    int state;                     /* a directory on the disk that writes go to */
    int proc;                      /* a /proc of the mount's pid namespace, or -1 */
} sv_view_options;

/* Starts serving the mounted /dev/fuse descriptor, which the view now owns. The overlay and the
 * options' members are borrowed, and only the view may use the overlay until it is stopped. */
int sv_view_start(sv_overlay *overlay, const sv_view_options *options, int fuse, sv_view **out,
                  sv_error *err);
/* Becomes readable when the mount is gone. */
int sv_view_ended_fd(const sv_view *view);

/* Has the kernel write out every store through a shared mapping, and waits for that. */
void sv_view_flush(sv_view *view);
/* Appends the files that are in mid-write. Unless `bell` is -1, the view takes that descriptor in
 * place of an earlier one, and closes it when a file next loses its last writer. */
void sv_view_list_unfinished(sv_view *view, int bell, sv_unfinished *files);
/* Applies the edits and, unless they are just a `run` note, seals a journal that syncs. When it
 * returns, the view shows them. */
int sv_view_edit(sv_view *view, const sv_edit *edits, size_t count, sv_error *err);
/* Holds all that the kernel knows against the overlay, and has it forget what differs. */
void sv_view_refresh(sv_view *view);
uint64_t sv_view_seq(sv_view *view);

/* Flushes, stops serving and frees the view. A mount that is left fails every operation. */
void sv_view_stop(sv_view *view);
