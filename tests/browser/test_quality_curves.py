"""The plots of precision and recall on Overview."""

import pytest

from frontend.quality_curves import quality_curves


def run(answers, value, low):
    estimate = {"value": value, "low": low, "high": 1.0}
    return {"answers": answers, "precision": estimate, "recall": {"value": None, "low": 0.0, "high": 1.0}}


def test_a_wide_first_interval_is_cut_off_and_an_unknown_figure_is_left_out():
    curves = quality_curves([run(0, None, 0.0), run(10, 0.9, 0.1), run(30, 0.95, 0.87), run(50, 1.0, 0.9)])
    assert list(curves) == ["precision"]
    curve = curves["precision"]
    assert curve.answers == (10, 50) and curve.bottom == pytest.approx(0.85)
    assert curve.line == "0.0,66.7 50.0,33.3 100.0,0.0"
    assert curve.band.endswith(" 0.0,100.0")
