"""Draw F1 against answers for Crowdlink, dedupe and Splink, one panel a set.

python -m benchmarks.matching.plot_answers CURVE_FILE [--out FILE]

CURVE_FILE comes from `few_answers --curve`, and the peers' points from peers/measured.json.
"""

import argparse
import json
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from benchmarks.matching.peers import MEASURED

IMAGE = Path(__file__).parents[2] / "docs/images/f1-against-answers.svg"
TITLES = {
    "abt-buy": "Products\nAbt-Buy",
    "walmart-amazon": "Products\nWalmart-Amazon",
    "chicago": "Childcare sites\nChicago",
    "historical": "People\nHistorical",
    "cora": "Citations\nCora",
}
# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers and dashes differ as well.
OURS = {"color": "#0072b2", "marker": "o", "markersize": 3.5, "linewidth": 2, "zorder": 3}
PEERS = {
    "dedupe": {"color": "#d55e00", "marker": "s", "linestyle": "--"},
    "splink": {"color": "#007a58", "marker": "^", "linestyle": ""},
}
STYLE = {
    "svg.hashsalt": "crowdlink",
    "svg.fonttype": "none",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "lines.markersize": 5,
    "lines.linewidth": 1.2,
}


def column(points, name):
    return [point[name] for point in points]


def draw_crowdlink(axes, runs):
    """The mean of the seeds, in a band from the lowest to the highest."""
    answers, f1 = (np.array([column(run, name) for run in runs]) for name in ("answers", "f1"))
    answers, mean = answers.mean(axis=0), f1.mean(axis=0)
    axes.fill_between(answers, f1.min(axis=0), f1.max(axis=0), color=OURS["color"], alpha=0.2, linewidth=0)
    axes.plot(answers, mean, label="Crowdlink", **OURS)
    summary = f"{mean[0]:.2f} → {mean[-1]:.2f}"
    axes.text(
        0.5, 1, summary, transform=axes.transAxes, ha="center", va="top", color=OURS["color"], weight="bold"
    )


def draw_peer(axes, peer, measured):
    points, style = measured["points"], PEERS[peer]
    answers, name = column(points, "answers"), {"splink": "Splink"}.get(peer, peer)
    axes.plot(answers, column(points, "f1"), label=f"{name} {measured['version']}", **style)
    hollow = style | {"linestyle": "", "markerfacecolor": "none", "markersize": 7, "zorder": 4}
    axes.plot(answers, column(points, "best_f1"), label=f"{name}, best threshold", **hollow)


def draw(curves, peers):
    # The background is opaque, so that the image reads the same on a light page and on a dark one.
    figure = Figure((9, 3), layout="constrained", facecolor="white")
    panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    legend = {}
    for axes, (name, runs) in zip(panels, curves.items(), strict=True):
        draw_crowdlink(axes, runs)
        for peer, measured in peers.get(name, {}).items():
            draw_peer(axes, peer, measured)
        axes.set(title=TITLES.get(name, name), xlabel="Answers", xticks=(0, 100, 200, 300))
        axes.grid(axis="y", alpha=0.3)
        legend |= {line.get_label(): line for line in axes.lines}
    lowest = np.floor(10 * min(axes.dataLim.ymin for axes in panels) - 0.2) / 10
    panels[0].set(ylabel="Pairwise F1", ylim=(lowest, 1 + (1 - lowest) / 7))
    panels[0].set_yticks([tick for tick in panels[0].get_yticks() if lowest - 1e-9 <= tick <= 1 + 1e-9])
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=len(legend), frameon=False)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curve", type=Path)
    parser.add_argument("--out", type=Path, default=IMAGE)
    args = parser.parse_args()
    with matplotlib.rc_context(STYLE):
        figure = draw(json.loads(args.curve.read_text()), json.loads(MEASURED.read_text()))
        figure.savefig(args.out, metadata={"Date": None})


if __name__ == "__main__":
    main()
