"""Reads the samples_TASK_DATE.jsonl files that lm-evaluation-harness writes with --log_samples.

A line is one document under one filter. The totals are in results_DATE.json, in the same folder.
"""

import glob
import io
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalreport.data.io.json_records import parsed_lines
from evalreport.data.io.packing import unpacked
from evalreport.data.scores.source import FILTER, MODEL, TASK, Log, Stated, Tool
from evalreport.errors import Refused

TOOL = Tool("lm-evaluation-harness", "line", "metric", id="doc_id", hash="doc_hash")

_NAME = re.compile(r"samples_(?P<task>.+?)(_(?P<date>\d{4}-\d\d-\d\dT[\d.-]*\d))?\.jsonl?(\.\w+)?")
_BULKY = ("arguments", "resps", "metrics")
_NO_SCORES = {*_BULKY, "doc_id", "doc", "target", "filtered_resps", "filter"}
_QUESTIONS = ("question", "problem", "query", "prompt", "input", "goal", "sentence", "text")


def begins_log(name: str, head: bytes) -> bool:
    if not re.match(rb'(\xef\xbb\xbf)?\s*\{.*?"doc_id"\s*:', head):
        return False
    # A long document may fill the head.
    return b'"filtered_resps"' in head or bool(_NAME.fullmatch(name) and b'"doc"' in head)


def is_summary(file: Path) -> bool:
    if file.suffix != ".json" or not file.is_file():
        return False
    with file.open("rb") as content:
        head = content.read(4096)
    return bool(re.match(rb'\s*\{\s*"results"\s*:\s*\{', head) and b"_stderr," in head)


def read_log(file: Path) -> Log:
    with unpacked(file) as (_, content):
        lines = parsed_lines(io.TextIOWrapper(content, "utf-8-sig"))
    if not lines:
        raise Refused("the log has no records.")
    named = _NAME.fullmatch(file.name)
    task, date = (named["task"], named["date"]) if named else (file.name.partition(".")[0], None)
    summary = _summary(file, date)
    shared = {TASK: task, "date": date, MODEL: summary.get("model_name")}
    records, scores, no_means = {}, {}, {}
    for number, line in lines.items():
        if not isinstance(line, dict) or "doc_id" not in line:
            raise Refused(f"line {number} has no doc_id, as every line of {TOOL.title} has.")
        # Older versions do not list the metrics.
        older = [key for key in line if key not in _NO_SCORES and not key.endswith("_hash")]
        for name in line.get("metrics", older):
            scores[name] = name
            if why := _why_no_mean(name, line.get(name)):
                no_means[name] = why
        kept = {key: value for key, value in line.items() if key not in _BULKY}
        records[number] = {FILTER: None, **kept, **_readable(line), **shared}
    totals = summary.get("results", {}).get(task, {})
    stated = [
        Stated(name, name, value, key.partition(",")[2])
        for key, value in totals.items()
        if (name := key.partition(",")[0]) in scores and isinstance(value, int | float)
    ]
    return Log(records, scores, stated, _shortfall(summary, task, records), no_means=no_means)


def _summary(file: Path, date: str | None) -> dict[str, Any]:
    """The totals of the same run, if they were kept."""
    for path in sorted(file.parent.glob(f"*_{glob.escape(date)}.json")) if date else []:
        with suppress(ValueError, OSError):
            if isinstance(found := json.loads(path.read_bytes()), dict) and "results" in found:
                return found
    return {}


def _shortfall(summary: dict[str, Any], task: str, records: dict[int, Any]) -> list[str]:
    graded = summary.get("n-samples", {}).get(task, {}).get("effective", 0)
    if (held := len({str(record["doc_id"]) for record in records.values()})) >= graded:
        return []
    return [f'The log of "{task}" holds only {held:,} of the {graded:,} items that were graded.']


def _why_no_mean(name: str, value: object) -> str | None:
    if name == "perplexity":
        return "the log holds log-likelihoods, and perplexity is not their mean"
    if isinstance(value, list | dict):
        return "it is computed over the whole corpus, and no item has a score of its own"
    return None


def _readable(line: dict[str, Any]) -> dict[str, Any]:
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
    if (likeliest := _likeliest(line.get("filtered_resps"))) is not None:
        options = [str(request[1]).strip() for request in requests if len(request) > 1]
        answer = likeliest
        if len(set(options)) == len(line["filtered_resps"]):
            answer, places = options[likeliest], [str(at) for at in range(len(options))]
            if str(target) in places and str(target) not in options:
                target = options[int(str(target))]
    while isinstance(answer, list):
        answer = answer[0] if answer else None
    return {"question": question, "target": target, "answer": answer}


def _likeliest(responses: object) -> int | None:
    """In multiple choice, each option has a log-likelihood and whether it is the greedy one."""
    if not isinstance(responses, list) or len(responses) < 2:
        return None
    if not all(isinstance(each, list) and len(each) == 2 for each in responses):
        return None
    try:
        likelihoods = [float(each[0]) for each in responses]
    except (TypeError, ValueError):
        return None
    return likelihoods.index(max(likelihoods))
