"""Which models each blend is made of, at any depth, and what a study can get wrong about that."""

from collections.abc import Mapping, Sequence

from evalreport.core.errors import unknown
from evalreport.study.problems import Problems
from evalreport.study.schema.models import ModelSpec

Models = Mapping[str, ModelSpec]


def members_of(models: Models, name: str) -> list[str]:
    """A blend's members, and those of any blend among them. In a cycle, it is its own member."""
    members = [*(models[name].blend or ())]
    for member in members:
        inner = models[member].blend if member in models else None
        members += [other for other in inner or () if other not in members]
    return members


def members_first(models: Models) -> list[str]:
    """The models' names, with each blend after all of its members."""
    return sorted(models, key=lambda name: len(members_of(models, name)))


def flat_weights(models: Models, name: str) -> dict[str, float]:
    """A blend's weights, with that of any blend in it shared among that one's own members."""
    weights = dict(models[name].blend or {})
    for inner in reversed(members_first(models)):
        blend = models[inner].blend
        if blend and inner in weights:
            scale = weights.pop(inner) / sum(blend.values())
            for member, weight in blend.items():
                weights[member] = weights.get(member, 0) + scale * weight
    return weights


def is_on(models: Models, name: str, dataset: str) -> bool:
    """Whether a model is evaluated on a dataset. A blend is only where all its members are."""
    specs = (models[model] for model in (name, *members_of(models, name)) if model in models)
    return all(spec.datasets is None or dataset in spec.datasets for spec in specs)


def check_blend(
    models: Models, name: str, declared: Sequence[str], datasets: Sequence[str], problems: Problems
) -> None:
    """Reports a blend's faults. `declared` names every model, even one that is invalid."""
    spec, here = models[name], problems.at("blend")
    members = [member for member in spec.blend or () if member in models]
    for member in spec.blend or ():
        if member not in declared:
            others = [other for other in declared if other != name]
            here.add(unknown(f'there is no model "{member}".', member, others))
    for member in members:
        if member == name or name in members_of(models, member):
            through = "" if member == name else f', through "{member}"'
            here.add(f'makes "{name}" a member of itself{through}. Remove "{member}".')
            return
        if models[member].scores:
            here.add(
                f'"{member}" has graded items, and the mean of two grades is not the grade of any '
                "answer. Combine the answers first, and give their grades as scores."
            )
            return
    for dataset in spec.datasets or ():
        for member in members:
            if dataset in datasets and not is_on(models, member, dataset):
                problems.at("datasets").add(
                    f'its member "{member}" is not evaluated on "{dataset}". Add that to the '
                    "member's datasets, or remove it here."
                )
    if members and not spec.datasets and not any(is_on(models, name, d) for d in datasets):
        here.add("its members share no dataset. Add one to the datasets of each.")
