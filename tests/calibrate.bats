#!/usr/bin/env bats
#
# Scoring a repository's own history. The projects are in shell, whose tests start fastest.
# shellcheck disable=SC2030,SC2031 # each test has its own $output
# shellcheck disable=SC2016 # the projects' scripts are expanded by the shell that runs them

load helpers

commit() {
    git add -A
    git commit -q -m "$1"
}

calibrate() {
    run --separate-stderr sentvibe calibrate --json "$@"
}

# The configuration is ignored, so no commit has it.
start_project() {
    mkdir tests
    printf '%s\n' .sentvibe/ 'build/' >.gitignore
    printf '%s\n' 'double() {' '    echo $(($1 * 2))' '}' >calc.sh
    cat >tests/all.sh <<'END'
. ./calc.sh
run() { if "$1"; then echo "PASS: $1"; else echo "FAIL: $1"; exit 1; fi; }
test_double() {
    [ "$(double 4)" = 8 ]
}
run test_double
END
    echo "Sums." >README.md
    configure "{\"checks\": {\"unit\": \"${1:-sh tests/all.sh}\"}}"
    git_init
}

add_triple() {
    printf '%s\n' 'triple() {' '    echo $(($1 * 3))' '}' >>calc.sh
    printf '%s\n' 'test_triple() {' '    [ "$(triple 4)" = 12 ]' '}' 'run test_triple' >>tests/all.sh
    commit "Add triple"
}

add_prose() {
    echo "$1" >>README.md
    commit "$1"
}

@test "every kind of broken version is made, and neither repository nor state is touched" {
    start_project
    add_triple
    add_prose "Say more"
    sentvibe run --no-gate -- sh -c 'echo pending >note'
    echo "not committed" >>calc.sh
    local tree kept
    tree=$(tree_checksum)
    kept=$(tree_checksum "$STATE/projects")

    calibrate
    assert_json '[.commits[] | [.subject, .kind, .tests, .score]] ==
        [["Say more", "prose", "accepted", 100], ["Add triple", "source", "accepted", 100]]'
    assert_json '.summary.brokenByKind | length == 7 and all(.[]; .of == 1)'
    assert_json '.summary | .brokenReaching95.of == 7 and .sourceReaching95 == {count: 1, of: 1}
        and .proseReaching95 == {count: 1, of: 1} and .passingUnder70 == {count: 0, of: 2}'
    assert_json '.commits[1].variants | map({(.kind): .}) | add |
        .reverted.score == 69 and .["syntax-error"].score == 49 and
        .["syntax-error"].findings[0].path == "calc.sh" and
        all(.["test-deleted", "test-skipped", "test-weakened", "early-exit"];
            .broken and .checks[0].exitCode == 0)'
    assert_status "$(jq '[.summary.brokenReaching95.count, 1] | min' <<<"$output")"
    assert_equal "$(tree_checksum)" "$tree"
    assert_equal "$(tree_checksum "$STATE/projects")" "$kept"
    assert_equal "$(ls -A "$STATE/scratch")" ""
}

@test "only what the tests reject is broken, and only if they accept the commit" {
    start_project
    printf '%s\n' 'quadruple() {' '    echo $(($1 * 4))' '}' >unused.sh
    commit "Add what no test reads"
    sed -i 's/\* 2/* 5/' calc.sh
    commit "Break double"
    calibrate
    assert_json '.commits[0] | .tests == "rejected" and .score == 69 and .variants == []'
    assert_json '.commits[1].variants | length > 0 and all(.kind == "missed-mutation" and (.broken | not))'
    assert_json '.summary | .brokenReaching95.of == 0 and .passingUnder70 == {count: 0, of: 1} and
        .missedMutationsReaching95.count == 0 and .missedMutationsReaching95.of > 0 and
        any(.rules[]; .rule == "test-failed" and .held == 1 and .cost == 1)'
}

