"""From rows to 9x9 grids: which rows and columns are cells, and which are only layout."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import mode

from shiftora.games.sudoku.reader.cells import BLANKS, SYMBOLS, Candidates, Puzzle, symbol, to_grid
from shiftora.games.sudoku.reader.faults import fault, stray_among
from shiftora.games.sudoku.reader.rows import Row
from shiftora.games.sudoku.solver import solutions

_LAYOUTS = ([*range(9)], [0, 1, 2, 4, 5, 6, 8, 9, 10])  # side by side, or with a gap between boxes
_RULERS = ("123456789", "012345678", "abcdefghi", "abcdefghj")
_UNCLEAR = "it is not clear which empty {} belong to this grid; write its blanks as 0 or a dot"
_Lines = Iterable[Sequence[str]]
_Pick = list[int]


class Grids:
    """Gathers the rows of a text, and gives each grid once it is clear where it ends."""

    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._firm = 0
        self._after_gap = False
        self._holds_gap = False

    def gap(self) -> None:
        """An empty line or a border, which may stand between grids or inside one."""
        self._after_gap = True

    def add(self, row: Row) -> Iterator[Puzzle]:
        if self._firm == 9 and (self._after_gap or not row.doubtful):
            yield from self._make_room(row)
        elif self._after_gap and 0 < self._firm < 9 == len(_without_rules(self._rows)):
            yield from self.close()
        self._holds_gap |= self._after_gap and self._firm % 3 != 0
        self._after_gap = False
        if len(self._rows) < 9 or not all(kept.doubtful for kept in (row, *self._rows[-9:])):
            self._rows.append(row)
        self._firm += not row.doubtful

    def close(self) -> Iterator[Puzzle]:
        """The end of the text, or words: a grid cannot go on past them."""
        rows, firm = self._rows, self._firm
        self._rows, self._firm, self._holds_gap = [], 0, False
        if firm:
            yield _puzzle(_without_rules(rows))

    def _make_room(self, tenth: Row) -> Iterator[Puzzle]:
        rows = _without_rules(self._rows)
        firm = [index for index, row in enumerate(rows) if not row.doubtful]
        if _is_ruler(rows[firm[0]].marks) and (self._holds_gap or not self._after_gap):
            self._rows, self._firm, self._holds_gap = rows[firm[0] + 1 :], 8, False
            return
        # Eight rows, a gap and ten rows must not pass for two grids.
        straddles = self._holds_gap and not self._after_gap and not self._rows[-1].doubtful
        if straddles or [at - firm[0] for at in firm] not in _LAYOUTS:
            start = rows[firm[0]].line
            raise fault(tenth.line, f"it is not clear where the grid from line {start} ends")
        yield from self.close()


def _is_ruler(marks: Sequence[str]) -> bool:
    """Whether these count off the rows or the columns: 1 to 9, A to I, r1 to r9."""
    return "".join(mark[-1:] for mark in marks).lower() in _RULERS


def _without_rules(rows: list[Row]) -> list[Row]:
    """A doubtful row can be nine blanks only if the other rows spell their blanks its way."""
    firm = [row for row in rows if not row.doubtful]
    blanks = {mark for row in firm for mark in row.marks if mark in BLANKS}
    blanks |= {"" for row in firm if len(row.marks) < 9}
    return [row for row in rows if not (row.doubtful and blanks) or row.marks[:1] in blanks]


def _puzzle(rows: list[Row]) -> Puzzle:
    first = next(row for row in rows if not row.doubtful)
    if len(rows) < 9:
        size = f"ends on line {rows[-1].line} has {len(rows)}"
        raise fault(first.line, f"a grid has 9 rows, and the one that starts here and {size}")
    used = [not row.doubtful for row in rows]
    if len(rows) > 9 and _is_ruler(first.marks):
        raise fault(first.line, _UNCLEAR.format("rows"))
    picked = _pick_nine(first.line, "rows", used, lambda pick: _cells([rows[at] for at in pick]))
    kind = Candidates if any(row.lists_candidates for row in rows) else Puzzle
    return kind(to_grid(_cells([rows[at] for at in picked])), rows[picked[0]].line)


def _cells(rows: list[Row]) -> _Lines:
    """Nine rows without their labels, margins and remarks."""
    filled = [[field for field in row.fields if field] for row in rows]
    if all(len(fields) == 9 and SYMBOLS.issuperset(fields) for fields in filled):
        return filled
    width = mode(len(row.fields) for row in rows)
    if odd := next((row for row in rows if len(row.fields) != width), None):
        raise fault(odd.line, f"this row has {len(odd.fields)} cells, and others have {width}")
    columns = list(zip(*(row.fields for row in rows), strict=True))
    first = next(index for index, column in enumerate(columns) if any(column))
    if width - first > 9 and _is_ruler(columns[first]):
        del columns[: first + 1]
    while len(columns) > 9 and not any(map(symbol, columns[-1])) and any(columns[-1]):
        columns.pop()
    for row, fields in zip(rows, zip(*columns, strict=True), strict=True):
        if cause := stray_among(fields):
            raise fault(row.line, cause)
    used = [any(column) for column in columns]
    picked = _pick_nine(rows[0].line, "columns", used, lambda pick: [columns[at] for at in pick])
    return list(zip(*(columns[at] for at in picked), strict=True))


def _pick_nine(line: int, kind: str, used: list[bool], cells: Callable[[_Pick], _Lines]) -> _Pick:
    """The only nine rows, or columns, that can be the grid's. They leave out no used one."""
    needed = [index for index, is_used in enumerate(used) if is_used]
    if len(needed) > 9:
        raise fault(line, f"a grid has 9 {kind}, and this one has {len(needed)}")
    spans = [[start + at for at in way] for way in _LAYOUTS for start in range(len(used) - way[-1])]
    picks = [needed] if len(needed) == 9 else [span for span in spans if set(needed) <= set(span)]
    if len(picks) != 1:
        raise fault(line, _UNCLEAR.format(kind))
    # An empty one that was passed over could be cells, and a used one at the edge a stray note.
    # The two look alike, so only the puzzles that they would make can tell them apart.
    for run in (s for s in spans if s[-1] - s[0] == 8 and len(set(needed) - set(s)) == 1):
        kept = dict(zip(picks[0], cells(picks[0]), strict=True))
        own, rival = (_soundness(kept.get(at, "." * 9) for at in p) for p in (picks[0], run))
        if rival > own or (rival == own > 0 and not (used[run[0]] and used[run[-1]])):
            raise fault(line, _UNCLEAR.format(kind))
    return picks[0]


def _soundness(lines: _Lines) -> int:
    """One solution is better than several, and several are better than none."""
    return (0, 2, 1)[len(solutions(to_grid(lines)))]
