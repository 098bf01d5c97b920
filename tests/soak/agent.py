"""A scripted agent: it edits, builds and submits, and drops what does not get through."""
import collections
import contextlib

import checks
from ledger import give_up, marks_in
from world import LAST_LINE, LIBRARY, NOTES, function, insert, test_of

PATIENCE = 4  # steps for which a change may stay pending
LARGEST_OUTPUT = 200_000


class Agent:
    def __init__(self, world, sandbox):
        self.world, self.sandbox, self.name = world, sandbox, sandbox.name
        self.random = world.random(self.name)
        self.waiting = collections.Counter()
        self.deck = []

    def begin(self, path, kind="good"):
        return self.world.ledger.begin(self.name, path, kind)

    def save(self, edit, text):
        """In place, a file only grows: one that a kill left empty would be the agent's own edit."""
        how = self.random.choice(("write", "replace"))
        self.world.say(f"{how} {edit.path} {edit.mark} ({edit.kind})")
        self.sandbox.call(how, edit.path, text)
        edit.acknowledged = True
        self.world.counts["acknowledged writes"] += 1

    def add_line(self, edit, section, line, thought=0):
        text = self.sandbox.call("read", edit.path)
        self.world.over.wait(thought)
        if text and text.endswith(LAST_LINE):  # or else the person is in the middle of a save
            self.save(edit, insert(text, section, line))

    def note(self, section=None, thought=0):
        edit = self.begin(self.random.choice(NOTES))
        self.add_line(edit, section or self.name, f"Note {edit.mark}.", thought)

    def clashing_note(self):
        self.note("everyone")

    def stale_note(self):
        self.note(thought=self.random.uniform(0.2, 1.5))

    def add_test(self, edit):
        test = self.begin(f"tests/test_{edit.mark}.sh")
        self.save(test, f"# {test.mark}\n" + test_of(edit.path, edit.mark))

    def module(self):
        edit = self.begin("src/{}.sh")
        edit.test = f"tests/test_{edit.mark}.sh"
        self.save(edit, function(edit.mark, edit.mark) + "\n")
        self.add_test(edit)

    def library_function(self):
        edit = self.begin(LIBRARY)
        self.add_line(edit, self.name, function(edit.mark, edit.mark))
        self.add_test(edit)

    def untested_module(self):
        edit = self.begin("src/{}.sh", "untested")
        self.save(edit, function(edit.mark, edit.mark) + "\n")

    def sensitive_note(self):
        edit = self.begin("legal/{}.md", "sensitive")
        self.save(edit, f"Clause {edit.mark}.\n")

    def broken_module(self):
        edit = self.begin("src/{}.sh", "broken")
        self.save(edit, function(edit.mark, self.random.choice(("wrong", "(", '"'))) + "\n")
        self.add_test(edit)

    def broken_library(self):
        edit = self.begin(LIBRARY, "broken")
        self.add_line(edit, self.name, f"exit 1 # {edit.mark}")

    def change_output(self, path):
        """Returns the call to make, and what the file holds after it."""
        old = self.sandbox.outputs.get(path, "")
        size = self.random.choice((10, 3000, 70_000))
        text = self.random.randbytes(size).hex()[:size]
        offset = self.random.randint(0, min(len(old) + 5000, LARGEST_OUTPUT))
        how = self.random.choice(("write", "write", "store", "truncate", "replace"))
        if how == "replace" or not old:
            return ("replace", path, text), text
        if how == "truncate":
            return (how, path, offset), old[:offset].ljust(offset, "\0")
        new = old[:offset].ljust(offset, "\0") + text + old[offset + size:]
        if how == "store" and len(new) == len(old):
            return (how, path, text, offset), new
        return ("write", path, text, offset, self.random.random() < 0.2), new

    def build(self):
        """Its products are ignored files, whose every byte is known."""
        checks.check_outputs(self.world, self.sandbox)
        for _ in range(self.random.randint(2, 12)):
            path = f"out/{self.random.randrange(4)}.bin"
            request, new = self.change_output(path)
            self.sandbox.unsure = path, new
            self.sandbox.call(*request)
            self.sandbox.outputs[path], self.sandbox.unsure = new, None
            self.world.counts["acknowledged writes"] += 1
        self.sandbox.call("run", "sh", "-c", "cat src/*.sh >out/all.sh; git status --short")

    def tidy(self):
        paths = [change["path"] for change in self.sandbox.status()["changes"]]
        self.waiting = collections.Counter({path: self.waiting[path] + 1 for path in paths})
        if max(self.waiting.values(), default=0) >= self.random.randint(2, PATIENCE):
            with self.sandbox.working(), giving_up(self.world, self.sandbox, paths):
                self.sandbox.sentvibe("discard", "--yes", *paths)
            self.waiting.clear()

    def step(self):
        if not self.deck:
            self.deck = [move for move, count in MOVES.items() for _ in range(count)]
            self.random.shuffle(self.deck)
        with self.sandbox.working():
            self.build()
            self.deck.pop()(self)
        if self.random.random() < 0.85:
            self.sandbox.submit()
            self.tidy()
        return self.random.uniform(0, 0.4)


MOVES = {Agent.note: 10, Agent.module: 4, Agent.library_function: 4, Agent.clashing_note: 3,
         Agent.stale_note: 2, Agent.untested_module: 1, Agent.sensitive_note: 1,
         Agent.broken_module: 1, Agent.broken_library: 1}


@contextlib.contextmanager
def giving_up(world, sandbox, paths):
    """Around a command that drops the sandbox's work at the paths. What has landed is still owed.

    It looks first, so that no earlier loss is excused along with them.
    """
    def landed():
        promoting, files = world.is_promoting(), world.files()
        sure = not promoting and not world.is_promoting()
        return marks_in("".join(files.get(path, "") for path in paths if sure))

    checks.check_marks(world, sandbox, paths)
    before = landed()
    try:
        yield
    finally:
        kept = before & landed()
        give_up(edit for edit in world.ledger.owed(sandbox.name, paths) if edit.mark not in kept)
