"""JSON in any arrangement: lines or documents, flat or nested. It knows no provider."""

import re
from collections.abc import Iterator

from wakeline.ais.files import File
from wakeline.ais.formats.json.documents import Documents
from wakeline.ais.formats.json.keys import LATITUDE, subject
from wakeline.ais.formats.json.lines import value_on
from wakeline.ais.formats.json.sentences import SENTENCE, sentence_table
from wakeline.ais.formats.json.tables import SchemaInference, lines_table, records_table
from wakeline.ais.table import Table
from wakeline.errors import WakelineError

_TELLING_LINES = 40
_OPENING = re.compile(rb'[\s\x1e]*(?:\{\s*["}]|\[\s*[{\[\]])')


def is_json(head: bytes) -> bool:
    first = _first_lines(head)
    if 2 * sum(bool(re.match(f'[^"]*{SENTENCE}', line)) for line in first) > len(first):
        return False  # gpsd starts even its raw logs with some JSON
    return bool(_OPENING.match(head)) or _is_by_line(first)


def json_tables(file: File, head: bytes) -> Iterator[Table]:
    try:
        table = (_is_by_line(_first_lines(head)) and _of_lines(file)) or _of_documents(file)
    except RecursionError as error:
        raise WakelineError(f"{file.name} is nested past the limit; save it as CSV.") from error
    is_decoded = any(subject(name.rpartition(".")[2]) == LATITUDE for name in table.header)
    yield table if is_decoded else sentence_table(table) or table


def _first_lines(head: bytes) -> list[str]:
    lines = head.split(b"\n", _TELLING_LINES)[:_TELLING_LINES]
    return [line.decode(errors="replace") for line in lines if line.strip()]


def _is_by_line(first: list[str]) -> bool:
    """A document's lines are seldom whole values, as all but the last item end in a comma."""
    return len(first) > 1 and 2 * sum(bool(value_on(line)) for line in first) >= len(first)


def _of_lines(file: File) -> Table | None:
    inference = SchemaInference(file.name)
    try:
        plain_blocks = [inference.learn_lines(block) for block in file.blocks()]
    except WakelineError:  # a line is a long document; any other trouble will come up again
        return None
    return lines_table(file, inference, plain_blocks)


def _of_documents(file: File) -> Table:
    inference = SchemaInference(file.name)
    documents = Documents(file, inference.shape)
    inference.learn(documents.records(inference.unpacker))
    if documents.learned_late:
        inference.learn(documents.records(inference.unpacker))
    return records_table(inference, documents.records)
