#!/usr/bin/env python3
"""How the view starts, grows and idles: a project and its journal at one size and at ten times that.

Everything runs with at most 1,024 descriptors.
"""

import os
import resource
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

import harness
from harness import run, seconds, sentvibe_view

FILES, RECORDS = 25000, 100000
SAMPLE = 2000


def proc_field(pid, name):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith(name + ":")).split()[1])


def cpu_nanoseconds(pid):
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def mount_seconds(project, point, rounds, fresh):
    times = []
    for _ in range(rounds):
        times.append(seconds("sentvibe", "-C", project, "mount", point))
        run("sentvibe", "-C", project, "unmount")
        if fresh:
            run("sentvibe", "-C", project, "remove", "--yes", "default")
    return median(times)


def fill_journal(view, records):
    """A build's worth: a hundred records for each new file."""
    (view / "built").mkdir()
    for i in range(records // 100):
        fd = os.open(view / f"built/{i}", os.O_WRONLY | os.O_CREAT)
        for _ in range(99):
            os.write(fd, b"a line of output\n")
        os.close(fd)


def operation_seconds(view, turn):
    """The time to read a real file, append to it, and make, move and remove another."""
    paths = [f"{view}/part{i // 1000}/dir{i // 20 % 50}/file{i}.txt"
             for i in range(turn * SAMPLE, (turn + 1) * SAMPLE)]
    start = time.perf_counter()
    for path in paths:
        with open(path, "r+b", buffering=0) as file:
            file.read()
            file.write(b"x")
        os.close(os.open(path + ".new", os.O_WRONLY | os.O_CREAT))
        os.rename(path + ".new", path + ".old")
        os.unlink(path + ".old")
    return (time.perf_counter() - start) / SAMPLE


def outside_edit_seconds(project, view):
    delays = []
    for i in range(200):
        text = str(i).encode()
        (project / "draft").write_bytes(text)
        os.rename(project / "draft", project / "edited")
        start = time.perf_counter()
        while not (view / "edited").exists() or (view / "edited").read_bytes() != text:
            pass
        delays.append(time.perf_counter() - start)
    return max(delays)


def slowest_read_during(command, view):
    slow = subprocess.Popen(["sh", "-c", command], cwd=view)
    start, worst = time.perf_counter(), 0
    while slow.poll() is None:
        before = time.perf_counter()
        (view / "part20/dir0/file20000.txt").read_bytes()
        worst = max(worst, time.perf_counter() - before)
    assert slow.returncode == 0
    return f"{worst * 1000:.0f} ms, of its {(time.perf_counter() - start) * 1000:.0f} ms"


def small_only(project, view, pid, results):
    results["slowest of 200 outside edits to show"] = f"{outside_edit_seconds(project, view) * 1000:.1f} ms"
    run("dd", "if=/dev/urandom", f"of={project}/large", "bs=1M", "count=1024", "conv=fsync")
    results["slowest read during a 1 GiB copy-up"] = slowest_read_during("echo x >>large", view)
    results["slowest read during its `fsync`"] = slowest_read_during("sync large", view)
    time.sleep(0.5)
    before = cpu_nanoseconds(pid)
    time.sleep(3)
    results["server's CPU time in 3 idle seconds"] = f"{(cpu_nanoseconds(pid) - before) / 1e6:.1f} ms"


def measure(work, scale, rounds):
    project, point = work / f"project{scale}", work / "mnt"
    point.mkdir(exist_ok=True)
    harness.generate(project, FILES * scale, typical_size=300)
    os.sync()
    results = {"a new sandbox is ready in": f"{mount_seconds(project, point, rounds * 3, True) * 1000:.0f} ms"}
    with sentvibe_view(project, point, keep=True) as view:
        fill_journal(view, RECORDS * scale)
    results["it reopens in"] = f"{mount_seconds(project, point, rounds, False) * 1000:.0f} ms"
    with sentvibe_view(project, point) as view:
        pid = harness.status(project)["pid"]
        known = len(run("find", view, "-printf", "%s\n").splitlines())
        each = median(operation_seconds(view, turn) for turn in range(min(rounds, 10)))
        results["read, append, create, rename and unlink"] = f"{each * 1e6:.0f} µs"
        peak, allowed = proc_field(pid, "VmHWM") / 1024, 32 + known * 400 / 2**20
        results["server's peak memory"] = f"{peak:.0f} MiB (aim: under {allowed:.0f})"
        if scale == 1:
            small_only(project, view, pid, results)
    shutil.rmtree(project)
    return results


def main():
    args = harness.arguments(__doc__).parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    with harness.workspace(args) as work:
        small, large = (measure(work, scale, args.rounds) for scale in (1, 10))
    harness.print_table(["", *(f"{FILES * n:,} files, {RECORDS * n:,} records" for n in (1, 10))],
                        [[name, value, large.get(name, "")] for name, value in small.items()])


if __name__ == "__main__":
    main()
