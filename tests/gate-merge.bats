#!/usr/bin/env bats
# What lands in the real tree, above all when a person has changed it too.

load helpers
load gate

@test "moves, swaps, retypes and links land as the view has them" {
    mkdir d again to-file
    for name in d/f again/old a b to-dir to-file/f linked; do echo "$name" >"$name"; done
    ln linked linked-too
    mount_view
    in_view 'chmod +x linked; mv d e; rm -r again; mkdir again; touch again/new; mv a t; mv b a; mv t b
        rm -r to-dir to-file; mkdir -m 700 to-dir; echo x | tee to-dir/f to-file
        echo x >one; ln one two; echo x >setuid; chmod 755 setuid'
    tree_listing "$MNT" >"$TEST_DIR/wanted"
    chmod u+s "$MNT/setuid"
    force_promote
    tree_listing | diff "$TEST_DIR/wanted" -
    [[ one -ef two && linked -ef linked-too ]]
    assert_equal "$(pending)" ""
    echo person >a
    wait_until grep -q person "$MNT/a"
}

@test "edits to separate lines merge, and so do contents and permissions" {
    seq 20 | tee f same >g
    printf '\0\n' >>g
    mount_view
    in_view 'sed -i 2s/.*/agent/ f same; chmod +x g'
    sed -i 19s/.*/person/ f g
    sed -i 2s/.*/agent/ same
    assert_equal "$(pending)" "modified f,mode g"
    force_promote
    assert_equal "$(sed -n '2p;19p' f)" $'agent\nperson'
    assert_equal "$(sed -n 19p g) $(stat -c %a g)" "person 755"
    assert_same_tree "$PROJECT" "$MNT"
}

@test "every other overlap is a conflict, and nothing is written" {
    seq 20 | tee line deleted-here deleted-there modes clean >renamed
    printf '\0\n%s\n' {1..20} >binary
    ln -s a link
    mount_view
    in_view 'sed -i 2s/.*/agent/ line binary deleted-there clean; rm deleted-here; echo agent >made
        chmod 700 modes; ln -sf agent link; mv renamed elsewhere'
    sed -i 2s/.*/person/ line deleted-here renamed
    sed -i 38s/.*/person/ binary
    rm deleted-there
    echo person >made
    chmod 600 modes
    ln -sf person link
    assert_conflict "binary,deleted-here,deleted-there,line,link,made,modes,renamed"

    force_promote clean
    assert_equal "$(sed -n 2p clean)" agent
    sentvibe discard --yes line
    assert_equal "$(sed -n 2p "$MNT/line")" person
}

@test "a deleted directory stays for what a person put in it, and for ignored files" {
    mkdir -p d/inner e/__pycache__ gone
    touch d/f d/inner/f e/f e/__pycache__/f.pyc gone/f
    mount_view
    in_view 'rm -r d e gone'
    echo mine >d/mine
    force_promote
    assert_equal "$(find . -mindepth 1 | LC_ALL=C sort | xargs)" \
        "./d ./d/mine ./e ./e/__pycache__ ./e/__pycache__/f.pyc"
    assert_equal "$(pending)" ""
    assert_same_tree "$PROJECT" "$MNT"
}

@test "a parent that became a symlink or a file is a conflict" {
    mkdir d e "$TEST_DIR/elsewhere"
    mount_view
    in_view 'echo x | tee d/f e/f'
    rmdir d e
    ln -s "$TEST_DIR/elsewhere" d
    touch e
    assert_conflict "d,d/f,e,e/f"
    assert_equal "$(ls -A "$TEST_DIR/elsewhere")" ""
}

@test "a parent that a person deleted is made again for a new file" {
    mkdir -p d/e
    touch d/old
    mount_view
    in_view 'echo x >d/e/f'
    rm -r d
    force_promote
    assert_equal "$(find . -type f)" ./d/e/f
}

@test "a file does not replace a directory that a person added to" {
    mkdir d
    mount_view
    in_view 'rmdir d; echo x >d'
    touch d/mine
    assert_conflict d
}

@test "the report names every deletion among many additions" {
    touch gone{1..5}
    mount_view
    in_view 'rm gone*; echo x | tee added{1..200}.md'
    run force_promote
    assert_status 0
    for name in gone{1..5}; do assert_contains "$output" "$name"; done
    assert_same_tree "$PROJECT" "$MNT"
}

@test "a person's commit stays, and no hook or setting arrives" {
    echo 1 | tee f >g
    git_init
    mount_view
    in_view 'echo 2 >f; git commit -qam agent; touch .git/hooks/pre-commit
        git config core.fsmonitor planted'
    echo 2 >g
    git commit -qam person
    before=$(tree_listing .git)
    force_promote
    assert_equal "$(tree_listing .git | grep -v 'refs/sentvibe\|objects/pack/pack-')" "$before"
    assert_equal "$(cat f g)" $'2\n2'
}

@test "what lands is newer than what a person built meanwhile" {
    echo built >.gitignore
    echo 1 >source
    mount_view
    in_view 'echo 2 >source; touch -d 2001-01-01 source'
    touch -d '1 second ago' built
    force_promote
    [[ source -nt built ]]
}

@test "a promotion that cannot write everything writes nothing" {
    if is_root; then
        rerun_as_user
        return
    fi
    echo x >old
    mkdir d
    mount_view
    in_view 'rm old; echo x >d/new'
    chmod 555 d
    before=$(tree_checksum)
    run force_promote
    assert_status 125
    assert_equal "$(tree_checksum)" "$before"
    assert_equal "$(pending)" "added d/new,deleted old"
}

@test "a real file that cannot be read is a conflict, and the rest can still land" {
    if is_root; then
        rerun_as_user
        return
    fi
    echo x >locked
    mount_view
    in_view 'rm locked; echo x >other'
    chmod 0 locked
    assert_equal "$(conflicts)" locked
    force_promote other
    [[ -e locked && -e other ]]
}
