#!/usr/bin/env bats
# What a command under `sentvibe run` can and cannot reach.
# shellcheck disable=SC2016 # the jailed shell expands these

load helpers

jailed() {
    sentvibe run --no-gate "$@"
}

jailed_sh() {
    jailed -- sh -ec "$1" sh "${@:2}"
}

# Runs a shell script in a mount namespace of its own, where it may bind what it likes.
with_own_mounts() {
    limited unshare --map-root-user --mount sh -ec "$1" sh "${@:2}"
}

@test "writes go to the sandbox, whatever name they use" {
    mkdir sub .sentvibe
    echo old >sub/f
    ln -s "$PROJECT" "$HOME/link"
    before=$(tree_checksum)
    cd sub
    run jailed_sh 'pwd -P; echo new >f; echo 1 >"$1/a"; echo 2 >~/link/b; echo 3 >/proc/self/cwd/c
        ! echo 4 2>/dev/null >/proc/1/cwd/d' "$PROJECT"
    assert_status 0
    assert_contains "$output" "$PROJECT/sub"
    run jailed_sh 'cat f ../a ../b c; rm -rf "$1"/*' "$PROJECT"
    assert_contains "$output" $'new\n1\n2\n3'
    assert_equal "$(tree_checksum)" "$before"
}

@test "the command's ending is the run's, and the journal names the command" {
    run jailed --intent "try it" -- sh -c 'exit 42'
    assert_status 42
    run jailed_sh 'kill -KILL $$'
    assert_status 137
    run -127 jailed -- no-such-program
    assert_contains "$output" no-such-program
    run jailed -- /etc/passwd
    assert_status 126
    run sentvibe log --json --op run
    assert_contains "$output" "exit 42"
    assert_contains "$output" "try it"
}

