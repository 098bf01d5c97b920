#include "scorer/source/language.h"

#include <string.h>

#include "lib/path.h"
#include "lib/pattern.h"
#include "lib/text.h"

#define C_KEYWORDS                                                                                 \
    "auto bool break case char const continue default do double else enum extern false float for " \
    "goto if inline int long register restrict return short signed sizeof static struct switch "   \
    "true typedef union unsigned void volatile while"

#define SCRIPT_KEYWORDS                                                                            \
    "async await break case catch class const continue default delete do else export extends "     \
    "false finally for function if import in instanceof let new null return super switch this "    \
    "throw true try typeof var void while yield"

#define SCRIPT_LEXING (SV_LEX_SLASH_COMMENTS | SV_LEX_TEMPLATES | SV_LEX_REGEX | SV_LEX_LINE_ENDS)

const sv_language sv_languages[SV_LANG_COUNT] = {
    {SV_LANG_PYTHON,
     SV_LEX_HASH_COMMENTS | SV_LEX_TRIPLE_QUOTES | SV_LEX_INDENTED | SV_LEX_LINE_ENDS, "Python",
     true, "py pyi pyw", "python pypy",
     "False None True and as assert async await break class continue def del elif else except "
     "finally for from global if import in is lambda nonlocal not or pass raise return try while "
     "with yield"},
    {SV_LANG_JAVASCRIPT, SCRIPT_LEXING, "JavaScript", true, "js mjs cjs jsx", "node nodejs",
     SCRIPT_KEYWORDS},
    {SV_LANG_TYPESCRIPT, SCRIPT_LEXING, "TypeScript", true, "ts mts cts tsx", "ts-node tsx",
     SCRIPT_KEYWORDS " enum implements interface private protected public"},
    {SV_LANG_C, SV_LEX_SLASH_COMMENTS | SV_LEX_PREPROCESSOR, "C", true, "c h", "", C_KEYWORDS},
    {SV_LANG_CXX, SV_LEX_SLASH_COMMENTS | SV_LEX_PREPROCESSOR, "C++", true,
     "cc cpp cxx c++ C hh hpp hxx h++", "",
     C_KEYWORDS " catch class constexpr delete namespace new nullptr operator private protected "
                "public template this throw try typename using virtual"},
    {SV_LANG_GO, SV_LEX_SLASH_COMMENTS | SV_LEX_RAW_BACKTICKS | SV_LEX_LINE_ENDS, "Go", true, "go",
     "",
     "break case chan const continue default defer else fallthrough false for func go goto if "
     "import interface map nil package range return select struct switch true type var"},
    {SV_LANG_RUST,
     SV_LEX_SLASH_COMMENTS | SV_LEX_NESTED_COMMENTS | SV_LEX_LIFETIMES | SV_LEX_LONG_STRINGS,
     "Rust", true, "rs", "",
     "as async await break const continue crate dyn else enum extern false fn for if impl in let "
     "loop match mod move mut pub ref return self static struct super trait true type unsafe use "
     "where while"},
    {SV_LANG_SHELL,
     SV_LEX_HASH_COMMENTS | SV_LEX_SHELL_WORDS | SV_LEX_LONG_STRINGS | SV_LEX_LINE_ENDS, "shell",
     true, "sh bash", "sh bash dash ash",
     "case do done elif else esac fi for function if in select then until while"},
    {SV_LANG_JSON, SV_LEX_SLASH_COMMENTS, "JSON", false, "json jsonc", "", "false null true"},
    {SV_LANG_YAML, SV_LEX_HASH_COMMENTS | SV_LEX_SHELL_WORDS | SV_LEX_INDENTED | SV_LEX_LINE_ENDS,
     "YAML", false, "yaml yml", "", "false null true"},
    {SV_LANG_TOML, SV_LEX_HASH_COMMENTS | SV_LEX_TRIPLE_QUOTES | SV_LEX_LINE_ENDS, "TOML", false,
     "toml", "", "false true"},
    {SV_LANG_OTHER_SLASH, SV_LEX_SLASH_COMMENTS | SV_LEX_TRIPLE_QUOTES | SV_LEX_LINE_ENDS, "source",
     true, "java kt kts scala groovy cs swift dart m mm php zig cu sol", "php",
     "case class else false for if new null return switch true while"},
    {SV_LANG_OTHER_HASH,
     SV_LEX_HASH_COMMENTS | SV_LEX_SHELL_WORDS | SV_LEX_LONG_STRINGS | SV_LEX_INDENTED |
         SV_LEX_LINE_ENDS,
     "source", true, "rb pl pm r R jl ex exs nim tcl awk zsh ksh fish ps1 bats pyx",
     "ruby perl Rscript awk gawk zsh ksh fish tclsh bats",
     "case class def else elsif end false for if return true unless while"},
    {SV_LANG_OTHER, SV_LEX_INDENTED | SV_LEX_LINE_ENDS, "source", true,
     "lua hs ml mli erl clj el lisp scm fs vb f90 pas s S asm sql vue svelte", "lua luajit",
     "else false if return then true while"},
};

