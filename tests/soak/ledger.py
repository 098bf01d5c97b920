"""The soak's own record of who wrote what. Nothing in it comes from SentVibe's journals.

Each edit puts a mark of its own into one file, and no later edit means to take it out. So a mark
must last, until somebody knowingly gives it up.
"""
import dataclasses
import itertools
import re

MARK = re.compile(r"m\d{6}x")
NEEDS_APPROVAL = {"untested", "sensitive", "broken"}


@dataclasses.dataclass
class Edit:
    mark: str
    author: str
    path: str
    kind: str
    test: str = None  # the file without which it is untested
    acknowledged: bool = False
    given_up: bool = False
    approved: bool = False
    deleted: bool = False  # by the person, from the real tree


def marks_in(text):
    return set(MARK.findall(text or ""))


def versions(files, path):
    """A file's text, with that of the copies which a promotion rescued beside it."""
    return "".join(text for name, text in files.items()
                   if name == path or name.startswith(path + ".saved-"))


class Ledger:
    def __init__(self):
        self.edits = {}
        self.approved_candidates = set()
        self.numbers = itertools.count(1)

    def begin(self, author, path, kind):
        """In path, {} stands for the mark."""
        mark = f"m{next(self.numbers):06}x"
        self.edits[mark] = Edit(mark, author, path.format(mark), kind)
        return self.edits[mark]

    def find(self, marks):
        return [self.edits[mark] for mark in sorted(marks)]

    def owed(self, author, paths=None):
        return [edit for edit in list(self.edits.values())
                if edit.author == author and edit.acknowledged and not edit.given_up
                and (paths is None or edit.path in paths)]

    def missing(self, author, *trees, paths=None):
        owed = self.owed(author, paths)
        present = {path: marks_in("".join(versions(tree, path) for tree in trees))
                   for path in {edit.path for edit in owed}}
        return [edit for edit in owed if edit.mark not in present[edit.path]]


def give_up(edits):
    for edit in edits:
        edit.given_up = True
