#!/usr/bin/env bats
# The ways out of a conflict.

load helpers
load gate

# One conflict of every kind, in a mounted view. The script of each side is its whole story.
make_conflicts() {
    mkdir to-file to-link gone modes-dir emptied
    seq 20 | tee line deleted-here deleted-there modes to-dir {to-file,gone,emptied}/f >renamed
    printf '\0\n%s\n' {1..20} >binary
    ln -s a link
    mount_view
    in_view 'sed -i 2s/.*/agent/ line binary deleted-there to-dir gone/f; rm deleted-here
        echo agent | tee made to-link/f modes-dir/f; chmod 700 modes modes-dir; ln -sf agent link
        mv renamed elsewhere; rm -r to-file emptied; echo agent | tee to-file emptied'
    tree_listing "$MNT" >"$TEST_DIR/agents"
    sed -i 2s/.*/person/ line deleted-here renamed emptied/f
    sed -i 38s/.*/person/ binary
    rm -r deleted-there to-link to-dir gone
    mkdir -p to-dir/inner
    echo person | tee made to-file/mine to-dir/inner/mine
    chmod 750 modes modes-dir
    ln -sf person link
    ln -s "$TEST_DIR/home" to-link
    PERSONS=$(tree_checksum)
}

line_conflict() {
    seq 20 >NOTES.md
    in_run 'sed -i 2s/.*/agent/ NOTES.md'
    sed -i -e 2s/.*/person/ -e 19s/.*/apart/ NOTES.md
}

assert_waits() {
    local before
    before=$(tree_checksum)
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json "any(.findings[]; .cap == 94 and (.message | contains(\"$1\")))"
    assert_equal "$(tree_checksum)" "$before"
}

@test "--agent takes the agent's side of every kind of conflict" {
    make_conflicts
    sentvibe resolve --agent
    assert_equal "$(conflicts) $(tree_checksum)" " $PERSONS"
    tree_listing "$MNT" | diff "$TEST_DIR/agents" -
    force_promote
    tree_listing | diff "$TEST_DIR/agents" -
    assert_equal "$(pending) $(ls -A "$HOME")" " "
}

@test "--person keeps the person's side of every kind, and the agent's other work" {
    make_conflicts
    sentvibe resolve --person
    assert_equal "$(pending) $(tree_checksum)" "added elsewhere,added modes-dir/f $PERSONS"
    force_promote
    unmount_view
    sentvibe run -- true
    mount_view
    assert_same_tree "$PROJECT" "$MNT"
}

@test "--person takes back a move to the path, and leaves no bare deletion" {
    mkdir dir
    for name in a first second x y dir/f; do echo "$name" >"$name"; done
    in_run 'mv a b; mv second third; mv first second; mv x t; mv y x; mv t y; mv dir moved'
    echo mine | tee b third x >moved
    sentvibe resolve --person b third x moved
    assert_equal "$(pending)" ""
}

@test "--markers marks all that is text, and names the rest" {
    make_conflicts
    run --separate-stderr sentvibe resolve --markers --json
    assert_status 3
    assert_json '[.resolved[].path] ==
        ["deleted-here", "deleted-there", "gone/f", "line", "made", "renamed"]'
    assert_equal "$(conflicts)" \
        binary,emptied/f,link,modes,modes-dir,to-dir,to-file,to-link,to-link/f
    assert_equal "$(xargs <"$MNT/made")" "<<<<<<< agent agent ======= person >>>>>>> person"
    assert_equal "$(head -n 4 "$MNT/deleted-here" | xargs)" "<<<<<<< agent ======= 1 person"
    assert_equal "$(tree_checksum)" "$PERSONS"
}

@test "the report names the ways out, and the agent's version waits for a person" {
    line_conflict
    run sentvibe submit
    assert_status 3
    for part in NOTES.md 'resolve --'{agent,person,markers}; do assert_contains "$output" "$part"; done
    sentvibe resolve --agent NOTES.md
    assert_waits "overrules a person's change"
    in_run 'echo more >>NOTES.md'
    assert_waits "overrules a person's change"
    sentvibe promote --yes
    assert_equal "$(sed -n '2p;19p' NOTES.md | xargs)" "agent 19"
    assert_json 'map(.path) == ["NOTES.md"]' "$(records resolve)"
    sentvibe run --gate-status -- sh -c 'echo again >>NOTES.md'
}

@test "bringing back a file that a person deleted waits too, and a discard ends the wait" {
    echo Words. | tee a.md >b.md
    in_run 'echo agent | tee -a a.md b.md'
    rm a.md
    echo person >>b.md
    sentvibe resolve --agent
    sentvibe discard --yes b.md
    assert_waits "overrules a person's change"
    sentvibe discard --yes
    sentvibe run --gate-status -- sh -c 'echo agent >>b.md'
}

@test "a rewind to a resolution does not shake off the wait" {
    line_conflict
    sentvibe resolve --agent
    position=$(sentvibe status --json | jq .journalSeq)
    sentvibe discard --yes
    sentvibe rewind "$position"
    assert_waits "overrules a person's change"
}

@test "the agent edits the markers out, and a later save still merges" {
    line_conflict
    sentvibe resolve --markers
    assert_equal "$(in_run 'sed -n 2,8p NOTES.md' | xargs)" \
        "<<<<<<< agent agent ||||||| base 2 ======= person >>>>>>> person"
    assert_waits "markers are still in it"
    in_run 'sed -i 2,8cboth NOTES.md'
    sed -i 10s/.*/later/ NOTES.md
    assert_waits "overrules a person's change"
    sentvibe promote --yes
    assert_equal "$(sed -n '2p;10p;19p' NOTES.md | xargs)" "both later apart"
}

@test "paths choose among conflicts, and bad usage changes nothing" {
    echo 1 | tee a b >clean
    in_run 'echo agent | tee a b clean'
    echo person | tee a >b
    for arguments in '' '--agent --person' '--person missing'; do
        # shellcheck disable=SC2086 # several words
        run sentvibe resolve $arguments
        assert_status 2
    done
    run sentvibe resolve --person clean
    assert_contains "$output" "Nothing to resolve"
    sentvibe resolve --person a
    assert_equal "$(pending) $(conflicts)" "modified b,modified clean b"
}

@test "a person's ignored file is never overruled, and a very large one can be" {
    mkdir d
    echo '*.env' >.gitignore
    echo 1 >large
    mount_view
    in_view 'rmdir d; echo agent | tee d large'
    echo secret >d/my.env
    truncate -s 65M large
    run sentvibe resolve --agent
    assert_status 3
    assert_equal "$(conflicts)" d
}

@test "as an ordinary user" {
    rerun_file_as_user '^--agent'
}
