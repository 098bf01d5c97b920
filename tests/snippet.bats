#!/usr/bin/env bats
# `exec` and `validate` in each language. The limits and the isolation are in strict.bats.
# shellcheck disable=SC2016,SC2028 # snippets and JSON have their own variables and escapes
# shellcheck disable=SC2030,SC2031,SC2154 # `run` sets output and stderr

load helpers

# snippet LANG CODE [OPTION...], where CODE may have printf's escapes.
snippet() {
    printf '%b' "$2" >code
    run sentvibe exec --json --timeout-ms 60000 --lang "$1" "${@:3}" code
}

prints() {
    assert_status 0
    assert_json '.success and .verdict == "ok" and .exitCode == 0 and .error == ""'
    assert_equal "$(jq -r .output <<<"$output")" "$1"
}

# fails VERDICT PART...
fails() {
    local part error
    assert_status 1
    assert_json "(.success | not) and .verdict == \"$1\" and (.verdict != \"syntax\" or .output == \"\")"
    error=$(jq -r .error <<<"$output")
    for part in "${@:2}"; do
        assert_contains "$error" "$part"
    done
    [[ ! $error =~ runner\.js|node:|sitecustomize|crash\.c|stack\.go|/runtime/|/tmp/ ]] ||
        fail "not only the snippet's own frames:" "$error"
}

overflows() {
    fails error "$@"
    assert_json '.limit == "stack"'
}

@test "python" {
    echo 10 >in
    snippet python '\xef\xbb\xbf#!/usr/bin/python3\r\nprint(sum(range(int(input()) + 1)), "é")\r\n' --input in
    prints "55 é"
    snippet python 'print(1)\nif True\n'
    fails syntax 'File "snippet.py", line 2'
    snippet python 'def f():\n    1 / 0\nprint(1)\nf()\n'
    fails error 'File "snippet.py", line 2, in f' ZeroDivisionError
    assert_json '.output == "1\n" and .exitCode == 1 and .limit == null'
    snippet python 'def f(): g()\ndef g(): f()\nf()\n'
    overflows 'snippet.py'
    [[ ! -e $STATE ]]
}

@test "javascript" {
    printf 'a\r\n\nb\nc' >in
    snippet js '#!/usr/bin/env node\nconsole.log([readLine(), readLine(), readInput(), readLine()])' --input in
    prints "[ 'a', '', 'b\\nc', null ]"
    snippet javascript 'console.log(1)\nlet x = ;\n'
    fails syntax snippet.js:2
    snippet javascript 'await 0 }); console.log(1); (async () => {'
    fails syntax snippet.js:1
    snippet javascript 'function f() {\n  new URL("x")\n}\nf()\n'
    fails error "at f (snippet.js:2:3)"
    snippet javascript 'function f() { f() }\nf()\n'
    overflows snippet.js:1
}

@test "javascript waits for timers and promises, and loses no output" {
    snippet js 'setTimeout(console.log, 0, 2); console.log(1)
        await (new Promise((done) => setTimeout(done, 5))); console.log(3)'
    prints $'1\n2\n3'
    snippet js 'console.log("x".repeat(200000))\nPromise.reject(new Error("late"))' --output-kb 256
    fails error "Error: late" snippet.js:2
    assert_json '.output | length == 200001'
    snippet js 'await new Promise(() => {})'
    fails error "nothing can settle"
}

@test "javascript has no way to Node's interfaces" {
    snippet js 'console.log(...new Set([typeof fetch, typeof XMLHttpRequest, typeof WebSocket,
            typeof eval, typeof Function, typeof require, typeof process, typeof __dirname,
            typeof __filename, typeof module]))
        const tries = [() => {}, async () => {}, function* () {}, console.log, setTimeout, readLine]
        console.log(...new Set(tries.map((f) => {
            try { return f.constructor("return 1") } catch (error) { return error.name }
        })))
        console.log(await import("fs").catch(() => "refused"))'
    prints $'undefined\nEvalError\nrefused'
}

@test "c" {
    echo 16 >in
    snippet c '#!/usr/bin/tcc -run\n#include <math.h>\n#include <stdio.h>
        int main(void) { double x; scanf("%lf", &x); printf("%g", sqrt(x)); }' --input in
    prints 4
    snippet c 'int main(void) {\n  return x;\n}\n'
    fails syntax snippet.c:2
    snippet c '#include <stdio.h>\nint f(int *p) {\n  return *p;\n}
        int main(void) { printf("so far"); return f(0); }'
    fails error "at f (snippet.c:3)" "signal 11"
    assert_json '.output == "so far" and .exitCode == 139 and .limit == null'
    snippet c 'int f(int n) { return f(n + 1); }\nint main(void) { return f(0); }'
    overflows "at f (snippet.c:1)"
}

