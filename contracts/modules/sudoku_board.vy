# pragma version 0.4.3
"""
@title The Sudoku board
@license MIT
@notice Pure arithmetic on a packed 9x9 board, and the refusals that the board alone decides.
@dev A cell is five bits:

         bit    4     3     2     1     0
            | given |   digit, 0 if empty   |

     A board is a string of 81 cells, row by row from its lowest bit, cut into two words:

         bit 225   180     135      90      45       0
         low | row 4 | row 3 | row 2 | row 1 | row 0 |
         high        | row 8 | row 7 | row 6 | row 5 |

     A band is three rows in one word: rows 0 to 2, 3 to 5, or 6 to 8. Unlike the two words, it
     holds whole boxes. A name that ends in `at` is a bit offset.

     One subtraction finds a digit in all the cells of a word. XOR with the digit leaves zero in
     the cells that hold it. Then 10000 minus a cell keeps its top bit only if the cell is zero.
     A cell without its flag is at most 01111, so the subtraction never borrows from the next cell.
"""

SIDE: constant(uint256) = 9
BOX_SIDE: constant(uint256) = 3
CELLS: constant(uint256) = SIDE * SIDE
MAX_DIGIT: constant(uint256) = 9
MAX_PLACEMENTS: constant(uint256) = 256

# The ABI admits more than the rules do, so that a near miss is refused with a reason.
PUZZLE_BOUND: constant(uint256) = CELLS + 1
BATCH_BOUND: constant(uint256) = 1024

# Widths.
DIGIT_BITS: constant(uint256) = 4
CELL_BITS: constant(uint256) = DIGIT_BITS + 1
BOX_ROW_BITS: constant(uint256) = BOX_SIDE * CELL_BITS
ROW_BITS: constant(uint256) = SIDE * CELL_BITS
BAND_BITS: constant(uint256) = BOX_SIDE * ROW_BITS
LOW_BITS: constant(uint256) = 5 * ROW_BITS
HIGH_BITS: constant(uint256) = 4 * ROW_BITS

# The parts of one cell.
DIGIT_MASK: constant(uint256) = 2**DIGIT_BITS - 1  # 01111
GIVEN: constant(uint256) = 2**DIGIT_BITS  # 10000
CELL_MASK: constant(uint256) = GIVEN | DIGIT_MASK  # 11111

# One pattern in every cell of a word.
ONES: constant(uint256) = (2**LOW_BITS - 1) // CELL_MASK  # 00001 00001 ...
DIGITS: constant(uint256) = ONES * DIGIT_MASK  # 01111 01111 ...
FLAGS: constant(uint256) = ONES * GIVEN  # 10000 10000 ...

# Shapes: a 1 in each cell of a word's first band, row, column and box.
BAND: constant(uint256) = ONES % 2**BAND_BITS
ROW: constant(uint256) = ONES % 2**ROW_BITS
COLUMN: constant(uint256) = ONES // ROW
BAND_COLUMN: constant(uint256) = COLUMN & BAND
BOX: constant(uint256) = BAND_COLUMN * (ONES % 2**BOX_ROW_BITS)

# The last cell of each row, column and box of a band, with the bits that a count of 2 or more sets.
MANY: constant(uint256) = CELL_MASK - 1  # 11110
ROW_ENDS: constant(uint256) = (MANY * BAND_COLUMN) << (8 * CELL_BITS)
COLUMN_ENDS: constant(uint256) = (MANY * ROW) << (2 * ROW_BITS)
BOX_ENDS: constant(uint256) = (
    (MANY * (1 + 2**BOX_ROW_BITS + 2**(2 * BOX_ROW_BITS))) << (2 * ROW_BITS + 2 * CELL_BITS)
)


