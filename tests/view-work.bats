#!/usr/bin/env bats
# Real tools doing a day's work in the view.

load helpers
load view

@test "git commits, switches, stashes, rebases, packs and checks a repository with a submodule" {
    git init -q "$TEST_DIR/library" && git -C "$TEST_DIR/library" commit -q --allow-empty -m one
    seq 100 >f
    git_init
    local before
    before=$(tree_checksum)
    enter_view
    # shellcheck disable=SC2016 # for the inner shell
    limited sh -ec '
        test -z "$(git status --porcelain)"
        git switch -qc topic && echo topic >g && git add g && git commit -qm topic
        git switch -q - && echo 101 >>f && git stash -q && git stash pop -q && git commit -qam more
        git -c protocol.file.allow=always submodule -q add "$1" library && git commit -qm library
        git rebase -q main topic && git gc -q --prune=now' sh "$TEST_DIR/library"
    kill_and_remount
    limited git fsck --strict
    assert_equal "$(limited git log --format=%s | paste -sd ' ')" "topic library more Start"
    assert_equal "$(limited git status --porcelain)" ""
    assert_equal "$(tree_checksum "$PROJECT")" "$before"
}

@test "make rebuilds only what changed, and its program runs" {
    printf '#include <stdio.h>\nint main(void) { puts("one"); }\n' >hello.c
    enter_view
    limited make hello
    assert_equal "$(limited ./hello)" one
    limited make -q hello
    limited sed -i s/one/two/ hello.c
    limited make hello
    assert_equal "$(limited ./hello)" two
}

@test "npm ci installs a package whose program runs" {
    mkdir "$TEST_DIR/package" && cd "$TEST_DIR/package"
    echo '{"name": "greet", "version": "1.0.0", "bin": "greet.js"}' >package.json
    printf '#!/usr/bin/env node\nconsole.log("hello");\n' >greet.js
    tar -C "$TEST_DIR" -czf "$PROJECT/greet.tgz" package
    echo '{"dependencies": {"greet": "file:greet.tgz"}}' >"$PROJECT/package.json"
    enter_view
    export npm_config_offline=true npm_config_audit=false npm_config_update_notifier=false
    limited npm install
    limited npm ci
    assert_equal "$(limited node_modules/.bin/greet)" hello
}

@test "statx is answered when it asks for a birth time, as Node.js does" {
    echo 1234 >f
    enter_view
    assert_equal "$(limited stat --cached=never --format '%s %W' f)" "5 0"
}

@test "a virtual environment works" {
    enter_view
    limited python3 -m venv --without-pip v
    assert_equal "$(limited v/bin/python -c 'import sys; print(sys.prefix)')" "$MNT/v"
}

@test "two SQLite writers in WAL mode leave a sound database, in the view and in a replay" {
    python <<<'import sqlite3; sqlite3.connect("db").executescript("pragma journal_mode=wal; create table t(x)")'
    enter_view
    python <<'END'
import sqlite3
writers = []
for _ in range(2):
    writers.append(os.fork())
    if not writers[-1]:
        db = sqlite3.connect("db", timeout=60, isolation_level=None)
        db.execute("pragma synchronous=normal")
        for i in range(300):
            db.execute("insert into t values (randomblob(2000))")
        os._exit(0)
assert [os.waitpid(pid, 0)[1] for pid in writers] == [0, 0]
END
    sentvibe replay "$TEST_DIR/replay"
    for tree in "$MNT" "$TEST_DIR/replay"; do
        python "$tree/db" <<'END'
import sqlite3
db = sqlite3.connect(sys.argv[2])
assert db.execute("pragma integrity_check").fetchall() == [("ok",)]
assert db.execute("select count(*) from t").fetchall() == [(600,)]
END
    done
}

@test "flock and fcntl locks exclude, also across a copy-up" {
    echo x >f
    enter_view
    python <<'END'
import fcntl
for lock in (fcntl.flock, fcntl.lockf):
    with open("f", "r+") as held:
        lock(held, fcntl.LOCK_EX)
        os.write(held.fileno(), b"y")
        if not os.fork():
            try:
                lock(open("f", "r+"), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os._exit(0)
            os._exit(1)
        assert os.wait()[1] == 0
END
}

@test "a file watcher sees an editor save in place and by rename" {
    echo old >f
    enter_view
    limited node -e '
        const fs = require("fs"), seen = new Set();
        fs.watch(".", (event, name) => {
            seen.add(event + " " + name);
            if (seen.has("change f") && seen.has("rename f")) process.exit(0);
        });
        fs.writeFileSync("f", "one");
        fs.writeFileSync(".f.swp", "two");
        fs.renameSync(".f.swp", "f");'
    assert_holds f two
}

@test "a full state disk fails the write itself, and discard and remove still work" {
    echo real >f
    mkdir "$STATE"
    # shellcheck disable=SC2016 # for the inner shell
    limited unshare -Urm bash -exc '
        mount -t tmpfs -o size=4m tmpfs "$SENTVIBE_STATE_DIR"
        fill() {
            python3 -c "import errno, os, sys
fd, size = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT), 0
for block in (65536, 1):
    try:
        while True: size += os.write(fd, os.urandom(block))
    except OSError as error: assert error.errno == errno.ENOSPC
assert os.fstat(fd).st_size == size > 0" "$1"
        }
        sentvibe mount "$1"
        trap "sentvibe unmount || true" EXIT
        echo agent >"$1/f"
        fill "$1/big"
        sentvibe replay "$2"
        cmp "$1/big" "$2/big"
        sentvibe verify
        sentvibe discard --yes
        test "$(cat "$1"/*)" = real
        sentvibe unmount
        sentvibe verify
        sentvibe remove --yes default
        sentvibe mount "$1"
        echo again >"$1/f"' bash "$MNT" "$TEST_DIR/replay"
}

@test "as an ordinary user" {
    rerun_file_as_user "git|SQLite|full"
}
