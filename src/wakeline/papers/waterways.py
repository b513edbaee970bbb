"""The waterways paper's experiment on any data: cut trips, cluster them, classify them."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import polars as pl

from wakeline.compiled import Ints, Mask
from wakeline.errors import WakelineError
from wakeline.learning.examples import Recipe
from wakeline.learning.metrics import Scores
from wakeline.learning.sampling import Labelled, sample
from wakeline.learning.splits import hold_out, vessel_folds
from wakeline.papers import charts, published
from wakeline.papers.trials import Trial, Trials
from wakeline.papers.waterway_clusters import compare_clusterings
from wakeline.papers.write_up import WriteUp, percent
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.report.learning_figures import confusion_matrix, training_curves
from wakeline.routes.distances import pairwise
from wakeline.routes.quickbundles import QuickBundles
from wakeline.routes.waterways.inputs import Frame
from wakeline.routes.waterways.model import NETWORKS, PAPER_RECIPE, PAPER_TRIP_COUNT, TripModel
from wakeline.tracks.cut import PAPER_TRIPS
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.resample import Polylines, resample_uniform
from wakeline.tracks.traffic import Reading, Source, Traffic, opened

FOLDS = 10
_CLASSES = 5
_MOST_TRIPS = 30_000  # held in memory, to find the largest classes among
_NEAREST = "nearest centroid"


def reproduce(
    source: Source,
    folder: str | os.PathLike[str],
    *,
    routes: RouteMap | str | os.PathLike[str] | None = None,
    folds: int = FOLDS,
    epochs: int = PAPER_RECIPE.epochs,
    max_trips: int = PAPER_TRIP_COUNT,
    angle: float | None = None,
    threshold: float | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> WriteUp:
    """Write the paper's Tables 2, 3, 6 and 8 and its charts into ``folder``.

    The classes are the five largest clusters of improved QuickBundles, whose ``angle`` (degrees)
    and ``threshold`` (metres) come from the data unless given, or the five busiest of ``routes``.
    For a smaller budget, lower ``epochs``, ``max_trips``, or the ``folds`` that ResNet50 runs.
    Finished and half-finished trainings in ``folder`` are not repeated.
    """
    if not 0 <= folds <= FOLDS or epochs < 1 or max_trips < _CLASSES * FOLDS:
        raise WakelineError(
            f"Give --folds from 0 to {FOLDS}, --epochs of at least 1 and --max-trips of at least "
            f"{_CLASSES * FOLDS}."
        )
    route_map = None if routes is None else as_route_map(routes)
    write_up = WriteUp(folder, "The waterways paper, reproduced")
    with opened(source, **reading) as traffic:
        trips = _cut_trips(traffic, write_up)
        frame = Frame.of(trips.tracks, traffic.selection.area)
    compared = trips.at_most(published.TRIPS_CLUSTERED).tracks
    method, threshold = compare_clusterings(compared, frame, write_up, angle, threshold)

    if route_map is None:
        data, chosen = _largest(trips, method.clusterer(trips.tracks)(threshold), max_trips)
        names = [f"cluster {number}" for number in chosen]
        lines, origin = method.lines(data.tracks), "the largest clusters of improved QuickBundles"
    else:
        data, chosen = _largest(trips, route_map.match(trips.tracks).route, max_trips)
        names = [route_map.ids[number] for number in chosen]
        lines, origin = resample_uniform(data.tracks), "the busiest routes of the route map"
    recipe = replace(PAPER_RECIPE, epochs=epochs, seed=seed)
    trials = Trials(write_up.trials, data)
    models = _Models(trials, frame, recipe, lines, "mdf" if route_map is None else "directed")
    test = hold_out(np.arange(len(data)), data.labels, 0.2, seed)
    _describe_classes(data, test, names, origin, frame, write_up)
    _test_resnet(models, test, names, write_up)
    _cross_validate(models, test, folds, write_up)
    return write_up


@dataclass(frozen=True)
class _Models:
    """The three classifiers, and beside them the class whose mean line is nearest."""

    trials: Trials
    frame: Frame
    recipe: Recipe
    lines: Polylines
    metric: Literal["directed", "mdf"]

    def run(self, model: str, part: str, held: Mask) -> Trial:
        data = self.trials.data
        if model == _NEAREST:
            as_one = QuickBundles(np.inf, self.metric)
            members = [self.lines[~held & (data.labels == k)] for k in np.unique(data.labels)]
            centroids = np.concatenate([as_one.fit(lines).centroids_ for lines in members])
            return Trial(pairwise(self.lines[held], centroids, self.metric).argmin(axis=1), [])

        def fit(checkpoint: Path) -> Trial:
            fitted = TripModel(model, self.frame, self.recipe)
            fitted.fit(data.tracks, data.labels, held, checkpoint)
            return Trial(fitted.predict(data.tracks.take(held)), fitted.history_)

        return self.trials.run(f"{model}, {part}", (self.frame, self.recipe), fit)

    def accuracy(self, model: str, part: str, held: Mask) -> float:
        return float(
            np.mean(self.run(model, part, held).predicted == self.trials.data.labels[held])
        )


def _cut_trips(traffic: Traffic, write_up: WriteUp) -> Labelled:
    """A sample of the trips. Writes Table 2, which counts them all."""
    counts = np.zeros((2, 3), dtype=np.int64)

    def counted(part: tuple[Labelled, list[list[int]]]) -> Labelled:
        counts[:] += part[1]
        return part[0]

    trips, _ = sample(map(counted, traffic.map(_trips)), _MOST_TRIPS, 1)
    if len(trips) < 2 * FOLDS:
        raise WakelineError(
            f"The paper's rules leave {len(trips)} trips, too few to cluster; give more data, "
            "a wider area, or a feed with at least one report every ten minutes."
        )
    before, after = (
        dict(zip(published.AFTER_CUTTING, row, strict=True)) for row in counts.tolist()
    )
    rows = [
        {"source": "published", "stage": "before", **published.BEFORE_CUTTING},
        {"source": "published", "stage": "after", **published.AFTER_CUTTING},
        {"source": "measured", "stage": "before", **before, "trips": None},
        {"source": "measured", "stage": "after", **after},
    ]
    note = "Cut at gaps over 600 s and at speeds under 1 knot, keeping trips of 20 points or more."
    write_up.table("table-2-trips", "Table 2. Cutting trips", pl.DataFrame(rows), note)
    return trips


def _trips(fleet: Fleet) -> tuple[Labelled, list[list[int]]]:
    trips = fleet.cut(PAPER_TRIPS)
    counts = [[len(set(each.vessel)), len(each), len(each.time)] for each in (fleet.tracks, trips)]
    return Labelled.of(trips, fleet.ids(trips), np.zeros(len(trips), dtype=np.int64)), counts


def _largest(trips: Labelled, groups: Ints, most: int) -> tuple[Labelled, Ints]:
    """Trips of the five largest groups, labelled from the largest down, and those groups."""
    sizes = np.bincount(groups[groups >= 0])
    chosen = np.argsort(-sizes, kind="stable")[:_CLASSES]
    chosen = chosen[sizes[chosen] >= FOLDS]
    if len(chosen) < 2:
        raise WakelineError(
            f"Fewer than two waterways have {FOLDS} trips or more; give more data or a wider area."
        )
    member = groups[:, None] == chosen
    labelled = replace(trips, labels=member.argmax(axis=1)).take(member.any(axis=1))
    return labelled.at_most(most), chosen


def _describe_classes(
    data: Labelled, test: Mask, names: list[str], origin: str, frame: Frame, write_up: WriteUp
) -> None:
    """Table 3."""
    table = pl.DataFrame(
        {
            "class": names,
            "published_training": published.TRAINING_TRIPS[: len(names)],
            "training": np.bincount(data.labels[~test]),
            "published_test": published.TEST_TRIPS[: len(names)],
            "test": np.bincount(data.labels[test]),
        }
    )
    note = (
        f"The trips are model-labelled: the classes are {origin}. They are split 8:2 at random "
        "and drawn as images of {} x {} pixels.".format(*frame.pixels)
    )
    write_up.table("table-3-classes", "Table 3. The classes", table, note)
    write_up.chart("classes", "The classes", charts.clusters(data.tracks, frame, {"": data.labels}))


def _test_resnet(models: _Models, test: Mask, names: list[str], write_up: WriteUp) -> None:
    """Table 6."""
    trial = models.run("resnet50", "test", test)
    matrices = {
        "published": published.WATERWAY_SCORES,
        "measured": Scores.of(models.trials.data.labels[test], trial.predicted, names),
    }
    table = pl.concat(
        [
            pl.DataFrame({"source": source, "actual": scores.classes}).with_columns(
                pl.Series(f"as_{k}", counts) for k, counts in enumerate(scores.confusion.T, 1)
            )
            for source, scores in matrices.items()
        ],
        how="diagonal",
    )
    note = (
        f"ResNet50 after {models.recipe.epochs} epochs: {matrices['measured'].accuracy:.2%} right, "
        f"against the published {matrices['published'].accuracy:.2%}."
    )
    write_up.table("table-6-confusion", "Table 6. ResNet50 on the test trips", table, note)
    write_up.chart("confusion", "Confusion matrices", confusion_matrix(matrices))
    write_up.chart("training", "Loss and accuracy by epoch", training_curves(trial.history))


def _cross_validate(models: _Models, test: Mask, resnet_folds: int, write_up: WriteUp) -> None:
    """Table 8."""
    labels = models.trials.data.labels
    fold_of = vessel_folds(np.arange(len(labels)), labels, FOLDS, models.recipe.seed)
    rows, by_fold = [], {}
    for model in (*NETWORKS, _NEAREST):
        accuracy = partial(models.accuracy, model)
        folds = resnet_folds if model == "resnet50" else FOLDS
        shares = [accuracy(f"fold {fold + 1}", fold_of == fold) for fold in range(folds)]
        if shares:
            by_fold[model] = list(map(percent, shares))
        rows.append(
            {
                "model": model,
                "published": published.WATERWAY_ACCURACY.get(model),
                "folds": folds,
                "cross_validated": percent(np.mean(shares).item()) if shares else None,
                "test_trips": percent(accuracy("test", test)),
            }
        )
    note = f"Accuracy (%): the mean over `folds` of {FOLDS} random folds, and on Table 3's split."
    write_up.table("table-8-models", "Table 8. The models", pl.DataFrame(rows), note)
    write_up.chart("folds", "Accuracy by fold", charts.accuracy_by_fold(by_fold))
