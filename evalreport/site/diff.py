"""The changes between two builds, as Markdown for a pull request."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from evalreport import topics
from evalreport.report import gfm, hooks, verdicts
from evalreport.report.formats import and_more, level
from evalreport.results.base import SUITE
from evalreport.results.changes import DatasetChanges, ScoreChange, StudyChanges
from evalreport.results.gates import Gate
from evalreport.results.rounding import decimals, dwarfed, number, with_interval
from evalreport.results.scores import Verdict
from evalreport.results.wording import count, joined, shorten

# GitHub takes 65,536 characters in a comment.
MOST_CHARACTERS = 60_000
_OURS = "evalreport"
_MOST_LISTED = 20
_LONGEST_LINE = 400
_STANDING: dict[Verdict, str] = {
    "better": "beats",
    "worse": "loses to",
    "equivalent": "is equivalent to",
    "inconclusive": "cannot be told from",
}


def render_diff(studies: Sequence[StudyChanges]) -> str:
    blocks, length = ["## Evaluation changes", _headline(studies), _upgrade(studies)], 0
    # Failed gates and worse scores come first, so that truncation cannot hide them.
    changed = sorted(filter(None, studies), key=lambda study: not _is_bad(study))
    same = [study.name for study in studies if changed and not study]
    unchanged = [gfm.escape(f"Unchanged: {joined(same, 'studies')}.")] if same else []
    for block in chain(
        *map(_study, changed), unchanged, topics.gather(hooks.DIFF_APPENDIX, changed)
    ):
        length = length + len(block) + 2
        if length > MOST_CHARACTERS:
            return gfm.document([*blocks, "The rest is cut for length. See the reports."])
        blocks.append(block)
    return gfm.document(blocks)


def _primary(study: StudyChanges) -> list[ScoreChange]:
    return [score for dataset in study.datasets for score in dataset.scores if score.primary]


def _tally(label: str, datasets: Iterable[DatasetChanges]) -> str:
    """A sentence that counts the verdicts on these datasets' primary scores, or ""."""
    verdicts = Counter(s.verdict for dataset in datasets for s in dataset.scores if s.primary)
    tally = [f"{verdicts[verdict]:,} {verdict}" for verdict in _STANDING if verdicts[verdict]]
    return f"{label}: {', '.join(tally)}." if tally else ""


def _failed(study: StudyChanges) -> int:
    return sum(now is not None and not now.passed for _, now in study.gates)


def _is_bad(study: StudyChanges) -> bool:
    return bool(_failed(study)) or any(score.verdict == "worse" for score in _primary(study))


def _headline(studies: Sequence[StudyChanges]) -> str:
    if not any(studies):
        return f"No change in {count(len(studies), 'study', 'studies')}."
    sentences = []
    failed = sum(map(_failed, studies))
    if failed:
        sentences.append(f"**{count(failed, 'gate')} {'fails' if failed == 1 else 'fail'}.**")
    changed = [dataset for study in studies for dataset in study.datasets]
    datasets = [dataset for dataset in changed if dataset.name != SUITE]
    sentences.append(_tally("Suite scores", (d for d in changed if d.name == SUITE)))
    sentences.append(_tally("Primary scores", datasets))
    apart = sum(bool(dataset.differing) for dataset in datasets)
    if apart:
        sentences.append(f"{count(apart, 'dataset')} cannot be compared.")
    return " ".join(filter(None, sentences))


def _upgrade(studies: Sequence[StudyChanges]) -> str:
    """Says so if evalreport's version differs. It stands at the top, where nothing is cut."""
    pairs = sorted({study.versions[_OURS] for study in studies if _OURS in study.versions})
    if not pairs:
        return ""
    versions = ", ".join(f"{was} → {now}" for was, now in pairs)
    doubt = " A change may come from that, and not from the study." if any(studies) else ""
    return _text(f"The version of evalreport differs between the builds: {versions}.{doubt}")


def _text(text: str) -> str:
    return gfm.escape(shorten(text, _LONGEST_LINE))


def _listed(items: Sequence[str]) -> str:
    return gfm.bullets([*items[:_MOST_LISTED], *and_more(len(items) - _MOST_LISTED)])


def _place(dataset: str) -> str:
    return "the suite" if dataset == SUITE else dataset


def _heading(name: str, presence: str) -> str:
    return gfm.escape(_place(name).capitalize() if name == SUITE else name) + (
        "" if presence == "kept" else f" ({presence})"
    )


