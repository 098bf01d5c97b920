#!/usr/bin/env bats
# export, and verify and replay of a bundle: good ones, damaged ones and hostile ones.
# shellcheck disable=SC2016,SC2154 # the jailed shell expands these; bats' `run` sets stderr

load helpers

setup() {
    common_setup
    BUNDLE=$TEST_DIR/bundle
    OUT=$TEST_DIR/out
    OLD=$FIXTURES/format-1
    mkdir "$TEST_DIR/tmp" "$TEST_DIR/bad"
}

teardown() {
    local left
    left=$(ls -A "$TEST_DIR/tmp")
    common_teardown && assert_equal "$left" ""
}

# As on another machine, with no HOME and nowhere to keep state.
elsewhere() (
    cd / && limited env -u HOME SENTVIBE_STATE_DIR=/dev/null/state TMPDIR="$TEST_DIR/tmp" \
        "$SENTVIBE" "$@"
)

script() {
    limited /usr/bin/python3 -B "$SOURCE_DIR/tests/$1.py" "${@:2}"
}

@test "a bundle verifies and replays elsewhere, and holds nothing of HOME" {
    echo old >edited
    echo old >removed
    cp -a "$PROJECT" "$OUT"
    sentvibe run --no-gate -- sh -ec 'echo new >>edited; rm removed; mkdir d; seq 99999 >d/big
        ln -s d/big link; truncate -s 9M sparse; echo "$((6 * 7))token" >~/login'
    exported=$(sentvibe export --json "$BUNDLE")
    assert_equal "$(stat -c %a "$BUNDLE")" 600
    assert_equal "$(zstd -dc "$BUNDLE" | grep -ac 42token)" 0

    run elsewhere verify --json --key "$(jq -r .publicKey <<<"$exported")" "$BUNDLE"
    assert_json ".ok and .projectName == \"project\" and .sealed == .records and
        [.head, .records, .fingerprint] == ($exported | [.head, .records, .fingerprint])"
    assert_json ".head == ($exported).head" "$(sentvibe verify --json)"
    assert_contains "$(elsewhere verify "$BUNDLE")" "signed by $(jq -r .fingerprint <<<"$exported")"
    elsewhere replay --from "$BUNDLE" "$OUT"
    mount_view
    assert_same_tree "$MNT" "$OUT"
}

@test "a mounted view is exported while it is written" {
    mount_view
    echo early >"$MNT/early"
    limited sh -c 'while [ ! -e "$1" ]; do echo more >>"$2"; done' sh "$TEST_DIR/stop" "$MNT/log" &
    wait_until test -s "$MNT/log"
    run sentvibe export "$BUNDLE"
    touch "$TEST_DIR/stop"
    wait $!
    assert_status 0
    elsewhere replay --from "$BUNDLE" "$OUT"
    assert_equal "$(<"$OUT/early")" early
    [[ -s $OUT/log && $(<"$MNT/log") == "$(<"$OUT/log")"* ]]
}

@test "one key signs every export, --key pins it, and no jail can read it" {
    export SENTVIBE_STATE_DIR=$HOME/state
    first=$(sentvibe export --json "$BUNDLE")
    assert_json ".fingerprint == ($first).fingerprint" "$(sentvibe export --json "$BUNDLE")"
    assert_equal "$(stat -c %a ~/state/keys ~/state/keys/signing.key)" $'700\n600'
    cp ~/state/keys/signing.pub ~/shown
    run sentvibe run --no-gate -- sh -c 'cat ~/shown; for root in "" /proc/1/root /proc/self/root; do
        cat "$root$HOME/state/keys/signing.key" >/dev/null && echo LEAKED; done'
    assert_contains "$output" sentvibe-ed25519
    refute_contains "$output" LEAKED

    run elsewhere replay --from "$BUNDLE" --key "$OLD/signing.pub" "$OUT"
    assert_status 1
    assert_contains "$output" "signed by the key $(jq -r .fingerprint <<<"$first"), not by"
    [[ ! -e $OUT ]]
    run elsewhere verify --key ~/state/keys/signing.key "$BUNDLE"
    assert_status 2
    run sentvibe verify --key ~/shown
    assert_status 2
    truncate -s 40 ~/state/keys/signing.key
    run sentvibe export "$BUNDLE"
    assert_status 125
    assert_contains "$output" "signing.key is damaged"
}

@test "export replaces only a bundle, and only with a good one" {
    skip_verify
    cd "$TEST_DIR/bad"
    echo mine >notes
    mkfifo pipe
    for name in notes pipe . missing/file; do
        run sentvibe -C "$PROJECT" export "$PWD/$name"
        assert_status 2
    done
    assert_equal "$(<notes)" mine
    sentvibe -C "$PROJECT" run --no-gate -- sh -c 'echo text >f'
    cp "$OLD/bundle" kept
    echo TEXT >"$(echo "$STATE"/projects/*/sandboxes/default/journal/objects/1)"
    run sentvibe -C "$PROJECT" export "$PWD/kept"
    assert_status 1
    assert_contains "$output" "contents are changed"
    cmp "$OLD/bundle" kept
    assert_equal "$(ls -A)" $'kept\nnotes\npipe'
}

