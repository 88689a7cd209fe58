"""Reads the samples_TASK_DATE.jsonl files that lm-evaluation-harness writes with --log_samples.

A line is one document under one filter. The totals are in results_DATE.json, in the same folder.
"""

import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalreport.core.errors import Refused
from evalreport.data.io.json_records import parsed_lines
from evalreport.data.io.packing import unpacked
from evalreport.data.io.paths import SAMPLES_NAME, totals_beside
from evalreport.data.scores.grades import is_list_of_passes
from evalreport.data.scores.source import (
    ANSWER,
    DATE,
    FILTER,
    MODEL,
    TASK,
    Log,
    Stated,
    Tool,
    Totals,
)

TOOL = Tool("lm-evaluation-harness", "line", "metric", id="doc_id", hash="doc_hash")

# The key of a total is METRIC,FILTER.
_TOTAL = rb'"[^",]+,[\w-]+"\s*:'
_BULKY = ("arguments", "resps", "metrics")
_NO_SCORES = {*_BULKY, "doc_id", "doc", "target", "filtered_resps", "filter"}
# The metrics that choose an option by its likelihood over its length.
_PER_LENGTH: dict[str, Callable[[str], int]] = {
    "acc_norm": len,
    "acc_bytes": lambda option: len(option.encode(errors="replace")),
}
_QUESTIONS = ("question", "problem", "query", "prompt", "input", "goal", "sentence", "text")


def begins_log(name: str, head: bytes) -> bool:
    """Whether a file with this name and these first bytes is a log of samples."""
    if not re.match(rb'(\xef\xbb\xbf)?\s*\{.*?"doc_id"\s*:', head):
        return False
    # A long document may push "filtered_resps" out of `head`, so fall back on the name.
    return b'"filtered_resps"' in head or bool(SAMPLES_NAME.fullmatch(name) and b'"doc"' in head)


def is_summary(file: Path) -> bool:
    """Whether a file is the harness's results file, which holds only totals."""
    if file.suffix != ".json" or not file.is_file():
        return False
    with file.open("rb") as content:
        head = content.read(4096)
    return bool(re.match(rb'\s*\{\s*"results"\s*:\s*\{', head) and re.search(_TOTAL, head))


def read_log(file: Path) -> Log:
    with unpacked(file) as (_, content):
        lines = parsed_lines(io.TextIOWrapper(content, "utf-8-sig"))
    if not lines:
        raise Refused("the log has no records.")
    name_parts = SAMPLES_NAME.fullmatch(file.name)
    task, date = (
        (name_parts["task"], name_parts["date"])
        if name_parts
        else (file.name.partition(".")[0], None)
    )
    summary = _summary(file)
    config = summary.get("configs", {}).get(task, {})
    shared = {TASK: task, DATE: date, MODEL: summary.get("model_name")}
    records, scores, no_means = {}, {}, {}
    for number, line in lines.items():
        if not isinstance(line, dict) or "doc_id" not in line:
            raise Refused(f"line {number} has no doc_id, as every line of {TOOL.title} has.")
        # Older versions do not list the metrics.
        older = [key for key in line if key not in _NO_SCORES and not key.endswith("_hash")]
        for name in line.get("metrics", older):
            scores[name] = name
            why = _why_no_mean(name, line.get(name))
            if why:
                no_means[name] = why
        kept = {key: value for key, value in line.items() if key not in _BULKY}
        records[number] = {FILTER: None, **kept, **_readable(line, config), **shared}
    _name_filters(records, config)
    return Log(
        records,
        scores,
        [figure for figure in _stated(summary, task) if figure.score in scores],
        _shortfall(summary, task, records),
        no_means=no_means,
        directions=_directions(summary, task, config),
        totals=_totals(summary),
    )


def _totals(summary: dict[str, Any]) -> Totals | None:
    """What the results file states of the run, if it has groups."""
    children = {
        name: tasks for name, tasks in (summary.get("group_subtasks") or {}).items() if tasks
    }
    counts = summary.get("n-samples") or {}
    sizes = {task: size["effective"] for task, size in counts.items() if size.get("effective")}
    return Totals(summary["results"], sizes, children) if children else None


def _name_filters(records: dict[int, dict[str, Any]], config: dict[str, Any]) -> None:
    """Names each record's filter. Older versions log a document once per filter, in their order."""
    names = [
        entry.get("name") for entry in config.get("filter_list") or [] if isinstance(entry, dict)
    ]
    by_document = defaultdict(list)
    for record in records.values():
        if record[FILTER] is None:
            by_document[str(record["doc_id"])].append(record)
    if len(names) > 1 and all(len(logged) == len(names) for logged in by_document.values()):
        for logged in by_document.values():
            for record, name in zip(logged, names, strict=True):
                record[FILTER] = name


