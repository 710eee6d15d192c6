"""Reading the dates in a table's cells, without guessing whether the day or the month comes first."""

import re
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache


class DateOrder(StrEnum):
    DAY_FIRST = "day_first"
    MONTH_FIRST = "month_first"


_YEAR_FIRST = ("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y-%m", "%Y")
_NAMED_MONTH = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y")
_YEAR_LAST = {DateOrder.DAY_FIRST: "%d/%m/%Y", DateOrder.MONTH_FIRST: "%m/%d/%Y"}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def _parsed(text: str, layouts: tuple[str, ...]) -> datetime | None:
    for layout in (date + time for date in layouts for time in (_TIMES[1:] if ":" in text else _TIMES[:1])):
        try:
            return datetime.strptime(text, layout).replace(tzinfo=UTC)
        except ValueError:
            continue
    return None


@lru_cache(maxsize=1 << 14)
def readings(text: str, order: DateOrder | None = None) -> tuple[datetime, ...]:
    """What a cell can mean: no time, one, or without an `order` two, as 03/04/2024 does.

    A year needs four digits. A time without an offset is taken as UTC.
    """
    text = text.strip()
    if re.match(r"\d\d?[./-]\d\d?[./-]\d{4}", text):
        layouts = [_YEAR_LAST[order]] if order else _YEAR_LAST.values()
        found = (_parsed(re.sub(r"[.-]", "/", text, count=2), (layout,)) for layout in layouts)
        return tuple(dict.fromkeys(filter(None, found)))
    try:
        time: datetime | None = datetime.fromisoformat(text)
    except ValueError:
        time = _parsed(text.replace(",", ""), _YEAR_FIRST + _NAMED_MONTH)
    return (time.replace(tzinfo=time.tzinfo or UTC),) if time else ()
