#!/usr/bin/env bats
# Promotions that meet a person, the agent, each other or a full disk.

load helpers
load gate

teardown() {
    local pid
    for pid in "${started[@]}"; do
        kill -KILL "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    common_teardown
}

# Starts the program with its output in $TEST_DIR/NAME, and sets $pid.
start() {
    "$SENTVIBE" "${@:2}" >"$TEST_DIR/$1" 2>"$TEST_DIR/$1.err" 3>&- {held}<&- &
    pid=$!
    started+=("$pid")
}

hold_promotions() {
    lock=$(echo "$STATE"/projects/*)/promotion/lock
    mkdir -p "${lock%/*}"
    exec {held}>>"$lock"
    flock "$held"
}

waits_to_promote() {
    grep -q -- "-> FLOCK .* $pid [^ ]*:$(stat -c %i "$lock") " /proc/locks
}

# Runs one command in the sandboxes `one` and `two`, so that both have their verdicts before either
# promotes. Leaves their exit statuses, sorted, in $statuses.
race() {
    local name pids=() results=()
    hold_promotions
    for name in one two; do
        start "$name" -s "$name" --json "$@"
        wait_until waits_to_promote
        pids+=("$pid")
    done
    exec {held}<&-
    for pid in "${pids[@]}"; do
        wait "$pid" && results+=(0) || results+=($?)
    done
    statuses=$(printf '%s\n' "${results[@]}" | sort | xargs)
}

in_sandbox() {
    sentvibe -s "$1" run --no-gate -- bash -ec "$2"
}

# Stops the program after its checks, as it dates the first file that it is about to swap in.
start_before_swap() {
    local trace=$TEST_DIR/trace
    ASAN_OPTIONS=detect_leaks=0 strace -o "$trace" -P "$PROJECT" -e trace=utimensat \
        -e inject=utimensat:signal=STOP:when=1 "$SENTVIBE" "$@" >"$TEST_DIR/out" 2>&1 3>&- &
    tracer=$!
    started+=("$tracer")
    wait_until grep -qs 'stopped by SIGSTOP' "$trace"
    pid=$(xargs <"/proc/$tracer/task/$tracer/children")
    started+=("$pid")
}

finish() {
    kill -CONT "$pid"
    status=0
    wait "$tracer" || status=$?
    output=$(cat "$TEST_DIR/out")
}

@test "a person's save between check and rename is kept, and merged" {
    seq 20 >NOTES.md
    in_run 'sed -i 2s/.*/agent/ NOTES.md'
    start_before_swap submit
    sed -i 19s/.*/person/ NOTES.md
    finish
    assert_status 0
    assert_contains "$output" "scoring again"
    assert_equal "$(sed -n '2p;19p' NOTES.md | xargs) $(ls -A)" "agent person NOTES.md"
}

@test "such a save voids an approval that named its candidate" {
    seq 20 | tee a.md >b.md
    in_run 'sed -i 2s/.*/agent/ a.md b.md'
    start_before_swap promote --yes --candidate "$(sentvibe score --json | jq -r .candidate)"
    echo person >>b.md
    finish
    assert_status 3
    assert_equal "$(cat a.md b.md)" "$(seq 20 && seq 20 && echo person)"
    assert_equal "$(pending)" "modified a.md,modified b.md"
}

@test "the agent keeps writing during a promotion, and loses nothing" {
    echo 0 | tee log.md moved.md removed.md >deleted.md
    mount_view
    exec {log}>>"$MNT/log.md"
    echo 1 >&"$log"
    in_view 'echo 1 | tee moved.md removed.md; rm deleted.md'
    start_before_swap promote --yes --force --reason test
    echo 2 >&"$log"
    in_view 'mv moved.md there.md; rm removed.md; echo 2 | tee deleted.md new.md'
    finish
    assert_status 0
    echo 3 >&"$log"
    exec {log}>&-
    assert_equal "$(cat ./*.md | xargs)" "0 1 1 1"
    assert_equal "$(cat "$MNT"/*.md | xargs) $(conflicts)" "2 0 1 2 3 2 1 "
    tree_listing "$MNT" >"$TEST_DIR/wanted"
    force_promote
    tree_listing | diff "$TEST_DIR/wanted" -
}

@test "of two sandboxes that submit at once, the second is scored on the first's result" {
    configure '{"checks": {"unit": "test ! -e one.md || test ! -e two.md"}}'
    in_sandbox one 'echo Words. >one.md'
    in_sandbox two 'echo Other words. >two.md'
    race submit
    assert_equal "$statuses $(find . -name '*.md' | wc -l)" "0 1 1"
    assert_json 'map(.checks[0].result) | sort == ["failed", "passed"]' \
        "$(jq -s . "$TEST_DIR"/{one,two})"
}

@test "so is the second of two approvals, where its own paths changed" {
    seq 20 >NOTES.md
    # shellcheck disable=SC2016 # for the check's shell
    configure '{"checks": {"unit": "test $(grep -c breaks NOTES.md) -lt 2"}}'
    in_sandbox one 'sed -i 2s/.*/one/ NOTES.md'
    in_sandbox two 'sed -i 19s/.*/two/ NOTES.md'
    race promote --yes
    assert_equal "$statuses $(sed -n '2p;19p' NOTES.md | xargs)" "0 0 one two"
    in_sandbox one 'sed -i 5s/.*/breaks/ NOTES.md'
    in_sandbox two 'sed -i 15s/.*/breaks/ NOTES.md'
    race promote --yes
    assert_equal "$statuses $(grep -c breaks NOTES.md)" "0 1 1"
}

@test "on a nearly full disk the promotion fails, and both versions stay" {
    # shellcheck disable=SC2016 # for the inner shell
    limited unshare -Urm bash -exc '
        mount -t tmpfs -o size=2m,mode=755 tmpfs "$PWD"
        cd "$PWD"
        echo old >f
        head -c 1500k /dev/zero >filler
        sentvibe mount "$0"
        trap "sentvibe unmount" EXIT
        head -c 1M /dev/urandom | tee "$0/f" >"$0.wanted"
        sentvibe promote --yes --force --reason test 2>"$0.err" || status=$?
        test "$status $(ls -A | xargs) $(cat f)" = "125 f filler old"
        grep -q "No space left" "$0.err"
        rm filler
        sentvibe promote --yes --force --reason test
        cmp f "$0.wanted"' "$MNT"
}

@test "a FIFO stays behind, and the deletion beside it lands" {
    echo x >old
    in_run 'rm old; mkfifo p'
    run --separate-stderr force_promote --json
    assert_json '.promoted and .leftBehind == [{path: "p", files: 1, reason: "special"}]'
    assert_equal "$(ls -A)" ""
}

@test "a module that the change ignores waits for review with the rest" {
    echo '*.log' >.gitignore
    echo 'print(1)' >main.py
    in_run 'echo "X = 1" >helper.py; echo "import helper" >>main.py; echo helper.py >>.gitignore'
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '.level == "review-required" and any(.changes[]; .path == "helper.py") and
        any(.findings[]; .path == ".gitignore" and .cap)'
}

@test "make rebuilds what a person built while the change was pending" {
    echo program >.gitignore
    echo 'int main(void) { return 1; }' >program.c
    in_run 'sed -i s/1/0/ program.c'
    make program
    sleep 0.02 # file times move in ticks
    force_promote
    make program
    ./program
}

@test "without git or ignore rules, a good edit lands and its litter does not" {
    printf 'def double(n):\n    return n + n + 1\n' >maths.py
    configure '{"checks": {"unit": "python3 -m unittest"}}'
    printf '%s\n' 'import unittest' '' 'from maths import double' '' '' \
        'class DoubleTest(unittest.TestCase):' '    def test_double(self):' \
        '        self.assertEqual(double(3), 6)' >test_maths.py
    sentvibe run --gate-status -- sh -ec 'sed -i "s/ + 1//" maths.py; python3 -m unittest'
    assert_equal "$(tail -n 1 maths.py)" "    return n + n"
    assert_contains "$(left_behind)" "litter __pycache__"
    [[ ! -e __pycache__ && ! -e .git ]]
}

@test "an ignored file lands when it is named, and its neighbours do not" {
    echo out >.gitignore
    in_run 'mkdir out; echo Words. | tee out/wanted.md out/other.md'
    sentvibe promote --yes out
    [[ ! -e out ]]
    sentvibe promote --yes out/wanted.md
    assert_equal "$(ls out) $(left_behind)" "wanted.md ignored out 1"
}

@test "no path splits a move over another file, a chain of moves or a swap" {
    for name in a b c d e x y other; do echo "$name" >"$name"; done
    in_run 'mv a b; mv d e; mv c d; mv x t; mv y x; mv t y; echo more >>other'
    force_promote a
    assert_equal "$(cat b) $(echo ?)" "a b c d e x y"
    force_promote e
    assert_equal "$(cat d e | xargs) $(echo ?)" "c d b d e x y"
    force_promote x
    assert_equal "$(cat x y | xargs) $(pending)" "y x modified other"
}

@test "a new hard link lands as one, unless that would part or revert the real file" {
    echo Words. | tee f.md edited.md >shared.md
    ln shared.md "$TEST_DIR/outside"
    in_run 'ln f.md f-too.md; ln edited.md edited-too.md; ln shared.md shared-too.md'
    echo person >edited.md
    assert_equal "$(pending)" "added edited-too.md,added f-too.md,added shared-too.md"
    sentvibe diff | git apply --check
    sentvibe submit
    [[ f.md -ef f-too.md && shared.md -ef $TEST_DIR/outside ]]
    assert_equal "$(cat ./*.md | xargs)" "Words. person Words. Words. Words. Words."
    assert_equal "$(pending)" ""
}

@test "--yes leaves out a huge patch, but no deletion" {
    touch gone
    in_run 'rm gone; touch {1..1000}.md'
    run force_promote
    assert_status 0
    assert_contains "$output" "leaves out the patch"
    assert_contains "$output" "deleted   gone"
    refute_contains "$output" "diff --git"
}

@test "a lockfile that lands comes with the command that installs it" {
    mkdir web
    echo 1 | tee uv.lock yarn.lock go.sum >web/package-lock.json
    in_run 'echo 2 | tee uv.lock web/package-lock.json; rm yarn.lock; chmod +x go.sum'
    run force_promote web
    assert_contains "$output" "dependencies need installing: run \`npm ci\` in $PROJECT/web"
    run --separate-stderr force_promote --json
    assert_json '.install == [{path: "uv.lock", command: "uv sync"}]'
}

@test "as an ordinary user" {
    rerun_file_as_user '^on a nearly full|^the agent keeps'
}
