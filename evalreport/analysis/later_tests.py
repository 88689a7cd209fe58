"""What rows that had no part in choosing a model say of that choice."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalreport.analysis.best_set import Contest
from evalreport.results.datasets import DatasetResult
from evalreport.results.rounding import score_text
from evalreport.results.scores import Score


class Word(NamedTuple):
    """A sentence. One that `contradicts` the choice is part of the decision."""

    text: str
    contradicts: bool = False


def later_tests(dataset: DatasetResult, chosen: Sequence[str]) -> Iterator[Word]:
    metric, name = dataset.primary_metric, dataset.spoken
    scores = {n: (m.final_test or {}).get(metric, Score()) for n, m in dataset.models.items()}
    if not chosen or (own := scores[chosen[0]]).value is None:
        return
    sign, inner = dataset.metrics[metric].sign, dataset.primary(chosen[0])
    merits = {n: sign * s.value for n, s in sorted(scores.items()) if s.value is not None}
    final = Contest(sorted(merits, key=lambda n: -merits[n]), dataset.final_comparisons, sign)
    ends = (own.high, inner.low) if sign > 0 else (inner.high, own.low)
    if beaten := next((model for model in chosen if model in final.beaten_by), None):
        better = final.beaten_by[beaten]
        yield Word(
            f"The final test set disagrees: there {name(better)} beats {name(beaten)}, with "
            f"{score_text(scores[better])} against {score_text(scores[beaten])}.",
            contradicts=True,
        )
    elif ends[0] is not None and ends[1] is not None and ends[0] < ends[1]:
        yield Word(f"On the final test set {name(chosen[0])} falls to {score_text(own)}.", True)
    elif merits[final.models[0]] > max(merits[model] for model in chosen if model in merits):
        yield Word(
            f"On the final test set it has {score_text(own)}; {name(final.models[0])} is ahead "
            "there, by no more than chance allows."
        )
    else:
        yield Word(f"The final test set agrees, with {score_text(own)}.")
