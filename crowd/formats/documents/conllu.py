"""CoNLL-U with coreference in `Entity=`, as CorefUD and GUM write it, and the older bracketed CoNLL.

Not conllu or udapi: both are slower; the first accepts short lines, and the second drops unclosed mentions.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from crowd.formats.decoding import read_blocks, read_start
from crowd.formats.documents.tokens import class_labels, token_ranges, token_spans
from crowd.formats.errors import InputError, quoted
from crowd.formats.source import Source
from inference.coref.groups import groups_of
from inference.documents import MAX_CHARACTERS, Document

WIKIPEDIA = "https://en.wikipedia.org/wiki/"
"""GUM names an entity by the title of its article."""

_COLUMNS = 10
_START = re.compile(r"(?:\s*#[^\n]*\n)*+\s*1(?:-\d+)?(?:\t[^\t\n]+){9}\r?(?:\n|$)|\s*# ?begin document")
_COMMENT = re.compile(r"#\s*(newdoc|newpar\b|global\.Entity|begin document)(?:\s+id)?\s*=?\s*(.*)")
_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_BRACKET = re.compile(r"(\()([^()|]+)(\))?|([^()|]+)\)|\|")
_PART = re.compile(r"(.+)\[(\d{1,4})/(\d{1,4})\]")
_SPACES = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}
_ESCAPES = {character: "\\" + letter for letter, character in _SPACES.items()}


def is_conll(source: Source) -> bool:
    return source.suffix in (".conllu", ".conll") or bool(_START.match(read_start(source)))


def conll_documents(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each document's first line and its fields. A mention in several parts spans them all."""
    fields, bracketed = ["eid", "etype", "head", "other"], False
    draft = _Draft(source, 1, None)
    lines = (line for block in read_blocks(source) for line in io.StringIO(block, newline=None))
    for number, line in enumerate(lines, 1):
        line = line.strip("\n\ufeff")
        if line.startswith("#"):
            keyword, value = found.groups() if (found := _COMMENT.match(line.strip())) else ("", "")
            if keyword in ("newdoc", "begin document"):
                yield from draft.finish()
                draft, bracketed = _Draft(source, number, value or None), keyword != "newdoc"
            elif keyword == "newpar":
                draft.start_paragraph()
            elif keyword:
                fields = value.split("-")
        elif line.strip():
            draft.line = number
            if bracketed:
                draft.add_bracketed(line.split("\t") if "\t" in line else line.split())
            else:
                draft.add_word(line.rstrip().split("\t"), fields)
    yield from draft.finish()


