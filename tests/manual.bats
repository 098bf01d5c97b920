#!/usr/bin/env bats
# The README and the manual pages, held against the programs. usage.bats compares them with --help.

load helpers

manual() {
    limited python3 -B "$SOURCE_DIR/tests/manual.py" "$@"
}

# Each stands in for an agent, and writes a page.
install_agents() {
    local name
    mkdir "$TEST_DIR/bin"
    for name in claude codex opencode; do
        printf '#!/bin/sh\nmkdir -p docs; echo "%s was here" >docs/by-%s.md\n' "$name" "$name" \
            >"$TEST_DIR/bin/$name"
    done
    chmod +x "$TEST_DIR"/bin/*
    PATH=$TEST_DIR/bin:$PATH
}

# On a terminal, where any question gets a yes. The first command that fails ends it.
run_examples() {
    manual examples "$SOURCE_DIR/man/$1" >"$TEST_DIR/examples"
    grep -q sentvibe "$TEST_DIR/examples"
    run limited env NO_COLOR=1 PAGER= SHELL=/bin/sh \
        script -qec "bash -eo pipefail '$TEST_DIR/examples'" /dev/null < <(answer_yes 3>&-)
    assert_status 0
}

answer_yes() {
    while echo y; do
        sleep 0.2
    done 2>/dev/null
}

@test "the README's transcript is what the commands print" {
    cp -R "$SOURCE_DIR/contrib/example" "$HOME/shop"
    cp "$SOURCE_DIR/contrib/example-edits/good.patch" "$HOME"
    chmod -R u+w "$HOME/shop"
    mkdir "$HOME/shop/.sentvibe"
    cd "$HOME/shop"
    manual transcript "$SOURCE_DIR/README.md"
}

@test "the README lists every page, and every link and named file is there" {
    cd "$SOURCE_DIR"
    manual references .
    for page in docs/*.md man/*.[1-9]; do
        assert_contains "$(grep '^| \[' README.md)" "($page)"
    done
}

@test "the manual pages are clean, and only those that are run below have examples" {
    # From their own directory, where each finds the others before they are installed.
    cd "$SOURCE_DIR/man"
    mandoc -T lint ./*.[1-9]
    assert_equal "$(grep -lE '^\.(Sh EXAMPLES|Bd -literal|Dl)' -- *.[1-9] | xargs)" \
        "sentvibe-config.5 sentvibe-promote.1 sentvibe.1"
}

@test "the examples of sentvibe(1) work" {
    install_agents
    run_examples sentvibe.1
    [[ $output == *"Promoted: "*"+codex was here"*"by-claude.md"*"by-opencode.md"*$'\n42\r'* ]]
    assert_equal "$(ls -A)" .sentvibe
    assert_json '.decisions[0].forbid == "print\\("' "$(sentvibe memory list --json)"
    [[ -d $TEST_DIR/rebuilt ]]
}

@test "the examples of sentvibe-promote(1) work" {
    sentvibe run --no-gate -- sh -c 'mkdir docs; echo one >docs/one.md; echo two >two.md'
    run_examples sentvibe-promote.1
    assert_equal "$(cat docs/one.md two.md | xargs)" "one two"
    assert_equal "$(grep '^+++' reviewed.patch)" "+++ b/two.md"
}

@test "the examples of sentvibe-config(5) work" {
    printf '#!/bin/sh\necho 0 failures\n' >run-tests
    chmod +x run-tests
    mkdir -p migrations ~/.cache/pip ~/.ssh
    echo host >~/.ssh/known_hosts
    run_examples sentvibe-config.5
    [[ $output == *./run-tests*migrations/* ]]
    run sentvibe run -- sh -c 'cp ~/.ssh/known_hosts ~/.cache/pip && echo text >migrations/notes.md'
    [[ $output == *"passed    unit: ./run-tests"*always-review*"switched off: quotes"* ]]
    assert_equal "$(<~/.cache/pip/known_hosts)" host
    wait_until test -s ~/verdicts
    assert_json '.outcome == "held"' "$(<~/verdicts)"
}

@test "sentvibe(1) describes the JSON of every command that prints any" {
    assert_equal \
        "$(sed -n '/^\.Sh JSON/,/^\.El/s/^\.It Cm //p' "$SOURCE_DIR/man/sentvibe.1" | grep -oE '[a-z]+' | sort)" \
        "$(sed -n 's/^\.Ss //p' "$SOURCE_DIR/man/sentvibe.1" | grep -vxE 'help|mcp' | sort)"
}

@test "sentvibe-config(5) has every key that the program reads" {
    local key keys
    keys=$(grep -ohP '^ +\{"\K\w+(?=", \w*read_)' -r "$SOURCE_DIR/lib" --include='*.c')
    (($(wc -l <<<"$keys") >= 15))
    for key in $keys; do
        grep -qx ".It Cm $key" "$SOURCE_DIR/man/sentvibe-config.5" || fail "$key is missing"
    done
}

@test "as an ordinary user" {
    rerun_file_as_user 'sentvibe-promote'
}
