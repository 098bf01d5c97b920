#!/usr/bin/env bats
# The agent's commits reach the real repository, and the view's git keeps step with the person's.
# shellcheck disable=SC2016,SC2154 # scripts are for the view's shell; `run` sets stderr

load helpers
load gate

start_project() {
    echo 1 | tee f >g
    git_init
}

imported() {
    git "$@" for-each-ref --format='%(refname:lstrip=3) %(subject)' refs/sentvibe |
        sed -E 's/-[0-9a-f]{12,}//; s/ On [^:]*://' | sort | paste -sd ,
}

# Runs the commands that the last `run` printed.
adopt() {
    assert_contains "$output" "To adopt them: "
    bash -ec "$(sed -n 's/.*To adopt them: //p' <<<"$output")"
}

view_is_at() {
    [[ $(in_view 'git log -1 --format=%s') == "$1" ]]
}

@test "both sides commit: the person's commit stays, and no hook or setting arrives" {
    start_project
    mount_view
    in_view 'echo 2 | tee f >new; git add new; git commit -qam agent
        echo "touch ../planted" >.git/hooks/post-merge; chmod +x .git/hooks/post-merge
        git config core.fsmonitor "touch ../planted"'
    echo 2 >g
    git commit -qam person
    before=$(tree_listing .git)
    run force_promote
    assert_status 0
    assert_contains "$output" "refs/sentvibe/default/main; their history was not scored"
    assert_equal "$(diff <(echo "$before") <(tree_listing .git) | grep '^[<>]' |
        grep -v '^> .*\./\(refs/sentvibe\|objects/pack/pack-\)')" ""
    assert_equal "$(git log --format=%s | paste -sd ,) $(imported)" "person,Start main agent"
    git fsck --strict
    adopt
    assert_equal "$(git log --no-merges --format=%s | sort | paste -sd ,)" "Start,agent,person"
    assert_equal "$(git status --porcelain; cat f g new)" $'2\n2\n2'
    [[ ! -e ../planted ]]
}

@test "branches, tags, stashes and a detached HEAD are saved before .git is reset, packed or not" {
    start_project
    echo mine >g
    git stash -qm mine
    git branch old
    in_run 'git switch -qc "a/\$(b)"; git commit -q --allow-empty -m branch
        git tag -am tag v1; echo 2 >f; git stash -qm first; git gc -q
        echo 3 >f; git stash -qm second
        git switch -q --detach main; git commit -q --allow-empty -m left
        git switch -q --detach main; git commit -q --allow-empty -m detached'
    run in_run 'git branch --show-current'
    assert_equal "${lines[-1]}" main
    assert_equal "$(imported)" \
        'HEAD detached,a/$(b) branch,left left,stash first,stash second,tags/v1 tag'
    adopt
    git fsck --strict
    assert_equal "$(git log -1 --format=%s 'a/$(b)') $(git stash list | wc -l)" "branch 3"
    run in_run true
    assert_equal "$output" ""
}

@test "a later import leaves every earlier commit reachable" {
    start_project
    for round in "a one" "a two" "a/b three"; do
        in_run "git switch -qc ${round% *}; git commit -q --allow-empty -m ${round#* }"
    done
    in_run true
    assert_equal "$(imported)" "a two,kept one,kept three"
}

@test "a commit with a missing, false or cut-off object is not imported, and its .git stays" {
    start_project
    in_run 'object() { git rev-parse "$1" | sed "s|..|.git/objects/&/|"; }
        for name in cut false missing sound; do
            git switch -qc $name main; echo $name >f; git commit -qam $name
        done
        git switch -q main; rm -f "$(object missing:f)"
        chmod +w "$(object cut)"; truncate -s -9 "$(object cut)"
        cp -f "$(object sound:f)" "$(object false:f)"'
    run in_run 'git log -1 --format=%s missing'
    assert_contains "$output" "the sandbox keeps its own .git: cannot import refs/heads/"
    assert_equal "${lines[-1]} $(imported)" "missing sound sound"
    git fsck --strict
}

@test "in a shallow clone too, adopting the next commit keeps what a person staged" {
    git init -q -b main "$TEST_DIR/origin"
    for message in one two; do git -C "$TEST_DIR/origin" commit -q --allow-empty -m $message; done
    git clone -q --depth 1 "file://$TEST_DIR/origin" .
    in_run 'git commit -q --allow-empty -m agent'
    run in_run true
    echo staged >f && git add f && rm f
    adopt
    assert_equal "$(git log --format=%s; git show :f)" $'agent\ntwo\nstaged'
}

