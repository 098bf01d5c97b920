/* A change, read once for all the rules; and the groups of rules that look at it. */
#pragma once

#include "lib/table.h"
#include "scorer/input.h"
#include "scorer/rules/catalog.h"
#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"

typedef struct {
    const char *text; /* NULL unless this side is a text file that was loaded. It has no byte-order
                       * mark, and UTF-16 has become UTF-8 */
    size_t size;
    char *decoded;    /* holds the text if the file is UTF-16 */
    sv_tokens tokens; /* without comments; empty for data */
} sv_source;

/* A changed path that is not a directory on both sides. */
typedef struct {
    const sv_score_file *file;
    const char *path;
    const sv_score_side *origin; /* its `before` side, or that of the path it was moved from */
    const sv_language *language; /* or NULL */
    sv_role role;
    bool generated; /* minified, vendored or written by a tool: nobody chose its style */
    bool moved_away;
    sv_source before; /* of the origin */
    sv_source after;
    sv_line_diff diff;
} sv_specimen;

typedef struct {
    const sv_score_input *input;
    sv_report *report;
    sv_specimen *specimens;
    size_t count;
    sv_map by_path;
} sv_study;

/* Classifies the files. Both arguments must outlive the study. */
void sv_study_open(sv_study *study, const sv_score_input *input, sv_report *report);
/* Adds tokens and differences, which cost more. */
void sv_study_read(sv_study *study);
void sv_study_free(sv_study *study);

/* Reads a text file of the real tree, unless it is large, generated, or denied by policy. */
bool sv_study_read_base(const sv_study *study, const char *path, sv_buf *text);
/* Reads any small text file of the real tree, or with `after`, of the candidate. */
bool sv_study_read_file(const sv_study *study, const char *path, bool after, sv_buf *text);
/* Whether a regular file is in the real tree, or with `after`, in the candidate. */
bool sv_study_has_file(const sv_study *study, const char *path, bool after);
bool sv_specimen_is_code(const sv_specimen *specimen);
/* C or C++. It must have a language. */
bool sv_specimen_is_c(const sv_specimen *specimen);
bool sv_source_line_holds(const sv_line *line, const char *text);
/* Resolves "." and ".." in dir/relative by text alone; NULL if that leaves the project. */
char *sv_study_resolve(const char *dir, const char *relative);

/* Appends a sentence for each language in which the real tree has clear habits. */
void sv_study_list_conventions(const sv_study *study, sv_strings *sentences);
void sv_study_check_conventions(const sv_study *study);
void sv_study_check_layout(const sv_study *study);
int sv_study_check_decisions(const sv_study *study, sv_error *err);
int sv_study_check_history(const sv_study *study, sv_error *err);
void sv_study_check_secrets(const sv_study *study);
void sv_study_check_hazards(const sv_study *study);
int sv_study_check_symbols(const sv_study *study, sv_error *err);
void sv_study_check_dependencies(const sv_study *study);
void sv_study_check_paths(const sv_study *study);
