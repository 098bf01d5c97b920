#!/usr/bin/env bats
# A slice of the crash sweep through the real commands. SENTVIBE_TEST_SWEEP=full takes every call.

load helpers

# assert_survives SCENE FAULT STRIDE
assert_survives() {
    local stride=$3
    if [[ ${SENTVIBE_TEST_SWEEP:-} == full ]]; then
        stride=1
        export TIME_LIMIT=900
    fi
    run limited "$SOURCE_DIR/tests/promotion-command-sweep" "$SENTVIBE" \
        "$(mktemp -u "$TEST_DIR/sweep.XXXXXX")" "$1" "$2" "$stride"
    assert_status 0
}

assert_survives_all() {
    assert_survives "$1" KILL 31
    refute_contains "$output" " 0 ended old"
    refute_contains "$output" " 0 new"
    assert_survives "$1" ENOSPC 71
    assert_survives "$1" EIO 83
}

@test "promote ends old or new, whatever fails, and loses no change" {
    assert_survives_all promote
}

@test "so does undo" {
    assert_survives_all undo
}

@test "so does the command that completes an undo" {
    assert_survives recover KILL 29
    if [[ ${SENTVIBE_TEST_SWEEP:-} == full ]]; then
        assert_survives recover ENOSPC 1
        assert_survives recover EIO 1
    fi
}
