"""Views of a dataset and its test sets: results, with the names and rounding that pages share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from evalreport.report.blocks import Link
from evalreport.report.charts.kinds import GREY
from evalreport.report.figures import LONGEST_KEY, Cell
from evalreport.report.formats import level
from evalreport.report.text import distinct
from evalreport.results import Results
from evalreport.results.base import BASELINE, SUITE
from evalreport.results.cohorts import FINAL, Cohort
from evalreport.results.curves import Curves
from evalreport.results.datasets import DatasetResult
from evalreport.results.models import ModelResult, Validation
from evalreport.results.places import column_places
from evalreport.results.rounding import number, own_places, with_interval
from evalreport.results.scores import MANY_MODELS, Comparison, Score
from evalreport.results.suite import Suite
from evalreport.results.wording import count

# The stylesheet defines --m0 to --m14.
PALETTE_SIZE = 15


@dataclass(frozen=True)
class TestSetView:
    """One set of test rows: those of the splits that rank the models, or a cohort's.

    `name` is the cohort's key, or "" for the splits ("internal"). `rows` is a phrase for captions,
    such as "the final test set".
    """

    dataset: DatasetResult = field(repr=False, compare=False)
    name: str
    title: str
    rows: str

    @property
    def is_internal(self) -> bool:
        return not self.name

    @property
    def is_final(self) -> bool:
        return self.name == FINAL

    @property
    def cohort(self) -> Cohort:
        """The cohort's description and comparisons. Raises KeyError for the internal test set."""
        return self.dataset.cohorts[self.name]

    def titled(self, title: str) -> str:
        """A figure's title, which names any test set but the internal one."""
        return title if self.is_internal else f"{title}: {self.title}"

    def evidence(self, model: str) -> ModelResult | Validation:
        """The record of all that was measured of a model on these rows."""
        result = self.dataset.models[model]
        return result if self.is_internal else result.validation(self.name)

    def scores(self, model: str) -> dict[str, Score]:
        """A model's scores by metric. There are none if it failed, or is not in the dataset."""
        return self.evidence(model).metrics if model in self.dataset.models else {}

    def primary(self, model: str) -> Score:
        return self.scores(model).get(self.dataset.primary_metric, Score())

    def curves(self, model: str) -> Curves:
        """A model's curves. The baseline has none to show: its curve is the line of chance."""
        curves = self.evidence(model).curves
        return curves if curves and model != BASELINE else Curves(classes=[])

    def places(self, metric: str = "") -> int:
        """The decimal places for a metric, by default the primary one."""
        metric = metric or self.dataset.primary_metric
        if metric not in self._places:
            self._places[metric] = column_places(self.dataset, metric, self.name)
        return self._places[metric]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {}


