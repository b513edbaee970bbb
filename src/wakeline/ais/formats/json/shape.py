"""Every key and kind of value that a file's records hold."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl

# Kinds of plain value. Each includes those before it.
NULL, INTEGER, NUMBER, TEXT = range(4)
_LARGEST_INTEGER = 10**18 - 1
_PLAIN = (
    "null",
    "null|-?[0-9]{1,18}",
    r"null|-?[0-9]{1,18}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?",
    # Text that starts with a brace may be JSON itself.
    r'null|true|false|[-0-9][-+.0-9eE]*|"(?:(?:[^"\\{]|\\.)(?:[^"\\]|\\.)*)?"',
)
_DTYPES = (pl.String(), pl.Int64(), pl.Float64(), pl.String())
_SPACE = r"[ \t\r]*"


@dataclass
class Shape:
    """What has been seen in one place. One key may hold different things in different records."""

    plain: int = NULL
    members: dict[str, Shape] | None = None
    items: Shape | None = None

    def learn(self, value: Any) -> int:
        """Take in one more value. Returns how many keys were new."""
        kind, new = type(value), 0
        if kind is dict:
            if self.members is None:
                self.members = {}
            for key, inner in value.items():
                if (member := self.members.get(key)) is None:
                    member = self.members[key] = Shape()
                    new += 1
                if member.plain != TEXT or type(inner) is not str:
                    new += member.learn(inner)
        elif kind is list:
            self.items = self.items or Shape()
            new += sum(map(self.items.learn, value))
        elif kind is float:
            self.plain = max(self.plain, NUMBER)
        elif kind is int and abs(value) <= _LARGEST_INTEGER:
            self.plain = self.plain or INTEGER
        elif value is not None:
            self.plain = TEXT
        return new

    def fits(self, lines: pl.Series) -> pl.Series:
        """Which lines of JSON hold nothing new: several times faster to tell than to parse."""
        try:
            return lines.str.contains(f"^{_SPACE}(?:{self._object_pattern()}{_SPACE})?$")
        except pl.exceptions.ComputeError:  # too many keys for one pattern
            return pl.repeat(False, len(lines), eager=True)

    def leading_items(self, text: str) -> tuple[str, int]:
        """As lines, an array's next items that hold nothing new; and the characters they take."""
        item, line = self._object_pattern(), pl.Series([text.replace("\n", " ")])
        try:
            run = line.str.extract(f"^(?:{item}{_SPACE},{_SPACE})*", group_index=0)
        except pl.exceptions.ComputeError:
            return "", 0
        return run.str.extract_all(item).list.join("\n")[0], run.str.len_chars()[0]

    @property
    def is_mixed(self) -> bool:
        return (self.plain != NULL) + (self.members is not None) + (self.items is not None) > 1

    @property
    def dtype(self) -> pl.DataType:
        """Of its plain values, or text if it holds anything else."""
        return _DTYPES[self.plain if self.members is None and self.items is None else TEXT]

    def _pattern(self) -> str:
        choices = [_PLAIN[self.plain]]
        if self.members is not None:
            choices.append(self._object_pattern())
        if self.items is not None:
            choices.append(rf"\[{_SPACE}(?:{self.items._pattern()}{_SPACE}(?:,{_SPACE})?)*\]")
        return f"(?:{'|'.join(choices)})"

    def _object_pattern(self) -> str:
        members = "|".join(
            f"{_key_pattern(key)}{_SPACE}:{_SPACE}{member._pattern()}"
            for key, member in (self.members or {}).items()
        )
        return rf"\{{{_SPACE}(?:(?:{members}){_SPACE}(?:,{_SPACE})?)*\}}"


def _key_pattern(key: str) -> str:
    forms = {json.dumps(key), json.dumps(key, ensure_ascii=False).encode(errors="replace").decode()}
    return f"(?:{'|'.join(map(pl.escape_regex, sorted(forms)))})"
