#!/usr/bin/env bats
# What must not land by itself, whatever it scores.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # inner shells expand; helpers set variables

load helpers
load gate
load watch

last_reason() {
    jq -rs 'last.reason' "$TEST_DIR/out"
}

@test "a standing gate holds what a failed run wrote, until it is written again" {
    start_gate 0.5
    run sentvibe run -- sh -c 'echo Half >a.md; false'
    settles_on held
    assert_contains "$(last_reason)" 'a.md comes from a run that failed'
    stop_gate
    start_gate
    mount_view
    in_view 'echo Other. >b.md'
    settles_on 'held held'
    in_view 'echo Whole. >a.md'
    settles_on 'held held promoted'
    assert_equal "$(cat a.md b.md | xargs)" 'Whole. Other.'
}

@test "a standing gate holds what a --no-gate run is writing, and what a killed run wrote" {
    start_gate
    mkfifo "$TEST_DIR/input"
    "$SENTVIBE" run --no-gate -- sh -c 'echo One. >a.md; cat' <"$TEST_DIR/input" 3>&- &
    host=$!
    exec 7>"$TEST_DIR/input"
    settles_on held
    assert_contains "$(last_reason)" --no-gate
    exec 7>&-
    wait "$host"
    settles_on held
    sentvibe submit
    stop_gate

    "$SENTVIBE" run -- sh -c 'rm a.md; cat' <"$TEST_DIR/input" 3>&- &
    host=$!
    exec 7>"$TEST_DIR/input"
    wait_until eval '[[ $(pending) == "deleted a.md" ]]'
    server=$(server_pid)
    kill -KILL "$host"
    wait_until is_gone "$server"
    start_gate
    settles_on 'held held'
    assert_equal "$(cat a.md)" One.
}

@test "a file that was open when its server ended does not count as closed" {
    start_gate
    for signal in KILL TERM; do
        wait_until mount_view
        exec 7>"$MNT/$signal.md"
        printf 'The first half, ' >&7
        server=$(server_pid)
        kill "-$signal" "$server"
        wait_until is_gone "$server"
        exec 7>&-
        verdicts+=${verdicts:+ }held
        settles_on "$verdicts"
        assert_contains "$(last_reason)" 'may be half written'
    done
    wait_until mount_view
    settles_on 'held held'
    in_view 'echo Whole. | tee KILL.md >TERM.md'
    settles_on 'held held promoted'

    # A clean end leaves no doubt.
    stop_gate
    in_view 'echo More. >more.md'
    unmount_view
    start_gate
    settles_on 'held held promoted promoted'
}

@test "submit holds a change while one of its files is in mid-write" {
    run sentvibe run -- sh -c 'exec 5>a.md; printf "Half, " >&5
        sentvibe submit 5>&- && exit 9
        echo whole. >&5; exec 5>&-; sentvibe submit'
    assert_status 0
    assert_contains "$output" 'a.md is still being written'
    assert_equal "$(cat a.md) $(records promote | jq length)" 'Half, whole. 1'
}

@test "resubmitting until a flaky test passes does not land the change" {
    echo One. >a.md
    mkdir "$HOME/coin"
    configure '{"checks": {"unit": "grep -q One a.md || test -e ~/coin/heads"}}'
    in_run 'echo Two. >a.md'
    run sentvibe submit --json
    assert_json '.score <= 69' "$output"
    touch "$HOME/coin/heads"
    for intent in one two; do
        run sentvibe submit --json --intent "$intent"
        assert_json '.score == 94 and any(.findings[]; .rule == "flaky-test")' "$output"
    done
    assert_equal "$(cat a.md)" One.
    # A change to the real tree may be what mended them.
    echo Mended. >b.md
    sentvibe submit
}

@test "an approval does not answer a request or a rejection that came after the review" {
    mount_view
    mkfifo "$TEST_DIR/keys"
    for objection in 'submit --ask-review' 'reject --reason No'; do
        in_view 'echo Seen. >>a.md'
        : >"$TEST_DIR/screen"
        PAGER='cat' limited script -qefc "'$SENTVIBE' promote" "$TEST_DIR/screen" <"$TEST_DIR/keys" >/dev/null 3>&- &
        person=$!
        exec 7>"$TEST_DIR/keys"
        wait_until grep -q 'y/N' "$TEST_DIR/screen"
        in_view 'echo Doubtful. >>a.md'
        # shellcheck disable=SC2086
        sentvibe $objection || true
        echo y >&7
        wait "$person"
        exec 7>&-
        run sentvibe submit
        assert_status 1
        assert_equal "$(tail -1 a.md)" Seen.
        sentvibe promote --yes
    done
    in_view 'echo Free. >>a.md'
    sentvibe submit
    sentvibe verify
}

@test "a request for review follows its work into a copy, until a person answers" {
    in_run 'echo Doubtful. >a.md'
    run sentvibe submit --ask-review
    in_run 'cp a.md b.md; rm a.md'
    run sentvibe submit
    assert_status 1
    assert_contains "$output" 'review of a.md'
    sentvibe promote --yes
    in_run 'echo Free. >c.md'
    sentvibe submit
}

@test "what a person discards during a submission's checks does not land" {
    STALL="sleep 9$RANDOM$RANDOM"
    configure "{\"checks\": {\"unit\": \"if test -e a.md; then $STALL || true; fi\"}}"
    mount_view
    in_view 'echo Unwanted. >a.md; echo Wanted. >b.md'
    limited "$SENTVIBE" submit >"$TEST_DIR/out" 2>"$TEST_DIR/err" 3>&- &
    submitter=$!
    wait_until is_stalled
    sentvibe discard --yes a.md
    kill "$(pgrep -xf "$STALL")"
    wait "$submitter"
    assert_equal "$(ls)" b.md
    said 'work was discarded meanwhile'
}

@test "run's report ends with the progress and the question" {
    checked_project
    run sentvibe run -- sh -c 'echo bad >value'
    assert_contains "$output" Question
    run sentvibe run -- sh -c 'echo worse >value'
    assert_contains "$output" Progress
}

@test "as an ordinary user" {
    rerun_file_as_user 'failed run|server ended|mid-write'
}
