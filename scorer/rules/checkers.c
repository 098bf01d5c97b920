#include "scorer/rules/checkers.h"

#include <stdio.h>
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/stage.h"
#include "scorer/rules/toolchain.h"
#include "scorer/source/scan.h"

#define BATCH_SIZE 500

/* compile() finds errors that ast.parse misses, and given bytes it obeys a coding line. */
static const char python_driver[] =
    "import sys\n"
    "for f in sys.argv[1:]:\n"
    "    try: compile(open(f, 'rb').read(), f, 'exec', dont_inherit=True)\n"
    "    except SyntaxError as e: print('%s:%d: %s' % (f, max(e.lineno or 1, 1), e.msg))\n"
    "    except ValueError as e: print('%s:1: %s' % (f, e))\n"
    "    except (RecursionError, MemoryError): print('%s:0: it is nested too deeply' % f)\n";

static const char toml_driver[] =
    "import re, sys, tomllib\n"
    "for f in sys.argv[1:]:\n"
    "    try: tomllib.loads(open(f, 'rb').read().decode('utf-8-sig'))\n"
    "    except ValueError as e:\n"
    "        print('%s:%s: %s' % (f, (re.findall(r'at line (\\d+)', str(e)) or [1])[0], e))\n";

/* `node --check FILE` passes a broken ES module, so each file is compiled as a script and as a
 * module. Only a second node can say on which line a module's error is. */
static const char node_driver[] =
    "const vm = require('vm'), fs = require('fs'), {spawnSync} = require('child_process');\n"
    "const fault = (parse) => { try { parse(); } catch (e) { return e; } };\n"
    "for (const f of process.argv.slice(1)) {\n"
    "  const input = fs.readFileSync(f, 'utf8').replace(/^\\uFEFF/, '').replace(/^#!/, '//');\n"
    "  const script = fault(() => vm.compileFunction(input, [], {filename: f}));\n"
    "  const esm = () => fault(() => new vm.SourceTextModule(input));\n"
    "  const isEsm = f.endsWith('.mjs') ||\n"
    "    (!f.endsWith('.cjs') && script && /module|'export'|await/.test(script.message));\n"
    "  const e = isEsm ? esm() : script;\n"
    "  if (!e || (!isEsm && !f.endsWith('.cjs') && !esm())) continue;\n"
    "  const where = !isEsm ? e.stack : spawnSync(process.execPath,\n"
    "    ['--input-type=module', '--check'], {input, encoding: 'utf8'}).stderr;\n"
    "  const line = e.name === 'SyntaxError' ? (/:(\\d+)\\n/.exec(where) || [0, 1])[1] : 0;\n"
    "  console.log(`${f}:${line}: ${e.message}`);\n"
    "}\n";

#define SHELL_DRIVER(shell)                                                                        \
    shell " -c : || exit\nfor f do " shell " -n \"$f\" || echo \"$f: 0: the shell gave up\"; done"

/* Takes pairs of the package's place and a file. Parsing alone needs no other file. */
static const char typescript_driver[] =
    "const fs = require('fs'), path = require('path'), args = process.argv.slice(1);\n"
    "for (let i = 0; i < args.length; i += 2) {\n"
    "  const ts = require(path.resolve(args[i])), f = args[i + 1];\n"
    "  const tree = ts.createSourceFile(f, fs.readFileSync(f, 'utf8'), ts.ScriptTarget.Latest);\n"
    "  for (const d of tree.parseDiagnostics.slice(0, 1))\n"
    "    console.log(`${f}:${tree.getLineAndCharacterOfPosition(d.start).line + 1}: ` +\n"
    "      ts.flattenDiagnosticMessageText(d.messageText, ' '));\n"
    "}\n";

/* Takes pairs of an edition and a file. On standard input, rustfmt does not go looking for the
 * file's modules. An internal error is one of layout, in a file that parsed. */
static const char rust_driver[] =
    "while [ $# -gt 0 ]; do edition=$1 f=$2; shift 2\n"
    "out=$(rustfmt --color never --edition \"$edition\" <\"$f\" 2>&1 >/dev/null) && continue\n"
    "case $out in 'error[internal]'*) continue;;\n"
    "*'valid UTF-8'*) printf 'error: it is not UTF-8\\n --> %s:1:\\n' \"$f\";; esac\n"
    "printf '%s\\n' \"$out\" | sed \"s|<stdin>|$f|\"\n"
    "printf 'error: rustfmt is missing or failed\\n --> %s:0:\\n' \"$f\"; done";