bool sv_words_contain(const char *words, const char *text, size_t size)
{
    if (!size || !*text)
        return false;
    for (const char *at = words; (at = strchr(at, *text)); at++) {
        if (at > words && at[-1] != ' ')
            continue;
        size_t same = 0;
        while (same < size && at[same] == text[same] && at[same] && at[same] != ' ')
            same++;
        if (same == size && (!at[size] || at[size] == ' '))
            return true;
    }
    return false;
}

bool sv_words_have(const char *words, const char *word)
{
    return sv_words_contain(words, word, strlen(word));
}

bool sv_globs_match(const char *patterns, const char *path)
{
    while (*patterns) {
        size_t size = strcspn(patterns, " ");
        SV_AUTO_FREE char *pattern = sv_memdup(patterns, size);
        if (sv_pattern_match(pattern, path, false))
            return true;
        patterns += size + (patterns[size] == ' ');
    }
    return false;
}

char *sv_language_interpreter(const char *text)
{
    if (text && sv_text_starts(text, SV_BYTE_ORDER_MARK))
        text += strlen(SV_BYTE_ORDER_MARK);
    if (!text || !sv_text_starts(text, "#!") || text[2] == '[')
        return NULL;
    SV_AUTO_FREE char *line = sv_memdup(text + 2, strcspn(text + 2, "\r\n"));
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        const char *name = sv_path_name(word);
        if (strcmp(name, "env") != 0 && word[0] != '-' && !strchr(word, '='))
            return sv_memdup(name, strcspn(name, "0123456789"));
    }
    return NULL;
}

static const sv_language *by_extension(const char *path)
{
    const char *dot = strrchr(sv_path_name(path), '.');
    for (size_t i = 0; dot && i < SV_LANG_COUNT; i++)
        if (sv_words_have(sv_languages[i].extensions, dot + 1))
            return &sv_languages[i];
    return NULL;
}

static const sv_language *by_interpreter(const char *text)
{
    SV_AUTO_FREE char *name = sv_language_interpreter(text);
    if (!name)
        return NULL;
    for (size_t i = 0; i < SV_LANG_COUNT; i++)
        if (sv_words_have(sv_languages[i].interpreters, name))
            return &sv_languages[i];
    return &sv_languages[SV_LANG_OTHER];
}

const sv_language *sv_language_detect(const char *path, const char *text)
{
    const sv_language *named = by_extension(path);
    /* Scripts for every shell are called .sh, and Qt's translations .ts. */
    if (named && named->id == SV_LANG_TYPESCRIPT && text && sv_text_starts(text, "<?xml"))
        return NULL;
    if (named && named->id != SV_LANG_SHELL)
        return named;
    const sv_language *run_by = by_interpreter(text);
    return run_by ? run_by : named;
}
