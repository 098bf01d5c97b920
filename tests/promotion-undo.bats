#!/usr/bin/env bats
# undo and reject.

load helpers
load gate

make_tree() {
    mkdir -p gone/deep to-file kept closing
    local name
    for name in edited mode moved to-dir gone/a gone/deep/b to-file/c kept/d closing/e; do
        echo "old $name" >"$name"
    done
    seq 100000 >large
    ln -s edited link
}

CHANGE='echo new >edited; chmod +x mode; mv moved kept/moved; rm -r gone to-file to-dir link
    mkdir -p to-dir fresh/deep empty; echo new | tee to-file to-dir/f fresh/deep/g >>large
    ln -s nowhere link; chmod 700 closing'

# land SCRIPT
land() {
    in_run "$1"
    force_promote >/dev/null
}

# assert_replays START WANTED: replaying over a copy of START gives WANTED.
assert_replays() {
    local copy
    copy=$(mktemp -u "$TEST_DIR/replay.XXXXXX")
    cp -a "$1" "$copy"
    sentvibe replay "$copy"
    assert_same_tree "$copy" "$2"
}

@test "undo restores the tree, and the change is pending again" {
    make_tree
    cp -a . ../old
    land "$CHANGE"
    cp -a . ../new
    run sentvibe undo --json --reason "too soon"
    assert_status 0
    assert_json '.sandbox == "default" and any(.changes[]; .path == "edited") and .spared == []'
    assert_same_tree . ../old
    assert_json "length == 1 and (.[0] | .who == \"$(id -un)\" and .reason == \"too soon\"
        and .promotion == $(records promote | jq '.[0].id'))" "$(records undo)"
    assert_replays ../old ../new
    in_run true
    force_promote
    assert_same_tree . ../new
    assert_equal "$(pending)" ""
}

@test "a mounted view does not change, and keeps what the agent wrote since" {
    make_tree
    cp -a . ../old
    mount_view
    in_view "$CHANGE"
    force_promote
    in_view 'echo more >>edited; rm -r fresh/deep; mkdir gone; echo again >gone/a'
    cp -a "$MNT" ../view
    sentvibe undo
    assert_same_tree . ../old
    assert_same_tree "$MNT" ../view
    assert_replays ../old ../view
    unmount_view
    force_promote
    assert_same_tree . ../view
}

@test "each undo goes further back, through every sandbox" {
    echo 0 >f
    land 'echo 1 >f; echo 1 >g'
    land 'echo 2 >f; rm g'
    sentvibe -s other run --no-gate -- touch h
    force_promote -s other
    run sentvibe undo -s missing
    assert_status 1
    sentvibe undo -s default
    assert_equal "$(cat f g h)" $'1\n1'
    sentvibe remove --yes other
    sentvibe undo
    assert_equal "$(pending -s other)" "added h"
    sentvibe undo
    assert_equal "$(ls) $(cat f)" "f 0"
    run sentvibe undo
    assert_status 1
    assert_contains "$output" "no promotion to undo"
    assert_equal "$(pending)" "modified f"
    force_promote
    assert_equal "$(ls) $(cat f)" "f 2"
}

@test "undo spares later edits" {
    seq 20 | tee f g >deleted
    in_run 'sed -i s/^2$/agent/ f g deleted; mkdir d; echo new >d/new'
    sed -i 's/^8$/before/' f
    force_promote
    in_run 'sed -i s/^5$/more/ g'
    sed -i 's/^15$/after/' f g
    chmod +x f
    rm deleted
    echo mine >d/mine
    run sentvibe undo --json
    assert_status 0
    assert_json '[.merged[].path] == ["f", "g"] and ([.spared[].path] | sort) == ["d", "deleted"]'
    assert_equal "$(echo * d/*) $(stat -c %a f)" "d f g d/mine 755"
    assert_equal "$(grep -hv '[0-9]' f g | xargs)" "before after after"
    force_promote
    assert_equal "$(grep -hv '[0-9]' f g | xargs)" "agent before after agent more after"
    assert_equal "$(echo d/*)" "d/mine d/new"
}

