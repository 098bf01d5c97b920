#!/usr/bin/env bats
# docs/limits.md, against the constants and against the program.

load helpers

# For each row of the table: the directory and the name of its constant.
declare -gA CONSTANTS=(
    ["names in a path"]="lib SV_PATH_MAX_DEPTH"
    ["hard links to a file"]="journal MAX_LINKS"
    ["a file that is scored"]="scorer SV_SCORE_MAX_FILE"
    ["a replaced or deleted file whose old contents are kept"]="journal LARGEST_BASE"
    ["a file that is merged"]="gate SV_MERGE_MAX_FILE"
    ["a file that undo merges"]="gate SV_MERGE_MAX_FILE"
    ["a file whose lines diff shows"]="gate MAX_READABLE_FILE"
    ["a file in a patch, or in log --show"]="journal SV_SIZE_MAX_LOADED"
    ["a file that is promoted, replaced or deleted"]="journal SV_SIZE_MAX_HASHED"
    ["a real file that is changed or moved in the view"]="journal SV_SIZE_MAX_COPIED"
    ["a check's output"]="scorer/checks MAX_OUTPUT"
    ["a diff for the reviewer"]="gate/reviewer MAX_DIFF"
    ["a configuration file"]="lib SV_SETTINGS_MAX_SIZE"
    ["memory.json"]="scorer MEMORY_LIMIT"
    ["characters in a sandbox's name"]="lib MAX_NAME"
    ["a snippet"]="jail SV_SNIPPET_MAX_CODE"
    ["a snippet's input"]="jail SV_SNIPPET_MAX_INPUT"
    ["a file of test cases"]="jail SV_CASES_MAX_SIZE"
    ["a command line inside a run"]="cli SV_INSIDE_MAX_PACKET"
    ["an HTTP body"]="cli SV_HTTP_MAX_BODY"
    ["a message to the API"]="gate SV_GUIDE_MAX_MESSAGE"
    ["an MCP line"]="cli/mcp MAX_MESSAGE"
    ["bytes in an MCP text argument"]="cli/mcp MAX_TEXT"
    ["paths in an MCP call"]="cli/mcp MAX_PATHS"
)

setup() {
    common_setup
    configure '{"checks": {"unit": "true"}}'
    echo old >note.txt
}

constant() {
    grep -rh --include='*.[ch]' "^#define $2 " "$SOURCE_DIR/$1" |
        sed -E 's/^#define \w+ //; s|/\*.*||; s/\(size_t\)//; s/([0-9])U/\1/; s/SV_GIB/(1 << 30)/'
}

agent() {
    sentvibe run --no-gate -- "$@"
}

# make_deep COUNT NAME: prints how many directories it made.
DEEP='import os, sys
made = 0
try:
    for made in range(int(sys.argv[1])):
        os.mkdir(sys.argv[2])
        os.chdir(sys.argv[2])
    open("leaf", "w").write("leaf")
except OSError as error:
    print(made, error.strerror)'

@test "the table gives each constant's value" {
    local what limit where rows=0
    while IFS='|' read -r _ what limit _; do
        what=${what:1:-1}
        read -ra where <<<"${CONSTANTS[$what]:?no constant is known for: $what}"
        limit=$(sed 's/,//; s/KiB/<< 10/; s/MiB/<< 20/; s/GiB/<< 30/' <<<"$limit")
        assert_equal "$what $((limit))" "$what $(($(constant "${where[@]}")))"
        rows=$((rows + 1))
    done < <(grep '^| ' "$SOURCE_DIR/docs/limits.md" | tail -n +2 | tr -d '`')
    assert_equal "$rows" "${#CONSTANTS[@]}"
}

@test "a path may be longer than PATH_MAX" {
    agent python3 -c "$DEEP" 20 "$(printf 'n%.0s' {1..255})"
    sentvibe promote --yes --force --reason test
    assert_equal "$(find . -name leaf -execdir cat {} +)" leaf
    sentvibe undo
    assert_equal "$(find . -name leaf)" ""
}

@test "the view refuses a directory that is too deep" {
    echo /d >.gitignore # its rules take seconds at this depth
    run agent python3 -c "$DEEP" 5000 d
    assert_contains "$output" "1024 File name too long"
    sentvibe status
    sentvibe discard --yes
}