@test "the host is read-only, and scratch space and devices are the jail's own" {
    touch "$TEST_DIR/neighbour"
    run jailed_sh '
        case $1 in /tmp/*) test ! -e "$1/neighbour" ;; *) test ! -w "$1/neighbour" ;; esac
        test -z "$(ls -A "$SENTVIBE_STATE_DIR" 2>/dev/null)"
        cp /bin/true /tmp/true; /tmp/true; touch /dev/shm/x /var/tmp/x
        test "$(echo $(ls /dev))" = "fd full null ptmx pts random shm stderr stdin stdout tty urandom zero"
        for path in / /etc /usr /sys /sys/kernel /proc/sys/kernel/core_pattern /proc/sysrq-trigger; do
            test ! -w "$path" || { echo "$path is writable"; exit 1; }
        done
        findmnt -no OPTIONS /dev/null | grep -q ^ro,
        sentvibe --version' "$TEST_DIR"
    assert_status 0
}

@test "the command has no privileges, and a filter on its system calls" {
    run jailed -- cat /proc/self/status
    # Root keeps CAP_SETFCAP, without which it could not start a nested sandbox.
    if is_root; then kept=0000000080000000; else kept=0000000000000000; fi
    assert_contains "$output" $'CapEff:\t'$kept$'\nCapBnd:\t'$kept
    assert_contains "$output" $'NoNewPrivs:\t1\nSeccomp:\t2'
    # Unfiltered, this is ENOTTY. The high bits must not get it past the filter.
    run jailed -- python3 -c '
import ctypes, errno, os, termios
libc = ctypes.CDLL(None, use_errno=True)
for high in (0, 1 << 32):
    libc.ioctl(os.pipe()[0], ctypes.c_ulong(termios.TIOCSTI | high), b"x")
    print(errno.errorcode[ctypes.get_errno()])'
    assert_contains "$output" $'EPERM\nEPERM'
}

@test "the filter refuses each of its rows, and nothing else" {
    # `make check` runs it too, but only as one user.
    [[ -x $BUILD_DIR/tests/unit/seccomp ]] || skip "the unit tests are not built"
    limited "$BUILD_DIR/tests/unit/seccomp"
}

@test "git sees the project as it is outside" {
    echo a >tracked
    git_init
    echo b >untracked
    run --separate-stderr jailed_sh 'git status --porcelain; git add .; git ls-files'
    assert_equal "$output" $'?? untracked\ntracked\nuntracked'
    assert_equal "$(git status --porcelain)" '?? untracked'
}

@test "git commits in a linked worktree, and the real repository is unchanged" {
    git_init
    git worktree add -q "$TEST_DIR/linked"
    before=$(tree_checksum)
    cd "$TEST_DIR/linked"
    run jailed_sh 'echo x >f; git add f; git commit -qm inside; git log -1 --format=%s'
    assert_status 0
    assert_contains "$output" inside
    assert_equal "$(tree_checksum)" "$before"
    run jailed --allow-write "$PROJECT/.git" -- true
    assert_status 2
}

@test "no name leads to a linked worktree's or a submodule's real repository" {
    git_init
    git clone -q . "$TEST_DIR/super"
    git -C "$TEST_DIR/super" -c protocol.file.allow=always submodule -q add "$PROJECT" sub
    git worktree add -q "$TEST_DIR/linked"
    mkdir "$HOME/bound"
    for tree in linked super/sub; do
        cd "$TEST_DIR/$tree"
        repository=$(git rev-parse --path-format=absolute --git-common-dir)
        ln -sfn "$repository" "$HOME/link"
        ln -f "$repository/config" "$HOME/hard"
        before=$(tree_checksum "$repository")
        run with_own_mounts 'mount --bind "$1" ~/bound
            sentvibe run --no-gate -- sh -ec "
                echo x >f; git add f; git commit -qm inside
                for name in $1/config ~/link/config ~/bound/config ~/hard /proc/self/root$1/config
                do echo \# >>\$name; done"
            for name in "$1/hooks" ~/link ~/bound ~/hard; do
                sentvibe run --no-gate --allow-write "$name" -- true || echo "refused $?"
            done' "$repository"
        assert_status 0
        assert_equal "$(grep -c '^refused 2' <<<"$output")" 4
        assert_equal "$(tree_checksum "$repository")" "$before"
    done
}

@test "a hard link is no way to the real tree" {
    echo real | tee f g >/dev/null
    ln f "$HOME/hard"
    before=$(tree_checksum)
    run jailed_sh 'echo x >>~/hard; chmod 600 ~/hard; grep -x real f; ! grep x f || exit 1
        ln g inner; echo y >>inner; grep -x y g
        for name in ~/made /tmp/made /dev/shm/made; do ! ln f "$name" || exit 1; done'
    assert_status 0
    assert_equal "$(tree_checksum)" "$before"
    assert_equal "$(stat -c %h g)" 1
}

@test "the home is copy-on-write, is kept with the sandbox, and has no credentials" {
    mkdir "$HOME/.ssh" "$HOME/keys"
    ln -s keys "$HOME/.aws"
    echo SECRET | tee "$HOME/.ssh/id" "$HOME/.netrc" "$HOME/keys/id" >/dev/null
    echo '//example.org/:_authToken=SECRET' >"$HOME/.npmrc"
    echo old >"$HOME/.rc"
    before=$(tree_checksum "$HOME")
    run jailed_sh 'cd; mkdir .lock; cat .rc; echo new >.rc.tmp; mv .rc.tmp .rc; ! grep -Rs SECRET .'
    assert_status 0
    assert_contains "$output" old
    run jailed_sh 'test -d ~/.lock; grep -x new ~/.rc'
    assert_status 0
    assert_equal "$(tree_checksum "$HOME")" "$before"
}

@test "the home holds a database, a socket and a cache" {
    cat >use.py <<'END'
import os, socket, sqlite3

os.chdir(os.environ["HOME"])
first, second = (sqlite3.connect("state.db", isolation_level=None, timeout=0) for _ in "12")
assert first.execute("pragma journal_mode=wal").fetchone() == ("wal",)
first.execute("create table if not exists runs (data)")
first.execute("insert into runs values (randomblob(300000))")
assert second.execute("pragma integrity_check").fetchone() == ("ok",)
print(*second.execute("select count(*) from runs").fetchone(), flush=True)
with socket.create_server("socket", family=socket.AF_UNIX) as server:
    socket.socket(socket.AF_UNIX).connect(server.getsockname())
os.unlink("socket")
os._exit(0)  # which leaves the log for the next run to recover
END
    run --separate-stderr jailed_sh 'python3 use.py; seq 400000 >~/cache'
    assert_equal "$output" 1
    run --separate-stderr jailed_sh 'python3 use.py; seq 400000 | cmp - ~/cache'
    assert_status 0
    assert_equal "$output" 2
    assert_equal "$(ls -A "$HOME")" ""
}

@test "a changed file in the home hides the real one's database logs, and nothing named like them" {
    python3 -c 'import os, sqlite3
os.chdir(os.environ["HOME"])
wal, old = sqlite3.connect("wal"), sqlite3.connect("old")
wal.executescript("pragma journal_mode=wal; create table t (x)")
old.executescript("pragma cache_size=1; create table t (x); begin; insert into t values (zeroblob(99999))")
os._exit(0)'
    echo text | tee ~/work >~/work-journal
    run --separate-stderr jailed_sh 'cd; echo *-*; for f in wal old work; do echo >>$f; done'
    assert_equal "$output" "old-journal wal-shm wal-wal work-journal"
    run --separate-stderr jailed_sh 'cd; echo *-*'
    assert_equal "$output" work-journal
}

@test "the home's journal stays short, and shows the same afterwards" {
    mkdir -p "$HOME"/{kept,moved/sub,remade,private}
    for file in kept/{edited,gone,same} moved/sub/f remade/old; do echo "$file" >"$HOME/$file"; done
    ln -s kept "$HOME/old-link"
    list='cd; find . -mindepth 1 ! -name churn -printf "%p %y %m %n %l %T@\n" | sort
        find . -type f ! -name churn | sort | xargs md5sum'
    churn='import os
for i in range(400):
    open("new", "w").write(str(i) * 1000)
    os.rename("new", "churn")'
    run --separate-stderr jailed_sh 'cd; echo more >>kept/edited; rm kept/gone old-link; mv moved there
        rm -r remade; mkdir remade; chmod 700 private; mkfifo pipe; ln -s there link
        echo linked >one; ln one there/two; touch -d 1960-01-01 ancient
        echo middle | dd of=sparse bs=1 seek=5000 status=none; truncate -s 9000 sparse
        '"$list"
    assert_status 0
    before=$output
    for _ in 1 2; do
        jailed_sh 'cd; python3 -c "$1"' "$churn"
        records=$(stat -c %s "$STATE"/projects/*/sandboxes/default/home/records)
        ((records < 4000)) || fail "the records take $records bytes"
    done
    run --separate-stderr jailed_sh "$list"
    assert_equal "$output" "$before"
    # What was only passed through still follows the real home.
    chmod 711 "$HOME/kept"
    echo later >"$HOME/kept/later"
    jailed_sh 'cd; test "$(stat -c %a kept)" = 711; grep -qx later kept/later; grep -q 399 churn
        echo x >>one; cmp one there/two'
}

