#!/usr/bin/env bats
# A slice of the crash sweep. SENTVIBE_TEST_SWEEP=full takes every call, which needs some minutes.

load helpers

# sweep SCENE FAULT STRIDE
sweep() {
    local stride=$3
    if [[ ${SENTVIBE_TEST_SWEEP:-} == full ]]; then
        stride=1
        export TIME_LIMIT=900
    fi
    run limited "$SOURCE_DIR/tests/promotion-sweep" "$BUILD_DIR/tests/promotion-driver" \
        "$(mktemp -u "$TEST_DIR/sweep.XXXXXX")" "$1" "$2" "$stride"
}

assert_survives() {
    sweep "$@"
    assert_status 0
}

need_loop_device() {
    is_root || skip "a loop device needs root"
    losetup -f >/dev/null || skip "there is no loop device"
}

@test "a promotion killed at any call ends old or new" {
    assert_survives promote KILL 9
    refute_contains "$output" " 0 ended old"
    refute_contains "$output" " 0 new"
}

@test "so does one that meets a full disk or an I/O error" {
    assert_survives promote ENOSPC 17
    assert_survives promote EIO 19
}

@test "so does a fault in rolling back or in recovery" {
    for scene in conflict staging swapping cleaned committed; do
        assert_survives "$scene" KILL 37
        assert_survives "$scene" EIO 41
        if [[ ${SENTVIBE_TEST_SWEEP:-} == full ]]; then
            assert_survives "$scene" ENOSPC 1
        fi
    done
}

@test "the sweep notices a commit that comes before the swaps" {
    SWEEP_SABOTAGE=order SWEEP_CALLS=renameat2 sweep promote KILL 5
    assert_status 1
    assert_contains "$output" "the tree is not the one reported"
}

@test "a power cut at any call leaves old or new" {
    need_loop_device
    for SWEEP_FIRST_DISK in 0 1; do
        export SWEEP_FIRST_DISK
        assert_survives promote POWER 47
        if [[ ${SENTVIBE_TEST_SWEEP:-} == full ]]; then
            for scene in conflict staging swapping cleaned committed; do
                assert_survives "$scene" POWER 1
            done
        fi
    done
    SWEEP_EXTRA_FILES=64 SWEEP_CALLS=syncfs,renameat assert_survives promote POWER 3
}

@test "the power cut notices missing syncs" {
    need_loop_device
    SWEEP_SABOTAGE=sync sweep promote POWER 47
    assert_status 1
    assert_contains "$output" "the tree is not the one reported"
}

@test "as an ordinary user" {
    rerun_file_as_user 'killed at any call'
}
