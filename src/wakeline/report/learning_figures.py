"""Charts of a classifier: its confusion matrix and its training history."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from wakeline.learning.examples import Epoch
from wakeline.learning.metrics import Scores
from wakeline.report.colours import BLACK, BLUE, ORANGE


def panels(count: int, width: float = 4.5, height: float = 3.6) -> tuple[Figure, list[Axes]]:
    """A row of axes, each of this size in inches. It needs no display and leaves pyplot alone."""
    figure = Figure(figsize=(count * width, height), layout="constrained")
    row = [figure.add_subplot(1, count, index + 1) for index in range(count)]
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, row


def confusion_matrix(scores: Scores | Mapping[str, Scores]) -> Figure:
    """Counts, shaded by their share of the actual class. A mapping gives one titled panel each."""
    titled = {"": scores} if isinstance(scores, Scores) else scores
    side = 2.0 + 0.5 * max(len(each.classes) for each in titled.values())
    figure, row = panels(len(titled), side, side)
    shades = LinearSegmentedColormap.from_list("share", ["white", BLUE])
    for axes, (title, each) in zip(row, titled.items(), strict=True):
        shares = each.confusion / np.maximum(each.support, 1)[:, None]
        axes.imshow(shares, cmap=shades, vmin=0, vmax=1)
        for (actual, predicted), count in np.ndenumerate(each.confusion):
            ink = "white" if shares[actual, predicted] > 0.6 else BLACK
            axes.text(predicted, actual, f"{count:,}", color=ink, ha="center", va="center", size=8)
        ticks = range(len(each.classes))
        # Classes may be the user's own words, in which $ must not start a formula.
        axes.set_xticks(ticks, each.classes, rotation=35, ha="right", parse_math=False)
        axes.set_yticks(ticks, each.classes, parse_math=False)
        axes.set(title=title, xlabel="Predicted", ylabel="Actual")
        axes.spines[:].set_visible(False)
    return figure


def training_curves(history: Sequence[Epoch]) -> Figure:
    """Loss and accuracy by epoch, on the training examples and on those held out."""
    figure, row = panels(2)
    epochs = [epoch.epoch for epoch in history]
    for axes, measure in zip(row, ("loss", "accuracy"), strict=True):
        for label, prefix, colour in (("training", "", BLUE), ("held out", "validation_", ORANGE)):
            values = [getattr(epoch, prefix + measure) for epoch in history]
            if None not in values:
                axes.plot(epochs, values, ".-", color=colour, label=label)
        axes.set(xlabel="Epoch", ylabel=measure.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(frameon=False)
    row[0].set_ylim(bottom=0)
    row[1].yaxis.set_major_formatter(PercentFormatter(1))
    return figure
