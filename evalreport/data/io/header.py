"""Tells a header from the titles above it, in text files and workbooks alike."""

from collections.abc import Sequence

from evalreport.tasks.labels import fold

HEAD_ROWS = 100
# A way to read rows, such as a separator or a sheet, and a row's index.
Place = tuple[str, int]


def names_target(cells: Sequence[object], target: str) -> bool:
    """Whether a row names the target among others. A title would stand alone in its row."""
    names = [fold(str(cell)) for cell in cells]
    return fold(target) in names and sum(map(bool, names)) > 1


def widest(options: Sequence[tuple[Place, Sequence[object]]]) -> Place:
    """The first row that spans the table, which gives names to suggest. A few may be empty."""
    filled = {
        place: [at for at, cell in enumerate(cells) if str(cell).strip()]
        for place, cells in options
    }
    fullest = max(filled, key=lambda place: len(filled[place]))
    return next(
        place
        for place, cells in filled.items()
        if place[0] == fullest[0]
        and 2 * len(cells) >= len(filled[fullest])
        and (len(cells) == len(filled[fullest]) or cells[-1:] == filled[fullest][-1:])
    )
