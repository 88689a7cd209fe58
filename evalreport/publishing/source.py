"""A study file's text as it is published: without its comments and its secrets."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import tomli

from evalreport.core.toml import toml
from evalreport.publishing.secrets import Secrets
from evalreport.study.study import Study

# The keys whose values are passed to user code.
_PARAMETERS = {"params", "search"}
# The keys that hold prose for the pages, whose URLs must stay intact.
_AUTHORED = {"title", "description", "source", "license", "citation", "card"}
# The tables whose keys are names that the author chose.
_NAMED = {"datasets", "models", "metrics", "external"}
_TOKEN = re.compile(
    r"""(?P<comment>(?:^[ \t]*\#.*\n?|(?<![ \t])[ \t]*\#.*))
    |\"\"\"(?:\\[\s\S]|[^\\])*?\"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*'
    |(?<![\w.:+-])[+-]?\d[\w.:+-]*+(?![ \t]*=)""",
    re.MULTILINE | re.VERBOSE,
)


def secrets_of(study: Study, environment: Mapping[str, str]) -> Secrets:
    """A study's secrets: those in its files, and the environment variables that its code read."""
    sources = study.source, *study.included.values()
    settings = [value for source in sources for value, _ in _settings(tomli.loads(source))]
    return Secrets.of(study.folder, environment).learning(settings)


def published_source(source: str, secrets: Secrets) -> str:
    """A study file's text without comments and with secrets masked. It is still valid TOML."""
    masks = _masks(source, secrets)
    stand_ins, places = dict(masks), Counter(value for value, _ in masks)
    values = {token.start(): _value(token[0]) for token in _TOKEN.finditer(source) if masks}
    spellings = Counter(values.values())

    def published(token: re.Match[str]) -> str:
        if token["comment"]:
            return ""
        value = values.get(token.start())
        if value not in stand_ins:
            return token[0]
        masked = toml(stand_ins[value])
        if spellings[value] > places[value]:
            # The value also occurs where it is no secret, so mask only the occurrences that are.
            with suppress(tomli.TOMLDecodeError):
                edited = source[: token.start()] + masked + source[token.end() :]
                if len(_masks(edited, secrets)) < len(masks):
                    return masked
            return token[0]
        return masked

    return _TOKEN.sub(published, source)


def _masks(source: str, secrets: Secrets) -> list[tuple[str | None, Any]]:
    """(repr of the value, its masked form) for each value that must not be published."""
    masks: list[tuple[str | None, Any]] = []
    for value, is_parameter in _settings(tomli.loads(source)):
        masked = secrets.parameters(value) if is_parameter else secrets.places(value)
        pairs = zip(map(repr, _scalars(value)), _scalars(masked), strict=True)
        masks += [(before, after) for before, after in pairs if before != repr(after)]
    return masks


def _value(token: str) -> str | None:
    """The repr of a TOML token's value. None for a comment, or a key that begins with a digit."""
    with suppress(tomli.TOMLDecodeError):
        return repr(tomli.loads(f"value = {token}")["value"])
    return None


def _settings(value: Any, *, has_names: bool = False) -> Iterator[tuple[Any, bool]]:
    """Yields (table, True) for each table of parameters, and (string, False) for other settings."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            if has_names or key not in _PARAMETERS | _AUTHORED:
                yield from _settings(item, has_names=not has_names and key in _NAMED)
            elif key in _PARAMETERS:
                yield item, True
    elif isinstance(value, list):
        for item in value:
            yield from _settings(item)
    elif isinstance(value, str):
        yield value, False


def _scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _scalars(item)
    else:
        yield value
