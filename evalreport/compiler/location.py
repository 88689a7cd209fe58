"""Where a study's file is, in terms that a published site may hold."""

import os
from pathlib import Path

from evalreport.analysis.authored import Location
from evalreport.core.hashing import digest


def locate(study: Path, site: Path) -> Location:
    """The study's path for commands to show, and a hash of its path from the site."""
    real = study.parent.resolve() / study.name
    # From the site, the path is the same in any working folder and in any copy of the project.
    from_site = _relative(site.resolve(), real) or real
    return Location(_from_here(study, real), digest(from_site.as_posix())[:16])


def _from_here(study: Path, real: Path) -> str:
    """The path from the working folder, or the bare name if that would give away where it is."""
    relative = _relative(Path.cwd(), real)
    if not study.is_absolute() and ".." not in study.parts:
        path = study
    elif relative is None:
        path = Path(study.name)
    else:
        entered = real.parents[len(relative.parts) - relative.parts.count("..") - 1]
        home = Path(os.path.realpath(os.path.expanduser("~")))
        names_user = real.is_relative_to(home) and entered in home.parents
        path = Path(study.name) if entered == entered.parent or names_user else relative
    # Otherwise it would be read as an option.
    return ("./" if path.parts[0].startswith("-") else "") + path.as_posix()


def _relative(start: Path, end: Path) -> Path | None:
    """The path from `start` to `end`, or None if they are on two drives of Windows."""
    return Path(os.path.relpath(end, start)) if start.drive == end.drive else None
