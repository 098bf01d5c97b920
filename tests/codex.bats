#!/usr/bin/env bats
# The real Codex, unmodified, under `sentvibe run`. Its model is tests/codex-model.py.
# Codex exits with 0 even when its edit fails, so the tests judge by files and by the journal.
# shellcheck disable=SC2016 # jq and other shells expand these

load helpers

# Each run has a network namespace of its own, so the port is always free.
PORT=8642

# Here HOME is still the real one, with npm's settings.
setup_file() {
    CODEX_BIN=$(bash -c 'source "$1" && install_codex && echo "$CODEX_PREFIX/bin"' \
        codex.bats "$SOURCE_DIR/contrib/setup.bash" 3>&-)
    export CODEX_BIN
}

setup() {
    # Codex does not set up its own tools, such as apply_patch, in a home beneath /tmp.
    TMPDIR=/var/tmp common_setup
    REQUESTS=$TEST_DIR/requests
    WANTED=$TEST_DIR/wanted
    cp -R "$SOURCE_DIR/contrib/example/." .
    chmod -R u+w .
    configure '{"checks": {"unit": "python3 -m unittest"}}'
    git_init
    cp -a . "$WANTED"
    mkdir "$HOME/.codex"
    cat >"$HOME/.codex/config.toml" <<EOT
model = "scripted"
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
apps = false
plugins = false
shell_snapshot = false

[skills.bundled]
enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "http://127.0.0.1:$PORT/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
EOT
}

# script TURN...: what the model will answer. tests/codex-model.py describes a turn.
script() {
    printf '%s\n' "$@" | jq -s . >"$TEST_DIR/script"
}

runs() {
    jq -n '{run: $command}' --arg command "$1"
}

says() {
    jq -n '{say: $text}' --arg text "$1"
}

# The turn that makes one of the example's edits with Codex's own patch tool.
patches() {
    runs "apply_patch <<'END'
*** Begin Patch
$(sed '/^--- /d; s|^+++ b/|*** Update File: |; s/^@@.*/@@/' "$SOURCE_DIR/contrib/example-edits/$1.patch")
*** End Patch
END"
}

want_patch() {
    patch -s -d "$WANTED" -p1 <"$SOURCE_DIR/contrib/example-edits/$1.patch"
}

# What Codex told the model about the call of turn N, counted from 0, in the latest script.
result_of() {
    jq -ser --arg id "call-$1" 'last.input |
        map(select(.type == "function_call_output" and .call_id == $id)) | last.output' "$REQUESTS"
}

# Runs a command beside the model, with only loopback and nothing of our environment.
with_model() {
    local name kept=()
    for name in ASAN_OPTIONS UBSAN_OPTIONS LSAN_OPTIONS SENTVIBE_TEST_SANITIZER_LOG; do
        [[ ! -v $name ]] || kept+=("$name=${!name}")
    done
    limited bwrap --dev-bind / / --unshare-net --die-with-parent \
        env -i "${kept[@]}" PATH="$CODEX_BIN:$PATH" HOME="$HOME" SENTVIBE_STATE_DIR="$STATE" \
        SCRIPTED_KEY=dummy CODEX_REFRESH_TOKEN_URL_OVERRIDE="http://127.0.0.1:$PORT/token" \
        python3 "$SOURCE_DIR/tests/codex-model.py" "$PORT" "$TEST_DIR/script" "$REQUESTS" "$@" </dev/null
}

# codex_exec ARG...: leaves SentVibe's report in $output, and what Codex printed in $stderr.
codex_exec() {
    run --separate-stderr with_model "$SENTVIBE" run --json -- codex exec "$@"
    assert_status 0
}

assert_journal() {
    assert_json "$1" "$(sentvibe log --json | jq -s .)"
}

