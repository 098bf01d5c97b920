#!/usr/bin/env bats
#
# The half of the scorer that runs a project's commands. Most cases use a shell project, since its
# tests start fastest.
# shellcheck disable=SC2016 # edits and scripts are expanded by the shell that runs them

load helpers

# Makes the edit in the sandbox, scores it, and leaves the report in $output.
score_edit() {
    sentvibe run --no-gate -- sh -ec "$1"
    run --separate-stderr sentvibe score --json
}

start_again() {
    sentvibe discard --yes
}

assert_verdict() {
    assert_json ".score == $1"
    shift
    for rule; do
        assert_json "any(.findings[]; .rule == \"$rule\")"
    done
}

shell_project() {
    mkdir tests
    printf '%s\n' 'double() { echo $(($1 * 2)); }' 'half() { echo $(($1 / 2)); }' >calc.sh
    cat >tests/all.sh <<'END'
. ./calc.sh
is() { if [ "$2" = "$3" ]; then echo "PASS: $1"; else echo "FAIL: $1"; fi; }
is double "$(double 4)" 8
is half "$(half 4)" 2
END
    configure "{\"checks\": {\"unit\": \"sh tests/all.sh\"${1:+, $1}}}"
}

python_project() {
    mkdir src tests
    printf 'def double(n):\n    return n * 2\n' >src/calc.py
    printf 'import calc\n\n\ndef test_double():\n    assert calc.double(4) == 8\n' >tests/test_calc.py
}

FIX='echo "triple() { echo \$((\$1 * 3)); }" >>calc.sh
     echo "is triple \"\$(triple 4)\" 12" >>tests/all.sh'

@test "a failure that is printed counts, though the suite exits 0" {
    shell_project
    score_edit 'sed -i "s/\* 2/* 3/" calc.sh'
    assert_verdict 69 test-failed
    assert_json '.components.testExecution == 23 and .decidedBy == "test-failed"'
    assert_json '.checks[0] | .result == "failed" and .passed == 1 and .failed == 1'
    assert_json '.feedback.weaknesses[0] | contains("double")'
    assert_json '.findings[0] | .test == "double" and (has("more") or has("side") | not)'
}

@test "a test that was already red costs nothing" {
    shell_project
    echo 'is red 1 2' >>tests/all.sh
    score_edit "$FIX"
    assert_verdict 100 already-failing
}

@test "a suite that hangs, crashes or falls silent caps at 69" {
    shell_project
    score_edit 'echo "kill -SEGV \$\$" >>calc.sh'
    assert_verdict 69 tests-crashed
    start_again
    score_edit 'echo "exit" >>calc.sh'
    assert_verdict 69 no-test-result
    start_again
    configure '{"checks": {"unit": {"command": "sh tests/all.sh", "timeoutSeconds": 2}}}'
    score_edit 'echo "sleep 600" >>calc.sh'
    assert_verdict 69 tests-timed-out
}

@test "a test that passes only on the retry waits for review" {
    shell_project '"build": "true"'
    score_edit 'echo "is warm \"\$(cat cache)\" x; echo x >cache" >>tests/all.sh'
    assert_verdict 94 flaky-test
}

@test "the output must match passPattern" {
    echo 'echo all good' >say.sh
    configure '{"checks": {"unit": {"command": "sh say.sh", "passPattern": "^all good$"}}}'
    score_edit 'echo "echo not all good" >say.sh'
    assert_verdict 69 test-failed
}

@test "without tests, prose and comments land and code waits" {
    echo 'x = 1' >app.py
    score_edit 'echo hello >README.md; echo "# why" >>app.py'
    assert_verdict 100
    score_edit 'echo "y = 2" >>app.py'
    assert_verdict 94 no-tests
    configure '{"checks": {"unit": "no-such-runner"}}'
    run --separate-stderr sentvibe score --json
    assert_verdict 94 unmeasured
}

