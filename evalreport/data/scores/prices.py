"""Turns the tokens in a model's records into a cost for each, at the model's price."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalreport.core.errors import Answer, Refused, question, unknown
from evalreport.data.scores.reading import Chosen, Inquiry, table_of
from evalreport.data.scores.source import ERROR, REPLAYED
from evalreport.data.scores.tokens import Usage, own_usage, usage_columns, usage_of
from evalreport.data.scores.values import ScoreColumn
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count
from evalreport.study.schema.models import ModelSpec
from evalreport.study.schema.scores import TOKEN_COST, PriceSpec

_MILLION = 1e6
_RUN_AGAIN = "An answer from the tool's own cache has none: run it again without that cache."


def unpriced(columns: Sequence[str], models: Mapping[str, ModelSpec]) -> list[str]:
    """The metrics' columns that the files of a dataset's `models` must hold themselves."""
    has_prices = any(spec.price for spec in models.values())
    return [column for column in columns if not (has_prices and column == TOKEN_COST)]


def priced(model: Chosen, models: Mapping[str, ModelSpec], inquiry: Inquiry) -> Chosen:
    """A model's records with the column of their costs, if the dataset's `models` have prices."""
    price = models[model.model].price
    if price is None:
        rival = next((name for name, spec in models.items() if spec.price), None)
        if rival:
            message = (
                f'has no price, and "{rival}" has one, so their costs cannot be compared. Give it '
                "one for each million tokens or, if it is free, price = { input = 0, output = 0 }."
            )
            inquiry.refuse(("models", model.model), Refused(message))
        return model
    costs = np.full(len(model.source.table.frame), np.nan)
    is_free = not any((price.input, price.output, price.cached_input, price.cache_write))
    costs[model.rows] = 0 if is_free else _costs(model, price, inquiry)
    scores = model.scores | {TOKEN_COST: ScoreColumn(TOKEN_COST, TOKEN_COST)}
    return replace(model, source=model.source.with_numbers(TOKEN_COST, costs), scores=scores)


def _costs(model: Chosen, price: PriceSpec, inquiry: Inquiry) -> Array:
    usage = _usage(model, price)
    costs = usage.fresh * price.input + usage.output * price.output
    for key, tokens in (("cached_input", usage.read), ("cache_write", usage.written)):
        rate = getattr(price, key)
        costs = costs + tokens * (price.input if rate is None else rate)
        if rate is None and np.nansum(tokens):
            verb = "read from" if key == "cached_input" else "written to"
            inquiry.state(
                f"Tokens {verb} the provider's cache cost as much as other input. The price's "
                f"{key} says otherwise.",
                model=model.model,
            )
    costs = np.where(_replayed(model), np.nan, costs / _MILLION)
    lacking = np.isnan(costs)
    if lacking.all():
        raise _no_tokens(model)
    mean, failed = float(costs[~lacking].mean()), lacking & _failed(model)
    if failed.any():
        # A cost of 0 would reward the failure, and a gap would drop it from every metric.
        calls = count(int(failed.sum()), "failed call")
        inquiry.state(f"The model's mean cost stands in for that of {calls}.", model=model.model)
    fill = model.spec.missing
    if (lacking & ~failed).any() and not (isinstance(fill, dict) and TOKEN_COST in fill):
        raise _ask_about_gaps(model, lacking & ~failed, mean)
    return np.where(failed, mean, costs)


def _usage(model: Chosen, price: PriceSpec) -> Usage:
    source, rows = model.source, model.rows
    if price.usage is None:
        sets = own_usage(source, rows, model.model)
    else:
        sets = usage_columns(source, rows)
        prefix = price.usage.rstrip("._ ")
        if prefix not in sets:
            message = (
                f'no columns of tokens in {source.name} begin with "{prefix}", as price.usage says.'
            )
            raise unknown(message, prefix, sets)
        sets = {prefix: sets[prefix]}
    if not sets:
        raise _no_tokens(model)
    if len(sets) > 1:
        given, table = price.model_dump(exclude_unset=True), table_of("models", model.model)
        answers = (
            Answer(
                f'the model\'s are "{columns["input"]}"', "price", given | {"usage": prefix}, table
            )
            for prefix, columns in sets.items()
        )
        raise question(f"{source.name} has {len(sets)} sets of columns of tokens.", *answers)
    return usage_of(source, rows, *sets.values())


def _replayed(model: Chosen) -> Array:
    """Which records are of answers that the tool took from its own cache."""
    source = model.source
    column = REPLAYED if source.tool else "response.cached"
    if column not in source.table.names:
        return np.zeros(len(model.rows), bool)
    return np.asarray(source.grades(column).values[model.rows] == 1)


def _failed(model: Chosen) -> Array:
    """Which records are of calls that failed: they name an error, or have no grade."""
    source, ungraded = model.source, np.ones(len(model.rows), bool)
    for column in model.scores:
        ungraded &= np.isnan(model.grades(column).values)
    if ERROR in source.table.names:
        ungraded |= source.text(ERROR, model.rows) != ""
    return np.asarray(ungraded & ~_replayed(model))


def _no_tokens(model: Chosen) -> Refused:
    advice = "Add the columns input_tokens and output_tokens, or remove every model's price."
    return Refused(
        f"the model has a price, but its records in {model.source.name} do not count input and "
        f"output tokens. {_RUN_AGAIN if _replayed(model).any() else advice}"
    )


def _ask_about_gaps(model: Chosen, lacking: Array, mean: float) -> Refused:
    fill = model.spec.missing
    fills = (
        fill
        if isinstance(fill, dict)
        else {}
        if fill is None
        else dict.fromkeys(model.scores, fill)
    )
    place = model.source.table.place(int(model.rows[lacking.argmax()]))
    cause = (
        f"in {model.source.name}, tokens are not counted for {lacking.sum():,} of "
        f"{count(len(lacking), 'record')}, such as {place}."
        + (f" {_RUN_AGAIN}" if _replayed(model).any() else "")
    )
    answers = {
        "each cost the mean of the others": float(f"{mean:.4g}"),
        "they are to be left out of every metric": "drop",
    }
    table = table_of(*model.place)
    return question(
        cause,
        *(
            Answer(when, "missing", {**fills, TOKEN_COST: value}, table)
            for when, value in answers.items()
        ),
    )
