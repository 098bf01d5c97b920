#!/usr/bin/env python3
"""Usage: layers.py SOURCE_DIR

Prints each place where the C sources break the layering of docs/architecture.md, as
FILE:LINE: CAUSE, and exits with 1 if there is one.
"""

import re
import sys
from pathlib import Path

# What each folder may include, besides itself.
BELOW = {
    "lib": [],
    "journal": ["lib"],
    "fuse": ["lib", "journal"],
    "jail": ["lib"],
    "scorer": ["lib", "jail"],
    "gate": ["lib", "journal", "fuse", "jail", "scorer"],
    "cli": ["lib", "journal", "fuse", "jail", "scorer", "gate"],
}

# gate/ mounts what fuse/ serves.
KNOW_LIBFUSE = ["fuse", "gate"]

# The files outside cli/ that may print, each in one place.
MAY_PRINT = {
    "lib/mem.c": "out of memory, and about to exit",
    "lib/lazy/lazy.c": "a library is missing, and the process about to exit",
    "lib/hook.c": "a child that failed to exec, into the pipe that its caller reads",
}

COMMENT_OR_LITERAL = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S
)
INCLUDE = re.compile(r"""^[ \t]*#[ \t]*include(?:_next)?[ \t]*(["<])(.*?)[">]""", re.M)
LIBFUSE = re.compile(r"\bstruct fuse_\w+|(?<![\w.>])fuse_\w+(?:\(|_t\b)")
PRINTING = re.compile(
    r"(?<![\w.>])(?:std(?:out|err)\b"
    r"|(?:v?printf|puts|putchar|perror|psignal|v?(?:err|warn)x?|error|v?syslog)\("
    r"|(?:v?dprintf|writev?|sv_fd_write)\(\s*(?:STD(?:OUT|ERR)_FILENO|[12]),)"
)


def line_of(match):
    return match.string.count("\n", 0, match.start()) + 1


def check_includes(layer, text):
    for match in INCLUDE.finditer(text):
        quote, header = match.groups()
        parts = header.split("/")
        if ".." in parts or (quote == '"' and parts[0] not in BELOW):
            yield line_of(match), f"{header} is not named from the top of the tree"
        elif parts[0] in BELOW and parts[0] not in [layer, *BELOW[layer]]:
            yield line_of(match), f"{layer}/ may not include {header}"
        elif quote == "<" and parts[-1].startswith("fuse") and layer not in KNOW_LIBFUSE:
            yield line_of(match), f"{layer}/ may not know of libfuse"


def check_code(name, layer, text):
    code = COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), text)
    if layer not in KNOW_LIBFUSE:
        for match in LIBFUSE.finditer(code):
            yield line_of(match), f"{layer}/ may not know of libfuse"
    printing = [] if layer == "cli" else list(PRINTING.finditer(code))
    if name in MAY_PRINT and not printing:
        yield 1, "it no longer prints; take it out of MAY_PRINT"
    for match in printing[name in MAY_PRINT:]:
        yield line_of(match), "only cli/ prints"


def check_listing(name, path):
    fragment = next(filter(Path.exists, (folder / "local.mk" for folder in path.parents)), None)
    if not fragment or name not in fragment.read_text().split():
        yield 1, "the nearest local.mk does not list it"


def check_layer(root, layer):
    paths = sorted((root / layer).rglob("*.[ch]"))
    if not paths:
        yield f"{layer}: there are no sources to check"
    for path in paths:
        name = str(path.relative_to(root))
        text = path.read_text()
        faults = [
            *check_includes(layer, text),
            *check_code(name, layer, text),
            *check_listing(name, path),
        ]
        for line, cause in sorted(faults):
            yield f"{name}:{line}: {cause}"


def main():
    faults = [fault for layer in BELOW for fault in check_layer(Path(sys.argv[1]), layer)]
    for fault in faults:
        print(fault)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
