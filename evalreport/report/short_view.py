"""What a `Report` shows of itself: the decision, the leaderboard, and what could be wrong."""

from collections.abc import Iterable, Iterator
from html import escape

from evalreport.core.terminal import inert
from evalreport.report import summary
from evalreport.report.view import DatasetView, dataset_views, suite_view
from evalreport.results import Results
from evalreport.results.wording import count

_FOR_MORE = "scores() has them all."
_MOST_MODELS, _MOST_DATASETS, _MOST_READINGS, _MOST_WARNINGS = 12, 5, 4, 8
# Notebooks set tables flush right, and would read text between dollar signs as mathematics.
_LEFT, _NO_MATHS = ' style="text-align:left"', "tex2jax_ignore mathjax_ignore"


def as_text(results: Results) -> str:
    lines = [line for view in _shown(results) for line in _text_of(view, results)]
    lines += ["", *summary.prose(*_overall(results))]
    lines += [line for remark in _remarks(results) for line in ("", *summary.prose(remark))]
    return "\n".join(lines).replace("\n\n\n", "\n\n").strip("\n")


def as_html(results: Results) -> str:
    parts = [part for view in _shown(results) for part in _html_of(view, results)]
    parts += [f"<p>{_safe(text)}</p>" for text in _overall(results)]
    remarks = "".join(f"<li>{_safe(remark)}</li>" for remark in _remarks(results))
    parts += [f"<ul>{remarks}</ul>"] if remarks else []
    return f'<div class="{_NO_MATHS}" style="max-width:52em">{"".join(parts)}</div>'


def _shown(results: Results) -> list[DatasetView]:
    return [*filter(None, [suite_view(results)]), *dataset_views(results)[:_MOST_DATASETS]]


def _text_of(view: DatasetView, results: Results) -> Iterator[str]:
    board, conclusion = _board(view), view.dataset.conclusion
    yield from summary.heading(view.title) if len(results.datasets) > 1 else ()
    yield from summary.prose(conclusion.headline, conclusion.support)
    yield from ("", *summary.prose(f"{board.title}:"))
    yield from (*summary.table(board.rows, numbers=2), *summary.prose(board.left))


def _html_of(view: DatasetView, results: Results) -> Iterator[str]:
    board, conclusion = _board(view), view.dataset.conclusion
    if len(results.datasets) > 1:
        yield f"<h4>{_safe(view.title)}</h4>"
    yield f"<p><strong>{_safe(conclusion.headline)}</strong> {_safe(conclusion.support)}</p>"
    rows = ("".join(f"<td{_LEFT}>{_safe(cell)}</td>" for cell in row) for row in board.rows)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    caption = f'<caption style="text-align:left;caption-side:top">{_safe(board.title)}</caption>'
    yield f'<table style="margin-left:0">{caption}<tbody>{body}</tbody></table>'
    yield f"<p>{_safe(board.left)}</p>" if board.left else ""


def _board(view: DatasetView) -> summary.ShortBoard:
    return summary.short_board(view, view.foremost(_MOST_MODELS), _FOR_MORE)


def _overall(results: Results) -> Iterator[str]:
    """What holds for the study as a whole."""
    if len(results.datasets) > _MOST_DATASETS:
        yield f"And {count(len(results.datasets) - _MOST_DATASETS, 'more dataset')}. {_FOR_MORE}"
    if results.ranking:
        yield f"By ranks: {results.ranking.conclusion.text}"
    if results.gates and not results.failed_gates():
        yield f"{count(len(results.gates), 'gate')} passed."


def _remarks(results: Results) -> Iterator[str]:
    """Failures, warnings, and how the data was read. A place names only what can differ."""
    several = len(results.datasets) > 1

    def placed(kind: str, dataset: str, models: Iterable[str | None], text: str) -> str:
        titles = ", ".join(results.datasets[dataset].spoken(model) for model in models if model)
        place = ": ".join(filter(None, [dataset if several else "", titles]))
        return f"{kind}{f' ({place})' if place else ''}: {text}"

    for gate in results.failed_gates():
        yield placed("Gate failed", gate.dataset, (), results.gate_text(gate))
    warnings, readings = [], []
    for name, dataset in results.datasets.items():
        for key, model in dataset.models.items():
            if model.status == "failed":
                yield placed("Failed", name, [key], model.error or "")
        for finding in sorted(dataset.warnings(), key=lambda finding: not finding.voids):
            text = f"{finding.message} [{finding.code}]"
            warnings.append(
                placed("Void" if finding.voids else "Warning", name, [finding.model], text)
            )
        by_text: dict[str, list[str | None]] = {}
        for reading in dataset.readings:
            by_text.setdefault(reading.text, []).append(reading.model)
        readings += [placed("Read", name, models, text) for text, models in by_text.items()]
    yield from _first(warnings, _MOST_WARNINGS, "more warning", "findings() has them all.")
    yield from _first(readings, _MOST_READINGS, "more reading", "The saved report has them all.")


def _first(lines: list[str], most: int, noun: str, advice: str) -> list[str]:
    return (
        lines
        if len(lines) <= most
        else [*lines[:most], f"And {count(len(lines) - most, noun)}. {advice}"]
    )


def _safe(text: str) -> str:
    return escape(inert(text))
