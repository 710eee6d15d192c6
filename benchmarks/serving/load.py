"""The worker's cycle (answer, get the next) under load. Everything listens on loopback.

python -m benchmarks.serving.load rate --items 10000 [--postgres URL] [--potato ENV] [--label-studio ENV]
python -m benchmarks.serving.load late|busy|soak --items 100000 [--postgres URL]
"""

import argparse
import random
import threading
import time
from pathlib import Path

from benchmarks.harness.live_site import crowdlink, database, files_of
from benchmarks.harness.servers import drive, memory
from benchmarks.serving import peers

CLIENTS, USUAL_ITEMS = 16, 10_000

# Nineteen items in twenty get an answer from the first worker, and three in four of those are finished.
LATE_IN_THE_JOB = """
from crowd.core import items, members
from crowd.core.models import Project
from crowd.core.task_types import Answer
from crowd.db.transactions import batched
project = Project.objects.get()
veteran = project.members.get(name="user1")
answer = Answer(1, {"groups": [[0, 2], [1, 3]]}) if project.kind == "game" else Answer(0)
ids = [pk for pk in project.items.filter(gold=False).values_list("pk", flat=True) if pk % 20]
for batch in batched(ids, 2000):
    members.add_answers(project, [(pk, veteran, answer) for pk in batch])
items.set_truths(project, ((pk, answer, "") for pk in ids if pk % 4), gold=False)
"""


def show(name, figures):
    print(f"{name:42}", *(f"{key}={value}" for key, value in figures.items()), flush=True)
    return figures


def warmed_up(site, kind, items, **settings):
    """A project with gold, whose first inference run has set up routing."""
    project = site.create(kind, **settings)
    figures = {"import_s": site.load(project, files_of(kind, items))}
    drive(site.cycles(project), 3)
    figures["infer_s"] = site.infer(project)
    return project, figures


def rate(args):
    with crowdlink(args.postgres, CLIENTS) as site:
        time.sleep(2)
        show("idle", {"megabytes": memory(site.process)})
        project, ours = warmed_up(site, args.kind, args.items)
        ours |= drive(site.cycles(project), args.seconds)
        began = time.monotonic()
        site.admin.call(
            "GET", f"{project}exports/{'truths.csv' if args.kind == 'pairs' else 'documents.jsonl'}"
        )
        show(
            "Crowdlink",
            ours | {"export_s": round(time.monotonic() - began, 2), "megabytes": memory(site.process)},
        )
    theirs = []
    if args.potato:
        theirs.append(show("Potato", peers.potato(args.potato, args.items, CLIENTS, args.seconds)))
    if args.label_studio:
        with database(args.postgres) as url:
            found = peers.label_studio(
                args.label_studio, args.items, CLIENTS, args.seconds, url, args.peer_export
            )
        theirs.append(show("Label Studio", found))
    assert all(peer["answers"] for peer in theirs), "a peer took no answers"
    if theirs:
        print(f"{ours['per_s'] / max(peer['per_s'] for peer in theirs):.1f} times the better peer")


def late(args):
    """Rates beside a usual project's. Late in the job, inference is working through the new answers."""

    def rates(site, project):
        cycles = site.cycles(project)
        return {"16 workers": drive(cycles, args.seconds), "one": drive(cycles[:1], args.seconds / 3)}

    def compare(stage, found):
        for who, figures in found.items():
            show(f"{stage}, {who}", figures | {"ratio": round(figures["per_s"] / usual[who]["per_s"], 2)})

    with crowdlink(args.postgres, CLIENTS) as site:
        usual = rates(site, warmed_up(site, args.kind, USUAL_ITEMS, min_answers=2)[0])
        compare(f"{USUAL_ITEMS:,} items", usual)
    with crowdlink(args.postgres, CLIENTS) as site:
        project, figures = warmed_up(site, args.kind, args.items, min_answers=2)
        show(f"{args.items:,} items", figures | {"peak_megabytes": memory(site.process, "VmHWM")})
        compare("early", rates(site, project))
        site.shell(LATE_IN_THE_JOB)
        site.admin.json("POST", f"{project}infer/")
        compare("late", rates(site, project))


def busy(args):
    """Latency while a second, large project is imported and inferred."""
    with crowdlink(args.postgres, CLIENTS) as site:
        project, other = site.create(args.kind, min_answers=5), site.create(args.kind)
        site.load(project, files_of(args.kind, 20_000))
        cycles, files = site.cycles(project), files_of(args.kind, args.items)
        drive(cycles, 3)
        quiet = show("no large job", drive(cycles, args.seconds))
        for name, work in (
            ("import", lambda: site.load(other, files)),
            ("inference", lambda: site.infer(other)),
        ):
            job = threading.Thread(target=work)
            job.start()
            began, found = time.monotonic(), drive(cycles, 300, until=lambda job=job: not job.is_alive())
            job.join()
            show(
                f"during {name}",
                found
                | {
                    "job_s": round(time.monotonic() - began),
                    "p95_ratio": round(found["p95_ms"] / quiet["p95_ms"], 2),
                },
            )


def soak(args):
    """500 simulated workers who take 2 to 10 seconds an answer, for ten minutes."""
    with crowdlink(args.postgres, 500) as site:
        project = site.create(args.kind, auto_pause=True)
        site.load(project, files_of(args.kind, args.items))
        cycles = site.cycles(project)
        for minute in range(2, 11, 2):
            found = drive(cycles, 120, pause=lambda: random.uniform(2, 10))
            show(f"to minute {minute}", found | {"megabytes": memory(site.process)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["rate", "late", "busy", "soak"])
    parser.add_argument("--items", type=int, default=USUAL_ITEMS)
    parser.add_argument("--kind", choices=["pairs", "game"], default="pairs")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument(
        "--postgres", default="", help="a throwaway server's URL; a database is made and dropped"
    )
    parser.add_argument("--potato", type=Path, help="a virtual environment with potato-annotation")
    parser.add_argument("--label-studio", type=Path, help="one with label-studio and gunicorn")
    parser.add_argument(
        "--peer-export", action="store_true", help="time Label Studio's export too; it takes minutes"
    )
    arguments = parser.parse_args()
    globals()[arguments.part](arguments)
