#!/usr/bin/env -S python3 -IS
"""Speaks on a run's socket without the program's help, as cli/inside/wire.h describes.

Usage: inside-client.py [--traits=LETTERS] [--attach=FILE] [--deaf] WORD...
       inside-client.py --packet           standard input is the request, as it is
       inside-client.py --crowd            connects until it is turned away, and prints the count

It prints the answer and exits as that says. --attach sends a descriptor of FILE along. With --deaf
it asks, and then neither reads nor sends.
"""

import os
import signal
import socket
import sys

FAILED = 125


def connect():
    door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    door.connect("/run/sentvibe/socket")
    return door, door.recv(1 << 17)


def crowd():
    admitted = []
    while len(admitted) < 100:
        door, greeting = connect()
        if greeting[:1] != b"w":
            break
        admitted.append(door)
    print(len(admitted), greeting[1:].decode())


def print_answer(door):
    while True:
        packet = door.recv(1 << 17)
        kind, body = packet[:1], packet[1:]
        if kind == b"x":
            return body[0]
        os.write(1 if kind in (b"1", b"s") else 2, body)
        if kind in (b"f", b""):
            return FAILED


def main(words):
    options = {}
    while words and words[0].partition("=")[0] in ("--traits", "--attach", "--deaf", "--packet", "--crowd"):
        name, _, value = words.pop(0).partition("=")
        options[name] = value
    if "--crowd" in options:
        return crowd()
    request = b"".join(os.fsencode(word) + b"\0" for word in ["1", options.get("--traits", ""), "0", *words])
    attached = [os.open(options["--attach"], os.O_RDWR)] if "--attach" in options else []
    door, _ = connect()
    socket.send_fds(door, [sys.stdin.buffer.read() if "--packet" in options else request], attached)
    if "--deaf" in options:
        signal.pause()
    return print_answer(door)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
