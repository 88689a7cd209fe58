"""Writes the text of a starter study. Names from the data stay text, in comments too."""

from collections.abc import Iterator, Mapping

import numpy as np

from evalreport.commands.init.forecast import SeriesLayout
from evalreport.commands.init.names import safe_names
from evalreport.commands.init.outline import Outline
from evalreport.core.toml import comment
from evalreport.core.toml import key as _key
from evalreport.core.toml import toml as _toml
from evalreport.metrics.prediction import Array
from evalreport.tasks.task import Task

_ONE_REPEAT_ROWS, _HOLD_OUT_ROWS = 5_000, 100_000
_ONE_HOT = {"estimator": "OneHotEncoder", "params": {"handle_unknown": "ignore"}}
CARD = """[card]  # What a reviewer will ask. Fill these in, in Markdown.
# intended_use = "Who should use these models, and for which decision?"
# out_of_scope = "What must they not be used for?"
# limitations = "Where are they known or expected to fail?"
# ethics = "Who could be harmed by a mistake, and what guards against it?"
# owners = "Who answers for them?\""""
SCHEMA_HINT = "# To have an editor complete this file, see: evalreport schema --help"
# Past this many rows, boosting sets some aside to stop early, and needs each class among them.
_EARLY_STOPPING_ROWS = 10_000


def starter(name: str, path: str, read: Mapping[str, object], outline: Outline) -> str:
    title = f"Predicting {outline.target}"
    tables = [
        [
            SCHEMA_HINT,
            f"title = {_toml(title)}",
        ],
        [
            f"[datasets.{_key(name)}]",
            *_dataset(path, read, outline),
            *map(comment, warnings(outline)),
            *hints(outline),
        ],
        ["[evaluation]", *_evaluation(outline)],
        *_answers(outline),
        *(_models(outline) if outline.trains else ()),
        [CARD],
    ]
    return "\n\n".join("\n".join(lines) for lines in tables) + "\n"


def _dataset(path: str, read: Mapping[str, object], outline: Outline) -> Iterator[str]:
    yield f"path = {_toml(path)}"
    yield from (f"read.{key} = {_toml(value)}" for key, value in read.items())
    yield f"target = {_toml(outline.target)}"
    yield f'task = "{outline.task.name}"'
    # Whose probability a column holds is for the study's check to ask.
    ranks = any("probability" in keys for keys in outline.answers.values())
    if (positive := outline.task.positive_label) and not (
        ranks and outline.task.positive_is_a_guess
    ):
        yield f"positive = {_toml(positive)}  # The class that you want to find."
    if outline.id is not None:
        yield f"id = {_toml(outline.id)}  # Names each row, and is no feature."
    if outline.group:
        column, pattern = outline.group
        yield "# The ids number each subject's rows, which are alike and so stay in one fold."
        yield f"group = {_toml({'column': column, 'pattern': pattern})}"
    if outline.forecast:
        time = _one_or_all(outline.forecast.time)
        yield f"time = {_toml(time)}  # Models are tested on later rows."
        if series := outline.series:
            yield f"series = {_toml(_one_or_all(series))}"
    advice = "# Drop any column that you will not have when you predict."
    if not outline.dropped:
        yield f"drop = []  {advice}"
        return
    yield f"drop = [  {advice}"
    for name, why in outline.dropped.items():
        yield f"  {_toml(name)},  {comment(why)}"
    yield "]"


def warnings(outline: Outline) -> Iterator[str]:
    for name in outline.follow_ups:
        yield (
            f'Warning: "{name}" may be a follow-up time. If it ends when the outcome happens, it '
            "gives the target away, and is not known when you predict: drop it."
        )


def hints(outline: Outline) -> Iterator[str]:
    """Comments on the likely group and time columns."""
    if outline.forecast:
        return
    if outline.groups and not outline.group:
        yield "# Rows seem to belong together. If the model will meet new groups, scores are too"
        yield "# good until you keep each group on one side of a split:"
        yield from _options("group", "pattern", {(n,): how for n, how in outline.groups.items()})
    if outline.times:
        yield "# Rows seem to have a time. If the model will predict the future, scores are too"
        yield "# good until you test on rows that come after the training rows:"
        yield from _options("time", "format", outline.times)
    if series := outline.series:
        yield "# With that time, rows seem to form series. To hold each to its own last value:"
        yield f"# series = {_toml(_one_or_all(series))}"


