#!/usr/bin/env bats
# `serve` and `token`. The cases are in http_cases.py, and every answer in them is held against
# docs/openapi.yaml.

load helpers

check() {
    limited python3 -B "$SOURCE_DIR/tests/http_cases.py" "$1"
}

@test "every route works and fails as described, and no other exists" {
    check tour
}

@test "a wrong host, origin, method, type or size is refused, and idle connections end" {
    check door
}

@test "tokens expire, stay with their project and sandbox, and can be revoked" {
    check tokens
}

@test "an agent's token lands nothing for a run with --no-gate, even by a request that outlasts it" {
    check ungated
}

@test "an agent's token reaches no credentials in a project that is the home" {
    check home
}

@test "no snippet sees the project, wherever the server was started" {
    check installed
}

@test "the reviewer reads messages, and onVerdict is told" {
    check hooks
}

@test "the diff is paged and exact, and hides from an agent what denyRead does" {
    check diffs
}

@test "a full queue is 429, reads pass long scorings, and a stop answers everyone" {
    check queues
}

@test "neither a client that leaves nor SIGTERM cuts a promotion short" {
    check promotion
}

@test "50 clients get no wrong answer" {
    limited python3 -B "$SOURCE_DIR/tests/bench/serve.py" --requests 2
}

@test "bad options are refused" {
    for words in "token" "token --role root" "token --role agent --ttl 0" "token --role agent -s ../x" \
        "token --revoke -s one" "serve --port 65536" "serve --timeout 0" "serve -s one"; do
        read -ra arguments <<<"$words"
        run -2 sentvibe "${arguments[@]}"
    done
}

@test "as an ordinary user" {
    rerun_file_as_user '^(every route|tokens|neither|an agent|the reviewer)'
}
