"""Makes a Log of the test cases of promptfoo, DeepEval or MLflow, none of which names its items.

An item is known by its content, so that files agree whatever their order, and repeats are samples.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.scores.source import DATE, ERROR, MODEL, TASK, Log, Tool
from evalreport.results.wording import count

Record = dict[str, Any]
ITEM, REPEAT = "item", "repeat"
_COSTS = ("total_cost", "total_tokens", "total_time")


def tool_named(title: str) -> Tool:
    return Tool(title, "record", "score", id=ITEM, sample=REPEAT, has_tasks=False)


def item_id(*content: object) -> str:
    """An id that is a hash of an item's content. Notes quote ids, so it shows none of the text."""
    return f"#{digest(json.dumps(content, sort_keys=True, default=str))[:12]}"


def as_words(value: object) -> str:
    """A text as it is, and any other value as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def log_of_cases(
    records: Sequence[Record],
    scores: Mapping[str, str],
    directions: Mapping[str, bool],
    notes: Sequence[str] = (),
) -> Log:
    """A log of records that each have an `ITEM`. Numbers the repeats of each model's items."""
    if not records:
        raise Refused("the file holds no results.")
    seen: Counter[tuple[str | None, str]] = Counter()
    numbered = {}
    for number, record in enumerate(records, 1):
        key = record.get(MODEL), record[ITEM]
        seen[key] += 1
        blanks = dict.fromkeys((MODEL, DATE, ERROR))
        numbered[number] = {**blanks, **record, TASK: "tests", REPEAT: seen[key]}
    notes = [*notes, *_fill_costs_of_errors([*numbered.values()])]
    if max(seen.values()) > 1:
        notes.append("Records of one model with the same input count as samples of one item.")
    return Log(numbered, scores, notes=notes, directions=directions)


def _fill_costs_of_errors(records: Sequence[Record]) -> Iterator[str]:
    """Gives a failed call its model's mean costs: 0 would reward it, and a gap would drop it."""
    by_model = defaultdict(list)
    for record in records:
        by_model[record[MODEL]].append(record)
    filled = set()
    for of_model in by_model.values():
        for cost in _COSTS:
            known = [record[cost] for record in of_model if is_number(record.get(cost))]
            mean = fmean(known) if known else None
            for record in of_model:
                if known and record[ERROR] and not is_number(record.get(cost)):
                    record[cost] = mean
                    filled.add(id(record))
    if filled:
        yield f"The model's mean costs stand in for those of {count(len(filled), 'failed call')}."


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
