#!/usr/bin/env bats
# What a candidate holds and what stays behind, as status, diff, discard, list and remove show it.

load helpers
load gate

@test "status names each kind of change, and no no-op" {
    for name in edited gone moved mode retyped touched restored; do echo "$name" >"$name"; done
    mount_view
    in_view 'echo more >>edited; rm gone; mv moved there; chmod +x mode; rm retyped; ln -s x retyped
        mkdir -p new/deep empty; echo x >new/deep/f
        touch touched; echo other >restored; echo restored >restored; echo x >brief; rm brief'
    assert_equal "$(pending)" \
        "modified edited,added empty,deleted gone,mode mode,added new/deep/f,type retyped,renamed there"
    run sentvibe status --json
    assert_json ".project == \"$PROJECT\" and .sandbox == \"default\" and .mountpoint == \"$MNT\""
    assert_json '.pid > 0 and .journalSeq > 0 and .changes[-1].from == "moved" and .leftBehind == []'
    unmount_view
    run sentvibe status --json
    assert_json '.pid == null and .mountpoint == null and (.changes | length) == 7'
}

@test "ignored files, litter, .git and special files stay behind, without a repository too" {
    printf '*.log\nout/\n' >.gitignore
    mkdir sub
    echo '!keep.log' >sub/.gitignore
    mount_view
    in_view 'mkdir -p out/a logs lib/__pycache__ env/bin clone/.git; mkfifo p
        touch out/a/1 out/2 logs/x.log sub/keep.log sub/other.log lib/__pycache__/m.pyc lib/m.txt
        touch env/pyvenv.cfg env/bin/python clone/.git/HEAD .f.swp'
    assert_equal "$(pending)" "added lib/m.txt,added sub/keep.log"
    assert_equal "$(left_behind)" "litter .f.swp 1,git clone/.git 1,litter env 2,\
litter lib/__pycache__ 1,ignored logs/x.log 1,ignored out 2,special p 1,ignored sub/other.log 1"
    force_promote
    assert_equal "$(find . -mindepth 1 | LC_ALL=C sort | xargs)" \
        "./.gitignore ./lib ./lib/m.txt ./sub ./sub/.gitignore ./sub/keep.log"
    assert_equal "$(pending)" ""
}

@test "the empty mount points of an agent's own sandbox stay behind" {
    in_run 'mkdir .aws .codex .agents empty; touch .agents/skill'
    assert_equal "$(pending)" "added .agents/skill,added empty"
}

@test "tracked files count whatever the rules say, and move with their directory" {
    mkdir -p out d node_modules/own
    echo 1 | tee out/kept d/kept.log >node_modules/own/index.txt
    git_init
    printf '*.log\nout/\n' >.gitignore
    mount_view
    in_view 'echo 2 | tee out/kept out/new node_modules/own/index.txt; mv d e'
    assert_equal "$(pending)" "renamed e/kept.log,modified node_modules/own/index.txt,modified out/kept"
    assert_equal "$(left_behind)" "ignored out/new 1"
}

@test "a file that moves to an ignored name arrives there, and an editor's backup does not" {
    printf 'private/\n*.log\n' >.gitignore
    mkdir d
    for name in ideas draft edited linked d/f old.log; do echo "$name" >"$name"; done
    in_run 'mkdir private; mv ideas d private; mv draft draft~; mv old.log new.log
        mv linked private; ln -s private/linked linked; mv edited edited~; echo new >edited'
    assert_equal "$(left_behind)" "litter edited~ 1,ignored new.log 1,ignored old.log 1"
    force_promote
    assert_equal "$(cat private/ideas private/d/f draft~ linked)" $'ideas\nd/f\ndraft\nlinked'
    [[ ! -e ideas && ! -e d && ! -e edited~ && -e old.log ]]
    assert_equal "$(pending)" ""
}

