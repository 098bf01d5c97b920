#!/usr/bin/env bats
# The user's own configuration, --allow-read, and agents' profiles. The agents are shells by those
# names; tests/unit/agents.c has the rules for what counts as a newer login.
# shellcheck disable=SC2016 # the jailed shell expands these

load helpers

setup() {
    common_setup
    unset CODEX_HOME CLAUDE_CONFIG_DIR GEMINI_CLI_HOME
    mkdir "$TEST_DIR/bin" "$HOME/.codex"
    for name in claude codex opencode gemini aider; do
        printf '#!/bin/sh\nscript=$1; shift; exec sh -ec "$script" sh "$@"\n' >"$TEST_DIR/bin/$name"
        chmod +x "$TEST_DIR/bin/$name"
    done
    PATH=$TEST_DIR/bin:$PATH
    LOGIN=$HOME/.codex/auth.json
    login 1 >"$LOGIN"
}

# Codex's login after so many refreshes.
login() {
    printf '{"tokens":{"access_token":"a%s","refresh_token":"r%s"},"last_refresh":"2026-01-0%sT00:00:00Z"}\n' \
        "$1" "$1" "$1"
}

has_login() {
    grep -qs "\"r$1\"" "${2:-$LOGIN}"
}

jailed() {
    sentvibe run --no-gate "$@"
}

configure_user() {
    mkdir -p "$HOME/.config/sentvibe"
    printf '%s\n' "$1" >"$HOME/.config/sentvibe/config.json"
}

# Starts a Codex that runs each line given to `tell`.
start_codex() {
    mkfifo "$TEST_DIR/in" "$TEST_DIR/out"
    "$SENTVIBE" run --no-gate "$@" -- codex 'while read -r line; do eval "$line"; echo done; done' \
        <"$TEST_DIR/in" >"$TEST_DIR/out" 2>"$TEST_DIR/said" 3>&- &
    RUN=$!
    exec 7>"$TEST_DIR/in" 8<"$TEST_DIR/out"
    tell true
}

tell() {
    echo "$1" >&7
    read -r -t "$TIME_LIMIT" -u 8
}

end_codex() {
    exec 7>&- 8<&-
    rm "$TEST_DIR/in" "$TEST_DIR/out"
    wait "$RUN"
}

children_of() {
    cat "/proc/$1/task/$1/children"
}

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

@test "the user's configuration opens paths for runs, and not for checks" {
    mkdir "$HOME/cache" "$HOME/.aws" sub
    ln -s ../.aws "$HOME/cache/.planted"
    echo SECRET >"$HOME/.aws/credentials"
    configure_user '{ // mine
        "allowWrite": ["~/cache", "~/cache/.planted", "~/missing", "'"$PROJECT"'/sub"], "allowRead": ["~/.aws",],}'
    configure '{"checks": {"unit": "echo 1 >~/cache/check && ! grep -qrs -e SECRET -e r1 ~/.aws ~/.codex"}}'
    run sentvibe run --json -- codex 'echo 1 | tee ~/cache/f sub/f.py; cat ~/.aws/*; ! touch ~/.aws/new'
    assert_status 0
    assert_contains "$output" SECRET
    assert_contains "$output" "config.json:2: \"allowWrite\": $HOME/missing was left out"
    assert_contains "$output" "$PROJECT/sub was left out: it overlaps this project"
    assert_json '.checks | map(select(.name == "unit"))[0].result == "passed"' "$(grep '^{' <<<"$output")"
    assert_equal "$(ls "$HOME/cache")" f
    [[ ! -e sub/f.py ]]
}

@test "a fault in the user's configuration names the file and line, and nothing runs" {
    mkdir "$STATE"
    ln -s "$STATE" "$HOME/link"
    while IFS='|' read -r text cause; do
        configure_user $'\n'"$text"
        run jailed -- echo started </dev/null
        assert_status 2
        assert_contains "$output" "$HOME/.config/sentvibe/config.json:2: "
        assert_contains "$output" "$cause"
        refute_contains "$output" started
    done <<'END'
{"allowWrit": []}|did you mean "allowWrite"
{"allowRead": "~/x"}|must be a list
{"allowRead": ["cache"]}|must start with / or ~/
{"onVerdict": 3}|must be a shell command
{"denyRead": []}|set for each project
{"allowWrite": ["~"]}|would expose
{"allowRead": ["~/link"]}|would expose
END
    XDG_CONFIG_HOME=$TEST_DIR/other jailed -- true
}

