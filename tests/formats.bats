#!/usr/bin/env bats
# The two promises of CONTRIBUTING.md, held against what each release stored and offered. The
# fixtures come from tests/fixtures/record-release, and are never edited: mend the program instead.

load helpers

for_each_release() {
    local release
    for release in "$FIXTURES"/release-*; do
        "$1" "$release"
    done
}

# Puts the release's project and state in place, as from a backup: every inode is another.
restore() {
    local place
    OLD=$TEST_DIR/${1##*/}
    mkdir "$OLD"
    tar -C "$OLD" --no-same-owner -xzf "$1/stored.tar.gz"
    rm -rf "$STATE"
    find "$PROJECT" -mindepth 1 -delete
    cp -a "$OLD/shop/." "$PROJECT"
    sentvibe list 2>/dev/null
    place=$(echo "$STATE"/projects/*)
    cp -a "$OLD/stored/." "$place"
}

gives_the_same_answers() {
    local command words
    restore "$1"
    jq -r 'keys[]' "$1/answers.json" | while read -r command; do
        read -ra words <<<"$command"
        # Keys may be added. Each old one must have its value, but for the place and size on disk.
        sentvibe "${words[@]}" --json | jq -sr --arg command "$command" --slurpfile all "$1/answers.json" '
            . as $new | $all[0][$command] | . as $old | paths(type != "object" and type != "array") |
            select(last != "project" and last != "bytes") as $path |
            select(($new | getpath($path)) != ($old | getpath($path))) |
            "\($command): \($path) was \($old | getpath($path)), is \($new | getpath($path))"'
    done >"$TEST_DIR/differences"
    assert_equal "$(<"$TEST_DIR/differences")" ""
}

replays() {
    restore "$1"
    sentvibe replay "$OLD/from-journal"
    assert_same_tree "$OLD/view" "$OLD/from-journal"
    sentvibe verify --key "$1/signing.pub" "$1/bundle"
    sentvibe replay --from "$1/bundle" --key "$1/signing.pub" "$OLD/from-bundle"
    assert_same_tree "$OLD/view" "$OLD/from-bundle"
}

carries_on() {
    restore "$1"
    assert_equal "$(sentvibe run --no-gate -- sh -c 'cat ~/kept build.log held/*.md' | xargs)" \
        "remembered built old new"
    run sentvibe -s other score --json
    assert_contains "$output" "we sleep"
    sentvibe -s new run --no-gate -- sh -c 'echo "Everything is half price" >sale.md; echo TBD >x.md'
    run sentvibe -s new score --json
    assert_contains "$output" "not before spring"
    assert_contains "$output" "Finish what you write"

    sentvibe promote --yes
    sentvibe replay --from "$1/bundle" "$OLD/whole"
    rm "$OLD/whole/build.log"
    cp -a "$OLD/start/.sentvibe" "$OLD/start/.gitignore" "$OLD/whole"
    assert_same_tree "$PROJECT" "$OLD/whole"
    # The second of these is a promotion that the release made.
    sentvibe undo
    sentvibe undo
    assert_same_tree "$PROJECT" "$OLD/start"
}

has_every_option() {
    local command
    for command in $(cut -d' ' -f1 "$1/commands" | uniq); do
        sentvibe "$command" --help | sed -nE "s/^  (-., |    )(--[a-z-]+( [^ ]+)?).*/$command \1\2/p"
    done >"$TEST_DIR/now"
    assert_equal "$(comm -23 <(spellings "$1/commands") <(spellings "$TEST_DIR/now"))" ""
}

# Each way to write an option, and whether it takes a value; what the help calls that may change.
spellings() {
    awk '{ value = $NF !~ /^-/; for (i = 2; i <= NF - value; i++) print $1, $i, value }' "$1" | sort
}

# tests/http.bats holds the server to that description.
has_every_route() {
    local verb path
    while read -r verb path; do
        sed -n "\\|^  $path:|,\\|^  /|p" "$SOURCE_DIR/docs/openapi.yaml" | grep -q "^    $verb:" ||
            fail "$verb $path is gone"
    done <"$1/routes"
}

@test "a release's sandboxes, configuration and memory open, verify, and give the same JSON" {
    for_each_release gives_the_same_answers
}

@test "a release's journal and bundle replay to the same files" {
    for_each_release replays
}

@test "a release's pending work is promoted, its refusals stand, and its promotion is undone" {
    for_each_release carries_on
}

@test "every command, option and route of a release still exists" {
    for_each_release has_every_option
    for_each_release has_every_route
}

@test "as an ordinary user" {
    rerun_file_as_user 'pending work'
}
