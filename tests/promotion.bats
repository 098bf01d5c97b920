#!/usr/bin/env bats
# gate/promotion/ on real directories, through tests/promotion-driver. A test builds the old tree in
# $PROJECT, calls snapshot, and edits $NEW. Hooks run in $PROJECT.

load helpers

setup() {
    common_setup
    DRIVER=$BUILD_DIR/tests/promotion-driver
    OLD=$TEST_DIR/old
    NEW=$TEST_DIR/new
    DISKS=()
}

teardown() {
    local disk
    cd /
    for disk in "${DISKS[@]}"; do
        umount "$disk"
    done
    common_teardown
}

snapshot() {
    cp -a "$PROJECT" "$OLD"
    cp -a "$PROJECT" "$NEW"
}

promote() {
    run limited "$DRIVER" "$@" "$PROJECT" "$OLD" "$NEW"
}

recover() {
    run limited "$DRIVER" "$PROJECT"
    assert_status 0
}

# Kills the promotion at a hook: -b, -s or -f.
crash() {
    # shellcheck disable=SC2016 # the hook's parent is the driver
    promote "$1" 'kill -KILL $PPID'
    assert_status 137
}

crash_after_swapping() {
    crash -f
    mv "$STATE"/projects/*/promotion/current/committed "$(record)/swapping"
}

record() {
    echo "$STATE"/projects/*/promotion/current
}

assert_promoted() {
    assert_status 0
    assert_same_tree "$NEW" "$PROJECT"
}

assert_refused() {
    assert_status "$1"
    assert_contains "$output" "$2"
    assert_same_tree "$OLD" "$PROJECT"
    [[ ! -e $(record) ]]
}

mount_disk() {
    is_root || skip "mounting needs root"
    mount "$@"
    DISKS=("${*: -1}" "${DISKS[@]}")
}

@test "names are bytes, up to 255 of them, in paths of any length" {
    long=$(printf 'n%.0s' {1..255})
    for name in "$long" $'new\nline' -dash $'\xff\xfe' .sentvibe-0-0; do
        echo old >"./$name"
    done
    snapshot
    for name in "$long" $'new\nline' -dash $'\xff\xfe' "${long%n}x"; do
        echo new >"$NEW/$name"
    done
    (cd "$NEW" && for _ in {1..17}; do mkdir "d${long#n}" && cd "d${long#n}" || exit; done && ln -s x y)
    promote
    assert_promoted
}

@test "a replaced file keeps its attributes, gets a fresh mtime and no set-id bit" {
    echo old >f
    setfattr -n user.note -v hello f
    chmod 444 f
    if is_root; then chown 1234:5678 f; fi
    owner=$(stat -c %u:%g f)
    snapshot
    chmod 644 "$NEW/f"
    echo new >"$NEW/f"
    touch -d 2001-01-01 "$NEW/f"
    chmod 6555 "$NEW/f"
    promote -b "touch '$TEST_DIR/built'"
    assert_status 0
    assert_equal "$(stat -c '%a %u:%g' f) $(<f)" "555 $owner new"
    assert_equal "$(getfattr --only-values -n user.note f)" hello
    [[ f -nt $TEST_DIR/built ]]
}

@test "access lists and a shared directory's group are as the person had them" {
    # user::rw- user:1234:rw- group::r-- mask::rw- other::r--
    acl=0x0200000001000600ffffffff02000600d204000004000400ffffffff10000600ffffffff20000400ffffffff
    mkdir -m 2755 d
    echo old | tee d/plain d/listed >/dev/null
    setfattr -n system.posix_acl_access -v "$acl" d/listed
    snapshot
    setfattr -n system.posix_acl_default -v "$acl" d
    echo new | tee "$NEW/d/plain" "$NEW/d/listed" "$NEW/d/added" >/dev/null
    mkdir "$NEW/d/sub"
    promote
    assert_promoted
    assert_contains "$(getfattr -e hex -n system.posix_acl_access d/listed)" "$acl"
    assert_equal "$(getfattr -m posix_acl d/plain)" ""
    assert_contains "$(getfattr -m posix_acl d/added)" posix_acl_access
    [[ -g d/sub ]]
}

