"""How far the target, the features and the predictions have moved from the training rows."""

from collections.abc import Sequence
from typing import NamedTuple

from evalreport.report.blocks import Blocks, Details, Paragraph
from evalreport.report.figures import Cell, Fold, Table, TableColumn, introduced
from evalreport.report.view import DatasetView
from evalreport.results.gates import PSI
from evalreport.results.rounding import number
from evalreport.results.shift import LARGE_PSI, MISSING, Shift, Stability
from evalreport.results.wording import count, joined, percent, shorten

_MOST_FEATURES = 10
_MOST_MODELS = 5
_FEWEST_IN_VIEW, _FEW_SETS = 4, 3
_PSI = (
    "The population stability index (PSI) measures how far values have moved from the training "
    f"rows: 0 is not at all, and {LARGE_PSI} is far."
)
_RULE = (
    "A shift is a large move that chance does not explain, allowing for the number of columns: an "
    f"index from {LARGE_PSI} or, for the target, from 0.1 or half again its rate."
)


class _Row(NamedTuple):
    """A column or a model's predictions, and its move on each set of test rows."""

    name: Cell
    moves: Sequence[Stability | None]
    has_classes: bool = True

    @property
    def shifted(self) -> bool:
        return any(moved and moved.shifted for moved in self.moves)


def glance(view: DatasetView) -> str:
    """What has shifted and where, in the data and in the chosen model's predictions."""
    shifts, model = view.dataset.shifts, view.chosen[0]
    if not shifts:
        return ""
    found = [shift for shift in shifts if shift.found]
    if not found:
        columns = "the target"
        if shifts[0].tested:
            columns += f" or the {count(shifts[0].tested, 'feature')} tested"
        text = f"No shift is found in {columns}, {_where(view, shifts, 'or')}."
    else:
        target = [shift for shift in found if shift.target.shifted]
        features = [shift for shift in found if shift.shifted]
        clauses = [f"the target has shifted {_where(view, target)}"] if target else []
        if features:
            clauses.append(_features(view, features, as_target=features == target))
        text = f"{'; '.join(clauses)}."
        text = text[0].upper() + text[1:]
    moved = [s for s in shifts if model in s.predictions and s.predictions[model].shifted]
    if moved:
        unexplained = [shift for shift in moved if not shift.found]
        cause = ""
        if unexplained and view.dataset.models[model].timing:
            there = "" if unexplained == moved else f" {_where(view, unexplained)}"
            cause = f", which overfitting can cause{there}"
        text += (
            f" The predictions of {view.label(model)} have shifted {_where(view, moved)}{cause}."
        )
    return text


def _features(view: DatasetView, shifts: Sequence[Shift], *, as_target: bool) -> str:
    """A clause on the features that shifted, which holds for each one of these sets."""
    by_set = [[f"“{f.column}”" for f in shift.features if f.shifted] for shift in shifts]
    names = [*dict.fromkeys(name for of_set in by_set for name in of_set)]
    common = [name for name in names if all(name in of_set for of_set in by_set)]
    shifted = "too" if as_target else f"shifted {_where(view, shifts)}"
    # Only the features that moved most are stored.
    if any(shift.shifted > len(shift.features) for shift in shifts):
        fewest = min(shift.shifted for shift in shifts)
        return f"at least {count(fewest, 'feature has', 'features have')} {shifted}"
    if not common:
        return f"one or more of {joined(names, 'features')} have {shifted}"
    text = f"{joined(common, 'features')} {'has' if len(common) == 1 else 'have'} {shifted}"
    others = len(names) - len(common)
    return f"{text}, and {others:,} more in only some of them" if others else text


def _where(view: DatasetView, shifts: Sequence[Shift], joiner: str = "and") -> str:
    splits = sum(shift.kind == "split" for shift in shifts)
    folds = sum(shift.kind == "split" for shift in view.dataset.shifts)
    places = [view.dataset.where(shift.name) for shift in shifts if shift.kind == "cohort"]
    if splits and view.one_split:
        places.insert(0, "on the test rows")
    elif splits:
        some = "the" if splits == folds else f"{splits} of"
        places.insert(0, f"in {some} {count(folds, 'fold')}")
    return joined(places, "sets", joiner)


