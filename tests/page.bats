#!/usr/bin/env bats
# The review page in headless Chromium, against the real server. The scenarios are in page/.

load helpers

client_modules() (
    # shellcheck source=contrib/setup.bash
    source "$SOURCE_DIR/contrib/setup.bash"
    install_clients && echo "$CLIENT_CACHE/node_modules"
)

# Starting a browser costs more than a scenario, so one test plays them all.
play() {
    local modules script=$BATS_TEST_DIRNAME/page/run.mjs
    command -v chromium >/dev/null || fail "chromium is not on PATH: install the package chromium"
    modules=$(client_modules)
    SENTVIBE=$SENTVIBE SENTVIBE_TEST_MODULES=$modules TIME_LIMIT=$((TIME_LIMIT * 4)) \
        run limited node "$script" "$@"
    assert_status 0
    assert_contains "$output" "played ${*: -1}"
}

@test "a person reads a held change in the page, and decides on exactly that one" {
    if is_root; then
        rerun_as_user
        return
    fi
    play reading deciding text changing access large
}
