#!/usr/bin/env bats
# The standing gate: when it submits, and when it does not.
# shellcheck disable=SC2016,SC2030,SC2031 # inner shells expand; a test and its teardown share $gate

load helpers
load gate
load watch

@test "it promotes what has gone quiet, and in between never wakes" {
    mount_view
    cd "$MNT"
    start_gate
    cd "$PROJECT"
    in_view 'echo One. >NOTES.md'
    settles_on promoted
    assert_equal "$(cat NOTES.md)" One.
    exec 7>>"$MNT/.NOTES.md.swp"
    echo litter >&7
    wait_until sleeps_for 0.3
    sleeps_for 2
    in_view 'mv NOTES.md IDEAS.md'
    settles_on 'promoted promoted'
    assert_equal "$(ls) $(cat IDEAS.md)" 'IDEAS.md One.'
    exec 7>&-
    unmount_view
    sentvibe undo
    settles_on 'promoted promoted held'
    assert_equal "$(ls)" NOTES.md

    assert_contains "$(sentvibe status)" "A gate is standing (pid $gate)"
    run sentvibe gate
    assert_status 1
    assert_contains "$output" 'already standing'
    stop_gate
    gate_is '. == null'
}

@test "a held change is submitted once, across restarts, and again under a new policy" {
    configure '{"autoPromote": false, "denyWrite": ["secret"]}'
    echo build/ >.gitignore
    mount_view
    start_gate
    in_view 'echo One. >NOTES.md'
    settles_on held
    in_view 'touch NOTES.md; echo One. >NOTES.md; mkdir build; echo x >build/x; ! echo x >secret'
    sentvibe score || true
    settles_on held
    kill -KILL "$gate"
    wait "$gate" || true
    start_gate
    kill -KILL "$(server_pid)"
    wait_until mount_view
    settles_on held

    configure '{"autoPromote": '
    wait_until said config.json:
    gate_is '.trouble | contains("config.json")'
    in_view 'echo Two. >NOTES.md'
    settles_on held
    assert_equal "$(grep -c config.json: "$TEST_DIR/err")" 1
    rm -r .sentvibe
    settles_on 'held promoted'
    gate_is '.trouble == null'
    assert_equal "$(cat NOTES.md)" Two.
}

@test "it reconsiders a conflict that ends, in the sandbox or in the real tree" {
    mkdir docs
    echo Old. | tee docs/a.md >docs/b.md
    mount_view
    in_view 'echo Agent. >docs/a.md'
    echo Person. >docs/a.md
    start_gate
    settles_on conflict
    echo Old. >docs/a.md
    settles_on 'conflict promoted'

    kill -STOP "$gate"
    in_view 'echo Agent. | tee docs/b.md >docs/c.md'
    echo Person. >docs/b.md
    kill -CONT "$gate"
    settles_on 'conflict promoted conflict'
    sentvibe resolve --person
    settles_on 'conflict promoted conflict promoted'
    assert_equal "$(cat docs/*.md | xargs)" 'Agent. Person. Agent.'
}

@test "a file in mid-write never lands, and one that stays open holds nothing else back" {
    mount_view
    start_gate
    exec 7>"$MNT/HALF.md"
    printf 'The first half, ' >&7
    wait_until said 'HALF.md is still open'
    assert_equal "$(ls)$(outcomes)" ''

    # Neither of these ever pauses for as long as the gate waits.
    mkdir "$MNT/docs" "$MNT/node_modules"
    (
        exec >"$MNT/docs/server.txt"
        until [[ -e $TEST_DIR/enough ]]; do
            echo Serving. | tee "$MNT/node_modules/out"
            sleep 0.03
        done
    ) 3>&- 7>&- &
    writer=$!
    wait_until test -s "$MNT/docs/server.txt"
    in_view 'echo Whole. >docs/whole.md'
    wait_until test -e docs/whole.md || { touch "$TEST_DIR/enough" && false; }
    assert_equal "$(find . -type f)" ./docs/whole.md
    touch "$TEST_DIR/enough"
    wait "$writer"
    wait_until test -e docs/server.txt

    echo 'and the second.' >&7
    wait_until sleeps_for 0.3
    [[ ! -e HALF.md ]]
    exec 7>&-
    wait_until test -e HALF.md
    assert_equal "$(cat HALF.md)" 'The first half, and the second.'
}

