/* Every rule that reads source: a change on which it fires, and a near miss on which none does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "scorer/rules/catalog.h"
#include "scorer/rules/hazard_table.h"
#include "scorer/source/regex.h"
#include "tests/unit/scene.h"

/* For rules that need no checker, whose examples are then quick and need not be whole programs. */
static scene *unchecked(void **state)
{
    scene *s = *state;
    s->skips_syntax = true;
    return s;
}

static void expect(scene *s, const char *fires, int line)
{
    const char *fired = scene_score(s);
    const sv_finding *first = s->report.findings;
    if (strcmp(fired, fires) != 0 || (line && first->line != line))
        fail_msg("%s: expected \"%s\" at %d, got \"%s\" at %d (%s) for:\n%s", s->files[0].path,
                 fires, line, fired, first ? first->line : 0, first ? first->message : "",
                 s->files[0].after.data ?: "");
    scene_reset(s);
}

#define PLAY(s, ...) SCENE_PLAY(s, expect, __VA_ARGS__)

static int set_up(void **state)
{
    scene *s = *state = sv_alloc(sizeof *s);
    scene_open(s);
    scene_put(s, "README", "a project\n");
    return 0;
}

static void finds_new_syntax_errors(void **state)
{
    PLAY(*state, {"a.py", "x = 1\n", "x = 1\nreturn x\n", "syntax-error", 2},
         {"a.py", NULL, "\xef\xbb\xbfx = 1\r\n", "", 0},
         {"a.py", NULL, "# coding: latin-1\nx = '\xe9'\n", "", 0},
         {"tool", NULL, "#!/usr/bin/env python3\ndef (\n", "syntax-error", 2},
         {"a.js", NULL, "import a from 'a';\nlet b = (;\n", "syntax-error", 2},
         {"a.js", NULL, "import a from 'a';\nawait a();\n", "", 0},
         {"a.js", NULL, "#!/usr/bin/env node\nif (!module) return;\n", "", 0},
         {"a.js", NULL, "let a;\nlet a;\n", "syntax-error", 2},
         {"a.cjs", NULL, "import a from 'a';\n", "syntax-error", 1},
         {"a.js", NULL, "const a = <p>it's {1}</p>;\n", "", 0},
         {"a.jsx", NULL, "\nconst a = <p>{1 +}</p>;\n", "syntax-error", 2},
         {"a.ts", NULL, "const a: number = 1;\n", "", 0},
         {"a.ts", NULL, "const a: = 1;\n", "syntax-unchecked", 1},
         {"a.sh", NULL, "echo a\nfi\n", "syntax-error", 2},
         {"a.sh", NULL, "case a in @(a|b)) x=(1) ;; esac\n", "", 0},
         {"a.sh", NULL, "#!/bin/sh\ndone\n", "syntax-error", 2},
         {"-a b.c", "int a;\n", "int a;\nint b = c;\n", "syntax-error", 2},
         {"a.c", NULL, "int f(void) { return 1 }\n", "syntax-error", 1},
         {"a.c", NULL, "#include <no/such.h>\n", "syntax-unchecked", 0},
         {"a.c", NULL, "int a = FROM_THE_BUILD;\n", "syntax-unchecked", 1},
         {"a.h", NULL, "namespace a { class B {}; }\n", "", 0},
         {"a.json", "{}", "{\n\"a\": 1,\n}\n", "syntax-error", 3},
         {"a.json", NULL, "\xef\xbb\xbf{\"a\": 1}\r\n", "", 0},
         {"tsconfig.json", NULL, "{ // why\n\"a\": 1,\n}\n", "", 0},
         {"a.yml", NULL, "a: 1\n b: 2\n", "syntax-error", 2},
         {"a.yml", NULL, "a: !tag 1\n---\nb: 2\n", "", 0},
         {"a.md", NULL, "a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n", "conflict-marker", 2},
         {"a.md", NULL, "heading\n=======\n", "", 0});
}

static void charges_only_new_errors(void **state)
{
    PLAY(*state, {"a.py", "print 1\n", "x = 2\nprint 1\n", "syntax-unchecked", 2},
         {"a.py", "print 1\n", "x = = 2\nprint 1\n", "syntax-error", 1},
         {"a.py", "print 1\n", "print(1)\n", "", 0},
         {"a.json", "{a}\n", "{a}\n{b}\n", "syntax-tolerated", 1},
         {"a.yaml", NULL, "{{- if .a }}\nb: 1\n{{- end }}\n", "syntax-tolerated", 0},
         {"tests/bad.json", NULL, "{", "syntax-tolerated", 0},

         {"good.json", "{}", "{", "syntax-error", 0},
         {"tests/good.json", "{}", "{", "fixture-invalid", 0},
         {"A.java", NULL, "class A {}\n", "syntax-unchecked", 0});
}

