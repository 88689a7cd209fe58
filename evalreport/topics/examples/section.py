"""Examples: a model's worst rows, and the rows on which two models differ."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from evalreport.report.blocks import Blocks, Details, Paragraph, Styled, Subheading
from evalreport.report.figures import Cell, Table
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results.examples import ExampleAnswer, Examples, Flips, ModelExamples
from evalreport.results.rounding import number
from evalreport.results.wording import count, percent
from evalreport.topics.examples.answers import Speller, has_answer, in_words

# Longer cells are set as paragraphs.
_SHORT = 24


class _Column(NamedTuple):
    head: str
    cells: Sequence[Cell | str]
    prose: bool = True


def of_model(view: DatasetView, model: str) -> Blocks:
    examples = view.dataset.examples
    if examples is None or (own := examples.models.get(model)) is None:
        return
    if not own.worst:
        yield Paragraph(f"It makes no mistake on {_tested(examples)}, so none is shown.", "lead")
        return
    yield _notice(view, examples)
    yield Subheading(own.grading.worst)
    yield Paragraph(_choice(examples, own))
    speller = Speller.of(own.grading, (answer.mark for answer in own.worst))
    columns = _about(examples, own.worst, speller)
    if any(map(has_answer, own.worst)):
        columns.append(_answers("Answer", own.worst, speller))
    if not own.grading.words:
        marks = [speller.mark(answer.mark) for answer in own.worst]
        columns.append(_Column(own.grading.title, marks, prose=False))
    if title := own.grading.confidence:
        sure = [number(answer.confidence, 3) for answer in own.worst]
        columns.append(_Column(title, sure, prose=False))
    yield _table(examples, columns)


def of_dataset(view: DatasetView) -> Blocks:
    if (examples := view.dataset.examples) is None or not examples.models:
        return
    yield _notice(view, examples)
    text = f"Each card has its model's worst {examples.unit}s."
    if examples.pairs:
        text += (
            f" Here are the {examples.unit}s on which two models differ, of {_tested(examples)}. "
            "For whether one model is better, go by Comparisons."
        )
    if view.dataset.weights:
        text += " Counts take no account of the weights."
    yield Paragraph(text)
    pairs = [_pair(view, examples, pair) for pair in examples.pairs]
    shown = 3 if view.crowded else len(pairs)
    yield from pairs[:shown]
    yield Details(count(len(pairs[shown:]), "more pair"), pairs[shown:])
    if left_out := examples.pairs_left_out:
        yield Paragraph(f"Left out for length: {count(left_out, 'declared pair')}.", "small")


def _tested(examples: Examples) -> str:
    return f"the {count(examples.tested, examples.unit)} tested"


def _notice(view: DatasetView, examples: Examples) -> Paragraph:
    text = " The study asks for them with “examples”."
    if view.dataset.split.repeats > 1:
        text += " Answers are from the first repeat."
    if (items := view.dataset.items) and any(
        model.samples > 1 or model.runs > 1 for model in items.models.values()
    ):
        text += " A mark is over all of an item's samples, and any answer is the worst one's."
    if examples.tracked:
        tracked = count(len(examples.tracked), examples.unit)
        text += f" results.json also has the ids of {tracked}, with how each model did on each."
    return Paragraph([Styled("This report publishes rows of the data.", "strong"), text], "lead")


def _choice(examples: Examples, own: ModelExamples) -> str:
    """How many rows there were to choose from, and how these were chosen."""
    grading, shown = own.grading, len(own.worst)
    if grading.words:
        share = percent(own.imperfect / examples.tested)
        text = f"Of {_tested(examples)}, {own.imperfect:,} ({share}) "
        text += f"{'is' if own.imperfect == 1 else 'are'} {grading.words[1]}"
        text += (
            f", and {shown:,} of those {'is' if shown == 1 else 'are'} shown."
            if shown < own.imperfect
            else "."
        )
    else:
        text = f"The worst {shown:,} of {_tested(examples)}."
        if len(examples.models) > 1 and len({answer.mark for answer in own.worst}) < shown:
            text += " Among equals, those on which the other models do best come first."
    if own.unmatched:
        text += f" Answers that match no class come first: it has {own.unmatched:,}."
    rest = "Then come" if own.unmatched else "First come"
    if shown > 1 and grading.words and not all(answer.unmatched for answer in own.worst):
        if grading.confidence:
            text += f" {rest} those with the highest {grading.confidence.lower()} for the answer."
        elif len(examples.models) > 1:
            text += f" {rest} those on which the other models do best."
    return text


def _pair(view: DatasetView, examples: Examples, pair: Flips) -> Details | Paragraph:
    a, b, grading = view.label(pair.a), view.label(pair.b), pair.grading
    measure = "" if grading.is_like(examples.models[pair.a].grading) else f", on {grading.title}"
    if not pair.better + pair.worse:
        return Paragraph(f"{a} and {b} do equally well on every {examples.unit}{measure}.", "small")
    speller = Speller.of(grading, (x.mark for both in (*pair.gains, *pair.losses) for x in both))
    blocks: list[Paragraph | Table] = []
    for winner, total, rows in ((a, pair.better, pair.gains), (b, pair.worse, pair.losses)):
        if not rows:
            continue
        title = f"Only {winner} is {grading.words[0]}" if grading.words else f"{winner} does better"
        title += f": {count(total, examples.unit)}"
        if len(rows) < total:
            title += f", of which the {'first' if grading.words else 'clearest'} {len(rows):,}"
        sides = list(zip(*rows, strict=True))
        columns = _about(examples, sides[0], speller)
        # With no answers, passes and failures would only repeat the title.
        if not grading.words or any(map(has_answer, (*sides[0], *sides[1]))):
            columns += [_side(a, sides[0], speller), _side(b, sides[1], speller)]
        blocks += [Paragraph(title, "figure-title"), _table(examples, columns)]
    summary = (
        f"{a} against {b}{measure}: better on {count(pair.better, examples.unit)}, "
        f"worse on {pair.worse:,}"
    )
    return Details(summary, blocks)


def _about(examples: Examples, answers: Sequence[ExampleAnswer], speller: Speller) -> list[_Column]:
    """The columns that say which rows these are."""
    rows = [examples.rows[answer.row] for answer in answers]
    columns = [_Column(examples.id_column or "Row", [row.id for row in rows])]
    for at, name in enumerate(examples.columns):
        columns.append(_Column(name, [Cell(row.cells[at], style="verbatim") for row in rows]))
    truths = [row.truth for row in rows]
    if any(truth is not None for truth in truths):
        columns.append(_Column("Actual", [*map(speller.value, truths)], in_words(truths)))
    return columns


def _answers(head: str, answers: Sequence[ExampleAnswer], speller: Speller) -> _Column:
    return _Column(head, [*map(speller.answer, answers)], in_words(a.prediction for a in answers))


def _side(model: str, answers: Sequence[ExampleAnswer], speller: Speller) -> _Column:
    """One model of a pair: its answers over their marks, or the marks alone."""
    marks, grading = [speller.mark(answer.mark) for answer in answers], speller.grading
    if not any(map(has_answer, answers)):
        return _Column(model, marks, bool(grading.words))
    column = _answers(model, answers, speller)
    if grading.words:
        return column
    cells = [
        replace(speller.answer(answer), detail=f"{grading.title}: {mark}")
        for answer, mark in zip(answers, marks, strict=True)
    ]
    return column._replace(cells=cells)


def _table(examples: Examples, columns: Sequence[_Column]) -> Table:
    rows = [[*map(_fitted, row)] for row in zip(*(c.cells for c in columns), strict=True)]
    texts = [cell.text for row in rows for cell in row if isinstance(cell, Cell)]
    notes = [] if examples.id_column else ["A row goes by its position in the data, from 0."]
    # Cutting also takes the spaces beside the mark.
    if any("…" in text and len(text) > examples.characters // 2 for text in texts):
        notes.append(f"Cells past {examples.characters} characters are cut in the middle, at “…”.")
    prose = [at for at, column in enumerate(columns) if at and column.prose]
    return Table([column.head for column in columns], rows, prose, notes)


def _fitted(cell: Cell | str) -> Cell | str:
    """A long text gets the room that a paragraph needs."""
    if isinstance(cell, Cell) and cell.style == "verbatim" and len(cell.text) > _SHORT:
        return replace(cell, style="verbatim passage")
    return cell


PARTS = [
    DatasetSection("examples", "Examples", of_dataset, after="external"),
    CardSection("examples", "Examples", of_model, after="mistakes"),
]