class _Draft:
    """A document while its lines are read."""

    def __init__(self, source: Source, line: int, name: str | None) -> None:
        self._source, self._first_line, self._name, self.line = source, line, name, line
        self._pieces: list[str] = []
        self._length = 0
        self._gap: str | None = ""  # None for the single space that a token implies
        self._token = ""  # a token of several words, of which `_rest` is not yet spelled out
        self._rest, self._last_word = "", 0
        self._open: dict[str, list[tuple[int, int, str | None]]] = defaultdict(list)
        self._parts: dict[str, list[tuple[int, str | None]]] = defaultdict(list)
        self._mentions: list[tuple[int, int, str, str | None]] = []

    def _error(self, cause: str) -> InputError:
        return InputError(self._source.name, self.line, cause)

    def start_paragraph(self) -> None:
        if self._gap is None:
            self._gap = "\n\n"

    def _append(self, form: str, misc: dict[str, str]) -> tuple[int, int]:
        gap = (" " if self._gap is None else self._gap) + _unescaped(misc.get("SpacesBefore", ""))
        self._pieces += gap, form
        self._length += len(gap) + len(form)
        if self._length > MAX_CHARACTERS:
            raise self._error(
                f"the text passes the limit of {MAX_CHARACTERS:,} characters; add `# newdoc` lines"
            )
        self._gap = "" if misc.get("SpaceAfter") == "No" else None
        if "SpacesAfter" in misc:
            self._gap = _unescaped(misc["SpacesAfter"])
        return self._length - len(form), self._length

    def add_word(self, cells: list[str], fields: list[str]) -> None:
        if len(cells) != _COLUMNS:
            raise self._error(f"has {len(cells)} tab-separated columns, and CoNLL-U has {_COLUMNS}")
        if not (found := _ID.fullmatch(cells[0])):
            raise self._error(f"{quoted(cells[0])} is not a word's number")
        form, misc = cells[1], dict(item.partition("=")[::2] for item in cells[9].split("|"))
        if found[2] == "-":
            self._append(form, misc)
            self._token, self._rest, self._last_word = form, form, int(found[3])
            return
        if found[2] == ".":  # An empty node has no text, so a mention of nothing else is left out.
            span = self._length, self._length
        elif self._last_word:
            if self._rest.startswith(form):
                start = self._length - len(self._rest)
                span, self._rest = (start, start + len(form)), self._rest[len(form) :]
            else:  # `zum` is `zu dem`
                span, self._rest = (self._length - len(self._token), self._length), ""
            if int(found[1]) >= self._last_word:
                self._last_word = 0
        else:
            span = self._append(form, misc)
        for opens, content, closes in self._brackets(misc.get("Entity", "")):
            values = dict(zip(fields, content.split("-", len(fields) - 1), strict=False))
            # A closing bracket has the id alone, except in GUM before release 2.9.
            name = content if not opens and "-" not in content else values.get("eid") or values.get("GRP")
            if not name:
                raise self._error(f"{quoted(content)} has no id where `# global.Entity` puts eid or GRP")
            other = dict(item.partition(":")[::2] for item in values.get("other", "").split(","))
            self._mark(name, values.get("identity") or other.get("identity"), span, opens, closes)

    def add_bracketed(self, cells: list[str]) -> None:
        if len(cells) < 3:
            raise self._error("needs a number, a word and its brackets")
        span = self._append(cells[3] if len(cells) > 4 else cells[1], {})
        for opens, content, closes in self._brackets(cells[-1].strip()):
            numbered = re.fullmatch(r"(?:[^-\d]+-)?(\d+)(?:-(.*))?", content)
            self._mark(
                numbered[1] if numbered else content, numbered[2] if numbered else None, span, opens, closes
            )

    def _brackets(self, marks: str) -> Iterator[tuple[bool, str, bool]]:
        place = len(marks) if marks in ("_", "-") else 0
        while place < len(marks):
            if not (found := _BRACKET.match(marks, place)):
                raise self._error(f"{quoted(marks)} is not a run of brackets such as (e1 or e1)")
            place = found.end()
            if found[0] != "|":
                yield bool(found[1]), found[2] or found[4], bool(found[3] or found[4])

    def _mark(
        self, name: str, identity: str | None, span: tuple[int, int], opens: bool, closes: bool
    ) -> None:
        if opens:
            self._open[name].append((self.line, span[0], identity))
        if not closes:
            return
        if not self._open[name]:
            raise self._error(f"mention {quoted(name)} is closed, but was never opened")
        _, start, identity = self._open[name].pop()
        if part := _PART.fullmatch(name):
            name = part[1]
            if part[2] == "1":
                self._parts[name].append((start, identity))
            if part[2] != part[3]:
                return
            if not self._parts[name]:
                raise self._error(f"mention {quoted(name)} has no first part")
            start, identity = self._parts[name].pop()
        self._mentions.append((start, span[1], name, identity))

    def finish(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for name, unclosed in self._open.items():
            if unclosed:
                raise InputError(self._source.name, unclosed[0][0], f"mention {quoted(name)} is never closed")
        if not self._pieces:
            return
        text = "".join(self._pieces) + (self._gap or "")
        found = [
            (end - len(text[start:end].lstrip()), end, name, identity)
            for start, end, name, identity in self._mentions
            if start < end
        ]
        found.sort(key=lambda mention: (mention[0], -mention[1]))
        fields: dict[str, Any] = {"id": self._name, "text": text}
        if found:
            fields["mentions"] = [
                {"start": start, "end": end} | ({"entity": _iri(identity)} if identity else {})
                for start, end, _, identity in found
            ]
            fields["groups"] = [list(group) for group in groups_of(name for _, _, name, _ in found)]
        yield self._first_line, fields


def _iri(identity: str) -> str:
    name = unquote(identity).replace("\0", "")
    # Our writer escapes the first character, so that an id such as Q1 is not read as a Wikipedia title.
    return name if identity.startswith("%") or re.match(r"https?://|urn:", name) else WIKIPEDIA + name


def _unescaped(spaces: str) -> str:
    return re.sub(
        r"\\(?:u((?![dD][89a-fA-F])[0-9a-fA-F]{4})|(.))",
        lambda found: chr(int(found[1], 16)) if found[1] else _SPACES.get(found[2], found[2]),
        spaces,
    )


def _escaped(spaces: str) -> str:
    return "".join(_ESCAPES.get(space) or f"\\u{ord(space):04X}" for space in spaces)


def _identity(iri: str) -> str:
    reserved = r"[-()|%=,\s]" if re.match(r"https?://|urn:", iri) else r"^.|[-()|%=,\s]"
    return re.sub(reserved, lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), iri)


