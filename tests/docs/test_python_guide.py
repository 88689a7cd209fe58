"""The Python in the README and in its guide runs as it is written."""

import shutil

from tests.docs.manual import DOCS, PENGUINS, ROOT, blocks


def test_the_readme_compares_two_models_in_five_lines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (block,) = blocks(ROOT / "README.md", "python")
    assert len([*filter(None, block.text.splitlines())]) == 5
    exec(block.text, {})
    assert "bayes" in capsys.readouterr().out.splitlines()[0]


def test_the_guide_runs_on_the_tutorials_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PENGUINS, tmp_path)
    names = {}
    for block in blocks(DOCS / "guides" / "python.md", "python"):
        exec(block.text, names)
    assert set(names["report"].scores().dropna()["model"]) == {*names["models"], "baseline"}
    assert "both" in (tmp_path / "penguins.html").read_text()
