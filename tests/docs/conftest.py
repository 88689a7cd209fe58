import pytest

from evalreport.compiler.render import Renderer
from evalreport.execution.fits import Workload
from tests.report.drawers import undrawn


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    """The manual's examples need neither charts nor workers, which take seconds to start."""
    monkeypatch.setattr(Renderer, "draw", lambda _, charts: undrawn(charts))
    monkeypatch.setattr(Renderer, "assets", lambda _: {})
    monkeypatch.setattr(Workload, "is_safe", lambda *_: True)