@test "a login made during the run stays hidden" {
    mkfifo "$TEST_DIR/in" "$TEST_DIR/out"
    jailed_sh 'echo up; read -r _; ! cat ~/.pgpass' <"$TEST_DIR/in" >"$TEST_DIR/out" &
    exec 7>"$TEST_DIR/in" 8<"$TEST_DIR/out"
    read -r -t "$TIME_LIMIT" -u 8
    echo SECRET >"$HOME/.pgpass"
    echo >&7
    wait $!
}

@test "a project and a state directory inside the home do not show through it" {
    mkdir -p "$HOME/src/app"
    cd "$HOME/src/app"
    echo SECRET >.env
    PROJECT=$PWD configure '{"denyRead": [".env"]}'
    unset SENTVIBE_STATE_DIR
    run jailed_sh 'echo x >f; test -z "$(ls -A ~/.local/state/sentvibe)"
        cd; mv src moved || true; ! grep -rs SECRET ~'
    assert_status 0
    run jailed_sh 'cat f; ! grep -rs SECRET ~'
    assert_status 0
    [[ ! -e f ]]
}

@test "the project may be the home, and the home may be missing" {
    mkdir .ssh
    echo SECRET >.ssh/id
    HOME=$PROJECT run jailed_sh 'echo x >~/f; test -e f; ! cat ~/.ssh/id'
    assert_status 0
    [[ ! -e f ]]
    for home in / /no/such/home; do
        HOME=$home run jailed_sh 'touch ~/.rc'
        assert_status 0
    done
    run limited env -u HOME "$SENTVIBE" run --no-gate -- sh -c 'test -w "$HOME"'
    assert_status 0
}

@test "an agent's own sandbox works, and nothing can remove the view" {
    echo real >f
    run jailed_sh '
        bwrap --unshare-user --ro-bind / / true
        echo view >f
        cd /
        umount -l "$1" && exit 1
        unshare --map-root-user --mount sh -ec "
            umount -l $1 && exit 1
            mount -o remount,bind,rw / && exit 1
            grep -x view $1/f"' "$PROJECT"
    assert_status 0
    assert_equal "$(cat f)" real
}

