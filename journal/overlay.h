/* The view without a mount: the journal's tree laid over the real one, by path.
 *
 * The real tree is only ever read. Functions return 0 or a negative errno. Any that pins can also
 * return -ERESTART: it let other threads run while it copied, so whatever the caller had looked up
 * is void, and it has to start its operation again. No work is repeated.
 */
#pragma once

#include "journal/changes.h"
#include "journal/journal.h"
#include "journal/tree.h"
#include "lib/file.h"

typedef struct {
    bool keeps_bases; /* keep the contents of removed files, where a merge could need them */
    bool finds_links; /* pin all names of a hard-linked file together, which costs a walk */
    /* Nothing here is ever promoted, so a real file need not come back into sight: not when what
     * stood over it is removed, nor as the log of a database that the view has its own copy of. */
    bool never_lands;
    const sv_strings *hidden; /* real paths that show as absent or empty; or NULL */
} sv_overlay_options;

/* How a mounted view follows what happens to the tree. Any member may be NULL. */
typedef struct {
    /* The real file `st` at path has become this node. */
    void (*pinned)(void *context, const char *path, sv_node *node, const struct stat *st);
    /* An edit changed what path resolves to. */
    void (*edited)(void *context, const char *path);
    bool (*open_for_writing)(void *context, const sv_node *node);
    /* Fills in the pid and command of the process that is being served. */
    void (*name_actor)(void *context, sv_record *record);
    void *context;
} sv_overlay_hooks;

/* A large file that was copied while other threads ran, waiting for the restarted operation. */
typedef struct {
    struct stat st;
    sv_data data;
    int64_t copied_ms;
} sv_staged;

typedef struct sv_overlay {
    sv_journal *journal;
    sv_tree *tree;
    int real;
    dev_t device;
    sv_overlay_options options;
    sv_overlay_hooks hooks;
    sv_staged staged[8];
    size_t next_staged;
    sv_map links; /* "DEV:INO" to the real names of a hard-linked file */
} sv_overlay;

/* The journal, the descriptor and the hidden list are borrowed. */
void sv_overlay_init(sv_overlay *overlay, sv_journal *journal, int real,
                     sv_overlay_options options);
void sv_overlay_free(sv_overlay *overlay);

/* Reading: journal/overlay.c. */

typedef struct {
    sv_node *node;  /* NULL for an untouched real file */
    struct stat st; /* with the real st_ino when node is NULL */
} sv_found;

int sv_overlay_find(sv_overlay *overlay, const char *path, sv_found *found);
/* The same, sparing a path walk: `real_dir` is the real directory above path, or -1 for none. */
int sv_overlay_find_in(sv_overlay *overlay, int real_dir, const char *path, sv_found *found);
/* The attributes of anything but a directory, whose own depend on its path. */
void sv_node_stat(const sv_node *node, struct stat *st);
/* The number to show for an untouched real file: its own, unless another file shows that. */
uint64_t sv_overlay_shown_ino(const sv_overlay *overlay, const struct stat *st);
/* Opens the real directory that shows through at path; -ENOENT if there is none. */
int sv_overlay_open_real_dir(const sv_overlay *overlay, const char *path, int flags);
/* Visits a directory's entries, in no order. */
int sv_overlay_list(sv_overlay *overlay, const char *path, sv_dir_visit visit, void *context);
/* Appends their names, sorted. */
int sv_overlay_names(sv_overlay *overlay, const char *path, sv_strings *names);
/* The attributes of the real file at path, whether or not the view covers it. */
int sv_overlay_stat_real(const sv_overlay *overlay, const char *path, struct stat *st);

/* Hard links: journal/links.c. */

/* Appends the paths of the real tree that name the same file as `st`. */
int sv_overlay_real_names(sv_overlay *overlay, const struct stat *st, sv_strings *paths);
void sv_overlay_forget_links(sv_overlay *overlay);

/* Copy-up: journal/pin.c. */

typedef enum {
    SV_PIN_WHOLE,
    SV_PIN_FOR_TRUNCATION, /* the caller empties it next, so it may come up empty */
} sv_pin_use;

/* Gives the node at path, bringing it and its parents into the journal if they are still real. */
int sv_overlay_pin(sv_overlay *overlay, const char *path, sv_pin_use use, sv_node **node);
/* Pins path and all beneath it. */
int sv_overlay_pin_tree(sv_overlay *overlay, const char *path);
/* Pins an open real file that has lost its name. The caller must set (*node)->user. */
int sv_overlay_pin_unnamed(sv_overlay *overlay, int fd, sv_node **node);
/* Describes the real file at path in a record that is about to remove it. The caller frees
 * *target after appending. */
int sv_overlay_describe_base(sv_overlay *overlay, const char *path, const struct stat *st,
                             sv_record *record, char **target);
/* Stores all of a file, for a record to name. It never yields. */
int sv_overlay_store_file(sv_overlay *overlay, int fd, sv_data *data);
/* The same for contents that the journal has already, which it copies into one piece. */
int sv_overlay_store_version(sv_overlay *overlay, const sv_version *version, sv_data *data);
/* Before the directory node at path is moved or removed: brings its base up to the real directory,
 * which may have appeared or changed its mode since. */
int sv_overlay_claim_dir(sv_overlay *overlay, const char *path);

/* Changing: journal/mutate.c. */

/* Names the actor and appends. */
int sv_overlay_append(sv_overlay *overlay, sv_record *record);
/* The same for a record that may win space back, and so may spend the reserve on a full disk. */
int sv_overlay_append_urgent(sv_overlay *overlay, sv_record *record);
/* Tells a mounted view that what path resolves to has changed, and not at its request. */
void sv_overlay_announce(const sv_overlay *overlay, const char *path);

typedef struct {
    mode_t mode;
    uid_t uid;
    gid_t gid;
    dev_t rdev;
    const char *target;
    sv_data data;
} sv_new_file;

int sv_overlay_make(sv_overlay *overlay, const char *path, const sv_new_file *file, sv_node **node);
int sv_overlay_link(sv_overlay *overlay, sv_node *node, const char *path);
/* unlink, or rmdir. */
int sv_overlay_remove(sv_overlay *overlay, const char *path, bool is_dir);
/* `flags` as for renameat2. */
int sv_overlay_rename(sv_overlay *overlay, const char *from, const char *to, unsigned flags);
int sv_overlay_truncate(sv_overlay *overlay, sv_node *node, uint64_t size);
int sv_overlay_write(sv_overlay *overlay, sv_node *node, const void *bytes, size_t size,
                     uint64_t offset);
