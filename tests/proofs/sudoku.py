"""The specification of Sudoku. A cell is five bits: a digit, and above it a flag for a given."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

from z3 import UGT, ULE, And, BitVecs, Not, Or

from tests.proofs.machine import NO_REASON
from tests.proofs.terms import Term, field, fields, joined, too_wide, word
from tests.proofs.writes import Spec

MAX_ROUND, MAX_MOVES = 2**45 - 1, 2**31 - 1
UNITS = [
    *([cell for cell in range(81) if cell // 9 == row] for row in range(9)),
    *([cell for cell in range(81) if cell % 9 == col] for col in range(9)),
    *([cell for cell in range(81) if cell // 27 * 3 + cell % 9 // 3 == box] for box in range(9)),
]


class Board:
    def __init__(self, cells: Sequence[Term]) -> None:
        self.cells = cells
        self.digits = [field(cell, 0, bits=4) for cell in cells]
        self.flags = [field(cell, 4, bits=1) == 1 for cell in cells]
        self.words = [joined(cells[:45]), joined(cells[45:])]
        self.full = And([digit != 0 for digit in self.digits])

    @classmethod
    def of(cls, low: Term, high: Term) -> "Board":
        return cls(fields(low, 45, bits=5) + fields(high, 36, bits=5))

    def has_digit_past_9(self) -> Term:
        return Or([UGT(digit, 9) for digit in self.digits])

    def conflicts(self) -> list[Term]:
        """For each unit, whether it repeats a digit."""
        return [Or([self.same_digit(a, b) for a, b in combinations(unit, 2)]) for unit in UNITS]

    def same_digit(self, a: int, b: int) -> Term:
        return And(self.digits[a] != 0, self.digits[a] == self.digits[b])

    def has_givens_of(self, other: "Board") -> Term:
        pairs = zip(self.cells, other.cells, self.flags, other.flags, strict=True)
        return And([Or(mine == theirs, Not(Or(flags))) for mine, theirs, *flags in pairs])


class Game:
    """A wallet's two slots, field by field."""

    def __init__(self, slots: Sequence[Term]) -> None:
        self.board = Board.of(*slots)
        self.round = word(field(slots[1], 180, bits=45))
        self.counters = [word(field(slot, 225, bits=31)) for slot in slots]
        self.moves = self.counters[0] + self.counters[1]


def packed(round_: Term, counters: Sequence[Term], board: Board) -> list[Term]:
    low, high = board.words
    return [word(counters[0]) << 225 | low, word(counters[1]) << 225 | round_ << 180 | high]


def valid(slots: Sequence[Term]) -> list[Term]:
    """A started game, in which no unit repeats a digit."""
    game = Game(slots)
    board = game.board
    return [
        game.round != 0,
        ULE(game.moves, MAX_MOVES),
        Not(board.has_digit_past_9()),
        Not(
            Or(
                [
                    And(flag, digit == 0)
                    for flag, digit in zip(board.flags, board.digits, strict=True)
                ]
            )
        ),
        *map(Not, board.conflicts()),
    ]


def same_givens(slots: Sequence[Term]) -> list[Term]:
    """The round goes on, with the givens that it had."""
    after = Game(slots)
    return [after.round == GAME.round, after.board.has_givens_of(GAME.board)]


SLOTS = BitVecs("slot0 slot1", 256)
GAME = Game(SLOTS)
UNSTARTED_OR_VALID = Or(And(SLOTS[0] == 0, SLOTS[1] == 0), And(valid(SLOTS)))

ROW, COL, DIGIT, POSITION = BitVecs("row col digit position", 256)
WORDS = BitVecs("board0 board1", 256)
GUARDS = BitVecs("expected_round expected_moves", 256)

OFFERED = Board.of(*WORDS)
STRAY_BIT = Or(WORDS[0] != OFFERED.words[0], WORDS[1] != OFFERED.words[1])
WIDE_GUARDS = too_wide((GUARDS[0], 64), (GUARDS[1], 32))
NOT_IN_PLAY = [("sudoku: not started", GAME.round == 0), ("sudoku: solved", GAME.board.full)]
STALE = ("sudoku: stale state", Or(GUARDS[0] != GAME.round, GUARDS[1] != GAME.moves))
MOVES_FIT = ULE(GAME.moves, MAX_MOVES)
OUT_OF_MOVES = ("sudoku: counter overflow", GAME.moves == MAX_MOVES)


def moved_to(board: Board) -> list[Term]:
    """The slots after one move. Slot 0 counts it if its word changes, and otherwise slot 1."""
    in_low = board.words[0] != GAME.board.words[0]
    counters = [GAME.counters[0] + word(in_low), GAME.counters[1] + word(Not(in_low))]
    return packed(GAME.round, counters, board)


