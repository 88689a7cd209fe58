"""Finds a site's studies that `serve` does not watch, and drops those whose files have gone."""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalreport.compiler.location import locate
from evalreport.core.errors import EvalreportError
from evalreport.core.outputs.stamps import is_ours
from evalreport.results import load_results
from evalreport.site.pages import check_templates
from evalreport.site.writing import write_site

_RESULTS = "results.json"


@dataclass(frozen=True)
class ServedSite:
    """The site at `root`, as `serve` sees it while it watches `paths`."""

    paths: Sequence[Path]
    root: Path
    templates: Path | None

    def others(self, watched: Collection[str]) -> list[str]:
        """The site's studies that are not watched."""
        names = (file.parent.name for file in self.root.glob(f"*/{_RESULTS}"))
        return sorted(
            n for n in names if n not in watched and is_ours(self.root, f"{n}/{_RESULTS}")
        )

    def drop_all_but(self, watched: Collection[str]) -> list[str]:
        """Removes the other studies that were built from `paths`, and returns their names."""
        # The build that follows reports the trouble, and the one after it tries again.
        with contextlib.suppress(EvalreportError, OSError):
            if gone := [*filter(self._came_from_paths, self.others(watched))]:
                check_templates(self.templates)
                return [*write_site(self.root, [], self.templates, drop=gone, assets={}).pruned]
        return []

    def _came_from_paths(self, study: str) -> bool:
        with contextlib.suppress(EvalreportError):
            provenance = load_results(self.root / study / _RESULTS).provenance
            files = (file for path in self.paths for file in (path, path / provenance.file))
            return any(locate(file, self.root).mark == provenance.location for file in files)
        return False
