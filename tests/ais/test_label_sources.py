import numpy as np
import pandas as pd
import polars as pl
import pytest

from wakeline import WakelineError, evaluate, read, sample
from wakeline.ais.label_file import read_labels

ROWS = {"mmsi": [219000001, 219000002, 219000003], "label": ["ferry", None, "tug"]}
FRAME = pd.DataFrame(ROWS)
SERIES = FRAME.set_index("mmsi")["label"]
SOURCES = {
    "Series": SERIES,
    "unnamed Series": pd.Series(ROWS["label"], np.array(ROWS["mmsi"], float)),
    "categorical Series": SERIES.astype("category"),
    "Series with an id twice": pd.concat([SERIES, SERIES]),
    "dict with NaN": SERIES.to_dict(),
    "dict with NA": dict(SERIES.astype("string")),
    "pandas frame": FRAME,
    "indexed pandas frame": FRAME.set_index("mmsi"),
    "lazy frame": pl.LazyFrame(ROWS),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_every_form_gives_the_same_labels(source):
    assert read_labels(source) == {"219000001": "ferry", "219000003": "tug"}


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_numbers_are_labels_too(kind):
    assert read_labels(kind({11: 0, 12: None, 13: 1})) == {"11": "0", "13": "1"}


@pytest.mark.parametrize(
    "source", [FRAME["label"], pl.Series(["tug"]), ["tug"], np.array(["tug"]), 7]
)
def test_labels_without_ids_are_refused(source):
    with pytest.raises(WakelineError, match=r"indexed by id|Give labels as"):
        read_labels(source)


def test_a_series_of_the_declared_types_scores_as_they_do():
    with read(sample.hour) as traffic:
        vessels = pl.concat(traffic.map(lambda fleet: fleet.vessels))
        labels = pd.Series(vessels["declared_type"].to_list(), vessels["mmsi"].to_list())
        assert evaluate(traffic, labels=labels).to_json() == evaluate(traffic).to_json()
