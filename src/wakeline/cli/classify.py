"""`wakeline classify`"""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from wakeline.atomic import check_model_path
from wakeline.cli.checks import checked_by
from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, console, deliver, say, show_table
from wakeline.errors import WakelineError

if TYPE_CHECKING:
    from concurrent.futures import Future

    import polars as pl

    from wakeline.tracks.traffic import Traffic
    from wakeline.vessels.classifier import VesselClassifier

ModelPath = Annotated[
    Path | None, Option(help="A file from `train` or `--save-model`. Default: the shipped model.")
]
MinPoints = Annotated[
    int | None, Option(min=1, help="The fewest points in a window. Default: 15 minutes' worth.")
]

MotionOnly = Annotated[bool, Option("--motion-only", help="Leave out the size of the hull.")]


@lru_cache(maxsize=1)
def _loading(path: Path | None) -> Future[VesselClassifier]:
    from concurrent.futures import ThreadPoolExecutor

    from wakeline.vessels.classifier import VesselClassifier

    pool = ThreadPoolExecutor(1)
    future = pool.submit(VesselClassifier.load, path)
    pool.shutdown(wait=False)
    return future


def start_loading(model: Path | None) -> None:
    """The shipped model loads while the input is read. The user's own must prove sound first."""
    _loading.cache_clear()
    future = _loading(model)
    if model is not None:
        future.result()


def loaded(model: Path | None) -> VesselClassifier:
    """The model that `start_loading` was given, so that a command reads its file once."""
    return _loading(model).result()


def _check(model: Path | None, per: str, adapt: bool, save_model: Path | None) -> None:
    if save_model is not None:
        if per == "window" or not adapt:
            raise WakelineError("--save-model needs adapted rows; leave out --no-adapt and --per.")
        check_model_path(save_model)
    start_loading(model)


@checked_by(_check)
@partial(reads_positions, single_pass=True)
def command(
    traffic: Traffic,
    output: Output = None,
    model: ModelPath = None,
    per: Annotated[Literal["vessel", "window"], Option(help="What a row is.")] = "vessel",
    adapt: Annotated[bool, Option(help="Learn from the input's other ships.")] = True,
    motion_only: MotionOnly = False,
    save_model: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the adapted model, for later files.")
    ] = None,
    min_points: MinPoints = None,
) -> None:
    """Tell each ship's type from its movement, waters and size."""
    import polars as pl

    from wakeline.output.tables import takes_geometry
    from wakeline.vessels.judging import vessel_types

    classifier = loaded(model)
    if per == "window":
        parts = traffic.map(classifier.window_table(min_points, takes_geometry(output)))
        brief = (part.select(pl.exclude("^p_.*$", "name")) for part in parts)
        deliver(brief if output is None else parts, output)
        return
    fixed = classifier.model
    if save_model is not None:
        traffic.check_not_read(save_model)
        fixed = replace(fixed, adaptation=None)
    judged = traffic.map(classifier.judge(min_points, motion_only))
    table, adapted = vessel_types(fixed, judged, traffic.tally, adapt=adapt)
    if output is None:
        show_types(table)
    else:
        deliver(table, output)
    if save_model is not None:
        adapted.save(save_model)
        say(f"Wrote {save_model}")


def show_types(vessels: pl.DataFrame, rows: int = 20) -> None:
    """The suspect first, then from each declared type in turn the vessels watched longest."""
    import polars as pl

    turn = pl.col("windows").rank("ordinal", descending=True).over("declared_type")
    first = ~pl.col("undeclared_fishing"), ~pl.col("mismatch")
    ranked = vessels.sort(*first, pl.col("predicted_type").is_null(), turn, "declared_type")
    columns = "mmsi", "name", "declared_type", "predicted_type", "confidence", "mismatch"
    show_table(ranked.select(columns), "Vessel types", rows)
    console.print(
        f"{vessels['predicted_type'].count():,} of {len(vessels):,} vessels moved enough to judge. "
        f"Declared types that the movement contradicts: {vessels['mismatch'].sum():,}. "
        f"Fishing without declaring it: {vessels['undeclared_fishing'].sum():,}."
    )
