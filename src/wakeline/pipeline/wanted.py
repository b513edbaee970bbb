"""`mmsi` and `type` as a choice of rows, for answers that need the other ships as witnesses."""

from functools import partial

import polars as pl

from wakeline.ais.options import Options, Selection
from wakeline.errors import WakelineError
from wakeline.pipeline.passes import Collector
from wakeline.tracks.fleet import Fleet


class WantedShips(Collector[pl.Series]):
    def __init__(self, reading: Options) -> None:
        """Takes the two options out of `reading`."""
        choices: Options = {"mmsi": reading.pop("mmsi", None), "type": reading.pop("type", None)}
        super().__init__(partial(_ids, Selection.of(choices)))

    def refuse_none(self) -> None:
        if not any(map(len, self.parts)):
            raise WakelineError("No vessel in the input fits --mmsi and --type; check them.")

    def rows_of(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(pl.col("mmsi").is_in(pl.concat(self.parts).implode()))


def _ids(wanted: Selection, fleet: Fleet) -> pl.Series:
    choices = {"mmsi": wanted.ids, "declared_type": wanted.types}
    fits = (pl.col(k).cast(pl.String).is_in(list(v)) for k, v in choices.items() if v is not None)
    return fleet.vessels.filter(True, *fits)["mmsi"]
