#!/usr/bin/env bats
# The command line itself, the manual pages, and bad input.
# shellcheck disable=SC2154 # bats' `run` sets stderr

load helpers

commands() {
    sentvibe --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'
}

# The long options in a help text's lists, and those that some mdoc source mentions.
listed_options() {
    sed -nE 's/^  (-., |    )--([a-z-]+).*/\2/p' | sort -u
}

documented_options() {
    grep -oE '(Fl|\|) -[a-z][a-z-]+' | sed 's/^[^-]*-//' | sort -u
}

# refused STATUS TEXT ARG...: one message and one remedy, on standard error alone.
refused() {
    run --separate-stderr sentvibe "${@:3}" </dev/null
    assert_status "$1"
    assert_contains "$stderr" "$2"
    assert_equal "$output" ""
    assert_equal "${#stderr_lines[@]}" 2
}

@test "--version, in both programs" {
    [[ $(sentvibe --version) =~ ^sentvibe\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    assert_equal "$(sentvibe-promote --version)" "$(sentvibe --version)"
    assert_json '.version | test("^[0-9]")' "$(sentvibe --version --json)"
}

@test "every command has help that fits a terminal and touches nothing" {
    (($(commands | wc -l) >= 16))
    for command in $(commands); do
        run --separate-stderr sentvibe "$command" --help
        assert_status 0
        assert_contains "${lines[0]}" "Usage: sentvibe $command"
        assert_equal "$(sentvibe help "$command")" "$output"
        (($(wc -L <<<"$output") <= 80))
        refute_contains "$output" '\x'
    done
    (($(sentvibe --help | wc -L) <= 80))
    assert_equal "$(sentvibe-promote -h)" "$(sentvibe promote --help)"
    [[ ! -e $STATE ]]
}

@test "the manual pages have exactly the commands and options of --help" {
    local page=$SOURCE_DIR/man/sentvibe.1
    assert_equal "$(sed -n 's/^\.Ss //p' "$page")" "$(commands)"
    assert_equal "$(sed -n '/^\.Sh OPTIONS/,/^\.El/p' "$page" | documented_options)" \
        "$(sentvibe --help | listed_options)"
    for command in $(commands); do
        assert_equal "$(sed -n "/^\.Ss $command\$/,/^\.S[sh] /p" "$page" | documented_options)" \
            "$(sentvibe "$command" --help | sed '/^Options of every/,$d' | listed_options)"
    done
    assert_equal "$(documented_options <"$SOURCE_DIR/man/sentvibe-promote.1")" \
        "$(sentvibe-promote --help | listed_options)"
}

@test "no command is bad usage" {
    run --separate-stderr sentvibe
    assert_status 2
    assert_contains "$stderr" "Run an agent:"
    assert_equal "$output" ""
}

@test "a misspelling is told the nearest name" {
    refused 2 "sentvibe status" stauts
    refused 2 "sentvibe unmount" umount
    refused 2 "sentvibe promote" approve
    refused 2 "did you mean --no-gate?" run --nogate -- true
    refused 2 "sentvibe memory search" memory serach x
    refused 2 "lists the commands" xyzzyxyzzy
}

@test "bad arguments name the fault and the help" {
    refused 2 "run needs a command" run --
    refused 2 "mount needs a directory" mount
    refused 2 "unexpected argument 'extra'" list extra
    refused 2 "unknown option '-z'" status -z
    refused 2 "--sandbox needs a value" status -s
    refused 2 "--intent needs a value" run --intent -- true
    refused 2 "--stat takes no value" diff --stat=1
    refused 2 "'host' or 'none'" run --net nnoe -- true
    refused 2 "--no-gate" run --no-gate --gate-status -- true
    refused 2 "whole number" log --since -1
    refused 2 "whole number" replay --to 99999999999999999999 "$TEST_DIR/out"
    refused 2 "'wrote' is not an operation" log --op wrote
    refused 2 "--force needs --reason" promote --yes --force
    refused 2 "takes no --in" memory list --in x
    refused 2 "not the number" memory remove first
}

@test "global options go before or after the command, in any spelling" {
    cd /
    for words in "-C $PROJECT -s two --json status" "status --json -s two -C $PROJECT" \
        "-stwo status -C$PROJECT --json" "--sandbox=two status --directory $PROJECT --json"; do
        read -ra arguments <<<"$words"
        assert_json ".project == \"$PROJECT\" and .sandbox == \"two\"" "$(sentvibe "${arguments[@]}")"
    done
}

@test "the project is the nearest marked ancestor, else the directory itself" {
    mkdir -p a/b
    assert_json ".project == \"$PROJECT/a/b\"" "$(sentvibe -C a/b status --json)"
    mkdir .git
    assert_json ".project == \"$PROJECT\"" "$(sentvibe -C a/b status --json)"
    mkdir a/.sentvibe
    assert_json ".project == \"$PROJECT/a\"" "$(sentvibe -C a/b status --json)"
}

@test "under --json an error is a document too" {
    run --separate-stderr sentvibe status --bogus --json
    assert_status 2
    assert_json '.error | .exitStatus == 2 and (.message | test("bogus")) and (.remedy | length > 0)'
    assert_contains "$stderr" bogus
}

@test "no such directory, sandbox or path" {
    touch file
    refused 2 "No such file or directory" -C "$TEST_DIR/missing" run -- true
    refused 2 "Not a directory" -C file status
    refused 2 "cannot name a sandbox" -s ../up status
    refused 2 "no sandbox named 'typo'" remove --yes typo
    refused 2 "no sandbox named 'typo'" -s typo verify
    refused 2 "not a path in the project" diff ../elsewhere
    refused 2 "cannot replay into" replay "$TEST_DIR/missing/out"
}

@test "a state directory inside the project is refused, and not made" {
    SENTVIBE_STATE_DIR=$PROJECT/state refused 2 "SENTVIBE_STATE_DIR" run -- true
    assert_equal "$(ls -A)" ""
}

@test "a broken configuration stops whatever needs it, and loses nothing" {
    sentvibe run --no-gate -- sh -c 'echo kept >notes.md'
    configure $'{\n"threshold": 95,\n"autoPromote": yes\n}'
    for command in "run -- echo ran" "mount $MNT" score submit "promote --yes"; do
        read -ra arguments <<<"$command"
        refused 2 "config.json:3" "${arguments[@]}"
    done
    configure '{"treshold": 99}'
    refused 2 "threshold" submit
    configure '{"threshold": 80}'
    refused 2 "95" submit
    assert_contains "$(sentvibe diff)" "+kept"
    [[ ! -e notes.md ]]
}

@test "a sandbox in use is refused, and goes on working" {
    mount_view
    echo kept >"$MNT/file"
    mkdir "$TEST_DIR/second"
    refused 1 "in use" run -- echo ran
    refused 1 "in use" mount "$TEST_DIR/second"
    refused 1 "in use" remove --yes default
    assert_equal "$(<"$MNT/file")" kept
    assert_equal "$(sentvibe -s other run -- echo ran)" ran
}

@test "output that cannot be written is a failure" {
    run sh -c 'sentvibe status --json >/dev/full'
    assert_status 125
    assert_contains "$output" "No space left"
    run sh -c 'sentvibe status >&-'
    assert_status 125
}
