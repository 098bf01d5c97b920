#include "jail/snippet/language.h"

#include <string.h>

#include "lib/text.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const sv_strict_limits tool_limits = {
    .time_ms = 20000,
    .memory = 512 << 20,
    .output = 65536,
    .stack = 8 << 20,
    .processes = 64,
    .scratch = 128 << 20,
};

/* With a cold cache, Go first compiles its standard library. */
static const sv_strict_limits go_limits = {
    .time_ms = 300000,
    .memory = 1536 << 20,
    .output = 65536,
    .stack = 8 << 20,
    .processes = 256,
    .scratch = 512 << 20,
};

static const char python_check[] = "import sys; sys.tracebacklimit = 0; "
                                   "compile(open('snippet.py', 'rb').read(), 'snippet.py', 'exec')";
/* A shell parses only as far as it has run. */
static const char sh_run[] = "\"$0\" -n snippet.sh && exec \"$0\" snippet.sh";
static const char bash_run[] = "\"$0\" -O extglob -n snippet.sh && exec \"$0\" snippet.sh";
/* Without cgo a build runs nothing that the snippet names, so it can be given the cache. It has a
 * directory of its own, where //go:embed cannot reach a cache that lies beneath /tmp. */
static const char go_build[] =
    "mkdir .build && mv *.go .build && cd .build && "
    "exec \"$0\" build '-ldflags=-s -w' -o ../snippet 0stack.go snippet.go";

