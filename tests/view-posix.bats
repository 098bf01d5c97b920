#!/usr/bin/env bats
# The rules of POSIX that a filesystem has to keep by itself, on files that are still real.

load helpers
load view

@test "each operation moves the times that it should, and no others" {
    mkdir d && touch d/{written,chmodded,linked,moved,truncated,removed,read}
    touch -d @1000 d/* d
    enter_view
    python <<'END'
import time
def moved(path, action, after=None):
    before = os.stat(path)
    time.sleep(0.01)
    action()
    now = os.stat(after or path)
    return now.st_mtime_ns != before.st_mtime_ns, now.st_ctime_ns != before.st_ctime_ns

assert moved("d", lambda: open("d/written", "a").write("x")) == (False, False)
assert moved("d/written", lambda: open("d/written", "a").write("x")) == (True, True)
assert moved("d/read", lambda: open("d/read", "r+").read()) == (False, False)
assert moved("d/chmodded", lambda: os.chmod("d/chmodded", 0o600)) == (False, True)
assert moved("d/linked", lambda: os.link("d/linked", "other")) == (False, True)
assert moved("other", lambda: os.unlink("d/linked")) == (False, True)
assert moved("d/moved", lambda: os.rename("d/moved", "moved"), "moved") == (False, True)
assert moved("d/truncated", lambda: open("d/truncated", "w")) == (True, True)
assert moved("d", lambda: os.unlink("d/removed")) == (True, True)
END
}

@test "FIFOs and sockets work, and exist only in the journal" {
    enter_view
    python <<'END'
import socket
os.mkfifo("pipe")
ends = os.open("pipe", os.O_RDWR)
os.write(ends, b"x")
assert os.read(ends, 1) == b"x"
server = socket.socket(socket.AF_UNIX)
server.bind("socket")
server.listen()
socket.socket(socket.AF_UNIX).connect("socket")
END
    remount
    limited test -p pipe -a -S socket
    lists "$PROJECT" ""
}

@test "a sparse file stays sparse through copy-up and replay" {
    truncate -s 256M sparse
    enter_view
    echo end | limited tee -a sparse
    sentvibe replay "$TEST_DIR/replay"
    limited cmp sparse "$TEST_DIR/replay/sparse"
    (($(du -skc "$STATE" "$TEST_DIR/replay" | tail -n 1 | cut -f 1) < 4096))
}

@test "paths may be longer than PATH_MAX, and too deep a one is refused" {
    enter_view
    python <<'END'
import errno
for depth in range(1024):
    os.mkdir("d" * 20)
    os.chdir("d" * 20)
try:
    sys.exit(os.mkdir("deeper") or "accepted")
except OSError as error:
    assert error.errno == errno.ENAMETOOLONG
END
    sentvibe -C "$PROJECT" discard --yes
}

@test "with allow_other, owners and modes decide, and setuid bits are dropped as on a disk" {
    is_root || skip "only root can act as several users"
    mkdir -m 1777 sticky && mkdir -m 2777 shared && chgrp 777 shared
    touch sticky/roots written emptied && chmod 6777 written emptied
    mount_view "$MNT" -o allow_other
    cd "$MNT"
    local other=(limited setpriv --reuid 1234 --regid 1234 --clear-groups)
    run ! "${other[@]}" rm -f sticky/roots
    run ! "${other[@]}" touch new
    "${other[@]}" sh -c 'mkdir shared/d && echo x >>written && : >emptied'
    limited mknod device c 1 3
    limited chown 5:6 sticky/roots
    remount
    stat_is shared/d "%u %g %a" "1234 777 2755"
    stat_is written %a 777
    stat_is emptied %a 777
    stat_is device "%F %t %T" "character special file 1 3"
    stat_is sticky/roots "%u %g" "5 6"
    stat_is "$PROJECT/sticky/roots" "%u %g" "0 0"
}
