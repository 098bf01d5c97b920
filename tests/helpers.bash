# shellcheck shell=bash
#
# What every bats file shares. `load helpers` is all that a file needs; run one with
#
#     SENTVIBE_BUILD_DIR=build bats tests/NAME.bats       (the default is ./build)
#
# Each test starts in an empty project of its own, with these set:
#
#     TEST_DIR   holds everything below, and is removed afterwards (unless KEEP_TEST_DIR is set)
#     PROJECT    the real tree            MNT     an empty directory to mount on
#     HOME       a private home           STATE   the state directory ($SENTVIBE_STATE_DIR)
#     SENTVIBE   the built program        SOURCE_DIR, BUILD_DIR, FIXTURES
#     PATH       the built programs, then the system's directories only
#
# A file with a setup or teardown of its own calls common_setup first and common_teardown last.
# The teardown unmounts what mount_view mounted, fails if anything else is still mounted, and runs
# `sentvibe verify` on every sandbox of the project.
#
#     sentvibe ARG...            the program, under the time limit; start "$SENTVIBE" for its pid
#     limited CMD...             any command under the time limit ($TIME_LIMIT seconds)
#     wait_until CMD...          polls until CMD succeeds, and fails at the time limit
#     mount_view [DIR [ARG...]]  mounts the project's view, at $MNT unless DIR is given
#     unmount_view [DIR]         unmounts it; is_mounted [DIR] asks
#     server_pid [ARG...]        the pid of the view's server
#     tree_checksum [DIR]        of names, types, modes, link targets and contents; tree_listing
#                                prints what it sums, and assert_same_tree A B compares two
#     use_fixture NAME           copies tests/fixtures/NAME into the project
#     configure JSON             writes the project's .sentvibe/config.json
#     git_init                   makes the project a repository and commits what is there
#     skip_verify                for a test that damages a journal on purpose
#     assert_status N            of the last `run`; like the next three, it says what it saw
#     assert_equal GOT WANTED, assert_contains TEXT PART, refute_contains TEXT PART
#     assert_json FILTER [JSON]  the jq filter is true of JSON, by default of $output
#     fail MESSAGE
#
# Ordinary users. A suite started by an ordinary user is already one, so there the first two do
# nothing. Started by root:
#
#     rerun_as_user              runs the calling test once more as an ordinary user. For a test
#                                that makes no sense as root, begin with
#                                    if is_root; then rerun_as_user; return; fi
#     rerun_file_as_user [REGEX] the same for the file's other tests, or those that match:
#                                    @test "as an ordinary user" { rerun_file_as_user; }
#     as_user CMD...             one command, in a mount namespace that ends with it

bats_require_minimum_version 1.5.0

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
BUILD_DIR=$(cd "$SOURCE_DIR" && realpath -m "${SENTVIBE_BUILD_DIR:-build}")
FIXTURES=$SOURCE_DIR/tests/fixtures
SENTVIBE=$BUILD_DIR/sentvibe
SYSTEM_PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
TIME_LIMIT=${SENTVIBE_TEST_TIME_LIMIT:-90}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

is_root() {
    ((EUID == 0))
}

require_fuse() {
    [[ -c /dev/fuse ]] ||
        fail "these tests mount FUSE filesystems, and there is no /dev/fuse:" \
            "run 'modprobe fuse', or give the container the device" || return
    { : <>/dev/fuse; } 2>/dev/null ||
        fail "these tests mount FUSE filesystems, and user $EUID cannot open /dev/fuse:" \
            "give it its usual mode of 0666, or run the tests as root" || return
    command -v fusermount3 >/dev/null || fail "fusermount3 is missing: install the package fuse3"
}

common_setup() {
    export PATH=$BUILD_DIR:$SYSTEM_PATH
    [[ -x $SENTVIBE ]] || fail "$SENTVIBE is not built: run tests/run, or set SENTVIBE_BUILD_DIR"
    require_fuse

    # Not bats' own directory: its path is too long for a socket, and closed to other users.
    TEST_DIR=$(realpath "$(mktemp -d "${TMPDIR:-/tmp}/sv.XXXXXX")")
    PROJECT=$TEST_DIR/project
    MNT=$TEST_DIR/mnt
    STATE=$TEST_DIR/state
    MOUNTED_VIEWS=()
    umask 022
    chmod 755 "$TEST_DIR"
    mkdir "$PROJECT" "$MNT" "$TEST_DIR/home"

    unset "${!XDG_@}" "${!GIT_@}" "${!PYTHON@}" "${!NODE_@}" NO_COLOR MAKEFLAGS MAKELEVEL MFLAGS
    export HOME=$TEST_DIR/home SENTVIBE_STATE_DIR=$STATE LC_ALL=C.UTF-8
    export GIT_CONFIG_NOSYSTEM=1
    export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=test@example.org
    export GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=test@example.org
    cd "$PROJECT" || return
}

common_teardown() {
    local result=0 point
    [[ -n ${TEST_DIR:-} ]] || return 0
    cd / || return
    for point in "${MOUNTED_VIEWS[@]}"; do
        if is_mounted "$point"; then
            unmount_view "$point" || result=1
        fi
    done
    while read -r point; do
        fail "still mounted: $point" || result=1
        limited fusermount3 -uz "$point" || limited umount -l "$point"
    done < <(mounts_beneath "$TEST_DIR")
    verify_sandboxes || result=1
    remove_test_dir || result=1
    return "$result"
}

