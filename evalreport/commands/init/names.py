"""Makes names that a study accepts out of those that the data has."""

import re
from collections.abc import Iterable

from evalreport.core.files import is_reserved
from evalreport.study.study import RESERVED

_LONGEST = 50


def unreserved(name: str, kind: str) -> str:
    """The name, with its kind added if evalreport, Python's tools or Windows reserve it."""
    is_taken = name.casefold() in (*RESERVED, "pyproject") or is_reserved(name)
    return f"{name}_{kind}" if is_taken else name


def safe_names(titles: Iterable[str], kind: str, taken: Iterable[str] = ()) -> dict[str, str]:
    """A different name for each title, even where letter case is ignored."""
    names: dict[str, str] = {}
    used = {name.casefold() for name in taken}
    for title in dict.fromkeys(titles):
        stem = re.sub(r"[^\w-]+", "_", title.replace("+", "_plus_")).strip("_")[:_LONGEST] or kind
        name = stem = unreserved(stem, kind)
        number = 1
        while name.casefold() in used:
            number += 1
            name = f"{stem}_{number}"
        used.add(name.casefold())
        names[title] = name
    return names
