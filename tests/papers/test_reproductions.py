from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from builders import NOON, sail
from torch import nn

from wakeline import WakelineError, learn_routes
from wakeline.papers import published, vessel_types, waterways
from wakeline.papers.write_up import WriteUp
from wakeline.routes.waterways import networks
from wakeline.vessels.networks.model import WindowNetwork

pytestmark = pytest.mark.usefixtures("one_torch_thread")

CODES = {31: 8, 30: 6, 36: 6, 60: 6, 80: 6, 70: 3}  # ships of each declared type


def ships():
    """Two windows of 16 points from every ship."""
    return pl.concat(
        sail(219000000 + 100 * code + n, legs=[(90, code / 4, 16)], at=at, ship_type=code)
        for code, count in CODES.items()
        for n in range(count)
        for at in (NOON, NOON + timedelta(hours=1))
    )


def lanes():
    """Three lanes, far apart, with 30, 20 and 10 ships."""
    random = np.random.default_rng(0)
    return pl.concat(
        sail(219000000 + n, (10.0, 55 + lane / 5 + random.normal(0, 0.002)), [(90, 15, 40)])
        for n, lane in enumerate(np.repeat([0, 1, 2], [30, 20, 10]))
    )


class RowSums(nn.Linear):
    def __init__(self, classes):
        super().__init__(112, classes)

    def forward(self, images):
        return super().forward(images.sum(dim=(2, 3)) / 255)


def test_the_published_matrices_give_the_published_scores():
    assert published.TYPE_SCORES.accuracy == pytest.approx(0.897, abs=5e-4)
    np.testing.assert_allclose(100 * published.TYPE_SCORES.f1, [91.6, 88.4, 87.3, 89.8, 91.3], 1e-3)
    assert published.WATERWAY_SCORES.accuracy == pytest.approx(0.9885, abs=1e-4)
    assert published.WATERWAY_SCORES.support.tolist() == list(published.TEST_TRIPS)


def test_vessel_types_writes_the_tables_and_resumes(run, tmp_path, monkeypatch):
    data, out = tmp_path / "ships.parquet", tmp_path / "out"
    ships().write_parquet(data)
    fit, seen = WindowNetwork.fit, []

    def spy(model, windows, labels, classes, validation, checkpoint):
        seen.append((set(windows.vessel[~validation]), set(windows.vessel[validation])))
        return fit(model, windows, labels, classes, validation, checkpoint)

    monkeypatch.setattr(WindowNetwork, "fit", spy)
    command = "reproduce", "vessel-types", data, "-o", out, "--folds", 1, "--steps", 1
    assert "Table 5" in run(*command).stdout
    table = pl.read_csv(out / "table-1-data.csv")
    assert table["ships"].to_list() == [8, 6, 6, 6, 6]
    assert table["points"].to_list() == [256, 192, 192, 192, 192]
    assert table["windows_kept"].to_list() == [12] * 5
    assert pl.read_csv(out / "table-3-schemes.csv")["published"][5] == 90.1
    assert {path.stem for path in out.glob("*.png")} == {"windows", "networks", "confusion"}
    assert len(seen) == 2 * (4 + 7 + 2)
    recipes = pl.read_csv(out / "recipes.csv")
    assert recipes["recipe"].to_list() == ["paper", "well_trained"] * 2
    assert not any(learned & held for learned, held in seen[-2:])
    (random, random_held), (by_vessel, by_vessel_held) = seen[0], seen[4]
    assert random & random_held
    assert not by_vessel & by_vessel_held
    assert len(by_vessel | by_vessel_held) <= table["ships_kept"].sum() - 5

    page = (out / "results.md").read_text()
    next((out / "trials").iterdir()).write_text("{")
    run(*command)
    assert len(seen) == 2 * (4 + 7 + 2) + 1  # only the damaged trial ran again
    assert (out / "results.md").read_text() == page


@pytest.mark.parametrize("from_map", [False, True])
def test_waterways_finds_and_classifies_three_lanes(from_map, run, tmp_path, monkeypatch):
    # ResNet50 has its own tests; a linear layer on its images keeps this one quick.
    monkeypatch.setattr(networks, "ResNet50", RowSums)
    data, out = tmp_path / "lanes.parquet", tmp_path / "out"
    lanes().write_parquet(data)
    options = ["--folds", 1, "--epochs", 1 if from_map else 2, "--angle", 10]
    if from_map:
        learn_routes(data).save(tmp_path / "map")
        options += ["--routes", tmp_path / "map"]
    assert run("reproduce", "waterways", data, "-o", out, *options).exit_code == 0
    assert pl.read_csv(out / "table-2-trips.csv").row(3) == ("measured", "after", 60, 60, 2400)
    assert pl.read_csv(out / "clustering.csv")["clusters"].to_list() == [3, 3, 3]
    classes = pl.read_csv(out / "table-3-classes.csv")
    assert classes.select("training", "test").rows() == [(24, 6), (16, 4), (8, 2)]
    models = pl.read_csv(out / "table-8-models.csv")
    assert models["folds"].to_list() == [1, 10, 10, 10]
    assert models["cross_validated"].to_list()[2:] == [100, 100]
    assert len(list(out.glob("*.png"))) == 7


def test_too_little_data_or_a_wrong_budget_is_refused(tmp_path):
    with pytest.raises(WakelineError, match="too few declared as sailing;"):
        vessel_types.reproduce(ships().filter(pl.col("ship_type") != 36), tmp_path)
    with pytest.raises(WakelineError, match="too few declared as towing, fishing"):
        vessel_types.reproduce(lanes(), tmp_path)
    with pytest.raises(WakelineError, match="too few to cluster"):
        waterways.reproduce(ships(), tmp_path)
    with pytest.raises(WakelineError, match="--folds from 0 to 4"):
        vessel_types.reproduce(ships(), tmp_path, folds=5)
    (tmp_path / "file").touch()
    with pytest.raises(WakelineError, match="as a folder"):
        waterways.reproduce(lanes(), tmp_path / "file")


def test_a_route_name_stays_text_on_the_page(tmp_path):
    write_up = WriteUp(tmp_path, "Title")
    write_up.table("t", "T", pl.DataFrame({"class": ["<b>a|\n[b](c)"]}), "")
    assert "| &#60;b&#62;a&#124; &#91;b&#93;(c) |" in write_up.page.read_text()
