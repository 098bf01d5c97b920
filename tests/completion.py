"""Types lines into a real shell on a pty, and prints the words that each came to.

usage: completion.py bash|zsh START_UP_COMMAND <LINES

A line has ⇥ for the Tab key. Its words are printed as <one><two>, with Python's escapes.
"""

import os
import pty
import sys
import tempfile

SHELLS = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}
PROMPT = b"ready>"


def wait_for_prompt(terminal, mark):
    seen = b""
    while PROMPT not in seen.partition(mark)[2]:
        seen += os.read(terminal, 65536)
        if b"unfinished>" in seen:
            sys.exit(f"a quote was left open: {seen!r}")


def main():
    shell, start_up = sys.argv[1:]
    lines = sys.stdin.read().splitlines()
    with tempfile.NamedTemporaryFile() as result:
        pid, terminal = pty.fork()
        if pid == 0:
            os.execvpe(shell, SHELLS[shell], dict(os.environ, TERM="dumb", INPUTRC="/dev/null"))
        os.write(terminal, (
            f"PS1=read''y'>' PS2=un''finished'>'; set -o emacs; {start_up}; "
            f"show() {{ printf '<%s>' \"$@\" >{result.name}; echo sho''wn; }}; show\n").encode())
        wait_for_prompt(terminal, b"shown")
        for line in lines:
            # Ctrl-A goes to the start of the line, so that the shell itself unquotes the words.
            os.write(terminal, line.replace("⇥", "\t").encode() + b"\x01show \n")
            wait_for_prompt(terminal, b"shown")
            with open(result.name, "rb") as words:
                print(repr(words.read())[2:-1].replace("\\'", "'"))
        os.close(terminal)
        os.waitpid(pid, 0)


if __name__ == "__main__":
    main()
