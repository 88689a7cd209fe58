"""Encodes the target for an estimator, and decodes the estimator's outputs into a Prediction."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalreport.core.errors import Refused, foreign
from evalreport.metrics.prediction import Array, Label, Needs, Prediction
from evalreport.tasks.labels import UNMATCHED, find_label, match

# Calls the named estimator method on the rows being predicted. Returns None if there is none.
Ask = Callable[[str], Any]
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Coding:
    """Translates the target between dataset and estimator. This base class is for numbers."""

    @property
    def classes(self) -> int:
        """The number of classes that the estimator is trained on, or 0 for a numeric target."""
        return 0

    @property
    def learnt(self) -> list[Any]:
        """Those classes as the estimator sees them, in its order."""
        return [*range(self.classes)]

    def encode(self, values: Array) -> Array:
        """Converts the dataset's target values to those that the estimator is fitted on."""
        return values

    def decode(self, answers: Array) -> Array:
        """Converts the output of `predict` to the dataset's target values."""
        numbers = answers.astype(float)
        if not (np.abs(numbers) < 1e150).all():
            raise Refused("predict returned NaN, infinity or a number too large to score.")
        return numbers

    def label(self, code: int) -> str:
        return str(code)

    def spellings(self, classes: Sequence[Label]) -> Array | None:
        """The dataset's label for each of the estimator's codes, or None if it has no codes."""
        return None

    def keyed(self, by_label: Mapping[Any, Any]) -> dict[Any, Any]:
        """Converts the keys of a parameter such as class_weight from labels to codes."""
        return dict(by_label)

    def positive_last(self) -> "Coding":
        """The coding with the positive class as 1, which is what libraries take it to be."""
        return self

    def code_of(self, pos_label: Any) -> Any:
        """Converts a `pos_label` parameter from a label to the estimator's code."""
        return pos_label

    def listed(self, by_class: Sequence[Any]) -> Sequence[Any]:
        """Reorders a per-class list parameter, such as priors, to match the codes."""
        return by_class

    def complete(self, values: Array, ask: Ask, learnt: Any, needs: Needs | None) -> Prediction:
        """Builds a Prediction from decoded `values`, adding the outputs that `needs` asks for.

        `learnt` is the estimator's `classes_`, or None.
        """
        return Prediction(values)


@dataclass(frozen=True)
class ClassCoding(Coding):
    """Codes the training classes as 0, 1, .... `seen[code]` is the class's index in `labels`."""

    labels: tuple[str, ...]
    seen: tuple[int, ...]

    @property
    def classes(self) -> int:
        return len(self.seen)

    def encode(self, values: Array) -> Array:
        codes = np.full(len(self.labels), UNMATCHED)
        codes[list(self.seen)] = range(len(self.seen))
        return np.asarray(codes[values])

    def decode(self, answers: Array) -> Array:
        if answers.dtype.kind in "iu" and 0 <= answers.min() <= answers.max() < len(self.seen):
            return np.asarray(np.array(self.seen, np.int16)[answers])
        # An estimator of the user's may answer with the labels themselves.
        known: dict[object, int] = {label: index for index, label in enumerate(self.labels)}
        known.update(enumerate(self.seen))
        for answer in set(answers.tolist()) - known.keys():
            raise Refused(
                f"the model answered {foreign(repr(answer))}, which is no class. It learns from, "
                f"and should answer with, the codes 0 to {len(self.seen) - 1}."
            )
        return np.array([known[answer] for answer in answers.tolist()], dtype=np.int16)

    def label(self, code: int) -> str:
        return self.labels[self.seen[code]]

    def spellings(self, classes: Sequence[Label]) -> Array | None:
        return np.array([classes[code] for code in self.seen])

    def keyed(self, by_label: Mapping[Any, Any]) -> dict[Any, Any]:
        by_class = {find_label(self.labels, label): value for label, value in by_label.items()}
        return {
            self.seen.index(code): value for code, value in by_class.items() if code in self.seen
        }

    def complete(self, values: Array, ask: Ask, learnt: Any, needs: Needs | None) -> Prediction:
        if needs == "values" or UNMATCHED in self.seen:
            return Prediction(values)
        columns = np.array(self.seen) if learnt is None else self.decode(np.asarray(learnt))
        probabilities = scores = None
        if (given := ask("predict_proba")) is not None:
            probabilities = self._aligned(given, len(values), columns, 0.0, "predict_proba")
            _check_probabilities(probabilities)
        # With two classes scikit-learn ranks by the decision function, which does not saturate.
        ranks = needs != "probabilities" and (probabilities is None or len(self.labels) == 2)
        if ranks and (given := ask("decision_function")) is not None:
            decided = np.asarray(given, dtype=float)
            if decided.ndim == 1 or decided.shape[1] == 1:
                decided = np.column_stack([-decided, decided])
            if decided.shape[1] == len(columns) and np.isfinite(decided).all():
                scores = self._aligned(decided, len(values), columns, -1e300, "decision_function")
        return Prediction(values, probabilities, scores)

    def _aligned(self, given: Any, rows: int, columns: Array, absent: float, method: str) -> Array:
        """Checks a rows-by-classes output, and fills unseen classes' columns with `absent`."""
        given = np.asarray(given, dtype=float)
        if given.shape != (rows, len(columns)):
            raise Refused(
                f"{method} returned shape {given.shape} for {rows} rows and {len(columns)} classes."
            )
        if not np.isfinite(given).all():
            raise Refused(f"{method} returned NaN or infinity.")
        aligned = np.full((len(given), len(self.labels)), absent)
        aligned[:, columns] = given
        return aligned


