/* The real tree that a verdict rests on, by one stat walk.
 *
 * Asking whether a file is ignored costs several times its stat. So the walk asks only about
 * directories, and the files are sifted only when it has found something changed. */
#pragma once

#include "gate/walk.h"

typedef struct {
    sv_hash walk;      /* of every file in a directory that would not stay behind */
    sv_hash stamp;     /* of those and the directories, so a file that came and went moves it */
    sv_strings beside; /* the symlinks, and the directories that would stay behind */
    bool sifted;       /* and so has the next two */
    sv_hash hash;      /* of those that would not stay behind themselves */
    sv_strings files;  /* the regular ones among them */

    sv_walked found; /* until it is sifted */
} sv_base;

/* *base can be freed after either outcome. */
int sv_base_walk(const sv_project *project, sv_ignore *ignore, sv_base *base, sv_error *err);
/* A second call does nothing. */
int sv_base_sift(sv_base *base, sv_ignore *ignore, sv_error *err);
void sv_base_free(sv_base *base);
