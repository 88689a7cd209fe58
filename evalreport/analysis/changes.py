"""Finds what changed between two builds of a study and, where it can, whether that is noise."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, replace
from typing import Any, Literal

from evalreport.analysis.suite import changes as of_suite
from evalreport.inference.estimate import NotEstimable
from evalreport.inference.multiplicity import adjust
from evalreport.inference.pairing import paired_test
from evalreport.results import Results
from evalreport.results.base import BASELINE, SUITE
from evalreport.results.builds import StoredBuild
from evalreport.results.changes import DatasetChanges, ScoreChange, StudyChanges
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import Finding, void_text
from evalreport.results.gates import Gate
from evalreport.results.pairing import unpacked
from evalreport.results.rounding import decimals, score_text
from evalreport.results.scores import (
    Comparison,
    MetricInfo,
    Score,
    Verdict,
    alpha_of,
    reversed_verdict,
)
from evalreport.results.suite import Averaging

# The relative tolerance for equal scores: floating-point sums differ between machines.
_SAME = 1e-9
# The same for stored influences, which have 32 bits.
_SAME_ROWS = 1e-5
# A build's primary score, by dataset and model.
_ScoreOf = Callable[[str, str], Score]
# Gives the fields of `DatasetChanges` that topics fill, from an old and a new build.
TopicChanges = Callable[[DatasetResult, DatasetResult], dict[str, Any]]


def study_changes(
    old: Results | None, new: Results | None, of_topics: TopicChanges = lambda old, new: {}
) -> StudyChanges:
    """What changed in a study. A side is None where that build lacks the study."""
    if new is None:
        assert old is not None
        return StudyChanges(old.study, "removed", _gates(old.gates, ()))
    before = old.datasets if old else {}
    datasets = [
        _dataset(name, before.get(name), dataset, of_topics)
        for name, dataset in new.datasets.items()
    ]
    datasets += [
        DatasetChanges(name, "removed", dataset.confidence)
        for name, dataset in before.items()
        if name not in new.datasets
    ]
    for primary in (True, False):
        datasets = _with_verdicts(datasets, primary)
    datasets[:0] = _suite(old, new)
    was, now = (
        build.ranking.conclusion.text if build and build.ranking else "" for build in (old, new)
    )
    versions = old.provenance.versions if old else {}
    return StudyChanges(
        new.study,
        "kept" if old else "added",
        _gates(old.gates if old else (), new.gates),
        [dataset for dataset in datasets if dataset],
        now if now != was else "",
        {
            name: (versions[name], version)
            for name, version in new.provenance.versions.items()
            if versions.get(name, version) != version
        },
    )


def primary_changes(old: StoredBuild, new: StoredBuild) -> dict[str, Sequence[ScoreChange]]:
    """By dataset, the changed primary scores of two builds of a history, judged as in `diff`."""
    datasets = [
        DatasetChanges(name, "kept", dataset.confidence, scores=[*_stored_scores(old, new, name)])
        for name, dataset in new.datasets.items()
        if name in old.datasets
    ]
    judged = _with_verdicts([d for d in datasets if d.name != SUITE], primary=True)
    for suite in (dataset for dataset in datasets if dataset.name == SUITE):
        how = new.datasets[SUITE].averaging
        judged.append(_with_suite_tests(suite, how, old.score, new.score) if how else suite)
    return {dataset.name: dataset.scores for dataset in judged}


def _suite(old: Results | None, new: Results) -> list[DatasetChanges]:
    """The changes of a study's suite, if either build has one."""
    was, now = (build.with_suite().get(SUITE) if build else None for build in (old, new))
    if now is None or new.suite is None:
        return [DatasetChanges(SUITE, "removed", was.confidence)] if was else []
    changes, how = _dataset(SUITE, was, now, lambda *_: {}), new.suite.averaging
    if old is None or old.suite is None:
        return [changes]
    differing = changes.differing or ["weights or averages"] * (
        not how.is_like(old.suite.averaging)
    )
    # The datasets tell of costs, and of models that came or went.
    scores = [s if s.void else replace(s, reason=None) for s in changes.scores if s.primary]
    changes = replace(changes, differing=differing, scores=scores, remarks=[])
    if not differing:
        changes = _with_suite_tests(changes, how, _primary_of(old), _primary_of(new))
    return [changes] if changes else []


