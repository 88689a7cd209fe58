"""Guesses which columns of a table of scores name the model, dataset, item and sample."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.parsing.identifiers import ID_NAME
from evalreport.data.scores.names import RUN_NAME, SAMPLE_NAME
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import ScoreSource

_NAMED = r"([\W_]?(id|name|key|slug))?"
_MODELS = ("model", "llm|system|agent|engine|candidate|checkpoint|provider", "method|experiment")
DATASET = "benchmark|test_set|dataset|suite|eval"
_PART = "task|subset|subject|category|split|domain|language|lang"
VARIANT = r"(prompt|template|variant|config|setting|strategy|temperature|shots|version|effort)\w*"
_ITEM = "example|item|question|problem|instance|doc|case|test[_ ]?case|task|query|prompt|q|test"
_MAX_DISTINCT_SHARE = 0.9
# Names of a column of item ids, the likeliest first.
_IDS = (
    rf"(?i)(.*\.)?({_ITEM})[\W_]?(id|idx|index|no|nr|number)$",
    r"(?i)(id|uid|idx|index|key)$",
    rf"(?i)({_ITEM}|input)$",
)


@dataclass
class ScoreLayout:
    """A score table's columns by role. Several may identify a model, as model and prompt do."""

    model: list[str]
    dataset: list[str]
    keys: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return [*self.model, *self.dataset, *self.keys.values()]


def model_column(source: ScoreSource) -> str | None:
    return next(
        (name for kind in _MODELS for name in names_matching(kind, source.table.names)), None
    )


def layout_of(
    source: ScoreSource, scores: Collection[str], item: str | None, *, wide: bool
) -> ScoreLayout:
    """Guesses column roles, choosing the first id column that makes every record unique."""
    names = [name for name in source.table.names if name not in scores]
    # Empty cells in the model column are an error: merged cells in a workbook leave them.
    if not wide:
        for name in names_matching(_MODELS[0], names)[:1]:
            source.cells.require(name)
    names = [name for name in names if "" not in source.coded(name)[1]]
    model = [] if wide else [name for kind in _MODELS for name in names_matching(kind, names)][:1]
    dataset = names_matching(DATASET, names)[:1]
    others = [name for name in names if name not in (*model, *dataset)]
    ids = [source.table.find(item)] if item else _likely_ids(source, others, model)
    layouts = [
        _completed(source, ScoreLayout([*model], [*dataset], {"id": id}), others) for id in ids
    ]
    for layout in layouts:
        if not count_duplicates(source, layout.columns):
            return layout
    if not layouts:
        raise Refused(
            "no column seems to name the items. Name one with --id, or add one that numbers them. "
            f"The file has {listing(source.table.names)}."
        )
    # No id is unique. Loading the study will report the duplicate records.
    return layouts[0]


def names_matching(kind: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if re.fullmatch(rf"(?i)(.*\.)?({kind}){_NAMED}", name)]


def names_items(names: Sequence[str]) -> bool:
    """Whether any of these columns is named like the ids or texts of items."""
    return any(re.match(pattern, name) for pattern in _IDS for name in names)


def count_duplicates(source: ScoreSource, columns: Sequence[str]) -> int:
    """The number of duplicate records, comparing only these columns."""
    if not columns:
        return len(source.table.frame) - 1
    codes = pd.DataFrame({name: source.coded(name)[0] for name in columns})
    return int(codes.duplicated().sum())


def _likely_ids(source: ScoreSource, names: list[str], model: list[str]) -> list[str]:
    records = len(source.table.frame)
    sizes = {name: len(source.coded(name)[1]) for name in names}
    # With several models, a column that is nearly unique is a record id, not an item id.
    several = bool(model) and len(source.coded(model[0])[1]) > 1
    most = _MAX_DISTINCT_SHARE * records if several else records
    names = [name for name in names if min(records, 2) <= sizes[name] <= most]
    named = [name for pattern in _IDS for name in names if re.match(pattern, name)]
    named += [name for name in names if ID_NAME.search(name) and not RUN_NAME.fullmatch(name)]
    texts = [name for name in names if np.isnan(source.grades(name).values).all()]
    # Prefer an item's name to its text, and its text to a model's answer.
    texts.sort(key=lambda name: (-min(sizes[name], 20), sizes[name]))
    return list(dict.fromkeys([*named, *texts]))


def _completed(source: ScoreSource, layout: ScoreLayout, names: list[str]) -> ScoreLayout:
    """Adds model, dataset, run and sample columns, if their names fit and they cut duplicates."""
    items = len(source.coded(layout.keys["id"])[1])

    def tells_apart(name: str) -> bool:
        if name in layout.columns:
            return False
        before = count_duplicates(source, layout.columns)
        return before > 0 and count_duplicates(source, [*layout.columns, name]) < before

    def is_few(name: str) -> bool:
        return len(source.coded(name)[1]) < max(items, 3)

    for name in names_matching("|".join([*_MODELS, VARIANT]), names):
        if is_few(name) and tells_apart(name):
            layout.model.append(name)
    for name in names_matching(_PART, names):
        if not layout.dataset and is_few(name) and tells_apart(name):
            layout.dataset.append(name)
    for key, pattern in (("run", RUN_NAME), ("sample", SAMPLE_NAME)):
        for name in names:
            numbers = is_few(name) or ID_NAME.search(name) or source.grades(name).values.max() >= 0
            if key not in layout.keys and pattern.fullmatch(name) and numbers and tells_apart(name):
                layout.keys[key] = name
    run = layout.keys.get("run")
    if run:
        layout.remarks.append(
            f'Took "{run}" for separate training runs, whose spread widens the intervals. If one '
            "model only answered several times, write sample in place of run."
        )
    return layout
