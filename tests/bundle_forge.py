"""Bad bundles for tests/bundle.bats.

Usage: bundle_forge.py tamper GOOD DIR    damaged copies; prints FILE, a bad record or 0, and TEXT
       bundle_forge.py hostile DIR OUT    well-signed bundles that aim at the directory OUT
"""

import ctypes
import io
import stat
import struct
import subprocess
import sys
import tarfile
from pathlib import Path

from journal_reader import (FIELDS, HEADER, LANDED, OPS, STRINGS, blake, parse_records, read_members,
                            sodium, xxh3)

FILE, LINK, DIRECTORY = stat.S_IFREG | 0o644, stat.S_IFLNK | 0o777, stat.S_IFDIR | 0o755


def leb128(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + leb128(value >> 7)


def encode(fields):
    present = [name for name in FIELDS if fields.get(name) not in (None, 0)]
    body = leb128(sum(1 << FIELDS.index(name) for name in present)) + b"".join(
        fields[name] + b"\0" if name in STRINGS else leb128(fields[name]) for name in present)
    raw = struct.pack("<I", len(body) + 12) + body
    return raw + struct.pack("<Q", xxh3(raw))


def tar(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.SYMTYPE, data, b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def zstd(data):
    return subprocess.run(["zstd", "-1"], input=data, stdout=subprocess.PIPE, check=True).stdout


def tampered(path):
    good = read_members(path)
    records = parse_records(good["records"])
    raw = [record.raw for record in records]
    write = [record for record in records if record.kind == "write"][1]
    seq, last = write.seq, len(records)

    def member(name, data):
        return tar({**good, name: data})

    def spliced(start, end, *instead):
        return member("records", HEADER + b"".join(raw[:start] + list(instead) + raw[end:]))

    def flipped(name, at):
        data = bytearray(good[name])
        data[at] ^= 1
        return member(name, data)

    def manifest(old, new):
        return member("manifest", good["manifest"].replace(old, new))

    place = f"at record {seq} "
    yield flipped("records", len(HEADER + b"".join(raw[:seq])) - 9), seq, place
    yield spliced(seq - 1, seq, encode({**vars(write), "pid": write.pid ^ 1})), seq, place
    yield spliced(seq - 1, seq), seq, place
    yield spliced(seq - 1, seq + 1, raw[seq], raw[seq - 1]), seq, place
    yield spliced(last, last, encode({"seq": last + 1, "op": 20})), last + 1, "added after"
    yield spliced(last - 1, last), last, "cut off"
    start = sum(record.length for record in records[:seq - 1])
    yield flipped("contents", start), seq, "contents are changed"
    yield member("contents", good["contents"][:start]), seq, "contents are changed"
    yield member("contents", good["contents"] + b"x"), 0, "member 'contents'"
    yield flipped("chain", 40 * (seq - 1)), seq, place
    yield member("chain", good["chain"][:-40]), last, "chain ends"
    yield member("chain", good["chain"] + bytes(40)), 0, "member 'chain'"
    yield flipped("signature", 0), 0, "signature does not match"
    yield manifest(b"records %d" % last, b"records %d" % (last - 1)), 0, "signature does not match"
    yield manifest(b"records ", b"records +"), 0, "manifest is malformed"
    yield manifest(b"bundle 1", b"bundle 2"), 0, "bundle has format version 2"
    yield member("records", good["records"].replace(b"\n\1", b"\n\2", 1)), 0, "format version 2"
    yield member("../extra", b"x"), 0, "extra member, '../extra'"
    yield tar(good) + tar({"hidden": b"x"}), 0, "extra member, 'hidden'"
    yield member("records", "elsewhere"), 0, "'records' is not a plain file"
    yield tar(dict(list(good.items())[:-1])), 0, "'contents' is missing"
    yield tar({"../manifest": b"x", **good}), 0, "where 'manifest' belongs"
    whole = Path(path).read_bytes()
    yield whole[:-1], 0, "damaged"
    yield whole[:len(whole) // 2], 0, "damaged"
    yield whole + b"more", 0, "damaged"
    yield whole + zstd(bytes(8 << 20)), 0, "more than its members"
    yield zstd(whole), 0, "damaged"
    yield b"", 0, "damaged"


def signed(*steps, claim=None):
    """Each step is an op and its fields. `data` is carried; a bare `length` is not."""
    records, chain, contents, head = HEADER, b"", b"", bytes(32)
    for seq, (kind, fields) in enumerate([("begin", {}), *steps], 1):
        data = fields.get("data", b"")
        if data:
            fields = {"object": 1, "at": len(contents), "length": len(data), "checksum": xxh3(data),
                      **fields}
        raw = encode({"seq": seq, "op": list(OPS.values()).index(kind) + 1, **fields})
        digest = blake(data) if "length" in fields else b""
        head = blake(head + raw + digest)
        records, chain = records + raw, chain + digest.ljust(32, b"\0") + head[:8]
        contents += data if fields.get("carried", True) else b""
    public, secret, signature = (ctypes.create_string_buffer(size) for size in (32, 64, 64))
    sodium.crypto_sign_keypair(public, secret)
    text = (f"sentvibe-bundle 1\nkey {public.raw.hex()}\ntime 0\nproject \x1b[2J\nsandbox s\n"
            f"records {len(steps) + 1}\nlength {len(records)}\nhead {head.hex()}\n"
            f"contents-length {claim or len(contents)}\ncontents-hash {blake(contents).hex()}\n")
    sodium.crypto_sign_detached(signature, None, text.encode(), ctypes.c_uint64(len(text)), secret)
    return zstd(tar({"manifest": text.encode(), "signature": signature.raw, "records": records,
                     "chain": chain, "contents": contents}))


def hostile(outside):
    def create(name, **fields):
        return "create", {"parent": 1, "name": name, "mode": FILE, **fields}

    def landed(path, **fields):
        return "base", {"path": path, "flags": LANDED, **fields}

    block = bytes(range(256)) * 1024
    door = landed(b"door", mode=LINK, text=outside)
    keep = "discard", {"path": b""}
    names = [b"%d" % i for i in range(16)]
    again = "write", {"node": 2, "data": block, "at": 0, "carried": False}
    return {
        "dots": signed(create(b"../outside/victim", data=b"x")),
        "absolute": signed(landed(outside + b"/victim", mode=FILE, data=b"x")),
        "through": signed(door, landed(b"door/victim", mode=FILE, data=b"x"), keep),
        "remove": signed(door, landed(b"door/victim"), keep),
        "chmod": signed(door, landed(b"door", mode=DIRECTORY & ~0o777 | 0o700), keep),
        "onto": signed(landed(b"f", mode=LINK, text=outside + b"/victim"), create(b"f", data=b"x")),
        "setuid": signed(create(b"f", mode=FILE | 0o6111, data=b"x")),
        "claim": signed(claim=1 << 50),
        "bomb": signed(create(b"f", data=bytes(3 << 20))),
        "sparse": signed(create(b"f"), ("truncate", {"node": 2, "size": 1 << 50})),
        "deep": signed(*[("base", {"path": name + b"/a" * 1000, "mode": FILE}) for name in names]),
        "again": signed(create(b"f", data=block), *[again] * 100),
        "links": signed(create(b"f", data=block),
                        *[("link", {"parent": 1, "name": name, "node": 2}) for name in names],
                        *[("release", {"path": name, "flags": LANDED}) for name in names]),
        "pruned": signed(create(b"new", data=b"kept"), create(b"old", object=2, length=1 << 20),
                         keep, ("prune", {"text": b"2:0:%d" % (1 << 20)})),
        "hole": signed(create(b"far", data=b"x", at=1 << 40), create(b"f", object=1, length=1 << 40),
                       keep, ("prune", {"text": b"1:0:%d" % (1 << 40)})),
    }


if __name__ == "__main__":
    if sys.argv[1] == "tamper":
        for index, (bundle, bad_seq, words) in enumerate(tampered(sys.argv[2])):
            Path(sys.argv[3], str(index)).write_bytes(bundle)
            print(Path(sys.argv[3], str(index)), bad_seq, words)
    else:
        for label, bundle in hostile(sys.argv[3].encode()).items():
            Path(sys.argv[2], label).write_bytes(bundle)