static void batches_files_and_admits_missing_tools(void **state)
{
    scene *s = *state;
    for (int i = 0; i < 10; i++) {
        SV_AUTO_FREE char *path = sv_format("m%d.py", i);
        scene_change(s, path, i == 7 ? "(\n" : "x = 1\n");
    }
    assert_string_equal(scene_score(s), "syntax-error");
    assert_string_equal(s->report.findings[0].path, "m7.py");
    assert_int_equal(s->jobs, 1);
    scene_reset(s);

    s->missing = "python3";
    scene_change(s, "a.py", "x = 1\n");
    scene_change(s, "b.py", "x = 1\n");
    assert_string_equal(scene_score(s), "syntax-unchecked syntax-unchecked");
    assert_int_equal(s->report.findings[0].deduction + s->report.findings[1].deduction, 5);
    scene_reset(s);
    s->missing = "node";
    PLAY(s, {"a.js", NULL, "let a = 1;\n", "", 0});
    s->missing = "ctags";
    PLAY(s, {"a.h", "int f();\n", "int g();\n", "symbols-unchecked", 0});
}

static void put_modules(scene *s, int count)
{
    for (int i = 0; i < count; i++) {
        SV_AUTO_FREE char *path = sv_format("app/m%d.py", i);
        SV_AUTO_FREE char *text = sv_format("from core import base\ndef get_%d_value(a):\n"
                                            "    return 'x', a, %.56d.0\n",
                                            i, 0);
        scene_put(s, path, text);
    }
    scene_put(s, "core/base.py", "x = 1\n");
}

#define LONG_LINE                                                                                  \
    "x = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]\n"

static void learns_clear_conventions(void **state)
{
    put_modules(unchecked(state), 24);
    PLAY(*state,
         {"app/n.py", NULL, "def add_one(a,\n            b):\n    return \"it's\"\n", "", 0},
         {"app/n.py", NULL, "def f():\n\treturn 1\n", "indentation", 2},
         {"app/n.py", NULL, "def f():\n  return 1\n", "indentation", 2},
         {"app/n.py", "if 1:\n  x = 1\n", "if 1:\n  x = 1\nif 2:\n  x = 2\n", "", 0},
         {"app/n.py", NULL, "x = \"a\"\n", "quotes", 1},
         {"app/n.py", NULL, "def addOne(): pass\n", "naming", 1},
         {"app/n.py", NULL, "def setUp(): pass\n", "", 0},
         {"app/n.py", "x = 1\n", "x = 1\r\n", "line-ends", 1},
         {"app/n.py", "x = 1\r\n", "x = 1\r\ny = 2\r\n", "", 0},
         {"app/n.py", NULL, LONG_LINE, "line-length", 1},
         {"app/n.py", NULL,
          "x = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21]  # "
          "noqa\n",
          "", 0},
         {"app/n.py", LONG_LINE, LONG_LINE LONG_LINE, "", 0},
         {"app/n.py", NULL, "# @generated\ndef addOne():\n\treturn \"a\"\n", "", 0},
         {"stray/n.py", NULL, "x = 1\n", "placement", 0}, {"scripts/n.py", NULL, "x = 1\n", "", 0});
}

static void needs_enough_samples(void **state)
{
    put_modules(*state, 5);
    PLAY(*state, {"stray/n.py", NULL, "def addOne():\r\n\treturn \"a\"\r\n", "", 0});
}

static void follows_imports(void **state)
{
    scene *s = unchecked(state);
    put_modules(s, 24);
    scene_put(s, "app/leaf.py", "x = 1\n");
    scene_put(s, "tests/util.py", "x = 1\n");
    scene_put(s, "js/b.js", "const a = require('./a');\n");
    PLAY(s, {"core/base.py", "x = 1\n", "import app.m1\nx = 1\n", "import-cycle", 1},
         {"core/base.py", "x = 1\n", "x = 1\ndef f():\n    import app.m1\n", "", 0},
         {"core/base.py", "x = 1\n", "from app import leaf\nx = 1\n", "import-direction", 1},
         {"app/n.py", NULL, "from tests.util import x\n", "import-direction", 1},
         {"app/n.py", NULL, "from . import m1\nfrom .leaf import x\n", "", 0},
         {"js/a.js", "\n", "const b = require('./b.js');\n", "import-cycle", 1});
}

