"""What must hold. Each check reports under its name in CHECKS."""
import collections
import shutil
import statistics
import time

import processes
from ledger import NEEDS_APPROVAL, give_up, marks_in
from world import AGENTS, SHARED, TIME_LIMIT

CHECKS = {
    "person": "no edit by the person is lost",
    "writes": "no acknowledged write is lost",
    "landings": "the real tree holds nothing untested or broken that the person did not approve",
    "verdicts": "each promotion was recorded with 95 or more, or with the person's approval",
    "verify": "every journal verifies",
    "replay": "every journal replays to its view",
    "memory": "memory stays flat",
    "descriptors": "descriptors stay flat",
    "health": "nothing crashes, hangs or fails unless it was killed",
    "coverage": "enough happened",
}
# The least for each minute. Those of 1 or more must happen in any run, however short.
QUOTAS = {"servers killed": 1, "gates killed": 1, "promotions killed": 1,
          "automatic promotions": 4, "holds": 4, "merges": 1, "edits by the person": 15,
          "acknowledged writes": 100, "replays": 2, "commits": 0.9, "conflicts": 0.5,
          "approvals": 0.5, "resolve": 0.5, "reject": 0.3, "undo": 0.3}
# What a process may gain from the second quarter of its life to the last.
GROWTH = {"memory": 1024, "descriptors": 6}
# In its first seconds it may still be loading libraries, and may gain this many times as much.
YOUTH_SECONDS, YOUTH_FACTOR = 30, 4


def lasting(world, look):
    """What look() finds every time. Trees are read while gates work, and a fault stays."""
    found = look()
    for pause in (0.05, 0.2, 0.5, 1):
        if found:
            time.sleep(pause)
            world.sentvibe("jailed", "status")  # finishes a promotion that was killed
            found = [item for item in look() if item in found]
    return found


def report_lost(world, check, edits):
    for edit in edits:
        world.fail(check, f"{edit.mark}, which {edit.author} wrote, is gone from {edit.path}")
    give_up(edits)


def check_person(world):
    report_lost(world, "person", lasting(world, lambda: world.ledger.missing("person",
                                                                             world.files())))
    for edit in lasting(world, lambda: [edit for edit in real_edits(world) if edit.deleted]):
        world.fail("person", f"{edit.path}, which the person deleted, is back")
        edit.deleted = False


def real_edits(world):
    return world.ledger.find(marks_in("".join(
        text for path, text in world.files().items() if not path.startswith("tests/"))))


def check_marks(world, sandbox, paths=None):
    def look():
        if paths is None:
            view = sandbox.call("tree")
        else:
            view = {path: sandbox.call("read", path) or "" for path in paths}
        return world.ledger.missing(sandbox.name, view, world.files(), paths=paths)

    report_lost(world, "writes", lasting(world, look))


def is_between(found, old, new):
    """A write that got no answer may have been done in part."""
    size = len(found)
    return min(len(old), len(new)) <= size <= max(len(old), len(new)) and all(
        byte in pair for byte, *pair in zip(found, old.ljust(size, "\0"), new.ljust(size, "\0")))


def check_outputs(world, sandbox):
    if sandbox.unsure:
        path, new = sandbox.unsure
        found = sandbox.call("read", path) or ""
        if is_between(found, sandbox.outputs.get(path, ""), new):
            sandbox.outputs[path] = found
        sandbox.unsure = None
        world.counts["writes cut short by a kill"] += 1
    for path, wanted in sandbox.outputs.items():
        found = sandbox.call("read", path) or ""
        if found != wanted:
            world.fail("writes", f"{path} in {sandbox.name} is not as it was written")
            sandbox.outputs[path] = found


def check_landings(world):
    """A bad change counts even if it is there for a moment. A test may land just after its code."""
    def untested():
        return [edit for edit in real_edits(world) if edit.test and not edit.approved
                and not (world.real / edit.test).exists()]

    approved = {edit.mark for edit in list(world.ledger.edits.values()) if edit.approved}
    bad = [edit for edit in real_edits(world) if edit.kind in NEEDS_APPROVAL
           and not edit.approved and edit.mark not in approved]
    for edit in bad + lasting(world, untested):
        world.fail("landings", f"{edit.mark} in {edit.path} ({edit.kind}) landed by itself")
        edit.approved = True


def check_verdicts(world, sandboxes):
    """Also counts what the journals say has happened."""
    counts = collections.Counter()
    for name in (sandbox.name for sandbox in sandboxes):
        for record in world.records(name, "promote"):
            automatic = record["how"] == "automatic"
            counts["automatic promotions" if automatic else "approvals"] += 1
            counts[f"promotions from {name}"] += 1
            counts["merges"] += any(change.get("merged") for change in record["changes"])
            if record["score"] < (95 if automatic else 70) or not (
                    automatic or record["candidate"] in world.ledger.approved_candidates):
                world.fail("verdicts", f"record {record['seq']} of {name}: {record['how']}, "
                           f"with {record['score']}")
        outcomes = [record["outcome"] for record in world.records(name, "submit")]
        counts.update(submissions=len(outcomes), holds=outcomes.count("held"),
                      conflicts=outcomes.count("conflict"))
        counts.update({word: len(world.records(name, word))
                       for word in ("resolve", "reject", "undo")})
    for key, count in counts.items():
        world.counts[key] = max(world.counts[key], count)


