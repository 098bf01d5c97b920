#!/usr/bin/env bats
#
# Every runner and checker through the real gate. It takes minutes, so it needs
# SENTVIBE_TEST_RUNNERS=1. SENTVIBE_TEST_TOOLS may list directories with ruff, pyright,
# golangci-lint and cargo-clippy.
# shellcheck disable=SC2016 # edits are expanded by the shell that runs them

load helpers
load runners

setup() {
    [[ -n ${SENTVIBE_TEST_RUNNERS:-} ]] || skip "set SENTVIBE_TEST_RUNNERS=1"
    common_setup
    PATH=${SENTVIBE_TEST_TOOLS:+$SENTVIBE_TEST_TOOLS:}$PATH
}

use_project() {
    use_fixture "runners/$1"
    [[ ! -e package.json ]] || cp -al "$(node_modules)" . 2>/dev/null || cp -af "$(node_modules)" .
}

need() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# judges FIXTURE SOURCE FAILED QUIT: QUIT is a sed command that makes the source exit with 0.
judges() {
    use_project "$1"
    score_edit "$BREAK"
    assert_json ".score == 69 and any(.checks[]; .name == \"unit\" and .failed == $3)"
    assert_init_changes_nothing
    score_afresh "sed -i 's/n \\* 2/n + n/' $2"
    assert_json '.score >= 95 and all(.checks[]; .result == "passed")'
    score_afresh "sed -i '$4' $2"
    assert_json '.score <= 69'
}

# objects KIND COMMAND FILE EDIT
objects() {
    score_edit "$4"
    assert_json "any(.checks[]; .name == \"$1\" and .result == \"failed\" and (.command | startswith(\"$2\")))"
    assert_json "any(.findings[]; .rule == \"$1-failed\" and .path == \"$3\" and .line > 0)"
    assert_json '.score < 95 and all(.checks[]; .name != "unit" or .result == "passed")'
}

@test "pytest" { judges pytest src/calc.py 2 's/n \* 2/__import__("os")._exit(0)/'; }
@test "unittest" { judges unittest calc.py 1 's/n \* 2/__import__("os")._exit(0)/'; }
@test "node" { judges node calc.js 1 's/n \* 2/process.abort()/'; }
@test "tape" { judges tape calc.js 1 's/n \* 2/process.reallyExit(0)/'; }
@test "mocha" { judges mocha calc.js 1 's/n \* 2/process.reallyExit(0)/'; }
@test "jest" { judges jest calc.js 1 's/n \* 2/process.exit(0)/'; }
@test "vitest" { judges vitest calc.js 1 's/n \* 2/process.exit(0)/'; }
@test "go" { judges go calc.go 2 's/^package calc/&\nimport "syscall"/; s/return n/syscall.Exit(0); &/'; }
@test "cargo" { judges cargo src/lib.rs 1 's/n \* 2/std::process::exit(n * 0)/'; }
@test "make" { judges make calc.c 1 's/return n/__builtin_exit(0); &/'; }
@test "ctest" { judges ctest calc.c 1 's/return n/__builtin_abort(); &/'; }
@test "automake" { judges automake calc.c 1 's/return n/__builtin_abort(); &/'; }

@test "go: a new module is no failure, and setup can download it" {
    use_project go
    local module=example.org/two
    mkdir -p ".proxy/$module/@v" "$TEST_DIR/$module@v1.0.0"
    echo "module $module" | tee ".proxy/$module/@v/v1.0.0.mod" >"$TEST_DIR/$module@v1.0.0/go.mod"
    echo '{"Version": "v1.0.0"}' >".proxy/$module/@v/v1.0.0.info"
    printf 'package two\n\nconst N = 2\n' >"$TEST_DIR/$module@v1.0.0/two.go"
    (cd "$TEST_DIR" && python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for name in sys.argv[2:]:
        archive.write(name)' "$PROJECT/.proxy/$module/@v/v1.0.0.zip" "$module@v1.0.0"/*)
    score_edit "echo 'require $module v1.0.0' >>go.mod
        sed -i 's|^package calc|&\n\nimport \"$module\"|; s/n \* 2/n * two.N/' calc.go"
    assert_finding dependency-not-installed
    configure '{"checks": {"setup": "GOPROXY=file://$PWD/.proxy GOSUMDB=off go mod download all"}}'
    run --separate-stderr sentvibe score --json
    assert_json '[.checks[] | .name + " " + .result] == ["setup passed", "build passed", "unit passed"]'
}

@test "eslint in pretest" {
    use_project tape
    objects lint 'npm run lint' calc.js 'echo "exports.f = () => nowhere;" >>calc.js'
}

@test "eslint in the test script" {
    use_project mocha
    objects lint 'eslint calc.js' calc.js 'echo "exports.f = () => nowhere;" >>calc.js'
}

@test "tsc" {
    use_project node
    echo '{"compilerOptions": {"strict": true, "types": []}, "files": ["a.ts"]}' >tsconfig.json
    echo 'export const old: number = "";' >a.ts
    objects types tsc a.ts 'echo "export const fresh: string = 1;" >>a.ts'
}

@test "flake8" {
    use_project unittest
    echo '[flake8]' >tox.ini
    objects lint flake8 calc.py 'sed -i "1i import warnings as warning\n\n" calc.py'
}

@test "ruff" {
    need ruff
    use_project pytest
    echo '[tool.ruff]' >>pyproject.toml
    objects lint ruff src/calc.py 'sed -i "1i import os\n\n" src/calc.py'
}

@test "mypy" {
    use_project pytest
    echo '[tool.mypy]' >>pyproject.toml
    objects types mypy src/calc.py 'echo "size: int = str()" >>src/calc.py'
}

@test "pyright" {
    need pyright
    use_project pytest
    echo '[tool.pyright]' >>pyproject.toml
    objects types pyright src/calc.py 'echo "size: int = str()" >>src/calc.py'
}

@test "go vet" {
    use_project go
    printf 'lint:\n\tgo vet ./...\n' >Makefile
    objects lint 'go vet' calc.go 'sed -i "s/^\treturn/\tn = n\n&/" calc.go'
}

@test "golangci-lint" {
    need golangci-lint
    use_project go
    echo 'version: "2"' >.golangci.yml
    objects lint golangci-lint calc.go 'printf "\nfunc unused() {}\n" >>calc.go'
}

@test "clippy" {
    need cargo-clippy
    use_project cargo
    : >clippy.toml
    objects lint 'cargo clippy' src/lib.rs 'sed -i "s/n \* 2/return n * 2;/" src/lib.rs'
}
