"""OpenSudoku's XML: collections, and exports that hold games in progress."""

import re
from collections.abc import Iterator
from itertools import chain
from xml.parsers import expat

from shiftora.games.sudoku.grid import Grid
from shiftora.games.sudoku.reader.cells import Puzzle, to_grid, whole_grid
from shiftora.games.sudoku.reader.faults import damage, fault, quoted

OPENING = re.compile(r"\s*<(\?xml|!|opensudoku|game\b)", re.IGNORECASE)

_PROLOG = re.compile(r"<\?xml[^>]*>|\ufeff")  # XML allows these only first, and a paste moves them
_SAVED = re.compile(r"version: *([0-9]{1,3})\s(.*)", re.DOTALL)
_FIELDS_TO_A_CELL = {1: 3, 2: 3, 3: 3, 4: 4, 5: 5}
"""By version. A cell's digit comes first, then its notes, and last 1 if the player may edit it."""


def read(pieces: Iterator[str]) -> Iterator[Puzzle]:
    parser = expat.ParserCreate()
    found: list[Puzzle] = []

    def note_game(name: str, attributes: dict[str, str]) -> None:
        if name.lower() == "game" or "data" in attributes:
            line = parser.CurrentLineNumber
            found.append(Puzzle(_givens(line, attributes.get("data", "").strip()), line))

    def refuse_entity(*_: object) -> None:
        raise fault(parser.CurrentLineNumber, "XML entities are never expanded; remove the DOCTYPE")

    parser.StartElementHandler, parser.EntityDeclHandler = note_game, refuse_entity
    try:
        for piece in chain(pieces, [""]):
            parser.Parse(_PROLOG.sub("", piece), piece == "")
            yield from found
            found.clear()
    except expat.ExpatError as error:
        raise fault(error.lineno, f"the XML is broken: {expat.ErrorString(error.code)}") from error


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