@test "a snippet's jail can be built inside, and finds no kernel control to write" {
    run --separate-stderr jailed_sh 'echo "echo 1" | sentvibe exec --lang sh -
        test ! -w /dev/.proc/sys/kernel/core_pattern
        unshare -Urmpf --mount-proc test -w /proc/sys/kernel/core_pattern && exit 1; true'
    assert_status 0
    assert_equal "$output" 1
}

@test "inherited descriptors do not lead to the real tree" {
    echo real >f
    before=$(tree_checksum)
    run jailed_sh 'test ! -e /proc/self/fd/7; test ! -e /proc/self/fd/8
        for fd in /proc/[0-9]*/fd/*; do touch "$fd/planted" 2>/dev/null || true; done' 7<. 8<f <.
    assert_status 0
    run jailed_sh 'cat; chmod 600 /proc/self/fd/0; echo changed >/proc/self/fd/0' <f
    assert_contains "$output" real
    assert_equal "$(tree_checksum)" "$before"
}

@test "a bind mount is no way to the project or the state" {
    mkdir "$HOME/other name" "$HOME/whole"
    echo SECRET >f
    run with_own_mounts 'mount --bind . ~/"other name"; mount --bind "$1" ~/whole
        sentvibe run --no-gate -- sh -c "! grep -rs SECRET ~ && ! ls ~/whole/state/projects"
        sentvibe run --no-gate --allow-write ~/"other name" -- true' "$TEST_DIR"
    assert_status 2
    assert_contains "$output" "would expose"
}

@test "allow-write refuses a directory that shares a hard link with the project" {
    mkdir -p sub ../store/deep
    echo real | tee sub/f >../store/own
    ln sub/f twin
    ln ../store/own ../store/deep/own
    jailed --allow-write ../store -- true
    ln sub/f ../store/deep/f
    run jailed --allow-write ../store -- sh -c 'echo changed >../store/deep/f'
    assert_status 2
    assert_contains "$output" "hard link"
    assert_equal "$(cat sub/f)" real
}

@test "allow-write writes through, but never to the project or the state" {
    mkdir "$TEST_DIR/out" "$HOME/cache" sub
    touch "$HOME/login" f
    run jailed --allow-write ../out --allow-write ~/cache --allow-write ~/login -- \
        sh -ec 'echo 1 >../out/f; echo 2 >~/cache/f; echo 3 >~/login; ! ln f ../out/link'
    assert_status 0
    assert_equal "$(cat "$TEST_DIR/out/f" "$HOME/cache/f" "$HOME/login")" $'1\n2\n3'
    ln -s "$PROJECT" "$TEST_DIR/symlink"
    ln f "$TEST_DIR/hard"
    for path in . sub / "$TEST_DIR" "$STATE/projects" ../symlink ../hard ../missing /proc/sys; do
        run jailed --allow-write "$path" -- echo RAN
        assert_status 2
        refute_contains "$output" RAN
    done
}

@test "sockets outside are closed off, and the network with net none" {
    cat >probe.py <<'EOF'
import os, socket, subprocess, sys

def reaches(family, address):
    return socket.socket(family).connect_ex(address) == 0

def listen(family, address):
    listener = socket.socket(family)
    listener.bind(address)
    listener.listen()
    return listener

path = os.path.expanduser("~/shared/socket")
if sys.argv[1].isdigit():
    own = listen(socket.AF_INET, ("127.0.0.2", 0))
    print(reaches(socket.AF_INET, ("127.0.0.1", int(sys.argv[1]))),
          reaches(socket.AF_INET, own.getsockname()), reaches(socket.AF_UNIX, path))
else:
    tcp, unix = listen(socket.AF_INET, ("127.0.0.1", 0)), listen(socket.AF_UNIX, path)
    for options in (["--net", "none"], ["--allow-write", os.path.dirname(path)], ["--allow-write", path]):
        subprocess.run([sys.argv[1], "run", "--no-gate", *options, "--",
                        "python3", "probe.py", str(tcp.getsockname()[1])], check=True)
EOF
    mkdir "$HOME/shared"
    run --separate-stderr limited python3 probe.py "$SENTVIBE"
    assert_equal "$output" $'False True False\nTrue True False\nTrue True True'
}

@test "pipes and files carry the streams exactly" {
    head -c 1000000 /dev/urandom >"$TEST_DIR/in"
    jailed -- cat <"$TEST_DIR/in" >"$TEST_DIR/out"
    cmp "$TEST_DIR/in" "$TEST_DIR/out"
    jailed -- cat < <(cat "$TEST_DIR/in") | cmp - "$TEST_DIR/in"
    printf 'one\ntwo\n' >"$TEST_DIR/in"
    { jailed_sh 'read -r line; echo "$line" >&2; echo out' && cat; } <"$TEST_DIR/in" &>"$TEST_DIR/out"
    assert_equal "$(grep -xE 'one|out|two' "$TEST_DIR/out")" $'one\nout\ntwo'
    run bash -c '"$1" run --no-gate -- echo lost >/dev/full' bash "$SENTVIBE"
    assert_status 125
}

@test "a terminal is relayed, with its size, Ctrl-Z and Ctrl-C" {
    run limited python3 "$SOURCE_DIR/tests/jail-terminal.py" "$SENTVIBE"
    assert_status 0
}

@test "no child outlives the run, however it ends" {
    # Each reader ends only once every process that holds its pipe is gone.
    jailed_sh 'setsid sleep 1000 &' | limited cat
    mkfifo "$TEST_DIR/pipe"
    for signal in TERM KILL; do
        "$SENTVIBE" run --no-gate -- sh -c 'setsid sleep 1000 & echo up; wait' >"$TEST_DIR/pipe" 3>&- &
        exec 7<"$TEST_DIR/pipe"
        read -r -t "$TIME_LIMIT" -u 7
        server=$(server_pid)
        kill -"$signal" $!
        status=0
        wait $! || status=$?
        assert_status $((128 + $(kill -l "$signal")))
        limited cat <&7
        wait_until has_ended "$server"
    done
}

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

@test "a run is not unmounted, and a killed server fails the run" {
    mkfifo "$TEST_DIR/in" "$TEST_DIR/out"
    jailed_sh 'echo x >kept; echo up; read -r _; echo y >lost || echo failed' \
        <"$TEST_DIR/in" &>"$TEST_DIR/out" &
    exec 7>"$TEST_DIR/in" 8<"$TEST_DIR/out"
    read -r -t "$TIME_LIMIT" -u 8
    run sentvibe unmount
    assert_status 1
    server=$(server_pid)
    kill -KILL "$server"
    wait_until has_ended "$server"
    echo >&7
    output=$(limited cat <&8)
    status=0
    wait $! || status=$?
    assert_status 125
    assert_contains "$output" failed
    assert_equal "$(ls -A)" ""
    jailed_sh 'grep -x x kept; test ! -e lost'
}

@test "a virtual environment names the project's real path" {
    run jailed_sh 'python3 -m venv --without-pip v; v/bin/python -V; grep -F "$1/v" v/bin/activate' "$PROJECT"
    assert_status 0
}

@test "a check gets the person's tools and home, and nothing of the agent's" {
    mkdir "$TEST_DIR/tools"
    cat >"$TEST_DIR/tools/inspect" <<'EOF'
#!/bin/sh
echo "rc=$(cat ~/.rc) token=${TOKEN-} secret=$(cat .env 2>/dev/null) links=$(grep -c : /proc/net/dev)"
touch ~/by-check by-check
EOF
    chmod +x "$TEST_DIR/tools/inspect"
    echo person >"$HOME/.rc"
    echo SECRET >.env
    configure '{"checks": {"unit": "inspect"}, "denyRead": [".env"]}'
    jailed_sh 'echo agent >~/.rc; echo "x = 1" >a.py'
    TOKEN=leaked PATH=$PATH:$TEST_DIR/tools run --separate-stderr sentvibe score --json
    # A kernel with tunnel modules puts their idle devices in every network namespace.
    links=$(unshare --map-root-user --net grep -c : /proc/net/dev)
    assert_json "any(.checks[]; .result == \"passed\" and
        (.output | contains(\"rc=person token= secret= links=$links\")))"
    [[ ! -e by-check && ! -e $HOME/by-check ]]
}

@test "where the jail cannot be built the command does not run" {
    run with_own_mounts 'touch ~/null; mount --bind /dev/null ~/null; mount --rbind ~ /dev
        sentvibe run -- touch ran'
    assert_status 125
    assert_contains "$output" /dev/fuse
    assert_contains "$output" modprobe
    # This limit belongs to the test's own user namespace.
    run with_own_mounts 'echo 0 >/proc/sys/user/max_user_namespaces; sentvibe run -- touch ran'
    assert_status 125
    assert_contains "$output" "sysctl user.max_user_namespaces"
    run with_own_mounts 'echo 1 >/proc/sys/user/max_user_namespaces; sentvibe run -- touch ran'
    assert_status 125
    [[ ! -e ran ]]
}

@test "as an ordinary user" {
    rerun_file_as_user
}
