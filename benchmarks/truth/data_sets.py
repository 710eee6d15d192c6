"""The crowd data sets as problems, read by the product's own readers, and crowd-kit's results on them."""

import argparse
import io
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crowd.formats.pairs.inference_input import read_problem
from crowd.formats.pairs.judgments import read_gold
from crowd.formats.source import Source
from crowd.formats.tables.reader import read_table
from inference.truth.problem import Problem, Votes, sigmoid

CROWD_KIT = Path(__file__).with_name("crowd_kit_peer.py")


@dataclass(frozen=True)
class CrowdSet:
    problem: Problem
    truth: np.ndarray
    """(T,) -1 where the set gives none."""
    tasks: list[str]
    workers: list[str]


def parser_for(description, parts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--crowd-kit", default=sys.executable, metavar="PYTHON", help="one with crowd-kit")
    parser.add_argument("--only", choices=parts, action="append", help="may be repeated")
    return parser


def files_of(folder):
    return {path.name.split(".")[0]: path for path in folder.glob("*.csv*")}


def rows_of(path):
    return [cells for _, cells in read_table(Source.from_path(path)).rows]


def load(folder):
    sources = {name: Source.from_path(path) for name, path in files_of(folder).items()}
    named = read_problem({role: source for role, source in sources.items() if role != "gold"})
    truths = {gold.task: gold.truth for gold in read_gold(sources["truth"])}
    truth = np.full(named.problem.votes.n_tasks, -1)
    truth[named.task_numbers] = [truths.get(task, -1) for task in named.tasks]
    return CrowdSet(named.problem, truth, named.tasks, named.workers)


def with_answers(problem, kept):
    votes = problem.votes
    return replace(
        problem,
        votes=replace(votes, task=votes.task[kept], worker=votes.worker[kept], label=votes.label[kept]),
    )


def simulated_votes(truth, answers, seed, n_workers=30):
    """Workers whose accuracy is normal around 80%, and who err independently."""
    rng = np.random.default_rng(seed)
    accuracy = np.clip(rng.normal(0.8, 0.1, n_workers), 0.5, 0.98)
    worker = np.argsort(rng.random((len(truth), n_workers)))[:, :answers].ravel()
    task = np.repeat(np.arange(len(truth)), answers)
    label = np.where(rng.random(len(task)) < accuracy[worker], truth[task], 1 - truth[task])
    return Votes(task, worker, label, len(truth), n_workers)


def uneven_crowd(seed, spammers, difficult, n_tasks=1500):
    """Simulated votes and their truth. A worker's number of answers follows Zipf's law."""
    rng = np.random.default_rng(seed)
    n_workers = int(rng.choice([30, 80, 300]))
    truth = (rng.random(n_tasks) < rng.choice([0.15, 0.3, 0.5])).astype(int)
    log_share = -rng.choice([1, 1.5]) * np.log(np.arange(1, n_workers + 1))
    answers = int(rng.choice([3, 5]))
    worker = np.argsort(-log_share - rng.gumbel(size=(n_tasks, n_workers)))[:, :answers].ravel()
    task = np.repeat(np.arange(n_tasks), answers)
    accuracy = sigmoid(rng.normal(1.4, 0.6, (n_workers, 1)) + rng.normal(0, 0.7, (n_workers, 2)))
    if spammers:
        spams = rng.random(n_workers) < 0.25
        spams[rng.integers(3)] = True  # One of the three busiest.
        says_different = rng.random(n_workers)
        accuracy[spams] = np.stack([says_different, 1 - says_different], axis=1)[spams]
    perceived = truth[task]
    if difficult:
        perceived = perceived ^ (rng.random(len(task)) < rng.beta(0.3, 2, n_tasks)[task])
    label = perceived ^ (rng.random(len(task)) >= accuracy[worker, perceived])
    return Votes(task, worker, label, n_tasks, n_workers), truth


def thinned_votes(problem, seed):
    """Two to five of each task's real answers, drawn so that a few workers give most of them."""
    votes, rng = problem.votes, np.random.default_rng(seed)
    log_share = -1.5 * np.log(1 + rng.permutation(votes.n_workers))
    order = np.lexsort((-log_share[votes.worker] - rng.gumbel(size=len(votes.task)), votes.task))
    rank = np.arange(len(order)) - np.searchsorted(votes.task[order], votes.task[order])
    return with_answers(problem, order[rank < min(rng.choice([3, 5]), rank.max())]).votes


def crowd_kit(python, method, many_votes):
    """(T,) probabilities for each of the `Votes`. A task with no answers gets one half."""
    arrays = io.BytesIO()
    np.savez(arrays, *(np.stack([v.task, v.worker, v.label], axis=1) for v in many_votes))
    done = subprocess.run(
        [python, CROWD_KIT, method], input=arrays.getvalue(), stdout=subprocess.PIPE, check=True
    )
    found = np.load(io.BytesIO(done.stdout)).values()
    return [
        np.pad(p, (0, v.n_tasks - len(p)), constant_values=0.5)
        for p, v in zip(found, many_votes, strict=True)
    ]


def errors(probability, truth):
    """An undecided pair is half an error."""
    return np.abs((np.sign(probability - 0.5) + 1) / 2 - truth)[truth >= 0].sum()


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
