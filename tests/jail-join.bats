#!/usr/bin/env bats
# A second `sentvibe run` on a sandbox joins the first.
# shellcheck disable=SC2016 # the jailed shell expands these

load helpers
load shells

declare -gA PID INPUT OUTPUT

# start NAME [OPTION...]: a run whose shell takes its commands from `ask`.
start() {
    start_shell "$@"
    ask "$1" true
}

# ask NAME SCRIPT: fails unless the script succeeds there.
ask() {
    local result
    printf '{ %s\n} >&2; echo $?\n' "$2" >&"${INPUT[$1]}"
    read -r -t "$TIME_LIMIT" -u "${OUTPUT[$1]}" result
    ((result == 0)) || fail "$1 failed: $2" "$(cat "$TEST_DIR/$1.err")"
}

quit() {
    echo "exit ${2:-0}" >&"${INPUT[$1]}"
}

assert_ends() {
    status=0
    wait "${PID[$1]}" || status=$?
    output=$(cat "$TEST_DIR/$1.err")
    assert_status "$2"
}

is_waiting() {
    grep -q "waiting for the run that joined" "$TEST_DIR/$1.err"
}

is_unserved() {
    ! server_pid >/dev/null
}

@test "two runs share their views at once, and the journal tells their writes apart" {
    start agent --no-gate
    start visitor
    ask visitor 'test ! -e a && test ! -e ~/a'
    ask agent 'echo 1 | tee a ~/a && test ! -e b && exec 9>~/lock && flock 9'
    ask visitor 'grep -x 1 a && grep -x 1 ~/a && cp a b && echo 22 >~/a && ! flock -n ~/lock true'
    ask agent 'grep -x 1 b && grep -x 22 ~/a'
    run sentvibe log --json --op create
    assert_json '[.[] | [.path, .command]] == [["a", "tee"], ["b", "cp"]]' "$(jq -s . <<<"$output")"

    # A first run that is suspended still lets others in, and their children end with them.
    kill -STOP "${PID[agent]}"
    sentvibe run -- sh -c 'setsid sleep 1000 & grep -x 1 b' | limited cat
    kill -CONT "${PID[agent]}"
    quit visitor 7
    assert_ends visitor 7
    assert_contains "$output" "joining the run with pid ${PID[agent]}"
    quit agent
    assert_ends agent 0
}

@test "the first run gains nothing from one that joins" {
    mkdir "$TEST_DIR/out" "$TEST_DIR/more" "$TEST_DIR/home2"
    SHARED=1 KEY=agent start agent --no-gate --net none --allow-write ../out
    SHARED=1 TOKEN=visitor TERM=own start visitor --allow-write ../out
    ask visitor 'test "$SHARED,$KEY,$TOKEN,$TERM" = 1,,,own && touch ../out/f /tmp/visitor'
    ask visitor "test \$(readlink /proc/self/ns/net) != '$(readlink /proc/self/ns/net)'"
    ask visitor 'sleep 1000 & true'
    ask agent 'test ! -e /tmp/visitor && ! grep -x sleep /proc/[0-9]*/comm'
    for option in --net=host --allow-write=../more --gate-status; do
        run sentvibe run "$option" -- echo RAN
        assert_status 2
        assert_contains "$output" "cannot join"
        refute_contains "$output" RAN
    done
    HOME=$TEST_DIR/home2 run sentvibe run -- echo RAN
    assert_status 2
    quit visitor
    assert_ends visitor 0
    assert_contains "$output" "lacks them: TOKEN"
    quit agent
    assert_ends agent 0
}

@test "only the first run submits, once the others have left" {
    echo "# Notes" >README.md
    git_init
    start agent
    ask agent 'echo "One." >>README.md'
    sentvibe run -- true
    run sentvibe run -- false
    start visitor
    quit agent
    wait_until is_waiting agent
    ask visitor 'echo "Two." >>README.md'
    assert_equal "$(cat README.md)" "# Notes"
    quit visitor
    assert_ends visitor 0
    assert_ends agent 0
    assert_equal "$(cat README.md)" $'# Notes\nOne.\nTwo.'
}

@test "a new run does not write into what is being submitted" {
    configure '{"checks": {"unit": "sleep 0.5"}}'
    start agent
    ask agent 'echo "x = 1" >a.py'
    quit agent
    wait_until is_unserved
    sentvibe run --no-gate -- touch later
    assert_ends agent 0
    run sentvibe log --json --op verdict --op create
    assert_json '[.[].op] == ["create", "verdict", "create"]' "$(jq -s . <<<"$output")"
}

@test "nothing is promoted after a joined run was cut short" {
    echo "# Notes" >README.md
    git_init
    start agent
    start visitor
    ask visitor 'echo "Half." >>README.md'
    kill -KILL "${PID[visitor]}"
    assert_ends visitor 137
    quit agent
    assert_ends agent 0
    assert_contains "$output" "only scored"
    assert_equal "$(cat README.md)" "# Notes"
}

@test "what a joined run wrote under --no-gate stays pending" {
    echo "# Notes" >README.md
    start agent
    sentvibe run --no-gate -- sh -c 'echo "A draft." >>README.md'
    quit agent
    assert_ends agent 0
    assert_contains "$output" "gave --no-gate"
    assert_equal "$(cat README.md)" "# Notes"
}

@test "a joined run outlasts a first that is interrupted or killed" {
    for signal in TERM KILL; do
        start "agent$signal" --no-gate
        start "visitor$signal"
        ask "agent$signal" "echo 1 | tee -a f ~/f"
        quit "agent$signal"
        wait_until is_waiting "agent$signal"
        kill -"$signal" "${PID[agent$signal]}"
        wait "${PID[agent$signal]}" || true
        ask "visitor$signal" "echo 2 | tee -a f ~/f"
        run sentvibe run -- echo RAN
        assert_status 1
        assert_contains "$output" "in use"
        quit "visitor$signal"
        assert_ends "visitor$signal" 0
        wait_until is_unserved
    done
    run --separate-stderr sentvibe run --no-gate -- sh -c 'echo $(cat f ~/f)'
    assert_equal "$output" "1 2 1 2 1 2 1 2"
}

@test "runs that start together all get in, and none beside a mount" {
    for i in 1 2 3 4; do
        sentvibe run --no-gate -- touch "$i" &
        PID[$i]=$!
    done
    for i in 1 2 3 4; do wait "${PID[$i]}"; done
    mount_view
    assert_equal "$(ls "$MNT")" $'1\n2\n3\n4'
    run sentvibe run -- echo RAN
    assert_status 1
    assert_contains "$output" "mounted at $MNT"
}

@test "as an ordinary user" {
    rerun_file_as_user
}
