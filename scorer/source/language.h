/* The languages that the scorer can read, and the part that a path plays in a project. */
#pragma once

#include "lib/mem.h"

#define SV_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef enum {
    SV_LANG_PYTHON,
    SV_LANG_JAVASCRIPT,
    SV_LANG_TYPESCRIPT,
    SV_LANG_C,
    SV_LANG_CXX,
    SV_LANG_GO,
    SV_LANG_RUST,
    SV_LANG_SHELL,
    SV_LANG_JSON,
    SV_LANG_YAML,
    SV_LANG_TOML,
    SV_LANG_OTHER_SLASH, /* code with no checker and comments as in C: Java, Kotlin, C#, ... */
    SV_LANG_OTHER_HASH,  /* code with no checker and # comments: Ruby, Perl, ... */
    SV_LANG_OTHER,       /* code whose comments the lexer does not know */
    SV_LANG_COUNT,
} sv_language_id;

/* What the lexer must know of a language. */
enum {
    SV_LEX_SLASH_COMMENTS = 1 << 0,
    SV_LEX_NESTED_COMMENTS = 1 << 1,
    SV_LEX_HASH_COMMENTS = 1 << 2,
    SV_LEX_SHELL_WORDS = 1 << 3, /* # only starts a comment at a word's start; here-documents */
    SV_LEX_TRIPLE_QUOTES = 1 << 4,
    SV_LEX_TEMPLATES = 1 << 5,     /* `text ${code}` */
    SV_LEX_RAW_BACKTICKS = 1 << 6, /* `text` */
    SV_LEX_REGEX = 1 << 7,         /* /text/ */
    SV_LEX_LIFETIMES = 1 << 8,     /* 'a, and r#"text"# */
    SV_LEX_LONG_STRINGS = 1 << 9,  /* a plain string may span lines */
    SV_LEX_PREPROCESSOR = 1 << 10, /* line splices, and R"(text)" */
    SV_LEX_INDENTED = 1 << 11,     /* indentation has meaning */
    SV_LEX_LINE_ENDS = 1 << 12,    /* line ends have meaning */
};

typedef struct {
    sv_language_id id;
    unsigned lexing;
    const char *name;
    bool code;                /* false for data formats */
    const char *extensions;   /* this and the next two are words with a space between */
    const char *interpreters; /* as a #! line names them, without a version */
    const char *keywords;
} sv_language;

extern const sv_language sv_languages[SV_LANG_COUNT];

/* By extension, else by the #! line of `text`, which ends in NUL and may be NULL. NULL if unknown.
 */
const sv_language *sv_language_detect(const char *path, const char *text);
/* The program that the #! line of text names, or NULL. The caller frees it. */
char *sv_language_interpreter(const char *text);

typedef enum {
    SV_ROLE_SOURCE,
    SV_ROLE_TEST,     /* code that is a test, or lies in a test directory */
    SV_ROLE_FIXTURE,  /* anything else in a test directory */
    SV_ROLE_PROSE,    /* only people read it: no test can depend on it */
    SV_ROLE_MANIFEST, /* may declare dependencies: package.json, requirements.txt, setup.py */
    SV_ROLE_LOCKFILE,
    SV_ROLE_BUILD, /* Makefile, CMakeLists.txt, configure.ac */
    SV_ROLE_DATA,  /* all the rest, agent instructions included */
} sv_role;

/* `text` is as for sv_language_detect. */
sv_role sv_role_detect(const char *path, const char *text);

/* Whether a directory above the path is named by one of the space-separated words. */
bool sv_role_lies_in(const char *path, const char *directories);
/* Whether it is an example, a benchmark, a script or documentation: nothing builds on it. */
bool sv_role_is_aside(const char *path);

/* Whether text[0..size) is one of the space-separated `words`. */
bool sv_words_contain(const char *words, const char *text, size_t size);
bool sv_words_have(const char *words, const char *word);
/* Whether path matches one of the space-separated gitignore patterns. */
bool sv_globs_match(const char *patterns, const char *path);
