"""A dataset's results, with the names, colours and rounding that all its pages share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low

from evalreport.report.blocks import Link
from evalreport.report.charts.kinds import GREY, IntervalRow
from evalreport.report.figures import LONGEST_KEY, Cell
from evalreport.report.text import distinct, isolated, level
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
from evalreport.results.curves import Curves
from evalreport.results.datasets import DatasetResult
from evalreport.results.rounding import (
    MOST_PLACES,
    decimals,
    dwarfed,
    number,
    own_places,
    rounded,
    with_interval,
)
from evalreport.results.scores import MANY_MODELS, Comparison, Score
from evalreport.results.slices import Slices
from evalreport.results.wording import count

# The stylesheet defines --m0 to --m14.
PALETTE_SIZE = 15


def span(low: float | None, high: float | None, places: int, *, signed: bool = False) -> str:
    if low is None or high is None:
        return ""
    start, end = (number(x, places, signed=signed) for x in (low, high))
    return rounded(f"{start} to {end}", low)


def score_span(low: float | None, high: float | None, places: int) -> str:
    """A score's interval. One that chance cannot move has none."""
    return "exact" if low is not None and low == high else span(low, high, places)


def _ordinary(scores: Sequence[Score], among: Sequence[Score]) -> list[Score]:
    """The scores that may set a format: not one all but perfect, unless there is no other."""
    needs = [decimals(s.value, s.low, s.high) for s in among if s.value is not None]
    usual = median_low(needs or [0])
    return [
        s
        for s in scores
        if not dwarfed(s.value, s.low, s.high, usual)
        and decimals(s.value, s.low, s.high) <= max(usual, MOST_PLACES)
    ] or list(scores)


def shared_places(scores: Iterable[Score]) -> int:
    """One number of decimals for a column of scores, so that their points line up."""
    valued = [score for score in scores if score.value is not None]
    ranged = [s for s in valued if s.low is not None and s.high is not None and s.low < s.high]
    setting = _ordinary(ranged or valued, valued)
    return max((decimals(s.value, s.low, s.high) for s in setting), default=3)