setup() {
    common_setup
}

teardown() {
    common_teardown
}

skip_verify() {
    SKIP_VERIFY=1
}

verify_sandboxes() {
    local sandbox report
    [[ -z ${SKIP_VERIFY:-} && -d $PROJECT ]] || return 0
    for sandbox in "$STATE/projects/${PROJECT##*/}"-*/sandboxes/*/journal; do
        [[ -d $sandbox ]] || continue
        sandbox=${sandbox%/journal}
        report=$(SENTVIBE_STATE_DIR=$STATE sentvibe -C "$PROJECT" -s "${sandbox##*/}" verify 2>&1) ||
            fail "sandbox ${sandbox##*/} does not verify:" "$report" || return
    done
}

remove_test_dir() {
    if [[ -n ${KEEP_TEST_DIR:-} ]]; then
        echo "# kept $TEST_DIR" >&3
        return
    fi
    chmod -R u+rwX "$TEST_DIR" 2>/dev/null
    rm -rf --one-file-system "$TEST_DIR"
}

# Descriptor 3 is closed because bats waits for whoever holds it, such as a daemon.
limited() {
    timeout --kill-after=5 "$TIME_LIMIT" "$@" 3>&-
}

sentvibe() {
    limited "$SENTVIBE" "$@"
}

wait_until() {
    local deadline=$((SECONDS + TIME_LIMIT))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep 0.02
    done
}

# Deepest first. Only the table is read, so a dead mount cannot hang it.
mounts_beneath() {
    local point
    while read -r _ _ _ _ point _; do
        printf -v point '%b' "${point//\\/\\0}"
        if [[ $point == "$1" || $point == "$1"/* ]]; then
            printf '%s\n' "$point"
        fi
    done </proc/self/mountinfo | sort -r
}

is_mounted() {
    mounts_beneath "${1:-$MNT}" | grep -qxF -- "${1:-$MNT}"
}

mount_view() {
    local point=${1:-$MNT}
    MOUNTED_VIEWS+=("$point")
    sentvibe -C "$PROJECT" mount "${@:2}" "$point"
}

unmount_view() {
    sentvibe -C "$PROJECT" unmount "${1:-$MNT}"
}

server_pid() {
    sentvibe -C "$PROJECT" status --json "$@" | jq -e .pid
}

tree_listing() (
    set -o pipefail
    cd "${1:-$PROJECT}" || exit
    limited find . -mindepth 1 -printf '%p %y %m %l\0' | LC_ALL=C sort -z | tr '\0' '\n' || exit
    limited find . -type f -print0 | LC_ALL=C sort -z | limited xargs -0r sha256sum
)

tree_checksum() {
    local listing
    listing=$(tree_listing "$@") || return
    sha256sum <<<"$listing" | cut -d' ' -f1
}

assert_same_tree() {
    local first second
    first=$(tree_listing "$1") && second=$(tree_listing "$2") || return
    diff -a -u --label "$1" --label "$2" <(echo "$first") <(echo "$second") >&2
}

use_fixture() {
    cp -R "$FIXTURES/$1/." "$PROJECT"
    chmod -R u+w "$PROJECT"
}

configure() {
    mkdir -p "$PROJECT/.sentvibe"
    printf '%s\n' "$1" >"$PROJECT/.sentvibe/config.json"
}

git_init() {
    git -C "$PROJECT" init -q -b main &&
        git -C "$PROJECT" add -A &&
        git -C "$PROJECT" commit -q --allow-empty -m "Start"
}

# shellcheck disable=SC2154 # bats' `run` sets status and output
assert_status() {
    ((status == $1)) || fail "exit status $status, wanted $1" "$output" "${stderr:-}"
}

assert_equal() {
    [[ $1 == "$2" ]] || fail "got:    $1" "wanted: $2"
}

assert_contains() {
    [[ $1 == *"$2"* ]] || fail "'$2' is missing from:" "$1"
}

refute_contains() {
    [[ $1 != *"$2"* ]] || fail "'$2' should not be in:" "$1"
}

assert_json() {
    local json=${2-$output}
    jq -se "length == 1 and (.[0] | $1)" <<<"$json" >/dev/null || fail "not true: $1" "of: $json"
}

as_user() {
    if is_root; then
        "$SOURCE_DIR/tests/as-user" "$SOURCE_DIR" "$BUILD_DIR" "$@" 3>&-
    else
        "$@"
    fi
}

rerun_matching_as_user() {
    local report
    is_root || return 0
    # shellcheck disable=SC2016 # the user's shell knows where the sources are shown
    report=$(as_user sh -c 'exec bats --tap --filter "$1" "$SENTVIBE_SOURCE_DIR/tests/$2"' \
        sh "${1:-.}" "${BATS_TEST_FILENAME##*/}" 2>&1) ||
        fail "as an ordinary user:" "$report" || return
    [[ $report == *$'\nok 1 '* ]] || fail "no test ran as an ordinary user:" "$report"
}

rerun_file_as_user() {
    [[ -z ${SENTVIBE_TEST_ONE_USER:-} ]] || skip "SENTVIBE_TEST_ONE_USER is set"
    rerun_matching_as_user "$@"
}

rerun_as_user() {
    rerun_matching_as_user "^${BATS_TEST_DESCRIPTION//[^[:alnum:] ]/.+}\$"
}
