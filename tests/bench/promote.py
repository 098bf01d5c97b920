#!/usr/bin/env python3
"""What a promotion costs: many new files beside `cp -a` and `sync`, and a few in a large project.

Each verdict is bound beforehand, so no scoring is timed.
"""

import os
import subprocess
from statistics import median

import harness
from harness import run, seconds

PROMOTE = ("promote", "--yes", "--force", "--reason", "benchmark")
SMALL_PROJECT, CHANGED = 100, 10


def bind(project):
    """`score` exits with 1 for a change that would be held."""
    done = subprocess.run(["sentvibe", "-C", project, "score"], capture_output=True, timeout=1800)
    if done.returncode > 1:
        raise SystemExit(done.stderr.decode(errors="replace"))
    os.sync()


def new_files(work, files, rounds):
    """Nothing is deleted between rounds: ext4 is slow to reuse an inode that it has just freed."""
    source = work / "source"
    harness.generate(source, files, typical_size=1000)
    times = {"copy": [], "promote": []}
    for turn in range(rounds):
        project, copy = work / f"project{turn}", work / f"copy{turn}"
        project.mkdir()
        with harness.sentvibe_view(project, work / "view", keep=True) as view:
            run("cp", "-a", f"{source}/.", view)
        bind(project)
        commands = {"copy": ("sh", "-c", 'cp -a "$0" "$1" && sync', source, copy),
                    "promote": ("sentvibe", "-C", project, *PROMOTE)}
        for name in sorted(commands, reverse=turn % 2):
            times[name].append(seconds(*commands[name]))
            os.sync()
        run("diff", "-r", source, project)
    return median(times["copy"]), median(times["promote"])


def few_files(project, turn):
    """The time to promote a small change, and that of a stat walk alone."""
    names = [f"part0/dir0/file{i}.txt" for i in range(CHANGED)]
    run("sentvibe", "-C", project, "run", "--no-gate", "--",
        "sh", "-c", f'echo "turn {turn}" | tee -a "$@"', "sh", *names, cwd=project)
    bind(project)
    taken = seconds("sentvibe", "-C", project, *PROMOTE)
    assert all((project / name).read_text().endswith(f"turn {turn}\n") for name in names)
    return taken, seconds("find", project, "-size", "+1G")


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--files", type=int, default=10000, help="how many to promote at once")
    parser.add_argument("--project", type=int, default=25000, help="the large project's files")
    args = parser.parse_args()
    with harness.workspace(args) as work:
        copy, promote = new_files(work, args.files, args.rounds)
        harness.print_table(
            ["new files", "`cp -a` and `sync`", "`promote`", "ratio"],
            [[f"{args.files:,}", f"{copy:.2f} s", f"{promote:.2f} s", f"{promote / copy:.2f}"]])
        print()

        times = {SMALL_PROJECT: [], args.project: []}
        for size in times:
            harness.generate(work / f"size{size}", size, typical_size=1000)
        for turn in range(args.rounds):
            for size, taken in times.items():
                taken.append(few_files(work / f"size{size}", turn))
        harness.print_table(
            ["files in the project", f"`promote` of {CHANGED} files", "a stat walk by `find`"],
            [[f"{size:,}", *(f"{median(column) * 1000:.0f} ms" for column in zip(*taken))]
             for size, taken in times.items()])


if __name__ == "__main__":
    main()
