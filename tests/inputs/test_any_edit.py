"""After edits to any input, the cached build and `serve` equal a build with no cache."""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from evalreport import InputError, load_results
from evalreport.commands.serve.events import Relay, read_events
from evalreport.commands.serve.loop import Server
from evalreport.commands.serve.watching import Watcher
from evalreport.compiler.build import evaluate
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.site.index import check_templates

STUDY = """
include = ["common/more.toml"]
description = "![](plot.svg)"
seed = {seed}
[datasets.d]
path = "parts/*.csv"
test_path = "test.csv"
external.e = "external.csv"
target = "y"
id = "id"
features = ["a", "b"]
evaluation = {{ metrics = ["mae"], importance = true, learning_curve = false }}
{group}
{weight}
[datasets.quiz]
task = "scores"
id = "item"
[models.own]
estimator = "team.Model"
params.path = "by_params.bin"
datasets = ["d"]
[models.given]
predictions = "predictions.csv"
datasets = ["d"]
"""
MORE = """
[models.graded]
scores = "{{dataset}}/{{model}}.csv"
datasets = ["quiz"]
[models.linear]
estimator = "Ridge"
params.alpha = {alpha}
datasets = ["d"]
"""
TEAM = """
import os, pyarrow
from sklearn.base import BaseEstimator, RegressorMixin
from helpers.numbers import SHIFT

HERE = os.path.dirname(__file__)
with open(HERE + os.sep + "by_python".upper()) as file:
    EARLY = int(file.read()) + int(os.getenv("KNOB", 0))

def native(name):
    return int(pyarrow.OSFile(HERE + os.sep + name).read())

class Model(RegressorMixin, BaseEstimator):
    def __init__(self, path=""):
        self.path = path
    def fit(self, x, y, sample_weight=None):
        self.shift_ = {team} + SHIFT + EARLY + native(self.path) + native("by_code.bin")
        return self
    def predict(self, x):
        return x[:, 0] + self.shift_
"""


