"""The three ways to work in a sandbox, each with what it takes to start again after a kill."""
import contextlib
import json
import pathlib
import select
import subprocess
import threading
import time

from world import FAILED, TIME_LIMIT, Interrupted

HANDS = ("python3", "-ISc", pathlib.Path(__file__).with_name("hands.py").read_text())
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
IDLE = "0.2"


class Sandbox:
    """Whoever holds `turn` may use the hands. A killer holds `changing`, and sets `hurt`."""

    def __init__(self, world, name):
        self.world, self.name = world, name
        self.turn = threading.RLock()
        self.changing = threading.Lock()
        self.hands = None
        self.hurt = False
        self.replay_options = ()
        self.outputs = {}  # what each build product holds
        self.unsure = None  # the product whose write got no answer, and what that would have made

    def sentvibe(self, *words):
        return self.world.sentvibe(self.name, *words)

    def status(self):
        return self.world.ask(self.name, "status")

    def call(self, *request):
        try:
            self.hands.stdin.write(json.dumps(request).encode() + b"\n")
            self.hands.stdin.flush()
            if not select.select([self.hands.stdout], [], [], TIME_LIMIT)[0]:
                raise TimeoutError(f"{self.name} hangs in {request[:2]}")
            answer = json.loads(self.hands.stdout.readline())
        except (BrokenPipeError, ValueError):
            answer = {"error": "the agent has ended"}
        if "error" in answer:
            if not self.hurt and self.hands.pid not in self.world.killed:
                self.world.fail("health", f"{self.name}: {request[:2]}: {answer['error']}")
            self.hurt = True
            raise Interrupted(answer["error"])
        return answer["result"]

    @contextlib.contextmanager
    def working(self):
        with self.turn:
            if self.hurt or not self.hands:
                with self.changing:
                    self.stop()
                    self.hurt = False
                    self.start()
            yield

    def stop(self):
        if self.hands:
            with contextlib.suppress(BrokenPipeError):
                self.hands.stdin.close()
            self.hands.wait(TIME_LIMIT)
            self.hands.stdout.close()
            self.hands = None

    def close(self):
        self.stop()


class Jailed(Sandbox):
    """`run`, whose agent submits from inside."""

    def start(self):
        self.hands = self.world.start("sentvibe", "-s", self.name, "run", "--", *HANDS, **PIPES)
        self.call("read", ".gitignore")

    def submit(self):
        with self.working():
            status, _, errors = self.call("run", "sentvibe", "submit")
        self.world.say(f"submit = {status} {errors.strip()}")
        self.world.counts["commands that failed"] += status == FAILED


class Mounted(Sandbox):
    """`mount --gate`."""

    options = ("--gate", "--idle", IDLE)
    submissions = 0

    def start(self):
        point = self.world.top / self.name
        point.mkdir(exist_ok=True)
        done = self.sentvibe("mount", *self.options, str(point))
        if done.returncode:
            self.world.fail("health", f"{self.name} cannot be mounted: {done.stderr}")
            raise Interrupted(done.stderr)
        self.hands = self.world.start(*HANDS, cwd=point, **PIPES)

    def stop(self):
        super().stop()
        if f" {self.world.top / self.name} " in pathlib.Path("/proc/self/mounts").read_text():
            self.sentvibe("unmount", str(self.world.top / self.name))

    def submit(self):
        """Keeps quiet until the gate has spoken. It does not if it finds nothing new."""
        before = self.submissions
        deadline = time.monotonic() + 3
        while self.submissions == before and time.monotonic() < deadline and not self.hurt:
            if self.world.over.wait(0.4):
                return
            self.submissions = self.world.ask(self.name, "history", "-n", "1")["total"]


class Watched(Mounted):
    """A plain `mount`, and a `gate` of its own that outlives the view's servers."""

    options = ()
    gate = None

    def submit(self):
        if self.gate and self.gate.poll() is not None and self.gate.pid not in self.world.killed:
            self.world.fail("health", f"the gate ended by itself, with {self.gate.returncode}")
        if not self.gate or self.gate.returncode is not None:
            self.gate = self.world.start("sentvibe", "-s", self.name, "gate", "--idle", IDLE,
                                         stdout=subprocess.DEVNULL)
        super().submit()

    def close(self):
        if self.gate:
            self.gate.terminate()
            self.gate.wait(TIME_LIMIT)
        super().close()
