"""Audits: blind, frozen, and with intervals that cover."""

import numpy as np
import pytest
from scipy.stats import hypergeom

from crowd.core.quality import audit
from crowd.core.task_types import TASK_TYPES
from inference.audit import Stratum, estimate
from tests.crowd.core.quality.test_review import doubtful
from tests.users import honest, pair_files


def start(requester, project, **body):
    job = requester.finish(project, requester.post(f"projects/{project.pk}/audits/", body))
    assert job["state"] == "done", job
    return f"projects/{project.pk}/audits/{project.audits.latest('pk').pk}/"


def pending(requester, path):
    return requester.post(f"{path}next/", {"size": 20}).data["cases"]


def check(requester, path, case, answer=None):
    body = {"answer": answer or honest(case["content"])}
    return requester.api.put(f"/api/{path}checks/{case['item']}/", body, format="json").status_code


@pytest.fixture
def project(requester):
    """Of twelve pairs, the even ones match. The verdicts find t0, t2 and t4, and wrongly add t1."""
    return doubtful(requester, [3, 3, 3, -3, 3, *[-3] * 6])


def test_an_audit_measures_the_verdicts_as_they_stood_though_checking_corrects_them(requester, project):
    path = start(requester, project)
    cases = pending(requester, path)
    assert {name for case in cases for name in case} == {"item", "content"}
    for number, case in enumerate(cases):
        assert check(requester, path, case) == 204
        if number == 5:
            requester.infer(project)
    report = requester.get(path).data
    assert report["precision"] == {"value": 0.75, "low": 0.75, "high": 0.75}
    assert report["recall"] == {"value": 0.5, "low": 0.5, "high": 0.5}
    assert [row["label"] for row in requester.export(project, "truths.csv")] == ["1", "0"] * 6


def test_decided_items_count_as_right_and_are_not_sampled(requester, project):
    requester.upload(project, gold="task,truth\nt6,1\nt1,0\n")
    before = {row["task"]: row["label"] == "1" for row in requester.export(project, "truths.csv")}
    path = start(requester, project)
    assert [check(requester, path, case) for case in pending(requester, path)] == [204] * 10
    found = sum(before[f"t{n}"] for n in range(0, 12, 2))
    assert requester.get(path).data["precision"]["value"] == found / sum(before.values())


def test_undo_takes_back_the_check_and_its_decision(requester, project):
    path = start(requester, project)
    case = pending(requester, path)[0]
    assert [check(requester, path, case, answer) for answer in ("same", "same", "different")] == [
        204,
        204,
        409,
    ]
    requester.api.delete(f"/api/{path}checks/{case['item']}/")
    assert pending(requester, path)[0] == case
    assert not project.items.filter(known__isnull=False).exists()


def test_checks_out_of_turn_do_not_count_and_unclear_ones_widen_the_interval(requester, project):
    path = start(requester, project)
    first, *rest = pending(requester, path)
    for case in rest:
        check(requester, path, case, "unsure" if case["content"]["left_id"] == "l1" else None)
    assert requester.get(path).data["precision"]["value"] is None
    check(requester, path, first, "unsure" if first["content"]["left_id"] == "l1" else None)
    assert requester.get(path).data["precision"] == {"value": 1, "low": 0.75, "high": 1}
    assert project.items.get(key="t1").known is None


def test_a_project_with_nothing_undecided_says_so(requester):
    project = requester.create()
    requester.upload(project, **pair_files(1), gold="task,truth\nt0,1\n")
    job = requester.finish(project, requester.post(f"projects/{project.pk}/audits/"))
    assert "no pair to audit" in job["error"]


@pytest.mark.parametrize("wrong", [0, 5, 30])
def test_one_stratum_of_pairs_gets_the_exact_hypergeometric_interval(wrong):
    checked = np.array([[0, 1, 0]] * wrong + [[1, 0, 0]] * (80 - wrong), float)
    precision, _ = estimate([Stratum(500, True, checked)])
    errors = np.arange(501)
    likely = (hypergeom.cdf(wrong, 500, errors, 80) > 0.025) & (
        hypergeom.sf(wrong - 1, 500, errors, 80) > 0.025
    )
    exact = 1 - errors[likely][[-1, 0]] / 500
    assert (precision.low, precision.high) == pytest.approx(exact, abs=0.008)


def simulated_pairs(rng, separation, hidden):
    """Beliefs and link counts of 5,000 pairs. A `hidden` share of the matches look like clear non-matches."""
    same = rng.random(5000) < 0.08
    log_odds = rng.normal(np.where(same & (rng.random(5000) > hidden), separation, -1.5 * separation), 2.5)
    said = log_odds > 0
    return log_odds, np.stack([said & same, said & ~same, ~said & same], axis=1).astype(float)


def simulated_passages(rng):
    """Passages of very different sizes, whose errors come in bunches."""
    size = rng.geometric(0.15, 1000)
    wrong, missed = (rng.binomial(size, 0.6 * (rng.random(1000) < share)) for share in (0.15, 0.25))
    counts = np.stack([size - missed, wrong, missed], axis=1).astype(float)
    return rng.exponential(4 / (1 + wrong + missed)), counts


@pytest.mark.parametrize(
    ("population", "size"),
    [
        (lambda rng: simulated_pairs(rng, 5, 0), 200),
        (lambda rng: simulated_pairs(rng, 3, 0.2), 200),
        (lambda rng: simulated_pairs(rng, 3, 0), 30),
        (simulated_passages, 60),
    ],
    ids=["few errors", "hidden misses", "small sample", "passages"],
)
def test_intervals_cover_the_truth_and_estimates_centre_on_it(population, size, monkeypatch):
    monkeypatch.setattr("inference.audit.DRAWS", 600)
    rng = np.random.default_rng(0)
    log_odds, counts = population(rng)
    right, wrong, missed = counts.sum(axis=0)
    task = TASK_TYPES["game" if counts.max() > 1 else "pairs"]
    truths, strata, found = (
        (right / (right + wrong), right / (right + missed)),
        audit.stratify(log_odds, task),
        [],
    )
    for seed in range(200):
        index, stratum = np.array(audit.sample(strata, size, rng)).T
        samples = [
            Stratum(len(s), task.audit_strata[n][1], counts[index[stratum == n]])
            for n, s in enumerate(strata)
        ]
        found.append(estimate(samples, seed=seed))
    for truth, estimates in zip(truths, zip(*found, strict=True), strict=True):
        assert np.mean([e.low <= truth <= e.high for e in estimates]) >= 0.94
        assert np.mean([e.value for e in estimates]) == pytest.approx(truth, abs=0.03)
    assert np.mean([precision.high - precision.low for precision, _ in found]) < 2.8 / size**0.5
