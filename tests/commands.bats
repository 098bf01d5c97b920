#!/usr/bin/env bats
# What each command shows and does, for people and for scripts.
# shellcheck disable=SC2154 # bats' `run` sets stderr

load helpers

edit() {
    sentvibe run --no-gate -- sh -ec "$1" </dev/null
}

# on_terminal ANSWER COMMAND_LINE
on_terminal() {
    TERM=xterm SHELL=/bin/sh limited script -qec "$2" /dev/null <<<"$1"
}

pending_paths() {
    sentvibe status --json "$@" | jq -r '[.changes[].path] | join(" ")'
}

@test "run passes on the streams, the arguments and the status" {
    run --separate-stderr sentvibe run sh -c 'cat; echo "$@" >&2; exit 7' sh --json -s <<<input
    assert_status 7
    assert_equal "$output" input
    assert_equal "$stderr" "--json -s"
    run -127 sentvibe run -- no-such-program
    assert_contains "$output" "cannot run no-such-program"
}

@test "run only scores after a failure or a signal, and the next run announces the work" {
    run sentvibe run --gate-status -- sh -c 'echo Words. >notes.md; exit 4'
    assert_status 4
    assert_contains "$output" "only scored"
    assert_contains "$output" "sentvibe submit"
    run --separate-stderr sentvibe run --json -- sh -c 'echo chatter; kill -TERM $$'
    assert_status 143
    assert_json '.signal == 15 and .exitCode == 143 and .score >= 95 and .promoted == false'
    assert_contains "$stderr" chatter
    [[ ! -e notes.md ]]

    run --separate-stderr sentvibe run -- true
    assert_contains "$stderr" "1 pending change from earlier"
    assert_contains "$stderr" "Promoted: 1 change"
    assert_equal "$output" ""
    assert_equal "$(<notes.md)" Words.
}

@test "run exits with the command's status unless asked for the gate's" {
    sentvibe run -- sh -c 'echo "{" >broken.json'
    run sentvibe run --gate-status -- true
    assert_status 1
}

@test "status and list describe the sandbox" {
    echo '*.log' >.gitignore
    for name in changed gone old script; do seq -f "$name %g" 20 >"$name"; done
    edit 'echo x >>changed; rm gone; mv old new; chmod +x script; echo x >added; echo x >a.log'
    run sentvibe status
    for line in "added     added" "modified  changed" "deleted   gone" "renamed   old -> new" \
        "mode      script (644 -> 755)" "ignored   a.log"; do
        assert_contains "$output" "$line"
    done
    run sentvibe status --json
    assert_json '.mountpoint == null and .pid == null and .journalSeq > 0'
    assert_json '.leftBehind == [{path: "a.log", files: 1, reason: "ignored"}]'
    assert_equal "$(pending_paths gone)" gone

    run --separate-stderr mount_view "$MNT" --json
    assert_json ".mountpoint == \"$MNT\" and .pid == $(server_pid)"
    [[ $(sentvibe list) =~ default\ +5\ .*mounted\ at\ $MNT ]]
    assert_json '[.sandboxes[].name] == ["default"]' "$(sentvibe list --json)"
    sentvibe unmount
    run ! is_mounted
}

@test "a held report has the failing output, the findings, the bars and the next steps" {
    use_fixture python
    run --separate-stderr sentvibe -s try run -- patch -p1 <"$FIXTURES/edits/python/break.patch"
    for part in "modified  ledger/money.py" "failed    unit:" "| " test_balance_adds_entries \
        "cap 69]" "    -> " "syntax       20/20 ####################" "is capped at 69" \
        "Held: " "sentvibe diff -s try"; do
        assert_contains "$stderr" "$part"
    done
    refute_contains "$stderr" sentvibe-promote
    refute_contains "$stderr" $'\e'

    run --separate-stderr sentvibe -s try score --json
    assert_status 1
    assert_json '(.components | keys) == ["memoryConsistency", "patternAlignment",
        "performanceImpact", "riskAssessment", "syntaxValidation", "testExecution"]'
    assert_json '["candidate", "journalSeq", "score", "level", "action", "promoted", "findings",
        "changes", "checks", "feedback"] - keys == []'
}

