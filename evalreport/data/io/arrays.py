"""Reads NumPy's .npy and .npz files. Nothing is ever unpickled."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.core.files import missing_file
from evalreport.data.io.formats import check_start
from evalreport.data.io.paths import is_glob
from evalreport.data.io.sources import matched_files, naming, reading
from evalreport.data.io.unpacking import Allowance, member_sizes
from evalreport.metrics.prediction import Array

# A file's arrays by name. That of a .npy file is named "", and one of Python objects is None.
Arrays = dict[str, Array | None]
_KEEP_LESS = "Save only the rows and arrays that are needed."


def read_arrays(path: Path) -> dict[str, Arrays]:
    """The arrays of a file, or of each file that a glob matches, by the file's name."""
    if not is_glob(path) and not path.exists():
        raise missing_file(path)
    files, allowance = matched_files(path) if is_glob(path) else {path.name: path}, Allowance()
    by_file = {}
    for name, file in files.items():
        with reading(name), naming(name), file.open("rb") as content:
            by_file[name] = _read_one(name, content, allowance)
    return by_file


def _read_one(name: str, file: IO[bytes], allowance: Allowance) -> Arrays:
    head = file.read(128)
    file.seek(0)
    if head.startswith(npy.MAGIC_PREFIX):
        return {"": _array(file, allowance)}
    if head.startswith(b"PK"):
        with zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
            Allowance().spend(member_sizes(archive, entries), _KEEP_LESS)
            if entries:
                return {e.filename[:-4]: _array(archive.open(e), allowance) for e in entries}
    check_start(name, head)
    raise Refused(
        f"{name} holds no NumPy array. Write it with numpy.save or numpy.savez or, if it is a "
        "table, end its name in .csv.",
        code="unreadable",
    )


def _array(file: IO[bytes], allowance: Allowance) -> Array | None:
    """One array, whose size is checked from its header before any memory is taken."""
    is_old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        return None
    limits.check(math.prod(shape), limits.PREDICTED_CELLS, "an array has {} cells", _KEEP_LESS)
    allowance.spend([math.prod(shape) * dtype.itemsize], _KEEP_LESS)
    file.seek(0)
    return np.asarray(npy.read_array(file, allow_pickle=False))
