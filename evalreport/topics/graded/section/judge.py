"""Whether a judge can be trusted: its agreement with gold labels, its bias, and what to label."""

from collections.abc import Iterable, Iterator, Mapping

from evalreport.report import verdicts
from evalreport.report.blocks import Blocks, Paragraph
from evalreport.report.figures import Cell, Fold, Table, TableColumn, folded, introduced
from evalreport.report.formats import score_span
from evalreport.report.scores import score_cell
from evalreport.report.view import DatasetView
from evalreport.results.graded import Judge, JudgedModel, Measured
from evalreport.results.rounding import at_most, decimals, number, with_interval
from evalreport.results.wording import count, joined, range_text

_MOST_IN_VIEW = 10


def judges(view: DatasetView) -> Mapping[str, Judge]:
    return view.dataset.items.judges if view.dataset.items else {}


def _unrandom(view: DatasetView, judge: Judge, *, void: bool) -> list[str]:
    """The models whose labels differ from the rest: those that this voids, or else the others."""
    return [
        name
        for finding in view.dataset.findings
        if (finding.code, finding.columns) == ("unrandom-labels", [judge.gold])
        and void == bool(finding.voids and not finding.muted)
        for name in finding.named
    ]


def _known(view: DatasetView) -> Iterator[tuple[str, Judge]]:
    """Each metric's judge, without what void labels seem to show of it."""
    for metric, judge in judges(view).items():
        void = {name: judge.models[name] for name in _unrandom(view, judge, void=True)}
        bare = {name: JudgedModel(labels=m.labels, raw=m.raw) for name, m in void.items()}
        yield metric, judge.model_copy(update={"models": judge.models | bare})


def by_judge(view: DatasetView) -> str:
    """What opens a sentence that counts items by grades which the primary score corrects."""
    return "By the judge, " if view.dataset.primary_metric in judges(view) else ""


def trust(view: DatasetView) -> Blocks:
    """The first corrected metric in a sentence and a table. Any other is folded."""
    for index, (metric, judge) in enumerate(_known(view)):
        lead, table = _answer(view, metric, judge), _table(view, metric, judge)
        blocks = [*introduced(lead, [table]), Paragraph(_to_settle(view, metric, judge))]
        yield from [folded(table.title, blocks)] if index else blocks
    if judges(view):
        yield Paragraph(_uncorrected(view), "small")


def glance(view: DatasetView) -> str:
    for metric, judge in _known(view):
        corrected = "The scores are corrected." if _sound(view, metric, judge) else ""
        sentences = _verdict(view, metric, judge), corrected, _void(view, judge)
        return " ".join(filter(None, sentences))
    return ""


def _sound(view: DatasetView, metric: str, judge: Judge) -> list[str]:
    """The models that have a corrected score, from labels that are not void."""
    void = _unrandom(view, judge, void=True)
    scored = (name for name in judge.models if view.internal.scores(name)[metric].value is not None)
    return [name for name in scored if name not in void]


def _listed(view: DatasetView, models: Iterable[str]) -> str:
    return joined([*map(view.label, models)], "models")


def _void(view: DatasetView, judge: Judge) -> str:
    if not (void := _unrandom(view, judge, void=True)):
        return ""
    return (
        f"The labels of {_listed(view, void)} are not a random sample, so they cannot show how far "
        "the judge is off, or correct it."
    )


def _verdict(view: DatasetView, metric: str, judge: Judge) -> str:
    """The sentence on the judge's bias, limited to the models and the terms on which it holds."""
    if not (sound := _sound(view, metric, judge)):
        return ""
    text, terms = _bias(view, metric, judge), []
    if len(sound) < len(judge.models):
        terms.append(f"going by {_listed(view, sound)} alone")
    if _unrandom(view, judge, void=False):
        terms.append("if the labels are as good as random")
    if terms:
        text = f"{', and '.join(terms)}, {text[0].lower()}{text[1:]}"
    return text[0].upper() + text[1:]


def _are_judges(judge: Judge) -> bool:
    """Whether the models are several judges, and not answers that one judge grades."""
    return judge.shared and len(judge.models) > 1


def _answer(view: DatasetView, metric: str, judge: Judge) -> str:
    if not _sound(view, metric, judge):
        return _void(view, judge)
    sentences = [_verdict(view, metric, judge), _agreement(judge)]
    if _are_judges(judge):
        sentences.append(
            "The models judge the same answers, so their corrected scores estimate one thing: "
            "tell them apart by this table."
        )
    else:
        sentences += [_other_leader(view, metric, judge), "The scores on this page are corrected."]
    return " ".join(filter(None, [*sentences, _void(view, judge)]))