def _check_probabilities(probabilities: Array) -> None:
    least, most = probabilities.min(), probabilities.max()
    if least < -_ROUNDING or most > 1 + _ROUNDING:
        raise Refused(
            f"predict_proba returned {least if least < -_ROUNDING else most:.3g}, and a "
            "probability lies from 0 to 1. Give other scores by decision_function."
        )
    if np.abs(probabilities.sum(axis=1) - 1).max() > 0.01:
        warnings.warn(
            "predict_proba gave rows that do not add up to 1, so log loss, the Brier score and "
            "calibration are off.",
            stacklevel=1,
        )


@dataclass(frozen=True)
class BinaryCoding(ClassCoding):
    """Two classes. `swapped` says that their codes were exchanged to make the positive class 1."""

    positive: int
    swapped: bool = False

    def positive_last(self) -> Coding:
        if self.seen[-1] == self.positive:
            return self
        return replace(self, seen=self.seen[::-1], swapped=True)

    def code_of(self, pos_label: Any) -> Any:
        # A pos_label of 0 or 1 that matches no label is already a code.
        if match([pos_label], self.labels)[0] == UNMATCHED and pos_label in (0, 1):
            return pos_label
        return self.seen.index(find_label(self.labels, pos_label))

    def listed(self, by_class: Sequence[Any]) -> Sequence[Any]:
        return by_class[::-1] if self.swapped else by_class


@dataclass(frozen=True)
class LabelCoding(ClassCoding):
    """Gives an estimator the data's own labels, which are `cells`, as scikit-learn would."""

    cells: tuple[Label, ...]

    @property
    def learnt(self) -> list[Any]:
        return [self.cells[index] for index in self.seen]

    def encode(self, values: Array) -> Array:
        return np.array(self.cells, object if isinstance(self.cells[0], str) else None)[values]

    def decode(self, answers: Array) -> Array:
        given = answers.tolist()
        known = {cell: index for index, cell in enumerate(self.cells)}
        for answer in set(given) - known.keys():
            known[answer] = match([answer], self.labels)[0]
            if known[answer] == UNMATCHED:
                raise Refused(f"the model answered {foreign(repr(answer))}, which is no class.")
        return np.array([known[answer] for answer in given], np.int16)

    def label(self, code: int) -> str:
        return str(code)

    def spellings(self, classes: Sequence[Label]) -> Array | None:
        return None

    def keyed(self, by_label: Mapping[Any, Any]) -> dict[Any, Any]:
        return {self.learnt[code]: value for code, value in super().keyed(by_label).items()}

    def code_of(self, pos_label: Any) -> Any:
        index = match([pos_label], self.labels)[0]
        return pos_label if index == UNMATCHED else self.cells[index]


@dataclass(frozen=True)
class OutsideCoding(ClassCoding):
    """The coding of a pre-fitted model. `answers` are its classes, which the data may lack."""

    answers: tuple[str, ...]

    def decode(self, answers: Array) -> Array:
        classes = np.array([*self.seen, UNMATCHED], np.int16)
        return np.asarray(classes[match(answers.tolist(), self.answers)])
