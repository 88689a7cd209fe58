"""Whatever the manual quotes, the product really prints or puts on a page.

The manual can quote in two ways, and `Reader.follow` checks both. A `console` block has a command
after `$`, and then lines of its output, with `...` for any that are left out. A phrase in double
quotes, or a sentence in backticks, must be in the output so far or in the site that was built.
"""

import contextlib
import html
import io
import re
import shlex
import shutil

import pytest

import evalreport
from tests.docs.manual import DOCS, PAGES, PENGUINS, blocks, inline_tokens, page_id, read, tokens

# The second of these pages describes the site that the first one builds.
START = [DOCS / "start" / "tutorial.md", DOCS / "start" / "reading-a-report.md"]
# Its Python needs a built site, which test_charts_guide.py gives it.
CHARTS = DOCS / "guides" / "charts.md"


class Reader:
    """Does what pages say, in a folder that has the tutorial's data."""

    def __init__(self, project):
        self.project, self.study, self.printed, self.python_printed = project, "", "", ""
        self.python_names = {}
        shutil.copy(PENGUINS, project.folder)

    def follow(self, page):
        for block in blocks(page):
            if block.language == "toml":
                self.study += f"{block.text}\n"
            elif block.language == "console":
                self.run_command(block.text)
            elif block.language == "python" and not re.match(r"# \w+\.py\n", block.text):
                self.run_python(block.text)
        site = [html.unescape(read(file)) for file in self.project.folder.glob("site/**/*.html")]
        for phrase in quoted_phrases(page):
            assert any(phrase in text for text in (self.printed, *site)), f"Not shown: {phrase}"

    def run_command(self, transcript):
        """Runs a command on the study that the TOML blocks so far add up to."""
        command, *quoted = transcript.splitlines()
        assert command.startswith("$ evalreport ")
        arguments = shlex.split(command)[2:]
        for argument in arguments:
            if argument.endswith(".toml"):
                self.project.write(argument, self.study)
        done = self.project.invoke(*arguments)
        assert done.returncode == 0, done.stderr
        output = done.stderr + done.stdout
        pattern = "".join("(.*\n)*" if line == "..." else f"{re.escape(line)}\n" for line in quoted)
        assert re.fullmatch(pattern, output), f"It prints:\n{output}"
        self.printed += output

    def run_python(self, code):
        with (
            contextlib.chdir(self.project.folder),
            contextlib.redirect_stdout(io.StringIO()) as out,
        ):
            exec(code, self.python_names)
        self.python_printed += out.getvalue()


def quoted_phrases(page):
    inline = inline_tokens(page)
    prose = " ".join(token.content for token in inline if token.type == "text")
    spans = [token.content for token in inline if token.type == "code_inline"]
    sentences = [span for span in spans if re.fullmatch(r"[A-Z][a-z]+ .*[.:?…]", span)]
    return [*re.findall(r'["“](.+?)["”]', prose), *sentences]


@pytest.fixture
def reader(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    return Reader(project)


@pytest.mark.system
def test_the_tutorial_prints_what_it_quotes_and_its_python_reads_the_result(reader, tmp_path):
    for page in START:
        reader.follow(page)

    models = evalreport.load_results(tmp_path / "site/birds").datasets["penguins"].models
    assert {name: model.status for name, model in models.items()} == dict.fromkeys(
        ["logistic", "tree", "baseline"], "ok"
    )
    assert "Checking the species recorded" in read(tmp_path / "site/birds/report.html")
    value, low, high = map(float, reader.python_printed.split())
    assert low < value == models["tree"].metrics["f1_macro"].value < high


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in (*START, CHARTS)], ids=page_id
)
def test_a_page_quotes_only_what_its_commands_give(reader, page):
    reader.follow(page)


def test_the_readme_compares_two_models_in_five_lines(reader):
    (block,) = blocks(PAGES[0], "python")
    reader.run_python(block.text)
    assert len([*filter(None, block.text.splitlines())]) == 5
    assert "bayes" in reader.python_printed.splitlines()[0]


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_a_page_has_no_block_in_which_output_would_go_unchecked(page):
    languages = {block.language for block in blocks(page)}
    diagrams = {"text"} if page.name == "architecture.md" else set()
    assert languages <= {"console", "toml", "python", "sh", "yaml", "jinja", *diagrams}
    assert not {token.type for token in tokens(page)} & {"code_block", "blockquote_open"}


@pytest.mark.parametrize(
    ("quote", "complaint"),
    [
        ("```console\n$ evalreport check s.toml\n...\nAll is well.\n```", "It prints"),
        ('It says "All is well".', "Not shown"),
        ("It says `All is well.`", "Not shown"),
    ],
)
def test_a_false_quote_is_caught(reader, quote, complaint):
    study = 'datasets.d.builtin = "iris"\nmodels.m.estimator = "GaussianNB"'
    with pytest.raises(AssertionError, match=complaint):
        reader.follow(reader.project.write("page.md", f"```toml\n{study}\n```\n{quote}\n"))
