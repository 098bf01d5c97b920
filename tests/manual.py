"""Reads the documentation for tests/manual.bats.

usage: manual.py examples PAGE     prints the examples of a manual page as one shell script
       manual.py transcript FILE   runs the first console block of FILE, and compares
       manual.py references ROOT   names each link, heading or source file that is not there
"""

import os
import pathlib
import re
import subprocess
import sys

EXAMPLE = re.compile(r'^(?:\.\\" file: (.*)\n)?\.Bd -literal.*\n((?:.*\n)*?)\.Ed$|^\.Dl (.*)', re.M)
FOLDERS = r"\.ci|cli|contrib|docs|fuse|gate|jail|journal|lib|man|scorer|tests"
PLACEHOLDER = re.compile(r"\b(NAME|VERSION)\b")


def examples(page):
    section = pathlib.Path(page).read_text().partition(".Sh EXAMPLES\n")[2].partition(".Sh ")[0]
    for path, block, line in EXAMPLE.findall(section):
        text = (block or line + "\n").replace("\\e", "\\")
        if path:
            text = f"mkdir -p $(dirname {path}); cat >{path} <<'END'\n{text}END\n"
        print(text, end="")


def steady(text):
    text = text.replace(os.environ["HOME"], "~").replace("/usr/bin/", "")
    return re.sub(r"\d+\.\d s\b", "TIME", text)


def transcript(page):
    """A line of three dots stands for any lines."""
    block = re.search(r"```console\n(.*?)```", pathlib.Path(page).read_text(), re.S)[1]
    for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        got = subprocess.run(command, shell=True, check=True, text=True, stdin=subprocess.DEVNULL,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        parts = re.split(r"^\.\.\.\n", steady(shown), flags=re.M)
        if not re.fullmatch(r"(?:.*\n)+".join(map(re.escape, parts)), steady(got)):
            sys.exit(f"$ {command}\nprints:\n{got}\nand the page has:\n{shown}")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_references(root, page):
    text = page.read_text()
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text) if page.suffix == ".md" else []:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link
    for path in re.findall(rf"(?:`|^\.Pa )((?:{FOLDERS})/[\w./*-]+)", text, re.M):
        # The release tarball has no .ci.
        if not PLACEHOLDER.search(path) and (root / path.split("/")[0]).exists():
            if not any(root.glob(path.rstrip("/"))):
                yield path


def references(directory):
    root = pathlib.Path(directory)
    pages = [*root.glob("*.md"), *root.glob("docs/*.md"), *root.glob("man/*.[1-9]")]
    faults = [f"{page.name}: {what}" for page in pages for what in broken_references(root, page)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    {"examples": examples, "transcript": transcript, "references": references}[sys.argv[1]](
        sys.argv[2])
