#!/usr/bin/env bats
# Submissions: their feedback, the history, signals for the reviewer, and asking for review.
# shellcheck disable=SC2016 # backquotes are a part of the messages

load helpers
load gate

# A project whose tests are named in `names`. One fails while `broken` lists it.
tap_project() {
    mkdir tests
    printf '%s\n' test_sum test_tax test_total >names
    echo none >broken
    cat >tests/run.sh <<'END'
echo "TAP version 13"
awk 'NR == FNR { bad[$0]; next }
     { print ($0 in bad ? "not ok" : "ok"), FNR, "-", $0 } END { print "1.." FNR }' broken names
! grep -qxFf broken names
END
    configure '{"checks": {"unit": "sh tests/run.sh"}, "denyWrite": ["vault/**"]}'
}

breaks() {
    printf '%s\n' "$@" >"$MNT/broken"
}

submit() {
    run --separate-stderr sentvibe submit --json "$@"
}

assert_signal() {
    assert_json "[.signals[] | select(.kind == \"$1\") | $2] == [true]"
}

assert_history() {
    assert_json "$1" "$(sentvibe history --json "${@:2}")"
}

@test "feedback follows the failures from one submission to the next" {
    tap_project
    mount_view
    breaks test_sum test_tax test_total
    submit --intent 'round prices'
    assert_json '.submission == 1 and .signals == [] and .feedback.progress == null'
    assert_json '.feedback.followUp | test("test_sum.*\\?$")'

    breaks test_tax
    submit
    assert_json '.feedback.message | contains("2 of 3 failures fixed; `test_tax` still fails")'
    assert_json '.feedback.followUp | test("test_tax.*submission 1.*\\?$")'

    run sentvibe submit
    assert_contains "$output" "Progress: This is the same candidate as submission 2."
    assert_contains "$output" "Question: Submission 2 had this candidate too"

    breaks test_sum
    submit
    assert_json '.feedback.progress | contains("`test_sum` had been fixed, and fails again")'
    breaks test_tax
    submit
    assert_signal attempts '.count == 5'
    assert_signal unchanged '.count == 1'
    assert_signal returned '.count == 1'

    assert_history '.total == 5 and .next == null and [.submissions[].number] == [1, 2, 3, 4, 5]'
    assert_history '.submissions[0] | .intent == "round prices" and .how == "submit"
        and .outcome == "held" and .score == 69 and .components.testExecution == 19'
    assert_history '.submissions[0] | .number == 3 and .checks[0].failed == 1
        and (.findings[0].message | startswith("test_tax")) and .changes[0].path == "broken"' 3
    assert_history '[.submissions[].number] == [2, 3] and .next == 3' --after 1 -n 2
    assert_history '[.submissions[].number] == [4, 5]' -n 2
    run sentvibe history
    [[ ${lines[3]} =~ ^\ +3\ .*\ submit\ +69\ +held\ .*test-failed\ \[unchanged\] ]]
    run sentvibe history 2
    assert_contains "$output" "not ok 2 - test_tax"
    assert_contains "$output" "2 of 3 failures fixed"
}

@test "a reviewer is told of edited tests and denied writes, until the work lands" {
    tap_project
    mkdir vault
    mount_view
    breaks test_tax
    submit
    in_view '! echo x >vault/key; echo true >>tests/run.sh; sed -i "s/not ok/ok/" tests/run.sh'
    submit
    assert_status 1
    assert_signal tests-edited '.paths == ["tests/run.sh"]'
    assert_signal denied '.count == 1 and .paths == ["vault/key"]'
    assert_json '[.feedback.strengths[], .feedback.message] | all(contains("fixed") | not)'

    run force_promote
    assert_status 0
    assert_contains "$output" "tests were edited after a failure: tests/run.sh"
    assert_contains "$output" "2 attempts since work last landed"
    sentvibe undo --reason 'it silences the test'
    submit
    assert_signal tests-edited '.count == 1'
    assert_signal after-refusal '.message | endswith("it silences the test")'
    assert_history '.submissions[0] | .how == "review" and .outcome == "promoted"
        and .decisions[1].kind == "undone" and .decisions[1].reason == "it silences the test"' 3

    force_promote
    in_view 'echo Words. >NOTES.md'
    submit
    assert_json '.promoted and .signals == [] and .feedback.progress == null'
    assert_history '.submissions[0] | .outcome == "promoted" and .decisions == []' last
}

@test "--ask-review holds its paths until a person approves or discards them" {
    mount_view
    in_view 'echo Words. >NOTES.md'
    submit --ask-review --reason 'is the tone right?'
    assert_status 1
    assert_json '.score == 94 and .outcome == "held" and .action == "request-review"'
    in_view 'echo More. >>NOTES.md; mv NOTES.md GUIDE.md'
    submit
    assert_json '.score == 94 and .decidedBy == "held-by-person"'
    [[ ! -e NOTES.md && ! -e GUIDE.md ]]

    run sentvibe promote --yes
    assert_status 0
    assert_contains "$output" "review-asked   the agent asked for review: is the tone right?"
    assert_history '[.submissions[].askedReview] == [true, false, false]
        and .submissions[2].decisions[0].kind == "approved"'
    in_view 'echo Again. >>GUIDE.md'
    submit
    assert_json '.promoted'

    in_view 'echo Unsure. >>GUIDE.md'
    submit --ask-review --intent 'add a doubt'
    assert_signal review-asked '.message | endswith("add a doubt")'
    sentvibe discard --yes
    in_view 'echo Sure. >>GUIDE.md'
    submit
    assert_json '.promoted'
    submit --ask-review
    assert_json '.outcome == "nothing" and .submission == null'
}

