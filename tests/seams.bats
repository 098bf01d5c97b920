#!/usr/bin/env bats
#
# Changes that a project's own tests reject, where detection, a file's role or a test that was red
# already could keep the gate from seeing that.
# shellcheck disable=SC2016 # edits and scripts are expanded by the shell that runs them

load helpers

score_edit() {
    sentvibe run --no-gate -- sh -ec "$1"
    run --separate-stderr sentvibe score --json
}

assert_verdict() {
    assert_json ".score == $1 and any(.findings[]; .rule == \"$2\")" \
        "$(jq -c '{score, findings: [.findings[] | {rule, message}]}' <<<"$output")"
}

IS='is() { if [ "$2" = "$3" ]; then echo "PASS: $1"; else echo "FAIL: $1"; fi; }'

# A suite in the directory $1, with the lines that follow, that make starts.
suite() {
    mkdir -p "$1/tests"
    printf 'test:\n\t@sh tests/all.sh\n' >"$1/Makefile"
    printf '%s\n' "$IS" "${@:2}" >"$1/tests/all.sh"
}

# A change with a witness, so that only what else it does can hold it.
calc() {
    echo 'double() { echo $(($1 * 2)); }' >"$1/calc.sh"
}
NEGATE='echo "double() { echo \$((\${1#-} * 2)); }" >calc.sh
        echo "is size \$(double -4) 8" >>tests/all.sh'

@test "prose that code or tests read is tested, and other prose is not" {
    echo 'Hello' | tee greeting.md >README.md
    echo 'greet() { cat "greeting.md"; } # see README.md' >app.sh
    suite . '. ./app.sh' 'is greet "$(greet)" Hello'
    score_edit 'echo more >>README.md'
    assert_json '.score == 100 and .checks == []'
    score_edit 'echo Bye >greeting.md'
    assert_verdict 69 test-failed
    score_edit 'sed -i s/Hello/Bye/ tests/all.sh'
    assert_verdict 94 old-tests-fail
}

@test "the old tests judge a docstring" {
    echo '"""usage: app FILE"""' >app.py
    suite . 'is usage "$(python3 -Sc "import app; print(app.__doc__)")" "usage: app FILE"'
    score_edit 'sed -i s/FILE/DIR/ app.py tests/all.sh'
    assert_verdict 94 old-tests-fail
}

@test "source with a test's name is not put back with the tests" {
    echo 'SHARE = 50' >ab_test.py
    suite . 'is share "$(python3 -Sc "import ab_test; print(ab_test.SHARE)")" 50'
    configure '{"checks": {"unit": "make test"}}'
    score_edit 'sed -i s/50/5/ ab_test.py tests/all.sh'
    assert_verdict 94 old-tests-fail
}

@test "a package that reaches into another is tested with it" {
    suite core '. ./calc.sh' 'is double $(double 4) 8'
    suite app '. ../core/calc.sh' 'is debt $(double -4) -8'
    calc core
    score_edit "cd core; $NEGATE"
    assert_verdict 69 test-failed
}

@test "a package's tests run for a file in another language" {
    mkdir -p db/tests
    echo 'select 1;' >db/query.sql
    echo '{"scripts": {"test": "sh tests/all.sh"}}' >db/package.json
    echo 'exports.a = 1;' >db/index.js
    printf '%s\n' "$IS" 'is query "$(cat query.sql)" "select 1;"' >db/tests/all.sh
    score_edit 'echo "select 2;" >db/query.sql'
    assert_verdict 69 test-failed
}

@test "a red test does not hide another program's failure" {
    suite . '. ./calc.sh' 'is red 1 2' 'is double $(double 4) 8'
    calc .
    echo '. ./calc.sh; [ $(double -4) = -8 ]' >tests/debt.sh
    printf 'test: a b\na:\n\t@sh tests/all.sh; false\nb:\n\t@sh tests/debt.sh\n' >Makefile
    score_edit "$NEGATE"
    assert_verdict 69 test-failed
}

@test "a red test that ends the run leaves the rest unmeasured" {
    echo 'x = 1' >app.py
    printf '%s\n' 'import unittest, app' 'class T(unittest.TestCase):' \
        '    def test_a(self): self.assertTrue(app.x)' '    def test_b(self): self.fail()' >test_a.py
    printf '%s\n' 'import unittest, app' 'class T(unittest.TestCase):' \
        '    def test_c(self): self.assertEqual(app.x, 1)' >test_c.py
    configure '{"checks": {"unit": "python3 -m unittest test_a && python3 -m unittest test_c"}}'
    score_edit 'echo "x = 2" >app.py; sed -i "s/True(app.x/Equal(app.x, 2/" test_a.py'
    assert_verdict 94 unmeasured
}

@test "totals alone do not show that the same test is red" {
    calc .
    suite . '. ./calc.sh; p=0 f=0' 'is() { if [ $2 = $3 ]; then p=$((p+1)); else f=$((f+1)); fi; }' \
        'is double $(double 4) 8; is debt $(double -4) -8; is size $(double -3) 6' \
        'is more $(double 5) 10; echo "Passed: $p"; echo "Failed: $f"'
    score_edit 'echo "double() { echo \$((\${1#-} * 2)); }" >calc.sh'
    assert_verdict 94 unmeasured
}

@test "a red test that moves is no new failure" {
    suite . 'is old.green 1 1' 'is old.red 1 2'
    score_edit 'sed -i s/old/new/ tests/all.sh'
    assert_verdict 94 test-removed
}

@test "unittest is started in every directory of tests" {
    mkdir -p tests/slow
    echo 'x = 1' >app.py
    printf '%s\n' 'import unittest, app' 'class T(unittest.TestCase):' \
        '    def test_a(self): self.assertTrue(app.x)' >tests/testquick.py
    sed 's/True(app.x/Equal(app.x, 1/' tests/testquick.py >tests/slow/testslow.py
    score_edit 'echo "x = 2" >app.py; echo "    def test_b(self): self.assertEqual(app.x, 2)" >>tests/testquick.py'
    assert_verdict 69 test-failed
}
