"""XML whose records are elements with attributes or simple children, as AISHub's are."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from wakeline.ais import limits
from wakeline.ais.files import File
from wakeline.ais.formats.json.keys import ERROR, LATITUDE, MMSI, subject
from wakeline.ais.formats.json.records import Outer, Record
from wakeline.ais.formats.json.tables import SchemaInference, error_answer, records_table
from wakeline.ais.table import NotAisError, Table
from wakeline.errors import WakelineError

Path = tuple[str, ...]

_BLOCK = 2**16  # bytes
_DEEPEST = 64  # elements
_WEB_PAGE = re.compile(rb"(?i)<(?:!doctype\s+)?html\b")


@dataclass
class _Element:
    path: Path
    parent: _Element | None
    fields: Record
    text: str = ""
    children: Counter[str] = field(default_factory=Counter)

    def outer(self) -> Outer:
        return Outer(self.fields, self.parent.outer()) if self.parent else Outer()


def xml_tables(file: File) -> Iterator[Table]:
    with file.open() as stream:
        if _WEB_PAGE.search(stream.read(2**12)):
            raise NotAisError(f"{file.name} is a web page; download the data file itself.")
    paths, inference = _record_paths(file), SchemaInference(file.name)
    inference.learn(_records(file, paths))
    yield records_table(inference, lambda _: _records(file, paths))


def _record_paths(file: File) -> set[Path]:
    """Where the records are: the innermost elements that repeat and hold a position."""
    holds, repeated, complaints = defaultdict[Path, int](int), set[Path](), dict[str, str]()
    try:
        for element in _elements(file):
            path, own = element.path, 0
            for key, text in (*element.fields.items(), (path[-1], element.text)):
                own |= subject(key)
                if subject(key) == ERROR and text.strip().lower() not in ("false", "0"):
                    complaints[key] = "" if text.lower() == "true" else text[:200]
            for depth in range(1, len(path) + 1):
                holds[path[:depth]] |= own
            if element.parent and element.parent.children[path[-1]] > 1:
                repeated.add(path)
            limits.check_columns(file.name, len(holds))
    except WakelineError as error:
        if any(found & (MMSI | LATITUDE) for found in holds.values()):
            raise
        raise _not_ais(file) from error
    placed = {path for path in holds if holds[path] & LATITUDE}
    named = {path for path in holds if holds[path] & MMSI}
    if not (named or placed & repeated):
        raise (
            error_answer(file.name, " ".join(complaints.values())) if complaints else _not_ais(file)
        )
    found = repeated & (placed or named)
    found -= {path[:depth] for path in found for depth in range(len(path))}
    # A kind of report that occurs only once lies beside those that repeat.
    found |= {path for path in placed if any(path[:-1] == other[:-1] for other in found)}
    return found or {min(named, key=len)}


def _records(file: File, paths: Collection[Path]) -> Iterator[Record]:
    around = {path[:depth] for path in paths for depth in range(len(path))}
    holder, outer = None, Outer()
    for element in _elements(file):
        parent, tag = element.parent, element.path[-1]
        if element.path in paths:
            if parent is not holder and parent is not None:
                holder, outer = parent, parent.outer()
            yield outer.applied_to(element.fields)
        elif parent and element.path not in around:
            # An element's attributes, such as a unit, only qualify its text.
            parent.fields[tag] = element.text.strip() or element.fields or None


def _elements(file: File) -> Iterator[_Element]:
    """Each element as it ends, with its attributes as fields and no namespaces."""
    opened, ended = list[_Element](), list[_Element]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        parent, tag = opened[-1] if opened else None, tag.rpartition(":")[2]
        if len(opened) > _DEEPEST:
            raise WakelineError(f"{file.name} is nested past the limit; save it as CSV.")
        fields = {k.rpartition(":")[2]: v for k, v in attributes.items() if k[:5] != "xmlns"}
        opened.append(_Element((*parent.path, tag) if parent else (tag,), parent, fields))
        if parent:
            parent.children[tag] += 1

    def add_text(text: str) -> None:
        if len(opened[-1].text) < _BLOCK and (opened[-1].text or not text.isspace()):
            opened[-1].text += text

    def refuse_entity(*_: object) -> None:
        raise _not_ais(file)

    parser = expat.ParserCreate("utf-8")  # whatever the declaration says, it has been converted
    parser.StartElementHandler, parser.CharacterDataHandler = start, add_text
    parser.EndElementHandler = lambda _: ended.append(opened.pop())
    parser.EntityDeclHandler = refuse_entity
    with file.open() as stream:
        block, damage = stream.read(_BLOCK).lstrip(), None
        while block and not damage:
            following = stream.read(_BLOCK)
            try:
                parser.Parse(block, not following)
            except expat.ExpatError as error:
                damage = error
            yield from ended
            ended.clear()
            block = following
    if damage:
        raise WakelineError(f"{file.name} is cut off or damaged ({damage}); download it again.")


def _not_ais(file: File) -> NotAisError:
    return NotAisError(f"{file.name} is XML without an MMSI or positions; give AIS data.")
