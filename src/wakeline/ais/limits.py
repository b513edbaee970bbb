"""Bounds far above any real AIS file, so that a wrong or damaged one is refused at once."""

from wakeline.errors import WakelineError

LINE_BYTES = 2**20
COLUMNS = 2_000
SHEET_CELLS = 50_000_000
FREE_EXPANSION = 128 * 2**20
EXPANSION_RATIO = 200  # real files reach about 15
NESTING = 4  # a gzipped file in a zip in a .tar.gz


class Expansion:
    """All that one file has been unpacked into, at every depth."""

    def __init__(self, name: str, packed: int) -> None:
        self._name, self._packed = name, packed
        self._sizes: dict[str, int] = {}
        self._total = 0

    def reach(self, part: str, size: int) -> None:
        """Count a part's bytes once, however often it is read."""
        if (more := size - self._sizes.get(part, 0)) > 0:
            self._sizes[part], self._total = size, self._total + more
            check_expansion(self._name, self._packed, self._total)


def check_nesting(name: str, depth: int) -> None:
    if depth > NESTING:
        raise WakelineError(
            f"{name} is packed past the limit of {NESTING} layers; unpack it first."
        )


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > FREE_EXPANSION + EXPANSION_RATIO * packed:
        raise WakelineError(
            f"{name} expands to over {EXPANSION_RATIO} times its size, which is past the limit; "
            "if it really is AIS, unpack it first."
        )


def check_columns(name: str, columns: int) -> None:
    if columns > COLUMNS:
        raise WakelineError(
            f"{name} has {columns:,} columns, past the limit of {COLUMNS:,}; "
            "save only the AIS columns."
        )


def check_lines(name: str, block: bytes) -> None:
    start = 0
    while len(block) - start > LINE_BYTES:
        start = block.rfind(b"\n", start, start + LINE_BYTES + 1) + 1
        if not start:
            raise WakelineError(
                f"{name} has a line longer than the limit of {LINE_BYTES >> 20} MB; "
                "save it with one report on each line."
            )