@test "a good edit, made inside Codex's own sandbox, lands byte for byte" {
    script "$(patches good)" \
        "$(runs 'grep -F "max(" shop/cart.py; touch ~/outside || echo "nested: $?"')" "$(says Done.)"
    codex_exec --sandbox workspace-write "Keep the total from going negative."
    assert_json '.outcome == "promoted" and any(.checks[]; .result == "passed")'
    want_patch good
    assert_same_tree "$WANTED" "$PROJECT"
    assert_contains "$(result_of 1)" "return max(subtotal(items) - coupon, 0)"
    # Our jail lets the home be written, so this refusal is from the sandbox within it.
    # Codex reads the two streams apart, so their order varies.
    assert_contains "$(result_of 1)" "Read-only file system"
    assert_contains "$(result_of 1)" "nested: 1"
    assert_journal '[.[] | select(.op == "write").path] | unique == ["shop/cart.py", "tests/test_cart.py"]'
    assert_journal 'all(.[] | select(.op == "write"); .command == "codex") and any(.op == "promote")'
}

@test "a bad edit, made with Codex's sandbox off, does not land" {
    script "$(patches bad)" \
        "$(runs 'grep -F "sum(" shop/cart.py; touch ~/outside && echo "wrote: $?"')" "$(says Done.)"
    codex_exec --dangerously-bypass-approvals-and-sandbox "Simplify the subtotal."
    assert_json '.outcome == "held" and any(.checks[]; .result == "failed")'
    assert_same_tree "$WANTED" "$PROJECT"
    assert_contains "$(result_of 1)" $'return sum(price for price, quantity in items)\nwrote: 0'
    [[ ! -e $HOME/outside ]]
    assert_journal '[.[] | select(.op == "write").path] | unique == ["shop/cart.py"]'
    assert_journal 'any(.op == "verdict") and all(.op != "promote")'
    want_patch bad
    sentvibe log --show shop/cart.py | cmp - "$WANTED/shop/cart.py"
}

# mends SUBMISSION: the turns of a bad edit, that submission, a better edit and the same again.
mends() {
    patches bad
    echo "$1"
    runs "git show HEAD:shop/cart.py >shop/cart.py"
    patches good
    echo "$1"
}

# The same, from turn N. The change has landed before the run ends, and at the second attempt.
assert_mended() {
    assert_contains "$(result_of $(($1 + 1)))" test_subtotal_counts_quantities
    assert_contains "$(result_of $(($1 + 4)))" romoted
    assert_json '.outcome == "nothing"'
    want_patch good
    assert_same_tree "$WANTED" "$PROJECT"
    assert_journal 'map(.op | select(. == "verdict" or . == "promote")) == ["verdict", "verdict", "promote"]'
}

@test "Codex submits from its shell, is told the failing test, and mends its change" {
    mkdir "$HOME/.codex/rules"
    cp "$SOURCE_DIR/contrib/agents/codex.rules" "$HOME/.codex/rules/sentvibe.rules"
    # The rule does not cover this first spelling, so Codex's own sandbox refuses it the socket.
    script "$(runs 'env sentvibe status')" "$(mends "$(runs 'sentvibe submit')")" "$(says Done.)"
    codex_exec --sandbox workspace-write "Keep the total from going negative."
    assert_contains "$(result_of 0)" "own sandbox forbids sockets"
    assert_mended 1
}

@test "Codex submits through MCP, is told the failing test, and mends its change" {
    cat "$SOURCE_DIR/contrib/agents/codex.toml" >>"$HOME/.codex/config.toml"
    script "$(mends '{"call": "submit", "namespace": "mcp__sentvibe", "arguments": {"intent": "Clamp the total"}}')" \
        "$(says Done.)"
    codex_exec --sandbox workspace-write "Keep the total from going negative."
    assert_mended 0
}

# An unsigned JSON web token with these claims.
web_token() {
    printf 'e30.%s.unsigned' "$(printf %s "$1" | basenc --base64url -w0 | tr -d =)"
}

@test "a login that Codex refreshes reaches the real home, and nothing else does" {
    if is_root; then rerun_as_user; return; fi
    local login=$HOME/.codex/auth.json
    jq -n --arg expired "$(web_token '{"exp": 1}')" '{last_refresh: "2020-01-01T00:00:00Z",
        tokens: {id_token: $expired, access_token: $expired, refresh_token: "spent", account_id: "a"}}' \
        >"$login"
    sed -i 's/^env_key = .*/requires_openai_auth = true/' "$HOME/.codex/config.toml"
    script '{"tokens": {"access_token": "dummy", "refresh_token": "rotated"}}' "$(says Hello.)"
    # Nothing listens there, so Codex does without its account's other services.
    codex_exec --config 'chatgpt_base_url="http://127.0.0.1:1/"' "Say hello."
    assert_json '.refresh_token == "spent"' "$(head -n 1 "$REQUESTS")"
    assert_json '.tokens.refresh_token == "rotated"' "$(cat "$login")"
    assert_equal "$(ls -A "$HOME/.codex")" $'auth.json\nconfig.toml'
}

@test "both edits as an ordinary user" {
    rerun_file_as_user ' edit, '
}
