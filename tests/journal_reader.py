"""A reader written from sentvibe-journal(5) alone, to show that the page is enough.

Usage: journal_reader.py JOURNAL_DIRECTORY|BUNDLE DIR

Checks the input, writes the files that it describes into DIR, and prints the number of records and
the head. It holds everything in memory and trusts its input, so it is for tests only.
"""

import ctypes
import hashlib
import io
import itertools
import os
import stat
import struct
import subprocess
import sys
import tarfile
from pathlib import Path

HEADER = b"SentVibeJnl\n\1\0\0\0"
MEMBERS = ["manifest", "signature", "records", "chain", "contents"]
FIELDS = """seq op time pid command node offset object at length checksum parent name mode uid gid
    flags size to_parent to_name path text atime atime_ns mtime mtime_ns ctime ctime_ns ino
    shown_ino links rdev""".split()
STRINGS = {"command", "name", "to_name", "path", "text"}
OPS = dict(enumerate("""begin pin create mkdir symlink mknod link unlink rmdir rename write truncate
    punch chmod chown utimes base release discard sync prune""".split(), 1))
NO_CONTENT, EXCHANGE, LANDED, ALIAS = 2, 4, 8, 16

sodium = ctypes.CDLL("libsodium.so")
xxhash = ctypes.CDLL("libxxhash.so")
xxhash.XXH3_64bits.restype = ctypes.c_uint64


def xxh3(data):
    return xxhash.XXH3_64bits(bytes(data), ctypes.c_size_t(len(data)))


def blake(data):
    return hashlib.blake2b(data, digest_size=32).digest()