def _primary_of(results: Results) -> _ScoreOf:
    return lambda dataset, model: results.datasets[dataset].primary(model)


def _with_suite_tests(
    suite: DatasetChanges, how: Averaging, old: _ScoreOf, new: _ScoreOf
) -> DatasetChanges:
    """A suite's changes with their verdicts, which are a family of their own."""

    def on_datasets(change: ScoreChange, model: str) -> dict[str, ScoreChange]:
        """A model's changes by dataset. Its rows may have changed though its score has not."""
        scores = {
            name: (_judged(old(name, model)), _judged(new(name, model))) for name in how.weights
        }
        return {
            name: _tested(replace(change, old=was.value, new=now.value), was, now, change.info)
            for name, (was, now) in scores.items()
            if not _same(was.value, now.value) or _rows_differ(was, now)
        }

    def tested(change: ScoreChange) -> ScoreChange:
        if change.void:
            return change
        if change.old is None or change.new is None:
            return replace(change, reason="One build has no such score.")
        change = replace(change, reason=None)
        if how.average == "skill" and on_datasets(change, how.baseline or ""):
            return replace(change, reason="The baseline changed too, and the skill rests on it.")
        return of_suite.tested(change, how, on_datasets(change, change.model))

    return _with_verdicts([replace(suite, scores=[*map(tested, suite.scores)])], primary=True)[0]


def _judged(score: Score) -> Score:
    """A score whose test is not withheld for having few fits, since a suite adds up many."""
    return score.with_fields(
        {"pairing": score.pairing and score.pairing.with_fields({"fewest_fits": 0})}
    )


def _rows_differ(old: Score, new: Score) -> bool:
    if old.pairing is None or new.pairing is None or old.pairing.form != new.pairing.form:
        return old.pairing != new.pairing
    before, after = unpacked(old.pairing.by_unit), unpacked(new.pairing.by_unit)
    return bool(abs(after - before).sum() > _SAME_ROWS * abs(after).sum())


def _stored_scores(old: StoredBuild, new: StoredBuild, name: str) -> Iterator[ScoreChange]:
    before, after = old.datasets[name], new.datasets[name]
    if {"data", "splits"} & {*after.differences(before)}:
        return
    for model in (model for model in after.models if model in before.models):
        was, now = old.score(name, model), new.score(name, model)
        if _same(was.value, now.value):
            continue
        places, metric = decimals(now.value, now.low, now.high), after.primary_metric
        change = ScoreChange(model, metric, after.metric, True, was.value, now.value, places)
        sides = (before.models[model], was), (after.models[model], now)
        if any(stored.void for stored, _ in sides):
            yield replace(change, void=True, reason="One of the two scores is void.")
        elif any(stored.pairing and not score.pairing for stored, score in sides):
            yield replace(change, reason="The history lacks a line that this test needs.")
        else:
            yield _tested(change, was, now, before.metric)


def _gates(old: Sequence[Gate], new: Sequence[Gate]) -> list[tuple[Gate | None, Gate | None]]:
    """The (old, new) gates that changed or fail. A changed bound makes a new gate, so it shows."""
    before, after = (
        {gate.model_dump_json(exclude={"observed", "passed", "message"}): gate for gate in gates}
        for gates in (old, new)
    )
    pairs = [(before.get(key), after.get(key)) for key in after | before]
    changed = [(was, now) for was, now in pairs if not (was and now and was.passed and now.passed)]
    return sorted(changed, key=lambda pair: pair[1] is None or pair[1].passed)


