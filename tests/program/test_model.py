"""The model test. A seed fixes every choice, though not where in a run a kill lands.

For a long run: ./dev test tests/program/test_model.py --seed 1000 --seconds 3600 -s
"""

import contextlib
import itertools
import shutil
import time

from harness.model import Model
from harness.program import Tarn

QUICK_SEEDS = range(1, 9)
ROUNDS = 20


def pytest_generate_tests(metafunc):
    seed, seconds = (metafunc.config.getoption(name) for name in ("seed", "seconds"))
    seeds = QUICK_SEEDS if seed is None and seconds is None else [seed or 0]
    metafunc.parametrize(("first_seed", "seconds"), [(each, seconds or 0) for each in seeds])


def play_story(folder, seed):
    folder.mkdir()
    tarn = Tarn(folder)
    with contextlib.closing(Model(tarn, seed)) as model:
        try:
            model.play(ROUNDS)
        except Exception as error:
            error.add_note("\n  ".join([f"--seed {seed}, in {folder}:", *model.log]))
            raise
        finally:
            tarn.stop_all()
    shutil.rmtree(folder)
    return sum(line.endswith("exit code -9") for line in model.log)


def test_lake_follows_the_model(tmp_path, first_seed, seconds):
    deadline = time.monotonic() + seconds
    kills = 0
    for stories, seed in enumerate(itertools.count(first_seed), start=1):
        kills += play_story(tmp_path / f"seed{seed}", seed)
        print(f"seed {seed} passed: {stories * ROUNDS} rounds and {kills} kills so far", flush=True)
        if time.monotonic() >= deadline:
            break
