"""Drives `sentvibe run` from an interactive shell on a pty. The caller sets the time limit."""

import fcntl
import os
import pty
import struct
import sys
import termios

COMMAND = """
import os, signal, sys
say = lambda *words: os.write(1, ("<" + " ".join(map(str, words)) + ">\\n").encode())
signal.signal(signal.SIGWINCH, lambda *_: say("resized", *os.get_terminal_size()))
signal.signal(signal.SIGINT, lambda *_: say("interrupted"))
signal.signal(signal.SIGCONT, lambda *_: say("continued"))
say("started", *os.get_terminal_size(), os.ttyname(0), os.tcgetpgrp(0) == os.getpgrp())
for line in sys.stdin:
    with open("typed", "w") as file:
        file.write(line)
    say("saved", line.strip())
sys.exit(7)
"""

seen = b""


def expect(text):
    global seen
    while text.encode() not in seen:
        data = os.read(master, 4096)
        os.write(1, data)
        seen += data
    seen = seen.split(text.encode(), 1)[1]


def send(keys, answer):
    os.write(master, keys.encode())
    expect(answer)


def resize(columns, rows):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


shell, master = pty.fork()
if shell == 0:
    os.environ.update(PS1="<prompt>", PROGRAM=sys.argv[1], COMMAND=COMMAND, ENV="")
    os.execvp("sh", ["sh", "-i"])

expect("<prompt>")
resize(91, 31)
settings = termios.tcgetattr(master)
send('"$PROGRAM" run --no-gate -- python3 -c "$COMMAND"\n', "<started 91 31 /dev/pts/0 True>")
resize(72, 20)
expect("<resized 72 20>")
send("\x03", "<interrupted>")
send("one\n", "<saved one>")
send("\x1a", "<prompt>")
assert termios.tcgetattr(master) == settings, "the terminal is still raw after Ctrl-Z"
send("fg\n", "<continued>")
send("two\n", "<saved two>")
send("\x04", "<prompt>")
assert termios.tcgetattr(master) == settings, "the terminal is still raw after the run"
send('echo "<status $?>"\n', "<status 7>")

# In a pipeline the terminal stays as it is, and still gives lines and their end.
send('"$PROGRAM" run --no-gate -- sh -c "echo up; cat" | tr a-z A-Z; echo "<done $?>"\n', "\n")
send("three\n\x04", "THREE")
expect("<done 0>")
os.write(master, b"exit\n")
os.waitpid(shell, 0)
