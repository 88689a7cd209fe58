"""What `diff` needs to test a score against another build's."""

import base64
import math
from typing import TYPE_CHECKING, Any

from evalreport.results.base import Number, Record

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def packed(vector: "ArrayLike") -> str:
    """Numbers as 32-bit floats in Base64."""
    import numpy as np

    return base64.b64encode(np.asarray(vector, "<f4").tobytes()).decode()


def unpacked(text: str) -> "NDArray[Any]":
    import numpy as np

    return np.frombuffer(base64.b64decode(text), "<f4").astype(float)


class Pairing(Record):
    """A score's influences, for `diff` to subtract from those of a build that has the same `key`.

    Its fields are the terms of the variance and of its floor, and may change between releases.
    """

    key: str
    version: int = 2
    """Keys of different versions cannot be compared."""
    method: str
    by_unit: str
    """The units' influences, as 32-bit floats in Base64."""
    projected: bool = True
    """Whether they are randomly projected. Version 1 had resampled scores for some methods."""
    squares: str = ""
    """Their squares, from which a difference's skew follows. Empty if there are many units."""
    between_repeats: str = ""
    strata: str = ""
    split_scores: list[Number] = []
    df: Number
    cap: float = 0
    slope: float | None = None
    repeats: int = 1
    fewest_fits: int = 0
    run_variance: float = 0
    runs: int = 1
    width: Number
    size: float
    unseen: float
    floor_df: Number = None
    floor_binds: bool = True

    @property
    def form(self) -> tuple[object, ...]:
        """What two pairings must share for one to be subtracted from the other."""
        parts = self.by_unit, self.between_repeats, self.strata, self.split_scores
        return self.projected, *map(len, parts)

    def check(self) -> None:
        """Raises `ValueError` unless each of its vectors can be unpacked."""
        for text in (self.by_unit, self.squares, self.between_repeats, self.strata):
            if len(base64.b64decode(text, validate=True)) % 4:
                raise ValueError("a pairing is cut short")
        if self.squares and len(self.squares) != len(self.by_unit):
            raise ValueError("a pairing is cut short")


def from_version_1(stored: dict[str, Any], *, pooled: bool) -> dict[str, Any]:
    """The fields of a `Pairing`, from one with `replicates`, a `factor` and perhaps a `sketch`."""
    if sketch := stored.get("sketch"):
        terms = sketch | {
            "by_unit": sketch["mean"],
            "between_repeats": sketch["wobble"],
            # A pooled score's replicates were resamples, not splits.
            "split_scores": [] if pooled else stored["replicates"],
            "df": sketch["most_df"],
            "floor_binds": sketch["floored"],
        }
    else:
        known = [score for score in stored["replicates"] if score is not None]
        mean = sum(known) / max(len(known), 1)
        scale = math.sqrt(stored["factor"] / max(len(known) - 1, 1))
        deviations = [0 if r is None else scale * (r - mean) for r in stored["replicates"]]
        terms = {"by_unit": packed(deviations), "projected": False}
    fields: dict[str, Any] = stored | terms | {"key": stored["key"], "version": 1}
    size, width = fields["size"], fields["width"] or 0
    return fields | {"unseen": 2 * (width / (size + 2)) ** 2 if size else 0}