@internal
@pure
def _from_puzzle(puzzle: DynArray[uint8, PUZZLE_BOUND]) -> uint256[2]:
    """
    @dev Packs a puzzle, or refuses one that cannot be packed.
    @param puzzle 81 digits, row by row; 0 is an empty cell.
    @return A board of givens, which has yet to pass `_check_start`.
    """
    assert len(puzzle) == CELLS, "sudoku: bad length"

    board: uint256[2] = [0, 0]
    at: uint256 = 0
    for digit: uint8 in puzzle:
        if digit != 0:
            if convert(digit, uint256) > MAX_DIGIT:
                # The first faulty cell gives the reason, so a conflict before this one wins.
                self._check(board)
                raise "sudoku: bad value"
            board[at // LOW_BITS] |= (GIVEN | convert(digit, uint256)) << (at % LOW_BITS)
        # Cannot wrap: `at` ends at 405.
        at = unsafe_add(at, CELL_BITS)
    return board


@internal
@pure
def _check_start(board: uint256[2]):
    """
    @dev Refuses a board that cannot begin a round.
    @param board Any two words.
    """
    # Adding 01111 to a digit carries into the flag's place unless the cell is empty.
    low_filled: uint256 = (board[0] & DIGITS) + DIGITS
    high_filled: uint256 = (board[1] & DIGITS) + DIGITS
    wrong_flags: uint256 = ((board[0] ^ low_filled) | (board[1] ^ high_filled)) & FLAGS
    assert wrong_flags == 0, "sudoku: bad value"
    self._check(board)
    assert not self._is_full(board), "sudoku: no empty cell"


@internal
@pure
def _check_change(old: uint256[2], new: uint256[2]):
    """
    @dev Refuses a board that cannot take the place of another within a round.
    @param old The round's board.
    @param new Any two words.
    """
    kept: uint256[2] = self._givens(old)
    offered: uint256[2] = self._givens(new)
    assert offered[0] == kept[0] and offered[1] == kept[1], "sudoku: fixed cell"
    self._check(new)


@internal
@pure
def _check(board: uint256[2]):
    """
    @dev Refuses a board with a bit outside its cells, a digit past 9, or a digit twice in a unit.
    @param board Any two words.
    """
    stray: uint256 = (board[0] >> LOW_BITS) | (board[1] >> HIGH_BITS)
    # Adding 6 to a digit carries into the flag's place if the digit is past 9.
    sixes: uint256 = (DIGIT_MASK - MAX_DIGIT) * ONES
    too_big: uint256 = (((board[0] & DIGITS) + sixes) | ((board[1] & DIGITS) + sixes)) & FLAGS
    assert stray | too_big == 0, "sudoku: bad value"

    top: uint256 = board[0] & DIGITS
    middle: uint256 = ((board[0] >> BAND_BITS) | (board[1] << (2 * ROW_BITS))) & DIGITS
    bottom: uint256 = (board[1] >> ROW_BITS) & DIGITS
    for digit: uint256 in range(1, MAX_DIGIT + 1):
        # A 1 in each cell that holds the digit, band by band.
        # Cannot wrap: a digit fits in a cell, and these subtractions never borrow.
        wanted: uint256 = unsafe_mul(digit, ONES)
        a: uint256 = (unsafe_sub(FLAGS, top ^ wanted) >> DIGIT_BITS) & BAND
        b: uint256 = (unsafe_sub(FLAGS, middle ^ wanted) >> DIGIT_BITS) & BAND
        c: uint256 = (unsafe_sub(FLAGS, bottom ^ wanted) >> DIGIT_BITS) & BAND

        # Multiplying by a unit's shape adds up each such unit in its last cell. No sum passes 9,
        # so none spills into the next cell. Cannot wrap: 135 bits times at most 101 bits.
        rows: uint256 = unsafe_mul(a, ROW) | unsafe_mul(b, ROW) | unsafe_mul(c, ROW)
        boxes: uint256 = unsafe_mul(a, BOX) | unsafe_mul(b, BOX) | unsafe_mul(c, BOX)
        columns: uint256 = unsafe_mul(unsafe_add(unsafe_add(a, b), c), BAND_COLUMN)
        assert (
            (rows & ROW_ENDS) | (boxes & BOX_ENDS) | (columns & COLUMN_ENDS) == 0
        ), "sudoku: conflict"


@internal
@pure
def _place_all(board: uint256[2], placements: Bytes[BATCH_BOUND]) -> uint256[2]:
    """
    @dev Makes a batch of placements in order, or refuses the first that breaks a rule.
    @param board A board with no conflict.
    @param placements Two bytes a placement: the cell, then the digit.
    @return The new board.
    """
    count: uint256 = len(placements) // 2
    assert len(placements) % 2 == 0 and count <= MAX_PLACEMENTS, "sudoku: bad length"

    # `extract32` costs less than `slice`, but needs a whole word to read at every offset.
    padded: Bytes[BATCH_BOUND + 32] = concat(placements, empty(bytes32))
    for i: uint256 in range(count, bound=MAX_PLACEMENTS):
        # The word's first two bytes. Cannot wrap: `i` is below 256.
        pair: uint256 = extract32(padded, unsafe_mul(2, i), output_type=uint256) >> 240
        board = self._place(board, pair >> 8, pair % 256)
    return board


@internal
@pure
def _place(board: uint256[2], cell: uint256, digit: uint256) -> uint256[2]:
    """
    @dev Makes one placement, or refuses it. Single moves and batches both come through here.
    @param board A board with no conflict.
    @param cell The cell.
    @param digit The digit.
    @return The new board.
    """
    assert cell < CELLS, "sudoku: bad cell"
    # Cannot wrap: the cell is below 81.
    at: uint256 = unsafe_mul(cell, CELL_BITS)
    held: uint256 = ((board[0] if at < LOW_BITS else board[1]) >> (at % LOW_BITS)) & CELL_MASK
    assert held < GIVEN, "sudoku: fixed cell"
    assert digit >= 1 and digit <= MAX_DIGIT, "sudoku: bad value"

    # The lowest bit of each cell says whether it holds the digit.
    # Cannot wrap: a digit fits in a cell, and these subtractions never borrow.
    low: uint256 = unsafe_sub(FLAGS, (board[0] & DIGITS) ^ unsafe_mul(digit, ONES)) >> DIGIT_BITS
    high: uint256 = unsafe_sub(FLAGS, (board[1] & DIGITS) ^ unsafe_mul(digit, ONES)) >> DIGIT_BITS
    band: uint256 = low
    if at >= 2 * BAND_BITS:
        band = high >> ROW_BITS
    elif at >= BAND_BITS:
        band = (low >> BAND_BITS) | (high << (2 * ROW_BITS))
    # Move each shape to where the cell's own unit starts.
    # Cannot wrap: each subtraction takes from an offset its remainder in a row, or in a box's row.
    col_at: uint256 = at % ROW_BITS
    in_row: uint256 = band & (ROW << unsafe_sub(at % BAND_BITS, col_at))
    in_box: uint256 = band & (BOX << unsafe_sub(col_at, col_at % BOX_ROW_BITS))
    in_column: uint256 = (low | high) & (COLUMN << col_at)

    if in_row | in_box | in_column != 0:
        # If the cell holds the digit already, the search found only the cell itself.
        assert held == digit, "sudoku: conflict"
    elif at < LOW_BITS:
        board[0] ^= (held ^ digit) << at
    else:
        board[1] ^= (held ^ digit) << (at % LOW_BITS)
    return board


@internal
@pure
def _is_full(board: uint256[2]) -> bool:
    """
    @dev Tells whether every cell holds a digit. No conflict is ever written, so full is solved.
    @param board The board.
    @return True if no cell is empty.
    """
    # The flags of the cells that hold 0. Cannot wrap: these subtractions never borrow.
    return (
        (unsafe_sub(FLAGS, board[0] & DIGITS) & FLAGS)
        | (unsafe_sub(FLAGS, board[1] & DIGITS) & (FLAGS % 2**HIGH_BITS))
    ) == 0


@internal
@pure
def _givens(board: uint256[2]) -> uint256[2]:
    """
    @dev Empties the player's cells. Each product spreads a given's flag over its whole cell.
    @param board Any two words.
    @return The flagged cells alone.
    """
    low_flags: uint256 = (board[0] >> DIGIT_BITS) & ONES
    high_flags: uint256 = (board[1] >> DIGIT_BITS) & (ONES % 2**HIGH_BITS)
    return [board[0] & (low_flags * CELL_MASK), board[1] & (high_flags * CELL_MASK)]


@internal
@pure
def _read(board: uint256[2], cell: uint256) -> (uint8, bool):
    """
    @dev Unpacks one cell.
    @param board The board.
    @param cell The cell, 0 to 80.
    @return Its digit, and whether it is a given.
    """
    at: uint256 = cell * CELL_BITS
    bits: uint256 = board[at // LOW_BITS] >> (at % LOW_BITS)
    return convert(bits & DIGIT_MASK, uint8), bits & GIVEN != 0
