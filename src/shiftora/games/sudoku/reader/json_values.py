"""Puzzles anywhere in JSON or JSON Lines: a string, 81 cells, or nine rows of nine."""

import re
from collections.abc import Generator, Iterator
from typing import NamedTuple

from shiftora.errors import BadInput
from shiftora.games.sudoku.reader import names
from shiftora.games.sudoku.reader.cells import (
    SYMBOLS,
    Puzzle,
    damage,
    fault,
    not_a_cell,
    quoted,
    symbol,
    to_grid,
    unknown_blank,
    whole_grid,
)
from shiftora.games.sudoku.reader.json_tokens import Token, tokens

OPENING = re.compile(
    r"""\s*((//|```).*\n\s*)*
        (\{\s*(["'}]|\w+:) | \[\s*([\[\]{"']|(-?[0-9]+|null|None)\s*,))""",
    re.VERBOSE,
)

_MAX_DEPTH = 50
_MAX_SIBLINGS = 20
"""An object with more grids than this is a collection, not one record to hold and compare."""
_MAX_ITEMS = 1000
_NOT_ROWS = re.compile("col(umn)?s|boxes|blocks|nonets", re.IGNORECASE)
_SPACES_FOR_BLANKS = re.compile("[1-9 ]{81}")


class _Cells(NamedTuple):
    """A short list that is mostly cells: a row, if its neighbours are rows too."""

    values: list[str]
    line: int


_Value = Puzzle | _Cells | Token | None
_Walk = Generator[Puzzle, None, _Value]
"""Yields the puzzles found inside a value, and returns the value for its parent to judge."""


def read(pieces: Iterator[str]) -> Iterator[Puzzle]:
    whole = yield from _Walker(tokens(pieces)).array(Token("[", "", 1), "end", ())
    if isinstance(whole, Puzzle):
        yield whole


class _Walker:
    def __init__(self, source: Iterator[Token]) -> None:
        self._tokens = source
        self._held_grid: set[str] = set()
        self._held_none: dict[str, int] = {}

    def array(self, opening: Token, closing: str, path: tuple[str, ...]) -> _Walk:
        items: list[_Cells | Token] = []
        for token in self._members(opening, closing):
            value = yield from self._value(token, (*path, ""))
            if isinstance(value, Puzzle):
                yield value
            elif value and len(items) < _MAX_ITEMS:
                items.append(value)
        return _assembled(opening.line, items)

    def _object(self, opening: Token, path: tuple[str, ...]) -> _Walk:
        grids: list[tuple[str, Puzzle]] = []
        order = None
        for key in self._members(opening, "}"):
            if key.kind != "value" or next(self._tokens).kind != ":":
                raise fault(key.line, "the JSON is broken: a key and a colon should be here")
            value = yield from self._value(next(self._tokens), (*path, key.text))
            self._compare_with_other_records(key, value, path)
            if isinstance(value, Puzzle):
                grids.append((key.text, value))
            elif isinstance(value, Token) and _NOT_ROWS.fullmatch(value.text):
                order = value
            if len(grids) > _MAX_SIBLINGS:
                yield from (puzzle for _, puzzle in grids)
                grids.clear()
        if order and grids:
            raise fault(order.line, f"this grid is listed by {order.text}; list it by rows")
        yield from names.puzzles_among(grids)
        return None

    def _value(self, token: Token, path: tuple[str, ...]) -> _Walk:
        if len(path) > _MAX_DEPTH:
            raise fault(token.line, f"the JSON is nested more than {_MAX_DEPTH} deep")
        if token.kind not in ("value", "[", "{"):
            raise _unexpected(token)
        if names.names_aside(path[-1]):
            self._skip(token)
            return None
        if token.kind == "{":
            return (yield from self._object(token, path))
        value = (yield from self.array(token, "]", path)) if token.kind == "[" else _scalar(token)
        solved = isinstance(value, Puzzle) and 0 not in value.grid
        return None if solved and any(map(names.mentions_solution, path)) else value

    def _members(self, opening: Token, closing: str) -> Iterator[Token]:
        """The first token of each member. The caller reads the rest of it."""
        after_comma = True
        while (token := next(self._tokens)).kind != closing:
            if token.kind == "end":
                raise fault(opening.line, f"the JSON ends before this {opening.text} is closed")
            if token.kind == "," and after_comma:
                raise _unexpected(token)
            after_comma = token.kind == ","
            if not after_comma:
                yield token

    def _skip(self, first: Token) -> None:
        depth = int(first.kind != "value")
        while depth:
            token = next(self._tokens)
            if token.kind == "end":
                raise _unexpected(token)
            depth += (token.kind in ("[", "{")) - (token.kind in ("]", "}"))

    def _compare_with_other_records(self, key: Token, value: _Value, path: tuple[str, ...]) -> None:
        """A record whose puzzle is null or cut short must not drop out of a collection unseen."""
        if value is None or path[-1] or not names.names_grid(key.text):
            return
        if isinstance(value, Puzzle):
            self._held_grid.add(key.text)
        else:
            self._held_none.setdefault(key.text, key.line)
        if key.text in self._held_grid and key.text in self._held_none:
            line = self._held_none[key.text]
            raise fault(line, f"{quoted(key.text)} holds 81 cells in other records, but not here")


