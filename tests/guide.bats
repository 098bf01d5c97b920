#!/usr/bin/env bats
# Guidance, and the answers to messages and to code. The rules of intent are in unit/intent.c.
# shellcheck disable=SC2016 # scripts and filters have their own variables

load helpers
load gate

setup() {
    common_setup
    echo 'greet() { echo hello; }' >lib.sh
    echo "# Greeter" >README.md
    echo token >.env
    configure '{"checks": {"unit": ". ./lib.sh; greet"}, "threshold": 97,
        "alwaysReview": ["db/**"], "denyWrite": ["keys/**"], "denyRead": [".env"]}'
}

answer() {
    run limited "$BUILD_DIR/tests/guide-driver" "$@"
}

@test "guidance has the checks, habits, decisions and guards, and changes nothing" {
    for i in $(seq 30); do
        printf 'int get_value%d(void)\n{\n\treturn 0;\n}\n' "$i"
    done >values.c
    printf 'all:\n\ttrue\n' >Makefile
    sentvibe memory add --forbid 'eval' "Never eval"
    before=$(tree_checksum)
    run sentvibe guidance --json
    assert_json '.checks == [{name: "build", command: "make", configured: false},
        {name: "unit", command: ". ./lib.sh; greet", configured: true}]'
    assert_json '.conventions | length == 1 and (.[0] | test("tabs for indentation.*snake_case"))'
    assert_json '.threshold == 97 and .decisions[0].forbid == "eval" and .alwaysReview == ["db/**"]
        and .denyWrite == ["keys/**"] and .denyRead == [".env"] and any(.howToSubmit[]; test("97"))'
    run sentvibe guidance
    assert_contains "$output" $'Decisions\n  - Never eval\n    forbid   eval'
    assert_equal "$(tree_checksum)" "$before"

    configure '{"checks": {"build": null}, "autoPromote": false}'
    run sentvibe guidance --json
    assert_json '.checks == [] and (.howToSubmit | join(" ") | test("no tests.*Every change waits"))'
    configure '{'
    run sentvibe guidance
    assert_status 2
}

@test "a message gets guidance, a review that lands nothing, or a question" {
    answer message "Add a farewell function"
    assert_json '.intent == "write_code" and .confidence > 0.7 and .detectedBy == "rules"
        and .action == "guidance" and .guidance.threshold == 97'
    answer message "Review my change"
    assert_json '.intent == "review_code" and .action == "guidance" and (.message | test("Nothing"))'
    in_run 'echo "It greets." >>README.md'
    answer message "Review my change"
    assert_json '.action == "review" and .review.score == 100 and (.review.promoted | not)'
    assert_equal "$(pending)" "modified README.md"
    answer message "Review my change and fix it"
    assert_json '.confidence <= 0.7 and .action == "clarify" and (.message | endswith("?"))'
    answer message " "
    assert_status 2
}

# reviewer SCRIPT
reviewer() {
    mkdir -p "$HOME/.config/sentvibe"
    jq -n --arg script "cat >/dev/null; $1" '{reviewer: $script}' >"$HOME/.config/sentvibe/config.json"
}

@test "the reviewer reads a message where there is one, and the rules if it fails" {
    reviewer "echo '{\"intent\": \"write_code\", \"confidence\": 0.71}'"
    answer message "Schreib eine Funktion"
    assert_json '.detectedBy == "reviewer" and .action == "guidance"'
    reviewer "echo '{\"intent\": \"write_code\", \"confidence\": 0.7}'"
    answer message "Write a function"
    assert_json '.detectedBy == "reviewer" and .action == "clarify"'
    reviewer "exit 1"
    answer message "Write a function"
    assert_json '.detectedBy == "rules" and .action == "guidance"'
}

@test "code with a path is written through the journal and submitted, mounted or not" {
    answer file docs/new/notes.md $'Notes\n'
    assert_json '.promoted'
    assert_equal "$(<docs/new/notes.md)" Notes
    chmod 755 lib.sh
    mount_view
    assert_contains "$(<"$MNT/lib.sh")" hello
    answer file lib.sh $'greet() { false; }\n'
    assert_json '(.promoted | not) and .score < 70 and .changes[0].kind == "modified"'
    assert_equal "$(stat -c %a "$MNT/lib.sh") $(<"$MNT/lib.sh")" "755 greet() { false; }"
    assert_contains "$(<lib.sh)" hello
}

@test "code is not written outside, through a link, in .git or against a guard" {
    mkdir dir "$TEST_DIR/outside"
    ln -s "$TEST_DIR/outside" link
    ln .env alias
    in_run 'ln -s dir fresh'
    before=$(tree_checksum)
    for path in ../outside/x "$TEST_DIR/outside/x" dir/../x ./x "" x/ link link/x fresh/x dir \
        lib.sh/x .git/config dir/.GIT/x; do
        answer file "$path" text
        assert_status 2
    done
    for path in keys/new .env alias; do
        answer file "$path" text
        assert_status 1
    done
    assert_json 'map(.path) == ["keys/new", ".env", "alias"]' "$(records denied)"
    assert_equal "$(pending)" "added fresh"
    assert_equal "$(tree_checksum)$(ls "$TEST_DIR/outside")" "$before"
}

@test "code without a path is run, and gets feedback from its result and the rules" {
    answer snippet sh 'echo 42'
    assert_json '.output == "42\n" and .findings == [] and .feedback.overall == 1'
    answer snippet python $'def f(:\n'
    assert_json '.verdict == "syntax" and .feedback.overall < 0.5
        and (.findings[0] | .rule == "syntax-error" and .line == 1)'
    answer snippet python $'import os\nos.system("echo " + input())\n'
    assert_json '.verdict == "error" and .feedback.correctness < 0.5 and .feedback.bestPractices < 1
        and any(.feedback.weaknesses[]; test("EOFError"))
        and any(.findings[]; .rule == "security-issue" and .line == 2)'
    answer snippet sh 'yes'
    assert_json '.verdict == "output-limit" and .feedback.efficiency < 0.5'
    answer snippet cobol 'x'
    assert_status 2
    assert_equal "$(pending)" ""
}

@test "as an ordinary user" {
    rerun_file_as_user "path|guard"
}