@test "a file whose owner cannot be kept is refused" {
    is_root || skip "only root can make another user's file"
    echo old | tee a theirs >/dev/null
    snapshot
    echo new | tee "$NEW/a" "$NEW/theirs" >/dev/null
    cp "$DRIVER" "$TEST_DIR/driver"
    chown 54321:54321 "$TEST_DIR" . a
    run limited setpriv --reuid 54321 --regid 54321 --clear-groups ../driver . "$OLD" "$NEW"
    assert_refused 125 "cannot keep the owner and group of theirs"
}

@test "the number of syncs does not grow with a large change" {
    snapshot
    for count in 100 200 400; do
        mkdir "$NEW/d$count"
        (cd "$NEW" && seq "$count" | sed "p; s|^|d$count/|" | xargs touch)
        ASAN_OPTIONS=detect_leaks=0 limited strace -o "$TEST_DIR/$count" \
            -e trace=fsync,fdatasync,syncfs,sync "$DRIVER" "$PROJECT" "$OLD" "$NEW"
        cp -a "$NEW/." "$OLD"
    done
    assert_same_tree "$NEW" "$PROJECT"
    assert_equal "$(wc -l <"$TEST_DIR/400")" "$(wc -l <"$TEST_DIR/200")"
}

@test "a chmod keeps the inode, unless another name would see it" {
    echo 1 >alone
    echo 2 >shared
    snapshot
    ln shared "$TEST_DIR/outside"
    inode=$(stat -c %i alone)
    chmod 755 "$NEW/alone" "$NEW/shared"
    promote
    assert_promoted
    assert_equal "$(stat -c %i alone) $(stat -c %a "$TEST_DIR/outside")" "$inode 644"
}

@test "hard links stay together" {
    echo old >h1
    ln h1 h2
    snapshot
    echo more >>"$NEW/h1"
    mkdir "$NEW/d"
    ln "$NEW/h1" "$NEW/d/h3"
    promote
    assert_promoted
    [[ h1 -ef h2 && h1 -ef d/h3 ]]
}

@test "an abort leaves the old tree" {
    mkdir -m 555 d
    snapshot
    chmod 755 "$NEW/d"
    mkdir "$NEW/d/e"
    promote -a
    assert_refused 0 ""
}

@test "a save at any moment before the swap is a conflict, and is kept" {
    echo old | tee a z >/dev/null
    touch -d 2001-01-01 z
    snapshot
    echo new | tee "$NEW/a" "$NEW/z" >/dev/null
    for hook in -b -s; do
        for save in 'echo mine >z' 'echo mine >t && mv t z' 'echo OLD >z && touch -d 2001-01-01 z' \
            'chmod 600 z' 'rm z' 'rm z && mkdir z' 'rm z && mkfifo z'; do
            rm -rf z "$TEST_DIR/saved"
            cp -a "$OLD/z" z
            cp -a "$OLD" "$TEST_DIR/saved"
            (cd "$TEST_DIR/saved" && sh -c "$save")
            promote "$hook" "$save"
            assert_status 3
            assert_contains "$output" "meanwhile: z"
            assert_same_tree "$TEST_DIR/saved" "$PROJECT"
        done
    done
}

@test "a person's new file is not overwritten, nor deleted with its directory" {
    mkdir -p d/sub
    echo old | tee a d/sub/f >/dev/null
    snapshot
    rm -r "$NEW/d"
    echo new | tee "$NEW/a" "$NEW/z" >/dev/null
    for hook in -b -s; do
        for mine in z d/mine d/sub/mine; do
            promote "$hook" "echo mine >$mine"
            assert_equal "$(<"$mine")" mine
            rm "$mine"
            assert_refused 3 "meanwhile: $mine"
        done
    done
}

@test "what is written through an old descriptor or working directory survives" {
    mkdir d
    echo old | tee f d/g >/dev/null
    snapshot
    rm -r "$NEW/d"
    echo new >"$NEW/f"
    promote -f 'echo late >&7 && echo mine >/proc/self/fd/8/mine' 7>>f 8<d
    assert_status 0
    assert_contains "$output" $'spared d\nrescued f.saved-'
    assert_equal "$(cat f f.saved-*)" $'new\nold\nlate'
    assert_equal "$(ls -A d)" mine
}