@test "a long report still names every deletion" {
    for n in {1..40}; do echo "old $n" >"z$n.md"; done
    # shellcheck disable=SC2016
    edit 'rm z*; for n in $(seq 200); do echo "new $n" >a$n.md; done'
    run sentvibe score
    assert_equal "$(grep -c '^  deleted   z' <<<"$output")" 40
    assert_contains "$output" "and 170 more"
}

@test "a conflict exits with 3 and shows the way out" {
    echo start >notes.md
    edit 'echo agent >notes.md'
    echo person >notes.md
    for command in score submit "promote --yes --force --reason=anyway"; do
        read -ra arguments <<<"$command"
        run sentvibe "${arguments[@]}"
        assert_status 3
        assert_contains "$output" "notes.md (conflict: "
    done
    assert_contains "$(sentvibe submit)" "sentvibe resolve --person"
    sentvibe resolve --person notes.md
    sentvibe submit
    assert_equal "$(<notes.md)" person
}

@test "promote shows the diff and the report, and takes only a yes" {
    configure '{"autoPromote": false}'
    edit 'echo Words. >notes.md'
    run sentvibe promote </dev/null
    assert_status 2
    assert_contains "$output" --yes
    for answer in "" no yellow; do
        run on_terminal "$answer" sentvibe-promote
        assert_status 1
    done
    run sentvibe promote --yes --candidate 0123456789abcdef
    assert_status 1
    [[ ! -e notes.md ]]

    run on_terminal y sentvibe-promote
    assert_status 0
    for part in +Words. 100/100 "[y/N]" Promoted; do
        assert_contains "$output" "$part"
    done
    assert_equal "$(<notes.md)" Words.
}

@test "promote takes paths, and a low score only by force" {
    edit 'echo Words. >notes.md; echo "{" >broken.json'
    run --separate-stderr sentvibe promote --yes --json
    assert_status 1
    assert_json '.promoted == false and .score < 50 and .error.exitStatus == 1'
    sentvibe promote --yes notes.md
    assert_equal "$(ls)" notes.md
    sentvibe promote --yes --force --reason "a fixture"
    [[ -e broken.json ]]
    assert_contains "$(sentvibe log --op promote)" "a fixture"
}

@test "discard and remove ask first, and discarded work can be replayed" {
    edit 'echo one >one; echo two >two'
    for command in discard "remove default"; do
        run sh -c "sentvibe $command </dev/null"
        assert_status 2
        run on_terminal n "sentvibe $command"
        assert_status 1
    done
    assert_contains "$output" "2 pending changes"
    assert_equal "$(pending_paths)" "one two"

    run sentvibe discard --yes one
    assert_equal "$(pending_paths)" two
    [[ $output =~ --to\ ([0-9]+) ]]
    sentvibe replay --to "${BASH_REMATCH[1]}" "$TEST_DIR/rescued"
    assert_equal "$(<"$TEST_DIR/rescued/one")" one

    on_terminal y "sentvibe remove default"
    assert_json '.sandboxes == []' "$(sentvibe list --json)"
}

@test "hostile names and contents are escaped for people and exact for programs" {
    local name=$'-a\e[2J\nb\xff'
    cp -a "$PROJECT" "$TEST_DIR/copy"
    mount_view
    printf 'title \033]0;owned\007\r\n' >"$MNT/$name"
    printf '\0\1\2' >"$MNT/binary"
    for command in status "diff --stat" log score; do
        read -ra arguments <<<"$command"
        run sentvibe "${arguments[@]}"
        assert_contains "$output" '-a\x1b[2J\x0ab\xff'
        refute_contains "$output" $'\e'
    done
    run on_terminal "" "NO_COLOR=1 sentvibe diff"
    assert_contains "$output" '+title \x1b]0;owned\x07\x0d'
    refute_contains "$output" $'\e'
    refute_contains "$(sentvibe "$name" 2>&1; sentvibe -C "$name" status 2>&1)" $'\e'

    for command in status diff "log --op=create"; do
        read -ra arguments <<<"$command"
        run --separate-stderr sentvibe "${arguments[@]}" --json
        assert_contains "$output" '"pathHex":"2d611b5b324a0a62ff"'
        python3 -c 'import json, sys; [json.loads(line) for line in sys.stdin.buffer]' <<<"$output"
    done
    sentvibe diff | git -C "$TEST_DIR/copy" apply
    assert_same_tree "$MNT" "$TEST_DIR/copy"
}

