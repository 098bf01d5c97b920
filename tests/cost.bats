#!/usr/bin/env bats
#
# The shortcuts that keep scoring cheap, and that none of them alters an answer.
# shellcheck disable=SC2016 # edits and scripts are expanded by the shell that runs them

load helpers

# Three files, each with a wrong answer that a new test of its own will notice.
project() {
    mkdir tests
    for name in a b c; do echo "$name() { echo 0; }" >$name.sh; done
    cat >tests/all.sh <<'END'
. ./a.sh; . ./b.sh; . ./c.sh
is() { if [ "$2" = "$3" ]; then echo "PASS: $1"; else echo "FAIL: $1"; fi; }
is sum $((1 + 1)) 2
END
    configure "{\"checks\": {\"unit\": \"sh tests/all.sh\"${1:+, $1}}}"
}

# Mends them all, and tests c with the given line.
score_with() {
    sentvibe run --no-gate -- sh -ec 'sed -i s/0/1/ a.sh b.sh c.sh
        printf "%s\n" "is a \$(a) 1" "is b \$(b) 1" "$1" >>tests/all.sh' sh "$1"
    run --separate-stderr sentvibe score --json
}

@test "files with tests of their own share their repeats" {
    project
    score_with 'is c $(c) 1'
    # The base, the candidate, the old tests, three files, two repeats and the candidate again.
    assert_json '.score == 100 and .runs == 9'
    run --separate-stderr sentvibe score --json
    assert_json '.reused and .runs == 0 and .runsMs == 0'
}

@test "a failure that does not come back in a shared repeat is no witness" {
    # With a build the workspace is kept, so the test can count. It fails twice, and no more.
    project '"build": "true"'
    score_with 'c | grep 0 >>seen; if [ "$(c)$(wc -l <seen)" -le 2 ]; then is c 0 1; else is c 1 1; fi'
    assert_json '.score == 94 and [.findings[] | select(.rule == "no-witness") | .path] == ["c.sh"]'
}

@test "a test that fails for one file does not repeat for another" {
    project '"build": "true"'
    # It depends on a, and fails once by chance while c is put back.
    score_with 'if [ $(c) = 0 ] && mkdir once; then is c 0 1; else is c $(a) 1; fi'
    assert_json '.score == 94 and any(.findings[]; .rule == "no-witness" and .path == "c.sh")'
}

@test "every form of the index tells the same tracked files" {
    git init -q
    mkdir -p out/deep outer
    printf '%s\n' '*.log' /out/ >.gitignore
    touch a.log a.log.log out/deep/kept out/deep/kept2 outer/b.log
    git add -f .gitignore a.log out/deep/kept2
    git add -fN outer/b.log
    sentvibe run --no-gate -- sh -c 'for f in *.log out*/*.log out/deep/*; do echo x >$f; done'
    local form
    for form in --index-version=3 --index-version=4; do
        git update-index "$form"
        run --separate-stderr sentvibe score --json
        assert_json '[.changes[].path] == ["a.log", "out/deep/kept2", "outer/b.log"]'
    done
}
