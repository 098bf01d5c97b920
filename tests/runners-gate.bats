#!/usr/bin/env bats
#
# Detection, the keys under "checks", and init, through the real gate.
# shellcheck disable=SC2016 # edits and scripts are expanded by the shell that runs them

load helpers
load runners

teardown() {
    [[ -z ${SERVER:-} ]] || kill "$SERVER"
    common_teardown
}

# A package whose test script is shell, which starts fastest.
package() {
    mkdir -p "$1"
    echo "{\"name\": \"@x/${1##*/}-pkg\", ${3:+$3,} \"scripts\": {\"test\": \"$2\"}}" >"$1/package.json"
    echo 'exports.twice = (n) => n * 2;' >"$1/index.js"
}

shell_project() {
    echo 'answer=42' >lib.sh
    configure "{\"checks\": {$1}}"
}

detects() {
    run --separate-stderr sentvibe init --json
    assert_json "$1"
    rm -r .sentvibe
}

@test "pytest imports the candidate, not the copy in .venv" {
    use_fixture runners/pytest
    python3 -m venv --without-pip .venv
    local site=(.venv/lib/*/site-packages)
    python3 -c 'import pytest; print(pytest.__path__[0] + "/..")' >"${site[0]}/pytest.pth" ||
        echo /usr/lib/python3/dist-packages >"${site[0]}/pytest.pth"
    cp src/calc.py "${site[0]}"
    score_edit "$BREAK"
    assert_checks 'unit failed .venv/bin/python -m pytest'
    assert_json '.score == 69 and (.checks[0] | [.passed, .failed, .skipped] == [1, 2, 1])'
    assert_json 'any(.findings[]; .message | contains("test_twice[4-8]"))'
}

@test "tests in a subdirectory's makefile, before and after init" {
    use_fixture runners/make
    score_edit "$BREAK"
    assert_checks 'unit failed cd tests && make -k test'
    assert_json '.score == 69'
    assert_init_changes_nothing
}

@test "a change runs its own package and those that use it, before and after init" {
    echo '{"workspaces": ["p/*"], "scripts": {"test": "npm test --workspaces"}}' >package.json
    package p/core 'echo PASS: core'
    package 'p/the app' "grep -q 'n . 2' ../core/index.js && echo PASS: app || echo FAIL: app" \
        '"dependencies": {"@x/core-pkg": "*"}'
    package p/other 'echo PASS: other'
    package examples/one 'echo PASS: example'
    score_edit 'sed -i s/2/3/ p/core/index.js'
    assert_checks 'unit passed cd p/core && npm test' "unit failed cd 'p/the app' && npm test"
    assert_json '.score == 69'
    assert_init_changes_nothing
    assert_json '.checks.unit | contains("p/other") and (contains("examples") | not)' \
        "$(<.sentvibe/config.json)"
}

@test "a script that calls pnpm runs, though the release that it pins is not installed" {
    package . 'pnpm exec echo PASS: one' '"packageManager": "pnpm@9.15.0"'
    # A link would lead nowhere in the jail, if the sources lie in /tmp or a home.
    mkdir -p node_modules/.bin
    cp -R "$(node_modules)/pnpm" node_modules
    ln -s ../pnpm/bin/pnpm.cjs node_modules/.bin/pnpm
    score_edit 'sed -i s/2/3/ index.js'
    assert_checks 'unit passed npm test'
}

assert_unrun() {
    assert_json '.score == 94'
    assert_json '[.findings[] | select(.cap) | "\(.rule) \(.path):\(.line)"] == ["test-skipped '"$1"'"]'
}

@test "pytest: a new test that is never collected waits, and a fixture does not" {
    use_fixture runners/pytest
    score_edit 'printf "def test_more():\n    assert len([]) == 1\n" >tests/more.py'
    assert_unrun tests/more.py:1
    cat >"$TEST_DIR/near.py" <<'END'
import pytest

SAMPLE = """
def test_quoted():
    assert False
"""


@pytest.fixture(
    scope="module",
)
def test_input():
    return 2


@pytest.mark.parametrize("n", [1, 2])
def test_real(test_input, n):
    def test_inner():
        return n

    assert test_inner() <= test_input
END
    score_afresh "cat >tests/test_near.py" <"$TEST_DIR/near.py"
    assert_json '.score >= 95 and .checks[0].passed == 5'
}

@test "go: a new test behind a build tag waits" {
    use_fixture runners/go
    local source='package calc\n\nimport "testing"\n\nfunc TestMore(t *testing.T) {\n\tif Twice(1) != 2 {\n\t\tt.Fail()\n\t}\n}\n'
    score_edit "printf '//go:build integration\n\n$source' >more_test.go"
    assert_unrun more_test.go:7
    score_edit 'sed -i 1,2d more_test.go'
    assert_json '.score >= 95'
}

@test "cargo: a new test for another system waits" {
    use_fixture runners/cargo
    score_edit 'printf "#[test]\n#[cfg(windows)]\nfn more() {\n    assert_eq!(calc::twice(1), 2);\n}\n" >tests/more.rs'
    assert_unrun tests/more.rs:3
    score_edit 'sed -i 2d tests/more.rs'
    assert_json '.score >= 95'
}

@test "a checker that is not installed is noted if detected, and holds the change if configured" {
    package . 'echo PASS: one'
    jq '.scripts.lint = "oxlint ."' package.json >new && mv new package.json
    score_edit 'echo "// Why." >>index.js'
    assert_finding checker-not-installed
    assert_json '.score == 100'
    assert_init_changes_nothing
    configure '{"checks": {"lint": "npm run lint"}}'
    run --separate-stderr sentvibe score --json
    assert_json '.score == 94 and all(.findings[]; .rule != "checker-not-installed")'
    assert_finding unmeasured

    rm -r .sentvibe
    sed -i s/oxlint/homemade/ package.json
    run --separate-stderr sentvibe score --json
    assert_finding checker-not-installed
    assert_json '.score == 100'
}

@test "a linter in the test script is a check of its own, and null turns it off" {
    package . 'xo && echo PASS: one'
    mkdir -p node_modules/.bin
    printf '#!/bin/sh\n! grep -Hn TODO index.js\n' >node_modules/.bin/xo
    chmod +x node_modules/.bin/xo
    score_edit 'echo "// TODO" >>index.js'
    assert_checks 'unit passed npm test' 'lint failed xo'
    assert_json 'any(.findings[]; .rule == "lint-failed" and .path == "index.js" and .line == 2)'
    configure '{"checks": {"lint": null}}'
    run --separate-stderr sentvibe score --json
    assert_checks 'unit passed npm test'
}

@test "each kind of check can be configured" {
    shell_project '"build": "! grep -q unbuilt lib.sh", "unit": "echo PASS: u", "benchmark": "true",
        "integration": {"command": "cat lib.sh", "passPattern": "^answer=42$"},
        "lint": "true", "types": "! grep -Hn untyped lib.sh"'
    score_edit 'echo "# Why." >>lib.sh'
    assert_json '.score == 100 and all(.checks[]; .result == "passed")'
    score_afresh 'echo "untyped=1" >>lib.sh'
    assert_finding types-failed
    assert_json '[.checks[].name] | contains(["build", "unit", "integration", "lint", "types"])'
    score_afresh 'echo "answer=43" >lib.sh'
    assert_json '.score == 69 and any(.checks[]; .name == "integration" and .result == "failed")'
    score_afresh 'echo "unbuilt=1" >>lib.sh'
    assert_finding build-broken
}

@test "timeoutSeconds stops a check" {
    shell_project '"unit": {"command": "sh lib.sh", "timeoutSeconds": 3}'
    score_edit 'echo "sleep 600" >>lib.sh'
    assert_json '.score == 69 and .checks[0].result == "timed-out"'
}

@test "setup alone has the network, runs for a manifest only, and is cached" {
    mkdir "$TEST_DIR/www"
    echo 'extra=1' >"$TEST_DIR/www/extra.sh"
    python3 -u -m http.server -b 127.0.0.1 -d "$TEST_DIR/www" 0 >"$TEST_DIR/log" 2>&1 3>&- &
    SERVER=$!
    wait_until grep -q port "$TEST_DIR/log"
    cat >fetch <<END
exec 5<>/dev/tcp/127.0.0.1/$(sed -n 's/.* port \([0-9]*\).*/\1/p' "$TEST_DIR/log") || exit 1
printf 'GET /extra.sh HTTP/1.0\r\n\r\n' >&5 && tail -n 1 <&5
END
    : >requirements.txt
    shell_project '"setup": "bash fetch >extra.sh",
        "unit": ". ./lib.sh && ! bash fetch && echo PASS: offline"'
    local edit='echo extra >requirements.txt; echo ". ./extra.sh" >>lib.sh'
    requests() { grep -c GET "$TEST_DIR/log"; }

    score_edit 'echo "# Why." >>lib.sh'
    assert_json '[.checks[] | .name + " " + .result] == ["unit passed"]'
    sentvibe discard --yes
    run --separate-stderr sentvibe run --json --net none -- sh -c 'echo extra >requirements.txt'
    assert_json '.score == 94 and (.checks[0] | .name == "setup" and .result == "failed")'
    assert_equal "$(requests)" 0

    score_afresh "$edit"
    assert_json '[.checks[] | .name + " " + .result] == ["setup passed", "unit passed"]'
    score_edit 'echo "# Why." >>lib.sh'
    assert_json '.checks[-1].result == "passed"'
    assert_equal "$(requests)" 1
    [[ ! -e extra.sh ]]
}

@test "a new dependency is no failure, but a missing module that nothing declares is" {
    use_fixture runners/unittest
    score_edit 'echo "import left_pad" >>calc.py'
    assert_json '.score == 69'
    score_edit 'echo left-pad >requirements.txt'
    assert_json '.score >= 70 and any(.findings[]; .rule == "dependency-not-installed" and
        (.suggestion | contains("pip install")))'
    configure '{"checks": {"setup": "d=.venv/lib/python3/site-packages; mkdir -p $d; : >$d/left_pad.py"}}'
    run --separate-stderr sentvibe score --json
    assert_json '[.checks[] | .name + " " + .result] == ["setup passed", "unit passed"]'
}

