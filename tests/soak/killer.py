"""Kills servers, gates and promotions, by process id."""
import os
import select
import signal
import threading
import time

from processes import LIBC, is_running, lock_holder, signaller

IN_CREATE = 0x100
PHASES = ("staging", "swapping", "committed", "completed", "reverted")


class Killer:
    """Each sandbox is spared for half of the run, so that a leak has time to show."""

    name = "killer"

    def __init__(self, world, sandboxes):
        self.world, self.sandboxes = world, sandboxes
        self.random = world.random(self.name)
        self.turns = 0

    def is_spared(self, index):
        return 0 <= self.world.elapsed() / self.world.options.seconds - index / 4 < 0.5

    def strike(self, pid, what, sandbox=None):
        with signaller(pid, self.world.root) as send:
            self.world.killed.add(pid)
            if sandbox:
                sandbox.hurt = True
            if send(signal.SIGKILL):
                self.world.say(f"killed {what} {pid}")
                self.world.counts[f"{what} killed"] += 1

    def kill_daemon(self, what):
        exposed = [box for index, box in enumerate(self.sandboxes) if not self.is_spared(index)]
        for sandbox in self.random.sample(exposed, len(exposed)):
            hands, status = sandbox.hands, sandbox.status()
            pid = status["pid"] if what == "servers" else (status["gate"] or {}).get("pid")
            # Often enough, in the middle of the agent's writes.
            deadline = time.monotonic() + self.random.choice((0, 2))
            while pid and not sandbox.unsure and time.monotonic() < deadline:
                time.sleep(0.002)
            with sandbox.changing:
                if pid and hands and sandbox.hands is hands and is_running(pid):
                    alone = what == "gates" and not status["gate"]["with"]
                    return self.strike(pid, what, None if alone else sandbox)

    def next_promoter(self, folder):
        """The process that is making a promotion's record, if one does soon."""
        events = LIBC.inotify_init1(os.O_CLOEXEC)
        try:
            LIBC.inotify_add_watch(events, bytes(folder), IN_CREATE)
            return select.select([events], [], [], 3)[0] and lock_holder(folder / "lock")
        finally:
            # Closing takes milliseconds, in which the promotion would be over.
            threading.Timer(1, os.close, [events]).start()

    def kill_promotion(self):
        """Stops the next one part of the way, lets the others go on a little, and kills it."""
        folder = self.world.state / "promotion"
        wanted = set(PHASES[self.random.choice((0, 1, 1, 1, 2)):])
        pid = self.next_promoter(folder)
        if not pid:
            return
        with signaller(pid, self.world.root) as send:
            deadline = time.monotonic() + 1
            while not wanted.intersection(phases(folder)) and time.monotonic() < deadline:
                time.sleep(0.0002)
            send(signal.SIGSTOP)
            time.sleep(self.random.choice((0.005, 0.4)))
            reached = phases(folder)
            if reached and lock_holder(folder / "lock") == pid:
                self.world.counts[f"promotions killed when {reached[0]}"] += 1
                self.strike(pid, "promotions")
            send(signal.SIGCONT)

    def step(self):
        self.turns += 1
        if self.turns % 2:
            self.kill_promotion()
        else:
            self.kill_daemon("servers" if self.turns % 4 else "gates")
        return self.random.uniform(0, min(3, self.world.options.seconds / 10))


def phases(folder):
    return [phase for phase in PHASES if (folder / "current" / phase).exists()]
