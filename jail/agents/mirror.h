/* One login file, kept in step between the host and the view in which a jail sees it.
 *
 * The view's copy is read and written through the mount, so it makes no difference how the agent
 * saves it. It starts as the real file, and is removed at the end so that other commands in the
 * sandbox do not find it. A mark in the sandbox, with the real file's hash at the start, says that
 * a copy was left behind unfinished. Any other leftover was written without the profile, and is
 * never carried out.
 */
#pragma once

#include <sys/stat.h>

#include "jail/agents/login.h"
#include "lib/hash.h"

typedef struct {
    bool carried;  /* a login reached the real file */
    bool declined; /* one was saved in the jail that may not */
    int errnum;    /* why the latest could not; it then stays in the sandbox for the next run */
} sv_mirror_news;

typedef struct {
    const sv_profile *profile;
    const sv_profile_file *file;
    char *path;    /* of the real file */
    size_t inside; /* where in `path` the part beneath the view begins */
    int view;      /* the view's root; borrowed */
    int marks;     /* the sandbox's directory; borrowed */
    sv_mirror_news news;

    cJSON *seen;       /* the real document, when the copy last had all its logins */
    sv_hash seen_hash; /* of its text */
    struct stat real_stat;
    struct stat copy_stat;
} sv_mirror;

/* Before the command starts. It fails if the copy cannot be made. */
int sv_mirror_begin(sv_mirror *mirror, sv_error *err);
/* While it runs. It costs two stats unless something has changed. */
void sv_mirror_update(sv_mirror *mirror);
/* Once nothing can write the copy. */
void sv_mirror_finish(sv_mirror *mirror);
void sv_mirror_free(sv_mirror *mirror);