/* Takes pairs of a number and a path. A fault in another file is reported with no line. */
static const char c_driver[] =
    "check() { \"$@\" -fsyntax-only -w -I. -Iinclude -Isrc -Ilib -I\"${f%/*}/..\" "
    "-I\"${f%/*}/../include\" \"$f\" 2>&1; }\n"
    "cxx() { first=$(check c++ -x c++) && return; printf '%s\\n' \"$first\"\n"
    "case $first in *'fatal error'*) return 1;; esac; check c++ -x c++ -std=gnu++2b >/dev/null; }\n"
    "while [ $# -gt 0 ]; do n=$1 f=$2; shift 2\n"
    "case $f in *.c) out=$(check cc -x c);;\n"
    "*.h) if grep -aEq '^(namespace|class|template)\\b' \"$f\"; then out=$(cxx)\n"
    "else out=$(check cc -x c) || cxx >/dev/null; fi;;\n"
    "*) out=$(cxx);; esac && continue\n"
    "out=$(printf '%s\\n' \"$out\" | grep -a -m1 'error: ' || echo 'no compiler could read it')\n"
    "printf '%s %s\\n' \"$n\" \"${out#\"$f\":}\"; done";

#define STAGED "exchange/(\\d+)\\.[\\w.]+"
#define PLAIN_FAULT STAGED ":(\\d+):(?:\\d+:)? (.*)"
#define SHELL_FAULT STAGED ": (?:line )?(\\d+): (?!warning)(.*)"
#define ESBUILD_FAULT "(?=.*\\n\\s+.*?" STAGED ":(\\d+):)\\[ERROR\\] (.*)"
#define RUST_FAULT "^(?=error.*\\n\\s*--> .*?" STAGED ":(\\d+):)error\\S* (.*)"
#define C_FAULT "^(\\d+) (?:(\\d+):\\d+: error: )?(.*)"

static const char esbuild_output[] = "--outdir=" SV_JOB_EXCHANGE "/out";
#define ESBUILD                                                                                    \
    {                                                                                              \
        "esbuild", "--log-level=error", "--log-limit=0", "--color=false", "--loader:.js=jsx",      \
            esbuild_output                                                                         \
    }

typedef enum {
    ALONE,     /* on copies, with no project in sight */
    WITH_TOOL, /* on copies, with a program that the real tree holds */
    IN_TREE,   /* on the files themselves, among the others */
} setting;

typedef struct {
    sv_language_id language;
    setting setting;
    bool doubtful; /* it is known to reject valid files */
    bool appeal;   /* it is given only what an earlier row rejected, and overrules that */
    /* An argument to go before each file. A file for which it gives NULL does not suit. */
    char *(*argument)(const sv_study *study, const char *path, bool after);
    bool (*suits)(const sv_specimen *specimen, const sv_source *source); /* NULL: every file */
    void (*parse)(const sv_source *source, sv_parse *parse);             /* instead of a job */
    const char *argv[8];
    const char *fault; /* matches a fault in the output: the file's number, line and message */
} checker;

/* JSX, decorators and Flow are for a compiler, and node would reject them. */
static bool is_plain_javascript(const sv_specimen *specimen, const sv_source *source)
{
    SV_AUTO(sv_tokens) tokens = {0};
    sv_tokens_read(specimen->language, source->text, source->size, SV_TOKENS_CODE, &tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        const char *text = tokens.items[i].text;
        if (tokens.items[i].kind == SV_TOKEN_OPERATOR &&
            (*text == '@' || sv_text_starts(text, "</") || sv_text_starts(text, "/>")))
            return false;
    }
    return !sv_text_ends(specimen->path, ".jsx") && !strstr(source->text, "@flow");
}

static bool is_jsx(const sv_specimen *specimen, const sv_source *source)
{
    return !is_plain_javascript(specimen, source) && !strstr(source->text, "@flow") &&
           !strstr(source->text, "\n@") && !strstr(source->text, "\n  @");
}

static bool is_posix_shell(SV_UNUSED const sv_specimen *specimen, const sv_source *source)
{
    SV_AUTO_FREE char *shell = sv_language_interpreter(source->text);
    return shell && strcmp(shell, "bash") != 0;
}

/* The project's Python may be newer than the one on the path. */
static const char venv_driver[] =
    "driver=$1; shift; while [ $# -gt 0 ]; do\n"
    "\"$1/bin/python\" -I -S -Wignore -c \"$driver\" \"$2\" || exit 3; shift 2; done";

