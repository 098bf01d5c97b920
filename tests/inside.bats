#!/usr/bin/env bats
# The agent's commands from inside `sentvibe run`, and all that it cannot do there.
# shellcheck disable=SC2016 # the jailed shell expands these

load helpers
load gate
load shells

declare -gA PID INPUT OUTPUT

setup() {
    common_setup
    # A directory on the PATH shows in every jail, read-only.
    mkdir "$TEST_DIR/bin"
    cp "$SOURCE_DIR/tests/inside-client.py" "$TEST_DIR/bin/raw"
    PATH=$TEST_DIR/bin:$PATH
    printf '#!/bin/sh\nexec sleep 600\n' >"$TEST_DIR/bin/slow"
    chmod +x "$TEST_DIR/bin/slow"
    configure '{"checks": {"unit": "true"}}'
    echo Hello. >notes.md
}

teardown() {
    local name
    for name in "${!PID[@]}"; do
        kill "${PID[$name]}" || true
        wait "${PID[$name]}" || true
    done
    common_teardown
}

# start NAME [OPTION...]: a run whose shell takes its commands from `ask`.
start() {
    start_shell "$@"
    ask "$1" 0 true
}

# ask NAME STATUS SCRIPT: leaves both its streams in $output.
ask() {
    printf '{ %s\n} 2>&1 </dev/null; printf "\\0%%s\\n" $?\n' "$3" >&"${INPUT[$1]}"
    IFS= read -r -d '' -t "$TIME_LIMIT" -u "${OUTPUT[$1]}" output
    read -r -u "${OUTPUT[$1]}" status
    output=${output%$'\n'}
    assert_status "$2" || fail "from: $3"
}

quit() {
    local pid=${PID[$1]}
    unset "PID[$1]"
    echo "exit ${2:-0}" >&"${INPUT[$1]}"
    wait "$pid" || (($? == ${2:-0}))
}

descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        echo "$child"
        descendants "$child"
    done
}

