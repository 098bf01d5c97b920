#!/usr/bin/env bats
# `sentvibe mcp`, driven by the official clients and by raw lines.
# shellcheck disable=SC2016 # scripts and filters have their own variables

load helpers
load gate

setup_file() {
    # shellcheck source=contrib/setup.bash
    source "$SOURCE_DIR/contrib/setup.bash"
    install_clients
    export CLIENT_CACHE
}

setup() {
    common_setup
    echo 'greet() { echo hello; }' >lib.sh
    cat >check.sh <<'END'
. ./lib.sh
echo 1..1
[ "$(greet)" = hello ] && echo "ok 1 - greets" || { echo "not ok 1 - greets"; exit 1; }
END
    configure '{"checks": {"unit": "sh check.sh"}}'
    sentvibe memory add "Be polite"
    export NODE_PATH=$CLIENT_CACHE/node_modules
}

outside() {
    mount_view
    (cd "$MNT" && limited node "$SOURCE_DIR/tests/mcp-client.js" "$1")
}

# The jail has a /tmp of its own, so the sources and the build may need to be let in.
inside() {
    mkdir -p "$HOME/.config/sentvibe"
    jq -n '{allowRead: $ARGS.positional}' --args "$SOURCE_DIR" "$BUILD_DIR" "$CLIENT_CACHE" \
        >"$HOME/.config/sentvibe/config.json"
    sentvibe run --net none -- node "$SOURCE_DIR/tests/mcp-client.js" "$1"
}

assert_loop_landed() {
    assert_equal "$(<README.md) $(<lib.sh)" "It greets. greet() { echo hello; }"
    assert_equal "$(pending)" "added NEWS.md"
}

# Sets $output to the list of answers to the lines on standard input.
exchange() {
    sentvibe mcp "$@" >"$TEST_DIR/answers"
    output=$(jq -Rs '[split("\n")[:-1][] | fromjson]' "$TEST_DIR/answers")
}

# request ID METHOD [PARAMS]
request() {
    printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' "$1" "$2" "${3:-null}"
}

# snippet ID SCRIPT
snippet() {
    request "$1" tools/call "{\"name\":\"run_snippet\",\"arguments\":
        {\"language\":\"sh\",\"code\":\"$2\",\"timeoutMs\":1000000}}" | tr -d '\n'
    echo
}

@test "every tool, from a mounted view" {
    outside loop
    assert_loop_landed
}

@test "every tool, from inside run" {
    inside loop
    assert_loop_landed
}

@test "a large result is cut, and the rest can be read" {
    outside large
}

@test "a cancelled check stops, outside and inside run" {
    outside cancel
    unmount_view
    sentvibe discard --yes
    inside cancel
}

@test "the revision without a handshake" {
    limited node "$SOURCE_DIR/tests/mcp-client.js" stateless
}

@test "versions are negotiated, and neither project nor state is opened" {
    rm -r "$STATE"
    meta='{"_meta":{"io.modelcontextprotocol/protocolVersion":'
    exchange < <(
        request 1 initialize '{"protocolVersion":"2024-11-05"}'
        request 2 initialize '{"protocolVersion":"1999-01-01"}'
        request 3 initialize '{}'
        request 4 tools/list "$meta"'"2999-01-01"}}'
        request 5 tools/list "$meta"'"2026-07-28"}}'
        request 6 tools/list "$meta"'"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}'
    )
    assert_json 'map(.error.code // .result.protocolVersion // .result.resultType)
        == ["2024-11-05", "2025-11-25", -32602, -32022, -32602, "complete"]'
    assert_json '.[3].error.data.supported[0] == "2026-07-28" and .[5].result.ttlMs > 0'
    [[ ! -e $STATE ]]
}

@test "each malformed or huge line gets its error, and the next is served" {
    exchange < <(
        printf '%b\n' '{"jsonrpc"' '"\xff"' '{}\0' '{} x'
        head -c 100000 /dev/zero | tr '\0' '['
        printf '\n%s' '[]' 7 '{"id":1,"method":"ping"}' '{"jsonrpc":"2.0","id":2}' '' $' \r' \
            '{"jsonrpc":"2.0","method":"notifications/unknown"}' \
            '{"jsonrpc":"2.0","method":"notifications/cancelled"}' \
            '{"jsonrpc":"2.0","method":"tools/call","params":{"name":"submit"}}' \
            '{"jsonrpc":"2.0","id":9,"result":{}}' ''
        request null ping
        request 3 ping '[]'
        request 4 resources/list
        request 5 tools/call '{"name":"status","arguments":[1]}'
        request 6 tools/call '{"name":"submit","arguments":{"intent":"a\u0000b"}}'
        request 7 ping "{\"x\":\"$(head -c 5000000 /dev/zero | tr '\0' x)\"}"
        request '"\\u0000"' ping | sed 's/$/\r/'
        request 9007199254740991 ping | tr -d '\n'
    )
    assert_json 'map([.id, .error.code]) == [range(5) | [null, -32700]] + [[null, -32600],
        [null, -32600], [1, -32600], [2, -32600], [null, -32600], [3, -32600], [4, -32601],
        [5, -32602], [6, -32602], [null, -32600], ["\\u0000", null], [9007199254740991, null]]'
}

