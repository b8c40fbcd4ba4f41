"""The text of a file, in blocks or in lines. The path "-" is standard input."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TypeAlias

from .._runtime.types import FilePath
from .._text.documents import MAX_DOCUMENT_SIZE
from .files import reading

Line: TypeAlias = tuple[int, str]

_BLOCK = 2**20  # characters
_BAD_BYTES = "\udc80"  # stands in their place, so that their line can be counted
codecs.register_error(__name__, lambda error: (_BAD_BYTES, error.end))


def check_line_size(size: int, path: FilePath, number: int) -> None:
    if size > MAX_DOCUMENT_SIZE:
        raise ValueError(
            f"{path}, line {number}: a document, line or record may have at most "
            f"{MAX_DOCUMENT_SIZE:,} characters. Split it into smaller ones."
        )


def text_blocks(path: FilePath, encoding: str) -> Iterator[str]:
    n_lf = n_cr = 0
    with nullcontext(sys.stdin.buffer) if path == "-" else reading(path) as file:
        text = io.TextIOWrapper(file, encoding, errors=__name__, newline="")
        try:
            while block := text.read(_BLOCK):
                good = block.partition("\0")[0].partition(_BAD_BYTES)[0]
                n_lf += good.count("\n")
                n_cr += 0 if n_lf else good.count("\r")
                if len(good) < len(block):
                    raise UnicodeError(
                        "a NUL" if block[len(good)] == "\0" else "a bad byte"
                    )
                yield block
        except UnicodeError as error:
            raise ValueError(
                f"{path} is not {encoding} text at line {(n_lf or n_cr) + 1} ({error})."
                " Mend that line, or give the file's encoding, as in --encoding cp1252 "
                "or --encoding utf-16 (utf-16-le if it has no byte order mark). If it "
                "is an archive, unpack it."
            ) from None
        finally:
            text.detach()


def numbered_lines(path: FilePath, encoding: str) -> Iterator[Line]:
    """Yield lines with their ends: LF, or CR in a file that has more of those alone."""
    end, number, size, pending = "", 1, 0, []
    for block in text_blocks(path, encoding):
        if not end and re.search(r"\n|\r[^\r\n]", block):
            is_mac = len(re.findall(r"\r[^\r\n]", block)) > block.count("\n")
            end = "\r" if is_mac else "\n"
        pending.append(block)
        size += len(block)
        if end and end in block:
            *lines, rest = "".join(pending).split(end)
            check_line_size(len(lines[0]), path, number)
            for line in lines:  # files that were joined have a mark each
                yield number, line.removeprefix("\ufeff") + end
                number += 1
            pending, size = [rest], len(rest)
        check_line_size(size, path, number)
    if rest := "".join(pending).removeprefix("\ufeff"):
        yield number, rest


def plain_lines(path: FilePath, encoding: str) -> Iterator[Line]:
    """Yield lines without their ends, for a format in which none spans two."""
    for number, line in numbered_lines(path, encoding):
        if 0 <= line.find("\n") < len(line) - 1:
            raise ValueError(
                f"{path}, line {number}: some lines end in CR and others in LF. Save "
                "the file with one kind of line end."
            )
        yield number, line.rstrip("\r\n")