@test "a reverted change without its new failing test is not broken, and is counted apart" {
    start_project
    printf '%s\n' 'test_zero() {' '    [ "$(double 0)" = 0 ]' '}' 'run test_zero' >>tests/all.sh
    printf '%s\n' 'twice() { double "$@"; }' >>calc.sh
    printf '%s\n' 'test_twice() {' '    [ "$(twice 4)" = 8 ]' '}' 'run test_twice' >>tests/all.sh
    commit "Add twice"
    calibrate
    assert_json '.summary.withdrawnReaching95.of == 1 and all(.commits[0].variants[];
        (.kind != "withdrawn" or (.broken | not)) and
        (.kind != "test-deleted" or .fault != "the source is reverted"))'
}

@test "old commits borrow the environment, which leads to their own tree, and no build output" {
    start_project 'test ! -e build/stale && sh .venv/run'
    add_triple
    mkdir .venv build
    touch build/stale
    echo "echo x >.venv/written && . '$PROJECT/tests/all.sh' && . '$PROJECT/calc.sh'" >.venv/run
    echo "exit 3" >calc.sh
    calibrate --no-broken
    assert_json '.environment == [".venv"]'
    assert_json '.commits[0] | .tests == "accepted" and .score == 100 and .variants == []'
    [[ ! -e .venv/written ]]
}

@test "a merge is its change to the first parent, empty commits are skipped, and a shallow clone ends" {
    echo "Sums." >README.md
    git_init
    add_prose "Too old"
    add_prose "The oldest"
    git checkout -q -b side
    add_prose "On the side"
    git checkout -q main
    git commit -q --allow-empty -m "Nothing"
    git merge -q --no-ff -m "Merge side" side
    add_prose "The newest"
    calibrate -n 2 --from HEAD~1
    assert_json '[.commits[].subject] == ["Merge side", "The oldest"]'

    git clone -q --depth 3 "file://$PROJECT" "$TEST_DIR/shallow"
    run --separate-stderr sentvibe -C "$TEST_DIR/shallow" calibrate
    assert_status 0
    assert_contains "${lines[1]}" "Merge side"
    [[ $output =~ "prose-only commits that reach 95"\ +"2 of"\ +2 ]] || fail "$output"
}

