#!/usr/bin/env python3
"""What `sentvibe exec` costs over the bare interpreter, beside bubblewrap with the same isolation.

Bubblewrap gets the same namespaces, mounts and system-call filter. It is spared any limits.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import time

import harness

SNIPPETS = {
    "sh": ("sh", "echo 1\n"),
    "python": ("python3", "print(1)\n"),
    "javascript": ("node", "console.log(1)\n"),
}
SHOWN = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
HIDDEN = ["/usr/src", "/usr/local/src", "/usr/local/etc"]
# The kernel takes namespaces down in the background, which the next command should not pay for.
PAUSE = 0.03


def bubblewrap(program, snippet):
    command = ["bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc",
               "--unshare-uts", "--die-with-parent", "--new-session", "--cap-drop", "ALL",
               "--seccomp", "0",
               "--clearenv", "--setenv", "LANG", "C.UTF-8", "--proc", "/proc", "--tmpfs", "/tmp"]
    for path in filter(os.path.exists, SHOWN):
        link = os.path.islink(path)
        command += ["--symlink", os.readlink(path), path] if link else ["--ro-bind", path, path]
    for path in filter(os.path.isdir, HIDDEN):
        command += ["--tmpfs", path, "--remount-ro", path]
    for path in ["/dev/null", "/dev/zero", "/dev/urandom"]:
        command += ["--dev-bind", path, path]
    return command + ["--ro-bind", snippet, "/tmp/snippet", "--remount-ro", "/", "--chdir", "/tmp",
                      program, "/tmp/snippet"]


def milliseconds(command, work):
    """Every command gets the filter as its standard input. Only bubblewrap reads it."""
    with open(work / "filter", "rb") as bpf:
        start = time.perf_counter()
        done = subprocess.run([*map(str, command)], cwd=work, stdin=bpf, stdout=subprocess.PIPE)
        elapsed = time.perf_counter() - start
    if done.stdout != b"1\n":
        sys.exit(f"{command} did not print 1")
    return elapsed * 1000


def measure(commands, rounds, work):
    """Milliseconds for each command in each round, which takes them in an order of its own."""
    times = [[] for _ in commands]
    for _ in range(rounds):
        for i in random.sample(range(len(commands)), len(commands)):
            time.sleep(PAUSE)
            times[i].append(milliseconds(commands[i], work))
    return times


def main():
    parser = harness.arguments(__doc__)
    parser.set_defaults(rounds=100)
    args = parser.parse_args()
    rows = []
    harness.run("make", "-C", args.build, "tests/bench/filter")
    bpf = harness.run(args.build.resolve() / "tests/bench/filter")
    with harness.workspace(args, bwrap="bubblewrap") as work:
        (work / "filter").write_bytes(bpf)
        # Settings such as NODE_EXTRA_CA_CERTS would slow the bare interpreter alone.
        for name in set(os.environ) - {"PATH", "HOME", "SENTVIBE_STATE_DIR"}:
            del os.environ[name]
        os.environ["LANG"] = "C.UTF-8"
        for language, (name, code) in SNIPPETS.items():
            program, snippet = shutil.which(name), work / language
            if not program:
                continue
            snippet.write_text(code)
            times = measure([[program, snippet], bubblewrap(program, snippet),
                             ["sentvibe", "exec", "--lang", language, snippet]], args.rounds, work)
            over = statistics.median(ours - bare for bare, _, ours in zip(*times))
            ratio = statistics.median(ours / theirs for _, theirs, ours in zip(*times))
            rows.append([language, *(f"{statistics.median(ms):.1f}" for ms in times),
                         f"{over:.1f}", f"{ratio:.2f}"])
    harness.print_table(["language", "bare ms", "bubblewrap ms", "exec ms", "ms over bare",
                         "times bubblewrap"], rows)


if __name__ == "__main__":
    main()
