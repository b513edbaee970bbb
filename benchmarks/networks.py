"""ResNet1D-AttLSTM against the same network in stock PyTorch, and ResNet50 against a route map."""

import copy
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch

from benchmarks.harness import Comparison, compare, reference
from benchmarks.plain_network import PlainNetwork
from benchmarks.waterway_accuracy import ushant
from wakeline import WaterwayClassifier, read
from wakeline.learning.examples import Examples, Recipe
from wakeline.learning.export import export_onnx
from wakeline.learning.inference import OnnxModel
from wakeline.learning.training import train
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import PAPER_WINDOWS
from wakeline.vessels.networks import PAPER_NETWORK, build_network
from wakeline.vessels.networks.inputs import Scaling

PEER = "plain PyTorch"
TRAINED, PREDICTED, TRIPS = 6 * 256, 8192, 512


def run() -> Iterator[Comparison]:
    yield from window_network()
    yield route_assignment()


def window_network() -> Iterator[Comparison]:
    """Both sides in float32, from the same weights, on real windows, with every core."""
    traffic = read(reference("us-2020-01-01.parquet"))
    windows = Tracks.concat(list(traffic.map(lambda fleet: fleet.cut(PAPER_WINDOWS))))
    windows = windows.take(np.random.default_rng(0).permutation(len(windows))[:PREDICTED])
    steps, lengths = Scaling.of(windows).inputs(windows)
    examples = Examples((steps, lengths), windows.vessel % 5, padded=True).take(np.arange(TRAINED))
    torch.manual_seed(0)
    start, trained = build_network(PAPER_NETWORK, 5), {}

    def training(side, build):
        return lambda: trained.update({side: train(build, examples, None, Recipe(epochs=1))})

    ours = training("ours", lambda: copy.deepcopy(start))
    theirs = training("theirs", lambda: PlainNetwork(start))
    row = compare(f"Train ResNet1D-AttLSTM on {TRAINED:,} windows", ours, PEER, theirs, runs=3)
    apart = abs(trained["ours"].history[0].loss - trained["theirs"].history[0].loss)
    assert apart < 1e-4
    yield replace(row, note=f"losses differ by {apart:.0e}")

    network = trained["ours"].network
    graph = OnnxModel(export_onnx(network, (steps, lengths), padded=True), padded=True)
    plain, logits = PlainNetwork(network), {}
    shares = np.array_split(np.arange(PREDICTED), os.cpu_count())

    def ours():  # a thread for each part of the input, as in `classify`
        with ThreadPoolExecutor(len(shares)) as pool:
            logits["ours"] = np.vstack(
                list(pool.map(lambda s: graph(steps[s], lengths[s]), shares))
            )

    def theirs():
        logits["theirs"] = plain.predict(steps, lengths)

    row = compare(f"Predict {PREDICTED:,} windows with it", ours, PEER, theirs, runs=3)
    apart = np.abs(logits["ours"] - logits["theirs"]).max()
    assert apart < 1e-4
    yield replace(row, note=f"logits differ by {apart:.0e}")


def route_assignment() -> Comparison:
    """ResNet50's speed does not depend on its weights, so it is barely trained."""
    learned_from, route_map, trips = ushant()
    resnet = WaterwayClassifier("resnet50", epochs=1, max_trips=200).fit(learned_from, route_map)
    trips = trips.take(np.arange(TRIPS))
    work = f"Put {TRIPS} Ushant trips on routes"
    row = compare(
        work,
        lambda: route_map.match(trips),
        "ResNet50",
        lambda: resnet.predict_trips(trips),
        runs=2,
    )
    return replace(row, note="one core each")
