"""The CPU time of imports and of their undoing on SQLite, and the longest that each holds the write lock."""

import argparse
import gc
import io
import time
from contextlib import contextmanager

from benchmarks.harness.in_process_site import OWNER, Campaign
from crowd.core import projects
from crowd.core.imports import history
from crowd.db import transactions
from crowd.jobs.models import Job
from crowd.jobs.runner import claim, execute
from crowd.jobs.stored_files import store_file

WORKERS, ANSWERS_EACH = 200, 3
holds = []


@contextmanager
def timed_lock(name, exclusively=transactions.exclusively):
    with exclusively(name):
        began = time.process_time()
        yield
        holds.append(time.process_time() - began)


def measure(title, job):
    Job.objects.filter(state="queued").exclude(pk=job.pk).delete()
    holds.clear()
    began = time.process_time()
    execute(claim("imports"))
    print(f"{title}: {time.process_time() - began:.1f} s, longest transaction {max(holds):.1f} s", flush=True)
    return Job.objects.get(pk=job.pk, state="done")


def upload(project, files):
    stored = {
        role: store_file(f"{role}.csv", io.BytesIO("\n".join(rows).encode())) for role, rows in files.items()
    }
    return projects.start_import(project, OWNER, stored)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=40_000)
    numbers = range(parser.parse_args().pairs)
    tables = {
        "left": ["id,name,code", *(f"l{n},Thing {n},{n}" for n in numbers)],
        "right": ["id,title,code", *(f"r{n},{'Other' if n % 2 else 'Thing'} {n},{n}" for n in numbers)],
        "pairs": ["task,left_id,right_id", *(f"t{n},l{n},r{n}" for n in numbers)],
    }
    votes = (f"t{n},w{(7 * n + k) % WORKERS},{n % 2}" for n in numbers for k in range(ANSWERS_EACH))
    answers = {"judgments": ["task,worker,label", *votes]}
    gc.set_threshold(50_000)  # As the job runner does.
    transactions.exclusively = timed_lock
    project = Campaign().project
    first = measure("Records and pairs", upload(project, tables))
    second = measure("Their answers, later", upload(project, answers))
    measure("All at once", upload(Campaign().project, tables | answers))
    measure("Undoing the answers", history.start_undoing(second, OWNER))
    measure("Undoing the records and pairs", history.start_undoing(first, OWNER))


if __name__ == "__main__":
    main()
