"""Finds the columns that hold an item's question, as opposed to its id, answer or grade."""

import re

import numpy as np
import pandas as pd

from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.identifiers import ID_NAME
from evalreport.data.scores.source import TASK
from evalreport.metrics.prediction import Array

# promptfoo keeps an item's fields under vars, and lm-evaluation-harness under doc.
_QUESTION = re.compile(r"(?i)((.*\.)?question([\W_]?text)?|(.*\.)?vars\..+)")
# These may also name a kind of item or a template, so they count only where they hold sentences.
_PROSE = re.compile(r"(?i)text|(.*\.)?(prompt|input|query|problem|instruction|goal)([\W_]?text)?")
_SETTING = re.compile(
    r"(?i)(.*[._])?(context|passage|document|article|story|premise|choice|option|image|audio|video"
    r"|url|target|expected|reference|gold|truth)s?([._](text|hash|path|file|id|answer|output|\w))?"
)
_DISTINCT, _SHORTEST = 0.9, 12
_SENTENCE = r"\S\s+\S+\s+\S|[^\x00-\x7f]"


def text_column(cells: Cells) -> str | None:
    """The column of question text that has the most distinct values, if there is one."""
    sizes = {name: cells.text(name).nunique() for name in _text_columns(cells)}
    return max(sizes, key=sizes.__getitem__, default=None)


def question_hashes(cells: Cells) -> Array | None:
    """A hash of each item's question, if there is a column of them that tells the items apart."""
    column = text_column(cells)
    if column is None or cells.text(column).nunique() < _DISTINCT * len(cells.table.frame):
        return None
    words = cells.text(column).str.casefold().str.replace(r"\s+", " ", regex=True)
    # Short texts, such as "7 + 5" or "q1", recur in unrelated sets.
    is_prose = words.str.len().median() >= _SHORTEST
    return np.asarray(pd.util.hash_array(words.to_numpy(object))) if is_prose else None


def content_codes(cells: Cells) -> Array:
    """A code for each record, shared by those with the same task, text, passage and target."""
    settings = [
        name
        for name in cells.table.names
        if _SETTING.fullmatch(name) or name == TASK or (name.startswith("doc.") and _is_no_id(name))
    ]
    names = dict.fromkeys([*_text_columns(cells), *settings])
    codes = np.column_stack([pd.factorize(cells.text(name))[0] for name in names])
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()


def _is_no_id(name: str) -> bool:
    return not (ID_NAME.search(name) or re.search(r"(?i)[._](idx|ind|uid)$", name))


def _text_columns(cells: Cells) -> list[str]:
    names = []
    for name in filter(_is_no_id, cells.table.names):
        if _QUESTION.fullmatch(name) or _PROSE.fullmatch(name):
            text = cells.text(name)
            is_text = _QUESTION.fullmatch(name) or text.str.contains(_SENTENCE).mean() > 0.5
            # A text that is the same for all items is an instruction, not a question.
            if is_text and text.nunique() > 1 and (text != "").all():
                names.append(name)
    return names