@test "export does not seal records that were added after the seal" {
    skip_verify
    sentvibe run --no-gate -- sh -c 'echo text >f'
    seal=$(echo "$STATE"/projects/*/sandboxes/default/journal/seal)
    cp "$seal" "$TEST_DIR/earlier"
    sentvibe discard --yes
    cp "$TEST_DIR/earlier" "$seal"
    run sentvibe export "$BUNDLE"
    assert_status 1
    assert_contains "$output" "added after the journal was sealed"
    [[ ! -e $BUNDLE ]]
}

@test "a pruned journal is exported without what was pruned" {
    echo built >.gitignore
    configure '{"historyBudgetMiB": 1}'
    sentvibe run --no-gate -- sh -c 'for i in 1 2 3 4; do head -c 1M /dev/urandom >built; done'
    sentvibe gc
    assert_json '.bytes < 3 * 1048576' "$(sentvibe export --json "$BUNDLE")"
    assert_json '.ok and .pruned > 0' "$(elsewhere verify --json "$BUNDLE")"
    elsewhere replay --from "$BUNDLE" "$OUT"
    script journal_reader "$BUNDLE" "$OUT-2"
    assert_same_tree "$OUT" "$OUT-2"
    assert_equal "$(sha256sum <"$OUT/built")" "$(sentvibe run --no-gate -- sh -c 'sha256sum <built')"
}

@test "any tampering fails and names the place" {
    script bundle_forge tamper "$OLD/bundle" "$TEST_DIR/bad" >"$TEST_DIR/cases"
    (($(wc -l <"$TEST_DIR/cases") >= 28))
    while read -r file seq words; do
        run --separate-stderr elsewhere verify --json "$file"
        assert_status 1
        assert_contains "$stderr" "$words"
        assert_contains "$output" "\"ok\":false,$( ((seq)) && echo "\"badSeq\":$seq,")\"error\""
    done <"$TEST_DIR/cases"
    run elsewhere replay --from "$TEST_DIR/bad/4" --to 5 "$OUT"
    assert_status 1
    [[ ! -e $OUT ]]
}

@test "a hostile bundle writes nothing outside its directory" {
    mkdir "$TEST_DIR/outside"
    echo safe >"$TEST_DIR/outside/victim"
    script bundle_forge hostile "$TEST_DIR/bad" "$TEST_DIR/outside"
    for case in dots:1 absolute:1 through:0 remove:0 chmod:0 onto:0 setuid:0; do
        run elsewhere replay --from "$TEST_DIR/bad/${case%:*}" "$OUT-${case%:*}"
        assert_status "${case#*:}"
        assert_equal "$(cd "$TEST_DIR/outside" && stat -c %a . && ls -A && cat victim)" $'755\nvictim\nsafe'
    done
    assert_equal "$(<"$OUT-through/door/victim")" x
    assert_equal "$(stat -c %a "$OUT-setuid/f")" 755
    refute_contains "$(elsewhere verify "$TEST_DIR/bad/onto")" $'\e'
}

@test "what would expand past the limit is refused before it is written" {
    cd "$TEST_DIR/bad"
    script bundle_forge hostile . unused
    for case in claim sparse "bomb --max-size 2" "links --max-size 2"; do
        read -ra words <<<"$case"
        run elsewhere -C "$PWD" replay --from "${words[@]}" "$OUT"
        assert_status 1
        assert_contains "$output" "more than its limit"
        [[ ! -e $OUT ]]
    done
    run elsewhere verify --max-size 2 "$PWD/deep"
    assert_status 1
    assert_contains "$output" "more than its limit"
    elsewhere verify --max-size 4 "$PWD/bomb"
    run elsewhere verify "$PWD/again"
    assert_status 1
    assert_contains "$output" "member 'contents'"
    assert_json '.pruned == 1' "$(elsewhere verify --json "$PWD/hole")"
    assert_json '.pruned == [{path: "old"}]' "$(elsewhere replay --json --from "$PWD/pruned" --to 3 "$OUT")"
    assert_equal "$(cat "$OUT"/*)" kept
}

@test "a killed verify leaves no copy behind" {
    TMPDIR=$TEST_DIR/tmp run limited strace -o /dev/null -e trace=pread64 \
        -e inject=pread64:signal=KILL -P "$OLD/bundle" "$SENTVIBE" verify "$OLD/bundle"
    assert_status 137
    wait_until rmdir "$TEST_DIR/tmp"
    mkdir "$TEST_DIR/tmp"
}

@test "the sandbox and the bundle of version 1 still open, here and by the manual" {
    sentvibe status
    cp -R "$OLD/journal" "$(echo "$STATE"/projects/*/sandboxes/default)"
    chmod -R u+w "$STATE"
    sealed=$(<"$OLD/sealed")
    assert_equal "$(sentvibe verify --json | jq -r '"\(.records) \(.head)"')" "$sealed"
    sentvibe replay "$OUT-1"
    elsewhere replay --from "$OLD/bundle" --key "$OLD/signing.pub" "$OUT-2"
    assert_equal "$(script journal_reader "$OLD/journal" "$OUT-3")" "$sealed"
    assert_equal "$(script journal_reader "$OLD/bundle" "$OUT-4")" "$sealed"
    mount_view
    diff "$MNT/docs/notes" "$OUT-1/docs/notes"
    for out in "$OUT"-?; do
        assert_equal "$(tree_listing "$out")" "$(<"$OLD/listing")"
    done

    sentvibe export "$BUNDLE"
    script journal_reader "$BUNDLE" "$OUT"
    assert_same_tree "$OUT" "$OUT-1"
}

@test "the format's manual page is clean, and numbers every operation" {
    cd "$SOURCE_DIR/man"
    mandoc -T lint sentvibe-journal.5
    assert_equal "$(sed -nE 's/^\.It ([0-9]+) Cm (\w+)$/\1 \2/p' sentvibe-journal.5)" \
        "$(sed -nE 's/^ +SV_OP_(\w+) = ([0-9]+),.*/\2 \L\1/p' ../journal/record.h)"
}

@test "as an ordinary user" {
    rerun_file_as_user 'replays elsewhere|one key'
}
