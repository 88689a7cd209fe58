"""Writes a dataset's conclusion: which model to use, what its score means, and any caveats."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from evalreport.analysis.best_set import Contest
from evalreport.analysis.later_tests import later_tests
from evalreport.analysis.meaning import meaning
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.results.rounding import at_most, decimals, number, score_text
from evalreport.results.scores import Conclusion
from evalreport.results.wording import count, joined

_PROPER_NAMES = ("Brier", "Cohen", "Jaccard", "Poisson")
_COUNTS = dict(enumerate(("three", "four", "five", "six", "seven", "eight", "nine"), 3))
# If the study sets no margin, a model is acceptable if it trails the best by at most this share of
# the best's lead over the baseline.
_TOLERANCE = 0.1
_FASTER = 1.5


class _Decision(NamedTuple):
    """The decision's sentence, and the models that it recommends."""

    text: str
    chosen: list[str]
    # Whether `text` opens with the first chosen model, so that the next sentence can say "It".
    opens_with_chosen: bool = False
    # The models that `text` names as possibly the best.
    contenders: Sequence[str] = ()


def conclude(dataset: DatasetResult, gates: Sequence[Gate] = ()) -> Conclusion:
    """A dataset's conclusion, given the outcomes of its gates."""
    ranked, metric = list(dataset.by_score(dataset.models)), dataset.primary_metric
    pairs = [pair for pair in (*dataset.comparisons, *dataset.undeclared) if pair.metric == metric]
    contest = Contest(ranked, pairs, dataset.metrics[metric].sign)
    adviser = _Adviser(dataset, contest, {name: caveats(dataset, name, gates) for name in ranked})
    if not set(ranked) - {BASELINE}:
        return Conclusion(text=adviser.nothing_ranked(), decision=adviser.nothing_ranked())
    decided = adviser.decide()
    decision, chosen, support = decided.text, decided.chosen, list(adviser.support(decided))
    for remark in later_tests(dataset, chosen):
        if remark.contradicts:
            decision += f" {remark.text}"
        else:
            support.append(remark.text)
    sentences = [decision, *support, adviser.missing()]
    sound, leader = adviser.sound, next(iter(adviser.sound.models), None)
    alone = len(sound.best_set) == 1 and leader != BASELINE and not adviser.missing()
    return Conclusion(
        text=" ".join(filter(None, sentences)),
        decision=decision,
        leader=leader,
        winner=leader if alone else None,
        best_set=sound.best_set,
        behind=sound.behind,
        beaten_by=sound.beaten_by,
        recommended=chosen,
        caveats={name: adviser.against(name) for name in ranked if adviser.caveats[name]},
        fit_time_hint=adviser.fastest(chosen),
    )


def caveats(dataset: DatasetResult, model: str, gates: Sequence[Gate]) -> list[str]:
    """What speaks against a model, as clauses that follow "it".

    A void score is the only one given, since the model's gates fail for that reason.
    """
    if void := dataset.models[model].void:
        return list(dict.fromkeys(cause.reason for cause in void))
    clauses = [
        "does no better than the naive forecast"
        for finding in dataset.findings
        if (finding.code, finding.severity, finding.model)
        == ("no-better-than-naive", "warning", model)
    ]
    if failed := sum(gate.model == model and not gate.passed for gate in gates):
        clauses.append("fails a gate" if failed == 1 else f"fails {count(failed, 'gate')}")
    return clauses


