#!/usr/bin/env bats
# What `make install` gives, and the files that fit SentVibe into systemd, CI and Debian.
# tests/install-check has the slow part: the tarball, a clone and the package.

load helpers

# The programs are taken as they are, since other tests are running them.
in_build() {
    limited make --silent --no-print-directory -C "$BUILD_DIR" -o sentvibe -o sentvibe-promote \
        -o Makefile "$@"
}

use_shell_project() {
    echo 'greet() { echo hello; }' >lib.sh
    configure '{"checks": {"unit": "sh -c \". ./lib.sh && greet\" | grep -qx hello"}}'
}

@test "make install gives a whole product, and make uninstall leaves nothing of it" {
    local stage="$TEST_DIR/a stage" file
    umask 077
    in_build install DESTDIR="$stage" prefix=/usr
    for file in bin/sentvibe{,-promote} share/man/man{1/sentvibe.1,7/sentvibe-scoring.7} \
        share/doc/sentvibe/{README.md,docs/{install.md,review.png,openapi.yaml}} \
        share/sentvibe/{gate-agent,reviewer-openai,apparmor/sentvibe} \
        share/{bash-completion/completions/sentvibe,zsh/site-functions/_sentvibe} \
        share/systemd/user/sentvibe@.service; do
        [[ -s $stage/usr/$file ]] || fail "$file is not installed"
    done
    assert_equal "$(find "$stage" -type f ! -perm -o+r)" ""
    assert_contains "$(<"$stage/usr/share/systemd/user/sentvibe@.service")" '":/usr/bin/sentvibe"'
    assert_equal "$(limited "$stage/usr/bin/sentvibe" --version)" "$(sentvibe --version)"

    in_build uninstall DESTDIR="$stage" prefix=/usr
    assert_equal "$(find "$stage" ! -type d -o -name '*sentvibe*')" ""
}

# Sets UNIT to the project's instance, and DUMP to what systemd makes of it.
load_unit() {
    local complaints
    export XDG_RUNTIME_DIR=$TEST_DIR/run
    mkdir -m 700 "$XDG_RUNTIME_DIR" "$TEST_DIR/units"
    sed "s|@PROGRAM@|$SENTVIBE|" "$SOURCE_DIR/contrib/systemd/sentvibe@.service.in" \
        >"$TEST_DIR/units/sentvibe@.service"
    UNIT=$(systemd-escape --template sentvibe@.service --path "$PROJECT")
    export SYSTEMD_UNIT_PATH=$TEST_DIR/units:
    complaints=$(limited systemd-analyze --user --man=no verify "$UNIT" 2>&1) || fail "$complaints"
    refute_contains "$complaints" sentvibe
    DUMP=$(SYSTEMD_LOG_LEVEL=debug limited systemd-analyze --user --man=no verify "$UNIT" 2>/dev/null)
}

# unit_command SETTING [N]: sets COMMAND to the words of its Nth. systemd quotes them for a shell.
unit_command() {
    eval "COMMAND=($(sed -n "/-> $1:/,\$s/^\s*Command Line: //p" <<<"$DUMP" | sed -n "${2:-1}p"))"
    ((${#COMMAND[@]})) || fail "no $1 in:" "$DUMP"
}

# As systemd does, in its order.
start_unit() {
    unit_command ExecStartPre
    limited "${COMMAND[@]}" || [[ $1 != again ]]
    unit_command ExecStartPre 2
    limited "${COMMAND[@]}"
    unit_command ExecStart
    (cd / && exec setsid "${COMMAND[@]}") >>"$TEST_DIR/said" 2>&1 3>&- &
    MAIN=$!
    unit_command ExecStartPost
    MAINPID=$MAIN limited "${COMMAND[@]}" || fail "$(<"$TEST_DIR/said")"
}

@test "the systemd unit mounts, gates, restarts and stops for a project with an odd path" {
    if is_root; then
        rerun_as_user
        return
    fi
    # shellcheck disable=SC2016 # none of it may be expanded
    PROJECT=$TEST_DIR/'-it'\''s "a" $HOME 5%n\é;'
    mkdir "$PROJECT" && cd "$PROJECT"
    use_shell_project
    load_unit
    # The dump does not show the prefix that keeps "$HOME" as it is.
    assert_equal "$(grep ^Exec "$TEST_DIR/units/sentvibe@.service" | grep -v '^Exec[A-Za-z]*=["-]*:')" ""
    local view=$XDG_RUNTIME_DIR/sentvibe$PROJECT.view
    start_unit first
    cmp lib.sh "$view/lib.sh"

    kill -KILL -- "-$MAIN" "$(server_pid)"
    wait "$MAIN" || :
    start_unit again
    echo "It greets." >"$view/README.md"
    wait_until grep -q '^Promoted\|^Held' "$TEST_DIR/said" || fail "$(<"$TEST_DIR/said")"
    grep -q greets README.md || fail "$(<"$TEST_DIR/said")"

    kill -TERM "$MAIN"
    wait "$MAIN"
    assert_equal "$(mounts_beneath "$TEST_DIR")" ""
}

gate_agent() {
    OUT="$TEST_DIR/job $((++JOBS))"
    run limited "$SOURCE_DIR/contrib/ci/gate-agent" "$OUT" --net none -- sh -c "$1"
}

assert_bundle_has() {
    sentvibe replay --from "$OUT/journal.svb" --key "$OUT/signing.pub" "$OUT/tree"
    assert_equal "$(<"$OUT/tree/$1")" "$2"
}

@test "the CI example fails a held change or a failed agent, passes a good one, and keeps each bundle" {
    use_shell_project
    gate_agent 'echo "greet() { echo bye; }" >lib.sh'
    assert_status 1
    assert_json '.score < 70' "$(<"$OUT/report.json")"
    assert_contains "$(<"$OUT/pending.patch")" "+greet() { echo bye; }"
    assert_bundle_has lib.sh "greet() { echo bye; }"

    gate_agent 'echo half >README.md; exit 7'
    assert_status 7
    assert_bundle_has README.md half
    [[ ! -e README.md ]]

    gate_agent 'echo chatter; echo "It greets." >README.md'
    assert_status 0
    assert_json '.score >= 95' "$(<"$OUT/report.json")"
    assert_bundle_has README.md "It greets."
    assert_equal "$(<README.md) $(<lib.sh)" "It greets. greet() { echo hello; }"
    assert_json '.sandboxes == []' "$(sentvibe list --json)"
}

@test "the CI example fails, and keeps the sandbox, when it cannot keep the bundle" {
    use_shell_project
    mkdir -p "$TEST_DIR/job 1/journal.svb"
    gate_agent 'echo "It greets." >README.md'
    assert_status 125
    assert_contains "$output" "was not kept"
    assert_json '.sandboxes | length == 1' "$(sentvibe list --json)"
}

@test "the Debian package has the program's version, and builds with the listed libraries" {
    local debian=$SOURCE_DIR/contrib/debian
    assert_contains "$(sentvibe --version) " " $(sed -n '1s/.*(\(.*\)).*/\1/p' "$debian/changelog") "
    assert_equal "$(sed -n 's/^ \(.*-dev\),$/\1/p' "$debian/control" | sort)" \
        "$(awk '$1 == "build" && $2 ~ /-dev$/ && $2 != "libc6-dev" { print $2 }' \
            "$SOURCE_DIR/contrib/packages" | sort)"
}
