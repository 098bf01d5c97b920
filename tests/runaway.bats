#!/usr/bin/env bats
#
# A check that runs away is stopped with all its children, and an interrupted scoring leaves nothing.
# Every appetite here has an end of its own, in case the guard fails.
# shellcheck disable=SC2016 # scripts are expanded by the shell that runs them

load helpers

# The candidate's suite runs the script. $NAP is a sleep that no other test's can be taken for.
candidate() {
    NAP="sleep 100.$$"
    echo 'echo PASS: one' >check.sh
    configure "{\"checks\": {\"unit\": {\"command\": \"sh check.sh\", \"timeoutSeconds\": ${2:-60}}}}"
    sentvibe run --no-gate -- sh -c 'printf "%s\n" "$1" >>check.sh' sh "${1//NAP/$NAP}"
}

napping() {
    pgrep -f "^$NAP\$" >/dev/null
}

assert_nothing_left() {
    if napping || pgrep -fa -- "-C $PROJECT score"; then
        fail "a process is left"
    fi
    assert_equal "$(mounts_beneath "$PROJECT")" ""
    assert_equal "$(find "$STATE"/projects/*/scratch -mindepth 1)" ""
}

# Scores under the given shell setting, and expects the check to be stopped for the given reason.
assert_stopped() {
    run --separate-stderr limited bash -c "$1"'; exec "$0" -C "$1" score --json' "$SENTVIBE" "$PROJECT"
    assert_json ".score == 69 and any(.findings[]; .message | contains(\"$2\"))"
    assert_nothing_left
}

@test "a hang is stopped, with children that left the session or ignore signals" {
    candidate 'trap "" TERM INT HUP; (setsid NAP &); NAP & kill -STOP $!; NAP' 1
    assert_stopped : "timed out"
}

@test "a daemon does not outlive a check that passed" {
    candidate '(setsid NAP &)'
    run --separate-stderr sentvibe -C "$PROJECT" score --json
    assert_json '.checks[0].result == "passed"'
    assert_nothing_left
}

@test "a flood of output is stopped" {
    candidate 'NAP & head -c 40000000 /dev/zero | tr "\0" x; NAP'
    assert_stopped : "printing too much"
}

@test "a storm of processes is stopped" {
    # For anyone but root the limit also counts what else they are running.
    is_root || skip "needs root"
    candidate 'for n in $(seq 70); do NAP & done; NAP'
    assert_stopped 'ulimit -u 120' "too many processes"
}

@test "a memory hog is stopped" {
    candidate '{ head -c 100000000 /dev/zero; NAP; } | tail -c 100000000'
    assert_stopped 'ulimit -m 80000' "too much memory"
}

@test "what a check puts in /tmp counts as memory" {
    candidate 'head -c 100000000 /dev/zero >/tmp/filler; NAP'
    assert_stopped 'ulimit -m 80000' "too much memory"
}

@test "a check that fills its workspace is stopped while the disk has room" {
    is_root || skip "needs root"
    mkdir "$TEST_DIR/small"
    candidate 'head -c 40000000 /dev/urandom >filler; NAP'
    run --separate-stderr limited unshare -m sh -ec '
        mount -t tmpfs -o size=64m none "$1"
        cp -a "$SENTVIBE_STATE_DIR" "$1/state"
        SENTVIBE_STATE_DIR=$1/state exec sentvibe score --json' sh "$TEST_DIR/small"
    assert_json '.score == 69 and any(.findings[]; .message | contains("filling the disk"))'
    assert_nothing_left
}

@test "Ctrl-C or SIGTERM during a check leaves no process, mount or scratch" {
    candidate 'echo x >made; trap "" TERM INT; (setsid NAP &); NAP'
    local signal pid ended
    for signal in INT TERM; do
        env --default-signal=INT "$SENTVIBE" -C "$PROJECT" score 3>&- &
        pid=$!
        wait_until napping
        kill -"$signal" "$pid"
        wait "$pid" && ended=0 || ended=$?
        assert_equal "$(kill -l "$ended")" "$signal"
        assert_nothing_left
    done
}

@test "as an ordinary user" {
    rerun_file_as_user "memory hog|Ctrl-C"
}
