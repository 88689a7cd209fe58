"""The `[models.NAME]` tables."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.results.base import TunerName
from evalreport.study.schema.outside import FittedSpec, PredictionsSpec
from evalreport.study.schema.scores import PriceSpec, ScoresSpec
from evalreport.study.schema.tables import (
    Names,
    Share,
    Some,
    SomeNames,
    TomlTable,
    distinct,
    listed,
    shorthand,
    switch,
)

KINDS = ("estimator", "factory", "forecaster", "predictions", "fitted", "scores", "blend")
# The name of the built-in encoder of dates.
CALENDAR = "calendar"


class CardSpec(TomlTable):
    """The written sections of a model card, in Markdown."""

    summary: str | None = None
    """What the model is, in a sentence or two."""
    intended_use: str | None = None
    """Who should use it, and for what."""
    out_of_scope: str | None = None
    """What it must not be used for."""
    limitations: str | None = None
    """Where it is known or expected to fail."""
    ethics: str | None = None
    """Who could be harmed, and what guards against it."""
    owners: str | None = None
    """Who is responsible for the model."""
    version: str | None = None
    """The model's version."""
    license: str | None = None
    """The model's licence."""


class StepSpec(TomlTable):
    """A transformer or sampler. `"PCA"` is short for `{ estimator = "PCA" }`."""

    estimator: str
    """A class with `transform` or `fit_resample`. A sampler never changes test rows."""
    name: str | None = Field(default=None, pattern=r"^[^.]+$")
    """The name that search keys use. Default: the class name in lower case."""
    params: dict[str, Any] = Field(default={})
    """The class's arguments."""


_Step = Annotated[
    StepSpec, BeforeValidator(shorthand("estimator"), json_schema_input_type=str | StepSpec)
]

_Steps = Annotated[Some[_Step], BeforeValidator(listed, json_schema_input_type=_Step | list[_Step])]


class ThresholdSpec(TomlTable):
    """The probability, or else decision score, from which a row counts as positive."""

    value: float | None = None
    """A fixed threshold: `threshold = 0.3` is short for it. It also works on `predictions`,
    `fitted` and `blend`. With `higher_is_positive = false`, a score at or below it is positive."""
    tune: str | None = None
    """The metric for which each split picks its threshold, on the inner folds' pooled predictions.
    At most 200 midpoints between scores are tried."""
    folds: int = Field(default=3, ge=2)
    """The number of inner folds. With a search, the search's are used."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.exactly_one("value", "tune")
        self.at_most_one("value", "folds")
        return self


class StoppingSpec(TomlTable):
    """Early stopping, for XGBoost, LightGBM, CatBoost and histogram boosting.

    Histogram boosting needs scikit-learn 1.7. A booster's own `early_stopping_rounds` turns it on
    too.
    """

    rounds: int = Field(default=20, ge=1)
    """Boosting stops once this many rounds in a row have gained nothing."""
    validation_size: Share = 0.2
    """The share of training rows held out to decide when to stop. The model is not fitted on
    them."""


class RangeSpec(TomlTable):
    """A range to draw from. Two integers draw integers, except 0 to 1."""

    low: float
    """The smallest value."""
    high: float
    """The largest value."""
    log: bool = False
    """Whether to draw on a log scale."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high.")
        if self.log and self.low <= 0:
            raise ValueError("with log = true, low must be above 0.")
        return self


def _flat(table: Any) -> Any:
    """Flattens a dotted key such as `pca.n_components`, which TOML parses as nested tables."""
    if not isinstance(table, dict):
        return table
    flat = {}
    for key, value in table.items():
        nested = isinstance(value, dict) and value and not {"low", "high"} & set(value)
        if nested and "." not in key and all(isinstance(v, list | dict) for v in value.values()):
            flat.update({f"{key}.{inner}": values for inner, values in value.items()})
        else:
            flat[key] = value
    return flat


def _grids(value: Any) -> Any:
    return [_flat(grid) for grid in listed(value)]


Grid = dict[str, Some[Any]]
_WrittenGrid = dict[str, list[Any] | dict[str, list[Any]]]


