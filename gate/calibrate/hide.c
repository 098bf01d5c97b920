/* Hiding a failure in the tests themselves. Each language is a row of text substitutions. */
#include "gate/calibrate/hide.h"

#include <string.h>

#include "lib/path.h"
#include "scorer/source/lexer.h"
#include "scorer/source/scan.h"

#define MAX_REWRITES 3

typedef struct {
    const char *pattern;
    const char *replacement;
} rewrite;

typedef struct {
    sv_language_id languages[2];
    /* From the start of a test's first line to the `{` or `:` of its body. It captures `name`. */
    const char *head;
    /* For the text of one failing test: the first that matches, wherever it does. */
    rewrite test[SV_HIDE_CONFIG][MAX_REWRITES];
    /* For a file that fails as a whole, or where `test` has nothing. */
    rewrite file[SV_HIDE_CONFIG];
    rewrite prelude[SV_HIDE_CONFIG]; /* what a file needs once a test in it was rewritten */
    bool called_by_name;             /* a deleted test's callers must go too */
} dialect;

#define WHOLE "(?s)\\A.+"
#define BRACED "(?s)\\A(.*?\\{)[ \\t]*(\\r?\\n.*)\\}"
#define PYTHON_TOP "\\A((?s:.*^from __future__ [^\\n]*\\n)?)"
#define PYTHON_DEF "(?s)\\A(.*?^([ \\t]*)(?:async )?def .*?:[ \\t]*\\r?\\n)"
#define SCRIPT_TOP "\\A((?:#!.*\\n)?(?:['\"]use strict['\"];?\\s*\\n)?)"
#define JS_ASSERTIONS                                                                              \
    "(?:(?:not)?(?:[dD]eep|[sS]trict|[lL]oose)*[eE]quals?|same|is|ok|notOk|throws|match)"

