"""The calibration of scores by fold: real cross-validation, with only folds' scores kept."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.judging import (
    LEAST_COVERAGE,
    MOST_MISSES,
    Judged,
    Limits,
    of_pair,
    of_score,
    percentage,
)
from benchmarks.learners import LINE_UPS
from benchmarks.worlds import World
from evalreport.inference.estimate import Design, Estimate
from evalreport.metrics.grades import GradeScale
from evalreport.metrics.prediction import Array, Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.scores import FoldScores

_WORLD = World(shares=(0.5, 0.5))
_SCALE = GradeScale("m", False, False, False, False, True, {}, counts_items=True)


@dataclass(frozen=True)
class Folded:
    """Two equal learners and a weaker one, scored by accuracy on repeated `folds`.

    With one fold, each repeat is a random split that tests the share `tested` of the rows.
    """

    learner: str
    folds: int
    repeats: int
    tested: float = 0.0
    rows: int = 200

    @property
    def test_share(self) -> float:
        return self.tested or 1 / self.folds

    @property
    def name(self) -> str:
        splits = f"{self.repeats} × {self.folds} folds"
        if self.tested:
            splits = f"{self.repeats} resamples that test {self.tested:.0%}"
        return f"scores of {splits}, {self.learner}"

    def tests(self, rng: np.random.Generator) -> Iterator[Array]:
        """A mask of each split's test rows."""
        for _ in range(self.repeats):
            places = rng.permutation(self.rows)
            for fold in range(self.folds):
                yield (
                    places < self.tested * self.rows if self.tested else places % self.folds == fold
                )

    def scores(self, rng: np.random.Generator) -> Array:
        """Accuracies on one new dataset, by model and split."""
        sample, scores = _WORLD.draw(rng, self.rows), []
        for test in self.tests(rng):
            training, y = sample.views[:, ~test], sample.y[~test]
            fitted = (model.fit(training, y, 2, rng) for model in LINE_UPS[self.learner].models)
            answers = (predict(sample.views[:, test]).values for predict in fitted)
            scores.append([np.mean(values == sample.y[test]) for values in answers])
        return np.array(scores).T


DESIGNS = tuple(
    Folded(learner, *splits)
    for splits in ((2, 5), (5, 1), (10, 1), (10, 10), (1, 30, 0.3), (1, 30, 0.7))
    for learner in ("LDA", "1-NN", "tree")
)


def limits(scores: Array, test_share: float) -> list[Limits]:
    """Of the equal pair and the unequal one, by default and as published; and of each score."""
    rows = np.arange(scores.shape[1])
    task = FoldScores(scales=(_SCALE,), ceilings=(1,), test_share=test_share)
    truth = task.truth(rows)
    design = Design(truth, Splits("holdout", (Split(rows[:0], rows),)), 0.95, 0)
    predictions = (Prediction(by_fold, grades=by_fold[:, None, None]) for by_fold in scores)
    first, *others = (Estimate.of(design, task.mean_of("m", truth), [p]) for p in predictions)
    pairs = [
        of_pair(first, other, method) for method in ("auto", "corrected_t") for other in others
    ]
    return [*pairs, *map(of_score, (first, *others))]


def simulate(folded: Folded, replications: int, seed: int) -> Judged:
    """The figures of the intervals of `limits`. A true score is the mean over datasets."""
    rng = np.random.default_rng([seed, zlib.crc32(folded.name.encode())])
    scores = np.array([folded.scores(rng) for _ in range(replications)])
    strong, weak = scores[:, :2].mean(), scores[:, 2].mean()
    truth = np.array([0, strong - weak, 0, strong - weak, strong, strong, weak])
    return Judged.of(np.array([limits(s, folded.test_share) for s in scores], float), truth)


def table(results: Sequence[tuple[Folded, Judged]], count: int) -> Iterator[str]:
    yield "\n## Scores by fold\n"
    yield "| Design | Miss, equal | Miss, unequal | Width | Power | Covers | As published |"
    yield "|---|" + "--:|" * 6
    for folded, judged in results:
        cells = (
            *(percentage(miss, count, most=MOST_MISSES) for miss in judged.misses[:2]),
            f"{judged.widths[0]:.2f}",
            f"{100 * judged.powers[0]:.0f}",
            percentage(judged.coverages[4:].min(), count, least=LEAST_COVERAGE),
            f"{100 * judged.misses[2:4].max():.1f}",
        )
        yield f"| {folded.name} | {' | '.join(cells)} |"