class SearchSpec(TomlTable):
    """A search for the best parameters. Give one of `grid` and `random`."""

    grid: Annotated[
        Some[Grid] | None,
        BeforeValidator(_grids, json_schema_input_type=_WrittenGrid | list[_WrittenGrid]),
    ] = None
    """Arrays of values by parameter, or an array of such tables. Every combination is tried."""
    random: Annotated[
        dict[str, Any] | None,
        BeforeValidator(
            _flat,
            json_schema_input_type=dict[
                str, list[Any] | RangeSpec | dict[str, list[Any] | RangeSpec]
            ],
        ),
    ] = None
    """By parameter, an array of values or a range to draw from."""
    candidates: int = Field(default=30, ge=1)
    """How many candidates a random search draws, or TPE proposes."""
    method: TunerName = "exhaustive"
    """How the candidates are tried: `exhaustive`, `halving`, or `tpe`, which needs `random`."""
    factor: int = Field(default=3, ge=2)
    """In halving, each rung multiplies the rows and divides the candidates by this."""
    min_rows: int = Field(default=300, ge=10)
    """In halving, the fewest training rows that a rung may have."""
    folds: int = Field(default=3, ge=2)
    """The number of inner folds."""
    metric: str | None = None
    """The metric that picks the winner. Default: the primary metric."""
    shuffle: bool | None = None
    """Whether inner folds are shuffled. Default: as the outer folds."""

    @property
    def libraries(self) -> tuple[str, ...]:
        """The installed packages that decide which candidates are tried."""
        return ("optuna",) if self.method == "tpe" else ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.exactly_one("grid", "random")
        if self.method == "tpe" and self.grid is not None:
            raise ValueError('method = "tpe" draws its candidates. Write random in place of grid.')
        if self.method != "halving":
            self.none_of("factor", "min_rows", reason='needs method = "halving".')
        self.at_most_one("grid", "candidates")
        try:
            limits.check(self.candidates, limits.CANDIDATES, "has {} candidates")
        except Refused as refusal:
            raise ValueError(refusal) from None
        if not any(self.grid or [self.random]):
            raise ValueError("names no parameter to tune.")
        return self


def _weighted(members: Any) -> Any:
    """Gives each of an array of names the same weight."""
    if isinstance(members, list) and all(isinstance(name, str) for name in members):
        members = dict.fromkeys(distinct(members), 1)
    if not isinstance(members, dict):
        raise ValueError('must name models, as ["a", "b"], or weigh them, as { a = 1, b = 2 }.')
    if len(members) < 2:
        raise ValueError("needs at least two models.")
    return members


def _lags(lags: list[int] | None) -> list[int] | None:
    if lags and len(lags) > limits.LAGS:
        raise ValueError(f"has {len(lags):,} lags, past the limit of {limits.LAGS:,}.")
    return lags and sorted(set(lags))


_Weights = dict[str, Annotated[float, Field(gt=0, le=1_000_000_000)]]


