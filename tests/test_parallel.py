import os
import shutil
import signal

import numpy as np
import pytest

from sensestream import Model, RebuildSettings, rebuild
from sensestream.core import parallel
from sensestream.core.errors import SenseStreamError

pytestmark = pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux forks")


@pytest.fixture
def cores(monkeypatch):
    def have(count):
        monkeypatch.setattr(parallel, "usable_cores", lambda: count)

    monkeypatch.setattr(parallel, "_LEAST_ITEMS", 3)
    monkeypatch.setattr(parallel, "_AT_ONCE", 2)
    have(3)
    return have


@pytest.mark.parametrize("count", [0, 1, 5, 6, 8, 31])
def test_each_item_is_worked_on_once(cores, count):
    found = sorted(parallel.in_processes(lambda n: (n * n, os.getpid()), range(count)))
    assert [(n, square) for n, (square, _) in found] == [(n, n * n) for n in range(count)]
    assert (len({process for _, (_, process) in found}) > 1) == (count >= 6)
    assert list(parallel.one_ahead(str, range(count))) == list(map(str, range(count)))


def test_a_failure_in_a_child_is_the_parents(cores):
    with pytest.raises(ZeroDivisionError):
        list(parallel.in_processes(lambda n: 1 / (n - 20), range(30)))
    with pytest.raises(SenseStreamError, match="was ended"):
        list(parallel.in_processes(lambda n: n == 20 and signal.raise_signal(9), range(30)))


def test_the_model_is_the_same_on_any_number_of_cores(cores, demo_dir, tmp_path):
    models = []
    for count in (1, 3):
        cores(count)
        shutil.copytree(demo_dir / "store", tmp_path / str(count) / "store")
        rebuild(tmp_path / str(count), RebuildSettings(method="grounded"))
        models.append(Model.open(tmp_path / str(count)))
    assert models[0].senses("bank") == models[1].senses("bank")
    one, three = (model.inventory.arrays for model in models)
    for name in ("space.lemmas", "grounded.dense", "grounded.cue_weights"):
        assert np.array_equal(one[name], three[name])
