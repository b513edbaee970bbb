"""Ship types, routes and anomalies from raw AIS positions."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

# ONNX Runtime reports to Microsoft unless it finds this variable as it starts. It is set here
# because any use of Wakeline, a Dask worker's included, passes through this module first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
if hasattr(sys.modules.get("onnxruntime"), "disable_telemetry_events"):  # it has started already
    sys.modules["onnxruntime"].disable_telemetry_events()

if TYPE_CHECKING:
    from wakeline import sample
    from wakeline.errors import WakelineError
    from wakeline.output.tables import write_table
    from wakeline.pipeline.anomalies import find_anomalies
    from wakeline.pipeline.assignment import assign_routes
    from wakeline.pipeline.cleaned_file import write_cleaned
    from wakeline.pipeline.counts import count_traffic
    from wakeline.pipeline.fishing import find_fishing
    from wakeline.pipeline.route_map import RouteMap
    from wakeline.pipeline.routes import learn_routes
    from wakeline.pipeline.stops import find_stops
    from wakeline.pipeline.waterway_classifier import WaterwayClassifier
    from wakeline.report import figures
    from wakeline.report.api import write_report
    from wakeline.tracks.api import clean, cut_tracks
    from wakeline.tracks.traffic import read
    from wakeline.vessels.api import classify, evaluate, vessel_features
    from wakeline.vessels.classifier import VesselClassifier

__all__ = [
    "RouteMap",
    "VesselClassifier",
    "WakelineError",
    "WaterwayClassifier",
    "assign_routes",
    "classify",
    "clean",
    "count_traffic",
    "cut_tracks",
    "evaluate",
    "figures",
    "find_anomalies",
    "find_fishing",
    "find_stops",
    "learn_routes",
    "read",
    "sample",
    "vessel_features",
    "write_cleaned",
    "write_report",
    "write_table",
]

# Names load on first use, so that `wakeline --help` imports neither Polars nor Numba.
_HOMES = {
    "RouteMap": "pipeline.route_map",
    "VesselClassifier": "vessels.classifier",
    "WakelineError": "errors",
    "WaterwayClassifier": "pipeline.waterway_classifier",
    "assign_routes": "pipeline.assignment",
    "classify": "vessels.api",
    "clean": "tracks.api",
    "count_traffic": "pipeline.counts",
    "cut_tracks": "tracks.api",
    "evaluate": "vessels.api",
    "find_anomalies": "pipeline.anomalies",
    "find_fishing": "pipeline.fishing",
    "find_stops": "pipeline.stops",
    "learn_routes": "pipeline.routes",
    "read": "tracks.traffic",
    "vessel_features": "vessels.api",
    "write_cleaned": "pipeline.cleaned_file",
    "write_report": "report.api",
    "write_table": "output.tables",
}
_MODULES = {"figures": "report.figures", "sample": "sample"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"wakeline.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'wakeline' has no attribute {name!r}")
    return getattr(import_module(f"wakeline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
