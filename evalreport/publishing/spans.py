"""Replaces spans of a text, for the masking of cells and of secrets alike."""

from collections.abc import Callable, Iterable

Span = tuple[int, int]


def replaced(text: str, spans: Iterable[Span], stand_in: Callable[[list[str]], str]) -> str:
    """Replaces spans by `stand_in(texts)`, merging those that only spaces or commas separate."""
    runs: list[list[Span]] = []
    for start, end in sorted(spans):
        if not runs or text[runs[-1][-1][1] : start].strip(" ,"):
            runs.append([(start, end)])
        elif start < runs[-1][-1][1]:
            first, last = runs[-1][-1]
            runs[-1][-1] = first, max(last, end)
        else:
            runs[-1].append((start, end))
    for run in reversed(runs):
        stretches = [text[start:end] for start, end in run]
        text = text[: run[0][0]] + stand_in(stretches) + text[run[-1][1] :]
    return text
