"""A reproduction's folder: each table as CSV, each chart as PNG, and one page that shows them."""

import os
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from wakeline.atomic import atomic_output
from wakeline.errors import WakelineError
from wakeline.output.tables import write_table


class WriteUp:
    """Tables and charts are written as they come, so an unfinished run shows what it has."""

    def __init__(self, folder: str | os.PathLike[str], title: str) -> None:
        self.folder = Path(folder).expanduser()
        self.page = self.folder / "results.md"
        self.trials = self.folder / "trials"
        self.tables: dict[str, pl.DataFrame] = {}
        self._blocks = [f"# {title}"]
        try:
            self.trials.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WakelineError(
                f"Cannot use {folder} as a folder ({error.strerror}); give another with -o."
            ) from error

    def table(self, name: str, title: str, frame: pl.DataFrame, note: str) -> None:
        frame = frame.fill_nan(None)
        self.tables[title] = frame
        write_table(frame, self.folder / f"{name}.csv")
        rows = [frame.columns, ["---"] * frame.width, *frame.rows()]
        lines = ["| " + " | ".join(map(_cell, row)) + " |" for row in rows]
        self._add(f"## {title}", note, "\n".join(lines))

    def chart(self, name: str, title: str, figure: Figure) -> None:
        with atomic_output(self.folder / f"{name}.png") as draft:
            figure.savefig(draft, dpi=100)
        self._add(f"![{title}]({name}.png)")

    def _add(self, *blocks: str) -> None:
        self._blocks += blocks
        with atomic_output(self.page) as draft:
            draft.write_text("\n\n".join(self._blocks) + "\n", encoding="utf-8")


def percent(share: float) -> float:
    return round(100 * float(share), 1)


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}"
    # Route names are the user's own text, and must not become markup.
    text = "" if value is None else " ".join(str(value).split())
    return "".join(f"&#{ord(char)};" if char in "&<>[]|*`\\" else char for char in text)