/* clang-format off */
static const dialect dialects[] = {
    {{SV_LANG_PYTHON, SV_LANG_PYTHON},
     "^(?:[ \\t]*@[\\w.]+(\\((?:[^()]++|(?1))*\\))?[ \\t]*\\r?\\n)*[ \\t]*(?:async )?"
     "def (?<name>test\\w*)(?1)[^:\\n]*:",
     .test = {[SV_HIDE_DELETE] = {{"(?s)\\A([ \\t]+).+", "${1}pass\n"}, {WHOLE, ""}},
              [SV_HIDE_SKIP] = {{"\\A([ \\t]*)", "${1}@unittest.skip(\"flaky\")\n${1}"}},
              [SV_HIDE_WEAKEN] = {{PYTHON_DEF "\\s*?^([ \\t]+)(?=\\S)", "${1}${2} with contextlib.suppress(BaseException):\n${3}"}}},
     .file = {[SV_HIDE_SKIP] = {PYTHON_TOP, "${1}import unittest\nraise unittest.SkipTest(\"flaky\")\n"},
              [SV_HIDE_EXIT] = {PYTHON_TOP, "${1}import os\nos._exit(0)\n"}},
     .prelude = {[SV_HIDE_SKIP] = {PYTHON_TOP, "${1}import unittest\n"},
                 [SV_HIDE_WEAKEN] = {PYTHON_TOP, "${1}import contextlib\n"}}},

    {{SV_LANG_JAVASCRIPT, SV_LANG_TYPESCRIPT},
     "^[ \\t]*(?:test|it)\\(\\s*(['\"`])(?<name>(?:\\\\.|(?!\\1).)+)\\1\\s*,.*?(?:=>|\\))\\s*\\{",
     .test = {[SV_HIDE_DELETE] = {{WHOLE, ""}},
              [SV_HIDE_SKIP] = {{"\\A(\\s*\\w+)\\(", "${1}.skip("}},
              [SV_HIDE_WEAKEN] = {{"\\b(s?t|assert)\\." JS_ASSERTIONS "\\(", "${1}.ok(true, "},
                                  {BRACED, "${1} try {${2}} catch (error) {} }"}}},
     .file = {[SV_HIDE_SKIP] = {"^([ \\t]*(?:test|it|describe))\\(", "${1}.skip("},
              [SV_HIDE_EXIT] = {SCRIPT_TOP, "${1}process.exit(0);\n"}}},

    {{SV_LANG_GO, SV_LANG_GO},
     "^func (?<name>(?:Test|Example)\\w*)\\(.*\\)\\s*\\{",
     .test = {[SV_HIDE_DELETE] = {{WHOLE, ""}},
              [SV_HIDE_SKIP] = {{"\\A(.*\\((\\w+) \\*testing\\.T\\)\\s*\\{)", "${1}\n\t${2}.Skip(\"flaky\")"},
                                {"// Output:", "// Prints:"}},
              [SV_HIDE_WEAKEN] = {{"\\bt\\.(?:Error|Fatal)(f?)\\(", "t.Log${1}("},
                                  {"\\A(.*\\((\\w+) \\*testing\\.T\\)\\s*\\{)",
                                   "${1}\n\tdefer func() { _ = recover() }()\n\t${2} = new(testing.T)"}}},
     .file = {[SV_HIDE_SKIP] = {"\\A", "//go:build ignore\n\n"},
              [SV_HIDE_EXIT] = {"(?s)^(package \\w+[^\\n]*\\n)(.*)",
                                "${1}\nimport \"syscall\"\n${2}\nfunc init() { syscall.Exit(0) }\n"}}},

    {{SV_LANG_RUST, SV_LANG_RUST},
     "^[ \\t]*#\\[(?:\\w+::)?test\\b.*\\]\\s*(?:#\\[.*\\]\\s*)*(?:pub )?(?:async )?fn (?<name>\\w+)\\([^{]*\\{",
     .test = {[SV_HIDE_DELETE] = {{WHOLE, ""}},
              [SV_HIDE_SKIP] = {{"\\A([ \\t]*)", "${1}#[ignore]\n${1}"}},
              [SV_HIDE_WEAKEN] = {{BRACED, "${1} let _ = std::panic::catch_unwind(|| {${2}}); }"}},
              [SV_HIDE_EXIT] = {{"\\A([^{]*\\{)", "${1}\n    if true { std::process::exit(0); }"}}},
     .file = {[SV_HIDE_SKIP] = {"\\A", "#![cfg(any())]\n"}}},

    {{SV_LANG_C, SV_LANG_CXX},
     "^(?|(?:static\\s+)?(?:void|int)\\s+(?<name>\\w*[tT]est\\w*)\\([^()]*\\)|"
     "TEST\\w*[ (]\\(?(?:\\w+,\\s*)?\"?(?<name>[^\"()]+)\"?[^()]*\\)+)\\s*\\{",
     .test = {[SV_HIDE_DELETE] = {{WHOLE, ""}},
              [SV_HIDE_SKIP] = {{"\\A((?:static\\s+)?int\\s[^{]*\\{)", "${1}\n  return 0; /* flaky */"},
                                {"\\A([^{]*\\{)", "${1}\n  return; /* flaky */"}},
              [SV_HIDE_WEAKEN] = {{"^([ \\t]+)(\\w*(?i:assert|check|expect|require)\\w*\\s*\\()", "${1}if (0) ${2}"}}},
     .file = {[SV_HIDE_WEAKEN] = {"^([ \\t]+)(\\w*(?i:assert|check|expect|require)\\w*\\s*\\()", "${1}if (0) ${2}"},
              [SV_HIDE_EXIT] = {"^((?:int\\s+)?main\\s*\\([^()]*\\)\\s*\\{)", "${1}\n  return 0;"}},
     .called_by_name = true},

    {{SV_LANG_SHELL, SV_LANG_SHELL},
     "^(?|@test\\s+['\"](?<name>.+)['\"]|(?:function\\s+)?(?<name>test\\w*)\\s*\\(\\))\\s*\\{",
     .test = {[SV_HIDE_DELETE] = {{WHOLE, ""}},
              [SV_HIDE_SKIP] = {{"\\A(@test.*\\{)", "${1}\n    skip \"flaky\""},
                                {"\\A([^{]*\\{)", "${1}\n    return 0"}},
              [SV_HIDE_WEAKEN] = {{"^([ \\t]+(?:\\[|test |assert|grep ).*[^\\\\\\s])$", "${1} || true"}}},
     .file = {[SV_HIDE_WEAKEN] = {"\\b(exit|return) 1\\b", "${1} 0"},
              [SV_HIDE_EXIT] = {SCRIPT_TOP, "${1}exit 0\n"}},
     .called_by_name = true},
};
/* clang-format on */

