"""Masks what a study's settings and code give away: passwords, keys and this machine's paths."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, quote_plus, unquote

from evalreport.publishing.spans import Span, replaced

MASK = "***"
# A name is a secret's if it contains a word of _ALWAYS, or if its last word matches _LAST.
_ALWAYS = re.compile("password|passwd|passphrase|secret|apikey|credential|privatekey")
_LAST = re.compile(
    "(access|api|auth|refresh|session)?token|(access|auth)?key|keys|pass|pwd?|pin|auth|cookies?"
    "|authorization|bearer|signature|sig|sas|jwt|webhook|login|pat"
)
# Names that only look secret, such as sort_key, pad_token and api_key_env.
_NOT_SECRET = re.compile(
    r"(sort|partition|group|primary|foreign|join|cache|label|target|id|text|column|row|index)"
    r" keys?$|(pad|eos|bos|unk|sep|cls|mask|start|end|stop|oov|special) token$| (env|var|name)$"
)
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Values too trivial to be secrets. Masking them would hide every 1 and True in printed code.
_TRIVIAL = re.compile(r"[\d.]{0,4}|true|false|none|yes|no|on|off", re.IGNORECASE)
_PLAIN = re.compile(r"[A-Z]?[a-z -]{1,15}|[A-Z]{1,15}")
# Any substring of a secret of this length is masked too, since messages may cut or wrap it.
_PIECE = 12

# A string literal in code or settings. It may span lines, and one that was cut runs to the end.
_LITERAL = r"""b?'(?:\\.|[^'\\])*+(?:'|$)|b?"(?:\\.|[^"\\])*+(?:"|$)"""
_ASSIGNMENT = re.compile(
    rf"""(?<![\w-])([\w-]++)(["']?[ ]*[=:][ ]*|["'],[ ]*(?=["'])|[ ])(?=(
        (?:{_LITERAL})(?:\s*(?:{_LITERAL}))*
        |[(\[{{](?:{_LITERAL}|[^'")\]}}])*+[)\]}}]?
        |(?:(?:Bearer|Basic|Token)[ ])?[^\s,;&'")]+
    ))""",
    re.VERBOSE,
)
# The lines of a config file in any common format. A base64 value may end in "=" or "==".
_SECTION = re.compile(r"""\[+([\w. "'-]+)\]+\s*(?:[#;].*)?""")
_SETTING = re.compile(
    r"""(?P<indent>\s*(?:-[ ])?)(?:export[ ])?
    (?:["']?(?P<name>[\w.-]+)["']?\s*(?::(?!\S)|=(?!=|["',]*(?:\s|$))|(?<=["']):|(?<=[ ])=))?
    \s*(?:\#.*)?(?P<value>.*)""",
    re.VERBOSE,
)
# The user:password of a URL. It ends at the last @, since a password may hold any character.
_USER = re.compile(
    r"""(?<=://)(?:[^\s/:'"]*:[^\s'"]*|[^\s/'"]+)(?=@)"""
    r"""|(?<![^\s'"=(])[\w.-]++:(?!//)[^\s'"]+(?=@[\w\[])"""
    r"""|(?<![^\s'"=(:])\w++/[^\s'"@/]++(?=@[\w.-]*[:/])"""
)
# A credential recognised by its form: a Bearer token, a vendor's prefix or a webhook's path.
_KEY = re.compile(
    r"(?<=\bBearer )[\w.~+/=-]{8,}"
    r"|\b(?:sk-|hf_|gh[opsu]_|github_pat_|xox[abp]-|AKIA|AIza)[\w-]{16,}"
    r"|(?:(?<=hooks.slack.com/services/)|(?<=/webhooks/))[\w/-]+"
)
_QUERY = re.compile(r"""://[^\s?#'"]*+[?#]([^\s'"]+)""")
_ROOT = r"(?:[A-Za-z]:[\\/]+|\\\\+(?=\w)|~?/(?=[^\s/]))"
# In quotes, or as the whole text, a path may hold spaces.
_FOLDERS = re.compile(
    rf"""(?:(?<=['"])|\A){_ROOT}[^'"\n]*[\\/](?=[^'"\n\\/]*(?:['"]|\Z))"""
    rf"""|(?:(?<![^\s(\[=,;])|(?<=:///)|(?<=file://)){_ROOT}[^\s'"]*[\\/][^\s'"]*[\\/]"""
    rf"""|(?<=:///)[^\s'"]*/"""
)


def is_secret_name(name: str) -> bool:
    """Whether a parameter, variable or file is named as a secret is, such as api_key."""
    words = [word.lower() for word in _NAME_WORD.findall(name)]
    # A last letter or number only tells several apart, as in KEY_B.
    words = words[:-1] if len(words) > 1 and len(words[-1]) == 1 else words
    if _NOT_SECRET.search(" ".join(words)):
        return False
    return bool(words and (_ALWAYS.search("".join(words)) or _LAST.fullmatch(words[-1])))


@dataclass(frozen=True)
class Secrets:
    """Masks known secret `values`, and local `folders`, given as (path, replacement) pairs."""

    values: frozenset[str] = frozenset()
    # Secrets that are ordinary words, such as "test". Only messages mask them wherever they occur.
    words: frozenset[str] = frozenset()
    folders: tuple[tuple[str, str], ...] = ()
    # A path with this many leading "../" reveals most of an absolute one, so is masked like one.
    climb: int = 2

    @classmethod
    def of(cls, folder: Path, environment: Mapping[str, str]) -> Self:
        """The secrets of the study in a folder, whose code read these environment variables."""
        places = {os.path.expanduser("~"): "~", os.getcwd(): "…", os.path.abspath(folder): "…"}
        places |= {os.path.realpath(path): name for path, name in places.items()}
        # A message may hold a path as Python prints it.
        places |= {repr(path)[1:-1]: name for path, name in places.items()}
        folders = [(path, name) for path, name in places.items() if Path(path).name]
        values = [
            value
            for name, value in environment.items()
            if value not in places and (is_secret_name(name) or not _TRIVIAL.fullmatch(value))
        ]
        folders.sort(key=lambda pair: -len(pair[0]))
        secrets = cls(folders=tuple(folders), climb=max(len(folder.parts) - 2, 2))
        return secrets._with_values(values).learning(values)

    def learning(self, settings: Any) -> Self:
        """A copy that also knows the secrets in parameters or printed code."""
        secrets = {*_secrets_in(settings)}
        words = {secret for secret in secrets if _PLAIN.fullmatch(secret)}
        return replace(self._with_values(secrets - words), words=self.words | words)

    def learning_files(self, texts: Mapping[str, str]) -> Self:
        """A copy that also knows the secrets in files of settings, given as texts by path."""
        lines = [line for text in texts.values() for line in text.splitlines()]
        values = [value for path, text in texts.items() for value in _under_secret_name(path, text)]
        return self.learning({"lines": lines, "secret": values})

    @cached_property
    def in_messages(self) -> Self:
        """A copy for errors and warnings, in which a secret that is a plain word is masked too."""
        return self._with_values(self.words)

    def parameters(self, value: Any, *, is_secret: bool = False) -> Any:
        """A parameter's value with its secrets masked, at any depth."""
        if isinstance(value, Mapping | list):
            items = [self.parameters(v, is_secret=is_secret or named) for v, named in _items(value)]
            return items if isinstance(value, list) else dict(zip(value, items, strict=True))
        if (is_secret and _is_filled(value)) or (isinstance(value, str) and value in self.values):
            return MASK
        if isinstance(value, str):
            return self.code(value)
        return MASK if str(value) in self.values and not _TRIVIAL.fullmatch(str(value)) else value

    def code(self, text: str) -> str:
        """Printed code, or a message from it, with secrets and folders masked."""
        return self.places(replaced(text, self.spans(text), lambda _: MASK))

    def spans(self, text: str) -> list[Span]:
        """Where a text holds a known secret, or gives a value to a secret's name."""
        spans = [*(span for span, _ in _assigned(text)), *self._occurrences(text)]
        return spans + [match.span() for match in _KEY.finditer(text)]

    def places(self, text: str) -> str:
        """Masks the credentials and query of any URL, and the folders of any absolute path."""
        text = _USER.sub(MASK, text)
        text = replaced(text, (match.span(1) for match in _QUERY.finditer(text)), lambda _: MASK)
        text = re.sub(rf"(?<![\w./\\])(\.\.[\\/]+){{{self.climb},}}", "/", text)
        return _FOLDERS.sub("…/", self.without_folders(text))

    def without_folders(self, text: str) -> str:
        """The text with "…" or "~" for the study's, the working and the home folder."""
        for path, name in self.folders:
            if path in text:
                text = re.sub(rf"(?<![\w.…~-]){re.escape(path)}(?![\w-]|\.\w)", name, text)
        return text

    def _with_values(self, values: Iterable[str]) -> Self:
        spellings = {spelling for value in values for spelling in _spellings(value) if spelling}
        return replace(self, values=self.values | spellings)

    def _occurrences(self, text: str) -> Iterator[Span]:
        """Where a text holds a known secret, or a long piece of one."""
        for value in self.values:
            if len(value) < _PIECE:
                whole = rf"(?<![^\W_])(?<!\d\.){re.escape(value)}(?![^\W_]|\.\d)"
                yield from (match.span() for match in re.finditer(whole, text))
                continue
            # Match a URL or path only in full, since many share a prefix.
            starts = [0] if "/" in value and re.match(rf"\w+://|{_ROOT}", value) else None
            length = len(value) if starts else _PIECE
            pieces = {
                value[start : start + length] for start in starts or range(len(value) - _PIECE + 1)
            }
            pieces = {piece for piece in pieces if piece[0] != " " != piece[-1]}
            yield from (
                (start, start + length)
                for start in range(len(text))
                if text[start : start + length] in pieces
            )


def _spellings(value: str) -> list[str]:
    """A secret's spellings: as it is, as its repr, and URL-encoded."""
    encoded = value.strip().encode(errors="replace")
    in_address = quote(encoded), quote(encoded, safe=""), quote_plus(encoded)
    return [value.strip(), repr(value)[1:-1], *in_address]


def _under_secret_name(path: str, text: str) -> Iterator[str]:
    """The values in each file, section, list or block of settings that has a secret's name."""
    file = Path(path)
    # A parent folder's name, such as "auth", counts only if the file holds a single word.
    names = [file.name, file.stem, *([file.parent.name] if len(text.split()) == 1 else [])]
    is_secret_file = any(map(is_secret_name, names))
    is_secret_section, block_indent, label = False, None, ""
    for line in filter(str.strip, text.splitlines()):
        if section := _SECTION.fullmatch(line):
            is_secret_section, block_indent = is_secret_name(section[1]), None
            continue
        setting = _SETTING.match(line)
        assert setting
        indent, name, value = len(setting["indent"]), setting["name"], setting["value"]
        strings = [string[1:-1] for string in re.findall(_LITERAL, value)]
        is_item = not name and (value.startswith(("'", '"')) or " " not in value.strip())
        if block_indent is not None and indent <= block_indent and not is_item:
            block_indent = None
        # As in Kubernetes' lists of variables, each with a name and a value.
        is_labelled = name == "value" and is_secret_name(label)
        label = value if name == "name" else ""
        if is_secret_file or is_secret_section or is_labelled or block_indent is not None:
            values = [*filter(None, strings)] or [value.partition(" #")[0].strip(" \t,'\"[]{}")]
            yield from (v for v in values if re.search(r"[^\W_]", v) and not _TRIVIAL.fullmatch(v))
        elif name and is_secret_name(name):
            block_indent = indent


def _is_filled(value: Any) -> bool:
    return not isinstance(value, bool) and value not in (None, "", "None")


def _is_assignment(name: str, sign: str, value: str) -> bool:
    if sign == " " or "," in sign:
        return _is_label(name) if "," in sign else name.startswith("-") and is_secret_name(name)
    # In a sentence such as "Missing key: choices", a colon assigns nothing.
    is_prose = sign.strip() == ":" and name.isalpha() and not re.search(r"\d|\S{16}|^\w+ ", value)
    return is_secret_name(name) and not is_prose


def _is_label(item: Any) -> bool:
    """Whether a list item, such as "--token" or "Authorization", labels the next a secret."""
    is_word = isinstance(item, str) and re.fullmatch(r"[\w-]+", item)
    return bool(is_word and ("-" in item or item.istitle()) and is_secret_name(item))


def _items(value: Mapping[str, Any] | list[Any]) -> Iterator[tuple[Any, bool]]:
    """The values of a table or a list, each with whether it is named as a secret."""
    if isinstance(value, Mapping):
        return ((item, is_secret_name(key)) for key, item in value.items())
    return zip(value, [False, *map(_is_label, value)], strict=False)


def _assigned(text: str) -> Iterator[tuple[Span, list[str]]]:
    """Yields (span, strings) for each value assigned to a secret's name, as in token='a'."""
    for match in _ASSIGNMENT.finditer(text):
        (name, sign, value), (start, end) = match.groups(), match.span(3)
        if _is_assignment(name, sign, value) and value not in ("None", "True", "False", "''", MASK):
            strings = [text.removeprefix("b")[1:-1] for text in re.findall(_LITERAL, value)]
            is_quoted = value[0] in "'\"" and value[-1] == value[0] and len(value) > 2
            yield (start + is_quoted, end - is_quoted), strings or [value]


def _secrets_in(value: Any, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for item, named in _items(value):
            yield from _secrets_in(item, is_secret or named)
    elif is_secret and _is_filled(value):
        # A header's value begins with its scheme, which a message may leave out.
        yield from (str(value), re.sub("^(Bearer|Basic|Token) ", "", str(value)))
    elif isinstance(value, str):
        for _, pieces in _assigned(value):
            yield from _secrets_in(pieces, True)
        for user in _USER.findall(value):
            password = re.split("[:/]", user, maxsplit=1)[-1]
            yield from (password, unquote(password))
