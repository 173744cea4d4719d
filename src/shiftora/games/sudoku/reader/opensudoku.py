"""OpenSudoku's XML: collections, and exports that hold games in progress."""

import re
from collections.abc import Iterator
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser

from shiftora.games.sudoku.grid import Grid
from shiftora.games.sudoku.reader.cells import Puzzle, damage, fault, quoted, to_grid, whole_grid

OPENING = re.compile(r"\s*<(\?xml|!|opensudoku|game\b)", re.IGNORECASE)

_SAVED = re.compile(r"version: *([0-9]{1,3})\s(.*)", re.DOTALL)
_FIELDS_TO_A_CELL = {1: 3, 2: 3, 3: 3, 4: 4, 5: 5}
"""By version. A cell's digit comes first, then its notes, and last 1 if the player may edit it."""


class _Games(ContentHandler):
    def __init__(self, parser: DefusedExpatParser) -> None:
        super().__init__()
        self.found: list[Puzzle] = []
        self.skipped_lines = 0
        self._parser = parser

    @property
    def line(self) -> int:
        return self.skipped_lines + (self._parser.getLineNumber() or 1)

    def startElement(self, name: str, attrs: AttributesImpl) -> None:  # noqa: N802
        if name.lower() == "game" or "data" in attrs:
            data = attrs.get("data", "")
            self.found.append(Puzzle(_givens(self.line, data.strip()), self.line))


def read(pieces: Iterator[str]) -> Iterator[Puzzle]:
    pieces = (piece.replace("\ufeff", "") for piece in pieces)  # a paste can bring a mark along
    parser = DefusedExpatParser()
    games = _Games(parser)
    parser.setContentHandler(games)
    try:
        for piece in pieces:
            if "<" in piece:
                parser.feed(piece[piece.index("<") :])
                break
            games.skipped_lines += 1  # XML forbids the empty line that a paste often begins with
        for piece in pieces:
            yield from games.found
            games.found.clear()
            parser.feed(piece)
        parser.close()
    except SAXParseException as error:
        line = games.skipped_lines + (error.getLineNumber() or 1)
        raise fault(line, f"the XML is broken: {error.getMessage()}") from error
    except DefusedXmlException as error:
        raise fault(games.line, "XML entities are never expanded; remove the DOCTYPE") from error
    yield from games.found


def _givens(line: int, data: str) -> Grid:
    if grid := whole_grid(data):
        return grid
    saved = _SAVED.fullmatch(data)
    if not saved:
        raise fault(line, damage(data) or f"a game's data is 81 cells, not {quoted(data)}")
    size = _FIELDS_TO_A_CELL.get(int(saved[1]))
    if size is None:
        raise fault(line, f"this game is saved in version {saved[1]}; versions 1 to 5 are known")
    fields = re.findall(r"[^|\s]+", saved[2])
    cells = list(zip(fields[::size], fields[size - 1 :: size], strict=False))
    if len(fields) != 81 * size or not all(re.fullmatch("[0-9]/[01]", "/".join(c)) for c in cells):
        raise fault(line, "this saved game does not hold 81 whole cells")
    return to_grid("".join(digit if editable == "0" else "0" for digit, editable in cells))
