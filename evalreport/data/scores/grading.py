"""Converts a column of scores to numeric grades, for all of a dataset's models at once.

One model's cells can be ambiguous: P may mean "pass" only because another model has an F.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.scores.grades import distinct_words
from evalreport.data.scores.names import is_cost
from evalreport.data.scores.reading import Chosen, Inquiry
from evalreport.data.scores.selection import listing
from evalreport.data.scores.source import INVALID, ScoreSource
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, quoted
from evalreport.study.schema.scores import DROP, Fill
from evalreport.tasks.labels import as_text, fold

_ALPHABETS = (set("cipn"), set("pf"), set("tf"), set("yn"))
_NINES = (97, 98, 99, 997, 998, 999, 9998, 9999, 99999)
_MOST_WORDS_ASKED = 3
# promptfoo gives a call that raised an error a score of 0, and this failure reason.
_FAILURE_REASON, _RAN_INTO_ERROR = "failureReason", "2"


@dataclass(frozen=True, eq=False)
class RecordGrades:
    """The grades of one model's records in one column, with NaN where a record has none.

    `stated` masks the records that the metric's `marks` key overrides, and `odd` those with invalid
    text. `words` has the cells that were parsed as words, such as "pass".
    """

    model: Chosen
    values: Array
    stated: Array
    odd: Array
    words: Array

    @property
    def dropped(self) -> Array:
        return np.asarray(self.stated & np.isnan(self.values))

    @property
    def lacking(self) -> Array:
        return np.asarray(~self.stated & np.isnan(self.values))


@dataclass(frozen=True)
class GradeReader:
    """Reads a `column` as grades for a `metric`. `overrides` is the metric's `key`."""

    column: str
    metric: str
    overrides: Mapping[str, Fill]
    inquiry: Inquiry
    key: str = "marks"

    def __call__(self, models: Sequence[Chosen]) -> dict[str, RecordGrades]:
        """Each model's grades, by its name."""
        grades = [self._grades_of(model) for model in models]
        # Report one ambiguity at a time, since each suggested fix replaces the whole `marks` key.
        if not self._ask_about_text(grades) and not self._ask_about_p(grades):
            self._ask_about_codes(grades)
        if any(
            word.startswith("[")
            for model_grades in grades
            for word in pd.unique(model_grades.words)
        ):
            self.inquiry.state(
                "A cell that begins with [PASS] or [FAIL] counts as 1 or 0, whatever follows.",
                self.column,
            )
        return {model_grades.model.model: model_grades for model_grades in grades}

    def _ask(self, cause: str, cells: Sequence[str], *answers: tuple[str, Sequence[Fill]]) -> None:
        """Reports that `cells` are ambiguous. Each answer is (condition, a grade for each cell)."""
        lines = [
            (when, self.key, {**self.overrides, **dict(zip(cells, fills, strict=True))})
            for when, fills in answers
        ]
        self.inquiry.ask(("metrics", self.metric), cause, *lines)

    def _grades_of(self, model: Chosen) -> RecordGrades:
        """A model's grades with the overrides applied, and without those of failed calls."""
        grades = model.grades(self.column)
        values = grades.values.copy()
        if model.logs(self.column) and INVALID in model.source.table.names:
            values[model.source.grades(INVALID).values[model.rows] == 1] = np.nan
        if _FAILURE_REASON in model.source.table.names and not is_cost(self.column):
            values[model.source.text(_FAILURE_REASON, model.rows) == _RAN_INTO_ERROR] = np.nan
        column = model.scores[self.column].column
        values, stated = with_overrides(model.source, column, model.rows, values, self.overrides)
        words, odd = np.where(stated, "", grades.words), grades.odd & ~stated
        letters = {word for word in distinct_words(grades) if _is_letter(word)}
        letters |= {cell for cell in map(fold, self.overrides) if _is_letter(cell)}
        if odd.any():
            letters |= set("abd").intersection(map(fold, model.source.distinct(column, model.rows)))
        if not any(letters <= alphabet for alphabet in _ALPHABETS):
            # The letters fit no known scheme. They may be school grades, where C is not "correct".
            odd |= np.isin(words, [*letters])
        if (values[words == ""] > 1).any():
            # If numeric scores exceed 1, the value of a word such as "pass" is unknown.
            odd |= (words != "") & ~np.isnan(values)
        values[odd] = np.nan
        return RecordGrades(model, values, stated, odd, words)

    def _ask_about_text(self, grades: Sequence[RecordGrades]) -> bool:
        """Reports any text that is not a grade. Returns whether there was some."""
        cells: dict[str, str] = {}
        for model_grades in (model_grades for model_grades in grades if model_grades.odd.any()):
            model, score = model_grades.model, model_grades.model.scores[self.column]
            rows = model.rows[model_grades.odd]
            place = f'{model.source.table.place(int(rows[0]))} of "{score.name}"'
            for cell in model.source.distinct(score.column, rows):
                cells.setdefault(cell, f"{place} in {model.source.name}")
        if not cells:
            return False
        (first, place), *others = cells.items()
        like = f", like {listing([cell for cell, _ in others])}," if others else ""
        cause = f"{quoted(first)} in {place}{like} is no score."
        has_scores = any(not np.isnan(model_grades.values).all() for model_grades in grades)
        # Letters with no numbers beside them are a grading scale, which needs a full `marks` key.
        has_numbers = any(
            (~np.isnan(model_grades.values) & (model_grades.words == "")).any()
            for model_grades in grades
        )
        are_grades = any(map(_is_letter, cells)) and not has_numbers
        if has_scores and len(cells) <= _MOST_WORDS_ASKED and not are_grades:
            self._ask(
                cause,
                [*cells],
                ("it counts as 0, or as another number that you put in", [0] * len(cells)),
                ("it stands for a missing score, to be left out", [DROP] * len(cells)),
            )
        else:
            advice = (
                f" Say what each such cell counts as, with {self.key} = "
                f"{{ {quoted(first)} = NUMBER }} in [metrics.{self.metric}]."
            )
            self.inquiry.refuse(
                ("metrics", self.metric), Refused(cause + advice, suggestion=self.key)
            )
        for model_grades in grades:
            # A placeholder, so that these records are not also reported as missing.
            model_grades.values[model_grades.odd] = 0
        return True

    def _ask_about_p(self, grades: Sequence[RecordGrades]) -> bool:
        """Reads P as "pass" beside F, or "partial" beside C or I. True if it is ambiguous."""
        tables = [model_grades for model_grades in grades if not model_grades.model.source.tool]
        with_p = [model_grades for model_grades in tables if (model_grades.words == "p").any()]
        if not with_p:
            return False
        all_words = {word for model_grades in tables for word in pd.unique(model_grades.words)}
        models_differ = "f" in all_words and bool(all_words & set("ci"))
        for model_grades in with_p:
            whole = model_grades.model.source.grades(model_grades.model.scores[self.column].column)
            nearest_first = (set(model_grades.words), all_words, distinct_words(whole))
            beside = next(filter(None, (words & set("fci") for words in nearest_first)), set())
            if not beside or ("f" in beside and len(beside) > 1):
                self._ask(
                    f'"P" among the scores of "{model_grades.model.model}" may be "pass" or '
                    '"partial", and the other letters do not tell.',
                    ["P"],
                    ("it is a pass", [1]),
                    ("it is half of one", [0.5]),
                )
                return True
            value, other = (1, 0.5) if "f" in beside else (0.5, 1)
            model_grades.values[model_grades.words == "p"] = value
            whose = f'For "{model_grades.model.model}", ' if models_differ else ""
            self.inquiry.state(
                f'{whose}"P" counts as {value}, since it stands beside "{min(beside).upper()}". '
                f"The metric's {self.key} = {{ P = {other} }} says otherwise.",
                self.column,
            )
        return False

    def _ask_about_codes(self, grades: Sequence[RecordGrades]) -> None:
        """Asks about grades, such as 99 or -1, that may be codes for a missing score."""
        values = np.concatenate(
            [model_grades.values[~model_grades.stated] for model_grades in grades]
        )
        values = values[~np.isnan(values)]
        codes = likely_codes(values, is_cost=is_cost(self.column))
        if not codes:
            if set(np.unique(values)) == {-1, 0, 1}:
                self.inquiry.state(
                    f'In "{self.column}", -1 counts as a mark below 0. If it stands for no score, '
                    f'set the metric\'s {self.key} = {{ -1 = "drop" }}.',
                    self.column,
                )
            return
        coded, cells = np.isin(values, codes), [*map(as_text, codes)]
        self._ask(
            f'"{self.column}" is {" or ".join(cells)} in {count(int(coded.sum()), "record")}, and '
            f"from {values[~coded].min():g} to {values[~coded].max():g} in the others.",
            cells,
            ("that stands for a missing score, to be left out", [DROP] * len(codes)),
            ("it is a real mark", [*map(int, codes)]),
        )


