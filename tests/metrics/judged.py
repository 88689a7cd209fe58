"""A judge's grades and true ones, made without a random generator, so that they never change."""

import numpy as np


def scattered(items, seed):
    """Numbers from 0 to 1 that look random."""
    return (
        np.array([pow(7, seed * 7919 + item * item + 1, 1_000_003) for item in range(items)]) / 1e6
    )


def passes(items=2000):
    gold = scattered(items, 1) < 0.6
    wrong = scattered(items, 2) < np.where(gold, 0.05, 0.25)
    return gold * 1.0, (gold ^ wrong) * 1.0


def marks(items=2000):
    gold = np.ceil(5 * scattered(items, 3))
    return gold, np.clip(np.round(gold + 3 * scattered(items, 4) - 1), 1, 5)
