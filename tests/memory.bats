#!/usr/bin/env bats
# Project memory, and the work of a person that git does not hold.

load helpers

edit() {
    sentvibe run --no-gate "${@:2}" -- sh -ec "$1" </dev/null
}

commit() {
    git add -A
    git commit -qm "$1"
}

# held_for RULE PATH [ARG...]
held_for() {
    run --separate-stderr sentvibe submit --json "${@:3}"
    assert_status 1
    assert_json ".score <= 94 and any(.findings[]; .rule == \"$1\" and .path == \"$2\")"
}

@test "decisions from two branches merge, and writers at once lose none" {
    local i pids=()
    sentvibe memory add First
    chmod 664 .sentvibe/memory.json
    echo '.sentvibe/memory.json merge=union' >.gitattributes
    git_init
    git switch -qc other
    sentvibe memory add Theirs
    assert_equal "$(stat -c %a .sentvibe/memory.json)" 664
    assert_equal "$(git diff --numstat)" $'1\t0\t.sentvibe/memory.json'
    commit Theirs
    git switch -q main
    sentvibe memory add Ours
    commit Ours
    git merge -q --no-edit other
    for i in 1 2 3 4 5 6; do
        sentvibe memory add "Number $i" &
        pids+=($!)
    done
    wait "${pids[@]}"
    assert_json '[.decisions[].id] | unique | length == 9' "$(<.sentvibe/memory.json)"
    assert_json '[.decisions[:3][].text] == ["First", "Theirs", "Ours"]' \
        "$(sentvibe memory list --json)"
    refute_contains "$(<.sentvibe/memory.json)" "$TEST_DIR"
}

@test "a rejected file waits under a new name in another sandbox, and search finds the reason" {
    edit 'echo "Call us at any hour." >a.md'
    sentvibe reject --reason "We sleep at night"
    edit 'echo "Call us at any hour." >b.md' -s other
    held_for repeats-refused b.md -s other
    assert_json '.results[0] | .kind == "rejected" and .paths == ["a.md"]' \
        "$(sentvibe memory search --json sleeping)"
    assert_contains "$(sentvibe memory search a.md)" "We sleep at night"
    sentvibe -s other promote --yes
    [[ -e b.md ]]
}

@test "search and the report follow git's log, and know what was reverted" {
    local bad
    mkdir docs
    echo Guide. >docs/guide.md
    git_init
    printf '%s\n' 'Keep prices in a cache.' 'Never clear it.' 'It is fast.' | tee "$TEST_DIR/more" \
        >>docs/guide.md
    commit "Describe the price cache"
    bad=$(git rev-parse HEAD)
    assert_json ".results[0] | .commit == \"$bad\" and .revertedBy == null" \
        "$(sentvibe memory search --json caching prices)"
    git revert --no-edit HEAD
    assert_contains "$(sentvibe memory search 'Never clear it.')" "reverted by"

    sentvibe run --no-gate -- sh -c 'cat >>docs/guide.md' <"$TEST_DIR/more"
    assert_json ".score == 100 and (.findings[] | select(.rule == \"similar-work\") | .message |
        contains(\"${bad:0:10}\") and contains(\"reverted\"))" "$(sentvibe score --json)"
    edit 'echo "Something else." >>docs/guide.md' -s other
    assert_json '.findings == []' "$(sentvibe -s other score --json)"

    mkdir docs/.sentvibe
    assert_json '.results[0].paths == ["guide.md"]' "$(sentvibe -C docs memory search --json price)"
    truncate -s 100 "$STATE"/projects/project-*/cache/commits
    assert_json '.total == 2' "$(sentvibe memory search --json price)"
    git reset -q --hard HEAD~2
    assert_json '.results == []' "$(sentvibe memory search --json price)"
}

@test "deleting or wiping what git does not hold waits, and editing it does not" {
    echo "Committed words." | tee kept.md >old.md
    git_init
    echo "The only copy of a plan, with a typpo." >plan.md
    echo "A thought since." >>kept.md
    edit 'rm plan.md kept.md' -s deletes
    held_for stale-write plan.md -s deletes
    held_for stale-write kept.md -s deletes
    edit 'echo Something else. >plan.md' -s wipes
    held_for stale-write plan.md -s wipes

    edit 'sed -i s/typpo/typo/ plan.md; rm old.md; echo "Made by the agent." >made.md'
    sentvibe submit
    edit 'rm made.md; mv plan.md moved.md' -s later
    sentvibe -s later submit
    edit 'rm moved.md' -s later
    held_for stale-write moved.md -s later
}

@test "without git, a deletion lands" {
    echo "Some notes." | tee notes.md >more.md
    edit 'rm notes.md'
    sentvibe submit
    [[ ! -e notes.md ]]
}

@test "alwaysReview holds its paths, and no others" {
    configure '{"alwaysReview": ["legal/**"]}'
    edit 'mkdir legal; echo Terms. >legal/terms.md'
    held_for always-review legal/terms.md
    edit 'echo Words. >notes.md' -s other
    sentvibe -s other submit
}

@test "as an ordinary user" {
    rerun_file_as_user '^(deleting|search)'
}
