"""What the contract suite needs to know about each task type."""

from collections.abc import Callable
from typing import NamedTuple

from tests.game.sample_texts import documents_file, story
from tests.users import pair_files


class Kind(NamedTuple):
    name: str
    files: Callable[[int, int], dict]
    """The files of so many items, and so many more gold ones whose truth is `yes`."""
    yes: dict
    no: dict
    invalid: dict


def pairs_with_gold(count, gold):
    files = pair_files(count + gold)
    if gold:
        files["gold"] = "task,truth\n" + "".join(f"t{count + n},1\n" for n in range(gold))
    return files


def texts_with_gold(count, gold):
    known = {"gold": [[0, 2]]}
    return documents_file(*(story(n) | (known if n >= count else {}) for n in range(count + gold)))


KINDS = [
    Kind("pairs", pairs_with_gold, {"answer": "same"}, {"answer": "different"}, {"answer": "maybe"}),
    Kind("game", texts_with_gold, {"groups": [[0, 2]]}, {"groups": []}, {"groups": [[0, 9]]}),
]
