"""The papers' charts, apart from those that any classifier has."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wakeline.compiled import Floats, Ints
from wakeline.report.colours import GREY, PALETTE, colours_of
from wakeline.report.learning_figures import panels
from wakeline.routes.waterways.inputs import Frame
from wakeline.tracks.arrays import Tracks

Series = Mapping[str, Sequence[float]]


def bars(groups: Sequence[str], measures: Mapping[str, Series], width: float = 7.0) -> Figure:
    """One panel a measure, with a bar for each series in each group."""
    figure, row = panels(len(measures), width)
    for axes, (measure, series) in zip(row, measures.items(), strict=True):
        step = 0.8 / len(series)
        for index, (name, colour) in enumerate(colours_of(series).items()):
            places = np.arange(len(groups)) + (index + 0.5) * step - 0.4
            drawn = axes.bar(places, series[name], step, color=colour, label=name)
            axes.bar_label(drawn, fmt="{:,g}", size=8)
        axes.set_xticks(range(len(groups)), [group.replace(" ", "\n") for group in groups], size=9)
        axes.set_ylabel(measure)
    _legend(figure, row[0])
    return figure


def silhouette_boxes(silhouettes: Mapping[str, Floats]) -> Figure:
    """The spread of the clustered trips' silhouettes under each method."""
    figure, (axes,) = panels(1, 6.0)
    values = [each[~np.isnan(each)] for each in silhouettes.values()]
    axes.boxplot(values, tick_labels=list(silhouettes), showmeans=True, sym=".")
    axes.set_ylabel("Silhouette")
    return figure


def clusters(trips: Tracks, frame: Frame, labellings: Mapping[str, Ints]) -> Figure:
    """One map for each labelling, with the same colour for a cluster's trips and noise in grey."""
    columns, rows = frame.pixels
    figure, row = panels(len(labellings), columns / 24, rows / 24 + 0.4)
    lines = np.split(frame.place(trips), trips.offsets[1:-1])
    for axes, (title, labels) in zip(row, labellings.items(), strict=True):
        rank = np.unique(labels, return_inverse=True)[1]
        order = np.argsort(labels >= 0, kind="stable")  # noise goes underneath
        inks = [(GREY, 0.12) if labels[i] < 0 else (PALETTE[rank[i] % 8], 0.4) for i in order]
        axes.add_collection(LineCollection([lines[i] for i in order], colors=inks, linewidths=0.4))
        axes.set(title=title, xlim=(0, 1), ylim=(0, 1), aspect=rows / columns)
        axes.set_axis_off()
    return figure


def accuracy_by_fold(series: Series) -> Figure:
    """A line for each model, over as many folds as it ran."""
    figure, (axes,) = panels(1, 7.0)
    for name, colour in colours_of(series).items():
        axes.plot(np.arange(len(series[name])) + 1, series[name], "o-", color=colour, label=name)
    axes.set(xlabel="Fold", ylabel="Accuracy (%)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(figure, axes)
    return figure


def _legend(figure: Figure, axes: Axes) -> None:
    handles, names = axes.get_legend_handles_labels()
    if len(names) > 1:
        figure.legend(handles, names, loc="outside upper center", ncols=len(names), frameon=False)
