"""The vessel-type paper's experiment on any data, split at random and split by vessel."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from wakeline.compiled import Ints, Mask
from wakeline.errors import WakelineError
from wakeline.learning.examples import Recipe
from wakeline.learning.metrics import Scores, intervals
from wakeline.learning.sampling import Labelled, sample
from wakeline.learning.splits import hold_out, limit_vessels, undersample, vessel_folds
from wakeline.papers import charts, published
from wakeline.papers.published import TYPES
from wakeline.papers.trials import Trial, Trials
from wakeline.papers.write_up import WriteUp, percent
from wakeline.report.learning_figures import confusion_matrix
from wakeline.tracks.cut import PAPER_WINDOWS
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, Traffic, opened
from wakeline.vessels.labels import Labels
from wakeline.vessels.networks import PAPER_NETWORK, SCHEMES
from wakeline.vessels.networks.model import PAPER_RECIPE, WindowNetwork

FOLDS = 4
_FEWEST_SHIPS = 5  # one to test on and one for each fold
_TUNED_SIZES = ("blocks", "lstm_layers", "heads")
_PAPER_SCHEME = "scheme-6"
# On a few days of data, the paper's learning rate and undersampling leave the network undertrained.
_WELL_TRAINED_STEPS = 1500
_WELL_TRAINED = replace(
    PAPER_RECIPE,
    learning_rate=2e-3,
    schedule="one_cycle",
    epochs=_WELL_TRAINED_STEPS,
    patience=None,
    resample=True,
)


def reproduce(
    source: Source,
    folder: str | os.PathLike[str],
    *,
    folds: int = FOLDS,
    steps: int | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> WriteUp:
    """Write the paper's Tables 1, 3, 4 and 5, its charts and a well-trained run into ``folder``.

    For a smaller budget, run only ``folds`` of the four tuning folds, or end each training after
    ``steps`` batches. Finished and half-finished trainings in ``folder`` are not repeated.
    """
    if not 0 <= folds <= FOLDS or (steps is not None and steps < 1):
        raise WakelineError(f"Give --folds from 0 to {FOLDS}, and --steps of at least 1.")
    recipe = replace(PAPER_RECIPE, max_steps=steps, seed=seed)
    write_up = WriteUp(folder, "The vessel-type paper, reproduced")
    with opened(source, **reading) as traffic:
        windows, kept = _prepare(traffic, write_up, seed)
    trials = Trials(write_up.trials, windows.take(kept))
    splits = [
        _Split("random", windows, kept, np.arange(len(windows)), trials, recipe),
        _Split("by_vessel", windows, kept, windows.tracks.vessel, trials, recipe),
    ]
    limit = f" Each training ended after at most {steps:,} batches." if steps else ""
    _compare_networks(splits, write_up, limit)
    if folds:
        _tune(splits, folds, write_up, limit)
    _compare_recipes(splits, folds, write_up, limit)
    return write_up


@dataclass(frozen=True)
class _Split:
    """The 8:2 split and the four folds of its larger side, each keeping ``groups`` whole."""

    name: str
    windows: Labelled  # all of them
    kept: Mask  # by undersampling. Only these are scored, and the paper's recipe sees no others
    all_groups: Ints
    trials: Trials
    recipe: Recipe

    @property
    def groups(self) -> Ints:
        return self.all_groups[self.kept]

    @property
    def labels(self) -> Ints:
        return self.trials.data.labels

    @property
    def test(self) -> Mask:
        return hold_out(self.groups, self.labels, 0.2, self.recipe.seed)

    def tested(self, network: str) -> Ints:
        """Predictions for the test windows. A tenth of the others only decide when to stop."""
        rest = ~self.test
        validation = hold_out(self.groups[rest], self.labels[rest], 0.1, self.recipe.seed)
        return self._run(network, "test", validation, self.test)

    def tuned(self, network: str, fold: int) -> float:
        """Balanced accuracy on one fold, which also decides when to stop."""
        scored = self._fold(fold)
        return self.accuracy(
            scored, self._run(network, f"fold {fold + 1}", scored[~self.test], scored)
        )

    def well_tuned(self, fold: int) -> float:
        scored = self._fold(fold)
        return self.accuracy(scored, self.well_trained(f"fold {fold + 1}", scored))

    def well_trained(self, part: str, scored: Mask) -> Ints:
        """Predictions of the paper's network after learning from every window that it may."""
        steps = self.recipe.max_steps or _WELL_TRAINED_STEPS
        recipe = replace(_WELL_TRAINED, max_steps=steps, seed=self.recipe.seed)
        learned = self.windows.take(~np.isin(self.all_groups, self.groups[scored | self.test]))
        title = f"{PAPER_NETWORK} well trained, {self.name.replace('_', ' ')}, {part}"
        none = np.zeros(len(learned), bool)
        fit = partial(self._fit, PAPER_NETWORK, recipe, learned, none, scored)
        return self.trials.run(title, (recipe, learned.keys), fit).predicted

    def accuracy(self, scored: Mask, predicted: Ints) -> float:
        return Scores.of(self.labels[scored], predicted, TYPES).balanced_accuracy

    def margin(self, predicted: Ints) -> float:
        """Half the 95% interval of the balanced accuracy on the test windows."""
        truth, groups = self.labels[self.test], self.groups[self.test]
        low, high = intervals(truth, predicted, groups)["balanced_accuracy"]
        return (high - low) / 2

    def _fold(self, fold: int) -> Mask:
        held = ~self.test
        held[held] = (
            vessel_folds(self.groups[held], self.labels[held], FOLDS, self.recipe.seed) == fold
        )
        return held

    def _run(self, network: str, part: str, validation: Mask, scored: Mask) -> Ints:
        learned = self.trials.data.take(~self.test)
        title = f"{network}, {self.name.replace('_', ' ')}, {part}"
        fit = partial(self._fit, network, self.recipe, learned, validation, scored)
        return self.trials.run(title, (self.recipe,), fit).predicted

    def _fit(
        self,
        network: str,
        recipe: Recipe,
        learned: Labelled,
        validation: Mask,
        scored: Mask,
        checkpoint: Path,
    ) -> Trial:
        model = WindowNetwork(network, recipe, as_published=True)
        model.fit(learned.tracks, learned.labels, len(TYPES), validation, checkpoint)
        evidence = model.log_probabilities(self.trials.data.tracks.take(scored))
        return Trial(evidence.argmax(axis=1), model.history_)


