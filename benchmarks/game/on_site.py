"""The game inside the site: time and memory of an import and of the scheduled run, and the cost of a play.

python -m benchmarks.game.on_site [--texts N ...]

The texts are the demo's, repeated, each with five plays by simulated players. Times are CPU times.
"""

import argparse
import resource
import sys
import tempfile
import time
from dataclasses import replace
from importlib.resources import files
from random import Random

from benchmarks.harness.in_process_site import OWNER, run_jobs
from crowd.accounts.models import User
from crowd.core import members, projects
from crowd.core.work import answers, leases
from crowd.formats.documents.files import document_lines, read_documents
from crowd.formats.source import Source
from crowd.jobs.runner import drain
from crowd.jobs.stored_files import store_file
from inference.coref.plays.simulation import simulate_play
from inference.documents import Mention

PLAYERS = [f"simulated-{number}" for number in range(200)]


def documents(count, rng):
    samples = files("crowd.site") / "samples" / "game" / "texts.jsonl"
    texts = [document for _, document in read_documents(Source.from_path(str(samples)))]
    for number in range(count):
        text = texts[number % len(texts)]
        yield replace(
            text,
            id=str(number),
            text=f"{text.text} ({number})",
            mentions=tuple(Mention(mention.start, mention.end) for mention in text.mentions),
            plays=tuple(simulate_play(p, text.gold, len(text.mentions), rng) for p in rng.sample(PLAYERS, 5)),
            gold=None,
        )


def timed(action):
    start = time.process_time()
    action()
    return time.process_time() - start


def milliseconds_a_play(project, count):
    member = members.join(project, User.objects.get_or_create(username="player")[0])
    question = leases.next_question(project, member.pk)
    start = time.process_time()
    for _ in range(count):
        reply = answers.answer_and_continue(member.user, question["assignment"], {"groups": [[0, 1]]})
        question = reply["next"]
    return (time.process_time() - start) / count * 1000


def measure(count):
    settings = {"name": "Benchmark", "min_answers": 6, "max_answers": 6, "auto_pause": False}
    project = projects.create_project(OWNER, "game", settings)
    with tempfile.TemporaryFile() as file:
        file.writelines(document_lines(documents(count, Random(0))))
        file.seek(0)
        projects.start_import(project, OWNER, {"documents": store_file("texts.jsonl", file)})
    importing, first = timed(lambda: drain("imports")), timed(run_jobs)
    project.refresh_from_db()
    play = milliseconds_a_play(project, count * 5 // 100)
    projects.start_inference(project, OWNER)
    again = timed(run_jobs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{count:,} texts: import {importing:.1f} s, first run {first:.1f} s, "
        f"after 1% more plays {again:.1f} s, peak {peak:.0f} MB, a sixth play {play:.2f} ms",
        flush=True,
    )
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, nargs="+", default=[3000, 12_000])
    peaks = [measure(count) for count in parser.parse_args().texts]
    sys.exit(0 if max(peaks) < 1024 else "The run took more than 1 GB.")


if __name__ == "__main__":
    main()
