#!/usr/bin/env bats
# The review page in headless Chromium, against the real server. The scenarios are in page/.

load helpers

client_modules() (
    # shellcheck source=contrib/setup.bash
    source "$SOURCE_DIR/contrib/setup.bash"
    install_clients && echo "$CLIENT_CACHE/node_modules"
)

# Starting a browser costs more than a scenario, so a test plays several.
play() {
    local modules
    command -v chromium >/dev/null || fail "chromium is not on PATH: install the package chromium"
    modules=$(client_modules)
    SENTVIBE=$SENTVIBE SENTVIBE_TEST_MODULES=$modules TIME_LIMIT=$((TIME_LIMIT * 4)) \
        run limited node "$SOURCE_DIR/tests/page/run.mjs" "$@"
    assert_status 0
    assert_contains "$output" "played ${*: -1}"
}

@test "the page shows a held change as text, at any size, and only the one that was opened" {
    play reading text changing access large
}

@test "a person approves, forces, rejects and undoes in the page" {
    if is_root; then
        rerun_as_user
        return
    fi
    play deciding
}
