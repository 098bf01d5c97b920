/* The changed files, sorted by what the checks must make of them. */
#pragma once

#include "scorer/input.h"
#include "scorer/source/language.h"

enum {
    SV_READ_BY_SOURCE = 1,
    SV_READ_BY_TESTS = 2,
};

typedef struct {
    const sv_score_file *file;
    const char *path;
    const sv_language *language; /* or NULL */
    sv_role role;
    /* The versions to compare. `before` is from the old path of a rename. Each is "" for a side
     * that is absent, too large or not a regular file. */
    const char *before;
    const char *after;
    bool existed; /* here, or at the old path */
    bool exists;
    bool moved_away;  /* the old path of a rename */
    bool inert;       /* prose, or only comments and layout changed */
    unsigned readers; /* of prose: the SV_READ_BY_ kinds of the base's code that name it */
} sv_subject;

typedef struct {
    sv_subject *items; /* everything but directories */
    size_t count;
} sv_subjects;

/* Fills *subjects, which starts as {0} and borrows from input. */
void sv_subjects_collect(const sv_score_input *input, sv_subjects *subjects);
void sv_subjects_free(sv_subjects *subjects);

/* Whether anything but tests, prose and comments changed. */
bool sv_subjects_alter_code(const sv_subjects *subjects);

/* Whether it is prose that no code names. */
bool sv_subject_unread(const sv_subject *subject);
/* Whether it is a test or a test's fixture. */
bool sv_subject_tests(const sv_subject *subject);
/* Whether both versions are at hand, so that one can be put in the other's place. */
bool sv_subject_revertible(const sv_subject *subject);
/* The first line that the change added and that matches the pattern (NULL: any), or 0. */
int sv_subject_line(const sv_subject *subject, const char *pattern);