@test "or it refuses, naming each path, and writes nothing" {
    mkdir d
    echo old | tee lines taken retyped d/orphan >fine
    land 'echo new | tee lines added >fine; rm taken retyped d/orphan; mkdir retyped'
    rmdir d
    echo mine | tee lines added taken >retyped/mine
    local before seq path
    before=$(tree_checksum) seq=$(sentvibe log --json | wc -l)
    run sentvibe undo
    assert_status 3
    for path in lines added taken retyped d/orphan; do
        assert_contains "$output" " $path ("
    done
    refute_contains "$output" fine
    assert_equal "$(tree_checksum) $(sentvibe log --json | wc -l)" "$before $seq"

    rm lines added taken retyped/mine
    mkdir d
    sentvibe undo
    assert_equal "$(cat fine taken retyped | xargs)" "old old old"
}

@test "a deleted file comes back with its owner, attributes and hard links" {
    mkdir d
    echo old >d/a
    ln d/a b
    setfattr -n user.note -v kept b d
    land 'rm -r d b'
    sentvibe undo
    [[ d/a -ef b ]]
    assert_equal "$(getfattr --only-values -n user.note b d)" keptkept
    is_root || return 0
    chown 12345:54321 b d
    force_promote
    sentvibe undo
    assert_equal "$(stat -c %u:%g b d | xargs)" "12345:54321 12345:54321"
}

@test "a change that a person has already taken out is only marked undone" {
    echo old >f
    land 'echo new >f'
    echo old >f
    run sentvibe undo --json
    assert_status 0
    assert_json '(.pending | not) and [.spared[].path] == ["f"]'
    assert_equal "$(pending)" ""
    run sentvibe undo
    assert_status 1
}

@test "read-only directories and odd names go back and forth" {
    mkdir gone opened shut
    echo old | tee gone/a opened/a shut/a >$'b\xff\nd'
    chmod 555 gone opened
    cp -a . ../old
    land 'chmod 755 gone opened; rm -r gone; mkdir new; echo new | tee opened/b shut/b new/b >>b*d
        chmod 555 shut new'
    cp -a . ../new
    sentvibe undo
    assert_same_tree . ../old
    force_promote
    assert_same_tree . ../new
}

@test "damaged old contents are refused" {
    echo old >f
    land 'echo new >f'
    echo bad >"$(echo "$STATE"/projects/*/promotion/history/*/old)"
    run sentvibe undo
    assert_status 125
    assert_equal "$(ls -A) $(cat f)" "f new"
}

@test "an undone change does not land again until a person approves it" {
    echo old >notes.md
    sentvibe run -- sh -c 'echo new >>notes.md'
    sentvibe undo
    run sentvibe run -- true
    assert_equal "$(cat notes.md)" old
    run sentvibe submit --json
    assert_status 1
    assert_json '.score == 94 and ([.findings[].rule] | contains(["held-by-person", "repeats-refused"]))'
    sentvibe promote --yes
    sentvibe run -- sh -c 'echo more >>notes.md'
    assert_equal "$(xargs <notes.md)" "old new more"
}

@test "a rejection reaches the agent, and holds its paths until they are discarded" {
    run sentvibe reject --reason early
    assert_status 1
    in_run 'echo one >a.md; echo two >b.md'
    sentvibe -s other run --no-gate -- sh -c 'echo one >a.md'
    assert_json '.score == 100' "$(sentvibe score --json)"
    assert_json '.score == 100' "$(sentvibe score --json -s other)"
    run sentvibe reject --reason ' '
    assert_status 2
    sentvibe reject --reason 'say "why"' a.md
    assert_json '.[0] | .reason == "say \"why\"" and [.changes[].path] == ["a.md"]' "$(records reject)"
    assert_json '.score == 94 and .sum == 96 and (.reused | not)' "$(sentvibe score --json -s other)"

    run sentvibe run -- sh -c 'echo different >a.md'
    assert_contains "$output" 'rejected a change to this path: say "why"'
    sentvibe promote --yes b.md
    run sentvibe submit --json
    assert_json '.score == 94 and (.promoted | not)'
    sentvibe discard --yes a.md
    sentvibe run -- sh -c 'echo better >a.md'
    assert_equal "$(cat a.md)" better
}

