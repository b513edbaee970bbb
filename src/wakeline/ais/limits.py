"""Bounds far above any real AIS file, so that a wrong or damaged one is refused at once."""

from wakeline.errors import WakelineError

LINE_BYTES = 2**20
COLUMNS = 2_000
SHEET_CELLS = 50_000_000
FREE_EXPANSION = 128 * 2**20
EXPANSION_RATIO = 200  # real files reach about 15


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
