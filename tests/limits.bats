#!/usr/bin/env bats
# docs/limits.md, against the constants and against the program.

load helpers

# For each row of the table: the directory and the name of its constant.
declare -gA CONSTANTS=(
    ["names in a path"]="lib SV_PATH_MAX_DEPTH"
    ["names in a path that ignore rules apply to"]="gate MAX_RULED_DEPTH"
    ["changes in a candidate"]="gate MAX_CHANGES"
    ["scored files in all, old and new"]="gate MAX_LOADED"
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

long_run() {
    [[ -n ${SENTVIBE_TEST_SWEEP:-} ]] || skip "set SENTVIBE_TEST_SWEEP for the limits that take long"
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
    run agent python3 -c "$DEEP" 5000 d
    assert_contains "$output" "1024 File name too long"
    sentvibe status
    sentvibe discard --yes
}

@test "a real tree that is too deep is refused, until it is ignored" {
    agent sh -c 'echo new >note.md'
    python3 -c "$DEEP" 1024 d
    sentvibe score
    find d -name leaf -execdir mkdir d \;
    run -1 sentvibe score
    assert_contains "$output" "over the limit of 1024 deep"
    echo /d >.gitignore
    sentvibe score
}

@test "ignore rules apply down to their limit" {
    echo leaf >.gitignore
    agent python3 -c "$DEEP" 127 a
    agent python3 -c "$DEEP" 128 b
    run sentvibe status --json
    assert_json '[.leftBehind[].path[:1]] == ["a"] and any(.changes[].path; endswith("b/leaf"))'
}

@test "changes are scored up to their limit, and more can land in parts" {
    long_run
    agent sh -c 'mkdir a && cd a && seq -f %g.md 50000 | xargs touch'
    sentvibe score --json >"$TEST_DIR/report"
    assert_equal "$(jq '.changes | length' "$TEST_DIR/report")" 50000
    agent touch more.md
    run -1 sentvibe submit
    assert_contains "$output" "50001 paths, over the limit of 50000"
    sentvibe promote --yes more.md
    [[ -e more.md && ! -e a ]]
}

@test "files are loaded up to their limit in all" {
    long_run
    agent sh -c 'seq -f %g.bin 256 | xargs truncate -s 8M'
    run -1 sentvibe score --json
    assert_json '.score == 94'
    agent sh -c 'printf x >more.md'
    run -1 sentvibe score
    assert_contains "$output" "the limit of 2 GiB"
}

@test "a file takes hard links up to its limit" {
    long_run
    run agent python3 -c 'import os
try:
    for i in range(70000):
        os.link("note.txt", f"l{i}")
except OSError as error:
    print(os.stat("note.txt").st_nlink, error.strerror)'
    assert_contains "$output" "65000 Too many links"
}

@test "a large file is refused just past each of its limits" {
    truncate -s $(((256 << 30) + 1)) real.img
    run agent sh -c 'echo end >>real.img'
    assert_contains "$output" "File too large"
    agent truncate -s $(((16 << 30) + 1)) big.img
    run -1 sentvibe score
    assert_contains "$output" "over the limit of 16 GiB: big.img"
    agent truncate -s $(((1 << 30) + 1)) big.img
    run -1 sentvibe log --show big.img
    assert_contains "$output" "sentvibe replay"
}

@test "and shown and promoted at them" {
    long_run
    agent truncate -s 1G big.img
    assert_equal "$(sentvibe log --show big.img | wc -c)" $((1 << 30))
    agent truncate -s 16G big.img
    sentvibe promote --yes
    assert_equal "$(stat -c %s big.img)" $((16 << 30))
}

@test "old contents are kept up to their limit" {
    yes 'A line of text.' | head -c 8M | tee past.md >at.md
    echo >>past.md
    agent sed -i 1s/A/One/ at.md past.md
    sed -i '9s/A/My/' at.md past.md
    run sentvibe status --json
    assert_json '[.changes[] | .conflict] == [false, true]'
}

@test "undo merges a file up to its limit" {
    long_run
    seq -f %015g $((4 << 20)) >big.md
    agent sh -c 'printf x | dd of=big.md conv=notrunc status=none'
    sentvibe promote --yes >/dev/null
    printf y | dd of=big.md bs=1 seek=160 conv=notrunc status=none
    echo >>big.md
    run -3 sentvibe undo
    assert_contains "$output" "64 MiB"
    truncate -s 64M big.md
    sentvibe undo
    assert_equal "$(head -n 11 big.md | cut -c 1 | tr -d '\n')" 0000000000y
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

@test "so are a snippet's input and cases" {
    long_run
    local data=$TEST_DIR/data cases='[{"id": "a", "input": "", "expected": "0"}]'
    {
        printf %s "$cases"
        head -c $((67108864 - ${#cases})) /dev/zero | tr '\0' ' '
    } >"$data"
    echo 'wc -c' >"$TEST_DIR/snippet"
    assert_equal "$(sentvibe exec -l sh --input "$data" "$TEST_DIR/snippet")" 67108864
    sentvibe validate -l sh --cases "$data" "$TEST_DIR/snippet"
    echo >>"$data"
    run -2 sentvibe exec -l sh --input "$data" "$TEST_DIR/snippet"
    assert_contains "$output" "64 MiB"
    run -2 sentvibe validate -l sh --cases "$data" "$TEST_DIR/snippet"
    assert_contains "$output" "64 MiB"
}

@test "a form feed in the ignore rules is refused, where libgit2 would never return" {
    agent touch new.txt
    printf '*.o\n\f\n' >.gitignore
    run -2 sentvibe status
    assert_contains "$output" ".gitignore:2: "
    printf '*.o\n#\f\na\fb\n' >.gitignore
    sentvibe status

    local file
    git init -q "$TEST_DIR"
    mkdir -p "$HOME/.config/git"
    for file in "$HOME/.config/git/ignore" "$TEST_DIR"/{.gitignore,.git/info/exclude} "$HOME/named"; do
        printf '\f\n' >"$file"
        [[ $file != */named ]] || git config --global core.excludesFile "$file"
        run -2 sentvibe -C "$PROJECT" status
        assert_contains "$output" "$file:1: "
        rm "$file"
    done
    git config --global core.excludesFile /dev/null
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

@test "a tool's arguments are taken up to their limits" {
    jq -nc '(["x" * 16384], ["x" * 16385] | {name: "score", arguments: {intent: .[0]}}),
        ([range(64)], [range(65)] | {name: "diff", arguments: {paths: map("note.txt")}}) |
        {jsonrpc: "2.0", id: (tojson | length), method: "tools/call", params: .}' >"$TEST_DIR/lines"
    run sentvibe mcp <"$TEST_DIR/lines"
    assert_json 'sort_by(.id) | map(has("error") or .result.isError == true) == [false, true, false, true]' \
        "$(jq -s . <<<"$output")"
}

@test "a check's output is read up to its limit" {
    long_run
    configure '{"checks": {"unit": "true", "lint": "cat size | xargs -I N head -c N /dev/zero"}}'
    agent sh -c "echo $((32 << 20)) >size"
    run sentvibe score --json
    assert_json 'any(.checks[]; .name == "lint" and .result == "passed")'
    agent sh -c "echo $(((32 << 20) + 1)) >size"
    run sentvibe score --json
    assert_json 'any(.checks[]; .name == "lint" and .result != "passed")'
}

@test "diff shows lines up to its limit" {
    long_run
    agent sh -c 'seq -f %063g 1048576 | tee at.md >past.md; echo >>past.md'
    run sentvibe diff --stat --json
    assert_json '[.files[].added] == [1048576, 0]'
}

@test "the reviewer is asked up to its limit" {
    mkdir -p "$HOME/.config/sentvibe"
    jq -n '{reviewer: "jq -j .diff | wc -c >~/size; echo {\\\"findings\\\": []}"}' \
        >"$HOME/.config/sentvibe/config.json"
    agent sh -c 'printf "%1000000s\n" x >a.md'
    sentvibe score
    agent sh -c "printf '%$((1000000 + 1048576 - $(<"$HOME/size")))s\n' x >a.md"
    sentvibe score
    assert_equal "$(<"$HOME/size")" 1048576
    agent sed -i s/x/xx/ a.md
    run -1 sentvibe score
    assert_contains "$output" "the diff is over 1 MiB"
}

@test "as an ordinary user" {
    rerun_file_as_user terabyte
}
