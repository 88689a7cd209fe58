"""The cache's database gives back what was put in it, or nothing."""

import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from evalreport.core import cache as cache_module
from evalreport.core.cache import DATABASE, Cache
from evalreport.execution import store
from evalreport.execution.fits import FitResult
from evalreport.metrics.prediction import Prediction

CONTENTS = {f"key {n}": np.random.default_rng(n).bytes(n**3) for n in range(25)}


@pytest.fixture
def cache(tmp_path):
    cache = Cache(tmp_path)
    cache.put_many("fits", CONTENTS)
    return cache


def held(cache):
    return dict(cache.get_many("fits", CONTENTS))


@given(
    st.sampled_from(["values", "grades"]),
    arrays.arrays(
        st.sampled_from(["<f8", "<f4", "<i2", "<i8", "?"]),
        arrays.array_shapes(min_side=0, max_side=4),
    ),
    st.sampled_from("CF"),
)
def test_an_array_comes_back_bit_for_bit(kind, array, order):
    array, before = np.asarray(array, order=order), array.tobytes()
    test = Prediction(**{"values": np.zeros(len(array), "?"), kind: array})
    result = FitResult(test, train=Prediction(np.arange(5), probabilities=np.eye(5, 2) / 3))
    stored, _ = store._unpack(store._pack(result, {}))
    back = getattr(stored.test, kind)
    assert (back.shape, back.dtype, back.tobytes()) == (array.shape, array.dtype, before)
    assert back.flags.c_contiguous
    assert array.tobytes() == before
    assert stored.train.probabilities.tobytes() == result.train.probabilities.tobytes()


def test_a_fit_that_was_stored_in_another_layout_is_not_read(project, monkeypatch):
    study = """
    datasets.d.builtin = "iris"
    evaluation = {{ metrics = ["{}"], split.method = "holdout", learning_curve = false }}
    models.m.estimator = "GaussianNB"
    """
    _, fits = project.cached(study.format("accuracy"))
    assert project.cached(study.format('accuracy", "f1_macro'))[1] == 0 < fits
    monkeypatch.setattr(store, "_LAYOUT", store._LAYOUT + 1)
    assert project.cached(study.format('accuracy", "log_loss'))[1] == fits


@settings(max_examples=60)
@given(
    st.integers(0, 120) | st.integers(3_600, 4_100) | st.integers(0, 120_000),
    st.binary(min_size=1, max_size=40),
    st.booleans(),
)
@example(3_822, bytes(7) + b"\x80", False)
def test_a_damaged_file_is_never_misread_and_raises_nothing(tmp_path, at, junk, cut):
    (file := tmp_path / DATABASE).unlink(missing_ok=True)
    (cache := Cache(tmp_path)).put_many("fits", CONTENTS)
    whole = file.read_bytes()
    file.write_bytes(whole[:at] + (b"" if cut else junk + whole[at + len(junk) :]))
    assert held(cache).items() <= CONTENTS.items()
    cache.put_many("fits", CONTENTS)
    assert held(cache).items() <= CONTENTS.items()


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[::-1]])
def test_a_ruined_file_begins_anew(cache, damage):
    file = cache.folder / DATABASE
    file.write_bytes(damage(file.read_bytes()))
    assert held(cache) == {}
    cache.put_many("fits", CONTENTS)
    assert (held(cache), cache.trouble) == (CONTENTS, None)


@pytest.mark.system
def test_a_process_that_dies_as_it_writes_costs_no_earlier_entry(cache):
    script = f"""
import os, pathlib
from evalreport.core.cache import Cache
with Cache(pathlib.Path({str(cache.folder)!r}))._database() as database:
    database.execute("UPDATE entries SET content = randomblob(500000)")
    os._exit(0)
"""
    size = cache.size
    subprocess.run([sys.executable, "-c", script], check=True)
    assert cache.size > size
    assert held(cache) == CONTENTS


def test_writers_that_begin_at_once_lose_nothing(tmp_path):
    def write(key):
        (cache := Cache(tmp_path / "new")).put("fits", key, CONTENTS[key])
        return cache.get("fits", key), cache.trouble

    with ThreadPoolExecutor(8) as pool:
        assert [*pool.map(write, CONTENTS)] == [(each, None) for each in CONTENTS.values()]


def test_a_lock_that_is_never_freed_is_waited_for_once_and_entries_are_read(cache, monkeypatch):
    monkeypatch.setattr(cache_module, "_SECONDS_TO_WAIT", 0.2)
    cache, start = Cache(cache.folder), time.monotonic()
    with closing(sqlite3.connect(cache.folder / DATABASE)) as suspended:
        suspended.execute("BEGIN IMMEDIATE")
        for n in range(100):
            cache.put("fits", str(n), b"")
        assert held(cache) == CONTENTS
    assert time.monotonic() - start < 100 * 0.2
    assert "locked" in str(cache.trouble)


def test_looking_makes_no_file(tmp_path):
    cache = Cache(tmp_path)
    cache.touch("fits", ["a"])
    assert (cache.get("fits", "a"), cache.entries(), [*tmp_path.iterdir()]) == (None, [], [])
