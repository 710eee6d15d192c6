"""The sample project of pairs, part-answered by simulated workers who each know some subjects better."""

import io
import random
from collections.abc import Iterator
from importlib.resources import files

from crowd.accounts.models import User
from crowd.core.projects import create_project, start_import
from crowd.formats.source import Source
from crowd.formats.tables.csv_writer import csv_chunks
from crowd.formats.tables.reader import read_table
from crowd.jobs.stored_files import store_file

NAME = "Sample: same thing or not?"
INSTRUCTIONS = """\
Decide whether the two records describe **the same thing**. One thing can have two names (Bombay and \
Mumbai), and two things can share one (Paris in France and in Texas). Skip if you cannot tell.
"""
WORKERS = 8
ANSWERED_SHARE = 0.85


def simulated_judgments(truths: list[list[str]]) -> Iterator[tuple[str, str, int]]:
    rng = random.Random(2)
    subjects = sorted({subject for _, _, subject, _ in truths})
    accuracy = {
        f"simulated-{number + 1}": {
            subject: 0.98 if index == number % len(subjects) else rng.choice((0.6, 0.85, 0.92, 0.95))
            for index, subject in enumerate(subjects)
        }
        for number in range(WORKERS)
    }
    for task, truth, subject, _ in truths:
        if rng.random() < ANSWERED_SHARE:
            for worker in rng.sample(sorted(accuracy), rng.choice((2, 4, 4, 5))):
                yield task, worker, int(truth) ^ (rng.random() > accuracy[worker][subject])


def create(owner: User) -> None:
    folder = files("crowd.site") / "samples" / "pairs"
    content = {role: (folder / f"{role}.csv").read_bytes() for role in ("left", "right", "pairs")}
    truths = [
        cells
        for _, cells in read_table(Source.from_bytes("truth.csv", (folder / "truth.csv").read_bytes())).rows
    ]
    gold = [(task, truth, explanation) for task, truth, _, explanation in truths if explanation]
    content["gold"] = b"".join(csv_chunks(["task", "truth", "explanation"], gold))
    content["judgments"] = b"".join(csv_chunks(["task", "worker", "label"], simulated_judgments(truths)))
    project = create_project(owner, "pairs", {"name": NAME, "instructions": INSTRUCTIONS, "open": True})
    stored = {role: store_file(f"{role}.csv", io.BytesIO(data)) for role, data in content.items()}
    start_import(project, owner, stored, {"simulated": True})
