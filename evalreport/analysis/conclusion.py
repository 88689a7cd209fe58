"""Writes a dataset's conclusion: which model to choose, what its score means, and any caveats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalreport.analysis.best_set import Contest, contest_of
from evalreport.analysis.choice import Chooser, Decision
from evalreport.analysis.harms import disparities, harms
from evalreport.analysis.later_tests import later_tests, overturned
from evalreport.analysis.selection import selected
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.full_fit import full_fit_gain
from evalreport.results.gates import Gate
from evalreport.results.meaning import in_units, meaning, restates_score
from evalreport.results.places import primary_places, primary_text
from evalreport.results.rounding import number
from evalreport.results.scores import Conclusion, Selected
from evalreport.results.wording import count, joined

_FASTER = 1.5
# A change in a score is worth a sentence from this share of its interval.
_VISIBLE = 0.06


def conclude(dataset: DatasetResult, gates: Sequence[Gate] = ()) -> Conclusion:
    """A dataset's conclusion, given the outcomes of its gates."""
    contest = contest_of(dataset)
    ranked = contest.models
    adviser = _Adviser(dataset, contest, {name: caveats(dataset, name, gates) for name in ranked})
    if not set(ranked) - {BASELINE}:
        return Conclusion(text=adviser.nothing_ranked(), decision=adviser.nothing_ranked())
    decided = adviser.decide()
    instead = overturned(dataset, decided, adviser.against)
    decided, chosen = instead or decided, (instead or decided).chosen
    # A decision that the final test set overturned has given its scores already.
    later = [remark for remark in later_tests(dataset, chosen) if remark.contradicts or not instead]
    warnings = [
        *disparities(dataset, chosen),
        *(remark.text for remark in later if remark.contradicts),
        *harms(dataset, chosen),
    ]
    decision = " ".join([decided.text, *warnings])
    support = [
        *adviser.support(decided),
        *(remark.text for remark in later if not remark.contradicts),
    ]
    sentences = [decision, *support, adviser.missing()]
    sound, leader = adviser.sound, next(iter(adviser.sound.models), None)
    alone = len(sound.best_set) == 1 < len(sound.models) and leader != BASELINE
    return Conclusion(
        text=" ".join(filter(None, sentences)),
        decision=decision,
        choice=decided.text,
        reservations=warnings,
        leader=leader,
        selected=adviser.selected,
        winner=leader if alone and not adviser.missing() else None,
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
        "does no better than repeating the last known value"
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

    def decide(self) -> Decision:
        if self.dataset.untestable and len(self._rivals) > 1:
            return self._untested()
        if kept := self._keep():
            return kept
        if not (useful := self._useful(self.contest)):
            return Decision(self._no_better() + self._not_even_the_incumbent(), [])
        if not any(self.caveats[model] for model in useful):
            held = self.dataset.baseline
            if held is None or held == BASELINE or held in self.contest.models:
                return self._choose(self.sound)
            rest = self._choose(self.sound, of_the_rest=True)
            text = f"No model was tested against {self._name(held)}, which has no score."
            return rest._replace(text=f"{text} {rest.text}")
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
            # Where the best score is void, the reader wants to know what is wrong with the next.
            sound = next((m for m in self.sound.models if m != BASELINE and m != first), None)
            if self._is_void(first) and sound and self.caveats[sound]:
                text += f"; {self._name(sound)} {self.against(sound)}"
            return Decision(f"Use no model on these scores yet: {text}.", [])
        rest = self._choose(clean, of_the_rest=True)
        flawed = next(model for model in useful if self.caveats[model])
        text = f"{self._name(flawed)} {self._standing(flawed)}, but it {self.against(flawed)}."
        return rest._replace(text=f"{text} {rest.text}")

    def _untested(self) -> Decision:
        """Names the best score and recommends no model, where no gap can be tested."""
        ranks = self.dataset.by_score(self.contest.models)
        best = [model for model, rank in ranks.items() if rank == 1]
        verb = "scores best" if len(best) == 1 else "tie for the best score"
        flaw = f", but it {self.against(best[0])}" if ranks and self.caveats[best[0]] else ""
        text = f"{self._listed(best)} {verb}{flaw if len(best) == 1 else ''}."
        return Decision(f"{text} {self.dataset.untestable}", [])

    def support(self, decision: Decision) -> Iterator[str]:
        """The sentences after the decision: the top model's score, and its meaning."""
        chosen = decision.chosen
        model = chosen[0] if chosen else min(self._rivals, key=self._is_void)
        name = self._name(model)
        if self._is_void(model) and len(self._rivals) > 1:
            yield "Every model's score is void."
            return
        if self._is_void(model):
            yield f"The {self._metric} of {name}, {primary_text(self.dataset, model)}, is void."
            return
        yield (counts := meaning(self.dataset, model, name))
        if not (counts and restates_score(self.dataset)):
            yield self._score(model, "It" if counts else name)
        yield self._to_expect(model)
        if chosen:
            yield full_fit_gain(self.dataset, model)

    def _score(self, model: str, subject: str) -> str:
        """A sentence with a model's primary score, beside the one that it had to beat."""
        text = f"{subject} has {self._metric} {primary_text(self.dataset, model)}"
        baseline = self._incumbent if self._incumbent not in (None, model) else BASELINE
        if baseline not in self.contest.models:
            return f"{text}."
        other = number(self.dataset.primary(baseline).value, primary_places(self.dataset, baseline))
        if baseline != self.dataset.baseline:
            return f"{text}, against {other} for guessing."
        named = "" if baseline == BASELINE else f" ({self._name(baseline)})"
        return f"{text}, against the baseline's {other}{named}."

    @cached_property
    def _picked_from(self) -> list[str]:
        """The leader, and then the other models that it could have been."""
        best = self.sound.best_set
        return [model for model in best if model != BASELINE or model == best[0]]

    @cached_property
    def selected(self) -> Selected | None:
        dataset = self.dataset
        scores = {model: dataset.primary(model) for model in self._picked_from}
        info = dataset.metrics[dataset.primary_metric]
        return selected(scores, dataset.covariance, info, dataset.confidence)

    def _to_expect(self, described: str) -> str:
        """A sentence on the leader's luck, or "" if allowing for it makes no visible change."""
        if self.selected is None or (leader := self._picked_from[0]) == BASELINE:
            return ""
        score, (value, low, high) = self.dataset.primary(leader), vars(self.selected).values()
        places = primary_places(self.dataset, leader)
        is_slight = abs(value - (score.value or 0)) < _VISIBLE * (high - low)
        if is_slight or number(value, places) == number(score.value, places):
            return ""
        expected = in_units(self.dataset, leader, value, low, high)
        picking = f"Picking from {len(self._picked_from)} close models flatters"
        if described == leader:
            return f"{picking} that score: expect about {expected}."
        return f"{picking} the top scores: even of {self._name(leader)}, expect about {expected}."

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
        models = self.contest.models
        if held is None or held == BASELINE or held not in models or len(models) == 1:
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

    def _keep(self) -> Decision | None:
        """The decision to keep or replace the incumbent, or None to choose from the best set."""
        if (held := self._incumbent) is None:
            return None
        contest, name = self.contest, self._name(held)
        better = [model for model in contest.models if contest.verdict(model, held) == "better"]
        if clean := [model for model in better if not self.caveats[model]]:
            # Each model that beats the incumbent may be outside the best set. Then take the first.
            if self._useful(contest):
                return None
            return Decision(f"Use {self._name(clean[0])}, which beats {name}.", clean[:1])
        if better:
            reason = f"{self._name(better[0])} beats it, but {self.against(better[0])}"
            return Decision(f"Keep {name}: {reason}.", [held])
        others = [m for m in self.sound.best_set if not self.caveats[m] and self._beats_guessing(m)]
        return Chooser(self.dataset, self.sound).keep(held, others)

    def _no_better(self) -> str:
        """The sentence for when no model of the best set is shown to beat guessing."""
        contest = self.contest
        one = self._name(self._rivals[0]) if len(self._rivals) == 1 else ""
        guess = self.dataset.naive_baseline or "guessing"
        if any(contest.verdict(model, BASELINE) == "better" for model in self._rivals):
            steady = next(m for m in self._rivals if contest.verdict(m, BASELINE) == "better")
            return (
                f"Only {self._name(steady)} is shown to beat {guess}, yet "
                f"{self._name(contest.beaten_by[steady])} beats it: test on more rows."
            )
        if untested := contest.untested(BASELINE, self._rivals):
            text = f"{self._listed(untested)} could not be tested against {guess}"
            if len(untested) < len(self._rivals):
                text += f", and no other model is shown to beat {guess}"
            elif not one:
                text = f"The models could not be tested against {guess}"
            return f"{text}. {contest.obstacle(BASELINE, untested)}".strip()
        if contest.models[0] == BASELINE or self.dataset.by_score(contest.models)[BASELINE] == 1:
            return (
                f"{one} scores no better than {guess}."
                if one
                else f"None scores better than {guess}."
            )
        return f"{one} is not shown to beat {guess}." if one else f"None is shown to beat {guess}."

    def _not_even_the_incumbent(self) -> str:
        """What follows for the user's own baseline, where no model is of use."""
        held = self.dataset.baseline
        if held is None or held not in self._rivals or len(self._rivals) == 1:
            return ""
        if self._beats_guessing(held):
            return ""
        return f" So these scores support neither keeping {self._name(held)} nor replacing it."

    def _choose(self, contest: Contest, *, of_the_rest: bool = False) -> Decision:
        return Chooser(self.dataset, contest, of_the_rest).choose(self._useful(contest))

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
        return self.dataset.metrics[self.dataset.primary_metric].spoken

    def against(self, model: str) -> str:
        """A model's caveats, as one clause that follows "it"."""
        return ", and ".join(self.caveats[model])

    def _name(self, model: str) -> str:
        return self.dataset.spoken(model)

    def _listed(self, models: Sequence[str]) -> str:
        return joined([*map(self._name, models)], "models")