@test "no symlink is followed" {
    mkdir d "$TEST_DIR/elsewhere"
    echo old >a
    snapshot
    echo new | tee "$NEW/a" "$NEW/d/f" >/dev/null
    swap="mv d moved && ln -s '$TEST_DIR/elsewhere' d"
    for hook in -b -s; do
        promote "$hook" "$swap"
        rm d
        mv moved d
        assert_refused 3 d/f
    done
    sh -c "$swap"
    promote
    assert_status 3
    assert_equal "$(ls -A "$TEST_DIR/elsewhere")" ""
}

@test "a staged file that something rewrites does not land" {
    snapshot
    echo new >"$NEW/f"
    promote -b 'echo other | tee .sentvibe-*'
    assert_status 3
    [[ ! -e f ]]
}

@test "rolling back spares what a person did after the crash" {
    mkdir gone
    echo old | tee edited removed plain retaken gone/f >/dev/null
    snapshot
    rm -r "$NEW/gone" "$NEW/retaken"
    mkdir "$NEW/fresh"
    (cd "$NEW" && echo new | tee edited removed plain added fresh/f >/dev/null)
    crash_after_swapping
    echo mine | tee -a edited added fresh/mine retaken >/dev/null
    rm removed
    recover
    assert_contains "$output" "rolled-back the-payload"
    assert_contains "$output" "$(printf 'spared %s\n' added edited fresh removed retaken)"
    assert_equal "$(cat edited added fresh/mine retaken | xargs)" "new mine new mine mine mine"
    assert_equal "$(cat plain gone/f retaken.saved-* | xargs)" "old old old"
    rm retaken.saved-*
    assert_equal "$(find . -type f -printf '%P\n' | sort | xargs)" \
        "added edited fresh/mine gone/f plain retaken"
    grep -q old "$STATE"/projects/*/promotion/history/*/old
}

@test "rolling back does not need the temporary files that a person has cleaned away" {
    mkdir -p gone/in
    echo old | tee f gone/in/g >/dev/null
    head -c 200k /dev/zero >gone/zeros
    ln -s f gone/link
    setfattr -n user.note -v hello f
    snapshot
    rm -r "$NEW/gone"
    echo new >"$NEW/f"
    crash_after_swapping
    rm -r .sentvibe-*
    recover
    assert_equal "$output" "rolled-back the-payload"
    assert_refused 0 ""
    assert_equal "$(getfattr --only-values -n user.note f)" hello
}

@test "recovery follows a directory that a person renamed" {
    mkdir -p d/e
    echo old >d/e/f
    snapshot
    echo new | tee "$NEW/d/e/f" "$NEW/d/e/g" >/dev/null
    for how in "crash -b" crash_after_swapping; do
        $how
        mv d renamed
        recover
        mv renamed d
        assert_refused 0 rolled-back
    done
}

@test "completing spares what a person did after the crash" {
    echo old | tee a b >/dev/null
    snapshot
    echo new | tee "$NEW/a" "$NEW/b" >/dev/null
    crash -f
    echo mine | tee -a a "$NEW/a" >/dev/null
    recover
    assert_equal "$output" "completed the-payload"
    assert_promoted
}

@test "a damaged or newer record is refused, and nothing is touched" {
    echo old >f
    snapshot
    echo new >"$NEW/f"
    crash -s
    before=$(tree_checksum)
    cp "$(record)/swapping" "$TEST_DIR/good"
    for damage in "8 format version 88" "60 damaged"; do
        printf X | dd of="$(record)/swapping" bs=1 seek="${damage%% *}" conv=notrunc status=none
        run limited "$DRIVER" "$PROJECT"
        assert_status 125
        assert_contains "$output" "${damage#* }"
        assert_equal "$(tree_checksum)" "$before"
        cp "$TEST_DIR/good" "$(record)/swapping"
    done
    recover
    assert_refused 0 rolled-back
}