const sv_snippet_language sv_snippet_languages[] = {
    {
        .name = "python",
        .aliases = WORDS("py", "python3"),
        .file = "snippet.py",
        .programs = WORDS("python3"),
        .version_option = "--version",
        .managers = {"PYENV_VERSION", ".python-version", "ASDF_PYTHON_VERSION", "python"},
        .landmark = "lib*/python3*/os.py",
        .parts = WORDS("lib", "lib64"),
        .check = WORDS("{runtime}", "-ISB", "-Wignore", "-c", python_check),
        .run = WORDS("{runtime}", "-suB", "-Xfaulthandler", "snippet.py"),
        .env = WORDS("PYTHONPATH={scratch}", "PYTHONUTF8=1", "OMP_NUM_THREADS=1"),
        .tool_limits = &tool_limits,
        .guest_name = "sitecustomize.py",
        .guest = sv_guest_sitecustomize,
        .syntax_signs = WORDS("SyntaxError", "IndentationError", "TabError"),
        .stack_signs = WORDS("\nRecursionError: maximum recursion depth"),
        .noise = WORDS("Current thread 0x", "Extension modules: "),
    },
    {
        .name = "javascript",
        .aliases = WORDS("js", "node", "nodejs"),
        .file = "snippet.js",
        .slash_comments = true,
        .programs = WORDS("node", "nodejs"),
        .version_option = "--version",
        .managers = {"NODENV_VERSION", ".node-version", "ASDF_NODEJS_VERSION", "nodejs"},
        .landmark = "lib/libnode.so*",
        .parts = WORDS("lib"),
        .check = WORDS("{runtime}", "runner.js", "check"),
        /* V8 sizes its heap by the machine, and would let garbage pile up past the limit. */
        .run = WORDS("{runtime}", "--stack-size={v8_stack_kib}",
                     "--max-semi-space-size={nursery_mib}", "--max-old-space-size={memory_mib}",
                     "--v8-pool-size=1", "--disallow-code-generation-from-strings", "runner.js"),
        .tool_limits = &tool_limits,
        .guest_name = "runner.js",
        .guest = sv_guest_runner,
        .syntax_signs = WORDS("SyntaxError"),
        .stack_signs = WORDS("RangeError: Maximum call stack size exceeded"),
        .noise = WORDS("(Use `node --trace-uncaught", "Node.js v"),
    },
    {
        .name = "go",
        .aliases = WORDS("golang"),
        .file = "snippet.go",
        .slash_comments = true,
        .programs = WORDS("go"),
        .version_option = "version",
        .managers = {"GOENV_VERSION", ".go-version", "ASDF_GOLANG_VERSION", "golang"},
        .landmark = "pkg/tool",
        .parts = WORDS("bin", "pkg", "src", "lib", "go.env", "VERSION"),
        .check = WORDS("/bin/sh", "-c", go_build, "{runtime}"),
        .run = WORDS("{scratch}/snippet"),
        .env = WORDS("GOROOT={prefix}", "GOCACHE={cache}", "CGO_ENABLED=0", "GOPROXY=off",
                     "GOTOOLCHAIN=local", "GOMAXPROCS=4", "GOMEMLIMIT={heap_mib}MiB"),
        .tool_limits = &go_limits,
        .compiled = true,
        .cached = true,
        .least = "package main\nfunc main() {}\n",
        .guest_name = "0stack.go", /* files are initialised in the order of their names */
        .guest = sv_guest_stack,
        .stack_signs = WORDS("\nfatal error: stack overflow"),
        .noise = WORDS("# command-line-arguments", "runtime: sp=0x", "runtime stack:"),
        .rewordings = WORDS("found packages main", "snippet.go: the package must be main",
                            "function main is undeclared", "snippet.go: there is no function main"),
        .trace = SV_TRACE_GOROUTINES,
    },
    {
        .name = "c",
        .file = "snippet.c",
        .slash_comments = true,
        .programs = WORDS("cc", "gcc", "clang"),
        .version_option = "--version",
        .landmark = "lib*/[gc][cl][ca]*/*/*", /* lib/gcc or lib/clang */
        .parts = WORDS("bin", "include", "lib", "lib64", "libexec"),
        /* Calls and faults stay as written, so that endless recursion ends and a crash has its
           line. */
        .check = WORDS("{runtime}", "-Og", "-fno-delete-null-pointer-checks", "-g", "-w",
                       "-fno-optimize-sibling-calls", "-pipe", "-no-pie", "-static-libgcc",
                       "-pthread", "-o", SV_SNIPPET_PROGRAM, "snippet.c", "crash.c", "-lm"),
        .run = WORDS("{scratch}/snippet"),
        .tool_limits = &tool_limits,
        .compiled = true,
        .least = "int main(void) { return 0; }\n",
        .guest_name = "crash.c",
        .guest = sv_guest_crash,
        .noise = WORDS("collect2: ", ".o: in function `", "linker command failed"),
        .rewordings =
            WORDS("undefined reference to `main'", "snippet.c: there is no function main"),
        .trace = SV_TRACE_ADDRESSES,
    },
    {
        .name = "sh",
        .aliases = WORDS("shell"),
        .file = "snippet.sh",
        .programs = WORDS("sh"),
        .version_option = "--version",
        .check = WORDS("{runtime}", "-n", "snippet.sh"),
        .run = WORDS("{runtime}", "-c", sh_run, "{runtime}"),
        /* Of two kinds, so that a stray } or esac cannot end it. In it an alias would come too
         * late, and a here-document could not be ended by the file's end. */
        .wrap = {"{ case 1 in 1) ", "\n\n;; esac; }\n", WORDS("alias", "<<")},
        .tool_limits = &tool_limits,
        .syntax_signs = WORDS("snippet.sh"),
        .stack_signs = WORDS("Maximum function recursion depth"),
    },
    {
        .name = "bash",
        .file = "snippet.sh",
        .programs = WORDS("bash"),
        .version_option = "--version",
        .check = WORDS("{runtime}", "-O", "extglob", "-n", "snippet.sh"),
        .run = WORDS("{runtime}", "-c", bash_run, "{runtime}"),
        .tool_limits = &tool_limits,
        .syntax_signs = WORDS("snippet.sh"),
    },
    {0},
};

static const sv_snippet_language *named(const char *name)
{
    for (const sv_snippet_language *language = sv_snippet_languages; language->name; language++) {
        if (strcasecmp(name, language->name) == 0)
            return language;
        for (sv_word_list alias = language->aliases; alias && *alias; alias++)
            if (strcasecmp(name, *alias) == 0)
                return language;
    }
    return NULL;
}

int sv_snippet_language_find(const char *name, const sv_snippet_language **language, sv_error *err)
{
    *language = named(name);
    if (*language)
        return 0;
    SV_AUTO(sv_buf) known = {0};
    for (const sv_snippet_language *row = sv_snippet_languages; row->name; row++)
        sv_buf_printf(&known, "%s%s", known.size ? ", " : "", row->name);
    sv_error_set(err, SV_EXIT_USAGE, "'%s' is not a language that snippets can be in", name);
    return sv_error_remedy(err, "choose one of %s", sv_buf_text(&known));
}

const sv_snippet_language *sv_snippet_language_adapt(const sv_snippet_language *language,
                                                     sv_buf *source)
{
    const char *text = sv_buf_text(source);
    if (!sv_text_starts(text, "#!"))
        return language;
    if (language->slash_comments)
        memset(source->data, '/', 2);
    if (language == named("sh") && memmem(text, strcspn(text, "\n"), "bash", 4))
        return named("bash");
    return language;
}