@test "a worktree or a large file that only the sandbox has keeps its .git" {
    echo trees >.gitignore
    start_project
    in_run 'git worktree add -q trees/x'
    run in_run 'git -C trees/x branch --show-current'
    assert_contains "$output" "trees/x exists only in the sandbox"
    assert_equal "${lines[-1]}" x
    sentvibe discard --yes
    in_run 'mkdir -p .git/lfs/objects/aa; echo large >.git/lfs/objects/aa/aabb'
    run in_run 'cat .git/lfs/objects/aa/aabb'
    assert_contains "$output" "large files in lfs/objects exist only in the sandbox"
    assert_equal "${lines[-1]}" large
}

@test "pins are no pending work, and follow a person's git while the agent only looks" {
    start_project
    mount_view
    assert_equal "$(pending)$(left_behind)" ""
    in_view 'touch f; git status'
    echo 2 >g
    git commit -qam person
    wait_until view_is_at person
    git gc -q
    git switch -qc deep/branch
    git commit -q --allow-empty -m deeper
    wait_until view_is_at deeper
    in_view 'echo 2 >f; git commit -qam agent'
    assert_equal "$(in_view 'git branch --show-current; git show --format= --name-only')" \
        $'deep/branch\nf'
}

@test "once the agent has staged, its commit does not revert a person's, on a packed branch too" {
    start_project
    git gc -q
    mount_view
    in_view 'echo 2 >f; git add f'
    echo 2 >g
    git commit -qam person
    git branch marker
    wait_until in_view 'git rev-parse -q --verify marker'
    in_view 'git commit -qm agent'
    assert_equal "$(in_view 'git show --format=%s --name-only; git log -1 --format=%s @^')" \
        $'agent\n\nf\nStart'
}

@test "in a linked worktree the pins follow during a run, and commits reach its repository" {
    git init -q -b main "$TEST_DIR/main"
    git -C "$TEST_DIR/main" commit -q --allow-empty -m start
    git -C "$TEST_DIR/main" worktree add -q -b linked "$PROJECT"
    in_run 'git status >/dev/null; echo ready
        until [[ $(git log -1 --format=%s) == person ]]; do sleep 0.02; done
        echo 2 >f; git add f; git commit -qm agent' >"$TEST_DIR/said" 3>&- &
    wait_until test -s "$TEST_DIR/said"
    echo 1 >g
    git add g
    git commit -qm person
    wait $!
    run force_promote
    assert_equal "$(imported -C "$TEST_DIR/main")" "linked agent"
    adopt
    assert_equal "$(git status --porcelain; git log --format=%s | paste -sd ,)" agent,person,start
}

@test "a submodule's commits go to its own repository, and its index and rules count" {
    git init -q -b main "$TEST_DIR/library"
    (cd "$TEST_DIR/library" && echo '*.tmp' >.gitignore && echo 1 | tee kept.tmp >x.o &&
        git add -f . && git commit -qm start)
    echo '*.log' >.gitignore
    git_init
    git -c protocol.file.allow=always submodule -q add "$TEST_DIR/library" deps/lib
    git commit -qm library
    in_run 'cd deps/lib; echo 2 | tee kept.tmp x.o new.tmp >new.log; git add -A; git commit -qm inner
        cd ../..; git commit -qam outer'
    assert_equal "$(pending)" \
        "modified deps/lib/kept.tmp,added deps/lib/new.log,modified deps/lib/x.o"
    run force_promote
    assert_equal "$(imported) / $(imported -C deps/lib)" "main outer / main inner"
    adopt
    assert_equal "$(git status --porcelain)" ""
}

@test "a left-behind file that yields to a newer real one is named" {
    echo '*.out' >.gitignore
    in_run 'echo agent | tee a.out >b.out'
    sleep 0.02 # file times move in ticks
    echo person >a.out
    run in_run true
    assert_contains "$output" "the sandbox's a.out yields to the newer real one"
    refute_contains "$output" b.out
}

@test "as an ordinary user" {
    rerun_file_as_user "both sides|linked"
}