def with_overrides(
    source: ScoreSource, column: str, rows: Array, values: Array, overrides: Mapping[str, Fill]
) -> tuple[Array, Array]:
    """The records' `values` with a metric's `marks` key applied, and a mask of those it names."""
    grades = source.grades(column).take(rows)
    empty, stated = np.isnan(values) & ~grades.odd, np.zeros(len(rows), bool)
    for cell, fill in overrides.items():
        codes, texts = source.coded(column)
        named = np.array([fold(text) == fold(cell) for text in texts])[codes[rows]]
        named |= (grades.words == "") & (grades.values == pd.to_numeric(cell, errors="coerce"))
        named = named & ~empty if cell else empty
        values, stated = np.where(named, np.nan if fill == DROP else fill, values), stated | named
    return values, stated


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell.isalpha()


def likely_codes(values: Array, *, is_cost: bool) -> list[float]:
    """The outlying grades that are common codes for a missing score, such as 99 or -1."""
    rest = np.unique(values)
    codes: list[float] = []
    for end in (-1, 0):
        while len(rest) > 1 and abs(rest[end]) in _NINES:
            others = np.delete(rest, end)
            is_far = abs(rest[end]) >= 3 * np.abs(others).max()
            if not (is_far or rest[end] < 0 <= others[0]):
                break
            codes, rest = [*codes, float(rest[end])], others
    # Surveys put 8 or 9 after a scale that ends at 5.
    for code in (9, 8):
        if (
            len(rest) > 4
            and not is_cost
            and rest[-1] == code
            and set(rest[:-1]) - {0, 8} in ({1, 2, 3, 4}, {1, 2, 3, 4, 5})
        ):
            codes, rest = [*codes, float(code)], rest[:-1]
    if len(rest) > 3 and rest[0] in range(-8, -1) and rest[1] >= 1 and not (rest % 1).any():
        codes, rest = [*codes, float(rest[0])], rest[1:]
    # Rewards of -1, 0 and 1 are grades, as is a scale that only just reaches below 0.
    is_alone = len(rest) > 2 and rest[0] in (-1, -9, -100) and rest[1] >= 0
    if is_alone and (rest[0] < -1 or rest[1] > 0 or len(rest) > 4):
        codes, rest = [*codes, float(rest[0])], rest[1:]
    is_rating = len(rest) > 3 and rest[-1] <= 10 and not (2 * rest % 1).any() and not is_cost
    if is_rating and rest[0] == 0 and rest[1] > 2 * max(np.diff(rest[1:]).min(), 1):
        # One or two zeros may be real ratings.
        codes += [0.0] if (values == 0).sum() > 2 else []
    return codes