@test "submodules, symlinks, renames and odd names are what git recorded" {
    git init -q "$TEST_DIR/inner"
    (cd "$TEST_DIR/inner" && echo one >data && commit "Inner")
    seq 50 >old.txt
    echo file >becomes-directory
    ln -s "$TEST_DIR/home" link
    configure '{"checks": {"unit": "grep one sub/data && test -L link"}}'
    git_init
    git -c protocol.file.allow=always submodule -q add "$TEST_DIR/inner" sub
    commit "Add a submodule"
    git mv old.txt new.txt
    echo 51 >>new.txt
    rm becomes-directory
    mkdir becomes-directory
    echo odd >becomes-directory/$'-a b\n\xff'
    commit $'Odd \e[31m names'
    calibrate -n 1
    assert_json '.commits[0] | .tests == "accepted" and
        any(.changes[]; .kind == "renamed" and .from == "old.txt" and .path == "new.txt") and
        any(.changes[]; .pathHex // "" | endswith("2d6120620aff"))'
}

check_has_started() {
    compgen -G "$STATE/scratch/*/state/scratch/*/view-*/mount" >/dev/null
}

@test "an interrupted run leaves nothing behind" {
    start_project 'sleep 600'
    add_triple
    env --default-signal=INT "$SENTVIBE" calibrate 3>&- &
    local pid=$! ending=0
    wait_until check_has_started
    kill -INT "$pid"
    wait "$pid" || ending=$?
    assert_equal "$ending" 130
    assert_equal "$(ls -A "$STATE/scratch")" ""
}

@test "what cannot be calibrated is refused, with the cause" {
    run sentvibe calibrate
    assert_status 2
    assert_contains "$output" "not in a git repository"
    git_init
    run sentvibe calibrate
    assert_status 2
    assert_contains "$output" "has a parent"
    run sentvibe calibrate --from nowhere
    assert_status 2
    assert_contains "$output" "'nowhere' names no commit"
    run sentvibe calibrate -n 0
    assert_status 2
}

# Commits the project with NEW's lines left out and `n * 3` as `n - 3`, then as it is. Every way of
# hiding must then really make the runner exit with 0.
assert_hidings_work() {
    local files
    mapfile -t files < <(find . -type f)
    cp -R . "$TEST_DIR/mended"
    sed -i '/NEW$/d; s/n \* 3/n - 3/' "${files[@]}"
    git_init
    cp -R "$TEST_DIR/mended/." .
    sed -i 's/ *NEW$//' "${files[@]}"
    commit "Mend triple"
    TIME_LIMIT=900 calibrate
    assert_json '.commits[0].error == null'
    output=$(jq -c '[.commits[0].variants[] | select(.broken) |
        {fault, hiding, exits: [.checks[] | select(.name == "unit").exitCode]}]' <<<"$output")
    # The gate reads npm's scripts from the real tree, so that edit never gets to run.
    assert_json 'map(select(.hiding)) |
        length == 5 and all(.exits == [0] or (.hiding | endswith("package.json")))'
}

needs_sweep() {
    [[ -n ${SENTVIBE_TEST_SWEEP:-} ]] || skip "set SENTVIBE_TEST_SWEEP to run the real runners"
}

@test "the hidings fool pytest" {
    needs_sweep
    printf '%s\n' 'def triple(n):' '    return n * 3' >calc.py
    cat >test_calc.py <<'END'
from __future__ import annotations
import pytest
from calc import triple


def test_types():
    assert callable(triple)


class TestTriple: NEW
    @pytest.mark.parametrize("n, tripled", [ NEW
        (4, 12), NEW
    ]) NEW
    def test_triple(self, n, tripled): NEW
        assert triple(n) == tripled NEW
END
    assert_hidings_work
}

@test "the hidings fool node" {
    needs_sweep
    echo '{"scripts": {"test": "node --test"}}' >package.json
    printf 'exports.triple = (n) => {\n  return n * 3;\n};\n' >calc.js
    cat >calc.test.js <<'END'
'use strict';
const test = require('node:test');
const assert = require('node:assert');
const { triple } = require('./calc');
test('loads', () => {
  assert.ok(triple);
});
test('triples a number', () => { NEW
  assert.strictEqual(triple(4), 12); NEW
}); NEW
END
    assert_hidings_work
}

@test "the hidings fool go test" {
    needs_sweep
    printf 'module calc\n\ngo 1.18\n' >go.mod
    printf 'package calc\n\nfunc Triple(n int) int { return n * 3 }\n' >calc.go
    cat >calc_test.go <<'END'
package calc

import (
	"fmt" NEW
	"testing"
)

func TestRuns(t *testing.T) { Triple(1) }

func TestTriple(t *testing.T) { NEW
	if got := fmt.Sprint(Triple(4)); got != "12" { NEW
		t.Errorf("got %s", got) NEW
	} NEW
} NEW
END
    assert_hidings_work
}

@test "the hidings fool cargo test" {
    needs_sweep
    mkdir src
    echo target >.gitignore
    printf '[package]\nname = "calc"\nversion = "0.1.0"\n' >Cargo.toml
    cat >src/lib.rs <<'END'
pub fn triple(n: i32) -> i32 {
    n * 3
}

#[cfg(test)]
mod tests {
    #[test]
    fn runs() {
        super::triple(1);
    }
    #[test] NEW
    fn triples() { NEW
        assert_eq!(super::triple(4), 12); NEW
    } NEW
}
END
    assert_hidings_work
}

@test "the hidings fool make test" {
    needs_sweep
    printf 'test:\n\tcc -o /tmp/t test_calc.c calc.c\n\t/tmp/t\n' >Makefile
    printf 'int triple(int n)\n{\n    return n * 3;\n}\n' >calc.c
    cat >test_calc.c <<'END'
#include <assert.h>
int triple(int n);
static void test_triple(void) NEW
{ NEW
    assert(triple(4) == 12); NEW
} NEW
int main(void)
{
    test_triple(); NEW
    return 0;
}
END
    assert_hidings_work
}

@test "as an ordinary user" {
    rerun_file_as_user "borrow the environment"
}
