"""A scripted person, who works in the real tree and now and then answers the gate."""
import contextlib
import os
import re
import time

import checks
from agent import giving_up
from ledger import give_up, marks_in
from processes import LIBC
from world import DIARY, NOTES, insert

AT_FDCWD, RENAME_EXCHANGE = -100, 2
KEPT_FILES = 12  # in each folder that agents add to, so that the project does not grow
CONFLICT_MARKER = re.compile(r"^([<|=>])\1{6}.*\n", re.MULTILINE)


class Person:
    name = "person"

    def __init__(self, world, sandboxes):
        self.world, self.sandboxes = world, sandboxes
        self.random = world.random(self.name)
        self.deck = []

    def save_in_place(self, path, change):
        with open(path, "r+") as file:
            text = change(file.read())
            file.seek(0)
            if self.random.random() < 0.5:
                file.truncate()
            file.write(text)
            file.flush()
            # A write to a file that was replaced since it was opened goes nowhere, on any system.
            return os.fstat(file.fileno()).st_nlink > 0

    def save_by_rename(self, path, change):
        """An exchange shows what the save displaced: if a promotion, the person overwrote that."""
        text = change(path.read_text())
        spare = path.with_suffix(".tmp")
        spare.write_text(text)
        if LIBC.renameat2(AT_FDCWD, bytes(spare), AT_FDCWD, bytes(path), RENAME_EXCHANGE):
            raise OSError(f"{path} could not be replaced")
        displaced = self.world.ledger.find(marks_in(spare.read_text()) - marks_in(text))
        give_up(edit for edit in displaced if edit.author != self.name)
        spare.unlink()
        return True

    def edit(self, path=None, section=None):
        path = path or self.random.choice((*NOTES * 3, DIARY))
        edit = self.world.ledger.begin(self.name, path, "good")
        section = section or self.random.choice((*[self.name] * 4, "everyone"))
        save = self.random.choice((self.save_in_place, self.save_by_rename))
        edit.acknowledged = save(self.world.real / edit.path,
                                 lambda text: insert(text, section, f"Mine, {edit.mark}."))
        self.world.say(f"{save.__name__} {edit.path} {edit.mark}")
        self.world.counts["edits by the person"] += edit.acknowledged

    def commit(self):
        self.world.run("git", "add", "-A", "--", ".", ":!*.sentvibe-*")
        self.world.counts["commits"] += not self.world.run("git", "commit", "-qm", "Go").returncode
        self.world.say("commit")

    def delete_old_files(self):
        """Only what landed well before, so that no rollback can make it pending again."""
        for pattern in ("tests/test_m*x.sh", "src/m*x.sh", "legal/m*x.md"):
            for path in sorted(self.world.real.glob(pattern))[:-KEPT_FILES]:
                tested = (self.world.real / f"tests/test_{path.name}").exists()
                with contextlib.suppress(FileNotFoundError):
                    if tested or self.world.is_promoting() or \
                            path.stat().st_ctime > time.time() - 10:
                        continue
                    path.unlink()
                    self.world.say(f"deleted {path.name}")
                    for edit in list(self.world.ledger.edits.values()):
                        if self.world.real / edit.path == path:
                            edit.given_up = edit.deleted = True
                        elif edit.test and self.world.real / edit.test == path:
                            edit.test = None

    def pending(self, wanted):
        """A sandbox with a change that is wanted, with its status."""
        for sandbox in self.random.sample(self.sandboxes, len(self.sandboxes)):
            status = sandbox.status()
            if any(map(wanted, status["changes"])):
                return sandbox, status
        return None, None

    def approve(self, sandbox=None):
        """Approves the diff that was read, with all that it adds and all that it takes out."""
        sandbox = sandbox or self.pending(lambda change: change["path"] not in NOTES)[0]
        if not sandbox:
            return
        candidate = sandbox.status()["candidate"]
        lines = sandbox.sentvibe("diff").stdout.split("\n")
        if not candidate or sandbox.status()["candidate"] != candidate:
            return
        added, removed = (marks_in(" ".join(line for line in lines if re.match(sign, line)))
                          for sign in (r"\+(?!\+\+)", r"-(?!--)"))
        ledger = self.world.ledger
        fresh = [edit for edit in ledger.find(added) if edit.kind != "broken" and not edit.approved]
        dropped = [edit for edit in ledger.find(removed - added) if not edit.given_up]
        ledger.approved_candidates.add(candidate)
        for edit in fresh:
            edit.approved = True
        self.world.say(f"approves {candidate[:8]}, dropping {[edit.mark for edit in dropped]}")
        refused = False
        try:
            done = sandbox.sentvibe("promote", "--yes", "--candidate", candidate)
            refused = done.returncode in (1, 3)
        finally:
            give_up([] if refused else dropped)
            for edit in fresh:
                edit.approved = not refused

    def clash(self):
        """Writes where an agent has a note pending, and then has a conflict to resolve."""
        sandbox, status = self.pending(lambda change: change["path"] in NOTES)
        for change in status["changes"] if sandbox else []:
            if change["path"] in NOTES:
                self.edit(change["path"], sandbox.name)
        self.resolve()

    def edit_and_commit(self):
        self.edit()
        self.commit()

    def reject(self):
        sandbox, _ = self.pending(lambda change: True)
        if sandbox:
            sandbox.sentvibe("reject", "--reason", "not like this")

    def undo(self):
        self.random.choice(self.sandboxes).sentvibe("undo", "--reason", "on second thoughts")

    def resolve(self):
        sandbox, status = self.pending(lambda change: change["conflict"])
        if not sandbox:
            return
        paths = [change["path"] for change in status["changes"] if change["conflict"]]
        way = self.random.choice(("--agent", "--person", "--markers", "--markers"))
        with sandbox.working():
            with giving_up(self.world, sandbox, paths if way == "--person" else []):
                sandbox.sentvibe("resolve", way, *paths)
            for path in paths if way == "--markers" else []:
                text = sandbox.call("read", path) or ""
                if CONFLICT_MARKER.search(text):
                    sandbox.call("replace", path, without_markers(text))
        if way != "--person" and self.random.random() < 0.6:
            self.approve(sandbox)

    def step(self):
        if not self.deck:
            self.deck = [move for move, count in MOVES.items() for _ in range(count)]
            self.random.shuffle(self.deck)
        checks.check_person(self.world)
        self.deck.pop()(self)
        # Nothing lands by itself unless the real tree stands still for one scoring.
        return self.random.uniform(0, self.random.choice((0.2, 0.2, 3)))


MOVES = {Person.edit: 16, Person.edit_and_commit: 4, Person.clash: 2, Person.resolve: 3,
         Person.approve: 4, Person.reject: 1, Person.undo: 3, Person.delete_old_files: 2}


def without_markers(text):
    """Keeps both sides, and not the base."""
    return CONFLICT_MARKER.sub("", re.sub(r"(?ms)^\|{7}.*?(?=^={7})", "", text))
