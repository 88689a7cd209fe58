"""Which studies of a site `serve` put there, and dropping those whose files have gone."""

import contextlib
import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from evalreport.cache import user_cache
from evalreport.errors import EvalreportError
from evalreport.hashing import digest
from evalreport.report.site import write_site
from evalreport.report.site.ownership import SiteFolder
from evalreport.report.site.pages import check_templates
from evalreport.report.site.stamps import is_ours
from evalreport.report.site.writing import change, locked

_RESULTS = "results.json"


class Ledger:
    """The studies that serving `paths` has written to the site at `root`, now or on another day.

    A site may be shared with other builds, so a study is ours to drop only while it has the results
    that we gave it. The ledger is kept in the user's cache, since a site gets published.
    """

    def __init__(self, paths: Sequence[Path], root: Path, templates: Path | None) -> None:
        self._root, self._templates, self._cache = root, templates, user_cache()
        self._key = digest("served", os.path.realpath(root), sorted(map(os.path.realpath, paths)))
        self._served: dict[str, str] = json.loads(self._cache.get("outputs", self._key) or "{}")

    def others(self, watched: Collection[str]) -> list[str]:
        """The site's studies that are not watched."""
        names = (file.parent.name for file in self._root.glob(f"*/{_RESULTS}"))
        return sorted(
            n for n in names if n not in watched and is_ours(self._root, f"{n}/{_RESULTS}")
        )

    def enter(self, studies: Collection[str]) -> None:
        """Notes that a build has just written these."""
        self._served |= {name: mark for name in studies if (mark := self._mark(name))}
        self._save()

    def drop_all_but(self, watched: Collection[str]) -> list[str]:
        """Removes our other studies from the site and its index, and returns their names."""
        left = sorted(self._served.keys() - set(watched))
        if not left:
            return []
        dropped = []
        # The build that follows reports the trouble, and the one after it tries again.
        with contextlib.suppress(EvalreportError, OSError):
            check_templates(self._templates)
            with locked(self._root):
                for name in left:
                    if self._mark(name) == self._served[name] and self._remove(name):
                        dropped.append(name)
                    del self._served[name]
            self._save()
            if dropped:
                write_site(self._root, [], self._templates, assets={})
        return dropped

    def _remove(self, study: str) -> bool:
        """Deletes the study's files, but none that was added or edited, and none behind a link."""
        site = SiteFolder(self._root)
        if not site.entries().get(study):
            return False
        ours = [path for path in site.files(study) if is_ours(self._root, path)]
        # The results go last, so that an interrupted removal can be resumed.
        change(self._root, {}, sorted(ours, key=lambda path: path.endswith(f"/{_RESULTS}")))
        return True

    def _mark(self, study: str) -> str | None:
        try:
            return digest((self._root / study / _RESULTS).read_bytes())
        except OSError:
            return None

    def _save(self) -> None:
        self._cache.put("outputs", self._key, json.dumps(self._served).encode())
