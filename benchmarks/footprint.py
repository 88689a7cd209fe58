"""The benchmarks of size: a wide table, the cache on disk, a cluster, and memory."""

import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import psutil

from benchmarks.cases import ROOT, STUDIES, Rounds, Setting, evaluate, timed
from benchmarks.studies import sleeper
from evalreport.execution.pool import Pool

_SEVEN = ("iris", "digits", "fraud", "breast_cancer", "diabetes", "penguins", "benchmark")
_WORKERS = 4
_WIDE = (
    'datasets.d = { path = "table.csv", target = "y" }\nmodels.m.estimator = "LogisticRegression"'
)
# A check of a small table comes first, and pays for the imports.
_CHECKING = """
import sys, time, pandas
from evalreport import cli
for study in ("narrow", "wide"):
    sys.argv[1:], start = ["check", f"{study}/study.toml"], time.process_time()
    try:
        cli.main()
    except SystemExit as end:
        assert not end.code
middle = time.process_time()
pandas.read_csv("wide/table.csv")
print(middle - start, time.process_time() - middle)
"""


def wide(setting: Setting) -> Rounds:
    """The CPU time of `check` on a table of 5,000 columns, against that of reading it."""
    random = np.random.default_rng(0)
    for name, columns in (("narrow", 5), ("wide", 5_000)):
        (folder := setting.folder / name).mkdir()
        table = pd.DataFrame(random.normal(size=(500, columns)).round(4)).add_prefix("x")
        table["y"] = (table.x0 + random.normal(size=500) > 0).astype(int)
        table.to_csv(folder / "table.csv", index=False)
        (folder / "study.toml").write_text(_WIDE)
    while True:
        ours, theirs = setting.run(sys.executable, "-c", _CHECKING)[1].split()[-2:]
        yield {"CPU time of check over read_csv's": (float(ours), float(theirs))}


def cache(setting: Setting) -> Rounds:
    """The size of seven studies' cache on disk, against that of their site."""
    studies = Path(shutil.copytree(ROOT / "studies", setting.folder / "studies"))
    for study in studies.glob("*.toml"):
        if study.stem not in _SEVEN:
            study.unlink()

    def megabytes(name: str) -> float:
        return sum(path.stat().st_blocks for path in (setting.folder / name).rglob("*")) * 512 / 1e6

    while True:
        setting.build(studies)
        yield {"MB on disk over the site's": (megabytes(".evalreport"), megabytes("site"))}


def cluster(setting: Setting) -> Rounds:
    """The time of fits that only sleep, on four Dask workers, against the ideal."""
    from distributed import LocalCluster

    study = STUDIES / "sleepy.toml"
    with LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=_WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local:
        while True:
            with Pool(1, local.scheduler_address) as pool:
                first, results = timed(lambda: evaluate(study, pool))
                second, _ = timed(lambda: evaluate(study, pool))
            fits = results.datasets["iris"].models["sleeper"].timing.fits
            ideal = fits * sleeper.SECONDS / _WORKERS
            yield {
                "a build's first dataset over a quarter of its sleep": (first, ideal),
                "a later dataset over a quarter of its sleep": (second, ideal),
            }


def peak_memory(work: Callable[[], float], kind: Literal["pss", "rss"]) -> tuple[float, int]:
    """What `work` returns, and the most bytes that its processes held together."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            time.sleep(0.1)
            with suppress(psutil.Error):
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(getattr(p.memory_full_info(), kind) for p in processes))
    return working.result(), peak


def scale(setting: Setting) -> Rounds:
    """The time, memory and report size of a build of a million rows, against 100,000."""

    def measure(rows: int) -> tuple[float, float, float]:
        study = setting.study("scale", rows)
        seconds, peak = peak_memory(lambda: setting.build(study), "pss")
        size = (setting.folder / "site/scale/report.html").stat().st_size
        return seconds, peak / 1e9, size / 1e3

    while True:
        measures = zip(measure(1_000_000), measure(100_000), strict=True)
        names = ("seconds", "GB in all processes (PSS)", "kB of report.html")
        yield {
            f"{name}, ten times the rows": pair for name, pair in zip(names, measures, strict=True)
        }
