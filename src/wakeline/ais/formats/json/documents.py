"""The records in JSON documents of any size, with only a window of the text in memory.

A value that fits the window is decoded whole. A larger one is entered, and its parts are taken
one by one, except that runs of records with nothing new in them are passed on as text.
"""

import codecs
import re
from collections.abc import Generator, Iterator
from typing import IO, Any

from wakeline.ais.files import File
from wakeline.ais.formats.json.records import DECODER, Outer, Record, Unpacker, holds_records
from wakeline.ais.formats.json.shape import Shape
from wakeline.ais.tally import MALFORMED
from wakeline.errors import WakelineError

_WINDOW = 2**20  # characters
_MOST_HELD = 64 * 2**20  # characters of a table stored by column, which must be held to be turned
_ITEMS_BEFORE_RUN = 200  # in a row that are records as they stand; a failed try costs as much
_SPACE = re.compile(r"[\s\x1e]*")
_LARGE, _TAKEN = object(), object()  # a value past the window; one whose records are all out


class Documents:
    """One or more documents in a file, which can be gone through many times."""

    def __init__(self, file: File, shape: Shape) -> None:
        self._file, self._shape = file, shape
        # The plain members of large objects, by where they start. Those that follow the records
        # apply to them too, but only from the second time through.
        self._members: dict[int, Record] = {}
        self.learned_late = False

    def records(self, unpacker: Unpacker) -> Iterator[Record | str]:
        with self._file.open() as stream:
            text = _Window(self._file.name, stream)
            while first := text.peek():
                if first in "{[":
                    text.held = 0
                    if (value := text.value()) is _LARGE:
                        value = yield from self._enter(text, unpacker, Outer())
                    if value is not _TAKEN:
                        yield from unpacker.records(value, Outer(), any_rows=True)
                elif not text.take(","):
                    text.skip_line()
                    unpacker.skipped[MALFORMED] += 1

    def _enter(
        self, text: _Window, unpacker: Unpacker, outer: Outer
    ) -> Generator[Record | str, None, Any]:
        """Yields the records in a large value, or returns the value if it has none."""
        if text.peek() == "{":
            return (yield from self._object(text, unpacker, outer))
        cells, taken, plain = [], False, 0
        for _ in text.parts("[", "]"):
            if plain >= _ITEMS_BEFORE_RUN:
                lines = text.run(self._shape)
                plain = plain if len(lines) > _WINDOW / 2 else 0
                yield lines
            start = text.offset
            if (item := text.value()) is _LARGE:
                item = yield from self._enter(text, unpacker, outer)
            if item is _TAKEN or type(item) in (dict, list):
                taken = True
                for record in () if item is _TAKEN else unpacker.records(item, outer):
                    plain = plain + 1 if record == item else 0
                    yield record
            else:
                cells.append(item)
                text.hold(start)
        if taken:
            unpacker.skipped[MALFORMED] += len(cells)
        return _TAKEN if taken else cells

    def _object(
        self, text: _Window, unpacker: Unpacker, outer: Outer
    ) -> Generator[Record | str, None, Any]:
        place = text.offset
        members, taken = dict(self._members.get(place, {})), False
        for _ in text.parts("{", "}"):
            start, key = text.offset, text.key()
            inner = Outer(members, outer).under(key)
            large = (value := text.value()) is _LARGE
            if large and key == "coordinates":
                value = [[]]  # a coastline, of which it only matters that it is no point
                for _ in self._enter(text, Unpacker(), Outer()):
                    pass
            elif large:
                value = yield from self._enter(text, unpacker, inner)
            if value is _TAKEN or holds_records(key, value, members):
                taken = True
                yield from () if value is _TAKEN else unpacker.records(value, inner)
                continue
            self.learned_late |= taken and key not in members
            members[key] = value
            unpacker.take_crs(members)
            if not large and key != "coordinates":
                text.hold(start)
        if not taken:
            return members
        self._members[place] = members
        return _TAKEN


class _Window:
    """A place in a text, with at least a window's worth in view unless the end is nearer."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self._name, self._stream = name, stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text, self._at, self._passed, self._ended = "", 0, 0, False
        self.held = 0

    @property
    def offset(self) -> int:
        return self._passed + self._at

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._ended or len(self._text) - self._at >= _WINDOW:
                return self._text[self._at : self._at + 1]
            block = self._stream.read(_WINDOW)
            self._ended, self._passed = not block, self.offset
            self._text, self._at = self._text[self._at :] + self._decoder.decode(block), 0

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self) -> Any:
        first = self.peek()
        try:
            value, self._at = DECODER.raw_decode(self._text, self._at)
        except ValueError as error:
            if first in ("{", "[") and not self._ended:
                return _LARGE
            self._at = getattr(error, "pos", self._at)
            raise self._damage() from error
        return value

    def run(self, shape: Shape) -> str:
        self.peek()
        lines, length = shape.leading_items(self._text[self._at :])
        self._at += length
        return lines

    def key(self) -> str:
        if type(key := self.value()) is not str or not self.take(":"):
            raise self._damage()
        return key

    def parts(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at each item of an array, or member of an object."""
        self.take(opening)
        while not self.take(closing):
            yield
            if not self.take(",") and self.peek() != closing:
                raise self._damage()

    def skip_line(self) -> None:
        end = self._text.find("\n", self._at)
        self._at = len(self._text) if end < 0 else end

    def hold(self, since: int) -> None:
        self.held += self.offset - since
        if self.held > _MOST_HELD:
            raise WakelineError(
                f"{self._name} holds over {_MOST_HELD >> 20} MB that is not in records, which is "
                "past the limit; save it as JSON Lines or Parquet."
            )

    def _damage(self) -> WakelineError:
        return WakelineError(
            f"{self._name} is cut off or damaged: it stops being JSON at character "
            f"{self.offset + 1:,}; download or save it again."
        )
