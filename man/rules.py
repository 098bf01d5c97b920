#!/usr/bin/env python3
"""Rewrites the list of rules in sentvibe-scoring(7) from the program's own catalog.

usage: build/sentvibe rules --json | man/rules.py man/sentvibe-scoring.7
"""

import itertools
import json
import pathlib
import sys
import textwrap

BEGIN = '.\\" man/rules.py writes what follows.\n'
END = '.\\" End of what man/rules.py writes.\n'
COMPONENTS = ["syntaxValidation", "testExecution", "patternAlignment", "memoryConsistency",
              "riskAssessment", "performanceImpact"]


def terms(rule):
    points = rule["deduction"]
    parts = [points and f"{points} point{'s' * (points != 1)}",
             rule["cap"] and f"cap {rule['cap']}",
             rule["optional"] and "optional"]
    return ", ".join(filter(None, parts))


def text_lines(text):
    """Each sentence starts a line, and no line may read as a request."""
    for sentence in text.replace("\\", "\\e").replace(". ", ".\n").splitlines():
        for line in textwrap.wrap(sentence, 76, break_on_hyphens=False):
            yield "\\&" + line if line[0] in ".'" else line


def rule_lines(rules):
    rules = sorted(rules, key=lambda rule: COMPONENTS.index(rule["component"]))
    for component, members in itertools.groupby(rules, lambda rule: rule["component"]):
        yield f".Ss {component}"
        yield ".Bl -tag -width Ds"
        for rule in members:
            yield f".It Cm {rule['name']}" + (f" Pq {terms(rule)}" if terms(rule) else "")
            yield from text_lines(rule["summary"])
        yield ".El"


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    page = pathlib.Path(sys.argv[1])
    head, rest = page.read_text().split(BEGIN)
    listing = "".join(line + "\n" for line in rule_lines(json.load(sys.stdin)["rules"]))
    page.write_text(head + BEGIN + listing + END + rest.split(END)[1])


if __name__ == "__main__":
    main()
