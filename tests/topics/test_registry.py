"""A slip in writing a topic is refused with its cause, and never makes evidence vanish."""

import sys
from types import SimpleNamespace

import pytest

from evalreport import topics
from evalreport.analysis import hooks
from evalreport.analysis.checks.check import Checks, voiding
from evalreport.compiler import findings
from evalreport.report import hooks as page_hooks
from evalreport.report.section import CardSection
from evalreport.results.curves import Curves
from evalreport.site import outline


@pytest.fixture
def topic(monkeypatch):
    """Makes these the only parts of any topic."""

    def with_parts(*parts):
        module = SimpleNamespace(__name__="mine", PARTS=parts)
        monkeypatch.setattr(topics, "modules", lambda role: [module])
        monkeypatch.setattr(topics, "_all_parts", topics._all_parts.__wrapped__)

    return with_parts


def test_a_hook_gets_the_answers_of_those_who_implement_it(topic):
    topic(hooks.IS_SHIFTED.answered_by(lambda x: x + 1), hooks.ON_MODEL.answered_by(print))
    assert topics.ask(hooks.IS_SHIFTED, 1) == [2]


@pytest.mark.parametrize(
    "part", [print, page_hooks.BESIDE_SCORE.answered_by(print), CardSection("a", "A", print)]
)
def test_a_part_that_its_module_cannot_have_is_refused(topic, part):
    topic(part)
    with pytest.raises(TypeError, match="PARTS of mine has"):
        topics.ask(hooks.IS_SHIFTED, None)


@pytest.mark.parametrize("after", ["", "slices"])
def test_a_section_must_follow_a_shared_one(topic, after):
    topic(CardSection("mine", "Mine", print, after))
    shared = [CardSection("", "", print), CardSection("scores", "Scores", print)]
    with pytest.raises(ValueError, match=r'"mine" needs `after` to be one of \[.scores.\]'):
        outline._with_topics(shared, CardSection)


def test_a_topic_must_have_a_section(monkeypatch):
    monkeypatch.setitem(
        sys.modules, "evalreport.topics.mine", SimpleNamespace(__path__=[], __spec__=None)
    )
    monkeypatch.setattr(topics, "TOPICS", ("mine",))
    with pytest.raises(ModuleNotFoundError, match=r"topics\.mine\.section"):
        topics.modules.__wrapped__("section")


def test_a_field_that_the_record_lacks_is_refused():
    with pytest.raises(ValueError, match='Curves has no field "calibraton"'):
        Curves(classes=[]).with_fields({"calibraton": None})


@pytest.mark.parametrize(
    ("code", "cause"), [("overfitting", "already has a check"), ("mine", "to CODES")]
)
def test_a_checks_code_must_be_listed_and_free(code, cause):
    with pytest.raises(ValueError, match=cause):
        findings.data_check(code)(print)


def test_only_a_data_check_may_void_since_fit_runs_no_other():
    checks = Checks()
    checks.registered["overfitting"] = lambda _: [voiding("No.", {"m": "is wrong"})], object
    with pytest.raises(ValueError, match="only a data check"):
        checks.run(None)
