#!/usr/bin/env python3
"""Seeded random operations on a view and on a plain directory, which must agree.

Both start from the same populated tree, so most operations meet a file that has yet to be copied
up. The two are compared as they go, after a remount, after the server is killed, as a replay onto
the starting tree, and as the real tree after a promotion.

usage: model.py WORK_DIR [--seeds FIRST LAST] [--steps N]
"""

import argparse
import ctypes
import json
import mmap
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

NAMES = ["a", "b", "c", "d", ".wh.a", "-x", "new\nline", os.fsdecode(b"\xff\xfe"), "n" * 255]
SIZES = [0, 1, 100, 4096, 5000, 70000, 200000]
AT_FDCWD = -100
LIBC = ctypes.CDLL(None, use_errno=True)


def sentvibe(project, *args):
    command = ["sentvibe", "-C", str(project), *map(str, args)]
    done = subprocess.run(command, capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, (args, done.stdout, done.stderr)
    return done.stdout


def populate(root, rng):
    files = []

    def fill(directory, depth):
        for name in rng.sample(NAMES, 6):
            path = directory / name
            kind = rng.random()
            if kind < 0.4 and depth < 2:
                path.mkdir()
                fill(path, depth + 1)
            elif kind < 0.5:
                path.symlink_to("nowhere")
            elif kind < 0.6 and files:
                os.link(rng.choice(files), path)
            else:
                path.write_bytes(rng.randbytes(rng.choice([*SIZES, 1100000])))
                files.append(path)

    root.mkdir()
    fill(root, 0)


def snapshot(root, links=True):
    """What a tree holds. Hard links show as the first path of their group."""
    found = {}
    groups = {}

    def visit(directory, prefix):
        for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
            path = prefix + entry.name
            info = entry.stat(follow_symlinks=False)
            assert entry.inode() == info.st_ino, f"readdir and stat disagree on {path!r}"
            facts = [info.st_mode]
            if links:
                facts += [info.st_nlink, groups.setdefault(info.st_ino, path)]
            if stat.S_ISDIR(info.st_mode):
                visit(entry.path, path + "/")
            elif stat.S_ISLNK(info.st_mode):
                facts.append(os.readlink(entry.path))
            else:
                facts += [info.st_size, hash(Path(entry.path).read_bytes())]
            found[path] = facts

    visit(root, "")
    return found


def compare(what, got, wanted):
    wrong = [(p, got.get(p), wanted.get(p)) for p in sorted({*got, *wanted}) if got.get(p) != wanted.get(p)]
    assert not wrong, f"{what} is not as it should be: {wrong[:5]}"


def rename2(source, target, flags):
    if LIBC.renameat2(AT_FDCWD, os.fsencode(source), AT_FDCWD, os.fsencode(target), flags):
        raise OSError(ctypes.get_errno(), "renameat2")


class Side:
    """One of the two trees, with the descriptors that are open on it."""

    def __init__(self, root):
        self.root = root
        self.fds = []

    def close(self):
        while self.fds:
            os.close(self.fds.pop())


def with_fd(path, flags, action):
    fd = os.open(path, flags | os.O_NOFOLLOW, 0o644)
    try:
        return action(fd)
    finally:
        os.close(fd)


def store(fd, offset, data):
    size = os.fstat(fd).st_size
    if size:
        with mmap.mmap(fd, size) as memory:
            offset %= size
            memory[offset : offset + len(data[: size - offset])] = data[: size - offset]


def punch(fd, offset, size):
    if LIBC.fallocate(fd, 3, ctypes.c_long(offset), ctypes.c_long(size + 1)):
        raise OSError(ctypes.get_errno(), "fallocate")


def pick_path(rng, plain, fresh):
    path = Path()
    while True:
        names = sorted(os.listdir(plain / path))
        path /= rng.choice(NAMES if not names or rng.random() < fresh else names)
        is_dir = (plain / path).is_dir() and not (plain / path).is_symlink()
        if not is_dir or len(path.parts) > 4 or rng.random() < 0.3:
            return path


def pick_operation(rng, plain) -> tuple[str, Callable]:
    old, new = pick_path(rng, plain, 0.05), pick_path(rng, plain, 0.5)
    data = rng.randbytes(rng.choice(SIZES))
    at, which = rng.randrange(150000), rng.randrange(100)
    mode = rng.choice([0o700, 0o755, 0o750])
    when = rng.randrange(10**18)

    def keep_open(s):
        s.fds.append(os.open(s.root / old, (os.O_RDWR if which % 2 else os.O_RDONLY) | os.O_NOFOLLOW))
        if stat.S_ISDIR(os.fstat(s.fds[-1]).st_mode):
            os.close(s.fds.pop())

    def on_open(action):
        return lambda s: s.fds and action(s.fds[which % len(s.fds)])

    def times(s):
        os.utime(s.root / old, ns=(when, when), follow_symlinks=False)
        return os.lstat(s.root / old).st_mtime_ns

    creating = os.O_WRONLY | os.O_CREAT
    operations = {
        "rewrite": lambda s: with_fd(s.root / new, creating | os.O_TRUNC, lambda f: os.write(f, data)),
        "create": lambda s: with_fd(s.root / new, creating | os.O_EXCL, lambda f: os.write(f, data)),
        "append": lambda s: with_fd(s.root / old, creating | os.O_APPEND, lambda f: os.write(f, data)),
        "overwrite": lambda s: with_fd(s.root / old, os.O_RDWR, lambda f: os.pwrite(f, data, at)),
        "truncate": lambda s: with_fd(s.root / old, os.O_WRONLY, lambda f: os.ftruncate(f, at)),
        "mmap": lambda s: with_fd(s.root / old, os.O_RDWR, lambda f: store(f, at, data)),
        "punch": lambda s: with_fd(s.root / old, os.O_RDWR, lambda f: punch(f, at, len(data))),
        "read": lambda s: with_fd(s.root / old, os.O_RDONLY, lambda f: os.pread(f, 80000, at)),
        "chmod": lambda s: with_fd(s.root / old, os.O_RDONLY, lambda f: os.fchmod(f, mode)),
        "utimes": times,
        "mkdir": lambda s: os.mkdir(s.root / new),
        "rmdir": lambda s: os.rmdir(s.root / old),
        "rmtree": lambda s: which < 25 and not (s.root / old).is_symlink() and shutil.rmtree(s.root / old),
        "unlink": lambda s: os.unlink(s.root / old),
        "symlink": lambda s: os.symlink(f"nowhere{which}", s.root / new),
        "link": lambda s: os.link(s.root / old, s.root / new, follow_symlinks=False),
        "rename": lambda s: rename2(s.root / old, s.root / new, 0),
        "noreplace": lambda s: rename2(s.root / old, s.root / new, 1),
        "exchange": lambda s: rename2(s.root / old, s.root / new, 2),
        "open": keep_open,
        "close": lambda s: s.fds and os.close(s.fds.pop(which % len(s.fds))),
        "fd write": on_open(lambda f: os.pwrite(f, data, at)),
        "fd read": on_open(lambda f: os.pread(f, 300000, 0)),
        "fd stat": on_open(lambda f: (os.fstat(f).st_size, os.fstat(f).st_nlink, os.fstat(f).st_mode)),
    }
    name = rng.choice(sorted(operations))
    return f"{name} {old!r} {new!r}", operations[name]


def outcome(operation, side):
    try:
        return operation(side)
    except OSError as error:
        return f"errno {error.errno}"


def run_steps(rng, plain, view, steps):
    sides = [Side(plain), Side(view)]
    try:
        for step in range(steps):
            name, operation = pick_operation(rng, plain)
            wanted, got = (outcome(operation, side) for side in sides)
            assert got == wanted, f"step {step}, {name}: {str(got)[:80]} but {str(wanted)[:80]}"
        compare("the view", snapshot(view), snapshot(plain))
    finally:
        for side in sides:
            side.close()


def inodes(root):
    return {path: path.lstat().st_ino for path in root.rglob("*")}


def promote(real, plain):
    sentvibe(real, "promote", "--yes", "--force", "--reason", "model test")
    compare("the promoted tree", snapshot(real, links=False), snapshot(plain, links=False))
    assert not json.loads(sentvibe(real, "status", "--json"))["changes"]


def replay(real, work, what, wanted, links):
    shutil.rmtree(work / "replay", ignore_errors=True)
    subprocess.run(["cp", "-a", work / "start", work / "replay"], check=True)
    sentvibe(real, "replay", work / "replay")
    compare(what, snapshot(work / "replay", links), snapshot(wanted, links))


def run_seed(work, seed, steps):
    rng = random.Random(seed)
    real, plain, view = work / "real", work / "plain", work / "view"
    view.mkdir(parents=True)
    populate(real, rng)
    (real / ".sentvibe").mkdir(exist_ok=True)
    for copy in (plain, work / "start"):
        subprocess.run(["cp", "-a", real, copy], check=True)
    untouched = snapshot(real)

    sentvibe(real, "mount", view)
    try:
        run_steps(rng, plain, view, steps)
        numbers = inodes(view)
        sentvibe(real, "unmount", view)
        sentvibe(real, "mount", view)
        compare("the numbering after a remount", inodes(view), numbers)
        run_steps(rng, plain, view, steps)

        os.kill(json.loads(sentvibe(real, "status", "--json"))["pid"], signal.SIGKILL)
        sentvibe(real, "mount", view)
        compare("the view after a kill", snapshot(view), snapshot(plain))
        compare("the real tree", snapshot(real), untouched)
        replay(real, work, "the replay", plain, links=True)

        promote(real, plain)
        compare("the view after promotion", snapshot(view, links=False), snapshot(plain, links=False))
        replay(real, work, "the replay after promotion", plain, links=False)
    finally:
        sentvibe(real, "unmount", view)
    sentvibe(real, "verify")
    sentvibe(real, "remove", "--yes", "default")
    shutil.rmtree(work)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=[1, 3])
    parser.add_argument("--steps", type=int, default=150)
    args = parser.parse_args()
    os.umask(0o022)
    for seed in range(args.seeds[0], args.seeds[1] + 1):
        print(f"seed {seed}", file=sys.stderr, flush=True)
        run_seed(args.work.resolve() / str(seed), seed, args.steps)


if __name__ == "__main__":
    main()