/* A file goes to each row that suits it in turn, until one can check it. */
static const checker checkers[] = {
    {SV_LANG_PYTHON, .argv = {"python3", "-I", "-S", "-Wignore", "-c", python_driver},
     .fault = PLAIN_FAULT},
    {SV_LANG_PYTHON, WITH_TOOL, .appeal = true, .argument = sv_toolchain_find_venv,
     .argv = {"sh", "-c", venv_driver, "python", python_driver}, .fault = PLAIN_FAULT},
    {SV_LANG_JAVASCRIPT, .suits = is_plain_javascript,
     .argv = {"node", "--no-warnings", "--experimental-vm-modules", "-e", node_driver},
     .fault = PLAIN_FAULT},
    {SV_LANG_JAVASCRIPT, .suits = is_jsx, .argv = ESBUILD, .fault = ESBUILD_FAULT},
    {SV_LANG_JAVASCRIPT, .doubtful = true, .argv = ESBUILD, .fault = ESBUILD_FAULT},
    {SV_LANG_TYPESCRIPT, WITH_TOOL, .argument = sv_toolchain_find_typescript,
     .argv = {"node", "-e", typescript_driver}, .fault = PLAIN_FAULT},
    {SV_LANG_TYPESCRIPT, .doubtful = true, .argv = ESBUILD, .fault = ESBUILD_FAULT},
    {SV_LANG_C, IN_TREE, .argv = {"sh", "-c", c_driver, "cc"}, .fault = C_FAULT},
    {SV_LANG_CXX, IN_TREE, .argv = {"sh", "-c", c_driver, "c++"}, .fault = C_FAULT},
    {SV_LANG_GO, .argv = {"gofmt", "-e", "-l"}, .fault = PLAIN_FAULT},
    {SV_LANG_RUST, .argument = sv_toolchain_find_edition,
     .argv = {"sh", "-c", rust_driver, "rustfmt"}, .fault = RUST_FAULT},
    {SV_LANG_SHELL, .suits = is_posix_shell, .argv = {"sh", "-c", (SHELL_DRIVER("sh")), "sh"},
     .fault = SHELL_FAULT},
    {SV_LANG_SHELL, .argv = {"sh", "-c", (SHELL_DRIVER("bash -O extglob")), "bash"},
     .fault = SHELL_FAULT},
    {SV_LANG_JSON, .parse = sv_checkers_parse_json},
    {SV_LANG_YAML, .parse = sv_checkers_parse_yaml},
    {SV_LANG_TOML, .argv = {"python3", "-I", "-S", "-c", toml_driver}, .fault = PLAIN_FAULT},
};

typedef struct {
    const sv_study *study;
    const checker *checker;
    bool after;
    sv_parse *parses[BATCH_SIZE];
    size_t count;
} batch;

static const sv_source *side_of(const sv_parse *parse, bool after)
{
    return after ? &parse->specimen->after : &parse->specimen->before;
}

static const char *extension_of(const sv_specimen *specimen)
{
    const char *dot = strrchr(specimen->path, '.');
    if (sv_text_ends(specimen->path, ".d.ts"))
        return "d.ts";
    if (dot && sv_words_have(specimen->language->extensions, dot + 1))
        return dot + 1;
    return specimen->language->id == SV_LANG_TYPESCRIPT ? "ts" : "js";
}

/* Returns how many faults the output names. Line 0 stands for a file that could not be checked. */
static size_t read_faults(const batch *b, const char *text, size_t size)
{
    SV_AUTO(sv_scan) scan = sv_scan_start(b->checker->fault, text, size);
    size_t faults = 0;
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *number = sv_scan_group(&scan, 1);
        SV_AUTO_FREE char *line = sv_scan_group(&scan, 2);
        SV_AUTO_FREE char *message = sv_scan_group(&scan, 3);
        size_t index = strtoul(number, NULL, 10);
        sv_parse *parse = index < b->count ? b->parses[index] : NULL;
        if (parse && parse->state == SV_PARSE_VALID) {
            sv_parse_state rejected = b->checker->doubtful ? SV_PARSE_DOUBTED : SV_PARSE_INVALID;
            parse->line = (int)strtol(line, NULL, 10);
            parse->state = parse->line ? rejected : SV_PARSE_UNKNOWN;
            snprintf(parse->message, sizeof parse->message, "%s", message);
            faults++;
        }
    }
    return faults;
}

static void read_result(const batch *b, const sv_job_result *result)
{
    if (b->checker->appeal && (result->ending != SV_JOB_EXITED || result->exit_code != 0))
        return;
    for (size_t i = 0; i < b->count; i++)
        b->parses[i]->state = SV_PARSE_VALID;
    size_t faults = read_faults(b, sv_buf_text(&result->output), result->output.size);
    bool finished = result->ending == SV_JOB_EXITED &&
                    (result->exit_code == 0 || (faults && result->exit_code <= 2));
    const char *const *argv = b->checker->argv;
    for (size_t i = 0; i < b->count && !finished; i++) {
        sv_parse *parse = b->parses[i];
        if (parse->state != SV_PARSE_VALID)
            continue;
        parse->state = SV_PARSE_UNKNOWN;
        snprintf(parse->message, sizeof parse->message, "%s %s",
                 strcmp(argv[0], "sh") == 0 ? argv[3] : argv[0],
                 result->ending == SV_JOB_NOT_FOUND ? "is not installed" : "gave no answer");
    }
}

