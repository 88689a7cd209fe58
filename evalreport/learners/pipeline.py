"""The learner that is a pipeline: an encoding, some steps, and an estimator."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

from evalreport.core import limits
from evalreport.core.errors import Refused, unknown, within
from evalreport.core.hashing import digest
from evalreport.data.dataset import Dataset
from evalreport.data.io.table import find_column
from evalreport.learners.adapting import FitContext, adapt, assumes_positive_class, needs_table
from evalreport.learners.automatic_encoding import describe_encoding, encoded_width
from evalreport.learners.fitting import Fitting, Recipe, check_neighbours
from evalreport.learners.frames import as_frame
from evalreport.learners.learner import Candidate, Learner, Predictor, Traits
from evalreport.learners.libraries import library_for, library_of
from evalreport.learners.nesting import is_sampler, keeps_columns, nested_in
from evalreport.learners.parts import CalendarPart, Part, check_built, parts_of
from evalreport.learners.selectors import needs_pandas, selects_as_read, unread_columns
from evalreport.learners.training import Training, layout_of
from evalreport.metrics.prediction import Needs, Prediction
from evalreport.resampling.splits import Split
from evalreport.resampling.splitter import Splitter
from evalreport.results.models import Step
from evalreport.study.problems import Problems
from evalreport.study.schema.models import CALENDAR, ModelSpec, StoppingSpec
from evalreport.tasks.coding import Coding
from evalreport.usercode.builder import Builder
from evalreport.usercode.code import code_names
from evalreport.usercode.objects import has_learnt_a_target

_RANKING = ("predict_proba", "decision_function")


@dataclass(frozen=True, eq=False, kw_only=True)
class Pipeline(Recipe):
    """A model that is trained here: its recipe, checked against the study and the dataset."""

    _final: ClassVar[type[Part]] = Part
    # Whether the table is encoded if the study does not say.
    _encodes: ClassVar[bool] = True

    # A search's candidates, kept only until `bound` has checked them: a worker needs none.
    candidates: Sequence[Candidate] = ()
    searched_at: str = ""

    @classmethod
    def of(
        cls,
        spec: ModelSpec,
        candidates: Sequence[Candidate],
        builder: Builder,
        problems: Problems,
        **_: object,
    ) -> Learner:
        learner = cls(
            code=builder.code,
            seed=builder.seed,
            parts=tuple(parts_of(spec, cls._final, builder.code)),
            encodes=spec.encode is not None and (cls._encodes or bool(spec.given("encode"))),
            weighted=spec.weighted,
            candidates=candidates,
            searched_at="search.grid" if spec.search and spec.search.grid else "search.random",
        )
        (*steps, built), searched = learner._check(builder, problems)
        if built is None:
            return learner
        if learner.encodes and needs_table(built):
            if spec.given("encode", "steps"):
                message = "names categories for CatBoost, which must get the table as it is."
                raise Refused(f"{message} Set encode = false.", "params")
            learner = replace(learner, encodes=False)
        traits = learner.parts[-1].traits(built)
        # Leave out clustering steps, which have `predict` too.
        finals = [b for b in searched if hasattr(b, "predict") and not hasattr(b, "fit_predict")]
        finals.insert(0, built)
        of_finals = [Traits.of(final) for final in finals]
        traits = replace(
            traits,
            samples=traits.samples or any(map(is_sampler, steps)),
            probabilities=all(final.probabilities for final in of_finals),
            takes_weights=all(final.takes_weights for final in of_finals),
            ignores_features=all(final.ignores_features for final in of_finals),
            scores=any(hasattr(final, method) for final in finals for method in _RANKING),
        )
        positive_last = any(map(assumes_positive_class, [*steps, built, *searched]))
        return replace(
            learner,
            traits=traits,
            stopping=_stopping(spec.early_stopping, finals),
            positive_last=positive_last,
            prefitted=learner._prefitted([*steps, built]),
            as_read=not learner.encodes and selects_as_read([*steps, built], learner._own_strings),
            as_polars=learner._has_own_code and not any(map(needs_pandas, [*steps, built])),
        )

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        dataset = splitter.dataset
        if dataset.weights and self.weighted and self.traits.samples:
            raise Refused(
                "has a sampler, whose rows cannot keep the dataset's weights. Remove it, or set "
                "weighted = false to fit without the weights and still be scored with them.",
                suggestion="weighted",
            )
        # Parameters may name classes and columns, which are known only now.
        coding = dataset.task.coding(dataset.y)
        built, _ = self._check(self._builder(coding), problems)
        layout = replace(layout_of(dataset, self.features), encoded=self.encodes)
        with within("params"):
            for part in built[len(self.encoders) :]:
                adapt(part, FitContext(self.seed, coding, lambda: layout))
                # What any other step makes of the columns is known only once it is fitted.
                if not keeps_columns(part):
                    break
        with within("encode"):
            lack = "among the model's features, there is no column"
            parts = tuple(
                replace(part, column=part.column and find_column(part.column, self.features, lack))
                for part in self.parts
            )
        learner = replace(self, parts=parts, candidates=(), inner=splitter.in_kind)
        learner = replace(learner, levels=dataset.task.levels)
        learner = learner._with_calendars(dataset.metadata.schema.dates)
        if not self.encodes and built[0] is not None:
            columns = {name: dataset.columns[name] for name in self.features}
            table = as_frame(columns, as_read=self.as_read, as_polars=self.as_polars)
            unread = unread_columns(built[0], table)
            learner = replace(
                learner,
                # Another candidate of a search may choose other columns.
                unread=() if self.candidates else unread.columns,
                lost=unread.columns if unread.by_accident else (),
            )
        limits.check(
            len(dataset.y) * sum(encoded_width(dataset.columns[name]) for name in learner.encoded),
            limits.ENCODED_CELLS,
            "would encode {} cells",
            "Drop columns with many categories, or use fewer rows.",
        )
        return learner

    def check_training(self, dataset: Dataset, splits: Iterable[Split]) -> None:
        builder = self._builder(coding := dataset.task.coding(dataset.y))
        samplers = (
            part
            for part in self.after_encoding[:-1]
            if hasattr(self.code.find(part.estimator), "fit_resample")
        )
        sampler = next((part.build(builder) for part in samplers), None)
        if not (sampler or self.stopping):
            return
        for split in splits:
            with within("early_stopping"):
                rows = self.set_aside(dataset, split.train).train
            with within("steps"):
                check_neighbours(sampler, coding.encode(dataset.y[rows]), coding.label)

    def locate(self, key: str) -> tuple[int, str]:
        """Resolves a search key such as "pca.n_components" to (index of the part, parameter)."""
        names = [part.name for part in self.parts]
        step, dot, parameter = key.partition(".")
        if not dot:
            return len(names) - 1, key
        if step not in names:
            raise unknown(f'there is no step "{step}".', step, names)
        return names.index(step), parameter

    def tuned(self, candidate: Candidate) -> Self:
        parts = list(self.parts)
        for key, value in candidate.items():
            index, parameter = self.locate(key)
            parts[index] = replace(parts[index], params={**parts[index].params, parameter: value})
        return replace(self, parts=tuple(parts))

    def giving(self, needs: Needs | None) -> Self:
        return self if needs in (None, "quantiles") or not self.levels else replace(self, levels=())

    @cached_property
    def code_names(self) -> tuple[str, ...]:
        parts = (part for part in self.parts if not isinstance(part, CalendarPart))
        return tuple(code_names([{"estimator": p.estimator, "params": p.params} for p in parts]))

    @property
    def requested(self) -> tuple[str, ...]:
        return tuple(part.column for part in self.parts if part.column is not None)

    @property
    def encoded(self) -> tuple[str, ...]:
        special = {part.column for part in self.parts}
        return tuple(name for name in self.features if self.encodes and name not in special)

    @property
    def plain_features(self) -> tuple[str, ...]:
        return self.encoded if self.encodes else self.features

    def fit(self, training: Training) -> Predictor:
        return Fitting(self, training).predictor()

    @cached_property
    def path(self) -> str | None:
        final = self.parts[-1]
        if self.stopping or final.is_factory or self.levels:
            return None
        kind = self.code.find_class(final.estimator)
        path = library_for(kind).path(kind)
        # With no seed, no two fits are alike.
        if path is None or "None" in map(final.params.get, ("random_state", "random_seed")):
            return None
        rest = sorted((key, value) for key, value in final.params.items() if key not in path.params)
        branch = path.branch(final.params)
        if branch is None:
            return None
        return digest(self.hashes[-2], final.estimator, rest, branch, self.weighted)

    def fit_path(self, learners: Sequence[Any], training: Training) -> list[Predictor | None]:
        return Fitting(self, training).path_predictors([learner.parts[-1] for learner in learners])

    def fit_pipeline(self, training: Training, threshold: float | None) -> Any:
        from evalreport.learners.standalone import standalone

        predictor, name = self.fit(training), self.parts[-1].name
        converted = partial(
            standalone,
            name=name,
            training=training,
            features=self.features,
            threshold=threshold,
            as_read=self.as_read,
            as_polars=self.as_polars,
        )
        pipeline = converted(predictor)
        if predictor.by_level:
            by_level = zip(self.levels, predictor.by_level, strict=True)
            pipeline.quantiles_ = {level: converted(fit) for level, fit in by_level}
        # What only the fit knows. `evalreport fit` adds the rest of the metadata.
        levels = [*getattr(pipeline, "quantiles_", ())]
        pipeline.evalreport_ = {"rounds": predictor.rounds, "quantiles": levels}
        return pipeline

    def steps(self, dataset: Dataset, searched: Iterable[str]) -> list[Step]:
        located = set(map(self.locate, searched))
        steps = (
            [describe_encoding([dataset.columns[n] for n in self.encoded])] if self.encoded else []
        )
        for index, part in enumerate(self.parts):
            tuned = {key for owner, key in located if owner == index}
            steps.append(part.describe(tuned, self._builder(None)))
        steps[-1] = steps[-1].model_copy(
            update={"role": "estimator", "printed": self.traits.printed}
        )
        return steps

    @property
    def fits_with_weights(self) -> bool:
        return self.weighted and self.traits.takes_weights

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        notes, task = [], splitter.dataset.task
        if self.positive_last and task.positive_label not in (None, "1"):
            notes.append(
                f"Where its parameters speak of class 1, they mean “{task.positive_title}”."
            )
        if self.levels and tests[0].quantiles is not None:
            notes.append("Its estimator is fitted again for each quantile, with a quantile loss.")
        if self.as_read and not any(column.own for column in splitter.dataset.columns.values()):
            notes.append("It selects columns by dtype, so it gets those of pandas.read_csv.")
        if splitter.dataset.weights and not self.fits_with_weights:
            why = "its estimator takes none" if self.weighted else "the study says so"
            notes.append(f"It was fitted without the weights, since {why}. It is scored with them.")
        return notes

    def _prefitted(self, built: Sequence[Any]) -> str | None:
        inside = (inner for part in built for inner, *_ in nested_in(part))
        frozen = (i.estimator for i in inside if type(i).__name__ == "FrozenEstimator")
        kinds = [type(inner).__name__ for inner in frozen if has_learnt_a_target(inner)]
        held = (held.prefitted for held in self.code.objects_of(self.code_names))
        return next(filter(None, (*kinds, *held)), None)

    @property
    def _own_strings(self) -> set[str]:
        """The strings and names in the user's own code, in the objects that come from memory."""
        return {text for held in self.code.objects_of(self.code_names) for text in held.strings}

    @property
    def _has_own_code(self) -> bool:
        """Whether it may run the user's own code, which alone can tell Polars from pandas."""
        objects = self.code.objects_of(self.code_names)
        is_named = self.parts[-1].is_factory and not self.code.is_estimator(
            self.parts[-1].estimator
        )
        return is_named or any(held.has_own_code for held in objects)

    def _with_calendars(self, dates: Sequence[str]) -> Self:
        """This pipeline with a calendar for each column of dates that has no encoder."""
        columns = [name for name in self.encoded if name in dates]
        calendars = [CalendarPart(f"{CALENDAR} of {n}", CALENDAR, column=n) for n in columns]
        return replace(self, parts=(*calendars, *self.parts))

    def _builder(self, coding: Coding | None) -> Builder:
        return Builder(self.code, self.seed, coding)

    def _check(self, builder: Builder, problems: Problems) -> tuple[list[Any], list[Any]]:
        """Builds to validate. Returns (each part's estimator or None, the searched variants)."""
        places = [problems.at("encode", part.column or "") for part in self.encoders]
        places += [problems.at("steps", index) for index in range(len(self.after_encoding) - 1)]
        built = [
            part.check(builder, place) for part, place in zip(self.parts, places, strict=False)
        ]
        required = self.parts[-1].required(self.candidates[0], self.code) if self.candidates else {}
        built.append(self.tuned(required).parts[-1].check(builder, problems, final=True))
        seen, refused, searched = set[tuple[str, str]](), set[str](), []
        for candidate in self.candidates:
            for key, value in candidate.items():
                if key in refused or (key, repr(value)) in seen:
                    continue
                seen.add((key, repr(value)))
                try:
                    index, _ = self.locate(key)
                    # A nested key (a__b) needs the rest of its candidate, which may supply `a`.
                    tuned = self.tuned(candidate if "__" in key else {**required, key: value})
                    if built[index] is not None:
                        searched.append(check_built(tuned.parts[index].build(builder), builder))
                except Refused as refusal:
                    refused.add(key)
                    problems.at(self.searched_at, key).add(replace(refusal, key=""))
        return built, searched


def _stopping(stated: StoppingSpec | None, finals: Sequence[Any]) -> StoppingSpec | None:
    """A model's early stopping, from the study or from a booster's own parameter.

    `finals` holds the final estimator, and then a variant of it for each searched value.
    """
    patience = library_of(finals[0]).patience(finals[0])
    if not (stated or patience):
        return None
    with within("early_stopping" if stated else "params"):
        for final in finals:
            library_of(final).check_stopping(final)
    if patience and not (stated and stated.given("rounds")):
        return (stated or StoppingSpec()).model_copy(update={"rounds": patience})
    return stated