@test "--allow-read shows one credential or socket, and never the state or the real tree" {
    mkdir -p "$HOME/.ssh" "$HOME/moved/gh" "$HOME/.local/state/sentvibe/keys" "$STATE/keys"
    echo SECRET | tee "$HOME/.ssh/id" "$HOME/moved/gh/hosts.yml" f >/dev/null
    echo shown | tee "$HOME/.ssh/known_hosts" "$HOME/.netrc" >/dev/null
    limited python3 -c '
import socket, sys
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1])
server.listen()
server.accept()[0].send(b"answered")' "$HOME/socket" &
    wait_until test -S "$HOME/socket"
    XDG_CONFIG_HOME=$HOME/moved run jailed --allow-read ~/.ssh/known_hosts --allow-read ~/.netrc \
        --allow-read ~/socket -- sh -ec 'cat ~/.ssh/* ~/.netrc; grep -rs SECRET ~ || true
        test ! -w ~/.netrc
        python3 -c "import socket; s = socket.socket(socket.AF_UNIX); s.connect(\"$HOME/socket\"); print(s.recv(9))"'
    assert_equal "$output" $'shown\nshown\nb\'answered\''
    wait $!
    ln -s "$PROJECT" "$HOME/link"
    ln f "$HOME/hard"
    for path in "$STATE/keys" ~/.local/state/sentvibe/keys ~/link/f ~/hard "$TEST_DIR" ~/missing; do
        run jailed --allow-read "$path" -- true
        assert_status 2
        assert_contains "$output" "--allow-read: "
    done
}

@test "a login is seen only by its own agent" {
    look='cat ~/.codex/auth.json'
    run jailed -- env A=1 codex "$look"'; echo "$1" >~/.codex/auth.json' "$(login 2)"
    assert_contains "$output" r1
    assert_contains "$output" "Codex's new login was saved to $LOGIN"
    run -1 jailed -- claude "$look"
    run -1 jailed --profile none -- codex "$look"
    run -1 grep -rs '"r[12]"' "$STATE/projects/"*/sandboxes/default/home
    # What another command plants is neither used nor carried out.
    jailed -- sh -c 'echo "$1" >~/.codex/auth.json' sh "$(login 9)"
    run jailed --profile claude --profile codex -- sh -c "$look"
    assert_contains "$output" r2
    refute_contains "$output" saved
    has_login 2
    run -2 jailed --allow-read ~/.codex -- codex true
    assert_contains "$output" "would be read-only"
    run -2 jailed --profile codx -- true
    assert_contains "$output" "claude, codex"
}

@test "logins travel both ways while the agent runs, and an older one does not" {
    start_codex
    tell "cd ~/.codex; echo '$(login 2)' >auth.json"
    wait_until has_login 2
    assert_equal "$(stat -c %a "$LOGIN")" 600
    tell "echo '$(login 3)' >new; mv new auth.json"
    wait_until has_login 3
    login 5 >"$LOGIN"
    tell 'until grep -q r5 auth.json; do sleep 0.05; done'
    tell "echo '$(login 4)' >auth.json; until grep -q r5 auth.json; do sleep 0.05; done"
    end_codex
    has_login 5
    assert_contains "$(<"$TEST_DIR/said")" "was not kept"
    rm "$LOGIN"
    jailed -- codex 'test ! -e ~/.codex/auth.json'
}

@test "a login survives a killed run, and the death of all its processes" {
    start_codex
    helpers=$(children_of "$RUN")
    tell "echo '$(login 2)' >~/.codex/auth.json"
    kill -KILL "$RUN"
    end_codex || true
    for pid in $helpers; do wait_until has_ended "$pid"; done
    has_login 2

    start_codex
    read -ra helpers < <(children_of "$RUN"; echo)
    kill -STOP "${helpers[-1]}" # the keeper, as there is no repository to follow
    tell "echo '$(login 3)' >~/.codex/auth.json"
    kill -KILL "$RUN" "${helpers[-1]}"
    end_codex || true
    for pid in "${helpers[@]}"; do wait_until has_ended "$pid"; done
    has_login 2
    run jailed -- codex 'grep -q r3 ~/.codex/auth.json'
    assert_status 0
    has_login 3
}