@test "go has a cache that only the compiler sees" {
    local cache=$HOME/.cache/sentvibe/snippets/go
    snippet go 'package main\nimport "os"\nfunc main() {
        if _, err := os.Stat("'"$cache"'"); err != nil { os.Stdout.WriteString("hidden") } }'
    prints hidden
    [[ -n $(find "$cache" -name '*-d') ]]
}

@test "go" {
    local cache=$HOME/.cache/sentvibe/snippets/go
    snippet go 'package main\nimport _ "embed"\n//go:embed '"${cache#/tmp/}"'/README
        var text string\nfunc main() { print(text) }'
    fails syntax snippet.go:3
    snippet go 'package main\nfunc f(a []int) {\n\t_ = a[3]\n}\nfunc main() { f(nil) }'
    fails error "index out of range" "at main.f (snippet.go:3)"
    snippet go 'package main\nfunc f() { f() }\nfunc main() { f() }'
    overflows "at main.f (snippet.go:2)"
}

@test "shell" {
    echo you >in
    snippet sh 'read -r name\r\necho "hello $name"\r\n' --input in
    prints "hello you"
    snippet sh '#!/usr/bin/env bash\nwords=(a b)\necho "${words[1]}"'
    prints b
    snippet sh 'echo 1\nif true; then )\n'
    fails syntax "snippet.sh: " "2: "
    local stray
    for stray in '}' 'esac' ';;' '"' '('; do
        snippet sh "echo 1\n$stray\necho 2\n"
        fails syntax "snippet.sh: "
        assert_json '.output == ""'
    done
    snippet sh '#!/bin/sh\nalias say=echo\nsay 1\n'
    prints 1
    snippet sh 'cat <<END\n1\n'
    prints 1
    snippet sh 'echo 1 # no line end'
    prints 1
    snippet sh 'true\nno-such-program\n'
    fails error "2: no-such-program"
    assert_json '.exitCode == 127'
    snippet sh 'f() { f; }\nf\n'
    overflows
}

@test "a snippet that has run never gets the verdict syntax" {
    snippet python 'compile("if", "snippet.py", "exec")'
    fails error SyntaxError
    snippet js 'JSON.parse("{")'
    fails error SyntaxError
    snippet sh 'echo "if" >snippet.sh; exec sh snippet.sh'
    fails error "yntax error"
}

@test "length and encoding are checked first" {
    printf 'echo é\r\n' | iconv -t UTF-16 >wide
    run sentvibe exec --lang sh wide
    assert_equal "$output" é
    snippet sh 'echo 1\necho \xe9\n'
    fails syntax "snippet.sh:2: " UTF-8
    head -c 1048576 /dev/zero | tr '\0' '#' >long
    sentvibe exec --lang sh long
    echo >>long
    run sentvibe exec --lang sh long
    assert_status 2
    assert_contains "$output" "the limit is 1 MiB"
}

@test "output is exact in a pipe, escaped on a terminal, and valid in JSON" {
    snippet sh 'printf "a\\\\0\\\\377\\\\033[2J"'
    assert_json '.output == "a\ufffd\ufffd\u001b[2J" and .outputHex == "6100ff1b5b324a"'
    sentvibe exec --lang sh - <code | cmp - <(printf 'a\0\377\033[2J')
    run limited script -qec "sentvibe exec --lang sh code" /dev/null </dev/null
    assert_contains "$output" '\x1b[2J'
    run --separate-stderr sentvibe exec --lang sh --input - <(echo 'cat; echo oops >&2; exit 7') <<<in
    assert_status 1
    assert_equal "$output" in
    assert_equal "$stderr" $'oops\nsentvibe: error: the snippet exited with status 7'
}

@test "bad usage and a missing runtime are exit 2, with the cause" {
    local words part
    touch code
    while IFS='|' read -r words part; do
        # shellcheck disable=SC2086 # several words
        run sentvibe $words </dev/null
        assert_status 2
        assert_contains "$output" "$part"
    done <<'END'
exec code|--lang is missing
exec --lang cobol code|choose one of python, javascript, go, c, sh
exec --lang sh|name the snippet's file
exec --lang sh absent|cannot read absent
exec --lang sh --input - -|cannot both be standard input
exec --lang sh --timeout-ms 0 code|--timeout-ms must be from 1
validate --lang sh code|--cases is missing
validate --lang sh --cases code code|code: the list has no cases
END
    run limited env PATH="$PROJECT" "$SENTVIBE" exec --lang go code
    assert_status 2
    assert_contains "$output" "go is not installed"
}

@test "a compiler that does not work is not the snippet's fault" {
    mkdir "$HOME/bin"
    cp /bin/false "$HOME/bin/cc"
    PATH=$HOME/bin:$PATH snippet c 'int main(void) {}'
    assert_status 125
    assert_contains "$output" "does not work in the jail"
}