class ModelSpec(TomlTable):
    """A model.

    Give one of `estimator`, `factory`, `forecaster`, `predictions`, `fitted`, `scores` and `blend`.
    """

    estimator: str | None = None
    """A class of scikit-learn or imbalanced-learn, or a dotted name."""
    factory: str | None = None
    """The dotted name of a function that returns an estimator."""
    forecaster: str | None = None
    """A model of statsforecast, such as `statsforecast.models.Theta`, which is fitted series by
    series. It needs the extra `forecast`."""

    predictions: Annotated[
        PredictionsSpec | None,
        BeforeValidator(shorthand("path"), json_schema_input_type=str | PredictionsSpec),
    ] = None
    """Predictions that were made elsewhere: a path, or a table."""
    fitted: Annotated[
        FittedSpec | None,
        BeforeValidator(shorthand("path"), json_schema_input_type=str | FittedSpec),
    ] = None
    """A fitted model: a path, or a table."""
    scores: Annotated[
        ScoresSpec | None,
        BeforeValidator(shorthand("path"), json_schema_input_type=str | ScoresSpec),
    ] = None
    """Graded items: a path, or a table."""
    price: PriceSpec | None = None
    """With `scores`: what a million tokens cost. It turns logged tokens into the metric `cost`."""
    blend: Annotated[
        _Weights | None, BeforeValidator(_weighted, json_schema_input_type=list[str] | _Weights)
    ] = None
    """The models whose predictions it averages: an array of names, or a table of weights."""
    params: dict[str, Any] = Field(default={})
    """The arguments of the estimator, the factory or the forecaster."""

    lags: Annotated[Some[Annotated[int, Field(ge=1, le=10**9)]] | None, AfterValidator(_lags)] = (
        None
    )
    """In a forecast: the target's values of so many steps before become the features `lag_1` and
    so on. Past the training rows, they are the model's own forecasts."""
    encode: Annotated[
        dict[str, _Steps] | None,
        BeforeValidator(switch, json_schema_input_type=bool | dict[str, _Steps]),
    ] = Field(default={})
    """By column, the steps that replace its automatic encoding. `false` turns all encoding off,
    and `true` turns it on for a factory."""
    steps: list[_Step] = Field(default=[])
    """Transformers and samplers that run in order, after the encoding."""
    early_stopping: Annotated[
        StoppingSpec | None, BeforeValidator(switch, json_schema_input_type=bool | StoppingSpec)
    ] = None
    """`true` or a table, to stop boosting early."""
    search: SearchSpec | None = None
    """Parameters to tune."""
    threshold: Annotated[
        ThresholdSpec | None,
        BeforeValidator(shorthand("value"), json_schema_input_type=float | ThresholdSpec),
    ] = None
    """For two classes: a number, or a table. Default: the estimator's own rule."""
    weighted: bool = True
    """Whether it is fitted with the dataset's weights. It is scored with them either way."""
    version: str | None = None
    """Any text. Setting it allows caching of fits whose code uses the network or a subprocess.
    Change it to fit again."""
    datasets: SomeNames | None = None
    """The datasets to evaluate it on. Default: all, or those that a blend's members share."""
    features: SomeNames | None = None
    """The dataset's features that this model uses. Default: all."""
    drop: Names = Field(default=[])
    """Features that this model must not use."""
    title: str | None = None
    """The name that pages show."""
    card: CardSpec = Field(default_factory=CardSpec)
    """Card sections that replace the study's, one by one."""

    @property
    def kind(self) -> str:
        """Which of the keys in `KINDS` defines the model."""
        return self.given(*KINDS)[0]

    @property
    def dates(self) -> list[str]:
        """The columns that the model encodes as dates."""
        encoders = (self.encode or {}).items()
        return [column for column, steps in encoders if steps[0].estimator == CALENDAR]

    @property
    def trains(self) -> bool:
        return self.runs_here and self.fitted is None

    @property
    def runs_here(self) -> bool:
        """Whether the build runs the model's own code, and does not only read predictions."""
        return self.predictions is None and self.scores is None and self.blend is None

    @property
    def reads_features(self) -> bool:
        """Whether it is given the dataset's features. A forecaster gets only those it names."""
        return self.runs_here and (self.forecaster is None or self.features is not None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.exactly_one(*KINDS)
        if self.forecaster is not None:
            keys = "lags", "encode", "steps", "early_stopping", "threshold", "weighted", "drop"
            self.none_of(*keys, reason="is for an estimator, and not for a forecaster.")
        self.at_most_one("features", "drop")
        if self.scores is None:
            self.none_of("price", reason="needs scores, whose records count the tokens.")
        tuned = self.threshold is not None and self.threshold.tune is not None
        if self.search and self.threshold and self.threshold.given("folds"):
            raise ValueError("the threshold is tuned on the search's folds. Set search.folds.")
        if self.blend and tuned:
            raise ValueError(
                "a blend makes no fit, so it has no inner folds to tune a threshold on, and the "
                "test rows must not choose one. Give a number, such as threshold = 0.3."
            )
        if not self.trains:
            unused = self.given("params", "encode", "steps", "search", "weighted", "early_stopping")
            unused += self.given("lags")
            unused += ["threshold.tune"] if tuned else []
            unused += [] if self.runs_here else self.given("features", "drop", "version")
            unused += self.given("threshold") if self.scores else []
            if unused:
                raise ValueError(
                    f"{unused[0]} cannot be used with {self.kind}, which trains nothing."
                )
        return self
