"""`wakeline fetch`"""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

_DAY = ["%Y-%m-%d"]


def command(
    provider: Annotated[Literal["noaa", "dma"], Argument(help="US or Danish waters.")],
    first: Annotated[datetime, Argument(formats=_DAY, help="The first day.")],
    last: Annotated[datetime | None, Argument(formats=_DAY, help="The last day.")] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where to.")] = Path(),
    base_url: Annotated[
        str | None, Option(metavar="URL", help="A mirror of the provider's folder.")
    ] = None,
) -> None:
    """Download a provider's daily files. Run it again to resume."""
    from wakeline.ais.fetch import fetch

    fetch(provider, first.date(), last.date() if last else None, output, base_url)
