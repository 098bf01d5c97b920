# shellcheck shell=bash
# What the tests of the view share.

# Mounts the view and works in it.
enter_view() {
    mount_view && cd "$MNT" || return
}

remount() {
    cd "$PROJECT" && unmount_view && enter_view
}

has_ended() {
    [[ ! -e /proc/$1/fd/0 ]]
}

kill_and_remount() {
    local pid
    cd "$PROJECT" && pid=$(server_pid) || return
    kill -KILL "$pid"
    wait_until has_ended "$pid" && enter_view
}

# Runs Python from standard input under the time limit, with os and R, the real tree, at hand.
python() {
    limited python3 -c "import os, sys; R = sys.argv[1]; exec(sys.stdin.read())" "$PROJECT" "$@"
}

holds() {
    [[ $(limited cat -- "$1" 2>/dev/null) == "$2" ]]
}

assert_holds() {
    assert_equal "$(limited cat -- "$1")" "$2"
}

names_in() {
    limited ls -A -- "$1" | LC_ALL=C sort | paste -sd ' '
}

lists() {
    [[ $(names_in "$1") == "$2" ]]
}

stat_is() {
    [[ $(limited stat -c "$2" -- "$1" 2>/dev/null) == "$3" ]]
}

is_missing() {
    ! limited stat -- "$1" >/dev/null 2>&1
}

journal_json() {
    sentvibe -C "$PROJECT" log --json "$@" | jq -s .
}
