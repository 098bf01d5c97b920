#!/usr/bin/env bats
# Requests that make the server's threads hand over to each other: see fuse/loop.c. Under
# ThreadSanitizer this is what brings them together.

load helpers
load view

@test "copy-ups, syncs and cold reads at once, beside a person's edits and the gate's" {
    echo /out >.gitignore
    mkdir out
    enter_view
    python <<'PYTHON'
import concurrent.futures, mmap, subprocess, threading

WRITERS, SIZE = 4, 3 << 20
ROUNDS = int(os.environ.get("SENTVIBE_TEST_THREAD_ROUNDS", 3))
contents = os.urandom(SIZE)
together = threading.Barrier(WRITERS + 4, timeout=80)

def make_cold(name):
    with open(f"{R}/{name}", "wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

def write(turn, me):
    for name in (f"out/shared{turn}", f"out/own{turn}-{me}"):
        with open(name, "r+b", buffering=0) as file:
            os.pwrite(file.fileno(), b"%d" % me, me)
            os.fsync(file.fileno())
            with mmap.mmap(file.fileno(), 0) as memory:
                memory[SIZE - 1 - me] = 0
                memory.flush()

def read(turn):
    for name in (f"out/cold{turn}", f"out/shared{turn}"):
        with open(name, "rb") as file:
            assert file.read()[WRITERS:-WRITERS] == contents[WRITERS:-WRITERS], name

def move(turn):
    os.rename(f"out/dir{turn}", f"out/moved{turn}")
    os.unlink(f"out/moved{turn}/doomed")

def edit(turn):
    for count in range(30):
        with open(f"{R}/out/saved", "w") as file:
            file.write(str(count))
        os.rename(f"{R}/out/saved", f"{R}/out/notes")
        os.listdir("out")

def command(turn):
    with open("draft.md", "w") as file:
        file.write("A draft.\n")
    for words in (["score"], ["discard", "--yes", "draft.md"], ["gc", "--all"]):
        subprocess.run(["sentvibe", "-C", R, *words], check=True, stdout=subprocess.DEVNULL)

def start(job, *arguments):
    together.wait()
    job(*arguments)

def verify(name, writers):
    wanted = bytearray(contents)
    for me in writers:
        wanted[me], wanted[SIZE - 1 - me] = ord(str(me)), 0
    with open(name, "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        assert file.read() == wanted, name

for turn in range(ROUNDS):
    os.mkdir(f"{R}/out/dir{turn}")
    for name in (f"shared{turn}", f"cold{turn}", f"dir{turn}/kept", f"dir{turn}/doomed",
                 *(f"own{turn}-{me}" for me in range(WRITERS))):
        make_cold(f"out/{name}")
    with concurrent.futures.ThreadPoolExecutor(together.parties) as pool:
        jobs = [pool.submit(start, write, turn, me) for me in range(WRITERS)]
        jobs += [pool.submit(start, job, turn) for job in (read, move, edit, command)]
    for job in jobs:
        job.result()
    verify(f"out/shared{turn}", range(WRITERS))
    verify(f"out/moved{turn}/kept", [])
    for me in range(WRITERS):
        verify(f"out/own{turn}-{me}", [me])
PYTHON
    before=$(tree_checksum "$MNT")
    kill_and_remount
    assert_equal "$(tree_checksum "$MNT")" "$before"
}
