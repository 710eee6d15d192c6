"""The tree stays small enough to find one's way in."""

from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE_FOLDERS = ("benchmarks", "crowd", "frontend", "game", "inference", "tests")
MOST_MODULES = 20


def test_no_folder_has_more_modules_than_a_reader_can_take_in():
    modules = Counter(
        path.parent.relative_to(ROOT)
        for folder in SOURCE_FOLDERS
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".js") and path.stem != "__init__" and path.parent.name != "migrations"
    )
    assert [str(folder) for folder, count in modules.items() if count > MOST_MODULES] == []
