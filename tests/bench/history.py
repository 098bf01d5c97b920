#!/usr/bin/env python3
"""What a long history adds to the answer for an unchanged candidate, and to `history` itself."""

import json
import statistics

import harness
import score

SAMPLES = 21


def medians(project, *command):
    times = [score.measure("sentvibe", *command, cwd=project)[:2] for _ in range(SAMPLES)]
    return [statistics.median(column) for column in zip(*times)]


def total(project):
    return json.loads(harness.run("sentvibe", "history", "-n", 1, "--json", cwd=project))["total"]


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--submissions", type=int, default=1000)
    args = parser.parse_args()
    rows = []
    with harness.workspace(args) as work:
        project = work / "project"
        score.make_project(project, 1000)
        score.edit(project, score.EDIT, 1)
        score.score(project, reused=False)
        for length in (1, args.submissions):
            for _ in range(length - total(project)):
                score.score(project, reused=True)
            times = medians(project, "score", "--json") + medians(project, "history")
            rows.append([length, *(f"{time:.0f}" for time in times)])
    harness.print_table(["submissions", "`score`, ms", "its CPU", "`history`, ms", "its CPU"], rows)


if __name__ == "__main__":
    main()
