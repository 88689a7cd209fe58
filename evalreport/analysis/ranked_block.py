"""Finds the models and datasets that can be ranked together.

This needs no scores, so `evalreport check` uses it too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalreport.stats.ranks import fewest_datasets
from evalreport.study.schema.datasets import DatasetSpec

NO_BLOCK = "No two models share two independent datasets, so there is no ranking over datasets."
_SOURCE = {"path", "url", "builtin", "loader", "table", "params", "read"}


@dataclass(frozen=True)
class Contenders:
    """A dataset's models. Datasets that share one of their `fingerprints` hold the same rows."""

    models: Sequence[str]
    fingerprints: frozenset[str]


@dataclass(frozen=True)
class CompleteBlock:
    """Models that all ran on the same datasets. `copies` maps a dataset to the one it repeats."""

    models: tuple[str, ...]
    datasets: tuple[str, ...]
    copies: Mapping[str, str]


def source_fingerprint(name: str, spec: DatasetSpec) -> str:
    """A key for a dataset's source, equal for datasets that take different columns of one table."""
    return name if spec.graded else repr(spec.model_dump(include=_SOURCE))


def largest_block(entries: Mapping[str, Contenders]) -> CompleteBlock | None:
    """The largest complete block of models by datasets, since ranks need a score in every cell."""
    sets = dict.fromkeys(tuple(entry.models) for entry in entries.values())
    shared = dict.fromkeys(tuple(m for m in a if m in b) for a in sets for b in sets)
    everywhere = tuple(m for m in next(iter(sets)) if all(m in entered for entered in sets))
    blocks = [_block(models, entries) for models in (everywhere, *shared) if len(models) > 1]
    return max(
        (block for block in blocks if len(block.datasets) > 1),
        key=lambda block: (len(block.models) * len(block.datasets), len(block.datasets)),
        default=None,
    )


def _block(models: tuple[str, ...], entries: Mapping[str, Contenders]) -> CompleteBlock:
    kept: list[str] = []
    copies = {}
    for name, entry in entries.items():
        if set(models) <= set(entry.models):
            if first := next(
                (k for k in kept if entries[k].fingerprints & entry.fingerprints), None
            ):
                copies[name] = first
            else:
                kept.append(name)
    return CompleteBlock(models, tuple(kept), copies)


def too_few(block: CompleteBlock, confidence: float) -> str | None:
    """A sentence if the block has too few datasets for any difference to be significant."""
    fewest = fewest_datasets(len(block.models), round(1 - confidence, 12))
    if len(block.datasets) >= fewest:
        return None
    return (
        "There are too few datasets to show that an order carries over to others: "
        f"{len(block.models)} models need at least {fewest}."
    )
