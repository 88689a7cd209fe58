"""Tells which axis of an array has the runs, which the rows and which the classes."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.outside.class_order import agreement
from evalreport.data.outside.runs import AXIS
from evalreport.metrics.prediction import Array
from evalreport.study.schema.outside import Axis, PredictionsSpec

_USUAL: tuple[Axis, ...] = ("runs", "rows", "classes")
# Two runs correlate at least this much, and the columns of two classes hardly ever do.
_ALIKE = 0.5


def arranged(values: Array, y: Array, classes: int, spec: PredictionsSpec) -> Array:
    """The values by run, row and column. Raises a question if their shape does not tell how.

    `y` has each row's target, and `classes` is their number, or 0 in a regression.
    """
    axes = spec.axes or _axes_of(values, y, classes, has_runs=spec.run == AXIS)
    if not _fits(values.shape, axes, len(y), classes):
        columns = f" and {classes} classes" if classes else ""
        sizes = f"the shape {values.shape}, for {len(y):,} rows{columns}"
        raise Refused(f"the array has {sizes}, which these axes do not fit.", "axes")
    return _in_usual_order(values, axes)


def _in_usual_order(values: Array, axes: Sequence[Axis]) -> Array:
    every = [*axes, *(axis for axis in _USUAL if axis not in axes)]
    padded = values.reshape(values.shape + (1,) * (len(every) - len(axes)))
    return padded.transpose([every.index(axis) for axis in _USUAL])


def _fits(shape: Sequence[int], axes: Sequence[Axis], rows: int, classes: int) -> bool:
    if len(shape) != len(axes):
        return False
    sizes = dict(zip(axes, shape, strict=True))
    return sizes["rows"] == rows and sizes.get("classes", 1) in (1, classes)


def _axes_of(values: Array, y: Array, classes: int, *, has_runs: bool) -> Sequence[Axis]:
    shape, rows = values.shape, len(y)
    if shape == (rows,):
        return ["rows"]
    if shape == (rows, classes) and classes != rows:
        return _classes_or_runs(values, has_runs=has_runs)
    if len(shape) == 2 and has_runs and rows in shape:
        return ["runs", "rows"] if shape[1] == rows else ["rows", "runs"]
    if len(shape) == 2 and _fits(shape, ["rows", "classes"], rows, classes):
        return ["rows", "classes"]
    # An axis of one value is a lone column only if it comes last.
    layouts = [
        axes
        for axes in permutations(_USUAL)
        if _fits(shape, axes, rows, classes)
        and (axes[2] == "classes" or shape[axes.index("classes")] == max(classes, 1))
    ]
    if layouts and layouts[0][2] == "classes":
        return _likeliest(values, y, layouts)
    wanted = f"({rows},) or ({rows}, {classes})" if classes else f"({rows},)"
    cause = f"the array has the shape {shape}, where one run needs {wanted}."
    if shape == (classes, rows):
        cause += " If each of its rows is a class, save its transpose."
    elif classes and len(shape) > 1 and shape[-1] > classes and rows in shape[:-1]:
        cause += " If the model has classes that no row has, list all in predictions.classes."
    if len(shape) == 2 and rows in shape:
        raise question(cause, Answer("its other axis has runs", "predictions.run", AXIS))
    if layouts:
        raise question(cause, *map(_answer, _ranked(values, y, layouts)))
    raise Refused(f"{cause} Runs may have a third axis, before the rows.")


def _likeliest(values: Array, y: Array, layouts: Sequence[Sequence[Axis]]) -> Sequence[Axis]:
    """The first layout if it is the only one, or if it is the usual one and fits `y` best."""
    first = layouts[0]
    if len(layouts) == 1 or (first == _USUAL and 1 in values.shape):
        return first
    ranked = _ranked(values, y, layouts)
    if ranked[0] == _USUAL:
        return _USUAL
    cause = f"the array's shape, {values.shape}, does not tell which axis has the runs."
    raise question(cause, *map(_answer, ranked))


def _ranked(values: Array, y: Array, layouts: Sequence[Sequence[Axis]]) -> list[Sequence[Axis]]:
    """The layouts, from that in which the values follow the targets best."""
    if values.dtype.kind == "U":
        return [*layouts]
    return sorted(layouts, key=lambda axes: -agreement(_in_usual_order(values, axes), y))


def _classes_or_runs(values: Array, *, has_runs: bool) -> Sequence[Axis]:
    """The axes of a table with as many columns as classes, unless its values speak against them."""
    stated: list[Axis] = ["rows", "runs" if has_runs else "classes"]
    if values.dtype.kind == "U":
        return stated
    table = values[np.isfinite(values).all(axis=1)].astype(float)
    # With more than two classes, a run in one column can only be labels.
    may_be_runs = table.shape[1] == 2 or np.array_equal(table, table.round())
    likeness = -1.0
    if may_be_runs and len(table) > 1:
        with np.errstate(all="ignore"):
            likeness = np.corrcoef(table[:, 0], table[:, 1])[0, 1]
    if not (likeness < 0 if has_runs else likeness > _ALIKE):
        return stated
    other: list[Axis] = ["rows", "classes" if has_runs else "runs"]
    like = "each seems to be a class, not a run" if has_runs else "they agree as runs do"
    cause = f"the array has as many columns as there are classes, and {like}."
    raise question(cause, _answer(other), _answer(stated))


def _answer(axes: Sequence[Axis]) -> Answer:
    return Answer(f"it is {' by '.join(axes)}", "predictions.axes", [*axes])