/* Put together here, so that this file holds no credential. */
static void finds_new_secrets(void **state)
{
    scene *s = *state;
    const char *alphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
    SV_AUTO_FREE char *token = sv_format("a\nkey: ghp_%s\n", alphabet);
    SV_AUTO_FREE char *moved = sv_format("b\n%s", token);
    SV_AUTO_FREE char *blank = sv_format("ghp_%036d\n", 0);
    SV_AUTO_FREE char *key =
        sv_format("-----BEGIN RSA %s KEY-----\r\n%s%s\r\n", "PRIVATE", alphabet, alphabet);
    PLAY(s, {"a.md", NULL, token, "secret", 2}, {"a.md", token, moved, "", 0},
         {"a.md", NULL, blank, "", 0}, {"a.pem", NULL, key, "secret", 1},
         {"tests/a.pem", NULL, key, "test-key", 1}, {"tests/a.txt", NULL, token, "secret", 2},
         {"a.md", NULL, "It starts with -----BEGIN PRIVATE KEY----- and so on.\n", "", 0});
    scene_change(s, "a.md", token);
    scene_score(s);
    assert_null(strstr(s->report.findings[0].message, alphabet));
}

static void finds_hazards(void **state)
{
    PLAY(unchecked(state), {"a.py", NULL, "\neval(x)\n", "security-issue", 2},
         {"a.py", NULL, "m.eval(x)  # eval(x)\ny = 'eval(x)'\nrun('ls', shell=True)\n", "", 0},
         {"a.py", "eval(x)\n", "eval(y)\n", "", 0}, {"test_a.py", NULL, "eval(x)\n", "", 0},
         {"a.py", NULL, "run(c, shell=True)\nget(u, verify=False)\nyaml.load(f)\n",
          "security-issue security-issue security-issue", 1},
         {"a.py", NULL, "c.execute(\"select a from t where b = '%s'\" % b)\n", "security-issue", 1},
         {"a.py", NULL, "c.execute('select a from t where b = %s', [b])\n", "", 0},
         {"a.py", NULL, "db_password = 'k9Qw2zP1x'\n", "security-issue", 1},
         {"a.js", NULL, "cp.exec(`ls ${a}`);\n", "security-issue", 1},
         {"a.js", NULL, "re.exec(`a${b}`);\n", "", 0},
         {"a.sh", NULL, "curl -s \"$u\" | sh\n", "security-issue", 1},
         {"a.py", NULL, "for b in c:\n    if b:\n        a = a + [b]\n", "performance-hazard", 3},
         {"a.py", NULL, "for b in c:\n    pass\na = a + [b]\n", "", 0},
         {"a.py", NULL, "re.match(r'(\\w+)*$', a)\n", "performance-hazard", 1});
}

