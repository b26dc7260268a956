"""Reads a behaviour case. tests/cases/README.md describes the format."""

import itertools
import shlex
from dataclasses import dataclass


@dataclass
class Step:
    line: int
    verb: str
    words: list
    body: str
    expected: list | None  # The lines after `----`, if there is one.


def read_steps(path):
    lines = enumerate(path.read_text().splitlines(), start=1)
    lines = ((number, text) for number, text in lines if not text.startswith("#"))
    steps = []
    for blank, block in itertools.groupby(lines, key=lambda line: not line[1].strip()):
        if not blank:
            (number, head), *rest = block
            verb, *words = shlex.split(head)
            texts = [text for _, text in rest]
            rule = texts.index("----") if "----" in texts else len(texts)
            expected = texts[rule + 1 :] if "----" in texts else None
            steps.append(Step(number, verb, words, "\n".join(texts[:rule]), expected))
    return steps
