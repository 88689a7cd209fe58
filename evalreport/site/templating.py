"""Our Jinja templates, with the user's base.html laid over ours."""

import contextlib
import traceback
from functools import cache
from pathlib import Path

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateNotFound,
    TemplateSyntaxError,
    meta,
    nodes,
    pass_context,
)
from jinja2.bccache import Bucket
from jinja2.runtime import Context
from markupsafe import Markup

from evalreport.core.errors import InputError, Problem, unknown
from evalreport.report import text
from evalreport.results import rounding
from evalreport.results.wording import count
from evalreport.site.template_images import TemplateImages

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the templates inside the package, and a checkout beside it.
TEMPLATES = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"
PUBLIC_BLOCKS = ("head", "header", "footer")
_BASE = "base.html"
_USER = "user"
_CUSTOM = "partials/custom.html"


class _Environment(Environment):
    def join_path(self, template: str, parent: str) -> str:
        """In the user's templates, base.html means ours, and any other name one of their files."""
        is_users = parent.startswith(f"{_USER}/") and template != _BASE
        return f"{_USER}/{template}" if is_users else template


class _Prefixed(PrefixLoader):
    # PrefixLoader.load drops the prefix from a template's name, and `join_path` needs it.
    load = BaseLoader.load


class CompiledTemplates(FileSystemBytecodeCache):
    """Jinja's bytecode cache, keyed by our `version`. Errors in reading or writing are ignored.

    Its files are executed, so `folder` must be the user's own, never one that comes with a project.
    """

    def __init__(self, folder: Path, version: str) -> None:
        super().__init__(str(folder))
        self._version = version

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(self._version + source)

    def load_bytecode(self, bucket: Bucket) -> None:
        # Unpickling a damaged file may raise anything.
        with contextlib.suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@pass_context
def _macro_for(context: Context, block: object) -> object:
    """The calling template's macro that is named for the block's class."""
    return context[type(block).__name__]


@pass_context
def _markdown(context: Context, source: str) -> Markup:
    """Authored text, with the images of the page's study."""
    results = context.get("results")
    return text.markdown(source, results.images if results else {})


def _environment(loader: BaseLoader) -> Environment:
    environment = _Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        markdown=_markdown,
        counted=count,
        css_string=text.css_string,
        parameter=text.parameter,
        number=rounding.number,
    )
    environment.globals["macro_for"] = _macro_for
    return environment


@cache
def our_environment() -> Environment:
    """The Jinja environment of our own templates, shared by all builds in this process."""
    return _environment(FileSystemLoader(TEMPLATES))


class Templates:
    """Renders pages. A fault in the user's `folder` is an `InputError` with its file and line."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        if folder is None:
            self._environment, self._layout = our_environment(), _BASE
            return
        users_loader = _Prefixed({_USER: FileSystemLoader(folder.resolve())})
        self._environment = _environment(ChoiceLoader([users_loader, FileSystemLoader(TEMPLATES)]))
        self._layout, self._images = _CUSTOM, TemplateImages(folder)
        self._environment.filters["embedded"] = self._images.embedded
        problems = self._problems(folder)
        if problems:
            raise InputError(problems)

    def render(self, template: str, **context: object) -> str:
        try:
            page = self._environment.get_template(template).render(context, layout=self._layout)
        except Exception as error:
            problem = _blame(error, self._folder) if self._folder else None
            if problem:
                raise InputError([problem]) from None
            raise
        return text.printable(page)

    def review(self) -> list[str]:
        """Returns warnings of dead links. Raises `InputError` if an image cannot be embedded.

        It reads the templates' sources, since some branches are rendered only after the fits.
        """
        assert self._folder
        sources: dict[Path, str] = {}
        pending = [_BASE]
        while pending:
            file = self._folder / pending.pop()
            if file in sources:
                continue
            # Rendering says what is wrong with a file that cannot be read.
            with contextlib.suppress(OSError, ValueError, TemplateSyntaxError):
                source = file.read_text(encoding="utf-8")
                names = meta.find_referenced_templates(self._environment.parse(source))
                sources[file] = source
                pending += [name for name in names if name and ".." not in name.split("/")]
        return self._images.review(sources)

    def _problems(self, folder: Path) -> list[Problem]:
        if not folder.is_dir():
            return [Problem(str(folder), "", f"is not a folder. Name one that holds {_BASE}.")]
        file = str(folder / _BASE)
        try:
            tree = self._environment.parse(Path(file).read_text(encoding="utf-8"))
        except OSError as error:
            return [Problem(file, "", f"cannot be read: {error.strerror}.")]
        except UnicodeDecodeError:
            return [Problem(file, "", "is not UTF-8 text. Save it as UTF-8.")]
        except TemplateSyntaxError as error:
            return [Problem(file, f"line {error.lineno}", str(error.message))]
        problems = [
            unknown(
                f'The block "{block.name}" cannot be replaced.', block.name, PUBLIC_BLOCKS
            ).problem(file, f"line {block.lineno}")
            for block in tree.find_all(nodes.Block)
            if block.name not in PUBLIC_BLOCKS
        ]
        if [node.template for node in tree.find_all(nodes.Extends)] != [nodes.Const(_BASE)]:
            problems.insert(0, Problem(file, "line 1", 'Begin with {% extends "base.html" %}.'))
        return problems


def _blame(error: Exception, folder: Path) -> Problem | None:
    """The problem at the innermost line of the user's templates in the error's traceback."""
    message = str(error)
    if isinstance(error, TemplateNotFound):
        name = str(error.name).removeprefix(f"{_USER}/")
        message = f'There is no file "{name}" in {folder}.'
    elif isinstance(error, TemplateSyntaxError):
        message = str(error.message)
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if file.suffix != ".py" and file.is_relative_to(folder.resolve()):
            shown = folder / file.relative_to(folder.resolve())
            return Problem(str(shown), f"line {frame.lineno}", message)
    return None