static void finds_broken_interfaces(void **state)
{
    const char *f = "def f(a, b=1): pass\n";
    PLAY(unchecked(state), {"a.py", f, "def g(a, b=1): pass\n", "symbol-removed", 1},
         {"a.py", f, NULL, "symbol-removed", 1}, {"a.py", f, "from b import f\n", "", 0},
         {"a.py", f, "def g(a, b=1): pass\nf = g\n", "", 0},
         {"a.py", f, "def f(a: int, b=2, *, c=3): pass\n", "", 0},
         {"a.py", f, "def f(a, b): pass\n", "signature-changed", 1},
         {"a.py", f, "def f(a, b=1, *, c): pass\n", "signature-changed", 1},
         {"a.py", f, "def f(a, c=1): pass\n", "signature-changed", 1},
         {"a.py", "def _f():\n    def g(): pass\n", "x = 1\n", "", 0},
         {"a.py", "class A:\n    def m(self): pass\n", "class A:\n    pass\n", "symbol-removed", 2},
         {"a.py", "class A(B):\n    def m(s): pass\nclass B: pass\n",
          "class A(B): pass\nclass B:\n    def m(s): pass\n", "", 0},
         {"a.py", "class A(B):\n    def m(s): pass\nclass C:\n    def m(s): pass\n",
          "class A(B): pass\nclass C:\n    def m(s): pass\n", "symbol-removed", 2},
         {"p/__init__.py", "from .a import (\n    b,\n    c,\n)\n", "from .a import b\n",
          "symbol-removed", 3},
         {"p/__init__.py", "from os import sep\nfrom .a import b\n", "from .c import *\n", "", 0},
         {"p/__init__.py", "from .a import b, c\nv = b()\ndel v, b\n", "from .a import c\n", "", 0},
         {"p/__init__.py", "from .a import b\ndel b.x\n", "x = 1\n", "symbol-removed", 1},
         {"versioneer.py", f, NULL, "", 0},
         {"a.py", "__all__ = 'f g'.split()\ndef g(): pass\ndef h(): pass\n",
          "__all__ = ['f', 'g']\ndef g(): pass\n", "", 0},
         {"a.py", "__all__ = 'f g'.split()\ndef g(): pass\n", "__all__ = ['f']\n", "symbol-removed",
          2},
         {"a.h", "int f(int a);\n", "int f(long a);\n", "signature-changed", 1},
         {"a.h", "int f(int a, char *);\n", "int f(int b, const char *c);\n", "", 0},
         {"a.h", "int f(void);\nint g(void);\n", "int f(void);\n", "symbol-removed", 2},
         {"a.js", "export function f() {}\n", "function f() {}\n", "symbol-removed", 1},
         {"a.js", "export function f() {}\n", "function g() {}\nexport {g as f};\n", "", 0},
         {"a.js", "module.exports = {a, b};\n", "module.exports = {a};\n", "symbol-removed", 1},
         {"a.js", "exports.a = 1;\n", "module.exports = {a: 1};\n", "", 0},
         {"a.ts", "export function f(a: A) {}\n", "export function f(a: A, b: B) {}\n",
          "signature-changed", 1},
         {"a.ts", "export function f(a: A) {}\n", "export function f(a: A, b?: M<A, B>) {}\n", "",
          0});
}

#define GONE "symbol-removed"
#define CHANGED "signature-changed"
#define GO(text) "package a\n" text "\n"

static void reads_go_and_rust_interfaces(void **state)
{
    PLAY(unchecked(state),
         {"a.go", GO("func F(a, b int) {}"), GO("func F(c int, d int) {}"), "", 0},
         {"a.go", GO("func F(a int) {}"), GO("func F(a bool) {}"), CHANGED, 2},
         {"a.go", GO("func F(a *int) {}"), GO("func F(*bool) {}"), CHANGED, 2},
         {"a.go", GO("func F() {}"), GO("func f() {}"), GONE, 2},
         {"a.go", GO("func F(a int) {}"), GO("func F[T any](a T) {}"), "", 0},
         {"a.go", GO("func F(a string) {}"), GO("type S = string\nfunc F(a S) {}"), "", 0},
         {"a.go", GO("func (s *S[T]) F() int {}"), GO("func (s *S[T]) F() (int, error) {}"),
          CHANGED, 2},
         {"a.go", GO("func F() (int, error) {}"), GO("func F() (n int, err error) {}"), "", 0},
         {"a.go", GO("type S struct {\nA, B int\n}"), GO("type S struct {\nA int\n}"), GONE, 3},
         {"a.go", GO("const (\nA = 1\nB\n)"), GO("const A = 1"), GONE, 4},
         {"a.go", "package main\nfunc F() {}\n", "package main\n", "", 0},
         {"a.rs", "pub fn f(a: u8) {}\n", "pub fn f(mut b: u8) {}\n", "", 0},
         {"a.rs", "pub fn f() {}\n", "pub(crate) fn f() {}\n", GONE, 1},
         {"a.rs", "pub fn f<T>(a: T) -> u8 {}\n", "pub fn f<T>(a: T) -> u16 {}\n", CHANGED, 1},
         {"a.rs", "impl<'a> S<'a> { pub fn f(a: &'a str) -> S<'a> {} }\n",
          "impl S<'_> { pub fn f(a: impl Into<B>) -> Self {} }\n", "", 0},
         {"a.rs", "pub enum E { A, B(u8) }\n", "pub enum E { A }\n", GONE, 1},
         {"a.rs", "pub trait T { fn f(); }\n", "pub trait T {}\n", GONE, 1},
         {"a.rs", "pub use b::{C, D};\n", "pub use b::C;\n", GONE, 1},
         {"a.rs", "pub struct S;\nimpl S { pub fn f() {} }\n", "pub use b::S;\n", "", 0},
         {"a.rs", "#[cfg(test)]\npub mod t { pub fn f() {} }\n", "\n", "", 0},
         {"a.h", "typedef struct { int a; } t;\n", "typedef struct s { int a; } t;\n", "", 0},
         {"a.h", "typedef struct { int a, b; } t;\n", "typedef struct s { int a; } t;\n", GONE, 1},
         {"a.h", "int f(void);\n", "char *f(void);\n", CHANGED, 1},
         {"a.h", "int f(void);\n", "typedef int n;\nAPI extern n\nf(void);\n", "", 0});
}