def number(stream):
    value = 0
    for shift in itertools.count(0, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value


class Record:
    def __init__(self, raw):
        assert xxh3(raw[:-8]) == int.from_bytes(raw[-8:], "little")
        self.raw = raw
        stream = io.BytesIO(raw[4:-8])
        mask = number(stream)
        for bit, field in enumerate(FIELDS):
            value = None if field in STRINGS else 0
            if mask >> bit & 1 and field in STRINGS:
                value = b"".join(iter(lambda: stream.read(1) or b"\0", b"\0"))
            elif mask >> bit & 1:
                value = number(stream)
            setattr(self, field, value)
        self.kind = OPS.get(self.op)


def parse_records(data):
    assert data.startswith(HEADER)
    records, at = [], len(HEADER)
    while at < len(data):
        size, = struct.unpack_from("<I", data, at)
        records.append(Record(data[at:at + size]))
        assert records[-1].seq == len(records)
        at += size
    return records


def kept_ranges(record, records):
    """The parts of a record's data that were not pruned, as (from, to) in its object."""
    at, end = record.at, record.at + record.length
    erased = sorted(tuple(map(int, word.split(b":")))
                    for other in records if other.kind == "prune" for word in other.text.split())
    for number_of_object, offset, length in erased:
        if number_of_object == record.object and offset < end and offset + length > at:
            if offset > at:
                yield at, offset
            at = offset + length
    if at < end:
        yield at, end


def attach_data(records, read):
    for record in records:
        kept = b"".join(read(record.object, *part) for part in kept_ranges(record, records))
        record.data = kept if len(kept) == record.length else None


def check_chain(records, chain):
    assert len(chain) == 40 * len(records)
    head = bytes(32)
    for record, (digest, link) in zip(records, struct.iter_unpack("32s8s", chain)):
        if record.data:
            assert digest == blake(record.data) and record.checksum == xxh3(record.data)
        head = blake(head + record.raw + (digest if record.length else b""))
        assert link == head[:8]
    return head


def read_members(path):
    tar = subprocess.run(["zstd", "-dcf", path], stdout=subprocess.PIPE, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def read_bundle(path):
    members = read_members(path)
    assert list(members) == MEMBERS
    text = members["manifest"]
    manifest = dict(line.split(" ", 1) for line in text.decode().split("\n")[:-1])
    assert manifest["sentvibe-bundle"] == "1"
    assert sodium.crypto_sign_verify_detached(members["signature"], text, ctypes.c_uint64(len(text)),
                                              bytes.fromhex(manifest["key"])) == 0
    assert blake(members["contents"]).hex() == manifest["contents-hash"]
    assert len(members["records"]) == int(manifest["length"])
    records = parse_records(members["records"])
    contents = io.BytesIO(members["contents"])
    attach_data(records, lambda _, start, end: contents.read(end - start))
    assert contents.tell() == len(members["contents"]) == int(manifest["contents-length"])
    head = check_chain(records, members["chain"])
    assert (len(records), head.hex()) == (int(manifest["records"]), manifest["head"])
    return records, head


def read_journal(path):
    seal = (path / "seal").read_bytes()
    count, length, head, checksum = struct.unpack("<QQ32sQ", seal)
    assert checksum == xxh3(seal[:48])
    records = parse_records((path / "records").read_bytes()[:length])
    attach_data(records, lambda n, start, end: (path / f"objects/{n}").read_bytes()[start:end])
    assert (count, head) == (len(records), check_chain(records, (path / "chain").read_bytes()))
    return records, head


class Node:
    def __init__(self, mode, data=b"", target=None, changed=True):
        self.mode, self.data, self.target, self.changed = mode, bytearray(data or b""), target, changed
        self.children = {}

    def resize(self, size):
        self.data = self.data[:size].ljust(size, b"\0")

    def put(self, offset, data):
        self.resize(max(len(self.data), offset + len(data)))
        self.data[offset:offset + len(data)] = data


def write_node(node, path):
    os.makedirs(path if stat.S_ISDIR(node.mode) else os.path.dirname(path), exist_ok=True)
    if not stat.S_ISDIR(node.mode) and os.path.lexists(path):
        os.unlink(path)
    if stat.S_ISLNK(node.mode):
        return os.symlink(node.target, path)
    if stat.S_ISREG(node.mode):
        Path(os.fsdecode(path)).write_bytes(node.data)
    os.chmod(path, node.mode & 0o1777)


def write_tree(node, path):
    for name, child in node.children.items():
        if child.changed:
            write_node(child, path + b"/" + name)
        write_tree(child, path + b"/" + name)


def forget(root, record, out):
    *above, name = record.path.split(b"/")
    for part in above:
        root = root.children.get(part, Node(0))
    node = root.children.pop(name, None)
    if node and record.flags & LANDED:
        write_node(node, out + b"/" + record.path)
    if not record.path:
        root.children.clear()


def replay(records, out):
    """As into an empty directory, so bases and removals of real files have no part in it."""
    nodes = {1: Node(stat.S_IFDIR)}
    for r in records:
        node, names = nodes.get(r.node, Node(0)), nodes.get(r.parent, Node(0)).children
        data = bytes(r.length) if r.data is None else r.data
        if r.kind == "link" or r.kind == "pin" and r.flags & ALIAS:
            names[r.name] = node
        elif r.kind in ("pin", "create", "mkdir", "symlink", "mknod"):
            changed = r.kind != "pin" or r.flags & NO_CONTENT
            names[r.name] = nodes[r.seq] = Node(r.mode, data, r.text, changed)
        elif r.kind in ("unlink", "rmdir"):
            names.pop(r.name, None)
        elif r.kind == "rename":
            there = nodes[r.to_parent].children
            node, replaced = names.pop(r.name), there.get(r.to_name)
            there[r.to_name] = node
            if r.flags & EXCHANGE:
                names[r.name] = replaced
        elif r.kind == "write":
            node.put(r.offset, data)
        elif r.kind == "truncate":
            node.resize(r.size)
        elif r.kind == "punch":
            node.data[r.offset:r.offset + r.size] = bytes(len(node.data[r.offset:][:r.size]))
        elif r.kind == "chmod":
            node.mode = stat.S_IFMT(node.mode) | r.mode & 0o7777
        elif r.kind == "base" and r.flags & LANDED and r.mode:
            write_node(Node(r.mode, data, r.text), out + b"/" + r.path)
        elif r.kind in ("release", "discard"):
            forget(nodes[1], r, out)
        node.changed = node.changed or r.kind not in ("pin", "base")
    write_tree(nodes[1], out)


if __name__ == "__main__":
    source = Path(sys.argv[1])
    all_records, last_link = (read_journal if source.is_dir() else read_bundle)(source)
    replay(all_records, os.fsencode(sys.argv[2]))
    print(len(all_records), last_link.hex())
