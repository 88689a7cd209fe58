"""One text for like datasets: what holds for all of them is said once, and the rest by name."""

from collections.abc import Iterator, Mapping, Sequence

from evalreport.report.prose import listed

# Sentences by the title of the dataset that they are true of. Each opens with a common word, and
# not a name, so that a phrase can be put before it.
ByDataset = Mapping[str, Sequence[str]]
# More datasets than this are counted, and not named.
MOST_NAMED = 12


def introductions(texts: ByDataset) -> Iterator[str]:
    """Each dataset's text in turn, and then what all of them say after their first sentence."""
    rest = next(iter(texts.values()))[1:]
    common = [s for s in rest if len(texts) > 1 and all(s in text[1:] for text in texts.values())]
    for text in texts.values():
        yield from (sentence for sentence in text if sentence not in common)
    yield from (_after("In each", sentence) for sentence in common)


def merged(texts: ByDataset) -> Iterator[str]:
    """Every sentence once. One that is not true of all the datasets says which it is true of."""
    if len(texts) == 1:
        yield from next(iter(texts.values()))
        return
    order: list[str] = []
    for text in texts.values():
        for i, sentence in enumerate(text):
            if sentence not in order:
                later = [order.index(other) for other in text[i + 1 :] if other in order]
                order.insert(min(later, default=len(order)), sentence)
    for sentence in order:
        holding = [f"“{title}”" for title, text in texts.items() if sentence in text]
        others = [f"“{title}”" for title, text in texts.items() if sentence not in text]
        if not others:
            yield sentence
        elif min(len(holding), len(others)) > MOST_NAMED:
            yield _after(f"On {len(holding)} of them", sentence)
        elif len(holding) > len(others) + 1 or len(holding) > MOST_NAMED:
            yield _after(f"On all but {listed(others)}", sentence)
        else:
            yield _after(f"On {listed(holding)}", sentence)


def _after(phrase: str, sentence: str) -> str:
    return f"{phrase}, {sentence[:1].lower()}{sentence[1:]}"
