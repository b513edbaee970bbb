"""Nested records as flat columns: dotted names, and GeoJSON points as `lon` and `lat`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from wakeline.ais.formats.json.shape import INTEGER, NULL, NUMBER, TEXT, Shape

Path = tuple[str, ...]

# When Polars gives an object as text, it escapes quotes and line ends but not backslashes.
_ESCAPES = {kept: kept for kept in (r"\"", r"\n", r"\r", r"\t")} | {"\\": r"\\"}


@dataclass(frozen=True)
class _Leaf:
    path: Path
    item: int | slice | None = None  # of an array: one number, or all its texts as lines


class Columns:
    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        members = shape.members or {}
        self.is_feature = {"geometry", "properties"} <= members.keys()
        self.has_points = False
        self._leaves: defaultdict[str, list[_Leaf]] = defaultdict(list)
        for name, leaf in self._named((), shape):
            self._leaves[name].append(leaf)
        for leaves in self._leaves.values():  # a feature's point first, its own `id` last
            leaves.sort(key=lambda leaf: (leaf.item is None, -len(leaf.path)))
        # Sorted, so that the order of the rows decides nothing.
        self.names = tuple(sorted(self._leaves, key=lambda name: (name.count("."), name)))

    def read(self, lines: bytes, names: Sequence[str]) -> pl.DataFrame:
        paths = [leaf.path for name in names for leaf in self._leaves[name]]
        frame = pl.read_ndjson(lines, schema=_fields(self._shape, paths))
        places = {key: pl.nth(place) for place, key in enumerate(frame.columns)}
        columns = {}
        for name in names:
            parts = [self._value(leaf, places[leaf.path[0]], paths) for leaf in self._leaves[name]]
            columns[name] = pl.coalesce(parts) if len(parts) > 1 else parts[0]
        return frame.select(column.alias(name) for name, column in columns.items())

    def _named(self, path: Path, shape: Shape) -> Iterator[tuple[str, _Leaf]]:
        in_properties = self.is_feature and len(path) > 1 and path[0] == "properties"
        name = ".".join(path[in_properties:]).lstrip("^")  # Polars takes ^...$ for a pattern
        members = shape.members or {}
        if {"type", "coordinates"} <= members.keys() and (axes := members["coordinates"].items):
            members = {k: v for k, v in members.items() if k not in ("type", "coordinates")}
            self.has_points |= axes.plain != NULL
            prefix = "" if name in ("", "geometry") else f"{name}."
            for axis, coordinate in enumerate(("lon", "lat") if axes.plain != NULL else ()):
                yield prefix + coordinate, _Leaf((*path, "coordinates"), axis)
        for key, member in members.items():
            if path or not (self.is_feature and key in ("type", "bbox")):
                yield from self._named((*path, key), member)
        if shape.items and shape.items.plain in (INTEGER, NUMBER):
            yield from ((f"{name}.{axis}", _Leaf(path, axis)) for axis in (0, 1))
        elif shape.items and shape.items.plain == TEXT:
            yield name, _Leaf(path, slice(None))
        if path and (shape.plain != NULL or (shape.members is None and shape.items is None)):
            yield name, _Leaf(path)

    def _value(self, leaf: _Leaf, value: pl.Expr, paths: list[Path]) -> pl.Expr:
        shape = self._shape
        for depth, key in enumerate(leaf.path):
            if depth and shape.is_mixed:
                below = [path[depth:] for path in paths if path[:depth] == leaf.path[:depth]]
                value = _decoded(value, "{", pl.Struct(_fields(shape, below)))
            value = value.struct.field(key) if depth else value
            shape = (shape.members or {})[key]
        if leaf.item is None:
            return pl.when(~value.str.contains(r"^[{\[]")).then(value) if shape.is_mixed else value
        if shape.is_mixed:
            value = _decoded(value, "[", pl.List(pl.String))
        if isinstance(leaf.item, slice):
            return value.list.join("\n")
        value = value.list.get(leaf.item, null_on_oob=True)
        if shape.items and shape.items.items:  # lines and polygons among the points
            value = pl.when(~value.str.starts_with("[")).then(value)
        return value


def _fields(shape: Shape, paths: list[Path]) -> dict[str, pl.DataType]:
    """The types of the members that lie on these paths. Polars gives what is mixed as JSON text."""
    fields: dict[str, pl.DataType] = {}
    for key in dict.fromkeys(path[0] for path in paths if path):
        member = (shape.members or {})[key]
        if member.members and not member.is_mixed:
            fields[key] = pl.Struct(_fields(member, [p[1:] for p in paths if p[:1] == (key,)]))
        elif member.items and not member.is_mixed:
            fields[key] = pl.List(member.items.dtype)
        else:
            fields[key] = member.dtype
    return fields


def _decoded(text: pl.Expr, opening: str, dtype: pl.DataType) -> pl.Expr:
    text = text.str.replace_many(_ESCAPES, leftmost=True)
    return pl.when(text.str.starts_with(opening)).then(text).str.json_decode(dtype)
