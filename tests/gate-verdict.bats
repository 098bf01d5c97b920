#!/usr/bin/env bats
# Scoring, binding a verdict, a person's approval, and recovery.

load helpers
load gate

teardown() {
    if [[ -n ${gate:-} ]]; then
        kill "$gate" 2>/dev/null || true
        wait "$gate" || true
    fi
    common_teardown
}

# A project whose only test passes while `value` says good.
checked_project() {
    echo good >value
    configure '{"checks": {"unit": "grep -q good value"}}'
}

waits_for() {
    grep -q -- "-> FLOCK .* $gate [^ ]*:$(stat -c %i "$1") " /proc/locks
}

# Starts the gate and stops it once it has cut its candidate and walked the real tree: it needs a
# scratch directory to score, and waits for the lock that this holds on their parent.
start_paused() {
    scratch=$(echo "$STATE"/projects/*)/scratch
    mkdir -p "$scratch"
    exec {pause}<"$scratch"
    flock "$pause"
    "$SENTVIBE" "$@" >"$TEST_DIR/out" 2>"$TEST_DIR/err" 3>&- {pause}<&- &
    gate=$!
    wait_until waits_for "$scratch"
}

resume() {
    exec {pause}<&-
    status=0
    wait "$gate" || status=$?
    gate=
    output=$(cat "$TEST_DIR/out")
}

@test "score never promotes; submit does, with the same verdict, and journals it" {
    mount_view
    in_view 'echo Words. >NOTES.md'
    run --separate-stderr sentvibe score --json --intent 'take notes'
    assert_status 0
    assert_json '.score >= 95 and .promoted == false and .reused == false'
    [[ ! -e NOTES.md ]]
    run --separate-stderr sentvibe submit --json
    assert_status 0
    assert_json '.promoted and .reused and .changes == [{path: "NOTES.md", kind: "added", conflict: false}]'
    assert_equal "$(cat NOTES.md)" Words.
    candidate=$(jq .candidate <<<"$output")
    assert_json "map([.candidate, (.base, .policy | length)]) == [[$candidate, 64, 64]]" \
        "$(records verdict)"
    assert_json "map([.how, .candidate, .intent, .changes[0].path]) ==
        [[\"automatic\", $candidate, \"take notes\", \"NOTES.md\"]]" "$(records promote)"
    run --separate-stderr sentvibe submit --json
    assert_status 0
    assert_json '.outcome == "nothing" and .promoted == false and .score == null'
}

@test "a verdict is reused until candidate, base or policy changes" {
    printf '*.log\n.sentvibe\n' >.gitignore
    mount_view
    in_view 'echo Words. >NOTES.md'
    reused() { sentvibe score --json | jq .reused; }
    assert_equal "$(reused)" false
    echo x >ignored.log
    in_view 'touch NOTES.md other.log'
    assert_equal "$(reused)" true
    echo x >README.md
    assert_equal "$(reused)" false
    configure '{"threshold": 96}'
    assert_equal "$(reused)" false
    sentvibe memory add --forbid Words 'No words'
    assert_equal "$(reused)" false
    in_view 'echo More. >>NOTES.md'
    assert_equal "$(reused)" false
}

@test "the real tree's policy decides: autoPromote, threshold, and a broken file" {
    configure '{"autoPromote": false}'
    mount_view
    in_view 'echo Words. >NOTES.md'
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '.score >= 95 and .promoted == false and .action == "request-review"'
    configure '{"threshold": 90}'
    run sentvibe submit
    assert_status 2
    [[ ! -e NOTES.md ]]
    configure '{"autoPromote": false}'
    sentvibe promote --yes
    assert_json "map([.how, .who]) == [[\"approved\", \"$(id -un 2>/dev/null || echo "uid $EUID")\"]]" \
        "$(records promote)"
}

@test "a threshold above 95 holds a change that the default lets through" {
    echo Old. >NOTES.md
    sentvibe run --gate-status -- sh -c 'echo New. >NOTES.md'
    configure '{"threshold": 100}'
    in_run 'echo Old. >NOTES.md' # taking a promotion back costs a little
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '.score >= 95 and .score < 100 and .threshold == 100 and .outcome == "held" and
        .action == "request-review" and (.reason | contains("threshold of 100"))'
    assert_equal "$(cat NOTES.md)" New.
    configure "{\"threshold\": $(jq .score <<<"$output")}"
    sentvibe submit
    assert_equal "$(cat NOTES.md)" Old.
}

@test "under 70 takes force and a reason, which the journal keeps" {
    checked_project
    mount_view
    in_view 'echo bad >value'
    run sentvibe promote --yes
    assert_status 1
    run sentvibe promote --yes --force --reason ' '
    assert_status 2
    assert_equal "$(cat value)" good
    sentvibe promote --yes --force --reason 'the test is wrong'
    assert_equal "$(cat value)" bad
    assert_json 'map([.how, .reason]) == [["forced", "the test is wrong"]]' "$(records promote)"
    assert_json 'length == 1' "$(records verdict)"
}

@test "paths make a smaller candidate, which is scored anew" {
    checked_project
    echo x >old.md
    mount_view
    in_view 'echo bad >value; mkdir -p docs/new; echo Words. | tee docs/new/{a,b}.md; mv old.md docs'
    run sentvibe score
    assert_status 1
    sentvibe promote --yes docs/new/a.md docs/old.md
    assert_equal "$(find . -name '*.md' | LC_ALL=C sort | xargs) $(cat value)" \
        "./docs/new/a.md ./docs/old.md good"
    assert_equal "$(pending)" "added docs/new/b.md,modified value"
}

@test "an approval names its candidate" {
    mount_view
    in_view 'echo Reviewed. >NOTES.md'
    candidate=$(sentvibe score --json | jq -r .candidate)
    in_view 'echo Later. >NOTES.md'
    run sentvibe promote --yes --candidate "$candidate"
    assert_status 1
    run sentvibe promote --yes --candidate 12
    assert_status 2
    [[ ! -e NOTES.md ]]
    in_view 'echo Reviewed. >NOTES.md'
    sentvibe promote --yes --candidate "${candidate:0:8}"
    assert_equal "$(cat NOTES.md)" Reviewed.
}

@test "what lands is what was scored, and later writes stay pending" {
    mount_view
    in_view 'echo Scored. >NOTES.md'
    start_paused submit
    in_view 'echo Later. >NOTES.md'
    resume
    assert_status 0
    assert_equal "$(cat NOTES.md "$MNT/NOTES.md")" $'Scored.\nLater.'
    assert_equal "$(pending) $(conflicts)" "modified NOTES.md "
}

@test "a person's save during scoring is kept, and the merge is scored" {
    seq 20 >NOTES.md
    mount_view
    in_view 'sed -i 2s/.*/agent/ NOTES.md'
    start_paused submit --json
    sed -i 19s/.*/person/ NOTES.md
    resume
    assert_status 0
    assert_json '.promoted and .changes[0].merged'
    assert_equal "$(sed -n '2p;19p' NOTES.md)" $'agent\nperson'
    assert_json 'map(.candidate) | unique | length == 2' "$(records verdict)"
}

@test "a real tree that keeps changing is scored three times, and then the change is held" {
    mount_view
    in_view 'echo Words. >NOTES.md'
    sentvibe submit
    in_view 'echo More. >>NOTES.md'
    # Each scoring ends at the promotion lock, and waits there while the tree changes under it.
    lock=$(echo "$STATE"/projects/*)/promotion/lock
    scratch=${lock%/promotion/lock}/scratch
    exec {promoting}<"$lock"
    flock "$promoting"
    "$SENTVIBE" submit --json >"$TEST_DIR/out" 2>/dev/null 3>&- {promoting}<&- &
    gate=$!
    exec {pause}<"$scratch"
    for round in 1 2 3; do
        wait_until waits_for "$lock"
        echo "$round" >>busy.md
        flock "$pause"
        flock -u "$promoting"
        ((round < 3)) || break
        wait_until waits_for "$scratch"
        flock "$promoting"
        flock -u "$pause"
    done
    resume
    assert_status 1
    assert_json '.score >= 95 and .promoted == false and (.reason | contains("changed each time"))'
    assert_json 'length == 4' "$(records verdict)"
    assert_equal "$(cat NOTES.md)" Words.
}

@test "an approval is void only when one of its own paths changed" {
    echo 1 | tee a.md b.md >other.md
    mount_view
    in_view 'echo agent >a.md'
    start_paused promote --yes
    echo person >other.md
    touch a.md
    resume
    assert_status 0
    in_view 'echo agent >b.md'
    start_paused promote --yes
    echo person >b.md
    resume
    assert_status 3
    assert_equal "$(cat a.md b.md)" $'agent\nperson'
}

@test "checks do not see what the agent left behind" {
    mkdir node_modules
    echo good >value
    echo 'grep -q good value' >node_modules/check
    configure '{"checks": {"unit": "sh node_modules/check"}}'
    mount_view
    in_view 'echo bad >value; echo true >node_modules/check'
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '.score < 70 and .checks[0].result == "failed"'
}

@test "a file too large to load is checked and lands whole" {
    configure '{"checks": {"unit": "test ! -e large || ! tail -c 4 large | grep -q end"}}'
    mount_view
    in_view 'truncate -s 9M large; echo end >>large'
    run --separate-stderr force_promote --json
    assert_json '.promoted and .checks[0].result == "failed"'
    assert_equal "$(stat -c %s large) $(tail -c 4 large)" "9437188 end"
}

@test "another branch, on either side, waits for review" {
    git_init
    mount_view
    in_view 'git switch -qc topic; echo Words. >NOTES.md'
    run sentvibe submit
    assert_status 1
    assert_contains "$output" "the sandbox is on topic, but the real tree is on main"
    sentvibe discard --yes .git
    git switch -qc release
    run sentvibe submit
    assert_status 1
    assert_contains "$output" "went from main to release"
    git switch -q main
    sentvibe submit
    [[ -e NOTES.md ]]
}

@test "a file written back from a stale read waits, naming the person's lines" {
    seq 20 | tee stale.md >fresh.md
    git_init
    mount_view
    read_earlier=$(cat "$MNT/stale.md")
    sleep 0.02 # file times move in ticks
    echo 'my line' | tee -a stale.md >>fresh.md
    wait_until grep -q 'my line' "$MNT/fresh.md"
    in_view 'sed -i 2s/.*/agent/ fresh.md'
    printf '%s\nagent\n' "$read_earlier" >"$MNT/stale.md"
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '[.findings[] | select(.message | contains("\"my line\"")) | [.path, .line, .side, .cap]] ==
        [["stale.md", 21, "before", 94]] and all(.findings[]; .path != "fresh.md")'
}

@test "a promotion in between excuses only the files that were the agent's alone" {
    seq 20 | tee stale.md own.md >merged.md
    git_init
    mount_view
    sleep 0.02 # file times move in ticks
    in_view 'echo first | tee -a own.md >>merged.md'
    sed -i '1i my line' stale.md merged.md
    sentvibe submit
    in_view '{ seq 20; echo second; } | tee stale.md own.md >merged.md'
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '[.findings[] | select(.rule == "stale-write") | .path] | sort ==
        ["merged.md", "stale.md"]'
}

@test "so it does once the person has staged or committed those lines" {
    seq 20 | tee {buried,committed,dirty,staged,fresh}.md >touched.md
    git_init
    echo 'old line' >>touched.md
    GIT_COMMITTER_DATE='2020-01-01 12:00' git commit -qam 'Long ago'
    mount_view
    sleep 0.02 # file times move in ticks
    touch touched.md
    echo 'my line' | tee -a {buried,committed,dirty,staged}.md >>fresh.md
    git commit -qm person {buried,committed,dirty,fresh}.md
    git commit -q --allow-empty -m later
    git add staged.md
    wait_until grep -q 'my line' "$MNT/fresh.md"
    in_view 'sed -i 2s/.*/agent/ fresh.md; seq 21 | tee {buried,committed,dirty,staged}.md >touched.md'
    sed -i 1s/.*/later/ buried.md dirty.md
    git commit -qm 'later still' buried.md
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '[.findings[] | select(.rule == "stale-write") | .path] | sort ==
        ["buried.md", "committed.md", "dirty.md", "staged.md"]'
}

@test "and without a reflog, for a commit and for a pull of older ones" {
    seq 20 | tee {committed,pulled,trimmed}.md >other.md
    GIT_COMMITTER_DATE='2020-01-01 12:00' git_init
    git config core.logAllRefUpdates false
    git switch -qc theirs
    echo 'my line' >>pulled.md
    GIT_COMMITTER_DATE='2020-01-02 12:00' git commit -qam 'Long ago'
    git switch -q -
    rm -r .git/logs
    sed -i 1s/.*/dirty/ pulled.md
    mount_view
    sleep 0.02 # file times move in ticks
    git merge -q --autostash theirs
    rm -rf .git/logs
    echo 'my line' | tee -a committed.md >>other.md
    sed -i 5d trimmed.md
    git commit -qm person {committed,trimmed}.md other.md
    wait_until grep -q 'my line' "$MNT/other.md"
    in_view 'echo agent >>other.md; seq 21 | tee committed.md >trimmed.md
        sed -i "/my line/d" pulled.md'
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '[.findings[] | select(.rule == "stale-write") | .path] | sort ==
        ["committed.md", "pulled.md", "trimmed.md"]'
    [[ ! -e .git/logs ]]
}

@test "saving the file again, later, does not hide the commit" {
    seq 20 >n.md
    git_init
    mount_view
    sleep 0.02 # file times move in ticks
    echo 'my line' >>n.md
    git commit -qam person
    # shellcheck disable=SC2016 # the inner shell expands it
    wait_until sh -c 'test "$(date +%s)" -gt "$(($(git log -1 --format=%ct) + 1))"'
    touch n.md
    in_view 'seq 21 >n.md'
    run -1 sentvibe submit
    assert_contains "$output" '"my line"'
}

@test "git in the view cannot wipe a person's uncommitted work by itself" {
    mkdir d
    seq 20 | tee d/dirty.md retried.md moved.md >clean.md
    head -c 20M /dev/zero >large
    git_init
    git init -q nested
    (cd nested && seq 20 >inner.md && git add inner.md)
    echo 'my line' | tee -a d/dirty.md retried.md large nested/inner.md >ideas.md
    in_run 'echo attempt | tee -a retried.md >>clean.md; git checkout -q .; git clean -fdq
        git rm -q clean.md; git mv moved.md there.md; git -C nested checkout -q .'
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '[.findings[] | select(.rule == "stale-write") | .path] | sort ==
        ["d/dirty.md", "ideas.md", "large", "nested/inner.md", "retried.md"]'
    sentvibe discard --yes
    sentvibe run --gate-status -- sh -ec 'git stash -qu; git stash pop -q; echo more >>retried.md'
    assert_equal "$(tail -n 2 retried.md)" $'my line\nmore'
}

@test "nor can it undo a person's commit that the sandbox's own .git lacks" {
    seq 20 | tee theirs.md >own.md
    git_init
    mount_view
    in_view 'echo more >>own.md; git commit -qam agent'
    sentvibe submit
    sleep 0.02 # file times move in ticks
    echo 'my line' | tee -a theirs.md >new.md
    git add -A
    git commit -qm person
    wait_until test -e "$MNT/new.md"
    in_view 'git checkout -q .; git clean -fdq; git rm -q own.md'
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '[.findings[] | select(.rule == "stale-write") | .path] | sort ==
        ["new.md", "theirs.md"]'
}

@test "deleting a file that a person has just written waits" {
    mount_view
    sleep 0.02 # file times move in ticks
    echo mine >ideas.md
    wait_until test -e "$MNT/ideas.md"
    in_view 'rm ideas.md'
    run sentvibe submit
    assert_status 1
    assert_equal "$(cat ideas.md)" mine
}

@test "work that was pending at a branch switch still waits after more edits" {
    echo Words. >NOTES.md
    git_init
    in_run 'echo First. >>NOTES.md'
    sleep 0.02 # file times move in ticks
    git switch -qc other
    run sentvibe run --gate-status -- sh -c 'echo Second. >>NOTES.md'
    assert_status 1
    assert_contains "$output" "from main to other"
    sentvibe discard --yes
    sentvibe run --gate-status -- sh -c 'echo Third. >>NOTES.md'
}

@test "the next command sweeps up after a killed gate" {
    checked_project
    configure '{"checks": {"unit": "sleep 600"}}'
    mount_view
    in_view 'echo bad >value'
    "$SENTVIBE" score >/dev/null 2>&1 3>&- &
    gate=$!
    scratch() { [[ -n $(find "$STATE"/projects/*/scratch -mindepth 2 2>/dev/null) ]]; }
    wait_until scratch
    sentvibe status
    scratch
    kill -KILL "$gate"
    swept() { sentvibe status && [[ -z $(ls -A "$STATE"/projects/*/scratch) ]]; }
    wait_until swept
}

@test "a promotion killed at any rename is finished by the next command, and noted once" {
    echo 0 | tee a.md >b.md
    mount_view
    for ((n = 1, killed = 0; ; n++)); do
        in_view "echo $n | tee a.md b.md"
        sentvibe score >/dev/null
        run limited env ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null \
            -e "inject=renameat2,renameat:signal=KILL:when=$n" "$SENTVIBE" submit
        ((status != 0)) || break
        killed=$((killed + 1))
        sentvibe status >/dev/null
        assert_equal "$(cat a.md)" "$(cat b.md)"
        [[ $(cat a.md) == "$n" ]] || sentvibe submit >/dev/null
        assert_equal "$(pending) $(find . -mindepth 1 -printf "%P\n" | sort | xargs) $(cat b.md)" " a.md b.md $n"
        assert_json "length == $n" "$(records promote)"
    done
    ((killed >= 2))
    assert_json 'any(.recovered)' "$(records promote)"
}

@test "as an ordinary user" {
    rerun_file_as_user '^under 70'
}
