"""Turns a study's stored builds into each dataset's history, with the verdicts of `diff`.

No verdict is stored. Each is made from the two builds that it is shown between, so neither a merge
nor a deleted line can give it to another pair.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

from evalreport.core.cache import Cache
from evalreport.core.hashing import digest
from evalreport.report import hooks
from evalreport.results.builds import StoredBuild
from evalreport.results.changes import ScoreChange
from evalreport.results.history import (
    BuildComparison,
    PastBuild,
    PastScore,
    ScoreHistory,
    ScoreMove,
)
from evalreport.usercode.versions import RESULTS_CODE, environment, own_hash

_MOST_BUILDS = 30
_RECENT = 5


def of_builds(builds: Sequence[StoredBuild], cache: Cache) -> dict[str, dict[str, Any]]:
    """Each dataset's `history`. It is cached, since a test imports SciPy."""
    having = {name: [b for b in builds if name in b.datasets] for name in builds[-1].datasets}
    totals = {name: len(its) for name, its in having.items()}
    shown = {name: _latest(its) for name, its in having.items()}
    used = {build.id: build for its in shown.values() for build in its}
    lines = [build.model_dump_json().encode() for build in used.values()]
    key = digest("history", own_hash(*RESULTS_CODE), environment(), totals, *lines)
    content = cache.get("results", key)
    if content is None:
        tests = _Tests()
        made = {name: _history(name, shown[name], totals[name], tests) for name in shown}
        content = json.dumps({name: made[name].model_dump() for name in made}).encode()
        cache.put("results", key, content)
    return {
        name: {"history": ScoreHistory.model_validate(history)}
        for name, history in json.loads(content).items()
    }


def _latest(builds: Sequence[StoredBuild]) -> Sequence[StoredBuild]:
    """The builds to show. They reach back to the last one's parent, however long a branch was."""
    parents = [place for place, build in enumerate(builds) if build.id == builds[-1].parent]
    return builds[max(min([len(builds) - _MOST_BUILDS, *parents]), 0) :]


@dataclass
class _Tests:
    """Tests each pair of builds once, since all its datasets are adjusted together."""

    _made: dict[tuple[str, str], dict[str, Sequence[ScoreChange]]] = field(default_factory=dict)

    def moves(self, name: str, old: StoredBuild, new: StoredBuild) -> dict[str, ScoreMove]:
        from evalreport.analysis.changes import primary_changes

        if (old.id, new.id) not in self._made:
            self._made[old.id, new.id] = primary_changes(old, new)
        return {change.model: _move(change) for change in self._made[old.id, new.id][name]}


def _move(change: ScoreChange) -> ScoreMove:
    low, high = change.interval or (None, None)
    return ScoreMove(
        difference=change.difference,
        low=low,
        high=high,
        verdict=change.verdict,
        reason=change.reason,
    )


def _history(name: str, builds: Sequence[StoredBuild], total: int, tests: _Tests) -> ScoreHistory:
    def compared(against: int, new: StoredBuild) -> BuildComparison:
        changed = _changed(name, builds[against], new)
        moves = {} if changed else tests.moves(name, builds[against], new)
        return BuildComparison(against=against, changed=changed, moves=moves)

    past, places, present = [], dict[str | None, int](), builds[-1]
    for place, build in enumerate(builds):
        dataset = build.datasets[name]
        scores = {model: PastScore(**dict(score)) for model, score in dataset.models.items()}
        past.append(
            PastBuild(
                label=build.label,
                date=build.time.astimezone(UTC).date().isoformat() if build.id else None,
                evalreport=build.evalreport,
                metric=dataset.metric.title,
                same_metric=dataset.scale == present.datasets[name].scale,
                confidence=dataset.confidence,
                scores=scores,
                step=compared(places.get(build.parent, place - 1), build) if place else None,
            )
        )
        places[build.id] = place
    window = [len(builds) - 1]
    while len(window) <= _RECENT and (step := past[window[0]].step):
        if _changed(name, builds[step.against], present):
            break
        window.insert(0, step.against)
    recent = past[-1].step
    if len(window) > 1:
        recent = compared(window[0], present)
        moves = dict(recent.moves)
        for model in past[-1].scores:
            first = next((at for at in window if _is_sound(past[at].scores.get(model))), window[0])
            if first in window[1:-1] and (move := compared(first, present).moves.get(model)):
                moves[model] = move.with_fields({"against": first})
        recent = recent.with_fields({"moves": moves})
    return ScoreHistory(
        builds=past,
        total=total,
        titles={m: s.title or m for b in builds for m, s in b.datasets[name].models.items()},
        recent=recent,
    )


def _is_sound(score: PastScore | None) -> bool:
    return score is not None and score.value is not None and not score.void


def _changed(name: str, old: StoredBuild, new: StoredBuild) -> list[str]:
    was, now = old.datasets[name], new.datasets[name]
    changed = now.differences(was)
    if was.positive and now.positive and was.positive != now.positive:
        changed = ["positive" if what == "data" else what for what in changed]
    return changed + ["evalreport"] * (old.evalreport != new.evalreport)


PARTS = [hooks.OVER_BUILDS.answered_by(of_builds)]
