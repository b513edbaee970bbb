"""The arguments that every command that reads positions shares."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from wakeline.atomic import check_not_among
from wakeline.cli.printing import say

_FILTERS, _READING, _SCALE = "Filters", "Reading", "Large inputs"
# Keyword: its type, option, placeholder, panel and help.
_OPTIONS = {
    "bbox": (str, "--bbox", "W,S,E,N", _FILTERS, "Only positions in this box."),
    "area": (Path, "--area", "SHAPES", _FILTERS, "Only positions in these polygons."),
    "start": (str, "--start", "TIME", _FILTERS, "From this UTC date or time on."),
    "end": (str, "--end", "TIME", _FILTERS, "Before this UTC time, or through this date."),
    "mmsi": (list[str], "--mmsi", "ID,...", _FILTERS, "Only these vessels."),
    "type": (list[str], "--type", "TYPE,...", _FILTERS, "Only vessels that declare these types."),
    "columns": (
        list[str],
        "--column",
        "ROLE=NAME",
        _READING,
        "Name a column, as in time=Received.",
    ),
    "time_format": (str, "--time-format", "FORMAT", _READING, "Such as '%d/%m/%Y %H:%M:%S'."),
    "time_zone": (str, "--time-zone", "ZONE", _READING, "For times that name none. Default: UTC."),
    "speed_unit": (str, "--speed-unit", "UNIT", _READING, "knots, tenths, m/s, km/h or mph."),
    "position_unit": (str, "--position-unit", "UNIT", _READING, "degrees or radians."),
    "year": (int, "--year", "YEAR", _READING, "For dates that have none."),
    "encoding": (str, "--encoding", "NAME", _READING, "If not UTF-8, UTF-16 or Windows-1252."),
    "jump_speed": (
        float,
        "--jump-speed",
        "KNOTS",
        _READING,
        "Faster moves are jumps. Default: 40.",
    ),
    "work_dir": (
        Path,
        "--work-dir",
        "DIR",
        _SCALE,
        "Where partitions go. Default: the temp folder.",
    ),
    "scheduler": (str, "--scheduler", "ADDRESS", _SCALE, "Work on this Dask cluster."),
}
_FILES = Annotated[
    list[str], typer.Argument(metavar="FILES", help="Files, folders or globs; - for stdin.")
]


def reads_positions(command: Callable[..., None], **fixed: Any) -> Callable[..., None]:
    """Replace a command's first parameter, the traffic, by FILES and the options for reading.

    An option that the command itself has as a parameter goes to it, and not to the reader.
    `fixed` are further keywords for the reader, or functions from the arguments to those.
    """
    _, *own = inspect.signature(command, annotation_format=Format.FORWARDREF).parameters.values()
    passed_on = [keyword for keyword in _OPTIONS if keyword not in {each.name for each in own}]

    @wraps(command)
    def wrapper(files: list[str], **arguments: Any) -> None:
        from wakeline.tracks.traffic import read

        others = [value for name, value in arguments.items() if name != "output"]
        output = arguments.get("output")
        check_not_among(output, [*map(Path, files), *(p for p in others if isinstance(p, Path))])
        given = {keyword: arguments.pop(keyword) for keyword in passed_on}
        settings = {k: value(arguments) if callable(value) else value for k, value in fixed.items()}
        with read(files, **{"voyage_data": False, **given, **settings}) as traffic:
            check_not_among(output, traffic.tally.paths)  # a folder may hold an earlier output
            try:
                command(traffic, **arguments)
            finally:
                for line in traffic.tally.lines():
                    say(line)

    keyword_only = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("files", keyword_only, annotation=_FILES)]
    parameters += [
        parameter.replace(kind=keyword_only) for parameter in own if parameter.name not in _OPTIONS
    ]
    for keyword, (kind, name, metavar, panel, text) in _OPTIONS.items():
        option = typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel)
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(
            inspect.Parameter(keyword, keyword_only, default=None, annotation=annotation)
        )
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    del wrapper.__wrapped__  # or Typer would read the command's own annotations
    return wrapper
