#!/usr/bin/env python3
"""What scoring costs beyond the project's own commands, beside `git status` on the same tree."""

import json
import resource
import statistics
import subprocess
import sys
import time

import harness

CHANGED = 10
SUITE = """for file in part0/dir0/lib*.sh; do . "./$file"; done
is() { if [ "$2" = "$3" ]; then echo "PASS: $1"; else echo "FAIL: $1"; fi; }
is old "$(old)" 0
"""
# A function in each of nine files, and its test in the tenth: each file needs a run as its witness.
EDIT = """for n in $(seq %d); do
    echo "new$n() {{ echo {0}; }}" >>part0/dir0/lib$n.sh
    echo "is new$n \\"\\$(new$n)\\" {0}" >>tests/all.sh
done""" % (CHANGED - 1)
PROSE = 'for n in $(seq %d); do echo "Note {0}." >"notes$n.md"; done' % CHANGED


def make_project(project, files):
    harness.generate(project, files)
    (project / "tests").mkdir()
    (project / "tests/all.sh").write_text(SUITE)
    for n in range(1, CHANGED):
        (project / f"part0/dir0/lib{n}.sh").write_text("old() { echo 0; }\n")
    (project / ".gitignore").write_text("*.log\n/out/\n")
    (project / ".sentvibe").mkdir()
    (project / ".sentvibe/config.json").write_text('{"checks": {"unit": "sh tests/all.sh"}}\n')
    harness.commit_all(project)


def measure(*command, cwd):
    """Wall and CPU milliseconds, and the output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True)
    wall = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1:
        sys.exit(f"{command} failed:\n{done.stderr.decode(errors='replace')}")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return 1000 * wall, 1000 * cpu, done.stdout


def score(project, reused):
    wall, cpu, output = measure("sentvibe", "score", "--json", cwd=project)
    report = json.loads(output)
    if report["reused"] != reused or report["score"] < 95:
        sys.exit(f"this is not the case to be measured:\n{report}")
    return wall, cpu, report["runs"], report["runsMs"]


def edit(project, script, number):
    harness.run("sentvibe", "discard", "--yes", cwd=project)
    harness.run("sentvibe", "run", "--no-gate", "--", "sh", "-ec", script.format(number),
                cwd=project)


def one_round(project, number):
    edit(project, PROSE, number)
    prose = score(project, reused=False)
    edit(project, EDIT, number)
    return {
        "git status": measure("git", "status", "--porcelain", cwd=project)[:2] + (0, 0),
        "the suite, once": measure("sh", "tests/all.sh", cwd=project)[:2] + (0, 0),
        "ten source files": score(project, reused=False),
        "unchanged candidate": score(project, reused=True),
        "ten prose files": prose,
    }


def summarize(rounds, case):
    medians = [statistics.median(r[case][i] for r in rounds) for i in range(4)]
    beyond = [r[case][0] - r[case][3] for r in rounds]
    ratio = statistics.median(ms / r["git status"][0] for ms, r in zip(beyond, rounds))
    return [f"{number:.0f}" for number in medians + [statistics.median(beyond)]] + [f"{ratio:.1f}"]


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[500, 25000])
    args = parser.parse_args()
    rows = []
    with harness.workspace(args) as work:
        for files in args.files:
            project = work / f"project{files}"
            make_project(project, files)
            harness.run("sentvibe", "run", "--no-gate", "--", "true", cwd=project)
            # The first learns the conventions and runs the base.
            rounds = [one_round(project, number) for number in range(1, args.rounds + 2)][1:]
            for case in rounds[0]:
                rows.append([f"{files:,}", case] + summarize(rounds, case))
    harness.print_table(["files", "case", "ms", "CPU ms", "runs", "their ms", "ms beyond them",
                         "times git status"], rows)


if __name__ == "__main__":
    main()
