"""Detecting a file's encoding, and reading it as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import chardet

from crowd.formats import limits
from crowd.formats.errors import InputError
from crowd.formats.source import Source

BLOCK = 1 << 18
# The encodings that spreadsheets save. Baltic is left out, as chardet then reads Danish `Ærø` as `Ęrų`.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "mac-roman", "cp932", "gb18030", "cp949"),
)


@contextmanager
def open_text(source: Source) -> Iterator[TextIO]:
    """The decoded text, without a byte-order mark and with its line ends as they are."""
    encoding = _encoding(_first_non_ascii_block(source))
    try:
        with source.open() as stream:
            yield io.TextIOWrapper(stream, encoding, newline="")
    except UnicodeDecodeError as error:
        cause = f"has bytes that are not {encoding.removesuffix('-sig')}; save the whole file as UTF-8"
        raise InputError(source.name, _first_undecodable_line(source, encoding), cause) from error


def read_blocks(source: Source) -> Iterator[str]:
    """The text in pieces that end where a line ends."""
    with open_text(source) as stream:
        while block := stream.read(BLOCK):
            rest = stream.readline(limits.LINE_CHARACTERS)
            if len(rest) == limits.LINE_CHARACTERS:
                cause = f"has a line longer than the limit of {limits.LINE_CHARACTERS:,} characters"
                raise InputError(source.name, None, cause)
            yield block + rest


def read_start(source: Source) -> str:
    """Enough of the text to tell its format by."""
    with source.open() as stream:
        start = stream.read(1 << 16)
    return start.decode(_encoding(start), errors="replace")


def _first_non_ascii_block(source: Source) -> bytes:
    """A sample to detect the encoding from. ASCII is skipped, as it is the same in most encodings."""
    with source.open() as stream:
        while block := stream.read(BLOCK) + stream.readline(BLOCK):
            if not block.isascii() or b"\0" in block[:2]:
                break
    return block


def _encoding(sample: bytes) -> str:
    return chardet.detect(sample, max_bytes=2 * BLOCK, include_encodings=ENCODINGS)["encoding"] or "utf-8"


def _first_undecodable_line(source: Source, encoding: str) -> int | None:
    line = 1
    with source.open() as stream:
        text = io.TextIOWrapper(stream, encoding, errors="replace")
        while block := text.read(BLOCK):
            before, found, _ = block.partition("\ufffd")
            line += before.count("\n")
            if found:
                return line
    return None
