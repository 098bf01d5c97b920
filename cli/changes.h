/* A candidate for people: its paths, what stays behind, and its patch. */
#pragma once

#include <stdio.h>

#include "cli/output.h"
#include "gate/diff.h"

typedef enum {
    SV_LIST_ALL,
    SV_LIST_BRIEF, /* a long list is cut short, but never of a deletion or a conflict */
} sv_listing;

/* One line: its kind, and its path in `style`. */
void sv_entry_print(FILE *out, const sv_candidate_entry *entry, sv_style style);
/* Each prints nothing when it has nothing to list. */
void sv_changes_print(FILE *out, const sv_candidate *candidate, sv_listing listing);
void sv_conflicts_print(FILE *out, const sv_candidate *candidate);
void sv_left_behind_print(FILE *out, const sv_candidate *candidate, sv_listing listing);

/* Escaped and coloured, so not for `git apply`. */
int sv_patch_print(FILE *out, const sv_candidate *candidate, sv_error *err);
/* The same for one file. `out` is a FILE. */
int sv_patch_print_file(void *out, const sv_diff_file *file, sv_error *err);
/* Byte for byte instead. */
int sv_patch_write_file(void *out, const sv_diff_file *file, sv_error *err);
/* For a line of a hunk, by its first character. */
sv_style sv_patch_line_style(char first);
