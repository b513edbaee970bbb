"""From the lines of an NMEA log to whole, checked, time-stamped AIS messages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pyais.util import checksum

from wakeline.ais.tally import BAD_CHECKSUM, INCOMPLETE, MALFORMED, OTHER_MESSAGE

_LINE = re.compile(
    rb"(?P<prefix>[^\\!$]*)(?P<tags>(?:\\[^\\]*\\)*)\s*"
    rb"(?:[!$](?P<body>[^*]*)\*(?P<sum>[0-9A-Fa-f]{2})(?P<suffix>.*))?"
)
_AIS = re.compile(rb"..VD[MO],([1-9]),([1-9]),(\d*),(\w?),([0-W`-w]*),([0-5])")
_GATEHOUSE = re.compile(rb"PGHP,1,(\d+),(\d+),(\d+),(\d+),(\d+),(\d+),(\d+),(\d*,\d*,\d*)")
_EPOCH = re.compile(rb"(?<![\w.])\d{10}(?:\d{3}|\.\d+)?(?![\w.])")
_DATE = re.compile(
    rb"\d{1,4}[-/.]?\d\d?[-/.]?\d{2,4}[ T_]\d\d?:?\d\d:?\d\d(?:[.,]\d+)?(?:Z|[+-][\d:]+)?"
)
_STATION = re.compile(rb",([rb][^,]+)")
_GROUP = re.compile(rb"^g:[^,]*,?")
_PATIENCE = 200  # lines that a message's next part may be waited for


@dataclass
class Message:
    payload: bytes
    fill_bits: int
    time: str | None
    parts: int = 1
    line: int = 0


class Assembler:
    """Keeps unfinished messages between blocks of lines, and counts what it cannot use."""

    def __init__(self) -> None:
        self._skipped: Counter[str] = Counter()
        self._unfinished: dict[tuple[bytes, ...], Message] = {}
        self._spoiled: dict[tuple[bytes, ...], int] = {}
        self._line = 0
        # What a line without a message said about the message that follows it.
        self._carried: dict[bytes, bytes] = {}

    def messages(self, lines: Iterable[bytes]) -> Iterator[Message]:
        for line in lines:
            if line := line.strip():
                self._line += 1
                if message := self._read(line):
                    yield message
        stale = [k for k, part in self._unfinished.items() if self._line - part.line > _PATIENCE]
        for key in stale:
            self._abandon(key)
        self._spoiled = {k: at for k, at in self._spoiled.items() if self._line - at <= _PATIENCE}

    def finish(self) -> None:
        for key in list(self._unfinished):
            self._abandon(key)

    def skip(self, reason: str) -> None:
        self._skipped[reason] += 1

    def take_skipped(self) -> Counter[str]:
        skipped, self._skipped = self._skipped, Counter()
        return skipped

    def _read(self, line: bytes) -> Message | None:
        tags, self._carried = self._carried, {}
        found = _LINE.fullmatch(line)
        if found is None or not (found["body"] or found["tags"]):
            self.skip(MALFORMED)
            return None
        for block in filter(None, found["tags"].split(b"\\")):
            fields, star, stated = block.partition(b"*")
            # Norway's logger adds the group field after it has summed the others.
            sums = (b"%02X" % checksum(text) for text in (fields, _GROUP.sub(b"", fields)))
            if star and stated.upper().zfill(2) not in sums:
                self.skip(BAD_CHECKSUM)
                return None
            tags.update(field.partition(b":")[::2] for field in fields.split(b","))
        body = found["body"]
        if not body:
            self._carried = tags
        elif int(found["sum"], 16) != checksum(body):
            self.skip(BAD_CHECKSUM)
        elif sentence := _AIS.fullmatch(body):
            return self._join(sentence, tags, found["prefix"], found["suffix"])
        elif stamp := _GATEHOUSE.match(body):
            time = b"%04d-%02d-%02dT%02d:%02d:%02d.%03dZ" % tuple(map(int, stamp.groups()[:7]))
            self._carried = {b"c": time} | tags
        else:
            self._carried = tags
            self.skip(MALFORMED if body[2:4] == b"VD" else OTHER_MESSAGE)
        return None

    def _join(
        self, sentence: re.Match[bytes], tags: dict[bytes, bytes], prefix: bytes, suffix: bytes
    ) -> Message | None:
        total, number, payload, fill = sentence.group(1, 2, 5, 6)
        part = Message(payload, int(fill), _time(tags, prefix, suffix), line=self._line)
        if total == b"1":
            return part
        key = self._key(sentence, tags, suffix)
        if number == b"1":
            if key in self._unfinished:
                # With nothing to tell two senders apart, the next part could belong to either.
                if self._line - self._unfinished[key].line <= 2 and key not in self._spoiled:
                    self._spoiled[key] = self._line
                self._abandon(key)
            self._unfinished[key] = part
            return None
        if key not in self._unfinished:
            # Some loggers name the station on the first part only.
            alike = [other for other in self._unfinished if other[1:] == key[1:]]
            key = alike[0] if len(alike) == 1 and not key[0] else key
        message = self._unfinished.get(key)
        if message is None or self._line - message.line > _PATIENCE:
            self.skip(INCOMPLETE)
            return None
        if self._spoiled.pop(key, None) or message.parts + 1 != int(number):
            self._abandon(key)
            return None
        message.payload, message.parts = message.payload + payload, message.parts + 1
        message.fill_bits, message.time = part.fill_bits, message.time or part.time
        return self._unfinished.pop(key) if number == total else None

    def _key(
        self, sentence: re.Match[bytes], tags: dict[bytes, bytes], suffix: bytes
    ) -> tuple[bytes, ...]:
        """What the parts of one message share: station, group, talker, count, number, channel."""
        station = _STATION.search(suffix)
        group = tags.get(b"g", b"").rpartition(b"-")[2]
        group = next((value for tag, value in tags.items() if b"G" in tag), group)
        source = tags.get(b"s") or (station[1] if station else b"")
        return source, group, sentence[0][:5], *sentence.group(1, 3, 4)

    def _abandon(self, key: tuple[bytes, ...]) -> None:
        del self._unfinished[key]
        self.skip(INCOMPLETE)


def _time(tags: dict[bytes, bytes], prefix: bytes, suffix: bytes) -> str | None:
    """As written, from the surest place that has one."""
    if time := tags.get(b"c"):
        return time.decode(errors="replace")
    for pattern, text in ((_EPOCH, suffix), (_EPOCH, prefix), (_DATE, prefix), (_DATE, suffix)):
        if found := pattern.search(text):
            return found[0].decode()
    return None
