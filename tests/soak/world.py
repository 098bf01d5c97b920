"""The project under test, and what every actor shares."""
import collections
import json
import os
import pathlib
import random
import subprocess
import threading
import time

from ledger import Ledger

AGENTS = ("mounted", "jailed", "watched")
NOTES = ("notes/plan.md", "notes/log.md")
LIBRARY = "src/library.sh"
SHARED = (*NOTES, LIBRARY)
DIARY = "notes/diary.md"
LAST_LINE = "# The end\n"
TIME_LIMIT = int(os.environ.get("SENTVIBE_TEST_TIME_LIMIT", 90))
FAILED = 125


def sections(*names):
    """Edits to different sections merge, and edits to the same one conflict."""
    return "".join(f"# Part {name}\n\n# End of {name}\n\n" for name in names) + LAST_LINE


def insert(text, section, line):
    heading = f"# Part {section}\n"
    return text.replace(heading, f"{heading}{line}\n", 1)


def test_of(source, name):
    return f'. ./{source}\n[ "$(value_{name})" = {name} ]\n'


def function(name, value):
    return f"value_{name}() {{\n    echo {value}\n}}"


START = {
    **dict.fromkeys((*NOTES, DIARY), sections("person", *AGENTS, "everyone")),
    LIBRARY: function("one", "one") + "\n\n" + sections(*AGENTS),
    "tests/test_one.sh": test_of(LIBRARY, "one"),
    "tests/run.sh": 'for test in tests/test_*.sh; do\n'
                    '    . "./$test" || { echo "FAIL: $test"; exit 1; }\ndone\necho ok\n',
    "legal/terms.md": "Terms.\n",
    ".gitignore": "/out/\n*.tmp\n",
    ".sentvibe/config.json": json.dumps({"checks": {"unit": "sh tests/run.sh"},
                                         "alwaysReview": ["legal/**"]}),
}


class Interrupted(Exception):
    """A process that the step needed is gone."""


class World:
    def __init__(self, options, top):
        self.options = options
        self.top = pathlib.Path(top)
        self.real = self.top / "project"
        self.root = os.getppid()
        self.ledger = Ledger()
        self.counts = collections.Counter()
        self.failures = {}
        self.killed = set()
        self.over = threading.Event()
        self.began = time.monotonic()
        self.cpu = 0
        self.sanitized = b"sv_sanitizer_open_log" in options.program.read_bytes()
        self.log = open(self.top / "log", "a", buffering=1)
        self.env = {key: value for key, value in os.environ.items()
                    if key.startswith("SENTVIBE_TEST_") or key.endswith("SAN_OPTIONS")}
        self.env.update(PATH=f"{self.top}/bin:/usr/bin:/bin", HOME=f"{self.top}/home",
                        SENTVIBE_STATE_DIR=f"{self.top}/state", LC_ALL="C.UTF-8",
                        GIT_CONFIG_NOSYSTEM="1")

    def create(self):
        (self.top / "home").mkdir()
        (self.top / "home/.gitconfig").write_text(
            "[user]\nname = Person\nemail = person@example.org\n[gc]\nautoDetach = false\n")
        for path, text in START.items():
            (self.real / path).parent.mkdir(parents=True, exist_ok=True)
            (self.real / path).write_text(text)
        for words in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
            self.run("git", *words).check_returncode()

    @property
    def state(self):
        return next((self.top / "state/projects").iterdir())

    def is_promoting(self):
        return (self.state / "promotion/current").exists()

    def random(self, actor):
        return random.Random(f"{self.options.seed} {actor}")

    def elapsed(self):
        return time.monotonic() - self.began

    def say(self, text):
        self.log.write(f"{time.time() % 3600:8.3f} {threading.current_thread().name}: {text}\n")

    def fail(self, check, text):
        self.say(f"FAILED {check}: {text}")
        self.failures.setdefault(check, []).append(text)

    def rest(self, seconds):
        """Also waits while the soak is over its share of the processor. False once it is over."""
        self.over.wait(seconds)
        while self.cpu > self.options.cores * (self.elapsed() + 2) and not self.over.wait(0.1):
            pass
        return not self.over.is_set()

    def start(self, *command, cwd=None, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": self.log, "stderr": self.log, **streams}
        return subprocess.Popen(command, cwd=cwd or self.real, env=self.env,
                                start_new_session=True, **streams)

    def run(self, *command):
        child = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        try:
            out, err = (data.decode("latin-1") for data in child.communicate(timeout=TIME_LIMIT))
        except subprocess.TimeoutExpired:
            child.kill()
            raise
        if child.pid in self.killed and child.returncode < 0:
            raise Interrupted(f"{command} was killed")
        return subprocess.CompletedProcess(command, child.returncode, out, err)

    def sentvibe(self, sandbox, *words):
        done = self.run("sentvibe", "-s", sandbox, *words)
        if done.returncode or words[0] not in ("status", "history", "log", "diff"):
            self.say(f"{sandbox} {' '.join(words)} = {done.returncode} {done.stderr.strip()}")
        if done.returncode not in (0, 1, 2, 3, FAILED):
            self.fail("health", f"{words} ended with {done.returncode}: {done.stderr}")
        self.counts["commands that failed"] += done.returncode == FAILED
        return done

    def ask(self, sandbox, *words):
        done = self.sentvibe(sandbox, *words, "--json")
        if done.returncode:
            self.fail("health", f"{sandbox} gave no {words[0]}: {done.stderr}")
            raise Interrupted(done.stderr)
        return json.loads(done.stdout)

    def records(self, sandbox, operation):
        done = self.sentvibe(sandbox, "log", "--json", "--op", operation)
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    def files(self, top=None):
        """The text of each file of the real tree, or of another, by its path."""
        top, files = top or self.real, {}
        for folder, folders, names in os.walk(top):
            folders[:] = set(folders) - {".git", "hoard"}
            for path in (f"{folder}/{name}" for name in names):
                try:
                    with open(path, "rb") as file:
                        files[path[len(str(top)) + 1:]] = file.read().decode("latin-1")
                except FileNotFoundError:
                    pass
        return files