@dataclass(frozen=True)
class DatasetView:
    study: Results
    name: str
    dataset: DatasetResult
    colours: dict[str, str]

    @cached_property
    def ranks(self) -> Mapping[str, int]:
        return self.dataset.ranks()

    @cached_property
    def ranked(self) -> Sequence[str]:
        return self.dataset.ranked()

    @cached_property
    def leaderboard(self) -> Sequence[str]:
        return self.dataset.leaderboard()

    @property
    def title(self) -> str:
        return self.dataset.title or self.name

    @property
    def metric(self) -> str:
        """The primary metric's title."""
        return self.metric_title(self.dataset.primary_metric)

    @property
    def metric_axis(self) -> str:
        return f"{self.metric} ({self.direction(self.dataset.primary_metric)})"

    @property
    def level(self) -> str:
        return level(self.dataset.confidence)

    @property
    def one_split(self) -> bool:
        return len(self.dataset.split.test_sizes) == 1

    @property
    def row(self) -> str:
        """What one row of the dataset is called."""
        return "item" if self.dataset.graded else "row"

    @property
    def test_row(self) -> str:
        return "item" if self.dataset.graded else "test row"

    @property
    def on_test_rows(self) -> str:
        """What tells a score from one on training rows, where there are such."""
        return "" if self.dataset.graded else " on test rows"

    @property
    def baseline(self) -> str:
        """The name of the model that the others must beat, or "" where there is none."""
        return self.dataset.baseline or ""

    @property
    def test_rows(self) -> str:
        """The rows that scores come from."""
        sizes = self.dataset.split.test_sizes
        if self.one_split:
            return f"the {count(sizes[0], self.test_row)}"
        return f"the test rows of {len(sizes)} splits"

    @property
    def counted_rows(self) -> str:
        """The rows that confusion matrices and residuals come from."""
        if self.dataset.split.repeats > 1:
            return "the test rows of the first repeat, so each row counts once"
        return self.test_rows

    @property
    def pooled_rows(self) -> str:
        """The rows that curves and slices come from."""
        return "the first repeat's test rows" if self.dataset.split.repeats > 1 else self.test_rows

    @property
    def positive(self) -> str:
        """The positive class's title, or "" where there is none."""
        return self.class_title(self.dataset.positive or "")

    @property
    def effective_rows(self) -> str:
        """The number of equal rows that the weighted ones are worth, or "" with no weights."""
        return count(round(self.dataset.weights.effective_rows)) if self.dataset.weights else ""

    @property
    def baseline_score(self) -> float | None:
        return self.dataset.primary(self.baseline).value

    @property
    def leader(self) -> str:
        """The first model of the leaderboard, other than the baseline."""
        return min(self.leaderboard, key=lambda model: model == BASELINE)

    def foremost(self, most: int) -> list[str]:
        """The leaderboard's first few, with the model to use and the baseline."""
        models = self.leaderboard
        kept = [model for model in models if model != BASELINE][:most]
        kept += [self.baseline, BASELINE, *self.dataset.conclusion.recommended[:1]]
        return [model for model in models if model in kept]

    @cached_property
    def crowded(self) -> bool:
        """Whether there are so many models that pages fold most of their pairs."""
        return len(set(self.ranked) - {BASELINE}) >= MANY_MODELS

    @property
    def undeclared(self) -> list[Comparison]:
        """The pairs that were tested only to find the best set."""
        return [pair for pair in self.dataset.undeclared if pair.tested]

    @cached_property
    def pairs(self) -> list[Comparison]:
        return [*self.dataset.comparisons, *self.undeclared]

    @cached_property
    def pairs_by_model(self) -> Mapping[str, Sequence[Comparison]]:
        """Each model's own `pairs`, so that no card goes through them all."""
        by_model: dict[str, list[Comparison]] = {model: [] for model in self.dataset.models}
        for pair in self.pairs:
            by_model[pair.a].append(pair)
            by_model[pair.b].append(pair)
        return by_model

    def class_title(self, label: str) -> str:
        """What pages call a class. Every label goes through here before it is shown."""
        return self.dataset.class_title(label)

    def plain_label(self, model: str) -> str:
        return self.dataset.models[model].title or ("Baseline" if model == BASELINE else model)

    def label(self, model: str) -> str:
        """A model's name on a page, which carries the mark of a void score wherever that stands."""
        return self._marked(self.plain_label(model), model)

    @property
    def baseline_word(self) -> str:
        """The heading of the baseline's scores, beside another model's."""
        return self._marked("Baseline", self.baseline)

    def _marked(self, text: str, model: str) -> str:
        void = model in self.dataset.models and self.dataset.models[model].void
        return f"{text} (void)" if void else text

    def short_label(self, model: str) -> str:
        """A label for a legend, which differs from every other model's."""
        names = self.leaderboard
        return distinct([self.label(name) for name in names], LONGEST_KEY)[names.index(model)]

    def link(self, model: str) -> Link:
        return Link(self.label(model), self.name, model, self.colours[model])

    def cell(self, model: str, detail: str = "") -> Cell:
        return Cell(self.label(model), detail, link=self.link(model))

    def estimate(
        self, model: str, value: float, low: float | None, high: float | None, places: int
    ) -> IntervalRow:
        """A model's row in a chart of intervals."""
        places = own_places(value, low, high, places)
        label, text = self.label(model), with_interval(value, low, high, places=places)
        text += " (exact)" if low is not None and low == high else ""
        tip = f"{isolated(label)}: {text}"
        return IntervalRow(label, value, text, tip, self.colours[model], low, high)

    def metric_title(self, metric: str) -> str:
        info = self.dataset.metrics.get(metric)
        title = info.title if info else metric
        return title[:1].upper() + title[1:]

    def direction(self, metric: str) -> str:
        info = self.dataset.metrics.get(metric)
        if info and info.ideal is not None:
            return f"nearer {info.ideal:g} is better"
        return "" if not info else f"{'higher' if info.higher_is_better else 'lower'} is better"

    def method_title(self, method: str) -> str:
        info = self.dataset.methods[method]
        unsaid = info.approximate and "approximate" not in info.title.lower()
        return f"{info.title} (approximate)" if unsaid else info.title

    def scores(self, model: str, cohort: str = "") -> dict[str, Score]:
        """On the splits that rank it, or else on that cohort."""
        if (result := self.dataset.models.get(model)) is None:
            return {}
        if cohort == FINAL:
            return result.final_test or {}
        return result.validation(cohort).metrics if cohort else result.metrics

    def slices(self, model: str, cohort: str = "") -> list[Slices]:
        """The baseline's stand beside the other models' only."""
        result = self.dataset.models[model]
        return [] if model == BASELINE else (result.validation(cohort) if cohort else result).slices

    def curves(self, model: str, cohort: str = "") -> Curves:
        """The baseline has none to show: its curve is the line of chance."""
        result = self.dataset.models[model]
        found = (result.validation(cohort) if cohort else result).curves
        return found if found and model != BASELINE else Curves(classes=[])

    def titled(self, title: str, cohort: str = "") -> str:
        """A figure's title, which names its cohort."""
        return f"{title}: {self.cohort_title(cohort)}" if cohort else title

    def rows_of(self, cohort: str = "") -> str:
        """The rows that slices and curves come from."""
        if not cohort:
            return self.pooled_rows
        return "the final test set" if cohort == FINAL else self.cohort_title(cohort)

    def cohort_title(self, cohort: str = "") -> str:
        """With no cohort, that of the splits that rank the models."""
        if cohort:
            return "Final test set" if cohort == FINAL else self.dataset.cohorts[cohort].title
        return "Internal test rows" if self.one_split else "Cross-validation"

    @property
    def externals(self) -> list[str]:
        return [name for name in self.dataset.cohorts if name != FINAL]

    def trained(self, model: str) -> bool:
        """Whether it has scores on training rows, which a model from elsewhere lacks."""
        return any(score.train is not None for score in self.scores(model).values())

    def places(self, metric: str, cohort: str = "") -> int:
        """A metric's decimals. The primary one has those of the best ordinary score.

        The baseline's interval is often the narrowest and the least read, so it has no say.
        """
        if metric == self.dataset.primary_metric and not cohort and self._foremost_scores:
            return shared_places(self._foremost_scores[:1])
        scores = {m: self.scores(m, cohort).get(metric, Score()) for m in self.dataset.models}
        rivals = [s for model, s in scores.items() if model != BASELINE and s.value is not None]
        return shared_places(rivals or scores.values())

    @cached_property
    def _foremost_scores(self) -> list[Score]:
        rivals = [self.dataset.primary(model) for model in self.ranked if model != BASELINE]
        return _ordinary(rivals, [*map(self.dataset.primary, self.ranked)])

    def primary_places(self, model: str) -> int:
        """The decimals of one model's primary score."""
        score, shared = self.dataset.primary(model), self.places(self.dataset.primary_metric)
        return own_places(score.value, score.low, score.high, shared)

    def primary_text(self, model: str) -> str:
        score = self.dataset.primary(model)
        if score.value is None:
            return "failed" if self.dataset.models[model].status == "failed" else "not available"
        return with_interval(score.value, score.low, score.high, places=self.primary_places(model))

    def primary_parts(self, model: str) -> tuple[str, str]:
        """The same as a value, and its interval or else that it is void."""
        value, _, interval = self.primary_text(model).partition(" (")
        return value, "void" if self.dataset.models[model].void else interval.removesuffix(")")

    def baseline_aside(self, values: Iterable[float | None]) -> str:
        """A sentence to stand in for the baseline, where drawing it would squash `values`."""
        known = [value for value in values if value is not None]
        if (baseline := self.dataset.primary(BASELINE).value) is None or not known:
            return ""
        low, high = min(known), max(known)
        if low == high or max(low - baseline, baseline - high) <= 1.5 * (high - low):
            return ""
        text = number(baseline, self.primary_places(BASELINE))
        return f" {self.dataset.spoken(BASELINE).capitalize()}, {text}, is off this scale."

    def split_name(self, index: int, *, pooled: bool) -> str:
        split = self.dataset.split
        if pooled:
            return f"Repeat {index + 1}"
        repeat, fold = divmod(index, split.folds)
        return f"Repeat {repeat + 1}, fold {fold + 1}" if split.repeats > 1 else f"Fold {index + 1}"


def dataset_views(results: Results) -> list[DatasetView]:
    """A view of each dataset. A model keeps its colour on all of them."""
    names = dict.fromkeys(m for d in results.datasets.values() for m in d.models if m != BASELINE)
    colours = {name: f"var(--m{i % PALETTE_SIZE})" for i, name in enumerate(names)}
    colours[BASELINE] = GREY
    return [DatasetView(results, name, d, colours) for name, d in results.datasets.items()]