@test "detection, by project" {
    local name wanted
    while read -r name wanted; do
        use_fixture "runners/$name"
        detects ".written and .checks.unit == \"$wanted\""
        find . -mindepth 1 -delete
    done <<'END'
unittest python3 -m unittest discover
jest npm test
go go test ./...
cargo cargo test --offline
automake make -k check
ctest cd .sentvibe-build && ctest --output-on-failure
END
    cp -R "$FIXTURES"/runners/{cargo,go,pytest} .
    printf '[workspace]\nmembers = ["cargo"]\n' >Cargo.toml
    printf '[testenv]\ncommands = pytest --doctest-modules src/ {posargs}\n[flake8]\n' >pytest/tox.ini
    detects '.checks.unit | test("^\\(cargo test --offline --workspace\\) && \\(cd go && go test ./...\\) " +
        "&& \\(cd pytest && \\S+ -m pytest --doctest-modules src\\)$")'
    detects '.checks.lint | startswith("cd pytest && flake8")'
    printf '[testenv]\ncommands = pytest --doctest-modules --cov src --ignore src --doctest-glob="*.md"\n' >pytest/tox.ini
    detects '.checks.unit | test("pytest --doctest-modules --ignore=.src. --doctest-glob=.[*].md.\\)$")'
}

@test "init leaves alone whatever has the file's name" {
    configure '{"threshold": 99} // mine'
    local before
    before=$(tree_checksum)
    run --separate-stderr sentvibe init --json
    assert_json '.written == false and .checks == {}'
    assert_equal "$(tree_checksum)" "$before"

    rm .sentvibe/config.json
    ln -s "$TEST_DIR/elsewhere" .sentvibe/config.json
    run sentvibe init
    [[ -L .sentvibe/config.json && ! -e $TEST_DIR/elsewhere ]]

    rm -r .sentvibe
    echo mine >.sentvibe
    run ! sentvibe init
    assert_equal "$(<.sentvibe)" mine

    rm .sentvibe
    run sentvibe init
    assert_contains "$output" "no tests were found"
    assert_equal "$(ls -A .sentvibe)" config.json
}

@test "as an ordinary user" {
    rerun_file_as_user "^init leaves|^a linter in"
}
