#!/usr/bin/env python3
"""Starting and ending `sentvibe run --no-gate -- true`, beside bubblewrap over fuse-overlayfs.

The other side mounts one overlay, runs `true` in the same namespaces with a read-only host, and
unmounts. Each round runs every case in turn; the table gives medians. It fails above 3 times.
"""

import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from unittest import mock

import harness
from harness import run, seconds

MOST_RATIO = 3
SENTVIBE = ("sentvibe", "run", "--no-gate", "--", "true")
FILL_CACHE = """
import os, sys
for i in range(int(sys.argv[1])):
    os.makedirs(os.path.expanduser(f"~/.cache/{i // 50}"), exist_ok=True)
    with open(os.path.expanduser(f"~/.cache/{i // 50}/{i}"), "w") as file:
        file.write("x" * 2000)
"""


def bubblewrap(work, project):
    upper, scratch, point = (work / name for name in ("upper", "scratch", "point"))
    for directory in upper, scratch, point:
        directory.mkdir(exist_ok=True)
    total = seconds("fuse-overlayfs", "-o", f"lowerdir={project},upperdir={upper},workdir={scratch}",
                    point)
    try:
        total += seconds("bwrap", "--unshare-user", "--unshare-pid", "--unshare-ipc",
                         "--die-with-parent", "--new-session", "--ro-bind", "/", "/",
                         "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/run",
                         "--bind", point, project, "--chdir", project, "true")
    finally:
        total += seconds("umount", point)
    return total


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--files", type=int, default=2000, help="in the project")
    parser.add_argument("--cache", type=int, default=20000, help="files in the full home")
    parser.set_defaults(rounds=21)
    args = parser.parse_args()
    with harness.workspace(args, fuse_overlayfs="fuse-overlayfs", bwrap="bubblewrap") as work:
        project = work / "project"
        harness.generate(project, args.files)
        harness.commit_all(project)
        run(*SENTVIBE, cwd=project)
        run("sentvibe", "run", "-s", "full", "--no-gate", "--", "python3", "-c", FILL_CACHE,
            args.cache, cwd=project)
        fresh = Path(os.environ["SENTVIBE_STATE_DIR"] + ".fresh")
        os.sync()
        times = defaultdict(list)
        for _ in range(args.rounds):
            times["bubblewrap and fuse-overlayfs"].append(bubblewrap(work, project))
            with mock.patch.dict(os.environ, SENTVIBE_STATE_DIR=str(fresh)):
                times["a project's first run"].append(seconds(*SENTVIBE, cwd=project))
            times["a later run"].append(seconds(*SENTVIBE, cwd=project))
            times[f"with {args.cache:,} files written to the home"].append(
                seconds("sentvibe", "-s", "full", *SENTVIBE[1:], cwd=project))
            shutil.rmtree(fresh)
    medians = {name: median(values) for name, values in times.items()}
    base, first, later, _ = medians.values()
    harness.print_table(("case", "ms", "ratio"), [
        (name, f"{value * 1000:.1f}", f"{value / base:.2f}") for name, value in medians.items()])
    if max(first, later) > MOST_RATIO * base:
        sys.exit(f"a run takes over {MOST_RATIO} times as long")


if __name__ == "__main__":
    main()
