"""Renders a site's files, reusing cached pages and charts and drawing the rest in parallel."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from evalreport.core.cache import Cache, user_cache
from evalreport.core.hashing import digest
from evalreport.core.limits import memory_limit
from evalreport.execution.pool import Pool
from evalreport.report.charts.drawing import VEGA_LITE, Drawing, draw_chart, warm_up_drawing
from evalreport.report.charts.kinds import Chart
from evalreport.results import Results
from evalreport.site.interactive import render_assets
from evalreport.site.pages import StudyPages
from evalreport.site.templating import TEMPLATES, CompiledTemplates, our_environment
from evalreport.usercode.versions import PAGES_CODE, hash_files, own_hash, version

_LIBRARIES = ("vl-convert-python", "jinja2", "markdown-it-py")
_CHARTS_PER_WRITE = 50


@dataclass
class Renderer:
    """Renders pages and their charts, each at most once.

    vl-convert reserves tens of gigabytes of virtual memory, and aborts if a memory `limit` forbids
    that. Then `undrawn` is set, and pages show tables in place of charts.
    """

    pool: Pool
    cache: Cache
    templates: Path | None
    limit: str | None = field(default_factory=memory_limit)
    undrawn: bool = False
    _drawn: dict[Chart, Drawing] = field(default_factory=dict)
    _begun: dict[str, StudyPages] = field(default_factory=dict)

    def __post_init__(self) -> None:
        folder = self._user_cache.folder
        compiled = CompiledTemplates(folder / "templates", self._key()) if folder else None
        our_environment().bytecode_cache = compiled

    def head_start(self) -> None:
        """Warms up the chart renderer on a second core while the first imports the estimators."""
        if not self.limit:
            assets = [] if self._cached_assets else [render_assets]
            self.pool.head_start(warm_up_drawing, *assets)

    def second_start(self) -> None:
        """Warms up another renderer, on the core that the first has left, while the fits begin."""
        if not self.limit:
            self.pool.relieve(warm_up_drawing)

    def first(self, studies: Sequence[Results], paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yields each of `paths` that is a study's page, with its text, drawing only its charts."""
        by_name = {results.study: results for results in studies}
        for path in paths:
            name = path.partition("/")[0]
            if name in by_name:
                pages = self._begun[name] = self._study_pages(by_name[name])
                if path in pages:
                    yield path, pages.one(path, self.draw)

    def pages(self, results: Results) -> Mapping[str, str]:
        """The text of each of a study's pages, by its path in the site."""
        # One entry for each study, so that editing its text does not grow the cache.
        entry, key = (
            digest("study", results.study),
            self._key(self._templates_hash, results.to_json()),
        )
        cached = None if self.templates else _get(self.cache, entry)
        if cached and cached["key"] == key:
            self.cache.touch("charts", cached["charts"].split())
            return {path: text for path, text in cached.items() if "/" in path}
        used: list[Chart] = []

        def draw(charts: Iterable[Chart]) -> Mapping[Chart, Drawing]:
            used.extend(dict.fromkeys(charts))
            return self.draw(used)

        pages = self._study_pages(results).whole(draw)
        if self.cache and not self.templates and all(chart in self._drawn for chart in used):
            charts = " ".join(map(self._chart_key, used))
            _put(self.cache, entry, {"key": key, "charts": charts, **pages})
        return pages

    def assets(self) -> Mapping[str, str]:
        """The files that all studies share, by their path in the site."""
        if self._cached_assets:
            return self._cached_assets
        if self.undrawn and not self._drawn:
            return {}
        # Bundling holds the GIL for seconds, which in this process would delay Ctrl-C.
        assets = (self.pool.attempt if self.limit else self.pool.call_apart)(render_assets)
        if assets:
            _put(self._user_cache, _assets_key(), assets)
        return assets or {}

    def draw(self, charts: Iterable[Chart]) -> Mapping[Chart, Drawing]:
        """The drawings of these charts, and of all that were asked for before."""
        wanted = {self._chart_key(chart): chart for chart in charts if chart not in self._drawn}
        for key, content in self.cache.get_many("charts", wanted):
            self._drawn[wanted.pop(key)] = Drawing(*json.loads(content))
        if not wanted:
            return self._drawn
        unsaved: dict[str, bytes] = {}
        try:
            for chart, drawing in self._draw_anew([*wanted.values()]):
                self._drawn[chart] = drawing
                unsaved[self._chart_key(chart)] = json.dumps([drawing.svg, drawing.spec]).encode()
                if len(unsaved) == _CHARTS_PER_WRITE:
                    self.cache.put_many("charts", unsaved)
                    unsaved.clear()
        finally:
            # An interrupted build keeps what it has drawn.
            self.cache.put_many("charts", unsaved)
        return self._drawn

    def _study_pages(self, results: Results) -> StudyPages:
        return self._begun.pop(results.study, None) or StudyPages(results, self.templates)

    def _draw_anew(self, charts: Sequence[Chart]) -> Iterable[tuple[Chart, Drawing]]:
        if not self.limit:
            return self.pool.map(draw_chart, charts, warm_up_drawing)
        drawings = None if self.undrawn else self.pool.attempt(_draw_all, charts)
        self.undrawn = drawings is None
        return zip(charts, drawings or (), strict=False)

    @cached_property
    def _user_cache(self) -> Cache:
        """The per-user cache, shared by all projects. Disabled if the project's cache is."""
        return user_cache() if self.cache else self.cache

    @cached_property
    def _cached_assets(self) -> dict[str, str] | None:
        return _get(self._user_cache, _assets_key())

    @cached_property
    def _templates_hash(self) -> str:
        return hash_files(TEMPLATES, "**/*.*")

    @cached_property
    def _code_hash(self) -> str:
        return digest(own_hash(*PAGES_CODE), [*map(version, _LIBRARIES)])

    def _key(self, *parts: str) -> str:
        return digest(self._code_hash, *parts)

    def _chart_key(self, chart: Chart) -> str:
        return self._key(chart.key)


def _assets_key() -> str:
    return digest(own_hash("site/interactive"), version("vl-convert-python"), VEGA_LITE)


def _get(cache: Cache, entry: str) -> dict[str, str] | None:
    content = cache.get("pages", entry)
    return None if content is None else dict(json.loads(content))


def _put(cache: Cache, entry: str, texts: Mapping[str, str]) -> None:
    cache.put("pages", entry, json.dumps(texts).encode())


def _draw_all(charts: Sequence[Chart]) -> list[Drawing]:
    return [*map(draw_chart, charts)]
