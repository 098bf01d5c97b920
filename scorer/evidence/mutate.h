/* Small deliberate faults in the changed lines of a file, for the tests to catch. */
#pragma once

#include "lib/buf.h"
#include "scorer/source/language.h"
#include "scorer/source/lines.h"

typedef struct {
    size_t offset; /* of the bytes that it replaces */
    size_t size;
    char *replacement;
    int line;
    int block; /* the same for statements that follow each other with no branch between */
} sv_mutation;

typedef struct {
    sv_mutation *items; /* in the order of the text */
    size_t count;
} sv_mutations;

/* Fills *mutations, which starts as {0}, from the lines of `after` that `before` lacks. With
 * `boundaries`, < also becomes <= and so on: those often change nothing that a test could see. */
void sv_mutations_find(const sv_language *language, const char *before, const char *after,
                       bool boundaries, sv_mutations *mutations);
/* The part of that for shell, whose words the lexer's tokens do not follow. */
void sv_mutations_find_shell(const char *text, const sv_lines *changed, sv_mutations *mutations);
/* Whether a statement that starts so is one that good tests may well ignore: it logs, asserts,
 * frees memory, words an error or gives the release's number. */
bool sv_mutations_spare(const char *statement);
/* Matches a line of source that gives the number of the project's own release. */
extern const char sv_release_number[];
/* Keeps at most `count`, spread evenly from first to last. */
void sv_mutations_sample(sv_mutations *mutations, size_t count);
/* Moves that many, spread likewise, to the front. The rest are then their reserves. */
void sv_mutations_interleave(sv_mutations *mutations, size_t first);
void sv_mutations_free(sv_mutations *mutations);

/* Appends text with the fault in it. */
void sv_mutation_apply(const sv_mutation *mutation, const char *text, sv_buf *out);
/* "`<` becomes `>=`" */
char *sv_mutation_describe(const sv_mutation *mutation, const char *text);
