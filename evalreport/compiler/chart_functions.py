"""Finds the functions of a study's own charts."""

from collections.abc import Callable, Iterable
from typing import Any

from evalreport.inputs.inputs import Inputs
from evalreport.study.problems import Problems
from evalreport.study.study import Study


def chart_functions(
    study: Study, names: Iterable[str], inputs: Inputs, problems: Problems
) -> dict[str, Callable[..., Any]]:
    """The functions of these charts, by name. One that cannot be found is added to `problems`."""
    functions = {}
    for name in names:
        function = study.spec.charts[name].function
        # Traced apart, or the datasets' results would depend on the charts' code.
        with problems.at("charts", name, "function").catching(), inputs.part([function]).running():
            functions[name] = inputs.code.find_function(function)
    return functions
