#!/usr/bin/env python3
"""Everyday work in the view, beside a plain directory, kernel overlayfs and fuse-overlayfs.

Each round mounts each filesystem afresh, in turn, and runs every workload. The table gives ratios
of medians. A last, untimed round counts FUSE requests, where perf and the kernel can.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

import harness
from harness import run

GREP = "grep -rl --exclude-dir=.git 'no such text' . || test $? = 1"
# Name, command, runs in a round, and the most time over native that is aimed for.
WORKLOADS = [
    ("`git status`, first", "git status", 1, 2),
    ("`git status`, steady", "git status", 5, 1.15),
    ("`grep -r`, first", GREP, 1, 4.5),
    ("`grep -r`, steady", GREP, 3, 2.5),
    ("C build", "make -C src -j$(nproc)", 1, 1.1),
    ("untar 2,000 small files", "mkdir out && tar -C out --no-same-owner -xf ../small.tar", 1, 3.5),
    ("`rm -rf` of them", "rm -rf out", 1, 2.5),
    ("256 MiB write", "dd if=/dev/zero of=big bs=1M count=256", 1, 2.5),
    ("4 KiB appends", "dd if=/dev/zero of=log bs=4k count=16384 oflag=append conv=notrunc", 1, 6),
]


def make_project(work, files):
    project = work / "project"
    harness.generate(project, files)
    (project / "src").mkdir()
    for i in range(24):
        body = "".join(f"int f{i}_{k}(int *v) {{ int s = 0; for (int j = 0; j < {k}; j++) "
                       f"s += v[j] * j; return printf(\"%d\", s); }}\n" for k in range(25))
        (project / f"src/unit{i}.c").write_text('#include <stdio.h>\n#include "shared.h"\n' + body)
    (project / "src/shared.h").write_text("#include <stdlib.h>\n")
    (project / "src/main.c").write_text("int main(void) { return 0; }\n")
    (project / "src/Makefile").write_text("CFLAGS = -O2\nmain: $(patsubst %.c,%.o,$(wildcard *.c))\n")
    harness.commit_all(project)
    harness.generate(work / "small", 2000)
    run("tar", "-C", work / "small", "-cf", work / "small.tar", ".")
    return project


@contextlib.contextmanager
def native(project, _point):
    yield project
    run("git", "clean", "-qfd", cwd=project)


def overlay(*command):
    @contextlib.contextmanager
    def mounted(project, point):
        upper, scratch = point.with_name("upper"), point.with_name("scratch")
        for directory in (point, upper, scratch):
            directory.mkdir(exist_ok=True)
        run(*command, "-o", f"lowerdir={project},upperdir={upper},workdir={scratch}", point)
        try:
            yield point
        finally:
            run("umount", point)
            run("rm", "-rf", upper, scratch)

    return mounted


FILESYSTEMS = {
    "native": native,
    "kernel overlayfs": overlay("mount", "-t", "overlay", "overlay"),
    "fuse-overlayfs": overlay("fuse-overlayfs"),
    "SentVibe": harness.sentvibe_view,
}


def timed(command, where):
    return harness.seconds("sh", "-c", command, cwd=where)


def requests(command, where):
    perf = ["perf", "stat", "-x,", "-e", "fuse:fuse_request_send", "-a", "--", "sh", "-c", command]
    done = subprocess.run(perf, cwd=where, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    counts = [line.split(",")[0] for line in done.stderr.splitlines() if ",fuse:" in line]
    return int(counts[0]) if counts and counts[0].isdigit() else None


def one_round(project, names, measure, results):
    for name in names:
        with FILESYSTEMS[name](project, project.with_name("mnt")) as where:
            os.sync()
            time.sleep(2)
            for workload, command, runs, _ in WORKLOADS:
                results[workload, name] += [measure(command, where) for _ in range(runs)]
                os.sync()


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--files", type=int, default=25000)
    args = parser.parse_args()
    times, counts = defaultdict(list), defaultdict(list)
    names = list(FILESYSTEMS)
    with harness.workspace(args, fuse_overlayfs="fuse-overlayfs") as work:
        project = make_project(work, args.files)
        for i in range(args.rounds):
            print(f"round {i + 1} of {args.rounds}", file=sys.stderr)
            one_round(project, names[i % 4:] + names[:i % 4], timed, times)
        if shutil.which("perf"):
            subprocess.run(["mount", "-t", "tracefs", "none", "/sys/kernel/tracing"], capture_output=True)
            if requests("true", work) is not None:
                one_round(project, names[2:], requests, counts)

    rows = []
    for workload, _, _, target in WORKLOADS:
        base = median(times[workload, "native"])
        ratios = [f"{median(times[workload, name]) / base:.2f}" for name in names[1:]]
        sent = " / ".join(f"{min(counts[workload, name]):,}" for name in names[2:] if counts[workload, name])
        rows.append([workload, f"{base * 1000:.0f} ms", *ratios, target, sent or "not counted"])
    harness.print_table(["workload", *names, "aim", "requests: fuse-overlayfs / SentVibe"], rows)


if __name__ == "__main__":
    main()
