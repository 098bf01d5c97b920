#!/usr/bin/env python3
"""`serve` under concurrent clients, with the `sentvibe` that is on PATH, or else in build/.

Every answer is held against docs/openapi.yaml and against what that very request must give. It
fails if one is wrong or lost, or if the server keeps a descriptor or grows.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).resolve().parent.parent))
from http_client import BOXES, Server, equal, wait_until  # noqa: E402

SAMPLE_SECONDS = 5
MAX_GROWTH_KIB = 4096


class Visitor:
    """One client on one connection. The first to write makes its own sandbox."""

    def __init__(self, client, number):
        self.client, self.number = client, number
        self.connection = client.server.connect()
        self.times, self.busy = defaultdict(list), 0

    def ask(self, method, route, body=None, status=200, **query):
        while True:
            request = self.client.send(method, route, body, connection=self.connection, **query)
            document = request.read()
            if request.status != 429:
                assert request.status == status, document
                return document
            self.busy += 1
            time.sleep(int(request.headers["Retry-After"]))

    def health(self, _):
        equal(self.ask("GET", "/api/sandbox/status")["status"], "ok")

    def diff(self, _):
        file, = self.ask("GET", BOXES + "/shared/diff")["files"]
        equal(file["hunks"][0]["lines"][self.number]["text"], f"line {self.number}")

    def run(self, mark):
        equal(self.ask("POST", "/api/sandbox/run", {"language": "sh", "code": f"echo {mark}"})["output"], mark + "\n")

    def journal(self, _):
        equal(self.ask("GET", BOXES + "/shared/journal", op="create")["records"][0]["path"], "shared.md")

    def error(self, mark):
        assert mark in self.ask("GET", f"{BOXES}/{mark}", status=404)["error"]["message"]

    def validate(self, mark):
        body = {"language": "sh", "code": "read a; echo $a", "cases": [{"input": mark + "\n", "expected": mark}]}
        equal(self.ask("POST", "/api/sandbox/validate", body)["testResults"][0]["actual"], mark + "\n")

    def code(self, mark):
        box = f"{BOXES}/own{self.number}"
        verdict = self.ask("POST", box + "/code", {"code": mark + "\n", "path": "own.md"})
        diff = self.ask("GET", box + "/diff", candidate=verdict["candidate"])
        equal((verdict["outcome"], diff["files"][0]["hunks"][0]["lines"][0]["text"]), ("held", mark))

    def visit(self, goes_on):
        kinds = (self.health, self.diff, self.run, self.journal, self.error, self.validate, self.code)
        for count in itertools.takewhile(goes_on, itertools.count()):
            kind, start = kinds[(self.number + count) % len(kinds)], time.monotonic()
            kind(f"m{self.number}x{count}")
            self.times[kind.__name__].append(time.monotonic() - start)
        self.connection.close()


def watch(server, futures, start):
    """Returns the resident memory at each sample."""
    print("seconds  resident KiB  descriptors")
    samples = []
    while True:
        finished = not wait(futures, SAMPLE_SECONDS).not_done
        samples.append(server.resident_kib())
        print(f"{time.monotonic() - start:7.0f}  {samples[-1]:12}  {server.descriptors():11}")
        if finished:
            return samples


def report(visitors):
    print("\nkind      answers  median ms  slowest ms")
    for kind in sorted({kind for visitor in visitors for kind in visitor.times}):
        times = [1000 * seconds for visitor in visitors for seconds in visitor.times[kind]]
        print(f"{kind:8}  {len(times):7}  {median(times):9.0f}  {max(times):10.0f}")
    print(f"\nall right; {sum(visitor.busy for visitor in visitors)} were told to wait, and asked again")


def measure(options):
    Path(".sentvibe").mkdir()
    Path(".sentvibe/config.json").write_text(json.dumps({"autoPromote": False}))
    with Server() as server:
        agent, descriptors = server.client(), server.descriptors()
        text = "".join(f"line {number}\n" for number in range(options.clients))
        agent.post(BOXES + "/shared/code", {"code": text, "path": "shared.md"})
        visitors = [Visitor(agent, number) for number in range(options.clients)]
        start = time.monotonic()

        def goes_on(count):
            return count < options.requests if options.requests else time.monotonic() < start + options.seconds

        with ThreadPoolExecutor(options.clients) as pool:
            futures = [pool.submit(visitor.visit, goes_on) for visitor in visitors]
            samples = watch(server, futures, start)
        for future in futures:
            future.result()
        wait_until(lambda: server.descriptors() <= descriptors)
        assert options.requests or max(samples) - samples[0] <= MAX_GROWTH_KIB, "the server grew"
        report(visitors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--requests", type=int, help="so many for each client, however long that takes")
    options = parser.parse_args()
    os.environ["PATH"] += f":{Path(__file__).resolve().parents[2]}/build"
    with tempfile.TemporaryDirectory(prefix="sv.") as work:
        for name in "project", "home":
            Path(work, name).mkdir()
        os.environ.update(SENTVIBE_STATE_DIR=f"{work}/state", HOME=f"{work}/home", XDG_CONFIG_HOME=f"{work}/home")
        os.chdir(f"{work}/project")
        measure(options)


if __name__ == "__main__":
    main()