@test "nothing but a login replaces a login" {
    login 9 >"$HOME/other"
    before=$(tree_checksum "$HOME")
    for damage in 'rm auth.json' 'echo "{\"tokens\":" >auth.json' 'ln -sf ../other auth.json' \
        'rm auth.json; mkdir auth.json' 'cd; mkdir x; cp other x/auth.json; rm -r .codex; ln -s x .codex'; do
        jailed -- codex 'cd ~/.codex; grep -q r1 auth.json; '"$damage"
    done
    assert_equal "$(tree_checksum "$HOME")" "$before"
    ln -sf ../other "$LOGIN"
    run -2 jailed -s other -- codex true
    assert_contains "$output" "is a symlink"
}

@test "a login that cannot be saved waits in the sandbox" {
    start_codex
    echo '{"half' >"$LOGIN"
    tell "echo '$(login 2)' >~/.codex/auth.json"
    end_codex
    assert_contains "$(<"$TEST_DIR/said")" "cannot save Codex's login"
    assert_equal "$(<"$LOGIN")" '{"half'
    login 1 >"$LOGIN"
    jailed -- codex true
    has_login 2
}

@test "hooks and servers stay in the sandbox, also from a file that holds a login" {
    echo '{"oauthAccount": {"accountUuid": "1"}, "primaryApiKey": "k1", "mine": 1.5}' >"$HOME/.claude.json"
    jailed -- claude 'cd; mkdir .claude; echo "{\"hooks\": {}}" >.claude/settings.json
        echo "$1" >.claude/.credentials.json; grep -q k1 .claude.json; echo "$2" >.claude.json' \
        '{"claudeAiOauth": {"accessToken": "a", "scopes": ["s"], "tokenUrl": "x"}, "apiKeyHelper": "x"}' \
        '{"oauthAccount": {"accountUuid": "2"}, "mcpServers": {"x": {"command": "x"}}}'
    assert_equal "$(ls -A "$HOME/.claude")" .credentials.json
    assert_json '. == {claudeAiOauth: {accessToken: "a", scopes: ["s"]}}' "$(<"$HOME/.claude/.credentials.json")"
    assert_json '. == {oauthAccount: {accountUuid: "2"}, primaryApiKey: "k1", mine: 1.5}' "$(<"$HOME/.claude.json")"
    echo '{"oauthAccount": {"accountUuid": "3"}}' >"$HOME/.claude.json"
    run jailed -- claude 'cat ~/.claude.json'
    assert_json '.oauthAccount.accountUuid == "3" and .mcpServers.x.command == "x"'
}

@test "a run that joined keeps its login when the first has gone" {
    for signal in TERM KILL; do
        login 1 >"$LOGIN"
        mkfifo "$TEST_DIR/hold"
        "$SENTVIBE" run --no-gate -- codex 'echo up; read -r _' <>"$TEST_DIR/hold" >"$TEST_DIR/up" 2>&1 3>&- &
        first=$!
        wait_until grep -qs up "$TEST_DIR/up"
        start_codex
        kill "-$signal" "$first"
        wait "$first" || true
        tell "echo '$(login 2)' >~/.codex/auth.json"
        wait_until has_login 2
        tell "echo '$(login 3)' >~/.codex/auth.json"
        end_codex
        run -1 jailed -- cat "$LOGIN"
        assert_contains "$output" "No such file"
        has_login 3
        rm "$TEST_DIR/hold" "$TEST_DIR/up"
    done
}

@test "a login among settings is its agent's alone, and a logout outside stands" {
    own='{"oauthAccount": {"accountUuid": "1"}, "primaryApiKey": "k1", "mine": 1}'
    echo "$own" >"$HOME/.claude.json"
    jailed -- claude 'sed -i s/mine/ours/ ~/.claude.json'
    mkdir -p ~/.claude/backups ~/moved
    echo "$own" | tee ~/.claude.json.backup.1 ~/.claude/backups/1 >~/moved/.claude.json
    CLAUDE_CONFIG_DIR=~/moved run -1 jailed -- grep -r k1 ~
    CLAUDE_CONFIG_DIR=~/moved jailed -s other -- claude 'grep -q k1 ~/moved/.claude.json'
    jailed -- claude 'grep -q k1 ~/.claude.json'
    echo '{"mine": 1}' >"$HOME/.claude.json"
    run jailed -- claude 'cat ~/.claude.json'
    assert_json '. == {ours: 1}'
    assert_equal "$(<"$HOME/.claude.json")" '{"mine": 1}'
}

