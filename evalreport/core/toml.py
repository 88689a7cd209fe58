"""Formats values, keys and comments as TOML, escaping any text that comes from the data.

tomlkit is imported lazily, since every command imports this module and few call it.
"""

import re
from collections.abc import Mapping

# TOML allows some of these, but a terminal or an editor would act on them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def toml(value: object) -> str:
    """A value as one line of TOML."""
    import tomlkit

    # tomlkit spaces nested tables unevenly, and spreads a list of them over several lines.
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{key(name)} = {toml(item)}' for name, item in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml, value))}]"
    return _escape_controls(tomlkit.item(value).as_string())


def key(name: str) -> str:
    """A key, in quotes if it needs them."""
    import tomlkit

    return _escape_controls(tomlkit.key(name).as_string())


def comment(text: str) -> str:
    """A comment on one line."""
    return f"# {_CONTROL.sub(' ', text)}"


def _escape_controls(spelt: str) -> str:
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", spelt)