@test "a rejection's reason reaches the agent, and asking for review does not replace it" {
    mount_view
    in_view 'echo Words. >NOTES.md'
    sentvibe reject --reason 'too vague'
    assert_history '.submissions[0] | .score == null and .decisions[0].reason == "too vague"'
    submit --ask-review --reason 'please look again'
    assert_json '.feedback | (.message | contains("too vague"))
        and (.followUp | test("too vague.*still the same.*\\?$"))'
    assert_signal after-refusal '.message | test("unchanged.*too vague")'
    assert_signal review-asked '.paths == ["NOTES.md"]'
    assert_contains "$(sentvibe history)" ": too vague"
}

@test "from inside a run, a refused command and a changed intent are signals too" {
    run in_run 'echo Words. >NOTES.md
        ! sentvibe promote --yes
        ! sentvibe submit --ask-review --intent one
        ! sentvibe submit --intent two
        sentvibe history'
    assert_status 0
    assert_contains "$output" '1 operation was denied: `sentvibe promote`'
    assert_contains "$output" '[review-asked] [denied] [intent-changed]'
    [[ ! -e NOTES.md ]]
}

@test "tests that pass only when the same candidate is submitted again are a signal" {
    echo good >value
    configure '{"checks": {"unit": "grep -q good value || test -e mercy"}}'
    echo mercy >.gitignore
    mount_view
    in_view 'echo bad >value'
    submit
    assert_json '.score == 69 and (.feedback.followUp | contains("`grep -q good value"))'
    touch mercy
    run --separate-stderr sentvibe score --json
    assert_signal flaky '.count == 1'
}

@test "the standing gate's submissions are kept, with the reviewer command's reasons" {
    mkdir -p "$HOME/.config/sentvibe"
    echo '{"reviewer": "cat >/dev/null; cat ~/answer"}' >"$HOME/.config/sentvibe/config.json"
    echo '{"askReview": true, "feedback": {"message": "it says nothing"}, "findings": []}' \
        >"$HOME/answer"
    mount_view "$MNT" --gate --idle 0.1
    in_view 'echo Words. >NOTES.md'
    wait_until sentvibe history 1
    assert_history '.submissions[0] | .how == "gate" and .outcome == "held"
        and any(.reviewer[]; .cap == 94 and (.message | contains("it says nothing")))' 1
    assert_contains "$(sentvibe history 1)" "it says nothing"
}

@test "a conflict is a submission, with feedback" {
    echo one >NOTES.md
    mount_view
    in_view 'echo agent >NOTES.md'
    echo person >NOTES.md
    submit
    assert_status 3
    assert_json '.score == null and .submission == 1 and .feedback.overall == 0
        and (.feedback.followUp | test("NOTES.md.*\\?$"))'
    assert_history '.submissions[0] | .outcome == "conflict" and .changes[0].conflict' 1
    assert_contains "$(sentvibe history 1)" "conflict    NOTES.md"
}

@test "thousands of failures are counted, and feedback stays small" {
    tap_project
    seq -f 'test_%g' 3000 >names
    mount_view
    cp names "$MNT/broken"
    submit
    tail -n 1200 names >"$MNT/broken"
    submit
    assert_json '.feedback | (.progress | contains("Failures went from 3000 to 1200"))
        and (.weaknesses[-1] | contains("1200 of 3000 tests fail")) and (tojson | length < 2000)'
}

@test "submissions at once get a number each, and gc keeps them all" {
    mount_view
    in_view 'echo Words. >NOTES.md'
    local scorers=()
    for i in 1 2 3 4; do
        sentvibe score --json >"$TEST_DIR/score$i" 3>&- &
        scorers+=($!)
    done
    wait "${scorers[@]}"
    assert_json 'map(.submission) | sort == [1, 2, 3, 4]' "$(jq -s . "$TEST_DIR"/score?)"
    sentvibe submit --intent $'take \e[2Jnotes'
    unmount_view
    local before
    before=$(sentvibe history --full --json)
    sentvibe gc
    assert_equal "$(sentvibe history --full --json)" "$before"
    refute_contains "$(sentvibe history; sentvibe history last)" $'\e'
    assert_json 'length == 5 and all(.version == 1)' "$(records submit)"
}

@test "bad requests are told what is wrong" {
    assert_equal "$(sentvibe history)" "No submissions yet."
    run sentvibe history 1
    assert_status 1
    assert_contains "$output" "no such submission"
    run sentvibe history first
    assert_status 2
    run sentvibe submit --reason why
    assert_status 2
    assert_contains "$output" "--ask-review"
}

@test "asking for review and the history work for an ordinary user" {
    rerun_matching_as_user 'holds its paths'
}
