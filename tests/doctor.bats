#!/usr/bin/env bats
# `sentvibe doctor` on this machine, and on broken ones that exist only for one command.
# shellcheck disable=SC2016 # the inner shell and jq expand these

load helpers

setup() {
    common_setup
    # Starting every runtime is most of the cost, so only one test finds them.
    DOCTOR_PATH=$TEST_DIR/bin
    mkdir "$TEST_DIR/tmp" "$DOCTOR_PATH"
    ln -s /bin/sh "$(command -v fusermount3)" "$DOCTOR_PATH"
}

doctor_by() {
    run --separate-stderr limited env TMPDIR="$TEST_DIR/tmp" "$@" \
        env PATH="$DOCTOR_PATH" "$SENTVIBE" doctor --json
    assert_equal "$(find "$TEST_DIR" -name 'sentvibe-doctor.*')" ""
}

# The script runs first, in user and mount namespaces that end with the command.
doctor_after() {
    doctor_by unshare --map-root-user --mount sh -ec "$1"'; exec "$@"' sh
}

# Each argument is CALL:EFFECT. LeakSanitizer cannot work under a tracer.
doctor_injected() {
    local calls
    calls=$(IFS=,; echo "${*%%:*}")
    doctor_by ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0" \
        strace -f -o "$TEST_DIR/trace" -e "trace=$calls" "${@/#/--inject=}"
    grep -q INJECTED "$TEST_DIR/trace"
}

# NAME STATUS [TEXT]: TEXT is in its detail or its remedy.
assert_row() {
    local row
    row=${output#*"{\"name\":\"$1\","}
    [[ $row != "$output" ]] || fail "no row $1 in:" "$output" || return
    row=${row%%'"breaks":'*}
    assert_contains "$row" "\"status\":\"$2\""
    assert_contains "$row" "${3:-}"
}

assert_broken() {
    assert_status $(($# > 0))
    assert_equal "$(jq -r '[.works | to_entries[] | select(.value | not).key] | join(" ")' \
        <<<"$output")" "$*"
}

@test "a sound machine passes, without a project, and nothing is left" {
    before=$(tree_checksum "$TEST_DIR")
    cd /
    DOCTOR_PATH=$PATH doctor_by
    assert_broken
    assert_json 'all(.checks[]; .status == "ok" or (.status == "warning" and .remedy != null))'
    assert_row state ok "$STATE"
    assert_row jail ok
    assert_row strict-jail ok
    assert_row ctags ok
    assert_contains "$output" "python $(python3 -V | cut -d' ' -f2)"
    assert_equal "$(tree_checksum "$TEST_DIR")" "$before"
}

@test "the report gives the cause, the remedy and what it costs" {
    touch "$STATE"
    run limited env PATH="$DOCTOR_PATH" "$SENTVIBE" doctor
    assert_status 1
    assert_contains "$output" "failed   state              cannot keep sandboxes in $STATE: Not a"
    assert_contains "$output" $'\n         set SENTVIBE_STATE_DIR'
    assert_contains "$output" "skipped  state-space        needs state"
    assert_contains "$output" $'\nrun      does not work: see state\n'
    assert_contains "$output" $'\nexec     works'
}

@test "a covered, a closed and a missing FUSE device are told apart" {
    doctor_after 'mount --bind /dev/null /dev/fuse'
    assert_broken run mount
    assert_row fuse-device failed "not the FUSE device"
    assert_row fuse-in-namespace skipped
    assert_row jail skipped
    doctor_by unshare --map-root-user --mount sh -ec 'touch ~/closed; chmod 400 ~/closed
        mount --bind ~/closed /dev/fuse; exec setpriv --bounding-set -dac_override "$@"' sh
    assert_row fuse-device failed "its mode is 0400"
    doctor_after 'mkdir ~/dev; touch ~/dev/null; mount --bind /dev/null ~/dev/null
        mount --rbind ~/dev /dev'
    assert_row fuse-device failed modprobe
}

@test "each limit on namespaces is named, in the words that run uses" {
    doctor_after 'echo 0 >/proc/sys/user/max_user_namespaces'
    assert_broken run exec
    assert_row user-namespace failed "sysctl user.max_user_namespaces"
    assert_row pid-namespace skipped "needs user-namespace"
    remedy=$(jq -r '.checks[] | select(.name == "user-namespace").remedy' <<<"$output")
    run limited unshare --map-root-user sh -c 'echo 0 >/proc/sys/user/max_user_namespaces
        sentvibe run -- true'
    assert_contains "$output" "$remedy"

    for kind in mnt:mount net:net; do
        doctor_after "echo 0 >/proc/sys/user/max_${kind%:*}_namespaces"
        assert_broken run exec
        assert_row user-namespace ok
        assert_row "${kind#*:}-namespace" failed "user.max_${kind%:*}_namespaces"
    done
    doctor_after 'echo 2 >/proc/sys/user/max_user_namespaces'
    assert_row nested-namespace failed "raise the limits"
}

@test "a masked /proc is named" {
    doctor_after 'mount --bind /dev/null /proc/version'
    assert_status 1
    assert_row fresh-proc failed systempaths=unconfined
    assert_row mount-namespace ok
}

@test "inside a jail the machine is not blamed" {
    run --separate-stderr sentvibe run --no-gate -- env PATH=/none "$SENTVIBE" doctor --json
    assert_status 1
    assert_row fuse-device failed 'inside `sentvibe run`'
    refute_contains "$output" Docker
}

@test "missing system calls cost what rests on them" {
    doctor_injected mount_setattr:error=ENOSYS openat2:error=ENOSYS
    assert_broken run mount exec
    assert_row mount-setattr failed "Function not implemented"
    assert_row openat2 failed "Function not implemented"
}

@test "a call that succeeds and does nothing is found out" {
    doctor_injected mount_setattr:retval=0 prctl:retval=0 mount:retval=0
    assert_row mount-setattr failed "no effect"
    assert_row seccomp failed "no effect"
    assert_row pty failed "cannot open a terminal"
}

@test "without Landlock or atomic exchange there are only warnings" {
    doctor_injected landlock_create_ruleset:error=EOPNOTSUPP renameat2:error=EINVAL
    assert_row landlock warning lsm=
    assert_row abstract-sockets warning "--net none"
    assert_row rename-exchange warning ext4
    # Under a tracer fusermount3 is not setuid, and no second tracer can attach.
    assert_json .works.run
    assert_row ptrace failed debugger
}

@test "few watches, a small state directory in memory and missing tools are warnings" {
    mkdir "$STATE"
    printf '#!/bin/sh\necho another ctags\n' >"$DOCTOR_PATH/ctags"
    chmod +x "$DOCTOR_PATH/ctags"
    rm "$DOCTOR_PATH/fusermount3"
    doctor_after 'echo 100 >/proc/sys/user/max_inotify_watches
        mount -t tmpfs -o size=16m tmpfs "$SENTVIBE_STATE_DIR"'
    assert_row inotify warning "only 100 directories"
    assert_row state-disk warning "in memory"
    assert_row state-space warning "MiB free"
    assert_row ctags warning universal-ctags
    assert_row runtimes warning "none for python"
    assert_row fusermount3 warning "install fuse3"
    assert_broken
}

@test "a library that does not load is named" {
    mkdir ~/lib
    grep -o 'lib[a-z2]*\.so[.0-9]*' "$BUILD_DIR/config.h" | (cd ~/lib && xargs touch)
    doctor_by LD_LIBRARY_PATH="$HOME/lib"
    assert_broken run
    assert_row libgit2 failed "cannot load libgit2"
    assert_row libarchive warning "cannot load libarchive"
}

@test "the user's configuration is read" {
    mkdir -p ~/.config/sentvibe
    echo '{"allowWrite": ["~/cache"]}' >~/.config/sentvibe/config.json
    doctor_by
    assert_row configuration ok "1 in allowWrite"
    echo '{"allowWrit": []}' >~/.config/sentvibe/config.json
    doctor_by
    assert_broken run
    assert_row configuration failed config.json:1
}

@test "an interrupted examination leaves nothing" {
    mkdir ~/bin
    printf '#!/bin/sh\necho $$ >~/pid\nexec sleep 600\n' >~/bin/ctags
    chmod +x ~/bin/ctags
    PATH=~/bin:$PATH TMPDIR=$TEST_DIR/tmp "$SENTVIBE" doctor >/dev/null 3>&- &
    wait_until test -s ~/pid
    kill $!
    wait $! || assert_equal $? 143
    assert_equal "$(find "$TEST_DIR" -name 'sentvibe-doctor.*')" ""
    wait_until sh -c '! grep -qs "^State:.[RS]" "/proc/$(cat ~/pid)/status"'
}

@test "as an ordinary user" {
    rerun_file_as_user
}
