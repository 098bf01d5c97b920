#!/usr/bin/env bats
# Ordinary operations in the view, and what is left of them after a remount or a kill.

load helpers
load view

@test "a removed file stays gone" {
    echo x >f
    enter_view
    limited rm f
    remount
    is_missing f
    assert_holds "$PROJECT/f" x
}

@test "rename(2) moves a real directory, which then no longer depends on the real one" {
    mkdir -p d/sub && echo x >d/sub/f
    enter_view
    python <<<'os.rename("d", "e")'
    mv "$PROJECT/d" "$TEST_DIR/away"
    assert_holds e/sub/f x
    remount
    assert_holds e/sub/f x
    lists . e
}

@test "a directory that was removed and made again is empty after a kill" {
    mkdir d && echo x >d/old
    enter_view
    limited sh -c 'rm -r d && mkdir d'
    kill_and_remount
    lists d ""
}

@test "a new hard link keeps the inode and the contents together" {
    echo old >f
    enter_view
    local inode
    inode=$(stat -c %i "$PROJECT/f")
    limited sh -c 'ln f g && echo x >>f'
    for _ in before after; do
        assert_equal "$(limited stat -c '%i %h' f g)" "$inode 2"$'\n'"$inode 2"
        assert_holds g $'old\nx'
        remount
    done
}

@test "real hard links stay together, whichever is read first" {
    mkdir d && echo old >h1 && ln h1 d/h2
    enter_view
    limited sh -c 'echo x >>h1'
    for order in "h1 d/h2" "d/h2 h1"; do
        remount
        for name in $order; do
            assert_holds "$name" $'old\nx'
            stat_is "$name" %h 2
        done
    done
}

@test "a replay keeps a hard link that moved with its directory" {
    mkdir d && echo x >h1 && ln h1 d/h2
    cp -a "$PROJECT" "$TEST_DIR/replay"
    enter_view
    limited mv d e
    sentvibe replay "$TEST_DIR/replay"
    [[ $TEST_DIR/replay/h1 -ef $TEST_DIR/replay/e/h2 ]]
}

@test "an open descriptor sees a copy-up, and outlives its name" {
    echo old >f && echo kept >g
    enter_view
    python <<'END'
reader, doomed = os.open("f", os.O_RDONLY), os.open("g", os.O_RDWR)
assert os.read(reader, 99) == b"old\n"
assert os.system("echo new >>f") == 0
assert os.read(reader, 99) == b"new\n"
os.unlink("g")
assert os.read(doomed, 99) == b"kept\n" and os.fstat(doomed).st_nlink == 0
os.write(doomed, b"more")
assert os.pread(doomed, 99, 0) == b"kept\nmore" and not os.path.exists("g")
END
}

@test "no name is special" {
    touch .wh.x x
    enter_view
    limited touch .wh.y
    remount
    lists . ".wh.x .wh.y x"
}

@test "a name may have 255 bytes and no more" {
    local name
    name=$(printf 'n%.0s' {1..255})
    echo old >"$name"
    enter_view
    echo new | limited tee -a "$name"
    assert_holds "$name" $'old\nnew'
    run limited stat "${name}n"
    assert_contains "$output" "File name too long"
}

@test "odd names are exact in status, diff, log and the real tree" {
    local name names=($'new\nline' -dash $'bad\xff')
    for name in "${names[@]}"; do echo old >"./$name"; done
    cp -a "$PROJECT" "$TEST_DIR/patched"
    enter_view
    for name in "${names[@]}"; do echo new | limited tee -a "./$name"; done

    run sentvibe status --json
    assert_json '[.changes[] | .pathHex // .path] | sort == ["-dash", "626164ff", "new\nline"]'
    assert_json '[.[] | .pathHex // .path] | sort == ["-dash", "626164ff", "new\nline"]' \
        "$(journal_json --op write)"
    sentvibe diff | git -C "$TEST_DIR/patched" apply
    assert_same_tree "$TEST_DIR/patched" "$MNT"
    sentvibe promote --yes --force --reason "odd names"
    assert_same_tree "$TEST_DIR/patched" "$PROJECT"
}

@test "times keep their nanoseconds across a remount" {
    echo x >real
    enter_view
    limited touch -d @1.123456789 real new
    limited touch -d @99999999999.5 far
    remount
    stat_is real %.9Y 1.123456789
    stat_is new %.9Y 1.123456789
    stat_is far %.1Y 99999999999.5
}

