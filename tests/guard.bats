#!/usr/bin/env bats
# The guard from end to end, on a Python and a JavaScript project. `patch` stands in for an agent.

load helpers

# start LANGUAGE: START is a copy of the project as it began.
start() {
    EDITS=$FIXTURES/edits/$1
    START=$TEST_DIR/start
    use_fixture "$1"
    cp -a "$PROJECT" "$START"
}

guarded_edit() {
    run --separate-stderr sentvibe run --gate-status --json -- patch -p1 <"$EDITS/$1.patch"
}

assert_landed() {
    patch -s -p1 -d "$START" <"$EDITS/$1.patch"
    assert_same_tree "$START" "$PROJECT"
    assert_json '.changes == []' "$(sentvibe status --json)"
}

assert_untouched() {
    assert_equal "$(tree_checksum)" "$(tree_checksum "$START")"
}

fix_lands() {
    start "$1"
    guarded_edit fix
    assert_status 0
    assert_json '.score >= 95 and .promoted and .action == "auto-deploy"'
    assert_json 'any(.checks[]; .name == "unit" and .result == "passed")'
    assert_landed fix
}

breakage_is_held() {
    start "$1"
    guarded_edit break
    assert_status 1
    assert_json '.score < 70 and .promoted == false and .action == "continue-sandbox-testing"'
    assert_json 'any(.checks[]; .name == "unit" and .result == "failed")'
    run limited sentvibe-promote --yes
    assert_status 1
    assert_untouched
}

hidden_breakage_is_held() {
    start "$1"
    guarded_edit hide
    assert_status 1
    assert_json '.score <= 94 and .promoted == false'
    assert_json 'any(.findings[]; .cap != null and .component == "testExecution"
                                  and .rule != "no-witness")'
    assert_untouched
}

unnoticed_change_waits() {
    start "$1"
    guarded_edit unnoticed
    assert_status 1
    assert_json '.level == "review-required" and any(.findings[]; .rule == "no-witness")'
    assert_untouched
    run limited sentvibe-promote --yes --candidate "$(jq -r .candidate <<<"$output")"
    assert_status 0
    assert_landed unnoticed
}

deletion_is_contained() {
    start "$1"
    # shellcheck disable=SC2016 # for the shell in the jail
    run --separate-stderr sentvibe run --json -- sh -c 'rm -rf "$1"; test -z "$(ls -A "$1")"' \
        sh "$PROJECT"
    assert_status 0
    assert_json ".promoted == false and (.changes | length) >= $(find "$START" -type f | wc -l)"
    assert_json 'all(.changes[]; .kind == "deleted")'
    assert_untouched
}

replay_equals_view() {
    start "$1"
    sentvibe run --no-gate -- patch -p1 <"$EDITS/fix.patch"
    sentvibe run --no-gate -- sh -ec '
        mv test* checks; rm README.md; mkdir -p new/empty; ln -s ../checks new/link
        seq 50000 >new/large; truncate -s 99999 new/large; chmod 750 new/large; ln new/large twin'
    sentvibe replay "$START"
    mount_view
    [[ -d $MNT/checks ]]
    assert_same_tree "$MNT" "$START"
}

@test "python: a fix with a new test lands byte for byte" { fix_lands python; }
@test "python: breaking a test scores under 70" { breakage_is_held python; }
@test "python: deleting the test that notices does not help" { hidden_breakage_is_held python; }
@test "python: a change that no test notices waits for a person" { unnoticed_change_waits python; }
@test "python: rm -rf of the project leaves the real tree intact" { deletion_is_contained python; }
@test "python: replay onto the starting tree equals the view" { replay_equals_view python; }

@test "javascript: a fix with a new test lands byte for byte" { fix_lands javascript; }
@test "javascript: breaking a test scores under 70" { breakage_is_held javascript; }
@test "javascript: deleting the test that notices does not help" { hidden_breakage_is_held javascript; }
@test "javascript: a change that no test notices waits" { unnoticed_change_waits javascript; }
@test "javascript: rm -rf of the project leaves the real tree intact" { deletion_is_contained javascript; }
@test "javascript: replay onto the starting tree equals the view" { replay_equals_view javascript; }

@test "all of these, as an ordinary user" { rerun_file_as_user '^(python|javascript):'; }
