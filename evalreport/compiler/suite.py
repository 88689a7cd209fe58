"""The stage that combines a study's datasets into a suite, or loads that from the cache."""

import json
import pickle
from collections.abc import Mapping, Sequence

from evalreport.analysis.authored import Combined
from evalreport.compiler.evaluation import Evaluation
from evalreport.core.cache import Cache
from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.results.scores import MetricInfo
from evalreport.results.suite import Suite
from evalreport.study.problems import Problems
from evalreport.study.study import Study
from evalreport.usercode.versions import RESULTS_CODE, environment, own_hash


def check_suite(evaluations: Sequence[Evaluation], problems: Problems) -> None:
    """Reports, before any fit, a `[suite]` or a gate on it that these datasets cannot have."""
    study = evaluations[0].study
    gates = study.suite_gates()
    is_asked = study.spec.suite.is_asked_for
    if not (gates or is_asked):
        return
    from evalreport.analysis.suite.recipe import check_primaries

    primaries = {e.name: _primary(e) for e in evaluations if e.name in study.suite_datasets()}
    with (problems.at("suite") if is_asked else problems.at("gates", min(gates))).catching():
        check_primaries(primaries)
        info = next(iter(primaries.values()))
        if study.spec.suite.weights == "rows" and any(map(_is_by_fold, evaluations)):
            raise Refused(
                "cannot count rows, since some datasets have only their scores. Give each a "
                "number, as in { wine = 178, iris = 150 }.",
                "weights",
            )
        if study.spec.suite.average == "skill" and info.higher_is_better:
            raise Refused(f"the skill is for a loss, and a higher {info.spoken} is better.")


def _is_by_fold(evaluation: Evaluation) -> bool:
    result = evaluation.result
    return bool(result.folds) if result else not evaluation.experiment.dataset.task.has_items


def _primary(evaluation: Evaluation) -> MetricInfo:
    result = evaluation.result
    return (
        result.metrics[result.primary_metric] if result else evaluation.experiment.metrics[0].info
    )


def combine(
    evaluations: Sequence[Evaluation], measured: Mapping[str, DatasetResult], cache: Cache
) -> Combined:
    """A study's suite, its gates, and the datasets that share their rows."""
    if len(evaluations) < 2:
        return Combined()
    study = evaluations[0].study
    titles = {name: spec.title or name for name, spec in study.spec.datasets.items()}
    settings = study.spec.model_dump(include={"suite", "gates", "datasets"})
    parts = [part for e in evaluations for part in (measured[e.name].model_dump_json(), e.evidence)]
    key = digest("suite", own_hash(*RESULTS_CODE), environment(), settings, *parts)
    if content := cache.get("results", key):
        suite, gates, shared, obstacle = json.loads(content)
        gates = [*map(Gate.model_validate, gates)]
        return Combined(suite and Suite.model_validate(suite), gates, shared, obstacle)
    datasets = {name: measured[name].with_fields({"title": titles[name]}) for name in titles}
    made = _combine(study, datasets, {e.name: e.evidence for e in evaluations})
    stored = made.suite and made.suite.model_dump(), [gate.model_dump() for gate in made.gates]
    cache.put("results", key, json.dumps([*stored, made.shared, made.obstacle]).encode())
    return made


def _combine(
    study: Study, datasets: Mapping[str, DatasetResult], pickled: Mapping[str, bytes]
) -> Combined:
    # These import SciPy and pandas, which an unchanged build can do without.
    from evalreport.analysis.suite import measure
    from evalreport.analysis.suite.recipe import recipe
    from evalreport.analysis.suite.sharing import sharing_of

    evidence = {name: pickle.loads(content) for name, content in pickled.items()}
    stated, gates = study.spec.suite.shared, study.suite_gates().values()
    if stated is None:
        sources = _sources(study, datasets)
        # A row's position, or a fold's number, means something only within its own table.
        specs = study.spec.datasets.items()
        have_ids = {n for n, spec in specs if (spec.graded or spec.id) and not datasets[n].folds}
        scopes = {name: "" if name in have_ids else sources[name] for name in datasets}
    else:
        firsts = {name: group[0] for group in stated for name in group}
        sources = scopes = {name: firsts.get(name, name) for name in datasets}
    sharing = sharing_of(evidence, sources, scopes, are_stated=stated is not None)
    try:
        suite = recipe(study.spec.suite, datasets, evidence)
    except Refused as refusal:
        failed = [measure.unjudged(gate, str(refusal)) for gate in gates]
        # Unlike metrics of a target were never meant to be averaged. Unlike grades may have been.
        is_alike = len({dataset.primary_metric for dataset in datasets.values()}) == 1
        is_expected = is_alike or all(dataset.graded for dataset in datasets.values())
        return Combined(None, failed, sharing.shared, str(refusal) if is_expected else "")
    suite = measure.measured(suite, datasets, evidence, sharing)
    judged = []
    for gate in gates:
        metric = gate.metric and evidence[next(iter(suite.weights))].gated[gate.metric]
        named = {
            key: suite.baseline for key in ("model", gate.rule) if getattr(gate, key) == BASELINE
        }
        resolved = gate.model_copy(update=named if suite.baseline else {})
        judged.append(measure.judge(resolved, metric, suite, datasets, evidence, sharing))
    is_whole = any(m.value is not None for name, m in suite.models.items() if name != BASELINE)
    is_wanted = is_whole or judged or study.spec.suite.is_asked_for
    return Combined(suite if is_wanted else None, judged, sharing.shared)


def _sources(study: Study, datasets: Mapping[str, DatasetResult]) -> dict[str, str]:
    """For each dataset, the first one that has the same data or reads the same table."""
    from evalreport.analysis.ranked_block import source_fingerprint

    first: dict[str, str] = {}
    sources = {}
    for name, spec in study.spec.datasets.items():
        marks = datasets[name].data_hash, source_fingerprint(name, spec)
        sources[name] = next((first[mark] for mark in marks if mark in first), name)
        first |= dict.fromkeys(marks, sources[name])
    return sources