def _bias(view: DatasetView, metric: str, judge: Judge) -> str:
    """Whom the judge is shown to flatter or wrong, or else how far it may be off."""
    biases = {name: model.bias for name, model in judge.models.items() if model.bias}
    if not biases:
        return "The judge's grades and the gold labels are on different scales."
    limits = {n: (b.low, b.high) for n, b in biases.items() if None not in (b.low, b.high)}
    ends = {name: (low or 0, high or 0) for name, (low, high) in limits.items()}
    shown = [name for name, (low, high) in ends.items() if low > 0 or high < 0]
    if not ends:
        return "The gold labels vary too little to say how far the judge may be off."
    if not shown:
        most = at_most(max(abs(end) for pair in ends.values() for end in pair))
        if _are_judges(judge):
            return f"No judge is shown to be biased, but one may be off by up to {most}."
        return f"The judge is not shown to be biased, but may be off by up to {most}."
    shown.sort(key=lambda name: -abs(biases[name].value or 0))
    sign, clauses = view.dataset.metrics[metric].sign, []
    for verb, adjective, side in (("flatters", "kind", sign), ("is too hard on", "hard", -sign)):
        names = [name for name in shown if side * (biases[name].value or 0) > 0]
        if names:
            size = number(abs(biases[names[0]].value or 0), _places(biases))
            by = f" by {size}" if len(names) == 1 else f", by up to {size}"
            listed = _listed(view, names)
            are = f"{listed} {'is' if len(names) == 1 else 'are'} too {adjective}"
            clauses.append(f"{are}{by}" if _are_judges(judge) else f"{verb} {listed}{by}")
    if _are_judges(judge):
        return f"Not every judge can be taken at its word: {', and '.join(clauses)}."
    return f"The judge cannot be taken at its word: it {', and '.join(clauses)}."


def _agreement(judge: Judge) -> str:
    models, several = judge.models, _are_judges(judge)
    shares = [model.agreement.value or 0 for model in models.values() if model.agreement]
    if shares:
        span = range_text(_percent(min(shares)), _percent(max(shares)))
        return f"{'They agree' if several else 'It agrees'} with {span} of the gold labels."
    values = [model.correlation.value or 0 for model in models.values() if model.correlation]
    if not values:
        return ""
    span = range_text(number(min(values), 2), number(max(values), 2))
    return f"{'Their' if several else 'Its'} correlation with the gold labels is {span}."


def _percent(share: float) -> str:
    """A whole percentage, which is 100% only if the share is all."""
    return f"{min(share, 0.99) if share < 1 else share:.0%}"


def _other_leader(view: DatasetView, metric: str, judge: Judge) -> str:
    """A sentence on the model that the judge alone puts first, if the correction does not."""
    sign, scores = view.dataset.metrics[metric].sign, {}
    for name in _sound(view, metric, judge):
        scores[name] = sign * (view.internal.scores(name)[metric].value or 0)
    first = max(scores, key=lambda name: (sign * (judge.models[name].raw.value or 0), scores[name]))
    if scores[first] == max(scores.values()):
        return ""
    return f"By its grades alone, {view.label(first)} would lead."


def _places(column: Mapping[str, Measured]) -> int:
    return min(decimals(cell.value, cell.low, cell.high) for cell in column.values())


def _table(view: DatasetView, metric: str, judge: Judge) -> Table:
    models = {name: judge.models[name] for name in view.leaderboard if name in judge.models}
    places = view.internal.places(metric)

    def column(head: Cell | str, field: str, places: int | None = None) -> TableColumn | None:
        cells: dict[str, Measured] = {
            name: getattr(model, field) for name, model in models.items() if getattr(model, field)
        }
        if not cells:
            return None
        places = _places(cells) if places is None else places
        return TableColumn(head, [_cell(cells.get(name), places, field) for name in models])

    corrected = [score_cell(view.internal.scores(name)[metric], places) for name in models]
    notes = [f"The gold labels are those in “{judge.gold}”."]
    if any(model.kappa for model in models.values()):
        notes.append("Kappa is the agreement beyond chance: 1 is perfect, and 0 is none.")
    if sum(model.bias is not None for model in models.values()) > 1:
        notes.append("The intervals of the bias hold for all models together.")
    return Table.of(
        TableColumn("Model", map(view.cell, models)),
        TableColumn("Labels", [count(model.labels) for model in models.values()]),
        column("By the judge", "raw", places),
        TableColumn("Corrected", corrected),
        column(Cell("Bias", "judge less corrected"), "bias"),
        column("Agreement", "agreement", 2),
        column("Kappa", "kappa", 2),
        column("Correlation", "correlation", 2),
        notes=[" ".join(notes)],
        fold=Fold(_MOST_IN_VIEW, count(len(models) - _MOST_IN_VIEW, "more model")),
        key=f"judge-of-{metric}",
        title=f"The judge of {view.metric_title(metric)}",
    )