def _dataset(
    name: str, old: DatasetResult | None, new: DatasetResult, of_topics: TopicChanges
) -> DatasetChanges:
    if old is None:
        warnings = _findings((), new.warnings())
        return DatasetChanges(name, "added", new.confidence, new.conclusion.text, findings=warnings)
    hashes = {"data": "data_hash", "splits": "splits_hash"}
    differing = [what for what, key in hashes.items() if getattr(old, key) != getattr(new, key)]
    verdicts, remarks = list(_verdicts(*map(_non_void_pairs, (old, new)))), list(_remarks(old, new))
    if verdicts and _versions(old) != _versions(new):
        remarks.append("Another version's methods made the old verdicts, so those can differ too.")
    return DatasetChanges(
        name,
        "kept",
        new.confidence,
        new.conclusion.text,
        differing,
        remarks,
        list(_scores(old, new, paired=not differing)),
        verdicts,
        _findings(old.findings, new.findings),
        test_rows="folds" if new.folds else "test rows",
        **({} if differing else of_topics(old, new)),
    )


def _versions(dataset: DatasetResult) -> set[int]:
    """The versions of the method that made a dataset's variances."""
    pairings = (dataset.primary(model).pairing for model in dataset.models)
    return {pairing.version for pairing in pairings if pairing}


def _remarks(old: DatasetResult, new: DatasetResult) -> Iterator[str]:
    """Sentences on what changed beside the scores: settings, models and metrics."""
    title = new.metrics[new.primary_metric].title
    if old.primary_metric != new.primary_metric:
        yield f"The primary metric is now {title}, not {old.metrics[old.primary_metric].title}."
    if old.confidence != new.confidence:
        yield f"The confidence is now {new.confidence:g}, not {old.confidence:g}."
    for name, model in new.models.items():
        was = old.models.get(name)
        if model.status == "failed":
            if was is None or was.status != "failed":
                yield f"Model {'now fails' if was else 'added, and fails'}: {name}. {model.error}"
        elif was is None or was.status == "failed":
            event = "no longer fails" if was else "added"
            yield f"Model {event}: {name}, with {title} {score_text(new.primary(name))}."
        if model.void and not (was and was.void):
            yield f"Model is void: {name} {void_text(model.void)}."
    yield from (f"Model removed: {name}." for name in old.models if name not in new.models)
    for event, one, other in (("added", new, old), ("removed", old, new)):
        if titles := [info.title for key, info in one.metrics.items() if key not in other.metrics]:
            yield f"Metrics {event}: {', '.join(titles)}."


def _scores(old: DatasetResult, new: DatasetResult, *, paired: bool) -> Iterator[ScoreChange]:
    for name in (name for name in new.leaderboard() if name in old.models):
        for metric, now in new.models[name].metrics.items():
            was = old.models[name].metrics.get(metric)
            if was is None or _same(was.value, now.value):
                continue
            places = decimals(now.value, now.low, now.high)
            primary, info = metric == new.primary_metric, new.metrics[metric]
            change = ScoreChange(name, metric, info, primary, was.value, now.value, places)
            if void := old.models[name].void or new.models[name].void:
                which = "new" if new.models[name].void else "old"
                void = new.models[name].void or void
                yield replace(
                    change, void=True, reason=f"The {which} score is void: it {void_text(void)}."
                )
            elif paired and new.untestable:
                yield replace(change, reason=new.untestable)
            else:
                yield _tested(change, was, now, old.metrics[metric]) if paired else change


def _same(old: float | None, new: float | None) -> bool:
    return old == new if old is None or new is None else math.isclose(old, new, rel_tol=_SAME)