is_gone() {
    [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

finds_check() {
    CHECK=$(ps -o pid=,args= -p "$(descendants "${PID[agent]}" | paste -sd,)" |
        awk '$2 == "sleep" && $3 == 600 {print $1}')
    [[ -n $CHECK ]]
}

# Starts a scoring that would take ten minutes, and sets CHECK to the pid of its check.
start_slow_scoring() {
    configure '{"checks": {"unit": "slow"}}'
    ask agent 0 "echo 'echo 1' >new.sh; $1 >/tmp/said 2>&1 & client=\$!"
    wait_until finds_check
}

@test "commands print and exit inside as they do outside" {
    local command outside
    mkdir sub
    sentvibe memory add --forbid TODO Leave no reminders
    start agent --no-gate
    ask agent 0 'echo More. >>notes.md; printf "a\0\377" >sub/data; sentvibe score >/dev/null || true'
    # Each scoring is one more attempt, and its report says so.
    for command in status "status --json -C sub ." "diff $PROJECT/sub" "diff --stat -s default" \
        "-C sub diff ../notes.md" "score | sed '/^For the reviewer/,/^\$/d; /^  to /d'" \
        "score --json | jq 'del(.journalSeq, .submission, .signals, .feedback)'" "score --sarif - 2>/dev/null" \
        "log --op write" "log --json --path notes.md" "-C sub log --show ../notes.md" "log --diff 0.." \
        "memory list" "memory search reminders --json" "rules no-witness" "rules nonesuch" \
        "log --op wrote" "diff ../elsewhere --json" "score extra" "status --help" guidance \
        "history -n 2" "history --full --after 1 --json"; do
        run sh -c "sentvibe $command; echo status \$?"
        outside=$output
        ask agent 0 "sentvibe $command; echo status \$?"
        assert_equal "$output" "$outside"
    done
    ask agent 0 'cd /tmp; env -i /run/sentvibe/bin/sentvibe diff --stat notes.md'
    assert_contains "$output" "1 file changed"
    ask agent 2 'sentvibe log --op wrote 2>/dev/null'
    assert_equal "$output" ""
}

@test "a terminal inside gets colour and escaping" {
    local outside
    export TERM=xterm
    start agent --no-gate
    ask agent 0 'printf "\033]0;title\a\n" >>notes.md'
    outside=$(limited script -qec "sentvibe diff" /dev/null </dev/null)
    ask agent 0 'script -qec "sentvibe diff" /dev/null'
    assert_equal "$output" "$outside"
    assert_contains "$output" $'\033[32m+\\x1b]0;title'
}

@test "the program is found though it is on no PATH, and snippets run" {
    run --separate-stderr limited env PATH="$SYSTEM_PATH" "$SENTVIBE" run -- sh -ec '
        echo "read n; echo \$((n * 2))" >/tmp/double
        echo 21 | sentvibe exec --lang sh --input - /tmp/double
        echo "[{\"id\": \"a\", \"input\": \"2\", \"expected\": \"4\"}]" |
            sentvibe validate --lang sh --cases - /tmp/double | tail -n 1
        sentvibe status | tail -n 1'
    assert_status 0
    assert_equal "$output" $'42\n1 of 1 case passed: score 100\nNothing is pending.'
}

@test "a change is held, mended and promoted within one run" {
    configure '{"checks": {"unit": "! grep Wrong notes.md"}}'
    start agent --intent "Extend the notes"
    ask agent 1 'echo Wrong. >>notes.md; sentvibe submit --json'
    assert_json '.outcome == "held" and .checks[0].result == "failed"'
    assert_equal "$(cat notes.md)" Hello.
    ask agent 0 'sed -i s/Wrong/Right/ notes.md; sentvibe submit --progress --intent Mend --sarif /tmp/log'
    assert_contains "$output" "Promoted: 1 change"
    assert_equal "$(cat notes.md)" $'Hello.\nRight.'
    ask agent 0 'cat /tmp/log'
    assert_json '.version == "2.1.0"'
    assert_json 'map(.intent) == ["Extend the notes", "Mend"]' "$(records verdict)"
    ask agent 1 'echo Unsure. >>notes.md; sentvibe submit --ask-review --reason "Is this wanted?"'
    ask agent 1 'sentvibe submit'
    quit agent
    assert_equal "$(pending)" "modified notes.md"
}

@test "what is a person's to do is refused, by the program and on the socket" {
    local before command client refused=()
    sentvibe memory add Keep it short
    sentvibe run -- sh -c 'echo Landed. >>notes.md'
    start agent
    ask agent 0 'echo "echo 1" >new.sh'
    before=$(tree_checksum)
    refused=("promote --yes" "promote --yes --force --reason r" "reject --reason r" "discard --yes"
        "rewind 1" "resolve --agent" "memory add Anything" "memory remove 1" "remove --yes default"
        "status -s other" "submit -C /usr" "export $TEST_DIR/bundle" "run -- true")
    # Whatever else the program has or gains, such as undo, init, token and serve.
    mapfile -t -O "${#refused[@]}" refused < <(sentvibe --help |
        sed -n 's/^  \([a-z]\+\) .*/\1/p' |
        grep -vxE 'status|diff|score|submit|history|guidance|log|memory|rules|exec|validate|mcp|doctor|help')
    assert_contains "${refused[*]}" " undo "
    for command in "${refused[@]}"; do
        for client in sentvibe "raw --traits=m"; do
            ask agent 1 "$client $command"
            assert_contains "$output" "a person must do that, outside"
        done
    done
    ask agent 1 "'$BUILD_DIR/sentvibe-promote' --yes --json 2>/dev/null"
    assert_json '.error.message | test("promote")'
    assert_json "length == $((2 * ${#refused[@]} + 1)) and all(.rule == \"personOnly\") and
        any(.operation == \"memory add\")" "$(records denied)"
    assert_equal "$(tree_checksum)" "$before"
    assert_equal "$(pending)" "added new.sh"
    assert_equal "$(sentvibe list --json | jq -r '.sandboxes[].name')" default
    [[ ! -e $TEST_DIR/bundle ]]

    # Without its socket the program finds no state to act on, and so no key either.
    ask agent 2 'mv /run/sentvibe/socket /run/sentvibe/aside; sentvibe promote --yes'
    ask agent 0 "mv /run/sentvibe/aside /run/sentvibe/socket; find '$STATE' -type f 2>/dev/null; true"
    assert_equal "$output" ""
    ask agent 1 'rm new.sh; echo {} >.sentvibe/config.json; rm .sentvibe/memory.json; sentvibe submit'
    assert_equal "$(tree_checksum)" "$before"
}

@test "no name or descriptor from inside is opened outside" {
    local words
    echo 'echo private' >"$TEST_DIR/private"
    start agent --no-gate
    ask agent 0 'echo More. >>notes.md'
    for words in "score --sarif $TEST_DIR/written" "exec --lang sh $TEST_DIR/private" "doctor" \
        "validate --lang sh --cases $TEST_DIR/private x" "log --show $TEST_DIR/private" \
        "diff ../private" "status -C $PROJECT" "memory list -C $TEST_DIR" "status -s default"; do
        ask agent 1 "raw $words"
        assert_contains "$output" "is refused inside a run"
    done
    ask agent 2 "sentvibe exec --lang sh '$TEST_DIR/private'"
    ask agent 0 "sentvibe score --sarif '$TEST_DIR/written' && test -s '$TEST_DIR/written'"
    [[ ! -e $TEST_DIR/written ]]
    ask agent 0 ': >/tmp/lent; raw --attach=/tmp/lent status && test ! -s /tmp/lent'
    ask agent 0 'SENTVIBE_STATE_DIR=/tmp/other HOME=/ sentvibe diff'
    assert_contains "$output" +More.
}

@test "bad requests and crowds are turned away, and the run goes on answering" {
    start agent --no-gate
    ask agent 125 'printf "1\0\0000\0status" | raw --packet'
    assert_contains "$output" malformed
    ask agent 125 'printf "1\0" | raw --packet'
    assert_contains "$output" malformed
    ask agent 125 'printf "2\0\0000\0status\0" | raw --packet'
    assert_contains "$output" "different versions"
    ask agent 125 'head -c 140000 /dev/zero | raw --packet'
    assert_contains "$output" "too long"
    ask agent 2 'word=$(printf %070000d 0); sentvibe memory search $word $word'
    ask agent 2 'raw --json'
    ask agent 0 'raw --crowd'
    assert_contains "$output" "too many commands"
    ((${output%% *} <= 16))
    wait_until ask agent 0 'sentvibe status'
}

@test "nothing shows what denyRead hides" {
    local command name
    configure '{"denyRead": ["*.key", "keys.py"], "checks": {"unit": "true"}}'
    for name in gone.key grown.key linked.key moved.key; do echo "TOPSECRET $name" >"$name"; done
    echo 'def TOPSECRET_name(): pass' >keys.py
    ln linked.key alias
    ln linked.key second-alias
    # Before the rule, or a run that lacked it, a secret could be given another name.
    mv .sentvibe/config.json "$TEST_DIR"
    sentvibe run -s earlier --no-gate -- sed -i s/name/other/ keys.py
    force_promote -s earlier >/dev/null
    in_run 'mv moved.key plain; echo more >>plain'
    mv "$TEST_DIR/config.json" .sentvibe
    start agent --no-gate
    ask agent 0 'rm gone.key second-alias; echo More. >>notes.md
        for name in grown.key alias; do echo more >>$name; done; echo "pass" >keys.py'
    for command in diff "diff --json" "diff alias" "log --json" "history --full --json" \ "log --diff 0.." "log --diff 0.. --json" "log --show grown.key" "log --show alias" \
        "log --show plain" "log --show gone.key --at 1" "log --show second-alias --at 1" \
        "memory search keys --json"; do
        ask agent 0 "sentvibe $command; true"
        refute_contains "$output" TOPSECRET
    done
    ask agent 0 'sentvibe diff'
    assert_contains "$output" +More.
    assert_contains "$output" "leaves out gone.key, which denyRead hides"
    # The person sees it all, and the rules that the run began with outlast an edit.
    assert_contains "$(sentvibe diff)" "-TOPSECRET gone.key"
    assert_contains "$(sentvibe memory search keys --json)" TOPSECRET
    force_promote second-alias
    configure '{}'
    ask agent 0 'sentvibe diff; sentvibe log --diff 1..; sentvibe log --show second-alias --at 1; true'
    refute_contains "$output" TOPSECRET
}

@test "no finding quotes what denyRead hides, and a person must pass a change to it" {
    configure '{"denyRead": ["keys.py", "old.py"], "checks": {"unit": "true"}}'
    echo 'def TOPSECRET_name(): pass' | tee keys.py >old.py
    run in_run 'rm old.py; echo pass >keys.py
        sentvibe submit --json; sentvibe score --sarif -; sentvibe log --json; sentvibe history last'
    refute_contains "$output" TOPSECRET
    assert_json '.outcome == "held" and any(.findings[]; .rule == "hidden-file")' "${lines[0]}"
}

@test "a hidden file reaches no check through a link, and no warning about a person's lines" {
    configure '{"denyRead": ["*.key"], "checks": {"unit": "cat alias; echo ran; false"}}'
    echo TOPSECRET >linked.key
    ln linked.key alias
    git init -q
    git add .
    git -c user.name=A -c user.email=a@example.org commit -qm Start
    echo TOPSECRET >untracked.key
    run in_run 'git clean -qf; echo x >untracked.key; echo more >>alias; sentvibe score --json'
    refute_contains "$output" TOPSECRET
    assert_json 'any(.checks[]; .output == "ran\n") and
        any(.findings[]; .rule == "stale-write" and .path == "untracked.key")' "${lines[0]}"
}

@test "a change to the user's own configuration is held, where the project holds it" {
    mkdir -p "$HOME/.config" dotfiles
    ln -s "$PROJECT/dotfiles" "$HOME/.config/sentvibe"
    run in_run 'echo {} | tee dotfiles/config.json >dotfiles/other.json; sentvibe score --json'
    assert_json '[.findings[] | select(.rule == "steering-path").path] == ["dotfiles/config.json"]' \
        "${lines[0]}"
}

@test "a run with --no-gate, and one that joined, cannot promote" {
    start agent --no-gate
    ask agent 1 'echo More. >>notes.md; sentvibe submit'
    assert_contains "$output" "started with --no-gate"
    assert_contains "$output" "sentvibe submit --ask-review"
    refute_contains "$output" sentvibe-promote
    ask agent 1 'raw submit'
    ask agent 0 'sentvibe guidance --json'
    assert_contains "$output" "No submission lands for now"
    quit agent
    assert_contains "$(sentvibe guidance --json)" "the change lands"

    start host
    start guest
    ask guest 1 'sentvibe submit'
    assert_contains "$output" "only that one submits"
    ask host 1 'sentvibe submit'
    assert_contains "$output" "still going"
    assert_equal "$(cat notes.md)" Hello.
    quit guest
    ask host 0 'sentvibe submit'
    start ungated --no-gate
    ask ungated 0 'echo Unwanted. >>notes.md'
    quit ungated
    ask host 1 'sentvibe submit'
    assert_equal "$(cat notes.md)" $'Hello.\nMore.'
}

@test "a scoring from inside has the run's network, or none" {
    local net
    configure "{\"checks\": {\"unit\": \"true\",
        \"setup\": \"test \$(readlink /proc/self/ns/net) = '$(readlink /proc/self/ns/net)'\"}}"
    for net in none:failed host:passed; do
        run --separate-stderr sentvibe -s "${net%:*}" run --no-gate --net "${net%:*}" -- \
            sh -c "echo 'left-pad # $net' >requirements.txt; sentvibe score --json"
        assert_json ".checks[] | select(.name == \"setup\").result == \"${net#*:}\""
    done
}

@test "the socket is its own jail's alone" {
    configure '{"checks": {"unit": "test ! -e /run/sentvibe"}}'
    start agent --no-gate
    start other --no-gate -s other
    ask agent 0 'echo "echo 1" >new.sh; sentvibe score --json || true'
    assert_json '.checks[0].result == "passed"'
    ask agent 0 'echo "test ! -e /run/sentvibe" | sentvibe exec --lang sh -'
    ask other 0 'sentvibe status --json'
    assert_json '.sandbox == "other" and .changes == []'
    [[ ! -e /run/sentvibe ]]
}

@test "a command does not wait for the user's onVerdict" {
    mkdir -p "$HOME/.config/sentvibe"
    mkfifo "$TEST_DIR/told"
    jq -n --arg told "$TEST_DIR/told" '{onVerdict: "echo told >\($told)"}' >"$HOME/.config/sentvibe/config.json"
    start agent --no-gate
    ask agent 0 'echo More. >>notes.md; sentvibe score'
    assert_equal "$(limited cat "$TEST_DIR/told")" told
}

@test "log -f follows, and ends with its reader" {
    run in_run 'sentvibe log -f --op create | { touch first; read -r line; echo "$line"; }'
    assert_status 0
    assert_contains "$output" first
}

@test "a scoring ends with its client, and with its run" {
    start agent --no-gate
    start_slow_scoring "sentvibe score"
    ask agent 0 'sentvibe status; kill -KILL $client'
    wait_until is_gone "$CHECK"

    start_slow_scoring "sentvibe score"
    ask agent 0 'sentvibe log -f >/dev/null & sentvibe score >/dev/null &'
    local all pid
    all=$(descendants "${PID[agent]}")
    quit agent
    for pid in $all; do wait_until is_gone "$pid"; done
    assert_equal "$(records verdict)" "[]"
}

@test "a scoring ends when its client has been silent for half a minute" {
    [[ -n ${SENTVIBE_TEST_SLOW:-} ]] || skip "set SENTVIBE_TEST_SLOW to wait for that"
    start agent --no-gate
    start_slow_scoring "sentvibe score"
    ask agent 0 'kill -STOP $client'
    wait_until is_gone "$CHECK"
    ask agent 125 'kill -CONT $client; wait $client'
}

waits_for_lock() {
    grep -q -- "-> FLOCK .*:$(stat -c %i "$1") " /proc/locks
}

@test "a promotion outlasts its client and its run" {
    local lock held
    sentvibe run -- sh -c 'echo First. >>notes.md'
    lock=$(echo "$STATE"/projects/*/promotion/lock)
    start agent
    exec {held}<"$lock"
    flock "$held"
    ask agent 0 'echo Second. >>notes.md; raw --deaf --traits=oet submit >/dev/null 2>&1 & client=$!'
    wait_until waits_for_lock "$lock"
    ask agent 137 'kill -KILL $client; wait $client'
    echo "exit 1" >&"${INPUT[agent]}"
    exec {held}<&-
    wait "${PID[agent]}" || true
    unset "PID[agent]"
    assert_equal "$(cat notes.md)" $'Hello.\nFirst.\nSecond.'
}

@test "as an ordinary user" {
    rerun_file_as_user 'is refused|opened outside|held, mended|on no PATH|reaches no check'
}
