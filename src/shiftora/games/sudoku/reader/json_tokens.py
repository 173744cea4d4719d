"""JSON as a stream of tokens, each with its line.

No library does this job. `json` holds the whole file, neither it nor ijson gives a value's line,
and both refuse what people paste from Python, JavaScript and Markdown: single quotes, bare words,
trailing commas, comments and fences.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from shiftora.games.sudoku.reader.cells import LONGEST, fault

_TOKEN = re.compile(
    r"""(?P<space> \s+ | //.* | ```.* )
      | (?P<mark> [\[\]{}:,] )
      | (?P<string> "(?:[^"\\\n]|\\.)*" | '[^'\n]*' )
      | (?P<word> [^\s\[\]{}:,"']+ )
      | (?P<unclosed> .+ )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str
    """A punctuation mark itself, or "value", or "end" after the last token."""
    text: str
    line: int


def tokens(pieces: Iterator[str]) -> Iterator[Token]:
    line, rest, more = 1, "", True
    while more:
        piece = next(pieces, None)
        more = piece is not None
        text, rest = rest + (piece or "").replace("\ufeff", ""), ""
        for match in _TOKEN.finditer(text):
            kind, token = match.lastgroup, match[0]
            if more and match.end() == len(text) and not token.isspace():
                rest = token  # the next piece may hold more of it
            elif kind == "space":
                line += token.count("\n")
            elif kind == "mark":
                yield Token(token, token, line)
            elif kind == "unclosed":
                raise fault(line, "the JSON is broken: a string is never closed")
            else:
                yield Token("value", _unquoted(token, line) if kind == "string" else token, line)
        if len(rest) > LONGEST:
            raise fault(line, f"a value is longer than {LONGEST:,} characters")
    yield Token("end", "", line)


def _unquoted(token: str, line: int) -> str:
    if "\\" not in token or token[0] == "'":
        return token[1:-1]
    try:
        return str(json.loads(token, strict=False))
    except ValueError as error:
        raise fault(line, "the JSON is broken: a string has a bad escape") from error
