#!/usr/bin/env bats
# A slice of the soak, and proof that each of its checks can fail. See tests/soak/run.

load helpers

# For each fault, the check that must fail, and part of what it must say.
declare -gA FINDS=(
    [lost-edit]='person which person wrote, is gone from notes/diary.md'
    [revived-file]='person which the person deleted, is back'
    [lost-write]='writes which jailed wrote, is gone from notes/plan.md'
    [changed-byte]='writes out/planted in jailed is not as it was written'
    [unscored]='landings (untested) landed by itself'
    [untested]='landings (good) landed by itself'
    [unapproved]='verdicts of jailed: '
    [short-replay]='replay jailed differs at out/unrecorded'
    [damage]='verify jailed: '
    [crash]='health out/late'
    [no-kills]='coverage 0 servers killed'
    [memory]='memory server (mounted) went from'
    [descriptors]='descriptors server (mounted) went from'
)

soak() {
    run env TMPDIR="$TEST_DIR" timeout 600 "$SOURCE_DIR/tests/soak/run" --program "$SENTVIBE" \
        --cores 2 "$@" 3>&-
}

assert_found() {
    assert_status 1
    assert_contains "$(sed -n "/^not ok - ${FINDS[$1]%% *}:/,/ok - /p" <<<"$output")" \
        "${FINDS[$1]#* }" || fail "$1 was not found:" "$output"
}

@test "agents, a person and kills together lose nothing, and land nothing bad" {
    if is_root; then rerun_as_user; return; fi
    soak --seed 1 --seconds "${SENTVIBE_TEST_SOAK_SECONDS:-4}" --overtime 300
    assert_status 0
}

@test "its checks find faults that were planted" {
    faults=(lost-edit revived-file lost-write changed-byte unscored untested unapproved short-replay
        damage crash no-kills)
    soak --seed 1 --seconds 0.1 --overtime 0 --plant "${faults[@]}"
    for fault in "${faults[@]}"; do
        assert_found "$fault"
    done
}

@test "they find each fault alone in a busy run, leaks too" {
    [[ -n ${SENTVIBE_TEST_SWEEP:-} ]] || skip "set SENTVIBE_TEST_SWEEP"
    for fault in "${!FINDS[@]}"; do
        seconds=3
        [[ $fault != @(memory|descriptors) ]] || seconds=40
        soak --seconds "$seconds" --overtime 0 --plant "$fault"
        assert_found "$fault"
    done
}
