"""Ships' visits to polygons."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import shapely

from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.geo.shapes import DIGITS, Geometries, within_the_world
from wakeline.ports.boundaries import Boundaries, fixes_at, followed_runs
from wakeline.tracks.arrays import as_datetimes
from wakeline.tracks.fleet import Fleet


@dataclass(frozen=True)
class Zones:
    polygons: Geometries
    boundaries: Boundaries

    @classmethod
    def of(cls, polygons: Geometries) -> Self:
        corners, ring = shapely.get_coordinates(
            shapely.get_rings(shapely.get_parts(polygons)), return_index=True
        )
        wide = (np.abs(np.diff(corners[:, 0])) > 180) & (np.diff(ring) == 0)
        if (wide & (np.abs(corners[1:, 0]) != 180)).any():
            raise WakelineError(
                "A polygon has a side of over 180 degrees, which could go either way round. Across "
                "the antimeridian, write longitudes past 180, such as 179.5 to 180.5."
            )
        polygons = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
        for row in np.flatnonzero(np.abs(shapely.bounds(polygons)).max(axis=1) > 180):
            polygons[row] = within_the_world(polygons[row])
        return cls(polygons, Boundaries.of(shapely.boundary(polygons)))

    def visits(self, fleet: Fleet) -> pl.DataFrame:
        """`shape` is a polygon's number, and `lon` and `lat` are where the visit began.

        A visit is `complete` if the ship was seen to come and to go.
        """
        tracks, runs = fleet.tracks, followed_runs(fleet)
        shape, run, first, last = self._spans_inside(fleet, runs)
        # A ship that comes back without having got clear has not left.
        starts = (np.diff(shape, prepend=-1) != 0) | (np.diff(run, prepend=-1) != 0)
        (later,) = (~starts).nonzero()
        steps = last[later - 1].astype(np.int64), first[later].astype(np.int64)
        starts[later] = self.boundaries.apart(fleet, shape[later], *steps)
        shape, run, first, last = (
            shape[starts],
            run[starts],
            first[starts],
            last[np.roll(starts, -1)],
        )

        (start, lon, lat), (end, _, _) = fixes_at(tracks, first), fixes_at(tracks, last)
        track = tracks.offsets.searchsorted(first, "right") - 1
        return fleet.ships(tracks.vessel[track]).with_columns(
            shape=shape,
            start=as_datetimes(start.round()),
            end=as_datetimes(end.round()),
            hours=((end - start) / 3600).round(3),
            complete=(first > runs[run]) & (last < runs[run + 1] - 1),
            lon=lon.round(DIGITS),
            lat=lat.round(DIGITS),
        )

    def _spans_inside(self, fleet: Fleet, runs: Ints) -> tuple[Ints, Ints, Floats, Floats]:
        """The polygon, the run of fixes, and the fractional fixes from one cut to the next."""
        tracks, cuts = fleet.tracks, self.boundaries.cuts(fleet.tracks)
        cuts = cuts.take(~np.isin(cuts.fix + 1, runs))
        polygons = shapely.from_wkb(shapely.to_wkb(self.polygons))  # threads cannot share them
        shapely.prepare(polygons)
        starts = shapely.STRtree(shapely.points(tracks.lon[runs[:-1]], tracks.lat[runs[:-1]]))
        holder, held = starts.query(polygons, "intersects")
        # A pair of a polygon and a run is one number.
        cut_pairs = cuts.shape * len(runs) + runs.searchsorted(cuts.fix, "right") - 1
        pairs = np.union1d(cut_pairs, holder * len(runs) + held)
        pair = np.concatenate([pairs, cut_pairs, pairs])
        at = np.concatenate([runs[pairs % len(runs)], cuts.at, runs[pairs % len(runs) + 1] - 1])
        order = np.argsort(pair, kind="stable")
        pair, at = pair[order], at[order]
        (spans,) = (pair[1:] == pair[:-1]).nonzero()
        (shape, run), first, last = np.divmod(pair[spans], len(runs)), at[spans], at[spans + 1]
        _, lon, lat = fixes_at(tracks, (first + last) / 2)
        lasting = (last - first > 1e-5) | (runs[run + 1] - runs[run] == 1)  # not a mere touch
        inside = lasting & shapely.intersects_xy(polygons[shape], lon, lat)
        return shape[inside], run[inside], first[inside], last[inside]
