"""The model test. A seed fixes every choice, though not where in a run a kill lands.

For a long run: ./dev test tests/program/test_model.py -k sqlite --seed 1000 --seconds 3600 -s
"""

import contextlib
import itertools
import shutil
import time

from harness.model import Model
from harness.program import Tarn

QUICK_SEEDS = {
    "postgresql": range(1, 3),
    "postgresql-cdc": range(3, 6),
    "sqlite": range(1, 9),
    "mysql": range(1, 3),
    "mariadb": range(3, 5),
}
ROUNDS = 20


def pytest_generate_tests(metafunc):
    seed, seconds = (metafunc.config.getoption(name) for name in ("seed", "seconds"))
    is_quick = seed is None and seconds is None
    stories = [
        (system, first_seed, seconds or 0)
        for system, quick_seeds in QUICK_SEEDS.items()
        for first_seed in (quick_seeds if is_quick else [seed or 0])
    ]
    metafunc.parametrize(("system", "first_seed", "seconds"), stories)


def play_story(folder, seed, system):
    folder.mkdir()
    tarn = Tarn(folder)
    with contextlib.closing(Model(tarn, seed, system)) as model:
        try:
            model.play(ROUNDS)
        except Exception as error:
            error.add_note("\n  ".join([f"--seed {seed}, in {folder}:", *model.log]))
            raise
        finally:
            tarn.stop_all()
    shutil.rmtree(folder)
    return sum(line.endswith("exit code -9") for line in model.log)


def test_lake_follows_the_model(tmp_path, system, first_seed, seconds):
    deadline = time.monotonic() + seconds
    kills = 0
    for stories, seed in enumerate(itertools.count(first_seed), start=1):
        kills += play_story(tmp_path / f"seed{seed}", seed, system)
        print(f"seed {seed} passed: {stories * ROUNDS} rounds and {kills} kills so far", flush=True)
        if time.monotonic() >= deadline:
            break