def _cell(measured: Measured | None, places: int, field: str) -> Cell:
    if measured is None:
        return Cell("not available", style="quiet")
    value, low, high = measured.value, measured.low, measured.high
    if field != "bias" or low is None or high is None:
        span = score_span(low, high, places) or "no interval"
        return Cell(number(value, places, signed=field == "bias"), span)
    # No end is rounded to 0, since its sign decides what is said of the judge.
    ends = (
        number(end, places if round(end, places) or not end else decimals(end) - 2, signed=True)
        for end in (low, high)
    )
    return Cell(number(value, places, signed=True), " to ".join(ends))


def _to_settle(view: DatasetView, metric: str, judge: Judge) -> str:
    """What more labels would do for the open pair that the comparisons advise on."""
    pairs = [pair for pair in view.pairs if pair.metric == metric and pair.next_step]
    pairs = [pair for pair in pairs if not verdicts.is_void(view, pair)]
    pair = min(pairs, key=lambda pair: view.chosen[0] not in (pair.a, pair.b), default=None)
    if pair is None or pair.next_step is None:
        return ""
    step, names = pair.next_step, f"{view.label(pair.a)} from {view.label(pair.b)}"
    if step.unit == "labels" and step.needed:
        is_even = judge.models[pair.a].labels == judge.models[pair.b].labels
        return (
            f"If the gap holds, about {step.needed:,} labels for each would tell {names}: "
            f"{'' if is_even else 'up to '}{step.needed - step.available:,} more, picked at random."
        )
    text = f"No number of labels on these items is likely to tell {names}"
    return f"{text}: that takes more {step.unit}." if step.needed else f"{text}."


def _uncorrected(view: DatasetView) -> str:
    """A sentence on the metrics that read a judge's column, and have no gold of their own."""
    metrics = [*dict.fromkeys(name for j in judges(view).values() for name in j.uncorrected)]
    if not metrics:
        return ""
    titles = joined([*map(view.metric_title, metrics)], "metrics")
    return f"{titles} {'is' if len(metrics) == 1 else 'are'} by the judge alone, and not corrected."


def beside_score(view: DatasetView, model: str) -> Blocks:
    judge = judges(view).get(view.dataset.primary_metric)
    if judge is None or view.dataset.primary(model).value is None:
        return
    judged = judge.models[model]
    places = view.primary_places(model)
    raw = with_interval(judged.raw.value, judged.raw.low, judged.raw.high, places=places)
    labels = count(judged.labels, "gold label")
    if model in _unrandom(view, judge, void=True):
        labels += ", which are not a random sample"
    yield Paragraph(f"This score is corrected by {labels}. The judge alone gives {raw}.", "small")


def methods(view: DatasetView) -> Iterator[str]:
    for metric, judge in judges(view).items():
        labels = [model.labels for model in judge.models.values()]
        yield (
            f"For {view.metric_title(metric)}, a judge's grades were corrected by the gold labels "
            f"in “{judge.gold}”, which we took to be a random sample: "
            f"{range_text(count(min(labels)), count(max(labels)))} for each model."
        )


def under_suite(view: DatasetView) -> Blocks:
    """Says that a suite's scores are corrected, and what the judge alone would make of them."""
    suite, datasets = view.study.suite, view.study.datasets
    assert suite is not None
    by_dataset = {name: datasets[name].items for name in suite.weights}
    judged = {
        n: i.judges[suite.metric] for n, i in by_dataset.items() if i and suite.metric in i.judges
    }
    if not judged or not view.ranks:
        return
    text = "These are a judge's grades, corrected by gold labels."
    if plain := [datasets[name].title for name in by_dataset if name not in judged]:
        text = f"{text[:-1]} except on {joined(plain, 'datasets')}, where any bias remains."
    elif suite.average == "mean":
        raw = {
            model: sum(
                suite.weights[n] * (j.models[model].raw.value or 0) for n, j in judged.items()
            )
            for model in view.ranks
        }
        best = max(raw, key=lambda model: suite.info.oriented(raw[model]))
        score = number(raw[best], view.primary_places(best))
        lead = "would lead too" if view.ranks[best] == 1 else "would lead"
        text += f" By the judge alone, {view.label(best)} {lead}, with {score}."
    yield Paragraph(
        f"{text} Each {'other ' * bool(plain)}dataset's page says how far the judge can be trusted."
    )