def rows(first, count, edit):
    random = np.random.default_rng(first)
    table = pd.DataFrame(random.normal(size=(count, 3)).round(2), columns=["a", "b", "y"])
    ids = np.arange(first, first + count)
    table = table.assign(y=table.y + table.a, id=ids, g=ids // 4, w=1 + ids % 3)
    table.loc[0, "a"] += edit
    return table.to_csv(index=False)


# Each file's text, from the state of the edits.
FILES = {
    "study.toml": lambda s: STUDY.format(
        seed=s["seed"], group='group = "g"' * s["group"], weight='weight = "w"' * s["weight"]
    ),
    "common/more.toml": lambda s: MORE.format(alpha=1 + 50 * s["include"]),
    "common/quiz/graded.csv": lambda s: (
        "item,score\n" + "".join(f"q{n},{int(n < 5 + s['scores'])}\n" for n in range(20))
    ),
    "parts/1.csv": lambda s: rows(0, 40, s["data"]),
    "parts/2.csv": lambda s: rows(40, 8, 0) if s["part"] else None,
    "test.csv": lambda s: rows(100, 40, s["test_path"]),
    "external.csv": lambda s: rows(200, 20, s["external"]),
    "predictions.csv": lambda s: (
        "id,prediction\n" + "".join(f"{n},{n % 3 + s['predictions']}\n" for n in range(100, 140))
    ),
    "team.py": lambda s: TEAM.format(team=s["module"]),
    "helpers/numbers.py": lambda s: f"SHIFT = {s['helper']}",
    "BY_PYTHON": lambda s: str(s["python"]),
    "by_params.bin": lambda s: str(s["params"]),
    "by_code.bin": lambda s: str(s["native"]),
    "plot.svg": lambda s: f'<svg xmlns="http://www.w3.org/2000/svg" width="{s["image"] + 1}"/>',
}
EDITS = """
    seed group weight include scores data part test_path external predictions module helper python
    params native image variable
""".split()  # noqa: SIM905


class Desk:
    """A study with every kind of input, and a server whose builds run in this process."""

    def __init__(self, project, numbers):
        self.project, self.numbers, self.state = project, numbers, dict.fromkeys(EDITS, 0)
        self.study, self.site = project.folder / "study.toml", project.folder / "site"
        self.theme, self._cold = None, {}
        self.write()

    def write(self):
        for name, make in FILES.items():
            file, text = self.project.folder / name, make(self.state)
            if text is None:
                file.unlink(missing_ok=True)
            elif not file.exists() or file.read_text() != text:
                self.project.write(name, text)
        os.environ["KNOB"] = str(self.state["variable"])

    def edit(self, name):
        self.state[name] ^= 1
        self.write()

    def cold(self):
        state = tuple(self.state.values())
        if state not in self._cold:
            self._cold[state] = self.numbers(self.project.results(self.study))
        return self._cold[state]

    def _start(self, hear, open_pages):
        """A whole build, as `build --events` runs it, with the numbers for a site."""
        (events := self.project.folder / ".events").write_text("")
        relay, cache = Relay(Progress(), events), Cache(self.project.folder / ".evalreport")
        try:
            check_templates(self.theme)
            results = evaluate(load(self.study, cache, relay)[0], self.project.pool, cache, relay)
        except InputError as error:
            relay.end([str(error)], published=False)
        else:
            self.project.write("site/index.html", json.dumps(self.numbers(results)))
            models = (m for dataset in results.datasets.values() for m in dataset.models.values())
            relay.end([model.error for model in models if model.error], published=True)
        with events.open("rb") as file:
            outcome = read_events(file)[-1]
        (ended := threading.Event()).set()
        return SimpleNamespace(ended=ended, outcome=outcome, stop=lambda: None)

    @contextmanager
    def serving(self):
        """Gives a function that lets the server go on, until it next rests after a build."""
        resting, going, closing = queue.Queue(), threading.Semaphore(0), threading.Event()

        def prepare():
            resting.put(server.preview.state.error)
            going.acquire()

        def next_error():
            going.release()
            return resting.get(timeout=60)

        builder = SimpleNamespace(start=self._start, prepare=prepare)
        server = Server(Watcher([self.study], self.site, self.theme), builder, 0, lambda _: None)
        thread = threading.Thread(target=server.run, args=[closing])
        thread.start()
        try:
            self.first_error = resting.get(timeout=60)
            yield next_error
        finally:
            closing.set()
            going.release(100)
            thread.join()

    def served(self):
        return json.loads((self.site / "index.html").read_text())


@pytest.fixture
def desk(project, numbers):
    with mock.patch.dict(os.environ):
        yield Desk(project, numbers)


@pytest.mark.system
@settings(max_examples=5)
@given(st.lists(st.sets(st.sampled_from(EDITS), min_size=1, max_size=2), min_size=2, max_size=4))
@example([{name} for name in EDITS])
def test_after_any_edits_the_cache_and_serve_equal_a_build_with_no_cache(desk, steps):
    # The cache stays from example to example.
    with desk.serving() as rebuild:
        assert not desk.first_error
        for edits in steps:
            before = desk.served()
            for name in sorted(edits):
                desk.edit(name)
            if edits == {"variable"}:
                # Nobody can change a running server's environment, so it starts no build.
                shutil.rmtree(desk.site)
            assert not rebuild()
            assert before != desk.served() == desk.cold(), edits


@pytest.mark.system
def test_serve_recovers_when_whatever_failed_is_mended(desk):
    folder = desk.project.folder
    desk.theme = desk.project.write("theme/base.html", '{% extends "base.html" %}').parent
    faults = [
        *(
            ("spoil", name)
            for name in ("study.toml", "common/more.toml", "test.csv", "team.py", "by_code.bin")
        ),
        ("spoil", "theme/base.html"),
        *(
            ("hide", name)
            for name in ("common", "parts", "helpers", "team.py", "BY_PYTHON", "by_params.bin")
        ),
        *(("hide", name) for name in ("common/quiz", "predictions.csv", "plot.svg", "theme")),
    ]
    expected = desk.cold()
    for fault, name in faults:
        path = folder / name
        path.rename(folder / ".aside")
        if fault == "spoil":
            path.write_text("{% = ?")
        # A server that starts on the fault has seen no good build.
        with desk.serving() as rebuild:
            assert desk.first_error, name
            (folder / ".aside").replace(path)
            assert not rebuild(), name
            assert desk.served() == expected
        shutil.rmtree(desk.site)


@pytest.mark.system
def test_a_real_server_follows_included_scores_and_rebuilds_a_deleted_site(project, case):
    case("included-scores")
    project.keep_script()
    line = [sys.executable, "-m", "evalreport", "serve", "study.toml", "--port", "0", "-j", "1"]
    server = subprocess.Popen(line, cwd=project.folder, stderr=subprocess.PIPE, text=True)
    lines = queue.Queue()
    reader = threading.Thread(target=lambda: [*map(lines.put, server.stderr)])
    reader.start()

    def next_score():
        while not lines.get(timeout=120).startswith("Watching"):
            pass
        return load_results(project.folder / "site/study").datasets["d"].primary("a").value

    try:
        assert next_score() == pytest.approx(0.1)
        shutil.copyfile(project.folder / "a.csv", project.folder / "common/a.csv")
        assert next_score() == pytest.approx(0.75)
        for folder in ("site", "site/study"):
            shutil.rmtree(project.folder / folder)
            assert next_score() == pytest.approx(0.75)
    finally:
        server.terminate()
        server.wait()
        reader.join()
        server.stderr.close()
