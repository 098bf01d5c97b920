/* A version of a project, as the files in which it differs from a base tree on disk. */
#pragma once

#include <sys/types.h>

#include "lib/sandbox.h"
#include "scorer/source/language.h"

typedef struct {
    char *path;
    char *from;  /* the base's file that was renamed to it, or NULL */
    mode_t mode; /* 0 for a deletion */
    sv_buf data; /* a file's bytes or a symlink's target */
} sv_draft_file;

/* It starts with only `base` set, which it borrows. */
typedef struct {
    int base;
    sv_draft_file *items;
    size_t count;
} sv_draft;

/* The address holds until the draft next changes. */
sv_draft_file *sv_draft_put(sv_draft *draft, const char *path, mode_t mode, const char *data,
                            size_t size);
/* Gives a regular file other text and keeps its mode, or makes one. */
void sv_draft_write(sv_draft *draft, const char *path, const char *text);
/* Makes a path what it is in the base. */
void sv_draft_revert(sv_draft *draft, const char *path);
sv_draft sv_draft_copy(const sv_draft *draft);
void sv_draft_free(sv_draft *draft);

sv_draft_file *sv_draft_find(const sv_draft *draft, const char *path);
/* A copy of a text file as the draft has it, or as the base has it. NULL for anything else. */
char *sv_draft_read(const sv_draft *draft, const char *path);
char *sv_draft_read_base(const sv_draft *draft, const char *path);

sv_role sv_draft_role(const sv_draft *draft, const char *path);
/* Whether the file is code in that role, and more than its comments and layout changed. */
bool sv_draft_alters(const sv_draft *draft, const sv_draft_file *file, sv_role role);
bool sv_draft_alters_any(const sv_draft *draft, sv_role role);

/* Makes the change in an unused sandbox over the base, as an agent would have. */
int sv_draft_enact(const sv_draft *draft, const sv_sandbox *sandbox, sv_error *err);
