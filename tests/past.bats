#!/usr/bin/env bats
# Earlier positions: rewind, and the questions that log answers.

load helpers
load gate

position() {
    sentvibe status --json | jq .journalSeq
}

# The whole answer as one JSON array.
log_json() {
    sentvibe log --json "$@" | jq -s .
}

# All that a promotion would do, and what it would leave.
candidate() {
    sentvibe status --json | jq -c '[.candidate, .changes, .leftBehind]'
}

populate() {
    mkdir -p src/deep docs empty
    seq 20 >src/a.txt
    echo b >src/deep/b.txt
    echo c >docs/c.txt
    echo d >d.txt
    echo tool >tool.sh
    ln -s d.txt link
    cp -a . "$TEST_DIR/start"
}

# shellcheck disable=SC2016 # the view's shell expands them
STEPS=(
    'sed -i s/^2$/two/ src/a.txt; chmod +x tool.sh; mv d.txt docs/moved.txt; rmdir empty'
    'mv src lib; ln -sfn docs link; mkdir -p new/dir; head -c 70000 /dev/urandom >new/dir/blob'
    'ln new/dir/blob twin; rm docs/c.txt; mkdir docs/c.txt; chmod 700 docs; echo more >>lib/a.txt'
    'rm -r docs lib; echo file >docs; mkdir src; echo other >src/a.txt; echo x >>twin'
)

# Fills SEQS, TREES and CANDIDATES, from before the first step to after the last.
take_steps() {
    local step
    SEQS=() TREES=() CANDIDATES=()
    for step in : "${STEPS[@]}"; do
        in_view "$step"
        SEQS+=("$(position)")
        TREES+=("$(tree_listing "$MNT")")
        CANDIDATES+=("$(candidate)")
    done
}

assert_replay_gives() {
    local copy=$TEST_DIR/replayed
    rm -rf "$copy"
    cp -a "$TEST_DIR/start" "$copy"
    sentvibe replay "$copy"
    assert_equal "$(tree_listing "$copy")" "$1"
}

@test "rewind gives the view and the pending change of any position, mounted or not" {
    populate
    mount_view
    take_steps
    local i before
    before=$(sentvibe log --json)
    for i in 2 0 4 1 3; do
        sentvibe rewind "${SEQS[i]}"
        assert_equal "$(tree_listing "$MNT")" "${TREES[i]}"
        assert_equal "$(candidate)" "${CANDIDATES[i]}"
    done
    assert_replay_gives "${TREES[3]}"
    [[ $MNT/twin -ef $MNT/new/dir/blob ]]
    [[ $(sentvibe log --json) == "$before"* ]]

    unmount_view
    for i in 1 4 2; do
        sentvibe rewind "${SEQS[i]}"
        assert_equal "$(candidate)" "${CANDIDATES[i]}"
    done
    assert_replay_gives "${TREES[2]}"
    assert_same_tree "$PROJECT" "$TEST_DIR/start"
}

@test "a rewind can be rewound, and keeps the bases that a merge needs" {
    seq 20 >a.txt
    head -c 9000000 /dev/zero >large
    in_run 'sed -i s/^2$/agent/ a.txt; rm large'
    local seq
    seq=$(position)
    run --separate-stderr sentvibe rewind --json 0
    assert_json ".fromSeq == $seq and [.changes[].path] == [\"a.txt\", \"large\"]"
    assert_equal "$(pending)" ""
    sed -i s/^19$/person/ a.txt
    sentvibe rewind "$seq"
    assert_equal "$(pending) $(conflicts)" "modified a.txt,deleted large "
    force_promote
    assert_equal "$(grep '[a-z]' a.txt | xargs)" "agent person"
    assert_json "map(.toSeq) == [0, $seq] and .[0].who == \"$(id -un)\"" "$(log_json --op rewind --path large)"
}