@test "a filesystem without an atomic exchange is refused" {
    echo old >z
    snapshot
    echo new | tee "$NEW/a" "$NEW/z" >/dev/null
    ASAN_OPTIONS=detect_leaks=0 run limited strace -o /dev/null \
        -e inject=renameat2:error=EINVAL:when=2 "$DRIVER" "$PROJECT" "$OLD" "$NEW"
    assert_refused 125 "no atomic exchange"
}

@test "user: an unwritable directory or an unreadable file stops everything" {
    if is_root; then skip "the next test runs this as an ordinary user"; fi
    mkdir d
    echo old | tee old secret >/dev/null
    snapshot
    rm "$NEW/old" "$NEW/secret"
    echo new >"$NEW/d/new"
    chmod 555 d "$OLD/d" "$NEW/d"
    promote
    assert_refused 125 "cannot write in the directory of d/new: Permission denied"

    chmod 755 "$NEW/d"
    promote -b 'chmod 000 secret'
    chmod 644 secret
    assert_refused 3 secret
    promote
    assert_promoted
}

@test "user: directories are opened, closed and deleted whatever their modes" {
    if is_root; then skip "the next test runs this as an ordinary user"; fi
    mkdir -p gone/in closing
    echo old | tee gone/in/f closing/f >/dev/null
    snapshot
    rm -r "$NEW/gone"
    chmod 555 gone/in gone "$OLD/gone/in" "$OLD/gone"
    mkdir -p "$NEW/fresh/in"
    echo new | tee "$NEW/closing/f" "$NEW/fresh/in/f" >/dev/null
    chmod 500 "$NEW/closing" "$NEW/fresh/in" "$NEW/fresh"
    crash_after_swapping
    recover
    assert_refused 0 rolled-back
    promote
    assert_promoted
}

@test "as an ordinary user" {
    rerun_file_as_user '^user|replaced file|old descriptor|rolling back|access lists'
}

@test "a mount inside the project is written through, but not deleted" {
    mkdir -p d/mount
    mount_disk -t tmpfs -o mode=755 tmpfs "$PROJECT/d/mount"
    echo old | tee a d/mount/f >/dev/null
    snapshot
    rm -r "$NEW/d"
    promote
    assert_refused 125 "cannot change d/mount"
    cp -a d "$NEW"
    echo new | tee "$NEW/a" "$NEW/d/mount/f" "$NEW/d/mount/g" >/dev/null
    promote
    assert_promoted
    cp -a "$NEW/." "$OLD"
    mount -o remount,ro d/mount
    echo newer | tee "$NEW/a" "$NEW/d/mount/f" >/dev/null
    promote
    assert_refused 125 "Read-only file system"
}

@test "a full disk, the project's or the state's, loses nothing" {
    mkdir "$STATE"
    mount_disk -t tmpfs -o size=256k,mode=700 tmpfs "$STATE"
    mount_disk -t tmpfs -o size=1m,mode=755 tmpfs "$PROJECT"
    cd "$PROJECT"
    echo old >f
    head -c 400k /dev/urandom >large
    snapshot
    head -c 2M /dev/urandom >"$NEW/f"
    promote
    assert_refused 125 "of f: No space left"
    echo new | tee "$NEW/f" "$NEW/large" >/dev/null
    promote
    assert_refused 125 "keep a copy of large: No space left"
    cp large "$NEW"
    promote
    assert_promoted
}

@test "a directory in a container's image layer can be deleted" {
    mkdir -p "$TEST_DIR"/layers
    mount_disk -t tmpfs tmpfs "$TEST_DIR/layers"
    cd "$TEST_DIR/layers"
    mkdir -p lower/d/e upper work
    echo old | tee lower/a lower/d/f lower/d/e/g >/dev/null
    mount_disk -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay "$PROJECT"
    cd "$PROJECT"
    snapshot
    rm -r "$NEW/d"
    echo new >"$NEW/a"
    crash_after_swapping
    recover
    assert_refused 0 rolled-back
    promote
    assert_promoted
}