def _unexpected(token: Token) -> BadInput:
    what = "it ends too soon" if token.kind == "end" else f"{token.text!r} is out of place"
    return fault(token.line, f"the JSON is broken: {what}")


def _scalar(token: Token) -> Puzzle | Token:
    if len(token.text) < 4:
        return token
    if _SPACES_FOR_BLANKS.fullmatch(token.text):
        return Puzzle(to_grid(token.text), token.line)
    if grid := whole_grid(token.text):
        return Puzzle(grid, token.line)
    if cause := damage(re.sub(r"[\s,]", "", token.text)):
        raise fault(token.line, cause)
    return token


def _assembled(line: int, items: list[_Cells | Token]) -> Puzzle | _Cells | None:
    """What an array's items make: a grid, something like a row, or nothing of interest."""
    values = [item.text.strip() for item in items if isinstance(item, Token)]
    if len(values) in (9, 81) and (cause := unknown_blank(",".join(values))):
        raise fault(line, cause)
    rows = [row for item in items if (row := _as_row(item))]
    dates_or_ids = len(values) == len(items) and all(len(row.values) != 9 for row in rows)
    is_grid = len(rows) >= 4 and 2 * len(rows) > len(items) and not dates_or_ids
    for item in items if is_grid else ():
        _require_cells(_as_row(item) or _Cells([], item.line), 9, "row")
    if is_grid and len(rows) == 9:
        return _puzzle(_Cells([value for row in rows for value in row.values], line))
    if is_grid or any(isinstance(item, _Cells) and len(item.values) == 9 for item in items):
        raise fault(line, f"a grid has 9 rows, and the one that starts here has {len(rows)}")

    if len(values) < 4 or 2 * sum(symbol(value) is not None for value in values) <= len(items):
        return None
    cells = _Cells(values, line)
    if len(values) < 30:
        return cells
    _require_cells(cells, 81, "puzzle")
    return _puzzle(cells)


def _as_row(item: _Cells | Token) -> _Cells | None:
    if isinstance(item, _Cells):
        return item
    text = item.text if len(item.text) == 9 else re.sub("[ ,|]", "", item.text)
    strays = sum(character not in SYMBOLS for character in text.replace(" ", ""))
    like_row = 7 <= len(text) <= 11 and strays < 2
    return _Cells([character.strip() for character in text], item.line) if like_row else None


def _require_cells(cells: _Cells, count: int, what: str) -> None:
    for index, value in enumerate(cells.values):
        if symbol(value) is None:
            raise fault(cells.line, not_a_cell(value, index))
    if len(cells.values) != count:
        raise fault(cells.line, f"a {what} has {count} cells, and this has {len(cells.values)}")


def _puzzle(cells: _Cells) -> Puzzle:
    return Puzzle(to_grid("".join(symbol(value) or "." for value in cells.values)), cells.line)
