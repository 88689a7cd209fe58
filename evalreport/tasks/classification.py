"""Classification: the target is one of two classes, or of more."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.core import limits
from evalreport.core.errors import Refused, within
from evalreport.metrics.arguments import BINARY_MAKERS, MULTICLASS_MAKERS, REGRESSION_MAKERS
from evalreport.metrics.prediction import Array, Label
from evalreport.metrics.table import BINARY, MULTICLASS, REGRESSION
from evalreport.results.wording import joined, quoted
from evalreport.tasks.coding import BinaryCoding, ClassCoding, Coding, LabelCoding, OutsideCoding
from evalreport.tasks.constants import ClassConstants, Constants
from evalreport.tasks.labels import PLAIN, UNMATCHED, as_text, as_typed, find_label, match
from evalreport.tasks.task import Task

_POSITIVE = ("1", "yes", "positive", "pos")
# (positive, negative) labels that are recognised only when the target has both.
_SIGNS = (("y", "n"), ("t", "f"), ("+", "-"))
_AS_REGRESSION = "If it is a quantity, use regressors."


@dataclass(frozen=True)
class Classification(Task):
    """A categorical target. `of` returns a Binary, Multiclass or OneClass task."""

    name = "classification"
    cells = "labels"
    predictions = ("values", "probabilities", "scores")
    unitless = True

    @classmethod
    def of(cls, values: Array, categories: Sequence[Label] | None) -> tuple[Task, Array]:
        distinct, codes = np.unique(values, return_inverse=True)
        if len(distinct) > limits.CLASSES:
            raise Refused(
                f"has {len(distinct):,} distinct values, past the limit of {limits.CLASSES:,} "
                f"classes. {_AS_REGRESSION}",
                "target",
                "past-limit",
            )
        if categories is None:
            labels = [*map(_number, distinct.tolist())]
        else:
            labels = [categories[code] for code in distinct]
        return _sorted(labels, codes)

    def with_classes(self, known: Sequence[object], values: Array) -> tuple[Task, Array]:
        texts = [*map(as_text, known)]
        if UNMATCHED in (places := match(self.labels, texts).tolist()):
            return self, values
        absent = [text for index, text in enumerate(texts) if index not in places]
        if not absent or UNMATCHED not in match(absent, self.labels):
            return self, values
        labels: Sequence[Label] = [*self.labels, *absent]
        if isinstance(self.classes[0], bool) and absent[0].lower() in ("true", "false"):
            labels = [label.lower() == "true" for label in (*self.labels, *absent)]
        elif not isinstance(self.classes[0], str) and all(re.fullmatch(PLAIN, x) for x in absent):
            labels = [*self.classes, *map(_number, map(float, absent))]
        return _sorted(labels, values)

    def with_positive(self, given: Label | None, values: Array, coded_one: str | None) -> Task:
        if given is not None and len(self.classes) > 1:
            raise Refused(
                f"is for two classes, and the target has {len(self.classes)}.", "positive"
            )
        return self

    def check_learnable(self, values: Array) -> None:
        count = len(self.classes)
        fractions = any(isinstance(label, float) for label in self.classes)
        if count > 20 and (fractions or count > len(values) / 3):
            raise Refused(
                f"has {count:,} distinct values in {len(values):,} rows, which are no classes to "
                "learn: past the limit of 20, classes must be whole numbers or text, with three "
                f"rows each on average. {_AS_REGRESSION}",
                "target",
                "past-limit",
            )

    def arranged(self, order: Sequence[object], titles: Sequence[str]) -> Task:
        labels = self.labels
        codes = [find_label(labels, label) for label in order]
        if twice := [code for code in codes if codes.count(code) > 1]:
            raise Refused(f"lists the class {quoted(self.labels[twice[0]])} twice.")
        if lacking := [
            quoted(label) for code, label in enumerate(self.labels) if code not in codes
        ]:
            raise Refused(
                f"must list every class of the target, and lacks {joined(lacking, 'classes')}."
            )
        return replace(
            self,
            classes=tuple(self.classes[code] for code in codes),
            positive=None if self.positive is None else codes.index(self.positive),
            titled={labels[code]: title for code, title in zip(codes, titles, strict=False)},
            ordered=True,
        )

    @cached_property
    def unarranged(self) -> Task:
        return self.arranged([*map(str, sorted(self.classes))], ())

    def recoded(self, values: Array, other: Task) -> Array:
        return np.asarray(np.array([*map(other.classes.index, self.classes)])[values])

    def spelt(self, values: Array) -> Array:
        labels = np.array(self.classes)
        if (values < 0).any():
            # An answer that matches no class gets a label that no class has.
            other = "" if labels.dtype.kind == "U" else min(labels.astype(float).min(), 0) - 1
            labels = np.append(labels, other)
        return np.asarray(labels[values])

    def coded(self, spelt: Array) -> Array:
        if (codes := match(spelt, self.labels)).min() == UNMATCHED:
            find_label(self.labels, spelt[codes.argmin()], "the dataset has no class")
        return codes

    @property
    def has_order(self) -> bool:
        return self.ordered or not any(isinstance(label, str) for label in self.classes)

    def misfit(self, metric: str) -> str:
        if metric in (*REGRESSION, *REGRESSION_MAKERS):
            return "is for regression, but this task is classification"
        wanted = "exactly two" if metric in (*BINARY, *BINARY_MAKERS) else "more than two"
        return f"needs {wanted} classes, but the target has {len(self.classes)}"

    def strata(self, values: Array) -> Array:
        return self.recoded(values, self.unarranged)

    def stratifies(self, asked: bool | None) -> bool:
        return asked is not False

    def scarcity(self, values: Array) -> str:
        present, rows = np.unique(values, return_counts=True)
        label = self.titles[present[rows.argmin()]]
        return f'The rarest class, "{label}", has {rows.min()} of them.'

    def obstacle_to_training(self, values: Array) -> str | None:
        return None if np.ptp(values) else f'the class "{self.titles[values[0]]}" alone'

    def coding(self, training: Array) -> Coding:
        return ClassCoding(
            tuple(self.labels), tuple(np.flatnonzero(np.bincount(training)).tolist())
        )

    def label_coding(self, training: Array) -> Coding:
        seen = sorted(np.flatnonzero(np.bincount(training)).tolist(), key=self.classes.__getitem__)
        return LabelCoding(tuple(self.labels), tuple(seen), tuple(self.classes))

    def outside_coding(
        self, learnt: Sequence[object] | None, stated: Sequence[Label] | None
    ) -> Coding:
        if stated is not None and len(stated) != len(learnt or ()):
            raise Refused("must have one label for each of the model's classes_.", "classes")
        answers = tuple(map(as_text, learnt or self.labels))
        codes = match(stated or answers, self.labels).tolist()
        # The model or the target may have extra classes. If both do, their labels must differ.
        if UNMATCHED in codes and len(set(codes) - {UNMATCHED}) < len(self.classes):
            theirs, ours = (joined([*map(quoted, x)], "classes") for x in (answers, self.labels))
            raise Refused(
                f"the model's classes are {theirs}, and the target's {ours}. Give the label of "
                "each: fitted = { path = ..., classes = [...] }.",
                suggestion="fitted.classes",
            )
        return OutsideCoding(tuple(self.labels), tuple(codes), answers)

    @property
    def constants(self) -> Constants:
        return ClassConstants(self.labels, self.titles, self.positive)


def _defaults(average: str) -> tuple[str, ...]:
    """The default metrics. `average` is the suffix for precision, recall and F1, as "_macro"."""
    per_class = [name + average for name in ("precision", "recall", "f1")]
    return ("balanced_accuracy", "accuracy", *per_class, "roc_auc", "log_loss")


class Binary(Classification):
    """Two classes, one of which is the positive one."""

    metrics = BINARY
    makers = BINARY_MAKERS
    default_metrics = _defaults("")
    is_binary = True

    def with_positive(self, given: Label | None, values: Array, coded_one: str | None) -> Task:
        if given is not None:
            with within("positive"):
                return replace(self, positive=find_label(self.labels, given))
        typed = [*map(as_typed, self.labels)]
        for code, (label, other) in enumerate((typed, typed[::-1])):
            if (label in _POSITIVE and other not in _POSITIVE) or (label, other) in _SIGNS:
                # Labels 1 and 2 are ambiguous: libraries take 2 as positive, and surveys take 1.
                return replace(
                    self, positive=code, positive_is_a_guess=other.isdigit() and other != "0"
                )
            if re.fullmatch(rf"(not|non|no)[\s_-]?{re.escape(label)}", other):
                return replace(self, positive=code)
        if coded_one is not None and (code := int(match([coded_one], self.labels)[0])) != UNMATCHED:
            return replace(self, positive=code)
        rows = np.bincount(values, minlength=2)
        return replace(self, positive=int(rows[1] <= rows[0]), positive_is_a_guess=True)

    def coding(self, training: Array) -> Coding:
        # Ignores the study's class order, so that the labels 0 and 1 keep the codes 0 and 1.
        seen = sorted(np.flatnonzero(np.bincount(training)).tolist(), key=self.classes.__getitem__)
        return BinaryCoding(tuple(self.labels), tuple(seen), self.require_positive())


class Multiclass(Classification):
    """Three classes or more."""

    metrics = MULTICLASS
    makers = MULTICLASS_MAKERS
    default_metrics = _defaults("_macro")


class OneClass(Classification):
    """A target with a single class, such as prompts that are all safe. Nothing can train on it."""

    metrics = {"accuracy": MULTICLASS["accuracy"]}  # noqa: RUF012
    default_metrics = ("accuracy",)

    def misfit(self, metric: str) -> str:
        return f"needs two classes or more, and every row is {quoted(self.titles[0])}"


def _number(value: float) -> Label:
    return int(value) if value.is_integer() else value


def _sorted(labels: Sequence[Label], codes: Array) -> tuple[Task, Array]:
    """Returns the task with these labels sorted, and `codes` renumbered to match."""
    classes = tuple(sorted(labels))
    codes = np.array([*map(classes.index, labels)], np.int64)[codes]
    if len(classes) == 2:
        return Binary(classes, 1), codes
    return (Multiclass if len(classes) > 1 else OneClass)(classes), codes


TASK = Classification
