"""Bytes as UTF-8 text, in blocks of whole lines."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from wakeline.ais import limits

# What spreadsheets and Windows save. A few names are too little to tell other code pages apart.
_USUAL = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


@dataclass(frozen=True)
class Decoder:
    encoding: str | None = None  # the user's word
    note: Callable[[str], None] = lambda _: None

    def utf8(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        blocks = iter(blocks)
        for block in blocks:
            if block.isascii() and not self.encoding:  # nothing to convert
                yield block
                continue
            text = codecs.iterdecode(chain([block], blocks), self._name(block), "replace")
            yield from (piece.removeprefix("\ufeff").encode() for piece in text)

    def _name(self, block: bytes) -> str:
        import chardet

        name = self.encoding or str(
            chardet.detect(block, max_bytes=len(block), include_encodings=_USUAL)["encoding"]
            or "utf-8"
        )
        if not (self.encoding or name.lower().startswith("utf")):
            self.note(f"Text that is not UTF-8 is read as {name}; --encoding names another.")
        return name


def whole_lines(name: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only at the ends of lines."""
    rest = b""
    for block in blocks:
        block = rest + block
        limits.check_lines(name, block)
        end = block.rfind(b"\n") + 1
        rest = block[end:]
        if end:
            yield block[:end]
    if rest:
        yield rest