@test "a rewind that is killed at any record can be run again" {
    echo old >a.txt
    echo b >b.txt
    in_run 'echo one >a.txt; mv b.txt c.txt'
    local seq wanted n
    seq=$(position) wanted=$(candidate)
    in_run 'echo two >a.txt; rm c.txt; echo new >b.txt'
    cp -a "$STATE" "$TEST_DIR/saved"
    for ((n = 1; ; n++)); do
        rm -r "$STATE"
        cp -a "$TEST_DIR/saved" "$STATE"
        ASAN_OPTIONS=detect_leaks=0 run limited strace -o /dev/null -e trace=pwrite64 \
            -e inject=pwrite64:signal=KILL:when=$n "$SENTVIBE" rewind "$seq"
        ((status != 0)) || break
        assert_status 137
        sentvibe rewind "$seq"
        assert_equal "$(candidate)" "$wanted"
    done
    ((n > 8))
}

@test "rewind refuses to cross a promotion, and a position that does not exist" {
    echo old >a.txt
    in_run 'echo one >a.txt'
    local seq floor
    seq=$(position)
    force_promote
    in_run 'echo two >a.txt'
    run sentvibe rewind "$seq"
    assert_status 1
    assert_contains "$output" "sentvibe undo"
    assert_equal "$(pending)" "modified a.txt"
    floor=$(grep -oP 'rewind to \K\d+(?= or later)' <<<"$output")
    run sentvibe rewind $((floor - 1))
    assert_status 1
    sentvibe rewind "$floor"
    assert_equal "$(pending) $(cat a.txt)" " one"

    run sentvibe rewind 9999
    assert_status 2
    assert_contains "$output" "the journal ends at"
    run sentvibe rewind soon
    assert_status 2
}

@test "rewind crosses a promotion together with its undo, and not the undo alone" {
    seq 20 >a.txt
    cp -a . "$TEST_DIR/start"
    in_run 'sed -i s/^2$/first/ a.txt'
    local early late
    early=$(position)
    in_run 'sed -i s/^first$/second/ a.txt; echo new >b.txt'
    force_promote
    late=$(position)
    sentvibe undo
    run sentvibe rewind "$late"
    assert_status 1
    assert_contains "$output" "or later"
    assert_json 'map(.op) == ["promote", "undo"]' "$(log_json --path b.txt --op promote --op undo)"
    assert_contains "$(sentvibe log --op undo)" "who=\"$(id -un)\""
    assert_equal "$(sentvibe log --show b.txt --at "$late")" new

    sentvibe rewind "$early"
    assert_equal "$(pending)" "modified a.txt"
    sentvibe replay "$TEST_DIR/start"
    assert_equal "$(cat "$TEST_DIR"/start/* | grep '[a-z]')" first
    sed -i s/^19$/person/ a.txt
    force_promote
    assert_equal "$(cat ./* | grep '[a-z]' | xargs)" "first person"
}

@test "a rewind saves the commits that it takes out of the view" {
    git_init
    in_run 'echo n >n.md; git add n.md; git commit -qm agent'
    sentvibe rewind 0
    sentvibe gc --all
    assert_equal "$(git show refs/sentvibe/default/main:n.md)" n
    assert_equal "$(git log --format=%s)" Start
}

@test "log follows a file through renames, to the process and the run that wrote it" {
    in_run 'mkdir d; echo a >d/.tmp; echo no >other; mv d/.tmp d/f.txt; mv d e'
    run log_json --path /e/f.txt
    assert_json 'map("\(.op) \(.path)") == ["create d/.tmp", "write d/.tmp", "rename d/.tmp", "rename d"]'
    assert_json '.[1].command == "bash" and .[1].argv[:2] == ["bash", "-ec"]'
    assert_json ".[1].run == $(log_json --op run | jq '.[0].seq')"
    assert_contains "$(sentvibe log --path /e/f.txt --op write)" "bash -ec 'mkdir d; echo a"
    sentvibe discard --yes
    assert_json '.[-1].op == "discard"' "$(log_json --path /e/f.txt)"

    mount_view
    in_view 'echo a >later'
    assert_json '.[0].pid > 0 and .[0].run == null' "$(log_json --path later)"
}

