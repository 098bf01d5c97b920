#!/usr/bin/env bats
# A gate that stands beside `run`, and the user's onVerdict command.
# shellcheck disable=SC2016,SC2154 # inner shells expand; bats' `run` and watch.bash set variables

load helpers
load gate
load watch

# Runs a script under `run`, in the background. It ends when descriptor 7 is closed.
start_run() {
    mkfifo "$TEST_DIR/input"
    "$SENTVIBE" run "${@:2}" -- sh -c "$1" <"$TEST_DIR/input" >"$TEST_DIR/run" 2>&1 3>&- &
    host=$!
    exec 7>"$TEST_DIR/input"
}

told() {
    [[ $(cat "$TEST_DIR"/told/*.json 2>/dev/null | jq -s length) == "$1" ]]
}

tell_into_files() {
    mkdir "$TEST_DIR/told"
    on_verdict "cd '$TEST_DIR/told' && cat >\$\$ && mv \$\$ \$\$.json"
}

@test "run --gate lands work in silence while the command runs, and not what a failure leaves" {
    start_run 'echo One. >a.md; cat; exec 5>b.md; echo Half >&5; exit 4' --gate --idle 2 --intent notes
    wait_until test -e a.md
    gate_is '.with == "run"'
    assert_equal "$(cat "$TEST_DIR/run")" ''
    exec 7>&-
    wait "$host" || status=$?
    assert_status 4
    assert_contains "$(cat "$TEST_DIR/run")" '1 promotion'
    assert_equal "$(ls) $(pending)" 'a.md added b.md'
    assert_json 'map(.intent) == ["notes"]' "$(records promote)"
    gate_is '. == null'
    run sentvibe run --gate --no-gate -- true
    assert_status 2
}

@test "it waits for a run that joined, and submits nothing after one that failed" {
    start_run cat --gate --idle 0.1
    wait_until gate_is .pid
    run sentvibe run --gate -- true
    ((status != 0))
    mkfifo "$TEST_DIR/guest"
    "$SENTVIBE" run -- sh -c 'echo One. >a.md; cat' <"$TEST_DIR/guest" 3>&- 7>&- &
    guest=$!
    exec 8>"$TEST_DIR/guest"
    wait_until gate_is '.trouble // "" | contains("joined")'
    [[ ! -e a.md ]]
    exec 8>&-
    wait "$guest"
    wait_until test -e a.md
    wait_until gate_is '.trouble == null'
    run sentvibe run -- sh -c 'echo Two. >b.md; false'
    wait_until gate_is .trouble
    exec 7>&-
    wait "$host"
    assert_equal "$(ls)" a.md
}

@test "after run --net none, a gate's setup check has no network either" {
    echo 1 >requirements.txt
    configure "{\"checks\": {\"setup\": \"readlink /proc/self/ns/net >net\",
        \"unit\": \"echo \$(cat net); false\"}}"
    for net in none host; do
        sentvibe run --no-gate --net "$net" -- sh -c "echo $net >requirements.txt"
        : >"$TEST_DIR/out"
        start_gate
        wait_until has_verdicts 1
        stop_gate
        shared+=$(grep -cF "$(readlink /proc/self/ns/net)" "$TEST_DIR/out" || true)
    done
    assert_equal "$shared" 01
}

@test "onVerdict hears each front once, as JSON, and never calibrate" {
    echo Old. >NOTES.md
    git_init
    echo New. >NOTES.md
    git commit -qam 'Renew the notes'
    tell_into_files
    sentvibe calibrate -n 1 || true
    sentvibe submit
    words='$(touch pwned) `touch pwned`; touch pwned'
    sentvibe run --intent "$words" -- sh -c 'echo Words. >"$0.md"' "$words" || true
    wait_until told 1
    assert_json ".how == \"submit\" and .sandbox == \"default\" and .project == \"$PROJECT\" and
        .intent == \"$words\" and .changes[0].path == \"$words.md\"" "$(cat "$TEST_DIR"/told/*.json)"
    sentvibe discard --yes

    configure '{"autoPromote": false}'
    mount_view
    in_view 'echo One. >a.md'
    sentvibe score
    start_gate
    settles_on held
    # What another front has submitted is not submitted again.
    kill -STOP "$gate"
    in_view 'echo Two. >a.md'
    sentvibe submit || true
    kill -CONT "$gate"
    settles_on held
    wait_until told 4
    assert_equal "$(jq -r .how "$TEST_DIR"/told/*.json | sort | xargs)" 'gate score submit submit'
    assert_equal "$(find "$TEST_DIR/told" "$PROJECT" -name pwned)" ''
}

@test "onVerdict runs elsewhere, is not waited for, and ends at its time limit" {
    on_verdict "echo \$\$ \$PWD >'$TEST_DIR/ran'; exec sleep 1000" 600
    in_run 'echo One. >a.md'
    assert_json .promoted "$(sentvibe submit --json 2>&1)"
    wait_until test -s "$TEST_DIR/ran"
    read -r pid directory <"$TEST_DIR/ran"
    kill "$pid"
    assert_equal "$directory" /
    failure=$(echo "$STATE"/projects/*)/sandboxes/default/on-verdict-failure
    wait_until test -e "$failure"

    on_verdict 'exec sleep 1000' 1
    in_run 'echo Two. >b.md'
    run sentvibe submit
    assert_status 0
    assert_contains "$output" 'the onVerdict command was killed by signal 15'
    wait_until grep -q 'within 1 s' "$failure"

    # One that scores is not told of that.
    on_verdict "echo >>'$TEST_DIR/count'; '$SENTVIBE' -C '$PROJECT' score"
    in_run 'echo Three. >c.md'
    sentvibe score
    wait_until test ! -e "$failure"
    assert_equal "$(wc -l <"$TEST_DIR/count")" 1
}

@test "as an ordinary user" {
    rerun_file_as_user 'in silence'
}
