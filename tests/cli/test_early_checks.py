"""A wrong option is refused before the input is read.

The input here does not exist, so any attempt to read it would be the error instead.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import wakeline
from wakeline import RouteMap, VesselClassifier, WakelineError, WaterwayClassifier

FIXTURES = Path(__file__).parents[1] / "fixtures"
ABSENT = "absent.csv"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cut.model").write_bytes((FIXTURES / "vessel-types-v1.model").read_bytes()[:-100])
    shutil.copy(FIXTURES / "waterways-v1.model", "waterways.model")
    shutil.copy(FIXTURES / "routes-v1.routes", "map")
    route_map = RouteMap.load("map")
    renamed = tuple(replace(route, id=f"other {route.id}") for route in route_map.routes)
    replace(route_map, routes=renamed).save("other-map")
    Path("two.csv").write_bytes(b"mmsi,label\n1,ferry\n2,tug\n")
    Path("one.csv").write_bytes(b"mmsi,label\n1,ferry\n2,ferry\n")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("classify", ABSENT),
        ("classify --model typo", "no vessel-type model at typo"),
        ("classify --model cut.model", "damaged"),
        ("classify --model map", "is a route map"),
        ("evaluate --model typo", "no vessel-type model"),
        ("evaluate --labels typo", "typo"),
        ("evaluate --classes cargo,tnaker", "no class 'tnaker'"),
        ("train -o m --network typo", "no network"),
        ("train -o m --labels typo", "typo"),
        ("train -o m --labels one.csv", "two classes"),
        ("train -o m --labels two.csv --classes cargo,tug", "no class 'cargo'"),
        ("tracks --max-gap -1", "--max-gap"),
        ("clean --work-dir map/work", "not a folder"),
        ("anomalies --routes typo", "no route map"),
        ("anomalies --false-alarm-rate 5", "between 0 and 1"),
        ("anomalies --type tnaker", "tnaker"),
        ("report --model typo", "no vessel-type model"),
        ("report --routes cut.model", "damaged"),
        ("routes learn --from typo", "typo was not found"),
        ("routes assign --routes typo", "no route map"),
        ("routes assign --routes map --model typo", "no waterway model"),
        ("routes assign --routes other-map --model waterways.model", "this map lacks"),
        ("routes train -o m --routes typo --network svm", "no route map"),
        ("routes train -o m --routes map --network typo", "no network"),
        ("routes train -o m --routes map --network svm --epochs 0", "above 0"),
        ("reproduce vessel-types -o map", "not a folder"),
        ("reproduce vessel-types -o out --folds 5", "--folds"),
        ("reproduce waterways -o out --routes typo", "no route map"),
        ("reproduce waterways -o out --threshold 0", "above 0 metres"),
        ("reproduce waterways -o out --max-trips 3", "--max-trips"),
    ],
)
def test_commands(run, words, said):
    result = run(*words.split(), ABSENT)
    assert result.exit_code
    assert said in result.stderr


@pytest.mark.parametrize(
    "words", ["train", "routes train --routes map", "reproduce vessel-types", "reproduce waterways"]
)
def test_a_missing_extra(run, monkeypatch, words):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "'train' extra" in run(*words.split(), ABSENT, "-o", "out").stderr


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: wakeline.classify(ABSENT, "typo"), "no vessel-type model"),
        (lambda: wakeline.classify(ABSENT, RouteMap.load("map")), "not a RouteMap"),
        (lambda: wakeline.classify(ABSENT, per="ship"), "--per"),
        (lambda: wakeline.classify(ABSENT, min_points=0), "--min-points"),
        (lambda: wakeline.evaluate(ABSENT, labels=["cargo"]), "Give labels as"),
        (lambda: wakeline.assign_routes(ABSENT, "map", model="cut.model"), "damaged"),
        (lambda: wakeline.write_report(ABSENT, "page.html", routes="typo"), "no route map"),
        (lambda: VesselClassifier().predict(ABSENT), "not trained"),
        (lambda: VesselClassifier(min_points=0).fit(ABSENT), "--min-points"),
        (lambda: VesselClassifier(seed=-1).fit(ABSENT), "--seed"),
        (lambda: VesselClassifier().fit(ABSENT, checkpoint="no/run"), "create the folder"),
        (lambda: WaterwayClassifier("svm").fit(ABSENT, "map", checkpoint="no/run"), "create the"),
    ],
)
def test_functions(call, said):
    with pytest.raises(WakelineError, match=said):
        call()
