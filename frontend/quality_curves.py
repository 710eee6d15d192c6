"""Precision and recall over the answers so far, as the points of two small SVG plots.

pygal, which draws the other charts, cannot shade an interval. A plot is 100 units wide and high.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from inference.audit import Estimate

AXIS_STEP = 0.05


class Curve(NamedTuple):
    now: Estimate
    line: str
    band: str
    """The outline of the intervals."""
    bottom: float
    """The share at the foot of the plot. Its top is 100%."""
    answers: tuple[int, int]
    """At its left and its right edge."""


def quality_curves(runs: Sequence[dict[str, Any]]) -> dict[str, Curve]:
    """`runs` is an outlook's curve. A figure that is 0 / 0 now is left out. The others share their axes."""
    series = {
        name: [(run["answers"], Estimate(**run[name])) for run in runs if run[name]["value"] is not None]
        for name in ("precision", "recall")
        if runs and runs[-1][name]["value"] is not None
    }
    # The first intervals are so wide that they would flatten the line, so they may be cut off.
    shown = [estimate.value or 0 for points in series.values() for _, estimate in points]
    lowest = min(shown + [points[-1][1].low for points in series.values()], default=0)
    bottom = max(0, AXIS_STEP * (math.floor(lowest / AXIS_STEP) - 1))
    return {name: _curve(points, bottom) for name, points in series.items()}


def _curve(points: list[tuple[int, Estimate]], bottom: float) -> Curve:
    first, last = points[0][0], points[-1][0]

    def drawn(part: str, some: Iterable[tuple[int, Estimate]]) -> str:
        places = (
            ((answers - first) / max(1, last - first), (1 - getattr(estimate, part)) / (1 - bottom))
            for answers, estimate in some
        )
        return " ".join(f"{100 * x:.1f},{100 * min(y, 1):.1f}" for x, y in places)

    band = f"{drawn('high', points)} {drawn('low', reversed(points))}"
    return Curve(points[-1][1], drawn("value", points), band, bottom, (first, last))
