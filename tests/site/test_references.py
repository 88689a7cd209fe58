"""The sources that the methods can cite, against the citations in the package's texts."""

import ast
import re
from pathlib import Path

import evalreport
from evalreport.site.methods.references import SOURCES, cited_in

CITATION = re.compile(r"\(([A-Z][^()]*, \d{4})\)")


def citations(file):
    """Those in a file's strings, other than its docstrings, and any that is a metric's."""
    nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and node not in docstrings:
            yield from CITATION.findall(str(node.value))
        elif isinstance(node, ast.keyword) and node.arg == "citation":
            parts = ast.walk(node.value)
            yield from (x.value for x in parts if isinstance(x, ast.Constant) and x.value)


def test_every_citation_has_a_source_and_every_source_is_cited():
    files = Path(evalreport.__file__).parent.rglob("*.py")
    assert {citation for file in files for citation in citations(file)} == set(SOURCES)


def test_only_a_citation_in_parentheses_lists_its_source():
    text = "Kish, 1965, was not used. Holm's method (Holm, 1979) was."
    assert cited_in(text) == [SOURCES["Holm, 1979"]]
