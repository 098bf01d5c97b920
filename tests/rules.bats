#!/usr/bin/env bats
# The rules that read source, with their checkers in the real jail. tests/unit/rules.c has each
# rule's hits and near misses.

load helpers

score_after() {
    sentvibe run --no-gate -- sh -c "$1"
    run --separate-stderr sentvibe score --json
}

@test "each checker finds its error, and passes the file beside it" {
    score_after '
        printf "x = 1\n" >good.py;             printf "x = 1\nreturn\n" >bad.py
        printf "export let a;\n" >good.js;     printf "export let a;\nlet (;\n" >bad.js
        printf "let a = <b/>;\n" >good.jsx;    printf "\nlet a = <b>{+}</b>;\n" >bad.jsx
        printf "echo a\n" >good.sh;            printf "echo a\nfi\n" >bad.sh
        printf "package a\n" >good.go;         printf "package a\nfunc (}\n" >bad.go
        printf "a = 1\n" >good.toml;           printf "a = 1\nb = =\n" >bad.toml
        printf "{}\n" >good.json;              printf "{\n,}\n" >bad.json'
    assert_status 1
    assert_json '.score <= 49'
    assert_json '[.findings[] | select(.component == "syntaxValidation") | "\(.rule) \(.path):\(.line)"] | sort ==
        (["go", "js", "json", "jsx", "py", "sh", "toml"] | map("syntax-error bad.\(.):2"))'
}

@test "rustfmt finds its error in the jail" {
    score_after 'printf "fn f() {}\n" >good.rs; printf "\nfn f() { let = 1; }\n" >bad.rs'
    assert_json '[.findings[] | select(.component == "syntaxValidation") | [.rule, .path, .line]] ==
        [["syntax-error", "bad.rs", 2]]'
}

@test "C is checked with the project's headers" {
    printf 'typedef int count;\n' >count.h
    printf '#include "count.h"\ncount a;\n' | tee good.c >bad.c
    score_after 'echo "count b;" >>good.c; echo "count b" >>bad.c'
    assert_json '[.findings[] | select(.component == "syntaxValidation") | [.rule, .path]] ==
        [["syntax-error", "bad.c"]]'
}

@test "a build vouches only for the C that it compiles" {
    printf 'int a;\n' | tee built.c >other.c
    mkdir -p .sentvibe
    echo '{"checks": {"build": "cc -DFLAG=1 -c built.c"}}' >.sentvibe/config.json
    score_after 'echo "int b = FLAG;" >>built.c; echo "int b" >>other.c; echo "puts 1" >a.rb'
    assert_json '[.findings[] | select(.component == "syntaxValidation") | [.rule, .path]] ==
        [["syntax-error", "other.c"]]'
}

@test "tests vouch for a header that only they compile" {
    echo 'void take(va_list list);' | tee helper.h >unused.h
    printf '#include <stdarg.h>\n#include "helper.h"\nint main(void) { return 0; }\n' >check.c
    configure '{"checks": {"unit": "cc check.c -o /tmp/check && /tmp/check"}}'
    score_after 'echo "void give(va_list list);" | tee -a helper.h >>unused.h'
    assert_json '[.findings[] | select(.component == "syntaxValidation") | [.rule, .path]] ==
        [["syntax-unchecked", "unused.h"]]'
}

@test "another language is unchecked until its tests pass" {
    score_after 'echo "puts 1" >a.rb'
    assert_json 'any(.findings[]; .rule == "syntax-unchecked")'
    mkdir -p .sentvibe
    echo '{"checks": {"unit": "echo 1..1; echo ok 1"}}' >.sentvibe/config.json
    run --separate-stderr sentvibe score --json
    assert_json '.components.syntaxValidation == 20'
}

@test "the project's files cannot switch a checker off" {
    mkdir .ctags.d
    printf -- '--languages=-all\n' >.ctags.d/off.ctags
    printf 'raise SystemExit\n' >py_compile.py
    printf 'int kept();\nint gone();\n' >lib.h
    score_after 'echo "int kept();" >lib.h; echo "(" >bad.py'
    assert_json 'any(.findings[]; .rule == "symbol-removed" and (.message | endswith(": gone")))'
    assert_json '[.findings[] | select(.side == "before") | .rule] == ["symbol-removed"]'
    assert_json '[.runs[0].results[] | select(.ruleId == "symbol-removed").properties.scope] == ["file"]' \
        "$(sentvibe score --sarif - 2>/dev/null)"
    assert_json 'any(.findings[]; .rule == "syntax-error" and .path == "bad.py")'
}

@test "a change cannot remove the decision that it contradicts" {
    sentvibe memory add --forbid 'simply' --in '*.md' 'Nothing is simple'
    score_after 'echo "simply run it" >guide.md; rm .sentvibe/memory.json'
    assert_json 'any(.findings[]; .rule == "decision-contradicted" and .path == "guide.md")'
    assert_json 'any(.findings[]; .rule == "steering-path")'
}

@test "as an ordinary user" {
    rerun_file_as_user 'checker'
}