def _stated(summary: dict[str, Any], subtask: str) -> Iterator[Stated]:
    """The summary scores that the results file reports for a task and for each of its groups."""
    children = summary.get("group_subtasks") or {}
    groups = {name: tasks_in_group(name, children) for name in children if children[name]}
    for group, members in {"": frozenset[str](), **groups}.items():
        if not group or subtask in members:
            for key, value in summary.get("results", {}).get(group or subtask, {}).items():
                name, _, filter_name = key.partition(",")
                if isinstance(value, int | float):
                    yield Stated(name, name, value, filter_name, group=group, tasks=members)


def tasks_in_group(name: str, children: Mapping[str, Sequence[str]]) -> frozenset[str]:
    """The tasks in a group, through any subgroups."""
    if not children.get(name):
        return frozenset([name])
    below = {group: tasks for group, tasks in children.items() if group != name}
    inner = [tasks_in_group(child, below) for child in children[name]]
    return frozenset[str]().union(*inner)


def _directions(summary: dict[str, Any], task: str, config: dict[str, Any]) -> dict[str, bool]:
    """Whether higher is better, by metric. Older versions say so only in the task's config."""
    listed = [metric for metric in config.get("metric_list") or [] if isinstance(metric, dict)]
    stated = {str(metric.get("metric")): metric.get("higher_is_better") for metric in listed}
    stated |= (summary.get("higher_is_better") or {}).get(task) or {}
    return {name: higher for name, higher in stated.items() if isinstance(higher, bool)}


def _summary(file: Path) -> dict[str, Any]:
    """The parsed results file of the same run, or {} if there is none."""
    for path in totals_beside(file):
        with suppress(ValueError, OSError):
            totals = json.loads(path.read_bytes())
            if isinstance(totals, dict) and "results" in totals:
                return totals
    return {}


def _shortfall(summary: dict[str, Any], task: str, records: dict[int, Any]) -> list[str]:
    """A note, if the log holds fewer items than the totals say were graded."""
    graded = summary.get("n-samples", {}).get(task, {}).get("effective", 0)
    held = len({str(record["doc_id"]) for record in records.values()})
    if held >= graded:
        return []
    return [f'The log of "{task}" holds only {held:,} of the {graded:,} items that were graded.']


def _why_no_mean(name: str, value: object) -> str | None:
    """Why a metric is not the mean of its items' values, or None if it is."""
    if name == "perplexity":
        return "the log holds log-likelihoods, and perplexity is not their mean"
    if isinstance(value, list | dict) and not is_list_of_passes(value):
        return "it is computed over the whole corpus, and no item has a score of its own"
    return None


def _readable(line: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """The question, the target and the model's answer, as a person would want to read them."""
    given = line.get("arguments") or []
    requests = [
        list(request.values()) if isinstance(request, dict) else request
        for request in (given.values() if isinstance(given, dict) else given)
    ]
    doc = line["doc"] if isinstance(line.get("doc"), dict) else {}
    prompt = requests[0][0] if requests and requests[0] else None
    question = next((doc[key] for key in _QUESTIONS if isinstance(doc.get(key), str)), prompt)
    target, answer = line.get("target"), line.get("resps")
    while isinstance(answer, list):
        answer = answer[0] if answer else None
    likelihoods = _likelihoods(line.get("filtered_resps"))
    if not likelihoods:
        return {"question": question, "target": target, ANSWER: answer}
    delimiter = config.get("target_delimiter") or " "
    options = [str(request[1]).removeprefix(delimiter) for request in requests if len(request) > 1]
    option_scores = {}
    if "acc_mutual_info" in line:
        # The second half has the same options' likelihoods without the question.
        half = len(likelihoods) // 2
        likelihoods, alone, options = likelihoods[:half], likelihoods[half:], options[:half]
        option_scores["acc_mutual_info"] = [a - b for a, b in zip(likelihoods, alone, strict=False)]
    shown: list[object] = [*range(len(likelihoods))]
    if len(set(options)) == len(likelihoods):
        shown = [option.strip() for option in options]
        if str(target) in map(str, range(len(shown))) and str(target) not in shown:
            target = shown[int(str(target))]
        for name, length in _PER_LENGTH.items():
            if name in line:
                pairs = zip(likelihoods, options, strict=True)
                option_scores[name] = [
                    likelihood / (length(option) or 1) for likelihood, option in pairs
                ]
    chosen = {ANSWER: likelihoods} | {
        f"{ANSWER}.{name}": values for name, values in option_scores.items()
    }
    answers = {column: shown[values.index(max(values))] for column, values in chosen.items()}
    return {"question": question, "target": target, **answers}


def _likelihoods(responses: object) -> list[float]:
    """Each option's log-likelihood, in a multiple-choice task, and else an empty list."""
    if not isinstance(responses, list) or len(responses) < 2:
        return []
    if not all(isinstance(response, list) and len(response) == 2 for response in responses):
        return []
    try:
        return [float(likelihood) for likelihood, _ in responses]
    except (TypeError, ValueError):
        return []
