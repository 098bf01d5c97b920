"""Holds a dialogue with a command on a pty of 80 by 24. The caller sets the time limit.

usage: approval.py COMMAND_LINE STEP...

A step is ?TEXT to wait for, !COMMAND to run meanwhile, :KEYS to type, or else a line to type.
It prints all that the terminal got, and exits as the command did.
"""

import fcntl
import os
import pty
import struct
import subprocess
import sys
import termios

child, master = pty.fork()
if child == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    os.execvpe("sh", ["sh", "-c", "exec " + sys.argv[1]], {**os.environ, "TERM": "xterm"})


def read():
    try:
        data = os.read(master, 65536)
    except OSError:
        return b""
    sys.stdout.buffer.write(data)
    sys.stdout.flush()
    return data


unread = b""
for step in map(os.fsencode, sys.argv[2:]):
    if step.startswith(b"?"):
        while step[1:] not in unread:
            unread += read() or sys.exit(f"it ended before {step[1:]!r}")
        unread = unread.split(step[1:], 1)[1]
    elif step.startswith(b"!"):
        subprocess.run(step[1:], shell=True, check=True, stdin=subprocess.DEVNULL)
    else:
        os.write(master, step[1:] if step.startswith(b":") else step + b"\n")
while read():
    pass
status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
sys.exit(status if status >= 0 else 128 - status)
