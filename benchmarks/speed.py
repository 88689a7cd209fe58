"""Times evalreport beside what people use in its place. See docs/explanation/performance.md.

Both sides of a case run in turn, round after round, and the median of their ratios is reported.
"""

import argparse
import compileall
import platform
import statistics
import sysconfig
import tempfile
from pathlib import Path

import evalreport
from benchmarks import cases, footprint, growth, serving
from benchmarks.cases import Setting

CASES = {
    case.__name__: case
    for case in (
        *(cases.grids, cases.cheap, cases.ensembles, cases.nested, cases.neighbours, cases.sizes),
        *(
            cases.halving,
            cases.skore,
            cases.compare,
            cases.compare_large,
            cases.rebuild,
            cases.start,
            serving.edit,
        ),
        *(footprint.wide, footprint.cache, footprint.cluster, footprint.scale),
        *(growth.classes, growth.models, growth.series),
    )
}

WITH_SKORE = ("skore", "compare", "compare_large")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"Default: {', '.join(CASES)}.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--skore", metavar="PYTHON", help="An interpreter that has skore.")
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"no case {', '.join(unknown)}")
    for folder in (Path(evalreport.__file__).parent, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2, workers=0)
    print(f"Python {platform.python_version()} on {platform.machine()}, {options.rounds} rounds")
    for name in options.cases or [
        name for name in CASES if options.skore or name not in WITH_SKORE
    ]:
        with tempfile.TemporaryDirectory() as folder:
            case = CASES[name](Setting(Path(folder), options.skore))
            rounds = [next(case) for _ in range(options.rounds)]
            case.close()
        for measure in rounds[0]:
            tops, bottoms = zip(*(measures[measure] for measures in rounds), strict=True)
            ratios = [top / bottom for top, bottom in zip(tops, bottoms, strict=True)]
            print(
                f"{name}, {measure}: {statistics.median(ratios):.2f} "
                f"({min(ratios):.2f} to {max(ratios):.2f}); "
                f"{statistics.median(tops):.2f} / {statistics.median(bottoms):.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
