#!/usr/bin/env bats
# sentvibe-promote at a terminal.
# shellcheck disable=SC2030,SC2031 # each test sets its own PAGER
# shellcheck disable=SC2016 # the agent's shell expands its command

load helpers

ASKED='?[y/N]'

setup() {
    common_setup
    unset PAGER LESS
    export NO_COLOR=1
    configure '{"autoPromote": false}'
}

edit() {
    sentvibe run --no-gate -- sh -ec "$1" </dev/null
}

# The steps are those of approval.py.
promote() {
    run limited python3 "$SOURCE_DIR/tests/approval.py" "sentvibe-promote ${OPTIONS:-}" "$@"
    output=${output//$'\r'/}
}

pending_paths() {
    sentvibe status --json | jq -r '[.changes[].path] | join(" ")'
}

@test "the deciding cap comes first, and findings stand on their lines" {
    mkdir -p "$HOME/.config/sentvibe"
    echo '{"reviewer": "cat ~/answer"}' >"$HOME/.config/sentvibe/config.json"
    echo '{"findings": [{"path": "a.md", "line": 19, "message": "Untrue"},
        {"path": "a.md", "line": 2, "message": "Far off", "severity": "note"}]}' >"$HOME/answer"
    seq 20 >a.md
    edit 'sed -i s/19/nineteen/ a.md'
    promote "$ASKED" y
    assert_status 0
    assert_contains "${output%%Changes*}" "94/100: capped by reviewer-objection: a.md:19: Untrue"
    assert_contains "$output" $'    19 +nineteen\n    >>> Untrue [reviewer-objection, cap 94]\n    20  20'
    assert_contains "$output" $'a.md\n    >>> line 2: Far off'
    grep -q nineteen a.md
}

@test "a finding about a removed line stands on that line" {
    printf 'def kept():\n    pass\ndef gone():\n    pass\n' >a.py
    edit 'printf "# one\n# two\n# three\ndef kept():\n    pass\n" >a.py'
    promote "$ASKED" n
    assert_contains "$output" $'-def gone():\n    >>> public and now removed: gone'
}

@test "only a long diff on a terminal is paged, coloured and escaped" {
    unset NO_COLOR
    local -x PAGER="cat >$HOME/paged"
    edit 'printf "\033]0;title\007\r\302\233\n" >"$(printf "a\033[2J.md")"'
    promote "$ASKED" n
    assert_contains "$output" '+\x1b]0;title\x07\x0d\xc2\x9b'
    edit 'seq 100 >b.md'
    OPTIONS=">$HOME/shown" promote "$ASKED" n
    grep -q '+100$' "$HOME/shown"
    [[ ! -e $HOME/paged ]]

    promote "$ASKED" n
    assert_status 1
    refute_contains "$output" +100
    assert_contains "$(<"$HOME/paged")" $'\033[32m+100\033[m'
    assert_contains "$(<"$HOME/paged")" 'a\x1b[2J.md'
    assert_equal "$(sed 's/\x1b\[[0-9]*m//g' "$HOME/paged" | tr -dc '\0-\11\13-\37')" ""
    PAGER=no-such-pager promote "$ASKED" n
    assert_contains "$output" +100
}

@test "less can be left early, and Ctrl-C and the end of input write nothing" {
    edit 'seq 30000 >a.md; echo Words. >b.md'
    # less notices a signal that comes just before it reads only at the next key.
    promote '?goes on to the question' :$'\003q'
    assert_status 130
    promote '?goes on to the question' :q "$ASKED" :$'\003'
    assert_status 130
    local -x PAGER=true
    promote "$ASKED" :y$'\004\004'
    assert_status 1
    promote "$ASKED" f '?(1/2)' y '?(2/2)' :$'\004'
    assert_status 1
    promote "$ASKED" r '?Why' :$'\004'
    assert_status 1
    assert_equal "$(ls)$(sentvibe log --op reject --json | grep -c '"reject"')" 0
    promote "$ASKED" y
    assert_status 0
    assert_equal "$(wc -l <a.md)" 30000
}

@test "the chosen files land as they were shown, whatever the agent writes meanwhile" {
    mkdir old
    echo Old. >old/gone.md
    mount_view
    echo Shown. | tee "$MNT"/{a,b,c}.md
    rm -r "$MNT/old"
    promote "$ASKED" f '?(1/4)' n '?(2/4)' b '?(1/4)' y '?(2/4)' n \
        "!echo Later. | tee '$MNT/a.md' '$MNT/new.md'; rm '$MNT/c.md'" a '?Promote 3 of 4' y
    assert_status 0
    assert_equal "$(echo *; cat a.md c.md)" $'a.md c.md\nShown.\nShown.'
    assert_equal "$(pending_paths)" "a.md b.md c.md new.md"
    assert_equal "$(<"$MNT/a.md")" Later.
}

@test "a choice is void once the real tree changes under it" {
    seq 9 >a.md
    edit 'sed -i s/1/one/ a.md; echo Words. >b.md'
    promote "$ASKED" f '?(1/2)' y '?(2/2)' '!sed -i s/9/nine/ a.md' n '?scoring again' "$ASKED" n
    assert_status 1
    assert_equal "$(head -1 a.md)" 1
}

@test "a skipped file that must come along is named" {
    echo A. >a.md
    echo B. >b.md
    edit 'mv a.md t; mv b.md a.md; mv t b.md; echo C. >c.md'
    promote "$ASKED" f '?(1/3)' y '?(2/3)' s '?brings them along' '?b.md' '?Promote 2 of 3' n
    assert_status 1
}

@test "a move and a change of type are chosen whole" {
    mkdir from dir
    echo Moved. >from/a.md
    echo Inner. >dir/inner.md
    edit 'mv from to; rm -r dir; echo File. >dir; echo Z. >z.md'
    PAGER='' promote "$ASKED" f '?(1/' -z.md '?Skipped 1' a '?Promote 3 of 4' y
    assert_status 0
    assert_equal "$(echo *; cat dir to/a.md)" $'dir to\nFile.\nMoved.'
    assert_equal "$(pending_paths)" z.md
}

@test "a low score cannot be approved, but its good files can" {
    edit 'mkdir docs; echo Words. | tee docs/a.md docs/b.md; echo "{" >broken.json'
    promote '?What now' y
    assert_status 1
    assert_contains "$output" "approval starts at 70"
    promote '?What now' f '?(1/3)' +docs/ '?Took 2' -b.md '?Skipped 1' l '?skip  added' n '?Promote 1 of 3' y
    assert_status 0
    assert_equal "$(pending_paths)" "broken.json docs/b.md"
}

@test "a rejection needs a reason, and is of what was shown" {
    edit 'echo Words. >a.md'
    OPTIONS="--json >$HOME/json" promote "$ASKED" r '?Why' '' "$ASKED" r '?Why' \
        '!sentvibe run --no-gate -- touch later.md' 'Too wordy'
    assert_status 1
    assert_json '.rejected and .promoted == false and .error.exitStatus == 1' "$(<"$HOME/json")"
    run sentvibe score --json
    assert_json '[.findings[] | select(.message | contains("Too wordy")) | .path] | unique == ["a.md"]'
}

@test "as an ordinary user" {
    rerun_file_as_user '^the chosen files|^less can'
}
