"""One panel a data set and one line a method, told apart by marker as well as by colour."""

from itertools import cycle

import matplotlib
from matplotlib.figure import Figure

matplotlib.rcParams.update({"svg.hashsalt": "crowdlink", "svg.fonttype": "none", "font.size": 9})


def plot(path, x, by_set, x_label, y_label):
    """`by_set` maps each set's name to each line's name and values."""
    figure = Figure((10, 3.8), layout="constrained")
    for axes, (name, lines) in zip(figure.subplots(1, len(by_set)), by_set.items(), strict=True):
        for (label, values), marker in zip(lines.items(), cycle("osv^DPX*")):
            axes.plot(x, values, marker=marker, markersize=4, label=label)
        axes.set(title=name, xlabel=x_label, ylabel=y_label, xticks=x)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, metadata={"Date": None})