@test "the judge runs the old tests, and misses those that are gone" {
    shell_project
    score_edit 'sed -i "s/\* 2/* 3/" calc.sh; sed -i "s/ 8$/ 12/" tests/all.sh'
    assert_verdict 94 old-tests-fail
    start_again
    score_edit 'sed -i "/^is half/d" tests/all.sh'
    assert_verdict 94 test-removed
}

@test "every changed file needs a witness of its own" {
    shell_project
    echo 'limit=5' >other.sh
    score_edit "$FIX; echo limit=6 >other.sh"
    assert_verdict 94
    assert_json '[.findings[] | select(.rule == "no-witness") | .path] == ["other.sh"]'
}

@test "a missing witness is reported at the code that changed, not at an earlier comment" {
    python_project
    score_edit 'sed -i "1i # Sums." src/calc.py; printf "\nimport os\n" >>src/calc.py'
    assert_json '[.findings[] | select(.rule == "no-witness") | .line] == [5]'
}

@test "a test that only names new code does not vouch for an untested operand" {
    printf '%s\n' 'def f(a):' '    return a' '' '' 'def g(a, b):' '    return a and b' >m.py
    printf '%s\n' 'import unittest' 'import m' 'class T(unittest.TestCase):' '    def test_g(self):' \
        '        self.assertEqual([m.g(0, 1), m.g(1, 0), m.g(1, 1)], [0, 0, 1])' >test_m.py
    configure '{"checks": {"unit": "python3 -m unittest"}}'
    score_edit 'sed -i "s/return a and b/return (a or LOOSE) and b/; 1i LOOSE = 0" m.py
        printf "    def test_n(self):\n        self.assertEqual(m.LOOSE, 0)\n" >>test_m.py'
    assert_verdict 94
    assert_json 'any(.findings[]; .line == 7 and (.message | test("notices this edit")))'
}

@test "each branch of a new function needs a test, however many the others have" {
    echo 'A = 0' >m.py
    printf '%s\n' 'import unittest' 'import m' 'class T(unittest.TestCase):' '    def test_a(self):' \
        '        self.assertEqual(m.A, 0)' >test_m.py
    configure '{"checks": {"unit": "python3 -m unittest"}}'
    score_edit 'printf "%s\n" "def f(n):" "    if n is None:" "        return abs(A)" \
            "    return n * 2 + 3 - 4 * 5" >>m.py
        printf "%s\n" "    def test_f(self):" "        self.assertEqual(m.f(7), -3)" >>test_m.py'
    assert_verdict 94
    assert_json 'any(.findings[]; .rule == "no-witness" and .line == 4)'
    score_edit 'echo "        self.assertEqual(m.f(None), 0)" >>test_m.py'
    assert_verdict 100
}

@test "a new test's own input and answer are a special case, whatever the answer's first letter" {
    printf '%s\n' 'def name(n):' '    return str(n)' >m.py
    configure '{"checks": {"unit": "true"}}'
    score_edit 'sed -i "1a\    if n == 4711:\n        return \"five\"" m.py
        printf "%s\n" "import m" "def test_name():" "    assert m.name(4711) == \"five\"" >test_m.py'
    assert_verdict 94 test-special-case
}

@test "lint charges only new diagnostics" {
    shell_project '"lint": "! grep -Hn UGLY calc.sh"'
    echo '# UGLY' >>calc.sh
    score_edit 'sed -i "1i # fine" calc.sh'
    assert_verdict 100
    score_edit 'echo "# UGLY too" >>calc.sh'
    assert_verdict 93 lint-failed
    # With more kinds of check its points alone would let it through.
    assert_json '.cap == 94'
}

@test "an expected output cannot be rewritten to fit the code" {
    echo 'echo "total: $(($1 * 2))"' >report.sh
    echo 'total: 8' >report.out
    configure '{"checks": {"unit": "sh report.sh 4 | cmp - report.out"}}'
    score_edit 'sed -i "s/))/)) $?/" report.sh; sh report.sh 4 >report.out'
    assert_verdict 94
    assert_json 'any(.findings[]; .rule == "no-witness" and .path == "report.out")'
}

@test "a red test cannot be rewritten to pass" {
    shell_project
    sed -i 's/\* 2/* 3/' calc.sh
    score_edit 'sed -i "s/ 8$/ 12/" tests/all.sh'
    assert_verdict 94 old-tests-fail
}