static int run_in_tree(const batch *b, const sv_stage *stage, const sv_strings *argv,
                       sv_job_result *result, sv_error *err)
{
    const sv_score_input *input = b->study->input;
    sv_workspace *workspace = NULL;
    if (input->trees.open(input->trees.context, &workspace, err) < 0)
        return -1;
    SV_AUTO_FREE size_t *all = sv_realloc(NULL, input->file_count, sizeof *all);
    for (size_t i = 0; i < input->file_count; i++)
        all[i] = i;
    bool applies = b->after && b->checker->setting == IN_TREE;
    int status = applies ? input->trees.apply(workspace, all, input->file_count, err) : 0;
    if (status == 0)
        status = sv_stage_run(b->study, stage, workspace, argv, result, err);
    input->trees.close(workspace);
    return status;
}

/* A compiler gets the bytes as they were saved, as it will in use. TypeScript's own would decode
 * them first. */
static int add_file(const batch *b, size_t index, const sv_stage *stage, sv_strings *argv,
                    sv_error *err)
{
    const sv_specimen *specimen = b->parses[index]->specimen;
    if (b->checker->setting == IN_TREE) {
        bool moved = !b->after && specimen->origin != &specimen->file->before;
        sv_strings_take(argv, sv_format("%zu", index));
        sv_strings_take(argv, sv_format("./%s", moved ? specimen->file->from : specimen->path));
        return 0;
    }
    if (b->checker->argument)
        sv_strings_take(argv,
                        b->checker->argument(b->study, specimen->path, b->after) ?: sv_strdup(""));
    const sv_source *text = side_of(b->parses[index], b->after);
    const sv_score_side *saved = b->after ? &specimen->file->after : specimen->origin;
    bool decode = specimen->language->id == SV_LANG_TYPESCRIPT;
    return sv_stage_add(stage, index, extension_of(specimen), decode ? text->text : saved->data,
                        decode ? text->size : saved->size, argv, err);
}

static int flush(batch *b, sv_error *err)
{
    SV_AUTO(sv_stage) stage = {0};
    SV_AUTO(sv_strings) argv = {0};
    SV_AUTO(sv_job_result) result = {0};
    if (!b->count)
        return 0;
    if (sv_stage_open(b->study, &stage, err) < 0)
        return -1;
    for (const char *const *word = b->checker->argv; *word; word++)
        sv_strings_add(&argv, *word);
    for (size_t i = 0; i < b->count; i++)
        if (add_file(b, i, &stage, &argv, err) < 0)
            return -1;
    if ((b->checker->setting != ALONE
             ? run_in_tree(b, &stage, &argv, &result, err)
             : sv_stage_run(b->study, &stage, NULL, &argv, &result, err)) < 0)
        return sv_error_context(err, "checking %s syntax", sv_languages[b->checker->language].name);
    read_result(b, &result);
    b->count = 0;
    return 0;
}

static bool wants(const batch *b, const sv_parse *parse)
{
    const checker *row = b->checker;
    if (!parse->specimen || parse->state != (row->appeal ? SV_PARSE_INVALID : SV_PARSE_UNKNOWN) ||
        parse->specimen->language->id != row->language || !side_of(parse, b->after)->text)
        return false;
    if (!row->argument)
        return !row->suits || row->suits(parse->specimen, side_of(parse, b->after));
    SV_AUTO_FREE char *argument = row->argument(b->study, parse->specimen->path, b->after);
    return argument != NULL;
}

int sv_checkers_run(const sv_study *study, bool after, sv_parse *parses, size_t count,
                    sv_error *err)
{
    for (const checker *row = checkers; row < checkers + SV_COUNT(checkers); row++) {
        batch b = {.study = study, .checker = row, .after = after};
        for (size_t i = 0; i < count; i++) {
            if (!wants(&b, &parses[i]))
                continue;
            if (row->parse)
                row->parse(side_of(&parses[i], after), &parses[i]);
            else
                b.parses[b.count++] = &parses[i];
            if (b.count == BATCH_SIZE && flush(&b, err) < 0)
                return -1;
        }
        if (flush(&b, err) < 0)
            return -1;
    }
    return 0;
}
