"""Puzzles anywhere in JSON or JSON Lines: a string, 81 cells, or nine rows of nine."""

import re
from collections.abc import Generator, Iterator
from itertools import takewhile
from typing import NamedTuple

import ijson

from shiftora.games.sudoku.reader import names
from shiftora.games.sudoku.reader.cells import LONGEST, Puzzle, symbol, to_grid, whole_grid
from shiftora.games.sudoku.reader.faults import damage, fault, stray_among, unknown_blank

OPENING = re.compile(r'\s*((//|```).*\n\s*)*(\{\s*[^\s\d{]|\[[\[\s]*([]{"]|[-\w.]+ *,))')

_MAX_DEPTH = 50
_MAX_HELD = 1000  # of one list or object, which may be a collection of any length
_NOT_ROWS = re.compile("col(umn)?s|boxes|blocks|nonets", re.IGNORECASE)
_NOT_JSON = re.compile(r"```\w*|\ufeff")


class _Event(NamedTuple):
    kind: str  # as ijson names it; or "cells", for a short list of them, joined by commas
    text: str
    line: int


_Seen = dict[tuple[str, bool], int]  # the first line where a key held a grid, and where it did not
_Walk = Generator[Puzzle, None, Puzzle | _Event | None]
"""Yields the puzzles found inside a value, and returns the value for its parent to judge."""


def read(pieces: Iterator[str]) -> Iterator[Puzzle]:
    whole = yield from _value(_Event("start_array", "", 1), _events(pieces), ("",), {})
    if isinstance(whole, Puzzle):
        yield whole


def _events(pieces: Iterator[str]) -> Iterator[_Event]:
    parsed, line = ijson.sendable_list(), 1
    parser = ijson.basic_parse_coro(parsed, multiple_values=True, allow_comments=True)
    try:
        for piece in pieces:
            parser.send((_NOT_JSON.sub("", piece).replace("NaN", "null") or " ").encode())
            if len(piece) > LONGEST and not parsed:
                raise fault(line, f"a value is longer than {LONGEST:,} characters")
            yield from (_Event(kind, str(value), line) for kind, value in parsed)
            parsed.clear()
            line += piece.endswith("\n")
        parser.close()
    except (ijson.JSONError, ValueError) as error:
        raise fault(line, f"the JSON is broken: {str(error).splitlines()[0]}") from error
    except (ArithmeticError, SystemError) as error:  # the second is how ijson meets 4,300 digits
        raise fault(line, "a number is too large") from error


def _value(first: _Event, events: Iterator[_Event], path: tuple[str, ...], seen: _Seen) -> _Walk:
    if len(path) > _MAX_DEPTH:
        raise fault(first.line, f"the JSON is nested more than {_MAX_DEPTH} deep")
    grids: list[tuple[str, Puzzle]] = []
    others: list[_Event] = []
    if not first.kind.startswith("start_"):
        return None if any(map(names.names_aside, path)) else _scalar(first)
    for event in takewhile(lambda event: not event.kind.startswith("end_"), events):
        key, start = (event.text, next(events)) if event.kind == "map_key" else ("", event)
        value = yield from _value(start, events, (*path, key), seen)
        if value and not path[-1] and names.names_grid(key):  # no record may drop out unseen
            seen.setdefault((key, isinstance(value, Puzzle)), start.line)
            if (key, True) in seen and (key, False) in seen:
                raise fault(seen[key, False], f"{key!r} holds 81 cells in other records, not here")
        if isinstance(value, _Event) and len(others) < _MAX_HELD:
            others.append(value)
        elif isinstance(value, Puzzle) and not names.is_solution(value, " ".join((*path, key))):
            grids.append((key, value))
        if grids and (first.kind == "start_array" or len(grids) > _MAX_HELD):
            yield from (puzzle for _, puzzle in grids)
            grids.clear()
    if first.kind == "start_array":
        return _assembled(first.line, others)
    if grids and (order := next((e for e in others if _NOT_ROWS.fullmatch(e.text)), None)):
        raise fault(order.line, f"this grid is listed by {order.text}; list it by rows")
    yield from names.puzzles_among(grids)
    return None


def _scalar(event: _Event) -> Puzzle | _Event:
    spaces_for_blanks = re.fullmatch("[1-9 ]{81}", event.text)
    if grid := to_grid(event.text) if spaces_for_blanks else whole_grid(event.text):
        return Puzzle(grid, event.line)
    if cause := damage(re.sub(r"[\s,]", "", event.text)):
        raise fault(event.line, cause)
    return event


def _assembled(line: int, items: list[_Event]) -> Puzzle | _Event | None:
    """What a list's items make: a grid, something like a row, or nothing of interest."""
    values = [item.text for item in items]
    if len(values) in (9, 81) and (cause := unknown_blank(",".join(values))):
        raise fault(line, cause)
    rows = [_fields(value) for value in values]
    whole_rows = sum(len(row) == 9 and _mostly_cells(row) for row in rows)
    if 2 * whole_rows > len(items) and (whole_rows >= 4 or items[0].kind == "cells"):
        cells = [_symbols(item.line, _fields(item.text), 9) for item in items]
        if len(rows) != 9:
            raise fault(line, f"a grid has 9 rows, and the one that starts here has {len(rows)}")
        return Puzzle(to_grid(cells), line)
    if len(values) < 4 or not _mostly_cells(values):
        return None
    if len(values) < 30:
        return _Event("cells", ",".join(values), line)
    return Puzzle(to_grid(_symbols(line, values, 81)), line)


def _symbols(line: int, fields: list[str], count: int) -> str:
    if (stray := stray_among(fields)) or len(fields) != count:
        raise fault(line, stray or f"there should be {count} cells, and this has {len(fields)}")
    return "".join(symbol(field.strip()) or "." for field in fields)


def _fields(row: str) -> list[str]:
    return row.split(",") if "," in row else list(row if len(row) == 9 else re.sub("[ |]", "", row))


def _mostly_cells(fields: list[str]) -> bool:
    return 2 * sum(symbol(field.strip()) is not None for field in fields) > len(fields)