@dataclass(frozen=True)
class DatasetView:
    """One dataset's results, with the labels, colours and formats that all sections share."""

    study: Results
    name: str
    dataset: DatasetResult
    colours: dict[str, str]

    @cached_property
    def internal(self) -> TestSetView:
        """The test rows of the splits that rank the models."""
        title = "Internal test rows" if self.one_split else "Cross-validation"
        rows = "the first repeat's test rows" if self.dataset.split.repeats > 1 else self.test_rows
        return TestSetView(self.dataset, "", title, rows)

    @cached_property
    def cohorts(self) -> list[TestSetView]:
        """The test sets that play no part in choosing a model: the final and external ones."""
        return [
            TestSetView(self.dataset, name, "Final test set", "the final test set")
            if name == FINAL
            else TestSetView(self.dataset, name, cohort.title, cohort.title)
            for name, cohort in self.dataset.cohorts.items()
        ]

    @property
    def externals(self) -> list[TestSetView]:
        return [test_set for test_set in self.cohorts if not test_set.is_final]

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
    def baseline(self) -> str:
        """The name of the model that the others must beat, or "" where there is none."""
        return self.dataset.baseline or ""

    @property
    def test_rows(self) -> str:
        """The rows that the ranking scores come from, inside a sentence."""
        sizes = self.dataset.split.test_sizes
        if self.one_split:
            return f"the {count(sizes[0], self.test_row)}"
        return f"the test rows of {len(sizes)} splits"

    @property
    def positive(self) -> str:
        """The positive class's title, or "" where there is none."""
        return self.class_title(self.dataset.positive or "")

    @property
    def leader(self) -> str:
        """The first model of the leaderboard, other than the baseline."""
        return min(self.leaderboard, key=lambda model: model == BASELINE)

    @property
    def chosen(self) -> Sequence[str]:
        """The models that the decision is about: those recommended, or else the leader."""
        return self.dataset.conclusion.recommended or [self.leader]

    def foremost(self, most: int) -> list[str]:
        """The top `most` models, the first recommended one and the baselines, in rank order."""
        models = self.leaderboard
        kept = [model for model in models if model != BASELINE][:most]
        kept += [self.baseline, BASELINE, *self.dataset.conclusion.recommended[:1]]
        return [model for model in models if model in kept]

    @cached_property
    def crowded(self) -> bool:
        """Whether there are so many models that pages fold most of their pairs."""
        return len(set(self.ranked) - {BASELINE}) >= MANY_MODELS

    @cached_property
    def pairs(self) -> list[Comparison]:
        """The study's comparisons, plus pairs tested only to find which models may be best."""
        return [*self.dataset.comparisons, *(p for p in self.dataset.undeclared if p.tested)]

    @cached_property
    def pairs_by_model(self) -> Mapping[str, Sequence[Comparison]]:
        """The `pairs` that involve each model, indexed once for all cards."""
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
        """A model's name on a page, followed by "(void)" if its score is void."""
        return self._flagged(self.plain_label(model), model)

    @property
    def baseline_word(self) -> str:
        """The heading of the baseline's scores, beside another model's."""
        return self._flagged("Baseline", self.baseline)

    def _flagged(self, text: str, model: str) -> str:
        result = self.dataset.models.get(model)
        # A model that failed has no score to be void.
        return f"{text} (void)" if result and result.void and result.status == "ok" else text

    def short_label(self, model: str) -> str:
        """A label for a legend, which differs from every other model's."""
        names = self.leaderboard
        return distinct([self.label(name) for name in names], LONGEST_KEY)[names.index(model)]

    def link(self, model: str) -> Link:
        return Link(self.label(model), self.name, model, self.colours[model])

    def cell(self, model: str, detail: str = "") -> Cell:
        return Cell(self.label(model), detail, link=self.link(model))

    def metric_title(self, metric: str) -> str:
        title = self.dataset.metrics[metric].title
        return title[:1].upper() + title[1:]

    def direction(self, metric: str) -> str:
        info = self.dataset.metrics[metric]
        if info.ideal is not None:
            return f"nearer {info.ideal:g} is better"
        return f"{'higher' if info.higher_is_better else 'lower'} is better"

    def intervals(self, *methods: str | None) -> str:
        """What a caption calls the intervals of these methods. Only Method gives their names."""
        rough = any(self.dataset.methods[method].approximate for method in methods if method)
        return f"{'approximate ' if rough else ''}{self.level} intervals"

    def method_title(self, method: str) -> str:
        info = self.dataset.methods[method]
        return f"{info.title} (approximate)" if info.approximate else info.title

    def primary_places(self, model: str) -> int:
        """The decimals of one model's primary score."""
        score, shared = self.dataset.primary(model), self.internal.places()
        return own_places(score.value, score.low, score.high, shared)

    def primary_value(self, model: str) -> str:
        """One model's primary score, without its interval."""
        return number(self.dataset.primary(model).value, self.primary_places(model))

    def primary_text(self, model: str) -> str:
        score = self.dataset.primary(model)
        if score.value is None:
            return "failed" if self.dataset.models[model].status == "failed" else "not available"
        return with_interval(score.value, score.low, score.high, places=self.primary_places(model))


class SuiteView(DatasetView):
    """A study's suite, seen as one dataset. It has no cards, so models lead to their scores."""

    @property
    def suite(self) -> Suite:
        assert self.study.suite is not None
        return self.study.suite

    @property
    def test_rows(self) -> str:
        return f"the {self.test_row}s of {count(len(self.suite.weights), 'dataset')}"

    def link(self, model: str) -> Link:
        return Link(self.label(model), self.name, colour=self.colours[model], anchor="scores")


def dataset_views(results: Results) -> list[DatasetView]:
    """A view of each dataset."""
    colours = _colours(results)
    return [DatasetView(results, name, d, colours) for name, d in results.datasets.items()]


def suite_view(results: Results) -> SuiteView | None:
    if results.suite is None:
        return None
    return SuiteView(results, SUITE, results.suite.as_dataset(results.datasets), _colours(results))


def _colours(results: Results) -> dict[str, str]:
    """Each model's colour, which it keeps on all datasets."""
    names = dict.fromkeys(m for d in results.datasets.values() for m in d.models if m != BASELINE)
    colours = {name: f"var(--m{i % PALETTE_SIZE})" for i, name in enumerate(names)}
    return colours | {BASELINE: GREY}