waits_for() {
    grep -q -- "-> FLOCK .* $1 " /proc/locks
}

@test "a rejection stops a change that is being scored" {
    in_run 'echo one >a.md'
    # Scoring needs a scratch directory, and waits for this lock on their parent.
    local scratch pause gate result=0
    scratch=$(echo "$STATE"/projects/*)/scratch
    mkdir -p "$scratch"
    exec {pause}<"$scratch"
    flock "$pause"
    "$SENTVIBE" submit --json >../out 3>&- {pause}<&- &
    gate=$!
    wait_until waits_for "$gate"
    sentvibe reject --reason late
    # History would hold it too, before the verdict is found to be out of date.
    rm "$STATE"/projects/*/memory/history.json
    exec {pause}<&-
    wait "$gate" || result=$?
    assert_equal "$result $(ls)" "1 "
    assert_json 'any(.findings[]; .rule == "held-by-person")' "$(cat ../out)"
}

@test "a hold follows a file to its new names" {
    in_run 'mkdir d; echo one >d/a.md'
    sentvibe reject --reason no
    in_run 'mv d/a.md d/b.md; mv d e; ln e/b.md c.md; rm -r e'
    run sentvibe submit --json
    assert_json '(.promoted | not) and any(.findings[]; .rule == "held-by-person" and .path == "c.md")'
}

@test "a hold outlasts a rewind and its taking back" {
    echo old >a.md
    sentvibe run -- sh -c 'echo new >>a.md'
    sentvibe undo
    local seq
    seq=$(sentvibe log --json | jq -s 'last.seq')
    sentvibe rewind 0
    sentvibe rewind "$seq"
    run sentvibe submit --json
    assert_json '.score == 94 and (.promoted | not)'
}

@test "a rewind brings a discarded change back with its hold" {
    in_run 'echo one >a.md'
    sentvibe reject --reason no
    local seq
    seq=$(sentvibe log --json | jq -s 'last.seq')
    sentvibe discard --yes
    sentvibe rewind "$seq"
    run sentvibe submit --json
    assert_json '.score == 94 and (.promoted | not)'
}

# Kills it just after its commit point, when it first removes a temporary name.
crash_undo() {
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 run limited strace -o ../trace -P "$PROJECT" \
        -e trace=unlinkat -e inject=unlinkat:signal=KILL "$SENTVIBE" undo
    assert_status 137
}

@test "recovery completes an undo under a view that goes on changing" {
    make_tree
    cp -a . ../old
    mount_view
    in_view "$CHANGE"
    force_promote
    crash_undo
    in_view 'echo more | tee -a edited >>fresh/deep/g; rm to-file; test -d empty'
    run sentvibe status
    assert_contains "$output" "completed an undo"
    assert_json 'map(.recovered) == [true]' "$(records undo)"
    assert_same_tree . ../old
    assert_equal "$(cat "$MNT/edited" "$MNT/fresh/deep/g" | xargs)" "new more new more"
    cp -a "$MNT" ../view
    assert_replays ../old ../view
    force_promote
    assert_same_tree . ../view
}

@test "and into a sandbox whose journal has gone since the crash" {
    make_tree
    land "$CHANGE"
    cp -a . ../new
    crash_undo
    rm -r "$STATE"/projects/*/sandboxes/default
    force_promote
    assert_same_tree . ../new
}

@test "a large promotion draws a bar on a terminal only, and is remembered" {
    in_run 'seq 520 | split -l 1 --additional-suffix=.md'
    run limited env TERM=xterm script -qec 'sentvibe promote --yes --force --reason test' /dev/null
    assert_status 0
    assert_contains "$output" "promoting  50% █████░░░░░"
    run sentvibe undo
    assert_status 0
    refute_contains "$output" "%"
    assert_json 'any(.findings[]; .rule == "repeats-refused")' "$(sentvibe score --json)"
}

@test "as an ordinary user" {
    rerun_file_as_user 'read-only|mounted view'
}
