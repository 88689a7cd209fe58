"""What a paper's methods say of a model's search."""

from collections.abc import Iterator

from evalreport.report.prose import listed, metric_name
from evalreport.report.view import DatasetView
from evalreport.results.models import ModelResult
from evalreport.results.wording import count


def sentences(view: DatasetView, label: str, model: ModelResult) -> Iterator[str]:
    search = model.search
    if search is None:
        return
    kind = (
        "a grid search" if search.kind == "grid" else "a random search (Bergstra and Bengio, 2012)"
    )
    if search.method == "tpe":
        kind = (
            "a search by the tree-structured Parzen estimator (Bergstra et al., 2011) in Optuna "
            "(Akiba et al., 2019)"
        )
    tuned = [key for candidate in search.candidates for key in candidate.params]
    yield (
        f"For {label}, {kind} of {count(search.tried, 'candidate')} chose "
        f"{listed(tuned or ['the parameters'])} by {metric_name(view, search.metric)}, on "
        f"{search.inner} within each split's training rows."
    )
    if search.startup:
        yield f"The first {min(search.startup, search.tried):,} were drawn at random."
    if search.halved:
        rungs = max(search.rungs, key=len)
        yield (
            f"Successive halving (Jamieson and Talwalkar, 2016) began on as little as 1/"
            f"{round(1 / rungs[0].share)} of the inner training rows, and passed the best "
            f"1/{round(1 / rungs[-2].share)} of the candidates to each larger subset; the winner "
            "was chosen on all of those rows."
        )
