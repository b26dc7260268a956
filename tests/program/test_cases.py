"""Plays each file under tests/cases against each system that it applies to."""

import contextlib

import pytest

from harness.case_file import read_steps
from harness.case_player import CasePlayer
from harness.databases import NAMED_SYSTEMS, SYSTEMS
from harness.program import ROOT

CASES = ROOT / "tests/cases"


def plays():
    for path in sorted(CASES.rglob("*.case")):
        steps = read_steps(path)
        systems = [] if steps[0].verb == "only" else list(SYSTEMS)
        if steps[0].verb in ("only", "also"):
            systems += steps.pop(0).words
        for system in systems:
            name = f"{path.relative_to(CASES).with_suffix('')}-{system}"
            yield pytest.param(path, steps, (SYSTEMS | NAMED_SYSTEMS)[system], id=name)


@pytest.mark.parametrize(("path", "steps", "database_class"), list(plays()))
def test_case(tarn, path, steps, database_class):
    with contextlib.closing(CasePlayer(tarn, database_class)) as player:
        for step in steps:
            try:
                player.play(step)
            except Exception as error:
                place = f"{path.relative_to(ROOT)}:{step.line}"
                failure = pytest.fail.Exception(f"{place}: {step.verb}: {error}", pytrace=False)
                raise failure from None
