"""The notice that tells the reader of a served page whether its numbers are current."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from markupsafe import Markup, escape

from evalreport.commands.serve.events import BuildStep
from evalreport.report.text import printable

_STYLE, _SCRIPT = (
    Markup(Path(__file__).with_suffix(suffix).read_text(encoding="utf-8"))
    for suffix in (".css", ".js")
)
_OLD = "The numbers on this page are old."
_ADDED = Markup(
    '<style>{style}</style><aside id="serve-notice" aria-label="State of the build" '
    'data-kind="{notice.kind}" data-old="{old}" data-version="{notice.version}" '
    'data-address="{address}"><div role="status">{notice.message}</div>'
    '<div class="serve-step">{notice.step}</div></aside><script>{script}</script>'
)


def new_version() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Ahead:
    """The pages that a build has sent before writing its site, by path.

    `version` is the one that the site takes if that build is published, so that these pages need
    not reload. `is_current` says whether the build's inputs are still as it read them.
    """

    pages: Mapping[str, str]
    version: str
    is_current: Callable[[], bool]


@dataclass(frozen=True)
class State:
    """The server's state: the `step` of the running build, or how the last build ended.

    `unwatched` lists the site's studies that are not watched. Open pages reload when `version`
    changes. The pages of `ahead` are served in place of the site's files.
    """

    step: BuildStep | None = None
    published: bool = True
    error: str = ""
    unwatched: Sequence[str] = ()
    version: str = field(default_factory=new_version)
    ahead: Ahead | None = None


@dataclass(frozen=True)
class Notice:
    """The notice on one page. One with no `kind` shows nothing."""

    version: str
    kind: str = ""
    old: bool = False
    message: Markup = field(default_factory=Markup)
    step: Markup = field(default_factory=Markup)

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def added_to(self, page: bytes, address: str) -> bytes:
        """Injects this notice into an HTML page, with a script that polls `address` for updates."""
        old = json.dumps(self.old)
        added = _ADDED.format(style=_STYLE, script=_SCRIPT, notice=self, old=old, address=address)
        before, end, after = page.rpartition(b"</body>")
        html = printable(added).encode()
        return before + html + end + after if end else page + html


def notice_for(state: State, place: str | None) -> Notice:
    """A page's notice. `place` is its path in the site, or None if the page is missing."""
    built, version = place is not None, state.version
    if state.ahead and place in state.ahead.pages:
        version = state.ahead.version
        if state.ahead.is_current():
            return Notice(version)
    if place and place.partition("/")[0] in state.unwatched:
        advice = "Its numbers are from an earlier build, and no edit will renew them."
        return Notice(version, "unwatched", True, _line("This study is not watched.", advice))
    if state.step:
        message = _line("Rebuilding.", _OLD) if built else _line("Building.")
        return Notice(version, "building", built, message, _progress(state.step))
    error = Markup('<pre id="build-error" tabindex="0">{}</pre>').format(printable(state.error))
    if not state.published:
        message = _line("The build failed.", _OLD if built else "")
        return Notice(version, "failed", built, message + error)
    message = Markup()
    if state.unwatched and place == "index.html":
        names = printable(", ".join(state.unwatched))
        message = _line("Not watched, so as an earlier build left them:", f"{names}.")
    if state.error:
        message += _line("The site is up to date, but not every model could be scored.") + error
    return Notice(
        version, "failed" if state.error else "unwatched" if message else "", False, message
    )


def _line(lead: str, rest: str = "") -> Markup:
    return Markup("<p><strong>{}</strong> {}</p>").format(lead, rest)


def _progress(step: BuildStep) -> Markup:
    text = escape(printable(step.text))
    if not step.total:
        return Markup('<progress aria-label="Progress"></progress><span>{}</span>').format(text)
    return Markup(
        '<progress aria-label="Progress" value="{step.done}" max="{step.total}"></progress>'
        "<span>{text}: {step.done:,} of {step.total:,} fits</span>"
    ).format(step=step, text=text)