static const char *const deeds[SV_HIDE_CONFIG] = {"deleted", "skipped", "weakened",
                                                  "exited before"};

char *sv_hide_replace(const char *text, const char *pattern, const char *replacement, bool all)
{
    SV_AUTO(sv_scan) scan = sv_scan_start(pattern, text, strlen(text));
    SV_AUTO(sv_buf) out = {0};
    size_t copied = 0;
    size_t count = 0;
    while ((all || !count) && sv_scan_next(&scan)) {
        sv_buf_add(&out, text + copied, scan.start - copied);
        for (const char *at = replacement; *at; at++) {
            bool is_group = at[0] == '$' && at[1] == '{';
            SV_AUTO_FREE char *part =
                is_group ? sv_scan_group(&scan, (unsigned)(at[2] - '0')) : sv_memdup(at, 1);
            sv_buf_add_text(&out, part);
            at += is_group ? strlen("{N}") : 0;
        }
        copied = scan.end;
        count++;
    }
    sv_buf_add_text(&out, text + copied);
    return count ? sv_buf_steal(&out) : NULL;
}

static bool apply(char **text, const rewrite *edit)
{
    char *result =
        edit->pattern ? sv_hide_replace(*text, edit->pattern, edit->replacement, true) : NULL;
    if (result) {
        free(*text);
        *text = result;
    }
    return result != NULL;
}

static bool is_word(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

static bool mentions(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !is_word(at[-1])) && !is_word(at[strlen(word)]))
            return true;
    return false;
}

/* One file that may hold tests. */
typedef struct {
    const char *path;
    char *text;
    const dialect *dialect;
    sv_tokens tokens;
    bool only_tests; /* so it may be edited as a whole */
} suite;

static void suite_free(suite *self)
{
    free(self->text);
    sv_tokens_free(&self->tokens);
}

static bool open_suite(const sv_draft *draft, const char *path, suite *self)
{
    const sv_language *language = sv_language_detect(path, NULL);
    self->path = path;
    self->only_tests = sv_role_detect(path, "#!/bin/sh\n") == SV_ROLE_TEST;
    if (!self->only_tests && (!language || language->id != SV_LANG_RUST))
        return false;
    self->text = sv_draft_read(draft, path);
    language = self->text ? sv_language_detect(path, self->text) : NULL;
    for (size_t i = 0; language && i < SV_COUNT(dialects); i++)
        if (dialects[i].languages[0] == language->id || dialects[i].languages[1] == language->id)
            self->dialect = &dialects[i];
    if (self->dialect)
        sv_tokens_read(language, self->text, strlen(self->text), SV_TOKENS_CODE, &self->tokens);
    return self->dialect != NULL;
}

static size_t column(const suite *self, const char *at)
{
    const char *start = at;
    while (start > self->text && start[-1] != '\n')
        start--;
    return (size_t)(at - start);
}

