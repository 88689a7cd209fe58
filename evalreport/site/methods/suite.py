"""What a paper says of how the suite score was made."""

from collections.abc import Iterator

from evalreport.report.formats import level
from evalreport.report.prose import listed
from evalreport.results import Results
from evalreport.results.suite import Suite
from evalreport.results.wording import joined

_MOST_GROUPS_NAMED = 3


def definition(study: Results, suite: Suite) -> str:
    """What a model's suite score is, as a noun phrase."""
    datasets, total = [*suite.weights], len(study.datasets)
    metric = study.datasets[datasets[0]].metrics[suite.metric].spoken
    weighted = "weighted " if len({*suite.weights.values()}) > 1 else ""
    over = f"the {total:,}" if len(datasets) == total else f"{len(datasets):,} of the {total:,}"
    if suite.average == "skill":
        return (
            f"its skill (higher is better): 1 minus the {weighted}geometric mean, over {over} "
            f"datasets, of the ratio of its {metric} to the baseline's"
        )
    mean = "geometric mean" if suite.average == "geometric_mean" else "mean"
    return f"the {weighted}{mean} of its {metric} over {over} datasets"


def sharing(study: Results, suite: Suite) -> str:
    """A clause on the datasets that hold the same rows or items, or "" if none do."""
    if not suite.shared:
        return ""
    datasets = study.datasets
    rows = "items" if datasets[suite.shared[0][0]].graded else "rows"
    if len(suite.shared) > _MOST_GROUPS_NAMED:
        members = sum(map(len, suite.shared))
        return f"{members} datasets, in {len(suite.shared)} groups, share {rows}"
    first, *others = (
        joined([f"“{datasets[name].title or name}”" for name in group], "datasets")
        for group in suite.shared
    )
    return f"{first} share {rows}" + (f", as do {listed(others)}" if others else "")


def sentences(study: Results, suite: Suite) -> Iterator[str]:
    """The suite's part of the methods."""
    yield f"A model's suite score was {definition(study, suite)}."
    yield f"The datasets counted {suite.weighting}."
    if any(score.lacks for score in suite.models.values()):
        yield "A model that lacked a dataset got no suite score, rather than a mean of the rest."
    if suite.method is None:
        yield "Suite scores had no intervals, and were not tested."
        return
    tests = [pair for pair in suite.comparisons if pair.interval]
    phrase = suite.method.phrase or f"the method “{suite.method.title}”"
    rough = "approximate " if suite.method.approximate else ""
    yield (
        f"The suite's {rough}{level(suite.confidence)} "
        f"confidence intervals{' and paired tests' if tests else ''} came from {phrase}."
    )
    yield "They hold for these datasets, and do not treat them as a sample of others."
    if suite.shared:
        yield f"They allow for the fact that {sharing(study, suite)}."
    if any(pair.interval != (pair.low, pair.high) for pair in tests):
        yield "The p-values and intervals of differences were adjusted for the number of pairs."
