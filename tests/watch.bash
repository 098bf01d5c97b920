# shellcheck shell=bash
# What the standing gate's tests share, on top of helpers.bash and gate.bash.

teardown() {
    exec 7>&- 8>&-
    if [[ -n ${gate:-} ]]; then
        kill "$gate" 2>/dev/null || true
        wait "$gate" || true
    fi
    common_teardown
}

# Its verdicts are appended to $TEST_DIR/out, and its messages to $TEST_DIR/err.
start_gate() {
    "$SENTVIBE" gate --json --idle "${1:-0.1}" >>"$TEST_DIR/out" 2>>"$TEST_DIR/err" 3>&- 7>&- 8>&- &
    gate=$!
    wait_until grep -q "POSIX .* $gate " /proc/locks
}

stop_gate() {
    kill "$gate"
    wait "$gate"
    gate=
}

gate_is() {
    sentvibe status --json | jq -e ".gate | $1" >/dev/null
}

# The outcomes so far, joined by spaces.
outcomes() {
    jq -r .outcome "$TEST_DIR/out" | xargs
}

has_verdicts() {
    (($(wc -l <"$TEST_DIR/out") >= $1))
}

said() {
    grep -qF -- "$1" "$TEST_DIR/err"
}

activity() {
    grep -E '^(State|(non)?voluntary_ctxt_switches)' "/proc/$gate/status"
}

# Whether the gate sleeps for so many seconds without waking once, and has no round under way.
sleeps_for() {
    local before
    before=$(activity)
    sleep "$1"
    [[ $before == *sleeping* && $(activity) == "$before" ]] && ! pgrep -P "$gate" >/dev/null
}

# Any round that was due has come and gone, and these are all the verdicts.
settles_on() {
    wait_until has_verdicts "$(wc -w <<<"$1")"
    wait_until sleeps_for 0.3
    assert_equal "$(outcomes)" "$1"
}

# Its test passes while `value` says good, and never ends while that says slow.
checked_project() {
    echo good >value
    STALL="sleep 9$RANDOM$RANDOM"
    configure "{\"checks\": {\"unit\": \"if grep -q slow value; then $STALL; fi; grep -q good value\"}}"
}

is_stalled() {
    pgrep -xf "$STALL" >/dev/null
}

on_verdict() {
    mkdir -p "$HOME/.config/sentvibe"
    jq -n --arg command "$1" --argjson limit "${2:-60}" \
        '{onVerdict: {command: $command, timeoutSeconds: $limit}}' >"$HOME/.config/sentvibe/config.json"
}

is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}
