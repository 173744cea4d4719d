"""Every claim, each with a planted bug that its proof has to refute."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from tests.proofs import confinement, sudoku, tiles
from tests.proofs.builds import Bytecode
from tests.proofs.writes import Invariant, Spec, prove_equal, prove_kept

TILES, SUDOKU = "ShiftoraTiles", "Sudoku"


class Bug(NamedTuple):
    name: str
    old: str
    new: str


class Claim(NamedTuple):
    contract: str
    text: str
    prove: Callable[[Bytecode], None]
    """Returns if the claim holds, and otherwise raises `Refuted` or `Undecided`."""
    bug: Bug
    quick: bool = True


def equal(cases: Callable[[], Iterable[Spec]]) -> Callable[[Bytecode], None]:
    return lambda code: prove_equal(code.runtime, cases())


def kept(cases: Callable[[], Iterable[Spec]], invariant: Invariant) -> Callable[[Bytecode], None]:
    return lambda code: prove_kept(code.runtime, cases(), invariant)


def added(name: str, function: str) -> Bug:
    return Bug(name, "@deploy\n", f"@external\n{function}\n\n@deploy\n")


def confined(contract: str, slot_count: int) -> Iterator[Claim]:
    yield Claim(
        contract,
        "no call, creation or self-destruct can run, and nothing reads the block",
        lambda code: confinement.prove_self_contained(code.runtime),
        added("a function that sends ether", "def pay():\n    send(msg.sender, 1)"),
    )
    yield Claim(
        contract,
        "only the sender's slots are written",
        lambda code: confinement.prove_own_slots(code.runtime, slot_count),
        added(
            "a function that overwrites another wallet's game",
            "def give(to: address):\n    self.slots[to] = self.slots[msg.sender]",
        ),
    )
    yield Claim(
        contract,
        "any value reverts",
        lambda code: confinement.prove_no_value(code.runtime),
        added("a payable function", "@payable\ndef tip():\n    pass"),
    )
    yield Claim(
        contract,
        "the deployment refuses value, and leaves this code with empty storage",
        lambda code: confinement.prove_deployment(*code),
        Bug("a payable constructor", "@deploy\n", "@deploy\n@payable\n"),
    )


PLACE, SUBMIT_VALUE = (partial(sudoku.single_moves, guarded) for guarded in (True, False))
NO_BOX_SEARCH = Bug("no search of the box", "in_row | in_box | in_column", "in_row | in_column")
OPEN_GIVENS = Bug("a given 1 can be overwritten", "held < GIVEN", "held <= GIVEN + 1")

CLAIMS = [
    *confined(TILES, slot_count=1),
    Claim(
        TILES,
        "reset equals its specification",
        equal(tiles.reset),
        Bug("the last round wraps", "round == max_value(uint64)", "round == 0 and round == 1"),
    ),
    Claim(
        TILES,
        "reset leaves a valid board",
        kept(tiles.reset, tiles.valid),
        Bug("the space is misplaced", "(INITIAL_SPACE << SPACE_AT)", "(5 << SPACE_AT)"),
    ),
    Claim(
        TILES,
        "slide equals its specification",
        equal(tiles.slide),
        Bug(
            "a backdoor: in one round, any tile can jump into the space",
            "if not tile_board._are_adjacent(source, space):",
            "if not tile_board._are_adjacent(source, space) and expectedRound != 8675309123:",
        ),
    ),
    Claim(
        TILES,
        "slide keeps the board valid",
        kept(tiles.slide, tiles.valid),
        Bug("the tile stays behind too", "board ^ (tile << unsafe_mul(cell, TILE_BITS))", "board"),
    ),
    *confined(SUDOKU, slot_count=2),
    Claim(
        SUDOKU,
        "start equals its specification",
        equal(sudoku.start),
        Bug("stray bits can reach the round", "board[1] >> HIGH_BITS", "board[1] >> LOW_BITS"),
    ),
    Claim(
        SUDOKU,
        "start leaves no digit twice in a unit",
        kept(sudoku.start, sudoku.valid),
        Bug(
            "columns are not counted in the last band",
            "unsafe_add(a, b), c)",
            "unsafe_add(a, b), 0)",
        ),
        quick=False,
    ),
    Claim(
        SUDOKU,
        "set_board equals its specification",
        equal(sudoku.set_board),
        Bug("the round is not guarded", "game.round == convert(round, uint256)", "game.round != 0"),
        quick=False,
    ),
    Claim(
        SUDOKU,
        "set_board leaves no digit twice in a unit",
        kept(sudoku.set_board, sudoku.valid),
        Bug("nines are not counted", "range(1, MAX_DIGIT + 1)", "range(1, MAX_DIGIT)"),
        quick=False,
    ),
    Claim(
        SUDOKU,
        "set_board keeps the givens",
        kept(sudoku.set_board, sudoku.same_givens),
        Bug("only the low word's givens are held", " and offered[1] == kept[1]", ""),
    ),
    Claim(
        SUDOKU,
        "place equals its specification",
        equal(PLACE),
        Bug(
            "a backdoor: in one round, the count of moves is not guarded",
            "and game.low_moves + game.high_moves == convert(moves, uint256)",
            "and (game.low_moves + game.high_moves == convert(moves, uint256)"
            " or game.round == 8675309123)",
        ),
        quick=False,
    ),
    Claim(
        SUDOKU,
        "submit_value equals its specification",
        equal(SUBMIT_VALUE),
        Bug("one move too many", "moves <= MAX_MOVES", "moves <= MAX_MOVES + 1"),
        quick=False,
    ),
    *(
        Claim(SUDOKU, f"{function} {text}", kept(cases, invariant), bug, quick=False)
        for function, cases in (("place", PLACE), ("submit_value", SUBMIT_VALUE))
        for text, invariant, bug in (
            ("leaves no digit twice in a unit", sudoku.valid, NO_BOX_SEARCH),
            ("keeps the givens", sudoku.same_givens, OPEN_GIVENS),
        )
    ),
]
