"""Attempts that must end undecided. If one of them passes for a proof, no other can be trusted."""

from dataclasses import replace

import z3

from tests.proofs import tiles
from tests.proofs.builds import altered, shipped
from tests.proofs.claims import TILES
from tests.proofs.solver import example
from tests.proofs.writes import prove_equal


def cut_loop() -> None:
    harmless = "    for i: uint256 in range(source, bound=255):\n        pass\n"
    line = "    if slot & ACTIVE == 0:\n"
    prove_equal(altered(TILES, line, harmless + line).runtime, tiles.slide())


def stuck_path() -> None:
    """halmos cannot follow a read of memory at an offset that it does not know."""
    harmless = "    words: uint256[256] = empty(uint256[256])\n    slot |= words[source]\n"
    line = "    if slot & ACTIVE == 0:\n"
    prove_equal(altered(TILES, line, harmless + line).runtime, tiles.slide())


def unreachable_outcome() -> None:
    """With no round in play, what the specification says of a slide is never put to the test."""
    (spec,) = tiles.slide()
    prove_equal(shipped(TILES).runtime, [replace(spec, given=tiles.SLOT == 0)])


def time_out() -> None:
    """Factoring a prime."""
    a, b = (z3.ZeroExt(128, half) for half in z3.BitVecs("a b", 128))
    example(a * b == 2**255 - 19, timeout=0.1)


DOUBTS = {
    "a loop that is cut short": cut_loop,
    "a path that cannot be followed": stuck_path,
    "an outcome that no input gives": unreachable_outcome,
    "a solver that runs out of time": time_out,
}
