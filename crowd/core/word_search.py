"""Searching a list by words. The search scans rows until its page is full.

A full-text index would slow down every import, for the sake of a search that requesters rarely make.
"""

import re
from functools import reduce
from operator import or_

from django.db.models import Q

MAX_WORDS, MAX_CHARACTERS = 8, 200


def holding(words: str, *fields: str, after: str = "") -> Q:
    """Rows in which every word occurs in one of the fields, in any case, and follows the regex `after`."""

    def holds(field: str, word: str) -> Q:
        # SQLite ignores the case of ASCII letters alone, and is slow at patterns.
        spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.title()}
        anywhere = reduce(or_, (Q((f"{field}__icontains", spelling)) for spelling in spellings))
        return anywhere & Q((f"{field}__iregex", after + re.escape(word))) if after else anywhere

    found = Q()
    for word in words[:MAX_CHARACTERS].split()[:MAX_WORDS]:
        found &= reduce(or_, (holds(field, word) for field in fields))
    return found
