"""Our intervals beside published ones, on the outside designs.

Run it from the repository's root: python -m benchmarks.outside > benchmarks/outside.md
"""

import argparse
import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.outside import tables
from benchmarks.outside.designs import DESIGNS
from benchmarks.outside.intervals import Outcome, outcome
from benchmarks.outside.studies import Study, run


def _studies(name: str, rows: int, count: int, seed: int, folder: Path | None) -> Iterator[Study]:
    for number in range(count):
        path = folder and folder / f"{name}-{rows}-{seed}-{number}.pickle"
        if path and path.exists():
            yield pickle.loads(path.read_bytes())
            continue
        study = run(name, rows, seed, number)
        if path:
            path.write_bytes(pickle.dumps(study))
        yield study


def simulate(design: tuple[str, int], count: int, seed: int, folder: Path | None = None) -> Outcome:
    return outcome(list(_studies(*design, count, seed, folder)))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=250)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--fits", type=Path, help="a folder in which to keep fits for another run")
    options = parser.parse_args(arguments)
    if options.fits:
        options.fits.mkdir(parents=True, exist_ok=True)
    run_design = partial(
        simulate, count=options.replications, seed=options.seed, folder=options.fits
    )
    with ProcessPoolExecutor(options.jobs) as pool:
        outcomes = dict(zip(DESIGNS, pool.map(run_design, DESIGNS), strict=True))
    print(
        f"# The outside benchmark\n\n{options.replications} studies of each design, with seed "
        f"{options.seed}. [The method](README.md#the-outside-benchmark) explains the columns."
    )
    print(*tables.lines(outcomes, options.replications), sep="\n")


if __name__ == "__main__":
    main()
