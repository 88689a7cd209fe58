"""Arrays as bytes that compress well, and back again without the loss of a bit."""

from collections.abc import Callable, Sequence

import numpy as np

from evalreport.metrics.prediction import Array

# With two classes, what the first column usually is, given the second.
_OPPOSITES: dict[str, Callable[[Array], Array]] = {
    "probabilities": lambda second: 1 - second,
    "scores": np.negative,
}


def pack_array(kind: str, array: Array) -> bytes:
    """Every number's first byte, column by column, then the second, as in HDF5's shuffle filter.

    That puts like bytes together, and makes long runs of a constant column.
    """
    array = _toggled(kind, np.array(array, order="C"))
    return array[..., None].view(np.uint8).T.tobytes()


def unpack_array(kind: str, content: memoryview, shape: Sequence[int], dtype: str) -> Array:
    """The array that `content` begins with."""
    shuffled = np.ndarray((np.dtype(dtype).itemsize, *shape[::-1]), np.uint8, content)
    return _toggled(kind, shuffled.T.copy().view(dtype)[..., 0])


def _toggled(kind: str, array: Array) -> Array:
    """Leaves in the first of two columns only the bits that surprise. Doing it twice undoes it."""
    if kind in _OPPOSITES and array.shape[1:] == (2,) and array.dtype == np.float64:
        array.view(np.uint64)[:, 0] ^= _OPPOSITES[kind](array[:, 1]).view(np.uint64)
    return array
