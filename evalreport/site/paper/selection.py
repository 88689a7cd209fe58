"""Which exhibits an export writes: the few that a paper usually has, or those asked for by name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from evalreport.core.errors import Refused, unknown
from evalreport.report.figures import Cell
from evalreport.report.view import DatasetView
from evalreport.site.paper.exhibits import Exhibit

# With more datasets than this, a paper shows them together, and not one by one.
FEW_DATASETS = 3
# A table of more pairs than this, over all the datasets, is for a supplement.
MOST_PAIRS = 45


@dataclass(frozen=True)
class Usual:
    """Exhibits that a paper usually has: those of a section whose keys match `key`, not `unless`.

    A figure's `numbers` are wanted as a table only where they are a result in themselves.
    """

    section: str
    key: str = "*"
    numbers: bool = False
    unless: Sequence[str] = ()

    def matches(self, exhibit: Exhibit) -> bool:
        is_excepted = any(fnmatchcase(exhibit.key, pattern) for pattern in self.unless)
        is_named = exhibit.section == self.section and fnmatchcase(exhibit.key, self.key)
        return is_named and not is_excepted


OF_STUDY = [Usual("scores"), Usual("ranking"), Usual("charts")]
OF_DATASET = [
    Usual("leaderboard", numbers=True),
    Usual("comparisons", numbers=True, unless=["*other-pairs*"]),
    Usual("final", unless=["*slices*"]),
    Usual("external", unless=["*slices*", "*differences"]),
    Usual("curves", "roc*"),
    Usual("calibration", "calibration"),
    Usual("operating", "decision-curve"),
    Usual("fairness"),
    Usual("forecast", ""),
    Usual("forecast", "*against-actual"),
    Usual("forecast", "*by-steps-ahead"),
    Usual("cost"),
    Usual("charts"),
]
# From the card of the model that the decision is about.
OF_CHOSEN = [
    Usual("mistakes", "confusion-matrix"),
    Usual("mistakes", "predicted-against-actual"),
]
_SCORES = Usual("scores", "")
# From the card of a model that was asked for.
OF_MODEL = [
    _SCORES,
    Usual("scores", "against-the-others"),
    Usual("final", ""),
    Usual("external", unless=["*slices*"]),
    *OF_CHOSEN,
    Usual("curves", "roc*"),
    Usual("calibration", "calibration"),
]


@dataclass(frozen=True)
class Selection:
    """The names of the exhibits to write as figures, and as tables."""

    figures: frozenset[str]
    tables: frozenset[str]

    @staticmethod
    def of(exhibits: Sequence[Exhibit]) -> "Selection":
        """These exhibits, in every form that they have."""
        figures = frozenset(exhibit.name for exhibit in exhibits if exhibit.figure)
        return Selection(figures, frozenset(exhibit.name for exhibit in exhibits))


def usual(
    exhibits: Sequence[Exhibit], views: Sequence[DatasetView], model: str | None
) -> Selection:
    """The default selection for these datasets, or for one `model` on them."""
    is_few = len(views) <= FEW_DATASETS
    chosen = {
        (view.name, view.chosen[0])
        for view in views
        if not view.dataset.models[view.chosen[0]].void
    }

    void = {(v.name, name) for v in views for name, m in v.dataset.models.items() if m.void}
    of_one_metric = {view.name for view in views if len(view.dataset.metrics) == 1}

    def rules(exhibit: Exhibit) -> Sequence[Usual]:
        if not exhibit.dataset:
            is_of_pairs = exhibit.section == "ranking" and not exhibit.figure
            return [] if is_of_pairs and len(exhibit.table.rows) > MOST_PAIRS else OF_STUDY
        if exhibit.section != "leaderboard" and _is_all_void(exhibit, void):
            return []
        if model is not None:
            return OF_MODEL if is_few else [_SCORES]
        if (
            exhibit.section == "leaderboard"
            and exhibit.dataset in of_one_metric
            and not exhibit.figure
        ):
            # The figure's own numbers are all that this table has.
            return []
        if is_few and not exhibit.model:
            return OF_DATASET
        return OF_CHOSEN if is_few and (exhibit.dataset, exhibit.model) in chosen else []

    matches = [(e, rule) for e in exhibits for rule in rules(e) if rule.matches(e)]
    return Selection(
        frozenset(exhibit.name for exhibit, _ in matches if exhibit.figure),
        frozenset(exhibit.name for exhibit, rule in matches if rule.numbers or not exhibit.figure),
    )


def _is_all_void(exhibit: Exhibit, void: Collection[tuple[str, str]]) -> bool:
    """Whether each row is of a model or a pair that is void. `void` has (dataset, model) pairs."""

    def is_void(row: Sequence[Cell | str]) -> bool:
        named = [cell.link.model for cell in map(Cell.of, row) if cell.link]
        # A card's rows name only the rival.
        return bool(named) and any((exhibit.dataset, m) in void for m in (*named, exhibit.model))

    return bool(exhibit.table.rows) and all(map(is_void, exhibit.table.rows))


def named(exhibits: Sequence[Exhibit], patterns: Sequence[str], *, tables: bool) -> Selection:
    """The exhibits that these names or shell patterns match.

    Refuses one that matches nothing or, unless `tables` are being written, no figure.
    """
    matches: list[Exhibit] = []
    for pattern in patterns:
        matching = [exhibit for exhibit in exhibits if fnmatchcase(exhibit.name, pattern)]
        if not matching:
            names = [exhibit.name for exhibit in exhibits]
            refusal = unknown(f'there is no exhibit "{pattern}".', pattern, names, "--exhibit", 0)
            refusal.message += " --list prints their names."
            raise refusal
        if not tables and not any(exhibit.figure for exhibit in matching):
            raise Refused(f'"{pattern}" has no figure. Give --tables DIR.', "--exhibit")
        matches += matching
    return Selection.of(matches)
