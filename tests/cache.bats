#!/usr/bin/env bats
#
# The cache of check runs. Each real run of these suites prints a number of its own, which tells a
# recalled run from a new one.
# shellcheck disable=SC2016 # edits and scripts are expanded by the shell that runs them

load helpers

# The suite reads a dependency that git ignores, and a tool from PATH.
project() {
    mkdir -p tests deps/lib/deep "$HOME/bin/logs"
    echo deps/ >.gitignore
    echo 2 >deps/lib/deep/factor
    printf '#!/bin/sh\necho 8\n' >"$HOME/bin/eight"
    chmod +x "$HOME/bin/eight"
    PATH=$PATH:$HOME/bin
    echo 'double() { echo $(($1 * $(cat deps/lib/deep/factor))); }' >calc.sh
    cat >tests/all.sh <<'END'
. ./calc.sh
cat /proc/sys/kernel/random/uuid
is() { if [ "$2" = "$3" ]; then echo "PASS: $1"; else echo "FAIL: $1"; fi; }
is double "$(double 4)" "$(eight)"
END
    configure "{\"checks\": {\"unit\": \"sh tests/all.sh\"${1:+, $1}}}"
}

edit() {
    sentvibe run --no-gate -- sh -ec "$1"
}

# A new intent each time, so that the verdict as a whole is not reused. $RUN names the candidate's.
score() {
    run --separate-stderr sentvibe score --json --intent "attempt $((++ATTEMPT))"
    RUN=$(jq -er '.checks[] | select(.name == "unit") | .output' <<<"$output" | head -n1)
}

entries() {
    find "$STATE"/projects/*/cache/runs -type f -printf '%f %i %T@\n' 2>/dev/null | sort
}

FIX='echo "triple() { echo \$((\$1 * 3)); }" >>calc.sh
     echo "is triple \"\$(triple 4)\" 12" >>tests/all.sh'

@test "a run is reused until a file, a dependency or a tool changes" {
    project
    edit "$FIX"
    score
    assert_json '.score == 100'
    local first=$RUN change
    touch "$HOME/bin/logs/new"
    score
    assert_json '.score == 100 and .checks[0].passed == 2 and .checks[0].reused'
    assert_equal "$RUN" "$first"

    for change in 'echo "# note" >>"$HOME/bin/eight"' 'echo 2 >deps/lib/deep/factor' \
        'touch came && rm came' 'edit "echo \"# note\" >>tests/all.sh"'; do
        eval "$change"
        score
        [[ $RUN != "$first" ]] || fail "reused after: $change"
        first=$RUN
    done
}

@test "a red run is not kept, though the verdict that compared two is" {
    project
    echo 'is red 1 2' >>tests/all.sh
    edit "$FIX"
    score
    assert_json 'any(.findings[]; .rule == "already-failing")'
    assert_equal "$(entries)" ""
    run -0 --separate-stderr sentvibe score --json
    assert_json .reused
}

@test "a verdict does not land a change once the installed packages are others" {
    project
    mkdir -p node_modules/package
    echo 'test -e node_modules/package && echo PASS: has || echo FAIL: has' >>tests/all.sh
    edit "$FIX"
    run -0 --separate-stderr sentvibe score --json
    run -0 --separate-stderr sentvibe score --json
    assert_json .reused
    rmdir node_modules/package
    run --separate-stderr sentvibe score --json
    assert_json '(.reused | not) and .checks[0].failed == 1'
}

@test "a damaged or expired entry counts as absent" {
    project
    edit 'echo "# note" >>tests/all.sh'
    score
    local first damage
    for damage in 'sed -i s/PASS/FAIL/' 'truncate -s 9' 'touch -d yesterday' 'touch -d tomorrow'; do
        first=$RUN
        $damage "$STATE"/projects/*/cache/runs/*
        score
        assert_json '.checks[0] | .result == "passed" and .passed == 1'
        [[ $RUN != "$first" ]] || fail "reused after: $damage"
    done
    sentvibe gc
    [[ -n $(entries) ]]
    sentvibe gc --all
    assert_equal "$(entries)" ""
}

@test "a base that is spared one check catches up before it runs the next" {
    project '"build": "true", "integration": "sh tests/later.sh"'
    echo 'touch made' >>tests/all.sh
    printf '%s\n' 'test -e made && test ! -e broken && echo PASS: later || echo FAIL: later' \
        'echo PASS: other' 'echo FAIL: old' >tests/later.sh
    edit 'echo "# note" >>calc.sh; echo : >>calc.sh'
    score
    local kept
    kept=$(entries)
    [[ -n $kept ]]
    edit 'echo "touch broken" >>calc.sh'
    score
    assert_json '.score == 69'
    assert_equal "$(entries)" "$kept"
}
