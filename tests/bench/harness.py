"""What the benchmarks share: a private mount namespace, generated projects, mounts and timing."""

import argparse
import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
WORDS = "static int return value buffer size error if else for while struct const char void".split()


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=SOURCE / "build", help="where sentvibe is")
    parser.add_argument("--dir", default="/var/tmp", help="a directory on the disk to measure")
    parser.add_argument("--rounds", type=int, default=5)
    return parser


@contextlib.contextmanager
def workspace(args, **packages):
    """A scratch directory, with its own HOME and state, in a mount namespace that ends with us.

    Each keyword is a program that must be installed, with _ for -, and its value the package.
    """
    if not (args.build / "sentvibe").exists():
        sys.exit(f"{args.build} has no sentvibe: build it, or name the place with --build")
    for program, package in packages.items():
        if not shutil.which(program.replace("_", "-"), path=SYSTEM_PATH):
            sys.exit(f"this benchmark needs the package {package}: install it")
    if "SENTVIBE_BENCH_INSIDE" not in os.environ:
        os.environ["SENTVIBE_BENCH_INSIDE"] = "1"
        flags = "-m" if os.geteuid() == 0 else "-Urm"
        os.execvp("unshare", ["unshare", flags, sys.executable, *sys.argv])
    work = Path(tempfile.mkdtemp(prefix="sv-bench.", dir=args.dir))
    (work / "home").mkdir()
    os.environ.update(
        PATH=f"{args.build.resolve()}:{SYSTEM_PATH}",
        HOME=str(work / "home"),
        SENTVIBE_STATE_DIR=str(work / "state"),
        LC_ALL="C",
    )
    try:
        yield work
    finally:
        run("rm", "-rf", "--one-file-system", work)


def run(*command, cwd=None):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, timeout=1800)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


def seconds(*command, cwd=None):
    """No timeout here: waiting with one polls, which rounds short times up."""
    start = time.perf_counter()
    subprocess.run([*map(str, command)], cwd=cwd, stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def generate(root, files, typical_size=4000):
    """Text files with log-normal sizes, twenty to a directory."""
    rng = random.Random(files)
    text = "\n".join(" ".join(rng.choices(WORDS, k=8)) for _ in range(20000)).encode()
    for i in range(files):
        directory = root / f"part{i // 1000}" / f"dir{i // 20 % 50}"
        if i % 20 == 0:
            directory.mkdir(parents=True)
        size = min(int(rng.lognormvariate(0, 1) * typical_size), 200000)
        start = rng.randrange(len(text) - size)
        (directory / f"file{i}.txt").write_bytes(text[start:start + size])


def commit_all(root):
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0",
           "-c", "core.compression=1", "-c", "core.bigFileThreshold=1"]
    run("git", "init", "-q", cwd=root)
    # An index as new as its files makes git read them all.
    time.sleep(1.1)
    run(*git, "add", "-A", cwd=root)
    run(*git, "commit", "-qm", "Start", cwd=root)
    run("git", "status", cwd=root)


@contextlib.contextmanager
def sentvibe_view(project, point, keep=False):
    point.mkdir(exist_ok=True)
    run("sentvibe", "-C", project, "mount", point)
    try:
        yield point
    finally:
        run("sentvibe", "-C", project, "unmount", point)
        if not keep:
            shutil.rmtree(os.environ["SENTVIBE_STATE_DIR"])


def status(project):
    return json.loads(run("sentvibe", "-C", project, "status", "--json"))


def print_table(head, rows):
    for row in (head, ["---"] * len(head), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