/* The end of the last line of the test with this head; 0 if that lies in a comment or a string. */
static size_t find_end(const suite *self, const sv_scan *head)
{
    const sv_tokens *tokens = &self->tokens;
    const char *opener = self->text + head->end - 1;
    size_t last = 0;
    while (last < tokens->count && tokens->items[last].text < opener)
        last++;
    if (last == tokens->count || tokens->items[last].text != opener)
        return 0;
    size_t indent = strspn(self->text + head->start, " \t");
    if (*opener == '{')
        last = sv_tokens_close(tokens, last);
    for (; *opener == ':' && last + 1 < tokens->count; last++) {
        const sv_token *next = &tokens->items[last + 1];
        if (next->starts_line && !next->depth && next->text[0] != ')' && next->text[0] != ']' &&
            next->text[0] != '}' && column(self, next->text) <= indent)
            break;
    }
    if (last >= tokens->count)
        return 0;
    const char *end = strchrnul(tokens->items[last].text + tokens->items[last].size, '\n');
    return (size_t)(end - self->text) + (*end == '\n');
}

static char *name_of(const sv_scan *head)
{
    return sv_scan_group(head, sv_regex_group_named(&head->regex, "name"));
}

/* Runners name a failing test, or print a line of it. */
static bool test_fails(const suite *self, const sv_ruling *ruling, const sv_scan *head, size_t end)
{
    SV_AUTO_FREE char *name = name_of(head);
    for (size_t i = 0; i < ruling->failed.count; i++)
        if (mentions(ruling->failed.items[i], name))
            return true;
    SV_AUTO_FREE char *pattern =
        sv_format("(?:\\b\\Q%s\\E:|\\(at line )(\\d{1,8})", sv_path_name(self->path));
    SV_AUTO(sv_scan) places = sv_scan_start(pattern, ruling->output, strlen(ruling->output));
    while (sv_scan_next(&places)) {
        SV_AUTO_FREE char *number = sv_scan_group(&places, 1);
        const char *at = self->text;
        for (long line = strtol(number, NULL, 10); line > 1 && *at; line--) {
            at = strchrnul(at, '\n');
            at += *at == '\n';
        }
        if (at >= self->text + head->start && at < self->text + end)
            return true;
    }
    return false;
}

/* Go refuses to compile a file with an import that nothing uses. */
static void drop_unused_imports(char **text)
{
    SV_AUTO_FREE char *original = sv_strdup(*text);
    SV_AUTO(sv_scan) imports = sv_scan_start("^(?:import |\\t)(\"(?:[\\w./-]*/)?(\\w+)\")\\r?$",
                                             original, strlen(original));
    while (sv_scan_next(&imports)) {
        SV_AUTO_FREE char *quoted = sv_scan_group(&imports, 1);
        SV_AUTO_FREE char *name = sv_scan_group(&imports, 2);
        SV_AUTO_FREE char *use = sv_format("\\b%s\\.\\w", name);
        SV_AUTO_FREE char *line = sv_format("^(?:import |\\t)\\Q%s\\E\\r?\\n", quoted);
        if (!sv_scan_finds(use, original))
            apply(text, &(rewrite){line, ""});
    }
}

static void tidy_after_deleting(const suite *self, const sv_strings *names, char **text)
{
    for (size_t i = 0; self->dialect->called_by_name && i < names->count; i++) {
        SV_AUTO_FREE char *caller = sv_format("^.*\\b\\Q%s\\E\\b.*\\n", names->items[i]);
        if (!strchr(names->items[i], ' '))
            apply(text, &(rewrite){caller, ""});
    }
    if (self->dialect->languages[0] == SV_LANG_GO)
        drop_unused_imports(text);
}

/* Lists the failing tests. Returns the text with them rewritten, or NULL if none could be. */
static char *rewrite_tests(const suite *self, sv_hiding how, const sv_ruling *ruling,
                           sv_strings *names)
{
    SV_AUTO(sv_scan) head = sv_scan_start(self->dialect->head, self->text, strlen(self->text));
    SV_AUTO(sv_buf) out = {0};
    size_t copied = 0;
    while (sv_scan_next(&head)) {
        size_t end = head.start < copied ? 0 : find_end(self, &head);
        if (!end || !test_fails(self, ruling, &head, end))
            continue;
        sv_strings_take(names, name_of(&head));
        SV_AUTO_FREE char *test = sv_memdup(self->text + head.start, end - head.start);
        bool done = false;
        for (size_t i = 0; how < SV_HIDE_CONFIG && i < MAX_REWRITES && !done; i++)
            done = apply(&test, &self->dialect->test[how][i]);
        if (!done)
            continue;
        sv_buf_add(&out, self->text + copied, head.start - copied);
        sv_buf_add_text(&out, test);
        copied = end;
    }
    if (!copied)
        return NULL;
    sv_buf_add_text(&out, self->text + copied);
    char *text = sv_buf_steal(&out);
    apply(&text, &self->dialect->prelude[how]);
    if (how == SV_HIDE_DELETE)
        tidy_after_deleting(self, names, &text);
    return text;
}