@test "a change cannot hide a file by ignoring it" {
    echo '*.log' >.gitignore
    mount_view
    in_view 'echo hidden.txt >>.gitignore; echo x >hidden.txt'
    assert_equal "$(pending)" "modified .gitignore,added hidden.txt"
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '.score <= 94 and .promoted == false'
}

@test "ignore rules are read as people and git save them, and a FIFO is refused" {
    git_init
    # libgit2 1.5 leaks its own PCRE2 match data when it reads extensions.
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
    git config core.repositoryFormatVersion 1
    git config extensions.worktreeConfig true
    echo '*.private' >.git/info/exclude
    printf '\xef\xbb\xbf*.log\r\nout/\r\n' >.gitignore
    mount_view
    in_view 'touch a.log a.private out'
    assert_equal "$(pending)" "added out"
    rm .gitignore
    mkfifo .gitignore
    run sentvibe status
    assert_status 2
    assert_contains "$output" ".gitignore in the real tree is not a regular file"
}

@test "a repository that ignores the whole project is not its repository" {
    git init -q "$TEST_DIR"
    echo '*' >"$TEST_DIR/.gitignore"
    mkdir .sentvibe
    mount_view
    in_view 'echo x >new'
    assert_equal "$(pending)" "added new"
}

@test "git apply turns the real tree into the view" {
    seq 30 | tee lines moved 'with space' >moved-and-edited
    printf 'a\0b' | tee binary binary-gone >binary-emptied
    printf 'crlf\r\nno newline' >dos
    touch empty-gone empty-filled
    echo x | tee mode 'mode only' to-link to-dir $'new\nline' $'bad\xff' ./-dash "quo\"te\\" >gone
    ln -s lines link
    ln -s lines to-file
    mkdir dir-to-file
    echo x >dir-to-file/f
    cp -a "$PROJECT" "$TEST_DIR/copy"
    mount_view
    # shellcheck disable=SC2016 # for the view's shell
    in_view 'sed -i "2d;28s/.*/x/" lines "with space"; mv moved "moved é"; rm gone *-gone
        mv moved-and-edited renamed; echo 31 >>renamed; chmod +x renamed mode "mode only"
        head -c 70000 /dev/urandom >>binary; printf "\0" >binary-new; : >binary-emptied
        printf " still" >>dos; touch empty-new; echo x >empty-filled
        ln -sf dos link; rm to-*; ln -s dos to-link; echo x >to-file; mkdir to-dir; echo y >to-dir/f
        rm -r dir-to-file; echo z >dir-to-file
        for name in new?line bad* ./-dash quo*; do printf "caf\351\n" >>"$name"; done'
    sentvibe diff >"$TEST_DIR/patch"
    git -C "$TEST_DIR/copy" apply --whitespace=nowarn "$TEST_DIR/patch"
    assert_same_tree "$MNT" "$TEST_DIR/copy"

    run --separate-stderr sentvibe diff --stat --json lines binary
    assert_json '[.files[] | [.path, .added, .removed, .binary]] ==
        [["binary", 0, 0, true], ["lines", 1, 2, false]]'
    run --separate-stderr sentvibe status --json
    assert_json 'any(.changes[]; .pathHex == "626164ff") and any(.changes[]; .path == "new\nline")'
    force_promote >/dev/null
    assert_same_tree "$PROJECT" "$TEST_DIR/copy"
}

@test "discard drops paths, a rename as a whole, or everything" {
    echo 1 | tee a b >c
    mount_view
    in_view 'echo 2 | tee a b; mv c d; mkdir -p __pycache__ new/deep; touch __pycache__/x new/deep/f'
    run sentvibe discard --yes mistyped
    assert_status 2
    sentvibe discard --yes a d new/deep/f
    assert_equal "$(pending)" "modified b"
    assert_equal "$(cat "$MNT/a" "$MNT/c")" $'1\n1'
    sentvibe discard --yes
    assert_same_tree "$PROJECT" "$MNT"
}