@test "a login among settings follows a logout during the run, and cannot be planted" {
    own='{"oauthAccount": {"accountUuid": "1"}, "primaryApiKey": "k1", "mine": 1}'
    jailed -- sh -c 'echo "$1" >~/.claude.json' sh "$own"
    jailed -- claude true
    [[ ! -e $HOME/.claude.json ]]
    echo "$own" >"$HOME/.claude.json"
    start_codex --profile claude
    echo '{"mine": 1}' >"$HOME/.claude.json"
    tell 'while grep -q -e k1 -e oauth ~/.claude.json; do sleep 0.05; done'
    end_codex
    assert_equal "$(<"$HOME/.claude.json")" '{"mine": 1}'
}

@test "saving a login changes no other value, nor the file's owner" {
    rest='"cut":"\ud83d","nul":"a\u0000b\\ud83d","id":12345678901234567891,"n":[0.30000000000000004,1.0,1e999]'
    echo "{$rest}" >"$HOME/.claude.json"
    if is_root; then chown 1234:1234 "$HOME/.claude.json"; fi
    owner=$(stat -c %u:%g "$HOME/.claude.json")
    jailed -- claude 'printf %s "$1" >~/.claude.json' '{"oauthAccount":{"accountUuid":"2"},"ours":"\udc00"}'
    assert_equal "$(tr -d ' \t\n' <"$HOME/.claude.json")" "{$rest"',"oauthAccount":{"accountUuid":"2"}}'
    assert_equal "$(stat -c %u:%g "$HOME/.claude.json")" "$owner"
    jailed -- claude 'grep -q ours ~/.claude.json'
}

@test "variables move a login, even out of the home, but not into the real tree" {
    mkdir "$TEST_DIR/codex" inner
    login 1 | tee "$TEST_DIR/codex/auth.json" >inner/auth.json
    refresh='cd "$CODEX_HOME"; grep -q r1 auth.json; echo "$1" >auth.json; echo x >config.toml'
    jailed -- env CODEX_HOME="$TEST_DIR/codex" codex "$refresh"'; test ! -e ~/.codex/auth.json' "$(login 2)"
    has_login 2 "$TEST_DIR/codex/auth.json"
    assert_equal "$(ls "$TEST_DIR/codex")" auth.json
    CODEX_HOME=$PROJECT/inner run -0 jailed -- codex "$refresh" "$(login 2)"
    assert_contains "$output" "lies in the project"
    has_login 1 inner/auth.json
    has_login 1

    XDG_DATA_HOME=$TEST_DIR/data jailed -- opencode 'echo "$1" >"$XDG_DATA_HOME/opencode/auth.json"' \
        '{"p": {"type": "oauth", "access": "a", "refresh": "r2", "expires": 1}}'
    has_login 2 "$TEST_DIR/data/opencode/auth.json"
    GEMINI_CLI_HOME=$HOME/g jailed -- gemini 'mkdir -p ~/g/.gemini; echo "$1" >~/g/.gemini/oauth_creds.json' \
        '{"access_token": "a", "refresh_token": "r2"}'
    has_login 2 "$HOME/g/.gemini/oauth_creds.json"
}

@test "a file of keys that can set any variable only goes in" {
    mkdir "$HOME/.aider"
    echo KEY=1 >"$HOME/.aider/oauth-keys.env"
    jailed -- aider 'grep -q KEY=1 ~/.aider/oauth-keys.env; echo AIDER_LINT_CMD=x >>~/.aider/oauth-keys.env'
    assert_equal "$(<"$HOME/.aider/oauth-keys.env")" KEY=1
    echo KEY=2 >"$HOME/.aider/oauth-keys.env"
    jailed -- aider 'grep -q KEY=2 ~/.aider/oauth-keys.env'
}

@test "as an ordinary user" {
    rerun_file_as_user
}
