# shellcheck shell=bash
# What the gate's tests share, on top of helpers.bash.

# Runs a shell script in the mounted view.
in_view() {
    (cd "$MNT" && limited bash -ec "$1")
}

# Runs a shell script under `run`, and leaves its change pending.
in_run() {
    sentvibe run --no-gate -- bash -ec "$1"
}

# For tests of what lands, whatever it scores.
force_promote() {
    sentvibe promote --yes --force --reason test "$@"
}

# The pending change as "KIND PATH" lines, joined by commas.
pending() {
    sentvibe status --json "$@" | jq -r '[.changes[] | "\(.kind) \(.path)"] | join(",")'
}

left_behind() {
    sentvibe status --json | jq -r '[.leftBehind[] | "\(.reason) \(.path) \(.files)"] | join(",")'
}

conflicts() {
    sentvibe status --json | jq -r '[.changes[] | select(.conflict) | .path] | join(",")'
}

# The journal's records of one operation, as a JSON array.
records() {
    sentvibe log --json | jq -s --arg op "$1" 'map(select(.op == $op))'
}

# Every way to promote must stop at the conflict, and write nothing.
# shellcheck disable=SC2154 # `run` sets output
assert_conflict() {
    local before
    before=$(tree_checksum)
    assert_equal "$(conflicts)" "$1"
    run sentvibe submit
    assert_status 3
    assert_contains "$output" "${1%%,*}"
    run force_promote
    assert_status 3
    assert_equal "$(tree_checksum)" "$before"
}