def _study(study: StudyChanges) -> Iterator[str]:
    yield f"### {_heading(study.name, study.presence)}"
    yield _listed([_gate(*pair) for pair in study.gates])
    yield _text(study.ranking)
    for dataset in study.datasets:
        yield f"#### {_heading(dataset.name, dataset.presence)}"
        yield from _dataset(dataset)
    others = {name: pair for name, pair in study.versions.items() if name != _OURS}
    versions = [f"{name} {was} → {now}" for name, (was, now) in others.items()]
    if versions:
        yield _text(f"Versions changed: {', '.join(versions)}.")


def _gate(was: Gate | None, now: Gate | None) -> str:
    if now is None:
        assert was is not None
        return f"**Gate removed** ({gfm.escape(_place(was.dataset))}): {_text(was.message)}"
    state = "passes" if now.passed else "fails"
    event = f"still {state}" if was and was.passed == now.passed else f"now {state}"
    label = f"Gate {event}" if was else f"New gate {state}"
    return f"**{label}** ({gfm.escape(_place(now.dataset))}): {_text(now.message)}"


def _dataset(dataset: DatasetChanges) -> Iterator[str]:
    if dataset.differing:
        yield (
            f"The {' and the '.join(dataset.differing)} differ between the builds, so their "
            "scores are not comparable, and there is no verdict."
        )
    yield _scores(dataset, [score for score in dataset.scores if score.primary])
    others = [score for score in dataset.scores if not score.primary]
    if others and not dataset.differing:
        fallen = sum(score.verdict == "worse" for score in others)
        summary = count(len(others), "other score") + (f", {fallen:,} worse" if fallen else "")
        others.sort(key=lambda score: score.verdict != "worse")
        yield f"<details><summary>{summary}</summary>\n\n{_scores(dataset, others)}\n\n</details>"
    methods = dict.fromkeys(score.method for score in dataset.scores if score.method)
    if methods:
        yield gfm.escape(
            f"Paired on the same {dataset.test_rows}: {'; '.join(methods)}. Intervals and verdicts "
            "allow for the number of changes."
        )
    yield from topics.ask(hooks.DIFF_SUMMARY, dataset)
    yield _listed(list(_events(dataset)))
    if dataset.conclusion:
        yield f"**Now:** {_text(dataset.conclusion)}"


def _events(dataset: DatasetChanges) -> Iterator[str]:
    yield from map(_text, dataset.remarks)
    for event, finding in dataset.findings:
        severity = finding.severity
        label = f"{severity} gone" if event == "gone" else f"{event} {severity}"
        where = f" for {gfm.escape(finding.model)}" if finding.model else ""
        message = f": {_text(finding.message)}" if (event, severity) == ("new", "warning") else "."
        yield f"{label.capitalize()}{where}, {gfm.code(finding.code)}{message}"
    for was, pair in dataset.verdicts:
        now = f"now {_STANDING[pair.verdict]}" if pair.tested else "is now untested against"
        text = f"Verdict on {pair.metric}: {pair.a} {now} {pair.b} (before: {_STANDING[was]})."
        # Old results may lack the adjusted interval, and the unadjusted one can contradict the
        # verdict.
        if pair.interval and (pair.p_adjusted == pair.p or pair.low_adjusted is not None):
            gap = verdicts.difference_text(pair, verdicts.places_for([pair]))
            text += f" The difference is {gap}."
        yield _text(text)


def _scores(dataset: DatasetChanges, scores: Sequence[ScoreChange]) -> str:
    if not scores:
        return ""
    columns = ["Model", "Metric", "Old", "New", f"Change ({level(dataset.confidence)})", "Verdict"]
    width = 4 if dataset.differing else 6
    rows = [_row(score)[:width] for score in scores[:_MOST_LISTED]]
    notes = [
        *dict.fromkeys(
            f"{s.model}, {s.info.title}: {s.reason}" for s in scores[:_MOST_LISTED] if s.reason
        )
    ]
    notes += and_more(len(scores) - _MOST_LISTED)
    table = gfm.table(columns[:width], rows, numbers=(2, 3, 4))
    return "\n\n".join(filter(None, [table, _text(" ".join(notes))]))


def _row(score: ScoreChange) -> list[str]:
    low, high = score.interval or (None, None)
    change = with_interval(score.difference, low, high, signed=True, places=score.places)
    if score.info.ideal is not None and score.difference is not None:
        change += f" in distance from {score.info.ideal:g}"
    return [
        f"{score.model} (void)" if score.void else score.model,
        shorten(score.info.title, 60),
        *(_score(value, score.places) for value in (score.old, score.new)),
        change,
        score.verdict or "not tested",
    ]


def _score(value: float | None, places: int) -> str:
    """A score to its row's decimals, unless it is on so small a scale that they would erase it."""
    return number(value, decimals(value) if dwarfed(value, None, None, places) else places)
