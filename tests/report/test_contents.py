import numpy as np
import polars as pl
import pytest
import shapely
from builders import fleet_of, sail

from wakeline import figures, learn_routes, read, write_report
from wakeline.geo.mercator import Mercator
from wakeline.pipeline.simplified_tracks import simplified_tracks
from wakeline.report import contents
from wakeline.report.colours import colours_of


def lane(first, lon, lat=40):
    return pl.concat(sail(first + n, (lon, lat + n / 2000), [(90, 14, 90)]) for n in range(8))


def simplified(rows, most=1000):
    return simplified_tracks(Mercator(), most, fleet_of(rows))


def test_a_simplified_track_keeps_corners_and_changes_of_speed():
    rows = sail(start=(0, 0), legs=[(90, 10, 80), (0, 10, 80), (0, 4, 80)])
    points = simplified(rows)
    assert points["sog"].to_list() == [10, 10, 10, 4, 4]
    original = shapely.linestrings(
        *Mercator().project(rows["lon"].to_numpy(), rows["lat"].to_numpy())
    )
    assert (
        shapely.hausdorff_distance(original, shapely.linestrings(points["x", "y"].to_numpy())) < 25
    )


def test_a_simplified_track_breaks_at_a_silence_and_keeps_to_its_budget():
    rows = sail(legs=[(90, 10, 200)])
    assert simplified(pl.concat([rows[:50], rows[150:]]))["joined"].to_list() == [False, True] * 2
    assert len(simplified(sail(legs=[(n * 77 % 360, 20, 9) for n in range(200)]), most=50)) <= 50


def test_routes_are_learned_in_each_of_several_waterways(tmp_path):
    waters = [lane(219000000 + 100 * n, lon) for n, lon in enumerate((-40, -30, 179.8))]
    answers = write_report(waters, tmp_path / "report.html")
    assert answers.routes["trips"].to_list() == [8, 8, 8]
    holds = [
        area.contains(np.array([-39.8, -29.8, -179.9]), np.full(3, 40))
        for area in answers.busy_areas
    ]
    assert np.sum(holds, axis=0).tolist() == [1, 1, 1]


def test_a_map_of_other_waters_is_said_to_be_and_the_rest_appears(tmp_path):
    answers = write_report(
        sail(), tmp_path / "report.html", routes=learn_routes(lane(219000100, -30))
    )
    assert "No position lies in the route map" in answers.summary()[2]
    assert answers.vessels["predicted_type"].count() == len(answers.voyages) == 1


def test_what_does_not_fit_is_owned_up_to(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MOST_VESSELS", 5)
    write_report(lane(219000100, -30), tmp_path / "report.html")
    assert "5 of 8 vessels" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_figures_draw_across_the_antimeridian_in_the_reports_colours():
    traffic = read(lane(219000100, 179.8))
    (axes,) = figures.tracks(traffic).axes
    line = axes.lines[-1]
    assert line.get_color() == colours_of([line.get_label()])[line.get_label()]
    assert np.nanmax(line.get_xdata()) - np.nanmin(line.get_xdata()) == pytest.approx(
        0.45, abs=0.01
    )
    (axes,) = figures.routes(learn_routes(traffic), traffic).axes
    assert axes.get_xlim()[0] < axes.lines[-1].get_xdata().min() < 180 < axes.get_xlim()[1] < 181