@dataclass(frozen=True, eq=False)
class _Adviser:
    """Makes and words the decision. `caveats` has what speaks against each model."""

    dataset: DatasetResult
    contest: Contest
    caveats: dict[str, list[str]]

    @cached_property
    def sound(self) -> Contest:
        """The contest among the models that are not void.

        It is empty if only the baseline is left.
        """
        ranked = list(self.dataset.ranks())
        return replace(self.contest, models=[] if ranked == [BASELINE] else ranked)

    def decide(self) -> _Decision:
        if kept := self._keep():
            return kept
        if not (useful := self._useful(self.contest)):
            return _Decision(self._no_better(), [])
        if not any(self.caveats[model] for model in useful):
            return self._choose(self.sound)
        clean = replace(
            self.contest,
            models=[m for m in self.contest.models if not self.caveats[m] or m == BASELINE],
        )
        if not self._useful(clean):
            chosen = self._choose(self.contest).chosen
            first, standing = chosen[0] if chosen else useful[0], ""
            if len(self._rivals) > 1:
                standing = f"{self._standing(first)}, but it "
            elif BASELINE in self.contest.models:
                standing = f"beats {self._name(BASELINE)}, but it "
            text = f"{self._name(first)} {standing}{self.against(first)}"
            return _Decision(f"Use no model on these scores yet: {text}.", [])
        rest = self._choose(clean, "their best")
        flawed = next(model for model in useful if self.caveats[model])
        text = (
            f"{self._name(flawed)} {self._standing(flawed)}, but it {self.against(flawed)}. "
            f"Of the rest, {rest.text[0].lower()}{rest.text[1:]}"
        )
        return rest._replace(text=text, opens_with_chosen=False)

    def support(self, decision: _Decision) -> Iterator[str]:
        """The sentences after the decision: the top model's score, its meaning, close rivals."""
        chosen = decision.chosen
        model = chosen[0] if chosen else min(self._rivals, key=self._is_void)
        score, name = self.dataset.primary(model), self._name(model)
        if self._is_void(model):
            yield f"The {self._metric} of {name}, {score_text(score)}, is void."
            return
        subject = "It" if len(self._rivals) == 1 or decision.opens_with_chosen else name
        yield (counts := meaning(self.dataset, model, subject))
        text = f"{'It' if counts else subject} has {self._metric} {score_text(score)}"
        baseline = self._incumbent if self._incumbent not in (None, model) else BASELINE
        if baseline in self.contest.models:
            places = decimals(score.value, score.low, score.high)
            other = number(self.dataset.primary(baseline).value, places)
            if baseline != self.dataset.baseline:
                text += f", against {other} for guessing"
            else:
                text += f", against the baseline's {other}"
                text += "" if baseline == BASELINE else f" ({self._name(baseline)})"
        yield f"{text}."
        if chosen:
            others = [
                m
                for m in self.sound.best_set
                if m not in (*chosen, BASELINE, self.dataset.baseline) and not self.caveats[m]
            ]
            if others and others[0] not in decision.contenders:
                yield (
                    f"{self._listed(others)} could be the best too, but could also be further "
                    "behind."
                )

    def fastest(self, chosen: Sequence[str]) -> str:
        """A sentence on the chosen model that fits clearly fastest, if one does."""
        times = sorted((t.fit, name) for name in chosen if (t := self.dataset.models[name].timing))
        if len(times) < max(len(chosen), 2) or times[0][0] * _FASTER > times[1][0]:
            return ""
        return f"{self._name(times[0][1])} fits fastest."

    def missing(self) -> str:
        """A sentence on the models that could not be ranked, if there are any."""
        failed, unscored = self._unranked
        causes = [f"{self._listed(failed)}, which failed"] if failed else []
        if unscored:
            causes.append(f"{self._listed(unscored)}, for which {self._metric} is not available")
        return f"This leaves out {', and '.join(causes)}." if causes else ""

    def nothing_ranked(self) -> str:
        failed, unscored = self._unranked
        if not unscored:
            subject = self._name(failed[0]) if len(failed) == 1 else "Every model"
            return f"{subject} failed, so there is nothing to rank."
        cause = f"{self._metric} is not available for {self._listed(unscored)}"
        if failed:
            cause += f", and {self._listed(failed)} failed"
        reason = self.dataset.primary(unscored[0]).reason or ""
        return f"No model can be ranked: {cause}. {reason}".strip()

    def _standing(self, model: str) -> str:
        ranks = self.dataset.by_score(self.contest.models)
        if ranks[model] > 1:
            return "scores about as well as any"
        return "scores best" if [*ranks.values()].count(1) == 1 else "ties for the best score"

    def _is_void(self, model: str) -> bool:
        return bool(self.dataset.models[model].void)

    def _beats_guessing(self, model: str) -> bool:
        """Whether a model is shown to beat guessing, or guessing has no score."""
        return (
            BASELINE not in self.contest.models or self.contest.verdict(model, BASELINE) == "better"
        )

    @cached_property
    def _incumbent(self) -> str | None:
        """The user's model named as baseline, unless it has caveats or does not beat guessing."""
        held = self.dataset.baseline
        if held is None or held == BASELINE or held not in self.contest.models:
            return None
        return held if not self.caveats[held] and self._beats_guessing(held) else None

    def _useful(self, contest: Contest) -> list[str]:
        """The models of the best set that significantly beat guessing and any incumbent."""
        return [
            model
            for model in contest.best_set
            if self._beats_guessing(model)
            and (not self._incumbent or contest.verdict(model, self._incumbent) == "better")
        ]

    def _keep(self) -> _Decision | None:
        """The decision to keep or replace the incumbent, or None to choose from the best set."""
        if (held := self._incumbent) is None:
            return None
        contest = self.contest
        better = [model for model in contest.models if contest.verdict(model, held) == "better"]
        if sound := [model for model in better if not self.caveats[model]]:
            # Each model that beats the incumbent may be outside the best set. Then take the first.
            if self._useful(contest):
                return None
            return _Decision(f"Use {self._name(sound[0])}.", sound[:1], opens_with_chosen=True)
        most = self.sound.behind[held]
        if better:
            reason = f"{self._name(better[0])} beats it, but {self.against(better[0])}"
        elif most:
            reason = "no other model is shown to beat it, and it trails the best by at most "
            reason += at_most(most)
        else:
            reason = f"no other model {'beats' if most == 0 else 'is shown to beat'} it"
        return _Decision(f"Keep {self._name(held)}: {reason}.", [held], opens_with_chosen=True)

    def _no_better(self) -> str:
        """The sentence for when no model of the best set is shown to beat guessing."""
        contest, best = self.contest, self._rivals[0]
        one = self._name(best) if len(self._rivals) == 1 else ""
        guess = self.dataset.naive_baseline or "guessing"
        if any(contest.verdict(model, BASELINE) == "better" for model in self._rivals):
            steady = next(m for m in self._rivals if contest.verdict(m, BASELINE) == "better")
            return (
                f"Only {self._name(steady)} is shown to beat {guess}, yet "
                f"{self._name(contest.beaten_by[steady])} beats it: test on more rows."
            )
        if contest.verdict(best, BASELINE) is None:
            return f"{one or 'The models'} could not be tested against {guess}."
        if contest.models[0] == BASELINE or self.dataset.by_score(contest.models)[BASELINE] == 1:
            return f"{one} does not beat {guess}." if one else f"None beats {guess}."
        return f"{one} is not shown to beat {guess}." if one else f"None is shown to beat {guess}."

    def _choose(self, contest: Contest, best: str = "the best") -> _Decision:
        """Chooses the models within the tolerance of the best, or else the least risky.

        A model's risk is the upper confidence bound on its gap to the best.
        """
        useful, could_be = self._useful(contest), [m for m in contest.best_set if m != BASELINE]
        if len(could_be) == 1:
            return _Decision(f"Use {self._name(useful[0])}.", useful, opens_with_chosen=True)
        risks = {model: behind for model in useful if (behind := contest.behind[model]) is not None}
        near = [model for model, risk in risks.items() if risk <= self._tolerance]
        chosen = near or [min(risks, key=risks.__getitem__, default=useful[0])]
        if not near:
            listed = self._listed(could_be)
            text = (
                f"These data cannot choose {'between' if len(could_be) == 2 else 'among'} {listed}"
            )
            if not risks:
                deciding = contest.deciding(*could_be[:2])
                by_overlap = any(pair.method == "overlap" for pair in deciding)
                return _Decision(f"{text}{', by the overlap rule' * by_overlap}.", [])
            return _Decision(
                f"{text}; the safest is {self._name(chosen[0])}, which trails {best} by at most "
                f"{at_most(risks[chosen[0]])}.",
                chosen,
                contenders=could_be,
            )
        most = at_most(max(risks[model] for model in near))
        if len(near) == 1:
            text = f"Use {self._name(near[0])}: it is {best}, or within {most} of it."
        elif len(near) == 2:
            text = (
                f"Either {self._listed(near, 'or')} will do: neither trails {best} by more than "
                f"{most}."
            )
        else:
            text = (
                f"Any of these {_COUNTS.get(len(near), len(near))} will do, as none trails "
                f"{best} by more than {most}: {self._listed(near, 'or')}."
            )
        return _Decision(text, near, opens_with_chosen=len(near) == 1)

    @cached_property
    def _tolerance(self) -> float:
        """How far an acceptable model may trail the best: the study's margin, or else a default."""
        if margins := [pair.margin for pair in self.contest.comparisons if pair.margin]:
            return max(margins)
        info = self.dataset.metrics[self.dataset.primary_metric]
        scores = {m: info.oriented(self.dataset.primary(m).value or 0) for m in self.contest.models}
        best = scores[min(self.contest.models, key=self._is_void)]
        # Without a baseline, the lead is taken to be half of the best score.
        lead = abs(best - scores.get(BASELINE, best / 2))
        # Tighter near a perfect score, where a small gap can double the errors.
        left = math.inf if info.perfect is None else (info.oriented(info.perfect) - best) / 2
        return min(_TOLERANCE * lead, max(left, _TOLERANCE / 5 * lead))

    @cached_property
    def _rivals(self) -> list[str]:
        return [model for model in self.contest.models if model != BASELINE]

    @cached_property
    def _unranked(self) -> tuple[list[str], list[str]]:
        """The models that failed, and those that ran but have no primary score."""
        names = sorted(self.dataset.models.keys() - self.contest.models - {BASELINE})
        failed = [name for name in names if self.dataset.models[name].status == "failed"]
        return failed, [name for name in names if name not in failed]

    @property
    def _metric(self) -> str:
        """The primary metric's title as it reads inside a sentence."""
        title = self.dataset.metrics[self.dataset.primary_metric].title
        if title[1:2].islower() and not title.startswith(_PROPER_NAMES):
            return title[0].lower() + title[1:]
        return title

    def against(self, model: str) -> str:
        """A model's caveats, as one clause that follows "it"."""
        return ", and ".join(self.caveats[model])

    def _name(self, model: str) -> str:
        return self.dataset.spoken(model)

    def _listed(self, models: Sequence[str], joiner: str = "and") -> str:
        return joined([*map(self._name, models)], "models", joiner)