def _options(key: str, detail: str, columns: Mapping[tuple[str, ...], str | None]) -> Iterator[str]:
    for names, how in list(columns.items())[:3]:
        name = _one_or_all(names)
        check = "  # Check the order of day and month." if how and key == "time" else ""
        yield f"# {key} = {_toml({'column': name, detail: how} if how else name)}{check}"


def _one_or_all(names: tuple[str, ...]) -> str | tuple[str, ...]:
    return names if len(names) > 1 else names[0]


def _evaluation(outline: Outline) -> Iterator[str]:
    (metrics, _), rows = _metrics_and_models(outline.task, outline.y), len(outline.y)
    yield "# The first metric ranks the models. Choose it before you look at results."
    if outline.forecast and outline.is_lone_series:
        yield from _forecast(outline.forecast)
        return
    yield f"metrics = {_toml(metrics)}"
    if not outline.trains:
        return
    if outline.times and outline.task.forecasts:
        yield '# baseline = "naive"  # With a time: the last value, which a forecast must beat.'
    folds = max(min(np.bincount(outline.task.strata(outline.y)).max(), rows // 2, 5), 2)
    if rows > _HOLD_OUT_ROWS and not outline.times:
        yield 'split = { method = "holdout" }'
    elif rows > _ONE_REPEAT_ROWS and not outline.times:
        yield "split = { repeats = 1 }"
    elif folds < 5:
        yield f"split = {{ folds = {folds} }}"
    if rows > _ONE_REPEAT_ROWS:
        yield "learning_curve = false  # true shows whether more rows would help, and takes longer."


def _forecast(forecast: SeriesLayout) -> Iterator[str]:
    yield 'metrics = ["mae", "mase", "bias"]'
    split = {"folds": forecast.folds, "horizon": forecast.horizon}
    yield f"split = {_toml(split)}  # The horizon is how far ahead you forecast."
    if forecast.period > 1:
        yield f'baseline = {{ strategy = "seasonal_naive", period = {forecast.period} }}'
    else:
        yield 'baseline = "naive"  # The last value, which a forecast must beat.'


def _models(outline: Outline) -> Iterator[list[str]]:
    _, models = _metrics_and_models(outline.task, outline.y)
    words = {"estimator": "TfidfVectorizer", "params": {"max_features": 500}}
    by_time = []
    if forecast := outline.forecast:
        if forecast.dated or outline.is_lone_series:
            encoder = "calendar" if forecast.dated else "StandardScaler"
            by_time = [f'encode.{_key(forecast.time[0])} = "{encoder}"']
        by_time += [f"encode.{_key(name)} = {_toml(_ONE_HOT)}" for name in forecast.seasons]
    for name, (estimator, params) in models.items():
        yield [
            f"[models.{name}]",
            *by_time,
            *(f"encode.{_key(column)} = {_toml(words)}" for column in outline.texts),
            *(['steps = ["StandardScaler"]'] if name == "linear" else []),
            f'estimator = "{estimator}"',
            *([f"params = {_toml(params)}"] if params else []),
        ]


def _answers(outline: Outline) -> Iterator[list[str]]:
    _, trained = _metrics_and_models(outline.task, outline.y)
    for title, name in safe_names(outline.answers, "model", trained).items():
        yield [
            f"[models.{_key(name)}]  # Another tool's answers. Remove this if it is a feature.",
            *([f"title = {_toml(title)}"] if title != name else []),
            f"predictions = {_toml(outline.answers[title])}",
        ]


# What a starter study's models are called, with the estimator and the parameters of each.
StarterModels = dict[str, tuple[str, dict[str, object]]]


def _metrics_and_models(task: Task, values: Array) -> tuple[list[str], StarterModels]:
    """The metrics and the models of a first study."""
    if not task.classes:
        models = {"linear": "Ridge", "boosting": "HistGradientBoostingRegressor"}
        return ["rmse", "mae", "r2"], {name: (kind, {}) for name, kind in models.items()}
    rows, weights, stopping = np.bincount(values), dict[str, object](), dict[str, object]()
    if imbalanced := rows.max() > 2 * rows.min():
        weights["class_weight"] = "balanced"
    if rows.min() < 10 and len(values) > _EARLY_STOPPING_ROWS:
        stopping["early_stopping"] = False
    metrics = ["accuracy", "f1_macro", "roc_auc", "log_loss"]
    if task.is_binary:
        last = "average_precision" if imbalanced else "accuracy"
        metrics = ["precision", "recall", "f1", "roc_auc", last]
    return ["balanced_accuracy", *metrics], {
        "linear": ("LogisticRegression", {"max_iter": 1000, **weights}),
        "boosting": ("HistGradientBoostingClassifier", weights | stopping),
    }
