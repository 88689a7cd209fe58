"""Chooses among the models that cannot be told apart, and says what the choice may cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evalreport.analysis.best_set import Contest
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.rounding import at_most, decimals, number, rounded_up
from evalreport.results.scores import Score, strictest_margins
from evalreport.results.wording import joined

# With few rows, even a poor model cannot be told from the best. So, without a margin, a model is
# chosen for its cost only if it can give up at most this share of the best's lead over guessing or,
# for graded items, over the worst possible score.
_MOST_AT_STAKE = 0.15
# A smaller share of the cost is not worth any loss of quality.
_LEAST_SAVING = 0.1
# In characters. A decision must be short enough to read aloud.
_LONGEST_LIST = 90


class Decision(NamedTuple):
    """The decision's sentences, and the models that it recommends."""

    text: str
    chosen: list[str]


@dataclass(frozen=True, eq=False)
class Chooser:
    """Chooses within a contest. `of_the_rest` says that a model with a caveat was set aside.

    A model's *risk* is the upper confidence bound on its gap to the best.
    """

    dataset: DatasetResult
    contest: Contest
    of_the_rest: bool = False

    def choose(self, useful: Sequence[str]) -> Decision:
        """The decision among the `useful` models: those of the best set that beat the baseline."""
        if len(self._contenders) == 1:
            return self._unopposed(useful[0])
        risks = self._risks(useful)
        if not risks:
            return Decision(self._cannot_choose(useful[0]), [])
        if within := self._within_margin(risks):
            return self._by_margin(within, risks)
        # Risks that pages show as equal are equal, and then the better score decides.
        safest = min(risks, key=lambda model: rounded_up(risks[model]))
        safest = max([safest, *self._tied_with(safest, risks)], key=self._other_scores)
        affordable = [
            model
            for model, risk in risks.items()
            if self._margin(model) is None
            and (risk <= self._most_at_stake or self._is_alike(model))
        ]
        if cheaper := self._cheapest(affordable, than=safest):
            return self._by_cost(cheaper, safest, risks)
        return self._safest(safest, risks)

    def keep(self, held: str, others: Sequence[str]) -> Decision:
        """The decision on the model in use, which none beats. `others` may replace it on cost."""
        risks, name = self._risks(others), self._name(held)
        if cheaper := self._cheapest(self._within_margin(risks), than=held):
            text = f"Use {self._name(cheaper)}: {self._inside_margin([cheaper], risks)}"
            return Decision(f"{text} {name} {self._costs(held, cheaper)}.", [cheaper])
        rivals = [model for model in self.contest.models if model not in (held, BASELINE)]
        untested = self.contest.untested(held, rivals)
        if untested:
            text = f"Keep {name} for now: it could not be tested against {self._listed(untested)}."
            return Decision(f"{text} {self.contest.obstacle(held, untested)}".strip(), [held])
        risk = self.contest.behind[held]
        text = f"Keep {name}: no other model {'beats' if risk == 0 else 'is shown to beat'} it."
        if risk:
            text += f" With {self._level} confidence it {self._gives_up(risk)}."
        forgone = self._forgone(held, risks)
        return Decision(text + forgone, [held])

    def _unopposed(self, model: str) -> Decision:
        name = self._name(model)
        if self.contest.beaten_by:
            return Decision(self._opening("use", f"{name}."), [model])
        if len(self.dataset.models) == 1:
            return Decision(f"{name} is the only model, so it has nothing to beat.", [])
        # Its rivals were set aside. It is a choice only if there were enough rows to compare them.
        compared = any(model in (p.a, p.b) and p.interval for p in self.contest.comparisons)
        text = f"Only {name} has a usable score, so it has no rival to beat."
        if self.of_the_rest:
            text = f"That leaves {name}, with no rival to beat."
        return Decision(text, [model] * compared)

    def _cannot_choose(self, first: str) -> str:
        """The sentences for when no model's risk is known."""
        among = "between" if len(self._contenders) == 2 else "among"
        text = self._opening("these", f"data cannot choose {among} ")
        text += self._listed(self._contenders)
        rivals = self._rivals(first)
        if untested := self.contest.untested(first, rivals):
            cause = f"{self._name(first)} could not be tested against {self._listed(untested)}"
            if len(rivals) == 1:
                cause = "they could not be tested against each other"
            return f"{text}: {cause}. {self.contest.obstacle(first, untested)}".strip()
        if self._is_alike(first):
            return f"{text}. {self.contest.obstacle(first, rivals)}".strip()
        return f"{text}, by the overlap rule."

    def _by_margin(self, within: Sequence[str], risks: dict[str, float]) -> Decision:
        """Recommends the models that are within the margin, less any that is shown to cost more."""
        chosen = [model for model in within if not self._cheapest(within, than=model)]
        text = f"{self._listed(chosen, 'or')}: {self._inside_margin(chosen, risks)}"
        remark = self._forgone(chosen[0], risks)
        if dearer := self._dearer(chosen[0]):
            than = f" as {self._name(chosen[0])}" if len(chosen) > 1 else ""
            remark = f" {self._name(dearer)} {self._costs(dearer, chosen[0], than)}.{remark}"
        return Decision(self._opening("use", text + remark), chosen)

    def _by_cost(self, cheaper: str, safest: str, risks: dict[str, float]) -> Decision:
        name = self._name(cheaper)
        text = (
            f"{self._subject(cheaper)} is the cheaper choice: {self._name(safest)} is not shown "
            f"to be better, and {self._costs(safest, cheaper)}. With {self._level} confidence "
            f"{name} {self._gives_up(risks[cheaper])}."
        )
        forgone = self._forgone(cheaper, risks)
        return Decision(text + forgone, [cheaper])

    def _safest(self, model: str, risks: dict[str, float]) -> Decision:
        rivals = self._listed(self._rivals(model), "or")
        if len(rivals) > _LONGEST_LIST and len(self._rivals(model)) > 1:
            rivals = f"{len(self._rivals(model)):,} other models"
        if not risks[model] and self._is_alike(model):
            text = f"{self._subject(model)} is a safe choice, and scores the same as {rivals}"
            text += f" on every {self._row}."
        else:
            text = (
                f"{self._subject(model)} is the safest choice, though it is not shown to beat "
                f"{rivals}. With {self._level} confidence it {self._gives_up(risks[model])}"
            )
            margin = self._margin(model)
            text += "." if margin is None else f", which exceeds the margin of {margin:g}."
        remark = self._why(model, risks) + self._forgone(model, risks)
        if dearer := self._dearer(model):
            remark = f" {self._name(dearer)} {self._costs(dearer, model)}.{remark}"
        return Decision(text + remark, [model])

    def _why(self, model: str, risks: dict[str, float]) -> str:
        """A sentence on why the safest model is chosen, if its score does not show that."""
        best = next(iter(risks))
        if tied := [] if self._is_alike(model) else self._tied_with(model, risks):
            others = self._other_metrics
            rival = max(tied, key=self._other_scores)
            scores = zip(others, self._other_scores(model), self._other_scores(rival), strict=True)
            ahead = (self.dataset.metrics[name].spoken for name, own, its in scores if own != its)
            reason = next((f"has the better {name}" for name in ahead), "is first only by name")
            return f" It has the same score as {self._listed(tied)}, and {reason}."
        if self._ranks[best] < self._ranks[model]:
            loss = self._gives_up(risks[best], sure=False)
            return f" {self._name(best)} scores better, but {loss}."
        return ""

    def _tied_with(self, model: str, risks: dict[str, float]) -> list[str]:
        """The other models with the same score and, as pages show it, the same risk."""
        standing = {m: (self._ranks[m], rounded_up(risk)) for m, risk in risks.items()}
        return [rival for rival in risks if rival != model and standing[rival] == standing[model]]

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return self.dataset.by_score(self.contest.models)

    @property
    def _other_metrics(self) -> list[str]:
        """The metrics that break an exact tie. A cost has a rule of its own."""
        apart = (self.dataset.primary_metric, self.dataset.cost_metric)
        return [metric for metric in self.dataset.metrics if metric not in apart]

    def _other_scores(self, model: str) -> list[float]:
        """A model's scores on the other metrics, turned so that higher is better."""
        scores, metrics = self.dataset.models[model].metrics, self.dataset.metrics
        values = ((name, scores.get(name, Score()).value) for name in self._other_metrics)
        return [
            -math.inf if value is None else float(f"{metrics[name].oriented(value):.10g}")
            for name, value in values
        ]

    def _forgone(self, chosen: str, risks: dict[str, float]) -> str:
        """A sentence on the model that is cheaper than the chosen one but too risky, if any."""
        if (cheaper := self._cheapest([*risks], than=chosen)) is None:
            return ""
        costs = self._costs(chosen, cheaper, f" as {self._name(cheaper)}")
        return f" {self._name(chosen)} {costs}, which {self._gives_up(risks[cheaper], sure=False)}."

    def _inside_margin(self, models: Sequence[str], risks: dict[str, float]) -> str:
        who, risk = "it" if len(models) == 1 else "each", max(risks[model] for model in models)
        # Rounding up must not carry the bound past the margin.
        margin = max(self._margin(model) or 0 for model in models)
        loss = self._gives_up(risk, limit=margin)
        return f"with {self._level} confidence {who} {loss}, within the margin of {margin:g}."

    def _gives_up(self, risk: float, *, sure: bool = True, limit: float | None = None) -> str:
        """What a model may lose on the primary metric, as words that follow its name."""
        info, amount = self.dataset.metrics[self.dataset.primary_metric], at_most(risk)
        if limit is not None and rounded_up(risk) > limit:
            amount = f"{limit:g}"
        if info.ideal is not None:
            verb = "is at most" if sure else "may be as much as"
            return f"{verb} {amount} further from the ideal {info.spoken} than the best"
        if info.higher_is_better:
            return f"{'gives up at most' if sure else 'may give up'} {amount} of {info.spoken}"
        return f"{'adds at most' if sure else 'may add'} {amount} to the {info.spoken}"

    def _costs(self, dearer: str, cheaper: str, than: str = "") -> str:
        """How much more a model costs, as words that follow its name."""
        more, less = self._cost(dearer), self._cost(cheaper)
        title = self.dataset.metrics[self.dataset.cost_metric or ""].spoken
        figures = f"({title}: {number(more)} against {number(less)})"
        if less <= 0:
            return f"costs more{than.replace(' as ', ' than ', 1)} {figures}"
        ratio = more / less
        places = 0 if ratio >= 10 else max(1, decimals(ratio - 1) - 2)
        return f"costs {number(ratio, places)} times as much{than} {figures}"

    def _cost(self, model: str) -> float:
        return self.dataset.models[model].metrics[self.dataset.cost_metric or ""].value or 0

    def _cheapest(self, models: Sequence[str], *, than: str) -> str | None:
        """The cheapest of those `models` that are shown to cost less than another, if any."""
        cheaper = [model for model in models if self._undercuts(model, than)]
        return min(cheaper, key=self._cost, default=None)

    def _dearer(self, model: str) -> str | None:
        """The best-scoring contender that is shown to cost more than a model, if any."""
        return next((rival for rival in self._contenders if self._undercuts(model, rival)), None)

    def _undercuts(self, model: str, rival: str) -> bool:
        """Whether a model is shown to cost less than a rival, and by enough to matter."""
        if rival not in self.dataset.cheaper_than.get(model, ()):
            return False
        return self._cost(rival) - self._cost(model) >= _LEAST_SAVING * abs(self._cost(rival))

    def _risks(self, models: Sequence[str]) -> dict[str, float]:
        behind = self.contest.behind
        return {model: risk for model in models if (risk := behind[model]) is not None}

    def _within_margin(self, risks: dict[str, float]) -> list[str]:
        return [m for m in risks if (margin := self._margin(m)) and risks[m] <= margin]

    def _rivals(self, model: str) -> list[str]:
        return [rival for rival in self._contenders if rival != model]

    def _is_alike(self, model: str) -> bool:
        """Whether every other contender gave the same predictions or grades as this one."""
        return all(
            any(pair.identical for pair in self.contest.deciding(model, rival))
            for rival in self._rivals(model)
        )

    @cached_property
    def _contenders(self) -> list[str]:
        return [model for model in self.contest.best_set if model != BASELINE]

    def _margin(self, model: str) -> float | None:
        """A model's strictest margin, or None unless it has one against each other contender."""
        margins = (self._margins.get(frozenset((model, r)), 0) for r in self._rivals(model))
        return min(margins, default=0) or None

    @cached_property
    def _margins(self) -> dict[frozenset[str], float]:
        return strictest_margins(self.contest.comparisons)

    @cached_property
    def _most_at_stake(self) -> float:
        info = self.dataset.metrics[self.dataset.primary_metric]
        best, guess = (self.dataset.primary(m).value for m in (self._contenders[0], BASELINE))
        floor = (info.worst or 0) if guess is None else info.compared(guess)
        return _MOST_AT_STAKE * abs(info.compared(best or 0) - floor)

    @property
    def _level(self) -> str:
        return f"{self.dataset.confidence * 100:g}%"

    @property
    def _row(self) -> str:
        return self.dataset.unit if self.dataset.graded else "test row"

    def _opening(self, word: str, rest: str) -> str:
        """A sentence that opens with a word of our own, which has a capital if it comes first."""
        return f"Of the rest, {word} {rest}" if self.of_the_rest else f"{word.capitalize()} {rest}"

    def _subject(self, model: str) -> str:
        return f"Of the rest, {self._name(model)}" if self.of_the_rest else self._name(model)

    def _name(self, model: str) -> str:
        return self.dataset.spoken(model)

    def _listed(self, models: Sequence[str], joiner: str = "and") -> str:
        return joined([*map(self._name, models)], "models", joiner)
