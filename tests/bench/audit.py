#!/usr/bin/env python3
"""How fast verify, replay and export get through records, and whether their memory grows with them.

The same files are overwritten through a real mount until the journal has each number of records.
"""

import json
import os
import shutil
import statistics

import harness


def overwrite(view, files, writes):
    block = bytes(range(32, 127)).ljust(128, b"\n")
    for i in range(files):
        fd = os.open(view / f"file{i}", os.O_WRONLY | os.O_CREAT)
        for turn in range(writes // files):
            os.pwrite(fd, b"%08d" % turn + block[8:], turn % 4 * len(block))
        os.close(fd)


def measure(work, rounds, *arguments):
    """The median time, and the peak memory in MiB. A child of Python would inherit its peak."""
    times = []
    for _ in range(rounds):
        shutil.rmtree(work / "out", ignore_errors=True)
        times.append(harness.seconds("time", "-f", "%M", "-o", work / "peak", "sentvibe", *arguments))
    return statistics.median(times), int((work / "peak").read_text()) / 1024


def main():
    parser = harness.arguments(__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--records", type=int, nargs="+", default=[200_000, 1_000_000])
    args = parser.parse_args()
    rows = []
    with harness.workspace(args, time="time") as work:
        project, bundle, out = work / "project", work / "bundle", work / "out"
        project.mkdir()
        os.environ["TMPDIR"] = str(work)
        commands = {
            "verify": ["verify"],
            "replay DIR": ["replay", out],
            "export FILE": ["export", bundle],
            "verify BUNDLE": ["verify", bundle],
            "replay --from BUNDLE DIR": ["replay", "--from", bundle, out],
        }
        records = 0
        for wanted in sorted(args.records):
            with harness.sentvibe_view(project, work / "view", keep=True) as view:
                overwrite(view, args.files, wanted - records)
            records = json.loads(harness.run("sentvibe", "-C", project, "verify", "--json"))["records"]
            for name, words in commands.items():
                taken, peak = measure(work, args.rounds, "-C", project, *words)
                rows.append([f"`{name}`", f"{records:,}", f"{taken:.2f} s",
                             f"{round(records / taken, -3):,.0f}", f"{peak:.1f} MiB"])
    harness.print_table(["command", "records", "time", "records a second", "peak memory"], rows)


if __name__ == "__main__":
    main()