@test "stores through a mapping land once it is gone" {
    echo aaaa >NOTES.md
    mount_view
    start_gate
    mkfifo "$TEST_DIR/go"
    limited python3 -c '
import mmap, sys
with open(sys.argv[1] + "/NOTES.md", "r+b") as file:
    mapped = mmap.mmap(file.fileno(), 0)
mapped[:2] = b"bb"
with open(sys.argv[1] + "/other.md", "w") as file:
    file.write("Other.\n")
open(sys.argv[2]).read()
mapped[2:4] = b"cc"' "$MNT" "$TEST_DIR/go" &
    writer=$!
    exec 7>"$TEST_DIR/go"
    wait_until test -e other.md
    assert_equal "$(cat NOTES.md)" aaaa
    exec 7>&-
    wait "$writer"
    settles_on 'promoted promoted'
    assert_equal "$(cat NOTES.md)" bbcc
}

@test "newer writes end a scoring and its checks, and so does SIGTERM" {
    checked_project
    mount_view
    start_gate
    in_view 'echo good slow >value'
    wait_until is_stalled
    check=$(pgrep -xf "$STALL")
    in_view 'mkdir __pycache__; echo x >__pycache__/x.pyc'
    sleep 0.3
    assert_equal "$(pgrep -xf "$STALL")" "$check"
    in_view 'echo bad >value'
    settles_on held
    said overtook
    run ! is_stalled
    assert_equal "$(cat value) $(records verdict | jq length)" 'good 1'

    in_view 'echo slow >value'
    wait_until is_stalled
    stop_gate
    run ! is_stalled
    assert_equal "$(outcomes) $(ls "$STATE"/projects/*/scratch)" 'held '
}

waits_for_lock() {
    grep -q -- "-> FLOCK .*:$(stat -c %i "$1") " /proc/locks
}

