"""Sentences on whether the final test set and the external sets confirm the choice of model."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from evalreport.analysis.best_set import Contest
from evalreport.analysis.choice import Decision
from evalreport.analysis.harms import collapse, harms_of
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.datasets import DatasetResult, shared_ranks
from evalreport.results.places import primary_places, primary_text
from evalreport.results.rounding import number
from evalreport.results.wording import joined


class LaterRemark(NamedTuple):
    """A sentence on how the chosen models did on the final test set or an external set.

    If it `contradicts` the choice, it is appended to the recommendation, not to its supporting
    text.
    """

    text: str
    contradicts: bool = False


def later_tests(dataset: DatasetResult, chosen: Sequence[str]) -> Iterator[LaterRemark]:
    """Remarks on how the chosen models do on each cohort."""
    scored = [
        key for key in dataset.cohorts if chosen and dataset.on(key, chosen[0]).value is not None
    ]
    for key in scored:
        yield from _reversal(dataset, key, chosen)
    yield from _falls(dataset, scored, chosen)
    held = [key for key in scored if not dataset.falls(key, chosen[0])]
    if external := [_score(dataset, key, chosen[0]) for key in held if key != FINAL]:
        some_fell = any(key not in held for key in scored if key != FINAL)
        verb = dataset.metrics[dataset.primary_metric].worsens
        opening = f"It {verb} in only some external sets:" if some_fell else "Externally"
        yield LaterRemark(f"{opening} it has {joined(external, 'sets')}.")
    harmed = FINAL in held and any(harm.cohort == FINAL for harm in harms_of(dataset, chosen[0]))
    if FINAL in held and not harmed and not any(_reversal(dataset, FINAL, chosen)):
        contest = _contest(dataset, FINAL)
        score, first = primary_text(dataset, chosen[0], FINAL), contest.models[0]
        if any(
            dataset.on(FINAL, model).value == dataset.on(FINAL, first).value for model in chosen
        ):
            yield LaterRemark(f"The final test set backs the choice, with {score}.")
        elif contest.verdict(first, chosen[0]) is None:
            yield LaterRemark(
                f"On the final test set {dataset.spoken(first)} is ahead of "
                f"{dataset.spoken(chosen[0])}, with {primary_text(dataset, first, FINAL)} against "
                f"{score}, but the two could not be tested there.",
                contradicts=True,
            )
        else:
            yield LaterRemark(
                f"On the final test set it has {score}; {dataset.spoken(first)} is ahead there, by "
                "no more than chance allows."
            )


def overturned(
    dataset: DatasetResult, decision: Decision, has_caveats: Callable[[str], object]
) -> Decision | None:
    """What replaces a decision, if the final test set shows all its models beaten or useless."""
    chosen, held = decision.chosen, dataset.baseline
    if FINAL not in dataset.cohorts or not chosen:
        return None
    contest, name = _contest(dataset, FINAL), dataset.spoken
    if held in chosen or not all(model in contest.beaten_by for model in chosen):
        return _useless(dataset, chosen)
    winners = [m for m in contest.models if contest.verdict(m, chosen[0]) == "better"]
    better = next((model for model in winners if model == held), winners[0])
    is_kept = better == held and not has_caveats(better)
    scores = [primary_text(dataset, model, FINAL) for model in (better, chosen[0])]
    text = (
        f"{f'Keep {name(better)} for now' if is_kept else 'Use no model on these scores yet'}: "
        f"{name(chosen[0])} was the choice before the final test set, but there {name(better)} "
        f"beats it, with {dataset.metrics[dataset.primary_metric].spoken} {scores[0]} against "
        f"{scores[1]}."
    )
    return Decision(text, [better] if is_kept else [])


def _useless(dataset: DatasetResult, chosen: Sequence[str]) -> Decision | None:
    """The decision to use no model, if each that was chosen collapses on the final test set."""
    claims = [collapse(dataset, FINAL, model) for model in chosen]
    if not all(claims):
        return None
    metric, guess = dataset.metrics[dataset.primary_metric], dataset.on(FINAL, BASELINE).value
    return Decision(
        f"Use no model on these scores yet: {dataset.spoken(chosen[0])} was the choice before the "
        f"final test set, but there it {claims[0]}, with {metric.spoken} "
        f"{primary_text(dataset, chosen[0], FINAL)} against "
        f"{number(guess, primary_places(dataset, BASELINE, FINAL))}.",
        [],
    )


def _falls(
    dataset: DatasetResult, cohorts: Sequence[str], chosen: Sequence[str]
) -> Iterator[LaterRemark]:
    """A remark on the chosen models that score significantly worse on a cohort.

    All are named, since one left out would seem the safer choice.
    """
    fallen = [model for model in chosen if any(dataset.falls(key, model) for key in cohorts)]
    if not fallen:
        return
    first, *others = fallen
    scores = [_score(dataset, key, first) for key in cohorts if dataset.falls(key, first)]
    info = dataset.metrics[dataset.primary_metric]
    text = f"{dataset.spoken(first)} {info.worsens} to {info.spoken} {joined(scores, 'sets')}"
    if others:
        verb = info.worsens if len(others) == 1 else info.worsens.removesuffix("s")
        text += f", and {joined([*map(dataset.spoken, others)], 'models')} {verb} too"
    yield LaterRemark(f"{text}.", contradicts=True)


def _score(dataset: DatasetResult, cohort: str, model: str) -> str:
    return f"{primary_text(dataset, model, cohort)} {dataset.where(cohort)}"


def _contest(dataset: DatasetResult, cohort: str) -> Contest:
    info, values = (
        dataset.metrics[dataset.primary_metric],
        {n: dataset.on(cohort, n).value for n in dataset.ranks() if n != BASELINE},
    )
    ranked = shared_ranks(
        {n: -info.oriented(value) for n, value in values.items() if value is not None}
    )
    return Contest(list(ranked), dataset.cohorts[cohort].comparisons, info.sign)


def _reversal(dataset: DatasetResult, cohort: str, chosen: Sequence[str]) -> Iterator[LaterRemark]:
    """A remark if a rival beats a chosen model on this cohort. A loss to guessing is a harm."""
    beaten_by, name = _contest(dataset, cohort).beaten_by, dataset.spoken
    if beaten := next((model for model in chosen if model in beaten_by), None):
        subject = "The final test set" if cohort == FINAL else dataset.cohorts[cohort].title
        better = beaten_by[beaten]
        yield LaterRemark(
            f"{subject} disagrees: there {name(better)} beats {name(beaten)}, with "
            f"{primary_text(dataset, better, cohort)} against "
            f"{primary_text(dataset, beaten, cohort)}.",
            contradicts=True,
        )
