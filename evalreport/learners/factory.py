"""The learner whose estimator comes from a function of the user's."""

import inspect
from collections.abc import Collection
from typing import Any

from evalreport.core.errors import within
from evalreport.learners.learner import Candidate, Traits
from evalreport.learners.parts import Part, check_built
from evalreport.learners.pipeline import Pipeline
from evalreport.results.models import Step
from evalreport.study.problems import Problems
from evalreport.usercode.builder import Builder, parameters
from evalreport.usercode.code import Code


class FactoryPart(Part):
    """A pipeline step whose `estimator` names a function that returns the estimator."""

    is_factory = True

    def build(self, builder: Builder) -> Any:
        return builder.from_factory(self.estimator, self.params)

    def check(self, builder: Builder, problems: Problems, *, final: bool = False) -> Any:
        with problems.at("factory").catching():
            return check_built(self.build(builder), builder)
        return None

    def required(self, candidate: Candidate, code: Code) -> Candidate:
        with within("factory"):
            takes = parameters(code.find_function(self.estimator))
        return {
            key: candidate[key] for key in candidate if takes.get(key) is inspect.Parameter.empty
        }

    def traits(self, built: Any) -> Traits:
        return Traits.of(built).printing(built)

    def describe(self, tuned: Collection[str], builder: Builder) -> Step:
        params = self.stated(tuned)
        return Step(name=self.name, estimator=self.estimator, role="estimator", params=params)


class Factory(Pipeline):
    """A pipeline that ends in a factory, and by default gives it the table unencoded."""

    _final = FactoryPart
    _encodes = False

    @property
    def is_scikit_learns(self) -> bool:
        return False

    @property
    def plain_features(self) -> tuple[str, ...]:
        return self.encoded