def _prepare(traffic: Traffic, write_up: WriteUp, seed: int) -> tuple[Labelled, Mask]:
    """The windows of the undersampled ships, and which a second undersampling keeps. Table 1."""
    ships = pl.concat(traffic.map(_ships)).filter(pl.col("label") >= 0, pl.col("points") > 0)
    labels = ships["label"].to_numpy()
    kept = limit_vessels(np.arange(len(ships)), labels, published.SHIPS_KEPT, seed)
    parts = traffic.map(partial(_windows, ships["mmsi"].filter(kept)))
    every, cut = sample(parts, len(TYPES) * published.WINDOWS_KEPT, len(TYPES))
    windows = every.take(balanced := undersample(every.labels, seed))
    moving = [len(set(windows.tracks.vessel[windows.labels == k])) for k in range(len(TYPES))]
    if scarce := [name for name, count in zip(TYPES, moving, strict=True) if count < _FEWEST_SHIPS]:
        raise WakelineError(
            f"The paper's experiment needs {_FEWEST_SHIPS} or more moving ships of each of its "
            f"types, and there are too few declared as {', '.join(scarce)}; give more data."
        )
    table = pl.DataFrame(
        {
            "type": TYPES,
            "published_points": published.POINTS,
            "points": np.bincount(labels, ships["points"]).astype(np.int64),
            "published_ships": published.SHIPS,
            "ships": np.bincount(labels),
            "windows": cut,
            "published_windows_kept": published.WINDOWS_KEPT,
            "windows_kept": np.bincount(windows.labels),
            "ships_kept": moving,
        }
    )
    note = "Points with a valid speed and course, and what is kept after both undersamplings."
    write_up.table("table-1-data", "Table 1. The data", table, note)
    counts = {"cut": cut.tolist(), "kept": table["windows_kept"].to_list()}
    write_up.chart("windows", "Windows of each type", charts.bars(TYPES, {"Windows": counts}))
    return every, balanced


def _ships(fleet: Fleet) -> pl.DataFrame:
    tracks = fleet.tracks
    valid = (tracks.sog <= PAPER_WINDOWS.max_speed) & ~np.isnan(tracks.cog)
    points = np.bincount(tracks.vessel[tracks.track_of_point[valid]], minlength=len(fleet.vessels))
    labels = Labels().numbered(fleet.vessels, TYPES)
    return fleet.vessels.select("mmsi", label=labels, points=points)