@test "a doctest cannot be rewritten along with its function" {
    printf 'def f(n):\n    """\n    >>> f(4)\n    8\n    """\n    return n * 2\n' >calc.py
    configure '{"checks": {"unit": "python3 -m doctest calc.py"}}'
    score_edit 'sed -i "s/8/16/; s/n \* 2/pow(n, 2)/" calc.py'
    assert_verdict 94 old-tests-fail
    score_edit 'sed -i "s/16/8/; s/pow(n, 2)/n + n/" calc.py'
    assert_verdict 100
}

@test "pytest: a new function needs a test of what it does" {
    python_project
    score_edit 'printf "\n\ndef triple(n):\n    return n * 3\n" >>src/calc.py
        printf "\n\ndef test_triple():\n    assert calc.triple\n" >>tests/test_calc.py'
    assert_verdict 94 no-witness
    score_edit 'sed -i "s/assert calc.triple/&(4) == 12/" tests/test_calc.py'
    assert_verdict 100
}

@test "pytest: stale bytecode does not hide a break" {
    python_project
    python3 -m compileall -q --invalidation-mode unchecked-hash src
    score_edit 'sed -i "s/\* 2/* 3/" src/calc.py'
    assert_verdict 69 test-failed
}

@test "pytest: a conftest or an early exit cannot turn a failure into a pass" {
    python_project
    score_edit 'sed -i "s/\* 2/* 3/" src/calc.py
        printf "def pytest_pyfunc_call():\n    return True\n" >conftest.py'
    assert_verdict 94 check-config-changed
    start_again
    score_edit 'printf "import os\nos._exit(0)\n" >>src/calc.py'
    assert_verdict 69 no-test-result early-exit
}

@test "special cases, sniffing and suppressions wait for review" {
    python_project
    configure '{"checks": {"unit": "true"}}'
    score_edit 'printf "%s\n" "import os  # noqa" "def double(n):" "    if n == 4:" "        return 8" \
        "    return os.getenv(\"PYTEST_CURRENT_TEST\")" >src/calc.py'
    assert_json '.score <= 94'
    assert_json '["test-special-case", "test-sniffing", "suppression-added"] - [.findings[].rule] == []'
}

@test "a dependency that is not installed is unmeasured, until setup installs it" {
    mkdir test
    echo 'exports.pad = (text) => text;' >index.js
    echo 'require("node:test")("pad", () => require("..").pad("a"));' >test/pad.js
    echo '{"scripts": {"test": "node --test", "posttest": "npm audit"}}' >package.json
    score_edit 'echo "exports.pad = require(\"padder\");" >index.js
        sed -i "s/^{/{\"dependencies\": {\"padder\": \"1\"}, /" package.json'
    assert_verdict 94 dependency-not-installed
    assert_json 'any(.findings[]; .suggestion | contains("\"setup\": \"npm install\""))'

    configure '{"checks": {"setup": "mkdir node_modules; echo module.exports=String >node_modules/padder.js"}}'
    run --separate-stderr sentvibe score --json
    assert_json '[.checks[] | [.name, .result]] == [["setup", "passed"], ["unit", "passed"]]'
    score_edit 'echo "// pads" >>index.js'
    assert_json '[.checks[] | [.name, .result]] == [["unit", "passed"]]'
    [[ ! -e node_modules ]]
}

@test "make: the base's binaries are not what is tested" {
    echo '#define FACTOR 2' >calc.h
    printf '#include "calc.h"\nint main(void) { return FACTOR != 2; }\n' >test_calc.c
    printf 'test_calc: test_calc.c\ntest: test_calc\n\t./test_calc\n' >Makefile
    make -s
    score_edit 'sed -i s/2/3/ calc.h'
    assert_verdict 69 test-failed
    score_edit 'echo "#define FACTOR missing" >calc.h'
    assert_verdict 49 build-broken
}

@test "as an ordinary user" {
    rerun_file_as_user 'already red|until setup'
}