@test "colour appears on a terminal only, and not under NO_COLOR" {
    edit 'echo x >file'
    assert_contains "$(on_terminal "" "sentvibe status")" $'\e[32m'
    refute_contains "$(on_terminal "" "NO_COLOR=1 sentvibe status")" $'\e'
    refute_contains "$(on_terminal "" "TERM=dumb sentvibe status")" $'\e'
    refute_contains "$(on_terminal "" "sentvibe status | cat")" $'\e'
}

@test "log filters by path, operation and position" {
    edit 'mkdir src; printf abc >src/a.py; printf x >b.txt; mv b.txt src/b.py'
    run sentvibe log --json --op write --path 'a.*'
    assert_json '.path == "src/a.py" and .offset == 0 and .length == 3 and .command == "sh"'
    assert_json '.time | test("^[0-9-]{10}T[0-9:.]{15}Z$")'
    local seq
    seq=$(jq .seq <<<"$output")
    assert_json '.path == "b.txt"' "$(sentvibe log --json --op write --since "$seq")"
    assert_json '.to == "src/b.py"' "$(sentvibe log --json --op rename --path src/)"
    assert_equal "$(sentvibe log --op mkdir --op rename | wc -l)" 2
    assert_contains "$(sentvibe log)" "b.txt -> src/b.py"
}

@test "log -f follows a journal from before its first record, until its reader leaves" {
    sentvibe log -f --op create | head -n 2 >"$TEST_DIR/seen" 3>&- &
    local follower=$!
    edit 'touch first'
    edit 'touch second'
    wait "$follower"
    assert_contains "$(<"$TEST_DIR/seen")" first
    assert_contains "$(<"$TEST_DIR/seen")" second
}

@test "verify passes a whole journal and fails a damaged one" {
    edit 'echo distinctive contents >file'
    assert_json '.ok and .records > 0 and .sealed == .records' "$(sentvibe verify --json)"
    skip_verify
    grep -rl 'distinctive contents' "$STATE"/projects/*/sandboxes/default/journal |
        xargs sed -i 's/distinctive contents/distinctive CONTENTS/'
    run --separate-stderr sentvibe verify --json
    assert_status 1
    assert_json '.ok == false and .badSeq > 0'
    run ! sentvibe replay "$TEST_DIR/out"
}

@test "replay stops at a record, and refuses one that is not there" {
    edit 'echo one >file'
    local seq
    seq=$(sentvibe status --json | jq .journalSeq)
    edit 'echo two >file'
    assert_json ".records == $seq" "$(sentvibe replay --json --to "$seq" "$TEST_DIR/early")"
    assert_equal "$(<"$TEST_DIR/early/file")" one
    run sentvibe replay --to 9999 "$TEST_DIR/late"
    assert_status 2
    [[ ! -e $TEST_DIR/late ]]
}

@test "replay never writes the real tree or the state, by whatever name" {
    mkdir sub
    echo mine >file
    edit 'echo agent >>file; chmod 600 file; mkdir project; echo agent >project/file'
    ln -s "$PROJECT" "$TEST_DIR/link"
    mount_view
    local before
    before=$(tree_checksum)
    for target in . sub new .. "$TEST_DIR/link" "$TEST_DIR/link/new/" "$STATE" "$STATE/new" "$MNT"; do
        run sentvibe replay "$target"
        assert_status 2
        assert_contains "$output" overlaps
    done
    cp -al "$PROJECT" "$TEST_DIR/linked"
    sentvibe replay "$TEST_DIR/linked"
    assert_equal "$(tree_checksum)" "$before"
    [[ ! -e $STATE/new ]]
}

@test "memory records decisions that hold a change, and forgets them" {
    local id
    id=$(sentvibe memory add --json --forbid 'simply' --in '*.md' Never say simply | jq -e .id)
    sentvibe memory add $'Prices are \e[1min cents'
    assert_contains "$(sentvibe memory list)" 'Prices are \x1b[1min cents'
    assert_json "[.decisions[].id] == [$id]" "$(sentvibe memory search --json SIMPLY never)"
    run sentvibe memory add --forbid '(' Unbalanced
    assert_status 2

    edit 'echo "You simply run it." >notes.md'
    run sentvibe submit
    assert_status 1
    assert_contains "$output" "notes.md:1: "
    assert_contains "$output" "sentvibe-promote"
    sentvibe memory remove "$id"
    sentvibe submit
    [[ -e notes.md ]]
}
