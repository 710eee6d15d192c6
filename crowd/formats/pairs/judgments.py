"""Workers' judgments and gold truths. A pair is named by its task, by its two ids, or both."""

from collections.abc import Iterator
from typing import NamedTuple

from crowd.formats.pairs.columns import LABEL_NAMES, TASK_NAMES, find_sides, parse_label
from crowd.formats.pairs.reader import read_pairs, table_pairs
from crowd.formats.pairs.records import checked_name
from crowd.formats.rdf.reader import is_rdf
from crowd.formats.source import Source
from crowd.formats.tables.reader import Table, column_key, read_table

_WORKER_NAMES = ("worker", "worker_id", "annotator", "annotator_id", "user", "user_id")
_ANSWER_NAMES = ("label", "answer", "judgment", "judgement")
# What may stand beside two ids in a plain list of matches. Any other column might hold the labels.
_LIST_WIDTH = 2


class Judgment(NamedTuple):
    line: int | None
    task: str | None
    left_id: str | None
    right_id: str | None
    worker: str
    label: int


class Gold(NamedTuple):
    line: int | None
    task: str | None
    left_id: str | None
    right_id: str | None
    truth: int
    explanation: str


def read_judgments(source: Source) -> Iterator[Judgment]:
    """Every answer. Rows that say `skip` are no answers, and are left out."""
    table = read_table(source)
    worker_place, label_place = table.index(*_WORKER_NAMES), table.index(*_ANSWER_NAMES)
    file = table.name
    if _has_ids(table):
        for pair, cells in table_pairs(table, with_labels=False):
            if (label := _answer(file, pair.line, cells[label_place])) is not None:
                worker = checked_name(file, pair.line, "worker", cells[worker_place])
                yield Judgment(pair.line, pair.task, pair.left_id, pair.right_id, worker, label)
        return

    # The hot path: each distinct worker and label is checked once, and the tuple is made without its wrapper.
    task_place = table.index(*TASK_NAMES)
    workers: dict[str, str] = {}
    labels: dict[str, int | None] = {}
    new = tuple.__new__
    for line, cells in table.rows:
        try:
            worker, label = workers[cells[worker_place]], labels[cells[label_place]]
        except KeyError:
            worker = workers[cells[worker_place]] = checked_name(file, line, "worker", cells[worker_place])
            label = labels[cells[label_place]] = _answer(file, line, cells[label_place])
        if label is not None:
            task = checked_name(file, line, "task", cells[task_place])
            yield new(Judgment, (line, task, None, None, worker, label))


def read_gold(source: Source) -> Iterator[Gold]:
    """Every known truth. A row whose truth is empty states none; a plain list of pairs lists matches."""
    if is_rdf(source):
        for pair in read_pairs(source):
            if pair.label is not None:
                yield Gold(pair.line, None, pair.left_id, pair.right_id, pair.label, "")
        return

    table = read_table(source)
    why, truth_place = table.find("explanation"), table.find(*LABEL_NAMES)
    if (task_place := table.find(*TASK_NAMES)) is not None and not _has_ids(table):
        truth_place = table.index(*LABEL_NAMES)
        for line, cells in table.rows:
            if cells[truth_place].strip():
                task = checked_name(table.name, line, "task", cells[task_place])
                truth = parse_label(table.name, line, cells[truth_place])
                yield Gold(line, task, None, None, truth, "" if why is None else cells[why])
        return

    all_match = truth_place is None and _is_list_of_matches(table)
    for pair, cells in table_pairs(table):
        if pair.label is None and truth_place is None and not all_match:
            raise table.error(f"needs a column called 'truth'; {table.found}")
        if (label := 1 if all_match else pair.label) is not None:
            yield Gold(
                pair.line, pair.task, pair.left_id, pair.right_id, label, "" if why is None else cells[why]
            )


def _answer(file: str, line: int | None, cell: str) -> int | None:
    return None if cell.strip().lower() == "skip" else parse_label(file, line, cell)


def _has_ids(table: Table) -> bool:
    """Whether rows name their records. Beside a task, records without ids add nothing to its name."""
    sides = find_sides(table)
    return sides is not None and (
        (sides[0].id is not None and not sides[0].bare) or table.find(*TASK_NAMES) is None
    )


def _is_list_of_matches(table: Table) -> bool:
    own = [c for c in table.columns if column_key(c) not in ("explanation", "column_1")]
    return len([c for c in own if not c.startswith("source_dataset")]) == _LIST_WIDTH