@test "a write that the gate has not heard of yet still keeps a passing change from landing" {
    mount_view
    scratch=$(echo "$STATE"/projects/*)/scratch
    mkdir -p "$scratch"
    exec 8<"$scratch"
    flock 8
    start_gate
    in_view 'echo One. >NOTES.md'
    wait_until waits_for_lock "$scratch"
    kill -STOP "$gate"
    in_view 'echo Two. >NOTES.md'
    round=$(pgrep -P "$gate")
    exec 8<&-
    wait_until is_gone "$round"
    landed=$(ls)
    kill -CONT "$gate"
    assert_equal "$landed" ''
    settles_on promoted
    assert_equal "$(cat NOTES.md)" Two.
}

@test "neither a write nor SIGTERM interrupts a promotion" {
    mount_view
    in_view 'echo One. | tee a.md >b.md'
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 strace -f -o "$TEST_DIR/trace" -e trace=renameat2 \
        -e inject=renameat2:signal=STOP:when=1 "$SENTVIBE" gate --json --idle 0.1 >"$TEST_DIR/out" 3>&- &
    gate=$!
    wait_until grep -qs 'stopped by SIGSTOP' "$TEST_DIR/trace"
    round=$(grep -m1 'stopped by SIGSTOP' "$TEST_DIR/trace" | cut -d' ' -f1)
    in_view 'echo Two. >b.md'
    kill "$(pgrep -P "$gate")"
    wait_until grep -q '^ShdPnd:.*4000$' "/proc/$round/status"
    kill -CONT "$round"
    wait "$gate"
    assert_equal "$(outcomes) $(cat a.md b.md | xargs) $(pending)" 'promoted One. One. modified b.md'
}

@test "it outlasts a full disk, the project's or the state's" {
    mkdir "$STATE"
    for disk in "$STATE" "$PROJECT"; do
        limited unshare -Urm bash -ec '
            mount -t tmpfs -o size=16m,mode=700 tmpfs "$1"
            cd "$PWD"
            sentvibe mount --gate --idle 0.1 "$0"
            trap "exec 5>&-; sentvibe unmount" EXIT
            exec 5>"$0/NOTES.md"
            seq 5000 >&5
            mkdir "$1/__pycache__"
            cat /dev/zero 2>/dev/null >"$1/__pycache__/filler" || true
            # The journal has a reserve, and a long record spends it.
            sentvibe score --intent "$(seq 2000)" >/dev/null || true
            cat /dev/zero 2>/dev/null >>"$1/__pycache__/filler" || true
            exec 5>&-
            until [[ $(sentvibe status --json) == *"No space"* ]]; do sleep 0.1; done
            test ! -e NOTES.md
            rm "$1/__pycache__/filler"
            until test -e NOTES.md; do sleep 0.05; done
            seq 5000 | cmp - NOTES.md' "$MNT" "$disk"
    done
}

@test "it ends when its sandbox is removed, and like log -f does not keep pruning out" {
    configure '{"autoPromote": false}'
    echo '*.bin' >.gitignore
    in_run 'head -c 200k /dev/urandom >a.bin; rm a.bin; echo Words. >NOTES.md'
    start_gate
    settles_on held
    "$SENTVIBE" log -f >"$TEST_DIR/log" 3>&- &
    follower=$!
    wait_until test -s "$TEST_DIR/log"
    run --separate-stderr sentvibe gc --all --json
    kill "$follower"
    assert_status 0
    (($(records prune | jq length) > 0))
    sentvibe remove --yes default
    wait "$gate"
    said removed
    assert_equal "$(ls "$STATE"/projects/*/sandboxes)" ''
}

@test "mount --gate ends with the mount, in the background and the foreground" {
    mount_view "$MNT" --gate --idle 0.1
    own=$(sentvibe status --json | jq -e '.gate | select(.with == "mount" and .idleSeconds == 0.1).pid')
    in_view 'echo One. >NOTES.md'
    wait_until test -e NOTES.md
    unmount_view
    is_gone "$own"

    "$SENTVIBE" mount -f --gate --idle 0.1 "$MNT" >"$TEST_DIR/out" 2>&1 3>&- &
    gate=$!
    wait_until gate_is .pid
    in_view 'echo Two. >>NOTES.md'
    wait_until grep -q Promoted: "$TEST_DIR/out"
    stop_gate
    gate_is '. == null'
    run ! is_mounted

    start_gate
    run sentvibe mount --gate "$MNT"
    assert_status 1
    run ! is_mounted
    for words in 'gate --idle 0' 'gate --idle nan' 'gate --idle 1s' 'gate --idle=' "mount --idle 1 $MNT"; do
        # shellcheck disable=SC2086
        run sentvibe $words
        assert_status 2
    done
}

@test "a new gate takes over at once from that of a mount whose server was killed" {
    for next in mount gate; do
        is_mounted || mount_view "$MNT" --gate
        old=$(sentvibe status --json | jq -e .gate.pid)
        server=$(server_pid)
        run sentvibe gate
        assert_status 1
        # As on a busy machine, the supervisor has yet to hear of it.
        supervisor=$(($(ps -o ppid= -p "$server")))
        kill -STOP "$supervisor"
        kill -KILL "$server"
        wait_until is_gone "$server"
        if [[ $next == mount ]]; then mount_view "$MNT" --gate; else start_gate; fi || true
        kill -CONT "$supervisor"
        wait_until is_gone "$supervisor"
        gate_is ".pid != null and .pid != $old"
    done
}

@test "as an ordinary user" {
    rerun_file_as_user 'mapping|newer writes|ends with the mount'
}