@test "each of 5,000 entries is seen once while they are being removed" {
    mkdir d && (cd d && seq 5000 | xargs touch)
    enter_view
    python <<'END'
seen = []
for entry in os.scandir("d"):
    seen.append(entry.name)
    os.unlink(entry.path)
assert len(seen) == len(set(seen)) == 5000 and not os.listdir("d")
END
}

@test "acknowledged bytes of an open file survive a kill" {
    enter_view
    python "$(server_pid)" <<'END'
fd = os.open("f", os.O_WRONLY | os.O_CREAT)
for i in range(100):
    assert os.write(fd, bytes([i]) * 1000) == 1000
os.kill(int(sys.argv[2]), 9)
os._exit(0)
END
    cd "$PROJECT"
    enter_view
    python <<<'assert open("f", "rb").read() == b"".join(bytes([i]) * 1000 for i in range(100))'
}

@test "a store through a mapping that is still open is part of the change" {
    echo "old text" >f
    enter_view
    python <<'END'
import mmap, subprocess
memory = mmap.mmap(os.open("f", os.O_RDWR), 0)
for word in (b"new", b"NEW"):
    memory[:3] = word
    assert b"+" + word + b" text" in subprocess.check_output(["sentvibe", "diff"], cwd=R)
END
}

@test "the journal names the process behind each write" {
    enter_view
    local pid
    pid=$(python <<'END'
import threading
thread = threading.Thread(target=lambda: open("f", "wb", buffering=0).write(b"12345"))
thread.start()
thread.join()
print(os.getpid())
END
    )
    limited sh -c 'exec /bin/echo x >g'
    assert_json "map([.path, .length, .command]) == [[\"f\", 5, \"python3\"], [\"g\", 2, \"echo\"]]
        and .[0].pid == $pid" "$(journal_json --op write)"
}

@test "a discard shows at once, also to a process that is inside" {
    mkdir d && echo old >d/f && echo old >d/gone
    enter_view
    cd d
    limited sh -c 'echo new >f && echo new >added && rm gone && ! cat gone'
    lists . "added f"
    sentvibe discard --yes
    lists . "f gone"
    assert_holds f old
    assert_holds gone old
    assert_equal "$(limited /bin/pwd -P)" "$MNT/d"
}

@test "a file that is open for writing while it is promoted goes on being journaled" {
    enter_view
    python <<'END'
import subprocess
with open("log.txt", "w", buffering=1) as log:
    log.write("one\n")
    subprocess.run(["sentvibe", "promote", "--yes"], cwd=R, check=True)
    log.write("two\n")
assert open(R + "/log.txt").read() == "one\n" and open("log.txt").read() == "one\ntwo\n"
END
    assert_contains "$(sentvibe diff)" $' one\n+two'
}

@test "a server with few descriptors still lets a program keep many files open" {
    seq 600 | xargs touch
    (ulimit -n 256 && mount_view)
    MOUNTED_VIEWS+=("$MNT")
    cd "$MNT"
    python <<'END'
for name in range(1, 401):
    open(str(name)).close()
held = [open(str(name)) for name in range(401, 601)]
END
}

@test "a server that ran out of descriptors for a while syncs again afterwards" {
    enter_view
    python "$(server_pid)" <<'END'
import resource
server, fd = int(sys.argv[2]), os.open("f", os.O_WRONLY | os.O_CREAT)
os.write(fd, b"one")
limits = resource.prlimit(server, resource.RLIMIT_NOFILE)
resource.prlimit(server, resource.RLIMIT_NOFILE, (3, limits[1]))
os.fsync(fd)
resource.prlimit(server, resource.RLIMIT_NOFILE, limits)
os.write(fd, b"two")
os.fsync(fd)
END
    kill_and_remount
    assert_holds f onetwo
}

@test "sandboxes over one project work at once and see nothing of each other" {
    echo real >f
    mkdir "$TEST_DIR/other"
    mount_view
    mount_view "$TEST_DIR/other" -s other
    echo one | limited tee "$MNT/f" "$MNT/one"
    echo two | limited tee "$TEST_DIR/other/f"
    assert_holds "$MNT/f" one
    assert_holds "$TEST_DIR/other/f" two
    assert_holds f real
    lists "$TEST_DIR/other" f
}

@test "as an ordinary user" {
    rerun_file_as_user
}
