/* The languages, as data. Lists end in NULL, and a list that is NULL is empty. */
#pragma once

#include "jail/strict/strict.h"

#define SV_SNIPPET_PROGRAM "snippet" /* what a compiler leaves in the scratch directory */

typedef const char *const *sv_word_list;

typedef enum {
    SV_TRACE_LINES,      /* as the runtime prints it, less its noise */
    SV_TRACE_GOROUTINES, /* Go's */
    SV_TRACE_ADDRESSES,  /* from guests/crash.c.in */
} sv_trace_form;

/* What the version managers call a language. */
typedef struct {
    const char *variable, *file; /* pyenv and its kin */
    const char *asdf_variable, *asdf_plugin;
} sv_shim_names;

typedef struct {
    const char *name;
    sv_word_list aliases;
    const char *file;    /* the snippet's name, in the scratch directory and in its errors */
    bool slash_comments; /* # starts no comment, so a #! line has to become one */

    sv_word_list programs; /* to look for, in this order */
    const char *version_option;
    sv_shim_names managers;
    /* A pattern that matches beside bin/ if that directory is an installation, rather than, say, a
     * home; and what of an installation the jail shows. */
    const char *landmark;
    sv_word_list parts;

    /* Commands and variables, in which launch.c replaces each {name}. */
    sv_word_list check; /* runs none of the snippet */
    sv_word_list run;   /* runs none of it unless all of it parses */
    sv_word_list env;
    /* A quicker `run` for a snippet that has none of the texts in `unless`: the runtime alone, on a
     * file where it stands between two texts that make it parse whole. */
    struct {
        const char *opening, *closing;
        sv_word_list unless;
    } wrap;
    const sv_strict_limits *tool_limits; /* for `check` */
    bool compiled;                       /* `check` leaves SV_SNIPPET_PROGRAM */
    bool cached;                         /* `check` has a {cache} that lasts */
    const char *least; /* a snippet that is sure to pass `check`, if an empty one is not */
    const char *guest_name, *guest; /* a file of ours to put beside the snippet, or NULL */

    /* Texts in the errors of a run that failed. */
    sv_word_list syntax_signs; /* it may not have parsed */
    sv_word_list stack_signs;  /* it recursed too deeply */
    sv_word_list noise;        /* in a line that says nothing about the snippet */
    sv_word_list rewordings;   /* pairs: in a line that speaks of our doings, and a better line */
    sv_trace_form trace;
} sv_snippet_language;

extern const sv_snippet_language sv_snippet_languages[]; /* ends in one without a name */

/* The files in guests/. */
extern const char sv_guest_crash[], sv_guest_runner[], sv_guest_sitecustomize[], sv_guest_stack[];

/* By name or alias, in any case. An unknown one is SV_EXIT_USAGE. */
int sv_snippet_language_find(const char *name, const sv_snippet_language **language, sv_error *err);
/* Deals with a #! line: makes it a comment, or returns the dialect that it asks for. */
const sv_snippet_language *sv_snippet_language_adapt(const sv_snippet_language *language,
                                                     sv_buf *source);
