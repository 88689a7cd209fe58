"""The stage that runs a study's own chart functions, each on its `Report`."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalreport.compiler.chart_functions import chart_functions
from evalreport.compiler.evaluation import Evaluation
from evalreport.compiler.progress import Progress
from evalreport.compiler.report import Report
from evalreport.core import limits
from evalreport.core.cache import Cache
from evalreport.core.errors import (
    InputError,
    Problem,
    Refused,
    blaming,
    foreign_parts,
    without_markers,
)
from evalreport.core.hashing import digest
from evalreport.execution.pool import Pool
from evalreport.inputs.inputs import Inputs
from evalreport.inputs.records import TraceRecords
from evalreport.report.charts.drawing import VEGA_LITE, draw_chart
from evalreport.report.charts.own import themed
from evalreport.report.charts.vega import Spec
from evalreport.results import Results
from evalreport.results.charts import OwnChart
from evalreport.study.problems import Problems
from evalreport.usercode.versions import PAGES_CODE, RESULTS_CODE, version

_LIBRARIES = ("altair", "vl-convert-python")


@dataclass(frozen=True)
class _Failure:
    """Why there is no chart. A `detail` may quote its data, so only the terminal shows it."""

    reason: str
    detail: str = ""


def with_charts(
    report: Report, datasets: Sequence[Evaluation], cache: Cache, progress: Progress
) -> Results:
    """The report's results, with the study's own charts. One that fails is kept as its error."""
    study, inputs = datasets[0].study, datasets[0].inputs
    if not study.spec.charts:
        return report.results
    parts = {name: inputs.part([chart.function]) for name, chart in study.spec.charts.items()}
    store = _Store(cache, report.results, datasets)
    keys = {name: store.key(c.function, parts[name]) for name, c in study.spec.charts.items()}
    recalled = {name: store.get(keys[name], part) for name, part in parts.items()}
    # If every dataset came from the cache, nothing has looked for the functions yet.
    problems = Problems(study.file)
    functions = chart_functions(study, [n for n in parts if not recalled[n]], inputs, problems)
    if problems:
        raise InputError(problems.found)
    drafts = {name: _draft(function, report, parts[name]) for name, function in functions.items()}
    made = _finished(drafts)
    charts = {}
    for name, chart in study.spec.charts.items():
        outcome = recalled[name] or made[name]
        charts[name] = OwnChart(title=chart.title or name, caption=chart.caption or "")
        if isinstance(outcome, _Failure):
            said = without_markers(f"{outcome.reason} {outcome.detail}").strip()
            missing = Problem(study.file, f"charts.{name}", f"the chart is missing, since {said}")
            progress.warn(str(missing))
            charts[name] = charts[name].with_fields({"error": _masked(outcome.reason, datasets)})
        else:
            charts[name] = charts[name].with_fields({"spec": outcome})
            if name in made:
                store.put(keys[name], parts[name], outcome)
    return report.results.with_fields({"charts": charts})


class _Store:
    """The cache of published charts, each under its code and all that its `Report` can give."""

    def __init__(self, cache: Cache, results: Results, datasets: Sequence[Evaluation]) -> None:
        self._cache, self._records = cache, TraceRecords(cache)
        keys = [dataset.key for dataset in datasets]
        self._report = digest(keys, results.to_json()) if cache and all(keys) else None

    def key(self, function: str, inputs: Inputs) -> str | None:
        code = self._report and inputs.key(*sorted({*RESULTS_CODE, *PAGES_CODE}))
        return code and digest(self._report, function, code, [*map(version, _LIBRARIES)])

    def get(self, key: str | None, inputs: Inputs) -> Spec | None:
        content = self._cache.get("charts", key) if key else None
        if content is None:
            return None
        record, spec = json.loads(content)
        trace = self._records.check(inputs, record)
        if trace is None:
            return None
        inputs.trace.add(trace)
        return dict(spec)

    def put(self, key: str | None, inputs: Inputs, spec: Spec) -> None:
        record = self._records.record(inputs, inputs.trace) if key else None
        if key and record and not inputs.quotes([json.dumps(spec)], inputs.trace):
            self._cache.put("charts", key, json.dumps([record, spec]).encode())


def _draft(function: Callable[..., Any], report: Report, inputs: Inputs) -> Spec | _Failure:
    """The Vega-Lite of the chart that a function returns, with all of its data."""
    import altair as alt

    try:
        with inputs.running(), blaming("its function raised"):
            chart = function(report)
    except Refused as refusal:
        return _Failure(refusal.message)
    if not isinstance(chart, alt.TopLevelMixin):
        kind = "nothing" if chart is None else f"a {type(chart).__name__}"
        return _Failure(f"its function returned {kind}, and not an Altair chart.")
    # The caller's own settings could write the data to a file, or bring another theme.
    inline = alt.data_transformers.enable("default", max_rows=limits.CHART_SOURCE_ROWS)
    try:
        with inline, alt.theme.enable("none"):
            return dict(json.loads(json.dumps(chart.to_dict()), parse_constant=lambda _: None))
    except alt.MaxRowsError:
        return _Failure(
            f"one of its frames has more than {limits.CHART_SOURCE_ROWS:,} rows. Aggregate or "
            "sample them in its function."
        )
    except Exception as error:
        return _Failure(f"Altair finds it invalid ({type(error).__name__}).", str(error)[:1500])


def _finished(drafts: Mapping[str, Spec | _Failure]) -> dict[str, Spec | _Failure]:
    """The drafts as they are published. Vega runs in another process, which it may bring down."""
    specs = {name: draft for name, draft in drafts.items() if not isinstance(draft, _Failure)}
    if not specs:
        return dict(drafts)
    with Pool(1) as pool:
        finished = pool.attempt(_finish_all, specs)
    if finished is None and len(specs) > 1:
        finished = {name: _finished({name: spec})[name] for name, spec in specs.items()}
    limit = limits.memory_limit()
    crash = _Failure(f"Vega cannot run under {limit}." if limit else "Vega crashed on it.")
    return {**drafts, **(finished or dict.fromkeys(specs, crash))}


def _finish_all(specs: Mapping[str, Spec]) -> dict[str, Spec | _Failure]:
    # Vega reads times in its process's zone. UTC shifts no date and skips no hour.
    os.environ["TZ"] = "UTC"
    return {name: _finish(spec) for name, spec in specs.items()}


def _finish(spec: Spec) -> Spec | _Failure:
    """A chart with only what it draws. It is drawn once here, so that no page can fail on it."""
    from evalreport.publishing.charts import published_chart

    try:
        published = published_chart(spec, VEGA_LITE)
        draw_chart(themed(published, {}, ["black"]))
    except Refused as refusal:
        return _Failure(refusal.message)
    except Exception as error:
        return _Failure("Vega cannot draw it.", str(error).partition("\n    at ")[0][:1500])
    return published


def _masked(reason: str, datasets: Sequence[Evaluation]) -> str:
    """A failure's reason, without the cells of any dataset, secrets or folders."""
    from evalreport.publishing.cells import RareCells
    from evalreport.publishing.messages import Messages

    secrets = datasets[0].secrets().learning_files(datasets[0].inputs.settings())
    parts = []
    for part, is_foreign in foreign_parts(reason):
        for dataset in datasets if is_foreign else ():
            experiment = dataset.prepared()
            cells = RareCells(experiment, experiment.models)
            part = Messages(cells, secrets).withhold_quotations(part)
        parts.append(part)
    return "".join(parts)
