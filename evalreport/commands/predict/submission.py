"""Reads `predict --columns`: the header that the output must have, and what fills each column."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evalreport.core.errors import Refused, unknown
from evalreport.data.outside.columns import PROBABILITY
from evalreport.metrics.prediction import quantile_header
from evalreport.results.wording import quoted
from evalreport.tasks.labels import fold

ID, ROW, PREDICTION, OF_POSITIVE = "id", "row", "prediction", "probability"


class Contents(NamedTuple):
    """What fills a column: one that `predict` makes or, if `copied`, one of the data's."""

    name: str
    copied: bool = False


@dataclass(frozen=True)
class Choices:
    """What can be written. `facts` are the saved model's, and `in_data` the data's columns."""

    facts: Mapping[str, Any]
    has_probabilities: bool
    in_data: Sequence[str]

    def chosen(self, columns: str) -> dict[str, Contents]:
        """Each header with its contents, from a line of CSV whose cells are NAME or NAME=SOURCE."""
        chosen: dict[str, Contents] = {}
        cells = csv.reader([" ".join(columns.splitlines())], skipinitialspace=True)
        for cell in map(str.strip, next(cells) or [""]):
            # A label or a column may have "=" in it, as "<=50K" has.
            header, contents = cell, self._by_header(cell)
            if contents is None:
                header, contents = self._assigned(cell)
            if header in chosen:
                raise Refused(f"names {quoted(header)} twice. Rename one, as in NAME={cell}.")
            chosen[header] = contents
        return chosen

    @property
    def _labels(self) -> list[str]:
        return [*map(str, self.facts["labels"])]

    @property
    def _quantiles(self) -> list[str]:
        return [*map(quantile_header, self.facts.get("quantiles", ()))]

    def _assigned(self, cell: str) -> tuple[str, Contents]:
        """The header and contents of a cell that is NAME=SOURCE."""
        for place in (index for index, letter in enumerate(cell) if letter == "="):
            header, contents = cell[:place].strip(), self._by_source(cell[place + 1 :].strip())
            if header and contents:
                return header, contents
        header, sign, source = map(str.strip, cell.partition("="))
        if not header or (sign and not source):
            raise Refused("has an empty name. Write it as in id,target=prediction.")
        known = [ID, PREDICTION, ROW, *self._quantiles] + ([] if sign else [self.facts["target"]])
        if self.has_probabilities:
            known += [OF_POSITIVE, *(PROBABILITY + label for label in self._labels)]
        name = source or header
        if fold(name) == fold(self.facts.get("id") or ""):
            raise Refused(
                f"the data have no column {quoted(name)}, which is the study's id. Add it to the "
                f"file, or write {header}={ROW} to number the rows from 1."
            )
        refusal = unknown(
            f"neither the predictions nor the data have a column {quoted(name)}.",
            name,
            [*known, *self.in_data],
        )
        if not sign:
            refusal.message += (
                f" For the predictions, write {header}={PREDICTION}. To number the rows from 1, "
                f"write {header}={ROW}."
            )
        raise refusal

    def _by_header(self, header: str) -> Contents | None:
        """What a header means alone. Sample submissions name the target, or else each class."""
        target = self.facts["target"]
        if fold(header) == fold(target):
            return Contents(PREDICTION)
        label = next((x for x in self._labels if header in (x, f"{target}_{x}")), None)
        if label is None:
            return self._by_source(header)
        if header in self.in_data:
            raise Refused(
                f"{quoted(header)} is both a class and a column of the data. Write "
                f"{header}={PROBABILITY}{label} for its probability, or {header}={header} to copy "
                "the column."
            )
        return self._probability(label)

    def _by_source(self, source: str) -> Contents | None:
        if source in (PREDICTION, *self._quantiles):
            return Contents(source)
        if source == OF_POSITIVE:
            return self._probability(None)
        if source.startswith(PROBABILITY) and source.removeprefix(PROBABILITY) in self._labels:
            return self._probability(source.removeprefix(PROBABILITY))
        alike = [name for name in self.in_data if fold(name) == fold(source)]
        if alike:
            return Contents(source if source in alike else alike[0], copied=True)
        return Contents(source) if source in (ID, ROW) else None

    def _probability(self, label: str | None) -> Contents:
        """The probability of a class or, for None, of the positive one."""
        if not self.has_probabilities:
            raise Refused(f"the model gives no probabilities. Write NAME={PREDICTION}.")
        is_guessed = label is None and self.facts.get("positive_is_a_guess")
        meant = self.facts.get("positive") if label is None else label
        if is_guessed or meant not in self._labels:
            named = [PROBABILITY + label for label in self._labels]
            raise Refused(
                f'"{OF_POSITIVE}" is that of the positive class, and the study has '
                f"{'only guessed which that is' if is_guessed else 'none'}. Name the class: "
                f"{', '.join(named[:10])}{', …' * (len(named) > 10)}."
            )
        return Contents(f"{PROBABILITY}{meant}")
