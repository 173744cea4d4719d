"""The shape of a Sudoku grid: 81 cells, row by row, in 27 units."""

from collections.abc import Sequence

Grid = tuple[int, ...]
"""81 digits; 0 is an empty cell."""

EMPTY_GRID: Grid = (0,) * 81

ROWS = tuple(tuple(c for c in range(81) if c // 9 == n) for n in range(9))
COLUMNS = tuple(tuple(c for c in range(81) if c % 9 == n) for n in range(9))
BOXES = tuple(tuple(c for c in range(81) if c // 27 * 3 + c % 9 // 3 == n) for n in range(9))
UNITS = ROWS + COLUMNS + BOXES

PEERS = tuple(
    tuple(sorted({peer for unit in UNITS if cell in unit for peer in unit} - {cell}))
    for cell in range(81)
)


def conflicting_peer(grid: Sequence[int], cell: int, digit: int) -> int | None:
    """The first cell that shares a unit with `cell` and holds `digit`."""
    for peer in PEERS[cell]:
        if grid[peer] == digit:
            return peer
    return None


def cell_name(cell: int) -> str:
    """A cell as people count: from 1."""
    return f"row {cell // 9 + 1}, column {cell % 9 + 1}"


def unit_name(unit: int) -> str:
    """An index into `UNITS` as people count: from 1."""
    return f"{('row', 'column', 'box')[unit // 9]} {unit % 9 + 1}"


def line(grid: Sequence[int]) -> str:
    """A grid as 81 digits."""
    return "".join(map(str, grid))