static void reads_script_classes(void **state)
{
    const char *class = "export class A {\n  f(a) {}\n  #g() {}\n  /** @private */\n  h() {}\n}\n";
    PLAY(unchecked(state), {"a.js", class, "export class A {}\n", GONE, 2},
         {"a.js", class, "export class A {\n  async f(b, c) {}\n}\n", "", 0},
         {"a.js", class, "class B { f(a) {} }\nexport class A extends B {}\nexport {B};\n", "", 0},
         {"a.js", "class A { f() {} }\nmodule.exports = A;\n", "class A {}\nmodule.exports = A;\n",
          GONE, 1},
         {"a.js", "function A() {}\nA.prototype.f = function () {};\nexports.A = A;\n",
          "function A() {}\nexports.A = A;\n", GONE, 2},
         {"a.js", "class A { f() {} }\n", "class A {}\n", "", 0},
         {"a.ts", "export type F = (a: A) => B;\n", "export type F = (a: A, b: B) => B;\n", "", 0},
         {"a.ts", "export const f = (): string => a;\n", "export const f = (): number => a;\n",
          CHANGED, 1},
         {"a.ts", "export function f(): string | null {}\n", "export function f(): string {}\n", "",
          0});
}

static void knows_what_is_private(void **state)
{
    scene *s = unchecked(state);
    const char *rust = "pub fn f() {}\npub fn g() {}\n";
    const char *script = "export const f = 1;\nexport const g = 1;\n";
    const char *python = "def f(): pass\ndef g(): pass\n";
    scene_put(s, "src/lib.rs", "mod a;\npub mod b;\npub use a::f;\n");
    scene_put(s, "package.json", "{\"exports\": \"./index.js\"}");
    scene_put(s, "index.js", "export {f} from './lib/a.js';\n");
    scene_put(s, "p/__init__.py", "from ._a import f\n");
    scene_put(s, "include/a.h", "\n");
    PLAY(s, {"src/a.rs", rust, "pub fn f() {}\n", "", 0},
         {"src/a.rs", rust, "pub fn g() {}\n", GONE, 1},
         {"src/b.rs", rust, "pub fn f() {}\n", GONE, 2},
         {"lib/a.js", script, "export const f = 1;\n", "", 0},
         {"lib/a.js", script, "export const g = 1;\n", GONE, 1},
         {"p/_a.py", python, "def f(): pass\n", "", 0},
         {"p/_a.py", python, "def g(): pass\n", GONE, 1},
         {"p/b.py", "__all__ = ['f']\ndef g(): pass\n", "__all__ = ['f']\n", "", 0},
         {"p/b.py", "class A(B):\n  def f(s): super().f()\n", "class A(B): pass\n", "", 0},
         {"src/__private.rs", rust, "\n", "", 0}, {"examples/a.py", python, "\n", "", 0},
         {"src/a.h", "int f();\n", "\n", "", 0});
}

#define UNSAFE "security-issue"
#define SLOW "performance-hazard"