def conllu_chunks(documents: Iterable[Document]) -> Iterator[bytes]:
    """Texts come back exactly. Nothing is parsed: the syntax columns are empty, and each head is 1."""
    first_id = 1
    for number, document in enumerate(documents, 1):
        yield "".join(_document_lines(document, number, first_id)).encode()
        first_id += len(document.mentions or ())


def _document_lines(document: Document, number: int, first_id: int) -> Iterator[str]:
    text, spans = document.text, token_spans(document)
    if not spans:
        return
    closing, opening, single = (defaultdict[int, str](str) for _ in range(3))
    depth = [0] * len(spans)
    marked = zip(token_ranges(document, spans), class_labels(document), document.mentions or (), strict=True)
    for (first, after), label, mention in sorted(marked, key=lambda one: (one[0][0], -one[0][1])):
        name = f"e{first_id + label}"
        bracket = f"({name}--1" + (f"--{_identity(mention.entity)}" if mention.entity else "")
        if after - first == 1:
            single[first] += bracket + ")"
        elif after > first:
            opening[first] += bracket
            closing[after - 1] = f"{name})" + closing[after - 1]
            depth[first] += 1
            depth[after - 1] -= 1

    name = " ".join(document.id.split())
    yield f"# newdoc id = {name}\n# global.Entity = eid-etype-head-other-identity\n"
    rows: list[str] = []
    sentences = inside = 0
    for place, (start, end) in enumerate(spans):
        last = place + 1 == len(spans)
        gap = text[end : len(text) if last else spans[place + 1][0]]
        # Closing brackets stand before opening ones, or `(e2` and `e1)` would run together.
        marks = (
            closing[place] + opening[place] + single[place]
            if opening[place]
            else single[place] + closing[place]
        )
        misc = [f"Entity={marks}"] if marks else []
        if place == 0 and start:
            misc.append(f"SpacesBefore={_escaped(text[:start])}")
        if gap != ("" if last else " "):
            misc.append(f"SpacesAfter={_escaped(gap)}" if gap else "SpaceAfter=No")
        rows.append("\t".join((str(len(rows) + 1), text[start:end], *"_" * 7, "|".join(misc) or "_")) + "\n")
        inside += depth[place]
        if last or (not inside and gap and ("\n" in gap or text[start:end] in ".!?")):
            sentences += 1
            sentence = " ".join(text[spans[place + 1 - len(rows)][0] : end].split())
            yield f"# sent_id = d{number}-s{sentences}\n# text = {sentence}\n{''.join(rows)}\n"
            rows = []