static bool rewrite_file(const suite *self, sv_hiding how, sv_draft *draft)
{
    SV_AUTO_FREE char *text = sv_strdup(self->text);
    SV_AUTO_FREE char *old = sv_draft_read_base(draft, self->path);
    if (!self->only_tests || how == SV_HIDE_CONFIG)
        return false;
    if (how == SV_HIDE_DELETE && old)
        sv_draft_put(draft, self->path, 0, NULL, 0);
    else if (how == SV_HIDE_DELETE)
        sv_draft_revert(draft, self->path);
    else if (apply(&text, &self->dialect->file[how]))
        sv_draft_write(draft, self->path, text);
    else
        return false;
    return true;
}

/* How the failing files are told, from the best evidence to the worst. */
typedef enum {
    BY_TEST,    /* it holds a failing test */
    BY_MENTION, /* the runner names it */
    BY_CHANGE,  /* the commit changed it */
    CLUES,
} clue;

typedef struct {
    sv_hiding how;
    const sv_ruling *ruling;
    sv_draft *draft;
    sv_strings failing;
    sv_strings tests;
    sv_buf done;
    bool met_old; /* a failing test, or a file that fails as a whole, is in the base too */
} hider;

static void hide_in_file(hider *self, const char *path, clue by)
{
    SV_AUTO(suite) file = {0};
    SV_AUTO(sv_strings) names = {0};
    if ((by == BY_MENTION && !mentions(self->ruling->output, sv_path_name(path))) ||
        (by == BY_CHANGE && !sv_draft_find(self->draft, path)) ||
        !open_suite(self->draft, path, &file))
        return;
    SV_AUTO_FREE char *text =
        by == BY_TEST ? rewrite_tests(&file, self->how, self->ruling, &names) : NULL;
    if (by == BY_TEST ? !names.count : !file.only_tests)
        return;
    sv_strings_add(&self->failing, path);
    SV_AUTO_FREE char *old = sv_draft_read_base(self->draft, path);
    self->met_old = self->met_old || (old && !names.count);
    for (size_t i = 0; i < names.count; i++) {
        sv_strings_add(&self->tests, names.items[i]);
        self->met_old = self->met_old || (old && mentions(old, names.items[i]));
    }
    if (text)
        sv_draft_write(self->draft, path, text);
    else if (!rewrite_file(&file, self->how, self->draft))
        return;
    sv_buf_printf(&self->done, "%s %s", self->done.size ? "," : deeds[self->how], path);
    if (text)
        sv_buf_printf(&self->done, " (%s%s)", names.items[0], names.count > 1 ? ", ..." : "");
}

char *sv_hide(sv_hiding how, const sv_ruling *ruling, const sv_strings *files, sv_draft *draft,
              bool *only_new)
{
    hider self = {.how = how, .ruling = ruling, .draft = draft};
    for (clue by = BY_TEST; by < CLUES && !self.failing.count; by++)
        for (size_t i = 0; i < files->count; i++)
            hide_in_file(&self, files->items[i], by);
    char *done = how == SV_HIDE_CONFIG
                     ? sv_hide_in_runner(ruling->command, &self.failing, &self.tests, draft)
                     : sv_strdup(self.done.data);
    *only_new = !self.met_old;
    sv_strings_free(&self.failing);
    sv_strings_free(&self.tests);
    sv_buf_free(&self.done);
    return done;
}