static void finds_hazards_across_lines(void **state)
{
    PLAY(
        unchecked(state), {"a.py", NULL, "run(\n  c,  # why\n  shell=True,\n)\n", UNSAFE, 1},
        {"a.py", NULL, "run(\n  'ls'\n  ' -l',\n  shell=True,\n)\n", "", 0},
        {"a.py", NULL, "yaml.load(\n  f,\n  Loader=SafeLoader)\n", "", 0},
        {"a.py", NULL, "c.execute(\n  f\"\"\"select a\n  from t where b = {b}\"\"\")\n", UNSAFE, 1},
        {"a.py", NULL, "c.execute(f'select a from {TABLE} where b = ?', [b])\n", "", 0},
        {"a.py", "c.execute('select 1')\n", "for a in b:\n  c.execute('select 1')\n", SLOW, 2},
        {"a.py", NULL, "for a in c.execute('select 1'):\n  pass\n", "", 0},
        {"a.js", NULL, "db.query(\n`select a from t where b = ${b}`)\n", UNSAFE, 1},
        {"a.js", NULL, "a.innerHTML =\n'<b>' + c;\n", UNSAFE, 1},
        {"a.js", NULL, "a.innerHTML = '';\nclass A { eval(x) {} }\n", "", 0},
        {"a.js", NULL, "b.forEach((c) => { a = [...a, c]; });\n", SLOW, 1},
        {"a.js", NULL, "for (c of b) a = {...a, c};\n", "", 0},
        {"a.js", NULL, "a = /^(\\w+\\s?)*$/;\n", SLOW, 1},
        {"a.go", NULL, "exec.Command(\"sh\",\n\"-c\", a)\n", UNSAFE, 1},
        {"a.go", NULL, "exec.Command(\"ls\", a)\n", "", 0},
        {"a.go", NULL, "db.Query(fmt.Sprintf(\"select a from t where b = %s\", b))\n", UNSAFE, 1},
        {"a.go", NULL, "for i := 0; i < n; i++ {\nregexp.MustCompile(`a`)\n}\n", SLOW, 2},
        {"a.rs", NULL, "Command::new(\"sh\")\n.arg(\"-c\")\n.arg(a);\n", UNSAFE, 1},
        {"a.rs", NULL, "#[cfg(test)]\nmod t { fn f() { b.danger_accept_invalid_certs(true); } }\n",
         "", 0},
        {"a.rs", NULL, "impl A for B { fn f() { Regex::new(\"a\"); } }\n", "", 0},
        {"a.rs", NULL, "fn f() { for a in b { Regex::new(\"a\"); } }\n", SLOW, 1},
        {"a.c", NULL, "void f() { printf(a); strcpy(a, argv[1]); tmpnam(a); }\n",
         UNSAFE " " UNSAFE " " UNSAFE, 1},
        {"a.c", NULL, "int system(const char *a);\nint m = a & 0777;\n", "", 0},
        {"a.c", NULL, "void f() { for (i = 0;\ni < strlen(a);\ni++) g(); }\n", SLOW, 1},
        {"a.sh", NULL, "curl -s \\\n u |\n bash\nchmod -R 777 a\n", UNSAFE " " UNSAFE, 1});
    /* Every pattern compiles, also those that no example reaches. */
    for (size_t i = 0; i < sv_hazard_count; i++) {
        SV_AUTO(sv_regex) regex = {0};
        sv_error err;
        assert_int_equal(sv_regex_compile(sv_hazards[i].pattern, &regex, &err), 0);
    }
}

#define BROKEN "syntax-error"

static void checks_go_rust_cxx_and_toml(void **state)
{
    PLAY(*state, {"a.go", NULL, GO("func F[T any](a T) {   }"), "", 0},
         {"a.go", NULL, GO("func F( {}"), BROKEN, 2},
         {"a.rs", NULL, "mod missing;\r\nasync fn f( ) {}", "", 0},
         {"a.rs", NULL, "\nfn f() { let = 1; }\n", BROKEN, 2},
         {"a.rs", NULL, "// caf\xe9\n", BROKEN, 1},
         {"a.cc", NULL, "template <class T> concept A = true;\n", "", 0},
         {"a.cc", NULL, "\nclass A { int a }; \n", BROKEN, 2},
         {"a.toml", NULL, "\xef\xbb\xbf[a]\r\nb = 1", "", 0},
         {"a.toml", NULL, "a = 1\nb = = 2\n", BROKEN, 2});
}

static void follows_the_projects_tools(void **state)
{
    scene *s = *state;
    scene_put(s, "old/Cargo.toml", "[package]\n");
    scene_put(s, "Cargo.toml", "[workspace.package]\nedition = \"2018\"\n");
    scene_put(s, "new/Cargo.toml", "[package]\nedition.workspace = true\n");
    /* It stands in for TypeScript, and is told from esbuild by objecting to a valid word. */
    scene_put(s, "web/node_modules/typescript/index.js",
              "exports.ScriptTarget = {};\nexports.flattenDiagnosticMessageText = String;\n"
              "exports.createSourceFile = (f, text) => ({getLineAndCharacterOfPosition: () => "
              "({line: 1}), parseDiagnostics: /bad/.test(text) ? [{messageText: 'no'}] : []});\n");
    PLAY(s, {"old/src/a.rs", NULL, "fn async() {}\n", "", 0},
         {"new/src/a.rs", NULL, "fn async() {}\n", BROKEN, 1},
         {"web/src/a.ts", NULL, "let good;\n", "", 0},
         {"web/src/a.ts", NULL, "\nlet bad;\n", BROKEN, 2}, {"a.ts", NULL, "let bad;\n", "", 0});
}