@cache
def start() -> list[Spec]:
    board = OFFERED
    wrong_flag = Or(
        [flag != (digit != 0) for flag, digit in zip(board.flags, board.digits, strict=True)]
    )
    return [
        Spec(
            "start(uint256[2])",
            arguments=WORDS,
            before=SLOTS,
            given=UNSTARTED_OR_VALID,
            refusals=[
                ("sudoku: bad value", Or(STRAY_BIT, board.has_digit_past_9(), wrong_flag)),
                *(("sudoku: conflict", conflict) for conflict in board.conflicts()),
                ("sudoku: no empty cell", board.full),
                ("sudoku: counter overflow", GAME.round == MAX_ROUND),
            ],
            after=packed(GAME.round + 1, [0, 0], board),
            event="Reset(address,uint64,uint256[2])",
            data=[GAME.round + 1, *WORDS],
            stepwise=True,
        )
    ]


@cache
def set_board() -> list[Spec]:
    board = OFFERED
    return [
        Spec(
            "set_board(uint256[2],uint32,uint64,uint32)",
            arguments=[*WORDS, POSITION, *GUARDS],
            before=SLOTS,
            given=UNSTARTED_OR_VALID,
            refusals=[
                (NO_REASON, Or(too_wide((POSITION, 32)), WIDE_GUARDS)),
                *NOT_IN_PLAY,
                STALE,
                ("sudoku: fixed cell", Not(board.has_givens_of(GAME.board))),
                ("sudoku: bad value", Or(STRAY_BIT, board.has_digit_past_9())),
                *(("sudoku: conflict", conflict) for conflict in board.conflicts()),
                OUT_OF_MOVES,
            ],
            after=moved_to(board),
            event="BoardSet(address,uint64,uint32,uint256[2],uint32,bool)",
            data=[GAME.round, POSITION, *WORDS, GAME.moves + 1, board.full],
            needed=MOVES_FIT,
            stepwise=True,
        )
    ]


def single_moves(guarded: bool) -> Iterator[Spec]:
    """`place`, or without guards `submit_value`: a case for each cell, and one for all else."""
    yield from (in_cell(guarded, cell) for cell in range(81))
    yield off_the_board(guarded)


@cache
def in_cell(guarded: bool, cell: int) -> Spec:
    row, col = divmod(cell, 9)
    function, guards, first_refusals = entry_point(guarded, row, col)
    peers = sorted({peer for unit in UNITS if cell in unit for peer in unit} - {cell})
    old = GAME.board
    new = Board([*old.cells[:cell], field(DIGIT, 0, bits=5), *old.cells[cell + 1 :]])
    return Spec(
        function,
        arguments=[row, col, DIGIT, *guards],
        before=SLOTS,
        given=UNSTARTED_OR_VALID,
        refusals=[
            *first_refusals,
            ("sudoku: fixed cell", old.flags[cell]),
            ("sudoku: bad value", Or(DIGIT == 0, UGT(DIGIT, 9))),
            ("sudoku: conflict", Or([word(old.digits[peer]) == DIGIT for peer in peers])),
            OUT_OF_MOVES,
        ],
        after=moved_to(new),
        event="Placed(address,uint64,uint8,uint8,uint8,uint256[2],uint32,bool)",
        data=[GAME.round, row, col, DIGIT, *new.words, GAME.moves + 1, new.full],
        needed=And(MOVES_FIT, *(Not(old.same_digit(cell, peer)) for peer in peers)),
    )


@cache
def off_the_board(guarded: bool) -> Spec:
    function, guards, first_refusals = entry_point(guarded, ROW, COL)
    return Spec(
        function,
        arguments=[ROW, COL, DIGIT, *guards],
        before=SLOTS,
        given=And(UNSTARTED_OR_VALID, Or(UGT(ROW, 8), UGT(COL, 8))),
        refusals=[*first_refusals, ("sudoku: bad cell", True)],
        needed=Or(UGT(ROW, 8), UGT(COL, 8)),
    )


def entry_point(
    guarded: bool, row: Term, col: Term
) -> tuple[str, list[Term], list[tuple[str, Term]]]:
    """The function, its guards, and the refusals that come before any about the cell."""
    wide = too_wide((row, 8), (col, 8), (DIGIT, 8))
    if guarded:
        refusals = [(NO_REASON, Or(wide, WIDE_GUARDS)), *NOT_IN_PLAY, STALE]
        return "place(uint8,uint8,uint8,uint64,uint32)", GUARDS, refusals
    return "submit_value(uint8,uint8,uint8)", [], [(NO_REASON, wide), *NOT_IN_PLAY]
