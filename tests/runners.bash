# shellcheck shell=bash
# What the tests of runners share. Each project in fixtures/runners has a `* 2` that a test checks.
# shellcheck disable=SC2154 # helpers.bash sets FIXTURES and the like

# shellcheck disable=SC2016,SC2034 # for the files that load this one
BREAK='sed -i "s/n \* 2/n * 3/" $(grep -rlF --exclude-dir=node_modules --exclude-dir=.venv "n * 2" .)'

node_modules() (
    # shellcheck source=contrib/setup.bash
    source "$SOURCE_DIR/contrib/setup.bash"
    install_node_packages && echo "$NODE_CACHE/node_modules"
)

# Makes the edit in the sandbox, scores it, and leaves the report in $output.
score_edit() {
    sentvibe run --no-gate -- sh -ec "$1"
    run --separate-stderr sentvibe score --json "${@:2}"
}

score_afresh() {
    sentvibe discard --yes
    score_edit "$@"
}

assert_finding() {
    assert_json "any(.findings[]; .rule == \"$1\")"
}

# The checks that ran, as "KIND RESULT COMMAND".
assert_checks() {
    assert_equal "$(jq -r '.checks[] | "\(.name) \(.result) \(.command)"' <<<"$output")" \
        "$(printf '%s\n' "$@")" || fail "$(jq -c "[.findings, .checks]" <<<"$output")"
}

# Scores what is pending again with the file that init writes.
assert_init_changes_nothing() {
    local essence='[.score, [.findings[].rule], [.checks[] | del(.timeMs, .output, .reused)]]' before
    before=$(jq -c "$essence" <<<"$output")
    sentvibe init
    run --separate-stderr sentvibe score --json
    assert_equal "$(jq -c "$essence" <<<"$output")" "$before"
}
