"""Where a study's file is, in terms that a published site may hold."""

import os
from pathlib import Path

from evalreport.analysis.authored import Location
from evalreport.core.hashing import digest


def locate(study: Path, site: Path) -> Location:
    real = study.parent.resolve() / study.name
    # From the site, the way is the same in any working folder and in any copy of the project.
    way = _way(site.resolve(), real) or real
    return Location(_from_here(study, real), digest(way.as_posix())[:16])


def _from_here(study: Path, real: Path) -> str:
    """The path from the working folder, or the bare name if that would give away where it is."""
    here = Path.cwd()
    if not study.is_absolute() and ".." not in study.parts:
        path = study
    elif (way := _way(here, real)) is None:
        path = Path(study.name)
    else:
        entered = real.parents[len(way.parts) - way.parts.count("..") - 1]
        home = Path(os.path.realpath(os.path.expanduser("~")))
        names_user = real.is_relative_to(home) and entered in home.parents
        path = Path(study.name) if entered == entered.parent or names_user else way
    # Otherwise it would be read as an option.
    return ("./" if path.parts[0].startswith("-") else "") + path.as_posix()


def _way(start: Path, end: Path) -> Path | None:
    """None between two drives of Windows."""
    return Path(os.path.relpath(end, start)) if start.drive == end.drive else None
