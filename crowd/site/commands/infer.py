"""`crowdlink infer`: truths, topics and expertise from a file of judgments."""

import argparse
import gc
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from crowd.formats.errors import InputError
from crowd.formats.source import Source
from inference.records import Record
from inference.truth.choices import METHODS, PARTS

_Row = TypeVar("_Row")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("judgments", metavar="JUDGMENTS", help="task,worker,label (1 same, 0 different)")
    parser.add_argument(
        "--out",
        required=True,
        metavar="DIR",
        help="gets truths.csv, expertise.csv, task_topics.csv and topics.csv",
    )
    parser.add_argument(
        "--pairs", metavar="F", help="task,left_id,right_id; or one row a pair, with both records in it"
    )
    parser.add_argument("--left", metavar="F", help="the records: a table or an RDF file")
    parser.add_argument("--right", metavar="F", help="the other records; without it, both ids name left ones")
    for side in ("left", "right"):
        parser.add_argument(
            f"--{side}-id", metavar="COLUMN", help=f"the id column of --{side}, if it is not found"
        )
    parser.add_argument("--gold", metavar="F", help="task,truth: known truths, which also test the workers")
    parser.add_argument("--one-to-one", action="store_true", help="no record has more than one match")
    parser.add_argument("--method", choices=METHODS, default="test", help="default: test")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=PARTS,
        metavar="PART",
        help=f"switch off a part of TEST: {', '.join(PARTS)}; may be repeated",
    )


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from crowd.formats.pairs.inference_input import Job
    from crowd.formats.pairs.inference_output import FILES, truth_tables
    from crowd.formats.pairs.judgments import read_gold, read_judgments
    from crowd.formats.pairs.reader import read_pairs
    from crowd.formats.tables.csv_writer import csv_chunks, write_atomically
    from inference.truth.methods import infer

    _check(args, [Path(args.out, name).resolve() for name in FILES])
    # Reading makes millions of small objects and no cycles, so looking for cycles would only cost time.
    gc.disable()
    try:
        job = Job(_records(args.left, args.left_id), _records(args.right, args.right_id))
        if args.pairs:
            job.add_pairs(args.pairs, _shown(read_pairs(Source.from_path(args.pairs)), args.pairs))
        judgments = read_judgments(Source.from_path(args.judgments))
        job.add_judgments(args.judgments, _shown(judgments, args.judgments))
        if args.gold:
            job.add_gold(args.gold, read_gold(Source.from_path(args.gold)))
        named = job.finish()
        del job
        if args.one_to_one and named.problem.pairs is None:
            raise InputError(
                args.judgments, None, "does not name each task's records; --one-to-one needs --pairs"
            )

        problem = replace(named.problem, one_to_one=args.one_to_one, without=frozenset(args.without))
        with tqdm(desc="inferring", unit=" rounds", disable=None, leave=False) as bar:
            truths = infer(problem, args.method, on_round=bar.update)
        for name, (header, rows) in truth_tables(
            problem, truths, named.tasks, named.task_numbers, named.workers
        ).items():
            write_atomically(Path(args.out, name), csv_chunks(header, _shown(rows, name)))
    finally:
        gc.enable()

    repeats = f" ({named.repeats:,} repeated rows counted once)" if named.repeats else ""
    print(
        f"{len(problem.votes.task):,} answers{repeats} on {problem.votes.n_tasks:,} pairs: "
        f"{(truths.log_odds > 0).sum():,} same, {(truths.log_odds < 0).sum():,} different, "
        f"{(truths.log_odds == 0).sum():,} undecided, in {args.out}",
        file=sys.stderr,
    )


def _check(args: argparse.Namespace, outputs: list[Path]) -> None:
    if args.right and not args.left:
        raise InputError(args.right, None, "--right needs --left")
    if Path(args.out).exists() and not Path(args.out).is_dir():
        raise InputError(args.out, None, "is a file, and --out names a folder")
    for path in filter(None, (args.judgments, args.pairs, args.left, args.right, args.gold)):
        if Path(path).resolve() in outputs:
            raise InputError(path, None, "would be overwritten; give another --out")


def _records(path: str | None, id_column: str | None) -> dict[str, Record] | None:
    from crowd.formats.pairs.records import read_records

    if path is None:
        return None
    return {record.id: record for _, record in _shown(read_records(Source.from_path(path), id_column), path)}


def _shown(rows: Iterable[_Row], path: str) -> Iterable[_Row]:
    from tqdm import tqdm

    return tqdm(rows, Path(path).name, unit=" rows", leave=False) if sys.stderr.isatty() else rows
