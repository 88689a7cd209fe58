"""Reads and writes fitted models: with skops if the file's name says so, else with joblib."""

import importlib
import io
import zipfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evalreport.core.cache import user_cache
from evalreport.core.errors import InputError, OutputError, Refused, blaming
from evalreport.core.hashing import digest
from evalreport.core.outputs import check_file, write_file
from evalreport.data.io.unpacking import Allowance, member_sizes
from evalreport.metrics.prediction import Array
from evalreport.usercode.code import Code


def check_model_file(path: Path, reads: Collection[Path]) -> None:
    """Raises if `path` may not be written, or is a .skops file and skops is not installed."""
    check_file(path, "fit", reads)
    if _is_skops(path.name):
        try:
            _skops()
        except Refused as refusal:
            raise InputError([refusal.problem(path)]) from None


def write_model_file(
    path: Path, model: Any, code: Code, reads: Collection[Path], warn: Callable[[str], None]
) -> None:
    import cloudpickle
    import joblib

    # joblib would save only the names of a notebook's classes. It loads cloudpickle's files too.
    pickling = cloudpickle if any(held.has_own_code for held in code.objects.values()) else joblib
    file = io.BytesIO()
    try:
        with code.on_path(), blaming(f"{path} cannot be written:"):
            (_skops() if _is_skops(path.name) else pickling).dump(model, file)
    except Refused as refusal:
        raise OutputError(refusal.message) from None
    content = file.getvalue()
    write_file(path, "fit", reads, content)
    if _is_skops(path.name):
        # Record trust in the user's own cache, since a manifest beside the file could be forged.
        cache = user_cache()
        cache.put("outputs", digest(content), b"")
        if cache.trouble:
            warn(
                f"To load {path}, you will have to name the types that you trust, since your "
                f"cache could not be written: {cache.trouble}"
            )


def _is_skops(name: str) -> bool:
    return name.lower().endswith(".skops")


def load_model(name: str, content: bytes, trusted: Sequence[str], code: Code) -> Any:
    """Loads an estimator from a file's bytes, with the user's `code` importable."""
    import joblib

    try:
        with code.on_path(), blaming(f"{name} cannot be loaded:"):
            if _is_skops(name):
                model = _from_skops(name, content, trusted)
            else:
                model = joblib.load(io.BytesIO(content))
    except Refused as refusal:
        if "__main__" in str(refusal.__context__):
            refusal.message += (
                ". Move your classes and functions to a module beside the study, and save again"
            )
        raise
    if not hasattr(model, "predict"):
        raise Refused(f"{name} holds a {type(model).__name__}, which does not predict.")
    return model


def saved_quantiles(model: Any, frame: Any) -> Array | None:
    """The quantiles that a pipeline from `evalreport fit` predicts, if it has any."""
    by_level = getattr(model, "quantiles_", {}).values()
    return np.column_stack([np.ravel(fit.predict(frame)) for fit in by_level]) if by_level else None


def _skops() -> Any:
    try:
        return importlib.import_module("skops.io")
    except ImportError:
        raise Refused('a .skops file needs evalreport\'s extra "skops". Install it.') from None


def _from_skops(name: str, content: bytes, trusted: Sequence[str]) -> Any:
    skops = _skops()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        Allowance().spend(member_sizes(archive, archive.infolist()), "Save it with joblib.")
    untrusted = skops.get_untrusted_types(data=content)
    if user_cache().get("outputs", digest(content)) is not None:
        trusted = untrusted
    if set(untrusted) - set(trusted):
        names = ", ".join(f'"{kind}"' for kind in untrusted)
        raise Refused(
            f"{name} holds types that skops does not trust. If you do, write "
            f"fitted = {{ path = ..., trusted = [{names}] }}.",
            suggestion="fitted.trusted",
        )
    return skops.loads(content, trusted=list(trusted))