def _windows(chosen: pl.Series, fleet: Fleet) -> Labelled:
    labels = Labels().numbered(fleet.vessels, TYPES)
    labels[~fleet.vessels["mmsi"].is_in(chosen.implode()).to_numpy()] = -1
    windows = fleet.cut(PAPER_WINDOWS)
    return Labelled.of(windows, fleet.ids(windows), labels[windows.vessel])


def _compare_networks(splits: list[_Split], write_up: WriteUp, limit: str) -> None:
    """Tables 4 and 5."""
    networks = list(published.NETWORK_ACCURACY)
    columns: dict[str, list[float]] = {"published": list(published.NETWORK_ACCURACY.values())}
    by_type = {"published": published.TYPE_SCORES}
    for split in splits:
        truth = split.labels[split.test]
        predictions = [split.tested(network) for network in networks]
        scores = [Scores.of(truth, predicted, TYPES) for predicted in predictions]
        columns[split.name] = [percent(each.balanced_accuracy) for each in scores]
        columns[f"{split.name}_margin"] = [percent(split.margin(each)) for each in predictions]
        by_type[split.name] = scores[networks.index(PAPER_NETWORK)]

    table = pl.concat(_per_type(name, scores) for name, scores in by_type.items())
    note = f"ResNet1D-AttLSTM on the test windows: counts by predicted type, then percent.{limit}"
    write_up.table("table-4-types", "Table 4. Each type", table, note)
    figure = confusion_matrix({name.replace("_", " "): each for name, each in by_type.items()})
    write_up.chart("confusion", "Confusion matrices", figure)

    note = (
        "Balanced accuracy (%) on the test windows, with half the width of its 95% interval. "
        f"The paper gives no sizes for its three baselines, so ours are reconstructions.{limit}"
    )
    table = pl.DataFrame({"network": networks, **columns})
    write_up.table("table-5-networks", "Table 5. The networks", table, note)
    series = {name.replace("_", " "): columns[name] for name in by_type}
    write_up.chart("networks", "The networks", charts.bars(networks, {"Accuracy (%)": series}))


def _per_type(split: str, scores: Scores) -> pl.DataFrame:
    counts = dict(zip(TYPES, scores.confusion.T, strict=True))
    measures = {n: list(map(percent, getattr(scores, n))) for n in ("precision", "recall", "f1")}
    return pl.DataFrame({"split": split, "actual": TYPES, **counts, **measures})


def _tune(splits: list[_Split], folds: int, write_up: WriteUp, limit: str) -> None:
    """Table 3. Folds are the outer loop, so that an interrupted run has whole ones."""
    accuracy = np.mean(
        [
            [[split.tuned(scheme, fold) for scheme in SCHEMES] for split in splits]
            for fold in range(folds)
        ],
        axis=0,
    )
    sizes = pl.DataFrame([asdict(scheme) for scheme in SCHEMES.values()])
    table = sizes.select(
        pl.Series("scheme", list(SCHEMES)),
        *_TUNED_SIZES,
        pl.when(pl.col("heads") > 0).then("attention_width"),
        pl.Series("published", published.SCHEME_ACCURACY),
        *(pl.Series(s.name, list(map(percent, a))) for s, a in zip(splits, accuracy, strict=True)),
    )
    note = f"Balanced accuracy (%), the mean of {folds} of the {FOLDS} validation folds.{limit}"
    write_up.table("table-3-schemes", "Table 3. The schemes", table, note)


def _compare_recipes(splits: list[_Split], folds: int, write_up: WriteUp, limit: str) -> None:
    rows = []
    for split in splits:
        recipes: dict[str, tuple[Ints, Callable[[int], float]]] = {
            "paper": (split.tested(PAPER_NETWORK), partial(split.tuned, _PAPER_SCHEME)),
            "well_trained": (split.well_trained("test", split.test), split.well_tuned),
        }
        for recipe, (predicted, tuned) in recipes.items():
            mean = percent(float(np.mean([*map(tuned, range(folds))]))) if folds else None
            test = percent(split.accuracy(split.test, predicted))
            rows.append((split.name, recipe, mean, test, percent(split.margin(predicted))))
    table = pl.DataFrame(rows, ["split", "recipe", "folds", "test", "test_margin"], orient="row")
    note = (
        "Balanced accuracy (%) of ResNet1D-AttLSTM on the same windows. Well trained, it also "
        "learns from the windows that undersampling dropped, with a one-cycle learning rate of "
        f"{_WELL_TRAINED.learning_rate:g} and no early stopping.{limit}"
    )
    write_up.table("recipes", "The paper's recipe, and a well-trained run", table, note)