@test "interleaved calls each get their own answer, and a cancelled one none" {
    exchange < <(
        snippet '"slow"' 'sleep 1000'
        for i in $(seq 10); do
            snippet "$i" "echo $i"
            request "-$i" ping
        done
        request '"slow"' ping
        echo '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"slow"}}'
    )
    assert_json 'length == 21 and map(select(.id == "slow").error.code) == [-32600]
        and ([.[] | select(.result.structuredContent.output == "\(.id)\n")] | length == 10)'
}

@test "onVerdict is told of a tool's submission" {
    mkdir -p "$HOME/.config/sentvibe"
    echo '{"onVerdict": "cat >~/draft; mv ~/draft ~/told"}' >"$HOME/.config/sentvibe/config.json"
    sentvibe run --no-gate -- sh -c 'echo It greets. >README.md'
    exchange < <(request 1 tools/call '{"name":"submit","arguments":{"intent":"Say so"}}')
    wait_until test -e "$HOME/told"
    assert_json '.how == "submit" and .promoted and .intent == "Say so"' "$(<"$HOME/told")"
}

@test "no tool shows what denyRead hides, outside run too" {
    echo 'def TOPSECRET(): pass' | tee keys.py >old.py
    sentvibe run --no-gate -- sh -c 'echo "def TOPSECRET_too(): pass" >>keys.py'
    force_promote >/dev/null
    configure '{"denyRead": ["*.py"]}'
    sentvibe run --no-gate -- sh -c 'rm old.py; echo Shown. >README.md'
    assert_contains "$(sentvibe memory search keys --json)" TOPSECRET
    exchange < <(
        request 1 tools/call '{"name":"diff"}'
        request 2 tools/call '{"name":"memory_search","arguments":{"query":"keys"}}'
    )
    assert_json 'map(.result.isError) == [false, false]' "$output"
    assert_contains "$output" +Shown.
    refute_contains "$output" TOPSECRET
}

@test "calls beyond the queue are refused, and the server ends when its reader does" {
    for i in $(seq 65); do
        snippet "$i" 'sleep 1000'
    done >"$TEST_DIR/calls"
    run bash -o pipefail -c 'timeout "$1" sentvibe mcp <"$2" | head -n 1' \
        bash "$TIME_LIMIT" "$TEST_DIR/calls" 3>&-
    assert_status 0
    assert_json '.id == 65 and .result.isError and (.result.content[0].text | test("64 calls"))'
}

@test "-C and -s reach the tools, and a faulty configuration is a tool's error" {
    cd /
    exchange -C "$PROJECT" -s other < <(request 1 tools/call '{"name":"status"}')
    assert_json ".[0].result.structuredContent | .sandbox == \"other\" and .project == \"$PROJECT\""
    configure '{'
    exchange -C "$PROJECT" < <(request 1 tools/call '{"name":"guidance"}')
    assert_json '.[0].result | .isError and (.content[0].text | test("config.json"))'
}

@test "as an ordinary user" {
    rerun_file_as_user "^every tool"
}