def of_dataset(view: DatasetView) -> Blocks:
    shifts = view.dataset.shifts
    if not shifts:
        return
    rows, in_view = _rows(view)
    columns = [TableColumn("PSI of", [row.name for row in rows])]
    for index, shift in enumerate(shifts):
        head = Cell(shift.title, f"{shift.shifted} of {count(shift.tested, 'feature')} shifted")
        cells = [_cell(view, row, row.moves[index]) for row in rows]
        # As prose the cells wrap, so that several sets fit the page.
        columns.append(TableColumn(head, cells, prose=len(shifts) > 2))
    notes = ["Under each index is a mean or a share, before and after."]
    if any(view.dataset.models[model].timing for shift in shifts for model in shift.predictions):
        notes[0] += " Overfitting also moves predictions."
    hidden = sum(row.shifted for row in rows[in_view:])
    more = "More columns and models" + (f", {hidden} with shifted predictions" if hidden else "")
    table = Table.of(*columns, notes=notes, fold=Fold(in_view, more))
    rule = [_RULE]
    if shifts[0].tested > _MOST_FEATURES:
        rule.append(f"The {_MOST_FEATURES} features that moved most are listed.")
    if any(shift.kind == "cohort" and shift.predictions for shift in shifts):
        rule.append(
            "Predictions on a final or external set are compared with those for the splits' test "
            "rows, which refitting moves, and for the training rows, which overfitting moves. The "
            "smaller index is given."
        )
    explained = Details("What counts as a shift", [Paragraph(" ".join(rule))])
    yield from introduced(f"{glance(view)} {_PSI}", [table, explained])


def _rows(view: DatasetView) -> tuple[list[_Row], int]:
    """The table's rows, with shifted features ahead of the rest, and how many are not folded."""
    shifts = view.dataset.shifts
    gated = [g.model for g in view.study.gates if (g.dataset, g.metric) == (view.name, PSI)]
    foremost = [view.chosen[0], *gated]
    predictions = {
        model: _Row(view.cell(model, "its predictions"), [s.predictions.get(model) for s in shifts])
        for model in dict.fromkeys([*foremost, *view.foremost(_MOST_MODELS)])
        if any(model in shift.predictions for shift in shifts)
    }
    by_column = [{moved.column: moved for moved in shift.features} for shift in shifts]
    features = [
        _Row(Cell(name), [moves.get(name) for moves in by_column], has_classes=False)
        for name in _largest(shifts)
    ]
    rows = [_Row(Cell(view.dataset.target, "the target"), [shift.target for shift in shifts])]
    rows += [row for model, row in predictions.items() if model in foremost]
    in_view = [*rows, *(row for row in features if row.shifted)]
    others = [row for row in features if not row.shifted]
    others += [row for model, row in predictions.items() if model not in foremost]
    if len(shifts) <= _FEW_SETS:
        shown = max(len(in_view), _FEWEST_IN_VIEW)
    else:
        # A row is long here, so those after the last shift are folded.
        shown = max((i + 1 for i, row in enumerate(in_view) if row.shifted), default=1)
    return [*in_view, *others], shown


def _largest(shifts: Sequence[Shift]) -> list[str]:
    moved = sorted(
        (f for shift in shifts for f in shift.features), key=lambda f: (not f.shifted, -f.psi)
    )
    return list(dict.fromkeys(feature.column for feature in moved))[:_MOST_FEATURES]


def _cell(view: DatasetView, row: _Row, moved: Stability | None) -> Cell:
    if moved is None:
        return Cell("not listed", style="quiet")
    before, after = moved.figures
    if moved.missing_code:
        code = moved.missing_code
        detail = f"{code.value:g} in {percent(code.share)} of rows: missing?"
    elif moved.value == MISSING:
        detail = f"missing: {before} → {after}"
    elif moved.value is not None:
        value = view.class_title(moved.value) if row.has_classes else moved.value
        detail = f"“{shorten(value, 24)}”: {before} → {after}"
    elif None in (moved.train, moved.test):
        detail = "mean not published"
    else:
        shape = "; spread or shape differs" if moved.shifted and moved.reshaped else ""
        detail = f"mean: {before} → {after}{shape}"
    if moved.shifted:
        return Cell(f"shift, {number(moved.psi, 2)}", detail, "strong")
    if moved.psi >= LARGE_PSI and moved.p_adjusted is not None:
        detail = f"may be chance; {detail}"
    # An index just short of large must not round up to it.
    rounds_up = moved.psi < LARGE_PSI <= round(moved.psi, 2)
    return Cell(f"< {LARGE_PSI}" if rounds_up else number(moved.psi, 2), detail)
