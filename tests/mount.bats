#!/usr/bin/env bats
# Mounting and unmounting a view outside any jail.
# shellcheck disable=SC2016 # the inner shell expands these

load helpers

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

kill_server() {
    local server
    server=$(server_pid)
    kill -KILL "$server"
    wait_until has_ended "$server"
}

@test "a mount is ready on return, and free again once unmount returns" {
    echo real >f
    for round in 1 2 3; do
        mount_view
        echo "$round" >>"$MNT/f"
        server=$(server_pid)
        sentvibe unmount
        has_ended "$server"
        run ! is_mounted
    done
    mount_view
    assert_equal "$(limited cat "$MNT/f")" $'real\n1\n2\n3'
    assert_equal "$(cat f)" real
}

@test "the daemon keeps none of its caller's descriptors" {
    MOUNTED_VIEWS+=("$MNT")
    sentvibe mount "$MNT" 2>&1 7>&1 40>&1 | limited cat
    is_mounted
}

@test "unmount finds the sandbox from the directory, whatever its name" {
    point="$TEST_DIR/-odd, name\\"
    mkdir "$point"
    mount_view "$point" -s other
    server=$(server_pid -s other)
    cd "$TEST_DIR/home"
    sentvibe unmount "$point/"
    has_ended "$server"
    run ! is_mounted "$point"
}

@test "a foreground mount ends cleanly on a signal or an unmount" {
    for ending in TERM INT unmount; do
        "$SENTVIBE" mount -f "$MNT" 3>&- &
        wait_until is_mounted
        limited touch "$MNT/$ending"
        if [[ $ending == unmount ]]; then unmount_view; else kill -"$ending" $!; fi
        wait $!
        run ! is_mounted
    done
    run sentvibe status --json
    assert_json '[.changes[].path] == ["INT", "TERM", "unmount"] and .pid == null'
}

@test "a busy mount is refused and keeps working" {
    mount_view
    exec 7>"$MNT/f"
    run sentvibe unmount
    assert_status 1
    assert_contains "$output" "in use"
    echo x >&7
    exec 7>&-
    assert_equal "$(limited cat "$MNT/f")" x
}

@test "a killed server's mount fails until mount, run or unmount clears it" {
    mount_view
    echo kept >"$MNT/f"
    kill_server
    # The server's last thread may outlive its first, and a call that waits for it is aborted.
    run ! limited touch "$MNT/lost"
    run ! limited touch "$MNT/lost"
    assert_contains "$output" "not connected"
    mount_view
    assert_equal "$(mounts_beneath "$MNT")" "$MNT"
    assert_equal "$(limited cat "$MNT/f")" kept
    for clearing in "run --no-gate -- true" unmount "unmount $MNT/"; do
        is_mounted || mount_view
        kill_server
        read -ra words <<<"$clearing"
        sentvibe "${words[@]}"
        run ! is_mounted
    done
    assert_equal "$(ls -A "$MNT")" ""
}

@test "a sandbox or a mount point in use is refused" {
    mkdir "$TEST_DIR/second"
    mount_view
    run sentvibe mount "$TEST_DIR/second"
    assert_status 1
    run sentvibe -s other mount "$MNT"
    assert_status 1
    run sentvibe run -- true
    assert_status 1
    assert_equal "$(mounts_beneath "$TEST_DIR")" "$MNT"
}

@test "bad mount points and options are refused with the reason" {
    mkdir mnt
    touch "$TEST_DIR/file"
    ln -s "$PROJECT/mnt" "$TEST_DIR/link"
    while IFS='|' read -r point reason; do
        run sentvibe mount "$point"
        assert_status 2
        assert_contains "$output" "$reason"
    done <<EOF
$TEST_DIR/missing|No such file
$TEST_DIR/file|Not a directory
mnt|inside the project
.|inside the project
$TEST_DIR/link|inside the project
$STATE/projects|inside the state
$TEST_DIR|contains the project
EOF
    run sentvibe mount -o ro,fsname=x "$MNT"
    assert_status 2
    assert_contains "$output" "fsname=x"
    run sentvibe unmount "$MNT"
    assert_status 1
    run sentvibe unmount
    assert_status 1
    run limited unshare --map-root-user --mount sh -ec '
        touch ~/null; mount --bind /dev/null ~/null; mount --rbind ~ /dev
        sentvibe mount "$1"' sh "$MNT"
    assert_status 125
    assert_contains "$output" modprobe
}

@test "options reach the kernel" {
    mount_view "$MNT" -o ro
    run ! limited touch "$MNT/f"
    assert_contains "$output" "Read-only"
}

@test "as an ordinary user" {
    rerun_file_as_user
}