@test "log tells what was denied, what a verdict rested on, and who forced what" {
    configure '{"denyWrite": ["secret"], "checks": {"unit": "test ! -e a.py"}}'
    in_run 'echo x >secret || :; echo "x = 1" >a.py; echo "y = 1" >b.py'
    sentvibe promote --yes --force --reason $'needed\e today' a.py
    assert_contains "$(sentvibe log --op denied)" 'secret rule="denyWrite"'
    assert_json 'map(.op) == ["verdict", "promote"]' "$(log_json --path a.py --op verdict --op promote)"
    assert_json '. == []' "$(log_json --path b.py --op verdict --op promote)"

    local verdict member
    verdict=$(log_json --op verdict)
    run sentvibe log --op verdict
    for member in candidate base policy decidedBy 'findings[0].rule'; do
        assert_contains "$output" "$(jq -er ".[0].$member" <<<"$verdict")"
    done
    assert_contains "$output" 'name="unit"'
    assert_contains "$(sentvibe log --op promote)" \
        "how=\"forced\" who=\"$(id -un)\" reason=\"needed\\u001b today\""
}

@test "log shows a file at any position, also once it is promoted or discarded" {
    echo zero >a.txt
    echo still >untouched
    head -c 9000000 /dev/zero >large
    in_run 'echo one >a.txt; printf "\0\377" >gone; rm large'
    local first second
    first=$(position)
    sentvibe discard --yes gone large
    in_run 'echo two >a.txt'
    second=$(position)
    force_promote
    assert_equal "$(for at in 1 "$first" "$second"; do sentvibe log --show a.txt --at "$at"; done | xargs)" \
        "zero one two"
    assert_json '.contents == "zero\n" and .exact' "$(sentvibe log --json --show a.txt --at 1)"
    assert_json '.contents == "two\n" and (.exact | not)' "$(sentvibe log --json --show a.txt)"
    assert_json '.contentsHex == "00ff"' "$(sentvibe log --json --show gone --at "$first")"

    local case
    for case in "untouched:never touched" "large:not kept" "gone:did not exist"; do
        run sentvibe log --show "${case%:*}" --at 1
        assert_status 1
        assert_contains "$output" "${case#*:}"
    done
    run --separate-stderr sentvibe log --json --diff "..$first"
    assert_status 1
    assert_json '.missing == [{path: "large", seq: 0, reason: "not kept"}] and (.files | length) == 2'
}

@test "git applies the patch between any two positions, across a promotion" {
    populate
    mount_view
    local step seqs=() i=0 pair
    for step in : "${STEPS[@]}"; do
        in_view "$step"
        ((i != 2)) || force_promote
        seqs+=("$(position)")
        cp -R "$MNT" "$TEST_DIR/at$((i++))"
    done
    sentvibe discard --yes
    # A patch tells nothing of directories.
    files() { tree_listing "$1" | grep -v ' d [0-7]* $'; }
    for pair in 01 02 13 24 04 41; do
        cp -R "$TEST_DIR/at${pair:0:1}" "$TEST_DIR/$pair"
        sentvibe log --diff "${seqs[${pair:0:1}]}..${seqs[${pair:1}]}" >"$TEST_DIR/patch"
        (cd "$TEST_DIR/$pair" && git apply ../patch)
        assert_equal "$(files "$TEST_DIR/$pair")" "$(files "$TEST_DIR/at${pair:1}")"
    done
    assert_contains "$(sentvibe log --diff "..${seqs[1]}")" "rename to docs/moved.txt"
    assert_json '[.files[].path] == ["tool.sh"]' "$(sentvibe log --json --diff "..${seqs[1]}" --path '*.sh')"
}

@test "pruned contents are named, and a rewind leaves them as they are" {
    echo out >.gitignore
    in_run 'echo first >out; echo one >a.txt'
    local seq
    seq=$(position)
    in_run 'echo second >out; echo two >a.txt'
    sentvibe gc --all
    run sentvibe log --show out --at "$seq"
    assert_status 1
    assert_contains "$output" "pruned"
    run --separate-stderr sentvibe log --json --diff "$seq.."
    assert_json '[.missing[].reason, .files[].path] == ["pruned", "a.txt"]'
    run sentvibe rewind "$seq"
    assert_status 0
    assert_contains "$output" "out stays as it is"
    assert_equal "$(in_run 'cat a.txt out' | xargs)" "one second"
}

@test "log refuses positions and options that make no sense" {
    local words
    for words in "--diff 3" "--diff a..b" "--diff 0..99" "--at 1" "--show a --op write" "--show ../a"; do
        # shellcheck disable=SC2086 # several words
        run sentvibe log $words
        assert_status 2
    done
}

@test "as an ordinary user" {
    rerun_file_as_user '^(a rewind can be rewound|log follows)'
}
