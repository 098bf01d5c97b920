"""An agent's hands. It runs in a view, jailed or not, and answers one line of JSON with another.

An answer without an error is the acknowledgement: every call returned, close() included.
Contents travel as Latin-1.
"""
import contextlib
import json
import mmap
import os
import subprocess
import sys

held = []


def read(path):
    try:
        with open(path, "rb") as file:
            return file.read().decode("latin-1")
    except FileNotFoundError:
        return None


def tree():
    def refuse(error):
        if not isinstance(error, FileNotFoundError):
            raise error

    files = {}
    for top, folders, names in os.walk(".", onerror=refuse):
        folders[:] = set(folders) - {".git", "hoard"}
        files.update((path, read(path)) for path in (f"{top}/{name}"[2:] for name in names))
    return {path: text for path, text in files.items() if text is not None}


def write(path, text, offset=0, sync=False):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    fd = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    try:
        data = text.encode("latin-1")
        while data:
            done = os.pwrite(fd, data, offset)
            data, offset = data[done:], offset + done
        if sync:
            os.fsync(fd)
    finally:
        os.close(fd)


def replace(path, text):
    write("out/new.tmp", text)
    os.truncate("out/new.tmp", len(text))
    os.rename("out/new.tmp", path)


def store(path, text, offset):
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[offset:offset + len(text)] = text.encode("latin-1")
        memory.flush()


def run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode, done.stdout.decode("latin-1"), done.stderr.decode("latin-1")


def hold_open(path):
    with contextlib.suppress(FileNotFoundError):
        held.append(os.open(path, os.O_RDONLY))


def hoard(count):
    os.makedirs("out/hoard", exist_ok=True)
    for _ in range(count):
        os.symlink("x" * 4000, f"out/hoard/{os.urandom(8).hex()}")


CALLS = {call.__name__: call
         for call in (read, tree, write, replace, store, run, hold_open, hoard, os.truncate)}

if __name__ == "__main__":
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = {"result": CALLS[name](*arguments)}
        except OSError as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), flush=True)
