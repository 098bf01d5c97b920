#!/usr/bin/env bats
# The history of ignored files is pruned to a budget, and nothing else is.

load helpers
load view

setup() {
    common_setup
    echo /out/ >.gitignore
}

state_is_under() {
    (($(du -sk "$STATE" | cut -f 1) < $1 * 1024))
}

seq_now() {
    sentvibe -C "$PROJECT" status --json | jq .journalSeq
}

rebuild() {
    python "$1" <<'END'
os.makedirs("out", exist_ok=True)
for _ in range(int(sys.argv[2])):
    for name, size in (("program", 400000), ("unit.o", 20000)):
        with open("out/draft", "wb") as draft:
            draft.write(os.urandom(size))
        os.rename("out/draft", "out/" + name)
END
}

@test "a hundred rebuilds in a standing view do not fill the disk" {
    configure '{"historyBudgetMiB": 2}'
    enter_view
    rebuild 100
    wait_until state_is_under 6
    cp -R out "$TEST_DIR/last"
    kill_and_remount
    assert_same_tree out "$TEST_DIR/last"
    run sentvibe verify --json
    assert_json '.ok and .pruned > 100'
}

@test "short runs are pruned too" {
    configure '{"historyBudgetMiB": 0}'
    for _ in 1 2 3 4; do
        sentvibe run --no-gate -- sh -c 'mkdir -p out && head -c 3000000 /dev/urandom >out/program'
    done
    state_is_under 8
}

@test "gc keeps the history of source, wherever it began or ended, and replay names what went" {
    enter_view
    limited sh -c 'mkdir -p out/d && echo first | tee source out/generated out/d/moved out/object &&
        mv out/generated generated && mv out/d d && echo first >retired && mv retired out/'
    local first
    first=$(seq_now)
    echo second | limited tee source generated d/moved out/object out/retired
    run sentvibe gc --json
    assert_json '.sandboxes == [{"sandbox": "default", "erasedBytes": 0, "keptBytes": 6}]'
    run sentvibe gc --all --json
    assert_json '.sandboxes[0].erasedBytes == 6'

    run --separate-stderr sentvibe replay --json --to "$first" "$TEST_DIR/then"
    assert_json '[.pruned[].path] == ["out/object"]'
    assert_equal "$(cd "$TEST_DIR/then" && cat source generated d/moved out/retired | uniq)" first
    [[ ! -e $TEST_DIR/then/out/object ]]
    cp -a "$PROJECT" "$TEST_DIR/now"
    sentvibe replay "$TEST_DIR/now"
    assert_same_tree "$TEST_DIR/now" "$MNT"
}

@test "gc spares a removed file that is still open, and one whose old object went can be written" {
    enter_view
    limited mkdir out
    python <<'END'
import subprocess
data = os.urandom(200000)
removed, emptied = (os.open("out/" + name, os.O_RDWR | os.O_CREAT) for name in ("a", "b"))
os.write(emptied, data)
os.write(removed, data)
os.unlink("out/a")
os.ftruncate(emptied, 0)
subprocess.run(["sentvibe", "gc", "--all"], cwd=R, check=True)
os.pwrite(emptied, data, 0)
for fd in (removed, emptied):
    os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
    assert os.pread(fd, 300000, 0) == data
END
}

@test "a promoted ignored file stays in the journal" {
    sentvibe run --no-gate -- sh -c 'mkdir out && echo kept >out/notes.txt'
    sentvibe promote --yes out/notes.txt
    sentvibe gc --all
    sentvibe replay "$TEST_DIR/replay"
    assert_holds "$TEST_DIR/replay/out/notes.txt" kept
}
