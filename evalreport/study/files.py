"""Finds the paths that a study names, by the schema's `FileKey`s, even if it is invalid."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import PurePath
from typing import Any, NamedTuple, get_args, get_origin

from evalreport.study.schema.study import StudySpec
from evalreport.study.schema.tables import FileKey, TomlTable


class _Mention(NamedTuple):
    """A path at `holder[key]`, and the keys that lead to it from the top of the study."""

    holder: Any
    key: str | int
    file_key: FileKey
    place: tuple[str | int, ...]


def rebase(tables: dict[str, Any], folder: PurePath) -> None:
    """Rewrites an included file's paths, in place, to be relative to the study's folder."""
    for holder, key, *_ in _mentions(tables):
        holder[key] = (folder / holder[key]).as_posix()


def named_paths(tables: Mapping[str, Any]) -> list[str]:
    """Each file, folder or glob that these tables name, with any placeholders filled."""
    datasets = tables.get("datasets")
    paths = []
    for holder, key, file_key, place in _mentions(tables):
        if file_key.placeholders and isinstance(datasets, dict):
            listed = tables["models"][place[1]].get("datasets")
            names = [name for name in datasets if not isinstance(listed, list) or name in listed]
            paths += [file_key.filled(holder[key], name, str(place[1])) for name in names]
        else:
            paths.append(holder[key])
    return list(dict.fromkeys(paths))


def _mentions(tables: Mapping[str, Any]) -> list[_Mention]:
    return list(_walk(StudySpec, None, [tables], 0, ()))


def _walk(
    kind: Any, file_key: FileKey | None, holder: Any, key: str | int, place: tuple[str | int, ...]
) -> Iterator[_Mention]:
    """Yields the paths in `holder[key]`, whose type in the schema is `kind`."""
    value, origin = holder[key], get_origin(kind)
    if isinstance(value, str) and file_key:
        yield _Mention(holder, key, file_key, place)
    elif origin in (dict, list):
        if isinstance(value, origin):
            for inner in value if origin is dict else range(len(value)):
                yield from _walk(get_args(kind)[-1], file_key, value, inner, (*place, inner))
    elif origin is not None:
        for alternative in get_args(kind):
            yield from _walk(alternative, file_key, holder, key, place)
    elif isinstance(kind, type) and issubclass(kind, TomlTable):
        if isinstance(value, str) and "path" in kind.model_fields:
            # Short for a table that sets only its path.
            yield from _walk(str, _file_key(kind, "path"), holder, key, place)
        elif isinstance(value, dict):
            for name, field in kind.model_fields.items():
                if name in value:
                    inside = (*place, name)
                    yield from _walk(field.annotation, _file_key(kind, name), value, name, inside)


@cache
def _file_key(table: type[TomlTable], key: str) -> FileKey | None:
    return next((m for m in table.model_fields[key].metadata if isinstance(m, FileKey)), None)
