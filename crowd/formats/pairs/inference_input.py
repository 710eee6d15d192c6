"""Files of judgments, pairs, records and gold, joined into one problem for truth inference."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np

from crowd.formats.errors import InputError, quoted
from crowd.formats.pairs.judgments import Gold, Judgment
from crowd.formats.pairs.reader import PairRow, task_name
from crowd.formats.pairs.records import evidence
from inference.records import Record
from inference.truth.problem import Ints, Pairs, Problem, Votes

_Ids = tuple[str, str]


@dataclass(frozen=True)
class NamedProblem:
    """Tasks and workers are numbered in the order of their names, so the order of rows leaves no trace."""

    problem: Problem
    tasks: list[str]
    task_numbers: Ints
    """The problem's task for each name. A pair that is listed under two names is one task."""
    workers: list[str]
    repeats: int
    """Rows that repeated a worker's answer to a task, and were counted once."""


class Job:
    """Give it the pairs if there are any, then the judgments, then the gold.

    `left` and `right` are the tables' records by id. Without `right`, both ids of a pair name `left` records.
    """

    def __init__(self, left: Mapping[str, Record] | None, right: Mapping[str, Record] | None) -> None:
        self._tables = (left, left if right is None else right)
        self._one_table = left is not None and right is None
        self._listed = False
        self._numbers: dict[str, int] = {}
        self._by_ids: dict[_Ids, int] = {}
        self._pairs: dict[int, tuple[Record, Record]] = {}
        self._workers: dict[str, int] = {}
        self._answers: list[int] = []
        """Task, worker and label of each, end to end."""
        self._known: dict[int, int] = {}

    def add_pairs(self, file: str, rows: Iterable[PairRow]) -> None:
        for row in rows:
            self._add_pair(file, row)
        if not self._pairs:
            raise InputError(file, None, "has no pairs")
        self._listed = True

    def add_judgments(self, file: str, rows: Iterable[Judgment]) -> None:
        numbers, workers, answers = self._numbers, self._workers, self._answers
        for row in rows:
            task = numbers.get(row.task) if row.task else None
            if task is None and (task := self._find(file, row)) is None:
                raise self._unlisted(file, row)
            answers += (task, workers.setdefault(row.worker, len(workers)), row.label)
        if not answers:
            raise InputError(file, None, "has no answers")

    def add_gold(self, file: str, rows: Iterable[Gold]) -> None:
        """A list of all known matches may go beyond the pairs, but it must meet them somewhere."""
        self._listed = self._listed or bool(self._pairs)
        answered = len(self._numbers)
        missed = None
        for row in rows:
            task = self._find(file, row)
            if task is None and row.left_id is None:
                raise self._unlisted(file, row)
            if task is None or task >= answered:
                missed = missed or row
            if task is not None and self._known.setdefault(task, row.truth) != row.truth:
                raise InputError(file, row.line, "contradicts an earlier row about the same pair")
        if missed and not any(task < answered for task in self._known):
            raise InputError(file, missed.line, "names none of the tasks, in this row or any other")

    def finish(self) -> NamedProblem:
        tasks, workers = sorted(self._numbers), sorted(self._workers)
        given = np.array([self._numbers[name] for name in tasks])
        order = given[np.sort(np.unique(given, return_index=True)[1])]
        task_rank = np.zeros(len(tasks), np.int64)
        task_rank[order] = np.arange(len(order))
        worker_rank = np.argsort([self._workers[name] for name in workers])

        task, worker, label = np.array(self._answers).reshape(-1, 3).T
        keys = np.sort((task_rank[task] * len(workers) + worker_rank[worker]) * 2 + label)
        keys = keys[np.append(True, np.diff(keys) > 0)]
        votes = Votes(keys // 2 // len(workers), keys // 2 % len(workers), keys % 2, len(order), len(workers))
        known = np.full(len(order), -1, np.int8)
        known[task_rank[list(self._known)]] = list(self._known.values())
        pairs = (
            self._index_records([self._pairs[number] for number in order.tolist()]) if self._pairs else None
        )
        return NamedProblem(
            Problem(votes, pairs, known), tasks, task_rank[given], workers, len(task) - len(keys)
        )

    def _find(self, file: str, row: Judgment | Gold) -> int | None:
        """The row's task. Unless the pairs were listed, a task is made when it is first named."""
        if row.task is not None and row.task in self._numbers:
            return self._numbers[row.task]
        if row.left_id is not None and row.right_id is not None:
            if self._listed:
                return self._by_ids.get(self._key(row.left_id, row.right_id))
            return self._add_pair(
                file, PairRow(row.line, row.task, row.left_id, row.right_id, None, None, None)
            )
        if self._listed or row.task is None:
            return None
        if self._tables[0] is not None:
            raise InputError(file, row.line, "names a task but not its records; give the pairs too")
        return self._numbers.setdefault(row.task, len(self._numbers))

    def _add_pair(self, file: str, row: PairRow) -> int:
        name = row.task or task_name(row.left_id, row.right_id)
        number = self._by_ids.setdefault(self._key(row.left_id, row.right_id), len(self._numbers))
        if self._numbers.get(name, number) != number:
            raise InputError(file, row.line, f"the task {quoted(name)} is already the name of another pair")
        if number not in self._pairs:
            self._pairs[number] = (self._record(file, row, 0), self._record(file, row, 1))
        elif row.task is None:
            return number
        self._numbers[name] = number
        return number

    def _key(self, left_id: str, right_id: str) -> _Ids:
        return (right_id, left_id) if self._one_table and right_id < left_id else (left_id, right_id)

    def _record(self, file: str, row: PairRow, side: int) -> Record:
        name, fields = (row.right_id, row.right) if side else (row.left_id, row.left)
        table = self._tables[side]
        if table is not None and name in table:
            return table[name]
        if table is not None and fields is None:
            which = "right" if side and not self._one_table else "left"
            raise InputError(file, row.line, f"there is no {which} record with the id {quoted(name)}")
        return Record(name, fields or ())

    def _index_records(self, pairs: list[tuple[Record, Record]]) -> Pairs:
        """Where rows bring their own records, one that is the same on both sides shows a single table."""
        shared = self._one_table
        if self._tables[0] is None:
            apart = [pair for pair in pairs if pair[0] != pair[1]]
            shared = any(record.fields for record in {a for a, _ in apart} & {b for _, b in apart})
        numbers: dict[tuple[bool, str], int] = {}
        records: list[Record] = []
        ends = []
        for is_right, record in chain.from_iterable(
            ((False, a), (not shared or a.id == b.id, b)) for a, b in pairs
        ):
            ends.append(numbers.setdefault((is_right, record.id), len(records)))
            if ends[-1] == len(records):
                records.append(Record(record.id, evidence(record.fields)))
        left, right = np.array(ends).reshape(-1, 2).T
        return Pairs(records, left, right)

    def _unlisted(self, file: str, row: Judgment | Gold) -> InputError:
        name = row.task or task_name(row.left_id or "", row.right_id or "")
        return InputError(file, row.line, f"the task {quoted(name)} is not among the pairs")