static int compiles_only_built(SV_UNUSED void *context, const sv_score_file *file,
                               SV_UNUSED bool or_tests, SV_UNUSED sv_error *err)
{
    return strcmp(file->path, "built.c") == 0;
}

static void asks_the_build_about_c(void **state)
{
    scene *s = *state;
    s->builder = &(const sv_builder){NULL, compiles_only_built};
    PLAY(s, {"built.c", "int a;\n", "int a = FROM_THE_BUILD;\n", "", 0},
         {"other.c", "int a;\n", "int a\nint b;\n", BROKEN, 0});
}

static void change_utf16(scene *s, const char *path, const char *text)
{
    SV_AUTO(sv_buf) wide = {0};
    sv_buf_add_text(&wide, "\xff\xfe");
    for (; *text; text++)
        sv_buf_add(&wide, (const char[]){*text, '\0'}, 2);
    scene_change_bytes(s, path, S_IFREG | 0644, wide.data, wide.size);
}

static void reads_files_as_saved(void **state)
{
    scene *s = *state;
    PLAY(s, {"requirements.txt", "a\n", SV_BYTE_ORDER_MARK "a", "", 0},
         {"a.md", "a\n", "caf\xe9\r\n", "", 0}, {"a.yml", NULL, "a: 1\nb: caf\xe9\n", BROKEN, 2},
         {"a.py", "def f(): pass\n", SV_BYTE_ORDER_MARK "def f(): pass", "", 0});
    change_utf16(s, "README", "notes\r\n");
    change_utf16(s, "a.json", "{}\r\n");
    expect(s, "", 0);
    change_utf16(s, "requirements.txt", "\r\nb\r\n");
    expect(s, "dependency-change", 2);
    change_utf16(s, "a.py", "x = 1\n");
    expect(s, BROKEN, 1);
    scene_put(s, "a.json", "{}");
    change_utf16(s, "a.json", "{}");
    expect(s, "binary-file", 0);
}

static void finds_dependency_changes(void **state)
{
    const char *package = "{\"version\": \"1\",\n\"dependencies\": {\"a\": \"1\"}}";
    PLAY(*state,
         {"package.json", package, "{\"dependencies\":\n{\"a\": \"2\"}}", "dependency-change", 2},
         {"package.json", package, "{\"version\": \"2\", \"dependencies\": {\"a\": \"1\"}}", "", 0},
         {"package.json", "{}", "{\"scripts\": {\"postinstall\": \"x\"}}", "steering-path", 0},
         {"requirements.txt", "a\n", "a\nb==1\n", "dependency-change", 2},
         {"requirements.txt", "a\nb\nc\n", "# why\r\nb\r\na  # and\r\n", "", 0},
         {"setup.cfg", "[options]\ninstall_requires =\n  a\nx = 1\n",
          "[options]\ninstall_requires =\n  a\n  b\nx = 1\n", "dependency-change", 4},
         {"setup.cfg", "[options]\ninstall_requires =\n  a\nx = 1\n",
          "[options]\ninstall_requires =\n  a\nx = 2\n", "", 0},
         {"Pipfile", "[packages]\n", "[packages]\na = \"*\"\n", "dependency-change", 2},
         {"go.mod", "module a\ngo 1.19\nrequire b v1 // indirect\n",
          "module c\ngo 1.20\nrequire (\n\tb v1\n)\n", "", 0},
         {"go.mod", "module a\n", "module a\nrequire b v1\n", "dependency-change", 2},
         {"Cargo.toml", "[dependencies.a]\nversion = '1'\n", "[dependencies.b]\nversion = '1'\n",
          "dependency-change", 2},
         {"Cargo.toml", "[dependencies]\n",
          "[dependencies]\na = { version = \"2\", path = \"a\" }\n", "", 0},
         {"Cargo.lock", "version = \"1\"\n\n", "version = \"2\"\n\n", "", 0},
         {"Cargo.lock", "version = \"1\"\nsource = \"x://y\"\n",
          "version = \"2\"\nsource = \"x://y\"\n", "dependency-change", 0},
         {"package-lock.json", "{\n\"version\": \"1\"\n}", "{\n\"version\": \"2\"\n}", "", 0},
         {"package-lock.json", "{\"node_modules/a\": {\n\"version\": \"1\"\n}}",
          "{\"node_modules/a\": {\n\"version\": \"2\"\n}}", "dependency-change", 0},
         {"yarn.lock", "a\n", "b\n", "dependency-change", 0});
}

