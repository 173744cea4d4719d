"""From bytes to text, whatever saved them."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

from shiftora.errors import BadInput

CHUNK = 2**16

_BYTE_ORDER_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),  # first: one begins like UTF-16's
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_NOT_TEXT = (
    ((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), "a workbook or an archive; save it as CSV or unpack it"),
    ((b"\x1f\x8b",), "compressed; unpack it first"),
    ((b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8"), "a picture or a PDF; type the puzzle out"),
)


def decoded(file: IO[bytes]) -> Iterator[str]:
    """The file's text in chunks, with every kind of line ending as a line feed."""
    data = file.read(CHUNK)
    # Cells are ASCII, so a legacy encoding can only garble a title.
    decoder = codecs.getincrementaldecoder(_encoding(data))(errors="replace")
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    while data:
        following = file.read(CHUNK)
        chunk = newlines.decode(data, final=not following)
        if "\0" in chunk:
            raise BadInput("this is not a text file: it holds NUL bytes")
        yield chunk.replace("\ufeff", "")  # joined files have a mark at each joint
        data = following


def _encoding(head: bytes) -> str:
    for signatures, what in _NOT_TEXT:
        if head.startswith(signatures):
            raise BadInput(f"this is not a text file: it is {what}")
    for marks, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(marks):
            return encoding
    for high_bytes, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if 2 * high_bytes.count(0) > len(high_bytes):
            return encoding
    return "utf-8"