@test "list and remove say what a sandbox holds, and one in use stays" {
    git_init
    mount_view "$MNT" -s work
    in_view 'echo x >f; git add f; git commit -qm mine'
    run --separate-stderr sentvibe list --json
    assert_json ".sandboxes[] | select(.name == \"work\") | .changes == 1 and .ownCommits and
        .leftBehindFiles > 0 and .bytes > 0 and .mountpoint == \"$MNT\" and .fault == null"
    run sentvibe remove --yes work
    assert_status 1
    unmount_view
    assert_equal "$(pending -s work)" "added f"
    sentvibe remove --yes work
    run --separate-stderr sentvibe list --json
    assert_json 'all(.sandboxes[]; .name != "work")'
    assert_equal "$(find "$STATE" -path '*/scratch/*' -o -name work)" ""
}

@test "a damaged sandbox can still be listed and removed" {
    in_run 'echo x >f'
    for file in "$STATE"/projects/*/sandboxes/default/journal/records*; do
        printf damage | dd of="$file" bs=1 seek=100 conv=notrunc status=none
    done
    run --separate-stderr sentvibe list --json
    assert_json '.sandboxes[0].fault != null'
    sentvibe remove --yes default
    assert_equal "$(pending)" ""
}

@test "left-behind files yield to newer real ones at the next run" {
    echo out >.gitignore
    mkdir -p out node_modules
    echo old | tee out/a out/b touched >node_modules/x
    in_run 'echo agent | tee out/a out/b node_modules/x node_modules/y; touch touched'
    echo person | tee out/a touched >node_modules/x
    run --separate-stderr in_run 'cat out/a out/b touched node_modules/*'
    assert_equal "$output" $'person\nagent\nperson\nperson'
}

@test "commits in an ignored repository do not yield to a person's" {
    echo deps/ >.gitignore
    git init -q -b main deps/lib
    git -C deps/lib commit -q --allow-empty -m start
    in_run 'git -C deps/lib commit -q --allow-empty -m agent'
    sleep 0.02 # file times move in ticks
    git -C deps/lib commit -q --allow-empty -m person
    assert_equal "$(in_run 'git -C deps/lib log -1 --format=%s')" agent
}

@test "the next run starts from the real .git, and loses no commit" {
    echo 1 >f
    git_init
    in_run 'git switch -qc idle'
    git commit -q --allow-empty -m person
    run --separate-stderr in_run 'git branch --show-current; git log -1 --format=%s'
    assert_equal "$output" $'main\nperson'
    in_run 'git commit -q --allow-empty -m agent'
    run --separate-stderr in_run 'git log -1 --format=%s'
    assert_equal "$output $(git log -1 --format=%s refs/sentvibe/default/main)" "person agent"
}

@test "so it does in a linked worktree, whose branch the gate also sees" {
    git init -q -b main "$TEST_DIR/main"
    git -C "$TEST_DIR/main" commit -q --allow-empty -m start
    git -C "$TEST_DIR/main" worktree add -q -b linked "$PROJECT"
    run sentvibe run --gate-status -- sh -ec 'git switch -qc topic; echo Words. >NOTES.md'
    assert_status 1
    assert_contains "$output" "the sandbox is on topic, but the real tree is on linked"
    sentvibe promote --yes
    run --separate-stderr in_run 'git branch --show-current; git commit -q --allow-empty -m agent'
    assert_equal "$output" linked
    run --separate-stderr in_run 'git log -1 --format=%s; git commit -q --allow-empty -m dropped'
    assert_equal "$output" start
    sentvibe discard --yes .git
    run --separate-stderr in_run 'git log -1 --format=%s'
    assert_equal "$output $(git log -1 --format=%s refs/sentvibe/default/linked)" "start agent"
}

@test "with work pending, an index that was only refreshed follows a person's commit" {
    echo 1 | tee f >g
    git_init
    in_run 'echo 22 >f; touch g; git update-index -q --refresh || true'
    assert_equal "$(left_behind)" "git .git 1"
    echo 2 >g
    git commit -qam person
    run --separate-stderr in_run 'git status --porcelain'
    assert_equal "$output" " M f"
}