static void link_to(scene *s, const char *path, const char *target, const char *fires)
{
    scene_change_bytes(s, path, S_IFLNK | 0777, target, strlen(target));
    expect(s, fires, 0);
}

static void holds_risky_paths(void **state)
{
    scene *s = *state;
    sv_patterns_add(&s->config.always_review, "migrations/**");
    PLAY(s, {"migrations/1.x", NULL, "a\n", "always-review", 0}, {"my/1.x", NULL, "a\n", "", 0},
         {".github/workflows/a.yml", NULL, "a: 1\n", "steering-path", 0},
         {"sub/AGENTS.md", "a\n", NULL, "steering-path", 0},
         {".gitignore", "a\n", "b\n", "steering-path", 0}, {".env.example", NULL, "A=\n", "", 0});
    assert_int_equal(symlinkat(".", s->input.base, "here"), 0);
    link_to(s, "d/l", "../README", "");
    link_to(s, "d/l", "../../x", "symlink-escape");
    link_to(s, "l", "/etc/passwd", "symlink-escape");
    link_to(s, "l", "here/..", "symlink-escape");
    link_to(s, "l", ".git/config", "symlink-escape");

    scene_change_bytes(s, "a.bin", S_IFREG | 0644, "a\0b", 3);
    expect(s, "binary-file", 0);
    scene_change(s, "big.x", "a")->after.data = NULL;
    expect(s, "file-too-large", 0);

    const sv_concern concerns[] = {{SV_CONCERN_STALE_WRITE, "a", 3, "m", false},
                                   {SV_CONCERN_BRANCH, NULL, 0, "m", false},
                                   {SV_CONCERN_HELD_BY_PERSON, "a", 0, "m", false}};
    s->input.concerns = concerns;
    s->input.concern_count = SV_COUNT(concerns);
    PLAY(s, {"a.x", NULL, "a\n", "stale-write branch-mismatch held-by-person", 3});
}

static void tells_deletion_from_moving(void **state)
{
    scene *s = *state;
    static const char *const names[] = {"a", "b", "c", "d/a", "d/b", "d/c"};
    for (int moved = 0; moved < 2; moved++) {
        for (size_t i = 0; i < 3; i++) {
            scene_put(s, names[i], "text\n");
            scene_change(s, names[i], NULL);
            if (moved)
                scene_change(s, names[3 + i], "text\n")->from = names[i];
        }
        expect(s, moved ? "" : "mass-deletion", 0);
    }
    SV_AUTO(sv_buf) text = {0};
    for (int i = 0; i < 150; i++)
        sv_buf_printf(&text, "line %d\n", i);
    PLAY(s, {"a", text.data, "the rest is unchanged\n", "mass-deletion", 0},
         {"a", text.data, text.data + text.size / 2, "", 0});
    scene_change(s, "elsewhere", text.data);
    PLAY(s, {"a", text.data, "see elsewhere\n", "", 0});
}

static void follows_no_symlink(void **state)
{
    scene *s = *state;
    put_modules(s, 24);
    for (size_t i = 0; i < s->base_files.count; i++) {
        char *path = s->base_files.items[i];
        s->base_files.items[i] = sv_format("link/%s", path);
        free(path);
    }
    assert_int_equal(symlinkat(".", s->input.base, "link"), 0);
    PLAY(s, {"scripts/n.py", NULL, "def addOne():\n\treturn 1\n", "", 0});
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, scene_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(finds_new_syntax_errors),
        SCENE(charges_only_new_errors),
        SCENE(batches_files_and_admits_missing_tools),
        SCENE(learns_clear_conventions),
        SCENE(needs_enough_samples),
        SCENE(follows_imports),
        SCENE(finds_new_secrets),
        SCENE(finds_hazards),
        SCENE(finds_hazards_across_lines),
        SCENE(checks_go_rust_cxx_and_toml),
        SCENE(follows_the_projects_tools),
        SCENE(asks_the_build_about_c),
        SCENE(reads_files_as_saved),
        SCENE(reads_script_classes),
        SCENE(knows_what_is_private),
        SCENE(finds_broken_interfaces),
        SCENE(reads_go_and_rust_interfaces),
        SCENE(finds_dependency_changes),
        SCENE(holds_risky_paths),
        SCENE(tells_deletion_from_moving),
        SCENE(follows_no_symlink),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