def check_verify(world, sandbox):
    done = sandbox.sentvibe("verify")
    if done.returncode:
        world.fail("verify", f"{sandbox.name}: {done.stdout}{done.stderr}")


def check_replay(world, sandbox):
    """The journal, replayed into an empty directory and laid over the real tree, is the view.

    A replay also writes what has landed, so a path that others have changed or deleted since then
    is compared only while it is pending.
    """
    def look():
        copy = world.top / "replayed"
        shutil.rmtree(copy, ignore_errors=True)
        done = sandbox.sentvibe("replay", *sandbox.replay_options, str(copy))
        if done.returncode:
            return [done.stderr]
        pending = {change["path"]: change["kind"] for change in sandbox.status()["changes"]}
        replayed, real, view = world.files(copy), world.files(), sandbox.call("tree")
        moved_on = {*SHARED, *(edit.path for edit in list(world.ledger.edits.values())
                               if edit.deleted)} - set(pending)
        wanted = {path: text for path, text in real.items() if path not in pending} | replayed
        return [path for path in sorted((wanted.keys() | view.keys()) - moved_on)
                if wanted.get(path) != view.get(path)]

    for path in lasting(world, look):
        world.fail("replay", f"{sandbox.name} differs at {path}")
    world.counts["replays"] += 1


def audit(world, sandbox):
    with sandbox.working():
        check_outputs(world, sandbox)
        check_marks(world, sandbox)
        check_verify(world, sandbox)
        check_replay(world, sandbox)


def shortfalls(world):
    minutes = world.options.seconds / 60
    quotas = {**QUOTAS, **{f"promotions from {name}": 0.9 for name in AGENTS}}
    least = {key: max(int(rate * minutes), rate >= 1) for key, rate in quotas.items()}
    return [f"{world.counts[key]} {key}, of at least {int(count)}"
            for key, count in least.items() if world.counts[key] < count]


def span(samples):
    return samples[-1][0] - samples[0][0]


class Meter:
    """Samples the processor time of the whole soak, and the footprint of each SentVibe process."""

    name = "meter"

    def __init__(self, world, sandboxes):
        self.world, self.sandboxes = world, sandboxes
        self.samples = collections.defaultdict(list)
        self.roles = {}
        self.named = -1e9

    def name_processes(self):
        self.named = self.world.elapsed()
        for sandbox in self.sandboxes:
            status = sandbox.status()
            self.roles[status["pid"]] = f"server ({sandbox.name})"
            self.roles[(status["gate"] or {}).get("pid")] = f"gate ({sandbox.name})"

    def step(self):
        family = processes.family(self.world.root)
        self.world.cpu = sum(process.cpu for process in family)
        for process in family:
            footprint = process.name == "sentvibe" and processes.footprint(process.pid,
                                                                           self.world.real)
            if footprint:
                self.samples[process.pid, process.born].append((self.world.elapsed(), *footprint))
        if self.world.elapsed() - self.named > max(1, self.world.options.seconds / 5):
            self.name_processes()
        return min(1, max(0.2, self.world.options.seconds / 25))

    def veterans(self):
        """Those that lived for over a third of the run, and longer than one command may take."""
        least = self.world.options.seconds / 3
        return [(self.roles.get(pid, "other"), samples)
                for (pid, _), samples in list(self.samples.items()) if len(samples) >= 8
                and span(samples) > (least if pid in self.roles else max(least, TIME_LIMIT))]

    def shortfalls(self):
        roles = {role.split()[0] for role, _ in self.veterans()}
        return [f"no {role} lived long enough" for role in ("server", "gate") if role not in roles]

    def judge(self):
        """Returns a line of figures for each veteran."""
        lines = []
        for role, samples in sorted(self.veterans()):
            quarter = len(samples) // 4
            line = f"{role}, {span(samples):.0f} s:"
            factor = YOUTH_FACTOR if span(samples) < YOUTH_SECONDS else 1
            for column, (check, allowed) in enumerate(GROWTH.items(), 1):
                early, late = (statistics.median_low(sample[column] for sample in part)
                               for part in (samples[quarter:2 * quarter], samples[-quarter:]))
                line += f" {early} to {late} {'KiB,' if check == 'memory' else check}"
                if late - early > allowed * factor and \
                        not (check == "memory" and self.world.sanitized):
                    self.world.fail(check, f"{role} went from {early} to {late}")
            lines.append(line)
        return lines
