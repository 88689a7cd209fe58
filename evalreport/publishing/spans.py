"""Stretches of a text, and the text without them."""

from collections.abc import Callable, Iterable

Span = tuple[int, int]


def replaced(text: str, spans: Iterable[Span], stand_in: Callable[[int], str]) -> str:
    """The text with a stand-in for each run of so many spans that only spaces or commas part."""
    runs: list[tuple[int, int, int]] = []
    for start, end in sorted(spans):
        if runs and not text[runs[-1][1] : start].strip(" ,"):
            first, last, count = runs.pop()
            runs.append((first, max(last, end), count + (start >= last)))
        else:
            runs.append((start, end, 1))
    for start, end, count in reversed(runs):
        text = text[:start] + stand_in(count) + text[end:]
    return text
