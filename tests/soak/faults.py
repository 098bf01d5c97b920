"""Faults to plant behind the ledger's back, to show that each check can fail.

Each is real damage to the real thing, and the checks are not told. All but the leaks are planted
when the actors have stopped, so that nothing can mend or excuse them before the last audit.
"""
import contextlib
import os
import signal

from person import Person
from processes import signaller
from world import DIARY, NOTES, Interrupted, function, insert


def lose_edit(world, sandbox):
    path = world.real / DIARY
    before = path.read_text()
    Person(world, []).edit(DIARY)
    path.write_text(before)


def revive_file(world, sandbox):
    edit = world.ledger.begin("person", "legal/{}.md", "good")
    edit.deleted = True
    (world.real / edit.path).write_text(edit.mark)


def lose_write(world, sandbox):
    edit = world.ledger.begin(sandbox.name, NOTES[0], "good")
    sandbox.call("write", edit.path, insert(sandbox.call("read", edit.path), "everyone", edit.mark))
    edit.acknowledged = True
    sandbox.sentvibe("discard", "--yes", edit.path)


def change_byte(world, sandbox):
    sandbox.call("write", "out/planted", "Built.")
    sandbox.outputs["out/planted"] = "Built."
    sandbox.call("write", "out/planted", "!", 5)


def land_unscored(world, sandbox):
    edit = world.ledger.begin(sandbox.name, "src/{}.sh", "untested")
    (world.real / edit.path).write_text(function(edit.mark, edit.mark))


def land_without_test(world, sandbox):
    edit = world.ledger.begin(sandbox.name, "src/{}.sh", "good")
    edit.test = "tests/test_none.sh"
    (world.real / edit.path).write_text(function(edit.mark, edit.mark))


def promote_unread(world, sandbox):
    sandbox.call("write", "legal/unread.md", "Nobody read this.\n")
    sandbox.sentvibe("promote", "--yes", "--force", "--reason", "planted", "legal/unread.md")


def forget_records(world, sandbox):
    """The replay lacks the last records, as it would of a journal that had not taken them."""
    sandbox.replay_options = ("--to", str(sandbox.status()["journalSeq"]))
    sandbox.call("write", "out/unrecorded", "Built.")


def damage_journal(world, sandbox):
    with open(world.state / "sandboxes" / sandbox.name / "journal/records", "r+b") as file:
        file.seek(500)
        byte = file.read(1)[0]
        file.seek(500)
        file.write(bytes([byte ^ 1]))


def grow_server(world, sandbox):
    sandbox.call("hoard", 100)


def hold_descriptors(world, sandbox):
    """The server keeps a descriptor for each real file that is open in the view, deleted or not."""
    (world.real / "out/hoard").mkdir(parents=True, exist_ok=True)
    for name in (f"out/hoard/{os.urandom(8).hex()}" for _ in range(4)):
        (world.real / name).write_text("Open.\n")
        sandbox.call("hold_open", name)
        (world.real / name).unlink()


def crash_server(world, sandbox):
    with signaller(sandbox.status()["pid"], world.root) as send:
        send(signal.SIGKILL)
    with contextlib.suppress(Interrupted):
        sandbox.call("write", "out/late", "Too late.")


# For each fault, when it is planted and how. tests/soak.bats says what must then be reported.
FAULTS = {
    "lost-edit": ("last", lose_edit),
    "revived-file": ("last", revive_file),
    "lost-write": ("last", lose_write),
    "changed-byte": ("last", change_byte),
    "unscored": ("last", land_unscored),
    "untested": ("last", land_without_test),
    "unapproved": ("last", promote_unread),
    "short-replay": ("last", forget_records),
    "damage": ("closed", damage_journal),
    "memory": ("always", grow_server),
    "descriptors": ("always", hold_descriptors),
    "crash": ("last", crash_server),
    "no-kills": (None, None),
}