@test "a sparse terabyte is refused at once, and the rest can land" {
    agent sh -c 'truncate -s 1T big.img && echo end >>big.img && echo new >note.txt'
    run sentvibe status --json
    assert_json '[.changes[].path] == ["big.img", "note.txt"]'
    run -1 sentvibe submit
    assert_contains "$output" "over the limit of 16 GiB: big.img"
    assert_contains "$output" "sentvibe discard"
    run -1 sentvibe promote --yes --force --reason test
    run -1 sentvibe diff
    assert_contains "$output" "over 1 GiB: big.img"
    run -1 sentvibe log --show big.img
    assert_contains "$output" "sentvibe replay"
    run -1 sentvibe log --diff ..
    assert_contains "$output" "+new"
    sentvibe replay "$TEST_DIR/out"
    assert_equal "$(tail -c 4 "$TEST_DIR/out/big.img")" end

    echo big.img >.gitignore
    sentvibe promote --yes --force --reason test
    assert_equal "$(cat note.txt)" new
    [[ ! -e big.img ]]
    sentvibe discard --yes
}

@test "a real terabyte is neither copied nor deleted" {
    truncate -s 1T big.img
    run agent sh -c 'echo end >>big.img; rm big.img'
    assert_contains "$output" "File too large"
    run -1 sentvibe promote --yes --force --reason test
    assert_contains "$output" "over the limit of 16 GiB: big.img"
    sentvibe discard --yes
    assert_equal "$(stat -c %s big.img)" $((1 << 40))
}

@test "a file is scored up to its limit" {
    agent sh -c 'truncate -s 8M at.bin && truncate -s 8388609 past.bin'
    run sentvibe score --json
    assert_json '[.findings[] | select(.message | contains("over 8 MiB")) | .path] == ["past.bin"]'
}

@test "a file is merged up to its limit" {
    truncate -s 64M at.bin
    truncate -s 67108865 past.bin
    agent chmod +x at.bin past.bin
    printf x | dd of=at.bin conv=notrunc status=none
    printf x | dd of=past.bin conv=notrunc status=none
    run sentvibe status --json
    assert_json '[.changes[] | .conflict] == [false, true]'
    assert_json '.changes[1].conflictReason | contains("64 MiB")'
}

@test "a memory file can be full of equal decisions" {
    jq -nc '{decisions: [range(50000) | {text: "x"}]}' >.sentvibe/memory.json
    sentvibe memory list --json >"$TEST_DIR/list"
    assert_equal "$(jq '[.decisions[].id] | unique | length' "$TEST_DIR/list")" 50000
}

@test "settings, names and snippets are taken up to their limits" {
    printf '{}%*s' $((1048576 - 2)) '' >.sentvibe/config.json
    sentvibe score
    echo >>.sentvibe/config.json
    run -2 sentvibe score
    assert_contains "$output" "1 MiB"
    rm .sentvibe/config.json

    printf '{"decisions": []}%*s' $((4194304 - 17)) '' >.sentvibe/memory.json
    sentvibe memory list
    echo >>.sentvibe/memory.json
    run -2 sentvibe memory list
    assert_contains "$output" "4 MiB"

    sentvibe -s "$(printf 'n%.0s' {1..64})" run --no-gate -- true
    run -2 sentvibe -s "$(printf 'n%.0s' {1..65})" run --no-gate -- true
    assert_contains "$output" 64

    printf '#%*s' $((1048576 - 1)) '' >"$TEST_DIR/snippet"
    sentvibe exec -l python "$TEST_DIR/snippet"
    echo >>"$TEST_DIR/snippet"
    run -2 sentvibe exec -l python "$TEST_DIR/snippet"
    assert_contains "$output" "1 MiB"
}

@test "a form feed in the ignore rules is refused, where libgit2 would never return" {
    agent touch new.txt
    printf '*.o\n\f\n' >.gitignore
    run -2 sentvibe status
    assert_contains "$output" ".gitignore:2: "
    printf '*.o\n#\f\na\fb\n' >.gitignore
    sentvibe status
}

@test "requests are taken up to their limits" {
    local ping='{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
    printf '%s%*s\n' "$ping" $((4194304 - ${#ping})) '' "$ping" $((4194305 - ${#ping})) '' \
        "$ping" 0 '' >"$TEST_DIR/lines"
    run sentvibe mcp <"$TEST_DIR/lines"
    assert_json 'has("result")' "${lines[0]}"
    assert_json '.error.message | contains("4 MiB")' "${lines[1]}"
    assert_json 'has("result")' "${lines[2]}"

    # shellcheck disable=SC2016 # the jail's shell expands them
    run agent sh -c 'long=$(printf %70000s x); sentvibe score --intent "$long" --intent "$long"'
    assert_contains "$output" "128 KiB"
}

@test "as an ordinary user" {
    rerun_file_as_user terabyte
}