def _tested(change: ScoreChange, old: Score, new: Score, old_info: MetricInfo) -> ScoreChange:
    """The change with its paired test, or with the reason why it has none."""
    if old.value is None or new.value is None:
        return replace(change, reason="One build has no such score.")
    if old.pairing is None or new.pairing is None:
        return replace(change, reason="This score cannot be tested on these splits.")
    if old.pairing.version != new.pairing.version:
        # With no key to compare, only a built-in metric is known to be the same.
        if not change.info.builtin or _definition(old_info) != _definition(change.info):
            return replace(
                change, reason="An earlier version made one of the builds. Build it again."
            )
    elif old.pairing.key != new.pairing.key:
        return replace(change, reason="The metric, the groups or the resampling changed.")
    gap = change.info.compared(new.value) - change.info.compared(old.value)
    change = replace(change, difference=gap, verdict="inconclusive", method=new.pairing.method)
    try:
        test = paired_test(gap, old.pairing, new.pairing)
    except NotEstimable as reason:
        return replace(change, reason=str(reason))
    variance = astuple(test.variance) if test.variance else None
    of_runs = old.pairing.run_variance + new.pairing.run_variance
    return replace(change, at=test.interval_at, p=test.p, variance=variance, of_runs=of_runs)


def _definition(info: MetricInfo) -> tuple[object, ...]:
    return info.title, info.params, info.higher_is_better


def _with_verdicts(datasets: Sequence[DatasetChanges], primary: bool) -> list[DatasetChanges]:
    """Adds verdicts to the primary scores' changes, or the others', adjusted for multiplicity."""
    tests = {
        (f"{dataset.name}/{score.model}", score.metric): score.p
        for dataset in datasets
        for score in dataset.scores
        if score.primary == primary and score.p is not None
    }
    levels = {alpha_of(dataset.confidence) for dataset in datasets}
    by_level = {alpha: adjust(tests, alpha) for alpha in levels}

    def judge(change: ScoreChange, dataset: DatasetChanges) -> ScoreChange:
        alpha = alpha_of(dataset.confidence)
        adjusted = by_level[alpha].get((f"{dataset.name}/{change.model}", change.metric))
        if adjusted is None or change.at is None or change.difference is None:
            return change
        interval, gain = change.at(1 - adjusted.alpha), change.difference * change.info.sign
        change = replace(change, interval=interval, places=decimals(change.difference, *interval))
        if adjusted.p > alpha:
            return change
        return replace(change, verdict="better" if gain > 0 else "worse")

    return [replace(d, scores=[judge(score, d) for score in d.scores]) for d in datasets]


def _non_void_pairs(dataset: DatasetResult) -> list[Comparison]:
    """The comparisons in which neither model is void."""
    models = dataset.models
    return [
        pair for pair in dataset.comparisons if not (models[pair.a].void or models[pair.b].void)
    ]


def _verdicts(
    old: Sequence[Comparison], new: Sequence[Comparison]
) -> Iterator[tuple[Verdict, Comparison]]:
    """Yields (old verdict, new comparison) for each comparison whose verdict changed."""

    def key(pair: Comparison) -> tuple[object, ...]:
        kind = pair.family == BASELINE, pair.method == "overlap", pair.margin
        return frozenset((pair.a, pair.b)), pair.metric, kind

    before = {key(pair): pair for pair in old}
    for pair in {key(pair): pair for pair in new}.values():
        if (was := before.get(key(pair))) and was.tested:
            verdict = was.verdict if was.a == pair.a else reversed_verdict(was.verdict)
            if verdict != pair.verdict:
                yield verdict, pair


def _findings(
    old: Sequence[Finding], new: Sequence[Finding]
) -> list[tuple[Literal["new", "muted", "gone"], Finding]]:
    """The new, muted and gone findings. Messages are not compared, as their numbers vary."""
    before, after = (
        {(finding.code, finding.model, finding.severity): finding for finding in reversed(findings)}
        for findings in (old, new)
    )
    changes: list[tuple[Literal["new", "muted", "gone"], Finding]] = []
    for key, finding in reversed(after.items()):
        if finding.muted != (before[key].muted if key in before else not finding.muted):
            changes.append(("muted" if finding.muted else "new", finding))
    remaining = {key[:2] for key in after}
    changes += [
        ("gone", f) for key, f in before.items() if key[:2] not in remaining and not f.muted
    ]
    return sorted(changes, key=lambda change: change[1].severity != "warning")
