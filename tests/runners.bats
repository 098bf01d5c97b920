#!/usr/bin/env bats
#
# Each reader of results against its real runner, once and without the gate. pytest, which gets its
# options from the gate, is in runners-gate.bats.

load helpers
load runners

# reads FIXTURE COMMAND WANTED...: with the source broken. The order of the tests does not count.
reads() {
    use_fixture "runners/$1"
    sh -c "$BREAK"
    if [[ -e package.json ]]; then
        ln -s "$(node_modules)" node_modules
        PATH=$PROJECT/node_modules/.bin:$PATH
    fi
    mkdir "$TEST_DIR/exchange"
    CI=true run --separate-stderr limited "$BUILD_DIR/tests/runners-driver" "$TEST_DIR/exchange" "$2"
    # shellcheck disable=SC2154 # run sets stderr
    assert_equal "$(sort <<<"$output")" "$(printf '%s\n' "${@:3}" | sort)" || fail "$stderr"
}

@test "unittest" {
    reads unittest 'python3 -m unittest discover' \
        '- tests.Calc.test_twice' '+ tests.Calc.test_noise' '~ tests.Calc.test_later'
}

@test "node" {
    reads node 'npm test' \
        '- twice > works' '~ twice > later' '+ noise > works' '+ noise > row 1' '+ noise > row 2'
}

@test "tape under nyc, between a linter and an audit" {
    reads tape 'npm test' '+- twice' '~ noise' '+ inner'
}

@test "mocha under c8" {
    reads mocha 'npm test' \
        '- twice.works' '~ twice.later' '+ noise.works' '+ noise.row 1' '+ noise.row 2'
}

JEST_RESULTS=('- calc.test.js > twice works' '~ calc.test.js > twice later'
    '+ calc.test.js > noise works' '+ calc.test.js > noise row 1' '+ calc.test.js > noise row 2')

@test "jest" {
    reads jest 'npm test' "${JEST_RESULTS[@]}"
}

@test "vitest" {
    reads vitest 'npm test' "${JEST_RESULTS[@]}"
}

@test "go test" {
    reads go 'go test -vet=off ./...' '- calc.TestTwice' '+ calc.TestTwice/0' '- calc.TestTwice/4' \
        '+ calc.TestNoise' '~ calc.TestLater'
}

@test "cargo test" {
    reads cargo 'cargo test --offline' '- twice' '+ panics' '~ later' '+ src/lib.rs - twice'
}

@test "ctest" {
    reads ctest 'cmake -B b && cd b && make && ctest --output-on-failure' \
        '- twice' '+ sound' '~ later'
}

@test "automake" {
    reads automake 'aclocal && autoconf && automake -a && ./configure && make -k check' \
        '- twice' '+ tests/sound' '~ tests/later'
}
