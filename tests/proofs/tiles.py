"""The specification of ShiftoraTiles."""

from collections.abc import Sequence

from z3 import UGT, ULE, And, BitVec, BitVecs, Distinct, If, Not, Or

from tests.proofs.machine import NO_REASON
from tests.proofs.terms import Term, field, fields, joined, too_wide, word
from tests.proofs.writes import Spec

INITIAL = (1, 2, 3, 4, 0, 6, 7, 5, 8)
SOLVED = (1, 2, 3, 4, 5, 6, 7, 8, 0)
NEIGHBOURS = [
    (a, b) for a in range(9) for b in range(9) if abs(a // 3 - b // 3) + abs(a % 3 - b % 3) == 1
]


class Game:
    """A wallet's slot, field by field."""

    def __init__(self, slot: Term) -> None:
        self.tiles = fields(slot, 9, bits=4)
        self.space = word(field(slot, 64, bits=8))
        self.active = field(slot, 72, bits=1) == 1
        self.moves = word(field(slot, 160, bits=32))
        self.round = word(field(slot, 192, bits=64))


def packed(round_: Term, moves: Term, active: Term, space: Term, board: Term) -> Term:
    return round_ << 192 | word(moves) << 160 | word(active) << 72 | word(space) << 64 | board


def valid(slots: Sequence[Term]) -> list[Term]:
    """A started game: each tile once, the space where it is said to be, active unless solved."""
    game = Game(slots[0])
    return [
        slots[0] == packed(game.round, game.moves, game.active, game.space, joined(game.tiles)),
        game.round != 0,
        Distinct(game.tiles),
        *(ULE(tile, 8) for tile in game.tiles),
        Or([And(game.space == cell, game.tiles[cell] == 0) for cell in range(9)]),
        game.active == Not(is_solved(game.tiles)),
    ]


def is_solved(tiles: Sequence[Term]) -> Term:
    return And([tile == goal for tile, goal in zip(tiles, SOLVED, strict=True)])


SLOT = BitVec("slot", 256)
GAME = Game(SLOT)
UNSTARTED_OR_VALID = Or(SLOT == 0, And(valid([SLOT])))


def reset() -> list[Spec]:
    board = sum(tile << 4 * cell for cell, tile in enumerate(INITIAL))
    return [
        Spec(
            "reset()",
            arguments=[],
            before=[SLOT],
            given=UNSTARTED_OR_VALID,
            refusals=[("tiles: counter overflow", GAME.round == 2**64 - 1)],
            after=[packed(GAME.round + 1, 0, True, INITIAL.index(0), board)],
            event="Reset(address,uint64,uint64)",
            data=[GAME.round + 1, board],
        )
    ]


def slide() -> list[Spec]:
    cell, round_, moves = BitVecs("cell expected_round expected_moves", 256)
    adjacent = Or([And(cell == a, GAME.space == b) for a, b in NEIGHBOURS])
    moved = sum(If(cell == at, tile, 0) for at, tile in enumerate(GAME.tiles))
    tiles = [
        If(cell == at, 0, If(GAME.space == at, moved, tile)) for at, tile in enumerate(GAME.tiles)
    ]
    solved = is_solved(tiles)
    return [
        Spec(
            "slide(uint8,uint64,uint32)",
            arguments=[cell, round_, moves],
            before=[SLOT],
            given=UNSTARTED_OR_VALID,
            refusals=[
                (NO_REASON, too_wide((cell, 8), (round_, 64), (moves, 32))),
                ("tiles: inactive", Not(GAME.active)),
                ("tiles: stale state", Or(round_ != GAME.round, moves != GAME.moves)),
                ("tiles: bad cell", UGT(cell, 8)),
                ("tiles: not adjacent", Not(adjacent)),
                ("tiles: counter overflow", GAME.moves == 2**32 - 1),
            ],
            after=[packed(GAME.round, GAME.moves + 1, Not(solved), cell, joined(tiles))],
            event="Slid(address,uint64,uint8,uint64,uint32,bool)",
            data=[GAME.round, cell, joined(tiles), GAME.moves + 1, solved],
        )
    ]