# Installs a stand-in for Python in DIR, and the shims directory of ROOT.
install_behind_shim() {
    mkdir -p "$1/shims" "$1/$2/bin"
    cp /bin/true "$1/$2/bin/python3"
    printf '#!/bin/sh\ntouch "%s/shim-ran"\n' "$TEST_DIR" >"$1/shims/python3"
    chmod +x "$1/shims/python3"
}

python_is() {
    run limited env PATH="$1/shims:/usr/bin" "$SENTVIBE" exec --languages --json
    assert_equal "$(jq -r '.languages[0].path' <<<"$output")" "$2"
    [[ ! -e $TEST_DIR/shim-ran ]]
}

@test "a version manager's choice is followed without running its shim" {
    unset PYENV_VERSION ASDF_PYTHON_VERSION
    for version in 3.8.1 3.12.9 3.12.10; do
        install_behind_shim "$HOME/.pyenv" "versions/$version"
    done
    echo 3.8.1 >"$HOME/.pyenv/version"
    python_is "$HOME/.pyenv" "$HOME/.pyenv/versions/3.8.1/bin/python3"
    printf '# ours\r\n3.12\r\n' >.python-version
    python_is "$HOME/.pyenv" "$HOME/.pyenv/versions/3.12.10/bin/python3"

    install_behind_shim "$HOME/.asdf" installs/python/3.9.2
    printf 'nodejs 20\npython 3.9.2\n' >.tool-versions
    python_is "$HOME/.asdf" "$HOME/.asdf/installs/python/3.9.2/bin/python3"

    echo ../../.asdf/installs/python/3.9.2 >.python-version
    python_is "$HOME/.pyenv" "$(realpath /usr/bin/python3)"
    assert_json '.languages[0].version | test("^3\\.[0-9]+")'
}

@test "a virtual environment's packages show, and the project around it does not" {
    python3 -m venv --without-pip .venv
    echo 'value = 42' >"$(echo .venv/lib/python3*/site-packages)/mine.py"
    touch secret
    PATH=$PROJECT/.venv/bin:$PATH snippet python \
        "import mine, os; print(mine.value, os.path.exists('$PROJECT/secret'))"
    prints "42 False"
}

@test "validate runs each case in a fresh jail" {
    echo 'read -r n; [ ! -e seen ] || exit 9; : >seen
        case $n in slow) sleep 60 ;; bad) echo 0; exit 3 ;; *) echo "$((n * 2))  " ;; esac' >code
    echo '[{"id": "t1", "name": "ten", "input": "10\n", "expected": "20\n"},
           {"input": "2", "expected": "4"}]' | iconv -t UTF-16 >cases
    run sentvibe validate --json --lang sh --cases cases code
    assert_status 0
    assert_json '.passed and .score == 100 and (.testResults[0] | del(.timeMs)) == {testId: "t1",
        name: "ten", passed: true, expected: "20\n", actual: "20  \n", verdict: "ok"}'

    echo '[{"input": "1", "expected": "2"}, {"name": "wrong", "input": "1", "expected": "3"},
           {"input": "bad", "expected": "0"}]' >cases
    run sentvibe validate --json --lang sh --cases cases code
    assert_status 1
    assert_json '(.passed | not) and .score == 33 and
        [.testResults[] | [.passed, has("error")]] == [[true, false], [false, false], [false, true]]'
    run sentvibe validate --lang sh --cases cases code
    assert_contains "$output" $'line 1 differs\n      expected  3\n      actual    2'
    assert_contains "$output" "1 of 3 cases passed: score 33"

    run sentvibe validate --json --lang sh --timeout-ms 50 --cases - code \
        <<<'[{"input": "slow", "expected": ""}]'
    assert_json '.score == 0 and (.testResults[0] | .verdict == "timeout" and (.error | test("50 ms")))'
}

@test "validate compiles once, and fails every case of a snippet that is not valid" {
    echo '[{"input": "wait", "expected": ""}, {"expected": ""}]' >cases
    printf '%s\n' '#include <stdio.h>' '#include <unistd.h>' \
        'int main(void) { puts(__TIME__); sleep(getchar() != EOF); }' >code
    run sentvibe validate --json --timeout-ms 60000 --lang c --cases cases code
    assert_json '[.testResults[].actual] | length == 2 and .[0] == .[1] and (.[0] | test(":"))'
    echo 'if' >code
    run sentvibe validate --json --lang python --cases cases code
    assert_status 1
    assert_json '.score == 0 and all(.testResults[]; .verdict == "syntax" and (.error | test("line 1")))'
}

@test "as an ordinary user" {
    rerun_file_as_user
}
